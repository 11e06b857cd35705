{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
# A rule with an empty `from` would admit everyone, so an empty list gives no rule.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "capline.fullname" . }}
  labels: {{- include "capline.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "capline.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  {{- with $policy.metricsFrom }}
  ingress:
    - ports: [{ port: ops }]
      from: {{- toYaml . | nindent 8 }}
  {{- end }}
  {{- with $policy.egress }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- range $w := include "capline.services" . | fromJsonArray }}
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
