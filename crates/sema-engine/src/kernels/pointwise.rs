//! Operations within one row, written so that the compiler vectorizes them. Lengths are multiples of 16.

use super::LANES;

/// Adding this to a small float leaves the nearest integer in its low bits.
pub(super) const ROUNDER: f32 = 12_582_912.0;

/// Right to about one part in five million between -60 and 60, and flat beyond, so that no denormal arises.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    let x = x.clamp(-60.0, 60.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    // ln 2 in two parts, the first of which multiplies exactly.
    let rest = x - twos * 0.693_359_4 + twos * 2.121_944_4e-4;
    let series = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let near_one = series.iter().fold(1.0 / 720.0, |sum: f32, factor| sum * rest + factor);
    f32::from_bits(near_one.to_bits().wrapping_add(shifted.to_bits() << 23))
}

#[inline(always)]
pub(super) fn largest(row: &[f32], of: impl Fn(f32) -> f32) -> f32 {
    let larger = |a: f32, b: f32| if b > a { b } else { a };
    reduce(row, f32::NEG_INFINITY, of, larger)
}

#[inline(always)]
pub(super) fn sum(row: &[f32], of: impl Fn(f32) -> f32) -> f32 {
    reduce(row, 0.0, of, |a, b| a + b)
}

#[inline(always)]
fn reduce(row: &[f32], start: f32, of: impl Fn(f32) -> f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [start; LANES];
    for chunk in row.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            lanes[lane] = join(lanes[lane], of(chunk[lane]));
        }
    }
    // Hidden from the optimizer, which would otherwise shape the loop above for this scalar ending.
    std::hint::black_box(lanes).into_iter().fold(start, join)
}

#[inline(always)]
pub fn add(row: &mut [f32], other: &[f32]) {
    row.iter_mut().zip(other).for_each(|(number, other)| *number += other);
}

#[inline(always)]
pub fn rms_norm(row: &mut [f32], weights: &[f32], epsilon: f32) {
    let scale = (sum(row, |x| x * x) / row.len() as f32 + epsilon).sqrt().recip();
    row.iter_mut().zip(weights).for_each(|(number, weight)| *number = *number * scale * weight);
}

/// SwiGLU: multiplies `up` by the SiLU of `gates`.
#[inline(always)]
pub fn gate(up: &mut [f32], gates: &[f32]) {
    up.iter_mut().zip(gates).for_each(|(up, gate)| *up *= gate / (1.0 + exp(-gate)));
}

/// Rotary position encoding of one head, given each frequency's sine and cosine.
#[inline(always)]
pub fn rotate(head: &mut [f32], turns: &[(f32, f32)]) {
    let (low, high) = head.split_at_mut(turns.len());
    for ((low, high), (sin, cos)) in low.iter_mut().zip(high).zip(turns) {
        (*low, *high) = (*low * cos - *high * sin, *high * cos + *low * sin);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_close_to_the_standard_one() {
        for step in -6000..=6000 {
            let x = step as f32 / 100.0;
            assert!((super::exp(x) / x.exp() - 1.0).abs() < 5e-7, "at {x}");
        }
    }
}
