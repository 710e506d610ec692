//! What the x86 matrix kernels share: a panel is multiplied by a few rows at a time, whose sums stay in registers.

use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};

use super::Lanes;
use super::matrix::{BLOCK, BLOCK_BYTES, Block};

/// The cache lines of weights in a block.
const LINES: usize = 8;

/// Calls `tile` on runs of at most `most_rows` rows, all of about one length, each with the values of its rows.
#[inline(always)]
pub fn for_each_tile(
    panel: &[Block],
    values: &[i16],
    mut tiles: &mut [Lanes],
    most_rows: usize,
    mut tile: impl FnMut(&[[i16; BLOCK]], &mut [Lanes], Prefetch),
) {
    let mut values = values.as_chunks().0;
    let count = tiles.len().div_ceil(most_rows);
    // The next panel follows this one in memory, and each tile fetches its share of it.
    let mut ahead =
        Prefetch { at: panel.as_ptr_range().end.cast(), step: BLOCK_BYTES.div_ceil(LINES * count) };
    for left in (1..=count).rev() {
        let rows = tiles.len().div_ceil(left);
        tile(values, &mut tiles[..rows], ahead);
        ahead.at = ahead.at.wrapping_add(ahead.step * LINES * panel.len());
        values = &values[rows * panel.len()..];
        tiles = &mut tiles[rows..];
    }
}

/// An address that is only ever a hint, so it may lie outside the weights.
#[derive(Clone, Copy)]
pub struct Prefetch {
    at: *const i8,
    step: usize,
}

impl Prefetch {
    /// To be called once for each cache line of weights.
    #[target_feature(enable = "sse")]
    #[inline]
    pub fn next(&mut self) {
        _mm_prefetch::<_MM_HINT_T1>(self.at);
        self.at = self.at.wrapping_add(self.step);
    }
}

/// The values of each row for one block.
#[inline(always)]
pub fn inputs<const ROWS: usize>(
    values: &[[i16; BLOCK]],
    blocks: usize,
    block: usize,
) -> [&[i16; BLOCK]; ROWS] {
    let mut inputs = [&[0; BLOCK]; ROWS];
    for row in 0..ROWS {
        inputs[row] = &values[row * blocks + block];
    }
    inputs
}
