//! Python's format specs: `[[fill]align][sign][z][#][0][width][,|_][.precision][type]`.

use sema_schema::{Type, TypeId, Types};
use sema_value::{Decimal, Value};

use super::args::{check_text, wide};
use super::dates::strftime;
use super::digits::{Scientific, fixed_decimal};
use super::show::{quote, repr, show};

/// More places than any float has.
const MAX_PLACES: usize = 2000;

/// Appends the value as `f"{value:spec}"` shows it.
pub fn format(types: &Types, ty: TypeId, value: &Value, spec: &str, out: &mut String) -> Result<(), String> {
    if spec.is_empty() {
        show(types, ty, value, out);
        return Ok(());
    }
    if matches!(types.base(ty), Type::Date | Type::DateTime) && spec.contains('%') {
        out.push_str(&strftime(value, spec)?);
        return Ok(());
    }
    let mut plain = || {
        let mut text = String::new();
        show(types, ty, value, &mut text);
        text
    };
    let written = Spec::read(spec).and_then(|read| match (types.base(ty), value) {
        (Type::Int(_), _) => read.integer(wide(value)?, out),
        (Type::Bool, Value::Bool(flag)) if read.kind.is_some_and(|kind| kind != 's') => {
            read.integer(i128::from(*flag), out)
        }
        (Type::F32 | Type::F64, Value::Float(number)) => read.float(*number, &mut plain, out),
        (Type::Decimal, Value::Decimal(number)) => read.decimal(*number, out),
        _ => read.text(&plain(), out),
    });
    written.map_err(|why| format!("the format spec {} does not fit `{}`: {why}", quote(spec), types.name(ty)))
}

/// `str.format`: fills each `{}`, `{0}`, `{!r}` or `{:spec}` from the arguments.
pub(super) fn template(
    types: &Types,
    text: &str,
    tys: &[TypeId],
    values: &[Value],
) -> Result<String, String> {
    let (mut out, mut rest, mut next) = (String::new(), text, 0);
    while let Some(at) = rest.find(['{', '}']) {
        out.push_str(&rest[..at]);
        let (brace, after) = rest[at..].split_at(1);
        if let Some(after) = after.strip_prefix(brace) {
            out.push_str(brace);
            rest = after;
            continue;
        }
        let (hole, after) = after.split_once('}').filter(|_| brace == "{").ok_or_else(|| {
            format!("{} has a single `{brace}`; write `{brace}{brace}` for the brace itself", quote(text))
        })?;
        let (field, spec) = hole.split_once(':').unwrap_or((hole, ""));
        let number = field.trim_end_matches("!r").trim_end_matches("!s");
        let position = if number.is_empty() { Some(next) } else { number.parse().ok() };
        next += usize::from(number.is_empty());
        let (ty, value) = position
            .and_then(|position: usize| tys.get(position).zip(values.get(position)))
            .ok_or_else(|| format!("`format` has no argument for `{{{hole}}}` in {}", quote(text)))?;
        if field.ends_with("!r") {
            let mut shown = String::new();
            repr(types, *ty, value, &mut shown);
            Spec::read(spec)?.text(&shown, &mut out)?;
        } else {
            format(types, *ty, value, spec, &mut out)?;
        }
        check_text(out.len())?;
        rest = after;
    }
    Ok(out + rest)
}

#[derive(Default)]
struct Spec {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    no_negative_zero: bool,
    alternate: bool,
    zero: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    kind: Option<char>,
}

impl Spec {
    fn read(text: &str) -> Result<Spec, String> {
        let (mut spec, mut rest) = (Spec::default(), text);
        let mut ahead = text.chars();
        if let (Some(fill), Some('<' | '>' | '^' | '=')) = (ahead.next(), ahead.next()) {
            spec.fill = Some(fill);
            rest = &rest[fill.len_utf8()..];
        }
        spec.align = eat(&mut rest, "<>^=");
        spec.sign = eat(&mut rest, "+- ");
        spec.no_negative_zero = eat(&mut rest, "z").is_some();
        spec.alternate = eat(&mut rest, "#").is_some();
        spec.zero = eat(&mut rest, "0").is_some();
        spec.width = eat_number(&mut rest).unwrap_or(0);
        spec.grouping = eat(&mut rest, ",_");
        if eat(&mut rest, ".").is_some() {
            spec.precision = Some(eat_number(&mut rest).ok_or("no precision follows its `.`")?);
        }
        spec.kind = eat(&mut rest, "sbcdoxXneEfFgG%");
        check_text(spec.width)?;
        if rest.is_empty() { Ok(spec) } else { Err(format!("{} has no meaning there", quote(rest))) }
    }

