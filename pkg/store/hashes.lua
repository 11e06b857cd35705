-- Some store.HashWrites, after fence.lua.
--
-- ARGV has for each hash its mode, its number of groups, and for each group its
-- expiry, its number of fields and the fields.

-- Valkey up to 9.0.4 and 9.1.0 can abort on a write to a field that has expired
-- but is not yet reclaimed, if over 127 expired together (valkey-io/valkey pull
-- 3950). HLEN counts such fields and HKEYS does not. So before a field is
-- added, a hash that has any is written anew without them.
local function drop_expired(hash, stored)
  local live = call('HKEYS', hash)
  if #live == stored then
    return
  end
  local expiries, values = {}, {}
  for i, field in ipairs(live) do
    expiries[i] = call('HPEXPIRETIME', hash, 'FIELDS', '1', field)[1]
    values[i] = call('HGET', hash, field) -- Another writer's need not be '1'.
  end
  call('UNLINK', hash)
  for i, field in ipairs(live) do
    if expiries[i] > 0 then
      call('HSETEX', hash, 'PXAT', string.format('%d', expiries[i]), 'FIELDS', '1', field, values[i])
    else
      call('HSET', hash, field, values[i])
    end
  end
end

local pairs_to_set = {}
local at = 4
for k = first_key, #KEYS do
  local hash, mode, groups = KEYS[k], ARGV[at], tonumber(ARGV[at + 1])
  at = at + 2
  local stored = call('HLEN', hash)
  local tidy = stored == 0

  for _ = 1, groups do
    local expire_at, first, last = tonumber(ARGV[at]), at + 2, at + 1 + ARGV[at + 1]
    -- -2 is a field that is absent or has expired, and -1 one that never expires.
    local held = stored > 0 and call('HEXPIRETIME', hash, 'FIELDS', unpack(ARGV, at + 1, last))
    local n = 0
    for i = first, last do
      local old = held and held[i - first + 1] or -2
      if expire_at <= now then
        if old ~= -2 and mode ~= 'raise' then
          call('HDEL', hash, ARGV[i])
        end
      elseif old < expire_at or (old > expire_at and mode ~= 'raise') then
        if old == -2 and not tidy then
          drop_expired(hash, call('HLEN', hash))
          tidy = true
        end
        pairs_to_set[n + 1], pairs_to_set[n + 2] = ARGV[i], '1'
        n = n + 2
      end
    end
    if n > 0 then
      -- Lua is slow to turn a number into text, and usually the count is at hand.
      local count = n / 2 == last - first + 1 and ARGV[at + 1] or n / 2
      call('HSETEX', hash, 'EXAT', ARGV[at], 'FIELDS', count, unpack(pairs_to_set, 1, n))
    end
    at = last + 1
  end
end
return 0
