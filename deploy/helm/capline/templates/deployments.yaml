{{- range $w := include "capline.services" . | fromJsonArray }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "capline.metadata" $w | nindent 2 }}
spec:
  {{- if not (or ($w.autoscaling).enabled ($w.keda).enabled) }}
  {{- if and $w.topic (gt (int $w.replicas) (int $.Values.topics.partitions)) }}
  {{- fail (printf "%s.replicas is %v, but topics.partitions is %v, and a worker without a partition does nothing" $w.key $w.replicas $.Values.topics.partitions) }}
  {{- end }}
  replicas: {{ $w.replicas }}
  {{- end }}
  revisionHistoryLimit: 3
  strategy:
    rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 }
  selector:
    matchLabels: {{- toYaml $w.selector | nindent 6 }}
  template: {{- include "capline.pod" (list $ $w) | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "capline.metadata" $w | nindent 2 }}
spec:
  maxUnavailable: {{ $w.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- toYaml $w.selector | nindent 6 }}
{{- if $w.port }}
---
apiVersion: v1
kind: Service
metadata: {{- include "capline.metadata" $w | nindent 2 }}
spec:
  selector: {{- toYaml $w.selector | nindent 4 }}
  ports:
    - { name: http, port: {{ $w.port }}, targetPort: http }
{{- end }}
{{- end }}
