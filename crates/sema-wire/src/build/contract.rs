//! What a field or an alias adds to a type: normalizers first, then rules.

use std::cmp::Ordering;

use sema_base::counted;
use sema_schema::{Bound, Constant, Contract, Field, Normalizer, Rule, Test, Type, TypeId, Types};
use sema_value::{Str, Value};

use super::Builder;
use crate::report::brief;
use crate::tape::{Item, Kind};
use crate::{DefectKind, Hooks, Stage};

/// The type under any aliases and an `Option`, and whether there was an `Option`.
#[inline]
pub fn core(types: &Types, mut ty: TypeId) -> (TypeId, bool) {
    let mut optional = false;
    loop {
        match &types[ty] {
            Type::Alias(alias) => ty = alias.base,
            Type::Option(inner) => (ty, optional) = (*inner, true),
            _ => return (ty, optional),
        }
    }
}

/// The contracts on a value, from the field's to the innermost alias's.
#[inline]
pub fn contracts<'t>(
    types: &'t Types,
    mut ty: TypeId,
    field: Option<&'t Field>,
) -> impl Iterator<Item = &'t Contract> {
    let aliases = std::iter::from_fn(move || {
        loop {
            match &types[ty] {
                Type::Option(inner) => ty = *inner,
                Type::Alias(alias) => {
                    ty = alias.base;
                    return Some(&alias.contract);
                }
                _ => return None,
            }
        }
    });
    field.map(|field| &field.contract).into_iter().chain(aliases)
}

#[inline]
pub(crate) fn normalizes(types: &Types, ty: TypeId, field: Option<&Field>) -> bool {
    contracts(types, ty, field).any(|contract| !contract.normalizers.is_empty())
}

pub(crate) fn descriptor<'t>(types: &'t Types, ty: TypeId, field: Option<&'t Field>) -> Option<&'t Str> {
    contracts(types, ty, field).find_map(|contract| contract.sem.as_ref()).or(
        match &types[core(types, ty).0] {
            Type::Struct(record) => record.sem.as_ref(),
            Type::Enum(choice) => choice.sem.as_ref(),
            _ => None,
        },
    )
}

/// The normalizers from a value's type to that same type, which also run when a program builds it, in order.
pub fn own_normalizers<'t>(types: &'t Types, ty: TypeId, field: Option<&'t Field>) -> Vec<&'t Normalizer> {
    let mut own = Chain::of(types, ty, field).own;
    own.retain(|step| same_core(types, step.from, ty) && same_core(types, step.to, ty));
    own
}

fn same_core(types: &Types, a: TypeId, b: TypeId) -> bool {
    let (a, b) = (core(types, a).0, core(types, b).0);
    a == b || types[a] == types[b]
}

/// The normalizers on a value, in the order in which they run.
#[derive(Default)]
pub(super) struct Chain<'t> {
    /// Those that lead from another type to the value's own; the field's come first.
    converting: Vec<&'t Normalizer>,
    /// Those that start from the value's own type; the field's come last.
    pub own: Vec<&'t Normalizer>,
}

impl<'t> Chain<'t> {
    pub fn of(types: &'t Types, ty: TypeId, field: Option<&'t Field>) -> Chain<'t> {
        let mut chain = Chain::default();
        for Contract { normalizers, .. } in contracts(types, ty, field) {
            let split = normalizers.iter().take_while(|step| !same_core(types, step.from, ty)).count();
            chain.converting.extend(&normalizers[..split]);
            chain.own.splice(..0, &normalizers[split..]);
        }
        chain
    }
}

/// Whether a value passes one test of a `where`. `Err` is a fault in its predicate.
#[inline]
pub fn holds(test: &Test, value: &Value, hooks: &mut dyn Hooks) -> Result<bool, String> {
    let within = |bound: &Option<Bound>, side: Ordering| {
        bound.as_ref().is_none_or(|bound| {
            compare(value, &bound.limit)
                .is_some_and(|order| order == side || bound.inclusive && order.is_eq())
        })
    };
    Ok(match test {
        Test::Range { min, max } => within(min, Ordering::Greater) && within(max, Ordering::Less),
        // A character takes one to four bytes, so most strings need no counting.
        Test::Length { min, max } => match value {
            Value::Str(text) if fits(text.len(), *min, *max) && text.len().div_ceil(4) as u64 >= *min => true,
            _ => length(value).is_some_and(|length| fits(length, *min, *max)),
        },
        Test::Pattern(pattern) => value.as_str().is_some_and(|text| pattern.matches(text)),
        Test::OneOf(choices) => choices.iter().any(|choice| compare(value, choice) == Some(Ordering::Equal)),
        Test::Hook(hook) => hooks.call(*hook, std::slice::from_ref(value))?.as_bool() == Some(true),
    })
}

