# Four values are required: image.repository, kafka.brokers, valkey.url and
# secrets.existingSecret. No value holds a secret; each names a Secret that you make.

image:
  # Where you pushed the image that `make image` builds.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  # "sha256:…". It takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

kafka:
  # host:port of one or more brokers.
  brokers: []
  # Prefixes the topics and the consumer groups.
  topicPrefix: capline
  tls:
    enabled: false
    # A Secret with ca.crt. Without one, the public authorities are trusted.
    existingSecret: ""
    # Mutual TLS, with tls.crt and tls.key from that Secret.
    clientCertificate: false
  sasl:
    # plain, scram-sha-256, scram-sha-512 or oauthbearer.
    mechanism: ""
    # A Secret with username and password; for oauthbearer, the client id and secret.
    existingSecret: ""
    # For oauthbearer: the token endpoint, and the scopes to ask for.
    tokenUrl: ""
    scopes: []

# Exposure logs, and cap state unless capValkey.url is set. It may be an Apache Kvrocks,
# which needs capValkey.url or capLayout: labels.
valkey:
  # valkey://host:6379, or valkeys://user@host:6379 for TLS and an ACL user. A cluster is
  # detected. For Sentinel: valkey://sentinel-0:26379?master_set=name&addr=sentinel-1:26379
  url: ""
  # A Secret with password.
  passwordSecret: ""
  # A Secret with username and password, where the Sentinels ask for them.
  sentinelSecret: ""
  tls:
    # A Secret with ca.crt. Without one, the public authorities are trusted.
    existingSecret: ""
    # Mutual TLS, with tls.crt and tls.key from that Secret.
    clientCertificate: false

# A separate server for cap state, with the same fields as valkey.
capValkey:
  url: ""
  passwordSecret: ""
  sentinelSecret: ""
  tls:
    existingSecret: ""
    clientCertificate: false

secrets:
  # A Secret with these keys, of which each pod gets only its own:
  #   tmpx-keys.json          ingest          private keys, from `capline keys generate`
  #   pixel-secret            ingest
  #   admin-token             policy-reeval
  #   tmpx-public-keys.json   identity-match  public keys, from `capline keys public`
  #   match-token             identity-match
  # While you rotate, extra-pixel-secrets, extra-admin-tokens and extra-match-tokens hold
  # the other values that are accepted, separated by commas.
  existingSecret: ""

# How long impressions are remembered. No policy can have a longer window.
retention: 35d

# How cap state is stored: packages, which AdCP's identity agent reads, or labels, which is
# smaller. To change it, upgrade to `both` first: docs/stores.md has the steps.
capLayout: packages

topics:
  # A hook runs `capline topics create` before each install and upgrade.
  create: true
  # Of exposures and cap-fires. No worker runs more replicas than this, so set it to the
  # real number also where the topics exist already.
  partitions: 12
  # 0 takes three, or as many as there are brokers.
  replicationFactor: 0

# What every service and job gets. Each of these can be set again under the name of one
# service or job: maps are merged, and anything else is replaced.
defaults:
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    # In Mi or Gi. GOMEMLIMIT is set to 90% of it. There is no CPU limit, because
    # throttling delays pixels.
    limits: { memory: 512Mi }
  # Any other setting, by its variable: { CAPLINE_LOG_LEVEL: debug }. Put those that programs
  # must agree on here, such as CAPLINE_REPLAY_WINDOW and CAPLINE_WORLD_ID_RELYING_PARTIES.
  settings: {}
  # More of the container's env, volumeMounts and the pod's volumes, as Kubernetes spells them.
  extraEnv: []
  extraVolumeMounts: []
  extraVolumes: []
  # In place of kafka.sasl.existingSecret and kafka.tls.existingSecret, to give one
  # program a Kafka account of its own.
  kafkaSaslSecret: ""
  kafkaTlsSecret: ""
  # No pod mounts a service-account token, whichever account it runs as.
  serviceAccountName: ""
  priorityClassName: ""
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # Default: spread over zones and nodes where possible.
  topologySpreadConstraints: []
  podSecurityContext:
    runAsNonRoot: true
    # Set these three to null on OpenShift, which assigns its own.
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    seccompProfile: { type: RuntimeDefault }
  # How long a pod with a listener keeps serving after Kubernetes starts to take it out
  # of the load balancers. Raise it to your load balancer's deregistration delay.
  preStopSeconds: 10
  # How long a program then has to finish what it has acknowledged.
  stopSeconds: 35
  # Of the disruption budget: how many pods a node drain may take at once.
  maxUnavailable: 1

