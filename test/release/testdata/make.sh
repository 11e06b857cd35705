#!/usr/bin/env bash
# Runs release 0.1.0 on a Valkey of its own, and keeps what it stored in OUTPUT.
# Needs valkey-server, valkey-cli, kcat, curl and python3.
#
#   make.sh BUILT_RELEASE OUTPUT
set -euo pipefail
release=$(realpath "$1") output=$(realpath -m "$2") work=$(mktemp -d)
export PATH=$release/bin:$PATH CAPLINE_DEV_DIR=$work/dev CAPLINE_RETENTION=3650d
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
export CAPLINE_VALKEY_URL=valkey://127.0.0.1:$port
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT
valkey-server --bind 127.0.0.1 --port "$port" --save '' --dir "$work" >/dev/null &
until valkey-cli -p "$port" ping &>/dev/null; do sleep 0.1; done

# At one user a second and on one core, the last sweep takes several rounds, and can be cut off between two.
GOMAXPROCS=1 CAPLINE_SWEEP_RATE=1 capline dev --pixel-port 0 --admin-port 0 --match-port 0 --ops-port 0 --kafka-port 0 >"$work/welcome" &
dev=$!
until grep -q running "$work/welcome"; do kill -0 $dev; sleep 0.1; done
eval "$(capline dev-settings)"

ten=$(date -d 2027-01-02T10:00:00Z +%s)
# exposure ID SECONDS_AFTER_TEN PACKAGE NONCE USER...; a user's key is its name, 16 times.
exposure() {
	local nonce='' keys=''
	[ "$4" = - ] || nonce=$(printf ',"nonce":"%016x"' "$4")
	for user in "${@:5}"; do keys+=,\"$(printf "$user%.0s" {1..16})\"; done
	echo "{\"v\":1,\"impression_id\":\"$1\",\"at\":$((ten + $2))000,\"seller_agent_url\":\"https://seller-a.example/\",\"package_id\":\"$3\",\"identities\":[${keys#,}]$nonce}"
}
produce() {
	kcat -P -b "$CAPLINE_KAFKA_BROKERS" -t capline.exposures -p 0 -H content-type=application/json
	sleep 2
}

capline policy put campaign:1 --max 3 --window campaign --starts-at 2027-01-01T00:00:00Z --ends-at 2036-12-01T00:00:00Z
capline policy put advertiser:1 --max 3 --window 1d --time-zone Europe/Berlin --suppress 30m
capline policy put campaign:3 --max 1 --window 2w --paused
capline package put seller-a.example pkg-1 campaign:1
capline package put seller-a.example pkg-2 advertiser:1
capline package put seller-a.example pkg-3 campaign:3
capline package delete seller-b.example pkg-B
capline policy delete advertiser:13 --wait

{
	exposure a-1 0 pkg-1 1 a1 a2
	exposure a-2 60 pkg-1 2 a1
	exposure a-3 120 pkg-1 3 a1 a2
	exposure reused-token 600 pkg-1 1 a1 a2
	exposure b-1 0 pkg-2 - b1
	exposure b-2 3600 pkg-2 - b1
	for n in 1 2 3; do exposure c-$n $n pkg-1 - c1; done
	exposure context-1 10 pkg-1 -
	exposure context-2 20 pkg-1 -
	for n in {1..200}; do exposure d-$n "$n" pkg-3 $((1000 + n)) d1; done
	exposure dead-letter $((1798873 - ten)) pkg-1 - a1
} | produce
# A log of over 4 kB gains a segment with each batch.
exposure d-201 201 pkg-3 1201 d1 | produce
exposure d-200 202 pkg-3 1202 d1 | produce

pixel=$(capline tag seller-a.example pkg-1 | sed "s/{TMPX}/$(capline tmpx encode rampid:abc)/")
pixel=/imp?${pixel#*\?}
curl -gfsS -o /dev/null "$CAPLINE_PIXEL_URL${pixel/\{IMPRESSION_ID\}/over-http}"
go run -C "$release" ./examples/edge request-1 "${pixel/\{IMPRESSION_ID\}/from-edge}"

capline policy put advertiser:1 --max 2 --window 1d --time-zone Europe/Berlin --suppress 30m --wait
capline erase "$(printf 'c1%.0s' {1..16})"
timeout -s INT 3 capline replay --rate 2 || true # Cut off, it leaves its bookmark.
capline reeval --all --no-wait
until valkey-cli -p "$port" get sweep:journal | grep -q '"base":15,"cursor":{"after"'; do sleep 0.05; done
kill -INT $dev
wait $dev

mkdir -p "$output"
echo "$pixel" >"$output/pixel.txt"
rm "$work/dev/lock"
tar -C "$work/dev" --owner 0 --group 0 -czf "$output/dev.tar.gz" .
valkey-cli -p "$port" --raw eval "
	local function hex(s) return (s:gsub('.', function(c) return string.format('%02x', c:byte()) end)) end
	local all = {}
	for _, name in ipairs(redis.call('KEYS', '*')) do
		local key, kind = {expire_at = redis.call('EXPIRETIME', name)}, redis.call('TYPE', name).ok
		if kind == 'hash' then
			key = {fields = {}}
			for _, field in ipairs(redis.call('HKEYS', name)) do key.fields[field] = redis.call('HEXPIRETIME', name, 'FIELDS', 1, field)[1] end
		elseif kind == 'list' then
			key.items = {}
			for i, item in ipairs(redis.call('LRANGE', name, 0, -1)) do key.items[i] = hex(item) end
		elseif name:find('^user:') then key.hex = hex(redis.call('GET', name))
		else key.text = redis.call('GET', name) end
		all[name] = key
	end
	return cjson.encode(all)" 0 | python3 -m json.tool --sort-keys --indent 1 >"$output/valkey.json"
