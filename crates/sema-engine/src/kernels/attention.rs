//! Causal attention over pages of keys and values.
//!
//! One head's page holds 16 tokens: their keys dimension by dimension, then their values 16 dimensions at a time.
//! Both products are then sums of whole vectors.

use super::pointwise::{exp, largest, sum};
use super::{LANES, Lanes};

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
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = super::avx2::Avx2::detect() {
        return avx2.run(
            #[inline(always)]
            || attend_with(avx2, queries, pages, scores, output),
        );
    }
    attend_with(Portable, queries, pages, scores, output);
}

pub(super) trait Vectors: Copy {
    /// `sums + vector * factor`.
    fn scaled_add(self, sums: Lanes, vector: &Lanes, factor: f32) -> Lanes;
}

#[derive(Clone, Copy)]
struct Portable;

impl Vectors for Portable {
    #[inline(always)]
    fn scaled_add(self, sums: Lanes, vector: &Lanes, factor: f32) -> Lanes {
        std::array::from_fn(|lane| sums[lane] + vector[lane] * factor)
    }
}

#[inline(always)]
fn attend_with(
    vectors: impl Vectors,
    queries: &[(&[f32], usize)],
    pages: &[&[Lanes]],
    scores: &mut Vec<f32>,
    output: &mut [f32],
) {
    let width = output.len() / queries.len();
    // A short tile repeats its last query.
    let queries: [_; QUERIES] = std::array::from_fn(|index| queries[index.min(queries.len() - 1)]);
    let seen = queries.iter().map(|(_, seen)| *seen).max().unwrap_or(0);
    let pages = &pages[..seen.div_ceil(LANES)];
    let padded = pages.len() * LANES;
    scores.resize(QUERIES * padded, 0.0);

    let factors = queries.map(|(query, _)| query);
    for (index, page) in pages.iter().enumerate() {
        let sums = accumulate(vectors, [[0.0; LANES]; QUERIES], factors, &page[..width]);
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
            sums = accumulate(vectors, sums, weights, &page[width + first..][..LANES]);
        }
        for (output, sums) in output.chunks_mut(width).zip(sums) {
            output[first..][..LANES].copy_from_slice(&sums);
        }
    }
}

/// Adds each of `terms`, in order, times each query's factor for it.
#[inline(always)]
fn accumulate(
    vectors: impl Vectors,
    mut sums: [Lanes; QUERIES],
    factors: [&[f32]; QUERIES],
    terms: &[Lanes],
) -> [Lanes; QUERIES] {
    let factors: [_; QUERIES] = std::array::from_fn(|query| &factors[query][..terms.len()]);
    for (index, term) in terms.iter().enumerate() {
        for query in 0..QUERIES {
            sums[query] = vectors.scaled_add(sums[query], term, factors[query][index]);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chosen_kernel_agrees_with_the_portable_one_and_with_the_definition() {
        let mut rng = fastrand::Rng::with_seed(3);
        let width = 32;
        let mut random = |count| -> Vec<Vec<f32>> {
            (0..count).map(|_| (0..width).map(|_| rng.f32() * 4.0 - 2.0).collect()).collect()
        };
        let (keys, values, queries) = (random(40), random(40), random(3));
        let mut pages = vec![vec![[0.0; LANES]; 2 * width]; 3];
        for token in 0..40 {
            store(&mut pages[token / LANES], token % LANES, &keys[token], &values[token]);
        }
        let pages: Vec<_> = pages.iter().map(Vec::as_slice).collect();
        let queries: Vec<_> = queries.iter().map(Vec::as_slice).zip([1, 16, 39]).collect();
        let (mut chosen, mut portable) = (vec![0.0; 3 * width], vec![0.0; 3 * width]);
        attend(&queries, &pages, &mut Vec::new(), &mut chosen);
        attend_with(Portable, &queries, &pages, &mut Vec::new(), &mut portable);
        assert_eq!(chosen, portable);

        for ((query, seen), output) in queries.iter().zip(chosen.chunks(width)) {
            let dot = |key: &Vec<f32>| key.iter().zip(*query).map(|(a, b)| a * b).sum::<f32>();
            let weights: Vec<_> = keys[..*seen].iter().map(|key| (dot(key) / 32_f32.sqrt()).exp()).collect();
            for (dimension, found) in output.iter().enumerate() {
                let total: f32 =
                    weights.iter().zip(&values).map(|(weight, row)| weight * row[dimension]).sum();
                assert!((found - total / weights.iter().sum::<f32>()).abs() < 1e-5);
            }
        }
    }
}
