# The System Zero webhook API. The schemas are strict, which keeps everything but metadata out of events.
extends: standard
api: system-zero
signature: timestamped-hex
headers: null
envelope: system-zero
userAgent: SystemZero-Webhooks/1
timeout: 5s
retryDelays: [1s, 2s, 4s, 8s, 16s, 32s, 64s]
jitter: [0.5, 1]
maxRetryAfter: 0s
disableOnGone: false
breaker: null
rotationOverlap: 0s
maxEndpoints: 5
resend: false
personal: false
mailOn: []
maxEventBytes: 16384
response: {maxHeaderBytes: 8192, maxBytes: 32768, failPastMaxBytes: true, keepBytes: 0}
retention: 7d
maxLoggedAttempts: 1000
eventCap: {types: [decision.refused, stream.closed], events: 10000}
declaredTypesOnly: true
eventTypes:
  decision.completed:
    description: A decision was answered with 200, and its usage is on record.
    schema:
      type: object
      additionalProperties: false
      required: &decisionFields [decision_id, request_id, created, model, route, classes, status, refusal_code, usage_units]
      properties:
        decision_id: &name {type: string, minLength: 1}
        request_id: *name
        created: &count {type: integer, minimum: 0}
        model: *name
        route: &route {enum: [direct, long, null]}
        classes: &classes
          type: array
          maxItems: 5
          items:
            type: object
            additionalProperties: false
            required: [name, status]
            properties:
              name: {enum: [text, document, image, audio, video]}
              status: {enum: [served, held]}
          # A class appears once. A list of one needs no check.
          if: {minItems: 2}
          then:
            allOf:
              - {contains: {properties: {name: {const: text}}}, minContains: 0, maxContains: 1}
              - {contains: {properties: {name: {const: document}}}, minContains: 0, maxContains: 1}
              - {contains: {properties: {name: {const: image}}}, minContains: 0, maxContains: 1}
              - {contains: {properties: {name: {const: audio}}}, minContains: 0, maxContains: 1}
              - {contains: {properties: {name: {const: video}}}, minContains: 0, maxContains: 1}
        status: {const: 200}
        refusal_code: {type: "null"}
        usage_units: &usage
          type: object
          additionalProperties: false
          required: [input_tokens, cached_input_tokens, media_tokens, cached_media_tokens, long_input_tokens, media_items, thought_tokens]
          properties:
            input_tokens: *count
            cached_input_tokens: *count
            media_tokens: *count
            cached_media_tokens: *count
            long_input_tokens: *count
            media_items: *count
            thought_tokens: *count
    example:
      decision_id: dec_example
      request_id: req_example
      created: 1798761600
      model: example-1
      route: direct
      classes: [{name: text, status: served}]
      status: 200
      refusal_code: null
      usage_units: {input_tokens: 412, cached_input_tokens: 0, media_tokens: 0, cached_media_tokens: 0, long_input_tokens: 0, media_items: 0, thought_tokens: 96}
  decision.refused:
    description: A request for a decision was answered with an error.
    schema:
      type: object
      additionalProperties: false
      required: *decisionFields
      properties:
        decision_id: *name
        request_id: *name
        created: *count
        model: *name
        route: *route
        classes: *classes
        status: {type: integer, minimum: 400, maximum: 599}
        refusal_code: *name
        usage_units: *usage
    example:
      decision_id: dec_example
      request_id: req_example
      created: 1798761600
      model: unknown
      route: null
      classes: []
      status: 429
      refusal_code: rate_limited
      usage_units: {input_tokens: 0, cached_input_tokens: 0, media_tokens: 0, cached_media_tokens: 0, long_input_tokens: 0, media_items: 0, thought_tokens: 0}
  stream.closed:
    description: A stream has closed.
    schema:
      type: object
      additionalProperties: false
      required: [stream_id, close_code, reason]
      properties:
        stream_id: *name
        close_code: {type: integer, minimum: 1000, maximum: 4999}
        reason:
          enum: [client_close, shutdown, max_lifetime, idle, maintenance, lease_lost, slow_reader, overload, auth, policy, protocol, store_unavailable]
    example: {stream_id: str_example, close_code: 1000, reason: client_close}
