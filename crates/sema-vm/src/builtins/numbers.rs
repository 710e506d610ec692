//! Reading, rounding and adding up numbers of every type.

use std::num::IntErrorKind;

use rust_decimal::RoundingStrategy;
use sema_bytecode::{Arithmetic, Number};
use sema_schema::{IntType, Type};
use sema_value::{Decimal, Duration, Value};

use super::args::{Args, Outcome, fallible, wide, wrong_type};
use super::digits::{round_half_even, shortest};
use super::show::quote;
use super::{Builtin, Context};
use crate::numbers::{calculate, convert, fit};
use crate::operations::arithmetic;
use crate::registers::unbox;

/// In the order of the prelude's `Rounding`.
const ROUNDINGS: [RoundingStrategy; 7] = {
    use RoundingStrategy::*;
    [
        MidpointNearestEven,
        MidpointAwayFromZero,
        MidpointTowardZero,
        AwayFromZero,
        ToZero,
        ToPositiveInfinity,
        ToNegativeInfinity,
    ]
};

pub(super) fn lookup(name: &str) -> Option<Builtin> {
    Some(match name {
        "sum" => |cx, a| fold(cx, Arithmetic::Add, a.get(1), a.list(0)?),
        "abs" => abs,
        "round" => round,
        "pow" => |_, a| modular_power(a.int(0)?, a.int(1)?, a.int(2)?),
        "i8.parse" => |_, a| parse_int(a, IntType::I8),
        "i16.parse" => |_, a| parse_int(a, IntType::I16),
        "i32.parse" => |_, a| parse_int(a, IntType::I32),
        "int.parse" => |_, a| parse_int(a, IntType::I64),
        "u8.parse" => |_, a| parse_int(a, IntType::U8),
        "u16.parse" => |_, a| parse_int(a, IntType::U16),
        "u32.parse" => |_, a| parse_int(a, IntType::U32),
        "u64.parse" => |_, a| parse_int(a, IntType::U64),
        "f32.parse" => {
            |_, a| fallible(parse_float(a.text(0)?, "f32", |text| text.parse::<f32>().ok().map(f64::from)))
        }
        "float.parse" => |_, a| fallible(parse_float(a.text(0)?, "float", |text| text.parse().ok())),
        "Decimal.parse" => |_, a| fallible(parse_decimal(a.text(0)?)),
        "Decimal.quantize" => {
            |_, a| quantize(a.decimal(0)?, a.decimal(1)?.scale().into(), a.choice(2, &ROUNDINGS)?)
        }
        "Decimal.normalize" => |_, a| Ok(Value::Decimal(a.decimal(0)?.normalize())),
        "Decimal.scale" => |_, a| Ok(Value::Int(a.decimal(0)?.scale().into())),
        _ => return None,
    })
}

fn integer(number: i128, ty: IntType) -> Outcome {
    let bits = fit(number, ty)?;
    Ok(if ty == IntType::U64 { Value::UInt(bits as u64) } else { Value::Int(bits) })
}

/// The integer as a value of the builtin's result type.
fn integer_result(cx: &Context, number: i128) -> Outcome {
    if let Type::Int(ty) = cx.types.base(cx.result) { integer(number, *ty) } else { Err(wrong_type()) }
}

/// The sum or the product, from left to right, faulting wherever the operator would.
pub(super) fn fold(cx: &Context, operation: Arithmetic, start: Option<&Value>, items: &[Value]) -> Outcome {
    let neutral = i64::from(operation == Arithmetic::Mul);
    let mut items = start.into_iter().chain(items);
    let mut scalars = |ty: Number, neutral: i64| {
        items.try_fold(neutral, |total, item| {
            let item = unbox(item)?;
            let is_int_sum = (operation, ty) == (Arithmetic::Add, Number::Int(IntType::I64));
            match total.checked_add(item) {
                Some(total) if is_int_sum => Ok(total),
                _ => Ok(calculate(operation, ty, total, item)?),
            }
        })
    };
    let mut floats =
        |ty| Ok(Value::Float(f64::from_bits(scalars(ty, (neutral as f64).to_bits() as i64)? as u64)));
    let neutral = match cx.types.base(cx.result) {
        Type::F32 => return floats(Number::F32),
        Type::F64 => return floats(Number::F64),
        Type::Int(IntType::U64) => {
            return Ok(Value::UInt(scalars(Number::Int(IntType::U64), neutral)? as u64));
        }
        Type::Int(ty) => return scalars(Number::Int(*ty), neutral).map(Value::Int),
        Type::Duration => Value::Duration(Duration::ZERO),
        _ => Value::Decimal(neutral.into()),
    };
    items.try_fold(neutral, |total, item| Ok(arithmetic(operation, &total, item)?))
}

