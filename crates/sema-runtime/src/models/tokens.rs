//! How many tokens a prompt takes, for a budget that has to know before a provider has counted them.

use sema_value::{Media, Message};

/// What a chat template adds to each message, and a provider to a request with a schema.
const FRAMING: u64 = 8;
const HIDDEN_INSTRUCTIONS: u64 = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PromptSize {
    /// On the high side for usual text.
    pub likely: u64,
    pub at_most: u64,
}

impl PromptSize {
    pub fn exact(tokens: u64) -> PromptSize {
        PromptSize { likely: tokens, at_most: tokens }
    }

    /// No tokenizer makes more than a token of a byte.
    pub fn estimate(messages: &[Message], schema: &str) -> PromptSize {
        let mut size =
            PromptSize { likely: count(schema), at_most: schema.len() as u64 + HIDDEN_INSTRUCTIONS };
        for message in messages {
            size.add(count(&message.text) + FRAMING, message.text.len() as u64 + FRAMING);
            message.media.iter().for_each(|media| size.add_media(media));
        }
        size
    }

    fn add(&mut self, likely: u64, at_most: u64) {
        *self = PromptSize { likely: self.likely + likely, at_most: self.at_most.saturating_add(at_most) };
    }

    /// Providers scale an image down. A PDF's size says little about its pages, so it is sent alone.
    fn add_media(&mut self, media: &Media) {
        if media.mime.starts_with("image/") { self.add(1600, 8000) } else { self.add(3000, u64::MAX) }
    }
}

/// Words take a token for three or four letters, and digits up to one each.
pub(super) fn count(text: &str) -> u64 {
    let tenths = |byte: u8| match byte {
        b'a'..=b'z' | b' ' => 3,
        b'0'..=b'9' => 10,
        _ => 6,
    };
    text.bytes().map(tenths).sum::<u64>().div_ceil(10)
}
