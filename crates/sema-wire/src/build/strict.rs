//! Clean JSON straight into typed values, in one pass. It gives up at the first thing that needs a fix or is a
//! defect, and says nothing about why: the tolerant reader and the builder then go over the text again.

use std::borrow::Cow;

use sema_schema::{Enum, Field, IntType, Type, TypeId, VALUE_KEY};
use sema_value::{Dict, List, Record, Set, Value};

use super::Builder;
use super::contract::{core, normalizes};
use super::leaves::{from_number, from_text};
use super::records::{ABSENT, is_absent, key_of};
use crate::names::find_exact;
use crate::read::{self, plain_run};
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
    let value = reader.slot(root, None)?;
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
        let negative = bytes[self.at] == b'-';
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
    ) -> Option<Value> {
        if !matches!(self.peek()?, b'{' | b'[') {
            return self.slot(ty, field);
        }
        self.builder.path.0.push(segment());
        let value = self.slot(ty, field);
        self.builder.path.0.pop();
        value
    }

    #[inline(always)]
    fn slot(&mut self, ty: TypeId, field: Option<&Field>) -> Option<Value> {
        let has_contract =
            field.is_some_and(|it| !it.contract.rules.is_empty() || !it.contract.normalizers.is_empty());
        match &self.builder.types[ty] {
            Type::Str if !has_contract => Some(Value::str(&*self.string()?)),
            Type::Alias(_) | Type::Option(_) => self.slot_with_contract(ty, field),
            _ if has_contract => self.slot_with_contract(ty, field),
            _ => self.bare(ty),
        }
    }

    fn slot_with_contract(&mut self, ty: TypeId, field: Option<&Field>) -> Option<Value> {
        let (inner, optional) = core(self.builder.types, ty);
        if optional && self.peek()? == b'n' {
            return self.word("null", Value::NONE);
        }
        if normalizes(self.builder.types, ty, field) {
            return self.by_tape(ty, field);
        }
        let value = self.bare(inner)?;
        let rules = field.map_or(&[][..], |field| &field.contract.rules);
        self.builder.broken_rule(ty, rules, &value).is_none().then_some(value)
    }

    fn bare(&mut self, id: TypeId) -> Option<Value> {
        let ty = &self.builder.types[id];
        match (ty, self.peek()?) {
            (Type::Int(int), _) => self.integer(*int),
            (Type::Bool, b't') => self.word("true", Value::Bool(true)),
            (Type::Bool, _) => self.word("false", Value::Bool(false)),
            (Type::Unit, _) => self.word("null", Value::Unit),
            (Type::Json, _) => self.by_tape(id, None),
            (Type::Struct(record), _) => {
                let fields = self.fields(&record.fields)?;
                if record.clauses.is_empty() {
                    return Some(Value::Record(fields));
                }
                self.builder
                    .constrain(id, record, fields, None)
                    .filter(|_| self.builder.found.defects.is_empty())
            }
            (Type::Enum(choice), _) => self.variant(choice),
            (Type::List(item), _) => Some(Value::List(List::new(self.items(|_| Some(*item))?))),
            (Type::Tuple(types), _) => {
                let items = self.items(|index| types.get(index).copied())?;
                (items.len() == types.len()).then(|| Value::record(items))
            }
            (Type::Set(member), _) => {
                let items = self.items(|_| Some(*member))?;
                let count = items.len();
                Some(items.into_iter().collect::<Set>()).filter(|set| set.len() == count).map(Value::Set)
            }
            (Type::Dict(key, value), _) => self.dict(*key, *value),
            (_, b'"') => from_text(ty, &self.string()?)?.ok(),
            _ => self.number(ty),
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

    fn fields(&mut self, fields: &[Field]) -> Option<Record> {
        let mut more = self.enter(b'{', b'}')?;
        let mut record: Record = fields.iter().map(|_| ABSENT).collect();
        let values = record.make_mut();
        let (mut next, mut given) = (0, 0);
        while more {
            let start = self.at;
            let key = self.key()?;
            let in_order = fields.get(next).is_some_and(|field| field.wire_name == *key);
            if let Some(index) = if in_order { Some(next) } else { find_exact(fields, &key) } {
                let field = &fields[index];
                let value = self.part(field.ty, Some(field), || key_of(field))?;
                is_absent(&values[index]).then(|| values[index] = value)?;
                (next, given) = (index + 1, given + 1);
            } else if self.builder.extra == Extra::Ignore && crate::names::find(fields, &key).is_none() {
                self.builder.found.fixes.add(FixKind::IgnoredField, start + self.text[start..].find('"')?);
                self.tape()?;
            } else {
                return None;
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

    fn variant(&mut self, choice: &Enum) -> Option<Value> {
        if self.peek()? == b'"' {
            let tag = find_exact(&choice.variants, &self.string()?)?;
            return choice.variants[tag].fields.is_empty().then_some(Value::Tag(tag as u32));
        }
        self.eat(b'{')?;
        let tag = find_exact(&choice.variants, &self.key()?)?;
        let variant = Some(&choice.variants[tag]).filter(|variant| !variant.fields.is_empty())?;
        self.builder.path.0.push(Segment::Key(variant.wire_name.clone()));
        let fields = self.fields(&variant.fields)?;
        self.builder.path.0.pop();
        self.eat(b'}').map(|()| Value::Variant(tag as u32, fields))
    }

    #[inline]
    fn items(&mut self, type_at: impl Fn(usize) -> Option<TypeId>) -> Option<Vec<Value>> {
        let mut items = Vec::new();
        let mut more = self.enter(b'[', b']')?;
        while more {
            let index = items.len();
            items.push(self.part(type_at(index)?, None, || Segment::Index(index))?);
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
            let value = self.part(value_type, None, || Segment::Key(name.as_ref().into()))?;
            more = entries.insert(key, value).is_none().then(|| self.more(b'}'))??;
        }
        Some(Value::Dict(dict))
    }
}
