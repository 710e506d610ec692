//! Walks an answer, and sorts what it holds into prose, reasoning, candidates and other data.

use std::ops::Range;

use super::choose::{Candidate, Judge, choose};
use super::flaw::{Flaw, Why};
use super::guide::{Guide, Target};
use super::prose::{self, Reasoning, Setting};
use super::reader::{Reader, strict_value};
use super::strings::Quote;
use super::trivia::{LEFT_OUT, comment_length, is_space, stands_for_data};
use super::{Document, lone, strict_string};
use crate::FixKind;
use crate::outcome::Fixes;
use crate::tape::{Item, Kind, Tape};

/// How many times a value may have been encoded as a string.
const MAX_ENCODINGS: usize = 3;

const AFTER_ROOT: Why = Why::Said("the value has closed, but more of it follows; a bracket is misplaced");

/// Finds the one value in a text.
pub(crate) fn locate<'t>(text: &'t str, target: Target, judge: &mut Judge) -> Result<Document<'t>, Flaw> {
    Scanner::new(text, target, 0).run(judge)
}

struct Scanner<'t, 'g> {
    reader: Reader<'t, 'g>,
    text: &'t str,
    target: Target<'g>,
    encodings: usize,
    found: Found<'t>,
    /// Fixes that concern the text around the value.
    fixes: Fixes,
}

/// What has been seen since the reasoning ended.
#[derive(Default)]
struct Found<'t> {
    candidates: Vec<Candidate<'t>>,
    /// Data with none of the type's keys: the answer, if there is no better one.
    other: Option<Candidate<'t>>,
    /// Something that no choice of candidate can mend.
    flaw: Option<Flaw>,
    /// The reasoning blocks, and other data that has its lines to itself.
    hidden: Vec<Range<usize>>,
    /// Brackets that the prose has opened.
    open: usize,
    prose_at: Option<usize>,
}

impl<'t, 'g> Scanner<'t, 'g> {
    fn new(text: &'t str, target: Target<'g>, encodings: usize) -> Scanner<'t, 'g> {
        let mut reader = Reader::new(text, target);
        reader.tape.0.reserve((text.len() / 8).min(256) + 8);
        Scanner { reader, text, target, encodings, found: Found::default(), fixes: Fixes::default() }
    }

