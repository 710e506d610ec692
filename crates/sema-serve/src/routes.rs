//! From a request to a call, within the limits.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::PathRejection;
use axum::extract::{DefaultBodyLimit, FromRequest, Path, Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use sema_runtime::World;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use crate::reply::Reply;
use crate::workers::Workers;
use crate::{Api, Options, guard};

struct Server {
    /// Each served function's position among the app's.
    functions: HashMap<String, usize>,
    workers: Workers,
    slots: Semaphore,
    options: Options,
}

pub(crate) fn router(api: Api, world: Arc<World>, options: Options) -> io::Result<Router> {
    let document = api.openapi(options.token.is_some()).to_string();
    let position = |name: &str| api.app.functions().position(|function| function.export.name == name);
    let names = api.functions().map(|function| function.export.name.to_string());
    let server = Arc::new(Server {
        functions: names.filter_map(|name| position(&name).map(|position| (name, position))).collect(),
        workers: Workers::start(&api.app, &world)?,
        slots: Semaphore::new(options.max_concurrent),
        options,
    });
    Ok(Router::new()
        .route("/openapi.json", get(async move || Reply::ok(document)))
        .route("/{function}", any(call))
        .fallback(async || not_found())
        .method_not_allowed_fallback(async || not_found())
        .layer(DefaultBodyLimit::max(server.options.max_body))
        .layer(from_fn_with_state(server.clone(), admit))
        .with_state(server))
}

async fn admit(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    match guard::admit(request.headers(), server.options.token.as_deref()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    }
}

async fn call(
    State(server): State<Arc<Server>>,
    name: Result<Path<String>, PathRejection>,
    request: Request,
) -> Reply {
    let Some(&function) = name.ok().and_then(|Path(name)| server.functions.get(&name)) else {
        return not_found();
    };
    if request.method() != Method::POST {
        return Reply::error(
            StatusCode::METHOD_NOT_ALLOWED,
            "MethodNotAllowed",
            "a function is called with POST",
        );
    }
    let deadline = Instant::now() + server.options.time_limit;
    // A body is read only once its call has a slot, so waiting requests take next to no memory.
    let Ok(_slot) = timeout_at(deadline, server.slots.acquire()).await else {
        return Reply::error(
            StatusCode::SERVICE_UNAVAILABLE,
            "Busy",
            "the server had no room for the call in time",
        );
    };
    let work = async {
        match Bytes::from_request(request, &()).await {
            Ok(body) => server.workers.call(function, body).await,
            Err(refusal) if refusal.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                let message = format!("the body is larger than {} bytes", server.options.max_body);
                Reply::error(refusal.status(), "BodyTooLarge", &message)
            }
            Err(refusal) => Reply::error(refusal.status(), "InvalidBody", &refusal.body_text()),
        }
    };
    timeout_at(deadline, work).await.unwrap_or_else(|_| Reply::timed_out())
}

fn not_found() -> Reply {
    Reply::error(StatusCode::NOT_FOUND, "NotFound", "there is no such function; /openapi.json lists them")
}
