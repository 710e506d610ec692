//! Expressions.

use chumsky::pratt::{infix, left, prefix, right};
use chumsky::prelude::*;

use super::rules::*;
use super::{Thing, numbers, patterns, strings};
use crate::ast::{
    Arg, BinaryOp, CompareOp, Comprehension, ComprehensionLoop, Element, Expr, ExprKind, Name, Predicate,
    TypeExpr, UnaryOp,
};
use crate::lexer::Kind;
use crate::{Diagnostic, MAX_EXPRESSION_DEPTH, Span, limits, spacing};

/// A whole expression, no deeper than the limit.
pub(super) fn expr<'t>(ty: Rule<'t, TypeExpr>) -> Rule<'t, Expr> {
    let expr = recursive(|expr| {
        let expr: Rule<'t, Expr> = expr.boxed();
        let operation = recursive(|operation| {
            let loops = loops(operation.boxed());
            operators(postfixed(atom(&expr, &loops), suffix(&expr, &loops, ty)))
        });
        let otherwise =
            maybe(Kind::If).ignore_then(operation.clone()).then_ignore(just(Kind::Else)).then(expr.clone());
        let conditional = operation.then(otherwise.or_not()).map_with(|(then, rest), read| match rest {
            None => then,
            Some((condition, otherwise)) => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(Box::new);
                node(ExprKind::Conditional { condition, then, otherwise }, read)
            }
        });
        let lambda = maybe(Kind::Lambda)
            .ignore_then(commas(name().boxed()))
            .then_ignore(just(Kind::Colon))
            .then(expr)
            .map_with(|(params, body), read| node(ExprKind::Lambda { params, body: Box::new(body) }, read));
        // Most expressions are one token, and need not be offered to every operator.
        let alone = ahead(is_alone).ignore_then(single_token().map_with(node));
        choice((alone, conditional, lambda)).boxed()
    });
    let measured = expr.map_with(|mut expr, read| {
        if read.slice().len() >= MAX_EXPRESSION_DEPTH
            && let Some(error) = limits::check_expr(&mut expr)
        {
            read.report(error);
        }
        expr
    });
    measured.boxed()
}

fn is_alone(rest: &[Kind]) -> bool {
    matches!(
        rest,
        [_] | [_, Kind::Comma | Kind::RParen | Kind::RBracket | Kind::Colon | Kind::Eq | Kind::HoleClose, ..]
    )
}

/// An expression, or a tuple without parentheses.
pub(super) fn exprs<'t>(expr: &Rule<'t, Expr>) -> Rule<'t, Expr> {
    one_or_tuple(expr.clone(), |items, span| Expr { kind: ExprKind::Tuple(items), span })
}

/// What follows an `=`. If it cannot be read it becomes an error, and the name before the `=` is still declared.
pub(super) fn assigned<'t>(values: &Rule<'t, Expr>) -> Rule<'t, Expr> {
    let broken = any().repeated().map_with(|(), read| node(ExprKind::Error, read));
    values.clone().then_ignore(end().or(maybe(Kind::Eq).rewind())).recover_with(via_parser(broken)).boxed()
}

pub(super) fn predicate<'t>(expr: &Rule<'t, Expr>) -> Rule<'t, Predicate> {
    let with_text = expr.clone().map_with(|expr, read| {
        let (kinds, tokens) = (read.slice(), read.span().into_range());
        let state = read.state();
        Predicate { expr, text: spacing::one_line(state.text, kinds, &state.spans[tokens]).into() }
    });
    with_text.boxed()
}

fn node(kind: ExprKind, read: &mut Read<'_, '_>) -> Expr {
    Expr { kind, span: read.here() }
}

/// A number, a duration, `true`, `false` or `None`.
pub(super) fn constant<'t>() -> impl Part<'t, ExprKind> {
    token(|kind| {
        matches!(kind, Kind::Number | Kind::True | Kind::False | Kind::None | Kind::Invalid).then_some(kind)
    })
    .map_with(token_value)
}

