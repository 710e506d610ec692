//! The protocol: one message at a time, and diagnostics whenever no message waits.

use std::collections::BTreeSet;
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use gen_lsp_types::{Position, Range};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use sema_syntax::Span;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cursor::Cursor;
use crate::diagnostics::Published;
use crate::lines::Lines;
use crate::workspace::{Workspace, without_mark};
use crate::{completion, hover, navigation, rename, symbols};

/// Why a request has no answer, in words for the user.
pub type Refusal = String;

/// The parameters of every message that the server reads; each has some of them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params {
    text_document: TextDocument,
    position: Position,
    range: Range,
    content_changes: Vec<Change>,
    changes: Vec<TextDocument>,
    context: Value,
    new_name: String,
    query: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TextDocument {
    uri: String,
    version: i64,
    text: String,
}

#[derive(Deserialize)]
struct Change {
    range: Option<Range>,
    text: String,
}

struct Server {
    connection: Connection,
    workspace: Workspace,
    published: Published,
    /// The documents whose own types are to be checked. That is quick, so it comes first.
    edited: BTreeSet<String>,
    /// The projects that are to be checked as a whole.
    stale: BTreeSet<PathBuf>,
    /// What the user has been told already.
    told: BTreeSet<String>,
}

/// Serves one editor until it asks the server to stop. Leaving without asking is an error.
pub fn serve(connection: Connection) -> Result<(), Box<dyn Error>> {
    let (id, client) = connection.initialize_start()?;
    let about = json!({"name": "sema", "version": env!("CARGO_PKG_VERSION")});
    connection.initialize_finish(id, json!({"capabilities": capabilities(), "serverInfo": about}))?;
    let (workspace, published, edited, stale, told) = Default::default();
    let mut server = Server { connection, workspace, published, edited, stale, told };
    if client["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        server.watch_files();
    }
    loop {
        if server.connection.receiver.is_empty() && server.guarded(Server::check_next) != Some(false) {
            continue;
        }
        match server.connection.receiver.recv().map_err(|_| "the editor went away")? {
            Message::Request(request) if server.connection.handle_shutdown(&request)? => return Ok(()),
            Message::Request(request) => server.answer(request),
            Message::Notification(notice) if notice.method == "exit" => {
                return Err("the editor left without a shutdown".into());
            }
            Message::Notification(notice) => {
                server.guarded(|server| {
                    server.notice(notice);
                    server.stale.extend(server.workspace.adopt());
                });
            }
            Message::Response(_) => {}
        }
    }
}

fn capabilities() -> Value {
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": {"openClose": true, "change": 2, "save": true},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": {"prepareProvider": true},
        "completionProvider": {"triggerCharacters": ["."]},
        "signatureHelpProvider": {"triggerCharacters": ["(", ","]},
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        "documentFormattingProvider": true,
    })
}

impl Server {
    /// An editor that has gone away shows as the end of its messages, so a failed send needs no handling.
    fn send(&self, message: impl Into<Message>) {
        _ = self.connection.sender.send(message.into());
    }

    fn watch_files(&self) {
        let watchers = json!({"watchers": [{"globPattern": "**/*.sema"}, {"globPattern": "**/sema.toml"}]});
        let registration = json!({"id": "sources", "method": "workspace/didChangeWatchedFiles", "registerOptions": watchers});
        self.send(Request::new(
            1.into(),
            "client/registerCapability".into(),
            json!({"registrations": [registration]}),
        ));
    }

