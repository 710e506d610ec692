//! Random types, and random documents of them in the form that `serialize` writes.

use fastrand::Rng;
use sema_schema::*;
use serde_json::{Value, json};

/// Among them are the names of the stand-ins, which a user's type may have too.
const NAMES: [&str; 10] = ["a", "key", "value", "item1", "item2", "x.y", "q\"uote", "名前", "null", "a b"];
const TEXTS: [&str; 8] = ["", "null", "_keep", "{\"a\": 1}", "tab\there\n", "é😀\u{7f}", "\\", "}"];

pub struct Arbitrary {
    pub rng: Rng,
    pub types: Types,
    /// The structs that are being built, to which a list may refer back.
    open: Vec<TypeId>,
}

impl Arbitrary {
    pub fn new(seed: u64) -> Arbitrary {
        Arbitrary { rng: Rng::with_seed(seed), types: Types::default(), open: Vec::new() }
    }

    pub fn ty(&mut self, depth: usize) -> TypeId {
        let ty = match if depth == 0 { 0 } else { self.rng.usize(..12) } {
            0 | 1 => return self.scalar(),
            2 => Type::List(self.ty(depth - 1)),
            3 => Type::Set(self.key()),
            4 => Type::Dict(self.key(), self.ty(depth - 1)),
            5 => Type::Tuple((0..self.rng.usize(1..4)).map(|_| self.ty(depth - 1)).collect()),
            6 | 7 => match self.ty(depth - 1) {
                inner if matches!(self.types.base(inner), Type::Option(_) | Type::Json) => return inner,
                inner => Type::Option(inner),
            },
            8 => self.enumeration(depth),
            9 if !self.open.is_empty() && self.rng.bool() => Type::List(self.open[0]),
            _ => return self.record(depth),
        };
        self.types.add(ty)
    }

    fn scalar(&mut self) -> TypeId {
        use Type::*;
        let all =
            [Bool, Int(IntType::U64), Int(IntType::I8), F64, F32, Str, Decimal, Date, DateTime, Duration];
        match self.rng.usize(..30) {
            0 => self.types.add(Json),
            1..4 => self
                .refined(Str, Test::OneOf(TEXTS[..4].iter().map(|it| Constant::Str((*it).into())).collect())),
            4..6 => {
                let bound = |limit| Some(Bound { limit: Constant::Int(limit), inclusive: true });
                self.refined(Int(IntType::I8), Test::Range { min: bound(-128), max: bound(127) })
            }
            6..8 => self.refined(Str, Test::Length { min: 0, max: Some(40) }),
            pick => self.types.add(all[pick % all.len()].clone()),
        }
    }

    fn refined(&mut self, base: Type, test: Test) -> TypeId {
        let rules = vec![Rule { text: "the rule".into(), test }];
        let contract = Contract { sem: Some("Refined".into()), rules, ..Contract::default() };
        let base = self.types.add(base);
        self.types.add(Type::Alias(Alias { name: "Refined".into(), base, contract }))
    }

    fn key(&mut self) -> TypeId {
        let ty = [Type::Str, Type::Int(IntType::U64), Type::Int(IntType::I8), self.enumeration(0)];
        self.types.add(ty[self.rng.usize(..4)].clone())
    }

