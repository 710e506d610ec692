//! What the rules that are data leave open for one slot.

use sema_schema::{Bound, Constant, Pattern, Test};
use sema_value::Decimal;

use crate::parts::Slot;

pub struct Limits<'p> {
    lows: Vec<&'p Bound>,
    highs: Vec<&'p Bound>,
    pub shortest: usize,
    pub longest: usize,
    pub patterns: Vec<&'p Pattern>,
    pub choices: Option<&'p [Constant]>,
}

impl<'p> Limits<'p> {
    pub const NONE: Limits<'static> = Limits {
        lows: Vec::new(),
        highs: Vec::new(),
        shortest: 0,
        longest: usize::MAX,
        patterns: Vec::new(),
        choices: None,
    };

    pub fn of(slot: Slot<'p>) -> Limits<'p> {
        let mut limits = Limits::NONE;
        for rule in slot.rules() {
            match &rule.test {
                Test::Range { min, max } => {
                    limits.lows.extend(min);
                    limits.highs.extend(max);
                }
                Test::Length { min, max } => {
                    limits.shortest = limits.shortest.max(*min as usize);
                    limits.longest = max.map_or(limits.longest, |max| limits.longest.min(max as usize));
                }
                Test::Pattern(pattern) => limits.patterns.push(pattern),
                Test::OneOf(choices) => limits.choices = limits.choices.or(Some(choices)),
                Test::Hook(_) => {}
            }
        }
        limits
    }

    /// The first and the last integer that are allowed, within a type's own range.
    pub fn integers(&self, own: std::ops::RangeInclusive<i128>) -> (i128, i128) {
        let inner = |bound: &Bound, inward: i128| match bound.limit {
            Constant::Int(limit) => Some(limit + if bound.inclusive { 0 } else { inward }),
            _ => None,
        };
        let low = self.lows.iter().filter_map(|bound| inner(bound, 1)).fold(*own.start(), i128::max);
        (low, self.highs.iter().filter_map(|bound| inner(bound, -1)).fold(*own.end(), i128::min))
    }

    /// The bounds as floats, each of which may itself be ruled out.
    pub fn floats(&self, largest: f64) -> (f64, f64) {
        let float = |bound: &&Bound| bound.limit.to_string().parse().ok();
        let low = self.lows.iter().filter_map(float).fold(-largest, f64::max);
        (low, self.highs.iter().filter_map(float).fold(largest, f64::min))
    }

    pub fn bounds(&self) -> impl Iterator<Item = &'p Constant> {
        self.lows.iter().chain(&self.highs).map(|bound| &bound.limit)
    }

    /// The nearest number or length that is within the bounds.
    pub fn clamp(&self, mut number: Decimal) -> Decimal {
        let inner = |bound: &&Bound, inward: i128| match bound.limit {
            Constant::Int(limit) if !bound.inclusive => exact(&Constant::Int(limit + inward)),
            ref limit => exact(limit),
        };
        if (self.shortest, self.longest) != (0, usize::MAX) {
            number = number.max(self.shortest.into()).min(self.longest.into());
        }
        number = self.lows.iter().filter_map(|bound| inner(bound, 1)).fold(number, Decimal::max);
        self.highs.iter().filter_map(|bound| inner(bound, -1)).fold(number, Decimal::min)
    }
}

pub fn exact(constant: &Constant) -> Option<Decimal> {
    match constant {
        Constant::Int(number) => Decimal::try_from_i128_with_scale(*number, 0).ok(),
        Constant::Float(number) => Decimal::try_from(*number).ok(),
        Constant::Decimal(number) => Some(*number),
        Constant::Str(_) | Constant::Variant(..) => None,
    }
}
