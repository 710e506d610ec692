//! `match` and its patterns.

use ecow::EcoString;
use indexmap::IndexMap;
use sema_base::{counted, listing, with_stack};
use sema_syntax::{Span, ast};

use super::Checker;
use super::names::Meaning;
use super::variables::Role;
use crate::tree::{Arm, FieldPlace, LocalId, Mention, Pattern, PatternKind, StmtKind};
use crate::{Problem, Ty, defs};

/// The names of one arm's pattern.
#[derive(Default)]
struct Names {
    /// All that have a local, also those of earlier alternatives.
    locals: IndexMap<EcoString, LocalId>,
    /// Those that the alternative which is being checked has bound.
    bound: Vec<EcoString>,
}

impl Checker<'_> {
    pub(super) fn match_arms(&mut self, subject: &ast::Expr, written: &[ast::Arm], span: Span) -> StmtKind {
        let value = self.infer(subject, None);
        let value = self.operand(value);
        let mut is_valid = !written.is_empty();
        let arms: Vec<Arm> = self.fork(|this, paths| {
            let check = |arm: &ast::Arm| {
                let (arm, path) = this.branch(|this| {
                    let pattern = this.pattern(&arm.pattern, &value.ty, &mut Names::default());
                    is_valid &= pattern.is_some();
                    let pattern = pattern.unwrap_or_else(|| this.wildcard(&Ty::Error));
                    let guard = arm.guard.as_ref().map(|guard| this.condition(guard));
                    Arm { pattern, guard, body: this.block(&arm.body) }
                });
                paths.push(path);
                arm
            };
            written.iter().map(check).collect()
        });
        if is_valid && !self.has_error(&value.ty) && !self.is_incomplete(&value.ty) {
            self.check_coverage(&value.ty, &arms, written, Span::new(span.start, subject.span.end));
        }
        StmtKind::Match { subject: value, arms }
    }

    /// `None` if the pattern has an error. Its names are declared all the same.
    fn pattern(&mut self, written: &ast::Pattern, ty: &Ty, names: &mut Names) -> Option<Pattern> {
        use ast::PatternKind as P;
        let (base, span) = (self.base(ty), written.span);
        let kind = with_stack(|| match &written.kind {
            P::Wildcard | P::Rest(None) => Some(PatternKind::Any),
            P::Binding(name) if self.variant_named(&base, &name.text).is_some() => {
                self.constructor(&ast::Path { segments: vec![name.clone()] }, &[], &base, names)
            }
            P::Binding(name) | P::Rest(Some(name)) => {
                Some(PatternKind::Bind(self.bind(name, ty, names)?, self.wildcard(ty).into()))
            }
            P::As { pattern, name } => {
                let (inner, local) = (self.pattern(pattern, ty, names), self.bind(name, ty, names));
                Some(PatternKind::Bind(local?, inner?.into()))
            }
            P::Literal(literal) => self.literal_pattern(literal, &base),
            P::Constructor { path, args } => {
                self.constructor(path, args.as_deref().unwrap_or_default(), &base, names)
            }
            P::Tuple(parts) => {
                let types: Vec<Ty> = parts.iter().map(|_| self.table.fresh()).collect();
                let suits = self.expect_shape(
                    &Ty::Tuple(types.iter().cloned().collect()),
                    &base,
                    &format!("a tuple of {}", parts.len()),
                    span,
                );
                let fields = self.patterns(parts.iter().zip(types), suits, names)?;
                Some(PatternKind::Construct { variant: 0, fields })
            }
            P::List(parts) => self.list_pattern(parts, &base, span, names),
            P::Or(alternatives) => self.alternatives(alternatives, ty, names),
            P::Error => None,
        })?;
        Some(Pattern { kind, ty: self.base(ty) })
    }

    /// Checks patterns against their types; or, if what holds them does not suit, only declares their names.
    fn patterns<'p>(
        &mut self,
        parts: impl Iterator<Item = (&'p ast::Pattern, Ty)>,
        suits: bool,
        names: &mut Names,
    ) -> Option<Vec<Pattern>> {
        let checked: Vec<Option<Pattern>> =
            parts.map(|(part, ty)| self.pattern(part, if suits { &ty } else { &Ty::Error }, names)).collect();
        checked.into_iter().collect::<Option<_>>().filter(|_| suits)
    }

    fn expect_shape(&mut self, shape: &Ty, subject: &Ty, what: &str, span: Span) -> bool {
        if self.table.unify(shape, subject) {
            return *subject != Ty::Error;
        }
        let remedy = match subject {
            Ty::Option(_) => "match `Some(…)` and `None`, with this pattern inside the first",
            Ty::Result(..) => "match `Ok(…)` and `Err(…)`",
            _ if matches!(shape, Ty::Result(..) | Ty::Option(_)) => {
                "the value is unwrapped already; is there a `?` too many?"
            }
            _ => "write a pattern of the subject's type",
        };
        self.error(
            "pattern-mismatch",
            span,
            format!("this pattern is for {what}, but the value is `{}`", self.show(subject)),
            remedy,
        );
        false
    }

    fn bind(&mut self, name: &ast::Name, ty: &Ty, names: &mut Names) -> Option<LocalId> {
        if names.bound.contains(&name.text) {
            let message = format!("`{}` is bound twice in this pattern", name.text);
            self.error(
                "pattern-mismatch",
                name.span,
                message,
                "use two names, and compare them in a guard: `if a == b`",
            );
            return None;
        }
        names.bound.push(name.text.clone());
        let Some(&local) = names.locals.get(&name.text) else {
            let local = self.declare(name, ty.clone(), Role::Matched);
            names.locals.insert(name.text.clone(), local);
            return Some(local);
        };
        self.mention(name.span, Mention::Local(local));
        let first = self.local(local).ty.clone();
        if !self.table.unify(&first, ty) {
            // Values carry no alias, so the local may simply know less.
            let (shared, other) = (self.erased(&first), self.erased(ty));
            if !self.table.unify(&shared, &other) {
                let message = format!(
                    "`{}` is `{}` here, but `{}` in another alternative",
                    name.text,
                    self.show(ty),
                    self.show(&first)
                );
                self.error("pattern-mismatch", name.span, message, "give each alternative its own `case`");
                return None;
            }
            self.locals[local.0 as usize].ty = shared;
        }
        Some(local)
    }

    fn alternatives(&mut self, written: &[ast::Pattern], ty: &Ty, names: &mut Names) -> Option<PatternKind> {
        let (start, mut first, mut checked) = (names.bound.len(), None, Vec::new());
        for alternative in written {
            names.bound.truncate(start);
            let mut pattern = self.pattern(alternative, ty, names);
            let own = &names.bound[start..];
            let first: &Vec<EcoString> = first.get_or_insert_with(|| own.to_vec());
            if let Some(odd) = first
                .iter()
                .chain(own)
                .find(|name| first.contains(name) != own.contains(name))
                .filter(|_| pattern.is_some())
            {
                let message = format!("`{odd}` is not bound by every alternative");
                self.error(
                    "pattern-mismatch",
                    alternative.span,
                    message,
                    "bind the same names in each, or write `_` in its place",
                );
                pattern = None;
            }
            checked.push(pattern);
        }
        checked.into_iter().collect::<Option<_>>().map(PatternKind::Or)
    }

    fn literal_pattern(&mut self, literal: &ast::Expr, ty: &Ty) -> Option<PatternKind> {
        match (&literal.kind, ty) {
            (ast::ExprKind::None, Ty::Unit) => Some(PatternKind::Any),
            (ast::ExprKind::None, _) => {
                let variant =
                    self.variant_named(ty, "None").filter(|variant| ty.fields(self.db, *variant).is_empty());
                let option = Ty::option(self.table.fresh());
                let suits = variant.is_some() || self.expect_shape(&option, ty, "an `Option`", literal.span);
                suits.then(|| PatternKind::Construct { variant: variant.unwrap_or(0), fields: Vec::new() })
            }
            _ => {
                let value = self.infer(literal, Some(ty));
                self.equals(value, ty)
            }
        }
    }

    fn equals(&mut self, value: crate::tree::Expr, ty: &Ty) -> Option<PatternKind> {
        let value = self.coerce(value, &self.erased(ty));
        (value.ty != Ty::Error).then_some(PatternKind::Equals(value))
    }

    fn list_pattern(
        &mut self,
        parts: &[ast::Pattern],
        ty: &Ty,
        span: Span,
        names: &mut Names,
    ) -> Option<PatternKind> {
        let item = self.table.fresh();
        let suits = self.expect_shape(&Ty::list(item.clone()), ty, "a list", span);
        let is_rest = |part: &ast::Pattern| matches!(part.kind, ast::PatternKind::Rest(_));
        let typed = parts
            .iter()
            .map(|part| (part, if is_rest(part) { Ty::list(item.clone()) } else { item.clone() }));
        let mut first = self.patterns(typed, suits, names)?;
        let Some(index) = parts.iter().position(is_rest) else {
            return Some(PatternKind::List { first, rest: None, last: Vec::new() });
        };
        let last = first.split_off(index + 1);
        Some(PatternKind::List { rest: first.pop().map(Box::new), first, last })
    }

    fn constructor(
        &mut self,
        path: &ast::Path,
        args: &[ast::PatternArg],
        ty: &Ty,
        names: &mut Names,
    ) -> Option<PatternKind> {
        let variant = match self.pattern_meaning(path, ty) {
            Some(Meaning::Value(constant)) if args.is_empty() => return self.equals(constant, ty),
            Some(Meaning::Variant(own, variant)) => self
                .expect_shape(&own, ty, &format!("`{}`", own.name(self.db)), path.span())
                .then_some(variant),
            Some(Meaning::Type(own @ Ty::Struct(..), _)) => {
                self.expect_shape(&own, ty, &format!("`{}`", own.name(self.db)), path.span()).then_some(0)
            }
            None
            | Some(Meaning::Value(crate::tree::Expr { ty: Ty::Error, .. }) | Meaning::Type(Ty::Error, _)) => {
                None
            }
            Some(_) => {
                let message = format!("`{}` is not a variant, a struct or a constant", path.dotted());
                self.error(
                    "pattern-mismatch",
                    path.span(),
                    message,
                    "the subject has one type, so match on its values",
                );
                None
            }
        };
        let ty = self.base(ty);
        let places = variant.and_then(|variant| self.field_places(&ty, variant, args));
        let types = variant.map(|variant| ty.fields(self.db, variant)).unwrap_or_default();
        let type_of = |index: usize| places.as_ref().map_or(Ty::Error, |places| types[places[index]].clone());
        let checked = self.patterns(
            args.iter().enumerate().map(|(index, arg)| (&arg.pattern, type_of(index))),
            places.is_some(),
            names,
        )?;
        let mut fields: Vec<Pattern> = types.iter().map(|ty| self.wildcard(ty)).collect();
        places?.into_iter().zip(checked).for_each(|(place, pattern)| fields[place] = pattern);
        Some(PatternKind::Construct { variant: variant?, fields })
    }

    /// What a path in a pattern names. A lone name is first of all a variant of the subject's type.
    fn pattern_meaning(&mut self, path: &ast::Path, ty: &Ty) -> Option<Meaning> {
        let first = &path.segments[0];
        if let ([only], Some(variant)) = (&path.segments[..], self.variant_named(ty, &first.text)) {
            return Some(self.variant(ty.clone(), variant, only.span));
        }
        if let Some(start) = self.global(first) {
            return Some(
                path.segments[1..].iter().fold(start, |owner, name| self.member(owner, first.span, name)),
            );
        }
        if self.is_incomplete(ty) {
            return None;
        }
        let variants: Vec<String> =
            (0..ty.variant_count(self.db)).map(|variant| self.variant_name(ty, variant)).collect();
        let message = format!("`{}` has no variant `{}`", self.show(ty), first.text);
        match ty {
            Ty::Var(_) => self.unknown_type(first.span),
            Ty::Enum(..) | Ty::Option(_) | Ty::Result(..) if path.segments.len() == 1 => {
                let otherwise = format!("its variants are {}", listing(&variants));
                let problem = Problem::error("unknown-member", self.at(first.span), message);
                self.report(problem.suggesting(
                    (&first.text, first.span),
                    variants.iter().map(String::as_str),
                    otherwise,
                ))
            }
            _ => self.unknown_name(first, None),
        };
        None
    }

    /// The field that each argument of a pattern stands for.
    fn field_places(&mut self, ty: &Ty, variant: u32, args: &[ast::PatternArg]) -> Option<Vec<usize>> {
        let (owner, fields): (_, Vec<&str>) = match ty {
            Ty::Struct(item, _) | Ty::Enum(item, _) => (
                Some(*item),
                defs::fields_of(self.db, *item, variant).iter().map(|field| field.name.as_str()).collect(),
            ),
            _ => (None, vec!["value"; ty.fields(self.db, variant).len()]),
        };
        let mut places = Vec::new();
        for (index, arg) in args.iter().enumerate() {
            let place = arg
                .name
                .as_ref()
                .map_or(Some(index), |name| fields.iter().position(|field| *field == name.text));
            let place = place.filter(|place| *place < fields.len() && !places.contains(place));
            let (Some(place), name) = (place, &arg.name) else {
                if !self.is_incomplete(ty) {
                    self.wrong_field(arg, &self.variant_name(ty, variant), &fields);
                }
                return None;
            };
            if let Some((owner, name)) = owner.zip(name.as_ref()) {
                self.mention_field(owner, FieldPlace { variant, field: place as u32 }, name);
            }
            places.push(place);
        }
        Some(places)
    }

    fn wrong_field(&mut self, arg: &ast::PatternArg, owner: &str, fields: &[&str]) {
        let has = if fields.is_empty() {
            "remove the parentheses".to_owned()
        } else {
            format!("it has {}", listing(fields))
        };
        let error = |span, message| Problem::error("pattern-mismatch", self.at(span), message);
        self.report(match &arg.name {
            None => error(arg.pattern.span, format!("`{owner}` has only {}", counted(fields.len(), "field")))
                .with_remedy(has),
            Some(name) if fields.contains(&name.text.as_str()) => {
                error(name.span, format!("`{}` is matched twice", name.text))
                    .with_remedy("remove one of them")
            }
            Some(name) => error(name.span, format!("`{owner}` has no field `{}`", name.text)).suggesting(
                (&name.text, name.span),
                fields.iter().copied(),
                has,
            ),
        });
    }
}
