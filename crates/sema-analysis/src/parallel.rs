//! Runs queries on all cores. Each thread has its own handle on the database, and all share its results.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use crate::Db;

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// The results of `work` for all the tasks, in their order.
pub(crate) fn map<T: Sync, R: Send>(
    db: &dyn Db,
    tasks: &[T],
    work: impl Fn(&dyn Db, &T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let drain = |db: &dyn Db| -> Vec<(usize, R)> {
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < tasks.len());
        std::iter::from_fn(claim).map(|index| (index, work(db, &tasks[index]))).collect()
    };
    let threads = match tasks.len() {
        0 | 1 => 1,
        count => thread::available_parallelism().map_or(1, usize::from).min(count),
    };
    let mut results = thread::scope(|scope| {
        // If a thread cannot be started, the others do its share.
        let start = |_| {
            let (handle, drain) = (db.handle(), &drain);
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || drain(&handle)).ok()
        };
        let others: Vec<_> = (1..threads).filter_map(start).collect();
        let mut results = drain(db);
        for other in others {
            // An edit cancels queries by unwinding, which the caller must see as it is.
            results.extend(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
