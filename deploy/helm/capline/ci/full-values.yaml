# Every optional part, on secured back ends.
image:
  repository: registry.example/capline
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
imagePullSecrets: [{ name: registry }]
kafka:
  brokers: [kafka-0:9093, kafka-1:9093]
  tls: { enabled: true, existingSecret: kafka-tls }
  sasl: { mechanism: scram-sha-512, existingSecret: kafka-account }
valkey:
  url: valkeys://capline@valkey:6379
  passwordSecret: valkey-account
  tls: { existingSecret: valkey-tls, clientCertificate: true }
capValkey:
  url: valkeys://capline@cap-valkey:6379
  passwordSecret: cap-valkey-account
  tls: { existingSecret: cap-valkey-tls, clientCertificate: true }
secrets:
  existingSecret: capline
ingest:
  autoscaling: { enabled: true }
exposureWorker:
  keda: { enabled: true, maxReplicas: 100, authenticationRef: kafka }
capfireWorker:
  keda: { enabled: true, authenticationRef: kafka }
identityMatch:
  enabled: true
ingress:
  enabled: true
  host: pixel.example
  tlsSecret: pixel-tls
networkPolicy:
  enabled: true
  egress:
    - to: [{ namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: data } } }]
monitoring:
  serviceMonitor: { enabled: true }
  alerts: { enabled: true }
  dashboard: { enabled: true }
replay:
  enabled: true
