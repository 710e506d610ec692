local function plus(a, b)
  return { x = a.x + b.x, y = a.y + b.y }
end

local function advance(self)
  self.at = plus(self.at, self.speed)
  if self.at.y < 0.0 then
    self.speed.y = -self.speed.y
    self.bounces = self.bounces + 1
  else
    self.speed.y = self.speed.y - 0.25
  end
end

local function grow(depth)
  if depth == 0 then return false end
  return { left = grow(depth - 1), right = grow(depth - 1) }
end

local function forks(tree)
  if not tree then return 0 end
  return 1 + forks(tree.left) + forks(tree.right)
end

local n, particles, total = math.tointeger(arg[1]), {}, 0
for i = 1, 100 do
  particles[i] = { at = { x = 0.0, y = i - 1.0 }, speed = { x = 1.0, y = 0.0 }, bounces = 0 }
end
for _ = 1, n do
  for _ = 1, 30 do
    for i = 1, #particles do advance(particles[i]) end
  end
  total = total + forks(grow(11))
end
for _, particle in ipairs(particles) do total = total + particle.bounces end
print(total)
