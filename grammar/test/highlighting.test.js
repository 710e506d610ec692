// Runs the TextMate grammar in the tokenizer that VS Code uses.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const root = path.join(__dirname, "../..");
const wasm = fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"));
const loading = new textmate.Registry({
  onigLib: oniguruma.loadWASM(wasm).then(() => oniguruma),
  loadGrammar: async () => require("../sema.tmLanguage.json"),
}).loadGrammar("source.sema");

// A line, and the innermost scope of pieces of it. "source" is no highlighting.
const cases = [
  ["simulate def read(x: validated str) -> Bill by big:", { simulate: "storage", read: "entity.name.function", validated: "storage", str: "support.type", Bill: "entity.name.type", "by": "keyword" }],
  ['    type: i32 sem "a # b" coerce by trim where type > 0  # why', { type: "source", sem: "keyword", "# b": "string", coerce: "keyword", where: "keyword", why: "comment" }],
  ["model big = local()", { model: "storage", big: "variable", local: "entity.name.function" }],
  ["model = check(budget.where)", { model: "source", check: "entity.name.function", budget: "source", where: "source" }],
  ["    check = [sem for sem in xs]", { check: "source", sem: "source" }],
  ["    budget tokens=4_000, time=60s", { budget: "keyword", "4_000": "constant.numeric", "60s": "constant.numeric" }],
  ["    case Some(x): emit Low(x)", { case: "keyword.control", emit: "keyword.control" }],
  ["def f() !{fs.read}: pass", { "fs.read": "support.constant", pass: "keyword.control" }],
  ['f"{{ {d["k"][1:]!r:#>{w}} z" + y', { "{{": "constant.character", k: "string", 1: "constant.numeric", "!r": "storage", "#": "storage", z: "string", y: "source" }],
  ['r"\\n\\"" + "\\t" + y', { "\\n": "string", "\\t": "constant.character", y: "source" }],
  ["## Documentation", { Doc: "comment.line.documentation" }],
];

test("words get their scopes", async () => {
  const grammar = await loading;
  for (const [line, expected] of cases) {
    const { tokens } = grammar.tokenizeLine(line, textmate.INITIAL);
    for (const [piece, scope] of Object.entries(expected)) {
      const actual = tokens.find((token) => token.endIndex > line.indexOf(piece)).scopes.at(-1);
      assert.ok(actual.startsWith(scope), `${piece} in ${line} is ${actual}`);
    }
  }
});

function sources(folder) {
  const entries = fs.readdirSync(folder, { withFileTypes: true }).filter((entry) => !entry.name.startsWith("."));
  return entries.flatMap((entry) => {
    const file = path.join(folder, entry.name);
    return entry.isDirectory() ? sources(file) : file.endsWith(".sema") ? [file] : [];
  });
}

test("no string or hole stays open in any file of the repository", async () => {
  const grammar = await loading;
  const folders = ["stdlib", "examples", "tests/programs", "bench", "crates"].map((folder) => path.join(root, folder));
  const files = folders.filter(fs.existsSync).flatMap((folder) => sources(folder));
  assert.ok(files.length > 20);
  for (const file of files) {
    let state = textmate.INITIAL;
    for (const line of fs.readFileSync(file, "utf8").split(/\r?\n/)) {
      state = grammar.tokenizeLine(line, state).ruleStack;
    }
    assert.equal(state.depth, 1, file);
  }
});