#[inline]
fn fits(length: usize, min: u64, max: Option<u64>) -> bool {
    (min..=max.unwrap_or(u64::MAX)).contains(&(length as u64))
}

fn length(value: &Value) -> Option<usize> {
    match value {
        Value::Str(text) => Some(text.chars().count()),
        Value::List(items) => Some(items.len()),
        Value::Set(members) => Some(members.len()),
        Value::Dict(entries) => Some(entries.len()),
        Value::Record(items) => Some(items.len()),
        _ => None,
    }
}

#[inline]
fn compare(value: &Value, constant: &Constant) -> Option<Ordering> {
    match (value, constant) {
        (Value::Int(a), Constant::Int(b)) => Some(i128::from(*a).cmp(b)),
        (Value::UInt(a), Constant::Int(b)) => Some(i128::from(*a).cmp(b)),
        (Value::Float(a), Constant::Float(b)) => a.partial_cmp(b),
        (Value::Decimal(a), Constant::Decimal(b)) => Some(a.cmp(b)),
        (Value::Tag(a), Constant::Variant(b, _)) => Some(a.cmp(b)),
        (Value::Str(a), Constant::Str(b)) => Some(a.cmp(b)),
        _ => None,
    }
}

/// A rule that does not hold, with its predicate's fault if it had one.
type Broken<'t> = (&'t Rule, Option<String>);

impl<'a> Builder<'a> {
    /// The value of a field, an item or the root, with its contracts applied.
    pub(super) fn slot(&mut self, ty: TypeId, field: Option<&Field>, item: Item) -> Option<Value> {
        let (inner, optional) = core(self.types, ty);
        if optional && item.is_null() {
            return Some(Value::NONE);
        }
        if normalizes(self.types, ty, field) {
            let value = self.normalized(inner, &Chain::of(self.types, ty, field), item)?;
            return self.refine(ty, field, value, Some(item), true);
        }
        let Some(value) = self.bare(inner, item) else {
            self.check_count(ty, field, item);
            return None;
        };
        self.refine(ty, field, value, Some(item), false)
    }

    fn normalized(&mut self, ty: TypeId, chain: &Chain, item: Item) -> Option<Value> {
        let (mut value, mut found) = self.trial(|this| this.bare(ty, item));
        let is_clean = value.is_some() && found.defect_count() + found.fixes.total() == 0;
        for (index, step) in chain.converting.iter().enumerate() {
            if is_clean && self.is_canonical(ty, step.from, item) {
                break;
            }
            if let (Some(source), other) = self.trial(|this| this.slot(step.from, None, item))
                && other.defect_count() == 0
            {
                self.found.fixes.extend(other.fixes);
                (value, found) = self
                    .trial(|this| this.run_chain(&chain.converting[index..], step.from, source, Some(item)));
                break;
            }
        }
        self.found.absorb(found);
        self.run_chain(&chain.own, ty, value?, Some(item))
    }

    /// Whether something that reads as a `ty` is also written as `serialize` writes one, as far as that tells it
    /// from a `source`.
    fn is_canonical(&self, ty: TypeId, source: TypeId, item: Item) -> bool {
        let from_number =
            matches!(self.types.base(source), Type::Int(_) | Type::F32 | Type::F64 | Type::Decimal);
        match self.types[ty] {
            Type::F32 | Type::F64 if from_number => item.text().contains(['.', 'e', 'E']),
            Type::Decimal | Type::Str if from_number => item.kind() == Kind::String,
            _ => true,
        }
    }

