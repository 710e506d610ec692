//! Choosing from the network's scores for the next token.

use llguidance::toktrie::SimpleVob;

use crate::kernels::{LANES, Product, exp};
use crate::{Error, Result};

/// The scores of the tokens that a mask allows. The others may not have been computed.
#[derive(Clone, Copy)]
pub struct Logits<'a> {
    pub product: &'a Product,
    pub row: usize,
    pub mask: &'a SimpleVob,
}

/// The bits of a mask for one panel of logits.
pub fn panel_bits(mask: &SimpleVob, panel: usize) -> u16 {
    (mask.as_slice()[panel / 2] >> (panel % 2 * LANES)) as u16
}

impl Logits<'_> {
    /// The likeliest token at temperature zero, and otherwise one drawn with exactly one random number.
    pub fn sample(self, temperature: f32, rng: &mut fastrand::Rng) -> Result<u32> {
        let (mut chosen, most) = self.best()?;
        if temperature > 0.0 {
            let mut left = rng.f64() * self.total(most, temperature);
            self.for_each(|token, logit| {
                if left >= 0.0 {
                    chosen = token;
                    left -= f64::from(exp((logit - most) / temperature));
                }
            });
        }
        Ok(chosen)
    }

    /// The probability of each set of tokens.
    pub fn probabilities(self, sets: &[Vec<u32>]) -> Result<Vec<f32>> {
        let (_, most) = self.best()?;
        let total = self.total(most, 1.0) as f32;
        let logit =
            |token: &u32| self.product.tile(self.row, *token as usize / LANES)[*token as usize % LANES];
        Ok(sets
            .iter()
            .map(|set| set.iter().map(|token| exp(logit(token) - most)).sum::<f32>() / total)
            .collect())
    }

    fn best(self) -> Result<(u32, f32)> {
        let mut best = (0, f32::NEG_INFINITY);
        self.for_each(|token, logit| {
            if logit > best.1 {
                best = (token, logit);
            }
        });
        if best.1.is_finite() { Ok(best) } else { Err(Error::failed("the model's scores are not numbers")) }
    }

    fn total(self, most: f32, temperature: f32) -> f64 {
        let mut total = 0.0;
        self.for_each(|_, logit| total += f64::from(exp((logit - most) / temperature)));
        total
    }

    fn for_each(self, mut visit: impl FnMut(u32, f32)) {
        for panel in 0..self.mask.len().div_ceil(LANES) {
            let mut bits = panel_bits(self.mask, panel);
            while bits != 0 {
                let lane = bits.trailing_zeros() as usize;
                visit((panel * LANES + lane) as u32, self.product.tile(self.row, panel)[lane]);
                bits &= bits - 1;
            }
        }
    }
}
