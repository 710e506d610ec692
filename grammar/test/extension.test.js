const assert = require("node:assert/strict");
const Module = require("node:module");
const { test } = require("node:test");

// Loads the extension against stand-ins for the editor and its client library.
async function activate(t, start) {
  const seen = { errors: [] };
  const modules = {
    vscode: {
      workspace: { getConfiguration: (section) => ({ get: (key) => `${section}.${key}` }) },
      window: { showErrorMessage: (message) => seen.errors.push(message) },
    },
    "vscode-languageclient/node": {
      LanguageClient: class {
        constructor(_id, _name, server) {
          seen.server = server;
        }
        start = start;
      },
    },
  };
  const load = Module._load;
  t.mock.method(Module, "_load", (name, ...rest) => modules[name] ?? load(name, ...rest));
  delete require.cache[require.resolve("../extension.js")];
  await require("../extension.js").activate();
  return seen;
}

test("starts the configured command as a language server", async (t) => {
  assert.deepEqual(await activate(t, async () => {}), { errors: [], server: { command: "sema.path", args: ["lsp"] } });
});

test("says what to do when the command is missing", async (t) => {
  const seen = await activate(t, () => Promise.reject(new Error("ENOENT")));
  assert.match(seen.errors[0], /ENOENT.*Install Sema/);
});
