{{- if .Values.topics.create }}
{{- $w := include "capline.workload" (list $ "topicsJob") | fromJson }}
{{- $_ := set $w "args" (list "topics" "create" (printf "--partitions=%d" (int .Values.topics.partitions)) (printf "--replication-factor=%d" (int .Values.topics.replicationFactor))) }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "capline.metadata" $w | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    # A job that failed stays, for its log.
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  activeDeadlineSeconds: 240
  template: {{- include "capline.pod" (list $ $w) | nindent 4 }}
{{- end }}
{{- if .Values.replay.enabled }}
{{- $w := include "capline.workload" (list $ "replay") | fromJson }}
{{- $args := list "replay" }}
{{- with $w.from }}{{ $args = append $args (print "--from=" .) }}{{ end }}
{{- with $w.to }}{{ $args = append $args (print "--to=" .) }}{{ end }}
{{- $_ := set $w "args" $args }}
{{- /* A Job cannot be changed, so each revision has its own. */}}
{{- $_ := set $w "fullname" (printf "%s-%d" $w.fullname .Release.Revision) }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "capline.metadata" $w | nindent 2 }}
spec:
  backoffLimit: 6
  template: {{- include "capline.pod" (list $ $w) | nindent 4 }}
{{- end }}
