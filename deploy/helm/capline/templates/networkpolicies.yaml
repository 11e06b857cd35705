{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $console := dict "podSelector" (dict "matchLabels" (include "capline.workload" (list $ "policyReeval") | fromJson).selector) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "capline.fullname" . }}
  labels: {{- include "capline.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "capline.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{ port: ops }]
      from: {{- append $policy.metricsFrom $console | toYaml | nindent 8 }}
  {{- with $policy.egress }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - ports: [{ port: ops }]
      to:
        - podSelector:
            matchLabels: {{- include "capline.selector" $ | nindent 14 }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- range $w := include "capline.services" . | fromJsonArray }}
{{- /* A rule with an empty `from` would admit everyone, so an empty list gives no rule. */}}
{{- with get $policy ($w.peers | default "") }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "capline.metadata" $w | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- toYaml $w.selector | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
      from: {{- toYaml . | nindent 8 }}
{{- end }}
{{- end }}
{{- end }}
