//! Implicit conversions, and the one type that several values share.

use sema_base::with_stack;

use super::Checker;
use super::build::{after, assign, choose, convert, field};
use super::numbers::common_number;
use super::table::same_head;
use crate::Ty;
use crate::defs::{self, Bound};
use crate::tree::{Block, Conversion, Expr, ExprKind, Literal};

/// The steps from one type to another.
type Plan = Vec<Step>;

enum Step {
    /// Reads a plain number as this type.
    Retype(Ty),
    /// Reads `None` as the unit value.
    Unit,
    Convert(Conversion, Ty),
    /// Makes the value the one field of this variant.
    Wrap(u32, Ty),
    /// Converts the parts of a literal where they stand.
    Parts(Vec<Plan>, Ty),
    /// Builds a collection, tuple or outcome anew, with a plan for each part of its type.
    Rebuild(Vec<Plan>, Ty),
    IntoError,
}

/// A type, with the expression that has it if one is at hand, since literals convert more freely.
#[derive(Clone, Copy)]
pub(super) struct Source<'e> {
    pub ty: &'e Ty,
    pub expr: Option<&'e Expr>,
}

impl<'e> From<&'e Expr> for Source<'e> {
    fn from(expr: &'e Expr) -> Source<'e> {
        Source { ty: &expr.ty, expr: Some(expr) }
    }
}

impl<'e> From<&'e Ty> for Source<'e> {
    fn from(ty: &'e Ty) -> Source<'e> {
        Source { ty, expr: None }
    }
}

impl Expr {
    /// The parts of a literal, or the two values of a conditional.
    fn written_parts(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            ExprKind::Collection(parts) | ExprKind::Construct { fields: parts, .. } => {
                parts.iter_mut().collect()
            }
            ExprKind::Dict(entries) => entries.iter_mut().flat_map(|(key, value)| [key, value]).collect(),
            ExprKind::If { then, otherwise, .. } => vec![then, otherwise],
            _ => Vec::new(),
        }
    }

    pub(super) fn is_none_literal(&self) -> bool {
        matches!((&self.kind, &self.ty), (ExprKind::Construct { variant: 0, .. }, Ty::Option(_)))
    }
}

