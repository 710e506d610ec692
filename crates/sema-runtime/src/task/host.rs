//! What the tasks of one call from the host share.

use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use tokio::sync::Notify;

use crate::cache::Key;
use crate::executor::yield_now;
use crate::models::Routes;
use crate::{Console, Failures, Preview, World};

/// The VM's own time slice starts anew at each request, so a loop of requests gives way after this long.
const TIME_SLICE: Duration = Duration::from_millis(10);

pub(crate) struct HostCall {
    pub number: u64,
    pub console: Arc<dyn Console>,
    /// Routes with a script that no declaration names, whose cursor lasts for this call.
    pub routes: Routes,
    /// Present if the call ends at its first request, which is left here.
    pub preview: Option<OnceCell<Preview>>,
    pub failures: RefCell<Failures>,
    repeats: RefCell<HashMap<blake3::Hash, u32>>,
    running_since: Cell<Instant>,
    /// Whether one of the tasks is giving way to other calls.
    is_paused: Cell<bool>,
    resumed: Notify,
}

impl HostCall {
    pub fn new(world: &World, number: u64, console: Option<Arc<dyn Console>>) -> HostCall {
        HostCall {
            number,
            failures: RefCell::default(),
            console: console.unwrap_or_else(|| world.settings.console.clone()),
            routes: Routes::default(),
            preview: None,
            repeats: RefCell::default(),
            running_since: Cell::new(Instant::now()),
            is_paused: Cell::new(false),
            resumed: Notify::new(),
        }
    }

    pub fn previewing(world: &World) -> HostCall {
        HostCall { preview: Some(OnceCell::new()), ..HostCall::new(world, world.next_call(), None) }
    }

    pub fn into_preview(self) -> Option<Preview> {
        self.preview?.into_inner()
    }

    /// A request that is made twice, as for a vote, gets two answers.
    pub fn next_key(&self, request: blake3::Hash) -> Key {
        let mut repeats = self.repeats.borrow_mut();
        let repeat = repeats.entry(request).or_default();
        *repeat += 1;
        Key::new(request, *repeat)
    }

    /// Lets other calls run. This call's other tasks stay put, so that their order never depends on time slices.
    pub async fn pause(&self) {
        self.is_paused.set(true);
        yield_now().await;
        self.is_paused.set(false);
        self.wake();
        self.resumed.notify_waiters();
    }

    /// The call is polled again, after a wait.
    pub fn wake(&self) {
        self.running_since.set(Instant::now());
    }

    pub async fn pause_if_due(&self) {
        if self.running_since.get().elapsed() > TIME_SLICE {
            self.pause().await;
        }
    }

    pub async fn unpaused(&self) {
        while self.is_paused.get() {
            self.resumed.notified().await;
        }
    }
}
