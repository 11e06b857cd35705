-- One store.Update. ARGV: rewrite ("1" or ""), old, new, added, expire at.
local name, old, new, added, expire_at = KEYS[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]

local value = ARGV[1] == '1' and (server.call('GET', name) or '')
if value and string.sub(value, 1, #old) == old and (old ~= '' or value == '') then
  value = new .. string.sub(value, #old + 1)
  if value == '' then
    return server.call('DEL', name)
  end
  server.call('SET', name, value, 'KEEPTTL')
elseif added ~= '' then
  server.call('APPEND', name, added)
end

-- A string without an expiry reports -1, so it gets one too.
if server.call('EXPIRETIME', name) < tonumber(expire_at) then
  server.call('EXPIREAT', name, expire_at)
end
return 0
