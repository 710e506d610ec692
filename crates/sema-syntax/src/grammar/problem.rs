//! The parsers' error type. One is made for every alternative that fails, so it holds no text.

use chumsky::DefaultExpected;
use chumsky::error::{Error, LabelError};
use chumsky::span::SimpleSpan;
use chumsky::util::MaybeRef;

use super::rules::Input;
use crate::Diagnostic;
use crate::lexer::Kind;

pub(crate) enum Problem {
    /// No rule takes the token at this index of the line.
    Stuck { at: usize, wanted: Wanted },
    /// A mistake that a rule recognized and read past.
    Known(Box<Diagnostic>),
}

/// What would have let the line go on. Tokens that only extend what came before, such as operators, are left out.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wanted {
    kinds: [u64; 2],
    pub thing: Option<Thing>,
    pub end: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Thing {
    Expression,
    Name,
    Pattern,
    Text,
    Type,
}

impl Wanted {
    pub fn thing(thing: Thing) -> Wanted {
        Wanted { thing: Some(thing), ..Wanted::default() }
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.kinds[kind as usize / 64] >> (kind as usize % 64) & 1 == 1
    }

    fn add(&mut self, expected: DefaultExpected<'_, Kind>) {
        match expected {
            DefaultExpected::Token(kind) => self.kinds[*kind as usize / 64] |= 1 << (*kind as usize % 64),
            DefaultExpected::EndOfInput => self.end = true,
            _ => {}
        }
    }
}

impl<'t> Error<'t, Input<'t>> for Problem {
    fn merge(mut self, other: Problem) -> Problem {
        if let (Problem::Stuck { wanted, .. }, Problem::Stuck { wanted: more, .. }) = (&mut self, other) {
            wanted.kinds = [wanted.kinds[0] | more.kinds[0], wanted.kinds[1] | more.kinds[1]];
            wanted.thing = wanted.thing.or(more.thing);
            wanted.end |= more.end;
        }
        self
    }
}

impl<'t> LabelError<'t, Input<'t>, DefaultExpected<'t, Kind>> for Problem {
    #[inline]
    fn expected_found<E>(expected: E, _: Option<MaybeRef<'t, Kind>>, span: SimpleSpan) -> Problem
    where
        E: IntoIterator<Item = DefaultExpected<'t, Kind>>,
    {
        let mut wanted = Wanted::default();
        expected.into_iter().for_each(|each| wanted.add(each));
        Problem::Stuck { at: span.start, wanted }
    }

    #[inline]
    fn merge_expected_found<E>(mut self, expected: E, _: Option<MaybeRef<'t, Kind>>, _: SimpleSpan) -> Problem
    where
        E: IntoIterator<Item = DefaultExpected<'t, Kind>>,
    {
        if let Problem::Stuck { wanted, .. } = &mut self {
            expected.into_iter().for_each(|each| wanted.add(each));
        }
        self
    }
}