    fn names(&mut self, least: usize) -> Vec<&'static str> {
        let mut names = NAMES;
        self.rng.shuffle(&mut names);
        names[..self.rng.usize(least..5)].to_vec()
    }

    fn fields(&mut self, depth: usize) -> Vec<Field> {
        let names = self.names(0);
        let field = |name| {
            let mut field = Field::new(name, self.ty(depth - 1));
            if !matches!(self.types.base(field.ty), Type::Option(_)) && self.rng.bool() {
                field.default = Some(FieldDefault { hook: HookId(0), json: None });
            }
            field
        };
        names.into_iter().map(field).collect()
    }

    fn record(&mut self, depth: usize) -> TypeId {
        let id = self.types.add(Type::Unit);
        self.open.push(id);
        let fields = self.fields(depth);
        self.open.pop();
        self.types[id] = Type::Struct(Struct {
            name: "Page[T]".into(),
            sem: Some("A page".into()),
            fields: fields.into(),
            clauses: vec![],
        });
        id
    }

    fn enumeration(&mut self, depth: usize) -> Type {
        let names = self.names(1);
        let variant = |name: &str| Variant {
            name: "V".into(),
            wire_name: name.into(),
            sem: self.rng.bool().then(|| "A variant".into()),
            fields: if depth > 0 && self.rng.bool() { self.fields(depth).into() } else { Default::default() },
        };
        Type::Enum(Enum {
            name: "Choice".into(),
            sem: None,
            variants: names.into_iter().map(variant).collect(),
        })
    }

    pub fn value(&mut self, id: TypeId, depth: usize) -> Value {
        let count = if depth > 5 { 0 } else { self.rng.usize(..3) };
        let mut pick = |all: Value| all[self.rng.usize(..all.as_array().unwrap().len())].clone();
        match self.types[id].clone() {
            Type::Bool => pick(json!([true, false])),
            Type::Int(IntType::U64) => pick(json!([0, 7, u64::MAX])),
            Type::Int(_) => pick(json!([-128, 0, 127])),
            Type::F32 | Type::F64 => pick(json!([2.0, -0.1, 1e-7, 3e38])),
            Type::Str => pick(json!(TEXTS)),
            Type::Decimal => pick(json!(["12.50", "-0.001", "0"])),
            Type::Date => json!("2024-02-29"),
            Type::DateTime => pick(json!(["2024-02-29T10:00:00Z", "2024-02-29T10:00:00.25-05:30"])),
            Type::Duration => pick(json!(["PT0S", "-PT1H30M", "PT0.25S"])),
            Type::Json => pick(json!([null, "text", {"key": [1, {"_keep": true}]}, []])),
            Type::Option(_) if count == 0 => Value::Null,
            Type::Option(inner) => self.value(inner, depth),
            Type::List(item) => (0..count).map(|_| self.value(item, depth + 1)).collect(),
            Type::Set(member) => (0..count.min(1)).map(|_| self.value(member, depth + 1)).collect(),
            Type::Dict(key, value) => (0..count).map(|_| self.entry(key, value, depth)).collect(),
            Type::Tuple(items) => items.iter().map(|item| self.value(*item, depth + 1)).collect(),
            Type::Struct(declared) => self.object(&declared.fields, depth),
            Type::Enum(declared) => match &declared.variants[self.rng.usize(..declared.variants.len())] {
                variant if variant.fields.is_empty() => json!(variant.wire_name),
                variant => json!({variant.wire_name.as_str(): self.object(&variant.fields, depth)}),
            },
            Type::Alias(alias) if matches!(alias.contract.rules[0].test, Test::OneOf(_)) => {
                pick(json!(TEXTS[..4]))
            }
            Type::Alias(alias) => self.value(alias.base, depth),
            Type::Unit | Type::Opaque(_) => Value::Null,
        }
    }

    fn entry(&mut self, key: TypeId, value: TypeId, depth: usize) -> (String, Value) {
        let key = self.value(key, depth);
        (key.as_str().map_or(key.to_string(), String::from), self.value(value, depth + 1))
    }

    /// A model, unlike `serialize`, may also leave out a field that has a default.
    fn object(&mut self, fields: &[Field], depth: usize) -> Value {
        let member = |field: &Field| {
            let value = self.value(field.ty, depth + 1);
            let is_none = value.is_null() && matches!(self.types.base(field.ty), Type::Option(_));
            (!is_none && (field.default.is_none() || self.rng.bool()))
                .then(|| (field.wire_name.to_string(), value))
        };
        fields.iter().filter_map(member).collect()
    }

    /// A form other than plain text, and an answer to it.
    pub fn answer(&mut self) -> (Form, Value) {
        if self.rng.usize(..3) == 0 {
            return self.patch();
        }
        let target = self.ty(3);
        let value = self.value(target, 0);
        let form = Form::Whole { target, may_give_up: self.rng.bool() };
        match self.types.base(target) {
            Type::Str => self.answer(),
            _ if is_wrapped(&self.types, target) => (form, json!({"value": value})),
            _ => (form, value),
        }
    }

    fn patch(&mut self) -> (Form, Value) {
        let (mut slots, mut answer) = (Vec::new(), json!({}));
        for key in self.names(1) {
            let (ty, required) = ((self.rng.usize(..6) > 0).then(|| self.ty(2)), self.rng.bool());
            if required || self.rng.bool() || slots.is_empty() {
                answer[key] = ty.map_or(Value::Null, |ty| self.value(ty, 0));
            }
            slots.push(Slot { key: key.into(), ty, field: None, required });
        }
        (Form::Patch(slots), answer)
    }
}
