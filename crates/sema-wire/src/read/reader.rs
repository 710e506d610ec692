//! Reads one value, mending what has a single reading.

use std::collections::BTreeSet;

use sema_schema::Types;
use sema_value::deeper;

use super::flaw::{Flaw, Why};
use super::guide::{Guide, Target};
use super::strings::Quote;
use crate::FixKind;
use crate::outcome::Fixes;
use crate::tape::{Kind, Tape};

pub(super) struct Reader<'t, 'g> {
    pub text: &'t str,
    pub at: usize,
    pub target: Target<'g>,
    pub tape: Tape<'t>,
    pub fixes: Fixes,
    /// The first flaw that reading could go on after, such as a placeholder.
    pub flaw: Option<Flaw>,
    /// How many more bytes may be looked at a second time.
    pub fuel: isize,
    /// The levels around the value that is being read.
    depth: usize,
}

/// An open container.
pub(super) struct Frame<'f, 'g> {
    pub close: u8,
    pub guide: Guide<'g>,
    /// Its node on the tape.
    pub node: usize,
    pub parent: Option<&'f Frame<'f, 'g>>,
}

impl Frame<'_, '_> {
    pub fn is_object(&self) -> bool {
        self.close == b'}'
    }

    fn expected_next(&self) -> &'static str {
        match self.close {
            b'}' => "`,` or `}`",
            b']' => "`,` or `]`",
            _ => "`,` or `)`",
        }
    }
}

/// The valid JSON value at `start`, inside `depth` containers.
pub(crate) fn strict_value(text: &str, start: usize, depth: usize) -> Option<Tape<'_>> {
    let types = Types::default();
    let mut reader = Reader::new(text, Target::with_keys(&types, &[]));
    (reader.at, reader.depth) = (start, depth);
    reader.value(Guide::Any, None).ok()?;
    (reader.flaw.is_none() && reader.fixes.0.is_empty()).then_some(reader.tape)
}

/// A text that is valid JSON and nothing else.
pub(crate) fn strict_document(text: &str) -> Result<Tape<'_>, Flaw> {
    let types = Types::default();
    let mut reader = Reader::new(text, Target::with_keys(&types, &[]));
    reader.at = text.len() - text.trim_start_matches('\u{feff}').len();
    reader.skip_trivia(true)?;
    reader.value(Guide::Any, None)?;
    reader.skip_trivia(false)?;
    match (reader.flaw.take(), reader.fixes.0.first()) {
        (Some(flaw), _) => Err(flaw),
        (_, Some(fix)) => Err(Flaw::at(fix.at, Why::Token("is not valid JSON here"))),
        _ if reader.at < text.len() => Err(reader.expected("the end of the text")),
        _ => Ok(reader.tape),
    }
}

impl<'t, 'g> Reader<'t, 'g> {
    pub fn new(text: &'t str, target: Target<'g>) -> Reader<'t, 'g> {
        let fuel = 16 * text.len() as isize + 4096;
        Reader {
            text,
            at: 0,
            target,
            tape: Tape::default(),
            fixes: Fixes::default(),
            flaw: None,
            fuel,
            depth: 0,
        }
    }

    /// Reads the value at `start` onto an empty tape. After a flaw, the tape holds what came before it.
    pub fn read_at(&mut self, start: usize) -> Result<(), Flaw> {
        self.tape.0.clear();
        self.fixes.0.clear();
        (self.at, self.flaw) = (start, None);
        let outcome = self.value(self.target.guide, None);
        self.spend(self.at - start)?;
        outcome
    }

    #[inline]
    pub fn byte(&self, at: usize) -> Option<u8> {
        self.text.as_bytes().get(at).copied()
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), Flaw> {
        self.fuel -= bytes as isize;
        if self.fuel < 0 { Err(Flaw::at(self.at, Why::OutOfFuel)) } else { Ok(()) }
    }

    pub fn expected(&self, tokens: &'static str) -> Flaw {
        if self.ends_document(self.at) {
            let end = self.text[..self.at].trim_end().len();
            return Flaw::at(end, Why::CutOff(tokens));
        }
        Flaw::at(self.at, Why::Expected(tokens))
    }

    /// Whether the text ends here, or the fence or tag around the value does.
    pub fn ends_document(&self, at: usize) -> bool {
        matches!(self.text.as_bytes()[at..], [] | [b'`', b'`', b'`', ..] | [b'<', b'/' | b'|', ..])
    }

    fn value(&mut self, guide: Guide<'g>, parent: Option<&Frame<'_, 'g>>) -> Result<(), Flaw> {
        match self.byte(self.at) {
            Some(b'{') => self.container(Kind::Object, b'}', guide, parent),
            Some(b'[') => self.container(Kind::Array, b']', guide, parent),
            Some(b'(') if guide.is_sequence() => {
                self.fixes.add(FixKind::Literal, self.at);
                self.container(Kind::Array, b')', guide, parent)
            }
            _ if self.ends_document(self.at) => Err(self.expected("a value")),
            _ => match Quote::at(self.text, self.at) {
                Some(quote) => self.string(quote, parent),
                None => self.bare(guide, parent),
            },
        }
    }

    fn container(
        &mut self,
        kind: Kind,
        close: u8,
        guide: Guide<'g>,
        parent: Option<&Frame<'_, 'g>>,
    ) -> Result<(), Flaw> {
        if self.depth == crate::MAX_DEPTH {
            return Err(Flaw::at(self.at, Why::TooDeep));
        }
        let frame = Frame { close, guide, node: self.tape.open(kind, self.at), parent };
        self.at += 1;
        self.depth += 1;
        let outcome = deeper(|| self.entries(&frame));
        self.depth -= 1;
        self.tape.close(frame.node, self.at);
        outcome
    }

