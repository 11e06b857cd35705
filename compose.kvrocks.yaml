# Keeps the logs on disk, in Apache Kvrocks. Cap state stays in Valkey.
#
#   docker compose -f compose.yaml -f compose.kvrocks.yaml up --build
x-on-disk: &on-disk
  environment:
    CAPLINE_VALKEY_URL: valkey://kvrocks:6666
    CAPLINE_CAP_VALKEY_URL: valkey://valkey:6379
  depends_on:
    kvrocks: { condition: service_healthy }

services:
  kvrocks:
    image: apache/kvrocks:2.14.0 # It has its own health check.
    restart: unless-stopped
    command: [--rocksdb.block_cache_size, "256", --rocksdb.block_size, "4096", --rocksdb.wal_size_limit_mb, "1024"]
    volumes: ["kvrocks:/var/lib/kvrocks"]

  topics: *on-disk
  ingest: *on-disk
  exposure-worker: *on-disk
  capfire-worker: *on-disk
  policy-reeval: *on-disk
  identity-match: *on-disk

volumes:
  kvrocks:
