//! Turns the parts of a `where` that are ranges, lengths, patterns and closed sets into data, which becomes
//! schema keywords and is checked without the VM. A lowered part holds for exactly the values that it did.

use ecow::EcoString;
use foldhash::HashMap;
use sema_base::with_stack;
use sema_schema::{Bound, Constant, Pattern, Rule, Test};

use super::constants;
use crate::tree::{Body, CompareOp, Conversion, Expr, ExprKind, LocalId, LogicalOp, Stmt, StmtKind};
use crate::{Db, Node, Ty, body, defs};

pub(super) struct Lowered {
    pub rules: Vec<Rule>,
    /// The text of the parts that only running the predicate can tell.
    pub rest: Option<EcoString>,
}

pub(super) fn lower(db: &dyn Db, predicate: &defs::Hook) -> Lowered {
    let checked = body(db, predicate.body);
    let Some(whole) = checked.value() else {
        return Lowered { rules: Vec::new(), rest: Some(predicate.text.clone()) };
    };
    let lowering = Lowering::new(db, checked);
    let (mut conjuncts, mut rules, mut rest) = (Vec::new(), Vec::new(), Vec::new());
    written_conjuncts(db, whole, &mut conjuncts);
    // A part that spans lines may hold comments, which the whole text has been cleaned of.
    let has_parts = conjuncts.len() > 1 && conjuncts.iter().all(|part| !part.loc.text(db).contains('\n'));
    for conjunct in conjuncts {
        let text = if has_parts { conjunct.loc.text(db) } else { &predicate.text };
        match lowering.test(conjunct) {
            Some(test) => rules.push(Rule { text: text.into(), test }),
            None => rest.push((text, has_parts && binds_loosely(conjunct))),
        }
    }
    rest.dedup();
    let joined = |&(text, is_loose): &(&str, _)| {
        if is_loose && rest.len() > 1 { format!("({text})") } else { text.into() }
    };
    let rest: Vec<String> = rest.iter().map(joined).collect();
    Lowered { rules, rest: (!rest.is_empty()).then(|| rest.join(" and ").into()) }
}

/// Splits at each `and` of the source, but not at those that a chain of comparisons stands for.
fn written_conjuncts<'a>(db: &dyn Db, expr: &'a Expr, found: &mut Vec<&'a Expr>) {
    if let ExprKind::Logical(LogicalOp::And, left, right) = &expr.kind
        && left.loc.span.end < right.loc.span.start
        && expr
            .loc
            .item
            .at(sema_syntax::Span::new(left.loc.span.end, right.loc.span.start))
            .text(db)
            .contains("and")
    {
        with_stack(|| [left, right].into_iter().for_each(|side| written_conjuncts(db, side, found)));
    } else {
        found.push(expr);
    }
}

fn binds_loosely(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Logical(LogicalOp::Or, ..) | ExprKind::If { .. })
}

struct Lowering<'a> {
    db: &'a dyn Db,
    body: &'a Body,
    /// What each temporary was given, as the middle of `1 <= len(name) <= 80` is.
    temporaries: HashMap<LocalId, &'a Expr>,
}

