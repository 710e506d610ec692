//! Tells the failures of a service apart. One table serves every protocol, because gateways pass on each
//! other's errors.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::ModelErrorKind::{self, BadKey, OutOfCredit, Refused, Rejected, TooLong, Unavailable};

/// Retries after a rate limit, which passes by itself; after a fault; and when nothing listens at all.
const RATE_LIMIT_RETRIES: u32 = 8;
const FAULT_RETRIES: u32 = 4;
const CONNECT_RETRIES: u32 = 2;

/// Codes and phrases, in lower case, that say more than the status does.
const SIGNS: &[(ModelErrorKind, &[&str])] = &[
    (BadKey, &["api_key_invalid", "invalid_api_key"]),
    (
        OutOfCredit,
        &[
            "insufficient_quota",
            "credit_balance_exhausted",
            "billing_hard_limit_reached",
            "spend_limit_exceeded",
            "usage_limit_exceeded",
            "enforced_spend_limit_reached",
            "credit balance is too low",
        ],
    ),
    (
        TooLong,
        &[
            "context_length_exceeded",
            "exceed_context_size_error",
            "maximum context length",
            "prompt is too long",
            "input token count",
            "number of tokens allowed",
            "exceeds the context",
            "exceeds the available context",
            "longer than the context",
            "prompt too long",
        ],
    ),
    (Refused, &["content_filter"]),
];

pub(super) struct Failure {
    pub kind: ModelErrorKind,
    /// Goes on from the model's name: "could not be reached".
    problem: String,
    /// What the service said, as it said it.
    said: String,
    /// How often a call that keeps failing like this is sent again.
    pub retries: u32,
    /// How long the service asks to be left alone.
    pub wait: Option<Duration>,
}

impl Failure {
    /// A failure that another try would only repeat.
    pub fn last(kind: ModelErrorKind, problem: impl Into<String>) -> Failure {
        Failure { kind, problem: problem.into(), said: String::new(), retries: 0, wait: None }
    }

    pub fn unreadable(bytes: &[u8]) -> Failure {
        let problem =
            if bytes.is_empty() { "sent an empty reply" } else { "sent a reply that is not an answer" };
        let said = String::from_utf8_lossy(bytes).into();
        Failure { said, retries: CONNECT_RETRIES, ..Failure::last(Unavailable, problem) }
    }

    pub fn of_reply(status: StatusCode, headers: &HeaderMap, body: &Value, bytes: &[u8]) -> Failure {
        let error = if body["error"].is_null() { body } else { &body["error"] };
        // A gateway may report its upstream's failure under a status of 200.
        let upstream = || error["code"].as_u64().and_then(|code| u16::try_from(code).ok()).unwrap_or(502);
        let status = if status.is_success() { upstream() } else { status.as_u16() };
        let kind = kind_of(status, error);
        let advice = headers.get("x-should-retry").and_then(|value| value.to_str().ok());
        let retries = match (kind, status, advice) {
            (_, _, Some("false")) => 0,
            (Unavailable, 429, _) => RATE_LIMIT_RETRIES,
            (Unavailable, ..) | (Rejected, _, Some("true")) => FAULT_RETRIES,
            _ => 0,
        };
        let problem = match (kind, status) {
            (BadKey, _) => "refused the key",
            (OutOfCredit, _) => "is out of credit or quota",
            (TooLong, _) => "cannot take a prompt this long",
            (Refused, _) => "declined the prompt",
            (_, 429) => "is limiting the rate of calls",
            (_, 300..400) => {
                "redirects elsewhere, which is never followed; set `base_url` to the final address"
            }
            (_, 404) => "was not found; check the model's name and `base_url`",
            (Unavailable, _) => "is unavailable",
            _ => "rejected the request",
        };
        let said = error["message"].as_str().or(error.as_str());
        Failure {
            kind,
            problem: format!("{problem} (HTTP {status})"),
            said: said.map_or_else(|| String::from_utf8_lossy(bytes).into(), String::from),
            retries,
            wait: asked_wait(headers, error),
        }
    }

    /// Notes how hard the transport tried.
    pub fn after(mut self, attempts: u32) -> Failure {
        if attempts > 1 {
            self.problem += &format!(" after {attempts} tries");
        }
        if let Some(wait) = self.wait.filter(|wait| self.retries > 0 && wait.as_secs() > 0) {
            self.problem += &format!(", and asks for a wait of {}s", wait.as_secs());
        }
        self
    }

    /// The failure in words. Services quote the key that they refuse, so it is taken out.
    pub fn explained(&self, key_variable: Option<&str>, key: Option<&str>) -> String {
        let said = plain(&key.map_or_else(|| self.said.clone(), |key| self.said.replace(key, "[key]")));
        let colon = if said.is_empty() { "" } else { ": " };
        let remedy = match (self.kind, key_variable) {
            (BadKey, Some(variable)) => format!("; check {variable}"),
            (BadKey, None) => "; no key was sent, so name its environment variable with `api_key_env`".into(),
            _ => String::new(),
        };
        format!("{}{colon}{}{remedy}", self.problem, said.trim_end_matches('.'))
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Failure {
        let (problem, retries) = match error.is_connect() || error.is_builder() {
            true => ("could not be reached", CONNECT_RETRIES),
            false => ("dropped the connection", FAULT_RETRIES),
        };
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let said = causes.last().map(ToString::to_string).unwrap_or_default();
        Failure { said, retries, ..Failure::last(Unavailable, problem) }
    }
}

fn kind_of(status: u16, error: &Value) -> ModelErrorKind {
    let text = error.to_string().to_lowercase();
    let is_daily_quota = details(error)
        .flat_map(|detail| detail["violations"].as_array().into_iter().flatten())
        .any(|violation| violation["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")));
    let signed = SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| text.contains(sign)));
    match (status, signed.map(|(kind, _)| *kind)) {
        (429, Some(OutOfCredit)) | (402, _) => OutOfCredit,
        (429, _) if is_daily_quota => OutOfCredit,
        // A rate limit may well speak of token counts.
        (429, _) => Unavailable,
        (_, Some(kind)) => kind,
        (401 | 403, _) => BadKey,
        (413, _) => TooLong,
        (408 | 409 | 500.., _) => Unavailable,
        _ => Rejected,
    }
}

fn details(error: &Value) -> impl Iterator<Item = &Value> {
    error["details"].as_array().into_iter().flatten()
}

fn asked_wait(headers: &HeaderMap, error: &Value) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let until = |date: &str| {
        let moment = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok()?;
        Some(moment.duration_since(jiff::Timestamp::now()).as_secs_f64().max(0.0))
    };
    let seconds = (header("retry-after-ms").and_then(number).map(|millis| millis / 1000.0))
        .or_else(|| header("retry-after").and_then(|text| number(text).or_else(|| until(text))))
        .or_else(|| {
            details(error).find_map(|detail| number(detail["retryDelay"].as_str()?.strip_suffix('s')?))
        })?;
    Duration::try_from_secs_f64(seconds).ok()
}

/// A service's words as one short line that is safe to print.
pub(super) fn plain(text: &str) -> String {
    const LONGEST: usize = 400;
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.take(LONGEST).collect::<Vec<_>>().join(" ");
    sema_base::clipped(&line, LONGEST)
}
