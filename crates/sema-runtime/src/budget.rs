//! Nested budgets. A request reserves the most that it can cost before it is sent, so parallel calls cannot
//! overspend together.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use sema_schema::Budget;
use tokio::sync::{Mutex, Notify};

use crate::models::PromptSize;

/// The output cap under a token budget where neither the program nor the model sets one.
const DEFAULT_OUTPUT_CAP: u64 = 4096;

/// The budgets around a piece of code, the outermost first.
#[derive(Clone, Default)]
pub(crate) struct Budgets(Vec<Rc<Ledger>>);

struct Ledger {
    limits: Budget,
    deadline: Cell<Option<Instant>>,
    spent: Cell<Cost>,
    reserved: Cell<Cost>,
    /// Only the outermost ledger's are used: requests line up, and the first waits for another to settle.
    line: Mutex<()>,
    settled: Notify,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cost {
    pub calls: u64,
    pub tokens: u64,
}

/// Held while a request is in flight.
pub(crate) struct Reservation<'a> {
    budgets: &'a Budgets,
    held: Cost,
    /// The most tokens that the answer may take.
    pub max_output: Option<u64>,
    /// Whether that is less than was wanted, because a token budget has no more left.
    pub is_shrunk: bool,
}

impl Budgets {
    /// Starts a budget's clock. One that limits nothing costs nothing.
    pub fn narrowed(&self, limits: Budget) -> Budgets {
        let mut ledgers = self.0.clone();
        if limits != Budget::default() {
            ledgers.push(Rc::new(Ledger {
                limits,
                deadline: Cell::new(limits.time.and_then(|time| Instant::now().checked_add(time))),
                spent: Cell::default(),
                reserved: Cell::default(),
                line: Mutex::new(()),
                settled: Notify::new(),
            }));
        }
        Budgets(ledgers)
    }

    pub fn limits(&self) -> impl Iterator<Item = Budget> {
        self.0.iter().map(|ledger| ledger.limits)
    }

    pub fn limits_tokens(&self) -> bool {
        self.limits().any(|limits| limits.tokens.is_some())
    }

    /// The narrowest of the budgets' `max_output` and the model's own.
    pub fn max_output(&self, of_model: Option<u64>) -> Option<u64> {
        self.limits().filter_map(|limits| limits.max_output).chain(of_model).min()
    }

    /// The nearest deadline, and the `time=` that set it.
    pub fn deadline(&self) -> Option<(Instant, Duration)> {
        self.0.iter().filter_map(|ledger| ledger.deadline.get().zip(ledger.limits.time)).min()
    }

    /// Stops the clocks while `work` goes on. Parallel pauses overlap, and do not add up.
    pub async fn paused<T>(&self, work: impl Future<Output = T>) -> T {
        let before: Vec<_> = self.0.iter().map(|ledger| ledger.deadline.get()).collect();
        let start = Instant::now();
        let result = work.await;
        for (ledger, deadline) in self.0.iter().zip(before) {
            let later = deadline.and_then(|deadline| deadline.checked_add(start.elapsed()));
            ledger.deadline.set(later.max(ledger.deadline.get()));
        }
        result
    }

    /// Waits until the request fits every budget, or says which one is spent.
    pub async fn reserve(
        &self,
        input: PromptSize,
        max_output: Option<u64>,
    ) -> Result<Reservation<'_>, String> {
        let Some(outermost) = self.0.first() else {
            return Ok(Reservation { budgets: self, held: Cost::default(), max_output, is_shrunk: false });
        };
        let _first_in_line = outermost.line.lock().await;
        loop {
            let reservation = self.plan(input, max_output)?;
            if let Some(reservation) = reservation {
                return Ok(reservation);
            }
            outermost.settled.notified().await;
        }
    }

    /// Reserves if the request fits beside those in flight. What is left is counted without them, so that the
    /// cap does not depend on how many happen to be running. The cap goes by the prompt's likely size, but what
    /// is held goes by its largest, so that errors of the estimate cannot add up over parallel requests.
    fn plan(&self, input: PromptSize, wanted: Option<u64>) -> Result<Option<Reservation<'_>>, String> {
        let rooms = self.0.iter().map(|ledger| ledger.room(input.likely)).collect::<Result<Vec<_>, _>>()?;
        let room = rooms.into_iter().flatten().min();
        let uncut = wanted.unwrap_or(DEFAULT_OUTPUT_CAP);
        let max_output = room.map(|room| room.min(uncut)).or(wanted);
        let most = |(room, output): (u64, u64)| input.at_most.saturating_add(output).min(input.likely + room);
        let held = Cost { calls: 1, tokens: room.zip(max_output).map_or(0, most) };
        if !self.0.iter().all(|ledger| ledger.fits(held)) {
            return Ok(None);
        }
        self.0.iter().for_each(|ledger| ledger.reserved.update(|reserved| reserved.plus(held)));
        let is_shrunk = room.is_some_and(|room| room < uncut);
        Ok(Some(Reservation { budgets: self, held, max_output, is_shrunk }))
    }
}