fn abs(cx: &mut Context, a: &mut [Value]) -> Outcome {
    match &a[0] {
        Value::Float(number) => Ok(Value::Float(number.abs())),
        Value::Decimal(number) => Ok(Value::Decimal(number.abs())),
        Value::Duration(span) => Ok(arithmetic(Arithmetic::Mul, &a[0], &Value::Int(span.signum().into()))?),
        number => integer_result(cx, wide(number)?.abs()),
    }
}

/// The number as an `int`, after the rounding that suits its type.
pub(super) fn to_int(number: &Value, float: fn(f64) -> f64, decimal: fn(&Decimal) -> Decimal) -> Outcome {
    match number {
        Value::Float(number) if (i64::MIN as f64..-(i64::MIN as f64)).contains(&float(*number)) => {
            Ok(Value::Int(float(*number) as i64))
        }
        Value::Float(number) => Err(format!("overflow: {} does not fit `int`", shortest(*number))),
        Value::Decimal(number) => integer(decimal(number).normalize().mantissa(), IntType::I64),
        number => integer(wide(number)?, IntType::I64),
    }
}

fn round(cx: &mut Context, a: &mut [Value]) -> Outcome {
    let [number, Value::Int(places)] = a else { return to_int(&a[0], f64::round_ties_even, Decimal::round) };
    // No number has digits farther from the point than this.
    let places = (*places).clamp(-400, 400);
    match number {
        Value::Decimal(number) => quantize(*number, places, RoundingStrategy::MidpointNearestEven),
        Value::Float(number) => {
            let rounded = round_float(*number, places);
            if rounded.is_infinite() && number.is_finite() {
                return Err(format!("overflow: {} rounds to more than a float holds", shortest(*number)));
            }
            let ty = if *cx.types.base(cx.result) == Type::F32 { Number::F32 } else { Number::F64 };
            Ok(Value::Float(f64::from_bits(convert(rounded.to_bits() as i64, Number::F64, ty)? as u64)))
        }
        number => integer_result(cx, round_half_even(wide(number)?, (-places).max(0) as u32)),
    }
}

/// Goes through decimal digits, so that the float's exact value decides: `2.675` is below the tie.
fn round_float(number: f64, places: i64) -> f64 {
    let whole_digits = || format!("{:.0}", number.abs().trunc()).len() as i64;
    let text = match usize::try_from(places) {
        _ if !number.is_finite() => return number,
        Ok(places) => format!("{number:.places$}"),
        Err(_) => match usize::try_from(whole_digits() + places - 1) {
            Ok(kept) => format!("{number:.kept$e}"),
            Err(_) => {
                let goes_up = number.abs() > 5.0 * 10.0_f64.powi((-places - 1) as i32);
                format!("{}e{}", f64::from(goes_up).copysign(number), -places)
            }
        },
    };
    text.parse().unwrap_or(number)
}

fn quantize(number: Decimal, places: i64, rounding: RoundingStrategy) -> Outcome {
    let too_long = || format!("overflow: {number} with {places} places does not fit `Decimal`");
    let Ok(scale) = u32::try_from(places) else {
        // A fraction matters only in that it breaks a tie.
        let nudge = if number.is_integer() { 0 } else { number.mantissa().signum() };
        let tenths = round_half_even(number.trunc().mantissa() * 10 + nudge, 1 + (-places) as u32);
        return Decimal::try_from_i128_with_scale(tenths / 10, 0).map(Value::Decimal).map_err(|_| too_long());
    };
    let rounded = number.round_dp_with_strategy(scale, rounding);
    let digits =
        10_i128.checked_pow(scale - rounded.scale()).and_then(|unit| rounded.mantissa().checked_mul(unit));
    digits
        .and_then(|digits| Decimal::try_from_i128_with_scale(digits, scale).ok())
        .map(Value::Decimal)
        .ok_or_else(too_long)
}

