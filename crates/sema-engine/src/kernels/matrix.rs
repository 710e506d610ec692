//! Weights as 8-bit integers with one half-precision scale for every 32: the numbers of GGML's Q8_0, laid out so
//! that 16 outputs are computed side by side.

use half::f16;
use rayon::prelude::*;

use super::{LANES, Lanes};

/// The inputs that share a scale.
pub const BLOCK: usize = 32;

const SCALE_BYTES: usize = LANES * 2;
pub(super) const BLOCK_BYTES: usize = SCALE_BYTES + LANES * BLOCK;

/// 32 inputs of 16 outputs: their scales, then for each pair of inputs the two weights of each output.
pub(super) type Block = [u8; BLOCK_BYTES];

/// A run of panels, each of which holds all the blocks of 16 outputs.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    blocks: &'a [Block],
    inputs: usize,
}

impl<'a> Matrix<'a> {
    pub fn new(bytes: &'a [u8], inputs: usize) -> Self {
        Self { blocks: bytes.as_chunks().0, inputs }
    }

    pub fn byte_len(outputs: usize, inputs: usize) -> usize {
        outputs.div_ceil(LANES) * (inputs / BLOCK) * BLOCK_BYTES
    }

    /// Quantizes rows of `inputs` weights. The last panel is filled up with zeros.
    pub fn pack(weights: &[f32], inputs: usize) -> Vec<u8> {
        let mut bytes = vec![0; Self::byte_len(weights.len() / inputs, inputs)];
        let panels = bytes.as_chunks_mut::<BLOCK_BYTES>().0.par_chunks_mut(inputs / BLOCK);
        panels.zip(weights.par_chunks(LANES * inputs)).for_each(|(panel, rows)| {
            for (lane, row) in rows.chunks(inputs).enumerate() {
                for (block, weights) in panel.iter_mut().zip(row.as_chunks().0) {
                    pack_lane(block, lane, weights);
                }
            }
        });
        bytes
    }

    /// The weights of one output, which for an embedding is a token's vector.
    pub fn row(&self, output: usize, row: &mut [f32]) {
        let lane = output % LANES;
        for (block, row) in self.panel(output / LANES).iter().zip(row.chunks_mut(BLOCK)) {
            let scale = scales(block)[lane];
            for (input, weight) in row.iter_mut().enumerate() {
                *weight = f32::from(block[place(lane, input)] as i8) * scale;
            }
        }
    }

    pub(super) fn panels(&self) -> usize {
        self.blocks.len() / (self.inputs / BLOCK)
    }

    pub(super) fn panel(&self, index: usize) -> &'a [Block] {
        let len = self.inputs / BLOCK;
        &self.blocks[index * len..][..len]
    }
}

pub(super) fn scales(block: &Block) -> Lanes {
    std::array::from_fn(|lane| f16::from_le_bytes([block[2 * lane], block[2 * lane + 1]]).to_f32())
}

#[inline(always)]
pub(super) fn pairs(block: &Block) -> &[[u8; 2 * LANES]] {
    block[SCALE_BYTES..].as_chunks().0
}

fn place(lane: usize, input: usize) -> usize {
    SCALE_BYTES + input / 2 * 2 * LANES + 2 * lane + input % 2
}

fn pack_lane(block: &mut Block, lane: usize, weights: &[f32; BLOCK]) {
    let scale = weights.iter().fold(0.0, |most, weight| weight.abs().max(most)) / 127.0;
    let inverse = if scale > 0.0 { scale.recip() } else { 0.0 };
    block[2 * lane..][..2].copy_from_slice(&f16::from_f32(scale).to_le_bytes());
    for (input, weight) in weights.iter().enumerate() {
        let scaled = weight * inverse;
        // Rounds as `f32::round` does, without its call into the maths library.
        block[place(lane, input)] = (scaled + 0.499_999_97_f32.copysign(scaled)) as i8 as u8;
    }
}
