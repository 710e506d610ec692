local n, total = math.tointeger(arg[1]), 0
local sub, byte, one = string.sub, string.byte, string.byte("1")
for round = 0, n - 1 do
  local parts = {}
  for i = 0, 299 do parts[i + 1] = "item " .. i .. " costs " .. i * round % 977 end
  local text, shouted = table.concat(parts, ";"), {}
  for part in text:gmatch("[^;]+") do
    if sub(part, -1) == "7" then shouted[#shouted + 1] = part:upper() end
    total = total + #sub(part, 6, 9)
  end
  for i = 1, #text do
    if byte(text, i) == one then total = total + 1 end
  end
  total = total + #(table.concat(shouted):gsub("COSTS", "is"))
end
print(total)
