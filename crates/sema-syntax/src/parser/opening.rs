//! Tells what a line is from its first tokens, and so whether a word such as `model` is a keyword or a name.

use super::Row;
use crate::lexer::{Kind, outside_brackets};

/// The keyword that opens the row, if it starts with one.
pub(super) fn keyword(row: Row<'_>) -> Option<Kind> {
    let (first, next) = (row.kinds[0], row.kinds.get(1).copied());
    let before_name = next.is_some_and(|next| {
        next.is_name() && next != Kind::Is
            || next.is_reserved() && matches!(row.kinds.get(2), Some(Kind::Eq | Kind::Colon))
    });
    let is_keyword = match first {
        Kind::Struct | Kind::Enum | Kind::Event | Kind::Type | Kind::Const | Kind::Model => before_name,
        Kind::Policy | Kind::On | Kind::Law | Kind::Extend => before_name,
        Kind::Simulate | Kind::Native => before_name || next == Some(Kind::Def),
        Kind::Test => before_name || matches!(next, Some(Kind::Str | Kind::FStart | Kind::Invalid)),
        Kind::Match | Kind::Case => {
            before_operand(row) || row.kinds.last() == Some(&Kind::Colon) && row.kinds.len() > 2
        }
        Kind::Example if outside_brackets(row.kinds).nth(3).is_some_and(|(_, kind)| kind == Kind::Arrow) => {
            true
        }
        _ if first == Kind::Emit || is_clause(first) => before_operand(row),
        _ => first.is_reserved(),
    };
    is_keyword.then_some(first)
}

pub(super) fn is_clause(kind: Kind) -> bool {
    use Kind::{Budget, Check, Ensure, Example, Invariant, Monitor, Repair, Require, Sem};
    matches!(kind, Sem | Require | Ensure | Check | Invariant | Repair | Budget | Monitor | Example)
}

pub(super) fn is_declaration(kind: Kind) -> bool {
    use Kind::{
        Const, Def, Enum, Event, Extend, From, Import, Law, Model, Native, On, Policy, Simulate, Struct,
        Test, Type,
    };
    matches!(kind, Def | Simulate | Native | Struct | Enum | Event | Type | Const | Model)
        || matches!(kind, Import | From | Policy | On | Law | Test | Extend)
}

/// Whether an expression starts after the first word. `check(x)` and `check - x` use the word as a name;
/// `check (x)` and `check -x` are clauses.
pub(super) fn before_operand(row: Row<'_>) -> bool {
    match row.kinds[1..] {
        [Kind::Not, Kind::In, ..] | [Kind::Is, ..] | [] => false,
        [Kind::LParen | Kind::LBracket | Kind::Minus | Kind::Plus, ..] => {
            let assigns = outside_brackets(row.kinds).any(|(_, kind)| matches!(kind, Kind::Eq | Kind::OpEq));
            let touch = |index: usize| {
                row.spans.get(index + 1).is_some_and(|next| row.spans[index].end == next.start)
            };
            !touch(0) && (row.kinds[1].opens() || touch(1)) && !assigns
        }
        [next, ..] => {
            next.starts_atom()
                || matches!(next, Kind::Not | Kind::Lambda | Kind::LBrace | Kind::Tilde | Kind::Bang)
        }
    }
}

pub(super) fn opens_block(row: Row<'_>) -> bool {
    use Kind::{Case, Def, For, If, Law, Match, Simulate, While, With};
    matches!(keyword(row), Some(If | While | For | Match | Case | With | Def | Simulate | Law))
}
