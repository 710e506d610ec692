//! A type as a Lark grammar for llguidance. It holds a model to structure, types and closed sets only:
//! a mask on a range or a length would turn a wrong answer into one that looks right.
//!
//! llguidance's lexer is greedy and never backs up, so no literal here runs past one JSON token and its space.

use std::collections::BTreeSet;
use std::fmt::Write;

use crate::definitions::Definitions;
use crate::place::{Member, Place, Root, quoted};
use crate::{ABI_VERSION, Enum, Form, Type, TypeId, Types, UNFIXABLE_KEY, plain_name};

/// The grammar of a type's own JSON.
pub fn grammar(types: &Types, ty: TypeId) -> String {
    let mut writer = Writer::new(types);
    let start = writer.place(&Place::of(types, ty));
    writer.finish(&start)
}

/// One grammar that takes any of these types, with a rule for each struct and enum.
pub fn joint_grammar(types: &Types, all: &[TypeId]) -> String {
    let mut writer = Writer::new(types);
    let starts: Vec<String> = all.iter().map(|&ty| writer.value(ty)).collect();
    writer.finish(&starts.join("\n  | "))
}

/// The grammar of an answer. Plain text has none.
pub fn form_grammar(types: &Types, form: &Form) -> Option<String> {
    let mut writer = Writer::new(types);
    let mut start = match Root::of(types, form) {
        Root::Text => return None,
        Root::Bare(place) => writer.place(&place),
        Root::Wrapped(member) => writer.object(&[member], false),
        Root::Patch(members) => writer.object(&members, false),
    };
    if form.may_give_up() {
        _ = write!(start, r#" | "{{" {} {} "}}""#, key(UNFIXABLE_KEY), writer.uses(Shared::String));
    }
    Some(writer.finish(&start))
}

/// The pieces that every grammar spells the same way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shared {
    Json,
    String,
    Integer,
    IntegerKey,
    Number,
    Decimal,
    Date,
    DateTime,
    Duration,
}

