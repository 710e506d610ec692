//! Why a text has no single reading. Brackets in prose make many of these, so they cost nothing until shown.

use std::ops::Range;

use crate::report::shortened;
use crate::{Defect, DefectKind, Path, Stage};

#[derive(Clone, Debug)]
pub(crate) struct Flaw {
    pub span: Range<usize>,
    pub why: Why,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Why {
    /// These tokens were expected.
    Expected(&'static str),
    /// The text ends where these were expected.
    CutOff(&'static str),
    /// What is wrong with the token in the span.
    Token(&'static str),
    Said(&'static str),
    Message(String),
    TooDeep,
    OutOfFuel,
}

impl Flaw {
    pub fn new(span: Range<usize>, why: Why) -> Flaw {
        Flaw { span, why }
    }

    pub fn at(position: usize, why: Why) -> Flaw {
        Flaw::new(position..position, why)
    }

    /// Whether it is about a limit, which ends the whole read.
    pub fn is_fatal(&self) -> bool {
        matches!(self.why, Why::TooDeep | Why::OutOfFuel)
    }

    pub fn message(&self, text: &str) -> String {
        let token = || {
            let rest = text.get(self.span.start..).unwrap_or_default();
            let word = rest.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(rest.len());
            shortened(
                &rest[..rest.ceil_char_boundary(if self.span.is_empty() {
                    word.max(1)
                } else {
                    self.span.len()
                })],
            )
        };
        match &self.why {
            Why::Expected(tokens) => format!("expected {tokens}, found `{}`", token()),
            Why::CutOff(tokens) => format!("the value is cut off; expected {tokens}"),
            Why::Token(problem) => format!("`{}` {problem}", token()),
            Why::Said(message) => (*message).into(),
            Why::Message(message) => message.clone(),
            Why::TooDeep => format!("the value is nested more than {} levels deep", crate::MAX_DEPTH),
            Why::OutOfFuel => {
                "the text has too many unclosed brackets, quotes or comments to find a value in".into()
            }
        }
    }

    pub fn into_defect(self, text: &str) -> Defect {
        let defect = Defect::new(Stage::R0, DefectKind::Syntax, Path::default(), self.message(text));
        Defect { span: Some(self.span), ..defect }
    }
}
