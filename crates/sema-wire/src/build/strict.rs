//! Clean JSON straight into typed values, in one pass. It gives up at the first thing that needs a fix or is a
//! defect, and says nothing about why: the tolerant reader and the builder then go over the text again.
//!
//! Each value is written where it will stay. Returning it through every level took a quarter of the time.

use std::borrow::Cow;

use sema_schema::{Enum, Field, IntType, Members, Type, TypeId, VALUE_KEY};
use sema_value::{Dict, List, Record, Set, Value, plain_run};

use super::Builder;
use super::contract::{core, normalizes};
use super::leaves::{from_number, from_text};
use super::records::{ABSENT, is_absent, key_of};
use crate::read;
use crate::scalar::{int_value, number_length};
use crate::tape::{Kind, Tape};
use crate::{Decoded, Extra, FixKind, Segment};

/// Anything deeper goes the other way, which grows the stack as it needs to.
const MAX_DEPTH: usize = 64;

struct Strict<'a, 't> {
    builder: Builder<'a>,
    text: &'t str,
    at: usize,
}

pub(crate) fn read_strictly(builder: Builder, text: &str, wrapped: bool) -> Option<Decoded> {
    let root = builder.root;
    let mut reader = Strict { builder, text, at: 0 };
    if wrapped {
        reader.eat(b'{')?;
        reader.key().filter(|key| key == VALUE_KEY)?;
    }
    let mut value = ABSENT;
    reader.slot(root, None, &mut value)?;
    if wrapped {
        reader.eat(b'}')?;
    }
    if reader.peek().is_some() {
        return None;
    }
    reader.builder.finish(Some(value)).ok()
}

