//! `sema journal`: a run's entries gathered into calls, and shown as text or as one page.

mod calls;
mod diff;
mod page;
mod text;

pub use calls::{Call, Run};
pub use page::Page;
pub use text::{call_text, closing, heading};
