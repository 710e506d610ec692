//! Small pieces of the messages that people and models read.

use std::fmt::Display;

/// `1 argument`, `2 arguments`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The first `limit` characters, and `…` if there are more.
pub fn clipped(text: &str, limit: usize) -> String {
    text.char_indices().nth(limit).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// `a`, `b` and `c`, cut short if there are many.
pub fn listing<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 8;
    let mut rest = names.into_iter();
    let mut names: Vec<String> =
        rest.by_ref().take(SHOWN + 1).map(|name| format!("`{}`", name.as_ref())).collect();
    if rest.next().is_some() {
        names[SHOWN] = format!("{} more", rest.count() + 2);
    }
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// The candidate that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let folded = |text: &str| text.to_lowercase().replace('_', "");
    let wanted = folded(name);
    let length = wanted.chars().count();
    let allowed = if length < 3 { 0 } else { (length / 3).min(3) };
    // An edit changes at most two of the letters that a name has, which is far cheaper to count.
    let letters = |text: &str| {
        text.bytes()
            .filter(|byte| *byte != b'_')
            .fold(0u128, |set, byte| set | 1 << (byte.to_ascii_lowercase() % 128))
    };
    let own = letters(name);
    let close = candidates.into_iter().filter(|other| {
        *other != name
            && other.len().abs_diff(name.len()) <= 4
            && (letters(other) ^ own).count_ones() as usize <= 2 * allowed
    });
    let scored = close.map(|other| (strsim::osa_distance(&wanted, &folded(other)), other));
    let best = scored.filter(|(distance, _)| *distance <= allowed);
    best.min_by_key(|&(distance, other)| (distance, strsim::osa_distance(name, other), other))
        .map(|best| best.1)
}
