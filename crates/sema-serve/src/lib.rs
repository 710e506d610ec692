//! A program's public functions over HTTP.

mod api;
mod guard;
mod openapi;
mod reply;
mod routes;
mod workers;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use sema_runtime::World;

pub use api::Api;

pub struct Options {
    /// What a client has to send as its bearer token. Only a server on loopback may go without one.
    pub token: Option<String>,
    /// In bytes.
    pub max_body: usize,
    /// Calls past this many wait their turn.
    pub max_concurrent: usize,
    /// From a request's arrival, so its wait and its upload count too.
    pub time_limit: Duration,
}

/// Serves until an interrupt or a request to terminate, and then lets the calls under way finish.
/// `ready` is called once those signals are listened for.
pub fn serve(
    api: Api,
    world: Arc<World>,
    listener: TcpListener,
    options: Options,
    ready: impl FnOnce(),
) -> io::Result<()> {
    let time_limit = options.time_limit;
    let router = routes::router(api, world, options)?;
    listener.set_nonblocking(true)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut signals = Signals::listen()?;
        let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
        let server = axum::serve(tokio::net::TcpListener::from_std(listener)?, router)
            .with_graceful_shutdown(async { _ = stopped.await });
        ready();
        let impatience = async {
            signals.next().await;
            drop(stop);
            // A client that never finishes its headers must not hold the process, nor must anything at a second signal.
            _ = tokio::time::timeout(time_limit + Duration::from_secs(1), signals.next()).await;
        };
        tokio::select! {
            ended = server => ended,
            () = impatience => Ok(()),
        }
    })
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn listen() -> io::Result<Signals> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Signals([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn listen() -> io::Result<Signals> {
        tokio::signal::windows::ctrl_c().map(Signals)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
