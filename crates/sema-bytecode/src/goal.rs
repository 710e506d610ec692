//! A predicate taken apart, so that a generator can work towards it and need not guess.

use crate::FunctionId;

/// A chain of fields that starts from the predicate's subject, each by its position.
pub type FieldChain = Vec<usize>;

/// Negations have been pushed down to the conditions.
#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    All(Vec<Goal>),
    Any(Vec<Goal>),
    Condition(Box<Condition>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// The part of the subject that its functions take. It is not empty in a helper that is handed a field.
    pub argument: FieldChain,
    /// Gives a `bool`.
    pub test: FunctionId,
    /// What `test` has to give.
    pub wanted: bool,
    pub reads: Vec<FieldChain>,
    /// What has to be true of two values for that, where it is known.
    pub relation: Option<(Relation, Side, Side)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Below,
    AtMost,
    In,
    StartsWith,
    EndsWith,
    Matches,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    /// Gives its value.
    pub value: FunctionId,
    /// Where it lies, if it is a part of the subject and nothing more.
    pub place: Option<FieldChain>,
}