fn modular_power(base: i64, exponent: i64, modulus: i64) -> Outcome {
    if modulus == 0 || exponent < 0 {
        return Err("`pow` needs a modulus that is not zero and an exponent that is not negative".into());
    }
    let size = i128::from(modulus).abs();
    let base = i128::from(base).rem_euclid(size);
    let step =
        |power: i128, bit: u32| power * power % size * if exponent >> bit & 1 == 1 { base } else { 1 } % size;
    let power = (0..=exponent.checked_ilog2().unwrap_or(0)).rev().fold(1, step);
    integer(if modulus < 0 && power > 0 { power - size } else { power }, IntType::I64)
}

/// Without the white space around it and each `_` that stands between two digits.
fn bare(text: &str, radix: u32) -> std::borrow::Cow<'_, str> {
    let text = text.trim();
    let is_digit = |character: char| character.is_digit(radix);
    let joins_digits = |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    if text.contains('_') && text.match_indices('_').all(joins_digits) {
        text.replace('_', "").into()
    } else {
        text.into()
    }
}

fn parse_int(a: &[Value], ty: IntType) -> Outcome {
    let (text, base) = (a.text(0)?, a.int(1)?);
    if !(2..=36).contains(&base) {
        return Err(format!("a base is from 2 to 36, not {base}"));
    }
    let mut digits = bare(text, base as u32);
    if let Some((_, prefix)) = [(2, "0b"), (8, "0o"), (16, "0x")].iter().find(|(radix, _)| *radix == base)
        && let Some((sign @ ("" | "+" | "-"), rest)) = digits.to_lowercase().split_once(prefix)
        && !rest.starts_with(['+', '-'])
    {
        digits = format!("{sign}{rest}").into();
    }
    let too_large = || format!("{} does not fit `{}`", quote(text), ty.name());
    fallible(match i128::from_str_radix(&digits, base as u32).map_err(|error| *error.kind()) {
        Ok(number) => integer(number, ty).map_err(|_| too_large()),
        Err(IntErrorKind::PosOverflow | IntErrorKind::NegOverflow) => Err(too_large()),
        Err(_) if base == 10 => Err(format!("{} is not an integer", quote(text))),
        Err(_) => Err(format!("{} is not an integer in base {base}", quote(text))),
    })
}

fn parse_float(text: &str, name: &str, read: fn(&str) -> Option<f64>) -> Outcome {
    let number = read(&bare(text, 10)).ok_or_else(|| format!("{} is not a number", quote(text)))?;
    if number.is_infinite() && text.contains(|character: char| character.is_ascii_digit()) {
        return Err(format!("{} does not fit `{name}`", quote(text)));
    }
    Ok(Value::Float(number))
}

fn parse_decimal(text: &str) -> Outcome {
    let bare = bare(text, 10);
    if bare.parse::<f64>().is_err() || !bare.contains(|character: char| character.is_ascii_digit()) {
        return Err(format!("{} is not a number", quote(text)));
    }
    // The wire's reader wants a digit on each side of the point, and no plus.
    let (sign, digits) = bare.split_at(usize::from(bare.starts_with(['+', '-'])));
    let (mantissa, exponent) = digits.split_at(digits.find(['e', 'E']).unwrap_or(digits.len()));
    let mantissa = mantissa.trim_start_matches('0').trim_end_matches('.');
    let zero = if mantissa.is_empty() || mantissa.starts_with('.') { "0" } else { "" };
    let plain = format!("{}{zero}{mantissa}{exponent}", sign.trim_start_matches('+'));
    let too_long = |_| format!("{} has more digits than a `Decimal` holds", quote(text));
    sema_wire::parse_decimal(&plain).map(Value::Decimal).map_err(too_long)
}
