//! The language server. It asks the same queries as `sema check`, of the text that the editor holds.

mod completion;
mod cursor;
mod diagnostics;
mod hover;
mod lines;
mod navigation;
mod rename;
mod server;
mod symbols;
mod workspace;

use std::error::Error;

use lsp_server::Connection;
pub use server::serve;

/// Serves one editor on standard input and output, until it asks the server to stop.
pub fn serve_stdio() -> Result<(), Box<dyn Error>> {
    let (connection, threads) = Connection::stdio();
    serve(connection)?;
    Ok(threads.join()?)
}
