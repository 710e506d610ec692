//! The arithmetic of a forward pass.
//!
//! Every number comes from a fixed order of operations that depends only on its own row: not on the other rows,
//! the threads or the instruction set. That is why batching, drafting and caching cannot change an answer, and why
//! nothing here uses a fused multiply-add.

mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod matmul;
mod matrix;
mod pointwise;
#[cfg(target_arch = "x86_64")]
mod tiles;

pub use attention::{QUERIES, attend, store};
pub use matmul::{Product, Rows};
pub use matrix::{BLOCK, Matrix};
pub use pointwise::{add, exp, gate, rms_norm, rotate};

/// How many numbers the kernels handle side by side: the outputs of a panel, and the tokens of a cache page.
pub const LANES: usize = 16;

pub type Lanes = [f32; LANES];

/// Runs `work` compiled for AVX2 if this processor has it. Only what is inlined into it gains, so
/// closures and kernels are marked `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = avx2::Avx2::detect() {
        return avx2.run(work);
    }
    work()
}
