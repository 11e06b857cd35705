{{/*
What a workload's container is told, as YAML with `env` (plain values), `secretEnv`
(variable: [Secret, key, perhaps "optional"]) and
`secretFiles` (variable: [Secret, key], for a variable that holds a file's path).
Takes (list $ workload).
*/}}
{{- define "capline.settings" -}}
{{- $ := index . 0 -}}
{{- $w := index . 1 -}}
{{- $s := dict "env" dict "secretEnv" dict "secretFiles" dict -}}
{{- if has "retention" $w.needs }}{{ $_ := set $s.env "CAPLINE_RETENTION" $.Values.retention }}{{ end -}}
{{- if has "capValkey" $w.needs }}{{ $_ := set $s.env "CAPLINE_CAP_LAYOUT" $.Values.capLayout }}{{ end -}}
{{- include "capline.kafkaSettings" (list $s $.Values.kafka $w) -}}

{{- $_ := required "valkey.url is required: the Valkey for exposure logs, such as valkey://valkey:6379" $.Values.valkey.url -}}
{{- if and (has "capValkey" $w.needs) $.Values.capValkey.url -}}
{{- include "capline.valkeySettings" (list $s $.Values.capValkey "capValkey" "CAPLINE_CAP_VALKEY") -}}
{{- end -}}
{{- if has "valkey" $w.needs -}}
{{- include "capline.valkeySettings" (list $s $.Values.valkey "valkey" "CAPLINE_VALKEY") -}}
{{- end -}}

{{- $secret := required "secrets.existingSecret is required: the name of the Secret with tmpx-keys.json, pixel-secret and admin-token" $.Values.secrets.existingSecret -}}
{{- $needs := $w.needs -}}
{{- if has "console" $needs -}}
{{- $_ := set $s.env "CAPLINE_INGEST_METRICS" (printf "%s-ingest-pods:9090" (include "capline.fullname" $)) -}}
{{- if $w.pixelTools -}}
{{- $needs = concat $needs (list "privateKeys" "pixelSecret") -}}
{{- with include "capline.pixelUrl" $ }}{{ $_ := set $s.env "CAPLINE_PIXEL_URL" . }}{{ end -}}
{{- end -}}
{{- end -}}
{{- if has "privateKeys" $needs }}{{ $_ := set $s.secretFiles "CAPLINE_TMPX_KEYS" (list $secret "tmpx-keys.json") }}{{ end -}}
{{- if has "publicKeys" $needs }}{{ $_ := set $s.secretFiles "CAPLINE_TMPX_KEYS" (list $secret "tmpx-public-keys.json") }}{{ end -}}
{{- if has "pixelSecret" $needs -}}
{{- $_ := set $s.secretEnv "CAPLINE_PIXEL_SECRET" (list $secret "pixel-secret") -}}
{{- $_ := set $s.secretEnv "CAPLINE_EXTRA_PIXEL_SECRETS" (list $secret "extra-pixel-secrets" "optional") -}}
{{- end -}}
{{- if has "adminToken" $needs -}}
{{- $_ := set $s.secretEnv "CAPLINE_ADMIN_TOKEN" (list $secret "admin-token") -}}
{{- $_ := set $s.secretEnv "CAPLINE_EXTRA_ADMIN_TOKENS" (list $secret "extra-admin-tokens" "optional") -}}
{{- if $w.namedTokens }}{{ $_ := set $s.secretFiles "CAPLINE_ADMIN_TOKENS_FILE" (list $secret "admin-tokens.yaml") }}{{ end -}}
{{- end -}}
{{- if has "matchToken" $needs -}}
{{- $_ := set $s.secretEnv "CAPLINE_MATCH_TOKEN" (list $secret "match-token") -}}
{{- $_ := set $s.secretEnv "CAPLINE_EXTRA_MATCH_TOKENS" (list $secret "extra-match-tokens" "optional") -}}
{{- with $w.providerUrl -}}
{{- $_ := set $s.env "CAPLINE_PROVIDER_URL" . -}}
{{- $_ := set $s.secretFiles "CAPLINE_ROUTER_KEYS" (list $secret "router-keys.json") -}}
{{- $_ := set $s.secretEnv "CAPLINE_MATCH_TOKEN" (list $secret "match-token" "optional") -}}
{{- end -}}
{{- end -}}

