//! The lines of a journal. Changing what they hold changes the version in [`FORMAT`](super::FORMAT).

use sema_ladder::{FailureKind, RoundKind};
use sema_value::{Message, Role};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Usage;
use crate::store::hash;

/// A value of the program, in the wire rendering.
pub type Wire = Box<RawValue>;

/// The first line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub sema_journal: u32,
    /// The release of Sema that wrote it.
    pub release: String,
    pub wire_version: u32,
    pub started: jiff::Timestamp,
    /// What started the run, such as `run` or `batch`.
    pub command: String,
    /// The entry file.
    pub program: String,
    pub args: Vec<String>,
    /// Each `--model`, as it was written.
    pub swaps: Vec<String>,
    pub strict: bool,
    /// Whether hashes stand in place of all text.
    pub digest: bool,
}

/// Every later line. `task` counts the host's calls from 1; `1.0` is the first item of a `parallel_map` in task 1.
#[derive(Clone, Debug, Serialize)]
pub struct Line {
    pub task: String,
    #[serde(flatten)]
    pub entry: Entry,
}

macro_rules! entries {
    ($($name:ident),*) => {
        #[derive(Clone, Debug, Serialize)]
        #[serde(tag = "type", rename_all = "lowercase")]
        pub enum Entry {
            $($name($name)),*
        }

        $(impl From<$name> for Entry {
            fn from(entry: $name) -> Entry {
                Entry::$name(entry)
            }
        })*

        impl Line {
            /// Reads the tag and then the entry, since serde's one-pass way cannot keep raw JSON.
            pub fn parse(text: &str) -> serde_json::Result<Line> {
                #[derive(Deserialize)]
                #[serde(rename_all = "lowercase")]
                enum Tag {
                    $($name),*
                }
                #[derive(Deserialize)]
                struct Head {
                    task: String,
                    r#type: Tag,
                }
                let Head { task, r#type } = serde_json::from_str(text)?;
                let entry = match r#type {
                    $(Tag::$name => Entry::$name(serde_json::from_str(text)?)),*
                };
                Ok(Line { task, entry })
            }
        }
    };
}

entries!(Call, Schema, Request, Answer, Round, Outcome, Event, Item, Input, Env, Print, End);

/// A `simulate def` or a `decode` begins. Its task's entries belong to it until the [`Outcome`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub site: String,
    pub target: String,
    pub args: Wire,
    /// The budgets around it, the outermost first, as a program writes them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub budgets: Vec<String>,
}

/// A JSON Schema or a grammar, written before the first request that names its hash.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schema {
    pub text: String,
    pub hash: String,
}

/// One try at one model. An [`Answer`] follows, even if a budget keeps the request from being sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// The provider, endpoint, name and settings.
    pub model: String,
    pub messages: Vec<Said>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// A hash of what the program asks, apart from Sema's wording. An embedding has none of that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gist: Option<String>,
}

impl Request {
    pub(crate) fn is_worded_as(&self, other: &Request) -> bool {
        self.messages == other.messages && self.schema == other.schema
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Said {
    pub role: Role,
    pub text: String,
    /// The hash of each image or PDF.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub media: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub reply: Reply,
    pub usage: Usage,
    /// From the request's entry to this one, so with any wait for a budget or a rate limit.
    pub millis: u64,
    /// Whether it came from the cache or a recording, and so cost nothing this time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stored: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    Text(String),
    Failure(Failure),
    /// A script ran out, or a recording is missing.
    Fault(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

/// What the ladder made of the answer before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Round {
    pub kind: RoundKind,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<String>,
    /// The value after any patch was merged, if it has defects and could be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidate: Option<Wire>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub defects: Vec<Defect>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Defect {
    pub stage: String,
    pub path: String,
    pub message: String,
}

/// A call ends, with a value or a failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub site: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Wire>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    pub usage: Usage,
}

/// The verdict of a `check` or a judged clause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub clause: String,
    pub path: String,
    pub holds: bool,
    pub score: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub name: String,
    pub payload: Wire,
}

/// An item of a `parallel_map` starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {}

/// What a file, standard input, the clock or chance gave. Text that was written is kept as a hash.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub function: String,
    pub args: Vec<String>,
    pub result: Wire,
}

/// A variable was read. There is no hash if it was not set.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Env {
    pub name: String,
    pub hash: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Print {
    pub hash: String,
}

/// The last line of a run that was not interrupted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct End {
    pub succeeded: bool,
}

impl Line {
    /// The number of the host's call that it belongs to.
    pub fn call(&self) -> &str {
        self.task.split('.').next().unwrap_or_default()
    }
}

impl Default for Reply {
    fn default() -> Reply {
        Reply::Text(String::new())
    }
}

impl From<&Message> for Said {
    fn from(message: &Message) -> Said {
        let media = message.media.iter().map(|media| hash(&media.bytes)).collect();
        Said { role: message.role, text: message.text.clone(), media }
    }
}

impl From<&sema_ladder::Round> for Round {
    fn from(round: &sema_ladder::Round) -> Round {
        let defect = |defect: &sema_wire::Defect| Defect {
            stage: defect.stage.to_string(),
            path: defect.path.to_string(),
            message: defect.message.clone(),
        };
        Round {
            kind: round.kind,
            fixes: round.fixes.iter().map(ToString::to_string).collect(),
            candidate: round.candidate.as_ref().map(raw),
            defects: round.defects.iter().map(defect).collect(),
        }
    }
}

impl From<&sema_ladder::Check> for Check {
    fn from(check: &sema_ladder::Check) -> Check {
        Check {
            clause: check.clause.to_string(),
            path: check.path.to_string(),
            holds: check.holds,
            score: check.score,
        }
    }
}

impl Entry {
    /// Puts a hash in place of everything that may quote the user's data.
    pub(super) fn digest(&mut self) {
        match self {
            Entry::Call(call) => digest_wire(&mut call.args),
            Entry::Schema(schema) => digest(&mut schema.text),
            Entry::Request(request) => request.messages.iter_mut().for_each(|said| digest(&mut said.text)),
            Entry::Answer(answer) => match &mut answer.reply {
                Reply::Text(text) | Reply::Fault(text) => digest(text),
                Reply::Failure(failure) => digest(&mut failure.message),
            },
            Entry::Round(round) => {
                round.fixes.iter_mut().for_each(digest);
                round.candidate.iter_mut().for_each(digest_wire);
                round.defects.iter_mut().for_each(|defect| digest(&mut defect.message));
            }
            Entry::Outcome(outcome) => {
                outcome.value.iter_mut().for_each(digest_wire);
                outcome.failure.iter_mut().for_each(|failure| digest(&mut failure.message));
            }
            Entry::Event(event) => digest_wire(&mut event.payload),
            Entry::Input(input) => digest_wire(&mut input.result),
            Entry::Item(_) | Entry::Env(_) | Entry::Print(_) | Entry::End(_) => {}
        }
    }
}

pub(crate) fn digest(text: &mut String) {
    *text = format!("blake3:{}", hash(&*text));
}

fn digest_wire(value: &mut Wire) {
    let mut text = value.get().to_owned();
    digest(&mut text);
    *value = raw(&text);
}

pub(crate) fn raw(value: &impl Serialize) -> Wire {
    serde_json::value::to_raw_value(value).expect("entries have string keys and no failing serializer")
}
