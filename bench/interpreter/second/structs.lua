local Heap = {}
Heap.__index = Heap

function Heap:push(job)
  local jobs = self.jobs
  local at = #jobs + 1
  jobs[at] = job
  while at > 1 and jobs[at // 2].due > job.due do
    jobs[at] = jobs[at // 2]
    at = at // 2
  end
  jobs[at] = job
end

function Heap:take()
  local jobs = self.jobs
  local first, last = jobs[1], jobs[#jobs]
  jobs[#jobs] = nil
  local size, at = #jobs, 1
  while 2 * at <= size do
    local child = 2 * at
    if child < size and jobs[child + 1].due < jobs[child].due then child = child + 1 end
    if last.due <= jobs[child].due then break end
    jobs[at] = jobs[child]
    at = child
  end
  if size > 0 then jobs[at] = last end
  return first
end

local Account = {}
Account.__index = Account

function Account:charge(amount)
  if amount > self.balance then
    self.refused = self.refused + 1
  else
    self.balance = self.balance - amount
  end
end

local function evaluate(term, x)
  local kind = term.kind
  if kind == "number" then return term.value end
  if kind == "variable" then return x end
  if kind == "sum" then return evaluate(term.left, x) + evaluate(term.right, x) end
  return evaluate(term.term, x) * term.by % 101
end

local n, fee, total = math.tointeger(arg[1]), {kind = "variable"}, 0
for i = 0, 3 do
  fee = {kind = "sum", left = {kind = "scaled", term = fee, by = i + 2}, right = {kind = "number", value = i - 20}}
end
for round = 0, n - 1 do
  local heap, accounts = setmetatable({jobs = {}}, Heap), {}
  for i = 1, 50 do accounts[i] = setmetatable({balance = 100, refused = 0}, Account) end
  for i = 0, 499 do
    heap:push({due = (i * 7919 + round) % 1009, account = i % 50, amount = i % 37})
  end
  while #heap.jobs > 0 do
    local job = heap:take()
    accounts[job.account + 1]:charge(evaluate(fee, job.amount))
  end
  for i = 1, 50 do total = total + accounts[i].balance + accounts[i].refused end
end
print(total)
