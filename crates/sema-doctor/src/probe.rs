//! One small request to each hosted model, through the driver that a run would use. It holds none of the user's text.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use sema_models::{Format, Model, ModelError, ModelErrorKind, Request};
use sema_value::{Message, Role};

const TEXT: &str = "Reply with the word ok.";
const MAX_OUTPUT: u64 = 16;
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// How long each took to answer. Where the project `embeds`, a model that will not talk may be an embedder.
pub(crate) fn all<'a>(
    models: impl Iterator<Item = &'a dyn Model>,
    embeds: bool,
) -> Vec<Result<Duration, ModelError>> {
    sema_runtime::block_on(join_all(models.map(|model| one(model, embeds))))
}

async fn one(model: &dyn Model, embeds: bool) -> Result<Duration, ModelError> {
    sema_runtime::reactor().await;
    let start = Instant::now();
    let (messages, deadline) = (vec![Message::new(Role::User, TEXT)], start + TIME_LIMIT);
    let request = Request { messages, format: Format::Text, max_output: Some(MAX_OUTPUT), deadline };
    if let Err(error) = model.ask(&request).await {
        let is_there = match error.kind {
            ModelErrorKind::CutOff | ModelErrorKind::Refused => true,
            _ => embeds && model.embed(&[TEXT.into()], deadline).await.is_ok(),
        };
        if !is_there {
            return Err(error);
        }
    }
    Ok(start.elapsed())
}
