//! `std.math`.

use sema_bytecode::Arithmetic;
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
        "exp" => |_, a| unary("exp", f64::exp, a),
        "log" => |_, a| unary("log", f64::ln, a),
        "log2" => |_, a| unary("log2", f64::log2, a),
        "log10" => |_, a| unary("log10", f64::log10, a),
        "sin" => |_, a| unary("sin", f64::sin, a),
        "cos" => |_, a| unary("cos", f64::cos, a),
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

fn float(number: &Value) -> Result<f64, String> {
    match number {
        Value::Float(number) => Ok(*number),
        Value::Decimal(number) => number.to_string().parse().map_err(|_| wrong_type()),
        _ => Ok(wide(number)? as f64),
    }
}

fn unary(name: &str, function: fn(f64) -> f64, a: &[Value]) -> Outcome {
    let x = float(&a[0])?;
    checked(name, &[x], function(x))
}

fn binary(name: &str, function: fn(f64, f64) -> f64, a: &[Value]) -> Outcome {
    let (x, y) = (float(&a[0])?, float(&a[1])?);
    checked(name, &[x, y], function(x, y))
}

/// A result may be `nan` or infinite only if an argument was.
fn checked(name: &str, arguments: &[f64], result: f64) -> Outcome {
    let excused = |argument: &f64| argument.is_nan() || (argument.is_infinite() && !result.is_nan());
    if result.is_finite() || arguments.iter().any(excused) {
        return Ok(Value::Float(result));
    }
    let shown: Vec<String> = arguments.iter().copied().map(shortest).collect();
    let why = if result.is_nan() || arguments[0] == 0.0 { "is not defined" } else { "does not fit `float`" };
    Err(format!("`{name}({})` {why}", shown.join(", ")))
}
