# For `promtool test rules`.
rule_files: [../charts/vandalwatch/rules/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: A surge is a high share of alerts, of enough edits, that is not the wiki's habit
    interval: 1m
    input_series:
      # From 5% to 50%, after three hours.
      - series: 'vandalwatch_edits_stored_total{job="vandalwatch", wiki="attacked", origin="live"}'
        values: 0+20x200
      - series: 'vandalwatch_live_alerts_total{job="vandalwatch", wiki="attacked", kind="edit"}'
        values: 0+1x180 190+10x19
      # Ten times the edits, at the usual share.
      - series: 'vandalwatch_edits_stored_total{job="vandalwatch", wiki="busy", origin="live"}'
        values: 0+20x180 3800+200x19
      - series: 'vandalwatch_live_alerts_total{job="vandalwatch", wiki="busy", kind="edit"}'
        values: 0+1x180 190+10x19
      # Always 25%.
      - series: 'vandalwatch_edits_stored_total{job="vandalwatch", wiki="rough", origin="live"}'
        values: 0+20x200
      - series: 'vandalwatch_live_alerts_total{job="vandalwatch", wiki="rough", kind="edit"}'
        values: 0+5x200
      # Three edits, all flagged.
      - series: 'vandalwatch_edits_stored_total{job="vandalwatch", wiki="tiny", origin="live"}'
        values: 0x190 1 2 3x8
      - series: 'vandalwatch_live_alerts_total{job="vandalwatch", wiki="tiny", kind="edit"}'
        values: 0x190 1 2 3x8
      # Asleep until the attack.
      - series: 'vandalwatch_edits_stored_total{job="vandalwatch", wiki="dormant", origin="live"}'
        values: 0x180 2+2x19
      - series: 'vandalwatch_live_alerts_total{job="vandalwatch", wiki="dormant", kind="edit"}'
        values: 0x180 2+2x19
    alert_rule_test:
      - eval_time: 175m
        alertname: VandalwatchVandalismSurge
        exp_alerts: []
      - eval_time: 200m
        alertname: VandalwatchVandalismSurge
        exp_alerts:
          - exp_labels: {job: vandalwatch, wiki: attacked, severity: warning}
            exp_annotations:
              summary: "attacked: 50% of the last 15 minutes' edits raised an alert."
              runbook_url: docs/runbook.md#vandalwatchvandalismsurge
          - exp_labels: {job: vandalwatch, wiki: dormant, severity: warning}
            exp_annotations:
              summary: "dormant: 100% of the last 15 minutes' edits raised an alert."
              runbook_url: docs/runbook.md#vandalwatchvandalismsurge

  - name: Drift is a day of scores unlike the days before, among enough edits
    interval: 1h
    input_series:
      # The share above 0.5 goes from 5% to 25%, after three days.
      - series: 'vandalwatch_edit_score_bucket{job="vandalwatch", wiki="drifted", le="0.01"}'
        values: 0+50x98
      - series: 'vandalwatch_edit_score_bucket{job="vandalwatch", wiki="drifted", le="0.5"}'
        values: 0+95x72 6915+75x25
      - series: 'vandalwatch_edit_score_count{job="vandalwatch", wiki="drifted"}'
        values: 0+100x98
      # Only the lowest scores move.
      - series: 'vandalwatch_edit_score_bucket{job="vandalwatch", wiki="botted", le="0.01"}'
        values: 0+50x72 3690+90x25
      - series: 'vandalwatch_edit_score_bucket{job="vandalwatch", wiki="botted", le="0.5"}'
        values: 0+95x98
      - series: 'vandalwatch_edit_score_count{job="vandalwatch", wiki="botted"}'
        values: 0+100x98
      # Too few edits to tell.
      - series: 'vandalwatch_edit_score_bucket{job="vandalwatch", wiki="tiny", le="0.01"}'
        values: 0+5x98
      - series: 'vandalwatch_edit_score_bucket{job="vandalwatch", wiki="tiny", le="0.5"}'
        values: 0+9x72 653+5x25
      - series: 'vandalwatch_edit_score_count{job="vandalwatch", wiki="tiny"}'
        values: 0+10x98
    alert_rule_test:
      - eval_time: 72h
        alertname: VandalwatchScoreDrift
        exp_alerts: []
      - eval_time: 98h
        alertname: VandalwatchScoreDrift
        exp_alerts:
          - exp_labels: {job: vandalwatch, wiki: drifted, severity: warning}
            exp_annotations:
              summary: "drifted: the last day's edit scores are spread unlike those of the week before."
              runbook_url: docs/runbook.md#vandalwatchscoredrift

  - name: A source lags if it stays behind, by every replica's account
    interval: 1m
    input_series:
      - series: 'vandalwatch_source_lag_seconds{job="vandalwatch", source="stuck", instance="a"}'
        values: 0+60x30
      - series: 'vandalwatch_source_lag_seconds{job="vandalwatch", source="hiccup", instance="a"}'
        values: 0+60x10 2x20
      - series: 'vandalwatch_source_lag_seconds{job="vandalwatch", source="handed-over", instance="a"}'
        values: 0+60x30
      - series: 'vandalwatch_source_lag_seconds{job="vandalwatch", source="handed-over", instance="b"}'
        values: 2x30
    alert_rule_test:
      - eval_time: 12m
        alertname: VandalwatchSourceLagging
        exp_alerts: []
      - eval_time: 20m
        alertname: VandalwatchSourceLagging
        exp_alerts:
          - exp_labels: {job: vandalwatch, source: stuck, severity: critical}
            exp_annotations:
              summary: "stuck is 20m 0s behind."
              runbook_url: docs/runbook.md#vandalwatchsourcelagging

  - name: A busy wiki is silent after an hour without a live edit
    interval: 1m
    input_series:
      - series: 'vandalwatch_edits_stored_total{job="vandalwatch", wiki="silent", origin="live"}'
        values: 0+10x120 1200x90
      - series: 'vandalwatch_edits_stored_total{job="vandalwatch", wiki="silent", origin="import"}'
        values: 0+10x210
      - series: 'vandalwatch_edits_stored_total{job="vandalwatch", wiki="busy", origin="live"}'
        values: 0+10x210
      - series: 'vandalwatch_edits_stored_total{job="vandalwatch", wiki="quiet", origin="live"}'
        values: 0+1x120 120x90
      # Its series end with the replica that had them.
      - series: 'vandalwatch_edits_stored_total{job="vandalwatch", wiki="gone", origin="live"}'
        values: 0+10x120 stale
    alert_rule_test:
      - eval_time: 170m
        alertname: VandalwatchSourceSilent
        exp_alerts: []
      - eval_time: 200m
        alertname: VandalwatchSourceSilent
        exp_alerts:
          - exp_labels: {job: vandalwatch, wiki: silent, severity: warning}
            exp_annotations:
              summary: "silent, which is usually busy, has brought no edit for an hour."
              runbook_url: docs/runbook.md#vandalwatchsourcesilent
          - exp_labels: {job: vandalwatch, wiki: gone, severity: warning}
            exp_annotations:
              summary: "gone, which is usually busy, has brought no edit for an hour."
              runbook_url: docs/runbook.md#vandalwatchsourcesilent

  - name: A service is down when its last replica is
    interval: 1m
    input_series:
      - series: 'vandalwatch_build_info{job="vandalwatch", service="gateway", instance="a"}'
        values: 1x20
      - series: 'vandalwatch_build_info{job="vandalwatch", service="ingestion", instance="a"}'
        values: 1x20
      - series: 'vandalwatch_build_info{job="vandalwatch", service="diffing", instance="a"}'
        values: 1x20
      - series: 'vandalwatch_build_info{job="vandalwatch", service="clustering", instance="a"}'
        values: 1x20
      - series: 'vandalwatch_build_info{job="vandalwatch", service="labeling", instance="a"}'
        values: 1x5 stale
      - series: 'vandalwatch_build_info{job="vandalwatch", service="labeling", instance="b"}'
        values: 1x20
      - series: 'vandalwatch_build_info{job="vandalwatch", service="scoring", instance="a"}'
        values: 1x5 stale _ 1x13
      - series: 'vandalwatch_build_info{job="vandalwatch", service="worker", instance="a"}'
        values: 1x5 stale
    alert_rule_test:
      - eval_time: 8m
        alertname: VandalwatchServiceDown
        exp_alerts: []
      - eval_time: 15m
        alertname: VandalwatchServiceDown
        exp_alerts:
          - exp_labels: {job: vandalwatch, service: worker, severity: critical}
            exp_annotations:
              summary: "No replica of worker can be scraped."
              runbook_url: docs/runbook.md#vandalwatchservicedown

  - name: The database is down when no gateway reaches it
    interval: 1m
    input_series:
      - series: 'vandalwatch_database_up{job="vandalwatch", instance="a"}'
        values: 0x20
      - series: 'vandalwatch_database_up{job="vandalwatch", instance="b"}'
        values: 1x10 0x10
    alert_rule_test:
      - eval_time: 10m
        alertname: VandalwatchDatabaseDown
        exp_alerts: []
      - eval_time: 16m
        alertname: VandalwatchDatabaseDown
        exp_alerts:
          - exp_labels: {job: vandalwatch, severity: critical}
            exp_annotations:
              summary: "The database answers no gateway."
              runbook_url: docs/runbook.md#vandalwatchdatabasedown

  - name: Calls fail through the platform's fault, and for long
    interval: 1m
    input_series:
      - series: 'vandalwatch_grpc_requests_total{job="vandalwatch", service="scoring", code="OK"}'
        values: 0+75x30
      - series: 'vandalwatch_grpc_requests_total{job="vandalwatch", service="scoring", code="INTERNAL"}'
        values: 0+25x30
      - series: 'vandalwatch_grpc_requests_total{job="vandalwatch", service="gateway", code="OK"}'
        values: 0+10x30
      - series: 'vandalwatch_grpc_requests_total{job="vandalwatch", service="gateway", code="UNAUTHENTICATED"}'
        values: 0+90x30
      - series: 'vandalwatch_grpc_requests_total{job="vandalwatch", service="diffing", code="OK"}'
        values: 0+100x30
      - series: 'vandalwatch_grpc_requests_total{job="vandalwatch", service="diffing", code="UNAVAILABLE"}'
        values: 0x15 200x15
    alert_rule_test:
      - eval_time: 5m
        alertname: VandalwatchCallsFailing
        exp_alerts: []
      - eval_time: 22m
        alertname: VandalwatchCallsFailing
        exp_alerts:
          - exp_labels: {job: vandalwatch, service: scoring, severity: critical}
            exp_annotations:
              summary: "scoring fails 25% of its calls."
              runbook_url: docs/runbook.md#vandalwatchcallsfailing

  - name: Background work fails again and again
    interval: 1m
    input_series:
      - series: 'vandalwatch_chore_failures_total{job="vandalwatch", service="worker"}'
        values: 0+2x30
      - series: 'vandalwatch_chore_failures_total{job="vandalwatch", service="scoring"}'
        values: 0+30x3 90x27
    alert_rule_test:
      - eval_time: 10m
        alertname: VandalwatchBackgroundWorkFailing
        exp_alerts: []
      - eval_time: 20m
        alertname: VandalwatchBackgroundWorkFailing
        exp_alerts:
          - exp_labels: {job: vandalwatch, service: worker, severity: warning}
            exp_annotations:
              summary: "The background work of worker keeps failing."
              runbook_url: docs/runbook.md#vandalwatchbackgroundworkfailing

  - name: Retraining has failed until it next succeeds
    interval: 1m
    input_series:
      - series: 'vandalwatch_retraining_failed{job="vandalwatch", wiki="enwiki", instance="a"}'
        values: 0x5 1x15 0x10
      - series: 'vandalwatch_retraining_failed{job="vandalwatch", wiki="enwiki", instance="b"}'
        values: 0x5 1x15 0x10
      - series: 'vandalwatch_retraining_failed{job="vandalwatch", wiki="dewiki", instance="a"}'
        values: 0x30
    alert_rule_test:
      - eval_time: 15m
        alertname: VandalwatchRetrainingFailed
        exp_alerts:
          - exp_labels: {job: vandalwatch, wiki: enwiki, severity: warning}
            exp_annotations:
              summary: "The latest retraining of enwiki failed."
              runbook_url: docs/runbook.md#vandalwatchretrainingfailed
      - eval_time: 25m
        alertname: VandalwatchRetrainingFailed
        exp_alerts: []