impl<'a> Lowering<'a> {
    fn new(db: &'a dyn Db, body: &'a Body) -> Lowering<'a> {
        let mut lowering = Lowering { db, body, temporaries: HashMap::default() };
        body.walk(|node| {
            if let Node::Stmt(stmt) = node {
                let assigned = lowering.temporary(stmt);
                lowering.temporaries.extend(assigned);
            }
        });
        lowering
    }

    fn temporary(&self, stmt: &'a Stmt) -> Option<(LocalId, &'a Expr)> {
        let StmtKind::Assign { place: Expr { kind: ExprKind::Local(local), .. }, value } = &stmt.kind else {
            return None;
        };
        self.body.local(*local).name.is_empty().then_some((*local, value))
    }

    /// The expression under all that leaves its value as it is.
    fn plain(&self, mut expr: &'a Expr) -> &'a Expr {
        loop {
            expr = match &expr.kind {
                ExprKind::Convert(Conversion::Forget, inner) => inner,
                ExprKind::Convert(Conversion::Number, inner)
                    if inner.ty.widens_to(&expr.ty) && matches!(expr.ty, Ty::Int(_)) =>
                {
                    inner
                }
                ExprKind::Block(block, value) if block.iter().all(|stmt| self.temporary(stmt).is_some()) => {
                    value
                }
                ExprKind::Local(local) if self.temporaries.contains_key(local) => self.temporaries[local],
                _ => return expr,
            };
        }
    }

    fn is_subject(&self, expr: &'a Expr) -> bool {
        self.plain(expr).kind == ExprKind::Local(LocalId(0))
    }

    /// The arguments after the subject, if this is a call on it of the library function `name`.
    fn call_on_subject(&self, expr: &'a Expr, name: &str) -> Option<&'a [Expr]> {
        let ExprKind::Call { function, args, .. } = &self.plain(expr).kind else { return None };
        let (first, others) = args.split_first()?;
        let is_it = function.file(self.db).is_stdlib(self.db) && function.qualified_name(self.db) == name;
        let has_keyword = matches!(first.ty.base(self.db), Ty::Str | Ty::List(_) | Ty::Set(_) | Ty::Dict(..));
        (is_it && has_keyword && self.is_subject(first)).then_some(others)
    }

    fn constant(&self, expr: &'a Expr) -> Option<Constant> {
        constants::scalar(self.db, self.plain(expr))
    }

    fn test(&self, expr: &'a Expr) -> Option<Test> {
        with_stack(|| match &self.plain(expr).kind {
            ExprKind::Logical(LogicalOp::And, left, right) => both(self.test(left)?, self.test(right)?),
            ExprKind::Logical(LogicalOp::Or, left, right) => either(self.test(left)?, self.test(right)?),
            ExprKind::Compare(CompareOp::In, item, collection) if self.is_subject(item) => {
                self.one_of(collection)
            }
            ExprKind::Compare(op, left, right) => {
                self.comparison(left, *op, right).or_else(|| self.comparison(right, mirrored(*op)?, left))
            }
            _ => match self.constant(self.call_on_subject(expr, "str.matches")?.first()?)? {
                Constant::Str(source) => Some(Test::Pattern(Pattern::new(source))),
                _ => None,
            },
        })
    }

    fn one_of(&self, collection: &'a Expr) -> Option<Test> {
        let ExprKind::Collection(members) = &constants::definition(self.db, self.plain(collection))?.kind
        else {
            return None;
        };
        members
            .iter()
            .map(|member| constants::scalar(self.db, member))
            .collect::<Option<_>>()
            .map(Test::OneOf)
    }

    fn comparison(&self, measured: &'a Expr, op: CompareOp, limit: &'a Expr) -> Option<Test> {
        let limit = self.constant(limit)?;
        if self.call_on_subject(measured, "len").is_some() {
            let Constant::Int(limit) = limit else { return None };
            return length(op, limit.try_into().ok()?);
        }
        let bound = |limit| Some(Bound { limit, inclusive: matches!(op, CompareOp::Le | CompareOp::Ge) });
        match (op, limit) {
            _ if !self.is_subject(measured) => None,
            (CompareOp::Eq, limit) => Some(Test::OneOf(vec![limit])),
            (CompareOp::Ne, Constant::Str(text)) if text.is_empty() => {
                Some(Test::Length { min: 1, max: None })
            }
            (_, Constant::Str(_) | Constant::Variant(..)) | (CompareOp::Ne | CompareOp::In, _) => None,
            (CompareOp::Lt | CompareOp::Le, limit) => Some(Test::Range { min: None, max: bound(limit) }),
            (CompareOp::Gt | CompareOp::Ge, limit) => Some(Test::Range { min: bound(limit), max: None }),
        }
    }
}

/// The operator that says the same with its sides swapped.
fn mirrored(op: CompareOp) -> Option<CompareOp> {
    Some(match op {
        CompareOp::Lt => CompareOp::Gt,
        CompareOp::Le => CompareOp::Ge,
        CompareOp::Gt => CompareOp::Lt,
        CompareOp::Ge => CompareOp::Le,
        CompareOp::Eq | CompareOp::Ne => op,
        CompareOp::In => return None,
    })
}

fn length(op: CompareOp, limit: u64) -> Option<Test> {
    let (min, max) = match op {
        CompareOp::Eq => (limit, Some(limit)),
        CompareOp::Ne if limit == 0 => (1, None),
        // No length is below zero, which is said as a range with nothing in it.
        CompareOp::Lt if limit == 0 => (1, Some(0)),
        CompareOp::Lt => (0, Some(limit - 1)),
        CompareOp::Le => (0, Some(limit)),
        CompareOp::Gt => (limit.checked_add(1)?, None),
        CompareOp::Ge => (limit, None),
        CompareOp::Ne | CompareOp::In => return None,
    };
    Some(Test::Length { min, max })
}

/// The two halves of a chain of comparisons, as one test.
fn both(first: Test, second: Test) -> Option<Test> {
    match (first, second) {
        (Test::Range { min, max: None }, Test::Range { min: None, max })
        | (Test::Range { min: None, max }, Test::Range { min, max: None }) => Some(Test::Range { min, max }),
        (Test::Length { min, max }, Test::Length { min: other_min, max: other_max }) => {
            Some(Test::Length { min: min.max(other_min), max: max.into_iter().chain(other_max).min() })
        }
        _ => None,
    }
}

fn either(first: Test, second: Test) -> Option<Test> {
    let (Test::OneOf(mut members), Test::OneOf(others)) = (first, second) else { return None };
    members.extend(others);
    Some(Test::OneOf(members))
}