    /// The items or members of a container, and its closing bracket.
    fn entries(&mut self, frame: &Frame<'_, 'g>) -> Result<(), Flaw> {
        let mut last = None;
        for index in 0.. {
            let end_of_last = self.at;
            let (commas, last_comma) = self.separators(frame)?;
            let is_closed = self.byte(self.at) == Some(frame.close);
            if commas > usize::from(index > 0 && !is_closed) {
                self.fixes.add(FixKind::ExtraComma, last_comma);
            }
            if is_closed {
                self.at += 1;
                break;
            }
            if let (Some(last), 0) = (last, commas) {
                if self.ends_document(self.at) && self.lacks_only_brace(frame, last) {
                    self.at = end_of_last;
                    self.fixes.add(FixKind::MissingBrace, self.at);
                    break;
                }
                if !self.lacks_only_comma(frame, last, end_of_last) {
                    return Err(self.expected(frame.expected_next()));
                }
                self.fixes.add(FixKind::MissingComma, end_of_last);
            }
            let guide =
                if frame.is_object() { self.key(frame)? } else { frame.guide.item(self.target.types, index) };
            last = Some(self.tape.0.len());
            self.value(guide, Some(frame))?;
        }
        Ok(())
    }

    /// Skips to the next entry or the closing bracket. Gives the number of commas and the place of the last.
    #[inline]
    fn separators(&mut self, frame: &Frame) -> Result<(usize, usize), Flaw> {
        let (mut commas, mut last) = (0, self.at);
        loop {
            self.skip_trivia(!frame.is_object())?;
            let Some(width) = self.mark(self.at, b',', "，") else { return Ok((commas, last)) };
            if width > 1 {
                self.fixes.add(FixKind::Punctuation, self.at);
            }
            (commas, last) = (commas + 1, self.at);
            self.at += width;
        }
    }

    /// The width of a comma or colon here, which may be written full-width.
    #[inline]
    pub fn mark(&self, at: usize, narrow: u8, wide: &str) -> Option<usize> {
        match self.byte(at)? {
            byte if byte == narrow => Some(1),
            0xef => self.text[at..].starts_with(wide).then_some(wide.len()),
            _ => None,
        }
    }

    /// Reads a key and its colon, and gives the guide to its value.
    fn key(&mut self, frame: &Frame<'_, 'g>) -> Result<Guide<'g>, Flaw> {
        let start = self.at;
        let key = match Quote::at(self.text, start).filter(|_| !self.ends_document(start)) {
            Some(quote) => self.quoted_key(quote)?,
            None => self.bare_key()?.into(),
        };
        let end = self.at;
        self.skip_trivia(false)?;
        let width = self.mark(self.at, b':', "：").ok_or_else(|| self.expected("`:`"))?;
        if width > 1 {
            self.fixes.add(FixKind::Punctuation, self.at);
        }
        self.at += width;
        let guide = match frame.guide.member(self.target.types, &key) {
            Guide::Any if self.depth <= 2 && self.target.is_wrapper(&key) => self.target.guide,
            guide => guide,
        };
        self.tape.push(Kind::String, key, start..end);
        self.skip_trivia(true)?;
        Ok(guide)
    }

    /// Whether an entry starts here that cannot be the rest of the one before it.
    fn lacks_only_comma(&self, frame: &Frame, last: usize, end_of_last: usize) -> bool {
        let gap = &self.text[end_of_last..self.at];
        match self.byte(self.at) {
            _ if self.ends_document(self.at) => false,
            Some(b'}' | b']' | b')' | b':' | b';') => false,
            _ if frame.is_object() || gap.contains('\n') => true,
            Some(b'{' | b'[') => self.text[..end_of_last].ends_with(['}', ']', '"', '\'']),
            _ => {
                let is_bare = self.tape.0[last].kind != Kind::String && self.tape.0[last].size == 1;
                !gap.is_empty() && (is_bare || Quote::at(self.text, self.at).is_some())
            }
        }
    }

    /// Whether an object that ends here can have lost nothing but its brace: it is the root, every field is
    /// there, and the last value is closed.
    fn lacks_only_brace(&self, frame: &Frame, last: usize) -> bool {
        if frame.parent.is_some() || !frame.is_object() {
            return false;
        }
        let mut keys = Vec::new();
        let mut node = frame.node + 1;
        while node < last {
            keys.push(&*self.tape.0[node].text);
            node += 1 + self.tape.0[node + 1].size as usize;
        }
        let is_complete = match (frame.guide, &keys[..]) {
            (_, [key]) if self.target.is_wrapper(key) && !matches!(frame.guide, Guide::Entries(_)) => true,
            (Guide::Choice { .. }, [key]) => frame.guide.declares(key),
            (Guide::Fields(fields), _) => {
                let given: BTreeSet<usize> = keys.iter().filter_map(|key| fields.find(key)).collect();
                given.len() == fields.len()
            }
            _ => false,
        };
        is_complete && self.is_closed(last)
    }

    fn is_closed(&self, node: usize) -> bool {
        let value = self.tape.item(node);
        let (span, is_fenced) = (value.span(), self.at < self.text.len());
        let was_mended = |kind| self.fixes.0.iter().any(|fix| fix.kind == kind);
        match value.kind() {
            Kind::Array | Kind::Object | Kind::True | Kind::False => true,
            // A word or a number is whole only if the writer went on to close a fence.
            Kind::Null => is_fenced || !was_mended(FixKind::UnquotedValue),
            Kind::String if Quote::at(self.text, span.start).is_some() => {
                // Its last quote may have been meant to open a quotation.
                is_fenced
                    || !(was_mended(FixKind::InnerQuote) || value.text().ends_with([' ', '(', '[', '{', '=']))
            }
            _ => is_fenced,
        }
    }
}
