//! `Decimal` arithmetic. It works on the digits as integers, because the library's own operators round in
//! silence and lose the scale of a zero.

use sema_bytecode::{Arithmetic, Number, Scalar};
use sema_value::{Decimal, Value};

use crate::fault::Trap;
use crate::numbers::{self, division_by_zero, floor_div};
use crate::registers::boxed;

/// How many significant digits an inexact quotient or power keeps.
const PRECISION: u32 = 28;

pub(super) fn calculate(operation: Arithmetic, a: Decimal, b: Decimal) -> Result<Decimal, Trap> {
    use Arithmetic::*;
    let result = match operation {
        Div | FloorDiv | Mod if b.is_zero() => return Err(division_by_zero()),
        Div => divide(a, b),
        _ => exact(operation, a, b).or_else(|| exact(operation, a.normalize(), b.normalize())),
    };
    result.ok_or_else(|| too_many_digits(format_args!("{a} {} {b}", operation.sign())))
}

fn exact(operation: Arithmetic, a: Decimal, b: Decimal) -> Option<Decimal> {
    if operation == Arithmetic::Mul {
        return from_digits(a.mantissa().checked_mul(b.mantissa())?, a.scale() + b.scale());
    }
    let scale = a.scale().max(b.scale());
    let (a, b) = (digits_at(a, scale)?, digits_at(b, scale)?);
    match operation {
        Arithmetic::Add => from_digits(a.checked_add(b)?, scale),
        Arithmetic::Sub => from_digits(a.checked_sub(b)?, scale),
        Arithmetic::FloorDiv => from_digits(floor_div(a, b), 0),
        Arithmetic::Mod => from_digits(a.checked_sub(floor_div(a, b).checked_mul(b)?)?, scale),
        _ => None,
    }
}

fn digits_at(number: Decimal, scale: u32) -> Option<i128> {
    match scale - number.scale() {
        0 => Some(number.mantissa()),
        places => number.mantissa().checked_mul(10_i128.pow(places)),
    }
}

/// Gives up zeros at the end of the fraction, if that is what it takes to fit.
fn from_digits(mut digits: i128, mut scale: u32) -> Option<Decimal> {
    loop {
        match Decimal::try_from_i128_with_scale(digits, scale) {
            Ok(number) => return Some(number),
            Err(_) if scale > 0 && digits % 10 == 0 => (digits, scale) = (digits / 10, scale - 1),
            Err(_) => return None,
        }
    }
}

/// An exact quotient has the dividend's scale less the divisor's, or as much more as it needs.
fn divide(a: Decimal, b: Decimal) -> Option<Decimal> {
    let quotient = a.checked_div(b)?.normalize();
    if exact(Arithmetic::Mul, quotient, b) != Some(a) {
        return rounded(quotient);
    }
    let scale = quotient.scale().max(a.scale().saturating_sub(b.scale()));
    digits_at(quotient, scale).and_then(|digits| from_digits(digits, scale)).or(Some(quotient))
}

/// An inexact result that has shrunk to zero is refused.
fn rounded(number: Decimal) -> Option<Decimal> {
    let digits = number.mantissa().unsigned_abs().checked_ilog10()? + 1;
    Some(number.round_dp(number.scale().saturating_sub(digits.saturating_sub(PRECISION))))
}

pub(super) fn power(base: Decimal, exponent: i64) -> Result<Decimal, Trap> {
    let count = exponent.unsigned_abs();
    let result = by_squaring(base, count, |a, b| exact(Arithmetic::Mul, a, b))
        .or_else(|| by_squaring(base, count, Decimal::checked_mul).and_then(rounded))
        .ok_or_else(|| too_many_digits(format_args!("{base} ** {exponent}")))?;
    if exponent < 0 { calculate(Arithmetic::Div, Decimal::ONE, result) } else { Ok(result) }
}

fn by_squaring(
    base: Decimal,
    count: u64,
    multiply: fn(Decimal, Decimal) -> Option<Decimal>,
) -> Option<Decimal> {
    if count == 0 {
        return Some(Decimal::ONE);
    }
    let half = by_squaring(base, count / 2, multiply)?;
    let square = multiply(half, half)?;
    if count % 2 == 1 { multiply(square, base) } else { Some(square) }
}

pub(super) fn negate(number: Decimal) -> Decimal {
    if number.is_zero() { number } else { -number }
}

/// A float converts as it prints, so `0.1` stays `0.1`.
pub(super) fn from_number(number: &Value, ty: Number) -> Result<Decimal, Trap> {
    match number {
        Value::Bool(flag) => Ok(u8::from(*flag).into()),
        Value::Int(number) => Ok((*number).into()),
        Value::UInt(number) => Ok((*number).into()),
        Value::Float(number) => {
            let digits = if ty == Number::F32 { (*number as f32).to_string() } else { number.to_string() };
            Decimal::from_str_exact(&digits).map_err(|_| too_many_digits(format_args!("{number:?}")))
        }
        _ => Err(Trap::wrong_type()),
    }
}

pub(super) fn to_number(number: Decimal, ty: Number) -> Result<Value, Trap> {
    let float = match ty {
        Number::Int(int) => {
            return Ok(boxed(numbers::fit(number.trunc().mantissa(), int)?, Scalar::of_int(int)));
        }
        Number::F32 => number.to_string().parse::<f32>().map(f64::from),
        Number::F64 => number.to_string().parse(),
    };
    float.map(Value::Float).map_err(Trap::new)
}

#[cold]
fn too_many_digits(what: std::fmt::Arguments) -> Trap {
    Trap::new(format_args!("overflow: {what} does not fit `Decimal`, which holds {PRECISION} digits"))
}
