//! Arithmetic on scalar registers, for every type of number. The dispatch loop does the common cases itself,
//! and comes here for the rest and to learn what went wrong.

use sema_bytecode::{Arithmetic, Number};
use sema_schema::IntType;

use crate::fault::Trap;

#[inline(never)]
pub(crate) fn calculate(operation: Arithmetic, ty: Number, a: i64, b: i64) -> Result<i64, Trap> {
    match ty {
        Number::Int(ty) if operation == Arithmetic::Div => {
            floats(operation, widen(a, ty) as f64, widen(b, ty) as f64).map(bits)
        }
        Number::Int(ty) => integers(operation, ty, widen(a, ty), widen(b, ty)),
        Number::F32 => narrow(floats(operation, float(a), float(b))?).map(bits),
        Number::F64 => floats(operation, float(a), float(b)).map(bits),
    }
}

#[inline(always)]
pub(crate) fn quotient(a: i64, b: i64) -> Result<i64, Trap> {
    if b > 0 { Ok(a.div_euclid(b)) } else { int(Arithmetic::FloorDiv, a, b) }
}

#[inline(always)]
pub(crate) fn remainder(a: i64, b: i64) -> Result<i64, Trap> {
    if b > 0 { Ok(a.rem_euclid(b)) } else { int(Arithmetic::Mod, a, b) }
}

#[inline(always)]
pub(crate) fn shifted_left(a: i64, b: i64) -> Result<i64, Trap> {
    if (0..64).contains(&b) && a << b >> b == a { Ok(a << b) } else { int(Arithmetic::ShiftLeft, a, b) }
}

#[inline(always)]
pub(crate) fn shifted_right(a: i64, b: i64) -> Result<i64, Trap> {
    if (0..64).contains(&b) { Ok(a >> b) } else { int(Arithmetic::ShiftRight, a, b) }
}

#[cold]
pub(crate) fn overflow(operation: Arithmetic, a: i64, b: i64) -> Trap {
    int(operation, a, b).err().unwrap_or_else(Trap::wrong_type)
}

/// The slow way of an `int` instruction.
#[cold]
fn int(operation: Arithmetic, a: i64, b: i64) -> Result<i64, Trap> {
    calculate(operation, Number::Int(IntType::I64), a, b)
}

fn integers(operation: Arithmetic, ty: IntType, a: i128, b: i128) -> Result<i64, Trap> {
    use Arithmetic::*;
    let result = match operation {
        Div | FloorDiv | Mod if b == 0 => return Err(division_by_zero()),
        Pow if b < 0 => {
            return Err(Trap::new("an integer's exponent is negative; convert the base with `f64`"));
        }
        ShiftLeft | ShiftRight if b < 0 => return Err(Trap::new("a shift's distance is negative")),
        Add => Some(a + b),
        Sub => Some(a - b),
        Mul => a.checked_mul(b),
        Div | FloorDiv => Some(floor_div(a, b)),
        Mod => Some(a - floor_div(a, b) * b),
        // Past 128, only the exponent's parity can matter to a result that fits.
        Pow => a.checked_pow(b.min(128 + b % 2) as u32),
        ShiftLeft => a.checked_mul(1 << b.min(64)),
        ShiftRight => Some(a >> b.min(64)),
    };
    match result {
        Some(result) if ty.range().contains(&result) => Ok(result as i64),
        _ => {
            let sign = operation.sign();
            Err(Trap::new(format_args!("overflow: {a} {sign} {b} does not fit `{}`", ty.name())))
        }
    }
}

pub(crate) fn floor_div(a: i128, b: i128) -> i128 {
    if b < 0 { (-a).div_euclid(-b) } else { a.div_euclid(b) }
}

fn floats(operation: Arithmetic, a: f64, b: f64) -> Result<f64, Trap> {
    use Arithmetic::*;
    Ok(match operation {
        Div | FloorDiv | Mod if b == 0.0 => return Err(division_by_zero()),
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        Div => a / b,
        // The difference is a multiple of `b`, so rounding only removes the division's error.
        FloorDiv => {
            ((a - a % b) / b).round() - if a % b != 0.0 && (a < 0.0) != (b < 0.0) { 1.0 } else { 0.0 }
        }
        Mod if a % b == 0.0 => 0.0_f64.copysign(b),
        Mod if (a < 0.0) != (b < 0.0) => a % b + b,
        Mod => a % b,
        Pow => return power(a, b),
        ShiftLeft | ShiftRight => return Err(Trap::wrong_type()),
    })
}

fn power(base: f64, exponent: f64) -> Result<f64, Trap> {
    let result = base.powf(exponent);
    if result.is_finite() || !base.is_finite() || !exponent.is_finite() {
        Ok(result)
    } else if base == 0.0 {
        Err(division_by_zero())
    } else if result.is_nan() {
        Err(Trap::new(format_args!("{base:?} ** {exponent:?} is not a real number")))
    } else {
        Err(Trap::new(format_args!("overflow: {base:?} ** {exponent:?} does not fit `f64`")))
    }
}

#[inline(never)]
pub(crate) fn convert(number: i64, from: Number, to: Number) -> Result<i64, Trap> {
    match (from, to) {
        (Number::Int(from), Number::Int(to)) => fit(widen(number, from), to),
        (Number::Int(from), Number::F32) => Ok(bits(f64::from(widen(number, from) as f32))),
        (Number::Int(from), Number::F64) => Ok(bits(widen(number, from) as f64)),
        (_, Number::Int(to)) => {
            let number = float(number);
            if number.is_nan() || !to.range().contains(&(number as i128)) {
                return Err(Trap::new(format_args!("overflow: {number:?} does not fit `{}`", to.name())));
            }
            Ok(number as i128 as i64)
        }
        (_, Number::F32) => narrow(float(number)).map(bits),
        (_, Number::F64) => Ok(number),
    }
}

#[inline(always)]
pub(crate) fn check_narrow(number: i64, ty: IntType) -> Result<(), Trap> {
    // Most are `i32`, whose test needs no table.
    if ty == IntType::I32 && i32::try_from(number).is_ok() {
        Ok(())
    } else {
        fit(number.into(), ty).map(drop)
    }
}

#[inline(never)]
pub(crate) fn fit(number: i128, ty: IntType) -> Result<i64, Trap> {
    if ty.range().contains(&number) {
        return Ok(number as i64);
    }
    Err(Trap::new(format_args!("overflow: {number} does not fit `{}`", ty.name())))
}

fn narrow(number: f64) -> Result<f64, Trap> {
    let narrowed = f64::from(number as f32);
    if narrowed.is_infinite() && number.is_finite() {
        return Err(Trap::new(format_args!("overflow: {number:?} does not fit `f32`")));
    }
    Ok(narrowed)
}

#[cold]
pub(crate) fn division_by_zero() -> Trap {
    Trap::new("division by zero")
}

fn widen(bits: i64, ty: IntType) -> i128 {
    if ty == IntType::U64 { i128::from(bits as u64) } else { i128::from(bits) }
}

fn float(bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}

fn bits(number: f64) -> i64 {
    number.to_bits() as i64
}
