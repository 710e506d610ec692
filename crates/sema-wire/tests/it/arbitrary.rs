//! Random types, and values of them that lean towards the hard cases.

use fastrand::Rng;
use jiff::tz::Offset;
use sema_schema::{Field, IntType, Type, TypeId};
use sema_value::{Date, DateTime, Decimal, Duration, Json, Value};

use crate::fixture::Program;

const PIECES: &[&str] = &[
    "a", "word", " ", " ", "\"", "'", "\\", "\n", "\t", "\r", ",", ":", ": ", "{", "}", "[", "]", "//", "/*",
    " #", "```", "é", "🌻", "“", "”", "\0", "\u{7f}", "\u{85}", "\u{a0}", "\u{2028}", "\u{feff}", "null",
    "no", "True", "1", "1.5", "-", "...", "<think>", "</think>", "~", "&", "<<",
];

pub struct Arbitrary {
    pub rng: Rng,
    pub program: Program,
    /// Whether strings are ordinary words.
    pub tame: bool,
}

impl Arbitrary {
    pub fn new(seed: u64) -> Arbitrary {
        Arbitrary { rng: Rng::with_seed(seed), program: Program::default(), tame: false }
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn several<T>(&mut self, least: usize, mut one: impl FnMut(&mut Self, usize) -> T) -> Vec<T> {
        (0..self.rng.usize(least..4)).map(|index| one(self, index)).collect()
    }

    pub fn text(&mut self) -> String {
        if self.tame {
            return self
                .several(1, |it, _| {
                    it.pick(&[
                        "red",
                        "oak",
                        "it's",
                        "\"new\"",
                        "12\"",
                        "a,b",
                        "x: y",
                        "[1]",
                        "{z}",
                        "two\nlines",
                    ])
                })
                .join(" ");
        }
        self.several(0, |it, _| it.pick(PIECES)).concat()
    }

    pub fn record(&mut self, depth: usize) -> TypeId {
        let fields = self.fields(depth, 1);
        let name = format!("Record{}", self.program.types.iter().len());
        self.program.record(&name, fields, vec![])
    }

    fn fields(&mut self, depth: usize, least: usize) -> Vec<Field> {
        self.several(least, |it, index| {
            let name = it.pick(&["name", "unit_price", "value", "a b", "é"]);
            Field::new(format!("{name}{}", ["", "_x", "_y"][index]), it.ty(depth))
        })
    }

    pub fn ty(&mut self, depth: usize) -> TypeId {
        use {IntType::*, Type::*};
        let ty = match if depth == 0 { 0 } else { self.rng.usize(..10) } {
            0..3 => self.pick(&[
                Str,
                Str,
                Str,
                Bool,
                Int(I8),
                Int(I64),
                Int(U64),
                F32,
                F64,
                Decimal,
                Date,
                DateTime,
                Duration,
                Json,
            ]),
            3 => {
                let inner = self.ty(depth - 1);
                if matches!(self.program.types[inner], Option(_) | Json) {
                    return inner;
                } else {
                    Option(inner)
                }
            }
            4 => List(self.ty(depth - 1)),
            5 => Set(self.key()),
            6 => Dict(self.key(), self.ty(depth - 1)),
            7 => Tuple(self.several(1, |it, _| it.ty(depth - 1))),
            8 => {
                let variants = self
                    .several(1, |it, index| (["Low", "InProgress", "N/A"][index], it.fields(depth - 1, 0)));
                let name = format!("Choice{}", self.program.types.iter().len());
                return self.program.choice(&name, variants);
            }
            _ => return self.record(depth - 1),
        };
        self.program.add(ty)
    }

    fn key(&mut self) -> TypeId {
        match self.rng.usize(..4) {
            0 => self.program.add(Type::Int(IntType::I64)),
            1 => self.program.choice("Answer", vec![("yes", vec![]), ("None", vec![])]),
            _ => self.program.add(Type::Str),
        }
    }

    fn float(&mut self) -> f64 {
        let any = f64::from_bits(self.rng.u64(..));
        let near = f64::from(self.rng.i16(..)) / 8.0;
        self.pick(&[if any.is_finite() { any } else { 0.0 }, near, near, -0.0, 1e21, f64::MAX, 5e-324])
    }

    pub fn value(&mut self, ty: TypeId) -> Value {
        let values =
            |it: &mut Self, fields: &[Field]| fields.iter().map(|field| it.value(field.ty)).collect();
        let date = Date::new(self.rng.i16(0..=9999), self.rng.i8(1..=12), self.rng.i8(1..=28)).unwrap();
        match self.program.types[ty].clone() {
            Type::Str => Value::str(self.text()),
            Type::Bool => Value::Bool(self.rng.bool()),
            Type::Int(IntType::U64) => Value::UInt(self.pick(&[0, 7, u64::MAX])),
            Type::Int(int) => {
                Value::Int(self.pick(&[*int.range().start(), *int.range().end(), 0, 1, -5, 100]) as i64)
            }
            Type::F32 => {
                Value::Float(Some(self.float() as f32).filter(|it| it.is_finite()).unwrap_or(f32::MAX).into())
            }
            Type::F64 => Value::Float(self.float()),
            Type::Decimal => {
                let mantissa = self.rng.i128(-(1 << 96) + 1..1 << 96) >> self.rng.u32(..96);
                Value::Decimal(Decimal::from_i128_with_scale(mantissa, self.rng.u32(..=28)))
            }
            Type::Date => Value::Date(date),
            Type::DateTime => {
                let civil =
                    date.at(self.rng.i8(0..24), 59, self.rng.i8(0..60), self.pick(&[0, 500_000_000, 1]));
                Value::DateTime(DateTime {
                    civil,
                    offset: Offset::from_seconds(self.pick(&[0, 19_800, -1800])).unwrap(),
                })
            }
            Type::Duration => Value::Duration(Duration::from_nanos(self.rng.i64(..) >> self.rng.u32(..64))),
            Type::Json => Value::json(self.json(2)),
            Type::Option(inner) => Value::option(self.rng.bool().then(|| self.value(inner))),
            Type::List(item) => Value::list(self.several(0, |it, _| it.value(item))),
            Type::Set(member) => Value::Set(self.several(0, |it, _| it.value(member)).into_iter().collect()),
            Type::Dict(key, value) => {
                Value::Dict(self.several(0, |it, _| (it.value(key), it.value(value))).into_iter().collect())
            }
            Type::Tuple(items) => Value::record(items.iter().map(|item| self.value(*item))),
            Type::Struct(record) => Value::Record(values(self, &record.fields)),
            Type::Enum(choice) => match self.rng.usize(..choice.variants.len()) {
                tag if choice.variants[tag].fields.is_empty() => Value::Tag(tag as u32),
                tag => Value::Variant(tag as u32, values(self, &choice.variants[tag].fields)),
            },
            other => unreachable!("{other:?}"),
        }
    }

    pub fn json(&mut self, depth: usize) -> Json {
        match self.rng.usize(..if depth == 0 { 4 } else { 7 }) {
            0 => self.pick(&[Json::Null, Json::Bool(true), Json::Bool(false)]),
            1 => {
                Json::Number(self.pick(&["0", "-0", "1.50", "1E+2", "-3e-7", "12345678901234567890"]).into())
            }
            2 | 3 => Json::string(self.text()),
            4 => Json::array(self.several(0, |it, _| it.json(depth - 1))),
            _ => Json::object(
                self.several(0, |it, index| (it.text() + &"k".repeat(index), it.json(depth - 1))),
            ),
        }
    }
}
