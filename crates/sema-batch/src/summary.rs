//! The count of a batch's rows, by how they ended.

use std::collections::BTreeMap;
use std::fmt;

/// It covers the whole output, with the rows of earlier runs.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub rows: u64,
    pub ok: u64,
    /// By kind.
    pub failed: BTreeMap<String, u64>,
    /// How many of the failed ones the next run tries again.
    pub transient: u64,
}

impl Summary {
    /// `failure` is its kind, and whether it is transient.
    pub(crate) fn count(&mut self, failure: Option<(&str, bool)>) {
        match failure {
            None => self.ok += 1,
            Some((kind, is_transient)) => {
                *self.failed.entry(kind.into()).or_default() += 1;
                self.transient += u64::from(is_transient);
            }
        }
    }

    pub fn failures(&self) -> u64 {
        self.failed.values().sum()
    }

    pub fn done(&self) -> u64 {
        self.ok + self.failures()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let noun = if self.rows == 1 { "row" } else { "rows" };
        write!(out, "{} {noun}: {} ok, {} failed", self.rows, self.ok, self.failures())?;
        if self.done() < self.rows {
            write!(out, ", {} not done", self.rows - self.done())?;
        }
        let mut kinds: Vec<_> = self.failed.iter().collect();
        kinds.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        kinds.iter().try_for_each(|(kind, count)| write!(out, "\n{count:>8} {kind}"))?;
        match self.rows - self.done() + self.transient {
            0 => Ok(()),
            left => write!(out, "\nRun the same command again for the {left} that can still succeed."),
        }
    }
}
