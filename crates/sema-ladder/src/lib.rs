//! The repair loop, as a state machine with no I/O. It says "ask this" or "judge this" and is handed the answer.

mod answer;
mod arguments;
mod clauses;
mod digest;
mod echo;
mod ladder;
mod opening;
mod outcome;
mod patch;
mod prompt;

use sema_schema::{Clause, Repair, TypeId, Types};
use sema_value::Value;

pub use clauses::{Check, Question, Score};
pub use ladder::{Ladder, Step};
pub use outcome::{Failed, FailureKind, Outcome, Round, RoundKind};
pub use prompt::Style;

/// One call of a `simulate def`.
pub struct Call<'p> {
    pub types: &'p Types,
    pub target: TypeId,
    /// The `sem` text, with its parameters filled in.
    pub task: String,
    pub parameters: &'p [sema_schema::Parameter],
    pub arguments: Vec<Value>,
    /// Each is the arguments and then the result.
    pub examples: Vec<Vec<Value>>,
    /// The function's own `ensure`s and `check`s.
    pub clauses: &'p [Clause],
    pub repair: Repair,
}
