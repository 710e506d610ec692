//! The case and the class of characters.

use sema_value::{Value, copy_of};

use super::args::{Args, Outcome};
use super::patterns::{Anchor, compiled};
use super::{Builtin, Context};

pub(super) fn lookup(method: &str) -> Option<Builtin> {
    Some(match method {
        "lower" => |_, a| recase(a, str::make_ascii_lowercase, str::to_lowercase),
        "upper" => |_, a| recase(a, str::make_ascii_uppercase, str::to_uppercase),
        "casefold" => |_, a| recase(a, str::make_ascii_lowercase, casefold),
        "capitalize" => |_, a| recase(a, capitalize_ascii, capitalize),
        "title" => |_, a| Ok(Value::str(title(a.text(0)?))),
        "swapcase" => |_, a| Ok(Value::str(swapcase(a.text(0)?))),
        "isalpha" => |cx, a| in_class(cx, a.text(0)?, u8::is_ascii_alphabetic, r"\pL+"),
        "isalnum" => |cx, a| in_class(cx, a.text(0)?, u8::is_ascii_alphanumeric, r"[\pL\pN]+"),
        "isdecimal" => |cx, a| in_class(cx, a.text(0)?, u8::is_ascii_digit, r"\d+"),
        "isdigit" => |cx, a| in_class(cx, a.text(0)?, u8::is_ascii_digit, r"[\d²³¹⁰⁴-⁹₀-₉①-⑨]+"),
        "isnumeric" => {
            |cx, a| in_class(cx, a.text(0)?, u8::is_ascii_digit, r"[\pN零一二三四五六七八九十百千万億]+")
        }
        "isspace" => |_, a| Ok(Value::Bool(!a.text(0)?.is_empty() && a.text(0)?.chars().all(is_space))),
        "islower" => |_, a| Ok(only_case(a.text(0)?, char::is_lowercase, char::is_uppercase)),
        "isupper" => |_, a| Ok(only_case(a.text(0)?, char::is_uppercase, char::is_lowercase)),
        "isascii" => |_, a| Ok(Value::Bool(a.text(0)?.is_ascii())),
        _ => return None,
    })
}

/// White space as Python counts it, with the four ASCII separators.
#[inline]
pub(super) fn is_space(character: char) -> bool {
    matches!(character, '\t'..='\r' | '\x1c'..=' ') || !character.is_ascii() && character.is_whitespace()
}

pub(super) fn is_printable(character: char) -> bool {
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    // Rust escapes what Python does, and also a combining mark that starts the string.
    character.escape_debug().len() == 1 || format!("a{character}").escape_debug().count() == 2
}

fn in_class(cx: &Context, text: &str, ascii: impl Fn(&u8) -> bool, pattern: &str) -> Outcome {
    if text.is_ascii() {
        return Ok(Value::Bool(!text.is_empty() && text.as_bytes().iter().all(ascii)));
    }
    Ok(Value::Bool(compiled(cx, pattern, Anchor::Whole)?.is_match(text)))
}

fn only_case(text: &str, wanted: impl Fn(char) -> bool, other: impl Fn(char) -> bool) -> Value {
    Value::Bool(text.chars().any(wanted) && !text.chars().any(other))
}

/// ASCII text is changed in its one copy, which spares a short word two allocations.
fn recase(a: &[Value], ascii: fn(&mut str), any: fn(&str) -> String) -> Outcome {
    let text = a.text(0)?;
    if !text.is_ascii() {
        return Ok(Value::str(any(text)));
    }
    let mut text = copy_of(text);
    ascii(text.make_mut());
    Ok(Value::Str(text))
}

fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase()
}

fn casefold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for character in text.to_lowercase().chars() {
        match character {
            // The dotless i would come back from upper case with a dot. The others come back as they are.
            'ı' | '\0'..='\x7f' | 'à'..='ÿ' => folded.push(character),
            _ => folded.extend(character.to_uppercase().flat_map(char::to_lowercase)),
        }
    }
    folded
}

fn capitalize_ascii(text: &mut str) {
    text.make_ascii_lowercase();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
}

fn capitalize(text: &str) -> String {
    let Some(first) = text.chars().next() else { return String::new() };
    let mut result = initial(first);
    // The whole is lowered at once, since a final sigma depends on the letter before it.
    result.extend(text.to_lowercase().chars().skip(first.to_lowercase().len()));
    result
}

/// A letter as it starts a word.
fn initial(letter: char) -> String {
    match letter {
        // Georgian has capitals, but only for whole words.
        'ა'..='ჿ' => letter.into(),
        'Ǆ'..='ǆ' => 'ǅ'.into(),
        'Ǉ'..='ǉ' => 'ǈ'.into(),
        'Ǌ'..='ǌ' => 'ǋ'.into(),
        'Ǳ'..='ǳ' => 'ǲ'.into(),
        // One letter can become several, as `ß` does, and then only the first of them is a capital.
        _ => {
            let mut upper = letter.to_uppercase();
            upper.next().into_iter().chain(upper.flat_map(char::to_lowercase)).collect()
        }
    }
}

fn title(text: &str) -> String {
    let mut titled = String::with_capacity(text.len());
    for word in text.split_inclusive(|character| !is_cased(character)) {
        if word.is_ascii() {
            let cased = |(at, letter): (usize, char)| {
                if at == 0 { letter.to_ascii_uppercase() } else { letter.to_ascii_lowercase() }
            };
            titled.extend(word.char_indices().map(cased));
        } else {
            titled.push_str(&capitalize(word));
        }
    }
    titled
}

fn swapcase(text: &str) -> String {
    let mut swapped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_ascii() {
            swapped.push(if character.is_ascii_uppercase() {
                character.to_ascii_lowercase()
            } else {
                character.to_ascii_uppercase()
            });
        } else if character.is_uppercase() {
            swapped.extend(character.to_lowercase());
        } else {
            swapped.extend(character.to_uppercase());
        }
    }
    swapped
}
