//! The digits of floats and decimals, in each of Python's notations.

use rust_decimal::RoundingStrategy;
use sema_value::Decimal;

/// A finite number that is not negative: `d.ddd` times ten to the `exponent`.
pub(super) struct Scientific {
    digits: String,
    exponent: i32,
}

/// The shortest text that reads back as this float, as Python's `repr` writes it.
pub(super) fn shortest<F: zmij::Float + Into<f64>>(number: F) -> String {
    let wide: f64 = number.into();
    if !wide.is_finite() {
        return wide.to_string().to_lowercase();
    }
    let text = zmij::Buffer::new().format_finite(number).to_owned();
    if wide == 0.0 || ((1e-4..1e15).contains(&wide.abs()) && !text.contains('e')) {
        return text;
    }
    let (sign, digits) = text.split_at(usize::from(wide < 0.0));
    format!("{sign}{}", Scientific::read(digits).trimmed().with_point(16))
}

impl Scientific {
    /// Reads `1.25e-3` or `0.00125`.
    fn read(text: &str) -> Scientific {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let digits = mantissa.replace('.', "");
        let zeros = digits.find(|digit| digit != '0').unwrap_or(0);
        let shift = mantissa.find('.').unwrap_or(mantissa.len()) as i32 - 1 - zeros as i32;
        Scientific { digits: digits[zeros..].to_owned(), exponent: exponent.parse().unwrap_or(0) + shift }
    }

    /// Rounded to this many digits, which is at least one.
    pub(super) fn of_float(number: f64, digits: usize) -> Scientific {
        Scientific::read(&format!("{:.*e}", digits - 1, number.abs()))
    }

    /// Rounded to at most this many digits.
    pub(super) fn of_decimal(number: Decimal, most: usize) -> Scientific {
        let mantissa = number.mantissa().abs();
        let length = mantissa.to_string().len();
        let dropped = length.saturating_sub(most) as u32;
        let mut digits = round_half_even(mantissa, dropped).to_string();
        let exponent = if mantissa == 0 { 0 } else { digits.len() as i32 - 1 - number.scale() as i32 };
        digits.truncate(most);
        Scientific { digits, exponent }
    }

    pub(super) fn padded(mut self, digits: usize) -> Scientific {
        self.digits.push_str(&"0".repeat(digits.saturating_sub(self.digits.len())));
        self
    }

    pub(super) fn trimmed(mut self) -> Scientific {
        self.digits.truncate(self.digits.trim_end_matches('0').len().max(1));
        self
    }

    /// `1.25e-03`.
    pub(super) fn exponential(&self) -> String {
        let (first, rest) = self.digits.split_at(1);
        format!("{first}{}{rest}e{:+03}", if rest.is_empty() { "" } else { "." }, self.exponent)
    }

    /// Plain digits if the exponent is from -4 up to, but without, `limit`.
    pub(super) fn general(&self, limit: i32) -> String {
        if !(-4..limit).contains(&self.exponent) {
            return self.exponential();
        }
        let Ok(whole) = usize::try_from(self.exponent).map(|exponent| exponent + 1) else {
            return format!("0.{}{}", "0".repeat((-self.exponent - 1) as usize), self.digits);
        };
        match self.digits.split_at_checked(whole) {
            Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
            _ => format!("{:0<whole$}", self.digits),
        }
    }

    /// Like [`Scientific::general`], but a whole number still looks like a float.
    pub(super) fn with_point(&self, limit: i32) -> String {
        let text = self.general(limit);
        if text.contains(['.', 'e']) { text } else { text + ".0" }
    }
}

/// The decimal without its sign, with exactly this many places.
pub(super) fn fixed_decimal(number: Decimal, places: usize) -> String {
    let rounded = number.abs().round_dp_with_strategy(places as u32, RoundingStrategy::MidpointNearestEven);
    let missing = places.saturating_sub(rounded.scale() as usize);
    let point = if missing > 0 && rounded.scale() == 0 { "." } else { "" };
    format!("{rounded}{point}{}", "0".repeat(missing))
}

/// The nearest multiple of ten to the `zeros`; a tie goes to the even one.
pub(super) fn round_half_even(number: i128, zeros: u32) -> i128 {
    let unit = 10_i128.pow(zeros.min(37));
    let (units, rest) = (number.div_euclid(unit), number.rem_euclid(unit));
    let goes_up = 2 * rest > unit || (2 * rest == unit && units % 2 != 0);
    (units + i128::from(goes_up)) * unit
}
