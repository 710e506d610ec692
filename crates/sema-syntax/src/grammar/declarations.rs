//! The first lines of declarations, and the lines of a struct, an enum and a policy.

use chumsky::prelude::*;

use super::exprs::{assigned, exprs, predicate};
use super::rules::*;
use super::strings::text;
use super::types::{effect_row, labelled};
use crate::ast::{
    Alias, Const, Expr, ExprKind, Field, Function, FunctionKind, Generic, Import, ImportKind, ImportedName,
    Name, Param, Path, Predicate, Receiver, Refinement, Text, TrustLabel, TypeExpr, TypeKind, Variant,
};
use crate::lexer::Kind;
use crate::{Diagnostic, Span};

pub(crate) struct Declarations<'t> {
    pub imports: Rule<'t, Vec<Import>>,
    /// Without its body.
    pub function: Header<'t, Function>,
    pub native: Rule<'t, Function>,
    /// `struct`, `event`, `enum` or `extend`.
    pub named: Header<'t, (Name, Vec<Generic>)>,
    pub alias: Rule<'t, (Alias, Vec<(FieldClause, Span)>)>,
    pub constant: Rule<'t, Const>,
    pub policy: Header<'t, Name>,
    pub policy_line: Rule<'t, PolicyLine>,
    pub handler: Header<'t, (TypeExpr, Option<Name>)>,
    pub test: Header<'t, Text>,
    pub law: Header<'t, (Name, Vec<Param>)>,
    pub field: Rule<'t, Field>,
    pub variants: Rule<'t, Vec<Variant>>,
    /// A line that goes on with the field, variant or `type` above it.
    pub clauses: Rule<'t, Vec<(FieldClause, Span)>>,
}

pub(crate) enum PolicyLine {
    Allow(Vec<Path>),
    Models(Vec<Path>),
}

/// What may follow the type of a field. A `type` and a variant take some of these.
pub(crate) enum FieldClause {
    Default(Expr),
    WireName(Text),
    Sem(Text),
    Coerce(Vec<Expr>),
    Where(Predicate),
}

impl<'t> Declarations<'t> {
    pub(super) fn new(expr: &Rule<'t, Expr>, ty: &Rule<'t, TypeExpr>) -> Self {
        let (generics, param, clause) = (generics(), param(expr, ty), field_clause(expr));
        let clauses = clause.clone().repeated().collect::<Vec<_>>().boxed();
        let signature = signature(expr, ty, &generics, &param);
        let field = field(ty, &clauses);
        let alias = any()
            .ignore_then(name())
            .then(generics.clone())
            .then_ignore(just(Kind::Eq))
            .then(ty.clone())
            .map(|((name, generics), ty)| Alias { name, generics, ty, refinement: Refinement::default() });
        let binding = maybe(Kind::As).ignore_then(name()).or_not();
        let params = list(Kind::LParen, param).or_not().map(Option::unwrap_or_default);
        let paths = commas(required_path());
        let allow = just(Kind::Allow).ignore_then(paths.clone()).map(PolicyLine::Allow);
        Declarations {
            imports: imports(),
            function: header(signature.clone()),
            native: signature,
            named: header(any().ignore_then(name()).then(generics)),
            alias: alias.then(clauses.clone()).boxed(),
            constant: constant(expr, ty),
            policy: header(any().ignore_then(name())),
            policy_line: allow.or(just(Kind::Models).ignore_then(paths).map(PolicyLine::Models)).boxed(),
            handler: header(any().ignore_then(ty.clone()).then(binding)),
            test: header(any().ignore_then(text())),
            law: header(any().ignore_then(name()).then(params)),
            variants: commas(variant(&field, &clauses)),
            field,
            clauses,
        }
    }
}

fn imports<'t>() -> Rule<'t, Vec<Import>> {
    let alias = maybe(Kind::As).ignore_then(name()).or_not();
    let module = required_path()
        .then(alias.clone())
        .map(|(module, alias)| Import { module, kind: ImportKind::Module { alias } });
    let modules =
        maybe(Kind::Import).ignore_then(module.separated_by(maybe(Kind::Comma)).at_least(1).collect());
    let imported = name().then(alias).map(|(name, alias)| ImportedName { name, alias });
    let names =
        imported.separated_by(just(Kind::Comma)).at_least(1).allow_trailing().collect::<Vec<_>>().boxed();
    let from = maybe(Kind::From)
        .ignore_then(required_path())
        .then_ignore(just(Kind::Import))
        .then(names.clone().delimited_by(maybe(Kind::LParen), just(Kind::RParen)).or(names))
        .map(|(module, names)| vec![Import { module, kind: ImportKind::Names(names) }]);
    modules.or(from).boxed()
}

