//! An anytime-valid test of whether a judge errs more often than it did at calibration.
//!
//! It has two sides: false examples that pass, and true ones that are turned away. On each, the calibration gives
//! an upper confidence bound on the steady rate of errors, and the test bets that the rate has risen above it,
//! at any probe. While it has not, the wealth is a supermartingale, which by Ville's inequality ever reaches `1 / a`
//! with a chance of at most `a`. The two bounds and the two bets each get a quarter of the monitor's alpha.

use serde::{Deserialize, Serialize};

use super::{Calibration, Example, passes};

/// The rates that are bet on, each as a share of the way from the bound to 1.
const RISES: [f64; 4] = [0.03, 0.15, 0.5, 0.95];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct DriftTest {
    /// On the false examples, and on the true ones.
    sides: [Side; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Side {
    probes: u64,
    wealth: [f64; RISES.len()],
}

/// What a steady judge does with one calibration's examples.
pub(crate) struct Baseline {
    threshold: f64,
    /// The highest rate of errors on each side that the calibration leaves plausible.
    bounds: [f64; 2],
    alpha: f64,
}

impl Baseline {
    pub fn new(calibration: &Calibration, alpha: f64) -> Baseline {
        let (falses, trues) = (calibration.scores(false), calibration.scores(true));
        let rank = calibration.level().rank(falses.len()).unwrap_or(1);
        let threshold = falses[rank - 1];
        let refused = trues.iter().filter(|score| !passes(**score, threshold)).count();
        let bound = |errors, trials| upper_bound(errors, trials, alpha / 4.0);
        Baseline { threshold, bounds: [bound(rank - 1, falses.len()), bound(refused, trues.len())], alpha }
    }
}

/// The example for a monitor's `number`th probe: false and true ones in turn, each drawn at random.
pub(crate) fn draw(calibration: &Calibration, number: u64) -> &Example {
    let holds = number.is_multiple_of(2) && calibration.examples.iter().any(|example| example.holds);
    let side: Vec<&Example> = calibration.examples.iter().filter(|example| example.holds == holds).collect();
    let seed = (calibration.calibrated.as_nanosecond() as u64).rotate_left(32) ^ number;
    side[fastrand::Rng::with_seed(seed).usize(..side.len())]
}

impl DriftTest {
    /// Takes the new score of an example, and says whether the judge has drifted.
    pub fn observe(&mut self, baseline: &Baseline, holds: bool, score: f64) -> bool {
        let (side, bound) = (&mut self.sides[usize::from(holds)], baseline.bounds[usize::from(holds)]);
        let is_error = passes(score, baseline.threshold) != holds;
        side.probes += 1;
        // A fresh stake at each probe catches a late change. The stakes add up to 1.
        let stake = 1.0 / (side.probes as f64 * (side.probes + 1) as f64);
        for (wealth, rise) in side.wealth.iter_mut().zip(RISES) {
            let odds = if is_error { (bound + rise * (1.0 - bound)) / bound } else { 1.0 - rise };
            *wealth = (*wealth + stake) * odds;
        }
        side.wealth.iter().sum::<f64>() / RISES.len() as f64 >= 4.0 / baseline.alpha
    }
}

/// Clopper and Pearson's bound: the rate at which so few errors have only the chance `risk`.
fn upper_bound(errors: usize, trials: usize, risk: f64) -> f64 {
    let at_most = |rate: f64| {
        let mut log_chance = trials as f64 * (-rate).ln_1p();
        let mut total = log_chance.exp();
        for count in 1..=errors {
            log_chance += ((trials - count + 1) as f64 / count as f64 * rate / (1.0 - rate)).ln();
            total += log_chance.exp();
        }
        total
    };
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..40 {
        let middle = (low + high) / 2.0;
        *(if at_most(middle) > risk { &mut low } else { &mut high }) = middle;
    }
    high
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::calibration::Subject;

    const ALPHA: f64 = 0.05;

    /// The probe that raises the alarm, if one of 600 does. The judge gives each example its own usual score plus
    /// `noise`, and after 200 probes also plus `shift`.
    fn alarm(seed: u64, noise: f64, shift: f64) -> Option<u64> {
        let mut random = Rng::with_seed(seed);
        let usual: Vec<f64> =
            (0..160).map(|at| 0.15 + random.f64() * 0.4 + (at / 80) as f64 * 0.35).collect();
        let mut judge = |at: usize, shift: f64| usual[at] + (random.f64() - 0.5) * noise + shift;
        let examples = (0..160)
            .map(|at| Example { holds: at >= 80, score: judge(at, 0.0), text: at.to_string() })
            .collect();
        let mut calibration = Calibration::new(Subject::default(), 0.1, 4, examples);
        calibration.calibrated = jiff::Timestamp::from_second(seed as i64).unwrap();
        let (baseline, mut test) = (Baseline::new(&calibration, ALPHA), DriftTest::default());
        (1..=600).find(|&number| {
            let example = draw(&calibration, number);
            let score = judge(example.text.parse().unwrap(), if number > 200 { shift } else { 0.0 });
            test.observe(&baseline, example.holds, score)
        })
    }

    #[test]
    fn a_steady_judge_seldom_raises_an_alarm() {
        assert!((0..50).all(|seed| alarm(seed, 0.0, 0.0).is_none()));
        for noise in [0.1, 0.6] {
            let alarms = (0..300).filter_map(|seed| alarm(seed, noise, 0.0)).count();
            assert!(alarms as f64 <= 300.0 * ALPHA, "{alarms} alarms with noise {noise}");
        }
    }

    #[test]
    fn a_judge_that_turns_lenient_or_harsh_is_caught() {
        for (shift, by) in [(0.4, 240), (0.2, 400), (-0.4, 280)] {
            for seed in 0..50 {
                let probe = alarm(seed, 0.1, shift);
                assert!(probe.is_some_and(|probe| (201..=by).contains(&probe)), "{shift}, {seed}: {probe:?}");
            }
        }
    }

    #[test]
    fn the_bound_is_clopper_and_pearsons() {
        assert!((upper_bound(0, 10, 0.025) - 0.3085).abs() < 1e-4);
        assert!((upper_bound(2, 20, 0.025) - 0.3170).abs() < 1e-4);
        assert_eq!((upper_bound(0, 0, 0.025), upper_bound(3, 3, 0.025)), (1.0, 1.0));
    }
}
