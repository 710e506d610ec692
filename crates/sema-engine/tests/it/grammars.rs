//! Whatever the logits, a finished answer has its type's syntax and shape.

use fastrand::Rng;
use sema_engine::{Request, Stop};
use sema_schema::{
    Enum, Field, Form, IntType, Struct, Type, TypeId, Types, Variant, form_grammar, is_wrapped,
};
use sema_wire::{Defect, DefectKind, NoHooks, Options, Segment, Stage};

use crate::tiny::{Tiny, ask};

const NAMES: &[&str] =
    &["id", "identity", "the name", "né", "a\"b", "back\\slash", "x.y", "日本", "<|end|>", "null"];

struct Inventor {
    types: Types,
    rng: Rng,
}

impl Inventor {
    fn any(&mut self, depth: usize) -> TypeId {
        let name = format!("T{}", self.rng.u32(..)).into();
        let ty = match self.rng.u8(..if depth == 0 { 1 } else { 9 }) {
            0 | 1 => self.scalar(),
            2 => Type::List(self.any(depth - 1)),
            3 => Type::Tuple((0..self.rng.usize(1..4)).map(|_| self.any(depth - 1)).collect()),
            4 => {
                let keys = [Type::Str, Type::Int(IntType::I64), self.variants(0)];
                Type::Dict(self.types.add(self.rng.choice(keys).unwrap()), self.any(depth - 1))
            }
            5 => self.variants(depth),
            6 => self.tree(),
            _ => Type::Struct(Struct { name, fields: self.fields(depth - 1).into(), ..Struct::default() }),
        };
        self.types.add(ty)
    }

    fn scalar(&mut self) -> Type {
        use Type::*;
        let set = Set(self.types.add(Bool));
        let numbers = [Int(IntType::U8), Int(IntType::I64), F32, F64, Decimal];
        let all: Vec<_> =
            [Bool, Str, Date, DateTime, Duration, Json, set].into_iter().chain(numbers).collect();
        self.rng.choice(all).unwrap()
    }

    fn tree(&mut self) -> Type {
        let id = self.types.add(Type::Unit);
        let fields =
            vec![Field::new("leaf", self.any(0)), Field::new("next", self.types.add(Type::Option(id)))];
        self.types[id] = Type::Struct(Struct {
            name: format!("Tree{}", id.0).into(),
            fields: fields.into(),
            ..Struct::default()
        });
        Type::List(id)
    }

    fn variants(&mut self, depth: usize) -> Type {
        let variants = self.names(1).into_iter().map(|name| {
            let fields = if depth > 0 && self.rng.bool() { self.fields(depth - 1) } else { Vec::new() };
            Variant { name: name.into(), wire_name: name.into(), fields: fields.into(), ..Variant::default() }
        });
        let variants = variants.collect();
        Type::Enum(Enum { name: format!("E{}", self.rng.u32(..)).into(), variants, ..Enum::default() })
    }

    fn fields(&mut self, depth: usize) -> Vec<Field> {
        let fields = self.names(0).into_iter().map(|name| {
            let ty = self.any(depth);
            let is_optional = self.rng.u8(..3) == 0 && self.types[ty] != Type::Json;
            Field::new(name, if is_optional { self.types.add(Type::Option(ty)) } else { ty })
        });
        fields.collect()
    }

    fn names(&mut self, least: usize) -> Vec<&'static str> {
        let mut names = NAMES.to_vec();
        self.rng.shuffle(&mut names);
        names.truncate(self.rng.usize(least..5));
        names
    }
}

/// The one defect of shape that is left to repair: a mask that barred the key would make the model invent another.
fn repeats_a_free_key(defect: &Defect) -> bool {
    let is_free = |key: &str| !NAMES.contains(&key) && !["leaf", "next", "value"].contains(&key);
    defect.kind == DefectKind::Repeated
        && matches!(defect.path.0.last(), Some(Segment::Key(key)) if is_free(key))
}

#[test]
fn random_weights_never_finish_an_answer_with_a_defect_of_syntax_or_shape() {
    let tiny = Tiny::new();
    let generator = tiny.open();
    let mut finished = 0;
    for seed in 0..std::env::var("SEMA_CASES").map_or(100, |cases| cases.parse().unwrap()) {
        let mut inventor = Inventor { types: Types::default(), rng: Rng::with_seed(seed) };
        let (target, types) = (inventor.any(3), inventor.types);
        let Some(grammar) = form_grammar(&types, &Form::first(&types, target)) else { continue };
        let request = |temperature| Request {
            grammar: Some(grammar.clone()),
            temperature: Some(temperature),
            seed: Some(seed),
            ..ask(&format!("Case {seed}: {{\"id\": [12, \"the name\"]}}"), 250)
        };
        for temperature in [0.0, 1.0, 100.0] {
            let reply = generator.generate(request(temperature)).wait();
            let reply = reply.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{grammar}"));
            if reply.stop == Stop::CutOff {
                continue;
            }
            finished += 1;
            let options = Options { wrapped: is_wrapped(&types, target), ..Options::default() };
            let (defects, fixes) = match sema_wire::parse(&types, target, &reply.text, options, &mut NoHooks)
            {
                Ok(decoded) => (Vec::new(), decoded.fixes),
                Err(failure) => (failure.defects, failure.fixes),
            };
            let is_sound =
                defects.iter().all(|defect| defect.stage >= Stage::R2 || repeats_a_free_key(defect));
            assert!(is_sound, "seed {seed}: {}\n{defects:?} {fixes:?}", reply.text);
            assert!(serde_json::from_str::<serde::de::IgnoredAny>(&reply.text).is_ok(), "{}", reply.text);
        }
    }
    assert!(finished > 150, "only {finished} answers were finished");
}

#[test]
fn a_struct_may_have_a_thousand_optional_fields() {
    let mut types = Types::default();
    let flag = types.add(Type::Bool);
    let optional = types.add(Type::Option(flag));
    let fields = (0..1000).map(|index| Field::new(format!("f{index}"), optional)).collect();
    let target = types.add(Type::Struct(Struct { name: "Wide".into(), fields, ..Struct::default() }));
    let grammar = form_grammar(&types, &Form::first(&types, target));
    let tiny = Tiny::new();
    let reply = tiny.open().generate(Request { grammar, ..ask("Fill it in.", 20) }).wait().unwrap();
    assert!(reply.text.starts_with('{'), "{reply:?}");
}
