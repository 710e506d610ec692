//! Numbers, decimals and times from their text. None of these reads may lose anything.

use std::borrow::Cow;

use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, civil};
use sema_schema::IntType;
use sema_value::{Date, DateTime, Decimal, Duration, Value};

// These reach a model in a repair round, so they give no sample value that it could copy.
pub(crate) const DECIMAL_FORM: &str = "a decimal number in plain digits";
pub(crate) const DATE_TIME_FORM: &str =
    "a date and time written \"YYYY-MM-DDThh:mm:ss\" and then Z or an offset";
pub(crate) const DURATION_FORM: &str = "an ISO 8601 duration written \"P#DT#H#M#S\", with no months or years";

/// The length of the JSON number that `bytes` start with.
#[inline]
pub(crate) fn number_length(bytes: &[u8]) -> Option<usize> {
    let digits = |from: usize| {
        let count = bytes[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(from + count)
    };
    let mut at = usize::from(bytes.first() == Some(&b'-'));
    at = if bytes.get(at) == Some(&b'0') { at + 1 } else { digits(at)? };
    if bytes.get(at) == Some(&b'.') {
        at = digits(at + 1)?;
    }
    if matches!(bytes.get(at), Some(b'e' | b'E')) {
        at = digits(at + 1 + usize::from(matches!(bytes.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Some(at)
}

pub(crate) fn is_number(text: &str) -> bool {
    number_length(text.as_bytes()) == Some(text.len())
}

/// The JSON spelling of a number that may be written as `+2`, `.5`, `5.` or `4_500`.
pub(crate) fn respell_number(text: &str) -> Option<Cow<'_, str>> {
    if is_number(text) {
        return Some(text.into());
    }
    let (sign, rest) = match text.strip_prefix('-') {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    if !rest.strip_prefix('.').unwrap_or(rest).starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let mut groups = rest.split(['.', 'e', 'E']).flat_map(|part| part.split('_').skip(1));
    if groups.any(|group| group.len() != 3) {
        return None;
    }
    let zero = if rest.starts_with('.') { "0" } else { "" };
    let tail = if rest.ends_with('.') { "0" } else { "" };
    let spelled = format!("{sign}{zero}{}{tail}", rest.replace('_', ""));
    is_number(&spelled).then_some(spelled.into())
}

/// What YAML's core schema makes of a scalar with no quotes.
#[derive(Debug, PartialEq)]
pub(crate) enum Plain<'a> {
    Null,
    Bool(bool),
    Number(Cow<'a, str>),
    NotFinite,
    Text,
}

pub(crate) fn resolve_plain(text: &str) -> Plain<'_> {
    let in_radix = |prefix: &str, radix: u32| u128::from_str_radix(text.strip_prefix(prefix)?, radix).ok();
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Plain::Null,
        "true" | "True" | "TRUE" => Plain::Bool(true),
        "false" | "False" | "FALSE" => Plain::Bool(false),
        _ if matches!(
            text.trim_start_matches(['+', '-']),
            ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN"
        ) =>
        {
            Plain::NotFinite
        }
        _ => respell_number(text)
            .or_else(|| Some(in_radix("0x", 16).or_else(|| in_radix("0o", 8))?.to_string().into()))
            .map_or(Plain::Text, Plain::Number),
    }
}

/// YAML's words for a boolean, with those of version 1.1, which have one reading where a `bool` belongs.
pub(crate) fn plain_bool(text: &str) -> Option<bool> {
    let among = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if among(["true", "yes", "on"]) { Some(true) } else { among(["false", "no", "off"]).then_some(false) }
}

/// A decimal numeral: its value is the digits of `whole` and `fraction`, times ten to the `-scale`.
struct Numeral<'a> {
    negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    scale: i64,
}

impl Numeral<'_> {
    #[inline]
    fn read(text: &str) -> Option<Numeral<'_>> {
        fn digits(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
            let count = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
            (count > 0).then(|| bytes.split_at(count))
        }
        let negative = text.starts_with('-');
        let (whole, rest) = digits(&text.as_bytes()[usize::from(negative)..])?;
        let (fraction, rest) = match rest {
            [b'.', rest @ ..] => digits(rest)?,
            _ => (&[][..], rest),
        };
        let exponent = match rest {
            [] => 0,
            [b'e' | b'E', rest @ ..] => {
                let (power, []) =
                    digits(rest.strip_prefix(b"-").or(rest.strip_prefix(b"+")).unwrap_or(rest))?
                else {
                    return None;
                };
                let power =
                    power.iter().fold(0, |sum, digit| (sum * 10 + i64::from(digit - b'0')).min(1 << 40));
                if rest[0] == b'-' { -power } else { power }
            }
            _ => return None,
        };
        Some(Numeral { negative, whole, fraction, scale: fraction.len() as i64 - exponent })
    }

    fn digits(&self) -> impl DoubleEndedIterator<Item = u8> {
        self.whole.iter().chain(self.fraction).map(|digit| digit - b'0')
    }

    /// The digits as one integer, without the last `dropped` of them, and with the zeros of an exponent.
    #[inline]
    fn mantissa(&self, dropped: usize) -> Option<i128> {
        let count = (self.whole.len() + self.fraction.len()).saturating_sub(dropped);
        let mut digits = self.digits().take(count);
        let mut sum = match count {
            ..=18 => digits.fold(0, |sum, digit| sum * 10 + i64::from(digit)).into(),
            _ => digits.try_fold(0i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()))?,
        };
        if self.scale < 0 && sum != 0 {
            sum = sum.checked_mul(10i128.checked_pow((-self.scale).try_into().ok()?)?)?;
        }
        Some(if self.negative { -sum } else { sum })
    }
}

