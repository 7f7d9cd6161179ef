use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::ControlFlow;

use crate::callback::Callback;
use crate::error::check;
use crate::handle::Handle;
use crate::request::OnToken;
use crate::{sys, Model, Request, Result, Token, Translation};

/// For a [`Worker`] or a [`Scheduler`](crate::Scheduler). `None` asks for the default.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorkerOptions {
    /// Sentences decoded together. Default 32 to 128, by model and device; at most 1024.
    pub batch: Option<u32>,
    /// Input tokens in a batch. Default 4096.
    pub batch_tokens: Option<u32>,
    /// Sentences that may wait in a scheduler's queue. Default 1024.
    pub queue: Option<u32>,
    #[doc(hidden)]
    pub _more: crate::growth::More,
}

impl WorkerOptions {
    pub(crate) fn to_raw(self) -> sys::tenure_worker_options {
        sys::tenure_worker_options {
            batch: self.batch.unwrap_or(0),
            batch_tokens: self.batch_tokens.unwrap_or(0),
            queue: self.queue.unwrap_or(0),
            ..Default::default()
        }
    }
}

/// One thread's caches and buffers on a model. It can move to another thread:
///
/// ```
/// fn give(worker: tenure::Worker) {
///     std::thread::spawn(move || drop(worker));
/// }
/// ```
///
/// but not be shared with one. A [`Scheduler`](crate::Scheduler) is for that.
///
/// ```compile_fail,E0277
/// fn share(worker: std::sync::Arc<tenure::Worker>) {
///     std::thread::spawn(move || drop(worker));
/// }
/// ```
pub struct Worker(Handle<sys::tenure_worker>, PhantomData<Cell<()>>);

impl Worker {
    /// With the default options.
    pub fn new(model: &Model) -> Result<Self> {
        Self::with_options(model, &WorkerOptions::default())
    }

    /// It keeps the model's weights alive.
    pub fn with_options(model: &Model, options: &WorkerOptions) -> Result<Self> {
        let handle =
            Handle::new(model.0.support(), sys::tenure_worker_destroy, |out, error| unsafe {
                sys::tenure_worker_create(model.0.raw(), &options.to_raw(), out, error)
            })?;
        Ok(Self(handle, PhantomData))
    }

    /// Translates on this thread and the runtime's team, and gives a translation for each text.
    pub fn run(&mut self, request: &Request<'_>) -> Result<Vec<Translation>> {
        self.run_with(request, None)
    }

    /// As [`run`](Self::run), calling `on_token` as each token is chosen. `Break` cancels. It needs
    /// a beam of 1.
    pub fn stream(
        &mut self,
        request: &Request<'_>,
        on_token: impl FnMut(Token<'_>) -> ControlFlow<()> + Send,
    ) -> Result<Vec<Translation>> {
        let callback = Callback::<OnToken<'_>>::new(Box::new(on_token));
        let translations = self.run_with(request, Some(&callback));
        callback.resume_panic();
        translations
    }

    /// Gives back the caches and buffers that earlier requests have grown.
    pub fn trim(&mut self) -> Result<()> {
        check(|error| unsafe { sys::tenure_worker_trim(self.0.raw(), error) })
    }

    fn run_with(
        &mut self,
        request: &Request<'_>,
        on_token: Option<&Callback<OnToken<'_>>>,
    ) -> Result<Vec<Translation>> {
        // The job is finished when the call returns, so it cannot call `on_token` any later.
        let job = request.lend(on_token, |raw| {
            Handle::new(self.0.support(), sys::tenure_job_destroy, |out, error| unsafe {
                sys::tenure_worker_run(self.0.raw(), raw, out, error)
            })
        })?;
        Ok(Translation::copy_all(&job))
    }
}
