//! Python objects as JSON in a type's wire names. Whether they fit the type is for the ladder to say.

use std::sync::Arc;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use sema_schema::{Alias, Contract, Enum, Field, HookId, IntType, Normalizer, Type, TypeId, Types};
use sema_value::{Json, Media, Str, Value, deeper};
use sema_wire::Hooks;

/// Turns a place in [`Reader::media`] into that file.
const MEDIA_HOOK: HookId = HookId(u32::MAX);

type MediaType = fn(&[u8]) -> Option<&'static str>;

pub struct Reader<'t> {
    pub types: &'t Types,
    /// An `Image` or a `Pdf` has no JSON, so the JSON holds its place in this list.
    pub media: Vec<Arc<Media>>,
}

/// What the type says of an object.
#[derive(Clone, Copy)]
enum Guide<'t> {
    Type(&'t Type),
    Fields(&'t [Field]),
}

const ANY: Guide = Guide::Type(&Type::Json);

impl<'t> Reader<'t> {
    pub fn read(&mut self, ty: TypeId, object: &Bound<PyAny>) -> PyResult<Json> {
        self.value(self.guide(ty), object, 0)
    }

    fn guide(&self, ty: TypeId) -> Guide<'t> {
        match self.types.base(ty) {
            Type::Option(inner) => self.guide(*inner),
            Type::Struct(record) => Guide::Fields(&record.fields),
            other => Guide::Type(other),
        }
    }

    fn value(&mut self, guide: Guide<'t>, object: &Bound<PyAny>, depth: usize) -> PyResult<Json> {
        if object.is_none() {
            Ok(Json::Null)
        } else if let Guide::Type(Type::Opaque(name)) = guide {
            self.file(name, object)
        } else if let Ok(text) = object.cast::<PyString>() {
            Ok(Json::string(text.to_str()?))
        } else if let Ok(flag) = object.cast::<PyBool>() {
            Ok(Json::Bool(flag.is_true()))
        } else if object.is_exact_instance_of::<PyInt>() {
            Ok(Json::Number(object.str()?.to_str()?.into()))
        } else if let Ok(number) = object.cast::<PyFloat>() {
            let mut text = String::new();
            // The shortest form of a large float ends in zeros, which an integer parameter would take literally.
            if (2f64.powi(53)..=2f64.powi(64)).contains(&number.value().abs()) {
                text = format!("{:.1}", number.value());
            } else {
                sema_wire::write_float(number.value(), &mut text);
            }
            let finite = number.value().is_finite().then(|| Json::Number(text.as_str().into()));
            finite.ok_or_else(|| {
                PyValueError::new_err(format!(
                    "cannot pass {text} to Sema: only finite numbers have a wire form"
                ))
            })
        } else if depth > 2 * sema_wire::MAX_DEPTH {
            Err(PyValueError::new_err(
                "cannot pass this value to Sema: it is nested too deeply, or contains itself",
            ))
        } else {
            deeper(|| self.compound(guide, object, depth + 1))
        }
    }

    fn compound(&mut self, guide: Guide<'t>, object: &Bound<PyAny>, depth: usize) -> PyResult<Json> {
        if let Ok(dict) = object.cast::<PyDict>() {
            let member = |entry: Bound<PyAny>| {
                let (key, value): (Bound<PyAny>, Bound<PyAny>) = entry.extract()?;
                let key = match self.value(ANY, &key, depth)? {
                    Json::String(text) | Json::Number(text) => text,
                    _ => {
                        return Err(PyTypeError::new_err(format!(
                            "cannot pass {} to Sema as a key",
                            key.repr()?
                        )));
                    }
                };
                let (key, guide) = self.member(guide, key);
                Ok((key, self.value(guide, &value, depth)?))
            };
            return Ok(Json::object(dict.items().iter().map(member).collect::<PyResult<Vec<_>>>()?));
        }
        if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
            let item = |(index, item): (usize, PyResult<Bound<PyAny>>)| {
                let guide = match guide {
                    Guide::Type(Type::List(ty) | Type::Set(ty)) => self.guide(*ty),
                    Guide::Type(Type::Tuple(types)) if index < types.len() => self.guide(types[index]),
                    _ => ANY,
                };
                self.value(guide, &item?, depth)
            };
            return Ok(Json::array(object.try_iter()?.enumerate().map(item).collect::<PyResult<Vec<_>>>()?));
        }
        let py = object.py();
        if object.is_instance(&py.import("decimal")?.getattr("Decimal")?)? {
            let text: Str = object.str()?.to_str()?.into();
            return match guide {
                _ if !object.call_method0("is_finite")?.is_truthy()? => {
                    self.value(guide, &object.call_method0("__float__")?, depth)
                }
                Guide::Type(Type::Decimal) => Ok(Json::String(text)),
                _ => Ok(Json::Number(text)),
            };
        }
        self.value(guide, &py.import("sema._values")?.call_method1("simpler", (object,))?, depth)
    }

    /// A key's wire name, and the guide to its value. Python speaks of a field by its own name.
    fn member(&self, guide: Guide<'t>, key: Str) -> (Str, Guide<'t>) {
        let is = |name: &str| {
            key == name || key.strip_suffix('_') == Some(name) && sema_driver::python_name(name) == *key
        };
        let known = match guide {
            Guide::Fields(fields) => (fields.iter().find(|field| is(&field.name)))
                .or_else(|| fields.iter().find(|field| sema_wire::loose_eq(&field.wire_name, &key)))
                .map(|field| {
                    (
                        if is(&field.name) { field.wire_name.clone() } else { key.clone() },
                        self.guide(field.ty),
                    )
                }),
            Guide::Type(Type::Enum(Enum { variants, .. })) => (variants.iter())
                .find(|variant| is(&variant.name) || variant.wire_name == key)
                .map(|variant| (variant.wire_name.clone(), Guide::Fields(&variant.fields))),
            Guide::Type(Type::Dict(_, value)) => Some((key.clone(), self.guide(*value))),
            Guide::Type(_) => None,
        };
        known.unwrap_or((key, ANY))
    }

    fn file(&mut self, kind: &str, object: &Bound<PyAny>) -> PyResult<Json> {
        let (media_type, wanted): (MediaType, _) = match kind {
            "Image" => (sema_runtime::image_type, "a PNG, JPEG, GIF or WebP image"),
            "Pdf" => (sema_runtime::pdf_type, "a PDF"),
            _ => return Err(PyTypeError::new_err(format!("a `{kind}` cannot be passed from Python"))),
        };
        let (name, bytes): (String, Vec<u8>) =
            object.py().import("sema._values")?.call_method1("contents", (object,))?.extract()?;
        let mime = media_type(&bytes)
            .ok_or_else(|| PyValueError::new_err(format!("{name} is not {wanted}")))?
            .into();
        self.media.push(Arc::new(Media { name, mime, bytes }));
        Ok(Json::Number((self.media.len() - 1).to_string().into()))
    }
}

/// The types, with each one that has no wire form read from a place in a list of files.
pub fn with_media(types: &Types) -> Types {
    let mut changed = types.clone();
    let from = changed.add(Type::Int(IntType::I64));
    for (id, ty) in types.iter() {
        if let Type::Opaque(name) = ty {
            let to = changed.add(ty.clone());
            let normalizers = vec![Normalizer { name: name.clone(), from, to, hook: MEDIA_HOOK }];
            changed[id] = Type::Alias(Alias {
                name: name.clone(),
                base: to,
                contract: Contract { normalizers, ..Contract::default() },
            });
        }
    }
    changed
}

/// The hooks of the types that [`with_media`] gives.
pub struct MediaHooks<'a, H>(pub H, pub &'a [Arc<Media>]);

impl<H: Hooks> Hooks for MediaHooks<'_, H> {
    fn call(&mut self, hook: HookId, arguments: &[Value]) -> Result<Value, String> {
        if hook != MEDIA_HOOK {
            return self.0.call(hook, arguments);
        }
        let file =
            arguments[0].as_int().and_then(|place| self.1.get(place as usize)).ok_or("no file was given")?;
        Ok(Value::ok(Value::Media(file.clone())))
    }
}
