local sub, byte, char, concat, min = string.sub, string.byte, string.char, table.concat, math.min

local function tokens(source)
  local found, at = {}, 1
  while at <= #source do
    local start = at
    while at <= #source and 97 <= byte(source, at) and byte(source, at) <= 122 do at = at + 1 end
    if at == start then at = at + 1 end
    if byte(source, start) ~= 32 then found[#found + 1] = sub(source, start, at - 1) end
  end
  return found
end

local function rotated(word, by)
  local letters = {}
  for i = 1, #word do letters[i] = char((byte(word, i) - 97 + by) % 26 + 97) end
  return concat(letters)
end

local function distance(a, b)
  local row = {}
  for j = 0, #b do row[j + 1] = j end
  for i = 1, #a do
    local corner = row[1]
    row[1] = i
    for j = 1, #b do
      local swap = byte(a, i) == byte(b, j) and corner or corner + 1
      corner = row[j + 1]
      row[j + 1] = min(swap, min(corner, row[j]) + 1)
    end
  end
  return row[#b + 1]
end

local function wrapped(words, width)
  local lines, line = 1, ""
  for i = 1, #words do
    local word = words[i]
    if #line + #word >= width then
      lines = lines + 1
      line = word
    else
      line = line .. " " .. word
    end
  end
  return lines
end

local n, total = math.tointeger(arg[1]), 0
local source = string.rep("let total = price * (count + extra) - discount; ", 20)
for round = 0, n - 1 do
  local words = {}
  for _, token in ipairs(tokens(source)) do
    if #token > 1 then words[#words + 1] = rotated(token, round) end
  end
  for i = 2, #words do total = total + distance(words[i - 1], words[i]) end
  total = total + wrapped(words, 40 + round % 30)
end
print(total)
