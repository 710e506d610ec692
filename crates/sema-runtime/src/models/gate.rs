//! A model's `max_concurrent` and `requests_per_minute`, shared by all threads of a run.

use std::time::Duration;

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

use crate::executor::reactor;

pub(crate) struct Gate {
    places: Option<Semaphore>,
    /// Requests are spaced evenly, since providers also count over windows shorter than a minute.
    spacing: Option<Duration>,
    next_start: Mutex<Option<Instant>>,
}

impl Gate {
    pub fn new(max_concurrent: Option<u64>, requests_per_minute: Option<u64>) -> Gate {
        Gate {
            places: max_concurrent.map(|places| Semaphore::new(places.min(1 << 20) as usize)),
            spacing: requests_per_minute.map(|rate| Duration::from_secs_f64(60.0 / rate as f64)),
            next_start: Mutex::new(None),
        }
    }

    /// Waits for a request's turn. Its place is given back when the result is dropped.
    pub async fn enter(&self) -> Option<SemaphorePermit<'_>> {
        let place = match &self.places {
            Some(places) => places.acquire().await.ok(),
            None => None,
        };
        if let Some(spacing) = self.spacing {
            let mut next_start = self.next_start.lock().await;
            if let Some(start) = next_start.filter(|start| *start > Instant::now()) {
                reactor().await;
                sleep_until(start).await;
            }
            *next_start = Some(Instant::now() + spacing);
        }
        place
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    /// The second at which each of four five-second requests starts.
    async fn starts(gate: Gate) -> Vec<u64> {
        let origin = Instant::now();
        let request = async || {
            let _place = gate.enter().await;
            let start = origin.elapsed().as_secs();
            tokio::time::sleep(Duration::from_secs(5)).await;
            start
        };
        join_all((0..4).map(|_| request())).await
    }

    #[tokio::test(start_paused = true)]
    async fn requests_wait_for_a_place_and_for_their_time() {
        assert_eq!(starts(Gate::new(None, None)).await, [0, 0, 0, 0]);
        assert_eq!(starts(Gate::new(Some(2), None)).await, [0, 0, 5, 5]);
        assert_eq!(starts(Gate::new(None, Some(30))).await, [0, 2, 4, 6]);
        assert_eq!(starts(Gate::new(Some(2), Some(30))).await, [0, 2, 5, 7]);
    }
}
