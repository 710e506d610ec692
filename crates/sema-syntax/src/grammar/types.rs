//! Types, effect rows and trust labels.

use chumsky::prelude::*;

use super::Thing;
use super::rules::*;
use crate::ast::{EffectRow, Trust, TrustLabel, TypeExpr, TypeKind};
use crate::lexer::Kind;
use crate::{Diagnostic, Span};

pub(super) fn type_expr<'t>() -> Rule<'t, TypeExpr> {
    let ty = recursive(|ty| {
        let ty: Rule<'t, TypeExpr> = ty.boxed();
        let args = ahead(|rest| rest.first() == Some(&Kind::LBracket)).ignore_then(
            ty.clone()
                .separated_by(just(Kind::Comma))
                .at_least(1)
                .allow_trailing()
                .collect::<Vec<_>>()
                .delimited_by(maybe(Kind::LBracket), just(Kind::RBracket))
                .map(Some)
                .recover_with(via_parser(skip_brackets().to(None))),
        );
        let named = path().then(args.or_not()).map(|(path, args)| match args {
            Some(None) => TypeKind::Error,
            args => TypeKind::Named { path, args: args.flatten().unwrap_or_default() },
        });
        let function = maybe(Kind::Def)
            .ignore_then(just(Kind::LParen).rewind())
            .ignore_then(list(Kind::LParen, ty.clone()))
            .then(maybe(Kind::Arrow).ignore_then(ty.clone()).map(Box::new).or_not())
            .then(effect_row().or_not())
            .map(|((params, result), effects)| TypeKind::Function { params, result, effects });
        let grouped = list(Kind::LParen, ty).map_with(grouped);
        let single = choice((named.boxed(), maybe(Kind::None).to(TypeKind::Unit), function.boxed(), grouped))
            .or(missing(Thing::Type))
            .map_with(|kind, read| TypeExpr { kind, span: read.here() })
            .boxed();
        let others = maybe(Kind::Pipe).ignore_then(single.clone()).repeated().collect::<Vec<_>>();
        single.then(others).then(maybe(Kind::Question).or_not()).map_with(union).boxed()
    });
    ty.boxed()
}

/// Parentheses may group a type, as in `-> (def() -> int) !{io}`, but do not make a tuple of several.
fn grouped(mut types: Vec<TypeExpr>, read: &mut Read<'_, '_>) -> TypeKind {
    if types.len() == 1 {
        return types.remove(0).kind;
    }
    let written = read.text();
    let spelling = if types.is_empty() {
        "None".into()
    } else {
        format!("tuple[{}]", &written[1..].trim_end_matches(')'))
    };
    let error = respell(read.here(), "a type in parentheses is not a tuple", &spelling);
    read.report(error);
    TypeKind::Error
}

/// Refuses `A | B` and `A?`.
fn union(
    ((first, others), mark): ((TypeExpr, Vec<TypeExpr>), Option<()>),
    read: &mut Read<'_, '_>,
) -> TypeExpr {
    let present = match &others[..] {
        [] if mark.is_none() => return first,
        [] | [TypeExpr { kind: TypeKind::Unit, .. }] => Some(first.span),
        [second] if first.kind == TypeKind::Unit => Some(second.span),
        _ => None,
    };
    let span: Span = read.here();
    let error = match present {
        Some(present) => {
            let spelling = format!("Option[{}]", read.state().source(present));
            respell(span, "a value that may be absent is an `Option`", &spelling)
        }
        None => Diagnostic::error("python-syntax", span, "Sema has no union types")
            .with_remedy("declare an `enum` with a variant for each case"),
    };
    read.report(error);
    TypeExpr { kind: TypeKind::Error, span }
}

pub(super) fn effect_row<'t>() -> Rule<'t, EffectRow> {
    maybe(Kind::Bang)
        .ignore_then(just(Kind::LBrace).rewind())
        .ignore_then(list(Kind::LBrace, required_path()))
        .map_with(|effects, read| EffectRow { effects, span: read.here() })
        .boxed()
}

/// A type with the trust label that may stand before it.
pub(super) fn labelled<'t>(ty: &Rule<'t, TypeExpr>) -> Rule<'t, (Option<TrustLabel>, TypeExpr)> {
    let label = |kind, trust| word(kind).map(move |span| TrustLabel { trust, span });
    let before_type = |rest: &[Kind]| matches!(rest, [_, next, ..] if next.is_name() || matches!(next, Kind::Def | Kind::None | Kind::LParen));
    let labels = choice((
        label(Kind::Untrusted, Trust::Untrusted),
        label(Kind::Validated, Trust::Validated),
        label(Kind::Trusted, Trust::Trusted),
    ));
    ahead(before_type).ignore_then(labels).or_not().then(ty.clone()).boxed()
}
