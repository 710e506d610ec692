//! The ways in which a call ends without a result.

use std::io;
use std::time::Duration;

use sema_vm::Fault;

use crate::journal::Difference;

#[derive(Debug, thiserror::Error)]
pub enum Stop {
    /// Under `SEMA_STRICT=1`, a failed decode or model call is one too.
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error("the call passed its time limit of {0:?}")]
    TimedOut(Duration),
    #[error(transparent)]
    Replay(#[from] Difference),
    /// `print` failed. A closed pipe is best left unreported.
    #[error("cannot write the output: {0}")]
    Output(io::Error),
}

impl Stop {
    pub(crate) fn fault(message: impl Into<String>) -> Stop {
        Stop::Fault(Fault::new(message))
    }

    /// A native was handed what its declaration rules out.
    pub(crate) fn wrong_arguments() -> Stop {
        Stop::fault("internal error: a native function got the wrong arguments; this is a bug in Sema")
    }
}
