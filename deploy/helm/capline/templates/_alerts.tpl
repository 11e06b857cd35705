{{/* The alert rules. Each has a section of its name in docs/runbook.md. */}}
{{- define "capline.alerts" -}}
{{- $limits := .Values.monitoring.alerts -}}
{{- /* The labels that the Prometheus Operator gives to what the ServiceMonitor scrapes. */ -}}
{{- $ours := printf `namespace="%s", job="%s-metrics"` .Release.Namespace (include "capline.fullname" .) -}}
- alert: CaplinePixelsUnavailable
  expr: sum by (namespace) (rate(capline_ingest_refusals_total{ {{- $ours }}, reason="unavailable"}[2m])) > 0
  for: 3m
  labels: { severity: critical }
  annotations:
    summary: Ingest is answering 503, and pixels that are not retried are lost.
- alert: CaplineProgramAbsent
  # A program that is not running reports no lag.
  expr: >-
    absent(capline_consumer_lag_seconds{ {{- $ours }}, topic="pixels"})
    or absent(capline_consumer_lag_seconds{ {{- $ours }}, topic="exposures"})
    or absent(capline_consumer_lag_seconds{ {{- $ours }}, topic="cap-fires"})
    or absent(capline_consumer_lag_seconds{ {{- $ours }}, topic="policy-changes"})
  for: 5m
  labels: { severity: critical }
  annotations:
    summary: {{ `Nothing is consuming the {{ $labels.topic }} topic.` }}
- alert: CaplineLagging
  expr: max by (namespace, topic) (capline_consumer_lag_seconds{ {{- $ours }}, topic!="policy-changes"}) > {{ int $limits.lagSeconds }}
  for: 5m
  labels: { severity: critical }
  annotations:
    summary: {{ `Caps are late, because the {{ $labels.topic }} topic is {{ $value | humanizeDuration }} behind.` }}
- alert: CaplineValkeyDown
  expr: min by (namespace, holds) (capline_valkey_up{ {{- $ours -}} }) == 0
  for: 2m
  labels: { severity: critical }
  annotations:
    summary: {{ `The Valkey that holds the {{ $labels.holds }} does not answer.` }}
- alert: CaplineValkeyMemory
  expr: >-
    max by (namespace, server) (capline_valkey_memory_used_bytes{ {{- $ours -}} } / (capline_valkey_memory_limit_bytes{ {{- $ours -}} } > 0))
    > {{ $limits.valkeyMemoryRatio }}
  for: 10m
  labels: { severity: warning }
  annotations:
    summary: {{ `Valkey at {{ $labels.server }} is {{ $value | humanizePercentage }} full.` }}
- alert: CaplineKvrocksDisk
  expr: >-
    max by (namespace, server) (capline_valkey_disk_used_bytes{ {{- $ours -}} } / (capline_valkey_disk_limit_bytes{ {{- $ours -}} } > 0))
    > {{ $limits.kvrocksDiskRatio }}
  for: 10m
  labels: { severity: warning }
  annotations:
    summary: {{ `The disk of Kvrocks at {{ $labels.server }} is {{ $value | humanizePercentage }} full.` }}
- alert: CaplineValkeyLostWrites
  expr: sum by (namespace) (increase(capline_restore_losses_total{ {{- $ours -}} }[15m])) > 0 or max by (namespace) (max_over_time(capline_restore_running{ {{- $ours -}} }[15m])) > 0
  labels: { severity: warning }
  annotations:
    summary: Valkey has lost data, or has restarted or failed over. Capline restores it.
- alert: CaplineCapsInDoubt
  expr: max by (namespace) (capline_match_caps_in_doubt{ {{- $ours -}} }) > 0
  for: 2m
  labels: { severity: critical }
  annotations:
    summary: Identity Match cannot vouch for cap state, and by default withholds packages that have a policy.
- alert: CaplineCannotCount
  expr: sum by (namespace) (rate(capline_match_uncounted_answers_total{ {{- $ours -}} }[2m])) > 0
  for: 5m
  labels: { severity: critical }
  annotations:
    summary: Identity Match cannot use the logs or the holds, and withholds packages that are strict or count for individuals.
- alert: CaplineValkeyEvicts
  expr: max by (namespace) (capline_valkey_may_evict{ {{- $ours -}} }) > 0
  labels: { severity: critical }
  annotations:
    summary: A Valkey primary is set to drop keys when it is full.
- alert: CaplineRecordsExpired
  expr: sum by (namespace, topic) (capline_consumer_expired_total{ {{- $ours -}} }) > 0 and on (namespace, topic) (capline_consumer_expired_timestamp_seconds{ {{- $ours }}, bound="noticed"} > time() - 3600)
  labels: { severity: critical }
  annotations:
    summary: >-
      {{ `{{ $value }} records of {{ $labels.topic }} expired before they were read. They were written
      {{ range printf "max by (bound) (capline_consumer_expired_timestamp_seconds{namespace=%q,topic=%q,bound!='noticed'} > 0)" $labels.namespace $labels.topic | query }}{{ .Labels.bound }} {{ .Value | humanizeTimestamp }} {{ end }}` }}
