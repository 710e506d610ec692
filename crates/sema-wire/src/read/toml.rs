//! TOML, through its library.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use super::flaw::{Flaw, Why};
use crate::scalar::is_number;
use crate::tape::{Kind, Tape};

pub(crate) fn read_toml(text: &str) -> Result<Tape<'_>, Flaw> {
    let root = DeTable::parse(text).map_err(|error| {
        Flaw::new(error.span().unwrap_or(0..0), Why::Message(format!("invalid TOML: {}", error.message())))
    })?;
    let mut tape = Tape::default();
    append(DeValue::Table(root.into_inner()), 0..text.len(), &mut tape, 0)?;
    Ok(tape)
}

fn append<'t>(value: DeValue<'t>, span: Range<usize>, tape: &mut Tape<'t>, depth: usize) -> Result<(), Flaw> {
    let mut number = |text: Option<String>| {
        let text = text.filter(|text| is_number(text));
        let text = text.ok_or_else(|| Flaw::new(span.clone(), Why::Token("is not a finite number")))?;
        tape.push(Kind::Number, text, span.clone());
        Ok(())
    };
    match value {
        DeValue::Integer(int) if int.radix() == 10 => {
            number(Some(int.as_str().trim_start_matches('+').into()))?
        }
        DeValue::Integer(int) => {
            number(u128::from_str_radix(int.as_str(), int.radix()).ok().map(|it| it.to_string()))?
        }
        DeValue::Float(float) => number(Some(float.as_str().trim_start_matches('+').into()))?,
        DeValue::String(text) => tape.push(Kind::String, text, span),
        DeValue::Boolean(flag) => tape.push(if flag { Kind::True } else { Kind::False }, "", span),
        DeValue::Datetime(moment) => tape.push(Kind::String, moment.to_string(), span),
        _ if depth == crate::MAX_DEPTH => return Err(Flaw::new(span, Why::TooDeep)),
        DeValue::Array(items) => {
            let array = tape.open(Kind::Array, span.start);
            for item in items {
                let span = item.span();
                sema_value::deeper(|| append(item.into_inner(), span, tape, depth + 1))?;
            }
            close(tape, array, span);
        }
        DeValue::Table(members) => {
            let object = tape.open(Kind::Object, span.start);
            for (key, value) in members {
                let (key_span, span) = (key.span(), value.span());
                tape.push(Kind::String, key.into_inner(), key_span);
                sema_value::deeper(|| append(value.into_inner(), span, tape, depth + 1))?;
            }
            close(tape, object, span);
        }
    }
    Ok(())
}

/// The library gives a section the span of its header, but it reaches to its last member.
fn close(tape: &mut Tape, container: usize, span: Range<usize>) {
    let last = tape.0.last().map_or(0, |node| node.end as usize);
    tape.close(container, span.end.max(last));
}
