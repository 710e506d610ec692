//! `std.math`.

use sema_bytecode::{Arithmetic, FloatFunction};
use sema_value::{Decimal, Value};

use super::Builtin;
use super::args::{Args, Outcome, wide, wrong_type};
use super::digits::shortest;
use super::numbers::{fold, to_int};

pub(super) fn lookup(name: &str) -> Option<Builtin> {
    Some(match name {
        "floor" => |_, a| to_int(&a[0], f64::floor, Decimal::floor),
        "ceil" => |_, a| to_int(&a[0], f64::ceil, Decimal::ceil),
        "trunc" => |_, a| to_int(&a[0], f64::trunc, Decimal::trunc),
        "sqrt" => |_, a| unary("sqrt", f64::sqrt, a),
        "cbrt" => |_, a| unary("cbrt", f64::cbrt, a),
        "exp" => |_, a| apply(FloatFunction::Exp, float(&a[0])?).map(Value::Float),
        "log" => |_, a| apply(FloatFunction::Log, float(&a[0])?).map(Value::Float),
        "log2" => |_, a| unary("log2", f64::log2, a),
        "log10" => |_, a| unary("log10", f64::log10, a),
        "sin" => |_, a| apply(FloatFunction::Sin, float(&a[0])?).map(Value::Float),
        "cos" => |_, a| apply(FloatFunction::Cos, float(&a[0])?).map(Value::Float),
        "tan" => |_, a| unary("tan", f64::tan, a),
        "asin" => |_, a| unary("asin", f64::asin, a),
        "acos" => |_, a| unary("acos", f64::acos, a),
        "atan" => |_, a| unary("atan", f64::atan, a),
        "tanh" => |_, a| unary("tanh", f64::tanh, a),
        "pow" => |_, a| binary("pow", f64::powf, a),
        "atan2" => |_, a| binary("atan2", f64::atan2, a),
        "hypot" => |_, a| binary("hypot", f64::hypot, a),
        "isqrt" => |_, a| {
            let number = a.int(0)?;
            number.checked_isqrt().map(Value::Int).ok_or_else(|| format!("`isqrt({number})` is not defined"))
        },
        "prod" => |cx, a| fold(cx, Arithmetic::Mul, None, a.list(0)?),
        _ => return None,
    })
}

/// Of two vectors of length 1. Rounding may take the sum just past its range.
pub fn cosine(left: &[Value], right: &[Value]) -> f64 {
    let products = left.iter().zip(right).filter_map(|(a, b)| Some(a.as_float()? * b.as_float()?));
    products.sum::<f64>().clamp(-1.0, 1.0)
}

/// The functions that have an instruction.
#[inline]
pub(crate) fn apply(function: FloatFunction, x: f64) -> Result<f64, String> {
    let result = match function {
        FloatFunction::Abs => x.abs(),
        FloatFunction::Exp => x.exp(),
        FloatFunction::Log => x.ln(),
        FloatFunction::Sin => x.sin(),
        FloatFunction::Cos => x.cos(),
    };
    if result.is_finite() { Ok(result) } else { checked(function.name(), &[x], result) }
}

fn float(number: &Value) -> Result<f64, String> {
    match number {
        Value::Float(number) => Ok(*number),
        Value::Decimal(number) => number.to_string().parse().map_err(|_| wrong_type()),
        _ => Ok(wide(number)? as f64),
    }
}

fn unary(name: &str, function: fn(f64) -> f64, a: &[Value]) -> Outcome {
    let x = float(&a[0])?;
    checked(name, &[x], function(x)).map(Value::Float)
}

fn binary(name: &str, function: fn(f64, f64) -> f64, a: &[Value]) -> Outcome {
    let (x, y) = (float(&a[0])?, float(&a[1])?);
    checked(name, &[x, y], function(x, y)).map(Value::Float)
}

/// A result may be `nan` or infinite only if an argument was.
fn checked(name: &str, arguments: &[f64], result: f64) -> Result<f64, String> {
    let excused = |argument: &f64| argument.is_nan() || (argument.is_infinite() && !result.is_nan());
    if result.is_finite() || arguments.iter().any(excused) {
        return Ok(result);
    }
    let shown: Vec<String> = arguments.iter().copied().map(shortest).collect();
    let why = if result.is_nan() || arguments[0] == 0.0 { "is not defined" } else { "does not fit `float`" };
    Err(format!("`{name}({})` {why}", shown.join(", ")))
}
