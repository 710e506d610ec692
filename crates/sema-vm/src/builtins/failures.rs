//! The values of `stdlib/prelude/failures.sema`, whose fields and variants are in the order used here.

use sema_value::{Json, Value};
use sema_wire::{Defect, Failure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    Model,
    Input,
    Caller,
}

/// A `Defect`.
pub fn defect_value(defect: &Defect, blame: Blame) -> Value {
    Value::record([
        Value::Tag(defect.stage as u32),
        Value::str(defect.path.to_string()),
        Value::str(defect.message.as_str()),
        Value::option(defect.descriptor.clone().map(Value::Str)),
        optional_json(&defect.raw),
        optional_json(&defect.normalized),
        Value::Tag(blame as u32),
    ])
}

/// What the model calls behind a failure came to. The default is that of `parse`, which makes none.
pub struct Attempts {
    /// A `FailureKind`.
    pub kind: Value,
    /// A `list[Round]`.
    pub transcript: Value,
    /// A `Usage`.
    pub usage: Value,
}

impl Default for Attempts {
    fn default() -> Attempts {
        let usage = Value::record([0; 3].map(Value::Int));
        Attempts { kind: Value::Tag(0), transcript: Value::list([]), usage }
    }
}

/// A `DecodeError` or a `SimulationFailed`, which have the same fields.
pub fn failure_value(failure: &Failure, blame: Blame, attempts: Attempts, report: &str) -> Value {
    Value::record([
        attempts.kind,
        Value::Tag(failure.stage() as u32),
        Value::list(failure.defects.iter().map(|defect| defect_value(defect, blame))),
        optional_json(&failure.candidate),
        attempts.transcript,
        attempts.usage,
        Value::str(report),
    ])
}

fn optional_json(json: &Option<Json>) -> Value {
    Value::option(json.clone().map(Value::json))
}
