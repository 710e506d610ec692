//! Causal attention over pages of keys and values.
//!
//! One head's page holds 16 tokens: their keys dimension by dimension, then their values 16 dimensions at a time.
//! Both products are then sums of whole vectors.

use super::pointwise::{exp, largest, sum};
use super::{LANES, Lanes, vectorized};

/// How many queries read the pages together.
pub const QUERIES: usize = 4;

/// Writes a token's key and value at its `slot` in one head's page.
pub fn store(page: &mut [Lanes], slot: usize, key: &[f32], value: &[f32]) {
    let (keys, values) = page.split_at_mut(key.len());
    keys.iter_mut().zip(key).for_each(|(lanes, number)| lanes[slot] = *number);
    values.chunks_mut(LANES).zip(value.as_chunks().0).for_each(|(tokens, lanes)| tokens[slot] = *lanes);
}

/// Each query comes with the number of tokens that it sees, and gives its share of `output`.
pub fn attend(queries: &[(&[f32], usize)], pages: &[&[Lanes]], scores: &mut Vec<f32>, output: &mut [f32]) {
    vectorized(
        #[inline(always)]
        || {
            let width = output.len() / queries.len();
            // A short tile repeats its last query.
            let queries: [_; QUERIES] = std::array::from_fn(|index| queries[index.min(queries.len() - 1)]);
            let seen = queries.iter().map(|(_, seen)| *seen).max().unwrap_or(0);
            let pages = &pages[..seen.div_ceil(LANES)];
            let padded = pages.len() * LANES;
            scores.resize(QUERIES * padded, 0.0);

            for (index, page) in pages.iter().enumerate() {
                let sums =
                    accumulate([[0.0; LANES]; QUERIES], queries.map(|(query, _)| query), &page[..width]);
                for (query, sums) in sums.iter().enumerate() {
                    scores[query * padded + index * LANES..][..LANES].copy_from_slice(sums);
                }
            }
            for (scores, (_, seen)) in scores.chunks_mut(padded).zip(queries) {
                softmax(scores, seen, (width as f32).sqrt().recip());
            }
            for first in (0..width).step_by(LANES) {
                let mut sums = [[0.0; LANES]; QUERIES];
                for (index, page) in pages.iter().enumerate() {
                    let weights = std::array::from_fn(|query| &scores[query * padded + index * LANES..]);
                    sums = accumulate(sums, weights, &page[width + first..][..LANES]);
                }
                for (output, sums) in output.chunks_mut(width).zip(&sums) {
                    output[first..][..LANES].copy_from_slice(sums);
                }
            }
        },
    )
}

#[inline(always)]
fn accumulate(mut sums: [Lanes; QUERIES], factors: [&[f32]; QUERIES], vectors: &[Lanes]) -> [Lanes; QUERIES] {
    let [a, b, c, d] = factors;
    for ((((vector, a), b), c), d) in vectors.iter().zip(a).zip(b).zip(c).zip(d) {
        for (sums, factor) in sums.iter_mut().zip([a, b, c, d]) {
            for lane in 0..LANES {
                sums[lane] += vector[lane] * factor;
            }
        }
    }
    sums
}

/// Tokens from `seen` on get a weight of exactly zero, so whatever their slots hold adds nothing.
#[inline(always)]
fn softmax(scores: &mut [f32], seen: usize, scale: f32) {
    scores[seen..].fill(f32::NEG_INFINITY);
    let most = largest(scores, |score| score);
    scores.iter_mut().for_each(|score| *score = exp((*score - most) * scale));
    scores[seen..].fill(0.0);
    let share = sum(scores, |weight| weight).recip();
    scores.iter_mut().for_each(|weight| *weight *= share);
}
