//! What a client is told. Transcripts, stack traces and providers' words stay on the server.

use axum::http::header::{ALLOW, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use sema_driver::Function;
use sema_schema::{Type, TypeId};
use sema_value::{Json, Value, deeper};
use sema_wire::Failure;

/// Each `FailureKind`, with its status and its words.
pub(crate) const FAILURES: [(&str, StatusCode, &str); 10] = [
    ("Malformed", StatusCode::BAD_GATEWAY, "the model's answers kept their defects"),
    ("Oscillation", StatusCode::BAD_GATEWAY, "the model repeated an answer that was turned down"),
    ("Unfixable", StatusCode::UNPROCESSABLE_ENTITY, "the model found that the input allows no valid answer"),
    ("Refused", StatusCode::UNPROCESSABLE_ENTITY, "the model declined to answer"),
    ("CutOff", StatusCode::BAD_GATEWAY, "the model's answer was cut off"),
    ("TimedOut", StatusCode::GATEWAY_TIMEOUT, "the call passed its time limit"),
    ("OverBudget", StatusCode::TOO_MANY_REQUESTS, "a budget was spent"),
    ("TooLong", StatusCode::PAYLOAD_TOO_LARGE, "the input is too long for the model"),
    ("Unavailable", StatusCode::SERVICE_UNAVAILABLE, "the model is unavailable"),
    ("Denied", StatusCode::FORBIDDEN, "a policy does not allow the model"),
];

pub(crate) struct Reply {
    pub status: StatusCode,
    pub body: String,
}

impl Reply {
    pub fn ok(body: String) -> Reply {
        Reply { status: StatusCode::OK, body }
    }

    /// For the value that a function gave, which may hold failures at any depth.
    pub fn of_value(body: String) -> Reply {
        let may_hold_one = body.contains(r#""_report":"#) || body.contains(" failed (");
        let Some(mut json) = may_hold_one.then(|| sema_wire::read_json(&body)) else {
            return Reply::ok(body);
        };
        let Ok(json) = &mut json else { return Reply::fault() };
        let mut body = String::new();
        discreet(json).write(&mut body);
        Reply::ok(body)
    }

    pub fn error(status: StatusCode, kind: &str, message: &str) -> Reply {
        Reply::detailed(status, kind, message, [])
    }

    fn detailed(
        status: StatusCode,
        kind: &str,
        message: &str,
        details: impl IntoIterator<Item = (&'static str, Json)>,
    ) -> Reply {
        let members =
            [("kind", Json::string(kind)), ("message", Json::string(message))].into_iter().chain(details);
        let mut body = String::new();
        Json::object([("error", Json::object(members))]).write(&mut body);
        Reply { status, body }
    }

    pub fn fault() -> Reply {
        Reply::error(
            StatusCode::INTERNAL_SERVER_ERROR,
            "Fault",
            "the call ended in a fault; the server's log has it",
        )
    }

    pub fn timed_out() -> Reply {
        Reply::error(StatusCode::GATEWAY_TIMEOUT, "TimedOut", "the call passed its time limit")
    }

    pub fn bad_body(failure: &Failure) -> Reply {
        let details = members(&failure.to_json("Caller"), &["stage", "defects", "more"]);
        Reply::detailed(
            StatusCode::UNPROCESSABLE_ENTITY,
            "InvalidBody",
            "the body does not fit the parameters",
            details,
        )
    }

    /// For the `Err` that a function gave.
    pub fn of_error(function: Function, ty: TypeId, error: &Value) -> Reply {
        let name = match function.types().base(ty) {
            Type::Struct(record) => record.name.as_str(),
            _ => "",
        };
        let mut json = sema_wire::to_json(function.types(), ty, error).unwrap_or_default();
        let report = function.report(ty, error);
        match name {
            _ if json.get("_report").is_some() => Reply::of_failure(&json),
            "Error" if let Some((kind, status, words)) = reported(&report) => {
                Reply::error(status, kind, words)
            }
            "Error" => Reply::error(StatusCode::UNPROCESSABLE_ENTITY, "Error", &report),
            _ => Reply::detailed(
                StatusCode::UNPROCESSABLE_ENTITY,
                "Error",
                "the function gave an error",
                [("value", discreet(&mut json).clone())],
            ),
        }
    }

    /// For the wire form of a `DecodeError` or a `SimulationFailed`.
    pub fn of_failure(failure: &Json) -> Reply {
        let kind = failure.get("kind").and_then(Json::as_str);
        let Some(&(kind, status, message)) = FAILURES.iter().find(|(name, ..)| Some(*name) == kind) else {
            return Reply::fault();
        };
        let has_any = |name| failure.get(name).is_some_and(|list| list.at(0).is_some());
        let details = if has_any("defects") { members(failure, &["stage", "defects"]) } else { Vec::new() };
        match kind {
            // No model answered, so the defects are those of the caller's text.
            "Malformed" if !has_any("transcript") => {
                Reply::detailed(StatusCode::UNPROCESSABLE_ENTITY, kind, "the input has defects", details)
            }
            _ => Reply::detailed(status, kind, message, details),
        }
    }
}

/// The failure of a model call that a text reports. `?` leaves nothing else of one in an `Error`.
fn reported(text: &str) -> Option<(&'static str, StatusCode, &'static str)> {
    FAILURES.into_iter().find(|(kind, ..)| text.contains(&format!(" failed ({kind}): ")))
}

/// Takes the transcript and the report out of every failure in a value, in a way that its schema still allows.
fn discreet(json: &mut Json) -> &Json {
    let is_failure = json.get("_report").is_some();
    match json {
        Json::Array(items) => items.make_mut().iter_mut().for_each(|item| deeper(|| _ = discreet(item))),
        Json::Object(object) => {
            for (key, value) in object.make_mut() {
                match (key.as_str(), value.as_str().and_then(reported)) {
                    ("transcript", _) if is_failure => *value = Json::array([]),
                    ("_report" | "message", Some((.., words))) => *value = Json::string(words),
                    _ => deeper(|| _ = discreet(value)),
                }
            }
        }
        _ => {}
    }
    json
}

fn members(object: &Json, names: &[&'static str]) -> Vec<(&'static str, Json)> {
    names.iter().filter_map(|name| Some((*name, object.get(name)?.clone()))).collect()
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let headers = [(CONTENT_TYPE, "application/json"), (X_CONTENT_TYPE_OPTIONS, "nosniff")];
        let mut response = (self.status, headers, self.body).into_response();
        let (name, value) = match self.status {
            StatusCode::UNAUTHORIZED => (WWW_AUTHENTICATE, "Bearer"),
            StatusCode::METHOD_NOT_ALLOWED => (ALLOW, "POST"),
            StatusCode::SERVICE_UNAVAILABLE => (RETRY_AFTER, "1"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}
