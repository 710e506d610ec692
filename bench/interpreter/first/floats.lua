local sqrt = math.sqrt

local function escapes_after(cx, cy)
  local x, y = 0.0, 0.0
  for step = 0, 49 do
    if x * x + y * y > 4.0 then return step end
    local next_x = x * x - y * y + cx
    y = 2.0 * x * y + cy
    x = next_x
  end
  return 50
end

local n, steps = math.tointeger(arg[1]), 0
for row = 0, n - 1 do
  for column = 0, 499 do
    steps = steps + escapes_after(column / 200 - 2.0, 2.0 * row / n - 1.0)
  end
end
local slices, area = n * 3000, 0.0
for i = 0, slices - 1 do
  local x = (i + 0.5) / slices
  area = area + sqrt(1.0 - x * x)
end
print(string.format("%d %.9f", steps, 4.0 * area / slices))
