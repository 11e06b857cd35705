#!/usr/bin/env bash
# Publishes one exposure with kcat.
#
#   examples/kcat.sh SELLER PACKAGE IMPRESSION_ID IDENTITY_KEY
#
# The arguments go into JSON as they are, so they must hold no quote or backslash.
set -euo pipefail
[[ $# -eq 4 && $* != *[\"\\]* ]] || { echo "usage: $0 SELLER PACKAGE IMPRESSION_ID IDENTITY_KEY" >&2; exit 2; }

printf '{"v":1,"seller_agent_url":"%s","package_id":"%s","impression_id":"%s","identities":["%s"],"at":%s000}\n' "$@" "$(date +%s)" |
	kcat -P -b "$CAPLINE_KAFKA_BROKERS" -t "${CAPLINE_TOPIC_PREFIX:-capline}.exposures" \
		-k "$4" -H content-type=application/json -X enable.idempotence=true