fn single_token<'t>() -> impl Part<'t, ExprKind> {
    token(|kind| (kind.starts_atom() && kind != Kind::Str && kind != Kind::FStart).then_some(kind))
        .map_with(token_value)
}

fn token_value(kind: Kind, read: &mut Read<'_, '_>) -> ExprKind {
    let text = read.text();
    match kind {
        Kind::None => ExprKind::None,
        Kind::True | Kind::False => ExprKind::Bool(kind == Kind::True),
        Kind::Invalid => ExprKind::Error,
        Kind::Number => numbers::number(text, read.here()).unwrap_or_else(|error| {
            read.report(*error);
            ExprKind::Error
        }),
        _ => python_bool(text, read).unwrap_or_else(|| ExprKind::Name(text.into())),
    }
}

/// Reads `True` and `False` as what they mean, with an error.
pub(super) fn python_bool(text: &str, read: &mut Read<'_, '_>) -> Option<ExprKind> {
    matches!(text, "True" | "False").then(|| {
        let error = respell(read.here(), format!("`{text}` is lower case in Sema"), &text.to_lowercase());
        read.report(error);
        ExprKind::Bool(text == "True")
    })
}

type Loops<'t> = Rule<'t, Vec<ComprehensionLoop>>;

fn loops<'t>(operation: Rule<'t, Expr>) -> Loops<'t> {
    maybe(Kind::For)
        .ignore_then(patterns::target())
        .then_ignore(just(Kind::In))
        .then(operation.clone())
        .then(maybe(Kind::If).ignore_then(operation).repeated().collect())
        .map(|((pattern, iterable), conditions)| ComprehensionLoop { pattern, iterable, conditions })
        .repeated()
        .at_least(1)
        .collect()
        .boxed()
}

fn comprehension(element: Element, loops: Vec<ComprehensionLoop>) -> ExprKind {
    ExprKind::Comprehension(Box::new(Comprehension { element, loops }))
}

/// What follows the first item in brackets.
enum Tail<T> {
    Loops(Vec<ComprehensionLoop>),
    Items(Vec<T>),
    Nothing,
}

fn tail<'t, T: 't>(item: Rule<'t, T>, loops: &Loops<'t>) -> Rule<'t, Tail<T>> {
    let items = just(Kind::Comma).ignore_then(commas(item)).map(Tail::Items);
    choice((items, loops.clone().map(Tail::Loops), empty().map(|()| Tail::Nothing))).boxed()
}

impl<T> Tail<T> {
    fn collect(self, first: T, element: fn(T) -> Element, display: fn(Vec<T>) -> ExprKind) -> ExprKind {
        match self {
            Tail::Loops(loops) => comprehension(element(first), loops),
            Tail::Nothing => display(vec![first]),
            Tail::Items(mut items) => {
                items.insert(0, first);
                display(items)
            }
        }
    }
}

fn atom<'t>(expr: &Rule<'t, Expr>, loops: &Loops<'t>) -> Rule<'t, Expr> {
    let items = expr.clone().then(tail(expr.clone(), loops)).or_not().boxed();
    let parens = items.clone().delimited_by(maybe(Kind::LParen), just(Kind::RParen)).map_with(
        |items, read| match items {
            None => node(ExprKind::Tuple(Vec::new()), read),
            Some((inner, Tail::Nothing)) => inner,
            Some((first, tail)) => node(tail.collect(first, Element::List, ExprKind::Tuple), read),
        },
    );
    let list = items.delimited_by(maybe(Kind::LBracket), just(Kind::RBracket)).map(|items| match items {
        None => ExprKind::List(Vec::new()),
        Some((first, tail)) => tail.collect(first, Element::List, ExprKind::List),
    });
    let bracketed = ahead(|rest| matches!(rest, [Kind::LParen | Kind::LBracket | Kind::LBrace, ..]))
        .ignore_then(
            choice((parens, list.or(braces(expr, loops)).map_with(node)))
                .recover_with(via_parser(skip_brackets().map_with(|(), read| node(ExprKind::Error, read))))
                .boxed(),
        );
    let simple = single_token().or(strings::strings(expr.clone())).map_with(node);
    choice((simple, bracketed, missing(Thing::Expression))).boxed()
}

