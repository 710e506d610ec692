-- Drives `sema lsp` from a real editor, with the set-up lines of docs/editors.md.
-- From the repository's root, with `sema` on the PATH: nvim --headless --clean -l tests/editor/neovim.lua

local manual = table.concat(vim.fn.readfile("docs/editors.md"), "\n")
assert(load(assert(manual:match("```lua\n(.-)```"))))()
vim.cmd("filetype on")

local folder = vim.fn.tempname()
vim.fn.mkdir(folder)
vim.fn.writefile({}, folder .. "/sema.toml")
vim.fn.writefile({
  "struct Patient:",
  '    name: str sem "Full name"',
  "",
  'patient=Patient(name="Mia")',
  'print("😀", patient.nmae)',
}, folder .. "/main.sema")
vim.cmd.edit(folder .. "/main.sema")

---@param what string
---@param holds fun(): boolean
local function await(what, holds)
  assert(vim.wait(20000, holds), "gave up waiting for " .. what)
end

---@param method string
---@param row integer
---@param column integer In bytes.
---@return any
local function ask(method, row, column)
  vim.api.nvim_win_set_cursor(0, { row, column })
  local _, response = next(assert(vim.lsp.buf_request_sync(0, method, vim.lsp.util.make_position_params(0, "utf-16"), 20000)))
  return assert(response.result, method .. " gave nothing")
end

await("the error", function() return #vim.diagnostic.get(0) == 1 end)
local found = vim.diagnostic.get(0)[1]
assert(found.code == "unknown-member" and vim.fn.getline(5):sub(found.col + 1, found.end_col) == "nmae", vim.inspect(found))

vim.api.nvim_win_set_cursor(0, { 5, found.col })
vim.lsp.buf.code_action({ apply = true })
await("the quick fix", function() return vim.fn.getline(5) == 'print("😀", patient.name)' and #vim.diagnostic.get(0) == 0 end)

local hover = ask("textDocument/hover", 5, found.col).contents.value
assert(hover:find("name: str") and hover:find("Full name"), hover)

vim.lsp.buf.rename("title")
await("the rename", function() return vim.fn.getline(4) == 'patient=Patient(title="Mia")' end)

vim.lsp.buf.format({ timeout_ms = 20000 })
assert(vim.fn.getline(4) == 'patient = Patient(title="Mia")', vim.fn.getline(4))

vim.api.nvim_buf_set_lines(0, -1, -1, true, { "if patient.title. " })
local labels = vim.tbl_map(function(item) return item.label end, ask("textDocument/completion", 6, #"if patient.title."))
assert(vim.tbl_contains(labels, "upper"), vim.inspect(labels))

print("Neovim got diagnostics, a quick fix, hover, a rename, formatting and completion.")
