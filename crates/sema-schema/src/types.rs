//! The description of every concrete type of a program, as plain data.

use std::fmt;
use std::ops::{Index, IndexMut};

use ecow::EcoString;
use indexmap::IndexSet;

use crate::Members;

/// A type's place in [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeId(pub u32);

/// A pure piece of the program that a description refers to: a predicate, a normalizer or a default.
/// Each use says what the hook takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HookId(pub u32);

/// A table of types, which may refer to each other in cycles through structs and enums.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Types(Vec<Type>);

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Unit,
    Bool,
    Int(IntType),
    F32,
    F64,
    Str,
    Decimal,
    Date,
    DateTime,
    Duration,
    Json,
    Option(TypeId),
    List(TypeId),
    Set(TypeId),
    Dict(TypeId, TypeId),
    Tuple(Vec<TypeId>),
    Struct(Struct),
    /// A `Result` is the enum `Ok(value)`, `Err(error)`, named `Result[T, E]`.
    Enum(Enum),
    Alias(Alias),
    /// A type with no wire form, such as a function or an `Image`, by its spelling.
    Opaque(EcoString),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntType {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Struct {
    /// With its type arguments, as in `Page[Order]`.
    pub name: EcoString,
    pub sem: Option<EcoString>,
    pub fields: Members<Field>,
    /// Invariants, `ensure`s and `check`s. Their hooks take the struct's value.
    pub clauses: Vec<Clause>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Enum {
    pub name: EcoString,
    pub sem: Option<EcoString>,
    pub variants: Members<Variant>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variant {
    pub name: EcoString,
    pub wire_name: EcoString,
    pub sem: Option<EcoString>,
    pub fields: Members<Field>,
}

/// A `type` declaration. Its values are those of its base, with no wrapper.
#[derive(Clone, Debug, PartialEq)]
pub struct Alias {
    pub name: EcoString,
    pub base: TypeId,
    pub contract: Contract,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: EcoString,
    pub wire_name: EcoString,
    pub ty: TypeId,
    pub default: Option<FieldDefault>,
    /// On an `Option[T]` field this is about the `T`, and is skipped for `None`.
    pub contract: Contract,
}

/// A field of a struct (as variant 0) or of a variant of an enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldId {
    pub owner: TypeId,
    pub variant: u32,
    pub index: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldDefault {
    /// Takes nothing, and gives the field's value.
    pub hook: HookId,
    /// The value as JSON text, where the compiler can tell it without running anything.
    pub json: Option<EcoString>,
}

/// What a field or an alias adds to its type. Normalizers run first, in order, then the rules.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contract {
    pub sem: Option<EcoString>,
    pub normalizers: Vec<Normalizer>,
    pub rules: Vec<Rule>,
}

/// One function of a `coerce by`.
#[derive(Clone, Debug, PartialEq)]
pub struct Normalizer {
    pub name: EcoString,
    pub from: TypeId,
    pub to: TypeId,
    /// Takes a `from`, and gives a `Result[to, str]` whichever way the function itself reports a refusal.
    pub hook: HookId,
}

/// One conjunct of a `where`.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// As written, such as `0 <= age <= 130`.
    pub text: EcoString,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// The value lies between the bounds.
    Range { min: Option<Bound>, max: Option<Bound> },
    /// The length of a string, in Unicode scalar values, or of a collection; both ends are inclusive.
    Length { min: u64, max: Option<u64> },
    /// The whole string matches.
    Pattern(Pattern),
    /// The value is one of these.
    OneOf(Vec<Constant>),
    /// Takes the value, and gives a `bool`. It runs the whole `where`, of which the rules before it may be
    /// parts, so it says something new only if those have passed.
    Hook(HookId),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    pub limit: Constant,
    pub inclusive: bool,
}

/// A constant in a rule, of the same kind as the value that the rule is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Int(i128),
    Float(f64),
    Decimal(rust_decimal::Decimal),
    Str(EcoString),
    /// Of a plain enum: its position, and its wire name.
    Variant(u32, EcoString),
}

