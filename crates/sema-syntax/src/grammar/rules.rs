//! The types and small parsers that the whole grammar is built from.

use std::ops::Range;

use chumsky::input::MapExtra;
use chumsky::inspector::SimpleState;
use chumsky::prelude::*;
use chumsky::primitive::select;

use super::{Problem, Thing, Wanted};
use crate::ast::{Name, Path};
use crate::lexer::{Kind, outside_brackets};
use crate::{Diagnostic, Span};

pub(crate) type Input<'t> = &'t [Kind];
pub(crate) type Extra<'t> = extra::Full<Problem, SimpleState<State<'t>>, ()>;
pub(crate) type Rule<'t, T> = Boxed<'t, 't, Input<'t>, T, Extra<'t>>;

/// A rule for a line that opens a block. With its value comes the number of tokens after the colon.
pub(crate) type Header<'t, T> = Rule<'t, (T, usize)>;

/// What a rule has just read.
pub(super) type Read<'t, 'a> = MapExtra<'t, 'a, Input<'t>, Extra<'t>>;

/// Any parser of the grammar, before it is boxed into a [`Rule`].
pub(super) trait Part<'t, T>: Parser<'t, Input<'t>, T, Extra<'t>> + Clone + 't {}

impl<'t, T, P: Parser<'t, Input<'t>, T, Extra<'t>> + Clone + 't> Part<'t, T> for P {}

pub(crate) struct State<'t> {
    pub text: &'t str,
    /// The spans of the tokens being parsed, from the start of the file.
    pub spans: &'t [Span],
    /// Where the spans of the tree count from.
    pub anchor: u32,
    /// Where a word that could be a name was read as a keyword.
    pub keywords: Vec<u32>,
}

impl<'t> State<'t> {
    fn span(&self, tokens: Range<usize>) -> Span {
        let end = self.spans[tokens.end.max(1) - 1].end;
        let start = if tokens.is_empty() { end } else { self.spans[tokens.start].start };
        Span::new(start - self.anchor, end - self.anchor)
    }

    pub fn source(&self, span: Span) -> &'t str {
        &self.text[span.shifted(self.anchor).range()]
    }
}

pub(super) trait Place<'t> {
    /// The span of what was read, counted from the anchor.
    fn here(&mut self) -> Span;
    fn text(&mut self) -> &'t str;
    fn report(&mut self, diagnostic: Diagnostic);
}

impl<'t> Place<'t> for Read<'t, '_> {
    fn here(&mut self) -> Span {
        let tokens = self.span().into_range();
        self.state().span(tokens)
    }

    fn text(&mut self) -> &'t str {
        let span = self.here();
        self.state().source(span)
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.emit(Problem::Known(Box::new(diagnostic)));
    }
}

/// One token that `read` gives a meaning. An error does not list it among what was expected.
pub(super) fn token<'t, T: 't>(read: impl Fn(Kind) -> Option<T> + Clone + 't) -> impl Part<'t, T> {
    select(move |kind, _: &mut Read<'t, '_>| read(kind))
}

/// A token that may come next, and that an error does not list.
pub(super) fn maybe<'t>(wanted: Kind) -> impl Part<'t, ()> {
    token(move |kind| (kind == wanted).then_some(()))
}

/// A word that could be a name, as a keyword.
pub(super) fn word<'t>(wanted: Kind) -> impl Part<'t, Span> {
    select(move |kind, read: &mut Read<'t, '_>| {
        (kind == wanted).then(|| {
            let span = read.here();
            let state = &mut read.state().0;
            state.keywords.push(span.start + state.anchor);
            span
        })
    })
}

/// Reads nothing, and succeeds if the tokens that are left pass the test.
pub(super) fn ahead<'t>(test: fn(&[Kind]) -> bool) -> impl Part<'t, ()> {
    custom::<_, Input<'t>, (), Extra<'t>>(move |input| {
        let cursor = input.cursor();
        match test(input.slice_from(&cursor..)) {
            true => Ok(()),
            false => Err(Problem::Stuck { at: *cursor.inner(), wanted: Wanted::default() }),
        }
    })
}

/// Always fails. As a last alternative it names what the others were looking for.
pub(super) fn missing<'t, T: 't>(thing: Thing) -> impl Part<'t, T> {
    custom::<_, Input<'t>, T, Extra<'t>>(move |input| {
        Err(Problem::Stuck { at: *input.cursor().inner(), wanted: Wanted::thing(thing) })
    })
}

