//! Sema values as Python objects.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyInt, PyList, PySet, PyString, PyTuple, PyType};
use sema_schema::{Field, Type, TypeId, Types};
use sema_value::{Json, Value, deeper};

use crate::shape::Shape;

pub type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// A float keeps this many digits of any number.
const FLOAT_DIGITS: usize = 17;

macro_rules! imported {
    ($py:expr, $module:literal, $name:literal) => {{
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        CLASS.import($py, $module, $name)?
    }};
}

pub struct Converter<'a, 'py> {
    pub types: &'a Types,
    /// By type: for a struct its [`Shape`], and for an enum a tuple with a shape or a member for each variant.
    /// Python owns this table, so that its collector can see the classes.
    pub shapes: &'a Bound<'py, PyList>,
}

impl<'py> Converter<'_, 'py> {
    pub fn value(&self, ty: TypeId, value: &Value) -> Object<'py> {
        let py = self.shapes.py();
        match value {
            Value::Unit | Value::Nothing(_) => Ok(py.None().into_bound(py)),
            Value::Str(text) => Ok(PyString::new(py, text).into_any()),
            Value::Bool(flag) => flag.into_bound_py_any(py),
            Value::Int(number) => number.into_bound_py_any(py),
            Value::UInt(number) => number.into_bound_py_any(py),
            Value::Float(number) => number.into_bound_py_any(py),
            Value::Decimal(number) => {
                let mut digits = String::with_capacity(32);
                sema_wire::write_decimal(*number, &mut digits);
                decimal(py, &digits)
            }
            Value::Date(date) => {
                imported!(py, "datetime", "date").call1((date.year(), date.month(), date.day()))
            }
            Value::DateTime(moment) => imported!(py, "datetime", "datetime")
                .call_method1(intern!(py, "fromisoformat"), (moment.to_string(),)),
            Value::Duration(span) => {
                imported!(py, "datetime", "timedelta").call1((0, span.as_secs(), span.subsec_micros()))
            }
            Value::Json(tree) => json(py, tree),
            _ => deeper(|| self.container(ty, value)),
        }
    }

    fn container(&self, ty: TypeId, value: &Value) -> Object<'py> {
        let py = self.shapes.py();
        let shape = || self.shapes.get_item(ty.0 as usize);
        let each = |ty: TypeId, items: &mut dyn Iterator<Item = &Value>| {
            items.map(|item| self.value(ty, item)).collect::<PyResult<Vec<_>>>()
        };
        match (&self.types[ty], value) {
            (Type::Alias(alias), _) => self.container(alias.base, value),
            (Type::Option(inner), _) => self.container(*inner, value),
            (Type::Struct(record), Value::Record(values)) => self.instance(&shape()?, &record.fields, values),
            (Type::Enum(_), Value::Tag(tag)) => shape()?.cast::<PyTuple>()?.get_item(*tag as usize),
            (Type::Enum(choice), Value::Variant(tag, values)) => self.instance(
                &shape()?.cast::<PyTuple>()?.get_item(*tag as usize)?,
                &choice.variants[*tag as usize].fields,
                values,
            ),
            (Type::List(item), Value::List(items)) => {
                Ok(PyList::new(py, each(*item, &mut items.iter())?)?.into_any())
            }
            (Type::Set(member), Value::Set(members)) => {
                let set = PySet::new(py, each(*member, &mut members.iter())?)?;
                if set.len() < members.len() {
                    let problem =
                        "a set has members that Python cannot tell apart, such as times within a microsecond";
                    return Err(pyo3::exceptions::PyValueError::new_err(problem));
                }
                Ok(set.into_any())
            }
            (Type::Tuple(types), Value::Record(items)) => {
                let items = types.iter().zip(items.iter()).map(|(ty, item)| self.value(*ty, item));
                Ok(PyTuple::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any())
            }
            (Type::Dict(key_type, value_type), Value::Dict(entries)) => {
                let dict = PyDict::new(py);
                for (key, value) in entries.iter() {
                    dict.set_item(self.value(*key_type, key)?, self.value(*value_type, value)?)?;
                }
                Ok(dict.into_any())
            }
            _ => Err(PyTypeError::new_err(format!("a `{}` has no Python form", self.types.name(ty)))),
        }
    }

    fn instance(&self, shape: &Bound<'py, PyAny>, fields: &[Field], values: &[Value]) -> Object<'py> {
        let values = fields.iter().zip(values).map(|(field, value)| self.value(field.ty, value));
        shape.cast::<Shape>()?.get().instance(shape.py(), values)
    }
}

fn decimal<'py>(py: Python<'py>, text: &str) -> Object<'py> {
    imported!(py, "decimal", "Decimal").call1((text,))
}

/// As `json.loads` gives it, except that a number that no float can hold is a `Decimal`.
pub fn json<'py>(py: Python<'py>, tree: &Json) -> Object<'py> {
    match tree {
        Json::Null => Ok(py.None().into_bound(py)),
        Json::Bool(flag) => flag.into_bound_py_any(py),
        Json::String(text) => text.as_str().into_bound_py_any(py),
        Json::Number(text) if !text.contains(['.', 'e', 'E']) => match text.parse::<i64>() {
            Ok(number) => number.into_bound_py_any(py),
            Err(_) => py.get_type::<PyInt>().call1((text.as_str(),)),
        },
        Json::Number(text) => {
            let digits = text.split(['e', 'E']).next().unwrap_or_default().trim_matches(['-', '0', '.']);
            let count = digits.bytes().filter(u8::is_ascii_digit).count();
            match text.parse::<f64>() {
                Ok(number) if count == 0 || count <= FLOAT_DIGITS && number.is_normal() => {
                    number.into_bound_py_any(py)
                }
                _ => decimal(py, text),
            }
        }
        Json::Array(items) => deeper(|| {
            Ok(PyList::new(py, items.iter().map(|item| json(py, item)).collect::<PyResult<Vec<_>>>()?)?
                .into_any())
        }),
        Json::Object(members) => deeper(|| {
            let dict = PyDict::new(py);
            for (key, value) in members.iter() {
                dict.set_item(key.as_str(), json(py, value)?)?;
            }
            Ok(dict.into_any())
        }),
    }
}
