local abs, exp, sin, min, max = math.abs, math.exp, math.sin, math.min, math.max

local function swing(start)
  local angle, speed = start, 0.0
  for _ = 1, 2000 do
    speed = speed - (9.81 * sin(angle) + 0.1 * speed) * 0.001
    angle = angle + speed * 0.001
  end
  return abs(angle)
end

local function diffuse(heat)
  local rod = {}
  for i = 1, 100 do rod[i] = 0.0 end
  rod[51] = heat
  for _ = 1, 50 do
    local before = rod[1]
    for i = 2, 99 do
      local here = rod[i]
      rod[i] = here + 0.25 * (before - 2.0 * here + rod[i + 1])
      before = here
    end
  end
  return rod[46]
end

local function fit(xs, rate)
  local weight = 0.0
  for _ = 1, 20 do
    local slope = 0.0
    for i = 1, #xs do
      local x = xs[i]
      local label = x > 0.3 and 1.0 or 0.0
      slope = slope + (1.0 / (1.0 + exp(-weight * x)) - label) * x
    end
    weight = weight - rate * max(-1.0, min(1.0, slope / 100.0))
  end
  return weight
end

local n, xs, total = math.tointeger(arg[1]), {}, 0.0
for i = 0, 99 do xs[i + 1] = i / 50.0 - 1.0 end
for round = 0, n - 1 do
  local share = round / n
  total = total + (swing(share) + diffuse(share) + fit(xs, share) ^ 2.0)
end
print(string.format("%.6f", total))
