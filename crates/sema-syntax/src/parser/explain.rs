//! Words the error for a token that no rule takes.

use sema_base::nearest;

use super::Row;
use crate::grammar::{Thing, Wanted};
use crate::lexer::Kind;
use crate::{Diagnostic, Span};

pub(super) fn stuck(text: &str, row: Row<'_>, at: usize, wanted: Wanted) -> Diagnostic {
    let at = at.min(row.kinds.len());
    let span = row.spans.get(at).copied().unwrap_or(Span::at(row.span().end));
    let place = Place { text, row, at, span, wanted, before: &row.kinds[..at], rest: &row.kinds[at..] };
    place
        .reserved_word()
        .or_else(|| place.python())
        .or_else(|| place.python_type())
        .unwrap_or_else(|| place.unexpected())
}

struct Place<'a> {
    text: &'a str,
    row: Row<'a>,
    at: usize,
    span: Span,
    wanted: Wanted,
    before: &'a [Kind],
    /// From the token that was not taken.
    rest: &'a [Kind],
}

impl Place<'_> {
    fn word(&self, index: usize) -> &str {
        self.row.spans.get(index).map_or("", |span| &self.text[span.range()])
    }

    fn wants(&self, thing: Thing) -> bool {
        self.wanted.thing == Some(thing)
    }

    fn reserved_word(&self) -> Option<Diagnostic> {
        let index = match (self.before, self.rest) {
            ([first], [Kind::Eq, ..]) if first.is_reserved() => 0,
            ([], [first, Kind::Eq, ..]) if first.is_reserved() => 0,
            ([.., Kind::Comma | Kind::For], [Kind::In, next, ..])
                if *next != Kind::In && *next != Kind::Colon =>
            {
                return None;
            }
            ([Kind::From], [Kind::Import, ..]) => return None,
            (_, [found, ..]) if found.is_reserved() && self.wants(Thing::Name) => self.at,
            _ => return None,
        };
        let word = self.word(index);
        let remedy = match self.before {
            [] if self.rest.get(1) != Some(&Kind::Eq) => {
                format!("choose another name; `as \"{word}\"` keeps this one on the wire")
            }
            _ => format!("choose another name, such as `{word}_`"),
        };
        let message = format!("`{word}` is a reserved word, so it cannot be a name");
        Some(Diagnostic::error("reserved-word", self.row.spans[index], message).with_remedy(remedy))
    }

    fn python(&self) -> Option<Diagnostic> {
        let error = |message: &str, remedy: &str| {
            Diagnostic::error("python-syntax", self.span, message).with_remedy(remedy)
        };
        let previous = self.at.checked_sub(1).map_or("", |index| self.word(index));
        Some(match (self.before, self.rest) {
            ([Kind::From, ..], [Kind::Star]) => {
                error("Sema has no `import *`", "list the names, or import the module itself")
            }
            ([Kind::From], [Kind::Dot | Kind::Ellipsis, ..]) => error(
                "Sema has no relative imports",
                "name the module from the project's root, as in `from a.b import X`",
            ),
            ([] | [_, Kind::Comma], [Kind::Star, name, Kind::Eq | Kind::Comma, ..]) if name.is_name() => {
                error(
                    "Sema has no unpacking with `*`",
                    "slice it, as in `first, rest = items[0], items[1:]`, or `match` it with `case [first, *rest]:`",
                )
            }
            ([.., Kind::Lambda], [Kind::LParen, ..]) => error(
                "the parameters of a `lambda` have no parentheses",
                "write `lambda a, b: …`; index a tuple, as in `lambda pair: pair[1]`",
            ),
            (_, [Kind::Star | Kind::StarStar, next, ..])
                if self.wants(Thing::Expression)
                    && !self.after_operator()
                    && (next.is_name() || next.opens()) =>
            {
                error(
                    &format!("Sema has no unpacking with `{}`", self.word(self.at)),
                    "pass the items one by one; join lists with `+` and dicts with `.update(…)`",
                )
            }
            ([Kind::Def, ..], [Kind::StarStar, ..]) => {
                error("Sema has no `**` parameters", "declare each parameter, or take a `dict`")
            }
            ([Kind::Def, .., Kind::Star], [Kind::Comma, ..]) | ([Kind::Def, ..], [Kind::Slash, ..]) => error(
                "Sema has no `*` or `/` marker among parameters",
                "remove it: any parameter can be passed by name",
            ),
            ([], [Kind::Ellipsis]) => error("Sema has no `...`", "write `pass`").with_fix(self.span, "pass"),
            (_, [Kind::Colon, Kind::Eq, ..]) | ([.., Kind::Colon], [Kind::Eq, ..]) => {
                error("Sema has no `:=`", "assign with `=`, in a statement of its own")
            }
            _ if previous == "await" => {
                let word = Span::new(self.row.spans[self.at - 1].start, self.span.start);
                Diagnostic {
                    span: word,
                    ..error("Sema has no `await`", "remove it: a call waits by itself").with_fix(word, "")
                }
            }
            ([Kind::With], _) if self.word(1) == "open" => error(
                "Sema has no `open`",
                "use `fs.read_text(path)?` or `fs.write_text(path, text)?` from `std.fs`",
            ),
            ([Kind::Struct | Kind::Enum | Kind::Event, _], [Kind::LParen, ..]) => error(
                "a type has no base in Sema",
                "remove the parentheses; to share fields, put one struct in another",
            ),
            _ => return None,
        })
    }

    fn python_type(&self) -> Option<Diagnostic> {
        let (message, remedy) = match self.rest.first().filter(|_| self.wants(Thing::Type))? {
            Kind::Str | Kind::Number if self.at >= 2 && self.word(self.at - 2) == "Literal" => (
                "Sema has no `Literal`",
                "declare an `enum`; `Low as \"low\"` gives a variant its name on the wire",
            ),
            Kind::LBracket if self.at >= 2 && self.word(self.at - 2) == "Callable" => {
                ("Sema has no `Callable`", "write a function's type as `def(A, B) -> R`")
            }
            Kind::Ellipsis => ("a tuple has a fixed length in Sema", "use `list[T]` for any number of items"),
            Kind::Str
                if self.word(self.at)[1..].starts_with(char::is_uppercase)
                    && !self.word(self.at).contains(' ') =>
            {
                let error = Diagnostic::error("python-syntax", self.span, "a type is not written in quotes");
                let unquoted = self.word(self.at).trim_matches(['"', '\'']);
                return Some(
                    error
                        .with_remedy("remove them: a type may be used before its declaration")
                        .with_fix(self.span, unquoted),
                );
            }
            _ => return None,
        };
        Some(Diagnostic::error("python-syntax", self.span, message).with_remedy(remedy))
    }

    fn after_operator(&self) -> bool {
        self.before.last().is_some_and(|last| {
            (Kind::Plus..=Kind::Similar).contains(last) || matches!(last, Kind::And | Kind::Or)
        })
    }

    fn unexpected(&self) -> Diagnostic {
        let message = match self.expected() {
            Some(expected) => format!("expected {expected}, found {}", self.found()),
            None => format!("did not expect {} here", self.found()),
        };
        self.advise(Diagnostic::error("unexpected-token", self.span, message))
    }

    fn expected(&self) -> Option<String> {
        let thing = self.wanted.thing.map(|thing| match thing {
            Thing::Expression => "an expression",
            Thing::Name => "a name",
            Thing::Pattern => "a pattern",
            Thing::Text => "a string",
            Thing::Type => "a type",
        });
        let spelled =
            Kind::SPELLED.iter().chain(&[(Kind::HoleClose, "}")]).filter(|(kind, _)| self.wanted.has(*kind));
        let mut options: Vec<String> = spelled.map(|(_, spelling)| format!("`{spelling}`")).collect();
        options.sort_by_key(|option| option != "`,`");
        options.splice(0..0, thing.map(str::to_owned));
        if self.wanted.end && thing.is_none() {
            options.push("the end of the line".to_owned());
        }
        let last = options.pop()?;
        Some(if options.is_empty() { last } else { format!("{} or {last}", options.join(", ")) })
    }

    fn found(&self) -> String {
        match self.rest.first() {
            None => "the end of the line".to_owned(),
            Some(Kind::Str) => "a string".to_owned(),
            Some(Kind::FStart) => "an f-string".to_owned(),
            Some(_) if self.word(self.at).len() > 60 => "a long word".to_owned(),
            Some(_) => format!("`{}`", self.word(self.at)),
        }
    }

    /// Adds the remedy for the likeliest cause.
    fn advise(&self, error: Diagnostic) -> Diagnostic {
        let after_previous = Span::at(self.row.spans[self.at.max(1) - 1].end);
        let previous = self.row.spans[self.at.max(1) - 1];
        let starts_operand = self.rest.first().is_some_and(|next| next.starts_atom());
        let is_condition = matches!(
            self.row.kinds[0],
            Kind::If
                | Kind::Elif
                | Kind::While
                | Kind::Assert
                | Kind::Require
                | Kind::Ensure
                | Kind::Invariant
                | Kind::Check
        );
        let remedy = match (self.before, self.rest) {
            ([], [Kind::SlashSlash, ..]) => {
                return error.with_remedy("a comment starts with `#`").with_fix(self.span, "#");
            }
            ([.., Kind::EqEq | Kind::NotEq], [Kind::Eq, ..]) => {
                return error.with_remedy("remove this `=`").with_fix(self.span, "");
            }
            ([_, _, ..], [Kind::Eq, ..]) if is_condition => {
                return error.with_remedy("to compare, write `==`").with_fix(self.span, "==");
            }
            ([.., Kind::Plus, Kind::Plus] | [.., Kind::Minus, Kind::Minus], []) => "write `+= 1` or `-= 1`",
            ([.., Kind::Eq], [Kind::Gt, ..]) => "write `>=` to compare, or `lambda x: …` for a function",
            (_, [Kind::LBrace, ..]) if self.wanted.has(Kind::Colon) => {
                "a block opens with `:` and is indented, without braces"
            }
            ([Kind::With], _) => "`with` opens `policy Name`, `budget(…)` or `trace()`",
            ([Kind::Test], _) => "name the test with a string, as in `test \"a minor is extracted\":`",
            (_, [Kind::FStart, ..]) if self.wants(Thing::Text) => {
                "this text is fixed at compile time, so it has no holes"
            }
            ([Kind::Struct | Kind::Enum | Kind::Event | Kind::Policy, Kind::Colon], []) => {
                "give the declaration a name before the `:`"
            }
            _ if self.wants(Thing::Text) => "write the text in quotes",
            ([.., Kind::HoleOpen], _) => {
                "put an expression in the hole, or write `{{` and `}}` for the braces themselves"
            }
            _ if self.wanted.has(Kind::Else) => "a conditional expression is `a if condition else b`",
            _ if self.wanted.has(Kind::By) => "write `coerce by normalizer`",
            _ if self.wanted.has(Kind::Arrow) => "write `example (arguments) -> value`",
            _ if self.wanted.has(Kind::Allow) => {
                "a policy lists effects after `allow` and models after `models`"
            }
            _ if self.wanted.has(Kind::Def) => "a function starts with `def` or `simulate def`",
            ([_, Kind::Colon, ..], []) if self.wanted.has(Kind::Eq) => {
                "a variable gets its value where it is declared: `name: Type = value`"
            }
            ([_, Kind::Colon, ..], [Kind::Comma]) if self.wanted.end => {
                return error.with_remedy("remove it: fields stand one to a line").with_fix(self.span, "");
            }
            ([_, Kind::Colon, ..], [Kind::Comma, Kind::Str]) => {
                "`where` takes no reason; give one with `invariant condition, \"why\"`"
            }
            ([_, Kind::Colon, ..], [Kind::Str, ..]) if self.wanted.end => {
                return error
                    .with_remedy("write `sem` before a description")
                    .with_fix(Span::at(self.span.start), "sem ");
            }
            ([Kind::Def | Kind::Simulate, .., Kind::RParen], _)
                if starts_operand && self.wanted.has(Kind::Colon) =>
            {
                "write `->` before the type of the result"
            }
            (_, [Kind::Comma | Kind::RParen | Kind::LBracket, ..])
                if self.wanted.has(Kind::Colon)
                    && self.before.contains(&Kind::LParen)
                    && self.row.kinds.last() != Some(&Kind::Colon)
                    && !self.before.contains(&Kind::LBrace)
                    && !self.before.contains(&Kind::Lambda) =>
            {
                "a variant's fields have names, as in `Circle(radius: float)`"
            }
            (_, [Kind::Colon, ..]) if self.wanted.has(Kind::RParen) => {
                "a named argument is written `name=value`"
            }
            (_, [Kind::Eq, ..]) if self.wanted.has(Kind::RBrace) || self.wanted.has(Kind::Colon) => {
                "write `:` here"
            }
            _ if self.wanted.has(Kind::Comma) && starts_operand && !self.wanted.end => {
                return error
                    .with_label(previous, "nothing separates this from what follows")
                    .with_remedy("add the missing comma or operator")
                    .with_fix(after_previous, ",");
            }
            (_, []) if self.wanted.thing.is_some() => {
                "finish the line; only inside brackets does it go on in the next one"
            }
            ([], _) if self.wants(Thing::Expression) => {
                "to go on with the line above, put both lines in brackets"
            }
            _ if self.wanted.thing.is_some() => "add what is missing here, or remove the extra token",
            ([Kind::Name], _) if starts_operand || self.rest.first() == Some(&Kind::Def) => {
                return match nearest_keyword(self.word(0)) {
                    Some(keyword) => {
                        error.with_remedy(format!("did you mean `{keyword}`?")).with_fix(previous, keyword)
                    }
                    None => error.with_remedy(
                        "put an operator between the two, or the arguments of a call in parentheses",
                    ),
                };
            }
            _ if self.wanted.has(Kind::HoleClose) => {
                "a hole holds one expression; write `{{` and `}}` for the braces themselves"
            }
            ([Kind::Case, ..], _) => {
                "a pattern is a literal, a name, a variant or a tuple; put a condition after it with `if`"
            }
            ([Kind::Repair | Kind::Budget | Kind::Monitor, ..], _) => {
                "a setting is written `name=value`, with commas between"
            }
            _ if self.wanted.end => "remove it, or start a new line before it",
            _ => "add what is missing before it",
        };
        error.with_remedy(remedy)
    }
}

fn nearest_keyword(word: &str) -> Option<&'static str> {
    let keywords = Kind::SPELLED.iter().filter(|(kind, _)| *kind >= Kind::And).map(|(_, spelling)| *spelling);
    nearest(word, keywords)
}
