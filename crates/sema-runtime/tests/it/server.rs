//! A stand-in for an OpenAI-compatible server that answers after a random delay and counts what it is asked.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

pub struct Server {
    pub url: String,
    seen: Arc<Mutex<Seen>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Seen {
    pub requests: u64,
    pub tokens: u64,
    in_flight: u64,
    pub peak: u64,
}

impl Server {
    pub fn start() -> Server {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (url, seen) = (format!("http://{}/v1", listener.local_addr().unwrap()), Arc::default());
        let router = Router::new().route("/v1/chat/completions", post(answer)).with_state(Arc::clone(&seen));
        std::thread::spawn(move || {
            let tokio = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            tokio.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
        });
        Server { url, seen }
    }

    /// Since the last time.
    pub fn seen(&self) -> Seen {
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

async fn answer(State(seen): State<Arc<Mutex<Seen>>>, Json(body): Json<Value>) -> Json<Value> {
    let messages = body["messages"].as_array().unwrap();
    let input = messages[1]["content"].as_str().unwrap().lines().nth(1).unwrap();
    let content = match (input, input.parse::<i64>()) {
        ("stall", _) => std::future::pending().await,
        ("any", _) => json!({"n": seen.lock().unwrap().requests}),
        (_, Ok(n)) if n < 0 || messages.len() == 2 => json!({"n": n}),
        (_, Ok(_)) => json!({"n": 7}),
        (text, _) => json!({"n": text}),
    };
    // As costly as a model can be: it uses all of its cap.
    let (prompt, output) =
        (body["messages"].to_string().len() as u64 / 4, body["max_tokens"].as_u64().unwrap_or(5));
    {
        let seen = &mut *seen.lock().unwrap();
        (seen.requests, seen.tokens, seen.in_flight) =
            (seen.requests + 1, seen.tokens + prompt + output, seen.in_flight + 1);
        seen.peak = seen.peak.max(seen.in_flight);
    }
    tokio::time::sleep(Duration::from_millis(fastrand::u64(1..20))).await;
    seen.lock().unwrap().in_flight -= 1;
    Json(json!({
        "choices": [{"message": {"content": content.to_string()}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": prompt, "completion_tokens": output},
    }))
}
