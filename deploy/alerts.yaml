# Example Prometheus rules for a scrape job named hookline. docs/operating.md says what to do about each.
# Every node reports the state of the shared database, so those rules take the maximum.
groups:
  - name: hookline
    rules:
      - alert: HooklineDown
        expr: up{job="hookline"} == 0 or absent(up{job="hookline"})
        for: 2m
        labels: {severity: page}
        annotations: {summary: "Hookline {{ $labels.instance }} does not answer."}

      - alert: HooklineDatabaseAway
        expr: hookline_database_up == 0 or rate(hookline_commit_failures_total[1m]) > 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} cannot read or write its database."}

      - alert: HooklineNotSending
        expr: hookline_dispatch_up == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} has no lease, or its dispatcher has stopped."}

      - alert: HooklineStalled
        expr: max by (job) (hookline_oldest_due_delivery_age_seconds) > 300
        for: 5m
        labels: {severity: page}
        annotations: {summary: "A delivery has been due for {{ $value | humanizeDuration }}."}

      - alert: HooklineRefusingPublishes
        expr: sum by (job, reason) (rate(hookline_publishes_refused_total[1m])) > 0
        for: 3m
        labels: {severity: page}
        annotations: {summary: "Publishes get 503. The reason: {{ $labels.reason }}."}

      - alert: HooklineDiskFilling
        expr: hookline_disk_room_bytes == 0 or predict_linear(hookline_disk_room_bytes[6h], 24 * 3600) < 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has no disk left for publishing, or will have none within a day."}

      - alert: HooklineSlowCommits
        expr: histogram_quantile(0.99, sum by (job, le) (rate(hookline_commit_duration_seconds_bucket[5m]))) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "One commit in a hundred takes {{ $value | humanizeDuration }} or more."}

      - alert: HooklineMostAttemptsFail
        expr: |
          sum by (job) (rate(hookline_attempts_total{outcome=~"timeout|network_error|blocked"}[10m]))
            > sum by (job) (rate(hookline_attempts_total{outcome="delivered"}[10m]))
          and max by (job) (hookline_breakers_open) >= 5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Most attempts get no answer, at several endpoints."}

      - alert: HooklineDeliveriesExpired
        expr: sum by (job) (increase(hookline_attempts_total{outcome="expired"}[1h])) > 0
        labels: {severity: warning}
        annotations: {summary: "Deliveries reached the end of their retention unsent."}

      - alert: HooklinePaused
        expr: max by (job) (hookline_paused) == 1
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "All sending has been paused for an hour."}

      - alert: HooklineOutboxBehind
        expr: max by (job) (hookline_outbox_lag_seconds) > 60 or max by (job) (hookline_outbox_up) == 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "The outbox is not being drained."}

      - alert: HooklineOutboxSetAside
        expr: max by (job) (hookline_outbox_set_aside) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} rows of the outbox were refused."}
