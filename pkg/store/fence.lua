-- The start of a script whose writes share a store.Fence.
--
-- KEYS: the fence, if the token is not empty, and then the keys to write, from first_key on.
-- ARGV: token, deadline, seconds to remember the token, and then the script's own.
local call, ARGV, unpack, tonumber = redis.call, ARGV, unpack, tonumber
local now_text = call('TIME')[1]
local now = tonumber(now_text)

local first_key = 1
if ARGV[1] ~= '' then
  local seen = call('GET', KEYS[1])
  if now > tonumber(ARGV[2]) or (seen and seen > ARGV[1]) then
    return { err = 'FENCED' }
  end
  call('SET', KEYS[1], ARGV[1], 'EX', ARGV[3])
  first_key = 2
end