fn generics<'t>() -> Rule<'t, Vec<Generic>> {
    let bounds =
        name().separated_by(token(|kind| matches!(kind, Kind::Pipe | Kind::Plus).then_some(()))).at_least(1);
    let generic = name()
        .then(maybe(Kind::Colon).ignore_then(bounds.collect::<Vec<_>>()).or_not())
        .map(|(name, bounds)| Generic { name, bounds: bounds.unwrap_or_default() });
    list(Kind::LBracket, generic.boxed()).or_not().map(Option::unwrap_or_default).boxed()
}

fn param<'t>(expr: &Rule<'t, Expr>, ty: &Rule<'t, TypeExpr>) -> Rule<'t, Param> {
    let untyped = ahead(|rest| matches!(rest, [Kind::Comma | Kind::RParen | Kind::Eq, ..])).to(None);
    maybe(Kind::Star)
        .or_not()
        .then(name())
        .then(just(Kind::Colon).ignore_then(labelled(ty)).map(Some).or(untyped))
        .then(maybe(Kind::Eq).ignore_then(expr.clone()).or_not())
        .map_with(|(((star, name), typed), default), read| {
            let (label, ty) = typed.unwrap_or_else(|| untyped_param(&name, read));
            Param { name, variadic: star.is_some(), label, ty, default }
        })
        .boxed()
}

fn untyped_param(name: &Name, read: &mut Read<'_, '_>) -> (Option<TrustLabel>, TypeExpr) {
    let error =
        Diagnostic::error("untyped-name", name.span, format!("the parameter `{}` has no type", name.text));
    read.report(error.with_remedy(match name.text.as_str() {
        "self" => "`self` goes without a type only as the first parameter".to_owned(),
        other => format!("signatures are written out, as in `{other}: str`"),
    }));
    (None, TypeExpr { kind: TypeKind::Error, span: name.span })
}

fn receiver<'t>() -> impl Part<'t, Receiver> {
    let is_alone = |rest: &[Kind]| matches!(rest, [Kind::Comma | Kind::RParen, ..]);
    maybe(Kind::Mut)
        .or_not()
        .then_ignore(maybe_name().filter(|name| name.text == "self"))
        .map_with(|mutable, read| Receiver { mutable: mutable.is_some(), span: read.here() })
        .then_ignore(ahead(is_alone))
        .then_ignore(maybe(Kind::Comma).or_not())
}

fn signature<'t>(
    expr: &Rule<'t, Expr>,
    ty: &Rule<'t, TypeExpr>,
    generics: &Rule<'t, Vec<Generic>>,
    param: &Rule<'t, Param>,
) -> Rule<'t, Function> {
    let kind = token(|kind| match kind {
        Kind::Simulate => Some(FunctionKind::Simulate),
        Kind::Native => Some(FunctionKind::Native),
        _ => None,
    });
    let params =
        receiver().or_not().then(commas(param.clone())).delimited_by(just(Kind::LParen), just(Kind::RParen));
    let start =
        kind.or_not().then_ignore(just(Kind::Def)).then(name()).then(generics.clone()).then(params.boxed());
    let function = start.map(|(((kind, name), generics), (receiver, params))| Function {
        kind: kind.unwrap_or(FunctionKind::Plain),
        name,
        generics,
        receiver,
        params,
        result_label: None,
        result: None,
        effects: None,
        by: None,
        body: Vec::new(),
    });
    let by = word(Kind::By).ignore_then(expr.clone());
    let ending = effect_row().or_not().then(by.then(effect_row().or_not()).or_not()).boxed();
    let result = maybe(Kind::Arrow).ignore_then(labelled(ty)).or_not();
    let whole = function.boxed().then(result).then(ending).map_with(
        |((mut function, result), (before, by)), read| {
            let ((label, result), (by, after)) = (result.unzip(), by.unzip());
            (function.result_label, function.result) = (label.flatten(), result);
            if let (Some(_), Some(Some(second))) = (&before, &after) {
                read.report(repeated(second.span, "an effect row"));
            }
            function.effects = before.or(after.flatten());
            match by {
                Some(by) if function.kind != FunctionKind::Simulate => {
                    let error = Diagnostic::error(
                        "misplaced-keyword",
                        by.span,
                        "only a `simulate def` names a model",
                    );
                    read.report(error.with_remedy("write `simulate def`, or remove the `by`"));
                }
                by => function.by = by,
            }
            function
        },
    );
    whole.boxed()
}

fn constant<'t>(expr: &Rule<'t, Expr>, ty: &Rule<'t, TypeExpr>) -> Rule<'t, Const> {
    any()
        .then(name())
        .then(maybe(Kind::Colon).ignore_then(ty.clone()).or_not())
        .then_ignore(just(Kind::Eq))
        .then(assigned(&exprs(expr)))
        .map(|(((keyword, name), ty), value)| Const { is_model: keyword == Kind::Model, name, ty, value })
        .boxed()
}

