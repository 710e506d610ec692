//! Statements and clauses, and the first lines of those that open blocks.

use chumsky::prelude::*;

use super::exprs::{args, assigned, binary_op, exprs, predicate};
use super::rules::*;
use super::{Thing, patterns};
use crate::ast::{
    BinaryOp, Clause, ClauseKind, Contract, Expr, ExprKind, Pattern, Scope, Setting, StmtKind, TypeExpr,
};
use crate::lexer::Kind;
use crate::{Diagnostic, Span};

pub(crate) struct Statements<'t> {
    /// An expression or an assignment. `a = b = 0` gives its other targets too, rightmost first.
    pub simple: Rule<'t, (StmtKind, Vec<Expr>)>,
    /// A statement of one line that starts with its keyword.
    pub keyword: Rule<'t, StmtKind>,
    pub clause: Rule<'t, Clause>,
    /// `if`, `elif` or `while`.
    pub condition: Header<'t, Expr>,
    pub otherwise: Header<'t, ()>,
    pub each: Header<'t, (Pattern, Expr)>,
    pub subject: Header<'t, Expr>,
    pub case: Header<'t, (Pattern, Option<Expr>)>,
    pub with: Header<'t, Vec<Scope>>,
}

/// How many scopes one `with` may open, each of which is a level of the tree.
const MAX_SCOPES: usize = 8;

impl<'t> Statements<'t> {
    pub(super) fn new(expr: &Rule<'t, Expr>, ty: &Rule<'t, TypeExpr>) -> Self {
        let values = exprs(expr);
        let guard = maybe(Kind::If).ignore_then(expr.clone()).or_not();
        let scopes = scope(expr).separated_by(maybe(Kind::Comma)).at_least(1).at_most(MAX_SCOPES).collect();
        Statements {
            simple: simple(&values, ty),
            keyword: keyword(expr, &values),
            clause: clause(expr),
            condition: header(any().ignore_then(expr.clone())),
            otherwise: header(any().ignored()),
            each: header(
                any().ignore_then(patterns::target()).then_ignore(just(Kind::In)).then(values.clone()),
            ),
            subject: header(word(Kind::Match).ignore_then(values)),
            case: header(word(Kind::Case).ignore_then(patterns::pattern()).then(guard)),
            with: header(any().ignore_then(scopes)),
        }
    }
}

/// What follows the first expression of a simple statement.
enum Rest {
    Values(Vec<Expr>),
    Update(BinaryOp, Expr),
    Typed(Box<TypeExpr>, Expr),
}

fn simple<'t>(values: &Rule<'t, Expr>, ty: &Rule<'t, TypeExpr>) -> Rule<'t, (StmtKind, Vec<Expr>)> {
    let value = assigned(values);
    let update = maybe(Kind::OpEq).map_with(|(), read| update_op(read.text())).then(value.clone());
    let typed = maybe(Kind::Colon).ignore_then(ty.clone()).then_ignore(just(Kind::Eq)).then(value.clone());
    let rest = choice((
        update.map(|(op, value)| Rest::Update(op, value)),
        typed.map(|(ty, value)| Rest::Typed(Box::new(ty), value)),
        maybe(Kind::Eq).ignore_then(value).repeated().collect().map(Rest::Values),
    ));
    values.clone().then(rest).map_with(assignment).boxed()
}

fn update_op(written: &str) -> BinaryOp {
    let spelled = Kind::SPELLED.iter().find(|(_, spelling)| written.strip_suffix('=') == Some(spelling));
    spelled.and_then(|&(kind, _)| binary_op(kind)).map_or(BinaryOp::Add, |(op, _)| op)
}

fn assignment((first, rest): (Expr, Rest), read: &mut Read<'_, '_>) -> (StmtKind, Vec<Expr>) {
    match rest {
        Rest::Update(op, value) => {
            (StmtKind::AugAssign { target: target(first, false, read), op, value }, Vec::new())
        }
        Rest::Typed(ty, value) => {
            let target = only_name(first, "only a plain name takes a type", read);
            (StmtKind::Assign { target, ty: Some(ty), value }, Vec::new())
        }
        Rest::Values(mut values) => {
            let Some(value) = values.pop() else { return (StmtKind::Expr(first), Vec::new()) };
            let Some(last) = values.pop() else {
                return (StmtKind::Assign { target: target(first, true, read), ty: None, value }, Vec::new());
            };
            let last = only_name(last, "a chain of assignments ends in a plain name", read);
            let others =
                values.into_iter().rev().chain([first]).map(|other| target(other, true, read)).collect();
            (StmtKind::Assign { target: last, ty: None, value }, others)
        }
    }
}

fn only_name(target: Expr, message: &str, read: &mut Read<'_, '_>) -> Expr {
    if matches!(target.kind, ExprKind::Name(_) | ExprKind::Error) {
        return target;
    }
    let error = Diagnostic::error("invalid-target", target.span, message);
    read.report(error.with_remedy("assign to this in a plain statement of its own: `target = value`"));
    Expr { kind: ExprKind::Error, span: target.span }
}

