//! A small editor.

use std::collections::HashMap;
use std::fs;
use std::time::Duration;

use lsp_server::{Connection, Message, Notification, Request};
use serde_json::{Value, json};
use tempfile::TempDir;
use url::Url;

pub struct Editor {
    connection: Connection,
    pub folder: TempDir,
    texts: HashMap<String, String>,
    diagnostics: HashMap<String, Value>,
    pub messages: Vec<String>,
    count: i32,
}

/// The position at the end of a text.
pub fn end_of(text: &str) -> Value {
    let line = text.rsplit('\n').next().unwrap();
    json!({"line": text.matches('\n').count(), "character": line.encode_utf16().count()})
}

fn offset(text: &str, position: &Value) -> usize {
    (0..=text.len()).find(|at| text.is_char_boundary(*at) && end_of(&text[..*at]) == *position).unwrap()
}

/// The text that a range covers.
pub fn covered<'a>(text: &'a str, range: &Value) -> &'a str {
    &text[offset(text, &range["start"])..offset(text, &range["end"])]
}

pub fn edited(text: &str, edits: &Value) -> String {
    let mut result = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        let range = offset(text, &edit["range"]["start"])..offset(text, &edit["range"]["end"]);
        result.replace_range(range, edit["newText"].as_str().unwrap());
    }
    result
}

impl Editor {
    /// Starts a server beside a folder that has these files.
    pub fn new(files: &[(&str, &str)]) -> Editor {
        let (connection, server) = Connection::memory();
        std::thread::spawn(|| sema_lsp::serve(server).is_ok());
        let folder = tempfile::Builder::new().prefix("sema é ").tempdir().unwrap();
        let (texts, diagnostics, messages) = Default::default();
        let mut editor = Editor { connection, folder, texts, diagnostics, messages, count: 0 };
        files.iter().for_each(|(name, text)| editor.write(name, text));
        editor.request("initialize", json!({"capabilities": {}})).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn uri(&self, name: &str) -> String {
        Url::from_file_path(self.folder.path().canonicalize().unwrap().join(name)).unwrap().into()
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.connection.sender.send(Notification::new(method.into(), params).into()).unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.count += 1;
        self.connection.sender.send(Request::new(self.count.into(), method.into(), params).into()).unwrap();
        loop {
            match self.connection.receiver.recv_timeout(Duration::from_secs(120)).unwrap() {
                Message::Response(response) => {
                    return response.response_result.map_err(|error| error.message);
                }
                Message::Notification(Notification { params, .. }) => match params["uri"].as_str() {
                    Some(uri) => _ = self.diagnostics.insert(uri.into(), params["diagnostics"].clone()),
                    None => self.messages.push(params["message"].as_str().unwrap().into()),
                },
                Message::Request(_) => {}
            }
        }
    }

    /// Opens a document with this text, or gives it this text.
    pub fn show(&mut self, name: &str, text: &str) {
        self.count += 1;
        let document =
            json!({"uri": self.uri(name), "version": self.count, "languageId": "sema", "text": text});
        let method =
            if self.texts.insert(name.into(), text.into()).is_some() { "didChange" } else { "didOpen" };
        self.notify(
            &format!("textDocument/{method}"),
            json!({"textDocument": document, "contentChanges": [{"text": text}]}),
        );
    }

    /// Asks about the place of the `^` in a piece of an open document.
    pub fn ask(
        &mut self,
        method: &str,
        name: &str,
        marked: &str,
        mut params: Value,
    ) -> Result<Value, String> {
        let text = &self.texts[name];
        let at = text.find(&marked.replace('^', "")).expect(marked) + marked.find('^').unwrap();
        params["textDocument"] = json!({"uri": self.uri(name)});
        params["position"] = end_of(&text[..at]);
        params["range"] = json!({"start": params["position"], "end": params["position"]});
        self.request(&format!("textDocument/{method}"), params)
    }

    /// The diagnostics of a file, once the server has checked all that it was sent.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        self.request("textDocument/codeAction", json!({"textDocument": {"uri": self.uri(name)}})).unwrap();
        self.diagnostics.get(&self.uri(name)).map_or(Vec::new(), |found| found.as_array().unwrap().clone())
    }

    pub fn codes(&mut self, name: &str) -> Vec<String> {
        self.diagnostics(name).iter().map(|found| found["code"].as_str().unwrap().into()).collect()
    }
}