- alert: CaplineSettingsDiffer
  expr: max by (namespace) (capline_settings_differ{ {{- $ours -}} }) > 0
  for: 30m
  labels: { severity: warning }
  annotations:
    summary: A program's retention, replay window or layout of cap state is not the one that the deployment acts on.
- alert: CaplineRefusals
  expr: >-
    sum by (namespace) (rate(capline_ingest_pixels_total{ {{- $ours }}, result="refused"}[10m]))
    / sum by (namespace) (rate(capline_ingest_received_total{ {{- $ours -}} }[10m]))
    > {{ $limits.refusedRatio }}
  for: 15m
  labels: { severity: warning }
  annotations:
    summary: {{ `Ingest refuses {{ $value | humanizePercentage }} of all pixels.` }}
{{- $ratio := $limits.sellerRatio | default 0.5 }}
{{- $least := $limits.sellerMinimum | default 10 | int }}
- alert: CaplineSellerRefused
  expr: >-
    sum by (namespace, seller) (increase(capline_ingest_seller_pixels_total{ {{- $ours }}, seller!="other", result="refused"}[1h]))
    / (sum by (namespace, seller) (increase(capline_ingest_seller_pixels_total{ {{- $ours -}} }[1h])) >= {{ $least }})
    > {{ $ratio }}
  for: 15m
  labels: { severity: warning }
  annotations:
    summary: {{ `Ingest refuses {{ $value | humanizePercentage }} of the pixels of {{ $labels.seller }}.` }}
- alert: CaplineSellerDropped
  expr: >-
    sum by (namespace, seller) (
      increase(capline_exposure_worker_seller_events_total{ {{- $ours }}, outcome=~"duplicate|reused_token|dead_letter"}[1h])
      or increase(capline_exposure_worker_unregistered_total{ {{- $ours -}} }[1h]))
    / (sum by (namespace, seller) (increase(capline_exposure_worker_seller_events_total{ {{- $ours -}} }[1h])) >= {{ $least }})
    > {{ $ratio }}
  for: 15m
  labels: { severity: warning }
  annotations:
    summary: {{ `Many events of {{ $labels.seller }} are duplicates, dead letters, of a reused token or of an unregistered package.` }}
- alert: CaplineSellerWithoutTokens
  expr: >-
    sum by (namespace, seller) (increase(capline_exposure_worker_seller_events_total{ {{- $ours }}, outcome="context_only"}[1h]))
    / (sum by (namespace, seller) (increase(capline_exposure_worker_seller_events_total{ {{- $ours -}} }[1h])) >= {{ $least }})
    > {{ $ratio }}
  for: 15m
  labels: { severity: warning }
  annotations:
    summary: {{ `{{ $labels.seller }} sends {{ $value | humanizePercentage }} of its impressions without an identity, and they cap nobody.` | quote }}
- alert: CaplineSellerSilent
  # Against the same hours of the day before, so that a quiet night is no fault.
  expr: >-
    sum by (namespace, seller) (increase(capline_exposure_worker_seller_events_total{ {{- $ours }}, seller!="unknown"}[6h] offset 1d)) >= {{ $least }}
    unless sum by (namespace, seller) (increase(capline_exposure_worker_seller_events_total{ {{- $ours -}} }[6h])) > 0
  for: 15m
  labels: { severity: warning }
  annotations:
    summary: {{ `Nothing has come from {{ $labels.seller }} for six hours, unlike a day ago.` }}
- alert: CaplineDeadLetters
  expr: sum by (namespace, topic, reason) (increase(capline_consumer_dead_letters_total{ {{- $ours -}} }[30m])) > 0
  labels: { severity: warning }
  annotations:
    summary: {{ `Records of {{ $labels.topic }} were set aside as {{ $labels.reason }}.` }}
- alert: CaplineSharedIdentity
  expr: time() - max by (namespace) (capline_newest_block_timestamp_seconds{ {{- $ours }}, cause="shared"}) < 3600
  labels: { severity: warning }
  annotations:
    summary: An identity that strangers share has been blocked.
- alert: CaplineSweepStuck
  # A large sweep may take long. A stuck one also stands still.
  expr: >-
    max by (namespace) (capline_consumer_lag_seconds{ {{- $ours }}, topic="policy-changes"}) > {{ int $limits.sweepSeconds }}
    and sum by (namespace) (increase(capline_sweep_users_total{ {{- $ours -}} }[5m])) == 0
  for: 1m
  labels: { severity: warning }
  annotations:
    summary: {{ `A change to the catalog has waited {{ $value | humanizeDuration }} for its sweep.` }}
{{- end -}}
