// Starts `sema lsp` for Sema files.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
exports.activate = async () => {
  const command = vscode.workspace.getConfiguration("sema").get("path", "sema");
  const documentSelector = [{ scheme: "file", language: "sema" }];
  client = new LanguageClient("sema", "Sema", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch (error) {
    client = undefined;
    vscode.window.showErrorMessage(`Cannot start \`${command} lsp\` (${error}). Install Sema, or set "sema.path".`);
  }
};

/** @returns {Promise<void> | undefined} */
exports.deactivate = () => client?.stop();