    fn text(&self, text: &str, out: &mut String) -> Result<(), String> {
        let numeric =
            self.sign.is_some() || self.grouping.is_some() || self.alternate || self.align == Some('=');
        if numeric || self.kind.is_some_and(|kind| kind != 's') {
            return Err("it is for numbers".into());
        }
        let cut = self.precision.and_then(|most| text.char_indices().nth(most));
        self.pad("", &text[..cut.map_or(text.len(), |(at, _)| at)], '<', out);
        Ok(())
    }

    fn integer(&self, number: i128, out: &mut String) -> Result<(), String> {
        let size = number.unsigned_abs();
        let (prefix, digits) = match self.kind.unwrap_or('d') {
            'e' | 'E' | 'g' | 'G' => return self.float(number as f64, &mut String::new, out),
            'f' | 'F' | '%' => {
                let with_places = Spec { precision: self.precision.or(Some(6)), ..*self };
                return with_places.decimal(Decimal::from_i128_with_scale(number, 0), out);
            }
            's' => return Err("it is for text".into()),
            _ if self.precision.is_some() => return Err("a precision needs a type such as `f`".into()),
            'c' => {
                let character = u32::try_from(number).ok().and_then(char::from_u32);
                self.pad("", &character.ok_or("no character has this code")?.to_string(), '>', out);
                return Ok(());
            }
            'b' => ("0b", format!("{size:b}")),
            'o' => ("0o", format!("{size:o}")),
            'x' => ("0x", format!("{size:x}")),
            'X' => ("0X", format!("{size:X}")),
            _ => ("", size.to_string()),
        };
        let group = if prefix.is_empty() { 3 } else { 4 };
        self.number(number < 0, if self.alternate { prefix } else { "" }, (&digits, ""), group, out);
        Ok(())
    }

    /// `plain` gives the shortest text, which depends on the float's width.
    fn float(&self, number: f64, plain: &mut dyn FnMut() -> String, out: &mut String) -> Result<(), String> {
        let places = self.places()?.unwrap_or(6);
        let size = if self.kind == Some('%') { number.abs() * 100.0 } else { number.abs() };
        let significant = || Scientific::of_float(size, places.max(1));
        let digits = match self.kind.map(|kind| kind.to_ascii_lowercase()) {
            _ if !size.is_finite() => size.to_string().to_lowercase(),
            Some('f' | '%') => format!("{size:.places$}"),
            Some('e') => Scientific::of_float(size, places + 1).exponential(),
            Some(_) if self.alternate => significant().general(places.max(1) as i32),
            Some(_) => significant().trimmed().general(places.max(1) as i32),
            None if self.precision.is_some() && self.alternate => {
                significant().with_point(places.max(1) as i32 - 1)
            }
            None if self.precision.is_some() => significant().trimmed().with_point(places.max(1) as i32 - 1),
            None => plain().trim_start_matches('-').to_owned(),
        };
        self.fraction(number.is_sign_negative() && !number.is_nan(), digits, out);
        Ok(())
    }

