local abs = math.abs

local function queens(size, row, columns, left, right)
  if row == size then return 1 end
  local found = 0
  for column = 0, size - 1 do
    local bit = 1 << column
    if (columns | left | right) & bit == 0 then
      found = found + queens(size, row + 1, columns | bit, (left | bit) << 1, (right | bit) >> 1)
    end
  end
  return found
end

local is_odd
local function is_even(n) return n == 0 or is_odd(n - 1) end
function is_odd(n) return n ~= 0 and is_even(n - 1) end

local function fold(count, start, step)
  local result = start
  for i = 0, count - 1 do result = step(result, i) end
  return result
end

local function compose(f, g)
  return function(x) return f(g(x)) end
end

local n, total = math.tointeger(arg[1]), 0
for round = 0, n - 1 do
  total = total + queens(7, 0, 0, 0, 0)
  for i = 0, 99 do
    if is_even(i + round % 2) then total = total + 1 end
  end
  local scaled = compose(function(x) return abs(x - 500) end, function(x) return x * 3 + round end)
  total = total + fold(2000, 0, function(sum, i) return sum + scaled(i) end)
end
print(total)
