-- One store.Update. ARGV: rewrite ("1" or ""), old, new, added, expire at.
--
-- Kvrocks stores each call by itself, and writes the whole string for each. So
-- a string is made together with its expiry, and a rewrite is a single call.
local name, old, new, added, expire_at = KEYS[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]

-- It is -2 for a string that is absent, and -1 for one without an expiry, which gets one too.
local expiry = redis.call('EXPIRETIME', name)
local lengthen = expiry < tonumber(expire_at)

local value = ARGV[1] == '1' and (redis.call('GET', name) or '')
if value and string.sub(value, 1, #old) == old and (old ~= '' or value == '') then
  value = new .. string.sub(value, #old + 1)
elseif expiry == -2 then
  value = added
else
  if added ~= '' then
    redis.call('APPEND', name, added)
  end
  return lengthen and redis.call('EXPIREAT', name, expire_at) or 0
end

if value == '' then
  return redis.call('DEL', name)
end
if lengthen then
  return redis.call('SET', name, value, 'EXAT', expire_at)
end
return redis.call('SET', name, value, 'KEEPTTL')
