//! Rows of activations times a quantized matrix.
//!
//! Activations are 16-bit integers with one scale a row. AVX2 multiplies those as fast as it can multiply 8-bit
//! ones without saturating, and they lose far less.

use rayon::prelude::*;

use super::matrix::{BLOCK, Block, Matrix, pairs, scales};
use super::pointwise::{ROUNDER, largest};
use super::{LANES, Lanes, vectorized};

/// Fewer rows than this are not worth waking another thread for.
const ROWS_A_TASK: usize = 4;
const PANELS_A_TASK: usize = 2;

#[derive(Default)]
pub struct Rows {
    values: Vec<i16>,
    scales: Vec<f32>,
}

impl Rows {
    /// Makes one row from each of `sources`, as `write` computes it.
    pub fn fill<S>(
        &mut self,
        sources: impl IndexedParallelIterator<Item = S>,
        width: usize,
        write: impl Fn(S, &mut [f32]) + Sync,
    ) {
        self.values.resize(sources.len() * width, 0);
        self.scales.resize(sources.len(), 0.0);
        let rows = self.values.par_chunks_mut(width).zip(&mut self.scales);
        rows.zip(sources).with_min_len(ROWS_A_TASK).for_each_init(
            || vec![0.0; width],
            |row, ((values, scale), source)| {
                vectorized(
                    #[inline(always)]
                    || {
                        write(source, row);
                        *scale = quantize(row, values);
                    },
                )
            },
        );
    }
}

#[inline(always)]
fn quantize(row: &[f32], values: &mut [i16]) -> f32 {
    let scale = largest(row, f32::abs).max(1e-20) / f32::from(i16::MAX);
    let inverse = scale.recip();
    for (value, number) in values.iter_mut().zip(row) {
        *value = (number * inverse + ROUNDER).to_bits() as i16;
    }
    scale
}

/// The result of a multiplication, stored panel by panel so that threads write apart.
#[derive(Default)]
pub struct Product {
    tiles: Vec<Lanes>,
    rows: usize,
}

impl Product {
    pub fn multiply(&mut self, rows: &Rows, matrix: Matrix) {
        self.multiply_where(rows, matrix, &|_| true);
    }

    /// Computes only the panels that are `wanted`; the others hold anything.
    pub fn multiply_where(&mut self, rows: &Rows, matrix: Matrix, wanted: &(dyn Fn(usize) -> bool + Sync)) {
        self.rows = rows.scales.len();
        if self.rows == 0 {
            return;
        }
        let len = matrix.panels() * self.rows;
        self.tiles.resize(len.max(self.tiles.len()), [0.0; LANES]);
        let panels = self.tiles[..len].par_chunks_mut(self.rows).enumerate();
        panels.with_min_len(PANELS_A_TASK).with_max_len(4 * PANELS_A_TASK).for_each(|(index, tiles)| {
            if wanted(index) {
                multiply_panel(matrix.panel(index), &rows.values, tiles);
                for (tile, scale) in tiles.iter_mut().zip(&rows.scales) {
                    tile.iter_mut().for_each(|number| *number *= scale);
                }
            }
        });
    }

    /// Outputs `16 * panel..` of a row.
    #[inline(always)]
    pub fn tile(&self, row: usize, panel: usize) -> &Lanes {
        &self.tiles[panel * self.rows + row]
    }

    /// Copies the outputs of a row from `first`, a multiple of 16.
    #[inline(always)]
    pub fn copy_row(&self, row: usize, first: usize, into: &mut [f32]) {
        for (panel, tile) in into.as_chunks_mut().0.iter_mut().enumerate() {
            *tile = *self.tile(row, first / LANES + panel);
        }
    }
}

fn multiply_panel(panel: &[Block], values: &[i16], tiles: &mut [Lanes]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = super::avx512::Avx512::detect() {
        return avx512.multiply_panel(panel, values, tiles);
    } else if let Some(avx2) = super::avx2::Avx2::detect() {
        return avx2.multiply_panel(panel, values, tiles);
    }
    multiply_panel_portably(panel, values, tiles);
}