/// A regular expression for a whole string, compiled when it is first used.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: EcoString,
    compiled: std::sync::OnceLock<Option<regex::Regex>>,
}

/// A rule over several values: an `invariant`, an `ensure` or a `check`.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    /// The predicate as written, or a judged clause's claim.
    pub text: EcoString,
    pub why: Option<EcoString>,
    /// For a reason that is an f-string: takes what the verdict's hook takes, and gives the text.
    pub why_hook: Option<HookId>,
    /// False for a `check`, which is evidence and never blocks.
    pub gates: bool,
    /// The fields that it reads, each as a path of wire names. An empty path is the whole value.
    pub reads: Vec<Vec<EcoString>>,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// Gives a `bool`.
    Predicate(HookId),
    Judged(Judged),
}

/// A `semantics("claim", …)` clause.
#[derive(Clone, Debug, PartialEq)]
pub struct Judged {
    /// The name of its struct or function, with `.1`, `.2`… where that has several judged clauses.
    pub site: EcoString,
    /// Gives the values that the claim is about, as a tuple.
    pub subjects: HookId,
    /// The type of that tuple.
    pub subjects_type: TypeId,
    /// Each subject as written, such as `result.name`.
    pub subject_names: Vec<EcoString>,
    pub alpha: Option<f64>,
    /// Takes nothing, and gives the `Model` that `judge=` names.
    pub judge: Option<HookId>,
}

impl Types {
    /// Adds a type. To build a cycle, add a stand-in first and assign to its index afterwards.
    pub fn add(&mut self, ty: Type) -> TypeId {
        self.0.push(ty);
        TypeId(self.0.len() as u32 - 1)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (TypeId, &Type)> {
        self.0.iter().enumerate().map(|(index, ty)| (TypeId(index as u32), ty))
    }

    /// The type under any aliases.
    #[inline]
    pub fn base(&self, mut id: TypeId) -> &Type {
        while let Type::Alias(alias) = &self[id] {
            id = alias.base;
        }
        &self[id]
    }

    /// The types that a value of this type directly holds.
    pub fn held(&self, id: TypeId) -> Vec<TypeId> {
        match &self[id] {
            Type::Option(only)
            | Type::List(only)
            | Type::Set(only)
            | Type::Alias(Alias { base: only, .. }) => vec![*only],
            Type::Dict(key, value) => vec![*key, *value],
            Type::Tuple(items) => items.clone(),
            other => other.fields().map(|field| field.ty).collect(),
        }
    }

    /// The roots, then all that their values hold at any depth, each once and the nearest first.
    pub fn reachable(&self, roots: impl IntoIterator<Item = TypeId>) -> IndexSet<TypeId> {
        let mut found = IndexSet::from_iter(roots);
        let mut next = 0;
        while let Some(&id) = found.get_index(next) {
            found.extend(self.held(id));
            next += 1;
        }
        found
    }

    pub fn field(&self, id: FieldId) -> Option<&Field> {
        match self.base(id.owner) {
            Type::Struct(declared) => declared.fields.get(id.index as usize),
            Type::Enum(declared) => declared.variants.get(id.variant as usize)?.fields.get(id.index as usize),
            _ => None,
        }
    }

    /// Whether a document has to give the field.
    pub fn is_required(&self, field: &Field) -> bool {
        field.default.is_none() && !matches!(self.base(field.ty), Type::Option(_))
    }

    /// The type as a program spells it.
    pub fn name(&self, id: TypeId) -> String {
        let applied = |name: &str, arguments: &[TypeId]| {
            let arguments: Vec<String> = arguments.iter().map(|argument| self.name(*argument)).collect();
            format!("{name}[{}]", arguments.join(", "))
        };
        match &self[id] {
            Type::Unit => "None".into(),
            Type::Bool => "bool".into(),
            Type::Int(int) => int.name().into(),
            Type::F32 => "f32".into(),
            Type::F64 => "f64".into(),
            Type::Str => "str".into(),
            Type::Decimal => "Decimal".into(),
            Type::Date => "Date".into(),
            Type::DateTime => "DateTime".into(),
            Type::Duration => "Duration".into(),
            Type::Json => "JsonValue".into(),
            Type::Option(inner) => applied("Option", &[*inner]),
            Type::List(item) => applied("list", &[*item]),
            Type::Set(member) => applied("set", &[*member]),
            Type::Dict(key, value) => applied("dict", &[*key, *value]),
            Type::Tuple(items) => applied("tuple", items),
            Type::Struct(Struct { name, .. })
            | Type::Enum(Enum { name, .. })
            | Type::Alias(Alias { name, .. })
            | Type::Opaque(name) => name.to_string(),
        }
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.0[id.0 as usize]
    }
}

impl IndexMut<TypeId> for Types {
    fn index_mut(&mut self, id: TypeId) -> &mut Type {
        &mut self.0[id.0 as usize]
    }
}

impl Type {
    /// Those of a struct, or of all the variants of an enum.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        let (fields, variants): (&[_], &[_]) = match self {
            Type::Struct(declared) => (&declared.fields, &[]),
            Type::Enum(declared) => (&[], &declared.variants),
            _ => (&[], &[]),
        };
        fields.iter().chain(variants.iter().flat_map(|variant| &variant.fields))
    }
}

