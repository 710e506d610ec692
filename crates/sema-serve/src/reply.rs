//! What a client is told. Transcripts, stack traces and providers' words stay on the server.

use axum::http::header::{ALLOW, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use sema_driver::{Function, is_failure};
use sema_runtime::{FailedCall, FailureKind, Failures};
use sema_schema::{Type, TypeId};
use sema_value::{Json, Value, deeper};
use sema_wire::Failure;

/// The status and the words for a model call that failed.
pub(crate) fn telling(kind: FailureKind) -> (StatusCode, &'static str) {
    use FailureKind::*;
    match kind {
        Malformed => (StatusCode::BAD_GATEWAY, "the model's answers kept their defects"),
        Oscillation => (StatusCode::BAD_GATEWAY, "the model repeated an answer that was turned down"),
        Unfixable => {
            (StatusCode::UNPROCESSABLE_ENTITY, "the model found that the input allows no valid answer")
        }
        Refused => (StatusCode::UNPROCESSABLE_ENTITY, "the model declined to answer"),
        CutOff => (StatusCode::BAD_GATEWAY, "the model's answer was cut off"),
        TimedOut => (StatusCode::GATEWAY_TIMEOUT, "the call passed its time limit"),
        OverBudget => (StatusCode::TOO_MANY_REQUESTS, "a budget was spent"),
        TooLong => (StatusCode::PAYLOAD_TOO_LARGE, "the input is too long for the model"),
        Unavailable => (StatusCode::SERVICE_UNAVAILABLE, "the model is unavailable"),
        Denied => (StatusCode::FORBIDDEN, "a policy does not allow the model"),
    }
}

fn telling_of(call: FailedCall) -> (StatusCode, &'static str) {
    match call.kind {
        FailureKind::Malformed if !call.was_answered => {
            (StatusCode::UNPROCESSABLE_ENTITY, "the input has defects")
        }
        kind => telling(kind),
    }
}

pub(crate) struct Reply {
    pub status: StatusCode,
    pub body: String,
}

impl Reply {
    pub fn ok(body: String) -> Reply {
        Reply { status: StatusCode::OK, body }
    }

    /// For the value that a function gave, which may hold the call's failures at any depth.
    pub fn of_value(body: String, failures: &Failures) -> Reply {
        if failures.is_empty() {
            return Reply::ok(body);
        }
        let Ok(mut json) = sema_wire::read_json(&body) else { return Reply::fault() };
        make_discreet(&mut json, failures);
        Reply::ok(json.to_string())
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
        Reply { status, body: Json::object([("error", Json::object(members))]).to_string() }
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
    pub fn of_error(function: Function, ty: TypeId, error: &Value, failures: &Failures) -> Reply {
        let (types, report) = (function.types(), function.report(ty, error));
        let mut json = sema_wire::to_json(types, ty, error).unwrap_or_default();
        if is_failure(types, ty) {
            return Reply::of_failure(&json);
        }
        if !matches!(types.base(ty), Type::Struct(record) if record.name == "Error") {
            make_discreet(&mut json, failures);
            let (status, message) = (StatusCode::UNPROCESSABLE_ENTITY, "the function gave an error");
            return Reply::detailed(status, "Error", message, [("value", json)]);
        }
        match failures.quoted_in(&report) {
            Some(call) => Reply::of_call(call, Vec::new()),
            None => Reply::error(StatusCode::UNPROCESSABLE_ENTITY, "Error", &report),
        }
    }

    /// For the wire form of a `DecodeError` or a `SimulationFailed`.
    fn of_failure(failure: &Json) -> Reply {
        let name = failure.get("kind").and_then(Json::as_str);
        let Some(kind) = FailureKind::ALL.into_iter().find(|kind| Some(&*format!("{kind:?}")) == name) else {
            return Reply::fault();
        };
        let has_any = |name| failure.get(name).is_some_and(|list| list.at(0).is_some());
        let details = if has_any("defects") { members(failure, &["stage", "defects"]) } else { Vec::new() };
        Reply::of_call(FailedCall { kind, was_answered: has_any("transcript") }, details)
    }

    pub fn of_call(call: FailedCall, details: Vec<(&'static str, Json)>) -> Reply {
        let (status, words) = telling_of(call);
        Reply::detailed(status, &format!("{:?}", call.kind), words, details)
    }
}

/// Takes the transcript and the report out of every failure in a value, in a way that its schema still allows.
fn make_discreet(json: &mut Json, failures: &Failures) {
    let is_failure = json.get("_report").is_some();
    match json {
        Json::Array(items) => {
            items.make_mut().iter_mut().for_each(|item| deeper(|| make_discreet(item, failures)))
        }
        Json::Object(object) => {
            for (key, value) in object.make_mut() {
                let quoted = || failures.quoted_in(value.as_str()?);
                match key.as_str() {
                    "transcript" if is_failure => *value = Json::array([]),
                    "_report" | "message" if let Some(call) = quoted() => {
                        *value = Json::string(telling_of(call).1)
                    }
                    _ => deeper(|| make_discreet(value, failures)),
                }
            }
        }
        _ => {}
    }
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
