//! Which tokens may come next in an answer.

use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{SimpleVob, TokEnv};
use llguidance::{Matcher, ParserFactory};

use super::vocabulary::Vocabulary;
use crate::{Error, Result};

pub struct Guides {
    factory: ParserFactory,
    vocabulary: Arc<Vocabulary>,
}

impl Guides {
    pub fn new(vocabulary: Arc<Vocabulary>) -> Result<Self> {
        let mut factory =
            ParserFactory::new_simple(&(vocabulary.clone() as TokEnv)).map_err(Error::failed)?;
        factory.quiet();
        let limits = factory.limits_mut();
        // Verbose errors quote the answer so far. The default sizes refuse a struct or enum of a few thousand.
        limits.verbose_errors = false;
        limits.max_items_in_row *= 50;
        limits.step_max_items *= 50;
        limits.initial_lexer_fuel *= 20;
        limits.step_lexer_fuel *= 20;
        Ok(Self { factory, vocabulary })
    }

    pub fn start(&self, grammar: Option<&str>) -> Result<Guide> {
        let compile = |grammar: &str| {
            // llguidance recurses along chains of rules, such as those of a struct's optional fields.
            let stack = grammar.len().saturating_mul(1024).clamp(1 << 20, 1 << 30);
            let lark = TopLevelGrammar::from_lark(grammar.to_owned());
            let parser = stacker::maybe_grow(stack, stack, || self.factory.create_parser(lark));
            let parser =
                parser.map_err(|cause| Error::BadRequest(format!("the grammar cannot be used: {cause}")))?;
            Ok(Matcher::new(Ok(parser)))
        };
        Ok(Guide {
            matcher: grammar.map(compile).transpose()?,
            vocabulary: self.vocabulary.clone(),
            ended: false,
        })
    }
}

/// A place in a grammar, or in free text.
#[derive(Clone)]
pub struct Guide {
    matcher: Option<Matcher>,
    pub vocabulary: Arc<Vocabulary>,
    ended: bool,
}

impl Guide {
    pub fn is_free(&self) -> bool {
        self.matcher.is_none()
    }

    pub fn is_finished(&self) -> bool {
        self.ended || self.matcher.as_ref().is_some_and(Matcher::is_stopped)
    }

    pub fn mask(&mut self) -> Result<SimpleVob> {
        match &mut self.matcher {
            Some(matcher) => matcher.compute_mask_or_eos().map_err(Error::failed),
            None => Ok(self.vocabulary.free.clone()),
        }
    }

    /// Whether there is a grammar, and these tokens may come next in it.
    pub fn grammar_allows(&mut self, tokens: &[u32]) -> bool {
        self.matcher
            .as_mut()
            .is_some_and(|matcher| matcher.validate_tokens(tokens).ok() == Some(tokens.len()))
    }

    /// Moves past `token`, and appends it and all that it forces to `tokens`. The end is not appended.
    pub fn accept(&mut self, token: u32, tokens: &mut Vec<u32>) -> Result<()> {
        if self.vocabulary.is_end(token) {
            self.ended = true;
            return Ok(());
        }
        tokens.push(token);
        if let Some(matcher) = &mut self.matcher {
            matcher.consume_token(token).map_err(Error::failed)?;
        }
        self.force(tokens)
    }

    /// Moves past the tokens that leave the model no choice, and appends them.
    pub fn force(&mut self, tokens: &mut Vec<u32>) -> Result<()> {
        let Some(matcher) = self.matcher.as_mut().filter(|matcher| !matcher.is_stopped()) else {
            return Ok(());
        };
        tokens.extend(matcher.consume_ff_tokens());
        matcher.get_error().map_or(Ok(()), |cause| Err(Error::failed(cause)))
    }

    /// Bytes that must come next, but are not forced as tokens because a longer token could start with them.
    pub fn certain_bytes(&mut self) -> Vec<u8> {
        self.matcher.as_mut().map(Matcher::compute_ff_bytes).unwrap_or_default()
    }
}
