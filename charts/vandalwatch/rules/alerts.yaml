# A Prometheus rule file. The chart puts the release's own job in the place of "vandalwatch".
groups:
  - name: vandalwatch-patrol
    rules:
      # Shares, so that neither a busy hour nor catching up counts. A wiki with no yesterday has no excuse.
      - alert: VandalwatchVandalismSurge
        expr: |
          (
            sum by (job, wiki) (increase(vandalwatch_live_alerts_total{job="vandalwatch", kind="edit"}[15m]))
            / sum by (job, wiki) (increase(vandalwatch_edits_stored_total{job="vandalwatch", origin="live"}[15m]))
          ) > 0.15 unless (
            sum by (job, wiki) (increase(vandalwatch_live_alerts_total{job="vandalwatch", kind="edit"}[15m])) < 10
            or
            sum by (job, wiki) (increase(vandalwatch_live_alerts_total{job="vandalwatch", kind="edit"}[15m]))
            / sum by (job, wiki) (increase(vandalwatch_edits_stored_total{job="vandalwatch", origin="live"}[15m]))
            <= 3 * sum by (job, wiki) (increase(vandalwatch_live_alerts_total{job="vandalwatch", kind="edit"}[1d] offset 1h))
            / (sum by (job, wiki) (increase(vandalwatch_edits_stored_total{job="vandalwatch", origin="live"}[1d] offset 1h)) >= 100)
          )
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.wiki }}: {{ $value | humanizePercentage }} of the last 15 minutes' edits raised an alert."
          runbook_url: docs/runbook.md#vandalwatchvandalismsurge

  - name: vandalwatch-models
    interval: 4m  # It reads eight days of samples.
    rules:
      # The widest gap between two cumulative distributions. Bots come and go in the lowest buckets.
      - alert: VandalwatchScoreDrift
        expr: |
          max by (job, wiki) (abs(
            sum by (job, wiki, le) (increase(vandalwatch_edit_score_bucket{job="vandalwatch", le!~"0.01|0.05"}[1d]))
            / ignoring (le) group_left ()
            (sum by (job, wiki) (increase(vandalwatch_edit_score_count{job="vandalwatch"}[1d])) >= 500)
            -
            sum by (job, wiki, le) (increase(vandalwatch_edit_score_bucket{job="vandalwatch", le!~"0.01|0.05"}[7d] offset 1d))
            / ignoring (le) group_left ()
            (sum by (job, wiki) (increase(vandalwatch_edit_score_count{job="vandalwatch"}[7d] offset 1d)) >= 2000)
          )) > 0.1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.wiki }}: the last day's edit scores are spread unlike those of the week before."
          runbook_url: docs/runbook.md#vandalwatchscoredrift

  - name: vandalwatch-sources
    rules:
      - alert: VandalwatchSourceLagging
        expr: min by (job, source) (vandalwatch_source_lag_seconds{job="vandalwatch"}) > 300
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.source }} is {{ $value | humanizeDuration }} behind."
          runbook_url: docs/runbook.md#vandalwatchsourcelagging
      # A source that answers and brings nothing has no lag. 720 a day are 30 an hour.
      - alert: VandalwatchSourceSilent
        expr: |
          sum by (job, wiki) (increase(vandalwatch_edits_stored_total{job="vandalwatch", origin="live"}[1d] offset 1h)) >= 720
          unless sum by (job, wiki) (increase(vandalwatch_edits_stored_total{job="vandalwatch", origin="live"}[1h])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.wiki }}, which is usually busy, has brought no edit for an hour."
          runbook_url: docs/runbook.md#vandalwatchsourcesilent

  - name: vandalwatch-services
    rules:
      - alert: VandalwatchServiceDown
        expr: |
          absent(vandalwatch_build_info{job="vandalwatch", service="gateway"})
          or absent(vandalwatch_build_info{job="vandalwatch", service="ingestion"})
          or absent(vandalwatch_build_info{job="vandalwatch", service="diffing"})
          or absent(vandalwatch_build_info{job="vandalwatch", service="labeling"})
          or absent(vandalwatch_build_info{job="vandalwatch", service="scoring"})
          or absent(vandalwatch_build_info{job="vandalwatch", service="clustering"})
          or absent(vandalwatch_build_info{job="vandalwatch", service="worker"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.service }} can be scraped."
          runbook_url: docs/runbook.md#vandalwatchservicedown
      - alert: VandalwatchDatabaseDown
        expr: max by (job) (vandalwatch_database_up{job="vandalwatch"}) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: The database answers no gateway.
          runbook_url: docs/runbook.md#vandalwatchdatabasedown
      # The other codes are the callers' mistakes.
      - alert: VandalwatchCallsFailing
        expr: |
          sum by (job, service) (rate(vandalwatch_grpc_requests_total{job="vandalwatch", code=~"INTERNAL|UNAVAILABLE|RESOURCE_EXHAUSTED|FAILED_PRECONDITION"}[5m]))
          / sum by (job, service) (rate(vandalwatch_grpc_requests_total{job="vandalwatch"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} fails {{ $value | humanizePercentage }} of its calls."
          runbook_url: docs/runbook.md#vandalwatchcallsfailing
      - alert: VandalwatchBackgroundWorkFailing
        expr: sum by (job, service) (increase(vandalwatch_chore_failures_total{job="vandalwatch"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The background work of {{ $labels.service }} keeps failing."
          runbook_url: docs/runbook.md#vandalwatchbackgroundworkfailing
      - alert: VandalwatchRetrainingFailed
        expr: max by (job, wiki) (vandalwatch_retraining_failed{job="vandalwatch"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The latest retraining of {{ $labels.wiki }} failed."
          runbook_url: docs/runbook.md#vandalwatchretrainingfailed