#[inline]
pub(crate) fn int_value(int: IntType, number: i128) -> Option<Value> {
    let value = || if int == IntType::U64 { Value::UInt(number as u64) } else { Value::Int(number as i64) };
    int.range().contains(&number).then(value)
}

/// An integer from a JSON number, which may be written as `3.0` or `1e2`. `Err` says what was expected.
pub(crate) fn parse_int(int: IntType, text: &str) -> Result<Value, String> {
    let numeral = Numeral::read(text).ok_or("an integer")?;
    let decimals = numeral.scale.max(0) as usize;
    if numeral.digits().rev().take(decimals).any(|digit| digit != 0) {
        return Err("a whole number".into());
    }
    let out_of_range = || format!("an integer from {} to {}", int.range().start(), int.range().end());
    numeral.mantissa(decimals).and_then(|number| int_value(int, number)).ok_or_else(out_of_range)
}

/// A float from a JSON number, unless it would overflow or vanish.
#[inline]
pub(crate) fn parse_float(text: &str, single: bool) -> Option<f64> {
    let number = if single { text.parse::<f32>().ok()?.into() } else { text.parse::<f64>().ok()? };
    let vanished = number == 0.0 && Numeral::read(text)?.digits().any(|digit| digit != 0);
    (number.is_finite() && !vanished).then_some(number)
}

/// Reads `-12.50` or `1e3`, keeping every digit. `Err` says what was expected.
#[inline]
pub fn parse_decimal(text: &str) -> Result<Decimal, String> {
    short_decimal(text.as_bytes()).map_or_else(|| any_decimal(text), Ok)
}

/// An amount as most are written, in one pass.
#[inline]
fn short_decimal(bytes: &[u8]) -> Option<Decimal> {
    let (mut sum, mut scale) = (0u64, 0);
    for (at, byte) in bytes.iter().enumerate() {
        match byte {
            b'0'..=b'9' if at < 19 => sum = sum * 10 + u64::from(byte - b'0'),
            b'.' if scale == 0 && at > 0 && at + 1 < bytes.len() => scale = bytes.len() - at - 1,
            _ => return None,
        }
    }
    (!bytes.is_empty()).then(|| Decimal::from_parts(sum as u32, (sum >> 32) as u32, 0, false, scale as u32))
}

fn any_decimal(text: &str) -> Result<Decimal, String> {
    let numeral = Numeral::read(text).ok_or(DECIMAL_FORM)?;
    let exact = || {
        Decimal::try_from_i128_with_scale(numeral.mantissa(0)?, numeral.scale.max(0).try_into().ok()?).ok()
    };
    exact().ok_or_else(|| "a decimal number of at most 28 digits".into())
}

/// Reads `2026-03-09`. `Err` says what was expected.
#[inline]
pub fn parse_date(text: &str) -> Result<Date, String> {
    let number = |digits: &[u8]| {
        digits
            .iter()
            .try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i16::from(digit - b'0')))
    };
    let parts = || {
        let [year @ .., b'-', m1, m2, b'-', d1, d2] = text.as_bytes() else { return None };
        let year = match year {
            [_, _, _, _] => number(year)?,
            [b'-', b'0', b'0', year @ ..] if year.len() == 4 => -number(year)?,
            _ => return None,
        };
        Some((year, number(&[*m1, *m2])? as i8, number(&[*d1, *d2])? as i8))
    };
    let (year, month, day) = parts().ok_or("a date written YYYY-MM-DD")?;
    Date::new(year, month, day).map_err(|_| "a date that is in the calendar".into())
}

