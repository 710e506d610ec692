//! What a generator is asked, and what it answers.

use std::time::Instant;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    System,
    User,
    Assistant,
}

/// One turn of a chat. Its content is always text, even where it spells one of the model's special tokens.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    pub role: Role,
    pub content: String,
}

impl Message {
    pub fn new(role: Role, content: impl Into<String>) -> Self {
        Self { role, content: content.into() }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub messages: Vec<Message>,
    /// A grammar in llguidance's Lark syntax, which the answer must follow.
    pub grammar: Option<String>,
    /// The most tokens that the answer may have. The model's context caps it in any case.
    pub max_output: Option<usize>,
    /// `None` or zero always takes the likeliest token.
    pub temperature: Option<f32>,
    /// Makes sampling repeatable.
    pub seed: Option<u64>,
    /// Past this moment the request fails with [`Error::TimedOut`](crate::Error::TimedOut).
    pub deadline: Option<Instant>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply {
    pub text: String,
    pub stop: Stop,
    pub usage: Usage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// The model ended its turn, or the grammar is complete.
    Finished,
    /// The output cap or the end of the context cut the answer off.
    CutOff,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub input_tokens: usize,
    pub output_tokens: usize,
    /// Input tokens that an earlier or parallel request had already computed.
    pub reused_tokens: usize,
    /// Forward passes that the request took part in.
    pub passes: usize,
}

/// How likely an answer is to start with each of the given words.
#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    /// One for each word, out of the whole vocabulary, so they add up to at most 1.
    pub probabilities: Vec<f32>,
    pub usage: Usage,
}