/// A name where something else may come instead.
pub(super) fn maybe_name<'t>() -> impl Part<'t, Name> {
    token(|kind| kind.is_name().then_some(()))
        .map_with(|(), read| Name { text: read.text().into(), span: read.here() })
}

pub(super) fn name<'t>() -> impl Part<'t, Name> {
    maybe_name().or(missing(Thing::Name))
}

/// `name =`, ahead of an argument.
pub(super) fn keyword_name<'t>() -> impl Part<'t, Name> {
    ahead(|rest| matches!(rest, [first, Kind::Eq, ..] if first.is_name() || first.is_reserved()))
        .ignore_then(name())
        .then_ignore(just(Kind::Eq))
}

pub(super) fn path<'t>() -> Rule<'t, Path> {
    let first = maybe_name().map(|name| Path { segments: vec![name] });
    let joined = first.foldl(maybe(Kind::Dot).ignore_then(name()).repeated(), |mut path, name| {
        path.segments.push(name);
        path
    });
    joined.boxed()
}

pub(super) fn required_path<'t>() -> Rule<'t, Path> {
    path().or(missing(Thing::Name)).boxed()
}

/// Any number of items between commas, with a trailing one allowed.
pub(super) fn commas<'t, T: 't>(item: Rule<'t, T>) -> Rule<'t, Vec<T>> {
    item.separated_by(just(Kind::Comma)).allow_trailing().collect().boxed()
}

/// A list in the brackets that `open` starts.
pub(super) fn list<'t, T: 't>(open: Kind, item: Rule<'t, T>) -> Rule<'t, Vec<T>> {
    commas(item).delimited_by(maybe(open), just(open.closer().unwrap_or(open))).boxed()
}

/// One item, or with a comma anywhere, what `tuple` makes of several.
pub(super) fn one_or_tuple<'t, T: 't>(item: Rule<'t, T>, tuple: fn(Vec<T>, Span) -> T) -> Rule<'t, T> {
    let more = maybe(Kind::Comma).ignore_then(commas(item.clone()));
    let joined = item.then(more.or_not()).map_with(move |(first, more), read| match more {
        None => first,
        Some(mut items) => {
            items.insert(0, first);
            tuple(items, read.here())
        }
    });
    joined.boxed()
}

/// Skips a pair of brackets and all inside, to go on after an error there.
pub(super) fn skip_brackets<'t>() -> impl Part<'t, ()> {
    custom::<_, Input<'t>, (), Extra<'t>>(|input| {
        let cursor = input.cursor();
        let rest = input.slice_from(&cursor..);
        let closer = rest.first().filter(|kind| kind.opens()).and_then(|_| outside_brackets(rest).nth(1));
        let (last, _) = closer.ok_or(Problem::Stuck { at: *cursor.inner(), wanted: Wanted::default() })?;
        (0..=last).for_each(|_| input.skip());
        Ok(())
    })
}

/// Follows `head` with the colon that opens a block. One that is missing at the end of the line is supplied.
pub(super) fn header<'t, T: 't>(head: impl Part<'t, T>) -> Header<'t, T> {
    head.then(colon()).boxed()
}

pub(super) fn colon<'t>() -> Rule<'t, usize> {
    let supplied = ahead(<[Kind]>::is_empty).map_with(|(), read| {
        let span = read.here();
        let error = Diagnostic::error("missing-colon", span, "this line opens a block, so it ends with `:`");
        read.report(error.with_remedy("add a `:`").with_fix(span, ":"));
        0
    });
    just(Kind::Colon).ignore_then(any().repeated().count()).or(supplied).boxed()
}

/// An error for something that Python has and Sema spells otherwise.
pub(super) fn respell(span: Span, message: impl Into<String>, spelling: &str) -> Diagnostic {
    Diagnostic::error("python-syntax", span, message)
        .with_remedy(format!("write `{spelling}`"))
        .with_fix(span, spelling)
}