impl IntType {
    pub fn name(self) -> &'static str {
        ["i8", "i16", "i32", "int", "u8", "u16", "u32", "u64"][self as usize]
    }

    #[inline]
    pub fn range(self) -> std::ops::RangeInclusive<i128> {
        let bits = 8 << (self as u32 % 4);
        let signed = (self as u32) < 4;
        if signed { -(1 << (bits - 1))..=(1 << (bits - 1)) - 1 } else { 0..=(1 << bits) - 1 }
    }
}

impl Enum {
    /// Whether no variant has fields, so that every value is a string on the wire.
    pub fn is_plain(&self) -> bool {
        self.variants.iter().all(|variant| variant.fields.is_empty())
    }
}

impl Constant {
    /// The value on the wire. An `f32` is written in its own shortest form, so a bound on one has to be as well.
    pub fn to_json(&self, is_f32: bool) -> serde_json::Value {
        match self {
            Constant::Str(text) | Constant::Variant(_, text) => text.as_str().into(),
            Constant::Decimal(number) => number.to_string().into(),
            Constant::Float(number) if is_f32 => format!("{:?}", *number as f32).parse().unwrap_or_default(),
            Constant::Float(_) | Constant::Int(_) => self.to_string().parse().unwrap_or_default(),
        }
    }
}

/// As JSON spells it, but a `Decimal` without its quotes.
impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Constant::Int(number) => write!(f, "{number}"),
            Constant::Float(number) => write!(f, "{number:?}"),
            Constant::Decimal(number) => write!(f, "{number}"),
            Constant::Str(text) | Constant::Variant(_, text) => f.write_str(&crate::place::quoted(text)),
        }
    }
}

impl Field {
    /// A field with no default and no contract.
    pub fn new(name: impl Into<EcoString>, ty: TypeId) -> Field {
        let name = name.into();
        Field { wire_name: name.clone(), name, ty, default: None, contract: Contract::default() }
    }
}

impl Pattern {
    pub fn new(source: impl Into<EcoString>) -> Pattern {
        Pattern { source: source.into(), compiled: Default::default() }
    }

    /// The expression as written, with no anchors added.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Why the expression cannot be used, if it cannot.
    pub fn fault(&self) -> Option<String> {
        crate::pattern::fault(&self.source)
    }

    /// The compiler refuses an invalid expression; one that got here all the same matches nothing.
    pub fn matches(&self, text: &str) -> bool {
        let compile = || crate::pattern::compile(&self.source).ok();
        self.compiled.get_or_init(compile).as_ref().is_some_and(|regex| regex.is_match(text))
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Pattern) -> bool {
        self.source == other.source
    }
}
