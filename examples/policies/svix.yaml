# Requests in Svix's form: Standard Webhooks under Svix's header names, with the data as the body.
signature:
  algorithm: hmac-sha256
  key: base64
  content: "{id}.{timestamp}.{body}"
  encoding: base64
  header: Svix-Signature
  value: "v1,{signature}"
  separator: " "
headers:
  Webhook-Id: null
  Webhook-Timestamp: null
  Svix-Id: "{id}"
  Svix-Timestamp: "{timestamp}"
envelope: none
userAgent: Svix-Webhooks/1 # use your own, unless receivers check it
retryDelays: [5s, 5m, 30m, 2h, 5h, 10h, 10h]
disableOnGone: false