    /// Runs those of the normalizers that take what the one before gave, starting from a value of `ty`.
    pub(super) fn run_chain(
        &mut self,
        steps: &[&Normalizer],
        mut ty: TypeId,
        mut value: Value,
        item: Option<Item>,
    ) -> Option<Value> {
        for step in steps {
            if !same_core(self.types, step.from, ty) {
                continue;
            }
            let outcome = self.hooks.call(step.hook, std::slice::from_ref(&value));
            let (verb, reason) = match outcome.as_ref().map(Value::as_result) {
                Ok(Some(Ok(normalized))) => {
                    (value, ty) = (normalized.clone(), step.to);
                    continue;
                }
                Ok(refusal) => {
                    ("refused", refusal.and_then(Result::err).and_then(Value::as_str).unwrap_or(""))
                }
                Err(fault) => ("failed on", fault.as_str()),
            };
            let colon = if reason.is_empty() { "" } else { ": " };
            let message = format!("`{}` {verb} {}{colon}{reason}", step.name, self.shown(ty, &value));
            self.defect(Stage::R2, DefectKind::Refinement, item, message);
            return None;
        }
        Some(value)
    }

    /// The first rule that a value breaks. A later one may rely on those before it, so it is not tried.
    #[inline]
    pub(super) fn broken_rule<'t>(
        &mut self,
        ty: TypeId,
        rules: &'t [Rule],
        value: &Value,
    ) -> Option<Broken<'t>>
    where
        'a: 't,
    {
        let types = self.types;
        let inherited = match &types[ty] {
            Type::Alias(alias) => self.broken_rule(alias.base, &alias.contract.rules, value),
            Type::Option(inner) => self.broken_rule(*inner, &[], value),
            _ => None,
        };
        inherited.or_else(|| {
            rules.iter().find_map(|rule| match holds(&rule.test, value, self.hooks) {
                Ok(true) => None,
                outcome => Some((rule, outcome.err())),
            })
        })
    }

    #[inline]
    pub(super) fn refine(
        &mut self,
        ty: TypeId,
        field: Option<&Field>,
        value: Value,
        item: Option<Item>,
        normalized: bool,
    ) -> Option<Value> {
        match self.broken_rule(ty, field.map_or(&[], |field| &field.contract.rules), &value) {
            None => Some(value),
            Some(broken) => {
                self.violation(ty, broken, &value, item, normalized);
                None
            }
        }
    }

    #[cold]
    fn violation(
        &mut self,
        ty: TypeId,
        (rule, fault): Broken,
        value: &Value,
        item: Option<Item>,
        normalized: bool,
    ) {
        let (kind, message) = match (&rule.test, length(value), fault) {
            (_, _, Some(fault)) => (
                DefectKind::Refinement,
                format!("`{}` failed on {}: {fault}", rule.text, self.shown(ty, value)),
            ),
            (Test::Length { .. }, Some(count), _) if value.as_str().is_none() => {
                (DefectKind::Length, miscount(rule, count))
            }
            (Test::Length { .. }, Some(count), _) => {
                let (shown, count) = (self.shown(ty, value), counted(count, "character"));
                (DefectKind::Refinement, format!("{shown} ({count}) does not satisfy `{}`", rule.text))
            }
            _ => (
                DefectKind::Refinement,
                format!("{} does not satisfy `{}`", self.shown(ty, value), rule.text),
            ),
        };
        let types = self.types;
        if let Some(defect) = self.defect(Stage::R2, kind, item, message) {
            let written = || crate::to_json(types, ty, value).ok();
            defect.normalized = normalized.then(written).flatten();
            if item.is_none() && !normalized {
                defect.raw = written();
            }
        }
    }

    /// A collection's length can be judged even when one of its items has a defect.
    #[cold]
    fn check_count(&mut self, ty: TypeId, field: Option<&Field>, item: Item) {
        let count = match (crate::path::present(self.types, ty), item.kind()) {
            (Type::List(_) | Type::Set(_), Kind::Array) => item.children().count(),
            (Type::Dict(..), Kind::Object) => item.members().count(),
            _ => return,
        };
        let is_broken =
            |rule: &&Rule| matches!(rule.test, Test::Length { min, max } if !fits(count, min, max));
        let broken = contracts(self.types, ty, field).flat_map(|contract| &contract.rules).find(is_broken);
        if let Some(rule) = broken {
            self.defect(Stage::R2, DefectKind::Length, Some(item), miscount(rule, count));
        }
    }

    pub(super) fn shown(&self, ty: TypeId, value: &Value) -> String {
        crate::to_json(self.types, ty, value).map_or_else(|_| "the value".into(), |json| brief(&json))
    }
}

fn miscount(rule: &Rule, count: usize) -> String {
    format!("it has {}, which does not satisfy `{}`", counted(count, "item"), rule.text)
}
