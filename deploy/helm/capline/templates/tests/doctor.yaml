{{- $w := include "capline.workload" (list $ "doctor") | fromJson }}
{{- $_ := set $w "args" (list "doctor") }}
{{- $pod := include "capline.pod" (list $ $w) | fromYaml }}
{{- $_ := set $pod.metadata "name" $w.fullname }}
{{- $_ := set $pod.metadata.annotations "helm.sh/hook" "test" }}
{{- $_ := set $pod.metadata.annotations "helm.sh/hook-delete-policy" "before-hook-creation" }}
apiVersion: v1
kind: Pod
{{ toYaml $pod }}
