# The webhooks of Rizamo's API. The standard policy has its retries, breaker and limits; this adds what is Rizamo's alone.
#
#   hookline policy apply examples/policies/rizamo.yaml
#   hookline workspace create cafe-lumen --policy rizamo
extends: standard
keyPrefix: rz_live_
blockedHosts: [rizamo.com, workers.dev]
mailOn: [disabled]
eventTypes:
  post.published: {description: A post went out.}
  post.failed: {description: A post could not go out.}
  post.target.failed: {description: A post could not go out to one of its targets.}
  comment.received: {description: A comment came in., scope: "inbox:read"}
  message.received: {description: A message came in., scope: "inbox:read"}
  message.sent: {description: A message went out., scope: "inbox:read"}
  comment_automation.*: {description: A comment automation did something., scope: "automations:read"}
