//! Lines that are written as in Python, or another language, and what Sema has in their place.

use super::blocks::Rows;
use super::members::starts_field_clause;
use super::{Parser, Row, opening};
use crate::lexer::Kind;
use crate::{Diagnostic, Span};

/// The first word of a row, if it is used as a keyword would be.
fn foreign_keyword<'t>(text: &'t str, row: Row<'_>) -> Option<&'t str> {
    let is_keyword = match row.kinds {
        [Kind::Name] | [Kind::Name, Kind::Colon] | [Kind::Name, Kind::Def | Kind::For | Kind::With, ..] => {
            true
        }
        [Kind::Name, Kind::Colon, ..] => {
            &text[row.spans[0].range()] == "try" && !row.kinds.contains(&Kind::Eq)
        }
        [Kind::Name, ..] => opening::before_operand(row),
        _ => false,
    };
    is_keyword.then(|| &text[row.spans[0].range()])
}

/// Whether the row declares something with a keyword that Sema does not have.
pub(super) fn declares(text: &str, row: Row<'_>) -> bool {
    row.kinds.len() > 2
        && matches!(
            foreign_keyword(text, row),
            Some("class" | "async" | "fn" | "func" | "function" | "schema" | "interface")
        )
}

fn habit(text: &str, row: Row<'_>) -> Option<Diagnostic> {
    let span = row.spans[0];
    let error =
        |message: &str, remedy: &str| Diagnostic::error("python-syntax", span, message).with_remedy(remedy);
    if row.kinds[0] == Kind::At {
        let remedy = "remove this line: a `struct` has its constructor and `==`, and a method without `self` is static";
        return Some(error("Sema has no decorators", remedy));
    }
    let word = foreign_keyword(text, row)?;
    let with_space = row.spans.get(1).map(|next| Span::new(span.start, next.start));
    Some(match (word, with_space) {
        ("class", Some(_)) => class(text, row),
        ("try" | "except" | "finally", Some(_)) => error(
            &format!("Sema has no `{word}`: a call that can fail returns a `Result`"),
            "`match` on it with `case Ok(value):` and `case Err(e):`, or pass the error on with `?`",
        ),
        ("raise" | "throw", Some(_)) => error(
            &format!("Sema has no `{word}`: a function that can fail returns a `Result`"),
            "write `return Err(Error(\"…\"))`, or `assert` what must hold",
        ),
        ("del", Some(_)) => error("Sema has no `del`", "remove an item with `.pop(key)`"),
        ("global" | "nonlocal", Some(_)) => error(
            &format!("Sema has no `{word}`: a function cannot change variables outside it"),
            "return the new value, or keep it in a struct with a `mut self` method",
        ),
        ("yield", Some(_)) => error("Sema has no generators", "collect the items in a list and return it"),
        ("async" | "await", Some(word_span)) => {
            error(&format!("Sema has no `{word}`"), "remove it; `parallel_map` overlaps model calls")
                .with_fix(word_span, "")
        }
        ("print", Some(_)) if row.kinds[1] != Kind::LParen => {
            let between = Span::new(span.end, row.spans[1].start);
            error("`print` is a function", "write `print(…)`")
                .with_fix(between, "(")
                .with_fix(Span::at(row.span().end), ")")
        }
        ("let" | "var", Some(word_span)) => {
            foreign(span, word, "a variable is declared by assigning to it: `name = value`")
                .with_fix(word_span, "")
        }
        ("fn" | "func" | "function", Some(_)) => foreign(span, word, "write `def`").with_fix(span, "def"),
        ("schema" | "interface", Some(_)) => {
            foreign(span, word, "write `struct`: the struct is the schema").with_fix(span, "struct")
        }
        _ => return None,
    })
}

fn foreign(span: Span, word: &str, remedy: &str) -> Diagnostic {
    Diagnostic::error("unexpected-token", span, format!("`{word}` is not a keyword in Sema"))
        .with_remedy(remedy)
}

fn class(text: &str, row: Row<'_>) -> Diagnostic {
    let close = row
        .kinds
        .iter()
        .position(|kind| *kind == Kind::RParen)
        .filter(|_| row.kinds.get(2) == Some(&Kind::LParen));
    let bases = close.map(|close| row.spans[2].to(row.spans[close]));
    let keyword =
        if bases.is_some_and(|bases| text[bases.range()].contains("Enum")) { "enum" } else { "struct" };
    let error = Diagnostic::error("python-syntax", row.spans[0], "Sema has no `class`")
        .with_remedy(format!("write `{keyword} {}:`", &text[row.spans[1].range()]))
        .with_fix(row.spans[0], keyword);
    bases.into_iter().fold(error, |error, bases| error.with_fix(bases, ""))
}

impl<'t> Parser<'_, 't> {
    /// Reports the row if it is a habit, and returns whether it is.
    pub(super) fn refuse_habit(&mut self, row: Row<'t>) -> bool {
        habit(self.text, row).map(|error| self.report(row, error)).is_some()
    }

    /// As `refuse_habit`, and skips the rest of a `try`, whose last row it leaves in `last`.
    pub(super) fn refuse_statement_habit(
        &mut self,
        row: Row<'t>,
        rows: &mut Rows<'t>,
        last: &mut Row<'t>,
    ) -> bool {
        let text = self.text;
        let word = |row: Row<'t>| &text[row.spans[0].range()];
        let is_habit = self.refuse_habit(row);
        if is_habit && word(row) == "try" {
            while let Some(next) =
                rows.next_if(|row| matches!(word(row), "except" | "else" | "finally" | "catch"))
            {
                *last = next;
            }
        }
        is_habit
    }

    /// Reports a line of a struct or an enum that is recognizably meant as something else.
    pub(super) fn refuse_member_habit(&mut self, owner: Kind, row: Row<'t>) -> bool {
        let (span, first) = (row.spans[0], &self.text[row.spans[0].range()]);
        let error = match row.kinds {
            [Kind::Str] => Diagnostic::error(
                "python-syntax",
                span,
                "a type is described with `sem`, not with a docstring",
            )
            .with_remedy("write `sem` before the string, which a model is then shown")
            .with_fix(Span::at(span.start), "sem "),
            [Kind::Ellipsis] => Diagnostic::error("python-syntax", span, "Sema has no `...`")
                .with_remedy("write `pass`")
                .with_fix(span, "pass"),
            [name] | [name, Kind::Eq, ..] if name.is_name() && owner != Kind::Enum => {
                Diagnostic::error("untyped-name", span, format!("the field `{first}` has no type"))
                    .with_remedy(format!("write it after the name, as in `{first}: str`"))
            }
            _ if starts_field_clause(row) && owner != Kind::Enum => {
                Diagnostic::error("misplaced-keyword", span, format!("`{first}` belongs to a field"))
                    .with_remedy("indent it under its field; a rule over several fields is an `invariant`")
            }
            _ => return self.refuse_habit(row),
        };
        self.report(row, error);
        true
    }
}
