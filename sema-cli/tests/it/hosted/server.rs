//! A stand-in for a model service on loopback. It refuses what the real one refuses, and otherwise does as it is
//! told. It speaks HTTP by hand, so that it can also stall and hang up.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::rules;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
}

#[derive(Clone, Debug)]
pub struct Seen {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
    /// Which connection it came on.
    pub connection: usize,
}

#[derive(Clone)]
pub enum Play {
    Answer(String),
    CutOff(String),
    Refusal,
    Reply { status: u16, header: String, body: String },
    Stall,
    HangUp,
}

pub struct Server {
    service: Service,
    url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

type Script = dyn Fn(usize, &Seen) -> Play + Send + Sync;

pub fn answer(text: &str) -> Play {
    Play::Answer(text.into())
}

pub fn reply(status: u16, header: &str, body: impl ToString) -> Play {
    Play::Reply { status, header: header.into(), body: body.to_string() }
}

impl Service {
    pub const ALL: [Service; 4] = [Service::OpenAi, Service::Anthropic, Service::Gemini, Service::Ollama];
}

impl Server {
    /// Plays these in order, and then the last one for ever.
    pub fn playing(service: Service, plays: Vec<Play>) -> Server {
        Server::start(service, move |index, _| plays[index.min(plays.len() - 1)].clone())
    }

    /// `script` is given each request that the service would take, and the count of those before it.
    pub fn start(service: Service, script: impl Fn(usize, &Seen) -> Play + Send + Sync + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (seen, script) = (Arc::new(Mutex::new(Vec::new())), Arc::new(script));
        let log = seen.clone();
        std::thread::spawn(move || {
            for (connection, stream) in listener.incoming().flatten().enumerate() {
                let (log, script) = (log.clone(), script.clone());
                std::thread::spawn(move || converse(service, connection, stream, &log, &*script));
            }
        });
        Server { service, url, seen }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The declaration of a model `m` that is served here, with its key in `TEST_KEY`.
    pub fn model(&self, settings: &str) -> String {
        let (function, name) = match self.service {
            Service::OpenAi => ("openai", "gpt-6-luna"),
            Service::Anthropic => ("anthropic", "claude"),
            Service::Gemini => ("gemini", "flash"),
            Service::Ollama => ("ollama", "qwen3"),
        };
        format!(
            "model m = {function}(\"{name}\", base_url=\"{}\", api_key_env=\"TEST_KEY\", {settings})\n",
            self.url
        )
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

fn converse(service: Service, connection: usize, stream: TcpStream, log: &Mutex<Vec<Seen>>, script: &Script) {
    let mut reader = BufReader::new(&stream);
    while let Some(seen) = read_request(&mut reader, connection) {
        let index = {
            let mut log = log.lock().unwrap();
            log.push(seen.clone());
            log.len() - 1
        };
        let play = match rules::check(service, &seen) {
            Ok(()) => script(index, &seen),
            Err(problem) => reply(400, "", json!({"error": {"message": problem}})),
        };
        let (status, header, body) = match play {
            Play::Reply { status, header, body } => (status, header, body),
            Play::Stall => return drop(reader.read(&mut [0])),
            Play::HangUp => return,
            play => (200, String::new(), completion(service, &play).to_string()),
        };
        let header = if header.is_empty() { header } else { format!("{header}\r\n") };
        let response = format!("HTTP/1.1 {status} X\r\n{header}content-length: {}\r\n\r\n{body}", body.len());
        _ = (&stream).write_all(response.as_bytes());
    }
}

fn read_request(reader: &mut impl BufRead, connection: usize) -> Option<Seen> {
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first()?.split(' ').nth(1)?.to_string();
    let pairs = head.iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<String, String> =
        pairs.map(|(name, value)| (name.to_lowercase(), value.into())).collect();
    let mut body = vec![0; headers.get("content-length")?.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    Some(Seen { path, headers, body: serde_json::from_slice(&body).ok()?, connection })
}

/// Every service reports 100 tokens in and 10 out, each in its own way.
fn completion(service: Service, play: &Play) -> Value {
    let (text, ending) = match play {
        Play::Answer(text) => (text.as_str(), 0),
        Play::CutOff(text) => (text.as_str(), 1),
        _ => ("", 2),
    };
    let reason = |reasons: [&'static str; 3]| reasons[ending];
    match service {
        Service::OpenAi => json!({
            "choices": [{
                "message": {"role": "assistant", "content": text, "refusal": (ending == 2).then_some("I cannot help")},
                "finish_reason": reason(["stop", "length", "stop"]),
            }],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 4}},
        }),
        Service::Anthropic => json!({
            "content": [{"type": "thinking", "thinking": "{\"age\": 1}"}, {"type": "text", "text": text}],
            "stop_reason": reason(["end_turn", "max_tokens", "refusal"]),
            "usage": {"input_tokens": 30, "cache_read_input_tokens": 70, "output_tokens": 10},
        }),
        Service::Gemini => json!({
            "candidates": [{
                "content": {"parts": [{"text": "{\"age\": 1}", "thought": true}, {"text": text}]},
                "finishReason": reason(["STOP", "MAX_TOKENS", "SAFETY"]),
            }],
            "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 6, "thoughtsTokenCount": 4},
        }),
        Service::Ollama => json!({
            "message": {"role": "assistant", "content": text},
            "done": true,
            "done_reason": reason(["stop", "length", "stop"]),
            "prompt_eval_count": 100,
            "eval_count": 10,
        }),
    }
}
