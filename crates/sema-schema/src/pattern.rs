//! Sema's regular expressions: whether one is valid, and how it reads in JSON Schema's dialect, ECMA-262.

use regex::{Regex, RegexBuilder};
use regex_syntax::ast::{
    AssertionKind, Ast, ClassPerlKind, ClassSet, ClassSetItem, GroupKind, Literal, LiteralKind, Span,
    SpecialLiteralKind, parse::Parser,
};
use regex_syntax::hir::{Class, Hir, HirKind, translate::Translator};

/// The memory that a compiled expression may take. The library's own default is too little for `\w{1,255}`.
const SIZE_LIMIT: usize = 64 << 20;

/// An expression that weighs less than this is far below [`SIZE_LIMIT`].
const LIGHT: u64 = 100_000;

/// For a whole string. A line break ends a comment of `(?x)`, and after that flag stands for nothing.
pub(crate) fn compile(source: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(&format!("\\A(?:{source}(?x)\n)\\z")).size_limit(SIZE_LIMIT).build()
}

/// Compiling takes a hundred times as long as parsing, so only a heavy expression is compiled to find out.
pub(crate) fn fault(source: &str) -> Option<String> {
    let tree = Parser::new().parse(source).map_err(|error| error.kind().to_string());
    match tree
        .and_then(|tree| Translator::new().translate(source, &tree).map_err(|error| error.kind().to_string()))
    {
        Err(fault) => Some(fault),
        Ok(tree) if weight(&tree) < LIGHT => None,
        Ok(_) => compile(source).is_err().then(|| "it repeats too much to be compiled".into()),
    }
}

/// The number of characters and ranges in an expression, with its repeats written out.
fn weight(tree: &Hir) -> u64 {
    let inside = tree.kind().subs().iter().map(weight).fold(1, u64::saturating_add);
    match tree.kind() {
        HirKind::Literal(literal) => literal.0.len() as u64,
        HirKind::Class(Class::Unicode(class)) => class.ranges().len() as u64,
        HirKind::Repetition(repeat) => inside.saturating_mul(repeat.max.unwrap_or(repeat.min).max(1).into()),
        _ => inside,
    }
}

/// The fewest and the most characters that a match can have.
pub(crate) fn lengths(source: &str) -> Option<(u64, u64)> {
    fn of(tree: &Hir) -> (u64, u64) {
        let parts = tree.kind().subs().iter().map(of);
        match tree.kind() {
            HirKind::Class(_) => (1, 1),
            HirKind::Literal(literal) => {
                let count = String::from_utf8_lossy(&literal.0).chars().count() as u64;
                (count, count)
            }
            HirKind::Repetition(repeat) => {
                let (least, most) = of(&repeat.sub);
                (
                    least.saturating_mul(repeat.min.into()),
                    most.saturating_mul(repeat.max.map_or(u64::MAX, u64::from)),
                )
            }
            HirKind::Alternation(_) => {
                parts.fold((u64::MAX, 0), |all, part| (all.0.min(part.0), all.1.max(part.1)))
            }
            _ => parts.fold((0, 0), |all, part| (all.0.saturating_add(part.0), all.1.saturating_add(part.1))),
        }
    }
    regex_syntax::parse(source).ok().map(|tree| of(&tree))
}

/// An anchored expression that matches every string that `source` matches as a whole, or None if the dialect
/// cannot say it. Sema's `\d`, `\w` and `\s` know all of Unicode, so here they let any non-ASCII character by.
pub(crate) fn portable(source: &str) -> Option<String> {
    let tree = Parser::new().parse(source).ok()?;
    let mut writer = Writer { source, out: String::new() };
    writer.write(&tree)?;
    let body = writer.out;
    if matches!(tree, Ast::Alternation(_)) {
        return Some(format!("^(?:{body})$"));
    }
    let is_anchor = |end: Option<&Ast>| matches!(end, Some(Ast::Assertion(_)));
    let parts = if let Ast::Concat(concat) = &tree { &concat.asts[..] } else { &[] };
    let start = if is_anchor(parts.first()) && body.starts_with('^') { "" } else { "^" };
    let end = if is_anchor(parts.last()) && body.ends_with('$') { "" } else { "$" };
    Some(format!("{start}{body}{end}"))
}

struct Writer<'a> {
    source: &'a str,
    out: String,
}

