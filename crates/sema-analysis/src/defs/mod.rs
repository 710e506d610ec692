//! What each item declares: its signature, its contracts, and the ids of the bodies inside it.
//!
//! Each query is for items of one [`ItemKind`], and gives an empty definition for any other. The types in a
//! definition may mention the item's [`generics`].

pub(crate) mod contracts;
mod data;
mod functions;
mod others;
pub(crate) mod resolve;
pub(crate) mod simulate;

use ecow::EcoString;
pub use sema_syntax::ast::{FunctionKind, Trust};

pub(crate) use data::positions;
pub use data::{alias_def, declared_fields, enum_def, fields_of, struct_def};
pub use functions::function_def;
pub(crate) use others::constant;
pub use others::{const_ty, handler_def, law_def, policy_def};
pub use resolve::{BUILTIN_TYPES, builtin as builtin_ty, declared_ty, generics, own_type_args, prelude_ty};
pub use simulate::simulate_def;

use crate::items::file_items;
use crate::tree::BodyKind;
use crate::{BodyId, Db, EffectSet, File, ItemId, ItemKind, Loc, Problem, Ty};

#[derive(Clone, Debug, PartialEq)]
pub struct Generic {
    pub name: EcoString,
    /// Written only in the standard library. What other functions need is in [`crate::tree::Body::needs`].
    pub bounds: Vec<Bound>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// An integer, a float or `Decimal`.
    Number,
    /// Has `+`: a number, `str`, list or `Duration`.
    Addable,
    /// Has `<`: a number, `bool`, `str`, date or duration; a tuple, list or `Option` of such; an enum with no
    /// fields, in the order of its variants.
    Ordered,
    /// Can be a key or a set's member: anything with no function or media in it.
    Hashable,
    /// Is read from or written to the wire. The checker only collects these: see [`crate::wire_uses`].
    Wire,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FunctionDef {
    pub kind: FunctionKind,
    pub receiver: Receiver,
    /// `self` comes first. A `simulate def` has an extra last one, `by: Model`, whose default is its model.
    pub params: Vec<Param>,
    /// What a call gives. For a `simulate def … -> T` that is `Result[T, SimulationFailed]`.
    pub result: Ty,
    pub result_label: Option<Trust>,
    /// The row, if one was written.
    pub effects: Option<(EffectSet, Loc)>,
    /// Checked on entry; a broken one is a fault. Their bodies take the parameters (without `by`).
    pub requires: Vec<Clause>,
    /// Checked on each return; a broken one is a fault. Their bodies take the result and then the parameters
    /// as they were passed (but a `mut self` as it is at the end). Empty for a `simulate def`.
    pub ensures: Vec<Clause>,
    /// Takes the parameters. A native has none.
    pub body: Option<BodyId>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    None,
    Value,
    /// The caller's place gets the final value of parameter 0.
    Mutable,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: EcoString,
    /// The type as it arrives: `list[T]` for `Iterable[T]` and for `*name: T`, and `str` for `Shown`.
    pub ty: Ty,
    pub passing: Passing,
    pub variadic: bool,
    /// The label that it demands.
    pub label: Option<Trust>,
    /// Takes nothing.
    pub default: Option<BodyId>,
    pub loc: Loc,
}

/// The conversion that the checker applies to an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Plain,
    Iterable,
    Shown,
}

/// The clauses of a `simulate def`, but for its `require`s. "The arguments" leaves out `by`.
#[derive(Clone, Debug, PartialEq)]
pub struct SimulateDef {
    /// The declared result.
    pub target: Ty,
    pub target_loc: Loc,
    /// Its body, if any, takes the arguments.
    pub task: Text,
    /// What follows `by`, as written; `local()` if nothing does.
    pub model: EcoString,
    /// `ensure`s and `check`s. Their bodies take the result and then the arguments.
    pub clauses: Vec<Clause>,
    /// Each takes nothing, and gives one flat tuple of the arguments and then the result.
    pub examples: Vec<BodyId>,
    pub repair: sema_schema::Repair,
    pub budget: sema_schema::Budget,
    pub monitor: Option<sema_schema::Monitor>,
    pub problems: Vec<Problem>,
}

/// A string, or an f-string.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    /// With each hole of an f-string as it is written, in its braces.
    pub written: EcoString,
    /// For an f-string: takes what its clause's body takes, and gives the `str`.
    pub body: Option<BodyId>,
}

/// A `require`, `ensure`, `check` or `invariant`.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub kind: ClauseKind,
    /// The predicate as written.
    pub text: EcoString,
    pub why: Option<Text>,
    /// Gives a `bool` or, if the clause is judged, the tuple of its subjects.
    pub body: BodyId,
    pub judged: Option<Judged>,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClauseKind {
    Require,
    Ensure,
    Check,
    Invariant,
}

