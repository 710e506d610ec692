//! The caches of finished requests, kept for later ones that start the same way.

use std::collections::VecDeque;

use crate::llama::{Cache, common_prefix};

/// Twice the requests that run at once, so that each finds its first round when it comes back for a repair.
const MOST_KEPT: usize = 64;

/// The oldest first.
#[derive(Default)]
pub struct Prefixes(VecDeque<Cache>);

impl Prefixes {
    /// The longest proper prefix of `prompt` that is held here or by a `running` request.
    pub fn longest<'a>(&'a self, prompt: &[u32], running: impl Iterator<Item = &'a Cache>) -> Cache {
        let shared = |cache: &Cache| common_prefix(cache.tokens(), &prompt[..prompt.len() - 1]);
        let mut best =
            self.0.iter().chain(running).max_by_key(|cache| shared(cache)).cloned().unwrap_or_default();
        best.truncate(shared(&best));
        best
    }

    /// Forgets the oldest caches until they take no more memory than `most_tokens`. The newest always stays.
    pub fn keep(&mut self, cache: Cache, most_tokens: usize) {
        self.0.retain(|kept| !cache.tokens().starts_with(kept.tokens()));
        self.0.push_back(cache);
        while self.0.len() > MOST_KEPT || (self.0.len() > 1 && Cache::footprint(self.0.iter()) > most_tokens)
        {
            self.0.pop_front();
        }
    }
}
