-- Does one store.Increment. ARGV is MaxFields, ExpireAt, and then each field and what it gains.
local hash = KEYS[1]
local room = tonumber(ARGV[1]) - redis.call('HLEN', hash)
for i = 3, #ARGV, 2 do
  local held = redis.call('HEXISTS', hash, ARGV[i]) == 1
  if held or room > 0 then
    redis.call('HINCRBY', hash, ARGV[i], ARGV[i + 1])
    if not held then room = room - 1 end
  end
end
return redis.call('EXPIREAT', hash, ARGV[2])
