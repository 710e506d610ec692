local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local function gcd(a, b)
  if b == 0 then return a end
  return gcd(b, a % b)
end

local function adder(amount)
  return function(x) return x + amount end
end

local n, total, add = math.tointeger(arg[1]), 0, adder(3)
for round = 0, n - 1 do
  total = total + fib(20)
  for i = 0, 1999 do
    total = total + gcd(i, round + 360) + add(i)
  end
end
print(total)
