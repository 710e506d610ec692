//! A model on its own thread, and the answers that it owes.

use std::pin::Pin;
use std::sync::mpsc;
use std::task::{Context, Poll};

use tokio::sync::oneshot;

use crate::files::Files;
use crate::{Error, Result, Settings};

/// The answer to a job. Await it, or [`wait`](Self::wait) for it. Dropping it cancels the job.
#[must_use = "dropping this cancels the job"]
pub struct Pending<T>(oneshot::Receiver<Result<T>>);

impl<T> Pending<T> {
    /// Blocks until the answer is there. Async code awaits instead.
    pub fn wait(self) -> Result<T> {
        self.0.blocking_recv().unwrap_or_else(stopped)
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        Pin::new(&mut self.0).poll(context).map(|answer| answer.unwrap_or_else(stopped))
    }
}

fn stopped<T>(_: oneshot::error::RecvError) -> Result<T> {
    Err(Error::failed("its thread has stopped"))
}

/// The model's end of a [`Pending`].
pub(crate) struct Promise<T>(oneshot::Sender<Result<T>>);

impl<T> Promise<T> {
    pub fn keep(self, answer: Result<T>) {
        // Nobody is left to tell if the job was cancelled.
        let _ = self.0.send(answer);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.is_closed()
    }
}

pub(crate) trait Service: Sized + Send + 'static {
    fn load(files: &Files, settings: &Settings) -> Result<Self>;

    /// Does a short stretch of the work that jobs have queued, and says whether any is left.
    fn step(&mut self) -> bool;
}

type Job<S> = Box<dyn FnOnce(Result<&mut S>) + Send>;

/// The thread ends when the last clone is dropped and its work is done.
pub(crate) struct Worker<S>(mpsc::Sender<Job<S>>);

impl<S> Clone for Worker<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S: Service> Worker<S> {
    pub fn start(model: &str, settings: Settings) -> Self {
        let (sender, jobs) = mpsc::channel();
        let model = model.to_owned();
        std::thread::spawn(move || serve(&model, &settings, &jobs));
        Self(sender)
    }

    /// Hands a job to the loaded model, which may keep the promise later.
    pub fn submit<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut S, Promise<T>) + Send + 'static,
    ) -> Pending<T> {
        let (sender, receiver) = oneshot::channel();
        let promise = Promise(sender);
        // If the thread is gone the promise is dropped, which `Pending` reports.
        let _ = self.0.send(Box::new(move |service| match service {
            Ok(_) if promise.is_cancelled() => {}
            Ok(service) => job(service, promise),
            Err(error) => promise.keep(Err(error)),
        }));
        Pending(receiver)
    }

    pub fn call<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut S) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        self.submit(|service, promise| promise.keep(job(service)))
    }
}

fn serve<S: Service>(model: &str, settings: &Settings, jobs: &mpsc::Receiver<Job<S>>) {
    let mut loaded = None;
    while let Ok(first) = jobs.recv() {
        let (service, pool) = match loaded.take().map_or_else(|| load::<S>(model, settings), Ok) {
            Ok(both) => loaded.insert(both),
            Err(error) => {
                // Jobs that waited for this attempt share its failure.
                let waiting: Vec<_> = std::iter::once(first).chain(jobs.try_iter()).collect();
                waiting.into_iter().for_each(|job| job(Err(error.clone())));
                continue;
            }
        };
        first(Ok(service));
        loop {
            jobs.try_iter().for_each(|job| job(Ok(service)));
            if !pool.install(|| service.step()) {
                break;
            }
        }
    }
}

fn load<S: Service>(model: &str, settings: &Settings) -> Result<(S, rayon::ThreadPool)> {
    let (files, pool) = (Files::open(model, settings)?, settings.thread_pool()?);
    Ok((pool.install(|| S::load(&files, settings))?, pool))
}
