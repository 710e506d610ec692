//! How a call ended, in a form that can cross threads, and the exceptions for it.

use pyo3::prelude::*;
use sema_driver::{Function, Returned, is_failure};
use sema_schema::{Field, Type, TypeId, Types};
use sema_value::{Json, Value};
use sema_wire::{Failure, NoHooks, Options};

use crate::to_python::{self, Converter, Object};

pub enum Outcome {
    Value(TypeId, Json),
    /// The name of a `DecodeError` or a `SimulationFailed`, and its fields.
    Failed(String, Json),
    /// Any other `Err`: its report, and its value if that has a wire form.
    Error(String, Option<(TypeId, Json)>),
    Fault(String),
}

impl Outcome {
    pub fn returned(function: Function, value: &Value) -> Outcome {
        let types = function.types();
        let outcome = match function.returned(value) {
            Returned::Ok(ty, value) => {
                sema_wire::to_json(types, ty, value).map(|json| Outcome::Value(ty, json))
            }
            Returned::Err(ty, error) if is_failure(types, ty) => {
                sema_wire::to_json(types, ty, error).map(|json| Outcome::Failed(types.name(ty), json))
            }
            Returned::Err(ty, error) => Ok(Outcome::Error(
                function.report(ty, error),
                sema_wire::to_json(types, ty, error).ok().map(|json| (ty, json)),
            )),
        };
        outcome.unwrap_or_else(Outcome::Fault)
    }

    /// `blame` is a variant of the prelude's `Blame`.
    pub fn rejected(failure: &Failure, report: String, blame: &str) -> Outcome {
        let mut fields = failure.to_json(blame);
        if let Json::Object(members) = &mut fields {
            members.make_mut().push(("_report".into(), Json::string(report)));
            members
                .make_mut()
                .extend(failure.candidate.clone().map(|candidate| ("candidate".into(), candidate)));
        }
        Outcome::Failed("DecodeError".into(), fields)
    }

    /// A judge gave no score, so there is a kind and no defect.
    pub fn unjudged(failure: &sema_runtime::journal::Failure) -> Outcome {
        let fields = [
            ("kind", Json::string(format!("{:?}", failure.kind))),
            ("stage", Json::string("R3")),
            ("defects", Json::array([])),
            ("_report", Json::string(format!("the judge gave no score: {}", failure.message))),
        ];
        Outcome::Failed("DecodeError".into(), Json::object(fields))
    }

    /// The converter's types have to be [`unchecked`].
    pub fn into_python<'py>(self, converter: &Converter<'_, 'py>) -> Object<'py> {
        let py = converter.shapes.py();
        let value = |(ty, json): (TypeId, Json)| match sema_wire::parse_json(
            converter.types,
            ty,
            &json,
            Options::default(),
            &mut NoHooks,
        ) {
            Ok(decoded) => converter.value(ty, &decoded.value),
            Err(failure) => Err(raise(py, "Fault", (failure.report(&converter.types.name(ty), None),))),
        };
        match self {
            Outcome::Value(ty, json) => value((ty, json)),
            Outcome::Error(report, error) => {
                Err(raise(py, "ProgramError", (report, error.map(value).transpose()?)))
            }
            other => Err(other.into_error(py)),
        }
    }

    pub fn into_error(self, py: Python<'_>) -> PyErr {
        match self {
            Outcome::Failed(class, fields) => {
                to_python::json(py, &fields).map_or_else(|error| error, |fields| raise(py, &class, (fields,)))
            }
            Outcome::Error(message, _) | Outcome::Fault(message) => raise(py, "Fault", (message,)),
            Outcome::Value(..) => unreachable!("a value is no error"),
        }
    }
}

/// An exception of the package, by the name of its class.
pub fn raise<'py>(py: Python<'py>, class: &str, arguments: impl pyo3::call::PyCallArgs<'py>) -> PyErr {
    let made = py.import("sema._errors").and_then(|errors| errors.getattr(class)?.call1(arguments));
    made.map_or_else(|error| error, PyErr::from_value)
}

/// The types with no contracts, for reading back values that have met them already.
pub fn unchecked(types: &Types) -> Types {
    let clear =
        |fields: &mut [Field]| fields.iter_mut().for_each(|field| field.contract = Default::default());
    let mut bare = types.clone();
    for (id, _) in types.iter() {
        match &mut bare[id] {
            Type::Alias(alias) => alias.contract = Default::default(),
            Type::Enum(choice) => choice.variants.iter_mut().for_each(|variant| clear(&mut variant.fields)),
            Type::Struct(record) => {
                record.clauses.clear();
                clear(&mut record.fields);
            }
            _ => {}
        }
    }
    bare
}
