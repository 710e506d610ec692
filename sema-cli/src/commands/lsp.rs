use crate::exit::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Some editors pass this; it is the only transport
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(_: Args) -> Outcome {
    sema_lsp::serve_stdio().map_err(Exit::failed)
}