    fn decimal(&self, number: Decimal, out: &mut String) -> Result<(), String> {
        let digits = match (self.kind.map(|kind| kind.to_ascii_lowercase()), self.places()?) {
            (Some('%'), places) => {
                let percent =
                    number.checked_mul(Decimal::ONE_HUNDRED).ok_or("the percentage is too large")?;
                fixed_decimal(percent, places.unwrap_or(number.scale().saturating_sub(2) as usize))
            }
            (Some('e'), None) => Scientific::of_decimal(number, MAX_PLACES).exponential(),
            (Some('e'), Some(places)) => {
                Scientific::of_decimal(number, places + 1).padded(places + 1).exponential()
            }
            (Some('f'), Some(places)) => fixed_decimal(number, places),
            (_, Some(digits)) => Scientific::of_decimal(number, digits.max(1)).general(digits.max(1) as i32),
            (_, None) => number.abs().to_string(),
        };
        self.fraction(number < Decimal::ZERO, digits, out);
        Ok(())
    }

    /// The precision of a number that may have a fraction.
    fn places(&self) -> Result<Option<usize>, String> {
        match (self.kind, self.precision) {
            (Some('s'), _) => Err("it is for text".into()),
            (Some('b' | 'c' | 'd' | 'o' | 'x' | 'X'), _) => Err("it is for integers; try `.0f`".into()),
            (_, Some(places)) if places > MAX_PLACES => Err(format!("a precision is at most {MAX_PLACES}")),
            (_, places) => Ok(places),
        }
    }

    fn fraction(&self, negative: bool, mut digits: String, out: &mut String) {
        let whole = digits.find(|character: char| !character.is_ascii_digit()).unwrap_or(digits.len());
        let is_zero = whole > 0 && !digits.contains(|digit| matches!(digit, '1'..='9'));
        if self.alternate && whole > 0 && !digits.contains('.') {
            digits.insert(whole, '.');
        }
        match self.kind {
            Some('%') => digits.push('%'),
            Some('E' | 'F' | 'G') => digits.make_ascii_uppercase(),
            _ => {}
        }
        self.number(negative && !(is_zero && self.no_negative_zero), "", digits.split_at(whole), 3, out);
    }

    fn number(
        &self,
        negative: bool,
        prefix: &str,
        (whole, rest): (&str, &str),
        group: usize,
        out: &mut String,
    ) {
        let sign = if negative { Some('-') } else { self.sign.filter(|sign| *sign != '-') };
        let head: String = sign.into_iter().chain(prefix.chars()).collect();
        let align = if self.zero { '=' } else { '>' };
        let mut body = match self.grouping {
            Some(mark) if !whole.is_empty() => {
                // Zeros that fill the width are digits, and are grouped with the others.
                let zero_filled = self.align.unwrap_or(align) == '=' && self.fill() == '0';
                let width = if zero_filled { self.width.saturating_sub(head.len() + rest.len()) } else { 0 };
                grouped(whole, mark, group, width)
            }
            _ => whole.to_owned(),
        };
        body.push_str(rest);
        self.pad(&head, &body, align, out);
    }

    fn fill(&self) -> char {
        self.fill.unwrap_or(if self.zero { '0' } else { ' ' })
    }

    fn pad(&self, head: &str, body: &str, default_align: char, out: &mut String) {
        let missing = self.width.saturating_sub(head.len() + body.chars().count());
        let (before, between) = match self.align.unwrap_or(default_align) {
            '<' => (0, 0),
            '^' => (missing / 2, 0),
            '=' => (0, missing),
            _ => (missing, 0),
        };
        for (fills, text) in [(before, head), (between, body), (missing - before - between, "")] {
            out.extend(std::iter::repeat_n(self.fill(), fills));
            out.push_str(text);
        }
    }
}

/// The digits with a mark between their groups, and zeros in front up to `width`.
fn grouped(digits: &str, mark: char, group: usize, width: usize) -> String {
    let mut backwards = Vec::new();
    for (position, digit) in digits.chars().rev().chain(std::iter::repeat('0')).enumerate() {
        if position >= digits.len() && backwards.len() >= width {
            break;
        }
        if position > 0 && position % group == 0 {
            backwards.push(mark);
        }
        backwards.push(digit);
    }
    backwards.into_iter().rev().collect()
}

fn eat(rest: &mut &str, among: &str) -> Option<char> {
    let first = rest.chars().next().filter(|first| among.contains(*first))?;
    *rest = &rest[1..];
    Some(first)
}

fn eat_number(rest: &mut &str) -> Option<usize> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}
