local n, words, total, state = math.tointeger(arg[1]), {}, 0, 1
for i = 0, 4999 do words[i + 1] = "word" .. i * 7919 % 1000 end
for _ = 1, n do
  local counts = {}
  for i = 1, #words do
    local word = words[i]
    counts[word] = (counts[word] or 0) + 1
  end
  for word, count in pairs(counts) do total = total + #word * count end
  local seen = {}
  for i = 0, 4999 do
    state = (state * 1103515245 + 12345) % 2147483648
    local key = state // 65536 * 31
    if seen[key] then total = total + seen[key] else seen[key] = i end
  end
end
print(total)