/// Reads `2026-03-09T14:30:00+01:00`. `Err` says what was expected.
pub fn parse_date_time(text: &str) -> Result<DateTime, String> {
    let read = || {
        let (date, rest) = text.split_once(['T', 't', ' '])?;
        let (time, offset) = rest.split_at(rest.find(['Z', 'z', '+', '-'])?);
        // The library would turn a leap second into the one before it.
        if time.get(2..3) != Some(":") || time.get(6..8) == Some("60") || time.contains('[') {
            return None;
        }
        let civil = parse_date(date).ok()?.to_datetime(time.parse::<civil::Time>().ok()?);
        Some(DateTime { civil, offset: parse_offset(offset)? })
    };
    read().ok_or_else(|| DATE_TIME_FORM.into())
}

fn parse_offset(text: &str) -> Option<Offset> {
    let pair = |tens: u8, ones: u8| {
        (tens.is_ascii_digit() && ones.is_ascii_digit())
            .then(|| i32::from((tens - b'0') * 10 + (ones - b'0')))
    };
    let (sign, hours, minutes) = match *text.as_bytes() {
        [b'Z' | b'z'] => return Some(Offset::UTC),
        [sign, h1, h2] => (sign, pair(h1, h2)?, 0),
        [sign, h1, h2, m1, m2] | [sign, h1, h2, b':', m1, m2] => (sign, pair(h1, h2)?, pair(m1, m2)?),
        _ => return None,
    };
    let sign = [(b'+', 60), (b'-', -60)].into_iter().find(|(mark, _)| *mark == sign && minutes < 60)?.1;
    Offset::from_seconds(sign * (hours * 60 + minutes)).ok()
}

/// Reads `PT1H30M` or `P2D`; a day is 24 hours. `Err` says what was expected.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let with_days = || text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok();
    let is_iso = text.trim_start_matches(['+', '-']).starts_with(['P', 'p']);
    let duration = is_iso.then(|| text.parse().ok().or_else(with_days)).flatten();
    duration.ok_or_else(|| DURATION_FORM.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_exact_in_any_spelling() {
        let int = |text| parse_int(IntType::I64, text).ok().and_then(|value| value.as_int());
        assert_eq!(int("9007199254740993.0"), Some(9_007_199_254_740_993));
        assert_eq!(int("-9223372036854775808"), Some(i64::MIN));
        assert_eq!([int("1200e-2"), int("1.5e1"), int("0e999999999999999")], [Some(12), Some(15), Some(0)]);
        assert_eq!([int("1e-1"), int("3.0000000000000000001"), int("1e19"), int("1e99999999999")], [None; 4]);
    }

    #[test]
    fn floats_neither_overflow_nor_vanish() {
        assert_eq!(
            [parse_float("1e999", false), parse_float("1e-999", false), parse_float("1e39", true)],
            [None; 3]
        );
        assert_eq!(parse_float("0.0e5", false), Some(0.0));
    }

    #[test]
    fn decimals_keep_their_digits_or_are_refused() {
        let decimal = |text| parse_decimal(text).ok().map(|number| number.to_string());
        for (text, read) in [("12.50", "12.50"), ("1e3", "1000"), ("-1.5E-3", "-0.0015")] {
            assert_eq!(decimal(text).as_deref(), Some(read));
        }
        for text in ["0.12345678901234567890123456789", "1e29", "1,200", "1_0", "", "1.", " 1"] {
            assert_eq!(decimal(text), None, "{text}");
        }
    }

    #[test]
    fn times_need_all_their_parts() {
        assert_eq!(
            parse_date_time("2026-03-09 14:30+0530").unwrap().to_string(),
            "2026-03-09T14:30:00+05:30"
        );
        for text in ["2026-03-09T14:30:00", "2026-03-09", "2016-12-31T23:59:60Z", "2026-03-09T14:30:00+01:75"]
        {
            assert!(parse_date_time(text).is_err(), "{text}");
        }
        assert!(parse_date("2026-03-09T10:00:00Z").is_err());
        assert_eq!(parse_duration("P1DT1H"), Ok(Duration::from_hours(25)));
        assert!(parse_duration("P1M").is_err() && parse_duration("5m").is_err());
    }
}