impl Writer<'_> {
    /// The parser's own limit on nesting bounds this recursion.
    fn write(&mut self, tree: &Ast) -> Option<()> {
        match tree {
            Ast::Empty(_) => {}
            Ast::Flags(_) | Ast::ClassUnicode(_) => return None,
            Ast::Literal(literal) => self.literal(literal, r"^$\.*+?()[]{}|")?,
            Ast::Dot(_) => self.out.push_str(r"[^\n]"),
            Ast::Assertion(assertion) => match assertion.kind {
                AssertionKind::StartLine | AssertionKind::StartText => self.out.push('^'),
                AssertionKind::EndLine | AssertionKind::EndText => self.out.push('$'),
                _ => return None,
            },
            Ast::ClassPerl(class) => {
                let start = self.out.len();
                self.copy(&class.span);
                if !class.negated || class.kind == ClassPerlKind::Space {
                    self.widen(start);
                }
            }
            Ast::ClassBracketed(class) => {
                let ClassSet::Item(item) = &class.kind else { return None };
                let start = self.out.len();
                self.out.push_str(if class.negated { "[^" } else { "[" });
                let is_wider = self.class_item(item, class.negated)?;
                self.out.push(']');
                if is_wider {
                    self.widen(start);
                }
            }
            Ast::Repetition(repetition) => {
                if matches!(*repetition.ast, Ast::Repetition(_) | Ast::Assertion(_)) {
                    return None;
                }
                self.write(&repetition.ast)?;
                self.copy(&repetition.op.span);
            }
            Ast::Group(group) => {
                if matches!(&group.kind, GroupKind::NonCapturing(flags) if !flags.items.is_empty()) {
                    return None;
                }
                self.out.push_str(if matches!(group.kind, GroupKind::CaptureIndex(_)) { "(" } else { "(?:" });
                self.write(&group.ast)?;
                self.out.push(')');
            }
            Ast::Alternation(alternation) => {
                for (position, branch) in alternation.asts.iter().enumerate() {
                    self.out.push_str(if position == 0 { "" } else { "|" });
                    self.write(branch)?;
                }
            }
            Ast::Concat(concat) => concat.asts.iter().try_for_each(|part| self.write(part))?,
        }
        Some(())
    }

    /// Says whether the item takes non-ASCII characters here that it would not take in the other dialect.
    fn class_item(&mut self, item: &ClassSetItem, negated: bool) -> Option<bool> {
        const SPECIAL: &str = r"^\[]-";
        match item {
            ClassSetItem::Empty(_) => {}
            ClassSetItem::Literal(literal) => self.literal(literal, SPECIAL)?,
            ClassSetItem::Range(range) => {
                self.literal(&range.start, SPECIAL)?;
                self.out.push('-');
                self.literal(&range.end, SPECIAL)?;
            }
            ClassSetItem::Perl(class) => {
                self.copy(&class.span);
                return Some(class.negated == negated || class.kind == ClassPerlKind::Space);
            }
            ClassSetItem::Union(union) => {
                let mut items = union.items.iter();
                return items.try_fold(false, |wider, item| Some(self.class_item(item, negated)? || wider));
            }
            ClassSetItem::Ascii(_) | ClassSetItem::Unicode(_) | ClassSetItem::Bracketed(_) => return None,
        }
        Some(false)
    }

    fn literal(&mut self, literal: &Literal, special: &str) -> Option<()> {
        match &literal.kind {
            // Validators disagree on whether such a character is one unit or two.
            _ if literal.c > '\u{ffff}' => return None,
            LiteralKind::Special(kind) if *kind != SpecialLiteralKind::Bell => self.copy(&literal.span),
            _ if literal.c.is_ascii_control() => self.out.push_str(&format!(r"\x{:02X}", literal.c as u32)),
            _ if special.contains(literal.c) => self.out.extend(['\\', literal.c]),
            _ => self.out.push(literal.c),
        }
        Some(())
    }

    fn copy(&mut self, span: &Span) {
        self.out.extend(self.source[span.start.offset..span.end.offset].split_whitespace());
    }

    fn widen(&mut self, start: usize) {
        self.out.insert_str(start, "(?:");
        self.out.push_str(r"|[^\x00-\x7F])");
    }
}

#[cfg(test)]
mod tests {
    use super::portable;

    #[test]
    fn expressions_are_anchored_and_never_narrower() {
        for (source, expected) in [
            ("[A-Z]{3}-[0-9]{2}", "^[A-Z]{3}-[0-9]{2}$"),
            ("^a+?$", "^a+?$"),
            ("a|b", "^(?:a|b)$"),
            (r"(?P<cost>x)\$", r"^(?:x)\$$"),
            (r"\w+\-.", r"^(?:\w|[^\x00-\x7F])+-[^\n]$"),
            (r"[^\d-]", r"^[^\d\-]$"),
        ] {
            assert_eq!(portable(source).as_deref(), Some(expected));
        }
    }

    #[test]
    fn a_whole_string_matches_with_or_without_a_closing_comment() {
        for source in ["a|b c", r"(?x) a | b\ c  # a comment"] {
            let pattern = crate::Pattern::new(source);
            assert_eq!(
                ["a", "b c", "ab c", "a\n"].map(|text| pattern.matches(text)),
                [true, true, false, false]
            );
        }
    }

    #[test]
    fn what_the_dialect_lacks_is_left_to_a_rule_in_words() {
        for source in ["(?i)abc", r"\p{Greek}+", r"\bword", "[[:alpha:]]", "[a-z&&[^x]]"] {
            assert_eq!(portable(source), None, "{source}");
        }
    }
}
