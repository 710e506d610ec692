//! `parallel_map`: a task for each item, of which a limited number are under way.

use std::cell::Cell;
use std::future::poll_fn;

use futures_util::stream::{self, StreamExt};
use sema_value::{Value, deeper};
use tokio::sync::Notify;

use super::Task;
use crate::Stop;
use crate::journal::Item;

/// A task's place among the items of the `parallel_map`s around it.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    index: usize,
    progress: &'a Progress,
    outer: Option<&'a Place<'a>>,
}

#[derive(Default)]
struct Progress {
    first_unfinished: Cell<usize>,
    moved: Notify,
}

impl Task<'_> {
    pub(super) async fn parallel_map(&mut self, args: &[Value], depth: usize) -> Result<Value, Stop> {
        let [Value::List(items), function, Value::Int(limit)] = args else {
            return Err(Stop::wrong_arguments());
        };
        if *limit < 1 {
            return Err(Stop::fault(format!(
                "the limit of `parallel_map` must be at least 1, and is {limit}"
            )));
        }
        self.check_nesting()?;
        let progress = Progress::default();
        let mut results = vec![None; items.len()];
        let mut traced = Vec::new();
        {
            let parent = &*self;
            let start = |(index, item): (usize, &Value)| {
                let place = Place { index, progress: &progress, outer: parent.place.as_ref() };
                let mut task = parent.child(index, place);
                let item = item.clone();
                async move {
                    let result = task.run_item(function, item, depth).await?;
                    Ok::<_, Stop>((index, result, task.blocks.into_traced()))
                }
            };
            let mut running =
                stream::iter(items.iter().enumerate()).map(start).buffer_unordered(*limit as usize);
            while let Some(finished) = poll_fn(|context| deeper(|| running.poll_next_unpin(context))).await {
                let (index, result, calls) = finished?;
                results[index] = Some(result);
                traced.extend(calls.into_iter().map(|call| (index, call)));
                progress.advance(&results);
            }
        }
        traced.sort_by_key(|(index, _)| *index);
        traced.into_iter().for_each(|(_, call)| self.blocks.trace(|| call));
        Ok(Value::list(results.into_iter().flatten()))
    }

    async fn run_item(&mut self, function: &Value, item: Value, depth: usize) -> Result<Value, Stop> {
        self.turn().await;
        self.record(|| Item {})?;
        self.host.pause_if_due().await;
        let mut fiber = self.vm().start_closure(function, vec![item]);
        fiber.nested_in(depth);
        self.run(fiber).await
    }

    /// Waits until every item that comes before this one is done.
    pub(super) async fn wait_for_earlier_items(&self) {
        for place in std::iter::successors(self.place.as_ref(), |place| place.outer) {
            while place.progress.first_unfinished.get() < place.index {
                place.progress.moved.notified().await;
            }
        }
    }
}

impl Progress {
    fn advance(&self, results: &[Option<Value>]) {
        let first = self.first_unfinished.get();
        let finished = results[first..].iter().take_while(|result| result.is_some()).count();
        if finished > 0 {
            self.first_unfinished.set(first + finished);
            self.moved.notify_waiters();
        }
    }
}