/// A dict or a set, which the token after the first item tells apart.
fn braces<'t>(expr: &Rule<'t, Expr>, loops: &Loops<'t>) -> Rule<'t, ExprKind> {
    enum Rest {
        Dict(Expr, Tail<(Expr, Expr)>),
        Set(Tail<Expr>),
    }
    let value = just(Kind::Colon).ignore_then(expr.clone());
    let entry = expr.clone().then(value.clone()).boxed();
    let dict = value.then(tail(entry, loops)).map(|(value, tail)| Rest::Dict(value, tail));
    let items = expr.clone().then(dict.or(tail(expr.clone(), loops).map(Rest::Set))).or_not();
    let display = items.delimited_by(maybe(Kind::LBrace), just(Kind::RBrace)).map(|items| match items {
        None => ExprKind::Dict(Vec::new()),
        Some((first, Rest::Set(tail))) => tail.collect(first, Element::Set, ExprKind::Set),
        Some((key, Rest::Dict(value, tail))) => {
            tail.collect((key, value), |(key, value)| Element::Dict(key, value), ExprKind::Dict)
        }
    });
    display.boxed()
}

enum Suffix {
    Field(Name),
    Call(Vec<Arg>),
    Index(Expr),
    Slice([Option<Box<Expr>>; 3]),
    Try,
    /// Brackets with an error inside.
    Broken,
}

fn suffix<'t>(expr: &Rule<'t, Expr>, loops: &Loops<'t>, ty: Rule<'t, TypeExpr>) -> Rule<'t, Suffix> {
    let half_typed = ahead(|rest| !rest.first().is_some_and(|next| next.is_reserved()) || rest.len() > 1)
        .map_with(|(), read| {
            let span = read.here();
            let dot = Span::new(span.start - 1, span.start);
            let error = Diagnostic::error("unexpected-token", dot, "expected a name after this `.`");
            read.report(error.with_remedy("name a field or a method, or remove the `.`"));
            Name { text: "".into(), span }
        });
    let field = maybe(Kind::Dot).ignore_then(name().or(half_typed)).map(Suffix::Field);
    let bracketed = args(expr, Some(loops))
        .map(Suffix::Call)
        .or(subscript(expr, ty))
        .recover_with(via_parser(skip_brackets().map(|()| Suffix::Broken)));
    let opens = ahead(|rest| matches!(rest, [Kind::LParen | Kind::LBracket, ..]));
    choice((field, opens.ignore_then(bracketed), maybe(Kind::Question).map(|()| Suffix::Try))).boxed()
}

/// Arguments in parentheses. With `loops`, the only one may be a bare comprehension.
pub(super) fn args<'t>(expr: &Rule<'t, Expr>, loops: Option<&Loops<'t>>) -> Rule<'t, Vec<Arg>> {
    let loops = loops.map_or_else(|| empty().to(None).boxed(), |loops| loops.clone().or_not().boxed());
    let value = expr.clone().then(loops).map_with(|(value, loops), read| match loops {
        Some(loops) => (node(comprehension(Element::List(value), loops), read), true),
        None => (value, false),
    });
    let arg =
        keyword_name().or_not().then(value).map(|(name, (value, is_bare))| (Arg { name, value }, is_bare));
    list(Kind::LParen, arg.boxed()).map_with(checked_args).boxed()
}

