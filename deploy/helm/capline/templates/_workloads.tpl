{{/* The prefix of every object's name. 40 leaves room for "-exposure-worker" and a revision within 63. */}}
{{- define "capline.fullname" -}}
{{- ternary .Release.Name (printf "%s-capline" .Release.Name) (contains "capline" .Release.Name) | trunc 40 | trimSuffix "-" -}}
{{- end -}}

{{- define "capline.selector" -}}
app.kubernetes.io/name: capline
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "capline.labels" -}}
{{ include "capline.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/*
One workload as JSON: the defaults, its own values, and its facts from files/workloads.yaml.
Takes (list $ key).
*/}}
{{- define "capline.workload" -}}
{{- $ := index . 0 -}}
{{- $key := index . 1 -}}
{{- $facts := $.Files.Get "files/workloads.yaml" | fromYaml -}}
{{- $fact := get $facts.services $key | default (get $facts.jobs $key) -}}
{{- $w := mustMergeOverwrite (deepCopy $.Values.defaults) (deepCopy (get $.Values $key)) $fact -}}
{{- $_ := set $w "key" $key -}}
{{- $_ := set $w "fullname" (printf "%s-%s" (include "capline.fullname" $) $w.name) -}}
{{- $_ := set $w "selector" (set (include "capline.selector" $ | fromYaml) "app.kubernetes.io/component" $w.name) -}}
{{- $_ := set $w "labels" (merge (include "capline.labels" $ | fromYaml) $w.selector) -}}
{{- toJson $w -}}
{{- end -}}

{{/* The enabled services, as a JSON array of workloads. */}}
{{- define "capline.services" -}}
{{- $services := list -}}
{{- range $key, $fact := (.Files.Get "files/workloads.yaml" | fromYaml).services -}}
{{- if or (not $fact.optional) (get $.Values $key).enabled -}}
{{- $services = append $services (include "capline.workload" (list $ $key) | fromJson) -}}
{{- end -}}
{{- end -}}
{{- toJson $services -}}
{{- end -}}

{{/* The metadata of an object that belongs to one workload. */}}
{{- define "capline.metadata" -}}
name: {{ .fullname }}
labels: {{- toYaml .labels | nindent 2 }}
{{- end -}}

{{/* Where browsers reach ingest, or nothing without the Ingress. */}}
{{- define "capline.pixelUrl" -}}
{{- with .Values.ingress }}{{ if .enabled }}http{{ if .tlsSecret }}s{{ end }}://{{ .host }}{{ end }}{{ end -}}
{{- end -}}
