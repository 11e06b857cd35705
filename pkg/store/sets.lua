-- Some store.SetWrites, after fence.lua. It runs on Valkey and on Kvrocks, and touches only KEYS.
--
-- ARGV has for each set its mode, its number of members, and each one's expiry and name, the latest first.
-- On Kvrocks a reader can come between two calls, so no call takes out what a later one puts back.

-- A usual write takes three calls, and no number is turned into text, at which Lua is slow.
local function raise(set, first, last)
  local expiry = call('EXPIRETIME', set)
  if expiry == -2 then
    call('ZADD', set, unpack(ARGV, first, last))
    call('EXPIREAT', set, ARGV[first])
    return
  end
  -- The set can only grow by a new member, so that is when the past ones go.
  if call('ZADD', set, 'GT', unpack(ARGV, first, last)) > 0 then
    call('ZREMRANGEBYSCORE', set, '-inf', now_text)
  end
  if expiry == -1 then
    return true
  elseif expiry < tonumber(ARGV[first]) then
    call('EXPIREAT', set, ARGV[first])
  end
end

local function drop_others(set, first, last)
  local given = {}
  for i = first + 1, last, 2 do
    given[ARGV[i]] = true
  end
  for _, member in ipairs(call('ZRANGE', set, '0', '-1')) do
    if not given[member] then
      call('ZREM', set, member)
    end
  end
end

local function expire_with_latest(set)
  call('ZREMRANGEBYSCORE', set, '-inf', now_text)
  local latest = call('ZREVRANGE', set, '0', '0', 'WITHSCORES')[2]
  if latest then -- Another program's score may be anything, and the year 9999 is as good as never.
    call('EXPIREAT', set, string.format('%.0f', math.ceil(math.min(tonumber(latest), 253402300799))))
  end
end

local at = 4
for k = first_key, #KEYS do
  local set, mode, first, last = KEYS[k], ARGV[at], at + 2, at + 1 + 2 * ARGV[at + 1]
  at = last + 1
  if mode == 'raise' then
    while last > first and tonumber(ARGV[last - 1]) <= now do
      last = last - 2
    end
    if last > first and raise(set, first, last) then
      expire_with_latest(set)
    end
  else
    for from = first, last, 2000 do -- Lua can pass about 8,000 arguments to one command.
      call('ZADD', set, unpack(ARGV, from, math.min(from + 1999, last)))
    end
    if mode == 'replace' then
      drop_others(set, first, last)
    end
    expire_with_latest(set)
  end
end
return 0
