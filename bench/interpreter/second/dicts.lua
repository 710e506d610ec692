local function reachable(links, start)
  local distance, queue, next, total = {[start] = 0}, {start}, 1, 0
  while next <= #queue do
    local here = queue[next]
    next = next + 1
    local out = links[here]
    for i = 1, #out do
      local there = out[i]
      if not distance[there] then
        distance[there] = distance[here] + 1
        total = total + distance[there]
        queue[#queue + 1] = there
      end
    end
  end
  return total
end

local function hits(seed)
  local cache, found = {}, 0
  for i = 0, 2999 do
    local key = (i * i + seed) % 1021 * 64
    local uses = cache[key]
    if not uses then
      cache[key] = 1
    elseif uses >= 2 then
      cache[key] = nil
      found = found + uses
    else
      cache[key] = uses + 1
    end
  end
  return found
end

local n, names, total = math.tointeger(arg[1]), {}, 0
for i = 0, 499 do names[i + 1] = "station " .. i end
for round = 0, n - 1 do
  local links = {}
  for i = 0, 1999 do
    local name = names[i % 500 + 1]
    if not links[name] then links[name] = {} end
    local out = links[name]
    out[#out + 1] = names[(i * i // 7 + round) % 500 + 1]
  end
  total = total + reachable(links, names[round % 500 + 1]) + hits(round)
end
print(total)
