//! The values of number and duration literals.

use std::time::Duration;

use crate::ast::ExprKind;
use crate::{Diagnostic, Span};

const SECOND: u128 = 1_000_000_000;

/// Each unit of time in nanoseconds.
const UNITS: [(&str, u128); 7] = [
    ("ns", 1),
    ("us", 1_000),
    ("ms", 1_000_000),
    ("s", SECOND),
    ("m", 60 * SECOND),
    ("h", 3_600 * SECOND),
    ("d", 86_400 * SECOND),
];

pub(super) fn number(text: &str, span: Span) -> Result<ExprKind, Box<Diagnostic>> {
    read(text).map_err(|(problem, remedy)| {
        Box::new(Diagnostic::error("invalid-number", span, problem).with_remedy(remedy))
    })
}

/// What is wrong, and what to do.
type Flaw = (&'static str, &'static str);

const MALFORMED: Flaw = (
    "this is not a number or a duration",
    "write it like `1_000`, `1.5e3` or `0xff`, or with one unit of `ns`, `us`, `ms`, `s`, `m`, `h` and `d`",
);

fn read(text: &str) -> Result<ExprKind, Flaw> {
    if text.len() < 20
        && !text.starts_with('0')
        && let Ok(value) = text.parse()
    {
        return Ok(ExprKind::Int(value));
    }
    if text.contains("__") || text.ends_with('_') || text.contains("._") || text.contains("_.") {
        return Err(("an underscore in a number stands between two digits", "remove it"));
    }
    let plain = text.replace('_', "");
    match plain.as_bytes() {
        [b'0', b'x' | b'X', ..] => return integer(&plain[2..], 16),
        [b'0', b'o' | b'O', ..] => return integer(&plain[2..], 8),
        [b'0', b'b' | b'B', ..] => return integer(&plain[2..], 2),
        _ => {}
    }
    let (digits, suffix) =
        plain.split_at(plain.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(plain.len()));
    if let Some(&(_, unit)) = UNITS.iter().find(|(name, _)| *name == suffix) {
        let flaw = ("this duration is too long, or finer than a nanosecond", "use a value in between");
        return duration(digits, unit).map(ExprKind::Duration).ok_or(flaw);
    }
    if !suffix.is_empty() || digits.contains('.') {
        plain.parse::<f64>().map_err(|_| MALFORMED)?;
        let before = if digits.starts_with('.') { "0" } else { "" };
        let after = if digits.ends_with('.') { "0" } else { "" };
        return Ok(ExprKind::Float(format!("{before}{digits}{after}{suffix}").into()));
    }
    if digits.starts_with('0') && !digits.trim_start_matches('0').is_empty() {
        return Err((
            "an integer does not start with `0`",
            "remove the leading zeros, or write `0o` for octal",
        ));
    }
    integer(digits, 10)
}

fn integer(digits: &str, radix: u32) -> Result<ExprKind, Flaw> {
    u128::from_str_radix(digits, radix).map(ExprKind::Int).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => {
            ("this integer is too large for any type", "write it as a float")
        }
        _ => MALFORMED,
    })
}

fn duration(digits: &str, unit: u128) -> Option<Duration> {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let scale = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    let scaled = format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(unit)?;
    let nanos = scaled.is_multiple_of(scale).then_some(scaled / scale)?;
    let seconds = i64::try_from(nanos / SECOND).ok()?;
    Some(Duration::new(seconds as u64, (nanos % SECOND) as u32))
}