impl Ledger {
    /// How many tokens are left for an answer, if tokens are limited.
    fn room(&self, input: u64) -> Result<Option<u64>, String> {
        let spent = self.spent.get();
        if let Some(limit) = self.limits.model_calls.filter(|limit| spent.calls >= *limit) {
            return Err(format!("the budget of model_calls={limit} is spent"));
        }
        if self.limits.max_output == Some(0) {
            return Err("the budget of max_output=0 leaves no room for an answer".into());
        }
        let Some(limit) = self.limits.tokens else { return Ok(None) };
        let left = limit.saturating_sub(spent.tokens);
        if left <= input {
            return Err(format!(
                "the budget of tokens={limit} has {left} left, and the prompt alone may take {input}"
            ));
        }
        Ok(Some(left - input))
    }

    fn fits(&self, cost: Cost) -> bool {
        let total = self.spent.get().plus(self.reserved.get()).plus(cost);
        self.limits.model_calls.is_none_or(|limit| total.calls <= limit)
            && self.limits.tokens.is_none_or(|limit| total.tokens <= limit)
    }
}

impl Cost {
    fn plus(self, other: Cost) -> Cost {
        Cost { calls: self.calls + other.calls, tokens: self.tokens.saturating_add(other.tokens) }
    }

    fn minus(self, other: Cost) -> Cost {
        Cost { calls: self.calls - other.calls, tokens: self.tokens.saturating_sub(other.tokens) }
    }
}

impl Reservation<'_> {
    pub fn settle(self, cost: Cost) {
        self.budgets.0.iter().for_each(|ledger| ledger.spent.update(|spent| spent.plus(cost)));
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let ledgers = &self.budgets.0;
        ledgers.iter().for_each(|ledger| ledger.reserved.update(|reserved| reserved.minus(self.held)));
        if let Some(outermost) = ledgers.first() {
            outermost.settled.notify_waiters();
        }
    }
}

/// A budget's limits as a program writes them, such as `tokens=4000, time=60s`.
pub(crate) fn spelled(limits: Budget) -> String {
    let Budget { tokens, time, model_calls, max_output } = limits;
    let count = |name: &str, limit: Option<u64>| limit.map(|limit| format!("{name}={limit}"));
    let time = time.map(|time| format!("time={time:?}"));
    let parts =
        [count("tokens", tokens), time, count("model_calls", model_calls), count("max_output", max_output)];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    fn tokens(limit: u64) -> Budget {
        Budget { tokens: Some(limit), ..Budget::default() }
    }

    /// Makes 64 requests at once, each with a budget of its own inside `outer`. Gives their total cost, and the
    /// most that were in flight.
    async fn rush(outer: Budget, seed: u64) -> (Cost, u64) {
        let outer = Budgets::default().narrowed(outer);
        let (total, in_flight, peak) = (Cell::new(Cost::default()), Cell::new(0), Cell::new(0));
        let request = async |index: u64| {
            let mut random = fastrand::Rng::with_seed(seed * 64 + index);
            let budgets = outer.narrowed(tokens(random.u64(50..400)));
            let input = random.u64(10..100);
            let Ok(reservation) = budgets.reserve(PromptSize::exact(input), Some(200)).await else { return };
            in_flight.update(|count| count + 1);
            peak.update(|peak| peak.max(in_flight.get()));
            tokio::time::sleep(Duration::from_millis(random.u64(1..50))).await;
            in_flight.update(|count| count - 1);
            let cap = reservation.max_output.unwrap();
            let cost = Cost { calls: 1, tokens: input + random.u64(..=2 * cap).min(cap) };
            total.update(|total| total.plus(cost));
            reservation.settle(cost);
        };
        join_all((0..64).map(request)).await;
        (total.get(), peak.get())
    }

    #[tokio::test(start_paused = true)]
    async fn parallel_requests_use_a_budget_up_and_never_pass_it() {
        for seed in 0..50 {
            let (total, peak) = rush(tokens(3000), seed).await;
            assert!((2900..=3000).contains(&total.tokens), "seed {seed} spent {total:?}");
            assert!(peak > 5, "seed {seed} had only {peak} in flight");
            let (total, _) = rush(Budget { model_calls: Some(10), ..Budget::default() }, seed).await;
            assert_eq!(total.calls, 10);
        }
    }

    #[tokio::test]
    async fn the_output_cap_shrinks_to_what_is_left() {
        let budgets = Budgets::default().narrowed(tokens(100)).narrowed(tokens(5000));
        let reservation = budgets.reserve(PromptSize::exact(60), None).await.unwrap();
        assert_eq!((reservation.max_output, reservation.is_shrunk), (Some(40), true));
        reservation.settle(Cost { calls: 1, tokens: 70 });
        let refusal = budgets.reserve(PromptSize::exact(60), None).await.err().unwrap();
        assert_eq!(refusal, "the budget of tokens=100 has 30 left, and the prompt alone may take 60");
    }
}