ingest:
  replicas: 2
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 20
    # Percent of the CPU request.
    targetCPU: 70

exposureWorker:
  replicas: 2
  # Scales by consumer lag. It needs KEDA in the cluster.
  keda:
    enabled: false
    minReplicas: 2
    # Never more than topics.partitions, whatever this says.
    maxReplicas: 12
    # Records of lag for each replica.
    lagThreshold: 50000
    # The TriggerAuthentication with which KEDA reaches a secured Kafka.
    authenticationRef: ""

capfireWorker:
  replicas: 2
  keda:
    enabled: false
    minReplicas: 2
    maxReplicas: 12
    lagThreshold: 50000
    authenticationRef: ""

policyReeval:
  # Every replica serves the API. One sweeps, and the others stand by.
  replicas: 2
  # Lets the console build tags and check pixels. For that, these pods get the pixel
  # secret and the private keys too.
  pixelTools: false
  # Accepts named tokens with roles too: put them in the Secret as admin-tokens.yaml.
  # A change to it needs no restart.
  namedTokens: false

# Answers eligibility from cap state. Leave it off where your own identity agent does.
identityMatch:
  enabled: false
  # This provider's URL, as registered with a TMP router. With it, the router's signature
  # is accepted too: put its keys in the Secret as router-keys.json.
  providerUrl: ""
  replicas: 2
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 20
    targetCPU: 70

# Exposes ingest's /imp, and nothing else.
ingress:
  enabled: false
  host: ""
  className: ""
  # A Secret with the host's certificate.
  tlsSecret: ""
  annotations: {}

# Closes every port except to these peers. An empty list admits nobody.
networkPolicy:
  enabled: false
  # Pixels come from anywhere, unless you name your ingress controller here.
  pixelsFrom:
    - namespaceSelector: {}
    - ipBlock: { cidr: 0.0.0.0/0 }
    - ipBlock: { cidr: "::/0" }
  # The management API and identity-match: by default, pods of this namespace.
  adminFrom: [{ podSelector: {} }]
  matchFrom: [{ podSelector: {} }]
  # The console, which reads ingest's metrics, is always admitted too.
  metricsFrom: [{ namespaceSelector: {} }]
  # Egress rules for Kafka, Valkey and a token endpoint. With any, all other egress
  # except DNS is closed. With none, egress is left open.
  egress: []

monitoring:
  # These two need the Prometheus Operator. Give them the labels that it selects.
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 30s
  alerts:
    enabled: false
    labels: {}
    # Where your copy of docs/runbook.md is. Each alert links to its own section.
    runbookUrl: docs/runbook.md
    lagSeconds: 60
    refusedRatio: 0.05
    # A seller's alerts fire above this share of its own pixels, once it has at least this many.
    sellerRatio: 0.5
    sellerMinimum: 10
    sweepSeconds: 900
    valkeyMemoryRatio: 0.8
    kvrocksDiskRatio: 0.8
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: { grafana_dashboard: "1" }

# Runs `capline replay` as a Job, once for each revision of the release while enabled.
replay:
  enabled: false
  # RFC 3339. Default: all of the topic.
  from: ""
  to: ""

# The pods of the topics hook and of `helm test`. They take what defaults takes.
topicsJob: {}
doctor: {}