impl<'t> Strict<'_, 't> {
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.text.as_bytes().get(self.at)?;
            if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    #[inline(always)]
    fn word(&mut self, word: &str, value: Value) -> Option<Value> {
        self.text.as_bytes()[self.at..].starts_with(word.as_bytes()).then(|| self.at += word.len())?;
        Some(value)
    }

    /// Whether another item follows, having taken the comma or the closing bracket.
    #[inline(always)]
    fn more(&mut self, close: u8) -> Option<bool> {
        let byte = self.peek()?;
        self.at += 1;
        if byte == b',' { Some(true) } else { (byte == close).then_some(false) }
    }

    /// Whether the container that starts here has any item, having taken its opening bracket.
    #[inline(always)]
    fn enter(&mut self, open: u8, close: u8) -> Option<bool> {
        self.eat(open).filter(|_| self.builder.path.0.len() < MAX_DEPTH)?;
        Some(self.eat(close).is_none())
    }

    #[inline(always)]
    fn string(&mut self) -> Option<Cow<'t, str>> {
        self.eat(b'"')?;
        let start = self.at;
        let end = start + plain_run(&self.text.as_bytes()[start..]);
        if self.text.as_bytes().get(end) == Some(&b'"') {
            self.at = end + 1;
            return self.text.get(start..end).map(Cow::Borrowed);
        }
        let (text, end) = read::strict_string(self.text, start)?;
        self.at = end;
        Some(Cow::Owned(text))
    }

    #[inline(always)]
    fn key(&mut self) -> Option<Cow<'t, str>> {
        let key = self.string()?;
        self.eat(b':')?;
        Some(key)
    }

    #[inline]
    fn number(&mut self, ty: &Type) -> Option<Value> {
        let start = self.at;
        self.at += number_length(&self.text.as_bytes()[start..])?;
        from_number(ty, self.text.get(start..self.at)?)?.ok()
    }

    /// A point or an exponent is left unread, and so ends the pass.
    #[inline(always)]
    fn integer(&mut self, int: IntType) -> Option<Value> {
        let bytes = self.text.as_bytes();
        let negative = self.peek()? == b'-';
        let start = self.at + usize::from(negative);
        let (mut end, mut sum) = (start, 0u64);
        while let Some(digit @ b'0'..=b'9') = bytes.get(end) {
            sum = sum.checked_mul(10)?.checked_add(u64::from(digit - b'0'))?;
            end += 1;
        }
        if end == start || end > start + 1 && bytes[start] == b'0' {
            return None;
        }
        self.at = end;
        int_value(int, if negative { -i128::from(sum) } else { i128::from(sum) })
    }

    /// A value, below `segment`. Only containers record paths, so a scalar does not pay for one.
    #[inline(always)]
    fn part(
        &mut self,
        ty: TypeId,
        field: Option<&Field>,
        segment: impl FnOnce() -> Segment,
        into: &mut Value,
    ) -> Option<()> {
        let is_container = matches!(self.peek()?, b'{' | b'[');
        if is_container {
            self.builder.path.0.push(segment());
        }
        self.slot(ty, field, into)?;
        if is_container {
            self.builder.path.0.pop();
        }
        Some(())
    }

    #[inline(always)]
    fn slot(&mut self, ty: TypeId, field: Option<&Field>, into: &mut Value) -> Option<()> {
        let has_contract =
            field.is_some_and(|it| !it.contract.rules.is_empty() || !it.contract.normalizers.is_empty());
        if has_contract || matches!(self.builder.types[ty], Type::Alias(_) | Type::Option(_)) {
            return self.slot_with_contract(ty, field, into);
        }
        self.bare(ty, into)
    }

    fn slot_with_contract(&mut self, ty: TypeId, field: Option<&Field>, into: &mut Value) -> Option<()> {
        let (inner, optional) = core(self.builder.types, ty);
        if optional && self.peek()? == b'n' {
            return put(into, self.word("null", Value::NONE)?);
        }
        if normalizes(self.builder.types, ty, field) {
            return put(into, self.by_tape(ty, field)?);
        }
        self.bare(inner, into)?;
        let rules = field.map_or(&[][..], |field| &field.contract.rules);
        self.builder.broken_rule(ty, rules, into).is_none().then_some(())
    }

    #[inline(always)]
    fn bare(&mut self, id: TypeId, into: &mut Value) -> Option<()> {
        match &self.builder.types[id] {
            Type::Str => put(into, Value::str(&*self.string()?)),
            Type::Int(int) => put(into, self.integer(*int)?),
            Type::Bool if self.peek()? == b't' => put(into, self.word("true", Value::Bool(true))?),
            Type::Bool => put(into, self.word("false", Value::Bool(false))?),
            ty @ (Type::F32 | Type::F64 | Type::Decimal | Type::Date | Type::DateTime | Type::Duration) => {
                self.scalar(ty, into)
            }
            Type::Struct(record) if record.clauses.is_empty() => {
                put(into, Value::Record(self.fields(&record.fields)?))
            }
            Type::Enum(choice) => self.variant(choice, into),
            _ => put(into, self.other(id)?),
        }
    }

    fn scalar(&mut self, ty: &Type, into: &mut Value) -> Option<()> {
        match (ty, self.peek()?) {
            (Type::Decimal, b'"') => put(into, Value::Decimal(crate::parse_decimal(&self.string()?).ok()?)),
            (_, b'"') => put(into, from_text(ty, &self.string()?)?.ok()?),
            _ => put(into, self.number(ty)?),
        }
    }

    #[inline(never)]
    fn other(&mut self, id: TypeId) -> Option<Value> {
        match &self.builder.types[id] {
            Type::Unit => self.peek().and_then(|_| self.word("null", Value::Unit)),
            Type::Struct(record) => {
                let fields = self.fields(&record.fields)?;
                self.builder
                    .constrain(id, record, fields, None)
                    .filter(|_| self.builder.found.defects.is_empty())
            }
            Type::List(item) => Some(Value::List(List::new(self.items(|_| Some(*item))?))),
            Type::Tuple(types) => {
                let items = self.items(|index| types.get(index).copied())?;
                (items.len() == types.len()).then(|| Value::record(items))
            }
            Type::Set(member) => {
                let items = self.items(|_| Some(*member))?;
                let count = items.len();
                Some(items.into_iter().collect::<Set>()).filter(|set| set.len() == count).map(Value::Set)
            }
            Type::Dict(key, value) => self.dict(*key, *value),
            _ => self.by_tape(id, None),
        }
    }

    /// For a value whose kind the type does not settle.
    fn by_tape(&mut self, ty: TypeId, field: Option<&Field>) -> Option<Value> {
        let tape = self.tape()?;
        self.builder.slot(ty, field, tape.root())
    }

    fn tape(&mut self) -> Option<Tape<'t>> {
        self.peek()?;
        let tape = read::strict_value(self.text, self.at, self.builder.path.0.len())?;
        self.at = tape.root().span().end;
        Some(tape)
    }

    /// Takes the key that is `name` written with no escapes, if that comes next.
    #[inline(always)]
    fn key_is(&mut self, name: &[u8]) -> bool {
        let Some([b'"', rest @ ..]) = self.peek().map(|_| &self.text.as_bytes()[self.at..]) else {
            return false;
        };
        let is_next = plain_run(rest) == name.len()
            && rest.get(name.len()..name.len() + 2) == Some(b"\":")
            && rest.iter().zip(name).all(|(a, b)| a == b);
        self.at += if is_next { name.len() + 3 } else { 0 };
        is_next
    }

    fn fields(&mut self, fields: &Members<Field>) -> Option<Record> {
        let mut more = self.enter(b'{', b'}')?;
        let mut record: Record = fields.iter().map(|_| ABSENT).collect();
        let values = record.make_mut();
        let (mut next, mut given) = (0, 0);
        while more {
            let in_order = fields.get(next).is_some_and(|field| self.key_is(field.wire_name.as_bytes()));
            if let Some(index) = if in_order { Some(next) } else { self.other_key(fields)? } {
                let (field, into) =
                    (&fields[index], Some(&mut values[index]).filter(|value| is_absent(value))?);
                self.part(field.ty, Some(field), || key_of(field), into)?;
                (next, given) = (index + 1, given + 1);
            }
            more = self.more(b'}')?;
        }
        if given < fields.len() {
            for (field, value) in fields.iter().zip(values).filter(|(_, value)| is_absent(value)) {
                *value = self.builder.left_out(field, None)?;
            }
        }
        Some(record)
    }

    /// The field whose key comes next, or `Some(None)` having skipped a member that is to be ignored.
    #[inline(never)]
    fn other_key(&mut self, fields: &Members<Field>) -> Option<Option<usize>> {
        let start = self.peek().map(|_| self.at)?;
        let key = self.key()?;
        if let Some(index) = fields.find_exact(&key) {
            return Some(Some(index));
        }
        if self.builder.extra == Extra::Deny || fields.find(&key).is_some() {
            return None;
        }
        self.builder.found.fixes.add(FixKind::IgnoredField, start);
        self.tape().map(|_| None)
    }

    fn variant(&mut self, choice: &Enum, into: &mut Value) -> Option<()> {
        if self.peek()? == b'"' {
            let tag = choice
                .variants
                .find_exact(&self.string()?)
                .filter(|tag| choice.variants[*tag].fields.is_empty())?;
            return put(into, Value::Tag(tag as u32));
        }
        self.eat(b'{')?;
        let tag = choice.variants.find_exact(&self.key()?)?;
        let variant = Some(&choice.variants[tag]).filter(|variant| !variant.fields.is_empty())?;
        self.builder.path.0.push(Segment::Key(variant.wire_name.clone()));
        let fields = self.fields(&variant.fields)?;
        self.builder.path.0.pop();
        self.eat(b'}').and_then(|()| put(into, Value::Variant(tag as u32, fields)))
    }

    #[inline]
    fn items(&mut self, type_at: impl Fn(usize) -> Option<TypeId>) -> Option<Vec<Value>> {
        let mut more = self.enter(b'[', b']')?;
        let mut items = Vec::with_capacity(if more { 6 } else { 0 });
        while more {
            let index = items.len();
            items.push(ABSENT);
            self.part(type_at(index)?, None, || Segment::Index(index), &mut items[index])?;
            more = self.more(b']')?;
        }
        Some(items)
    }

    fn dict(&mut self, key_type: TypeId, value_type: TypeId) -> Option<Value> {
        let mut more = self.enter(b'{', b'}')?;
        let mut dict = Dict::default();
        let entries = dict.make_mut();
        while more {
            let start = self.at;
            let name = self.key()?;
            let key = if matches!(self.builder.types[key_type], Type::Str) {
                Value::str(&*name)
            } else {
                let mut tape = Tape::default();
                tape.push(Kind::String, &*name, start..self.at);
                self.builder.key(key_type, tape.root())?
            };
            let mut value = ABSENT;
            self.part(value_type, None, || Segment::Key(name.as_ref().into()), &mut value)?;
            more = entries.insert(key, value).is_none().then(|| self.more(b'}'))??;
        }
        Some(Value::Dict(dict))
    }
}

/// Fills a place that holds [`ABSENT`], which has nothing to drop.
#[inline(always)]
fn put(into: &mut Value, value: Value) -> Option<()> {
    std::mem::forget(std::mem::replace(into, value));
    Some(())
}
