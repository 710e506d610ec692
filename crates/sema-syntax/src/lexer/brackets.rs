//! Pairs brackets ahead of layout, so that one left open does not swallow the lines after it.

use super::{Kind, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pairing {
    /// Not a bracket, or one with a partner.
    Sound,
    /// An opening bracket that nothing closes.
    Unclosed,
    /// A closing bracket that comes while the bracket inside its partner is still open.
    Early,
    /// A closing bracket of the wrong shape.
    Mismatched,
    /// A closing bracket with nothing to close.
    Stray,
}

pub(super) fn pair(tokens: &mut [Token]) {
    let mut open: Vec<usize> = Vec::new();
    for index in 0..tokens.len() {
        let Token { kind, line_start, .. } = tokens[index];
        if line_start.is_some() && starts_statement(kind, tokens.get(index + 1).map(|next| next.kind)) {
            open.drain(..).for_each(|opener| tokens[opener].pairing = Pairing::Unclosed);
        }
        if kind.opens() {
            open.push(index);
        } else if kind.closes() {
            let fits = |opener: usize| tokens[opener].kind.closer() == Some(kind);
            tokens[index].pairing = match open.pop() {
                None => Pairing::Stray,
                Some(opener) if fits(opener) => Pairing::Sound,
                Some(_) if open.pop_if(|outer| fits(*outer)).is_some() => Pairing::Early,
                Some(_) => Pairing::Mismatched,
            };
        }
    }
    open.into_iter().for_each(|opener| tokens[opener].pairing = Pairing::Unclosed);
}

/// Whether a line that starts with these two tokens cannot be inside brackets.
pub(super) fn starts_statement(first: Kind, second: Option<Kind>) -> bool {
    match first {
        Kind::Def | Kind::Struct | Kind::Enum | Kind::Const | Kind::Simulate => {
            second.is_some_and(|kind| kind == Kind::Name || kind == Kind::Def)
        }
        // With `:` or `=` it is a reserved word in the place of a name, which has an error of its own.
        Kind::Return | Kind::While | Kind::Import | Kind::Elif | Kind::Assert | Kind::With => {
            !matches!(second, Some(Kind::Colon | Kind::Eq))
        }
        _ => false,
    }
}