    fn run(mut self, judge: &mut Judge) -> Result<Document<'t>, Flaw> {
        let text = self.text;
        let mut document = match self.whole_scalar() {
            Some(tape) => Document::new(tape),
            None => {
                self.check_opening_quote()?;
                self.walk(judge)?;
                self.conclude(judge)?
            }
        };
        self.target.unwrap(&mut document);
        if document.item().kind() == Kind::String && self.target.is_structured() {
            let (inner, span) = (document.item().text(), document.item().span());
            let is_data = inner.trim_start().starts_with(['{', '[']);
            match self.decode(inner, &span, judge) {
                Ok(decoded) => {
                    document.fixes.extend(decoded.fixes);
                    (document.tape, document.root) = (decoded.tape, decoded.root);
                }
                Err(flaw) if is_data => return Err(flaw),
                Err(_) => {}
            }
        }
        if !text.starts_with(['{', '[', ' ', '\n', '\r', '\t']) && text.starts_with(is_space) {
            self.fixes.add(FixKind::Spacing, 0);
        }
        document.fixes.extend(self.fixes);
        Ok(document)
    }

    /// A text that is one valid JSON string, number or literal.
    fn whole_scalar(&self) -> Option<Tape<'t>> {
        let rest = self.text.trim_start_matches(is_space);
        if !rest.starts_with(|first: char| first.is_ascii_digit() || "\"-tfn".contains(first)) {
            return None;
        }
        let tape = strict_value(self.text, self.text.len() - rest.len(), 0)?;
        self.text[tape.root().span().end..].trim_start_matches(is_space).is_empty().then_some(tape)
    }

    /// Nothing inside a string that was cut off is a value.
    fn check_opening_quote(&self) -> Result<(), Flaw> {
        match self.text.trim_start_matches(is_space).strip_prefix('"') {
            Some(rest) if Quote::Double.next_closer(rest, 0).is_none() => {
                Err(Flaw::at(self.text.trim_end().len(), Why::CutOff("the string's closing quote")))
            }
            _ => Ok(()),
        }
    }

    fn conclude(&mut self, judge: &mut Judge) -> Result<Document<'t>, Flaw> {
        let Found { candidates, other, flaw, hidden, prose_at, .. } = std::mem::take(&mut self.found);
        if let Some(flaw) = flaw {
            return Err(flaw);
        }
        if candidates.is_empty() && (other.is_none() || !self.target.is_structured()) {
            match lone::read(self.text, &hidden, self.target)? {
                Ok(document) => return Ok(document),
                Err(lines) if other.is_none() => return lone::no_value(self.text, &lines, self.target),
                Err(_) => {}
            }
        }
        if prose::ends_in_open_fence(self.text) {
            return Err(Flaw::at(self.text.trim_end().len(), Why::CutOff("another value in this fence")));
        }
        prose_at.into_iter().for_each(|at| self.fixes.add(FixKind::Surroundings, at));
        choose(
            if candidates.is_empty() { other.into_iter().collect() } else { candidates },
            self.target,
            judge,
        )
    }

    fn walk(&mut self, judge: &mut Judge) -> Result<(), Flaw> {
        let bytes = self.text.as_bytes();
        let mut at = 0;
        while at < bytes.len() {
            let is_mark = |byte: &u8| matches!(byte, b'{' | b'[' | b'(' | b')' | b'}' | b']' | b'<');
            let mark = bytes[at..].iter().position(is_mark).map_or(bytes.len(), |mark| at + mark);
            if self.found.prose_at.is_none() {
                self.found.prose_at =
                    self.text[at..mark].find(|letter| !is_space(letter)).map(|word| at + word);
            }
            let reasoning =
                matches!(bytes.get(mark), Some(b'<' | b'[')).then(|| prose::reasoning_at(self.text, mark));
            at = match (bytes.get(mark), reasoning.flatten()) {
                (None, _) => break,
                (_, Some(reasoning)) => self.skip_reasoning(mark, reasoning),
                (Some(b'{' | b'['), _) => self.bracket(mark, judge)?,
                (Some(byte), _) => self.punctuation(mark, *byte),
            };
        }
        Ok(())
    }

    fn skip_reasoning(&mut self, start: usize, reasoning: Reasoning) -> usize {
        self.fixes.add(FixKind::Reasoning, start);
        let hidden = match reasoning {
            Reasoning::Block(end) => start..end,
            Reasoning::Close(end) => {
                self.found = Found::default();
                0..end
            }
            Reasoning::Unclosed => {
                if self.found.candidates.is_empty() || self.text[start..].contains('{') {
                    self.refuse(Flaw::at(
                        start,
                        Why::Said("the text is cut off inside this block of reasoning"),
                    ));
                }
                start..self.text.len()
            }
        };
        self.found.hidden.push(hidden.clone());
        hidden.end
    }

    fn refuse(&mut self, flaw: Flaw) {
        self.found.flaw.get_or_insert(flaw);
    }

    /// A mark in prose. A bracket that closes nothing, after a candidate, shows that the candidate ended too soon.
    fn punctuation(&mut self, at: usize, byte: u8) -> usize {
        self.found.prose_at.get_or_insert(at);

        match byte {
            b'<' => {}
            b'{' | b'[' | b'(' => self.found.open += 1,
            _ if self.found.open > 0 => self.found.open -= 1,
            b'}' | b']' if !self.found.candidates.is_empty() && !prose::is_mentioned(self.text, at) => {
                self.refuse(Flaw::at(at, AFTER_ROOT))
            }
            _ => {}
        }
        at + 1
    }

    /// Deals with whatever opens at `start`, and says where the prose goes on.
    fn bracket(&mut self, start: usize, judge: &mut Judge) -> Result<usize, Flaw> {
        if let Some(end) = self.encoded(start, judge)? {
            return Ok(end);
        }
        if let Err(flaw) = self.reader.read_at(start) {
            return if flaw.is_fatal() { Err(flaw) } else { self.broken(start, flaw) };
        }
        let span = start..self.reader.at;
        let flaw = self.reader.flaw.take();
        if self.is_candidate(&span) {
            let end = self.check_neighbours(&span);
            let candidate = self.take(span, flaw);
            self.found.candidates.push(candidate);
            return Ok(end);
        }
        self.set_aside(span.clone(), flaw);
        Ok(span.end)
    }

    /// Brackets in a sentence are prose unless they hold an object with the type's keys.
    fn is_candidate(&self, span: &Range<usize>) -> bool {
        let (item, guide) = (self.reader.tape.root(), self.target.guide);
        if self.target.is_claimed_by(item) {
            return true;
        }
        let fits = match item.kind() {
            Kind::Array => guide.is_sequence() || matches!(guide, Guide::Any),
            _ => {
                item.nodes().len() == 1 && matches!(guide, Guide::Fields(_) | Guide::Entries(_) | Guide::Any)
            }
        };
        let is_word =
            |child: Item| matches!(child.kind(), Kind::String | Kind::Unreadable) && !self.is_quoted(child);
        let (count, first) = (item.children().count(), item.children().next());
        fits && match prose::setting(self.text, span) {
            Setting::Alone => {
                count != 1
                    || !first.is_some_and(is_word)
                    || self.is_everything(span) && self.reader.flaw.is_none()
            }
            Setting::AfterColon => {
                let holds_objects =
                    matches!(guide.item(self.target.types, 0), Guide::Fields(_) | Guide::Entries(_));
                !holds_objects
                    && (count > 1 || first.is_some_and(|first| first.is_container() || self.is_quoted(first)))
            }
            Setting::InSentence => false,
        }
    }

    fn is_everything(&self, span: &Range<usize>) -> bool {
        let variant = |first: Item| self.target.guide.item(self.target.types, 0).declares(first.text());
        self.reader.tape.root().children().all(variant)
            && self.text[span.end..].trim_start().trim_start_matches('`').trim_start().is_empty()
    }

    fn is_quoted(&self, item: Item) -> bool {
        Quote::at(self.text, item.span().start).is_some()
    }

    /// Keeps data without the type's keys in case nothing better comes, so that its defects can be named.
    fn set_aside(&mut self, span: Range<usize>, flaw: Option<Flaw>) {
        self.found.prose_at.get_or_insert(span.start);
        let item = self.reader.tape.root();
        let first = item.children().next();
        let is_data = match item.kind() {
            Kind::Object => {
                first.is_some_and(|key| self.is_quoted(key))
                    || item.members().any(|(_, value)| self.target.is_claimed_by(value))
                    || prose::setting(self.text, &span) == Setting::Alone
            }
            _ => {
                let is_value = |first: Item| {
                    !matches!(first.kind(), Kind::String | Kind::Unreadable) || self.is_quoted(first)
                };
                first.is_none_or(is_value) && prose::setting(self.text, &span) == Setting::Alone
            }
        };
        if is_data && prose::setting(self.text, &span) != Setting::InSentence {
            self.found.hidden.push(span.clone());
        }
        if is_data && self.found.other.as_ref().is_none_or(|other| other.is_schema(self.target)) {
            self.found.other = Some(self.take(span, flaw));
        }
    }

    fn take(&mut self, span: Range<usize>, flaw: Option<Flaw>) -> Candidate<'t> {
        let (tape, fixes) = (std::mem::take(&mut self.reader.tape), std::mem::take(&mut self.reader.fixes));
        Candidate { document: Document { tape, root: 0, fixes }, span, flaw }
    }

    /// Something that opens at `start` and cannot be read to its end. Nothing inside broken data is a candidate.
    fn broken(&mut self, start: usize, flaw: Flaw) -> Result<usize, Flaw> {
        let reached = self.reader.at;
        let starts_as_data = self.starts_as_data(start, &flaw);
        if !starts_as_data && !self.starts_with_name(start) {
            return Ok(self.punctuation(start, b'{'));
        }
        let end = prose::balanced_end(self.text, start);
        self.reader.spend(end.unwrap_or(self.text.len()) - start)?;
        let flaw = self.reader.flaw.take().filter(|_| !matches!(flaw.why, Why::CutOff(_))).unwrap_or(flaw);
        let close = prose::next_reasoning_close(&self.text[..end.unwrap_or(self.text.len())], start);
        let Some(end) = end.filter(|_| close.is_none()) else {
            self.refuse(flaw);
            return Ok(close.unwrap_or(self.text.len()));
        };
        if !starts_as_data && !self.text[start + 1..end].contains(['{', '[', ':', '=']) {
            // A list of names, such as `{name, age}`.
            return Ok(self.punctuation(start, b'{'));
        }
        let is_rival = self.target.is_claimed_by(self.reader.tape.root())
            || self.mentions_key(start..end)
            || self.is_candidate(&(start..end));
        let candidate = self.take(start..end, Some(flaw));
        if is_rival {
            self.found.candidates.push(candidate);
        } else {
            self.found.hidden.push(start..end);
            self.found.other.get_or_insert(candidate);
        }
        Ok(if self.text[end..reached.max(end)].contains('\n') { end } else { end.max(reached) })
    }

    /// Whether what was read before the flaw is more like data than like a sentence.
    fn starts_as_data(&self, start: usize, flaw: &Flaw) -> bool {
        let (tape, item) = (&self.reader.tape, self.reader.tape.root());
        let has_member =
            (0..tape.0.len()).any(|node| tape.0[node].kind == Kind::Object && tape.0[node].size > 1);
        let is_cut_off = matches!(flaw.why, Why::CutOff(_));
        let begins_line = || prose::setting_before(self.text, start) != Setting::InSentence;
        let Some(first) = item.children().next() else {
            let rest = self.text[start + 1..].trim_start();
            let starts_string = Quote::at(rest, 0).is_some();
            return match item.kind() {
                Kind::Object => is_cut_off && (rest.is_empty() || starts_string),
                _ => begins_line() && (starts_string || is_cut_off && rest.is_empty()),
            };
        };
        let is_word = matches!(first.kind(), Kind::String | Kind::Unreadable) && !self.is_quoted(first);
        match item.kind() {
            Kind::Object => {
                !is_word
                    || self.target.guide.admits(first.text())
                    || self.target.is_wrapper(first.text())
                    || item.nodes().len() > 3
                    || begins_line()
            }
            _ => {
                has_member
                    || !is_word
                        && (is_cut_off || begins_line() || self.text[start..self.reader.at].contains('\n'))
            }
        }
    }

    /// Whether an object starts with something in quotes, or with one of the type's keys.
    fn starts_with_name(&self, start: usize) -> bool {
        let Some(rest) = self.text[start..].strip_prefix('{').map(str::trim_start) else { return false };
        let word =
            rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default();
        Quote::at(rest, 0).is_some() || self.target.guide.declares(word)
    }

    fn mentions_key(&self, span: Range<usize>) -> bool {
        let guide = self.target.guide;
        let is_key = |word: &str| {
            guide.declares(word) || guide.is_sequence() && guide.item(self.target.types, 0).declares(word)
        };
        self.text[span].split(['"', '\'']).skip(1).any(is_key)
    }

    /// Refuses a candidate that is only a part of the value. Says where the prose after it starts.
    fn check_neighbours(&mut self, span: &Range<usize>) -> usize {
        let text = self.text;
        let rest = text[span.end..]
            .trim_start_matches(|letter| is_space(letter) || matches!(letter, ',' | '}' | ']'));
        let next = text.len() - rest.len();
        let gap = &text[span.end..next];
        let (has_comma, closers) = (gap.contains(','), gap.matches(['}', ']']).count());
        let has_stray = closers > self.found.open;
        self.found.open = self.found.open.saturating_sub(closers);
        if has_comma || closers > 0 {
            self.found.prose_at.get_or_insert(span.end);
        }

        let before = text[..span.start].trim_end();
        let key = before.strip_suffix(':').and_then(|key| key.trim_end().strip_suffix('"'));
        let is_field =
            key.and_then(|key| key.rsplit_once('"')).is_some_and(|(_, key)| self.target.guide.declares(key));
        if is_field || has_stray && (key.is_some() || before.ends_with(',')) {
            self.refuse(Flaw::at(
                span.start,
                Why::Said("this is part of a value whose opening bracket is missing"),
            ));
        }

        let guide = self.target.guide;
        let is_array = self.reader.tape.root().kind() == Kind::Array;
        let is_member = self.reader.key_ahead(next).is_some_and(|key| {
            let is_given =
                || self.reader.tape.root().members().any(|(name, _)| crate::loose_eq(name.text(), key.name));
            has_comma && (key.quoted || guide.admits(key.name))
                || guide.declares(key.name)
                    && (key.quoted || !is_given() && !key.name.starts_with(char::is_uppercase))
        });
        let is_item =
            is_array && rest.starts_with(|first: char| first.is_ascii_digit() || "{[-".contains(first));
        if is_member || has_comma && (is_item || rest.starts_with(['"', '\''])) {
            self.refuse(Flaw::at(next, AFTER_ROOT));
        }
        let comment = comment_length(rest, true)
            .filter(|_| !rest.starts_with('#') || !gap.contains('\n'))
            .map(|length| &rest[..length]);
        self.reader.fuel -= comment.map_or(0, str::len) as isize;
        let dots = ["...", "…"].into_iter().find(|dots| (is_array || has_comma) && rest.starts_with(dots));
        if let Some(remark) = comment.filter(|comment| stands_for_data(comment)).or(dots) {
            self.refuse(Flaw::new(next..next + remark.len(), LEFT_OUT));
        }
        next
    }

    /// A value whose quotes are escaped, as in `"{\"age\": 3}"`, with or without the outer pair.
    fn encoded(&mut self, start: usize, judge: &mut Judge) -> Result<Option<usize>, Flaw> {
        let text = self.text;
        let lead = text.as_bytes()[start..].iter().take(64).position(|byte| !b"{[ \\nrt".contains(byte));
        if !lead.is_some_and(|lead| text.as_bytes()[..=start + lead].ends_with(b"\\\"")) {
            return Ok(None);
        }
        let is_quoted = text[..start].ends_with('"');
        let line = text[start..].lines().next().unwrap_or_default();
        self.reader.spend(line.len())?;
        let (inner, end) = if is_quoted {
            strict_string(text, start).unzip()
        } else {
            let line = &line[..line.rfind(['}', ']']).map_or(0, |last| last + 1)];
            let whole = strict_string(&format!("{line}\""), 0).filter(|(_, end)| *end > line.len().max(1));
            whole.map(|(inner, _)| (inner, start + line.len())).unzip()
        };
        let (Some(inner), Some(end)) = (inner, end) else {
            self.refuse(Flaw::at(
                start,
                Why::Said("this JSON is written inside a string that is cut off or damaged"),
            ));
            return Ok(Some(start + line.len()));
        };
        let span = start..end;
        let candidate = match self.decode(&inner, &span, judge) {
            Ok(document) => Candidate { document, span, flaw: None },
            Err(flaw) => Candidate { document: Document::default(), span, flaw: Some(flaw) },
        };
        self.found.candidates.push(candidate);
        Ok(Some(end))
    }

    /// Reads the text of a string, which lies at `span`, as an answer of its own.
    fn decode(&self, inner: &str, span: &Range<usize>, judge: &mut Judge) -> Result<Document<'static>, Flaw> {
        if self.encodings == MAX_ENCODINGS {
            return Err(Flaw::new(
                span.clone(),
                Why::Said("the value is encoded as a string too many times"),
            ));
        }
        let inside = |flaw: Flaw| {
            Flaw::new(span.clone(), Why::Message(format!("inside this string, {}", flaw.message(inner))))
        };
        let Document { tape, root, mut fixes } =
            Scanner::new(inner, self.target, self.encodings + 1).run(judge).map_err(inside)?;
        fixes.0.iter_mut().for_each(|fix| fix.at = span.start);
        fixes.add(FixKind::DoubleEncoded, span.start);
        Ok(Document { tape: tape.relocated(span), root, fixes })
    }
}