impl Checker<'_> {
    /// Converts `value` to `to`, or reports that it cannot be.
    pub(super) fn coerce(&mut self, value: Expr, to: &Ty) -> Expr {
        self.try_coerce(value, to).unwrap_or_else(|value| {
            let problem = self.mismatch(&value, to);
            self.refuse(*value, problem)
        })
    }

    pub(super) fn try_coerce(&mut self, value: Expr, to: &Ty) -> Result<Expr, Box<Expr>> {
        match self.plan((&value).into(), to) {
            Some(plan) => Ok(self.follow(value, &plan)),
            None => Err(value.into()),
        }
    }

    /// Whether the conversion exists. What that shows of unknown types is kept.
    pub(super) fn fits<'e>(&mut self, from: impl Into<Source<'e>>, to: &Ty) -> bool {
        self.plan(from.into(), to).is_some()
    }

    /// The value with no alias as its type.
    pub(super) fn operand(&self, value: Expr) -> Expr {
        match self.table.shallow(&value.ty) {
            alias @ Ty::Alias(..) => convert(value, Conversion::Forget, self.base(&alias)),
            ty => Expr { ty, ..value },
        }
    }

    fn plan(&mut self, from: Source, to: &Ty) -> Option<Plan> {
        if self.table.unify(from.ty, to) {
            return Some(Plan::new());
        }
        let mark = self.table.mark();
        let plan =
            with_stack(|| self.plan_change(&self.table.shallow(from.ty), from.expr, &self.table.shallow(to)));
        if plan.is_none() {
            self.table.rewind(mark);
        }
        plan
    }

    fn plan_change(&mut self, from: &Ty, expr: Option<&Expr>, to: &Ty) -> Option<Plan> {
        let source = Source { ty: from, expr };
        let then = |mut plan: Plan, step| {
            plan.push(step);
            plan
        };
        if self.only_forgets(from, to) {
            return Some(vec![Step::Convert(Conversion::Forget, to.clone())]);
        }
        if let Some(base) = to.alias_base(self.db) {
            return Some(then(self.plan(source, &base)?, Step::Convert(Conversion::Refine, to.clone())));
        }
        if let Some(step) = expr.and_then(|expr| self.plan_literal(expr, to)) {
            return Some(vec![step]);
        }
        match (from, to) {
            (_, Ty::Option(inner)) if !matches!(self.base(from), Ty::Option(_) | Ty::Unit) => {
                Some(then(self.plan(source, inner)?, Step::Wrap(1, to.clone())))
            }
            (Ty::Alias(..), _) => {
                let base = self.base(from);
                let rest = self.plan((&base).into(), to)?;
                Some([Step::Convert(Conversion::Forget, base)].into_iter().chain(rest).collect())
            }
            _ if from.is_number() && from.widens_to(to) => {
                Some(vec![Step::Convert(Conversion::Number, to.clone())])
            }
            (Ty::Result(value, error), Ty::Result(to_value, to_error)) => {
                let plans = vec![
                    self.plan((&**value).into(), to_value)?,
                    self.plan_error((&**error).into(), to_error)?,
                ];
                Some(vec![Step::Rebuild(plans, to.clone())])
            }
            (Ty::List(_) | Ty::Set(_) | Ty::Dict(..) | Ty::Tuple(_) | Ty::Option(_), _)
                if same_head(from, to) =>
            {
                let plans = from.parts().zip(to.parts()).map(|(from, to)| self.plan(from.into(), to));
                Some(vec![Step::Rebuild(plans.collect::<Option<_>>()?, to.clone())])
            }
            _ if to.is_prelude(self.db, "Error") => self.has_report(from).then(|| vec![Step::IntoError]),
            _ if to.is_prelude(self.db, "ScriptEntry") => {
                (0..to.variant_count(self.db)).find_map(|variant| {
                    let plan = self.plan(source, to.fields(self.db, variant).first()?)?;
                    Some(then(plan, Step::Wrap(variant, to.clone())))
                })
            }
            _ => None,
        }
    }

    /// Like [`Checker::plan`], for what stands in an `Err`: there, anything converts to `Error`.
    fn plan_error(&mut self, from: Source, to: &Ty) -> Option<Plan> {
        let is_any = self.table.shallow(to).is_prelude(self.db, "Error");
        self.plan(from, to).or_else(|| is_any.then(|| vec![Step::IntoError]))
    }

    /// Whether `to` is `from` with some aliases taken away.
    fn only_forgets(&mut self, from: &Ty, to: &Ty) -> bool {
        let (from, to, mark) = (self.table.shallow(from), self.table.shallow(to), self.table.mark());
        let forgets = match &from {
            _ if self.table.unify(&from, &to) => true,
            Ty::Alias(..) => from.alias_base(self.db).is_some_and(|base| self.only_forgets(&base, &to)),
            Ty::Function(_) => false,
            _ => {
                same_head(&from, &to)
                    && from.parts().zip(to.parts()).all(|(from, to)| self.only_forgets(from, to))
            }
        };
        if !forgets {
            self.table.rewind(mark);
        }
        forgets
    }

    fn plan_literal(&mut self, expr: &Expr, to: &Ty) -> Option<Step> {
        let is_number =
            |index: &u32| defs::generics(self.db, self.item)[*index as usize].bounds.contains(&Bound::Number);
        if expr.can_become(to)
            || matches!(to, Ty::Param(index, _) if expr.can_become(&Ty::INT) && is_number(index))
        {
            return Some(Step::Retype(to.clone()));
        }
        if expr.is_none_literal() && *to == Ty::Unit {
            return Some(Step::Unit);
        }
        let is_err = matches!((&expr.kind, to), (ExprKind::Construct { variant: 1, .. }, Ty::Result(..)));
        let mark = self.table.mark();
        let plan = |(part, ty): (&Expr, Ty)| {
            if is_err { self.plan_error(part.into(), &ty) } else { self.plan(part.into(), &ty) }
        };
        let plans = literal_parts(expr, to).into_iter().flatten().map(plan).collect::<Option<_>>();
        if plans.is_none() {
            self.table.rewind(mark);
        }
        literal_parts(expr, to).and(plans).map(|plans| Step::Parts(plans, to.clone()))
    }

    fn follow(&mut self, value: Expr, plan: &Plan) -> Expr {
        plan.iter().fold(value, |mut value, step| match step {
            Step::Retype(ty) => {
                value.retype(ty);
                value
            }
            Step::Unit => Expr { kind: ExprKind::Literal(Literal::Unit), ty: Ty::Unit, ..value },
            Step::Convert(conversion, ty) => convert(value, *conversion, ty.clone()),
            Step::Wrap(variant, ty) => Expr {
                loc: value.loc,
                ty: ty.clone(),
                kind: ExprKind::Construct { variant: *variant, fields: vec![value] },
            },
            Step::Parts(plans, ty) => {
                for (part, plan) in value.written_parts().into_iter().zip(plans) {
                    let old = std::mem::replace(part, self.invalid(part.span()));
                    *part = with_stack(|| self.follow(old, plan));
                }
                Expr { ty: ty.clone(), ..value }
            }
            Step::Rebuild(plans, ty) => self.rebuild(value, plans, ty),
            Step::IntoError => self.as_error(value),
        })
    }

    fn rebuild(&mut self, value: Expr, plans: &[Plan], to: &Ty) -> Expr {
        let (span, from, mut block) = (value.span(), self.base(&value.ty), Block::new());
        if matches!(to, Ty::List(_) | Ty::Set(_) | Ty::Dict(..)) {
            let built = self.stash(self.empty(to, span), &mut block);
            let items = if matches!(to, Ty::Dict(..)) {
                self.call_method(value, "items", vec![], span)
            } else {
                self.items(value)
            };
            block.push(self.for_each(items, |this, item, body| {
                let parts = match from {
                    Ty::Dict(..) => from
                        .parts()
                        .enumerate()
                        .map(|(index, ty)| field(item.clone(), index, ty.clone()))
                        .collect(),
                    _ => vec![item],
                };
                let parts =
                    parts.into_iter().zip(plans).map(|(part, plan)| this.follow(part, plan)).collect();
                body.push(this.insert(built.clone(), parts));
            }));
            return after(block, built);
        }
        let built = self.temporary(to.clone(), span);
        let arms = (0..from.variant_count(self.db)).map(|variant| {
            let (pattern, fields) = self.take_apart(&from, variant, span);
            let plans = if matches!(to, Ty::Result(..)) { &plans[variant as usize..] } else { plans };
            let fields =
                fields.into_iter().zip(plans).map(|(field, plan)| self.follow(field, plan)).collect();
            (pattern, vec![assign(built.clone(), self.construct(to.clone(), variant, fields, span))])
        });
        after(vec![choose(value, arms)], built)
    }

    /// The type that suits all the values best, starting from `first`. Those that do not suit it are left for
    /// the conversion to report.
    pub(super) fn join(&mut self, first: Option<Ty>, values: &[Source]) -> Ty {
        let is_plain = |value: &&Source| value.expr.is_some_and(Expr::is_plain_number);
        let (plain, settled): (Vec<&Source>, Vec<&Source>) = values.iter().partition(is_plain);
        let mut joined = first.unwrap_or_else(|| self.table.fresh());
        for value in settled.into_iter().chain(plain) {
            if self.table.unify(&joined, value.ty) {
                continue;
            }
            // A value that is not refined must not be held to another's rule.
            joined = self.erased(&joined);
            let is_too_large =
                value.expr.is_some_and(|expr| expr.can_become(&joined) && !expr.suits(&joined));
            if is_too_large || !self.fits(*value, &joined) {
                joined = self.common_type(&joined, value.ty).unwrap_or(joined);
            }
        }
        joined
    }

    /// A type that values of both may convert to, if they are literals.
    pub(super) fn common_type(&mut self, a: &Ty, b: &Ty) -> Option<Ty> {
        if self.table.unify(a, b) {
            return Some(a.clone());
        }
        match (self.base(a), self.base(b)) {
            (Ty::F64, Ty::Decimal) | (Ty::Decimal, Ty::F64) => Some(Ty::Decimal),
            (a, b) if a.is_number() && b.is_number() => common_number(&a, &b),
            (Ty::Function(_), _) => None,
            (a, b) if same_head(&a, &b) => {
                let parts: Option<Vec<Ty>> =
                    a.parts().zip(b.parts()).map(|(a, b)| self.common_type(a, b)).collect();
                let mut parts = parts?.into_iter();
                Some(a.map_parts(|_| parts.next().unwrap_or(Ty::Error)))
            }
            (Ty::Option(inner), other) | (other, Ty::Option(inner)) if other != Ty::Unit => {
                self.common_type(&inner, &other).map(Ty::option)
            }
            _ => None,
        }
    }
}

/// If `expr` is a literal with the shape of `to`, its parts, each with the type that it needs.
pub(super) fn literal_parts<'e>(expr: &'e Expr, to: &Ty) -> Option<Vec<(&'e Expr, Ty)>> {
    let types = || to.parts().cloned();
    Some(match (&expr.kind, to) {
        (ExprKind::If { then, otherwise, .. }, _) => vec![(then, to.clone()), (otherwise, to.clone())],
        _ if !same_head(&expr.ty, to) => return None,
        (ExprKind::Collection(items), Ty::List(item) | Ty::Set(item)) => {
            items.iter().map(|one| (one, Ty::clone(item))).collect()
        }
        (ExprKind::Dict(entries), _) => {
            entries.iter().flat_map(|(key, value)| [key, value].into_iter().zip(types())).collect()
        }
        (ExprKind::Construct { fields, .. }, Ty::Tuple(_) | Ty::Option(_)) => {
            fields.iter().zip(types()).collect()
        }
        (ExprKind::Construct { variant, fields }, Ty::Result(..)) => {
            fields.iter().zip(types().skip(*variant as usize)).collect()
        }
        _ => return None,
    })
}
