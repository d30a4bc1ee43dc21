# Standard Webhooks. Every other policy extends this one.
api: native
signature: standard
headers:
  Webhook-Id: "{id}"
  Webhook-Timestamp: "{timestamp}"
envelope: standard
userAgent: Hookline/1
timeout: 15s
retryDelays: [5s, 5m, 30m, 2h, 5h, 10h]
jitter: [0.9, 1.1]
maxRetryAfter: 1h
disableOnGone: true
breaker: {failures: 10, probeDelay: 5s, maxProbeDelay: 1m, disableAfter: 5d}
rotationOverlap: 24h
maxEndpoints: 20
resend: true
personal: true
onMemberRemoved: delete
mailOn: [failing, disabled]
maxEventBytes: 1048576
response: {maxHeaderBytes: 65536, maxBytes: 32768, failPastMaxBytes: false, keepBytes: 1024}
retention: 30d
maxLoggedAttempts: null
eventCap: null
callsPerMinute: 600
keyPrefix: hk_live_
blockedHosts: []
declaredTypesOnly: false
eventTypes: {}
