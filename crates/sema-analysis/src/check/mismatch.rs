//! What to say when a value is not of the type that its place needs.

use sema_base::with_stack;
use sema_syntax::Span;

use super::Checker;
use super::build::{after, evaluate};
use super::coerce::literal_parts;
use crate::tree::{BinaryOp, Expr, ExprKind, Literal};
use crate::{Problem, Ty};

impl Checker<'_> {
    /// Reports a problem with `value`, unless an earlier error explains it. The value stays in the tree for editors.
    pub(super) fn refuse(&mut self, value: Expr, problem: Problem) -> Expr {
        let invalid =
            if self.has_error(&value.ty) { self.invalid(value.span()) } else { self.report(problem) };
        after(vec![evaluate(value)], invalid)
    }

    pub(super) fn mismatch(&mut self, value: &Expr, wanted: &Ty) -> Problem {
        let parts = literal_parts(value, &self.base(wanted)).unwrap_or_default();
        if let Some((part, wanted)) = parts.into_iter().find(|(part, wanted)| !self.fits(*part, wanted)) {
            return with_stack(|| self.mismatch(part, &wanted));
        }
        self.wish_number(value, wanted);
        let (expected, found) = (self.show(wanted), self.describe(value));
        let problem =
            Problem::error("type-mismatch", value.loc, format!("expected `{expected}`, found `{found}`"));
        let (code, after_it) = (self.quote(value.span(), "…"), Span::at(value.span().end));
        match (self.base(&value.ty), self.base(wanted)) {
            (Ty::Result(inner, _), _)
                if self.fits(&*inner, wanted) && self.can_return_errors() && is_postfix(value) =>
            {
                problem
                    .with_remedy(format!("write `{code}?` to pass a failure on, or `match` on it"))
                    .with_fix(after_it, "?")
            }
            (_, Ty::Result(inner, _)) if self.fits(value, &inner) => problem
                .with_remedy(format!("wrap it: `Ok({code})`"))
                .with_fix(Span::at(value.span().start), "Ok(")
                .with_fix(after_it, ")"),
            (found, wanted) => problem.with_remedy(self.conversion_remedy(value, &found, &wanted)),
        }
    }

    /// The type of a value, as a message names it.
    pub(super) fn describe(&self, value: &Expr) -> String {
        if value.is_none_literal() { "None".into() } else { self.show(&value.ty) }
    }

    fn conversion_remedy(&mut self, value: &Expr, found: &Ty, wanted: &Ty) -> String {
        let (code, name) = (self.quote(value.span(), "…"), self.show(wanted));
        let text = match &value.kind {
            ExprKind::Literal(Literal::Str(text)) => Some(text),
            _ => None,
        };
        match (found, wanted) {
            _ if value.is_none_literal() => format!("only an `Option[{name}]` can be `None`"),
            (Ty::Option(_) | Ty::Result(..), _) if !super::table::same_head(found, wanted) => {
                unwrap_remedy(found).into()
            }
            (Ty::Unit, _) => "this gives no value; a function that has one declares it with `-> T`".into(),
            (Ty::Function(_), Ty::Function(_)) => {
                "wrap it in a `lambda` that takes and gives the expected types".into()
            }
            (Ty::Function(_), _) => format!("call it: `{code}(…)`"),
            (Ty::Json, _) => format!("turn it into a typed value with `parse[{name}]({code})`"),
            (_, Ty::Json) => format!("write `to_json({code})`"),
            (Ty::Str, Ty::Enum(..)) => {
                format!("name a variant, as in `{name}.{}`", text.map_or("…", |text| text))
            }
            (Ty::Str, _) if wanted.is_prelude(self.db, "Model") => {
                format!("name its provider, as in `openai({code})` or `local({code})`")
            }
            (Ty::Str, _)
                if wanted.is_number() && text.is_some_and(|text| text.parse().is_ok_and(f64::is_finite)) =>
            {
                "write the number without quotes".into()
            }
            (Ty::Str, Ty::Date | Ty::DateTime | Ty::Duration)
            | (Ty::Str, Ty::Int(_) | Ty::F32 | Ty::F64 | Ty::Decimal) => {
                format!("read the text with `{name}.parse({code})`, which gives a `Result`")
            }
            (_, Ty::Duration) if found.is_number() => {
                "give it a unit, as in `30s`, or write `Duration(seconds=…)`".into()
            }
            (_, Ty::Int(_)) if matches!(value.kind, ExprKind::Binary(BinaryOp::Div, ..)) => {
                "`/` always gives a fraction; `//` divides and rounds down".into()
            }
            _ if (found.is_number() || *found == Ty::Bool) && wanted.is_number() => {
                format!("something could be lost, so convert it yourself: `{name}({code})`")
            }
            (_, Ty::Str) => format!("write `str({code})`, or put it in an f-string"),
            (Ty::Set(_) | Ty::Tuple(_), Ty::List(_)) | (Ty::List(_), Ty::Set(_)) => {
                format!("convert it: `{}({code})`", wanted.name(self.db))
            }
            (Ty::List(item), Ty::List(to)) if item.is_number() && (**to == Ty::Str || to.is_number()) => {
                format!("convert each item: `[{}(item) for item in {code}]`", self.show(to))
            }
            (Ty::Dict(..), Ty::Struct(..)) => format!("build it by keyword: `{name}(field=…)`"),
            _ if wanted.is_prelude(self.db, "Error") => "write `Error(\"what went wrong\")`".into(),
            _ => format!("give a `{name}` here, or change the type that is declared"),
        }
    }

    /// Reports a condition that is no `bool`. `is_negated` says that a `not` stands before it.
    pub(super) fn not_a_condition(&mut self, value: Expr, is_negated: bool) -> Expr {
        let message = format!("a condition must be a `bool`, but this is `{}`", self.describe(&value));
        let remedy = match (&value.kind, &value.ty) {
            (ExprKind::Construct { .. }, Ty::Tuple(parts)) if parts.first() == Some(&Ty::Bool) => {
                "remove the parentheses, as in `assert condition, \"why\"`".into()
            }
            _ => format!("there is no truthiness; write `{}`", self.truth_test(&value, is_negated)),
        };
        let problem = Problem::error("not-a-condition", value.loc, message);
        self.refuse(value, problem.with_remedy(remedy))
    }

    /// What Python means by a value as a condition.
    pub(super) fn truth_test(&self, value: &Expr, is_negated: bool) -> String {
        let code = self.quote(value.span(), "…");
        let pick = |plain, negated| if is_negated { negated } else { plain };
        match self.base(&value.ty) {
            Ty::Str => format!("{code} {} \"\"", pick("!=", "==")),
            Ty::List(_) | Ty::Set(_) | Ty::Dict(..) => format!("len({code}) {} 0", pick(">", "==")),
            Ty::Option(_) => format!("{code}.{}()", pick("is_some", "is_none")),
            Ty::Result(..) => format!("{code}.{}()", pick("is_ok", "is_err")),
            Ty::Function(_) => format!("{}{code}(…)", pick("", "not ")),
            ty if ty.is_number() => format!("{code} {} 0", pick("!=", "==")),
            _ => format!("{code} {} …", pick("==", "!=")),
        }
    }
}

/// Whether a `?` right after the expression would apply to all of it.
fn is_postfix(value: &Expr) -> bool {
    matches!(value.kind, ExprKind::Call { .. } | ExprKind::Apply { .. } | ExprKind::Local(_))
}

/// How to get at the value in an `Option` or a `Result`.
pub(super) fn unwrap_remedy(outcome: &Ty) -> &'static str {
    match outcome {
        Ty::Option(_) => {
            "it may be `None`: take the value out with `match`, `.unwrap_or(default)` or `.unwrap()`"
        }
        _ => "it may have failed: take the value out with `?`, `match` or `.unwrap_or(default)`",
    }
}
