#!/usr/bin/env bash
# Runs the tests behind the `integration` tag, and no others. Those in files that ask
# internal/testing/servers for just any Kafka or Valkey then run again, on SASL over TLS and on a
# three-shard cluster. `make test-integration` runs this beside one shared Kafka.
#
#   scripts/test-integration.sh [FOLDER...]
set -euo pipefail
cd "$(dirname "$0")/.."

# run FILE...: the tests that these files declare.
run() {
	local names packages
	[ $# -gt 0 ] || return 0
	names=$(grep -hoE '^func Test\w+' "$@" | cut -c6- | sort -u | paste -sd'|' -)
	mapfile -t packages < <(dirname "$@" | sort -u | xargs -I{} go list -tags integration ./{})
	go test -tags integration -count 1 -timeout 15m -run "^($names)\$" "${packages[@]}"
}

mapfile -t files < <(grep -rlE '^//go:build integration' --include '*_test.go' "${@:-.}")
[ ${#files[@]} -gt 0 ] || { echo "no integration tests under ${*:-.}" >&2; exit 1; }
echo "== integration tests"
run "${files[@]}"

mapfile -t neutral < <(grep -lE 'servers\.(Kafka|Valkey)\(' "${files[@]}")
echo "== again, on Kafka with SASL over TLS and on a Valkey cluster"
CAPLINE_TEST_BACKENDS=production run "${neutral[@]}"
