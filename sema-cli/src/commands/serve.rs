use std::net::{TcpListener, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use sema_runtime::World;
use sema_serve::Options;

use crate::exit::{Exit, Outcome, note};
use crate::{flags, load};

const TOKEN_VARIABLE: &str = "SEMA_SERVE_TOKEN";

#[derive(clap::Args)]
pub struct Args {
    /// A file, or a project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// The port to listen on; 0 takes a free one
    #[arg(long, default_value_t = 8000)]
    port: u16,
    /// The address to listen on. Any but loopback needs a bearer token in SEMA_SERVE_TOKEN
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The largest body of a request
    #[arg(long, value_name = "BYTES", default_value_t = 4 << 20)]
    max_body: usize,
    /// How many calls run at once; the others wait
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = flags::count)]
    max_concurrent: usize,
    /// How long a request may take
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = flags::seconds)]
    timeout: Duration,
    #[command(flatten)]
    models: flags::Models,
}

pub fn run(args: Args) -> Outcome {
    let api = load::api(&args.path, &args.models.swaps)?;
    let names: Vec<String> =
        api.functions().map(|function| format!("POST /{}", function.export.name)).collect();
    if names.is_empty() {
        return Err(Exit::failed(format!(
            "{} has no public function to serve",
            api.app.layout.entry.display()
        )));
    }
    let token = std::env::var(TOKEN_VARIABLE)
        .ok()
        .map(|token| token.trim().to_string())
        .filter(|token| !token.is_empty());
    let listener = listen(&args.host, args.port, token.is_some())?;
    let address = listener.local_addr().map_err(Exit::failed)?;
    let settings = args.models.settings(&api.app, "serve");
    let world = World::new(api.app.program.clone(), settings).map_err(Exit::misuse)?;
    let options = Options {
        token,
        max_body: args.max_body,
        max_concurrent: args.max_concurrent,
        time_limit: args.timeout,
    };
    let ready =
        || note(format!("Listening on http://{address}\n  GET /openapi.json\n  {}", names.join("\n  ")));
    let served = sema_serve::serve(api, world.clone(), listener, options, ready);
    world.finish(served.is_ok()).map_err(Exit::failed)?;
    if !world.totals().is_empty() {
        note(world.totals());
    }
    served.map_err(|error| Exit::failed(format!("the server stopped: {error}")))
}

fn listen(host: &str, port: u16, has_token: bool) -> Outcome<TcpListener> {
    let cannot = |error| format!("cannot listen on {host}:{port}: {error}");
    let addresses: Vec<_> =
        (host, port).to_socket_addrs().map_err(|error| Exit::misuse(cannot(error)))?.collect();
    if !has_token && !addresses.iter().all(|address| address.ip().is_loopback()) {
        let remedy = format!("set {TOKEN_VARIABLE} to the bearer token that callers must send");
        return Err(Exit::misuse(format!("other machines can reach {host}; {remedy}")));
    }
    TcpListener::bind(&addresses[..]).map_err(|error| Exit::failed(cannot(error)))
}
