local function count_primes(limit)
  local is_prime, count = {}, 0
  for i = 1, limit do is_prime[i] = true end
  for i = 2, limit - 1 do
    if is_prime[i] then
      count = count + 1
      for multiple = i * i, limit - 1, i do is_prime[multiple] = false end
    end
  end
  return count
end

local function median(seed)
  local items, state = {}, seed
  for i = 1, 200 do
    state = (state * 1103515245 + 12345) % 2147483648
    items[i] = state
    local j = i
    while j > 1 and items[j - 1] > state do
      items[j] = items[j - 1]
      j = j - 1
    end
    items[j] = state
  end
  return items[101]
end

local function trace_of_square(size, seed)
  local a, product = {}, {}
  for i = 1, size do
    local row, zeros = {}, {}
    for j = 1, size do row[j], zeros[j] = (i - 1) * (j - 1) + seed, 0 end
    a[i], product[i] = row, zeros
  end
  for i = 1, size do
    for j = 1, size do
      for k = 1, size do product[i][j] = product[i][j] + a[i][k] * a[k][j] end
    end
  end
  local total = 0
  for i, row in ipairs(product) do total = total + row[i] end
  return total
end

local n = math.tointeger(arg[1])
local total = count_primes(n * 5000)
for round = 0, n - 1 do total = total + median(round) + trace_of_square(24, round) end
print(total)