fn checked_args(args: Vec<(Arg, bool)>, read: &mut Read<'_, '_>) -> Vec<Arg> {
    if let Some((Arg { value, .. }, _)) = args.iter().find(|(_, is_bare)| *is_bare && args.len() > 1) {
        let message = "a comprehension goes without brackets only as the only argument";
        let error = Diagnostic::error("invalid-argument", value.span, message).with_remedy("put it in `[…]`");
        read.report(error.with_fix(Span::at(value.span.start), "[").with_fix(Span::at(value.span.end), "]"));
    }
    let mut args: Vec<Arg> = args.into_iter().map(|(arg, _)| arg).collect();
    if let Some(pair) = args.windows(2).find(|pair| pair[0].name.is_some() && pair[1].name.is_none()) {
        let message = "an argument without a name follows one with a name";
        let error = Diagnostic::error("invalid-argument", pair[1].value.span, message);
        read.report(error.with_remedy("give it its name, or move it ahead of the named arguments"));
        args.sort_by_key(|arg| arg.name.is_some());
        args[0].value.kind = ExprKind::Error;
    }
    args
}

fn subscript<'t>(expr: &Rule<'t, Expr>, ty: Rule<'t, TypeExpr>) -> Rule<'t, Suffix> {
    let function_type = maybe(Kind::Def)
        .rewind()
        .ignore_then(ty)
        .map_with(|ty, read| node(ExprKind::Type(Box::new(ty)), read));
    let index = exprs(&expr.clone().or(function_type).boxed());
    let bound = maybe(Kind::Colon).ignore_then(expr.clone().map(Box::new).or_not());
    let bounds = bound.clone().then(bound.or_not()).boxed();
    let from_start = bounds.clone().map(|(stop, step)| Suffix::Slice([None, stop, step.flatten()]));
    let from_index = index.then(bounds.or_not()).map(|(index, bounds)| match bounds {
        Some((stop, step)) => Suffix::Slice([Some(Box::new(index)), stop, step.flatten()]),
        None => Suffix::Index(index),
    });
    from_start.or(from_index).delimited_by(maybe(Kind::LBracket), just(Kind::RBracket)).boxed()
}

fn postfixed<'t>(atom: Rule<'t, Expr>, suffix: Rule<'t, Suffix>) -> Rule<'t, Expr> {
    let starts =
        ahead(|rest| matches!(rest, [Kind::Dot | Kind::LParen | Kind::LBracket | Kind::Question, ..]));
    let folded = atom.foldl_with(starts.ignore_then(suffix).repeated(), |target, suffix, read| {
        let target = Box::new(target);
        let kind = match suffix {
            Suffix::Field(name) => ExprKind::Field { target, name },
            Suffix::Call(args) => ExprKind::Call { callee: target, args },
            Suffix::Index(index) => ExprKind::Index { target, index: Box::new(index) },
            Suffix::Slice([start, stop, step]) => ExprKind::Slice { target, start, stop, step },
            Suffix::Try => ExprKind::Try(target),
            Suffix::Broken => ExprKind::Error,
        };
        node(kind, read)
    });
    folded.boxed()
}

/// The operator that a token stands for, with how tightly it binds.
pub(super) fn binary_op(kind: Kind) -> Option<(BinaryOp, u16)> {
    Some(match kind {
        Kind::Or | Kind::PipePipe => (BinaryOp::Or, 1),
        Kind::And | Kind::AmpAmp => (BinaryOp::And, 2),
        Kind::Similar => (BinaryOp::Similar, COMPARISON),
        Kind::Pipe => (BinaryOp::BitOr, 5),
        Kind::Caret => (BinaryOp::BitXor, 6),
        Kind::Amp => (BinaryOp::BitAnd, 7),
        Kind::Shl => (BinaryOp::Shl, 8),
        Kind::Shr => (BinaryOp::Shr, 8),
        Kind::Plus => (BinaryOp::Add, 9),
        Kind::Minus => (BinaryOp::Sub, 9),
        Kind::Star => (BinaryOp::Mul, 10),
        Kind::Slash => (BinaryOp::Div, 10),
        Kind::SlashSlash => (BinaryOp::FloorDiv, 10),
        Kind::Percent => (BinaryOp::Mod, 10),
        Kind::StarStar => (BinaryOp::Pow, POWER),
        _ => return None,
    })
}

const NOT: u16 = 3;
const COMPARISON: u16 = 4;
const SIGN: u16 = 11;
const POWER: u16 = 12;

