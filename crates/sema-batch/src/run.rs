//! Keeps a number of rows under way until all are done, or the user stops it.

use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::stream::{FuturesUnordered, StreamExt};
use sema_driver::Function;
use sema_runtime::{CallOptions, Ended, Refusal, Runtime, block_on, reactor};

use crate::input::Row;
use crate::row::{self, Failure, Outcome};
use crate::{Error, Input, Output, Summary};

/// After Ctrl-C, rows that are under way get this long, since their answers are being paid for.
const GRACE: Duration = Duration::from_secs(2);

/// Rows that never wait would keep a Ctrl-C from being seen.
const ROWS_BETWEEN_LOOKS: u64 = 64;

pub struct Batch<'a> {
    pub runtime: &'a Runtime,
    pub function: Function<'a>,
    pub input: &'a Input<'a>,
    pub jobs: usize,
    /// For each row.
    pub time_limit: Option<Duration>,
}

impl Batch<'_> {
    /// Does every row that the output lacks, and tells `report` of each. Gives false if it was interrupted.
    pub fn run(
        &self,
        output: &mut Output,
        mut report: impl FnMut(u64, Option<&Failure>, &Summary),
    ) -> Result<bool, Error> {
        let mut rows = self.input.rows()?;
        block_on(async {
            reactor().await;
            let mut running = FuturesUnordered::new();
            let mut interrupt = pin!(interrupt().fuse());
            let mut grace = pin!(tokio::time::sleep(GRACE));
            let mut is_interrupted = false;
            loop {
                while !is_interrupted && running.len() < self.jobs {
                    let is_due =
                        |row: &Result<Row, Error>| !row.as_ref().is_ok_and(|row| output.is_done(row.number));
                    let Some(row) = rows.find(is_due).transpose()? else { break };
                    running.push(async move { (row.number, self.call(&row).await) });
                }
                tokio::select! {
                    biased;
                    () = &mut interrupt => {
                        is_interrupted = true;
                        grace.as_mut().reset(tokio::time::Instant::now() + GRACE);
                    }
                    () = &mut grace, if is_interrupted => return Ok(false),
                    ended = running.next() => {
                        let Some((number, outcome)) = ended else { return Ok(!is_interrupted) };
                        let outcome = outcome?;
                        output.add(number, &outcome)?;
                        report(number, outcome.as_ref().err(), &output.summary);
                        if output.summary.done().is_multiple_of(ROWS_BETWEEN_LOOKS) {
                            tokio::task::yield_now().await;
                        }
                    }
                }
            }
        })
    }

    /// Does one row, as for a replay. Gives its line of output, and whether it has a value.
    pub fn run_row(&self, number: u64) -> Result<(String, bool), Error> {
        let is_wanted = |row: &Result<Row, Error>| !row.as_ref().is_ok_and(|row| row.number != number);
        let missing =
            || Error::Refused(format!("there is no row {number}; the last is {}", self.input.count));
        let row = self.input.rows()?.find(is_wanted).ok_or_else(missing)??;
        let outcome = block_on(self.call(&row))?;
        Ok((row::line(number, &outcome), outcome.is_ok()))
    }

    async fn call(&self, row: &Row) -> Result<Outcome, Error> {
        let object = match self.input.object(row) {
            Ok(object) => object,
            Err(why) => return Ok(Err(Failure::unreadable(row.line, why))),
        };
        let runtime = self.runtime.numbered(row.number);
        let options = CallOptions { time_limit: self.time_limit, ..CallOptions::default() };
        let ended = match self.function.admit(&runtime, &object).await {
            Ok(arguments) => runtime.call_in_detail(self.function.export.function, arguments, options).await,
            Err(Refusal::Unfit(failure)) => {
                return Ok(Err(Failure::unfit(row.line, self.function, &failure)));
            }
            Err(Refusal::Unjudged(failure)) => return Ok(Err(Failure::unjudged(failure))),
            Err(Refusal::Stopped(stop)) => Ended { result: Err(stop), failures: Default::default() },
        };
        Ok(row::outcome(self.function, ended)?)
    }
}

/// Where no handler can be set, Ctrl-C kills the process, which the output survives too.
async fn interrupt() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