impl Shared {
    /// A run of digits is bounded, so that a model cannot go on for ever. Each bound lies past what the type
    /// can hold, so a number that a mask has cut short is a defect and never a wrong value.
    fn definition(self) -> (&'static str, &'static str) {
        match self {
            Shared::Json => (
                "json",
                r#"STRING | NUMBER | "true" | "false" | "null" | "[" (json (", " json)*)? "]" | "{" (STRING ": " json (", " STRING ": " json)*)? "}""#,
            ),
            // A surrogate may be escaped only as one of a pair.
            Shared::String => (
                "STRING",
                r#"/"([^"\\\x00-\x1F]|\\["\\\/bfnrt]|\\u([0-9a-cefA-CEF][0-9a-fA-F]{3}|[dD][0-7][0-9a-fA-F]{2}|[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}))*"/"#,
            ),
            Shared::Integer => ("INTEGER", "/0|-?[1-9][0-9]{0,20}/"),
            Shared::IntegerKey => ("INTEGER_KEY", r#"/"(0|-?[1-9][0-9]{0,20})"/"#),
            Shared::Number => ("NUMBER", r"/-?(0|[1-9][0-9]{0,309})(\.[0-9]{1,60})?([eE][+-]?[0-9]{1,4})?/"),
            Shared::Decimal => ("DECIMAL", r#"/"-?(0|[1-9][0-9]{0,29})(\.[0-9]{1,30})?"/"#),
            Shared::Date => ("DATE", r#"/"[0-9]{4}-[0-9]{2}-[0-9]{2}"/"#),
            Shared::DateTime => (
                "DATE_TIME",
                r#"/"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?(Z|[+-][0-9]{2}:[0-9]{2})"/"#,
            ),
            Shared::Duration => (
                "DURATION",
                r#"/"-?P([0-9]{1,21}[WD]|([0-9]{1,21}D)?T([0-9]{1,21}(\.[0-9]{1,9})?[HMS]){1,3})"/"#,
            ),
        }
    }
}

struct Writer<'a> {
    types: &'a Types,
    definitions: Definitions,
    shared: BTreeSet<Shared>,
    /// Rules that belong to no type, each named `part-N`.
    parts: Vec<String>,
}

impl<'a> Writer<'a> {
    fn new(types: &'a Types) -> Writer<'a> {
        Writer { types, definitions: Definitions::default(), shared: BTreeSet::new(), parts: Vec::new() }
    }

    fn finish(mut self, start: &str) -> String {
        let mut out = format!("// Sema ABI {ABI_VERSION}\nstart: {start}\n");
        while let Some((id, name)) = self.definitions.next_unwritten() {
            let body = match &self.types[id] {
                Type::Struct(declared) => self.object(&Member::of_fields(self.types, &declared.fields), true),
                Type::Enum(declared) => self.variants(declared),
                _ => unreachable!("only structs and enums are named"),
            };
            _ = writeln!(out, "{name}: {body}");
        }
        for rule in &self.parts {
            _ = writeln!(out, "{rule}");
        }
        for (name, body) in self.shared.iter().map(|shared| shared.definition()) {
            _ = writeln!(out, "{name}: {body}");
        }
        out
    }

    fn uses(&mut self, shared: Shared) -> String {
        self.shared.insert(shared);
        if shared == Shared::Json {
            self.shared.extend([Shared::String, Shared::Number]);
        }
        shared.definition().0.into()
    }

    /// A name for an expression, so that it can be used twice without being written twice.
    fn part(&mut self, body: String) -> String {
        if !body.contains(' ') {
            return body;
        }
        let name = format!("part-{}", self.parts.len() + 1);
        self.parts.push(format!("{name}: {body}"));
        name
    }

    /// An expression that can stand in a sequence.
    fn place(&mut self, place: &Place) -> String {
        let value = match place.closed_set() {
            Some(members) => choice(members.iter().map(|member| literal(&member.to_string()))),
            None => self.shape(place),
        };
        if place.nullable { format!(r#"({value} | "null")"#) } else { value }
    }

    fn value(&mut self, id: TypeId) -> String {
        self.place(&Place::of(self.types, id))
    }

    fn shape(&mut self, place: &Place) -> String {
        match place.ty {
            Type::Bool => r#"("true" | "false")"#.into(),
            Type::Int(_) => self.uses(Shared::Integer),
            Type::F32 | Type::F64 => self.uses(Shared::Number),
            Type::Str => self.uses(Shared::String),
            Type::Decimal => self.uses(Shared::Decimal),
            Type::Date => self.uses(Shared::Date),
            Type::DateTime => self.uses(Shared::DateTime),
            Type::Duration => self.uses(Shared::Duration),
            Type::Json => self.uses(Shared::Json),
            Type::List(item) | Type::Set(item) => {
                let item = self.value(*item);
                self.repeated('[', item, ']')
            }
            Type::Dict(key, value) => self.dict(&Place::of(self.types, *key), *value),
            Type::Tuple(items) => {
                let items: Vec<String> = items.iter().map(|item| self.value(*item)).collect();
                format!(r#""[" {} "]""#, items.join(r#" ", " "#))
            }
            Type::Struct(_) | Type::Enum(_) => {
                let name = || format!("t_{}", plain_name(self.types, place.id).to_lowercase());
                self.definitions.name(place.id, name).into()
            }
            Type::Unit | Type::Opaque(_) | Type::Option(_) | Type::Alias(_) => literal("null"),
        }
    }

    fn repeated(&mut self, open: char, item: String, close: char) -> String {
        let item = self.part(item);
        format!(r#""{open}" ({item} (", " {item})*)? "{close}""#)
    }

    fn dict(&mut self, keys: &Place, value: TypeId) -> String {
        let value = self.value(value);
        let names: Vec<String> = match (keys.ty, keys.closed_set()) {
            (Type::Enum(declared), None) => declared.variants.iter().map(|it| key(&it.wire_name)).collect(),
            (Type::Str | Type::Enum(_), Some(members)) => {
                members.iter().map(|it| literal(&format!("{it}: "))).collect()
            }
            (_, Some(members)) => members.iter().map(|it| key(&it.to_string())).collect(),
            // A free key may repeat, which is a defect to repair: a ban would make the model invent a key.
            (ty, None) => {
                let name = self.uses(if *ty == Type::Str { Shared::String } else { Shared::IntegerKey });
                return self.repeated('{', format!(r#"{name} ": " {value}"#), '}');
            }
        };
        if names.len() > u64::BITS as usize {
            return self.repeated('{', format!("{} {value}", choice(names.into_iter())), '}');
        }
        // A parametric rule has a bit for each key that it has used, so keys come in any order, but once.
        let value = self.part(value);
        let (entry, rest) =
            (format!("part-{}", self.parts.len() + 1), format!("part-{}", self.parts.len() + 2));
        let unused = |(bit, name): (usize, &String)| {
            format!("{name} {value} {rest}::set_bit({bit}) %if bit_clear({bit})")
        };
        let entries: Vec<String> = names.iter().enumerate().map(unused).collect();
        self.parts.push(format!("{entry}::_: {}", entries.join("\n  | ")));
        self.parts.push(format!(r#"{rest}::_: "}}" | ", " {entry}::_ %if bit_count_lt(_, {})"#, names.len()));
        format!(r#""{{" ("}}" | {entry}::0x0)"#)
    }

    fn variants(&mut self, declared: &Enum) -> String {
        let branches = declared.variants.iter().map(|variant| {
            if variant.fields.is_empty() {
                return literal(&quoted(&variant.wire_name));
            }
            let payload = self.object(&Member::of_fields(self.types, &variant.fields), true);
            format!(r#""{{" {} {payload} "}}""#, key(&variant.wire_name))
        });
        branches.collect::<Vec<_>>().join("\n  | ")
    }

    /// Members in order, of which the optional ones may be left out.
    fn object(&mut self, members: &[Member], may_be_empty: bool) -> String {
        let mut pairs = Vec::with_capacity(members.len());
        for member in members {
            let value = member.place.as_ref().map_or_else(|| literal("null"), |place| self.place(place));
            pairs.push(format!("{} {value}", key(member.key)));
        }
        let Some(first) = members.iter().position(|member| member.required) else {
            return match self.some_of(pairs) {
                Some(some) => format!(r#""{{" {some}{} "}}""#, if may_be_empty { "?" } else { "" }),
                None => r#""{" "}""#.into(),
            };
        };
        let mut out = String::from(r#""{""#);
        for (position, (pair, member)) in pairs.iter().zip(members).enumerate() {
            _ = match position.cmp(&first) {
                std::cmp::Ordering::Less => write!(out, r#" ({pair} ", ")?"#),
                std::cmp::Ordering::Equal => write!(out, " {pair}"),
                std::cmp::Ordering::Greater if member.required => write!(out, r#" ", " {pair}"#),
                std::cmp::Ordering::Greater => write!(out, r#" (", " {pair})?"#),
            };
        }
        out + r#" "}""#
    }

    /// One or more of the pairs, in order.
    fn some_of(&mut self, pairs: Vec<String>) -> Option<String> {
        pairs.into_iter().rev().fold(None, |later, pair| {
            Some(self.part(match later {
                Some(later) => format!(r#"{pair} (", " {later})? | {later}"#),
                None => pair,
            }))
        })
    }
}

/// Lark's strings are JSON's, except that they do not take a raw DEL.
fn literal(text: &str) -> String {
    quoted(text).replace('\x7f', r"\u007f")
}

fn key(name: &str) -> String {
    literal(&format!("{}: ", quoted(name)))
}

fn choice(branches: impl Iterator<Item = String>) -> String {
    format!("({})", branches.collect::<Vec<_>>().join(" | "))
}
