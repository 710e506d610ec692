//! What the rules that are data say without any value being decoded: whether they leave room for a value at
//! all, and whether a default passes them.

use std::cmp::Ordering;

use serde_json::Value;

use crate::place::Place;
use crate::{Bound, Constant, Contract, Rule, Test, Type, TypeId, Types};

/// Why no value of `ty` can pass its own rules and those of `contract`, where that is certain.
pub fn contradiction(types: &Types, ty: TypeId, contract: &Contract) -> Option<String> {
    let place = Place::under(types, ty, Some(contract));
    empty_range(&place).or_else(|| empty_length(&place)).or_else(|| empty_set(&place))
}

/// A rule that this JSON is certain to break. Where a normalizer would run first, nothing is certain.
pub fn broken_rule<'a>(
    types: &'a Types,
    ty: TypeId,
    contract: &'a Contract,
    json: &Value,
) -> Option<&'a Rule> {
    let place = Place::under(types, ty, Some(contract));
    let mut normalizers = place.contracts().flat_map(|contract| &contract.normalizers);
    if normalizers.any(|step| types.base(step.from) == place.ty) {
        return None;
    }
    let count = json.as_array().map(Vec::len).or(json.as_object().map(|members| members.len()));
    let scalar = match (place.ty, json) {
        (Type::Int(_), Value::Number(number)) => number.as_i128().map(Constant::Int),
        (Type::F32, Value::Number(number)) => {
            number.as_f64().map(|number| Constant::Float((number as f32).into()))
        }
        (Type::F64, Value::Number(number)) => number.as_f64().map(Constant::Float),
        (Type::Decimal, Value::String(digits)) => digits.parse().ok().map(Constant::Decimal),
        (Type::Enum(declared), Value::String(name)) => {
            let position = declared.variants.find_exact(name);
            position.map(|position| Constant::Variant(position as u32, name.into()))
        }
        (Type::Str, Value::String(text)) => Some(Constant::Str(text.into())),
        _ => None,
    };
    place.rules().find(|rule| match (&rule.test, &scalar) {
        (test, Some(scalar)) => refuses(test, scalar),
        (Test::Length { min, max }, None) => count.is_some_and(|count| is_outside(count, *min, *max)),
        _ => false,
    })
}

fn is_outside(length: usize, min: u64, max: Option<u64>) -> bool {
    !(min..=max.unwrap_or(u64::MAX)).contains(&(length as u64))
}

fn order(first: &Constant, second: &Constant) -> Option<Ordering> {
    match (first, second) {
        (Constant::Int(first), Constant::Int(second)) => first.partial_cmp(second),
        (Constant::Float(first), Constant::Float(second)) => first.partial_cmp(second),
        (Constant::Decimal(first), Constant::Decimal(second)) => first.partial_cmp(second),
        _ => None,
    }
}

/// Whether no number is both above the first bound and below the second.
fn leaves_nothing(low: &Bound, high: &Bound) -> bool {
    if let (Constant::Int(least), Constant::Int(most)) = (&low.limit, &high.limit) {
        return least + i128::from(!low.inclusive) > most - i128::from(!high.inclusive);
    }
    order(&low.limit, &high.limit)
        .is_some_and(|it| it.is_gt() || it.is_eq() && !(low.inclusive && high.inclusive))
}

fn refuses(test: &Test, value: &Constant) -> bool {
    match (test, value) {
        (Test::Range { min, max }, _) => {
            let exact = Bound { limit: value.clone(), inclusive: true };
            min.iter().any(|min| leaves_nothing(min, &exact))
                || max.iter().any(|max| leaves_nothing(&exact, max))
        }
        (Test::Length { min, max }, Constant::Str(text)) => is_outside(text.chars().count(), *min, *max),
        (Test::Pattern(pattern), Constant::Str(text)) => !pattern.matches(text),
        (Test::OneOf(members), _) => !members.contains(value),
        _ => false,
    }
}

/// The range of an integer type, as a test.
fn own_range(place: &Place) -> Option<Test> {
    let Type::Int(int) = place.ty else { return None };
    let bound = |limit: &i128| Some(Bound { limit: Constant::Int(*limit), inclusive: true });
    Some(Test::Range { min: bound(int.range().start()), max: bound(int.range().end()) })
}

fn empty_range(place: &Place) -> Option<String> {
    let own = own_range(place);
    let (mut lows, mut highs) = (Vec::new(), Vec::new());
    for test in place.rules().map(|rule| &rule.test).chain(&own) {
        if let Test::Range { min, max } = test {
            lows.extend(min);
            highs.extend(max);
        }
    }
    let mut pairs = lows.iter().flat_map(|low| highs.iter().map(move |high| (*low, *high)));
    let (low, high) = pairs.find(|(low, high)| leaves_nothing(low, high))?;
    let noun = if let Type::Int(int) = place.ty { format!("`{}`", int.name()) } else { "number".into() };
    Some(format!("no {noun} is {}", crate::words::sides(Some(low), Some(high), place.ty)))
}

fn empty_length(place: &Place) -> Option<String> {
    let is_bounded = place.rules().any(|rule| matches!(rule.test, Test::Length { .. }));
    let lengths = place.rules().filter_map(|rule| match &rule.test {
        Test::Length { min, max } => Some((*min, max.unwrap_or(u64::MAX))),
        Test::Pattern(pattern) if is_bounded => crate::pattern::lengths(pattern.source()),
        _ => None,
    });
    let (min, max) = lengths.reduce(|first, second| (first.0.max(second.0), first.1.min(second.1)))?;
    (min > max).then(|| format!("no length is at least {min} and at most {max}"))
}

fn empty_set(place: &Place) -> Option<String> {
    let members =
        place.rules().find_map(|rule| if let Test::OneOf(all) = &rule.test { Some(all) } else { None })?;
    let own = own_range(place);
    let is_refused =
        |member| place.rules().map(|rule| &rule.test).chain(&own).any(|test| refuses(test, member));
    members.iter().all(is_refused).then(|| "none of the values that are listed passes".into())
}