fn field_clause<'t>(expr: &Rule<'t, Expr>) -> Rule<'t, (FieldClause, Span)> {
    // Among a variant's fields, a comma may start the next field.
    let goes_on = ahead(|rest| !matches!(rest, [_, _, Kind::Colon, ..] | [_, Kind::RParen, ..]));
    let normalizers = expr.clone().separated_by(goes_on.then(maybe(Kind::Comma))).at_least(1).collect();
    let by = just(Kind::By).rewind().then(word(Kind::By));
    let string = text();
    choice((
        word(Kind::Sem).ignore_then(string.clone()).map(FieldClause::Sem),
        word(Kind::Where).ignore_then(predicate(expr)).map(FieldClause::Where),
        maybe(Kind::Eq).ignore_then(expr.clone()).map(FieldClause::Default),
        maybe(Kind::As).ignore_then(string).map(FieldClause::WireName),
        word(Kind::Coerce).ignore_then(by).ignore_then(normalizers).map(FieldClause::Coerce),
    ))
    .map_with(|clause, read| (clause, read.here()))
    .boxed()
}

type Clauses<'t> = Rule<'t, Vec<(FieldClause, Span)>>;

fn field<'t>(ty: &Rule<'t, TypeExpr>, clauses: &Clauses<'t>) -> Rule<'t, Field> {
    let parts = name().then_ignore(just(Kind::Colon)).then(ty.clone()).then(clauses.clone());
    let field = parts.map_with(|((name, ty), clauses), read| {
        let (refinement, span) = (Refinement::default(), read.here());
        let mut field = Field { doc: None, name, ty, default: None, wire_name: None, refinement, span };
        for error in clauses.into_iter().filter_map(|(clause, span)| clause.add_to_field(&mut field, span)) {
            read.report(error);
        }
        field
    });
    field.boxed()
}

fn variant<'t>(field: &Rule<'t, Field>, clauses: &Clauses<'t>) -> Rule<'t, Variant> {
    let parts = name().then(list(Kind::LParen, field.clone()).or_not()).then(clauses.clone());
    let variant = parts.map_with(|((name, fields), clauses), read| {
        let (fields, span) = (fields.unwrap_or_default(), read.here());
        let mut variant = Variant { doc: None, name, fields, wire_name: None, sem: None, span };
        for error in
            clauses.into_iter().filter_map(|(clause, span)| clause.add_to_variant(&mut variant, span))
        {
            read.report(error);
        }
        variant
    });
    variant.boxed()
}

/// Each method adds the clause at `span` to a declaration, or returns why it cannot.
impl FieldClause {
    pub fn add_to_field(self, field: &mut Field, span: Span) -> Option<Diagnostic> {
        field.span = field.span.to(span);
        match self {
            FieldClause::Default(value) => set(&mut field.default, value, span, "a default"),
            FieldClause::WireName(name) => set(&mut field.wire_name, name, span, "a wire name"),
            other => other.add_to_type(&mut field.refinement, span),
        }
    }

    pub fn add_to_type(self, refinement: &mut Refinement, span: Span) -> Option<Diagnostic> {
        match self {
            FieldClause::Sem(text) => return set(&mut refinement.sem, text, span, "a `sem`"),
            FieldClause::Coerce(normalizers) => refinement.normalizers.extend(normalizers),
            FieldClause::Where(predicate) => refinement.predicates.push(predicate),
            FieldClause::Default(_) | FieldClause::WireName(_) => {
                let error =
                    Diagnostic::error("misplaced-keyword", span, "a `type` has no default or wire name");
                return Some(error.with_remedy("move this to the fields that have the type"));
            }
        }
        None
    }

    pub fn add_to_variant(self, variant: &mut Variant, span: Span) -> Option<Diagnostic> {
        variant.span = variant.span.to(span);
        match self {
            FieldClause::Sem(text) => set(&mut variant.sem, text, span, "a `sem`"),
            FieldClause::WireName(name) => set(&mut variant.wire_name, name, span, "a wire name"),
            FieldClause::Default(value) => {
                let error = Diagnostic::error("python-syntax", span, "a variant is not assigned a value");
                Some(match value.kind {
                    ExprKind::Str(_) => error
                        .with_remedy("write `as` before the name that it has on the wire")
                        .with_fix(Span::new(span.start, value.span.start), "as "),
                    _ => error.with_remedy("the name alone declares it").with_fix(span, ""),
                })
            }
            FieldClause::Coerce(_) | FieldClause::Where(_) => {
                let error =
                    Diagnostic::error("misplaced-keyword", span, "a variant takes only `sem` and `as`");
                Some(error.with_remedy("move this to one of its fields, inside the parentheses"))
            }
        }
    }
}

fn set<T>(slot: &mut Option<T>, value: T, span: Span, what: &str) -> Option<Diagnostic> {
    slot.replace(value).map(|_| repeated(span, what))
}

fn repeated(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error("repeated-clause", span, format!("there is already {what} here"))
        .with_remedy("keep one of the two")
}
