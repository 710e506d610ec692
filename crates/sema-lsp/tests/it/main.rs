//! The server, driven through the protocol as an editor drives it.

mod client;
mod completion;
mod diagnostics;
mod names;
