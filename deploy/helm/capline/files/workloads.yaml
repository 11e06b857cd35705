# What sets the programs apart, by their key in values.yaml. `needs` decides which
# settings and secrets a pod gets; _settings.tpl has one block for each.
# `writesTmp` is for those that sweep, as a restore does too: a very large cohort spills to a file.
services:
  ingest:
    name: ingest
    port: 8080
    peers: pixelsFrom
    needs: [privateKeys, pixelSecret]
  exposureWorker:
    name: exposure-worker
    topic: exposures
    writesTmp: true
    needs: [retention, valkey, capValkey]
  capfireWorker:
    name: capfire-worker
    topic: cap-fires
    needs: [retention, valkey, capValkey]
  policyReeval:
    name: policy-reeval
    port: 8081
    peers: adminFrom
    writesTmp: true
    needs: [retention, valkey, capValkey, adminToken, console]
  identityMatch:
    name: identity-match
    port: 8082
    peers: matchFrom
    optional: true
    needs: [retention, valkey, capValkey, publicKeys, matchToken]
jobs:
  topicsJob:
    name: topics
    needs: [retention]
  replay:
    name: replay
    needs: [retention, valkey, capValkey]
  doctor:
    name: doctor
    needs: [retention, valkey, capValkey, privateKeys]
