{{/*
The one pod template. A workload with `args` is a job that runs `capline` with them; any
other is a service. Takes (list $ workload).
*/}}
{{- define "capline.pod" -}}
{{- $ := index . 0 -}}
{{- $w := index . 1 -}}
{{- $s := include "capline.settings" . | fromYaml -}}
metadata:
  labels: {{- merge dict $w.labels $w.podLabels | toYaml | nindent 4 }}
  annotations: {{- merge (dict "capline/secrets-version" (include "capline.secretsVersion" (list $ $s))) $w.podAnnotations | toYaml | nindent 4 }}
spec:
  automountServiceAccountToken: false
  # Kubernetes would turn a Service called capline-ingest into CAPLINE_INGEST_* variables.
  enableServiceLinks: false
  securityContext: {{- toYaml $w.podSecurityContext | nindent 4 }}
  {{- range $field := list "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
  {{- with get $w $field }}
  {{- toYaml (dict $field .) | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- with $.Values.imagePullSecrets }}
  imagePullSecrets: {{- toYaml . | nindent 4 }}
  {{- end }}
  terminationGracePeriodSeconds: {{ add $w.stopSeconds (ternary $w.preStopSeconds 0 (hasKey $w "port")) }}
  {{- if $w.args }}
  restartPolicy: Never
  {{- else }}
  topologySpreadConstraints:
    {{- with $w.topologySpreadConstraints }}
    {{- toYaml . | nindent 4 }}
    {{- else }}
    {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
    - topologyKey: {{ . }}
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- toYaml $w.selector | nindent 10 }}
    {{- end }}
    {{- end }}
  {{- end }}
  containers:
    - name: {{ $w.name }}
      image: {{ include "capline.image" $ | quote }}
      imagePullPolicy: {{ $.Values.image.pullPolicy }}
      {{- if $w.args }}
      command: [capline]
      args: {{ toJson $w.args }}
      {{- else }}
      command: [{{ $w.name }}]
      {{- include "capline.serving" $w | nindent 6 }}
      {{- end }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      terminationMessagePolicy: FallbackToLogsOnError
      resources: {{- toYaml $w.resources | nindent 8 }}
      env:
        {{- range $name, $value := $s.env }}
        - { name: {{ $name | quote }}, value: {{ $value | quote }} }
        {{- end }}
        {{- range $name, $source := $s.secretEnv }}
        - name: {{ $name }}
          valueFrom:
            secretKeyRef: { name: {{ first $source | quote }}, key: {{ index $source 1 }}, optional: {{ has "optional" (rest $source) }} }
        {{- end }}
        {{- range $name, $source := $s.secretFiles }}
        - { name: {{ $name }}, value: /etc/capline/{{ lower $name }} }
        {{- end }}
        {{- with $w.extraEnv }}{{ toYaml . | nindent 8 }}{{ end }}
      volumeMounts:
        {{- if $w.writesTmp }}
        - { name: tmp, mountPath: /tmp }
        {{- end }}
        {{- if $s.secretFiles }}
        - { name: secrets, mountPath: /etc/capline, readOnly: true }
        {{- end }}
        {{- with $w.extraVolumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    {{- if $w.writesTmp }}
    - { name: tmp, emptyDir: {} }
    {{- end }}
    {{- if $s.secretFiles }}
    # Mounted whole, without subPath, so that a changed Secret reaches the running pod.
    - name: secrets
      projected:
        defaultMode: 288 # 0440
        sources:
          {{- range $name, $source := $s.secretFiles }}
          - secret:
              name: {{ first $source | quote }}
              items: [{ key: {{ last $source }}, path: {{ lower $name }} }]
          {{- end }}
    {{- end }}
    {{- with $w.extraVolumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end -}}

{{/* A service's ports, probes and pre-stop delay. Takes a workload. */}}
{{- define "capline.serving" -}}
ports:
  - { name: ops, containerPort: 9090 }
{{- if .port }}
  - { name: http, containerPort: {{ .port }} }
{{- if .preStopSeconds }}
lifecycle:
  preStop:
    sleep: { seconds: {{ .preStopSeconds }} }
{{- end }}
{{- end }}
startupProbe:
  httpGet: { path: /healthz, port: ops }
  periodSeconds: 2
  failureThreshold: 60
livenessProbe:
  httpGet: { path: /healthz, port: ops }
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: { path: /readyz, port: ops }
  periodSeconds: 3
  timeoutSeconds: 3
{{- end -}}

{{- define "capline.image" -}}
{{- required "image.repository is required: where you pushed the image that `make image` builds" .Values.image.repository -}}
{{- with .Values.image.digest }}@{{ . }}{{ else }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ end -}}
{{- end -}}

{{/*
A program reads its variables once, so an upgrade must restart the pods whose Secrets have
changed. The Secrets' versions show that without putting a hash of a secret on the pod.
Takes (list $ settings).
*/}}
{{- define "capline.secretsVersion" -}}
{{- $ := index . 0 -}}
{{- $versions := dict -}}
{{- range $source := (index . 1).secretEnv -}}
{{- $_ := set $versions (first $source) (lookup "v1" "Secret" $.Release.Namespace (first $source) | dig "metadata" "resourceVersion" "") -}}
{{- end -}}
{{- toJson $versions | sha256sum | trunc 16 -}}
{{- end -}}
