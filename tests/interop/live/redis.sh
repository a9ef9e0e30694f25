#!/usr/bin/env bash
# Goes both ways against a real redis-server, which listens on a socket in the scratch folder and on no port.
# shellcheck source=tests/interop/live/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need_debian redis-server redis-server
build redis_client

redis-server --port 0 --unixsocket redis.sock --save '' --logfile redis.log &
stop_at_exit $!
redis() { redis-cli -s redis.sock --raw "$@"; }
for _ in {1..100}; do
  redis PING >/dev/null 2>&1 && break
  sleep 0.1
done
expect "$(redis-server --version | cut -d' ' -f1-3) answers" "$(redis PING)" PONG

# Each takes the Redis key first.
add() { tr '\n' '\0' | xargs -0 redis-cli -s redis.sock PFADD "$1" >/dev/null; }
get() { redis GET "$1" | head -c -1 >"$2"; } # without the newline that redis-cli adds
put() { redis -x SET "$1" <"$2" >/dev/null; }
registers() { redis PFDEBUG GETREG "$1" | cksum; }

# same_keys NAME TYPE: the keys on standard input, added on each side.
same_keys() {
  local name=$1 ours decoded
  cat >keys.txt
  add "theirs:$name" <keys.txt
  get "theirs:$name" "$name.bin"
  ours=$(./redis_client "$2" ours.bin <keys.txt)
  put "ours:$name" ours.bin
  echo "$name $(redis PFCOUNT "theirs:$name")" >>counts.txt
  expect "$name: count equals PFCOUNT" "$ours" "$(redis PFCOUNT "theirs:$name")"
  expect "$name: SET, then PFCOUNT" "$(redis PFCOUNT "ours:$name")" "$ours"
  decoded=$(./redis_client "$2" again.bin "$name.bin" </dev/null)
  expect "$name: GET, then decode" "$decoded" "$ours"
  expect_same_file "$name: the decoded sketch equals ours" again.bin ours.bin
  expect "$name: every register agrees" "$(registers "ours:$name")" "$(registers "theirs:$name")"
}

same_keys empty strings </dev/null
for count in 1 100 1000 1683 1684 3073 20000 1000000; do
  users 0 "$count" | same_keys "users_$count" strings
done
odd_keys | same_keys odd_keys strings
integers | same_keys integers integers
doubles | same_keys doubles doubles

# From sparse and from dense, Redis goes on from our bytes and we go on from its, with half of the keys in common.
for count in 100 20000; do
  half=$((count / 2)) end=$((count * 3 / 2))
  users 0 "$end" | add "union:$count"
  wanted=$(redis PFCOUNT "union:$count")
  users "$half" "$end" | add "later:$count"
  users 0 "$count" | ./redis_client strings ours.bin >/dev/null

  put ours ours.bin
  expect "$count keys: PFADD of a key that we added changes nothing" "$(redis PFADD ours user-7)" 0
  redis PFMERGE "merged:$count" ours "later:$count" >/dev/null
  expect "$count keys: PFMERGE of ours and its own" "$(redis PFCOUNT "merged:$count")" "$wanted"
  users "$half" "$end" | add ours
  expect "$count keys: PFADD to ours" "$(redis PFCOUNT ours)" "$wanted"

  get "later:$count" later.bin
  expect "$count keys: insert into its own" "$(users 0 "$count" | ./redis_client strings out.bin later.bin)" "$wanted"
  expect "$count keys: merge of both" "$(./redis_client strings out.bin later.bin ours.bin </dev/null)" "$wanted"
done

users 0 100 | add cached
echo "cached $(redis PFCOUNT cached)" >>counts.txt
get cached cached.bin

if writing_fixtures; then
  mkdir -p "$fixtures/redis"
  cp {empty,users_100,users_1000,users_20000,odd_keys,integers,doubles,cached}.bin counts.txt "$fixtures/redis/"
  echo "rewrote $fixtures/redis"
fi
