//! The grammar of one logical line, as chumsky parsers over token kinds.
//!
//! No alternative reads again what another has read, beyond a token or two, so time is linear. A rule whose
//! line opens a block ends in the tokens after its colon; `parser` puts the lines together.

mod declarations;
mod exprs;
mod numbers;
mod patterns;
mod problem;
mod rules;
mod statements;
mod strings;
mod types;

pub(crate) use declarations::{Declarations, FieldClause, PolicyLine};
pub(crate) use problem::{Problem, Thing, Wanted};
pub(crate) use rules::{Header, Rule, State};
pub(crate) use statements::Statements;

pub(crate) struct Grammar<'t> {
    pub statements: Statements<'t>,
    pub declarations: Declarations<'t>,
}

impl Grammar<'_> {
    pub fn new() -> Self {
        let ty = types::type_expr();
        let expr = exprs::expr(ty.clone());
        Grammar { statements: Statements::new(&expr, &ty), declarations: Declarations::new(&expr, &ty) }
    }
}
