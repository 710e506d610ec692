//! Runs the VM against the world: the scheduler, budgets, policies, events, the journal and the cache.
//!
//! A [`World`] is one run of a program, and any number of threads can share it. Each thread makes a [`Runtime`]
//! and awaits its calls, under [`block_on`] or in a tokio runtime of its own.

mod budget;
pub mod cache;
pub mod calibration;
mod console;
mod executor;
mod failures;
mod format;
mod gist;
pub mod journal;
mod judging;
mod models;
mod preview;
mod runtime;
mod settings;
mod stop;
mod store;
mod task;
mod usage;
mod world;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cache::Answers;
pub use console::{Captured, Console, Level, Standard, printable};
pub use executor::{block_on, reactor};
pub use failures::{FailedCall, Failures};
pub use format::{Format, Unreadable};
pub use judging::Refusal;
pub use models::Swap;
pub use preview::Preview;
pub use runtime::{CallOptions, Ended, Runtime};
pub use sema_ladder::FailureKind;
pub use settings::{JournalMode, Settings, SetupError};
pub use stop::Stop;
pub use store::Store;
pub use task::files::{image_type, pdf_type};
pub use usage::{Totals, Usage};
pub use world::{Accepted, World};

/// A panic in one thread's call does not take the journal or the console from the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