fn target(expr: Expr, may_unpack: bool, read: &mut Read<'_, '_>) -> Expr {
    let kind = match expr.kind {
        ExprKind::Name(_)
        | ExprKind::Field { .. }
        | ExprKind::Index { .. }
        | ExprKind::Slice { .. }
        | ExprKind::Error => expr.kind,
        ExprKind::Tuple(items) if may_unpack => {
            ExprKind::Tuple(items.into_iter().map(|item| target(item, true, read)).collect())
        }
        _ => {
            let error = Diagnostic::error("invalid-target", expr.span, "this cannot be assigned to");
            read.report(error.with_remedy("assign to a name, a field or an item; to compare, write `==`"));
            ExprKind::Error
        }
    };
    Expr { kind, span: expr.span }
}

fn keyword<'t>(expr: &Rule<'t, Expr>, values: &Rule<'t, Expr>) -> Rule<'t, StmtKind> {
    let message = maybe(Kind::Comma).ignore_then(expr.clone()).or_not();
    let assert = maybe(Kind::Assert).ignore_then(predicate(expr)).then(message);
    choice((
        maybe(Kind::Return).ignore_then(values.clone().or_not()).map(StmtKind::Return),
        assert.map(|(condition, message)| StmtKind::Assert { condition, message }),
        word(Kind::Emit).ignore_then(expr.clone()).map(StmtKind::Emit),
        token(|kind| match kind {
            Kind::Break => Some(StmtKind::Break),
            Kind::Continue => Some(StmtKind::Continue),
            Kind::Pass => Some(StmtKind::Pass),
            _ => None,
        }),
    ))
    .boxed()
}

fn setting<'t>(expr: &Rule<'t, Expr>) -> Rule<'t, Setting> {
    name().then_ignore(just(Kind::Eq)).then(expr.clone()).map(|(name, value)| Setting { name, value }).boxed()
}

fn clause<'t>(expr: &Rule<'t, Expr>) -> Rule<'t, Clause> {
    let starts_string =
        ahead(|rest| matches!(rest, [Kind::Str | Kind::FStart | Kind::Invalid | Kind::LParen, ..]));
    let string =
        starts_string.ignore_then(expr.clone()).map_with(only_string).or(missing(Thing::Text)).boxed();
    let contract = predicate(expr)
        .then(maybe(Kind::Comma).ignore_then(string.clone()).or_not())
        .map(|(predicate, reason)| Contract { predicate, reason })
        .boxed();
    let contract =
        |kind, clause: fn(Contract) -> ClauseKind| word(kind).ignore_then(contract.clone()).map(clause);
    let settings = list(Kind::LParen, setting(expr)).or(commas(setting(expr))).boxed();
    let settings =
        |kind, clause: fn(Vec<Setting>) -> ClauseKind| word(kind).ignore_then(settings.clone()).map(clause);
    let example = word(Kind::Example)
        .ignore_then(just(Kind::LParen).rewind())
        .ignore_then(args(expr, None))
        .then_ignore(just(Kind::Arrow))
        .then(expr.clone())
        .map(|(args, value)| ClauseKind::Example { args, value });
    let contracts = choice([
        contract(Kind::Require, ClauseKind::Require),
        contract(Kind::Ensure, ClauseKind::Ensure),
        contract(Kind::Check, ClauseKind::Check),
        contract(Kind::Invariant, ClauseKind::Invariant),
    ]);
    let tuned = choice([
        settings(Kind::Repair, ClauseKind::Repair),
        settings(Kind::Budget, ClauseKind::Budget),
        settings(Kind::Monitor, ClauseKind::Monitor),
    ]);
    choice((word(Kind::Sem).ignore_then(string).map(ClauseKind::Sem), contracts, tuned, example))
        .map_with(|kind, read| Clause { kind, span: read.here() })
        .boxed()
}

fn only_string(expr: Expr, read: &mut Read<'_, '_>) -> Expr {
    if matches!(expr.kind, ExprKind::Str(_) | ExprKind::FString(_) | ExprKind::Error) {
        return expr;
    }
    let error =
        Diagnostic::error("unexpected-token", expr.span, "expected a string, found a longer expression");
    read.report(error.with_remedy("use an f-string to put values in the text"));
    Expr { kind: ExprKind::Error, span: expr.span }
}

fn scope<'t>(expr: &Rule<'t, Expr>) -> Rule<'t, Scope> {
    let span = |kind| just(kind).map_with(|_, read: &mut Read<'t, '_>| -> Span { read.here() });
    let policy = just(Kind::Policy).ignore_then(required_path()).map(Scope::Policy);
    let budget = span(Kind::Budget)
        .then_ignore(just(Kind::LParen).rewind())
        .then(list(Kind::LParen, setting(expr)))
        .map(|(span, settings)| Scope::Budget { settings, span });
    let trace = span(Kind::Trace)
        .then_ignore(just(Kind::LParen).then(just(Kind::RParen)))
        .then(maybe(Kind::As).ignore_then(name()).or_not())
        .map(|(span, binding)| Scope::Trace { binding, span });
    choice((policy, budget, trace)).boxed()
}