fn operators<'t>(operand: Rule<'t, Expr>) -> Rule<'t, Expr> {
    let binary = |level: u16| {
        let op = token(move |kind| binary_op(kind).filter(|op| op.1 == level).map(|op| (op.0, kind)))
            .map_with(|(op, kind), read| {
                respelled(op, matches!(kind, Kind::AmpAmp | Kind::PipePipe), op.symbol(), read)
            });
        infix(if level == POWER { right(level) } else { left(level) }, op, |left, op, right, read| {
            node(ExprKind::Binary { op, left: Box::new(left), right: Box::new(right) }, read)
        })
    };
    let unary =
        |op, operand, read: &mut Read<'t, '_>| node(ExprKind::Unary { op, operand: Box::new(operand) }, read);
    let not = token(|kind| matches!(kind, Kind::Not | Kind::Bang).then_some(kind))
        .map_with(|kind, read| respelled(UnaryOp::Not, kind == Kind::Bang, "not ", read));
    let sign = token(|kind| match kind {
        Kind::Minus => Some(UnaryOp::Neg),
        Kind::Plus => Some(UnaryOp::Plus),
        Kind::Tilde => Some(UnaryOp::Invert),
        _ => None,
    });
    let levels = Vec::from([1, 2, COMPARISON, 5, 6, 7, 8, 9, 10, POWER].map(binary));
    let comparison = infix(left(COMPARISON), comparison(), compare);
    operand.pratt((prefix(NOT, not, unary), prefix(SIGN, sign, unary), comparison, levels)).boxed()
}

/// Hands `op` on, with an error if it was written as in C.
fn respelled<T>(op: T, is_foreign: bool, spelling: &str, read: &mut Read<'_, '_>) -> T {
    if is_foreign {
        let (span, message) = (read.here(), format!("`{}` is not an operator in Sema", read.text()));
        let error = Diagnostic::error("unexpected-token", span, message).with_fix(span, spelling);
        read.report(error.with_remedy(format!("write `{}`", spelling.trim_end())));
    }
    op
}

/// A comparison, with its span if it was written with `is`.
fn comparison<'t>() -> impl Part<'t, (CompareOp, Option<Span>)> {
    let single = token(|kind| match kind {
        Kind::EqEq => Some(CompareOp::Eq),
        Kind::NotEq => Some(CompareOp::Ne),
        Kind::Lt => Some(CompareOp::Lt),
        Kind::Le => Some(CompareOp::Le),
        Kind::Gt => Some(CompareOp::Gt),
        Kind::Ge => Some(CompareOp::Ge),
        Kind::In => Some(CompareOp::In),
        _ => None,
    });
    let not_in = maybe(Kind::Not).then(just(Kind::In)).to(CompareOp::NotIn);
    let is = maybe(Kind::Is)
        .ignore_then(maybe(Kind::Not).or_not())
        .map_with(|not, read| (if not.is_some() { CompareOp::Ne } else { CompareOp::Eq }, Some(read.here())));
    single.or(not_in).map(|op| (op, None)).or(is)
}

fn compare(
    mut left: Expr,
    (op, is): (CompareOp, Option<Span>),
    right: Expr,
    read: &mut Read<'_, '_>,
) -> Expr {
    let span = read.here();
    if let Some(is) = is {
        let mut error = respell(is, "Sema has no `is`: values are compared by what they hold", op.symbol());
        if right.kind == ExprKind::None {
            let method = if op == CompareOp::Eq { "is_none" } else { "is_some" };
            error = error.with_remedy(format!("write `{} None`, or call `.{method}()`", op.symbol()));
        }
        read.report(error);
        return Expr { kind: ExprKind::Error, span };
    }
    // A comparison in parentheses starts later than this one does, and is no link of its chain.
    if let ExprKind::Compare { rest, .. } = &mut left.kind
        && left.span.start == span.start
    {
        rest.push((op, right));
        return Expr { kind: left.kind, span };
    }
    Expr { kind: ExprKind::Compare { first: Box::new(left), rest: vec![(op, right)] }, span }
}