/// `semantics("claim", x, …, alpha=0.02, judge=m)` as a whole `ensure` or `check`.
#[derive(Clone, Debug, PartialEq)]
pub struct Judged {
    pub claim: EcoString,
    /// As written. With none written, the one subject is `self` or `result`.
    pub subjects: Vec<EcoString>,
    pub alpha: Option<f64>,
    /// Takes nothing, and gives a `Model`.
    pub judge: Option<BodyId>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StructDef {
    pub is_event: bool,
    pub sem: Option<EcoString>,
    pub fields: Vec<Field>,
    /// Their bodies take the struct. Invariants, and `ensure`s that are not judged, hold for every value.
    pub clauses: Vec<Clause>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct EnumDef {
    pub sem: Option<EcoString>,
    pub variants: Vec<Variant>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    pub name: EcoString,
    pub wire_name: EcoString,
    pub sem: Option<EcoString>,
    pub fields: Vec<Field>,
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: EcoString,
    pub wire_name: EcoString,
    pub ty: Ty,
    /// Takes nothing.
    pub default: Option<BodyId>,
    /// On an `Option[T]` field this is about the `T`, and is skipped for `None`.
    pub contract: Contract,
    pub loc: Loc,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AliasDef {
    pub base: Ty,
    /// If it is empty the alias is only another name for `base`, and no [`Ty::Alias`] refers to it.
    pub contract: Contract,
    pub problems: Vec<Problem>,
}

/// What a field or an alias adds to its type. Normalizers run first, in order, then the predicates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contract {
    pub sem: Option<EcoString>,
    /// Each body takes an `S` and gives a `Result[U, str]`, however the function itself reports a refusal.
    /// Read `S` and `U` off the checked body. The last `U` is the base of the field's type, or both are numbers.
    pub normalizers: Vec<Hook>,
    /// Each body takes the value and gives a `bool`.
    pub predicates: Vec<Hook>,
}

/// A body with its source text.
#[derive(Clone, Debug, PartialEq)]
pub struct Hook {
    pub text: EcoString,
    pub body: BodyId,
    pub loc: Loc,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PolicyDef {
    /// `None` if there is no `allow` line.
    pub allow: Option<EffectSet>,
    /// The `model` items; `None` if there is no `models` line.
    pub models: Option<Vec<ItemId>>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct HandlerDef {
    pub event: Ty,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LawDef {
    /// Just `self` for a law inside a struct.
    pub params: Vec<Param>,
    pub problems: Vec<Problem>,
}

impl Contract {
    pub fn is_empty(&self) -> bool {
        *self == Contract::default()
    }

    fn bodies(&self) -> impl Iterator<Item = BodyId> {
        self.normalizers.iter().chain(&self.predicates).map(|hook| hook.body)
    }
}

impl Clause {
    fn bodies(&self) -> impl Iterator<Item = BodyId> {
        let why = self.why.as_ref().and_then(|why| why.body);
        [self.body].into_iter().chain(why).chain(self.judged.as_ref().and_then(|judged| judged.judge))
    }
}

/// The code of an item.
///
/// | Item | Takes | Gives |
/// |---|---|---|
/// | function | its parameters | its result |
/// | constant | nothing | its value |
/// | script | nothing | `Result[None]` |
/// | handler | the event | `None` |
/// | test | nothing | `None`; it fails by a fault |
/// | law | its parameters | `bool`; it may also fail by a fault |
pub fn main_body(db: &dyn Db, item: ItemId) -> BodyId {
    BodyId::new(db, item, BodyKind::Main)
}

/// Every body of an item. Those of its methods and laws belong to those items.
pub fn item_bodies(db: &dyn Db, item: ItemId) -> Vec<BodyId> {
    let of_field =
        |field: &Field| field.default.into_iter().chain(field.contract.bodies()).collect::<Vec<_>>();
    match item.kind(db) {
        ItemKind::Function => {
            let def = function_def(db, item);
            let mut bodies: Vec<BodyId> = def.params.iter().filter_map(|param| param.default).collect();
            bodies.extend(def.requires.iter().chain(&def.ensures).flat_map(Clause::bodies).chain(def.body));
            if def.kind == FunctionKind::Simulate {
                let def = simulate_def(db, item);
                bodies.extend(def.clauses.iter().flat_map(Clause::bodies).chain(def.task.body));
                bodies.extend(&def.examples);
            }
            bodies
        }
        ItemKind::Struct => {
            let def = struct_def(db, item);
            def.fields.iter().flat_map(of_field).chain(def.clauses.iter().flat_map(Clause::bodies)).collect()
        }
        ItemKind::Enum => {
            enum_def(db, item).variants.iter().flat_map(|v| &v.fields).flat_map(of_field).collect()
        }
        ItemKind::Alias => alias_def(db, item).contract.bodies().collect(),
        ItemKind::Const | ItemKind::Handler | ItemKind::Test | ItemKind::Law | ItemKind::Script => {
            vec![main_body(db, item)]
        }
        ItemKind::Import | ItemKind::Policy | ItemKind::Extend | ItemKind::Broken => Vec::new(),
    }
}

/// Every body of a file.
pub(crate) fn file_bodies(db: &dyn Db, file: File) -> impl Iterator<Item = BodyId> {
    file_items(db, file).iter().flat_map(|&item| item_bodies(db, item))
}

/// The problems of an item's definition, without those of its bodies.
pub(crate) fn item_problems(db: &dyn Db, item: ItemId) -> impl Iterator<Item = &Problem> {
    let own: &[Problem] = match item.kind(db) {
        ItemKind::Function => &function_def(db, item).problems,
        ItemKind::Struct => &struct_def(db, item).problems,
        ItemKind::Enum => &enum_def(db, item).problems,
        ItemKind::Alias => &alias_def(db, item).problems,
        ItemKind::Policy => &policy_def(db, item).problems,
        ItemKind::Handler => &handler_def(db, item).problems,
        ItemKind::Law => &law_def(db, item).problems,
        _ => &[],
    };
    let simulates =
        item.kind(db) == ItemKind::Function && function_def(db, item).kind == FunctionKind::Simulate;
    own.iter().chain(simulates.then(|| &simulate_def(db, item).problems).into_iter().flatten())
}