{{- /* The tenth that is left covers what the Go runtime does not count. */ -}}
{{- with dig "limits" "memory" "" $w.resources -}}
{{- $mebibytes := mul (regexFind "^[0-9]+" . | atoi) (ternary 1024 1 (hasSuffix "Gi" .)) -}}
{{- $_ := set $s.env "GOMEMLIMIT" (printf "%dMiB" (div (mul $mebibytes 9) 10)) -}}
{{- end -}}
{{- range $name, $value := $w.settings -}}
{{- /* toJson keeps a large number out of scientific notation. */ -}}
{{- $_ := set $s.env $name (ternary $value (toJson $value) (kindIs "string" $value)) -}}
{{- end -}}
{{- toYaml $s -}}
{{- end -}}

{{/* Takes (list settings .Values.kafka workload). */}}
{{- define "capline.kafkaSettings" -}}
{{- $s := index . 0 -}}
{{- $kafka := index . 1 -}}
{{- $w := index . 2 -}}
{{- $_ := set $s.env "CAPLINE_KAFKA_BROKERS" (join "," $kafka.brokers | required "kafka.brokers is required: a list of host:port, such as [kafka:9092]") -}}
{{- $_ := set $s.env "CAPLINE_TOPIC_PREFIX" $kafka.topicPrefix -}}
{{- if $kafka.tls.enabled }}{{ $_ := set $s.env "CAPLINE_KAFKA_TLS" "true" }}{{ end -}}
{{- include "capline.tlsSettings" (list $s ($w.kafkaTlsSecret | default $kafka.tls.existingSecret) $kafka.tls.clientCertificate "kafka" "CAPLINE_KAFKA") -}}
{{- with $kafka.sasl.mechanism -}}
{{- $secret := $w.kafkaSaslSecret | default $kafka.sasl.existingSecret | required "kafka.sasl.existingSecret is required with kafka.sasl.mechanism: a Secret with username and password" -}}
{{- $_ := set $s.env "CAPLINE_KAFKA_SASL" . -}}
{{- $_ := set $s.secretEnv "CAPLINE_KAFKA_USERNAME" (list $secret "username") -}}
{{- $_ := set $s.secretEnv "CAPLINE_KAFKA_PASSWORD" (list $secret "password") -}}
{{- if eq . "oauthbearer" -}}
{{- $_ := set $s.env "CAPLINE_KAFKA_OAUTH_TOKEN_URL" (required "kafka.sasl.tokenUrl is required for oauthbearer" $kafka.sasl.tokenUrl) -}}
{{- with $kafka.sasl.scopes }}{{ $_ := set $s.env "CAPLINE_KAFKA_OAUTH_SCOPES" (join "," .) }}{{ end -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{/* Takes (list settings values name-of-the-values variable-prefix). */}}
{{- define "capline.valkeySettings" -}}
{{- $s := index . 0 -}}
{{- $valkey := index . 1 -}}
{{- $name := index . 2 -}}
{{- $prefix := index . 3 -}}
{{- if regexMatch "://[^/@]*:[^/@]+@" $valkey.url -}}
{{- fail (printf "%s.url holds a password, which every reader of a pod could see; put it in a Secret and name that in %s.passwordSecret" $name $name) -}}
{{- end -}}
{{- $_ := set $s.env (print $prefix "_URL") $valkey.url -}}
{{- with $valkey.passwordSecret }}{{ $_ := set $s.secretEnv (print $prefix "_PASSWORD") (list . "password") }}{{ end -}}
{{- with $valkey.sentinelSecret -}}
{{- $_ := set $s.secretEnv (print $prefix "_SENTINEL_USERNAME") (list . "username") -}}
{{- $_ := set $s.secretEnv (print $prefix "_SENTINEL_PASSWORD") (list . "password") -}}
{{- end -}}
{{- include "capline.tlsSettings" (list $s $valkey.tls.existingSecret $valkey.tls.clientCertificate $name $prefix) -}}
{{- end -}}

{{/* Takes (list settings Secret wants-a-client-certificate name-of-the-values variable-prefix). */}}
{{- define "capline.tlsSettings" -}}
{{- $files := (index . 0).secretFiles -}}
{{- $secret := index . 1 -}}
{{- $prefix := index . 4 -}}
{{- if $secret }}{{ $_ := set $files (print $prefix "_TLS_CA") (list $secret "ca.crt") }}{{ end -}}
{{- if index . 2 -}}
{{- $_ := required (printf "%s.tls.existingSecret is required with clientCertificate: a Secret with ca.crt, tls.crt and tls.key" (index . 3)) $secret -}}
{{- $_ := set $files (print $prefix "_TLS_CERT") (list $secret "tls.crt") -}}
{{- $_ := set $files (print $prefix "_TLS_KEY") (list $secret "tls.key") -}}
{{- end -}}
{{- end -}}
