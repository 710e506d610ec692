//! The keys and values of a run of tokens.

use std::sync::Arc;

use super::Config;
use crate::kernels::{LANES, Lanes};

/// Held in pages of 16 tokens. A clone shares them, and a page is copied only when a sharer writes to it.
#[derive(Clone, Default)]
pub struct Cache {
    tokens: Vec<u32>,
    pages: Vec<Arc<Vec<Lanes>>>,
}

impl Cache {
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    pub fn truncate(&mut self, len: usize) {
        self.tokens.truncate(len);
        self.pages.truncate(self.tokens.len().div_ceil(LANES));
    }

    pub fn bytes_per_token(config: &Config) -> usize {
        page_len(config) * size_of::<f32>()
    }

    /// How many tokens' worth of memory these caches take, a shared page counted once.
    pub fn footprint<'a>(caches: impl Iterator<Item = &'a Cache>) -> usize {
        let pages = caches.flat_map(|cache| &cache.pages).map(Arc::as_ptr);
        pages.collect::<std::collections::HashSet<_>>().len() * LANES
    }

    /// Makes room for tokens, whose keys and values the caller then stores.
    pub(super) fn extend(&mut self, tokens: &[u32], config: &Config) {
        self.tokens.extend(tokens);
        let page = || Arc::new(vec![[0.0; LANES]; page_len(config)]);
        self.pages.resize_with(self.tokens.len().div_ceil(LANES), page);
    }

    /// The pages of one head of one layer.
    pub(super) fn pages(&self, layer: usize, head: usize, config: &Config) -> Vec<&[Lanes]> {
        self.pages.iter().map(|page| &page[head_range(layer, head, config)]).collect()
    }

    pub(super) fn store(
        &mut self,
        layer: usize,
        position: usize,
        keys: &[f32],
        values: &[f32],
        config: &Config,
    ) {
        let page = Arc::make_mut(&mut self.pages[position / LANES]);
        let heads = keys.chunks(config.head_width).zip(values.chunks(config.head_width));
        for (head, (key, value)) in heads.enumerate() {
            crate::kernels::store(&mut page[head_range(layer, head, config)], position % LANES, key, value);
        }
    }
}

fn page_len(config: &Config) -> usize {
    config.layers * 2 * config.kv_width()
}

fn head_range(layer: usize, head: usize, config: &Config) -> std::ops::Range<usize> {
    let start = (layer * config.kv_heads + head) * 2 * config.head_width;
    start..start + 2 * config.head_width
}

pub fn common_prefix(a: &[u32], b: &[u32]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
