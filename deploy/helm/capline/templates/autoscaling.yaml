{{- range $w := include "capline.services" . | fromJsonArray }}
{{- if ($w.autoscaling).enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "capline.metadata" $w | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $w.fullname }} }
  minReplicas: {{ $w.autoscaling.minReplicas }}
  maxReplicas: {{ $w.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $w.autoscaling.targetCPU }} }
{{- end }}
{{- if ($w.keda).enabled }}
{{- $most := min $w.keda.maxReplicas $.Values.topics.partitions }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "capline.metadata" $w | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ $w.fullname }} }
  minReplicaCount: {{ min $w.keda.minReplicas $most }}
  maxReplicaCount: {{ $most }}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ join "," $.Values.kafka.brokers | quote }}
        topic: "{{ $.Values.kafka.topicPrefix }}.{{ $w.topic }}"
        consumerGroup: "{{ $.Values.kafka.topicPrefix }}.{{ $w.name }}"
        lagThreshold: {{ int $w.keda.lagThreshold | quote }}
        offsetResetPolicy: earliest
      {{- with $w.keda.authenticationRef }}
      authenticationRef: { name: {{ quote . }} }
      {{- end }}
{{- end }}
{{- end }}
