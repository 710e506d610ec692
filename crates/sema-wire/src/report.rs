//! Defects as text for a person, pointing into the input.

use std::fmt::Write;
use std::ops::Range;

use sema_base::counted;
use sema_value::Json;

use crate::{Defect, Failure};

/// How many characters of a value or a line are shown.
const WIDTH: usize = 60;

/// One block for each defect: its stage, path and message, then its place in the input if there is one.
pub fn report(defects: &[Defect], more: usize, input: Option<&str>) -> String {
    report_from_line(defects, more, input, 1)
}

/// As [`report`], for an input that starts on this line of its file.
pub fn report_from_line(defects: &[Defect], more: usize, input: Option<&str>, first_line: usize) -> String {
    let places = input.map(|input| places(defects, input, first_line)).unwrap_or_default();
    let mut lines = Vec::new();
    for (index, defect) in defects.iter().enumerate() {
        let path = if defect.path.is_root() { String::new() } else { format!(" {}", defect.path) };
        lines.push(printable(&format!("  {}{path}: {}", defect.stage, defect.message)));
        if let Some(descriptor) = &defect.descriptor {
            lines.push(printable(&format!("     described as: {descriptor}")));
        }
        if let (Some(raw), Some(normalized)) = (&defect.raw, &defect.normalized)
            && raw != normalized
        {
            lines.push(printable(&format!("     normalized from {} to {}", brief(raw), brief(normalized))));
        }
        if let (Some(input), Some(span), Some(Some(place))) = (input, &defect.span, places.get(index)) {
            lines.extend(excerpt(input, span, *place));
        }
    }
    if more > 0 {
        lines.push(format!("  and {more} more"));
    }
    lines.join("\n")
}

/// The line and column of each defect, found in one pass over the input.
fn places(defects: &[Defect], input: &str, first_line: usize) -> Vec<Option<(usize, usize)>> {
    let start = |(index, defect): (usize, &Defect)| Some((defect.span.as_ref()?.start, index));
    let mut starts: Vec<(usize, usize)> = defects.iter().enumerate().filter_map(start).collect();
    starts.sort_unstable();
    let mut places = vec![None; defects.len()];
    let (mut at, mut line, mut column) = (0, first_line, 1);
    for (start, index) in starts {
        let Some(passed) = input.get(at..start) else { continue };
        for letter in passed.chars().filter(|letter| *letter != '\u{feff}') {
            (line, column) = if letter == '\n' { (line + 1, 1) } else { (line, column + 1) };
        }
        at = start;
        places[index] = Some((line, column));
    }
    places
}

fn excerpt(input: &str, span: &Range<usize>, (line, column): (usize, usize)) -> Vec<String> {
    let on_line = |letter: &char| !matches!(letter, '\n' | '\r' | '\u{feff}');
    let before: Vec<char> =
        input[..span.start].chars().rev().take_while(on_line).take(WIDTH / 2 + 1).collect();
    let after: String = input[span.start..].chars().take_while(on_line).take(WIDTH + 1).collect();
    let cut = if before.len() > WIDTH / 2 { "…" } else { "" };
    let before = cut.to_owned() + &printable(&before.iter().take(WIDTH / 2).rev().collect::<String>());
    let marked = printable(&after[..after.floor_char_boundary(span.len())]).chars().count().clamp(1, WIDTH);
    if before.is_empty() && after.is_empty() {
        return vec![format!("     at {line}:{column}")];
    }
    let gutter = format!("     {line}:{column} ");
    vec![
        format!("{gutter}| {before}{}", printable(&shortened(&after))),
        format!("{}| {}{}", " ".repeat(gutter.len()), " ".repeat(before.chars().count()), "^".repeat(marked)),
    ]
}

/// The text with nothing in it that a terminal would obey.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\t' | '\n' => out.push(' '),
            '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                _ = write!(out, "\\u{:04x}", u32::from(letter));
            }
            _ => out.push(letter),
        }
    }
    out
}

pub(crate) fn shortened(text: &str) -> String {
    sema_base::clipped(text, WIDTH)
}

pub(crate) fn quote(text: &str) -> String {
    Json::string(shortened(text)).to_string()
}

pub(crate) fn brief(json: &Json) -> String {
    json.as_str().map_or_else(|| shortened(&json.spaced()), quote)
}

impl Failure {
    /// What could not be read, and how many defects it has.
    pub fn headline(&self, type_name: &str) -> String {
        format!("not a valid {type_name}: {}", counted(self.defects.len() + self.more, "defect"))
    }

    /// Its earliest stage and its defects, with `more` if some were past the limit.
    pub fn to_json(&self, blame: &str) -> Json {
        let defects = Json::array(self.defects.iter().map(|defect| defect.to_json(blame)));
        let more = (self.more > 0).then(|| ("more", Json::Number(self.more.to_string().into())));
        Json::object(
            [("stage", Json::string(self.stage().to_string())), ("defects", defects)].into_iter().chain(more),
        )
    }

    /// The headline, then [`report`].
    pub fn report(&self, type_name: &str, input: Option<&str>) -> String {
        format!("{}\n{}", self.headline(type_name), report(&self.defects, self.more, input))
    }
}

impl Defect {
    /// The wire form of the prelude's `Defect`. `blame` is a variant of its `Blame`.
    pub fn to_json(&self, blame: &str) -> Json {
        let members = [
            ("stage", Some(Json::string(self.stage.to_string()))),
            ("path", Some(Json::string(self.path.to_string()))),
            ("message", Some(Json::string(self.message.as_str()))),
            ("descriptor", self.descriptor.clone().map(Json::String)),
            ("raw", self.raw.clone()),
            ("normalized", self.normalized.clone()),
            ("blame", Some(Json::string(blame))),
        ];
        Json::object(members.into_iter().filter_map(|(key, value)| Some((key, value?))))
    }
}
