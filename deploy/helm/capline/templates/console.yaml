{{- /* The console adds up the metrics of all ingest pods, which it finds under this name. */}}
{{- $w := include "capline.workload" (list $ "ingest") | fromJson }}
{{- $_ := set $w "fullname" (print $w.fullname "-pods") }}
apiVersion: v1
kind: Service
metadata: {{- include "capline.metadata" $w | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- toYaml $w.selector | nindent 4 }}
  ports:
    - { name: ops, port: 9090, targetPort: ops }
