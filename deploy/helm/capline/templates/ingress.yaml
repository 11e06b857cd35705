{{- if .Values.ingress.enabled }}
{{- $w := include "capline.workload" (list $ "ingest") | fromJson }}
{{- $host := required "ingress.host is required with ingress.enabled: the host name in your pixel URLs" .Values.ingress.host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "capline.metadata" $w | nindent 2 }}
  annotations: {{- toYaml .Values.ingress.annotations | nindent 4 }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls: [{ hosts: [{{ quote $host }}], secretName: {{ quote . }} }]
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /imp
            pathType: Prefix
            backend:
              service: { name: {{ $w.fullname }}, port: { name: http } }
{{- end }}
