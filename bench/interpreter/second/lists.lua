local move, max = table.move, math.max

local function merge_sort(items)
  if #items <= 1 then return items end
  local left = merge_sort(move(items, 1, #items // 2, 1, {}))
  local right = merge_sort(move(items, #items // 2 + 1, #items, 1, {}))
  local merged, i, j = {}, 1, 1
  while i <= #left and j <= #right do
    if left[i] <= right[j] then
      merged[#merged + 1] = left[i]
      i = i + 1
    else
      merged[#merged + 1] = right[j]
      j = j + 1
    end
  end
  move(left, i, #left, #merged + 1, merged)
  return move(right, j, #right, #merged + 1, merged)
end

local function flood(size, seed)
  local open = {}
  for y = 1, size do
    local row = {}
    for x = 1, size do row[x] = ((x - 1) * 7 + (y - 1) * 13 + seed) % 11 ~= 0 end
    open[y] = row
  end
  local waiting, filled = {{1, 1}, {size, size}}, 0
  while #waiting > 0 do
    local cell = waiting[#waiting]
    waiting[#waiting] = nil
    local x, y = cell[1], cell[2]
    if 1 <= x and x <= size and 1 <= y and y <= size and open[y][x] then
      open[y][x] = false
      filled = filled + 1
      waiting[#waiting + 1] = {x + 1, y}
      waiting[#waiting + 1] = {x - 1, y}
      waiting[#waiting + 1] = {x, y + 1}
      waiting[#waiting + 1] = {x, y - 1}
    end
  end
  return filled
end

local function knapsack(weights, room)
  local best = {}
  for left = 0, room do best[left] = 0 end
  for i = 1, #weights do
    local weight = weights[i]
    for left = room, weight, -1 do
      best[left] = max(best[left], best[left - weight] + weight * weight % 17)
    end
  end
  return best[room]
end

local n, total = math.tointeger(arg[1]), 0
for round = 0, n - 1 do
  local items, weights = {}, {}
  for i = 0, 399 do items[i + 1] = (i * 7919 + round) % 1009 end
  for i = 0, 29 do weights[i + 1] = (i * 31 + round) % 40 + 1 end
  total = total + merge_sort(items)[201] + flood(24, round) + knapsack(weights, 300)
end
print(total)
