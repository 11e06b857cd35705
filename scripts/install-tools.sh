#!/usr/bin/env bash
# Installs what the integration tests and the linter need into one folder outside the
# checkout, which every checkout of this user shares, and links the programs into its bin/.
#
#   scripts/install-tools.sh kafka valkey     # no names: all of them
#
# Needs Go; Java 17 and Maven for kafka; micromamba for valkey, kvrocks, kubernetes and clients;
# pip for adcp. browser is the exception: as root, it installs Debian's chromium system-wide.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
tools=${CAPLINE_TOOLS:-$HOME/.cache/capline/tools}

need() {
	command -v "$1" >/dev/null || { echo "install-tools: $1 is not on PATH; $2" >&2; exit 1; }
}

# conda DIR "PROGRAM..." PACKAGE...
conda() {
	local dir=$1 programs=$2 program
	shift 2
	need micromamba "install it as https://mamba.readthedocs.io describes"
	micromamba create --quiet --yes --prefix "$dir" --override-channels --channel conda-forge "$@"
	for program in $programs; do
		ln -sf "$dir/bin/${program#*=}" "$tools/bin/${program%=*}"
	done
}

install_kafka() {
	need java "Kafka 4 needs Java 17 or later"
	need mvn "Maven fetches Kafka's jars"
	mvn --quiet --batch-mode --file "$here/kafka.pom.xml" \
		org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies -DoutputDirectory="$1"
}

install_valkey() {
	conda "$1" "valkey-server valkey-cli" valkey-server=9.1
}

install_kvrocks() {
	conda "$1" kvrocks kvrocks=2.14
}

install_kubernetes() {
	conda "$1" "helm kube-apiserver kube-controller-manager etcd prometheus docker-compose" \
		kubernetes-helm=4.2 kubernetes-server=1.34 etcd=3.4 prometheus=2.34 docker-compose=5
}

# Other languages' Kafka clients, which run the producer examples.
install_clients() {
	conda "$1" "kcat kafka-python=python3" kafkacat=1.7 python-confluent-kafka=2
}

# AdCP's JSON Schemas, as its own Python client ships them. None of that client is run.
install_adcp() {
	need python3 "pip fetches AdCP's schemas"
	python3 -m pip download --quiet --disable-pip-version-check --no-deps --only-binary :all: --dest "$1" adcp==9.2.0
	python3 - "$1" "$1"/*.whl <<-'END'
		import sys, zipfile
		wheel = zipfile.ZipFile(sys.argv[2])
		wanted = tuple(f"adcp/_schemas/3.2/{folder}/" for folder in ("trusted-match", "core", "enums"))
		wheel.extractall(sys.argv[1], [name for name in wheel.namelist() if name.startswith(wanted)])
	END
	ln -s adcp/_schemas/3.2 "$1/schemas"
	ln -s . "$1/schemas/3.2.4" # They refer to each other under their release.
	rm "$1"/*.whl
}

# The console's test takes any Chromium on PATH, and conda-forge has none.
install_browser() {
	command -v chromium >/dev/null && return
	if [ "$(id -u)" -ne 0 ] || ! command -v apt-get >/dev/null; then
		need chromium "install it with your system's package manager"
	fi
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-liberation >/dev/null
}

install_lint() {
	GOBIN=$1 go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
	ln -sf "$1/golangci-lint" "$tools/bin/"
}

[ $# -gt 0 ] || set -- kafka valkey kvrocks kubernetes clients browser adcp lint
mkdir -p "$tools/bin"
for name; do
	declare -F "install_$name" >/dev/null || { echo "install-tools: there is no tool called $name" >&2; exit 2; }
	# The recipe is the stamp, so a changed version installs again.
	recipe=$(declare -f "install_$name"; cat "$here/$name.pom.xml" 2>/dev/null || true)
	[ "$recipe" = "$(cat "$tools/$name.recipe" 2>/dev/null)" ] && continue
	echo "installing $name into $tools" >&2
	rm -rf "${tools:?}/$name" "$tools/$name.recipe"
	"install_$name" "$tools/$name"
	echo "$recipe" >"$tools/$name.recipe"
done
