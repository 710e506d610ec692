//! Contracts on a value that a program built, as `try_new` needs them.

use sema_schema::{Field, Type, TypeId, Types};
use sema_value::{Record, Value, deeper};

use super::Builder;
use super::contract::{Chain, core};
use super::records::{BROKEN, is_broken, key_of};
use crate::{Extra, Failure, Hooks, Segment};

/// Applies to a value, at any depth, the normalizers from its own type, the rules and the invariants.
pub fn validate(
    types: &Types,
    ty: TypeId,
    value: Value,
    hooks: &mut dyn Hooks,
) -> Result<Value, Box<Failure>> {
    let mut builder = Builder::new(types, ty, Extra::Deny, hooks);
    let checked = builder.check(ty, None, &value);
    builder.finish(checked).map(|decoded| decoded.value).map_err(|mut failure| {
        failure.candidate = crate::to_json(types, ty, &value).ok();
        failure
    })
}

impl Builder<'_> {
    fn check(&mut self, ty: TypeId, field: Option<&Field>, original: &Value) -> Option<Value> {
        if matches!(original, Value::Nothing(_)) {
            return Some(original.clone());
        }
        let inner = core(self.types, ty).0;
        let value = deeper(|| self.check_parts(inner, original))?;
        self.check_whole(ty, field, value, original)
    }

    /// A default's parts were checked as it was computed, and its field's own contract was not.
    pub(super) fn check_default(&mut self, field: &Field, value: Value) -> Option<Value> {
        if field.contract.rules.is_empty() && field.contract.normalizers.is_empty() {
            return Some(value);
        }
        let before = self.found.defects.len();
        let checked =
            self.at(key_of(field), |this| this.check_whole(field.ty, Some(field), value.clone(), &value));
        for (_, defect) in &mut self.found.defects[before..] {
            defect.message.insert_str(0, "the field is missing and its default is refused: ");
        }
        checked
    }

    fn check_whole(
        &mut self,
        ty: TypeId,
        field: Option<&Field>,
        value: Value,
        original: &Value,
    ) -> Option<Value> {
        let (types, inner) = (self.types, core(self.types, ty).0);
        let chain = Chain::of(types, ty, field);
        let before = self.found.defects.len();
        let value = self.run_chain(&chain.own, inner, value, None);
        let value = value.and_then(|value| self.refine(ty, field, value, None, !chain.own.is_empty()));
        for (_, defect) in &mut self.found.defects[before..] {
            defect.raw = crate::to_json(types, ty, original).ok();
        }
        value
    }

    fn check_parts(&mut self, ty: TypeId, value: &Value) -> Option<Value> {
        let types = self.types;
        let each = std::iter::repeat;
        match (&types[ty], value) {
            (Type::Struct(record), Value::Record(fields)) => {
                let fields = self.check_fields(&record.fields, fields);
                self.constrain(ty, record, fields, None)
            }
            (Type::Enum(choice), Value::Variant(tag, fields)) => {
                let variant = &choice.variants[*tag as usize];
                let name = Segment::Key(variant.wire_name.clone());
                let fields = self.at(name, |this| this.check_fields(&variant.fields, fields));
                (!fields.iter().any(is_broken)).then(|| Value::Variant(*tag, fields))
            }
            (Type::Tuple(types), Value::Record(items)) => {
                self.check_items(types.iter().zip(items.iter())).map(Value::record)
            }
            (Type::List(ty), Value::List(items)) => {
                self.check_items(each(ty).zip(items.iter())).map(Value::list)
            }
            (Type::Set(ty), Value::Set(members)) => {
                Some(Value::Set(self.check_items(each(ty).zip(members.iter()))?.into_iter().collect()))
            }
            (Type::Dict(key_type, value_type), Value::Dict(entries)) => {
                let check = |(key, value): (&Value, &Value)| {
                    let name =
                        Segment::Key(crate::write::key_text(types, *key_type, key).unwrap_or_default());
                    self.check(*key_type, None, key)
                        .zip(self.at(name, |this| this.check(*value_type, None, value)))
                };
                let entries: Vec<_> = entries.iter().map(check).collect();
                entries.into_iter().collect::<Option<_>>().map(Value::Dict)
            }
            _ => Some(value.clone()),
        }
    }

    fn check_fields(&mut self, fields: &[Field], values: &[Value]) -> Record {
        let check = |(field, value): (&Field, &Value)| {
            self.at(key_of(field), |this| this.check(field.ty, Some(field), value)).unwrap_or(BROKEN)
        };
        fields.iter().zip(values).map(check).collect()
    }

    fn check_items<'v>(
        &mut self,
        items: impl Iterator<Item = (&'v TypeId, &'v Value)>,
    ) -> Option<Vec<Value>> {
        let check = |(index, (ty, item)): (usize, (&TypeId, &Value))| {
            self.at(Segment::Index(index), |this| this.check(*ty, None, item))
        };
        let items: Vec<Option<Value>> = items.enumerate().map(check).collect();
        items.into_iter().collect()
    }
}
