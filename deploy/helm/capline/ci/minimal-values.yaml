# The least that installs. The Secret must exist; docs/install.md shows how to make it.
image:
  repository: registry.example/capline
kafka:
  brokers: [kafka:9092]
valkey:
  url: valkey://valkey:6379
secrets:
  existingSecret: capline
