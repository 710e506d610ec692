//! The split-conformal threshold. Among `n` false examples and one new false value that is like them, the new
//! one's score is equally likely to have any rank, so it is above the `k`th highest of theirs with a chance of at
//! most `k / (n + 1)`. Ties only lower that, since an equal score does not pass.

/// Keeps `0.02 / 4 * 200` from falling just short of 1.
const ROUNDING: f64 = 1e-9;

/// The chance that one try may accept a false claim, so that `alpha` holds over all the tries of a loop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level(f64);

impl Level {
    pub fn new(alpha: f64, tries: u32) -> Level {
        Level(alpha / f64::from(tries.max(1)))
    }

    /// The fewest false examples that can show this level.
    pub fn examples_needed(self) -> usize {
        (((1.0 - ROUNDING) / self.0).ceil() as usize).saturating_sub(1).max(1)
    }

    /// The threshold is the score with this rank among the false examples, the highest being 1. None if they are too few.
    pub fn rank(self, examples: usize) -> Option<usize> {
        let rank = (self.0 * (examples + 1) as f64 + ROUNDING) as usize;
        (examples >= self.examples_needed()).then(|| rank.clamp(1, examples))
    }

    /// `descending` holds the scores of the false examples, the highest first.
    pub fn threshold(self, descending: &[f64]) -> Option<f64> {
        self.rank(descending.len()).map(|rank| descending[rank - 1])
    }
}

pub fn passes(score: f64, threshold: f64) -> bool {
    score > threshold
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const ALPHA: f64 = 0.1;
    const TRIALS: u32 = 20_000;

    /// Three standard errors of a rate near `ALPHA`.
    const CHANCE: f64 = 0.0064;

    /// The share of loops that end by accepting a false value, where every answer is false and each trial has a
    /// calibration of its own.
    fn false_accepts(level: Level, tries: u32, examples: usize, judge: fn(&mut Rng) -> f64) -> f64 {
        let mut random = Rng::with_seed(6);
        let mut trial = || {
            let mut scores: Vec<f64> = (0..examples).map(|_| judge(&mut random)).collect();
            scores.sort_by(|a, b| b.total_cmp(a));
            let threshold = level.threshold(&scores).unwrap();
            (0..tries).any(|_| passes(judge(&mut random), threshold))
        };
        (0..TRIALS).filter(|_| trial()).count() as f64 / f64::from(TRIALS)
    }

    fn smooth(random: &mut Rng) -> f64 {
        random.f64().powi(2)
    }

    /// As a judge that answers in tenths.
    fn tied(random: &mut Rng) -> f64 {
        (smooth(random) * 10.0).round() / 10.0
    }

    #[test]
    fn false_accepts_stay_within_alpha_with_and_without_retries() {
        for (tries, examples) in [(1, 14), (1, 45), (4, 39), (4, 60)] {
            for judge in [smooth, tied, |_: &mut Rng| 1.0] {
                let rate = false_accepts(Level::new(ALPHA, tries), tries, examples, judge);
                assert!(rate <= ALPHA, "{rate} with {tries} tries and {examples} examples");
            }
        }
    }

    #[test]
    fn the_bound_is_reached_with_the_fewest_examples() {
        let rate = false_accepts(Level::new(ALPHA, 1), 1, 9, smooth);
        assert!((rate - ALPHA).abs() < CHANCE, "{rate}");
    }

    #[test]
    fn a_loop_breaks_alpha_unless_it_is_divided_among_the_tries() {
        for judge in [smooth, tied] {
            let rate = false_accepts(Level::new(ALPHA, 1), 4, 60, judge);
            assert!(rate > 2.0 * ALPHA, "{rate}");
        }
    }

    #[test]
    fn the_examples_that_are_asked_for_are_just_enough() {
        for (alpha, tries, needed) in
            [(0.02, 4, 199), (0.05, 4, 79), (0.05, 1, 19), (0.3, 1, 3), (0.03, 3, 99)]
        {
            let level = Level::new(alpha, tries);
            assert_eq!(level.examples_needed(), needed);
            assert_eq!((level.rank(needed - 1), level.rank(needed)), (None, Some(1)));
        }
    }
}
