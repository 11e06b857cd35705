{{- $monitoring := .Values.monitoring }}
{{- $name := include "capline.fullname" . }}
{{- $labels := include "capline.labels" . | fromYaml }}
{{- if $monitoring.serviceMonitor.enabled }}
---
# One Service for the metrics of all programs. Job pods have no port called ops.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-metrics
  labels: {{- merge (dict "app.kubernetes.io/component" "metrics") $labels | toYaml | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "capline.selector" . | nindent 4 }}
  ports:
    - { name: ops, port: 9090, targetPort: ops }
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  labels: {{- merge dict $labels $monitoring.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "capline.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: ops
      interval: {{ $monitoring.serviceMonitor.interval }}
{{- end }}
{{- if $monitoring.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels: {{- merge dict $labels $monitoring.alerts.labels | toYaml | nindent 4 }}
spec:
  groups:
    - name: capline
      rules:
        {{- range include "capline.alerts" . | fromYamlArray }}
        {{- $_ := set .annotations "runbook_url" (printf "%s#%s" $monitoring.alerts.runbookUrl (lower .alert)) }}
        {{- toYaml (list .) | nindent 8 }}
        {{- end }}
{{- end }}
{{- if $monitoring.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  labels: {{- merge dict $labels $monitoring.dashboard.labels | toYaml | nindent 4 }}
data:
  capline.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