fn multiply_panel_portably(panel: &[Block], values: &[i16], tiles: &mut [Lanes]) {
    tiles.fill([0.0; LANES]);
    for (index, block) in panel.iter().enumerate() {
        let scales = scales(block);
        for (tile, row) in tiles.iter_mut().zip(values.as_chunks().0.chunks(panel.len())) {
            let mut sums = [0; LANES];
            multiply_block(block, &row[index], &mut sums);
            for lane in 0..LANES {
                tile[lane] += sums[lane] as f32 * scales[lane];
            }
        }
    }
}

/// In just this form the loop compiles to widening vector multiply-adds (`smlal` on Arm); inlined or unrolled, it
/// turns scalar. A sum is at most 32 * 128 * 32768, which fits.
#[inline(never)]
fn multiply_block(block: &Block, values: &[i16; BLOCK], sums: &mut [i32; LANES]) {
    for (weights, [even, odd]) in std::hint::black_box(pairs(block)).iter().zip(values.as_chunks().0) {
        for (sum, both) in sums.iter_mut().zip(weights.as_chunks().0) {
            let both = i16::from_le_bytes(*both);
            let products =
                i32::from(both << 8 >> 8) * i32::from(*even) + i32::from(both >> 8) * i32::from(*odd);
            *sum = sum.wrapping_add(products);
        }
        std::hint::black_box(());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random(rng: &mut fastrand::Rng, len: usize) -> Vec<f32> {
        (0..len).map(|_| rng.f32() * 2.0 - 1.0).collect()
    }

    fn rows_of(numbers: &[f32], width: usize) -> Rows {
        let mut rows = Rows::default();
        rows.fill(numbers.par_chunks(width), width, |source, row| row.copy_from_slice(source));
        rows
    }

    #[test]
    fn every_kernel_agrees_with_the_portable_one_bit_for_bit() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in 1..=30 {
            let inputs = BLOCK * rng.usize(1..8);
            let mut numbers = random(&mut rng, (LANES + count) * inputs);
            if count % 4 == 0 {
                numbers.iter_mut().for_each(|number| *number = -1.0);
            }
            let (weights, rows) = numbers.split_at(LANES * inputs);
            let (bytes, rows) = (Matrix::pack(weights, inputs), rows_of(rows, inputs));
            let panel = Matrix::new(&bytes, inputs).panel(0);
            let (mut chosen, mut portable) = (vec![[9.0; LANES]; count], vec![[7.0; LANES]; count]);
            multiply_panel(panel, &rows.values, &mut chosen);
            multiply_panel_portably(panel, &rows.values, &mut portable);
            assert_eq!(chosen, portable);
            #[cfg(target_arch = "x86_64")]
            if let Some(avx2) = crate::kernels::avx2::Avx2::detect() {
                chosen.fill([9.0; LANES]);
                avx2.multiply_panel(panel, &rows.values, &mut chosen);
                assert_eq!(chosen, portable);
            }
        }
    }

    #[test]
    fn a_product_is_close_to_the_exact_one() {
        let mut rng = fastrand::Rng::with_seed(2);
        let (outputs, inputs) = (37, 96);
        let weights = random(&mut rng, outputs * inputs);
        let mut numbers = random(&mut rng, 9 * inputs);
        numbers[..inputs].fill(0.0);
        let mut product = Product::default();
        product.multiply(&rows_of(&numbers, inputs), Matrix::new(&Matrix::pack(&weights, inputs), inputs));
        for (row, numbers) in numbers.chunks(inputs).enumerate() {
            for (output, weights) in weights.chunks(inputs).enumerate() {
                let exact: f32 = numbers.iter().zip(weights).map(|(number, weight)| number * weight).sum();
                assert!((product.tile(row, output / LANES)[output % LANES] - exact).abs() < 0.06);
            }
        }
    }
}
