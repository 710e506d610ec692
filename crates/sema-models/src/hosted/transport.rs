//! The one way to a service: pooled connections, a time limit, and another try where that can help.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use reqwest::header::HeaderValue;
use reqwest::{Client, Response};
use serde_json::Value;
use tokio::runtime::{self, Handle};

use super::endpoint::Endpoint;
use super::failure::Failure;
use super::protocol::Post;
use crate::ModelErrorKind;

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(8);
/// A service that asks for a longer wait than this is down, as far as one call goes.
const LONGEST_ASKED_WAIT: Duration = Duration::from_secs(120);
const MAX_REPLY_BYTES: usize = 256 << 20;

/// Posts until `read` makes sense of a reply, the failure is one that trying again cannot mend, or time is up.
pub(super) async fn post<T>(
    endpoint: &Endpoint,
    post: &Post,
    headers: &[(&'static str, String)],
    deadline: Instant,
    read: impl Fn(&Value) -> Option<T>,
) -> Result<T, Failure> {
    let started = Instant::now();
    let mut retries = 0;
    loop {
        let attempt = tokio::time::timeout_at(deadline.into(), attempt(endpoint, post, headers, &read));
        let failure = match attempt.await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(failure)) => failure,
            Err(_) => {
                let problem = format!("gave no answer within {:.1?}", deadline.duration_since(started));
                return Err(Failure::last(ModelErrorKind::TimedOut, problem));
            }
        };
        let wait = failure.wait.unwrap_or_else(|| backoff(retries));
        if retries >= failure.retries || wait > LONGEST_ASKED_WAIT || Instant::now() + wait >= deadline {
            return Err(failure.after(retries + 1));
        }
        tokio::time::sleep(wait).await;
        retries += 1;
    }
}

/// Shortened at random, so that parallel calls that failed together do not come back together.
fn backoff(retries: u32) -> Duration {
    (FIRST_WAIT * (1 << retries)).min(LONGEST_WAIT).mul_f64(1.0 - fastrand::f64() / 4.0)
}

async fn attempt<T>(
    endpoint: &Endpoint,
    post: &Post,
    headers: &[(&'static str, String)],
    read: impl Fn(&Value) -> Option<T>,
) -> Result<T, Failure> {
    let mut request =
        client(endpoint)?.post(endpoint.url(&post.path)).header("content-type", "application/json");
    for (name, value) in headers {
        let mut value = HeaderValue::from_str(value).expect("a key is checked to be visible ASCII");
        value.set_sensitive(true);
        request = request.header(*name, value);
    }
    let body = serde_json::to_vec(&post.body).expect("a JSON value can be written");
    let mut response = request.body(body).send().await?;
    let bytes = body_of(&mut response).await?;
    let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    if !response.status().is_success() || !body["error"].is_null() {
        return Err(Failure::of_reply(response.status(), response.headers(), &body, &bytes));
    }
    read(&body).ok_or_else(|| Failure::unreadable(&bytes))
}

async fn body_of(response: &mut Response) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if bytes.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(Failure::last(ModelErrorKind::Rejected, "sent a reply of more than 256 MiB"));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// A pooled connection only moves while the runtime that opened it runs, so a pool serves one runtime.
struct Pool {
    runtime: runtime::Id,
    is_loopback: bool,
    is_tls: bool,
    client: Client,
}

thread_local! {
    static POOLS: RefCell<Vec<Pool>> = const { RefCell::new(Vec::new()) };
}

fn client(endpoint: &Endpoint) -> reqwest::Result<Client> {
    let (runtime, is_loopback, is_tls) = (Handle::current().id(), endpoint.is_loopback(), endpoint.is_tls());
    POOLS.with_borrow_mut(|pools| {
        pools.retain(|pool| pool.runtime == runtime);
        if let Some(pool) = pools.iter().find(|pool| (pool.is_loopback, pool.is_tls) == (is_loopback, is_tls))
        {
            return Ok(pool.client.clone());
        }
        // A redirect would carry the key and the prompt to a host that the program never named.
        let mut builder = Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_LIMIT)
            .user_agent(concat!("sema/", env!("CARGO_PKG_VERSION")));
        if is_loopback {
            // What is meant for this machine must not leave it through a proxy.
            builder = builder.no_proxy();
        }
        if is_loopback && !is_tls {
            // Reading the system's certificates takes longer than a local call.
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build()?;
        pools.push(Pool { runtime, is_loopback, is_tls, client: client.clone() });
        Ok(client)
    })
}
