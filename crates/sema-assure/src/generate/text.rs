//! Strings: plain ones, awkward ones, and those that match a pattern.

use std::rc::Rc;

use foldhash::HashMap;
use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

use super::Generator;
use super::limits::Limits;

const WORDS: [&str; 12] =
    ["Ada", "Byrne", "order", "blue", "north", "Oslo", "paper", "late", "item", "Mia Holt", "A-17", "ok"];

const ALPHABETS: [&str; 4] =
    ["abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789", "abcXYZ019 _-.,:/@"];

/// Text that escaping, case mapping, trimming, counting or a tolerant reader may get wrong.
#[rustfmt::skip]
const AWKWARD: [&str; 48] = [
    " ", "  ", "   ", "\t", "\n", "\r\n", "\0", "\u{1b}[0m", "\u{7f}", "\u{85}", "\u{a0}", "\u{2028}", "\u{200b}",
    "\u{feff}", "\u{202e}", "\u{fffd}", "\u{d7ff}", "\u{10ffff}", "\"", "'", "\\", "\\n", "\\u0041", "“”", "{", "}", "[]",
    "null", "true", "-0", "1e9", "```", "<think>", "//", "...", "ß", "İ", "ǅ", "ﬁ", "Σ", "é", "e\u{301}", "日本語", "שלום",
    "٣", "😀", "👩\u{200d}💻", "🇳🇴",
];

/// Each pattern's tree, parsed once.
#[derive(Default)]
pub struct Patterns(HashMap<String, Option<Rc<Hir>>>);

/// How much longer than it must be a match is made.
struct Stretch {
    /// The most that any one repeat gets by chance.
    each: u32,
    /// The characters that are still lacking.
    owed: usize,
}

/// A string alone, repeated, beside others and inside itself, which is how a removal leaves another of its kind.
pub fn forms(text: &str) -> [String; 7] {
    let (start, end) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let twice = text.repeat(2);
    [
        format!("{twice}a"),
        format!("a{twice}"),
        format!("a{twice}{text}b"),
        format!("{text} {text} a {text} {text}"),
        format!("{start}{text}{end}"),
        format!(" {text} "),
        text.into(),
    ]
}

pub fn awkward() -> impl Iterator<Item = String> {
    AWKWARD.into_iter().map(String::from)
}

impl Generator<'_> {
    pub(super) fn text(&mut self, limits: &Limits) -> String {
        if let Some(matching) =
            self.rng.choice(&limits.patterns).and_then(|it| self.matching(it.source(), limits))
        {
            return matching;
        }
        let mut text = self.free_text();
        let length = text.chars().count();
        let at_edge = self.is_wild && limits.longest <= 2000 && self.one_in(6);
        let wanted = if at_edge { limits.longest } else { length.min(limits.longest).max(limits.shortest) };
        if wanted != length {
            text += if text.is_empty() { "x" } else { "" };
            text = text.chars().cycle().take(wanted).collect();
        }
        text
    }

    fn free_text(&mut self) -> String {
        if self.is_wild {
            if self.depth <= 1 && self.one_in(16) {
                let length = self.pick(&[65, 129, 257, 1025]);
                return self.fragment().chars().cycle().take(length).collect();
            }
            if let Some(forms) = self.one_in(4).then(|| self.quoted().map(forms)).flatten() {
                return self.rng.choice(forms).unwrap_or_default();
            }
            return (0..self.rng.usize(..5))
                .map(|_| self.fragment().repeat(self.pick(&[1, 1, 1, 2, 3])))
                .collect();
        }
        match self.rng.u32(..8) {
            0..3 => (0..self.rng.usize(1..4)).map(|_| self.pick(&WORDS)).collect::<Vec<_>>().join(" "),
            3 => self.quoted().unwrap_or_default().into(),
            _ => {
                let alphabet = self.pick(&ALPHABETS).as_bytes();
                (0..self.rng.usize(1..12)).map(|_| char::from(self.pick(alphabet))).collect()
            }
        }
    }

    /// A short string that the program holds.
    fn quoted(&mut self) -> Option<&str> {
        self.rng.choice(&self.vocabulary.fragments).map(|text| text.as_str())
    }

    fn fragment(&mut self) -> String {
        match self.rng.u32(..8) {
            0 | 1 => self.pick(&WORDS).into(),
            2 | 3 => self.quoted().unwrap_or(" ").into(),
            4 => self.rng.char(' '..='~').into(),
            _ => self.pick(&AWKWARD).into(),
        }
    }

    /// It may still fail the pattern, since word boundaries are not aimed for.
    pub(super) fn matching(&mut self, pattern: &str, limits: &Limits) -> Option<String> {
        if !self.patterns.0.contains_key(pattern) {
            self.patterns.0.insert(pattern.into(), regex_syntax::parse(pattern).ok().map(Rc::new));
        }
        let tree = self.patterns.0[pattern].clone()?;
        let (mut text, each) = (String::new(), self.pick(&[1, 4, 4, 10]));
        self.spell(&tree, &mut Stretch { each, owed: 0 }, &mut text);
        if !(limits.shortest..=limits.longest).contains(&text.chars().count()) {
            let wanted = limits.longest.min(limits.shortest + self.rng.usize(..8));
            let owed = wanted.saturating_sub(tree.properties().minimum_len()?);
            text.clear();
            self.spell(&tree, &mut Stretch { each: 0, owed }, &mut text);
        }
        Some(text)
    }

    fn spell(&mut self, tree: &Hir, stretch: &mut Stretch, out: &mut String) {
        match tree.kind() {
            HirKind::Literal(literal) => out.push_str(&String::from_utf8_lossy(&literal.0)),
            HirKind::Class(class) => out.extend(self.member(class)),
            HirKind::Repetition(repeat) => self.repeat(repeat, stretch, out),
            HirKind::Alternation(branches) => {
                let branch = &branches[self.rng.usize(..branches.len())];
                self.spell(branch, stretch, out);
            }
            kind => kind.subs().iter().for_each(|part| self.spell(part, stretch, out)),
        }
    }

    fn repeat(&mut self, repeat: &Repetition, stretch: &mut Stretch, out: &mut String) {
        let most = repeat.max.unwrap_or(u32::MAX);
        // Repeats within repeats multiply, so a text that is long already gets no more by chance.
        let spare = if out.len() < 200 { stretch.each } else { 0 };
        let count = self.rng.u32(repeat.min..=most.min(repeat.min.saturating_add(spare)));
        (0..count).for_each(|_| self.spell(&repeat.sub, stretch, out));
        for _ in count..most {
            if stretch.owed == 0 {
                break;
            }
            let start = out.len();
            self.spell(&repeat.sub, &mut Stretch { each: 0, owed: 0 }, out);
            stretch.owed = stretch.owed.saturating_sub(out[start..].chars().count().max(1));
        }
    }

    fn member(&mut self, class: &Class) -> Option<char> {
        let class = match class {
            Class::Unicode(class) => class,
            Class::Bytes(class) => &class.to_unicode_class()?,
        };
        let ranges = class.ranges();
        if !(self.is_wild && self.one_in(4)) {
            let low = ranges.iter().take_while(|range| range.start() <= '~');
            let mut plain: Vec<char> =
                low.flat_map(|range| range.start().max(' ')..=range.end().min('~')).collect();
            if !self.is_wild && plain.len() > 70 {
                plain.retain(char::is_ascii_alphanumeric);
            }
            if let Some(letter) = self.rng.choice(plain) {
                return Some(letter);
            }
        }
        self.rng.choice(ranges).map(|range| self.rng.char(range.start()..=range.end()))
    }
}
