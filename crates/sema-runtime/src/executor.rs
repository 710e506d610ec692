//! Runs futures on the calling thread. Tokio's timers and sockets are set up only once something needs them.

use std::cell::{Cell, LazyCell};
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Instant;

use futures_util::future::{Either, select};
use tokio::runtime::{Builder, Handle, Runtime};

thread_local! {
    static WANTS_REACTOR: Cell<bool> = const { Cell::new(false) };
    /// It outlives each `block_on`, so that pooled connections do.
    static TOKIO: LazyCell<Runtime> = LazyCell::new(|| {
        Builder::new_current_thread().enable_all().build().expect("the system gives an event queue")
    });
}

/// Runs a future that holds calls of a [`Runtime`](crate::Runtime). Any tokio runtime can do so too.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    run_until_stalled(future.as_mut()).unwrap_or_else(|| TOKIO.with(|tokio| tokio.block_on(future)))
}

/// Polls for as long as the future wakes itself, and needs no timer or socket.
pub(crate) fn run_until_stalled<T>(mut future: Pin<&mut impl Future<Output = T>>) -> Option<T> {
    let signal = Arc::new(Signal(AtomicBool::new(true)));
    let waker = Waker::from(signal.clone());
    while signal.0.swap(false, Ordering::Relaxed) {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Some(output);
        }
        if WANTS_REACTOR.take() {
            break;
        }
    }
    None
}

struct Signal(AtomicBool);

impl Wake for Signal {
    fn wake(self: Arc<Signal>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Has to be awaited under [`block_on`] before a timer or a socket is made.
pub async fn reactor() {
    while Handle::try_current().is_err() {
        WANTS_REACTOR.set(true);
        yield_now().await;
    }
}

pub(crate) async fn yield_now() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// Drops the work if it is not done by the deadline. Work that never waits sets no timer.
pub(crate) async fn until<T>(deadline: Option<Instant>, work: impl Future<Output = T>) -> Option<T> {
    let Some(deadline) = deadline else { return Some(work.await) };
    let alarm = async {
        reactor().await;
        tokio::time::sleep_until(deadline.into()).await;
    };
    match select(pin!(work), pin!(alarm)).await {
        Either::Left((output, _)) => Some(output),
        Either::Right(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn tokio_is_entered_only_on_demand() {
        let in_tokio = || Handle::try_current().is_ok();
        let seen = block_on(async {
            yield_now().await;
            let before = in_tokio();
            reactor().await;
            (before, in_tokio())
        });
        assert_eq!(seen, (false, true));
    }

    #[test]
    fn a_deadline_stops_work_that_only_yields() {
        let endless = async {
            loop {
                yield_now().await;
            }
        };
        assert_eq!(block_on(until(Some(Instant::now() + Duration::from_millis(5)), endless)), None::<()>);
    }
}
