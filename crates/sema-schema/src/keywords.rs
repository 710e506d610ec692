//! The vocabulary of JSON Schema, for those who write schemas and those who read them.

use serde_json::{Map, Value};

use crate::{Bound, Constant, Type};

/// The version of the wire rules, at the root of a schema.
pub const ABI_KEY: &str = "x-sema-abi";
/// The rules that no keyword can say, each `{"rule": …}` with perhaps a `"why"`.
pub const RULES_KEY: &str = "x-sema-rules";
/// The normalizers that may change a value in its canonical form.
pub const NORMALIZERS_KEY: &str = "x-sema-normalizers";
/// The normalizers that read a value from another type.
pub const COERCIONS_KEY: &str = "x-sema-coercions";
/// At the root of an exported schema: a digest of each constant and function that its rules depend on.
pub const DEPENDS_KEY: &str = "x-sema-depends";

pub const DECIMAL_PATTERN: &str = r"^-?[0-9]+(\.[0-9]+)?$";
/// `"format": "duration"` would refuse a sign and a fraction of a second.
pub const DURATION_PATTERN: &str = "^-?P[0-9.WDTHMS]+$";
pub const INTEGER_KEY_PATTERN: &str = "^-?[0-9]+$";

pub(crate) type Schema = Map<String, Value>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Low,
    High,
}

impl Side {
    /// The inclusive keyword and the exclusive one.
    pub fn keywords(self) -> [&'static str; 2] {
        match self {
            Side::Low => ["minimum", "exclusiveMinimum"],
            Side::High => ["maximum", "exclusiveMaximum"],
        }
    }

    /// Whether the first limit, with its flag for "exclusive", shuts out numbers that the second lets in.
    pub fn is_tighter(self, first: (&Value, bool), second: (&Value, bool)) -> bool {
        let exact = |number: &Value| number.as_number().and_then(serde_json::Number::as_i128);
        let order = match (exact(first.0), exact(second.0)) {
            (Some(first), Some(second)) => first.cmp(&second),
            _ => first.0.as_f64().partial_cmp(&second.0.as_f64()).unwrap_or(std::cmp::Ordering::Equal),
        };
        let order = if self == Side::Low { order } else { order.reverse() };
        order.then(first.1.cmp(&second.1)).is_gt()
    }

    /// The limit that a schema has on this side, and whether it is exclusive.
    pub fn limit(self, schema: &Schema) -> Option<(&Value, bool)> {
        let [inclusive, exclusive] = self.keywords();
        schema.get(exclusive).map(|limit| (limit, true)).or_else(|| Some((schema.get(inclusive)?, false)))
    }
}

/// Keeps one bound a side, the tighter.
pub(crate) fn tighten(schema: &mut Schema, side: Side, bound: &Bound, ty: &Type) {
    let (limit, exclusive) = (constant(&bound.limit, ty), !bound.inclusive);
    if side.limit(schema).is_none_or(|known| side.is_tighter((&limit, exclusive), known)) {
        schema.shift_remove(side.keywords()[usize::from(!exclusive)]);
        schema.insert(side.keywords()[usize::from(exclusive)].into(), limit);
    }
}

/// A constant as a keyword's value in a place of type `ty`. A bound is a number, even that of a `Decimal`.
pub(crate) fn constant(constant: &Constant, ty: &Type) -> Value {
    match constant {
        Constant::Decimal(number) => number.to_string().parse().unwrap_or_default(),
        other => other.to_json(*ty == Type::F32),
    }
}

pub(crate) fn keywords(object: Value) -> Schema {
    if let Value::Object(keywords) = object { keywords } else { Schema::new() }
}

pub(crate) fn with(mut schema: Schema, key: &str, value: impl Into<Value>) -> Schema {
    schema.insert(key.into(), value.into());
    schema
}

pub(crate) fn typed(name: &str) -> Schema {
    with(Schema::new(), "type", name)
}

pub(crate) fn reference(target: String) -> Schema {
    with(Schema::new(), "$ref", target)
}

pub(crate) fn any_of(branches: Vec<Schema>) -> Schema {
    with(Schema::new(), "anyOf", branches)
}

pub(crate) fn or_null(schema: Schema) -> Schema {
    any_of(vec![schema, typed("null")])
}

pub(crate) fn closed_object(properties: Schema, required: Vec<&str>) -> Schema {
    let schema = with(with(typed("object"), "properties", properties), "required", required);
    with(schema, "additionalProperties", false)
}

pub(crate) fn exact_array(items: Vec<Value>) -> Schema {
    let (length, mut schema) = (items.len(), typed("array"));
    insert_list(&mut schema, "prefixItems", items);
    with(with(schema, "minItems", length), "maxItems", length)
}

pub(crate) fn described(sentences: impl IntoIterator<Item = impl AsRef<str>>) -> Schema {
    let text = crate::words::sentences(sentences);
    if text.is_empty() { Schema::new() } else { with(Schema::new(), "description", text) }
}

pub(crate) fn insert_list(schema: &mut Schema, key: &str, items: Vec<Value>) {
    if !items.is_empty() {
        schema.insert(key.into(), items.into());
    }
}
