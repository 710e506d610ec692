//! What the decoder hands back: a value with what was mended, or everything that is wrong.

use std::fmt;
use std::ops::Range;

use sema_schema::{Clause, Type, TypeId, Types};
use sema_value::{Json, Str, Value};

use crate::Path;

/// A value that has passed everything but its judged clauses.
#[derive(Clone, Debug)]
pub struct Decoded {
    pub value: Value,
    pub fixes: Vec<Fix>,
    /// The judged clauses of every struct in the value, `ensure` and `check` alike, inner ones first.
    pub pending: Vec<Pending>,
    /// The outcome of each plain `check`.
    pub checks: Vec<Evidence>,
}

#[derive(Clone, Debug, Default)]
pub struct Failure {
    /// By stage, then in document order. Never empty.
    pub defects: Vec<Defect>,
    /// How many defects there were past the limit.
    pub more: usize,
    /// What was read, with fields and variants in their wire spelling and with no wrapper. It keeps unknown
    /// and repeated members. There is none after an R0 defect.
    pub candidate: Option<Json>,
    /// The value, when every defect is at R3.
    pub value: Option<Value>,
    pub fixes: Vec<Fix>,
    /// The outcome of each plain `check` whose struct could be built.
    pub checks: Vec<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Stage {
    /// Syntax.
    R0,
    /// Shape.
    R1,
    /// Types and refinements.
    R2,
    /// Invariants and judged clauses.
    R3,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Defect {
    pub stage: Stage,
    pub kind: DefectKind,
    pub path: Path,
    /// One sentence, without the path.
    pub message: String,
    /// The `sem` text of the field or its type.
    pub descriptor: Option<Str>,
    /// The value as it arrived.
    pub raw: Option<Json>,
    /// What `coerce by` made of it.
    pub normalized: Option<Json>,
    /// The bytes of the input that it is about, where the input was text.
    pub span: Option<Range<usize>>,
    /// Full paths: what an invariant reads, or the absent siblings of an object's first unknown field.
    pub reads: Vec<Path>,
    /// The reason or else the text of a broken clause, which unlike the message quotes no value.
    pub rule: Option<Str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DefectKind {
    /// The text holds no value, or holds one with no single reading.
    Syntax,
    /// A required field is absent. The path is the field's.
    Missing,
    /// A member that the struct does not have. The path is the member's.
    Unknown,
    /// A key given twice with different values. The path is the member's.
    Repeated,
    /// The wrong kind of container (R1), or a scalar that is no value of the type (R2).
    WrongType,
    /// A tuple's arity, a set's repeated member or a collection's length rule. The path is the container's.
    Length,
    /// A dict's key that is no value of the key type, or collides with another. The path is the dict's.
    Key,
    /// A normalizer refused the value, or a `where` does not hold.
    Refinement,
    /// An invariant, an `ensure` or a judged clause. The path is the struct's.
    Invariant,
}

/// One local repair.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub kind: FixKind,
    /// The byte of the input where it was first needed.
    pub at: usize,
    /// How many times it was needed.
    pub count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FixKind {
    Surroundings,
    Reasoning,
    SchemaEcho,
    RepeatedAnswer,
    Comment,
    Spacing,
    Punctuation,
    MissingComma,
    ExtraComma,
    MissingBrace,
    Quotes,
    UnquotedKey,
    UnquotedValue,
    Literal,
    RawControl,
    BadEscape,
    InnerQuote,
    DoubleEncoded,
    Wrapper,
    KeySpelling,
    VariantSpelling,
    VariantForm,
    RepeatedKey,
    WholeNumber,
    NumberSpelling,
    IgnoredField,
}

/// A judged clause that has yet to be put to its judge.
#[derive(Clone, Debug)]
pub struct Pending {
    /// Where the struct lies.
    pub path: Path,
    /// The struct's type.
    pub owner: TypeId,
    /// The clause's position among the struct's.
    pub clause: usize,
    /// The struct's value, which the clause's `subjects` hook takes.
    pub value: Value,
}

/// The outcome of a plain `check`. One that faults does not hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub path: Path,
    pub text: Str,
    pub why: Option<Str>,
    pub holds: bool,
}

impl Failure {
    /// The earliest stage with a defect.
    pub fn stage(&self) -> Stage {
        self.defects.iter().map(|defect| defect.stage).min().unwrap_or(Stage::R0)
    }
}

impl From<Defect> for Failure {
    fn from(defect: Defect) -> Failure {
        Failure { defects: vec![defect], ..Failure::default() }
    }
}

impl Defect {
    pub fn new(stage: Stage, kind: DefectKind, path: Path, message: impl Into<String>) -> Defect {
        let (message, reads) = (message.into(), Vec::new());
        Defect {
            stage,
            kind,
            path,
            message,
            descriptor: None,
            raw: None,
            normalized: None,
            span: None,
            reads,
            rule: None,
        }
    }

    /// The R3 defect of a clause over the value at `path`.
    pub fn of_clause(clause: &Clause, path: Path, message: impl Into<String>) -> Defect {
        let below = |names: &Vec<Str>| {
            Path(path.0.iter().cloned().chain(names.iter().cloned().map(crate::Segment::Key)).collect())
        };
        let reads = clause.reads.iter().map(below).collect();
        let why = clause.why.as_ref().filter(|_| clause.why_hook.is_none());
        let rule = Some(why.unwrap_or(&clause.text).clone());
        Defect { reads, rule, ..Defect::new(Stage::R3, DefectKind::Invariant, path, message) }
    }
}

impl Pending {
    pub fn clause<'t>(&self, types: &'t Types) -> &'t Clause {
        match &types[self.owner] {
            Type::Struct(record) => &record.clauses[self.clause],
            _ => unreachable!("only a struct has clauses"),
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, out)
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self.kind {
            FixKind::Surroundings => "skipped the text around the value",
            FixKind::Reasoning => "skipped a block of reasoning",
            FixKind::SchemaEcho => "skipped an echo of the schema",
            FixKind::RepeatedAnswer => "skipped a copy of the same answer",
            FixKind::Comment => "skipped a comment",
            FixKind::Spacing => "skipped a space that JSON does not allow",
            FixKind::Punctuation => "read a full-width comma or colon",
            FixKind::MissingComma => "added a missing comma",
            FixKind::ExtraComma => "dropped an extra comma",
            FixKind::MissingBrace => "added the last closing brace",
            FixKind::Quotes => "read single, curly or other quotes",
            FixKind::UnquotedKey => "read a key with no quotes",
            FixKind::UnquotedValue => "read text with no quotes",
            FixKind::Literal => "read another language's true, false, null or tuple",
            FixKind::RawControl => "kept a raw line break or tab in a string",
            FixKind::BadEscape => "read an escape that JSON does not have",
            FixKind::InnerQuote => "kept an unescaped quote in a string",
            FixKind::DoubleEncoded => "decoded JSON that was written inside a string",
            FixKind::Wrapper => "removed a wrapper key",
            FixKind::KeySpelling => "matched a key that differs in case or separators",
            FixKind::VariantSpelling => "matched a variant that differs in case or separators",
            FixKind::VariantForm => "read a variant with an empty payload",
            FixKind::RepeatedKey => "dropped a repeated key with the same value",
            FixKind::WholeNumber => "read a whole number as an integer",
            FixKind::NumberSpelling => "read a number that JSON spells differently",
            FixKind::IgnoredField => "ignored an unknown field",
        })?;
        match self.count {
            1 => write!(out, " (at byte {})", self.at),
            count => write!(out, " ({count} times, first at byte {})", self.at),
        }
    }
}

/// The fixes of one read, each kind once, so that their number does not grow with the input.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fixes(pub Vec<Fix>);

impl Fixes {
    pub fn add(&mut self, kind: FixKind, at: usize) {
        self.merge(Fix { kind, at, count: 1 });
    }

    pub fn extend(&mut self, other: Fixes) {
        other.0.into_iter().for_each(|fix| self.merge(fix));
    }

    fn merge(&mut self, new: Fix) {
        match self.0.iter_mut().find(|fix| fix.kind == new.kind) {
            Some(fix) => (fix.at, fix.count) = (fix.at.min(new.at), fix.count + new.count),
            None => self.0.push(new),
        }
    }

    pub fn total(&self) -> usize {
        self.0.iter().map(|fix| fix.count).sum()
    }

    pub fn in_order(mut self) -> Vec<Fix> {
        self.0.sort_by_key(|fix| fix.at);
        self.0
    }
}
