//! The types that the cases are about, described by hand, and their hooks. The fuzz target uses them too.

use sema_schema::*;
use sema_value::{Decimal, Value};
use sema_wire::{Decoded, Failure, Hooks, Options};

type Hook = fn(&[Value]) -> Result<Value, String>;

#[derive(Default)]
pub struct Program {
    pub types: Types,
    hooks: Vec<Hook>,
}

impl Hooks for &Program {
    fn call(&mut self, hook: HookId, arguments: &[Value]) -> Result<Value, String> {
        self.hooks[hook.0 as usize](arguments)
    }
}

pub fn ruled(mut field: Field, text: &str, test: Test) -> Field {
    field.contract.rules.push(Rule { text: text.into(), test });
    field
}

pub fn range(min: i128, max: Option<i128>) -> Test {
    let bound = |limit| Bound { limit: Constant::Int(limit), inclusive: true };
    Test::Range { min: Some(bound(min)), max: max.map(bound) }
}

impl Program {
    pub fn add(&mut self, ty: Type) -> TypeId {
        let known = self.types.iter().find(|(_, other)| **other == ty).map(|(id, _)| id);
        known.unwrap_or_else(|| self.types.add(ty))
    }

    pub fn hook(&mut self, hook: Hook) -> HookId {
        self.hooks.push(hook);
        HookId(self.hooks.len() as u32 - 1)
    }

    pub fn record(&mut self, name: &str, fields: Vec<Field>, clauses: Vec<Clause>) -> TypeId {
        self.add(Type::Struct(Struct { name: name.into(), sem: None, fields: fields.into(), clauses }))
    }

    pub fn choice(&mut self, name: &str, variants: Vec<(&str, Vec<Field>)>) -> TypeId {
        let variant = |(name, fields): (&str, Vec<_>)| Variant {
            name: name.into(),
            wire_name: name.into(),
            sem: None,
            fields: fields.into(),
        };
        self.add(Type::Enum(Enum {
            name: name.into(),
            sem: None,
            variants: variants.into_iter().map(variant).collect(),
        }))
    }

    pub fn clause(&mut self, text: &str, reads: &[&str], predicate: Hook) -> Clause {
        let reads = reads.iter().map(|name| vec![(*name).into()]).collect();
        Clause {
            text: text.into(),
            why: None,
            why_hook: None,
            gates: true,
            reads,
            verdict: Verdict::Predicate(self.hook(predicate)),
        }
    }

    fn defaulted(&mut self, name: &str, ty: TypeId, default: Hook) -> Field {
        Field { default: Some(FieldDefault { hook: self.hook(default), json: None }), ..Field::new(name, ty) }
    }

    pub fn named(&self, name: &str) -> TypeId {
        self.types.iter().map(|(id, _)| id).find(|id| self.types.name(*id) == name).expect(name)
    }

    pub fn parse(&self, name: &str, text: &str, options: Options) -> Result<Decoded, Box<Failure>> {
        sema_wire::parse(&self.types, self.named(name), text, options, &mut &*self)
    }

    pub fn new() -> Program {
        let mut it = Program::default();
        let field = Field::new;
        let [text, int, long, float, flag, decimal, date, json] = [
            Type::Str,
            Type::Int(IntType::I32),
            Type::Int(IntType::I64),
            Type::F64,
            Type::Bool,
            Type::Decimal,
            Type::Date,
            Type::Json,
        ]
        .map(|ty| it.add(ty));
        let [maybe_text, texts, longs, scores, pair] = [
            Type::Option(text),
            Type::List(text),
            Type::List(long),
            Type::Dict(text, float),
            Type::Tuple(vec![float, float]),
        ]
        .map(|ty| it.add(ty));
        for ty in [Type::List(longs), Type::Set(text), Type::Dict(long, text), Type::Option(long)] {
            it.add(ty);
        }
        let filled = || Test::Length { min: 1, max: None };

        let priority =
            it.choice("Priority", ["Low", "Medium", "High", "InProgress"].map(|name| (name, vec![])).into());
        let circle = ("Circle", vec![field("radius", float)]);
        let shape = it.choice(
            "Shape",
            vec![circle, ("Rect", vec![field("width", float), field("height", float)]), ("Point", vec![])],
        );
        let name = ruled(field("name", text), "len(name) >= 1", filled());
        let mut age = ruled(field("age", int), "0 <= age <= 150", range(0, Some(150)));
        age.contract.sem = Some("In whole years".into());
        let person = it.record("Person", vec![name, age, field("email", maybe_text)], vec![]);
        let people = it.add(Type::List(person));
        it.add(Type::Alias(Alias { name: "People".into(), base: people, contract: Contract::default() }));

        let qty = ruled(field("qty", int), "qty > 0", range(1, None));
        let line = it.record("Line", vec![field("sku", text), qty, field("unit_price", decimal)], vec![]);
        let lines = ruled(field("lines", it.add(Type::List(line))), "len(lines) >= 1", filled());
        let paid = it.defaulted("paid", flag, |_| Ok(Value::Bool(false)));
        let adds_up = it.clause("total == sum(lines)", &["total", "lines"], adds_up);
        it.record(
            "Invoice",
            vec![field("invoice_id", text), field("issued_on", date), lines, field("total", decimal), paid],
            vec![adds_up],
        );

        let tags = it.defaulted("tags", texts, |_| Ok(Value::list([])));
        it.record(
            "Ticket",
            vec![field("title", text), field("body", text), field("priority", priority), tags],
            vec![],
        );
        let shapes = it.add(Type::List(shape));
        it.record("Drawing", vec![field("shapes", shapes), field("origin", pair)], vec![]);
        it.record("Metrics", vec![field("id", long), field("scores", scores), field("raw", json)], vec![]);
        let node = it.record("Node", vec![], vec![]);
        let nodes = it.add(Type::List(node));
        let fields = vec![field("label", text), it.defaulted("children", nodes, |_| Ok(Value::list([])))];
        it.types[node] =
            Type::Struct(Struct { name: "Node".into(), fields: fields.into(), ..Struct::default() });
        it
    }
}

fn adds_up(arguments: &[Value]) -> Result<Value, String> {
    let invoice = arguments[0].as_record().unwrap();
    let add = |sum: Decimal, line: &Value| {
        let line = line.as_record()?;
        sum.checked_add(line[2].as_decimal()?.checked_mul(line[1].as_int()?.into())?)
    };
    let sum = invoice[2].as_list().unwrap().iter().try_fold(Decimal::ZERO, add).ok_or("overflow")?;
    Ok(Value::Bool(invoice[3].as_decimal() == Some(sum)))
}
