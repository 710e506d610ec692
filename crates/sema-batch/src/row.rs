//! What becomes of one row, and its line of output.

use sema_driver::{Function, Returned, is_failure};
use sema_runtime::{Ended, Failures, Stop, journal};
use sema_schema::{Type, TypeId};
use sema_value::{Json, Value};

/// Why a row has no value.
pub struct Failure {
    /// A `FailureKind`, or `BadRow`, `Error` or `Fault`.
    pub kind: String,
    pub message: String,
    /// Whether the next run of the command tries the row again.
    pub is_transient: bool,
    details: Vec<(&'static str, Json)>,
}

/// The value's JSON, or the failure.
pub(crate) type Outcome = Result<String, Failure>;

impl Failure {
    fn new(kind: &str, message: String) -> Failure {
        Failure { kind: kind.into(), message, is_transient: false, details: Vec::new() }
    }

    pub(crate) fn unreadable(line: u64, message: String) -> Failure {
        Failure {
            details: vec![("line", Json::Number(line.to_string().into()))],
            ..Failure::new("BadRow", message)
        }
    }

    pub(crate) fn unfit(line: u64, function: Function, failure: &sema_wire::Failure) -> Failure {
        let defects = sema_wire::report(&failure.defects, failure.more, None);
        let message = format!("line {line} does not fit `{}`\n{defects}", function.export.name);
        Failure::unreadable(line, message).with(&failure.to_json("Input"), &["stage", "defects"])
    }

    /// The judge of an argument gave no score.
    pub(crate) fn unjudged(failure: journal::Failure) -> Failure {
        let journal::Failure { kind, message } = failure;
        Failure { is_transient: kind.is_transient(), ..Failure::new(&format!("{kind:?}"), message) }
    }

    fn with(mut self, object: &Json, keys: &[&'static str]) -> Failure {
        self.details.extend(keys.iter().filter_map(|key| Some((*key, object.get(key)?.clone()))));
        self
    }

    fn of_error(function: Function, ty: TypeId, error: &Value) -> Failure {
        let failure = Failure::new("Error", function.report(ty, error));
        let Ok(json) = sema_wire::to_json(function.types(), ty, error) else { return failure };
        let kind = json.get("kind").and_then(Json::as_str).filter(|_| is_failure(function.types(), ty));
        match (function.types().base(ty), kind) {
            (_, Some(kind)) => {
                Failure { kind: kind.into(), ..failure }.with(&json, &["stage", "defects", "candidate"])
            }
            (Type::Struct(declared), _) if declared.name == "Error" => failure,
            _ => Failure { details: vec![("value", json)], ..failure },
        }
    }

    /// An error or a fault that quotes a failed model call is of that call's kind. One that only follows an outage
    /// keeps its own kind, but is worth another try too.
    fn after(mut self, failures: &Failures) -> Failure {
        self.is_transient |= failures.any_is_transient();
        if let Some(call) = failures.quoted_in(&self.message) {
            self.kind = format!("{:?}", call.kind);
        }
        self
    }

    fn to_json(&self) -> Json {
        let text =
            [("kind", Json::string(self.kind.as_str())), ("message", Json::string(self.message.trim_end()))];
        let transient = self.is_transient.then_some(("transient", Json::Bool(true)));
        Json::object(text.into_iter().chain(transient).chain(self.details.iter().cloned()))
    }
}

/// `Err` is for what ends the whole batch.
pub(crate) fn outcome(function: Function, ended: Ended) -> Result<Outcome, Stop> {
    let outcome = match ended.result {
        Ok(value) => match function.returned(&value) {
            Returned::Ok(ty, value) => {
                sema_wire::serialize(function.types(), ty, value, sema_wire::Format::Json)
                    .map_err(|why| Failure::new("Fault", why))
            }
            Returned::Err(ty, error) => Err(Failure::of_error(function, ty, error)),
        },
        Err(Stop::Fault(fault)) => Err(Failure::new("Fault", fault.to_string())),
        Err(stop @ Stop::TimedOut(_)) => {
            Err(Failure { is_transient: true, ..Failure::new("TimedOut", stop.to_string()) })
        }
        Err(stop) => return Err(stop),
    };
    Ok(outcome.map_err(|failure| failure.after(&ended.failures)))
}

pub(crate) fn line(number: u64, outcome: &Outcome) -> String {
    match outcome {
        Ok(value) => format!("{{\"row\":{number},\"ok\":{value}}}\n"),
        Err(failure) => format!("{{\"row\":{number},\"error\":{}}}\n", failure.to_json()),
    }
}
