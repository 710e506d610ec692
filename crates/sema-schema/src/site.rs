//! The description of a `simulate def`.

use std::time::Duration;

use ecow::EcoString;

use crate::{Clause, HookId, TypeId};

#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub name: EcoString,
    pub parameters: Vec<Parameter>,
    pub target: TypeId,
    /// The `sem` clause as written.
    pub task: EcoString,
    /// For an f-string task: takes the arguments, and gives the text.
    pub task_hook: Option<HookId>,
    /// What follows `by`, as written.
    pub model: EcoString,
    /// Each `require` as written. The function's own code checks them.
    pub requires: Vec<EcoString>,
    /// `ensure`s and `check`s. Their hooks take the result and then the arguments; `reads` is within the result.
    pub clauses: Vec<Clause>,
    /// Each takes nothing, and gives a tuple of the arguments and then the result.
    pub examples: Vec<HookId>,
    pub repair: Repair,
    pub budget: Budget,
    pub monitor: Option<Monitor>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: EcoString,
    pub ty: TypeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repair {
    /// Rounds after the first answer.
    pub retries: u32,
    pub patch: PatchMode,
    pub extra: Extra,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PatchMode {
    #[default]
    Fields,
    Full,
}

/// What becomes of a key that the type does not have. In the order of the prelude's `Extra`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Extra {
    #[default]
    Deny,
    Ignore,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Budget {
    pub tokens: Option<u64>,
    pub time: Option<Duration>,
    pub model_calls: Option<u64>,
    pub max_output: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Monitor {
    pub every: u64,
    pub alpha: f64,
}

impl Default for Repair {
    fn default() -> Repair {
        Repair { retries: 3, patch: PatchMode::default(), extra: Extra::default() }
    }
}