    /// Runs one step, so that a bug in it costs that step and not the session. Then passes on any complaints.
    fn guarded<T>(&mut self, step: impl FnOnce(&mut Server) -> T) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(|| step(self))).ok();
        if result.is_none() {
            self.workspace
                .complaints
                .push("Sema's language server met a bug; its log has the details.".into());
        }
        for message in std::mem::take(&mut self.workspace.complaints) {
            if self.told.insert(message.clone()) {
                self.send(Notification::new(
                    "window/showMessage".into(),
                    json!({"type": 2, "message": message}),
                ));
            }
        }
        result
    }

    /// Does the most urgent check, and says whether there was one.
    fn check_next(&mut self) -> bool {
        let updates = match self.edited.pop_first() {
            Some(uri) => self.published.check_document(&self.workspace, &uri),
            None => match self.stale.pop_first() {
                Some(root) => self.published.check_project(&self.workspace, &root),
                None => return false,
            },
        };
        updates.into_iter().for_each(|update| {
            self.send(Notification::new("textDocument/publishDiagnostics".into(), update))
        });
        true
    }

    fn notice(&mut self, notice: Notification) {
        let Ok(Params { text_document: document, content_changes, changes, .. }) =
            serde_json::from_value(notice.params)
        else {
            return;
        };
        // A project that ends here still has diagnostics to take back.
        let before: Vec<PathBuf> = self.workspace.projects.keys().cloned().collect();
        match notice.method.as_str() {
            "textDocument/didOpen" => {
                self.published.reopen(&document.uri);
                self.workspace.open(&document.uri, document.text, document.version);
                return self.touch(document.uri);
            }
            "textDocument/didChange" => return self.change(document, content_changes),
            "textDocument/didClose" => self.workspace.close(&document.uri),
            "workspace/didChangeWatchedFiles"
                if changes.iter().any(|file| file.uri.ends_with(sema_driver::CONFIG_FILE)) =>
            {
                self.workspace.regroup();
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => self.workspace.reload(),
            _ => return,
        }
        self.stale.extend(before.into_iter().chain(self.workspace.projects.keys().cloned()));
    }

    fn change(&mut self, changed: TextDocument, changes: Vec<Change>) {
        let Some(document) = self.workspace.documents.get_mut(&changed.uri) else { return };
        for Change { range, text } in changes {
            let lines = Lines::new(&document.text);
            let (start, end) = range.map_or((0, document.text.len()), |range| {
                (lines.offset(range.start), lines.offset(range.end))
            });
            document.text.replace_range(start..end.max(start), &text);
        }
        document.version = changed.version;
        self.workspace.changed(&changed.uri);
        self.touch(changed.uri);
    }

    fn touch(&mut self, uri: String) {
        self.stale.extend(self.workspace.documents.get(&uri).map(|document| document.root.clone()));
        self.edited.insert(uri);
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        let failure = |code: ErrorCode, message| Response::new_err(id.clone(), code as i32, message);
        let params = if params.is_null() { Ok(Params::default()) } else { serde_json::from_value(params) };
        let response = match params.map(|params| self.guarded(|server| server.request(&method, params))) {
            Ok(Some(Ok(Some(result)))) => Response::new_ok(id.clone(), result),
            Ok(Some(Ok(None))) => {
                failure(ErrorCode::MethodNotFound, format!("there is no request `{method}`"))
            }
            Ok(Some(Err(refusal))) => failure(ErrorCode::RequestFailed, refusal),
            Ok(None) => failure(ErrorCode::InternalError, "the language server met a bug".into()),
            Err(error) => failure(ErrorCode::InvalidParams, error.to_string()),
        };
        self.send(response);
    }

    /// `None` if there is no such request.
    fn request(&mut self, method: &str, params: Params) -> Result<Option<Value>, Refusal> {
        let uri = &params.text_document.uri;
        if method == "workspace/symbol" {
            return Ok(Some(symbols::search(&self.workspace, &params.query)));
        }
        let Some(request) = method.strip_prefix("textDocument/") else { return Ok(None) };
        if request == "codeAction" {
            while self.check_next() {}
        }
        if request == "completion" {
            completion::load_imported(&mut self.workspace, uri, params.position);
        }
        let Some(cursor) = Cursor::new(&self.workspace, uri, params.position) else {
            return Ok(Some(Value::Null));
        };
        let place = cursor.place();
        Ok(Some(match request {
            "hover" => json!(hover::hover(&cursor)),
            "completion" => completion::complete(&cursor),
            "signatureHelp" => json!(completion::signature_help(&cursor)),
            "documentSymbol" => symbols::outline(&cursor),
            "documentHighlight" => json!(navigation::highlights(&cursor)),
            "prepareRename" => rename::prepare(&cursor)?,
            "codeAction" => self.published.quick_fixes(uri, params.range),
            "formatting" => format(&self.workspace.documents[uri].text)?,
            "definition" => navigation::definition(&mut self.workspace, &place)?,
            "references" => navigation::references(
                &mut self.workspace,
                &place,
                params.context["includeDeclaration"] != false,
            )?,
            "rename" => rename::rename(&mut self.workspace, &place, &params.new_name)?,
            _ => return Ok(None),
        }))
    }
}

/// One edit, of only the stretch that changes, so that the editor keeps its cursor where it can.
fn format(text: &str) -> Result<Value, Refusal> {
    let formatted = match sema_fmt::format(text) {
        Ok(formatted) if formatted != text => formatted,
        // The syntax errors are on the screen already.
        Ok(_) | Err(sema_fmt::Refusal::Syntax(_)) => return Ok(json!([])),
        Err(refusal) => return Err(refusal.to_string()),
    };
    let (old, new) = (without_mark(text), without_mark(&formatted));
    let same_length = |(old, new): (&str, &str)| (old == new).then_some(old.len());
    let start: usize = old.split_inclusive('\n').zip(new.split_inclusive('\n')).map_while(same_length).sum();
    let ends = old[start..].split_inclusive('\n').rev().zip(new[start..].split_inclusive('\n').rev());
    let (kept, mark): (usize, _) = (ends.map_while(same_length).sum(), text.len() - old.len());
    let range = Lines::new(text).range(Span::from(mark + start..text.len() - kept));
    Ok(json!([{"range": range, "newText": &new[start..new.len() - kept]}]))
}
