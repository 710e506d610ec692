//! `embed`, `nearest` and `~=`. A text is embedded once in a run, and stored by itself whatever batch it went in.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use foldhash::{HashMap, HashSet};
use sema_ladder::FailureKind;
use sema_models::Model;
use sema_value::{Message, Role, Str, Value};
use tokio::sync::Mutex;

use super::Task;
use super::ask::{Asker, Attempt, Purpose};
use super::judge::sim_value;
use super::send::{failed, live, missing};
use super::values::outcome_value;
use crate::cache::{Key, Keys};
use crate::journal::{Answer, Reply, Request, Said, to_text};
use crate::models::{self, Shape};
use crate::{Answers, Stop, Usage};

/// The fewest that any service takes in one request.
const TEXTS_A_REQUEST: usize = 100;

/// About 256 MB of vectors.
const REMEMBERED_NUMBERS: usize = 16 << 20;

/// What a thread has embedded, and what it is waiting for.
#[derive(Default)]
pub(crate) struct Embeddings {
    known: RefCell<Known>,
    /// Each is locked by the task that asks for it, and holds the vector's line afterwards.
    under_way: RefCell<HashMap<String, Weak<Mutex<Option<String>>>>>,
}

#[derive(Default)]
struct Known {
    /// `Embedding`s by model and text.
    vectors: HashMap<(Str, Str), Value>,
    numbers: usize,
}

impl Task<'_> {
    /// Gives a `Result[list[Embedding]]`.
    pub(super) async fn embed(&self, args: &[Value]) -> Result<Value, Stop> {
        let [Value::List(texts), model] = args else { return Err(Stop::wrong_arguments()) };
        Ok(outcome_value(self.embeddings("embed", texts, model).await?.map(Value::list)))
    }

    /// Gives the `Sim` of `a ~= b`.
    pub(super) async fn similar(&self, texts: &[Value]) -> Result<Value, Stop> {
        let embeddings = self.embeddings("~=", texts, &Value::NONE).await?.map_err(Stop::fault)?;
        let [Some(left), Some(right)] = Vec::from_iter(embeddings.iter().map(numbers))[..] else {
            return Err(Stop::wrong_arguments());
        };
        Ok(sim_value(sema_vm::builtins::cosine(left, right)))
    }

    async fn embeddings(
        &self,
        site: &str,
        texts: &[Value],
        model: &Value,
    ) -> Result<Result<Vec<Value>, String>, Stop> {
        let route = self.route_for(models::Role::Embedder, model)?;
        let [member] = &route.members[..] else {
            return Ok(Err(
                "a `fallback` cannot embed, since vectors of two models cannot be compared".into()
            ));
        };
        let name = Str::from(format!("{} {}", member.label(), member.identity()));
        let texts = Vec::from_iter(texts.iter().filter_map(Value::as_str).map(Str::from));
        let mut found = HashMap::default();
        // A model that the policy denies is asked all the same, and so is refused.
        if self.blocks.denying(&member.names).is_none() {
            let known = self.shared.embeddings.known.borrow();
            let recall =
                |text: &Str| Some((text.clone(), known.vectors.get(&(name.clone(), text.clone()))?.clone()));
            found.extend(texts.iter().filter_map(recall));
        }
        let mut seen = HashSet::default();
        let new =
            Vec::from_iter(texts.iter().filter(|text| !found.contains_key(*text) && seen.insert(*text)));
        for batch in new.chunks(if route.has_script() { 1 } else { TEXTS_A_REQUEST }) {
            let messages = Vec::from_iter(batch.iter().map(|text| Message::new(Role::User, text.as_str())));
            let mut asker = Asker::new(site, self.blocks.budgets(), route.clone(), Purpose::Vectors);
            let wording = |_| (messages.clone(), Rc::new(Shape::TEXT));
            let lines = match self.ask(&mut asker, &wording, &mut Usage::default()).await? {
                Ok((lines, _)) => lines,
                Err(failure) => {
                    let report = format!("cannot embed ({:?}): {}", failure.kind, failure.message);
                    return Ok(Err(self.unanswered(failure.kind, report)));
                }
            };
            let vectors: Option<Vec<Value>> = lines.lines().map(embedding_value).collect();
            let Some(vectors) = vectors.filter(|vectors| vectors.len() == batch.len()) else {
                return Ok(Err(format!(
                    "cannot embed: {} gave no vector, or one of length 0",
                    member.label()
                )));
            };
            for (&text, vector) in batch.iter().zip(vectors) {
                self.shared.embeddings.known.borrow_mut().add((name.clone(), text.clone()), &vector);
                found.insert(text.clone(), vector);
            }
        }
        let vectors = Vec::from_iter(texts.iter().map(|text| found[text].clone()));
        let size = |vector| numbers(vector).map(<[Value]>::len);
        if vectors.windows(2).any(|pair| size(&pair[0]) != size(&pair[1])) {
            return Ok(Err(format!("cannot embed: {} gave vectors of different sizes", member.label())));
        }
        Ok(Ok(vectors))
    }

    /// Takes each text's vector from the stores, or from a task that is asking for it, and asks for the rest.
    pub(super) async fn obtain_vectors(
        &self,
        attempt: &Attempt<'_>,
        model: &dyn Model,
        texts: &[Message],
    ) -> Answer {
        let request = |text: &Message| Request {
            model: model.identity().into(),
            messages: vec![Said::from(text)],
            schema: None,
            gist: None,
        };
        let keys = texts
            .iter()
            .map(|text| Keys::same(Key::new(blake3::hash(to_text(&request(text)).as_bytes()), 1)));
        let keys = Vec::from_iter(keys);
        let mut lines = Vec::from_iter(keys.iter().zip(texts).map(|(keys, text)| {
            match self.stored(keys, &request(text))?.reply {
                Reply::Text(line) => Some(line),
                _ => None,
            }
        }));
        let (mut usage, mut is_fresh) = (Usage::default(), vec![false; texts.len()]);
        while lines.contains(&None) {
            if self.world().cache.answers == Answers::Recorded {
                return missing(attempt);
            }
            let absent = (0..texts.len()).filter(|at| lines[*at].is_none());
            let slots = Vec::from_iter(absent.map(|at| (at, self.shared.embeddings.slot(&keys[at].cached))));
            let free = slots.iter().filter_map(|(at, slot)| Some((*at, slot.try_lock().ok()?)));
            let own = Vec::from_iter(free.filter(|(_, line)| line.is_none()));
            if !own.is_empty() {
                let answer =
                    live(attempt, model, own.iter().map(|(at, _)| texts[*at].clone()).collect()).await;
                usage += answer.usage;
                match &answer.reply {
                    Reply::Text(text) if text.lines().count() == own.len() => {
                        for ((at, mut slot), line) in own.into_iter().zip(text.lines()) {
                            (*slot, is_fresh[at]) = (Some(line.into()), true);
                        }
                    }
                    Reply::Text(_) => return failed(FailureKind::Unavailable, "a vector is missing".into()),
                    _ => return Answer { usage, ..answer },
                }
            }
            for (at, slot) in &slots {
                lines[*at] = slot.lock().await.clone();
            }
        }
        let lines = Vec::from_iter(lines.into_iter().flatten());
        for (at, keys) in keys.into_iter().enumerate() {
            let answer =
                Answer { reply: Reply::Text(lines[at].clone()), stored: !is_fresh[at], ..Answer::default() };
            if let Err(message) = self.store(keys, attempt.site, request(&texts[at]), &answer) {
                return Answer { reply: Reply::Fault(message), usage, ..Answer::default() };
            }
        }
        let stored = usage.model_calls == 0;
        usage.model_calls += u64::from(stored);
        Answer { reply: Reply::Text(lines.join("\n")), usage, stored, millis: 0 }
    }
}

impl Embeddings {
    fn slot(&self, key: &Key) -> Rc<Mutex<Option<String>>> {
        let mut slots = self.under_way.borrow_mut();
        if let Some(slot) = slots.get(key.as_str()).and_then(Weak::upgrade) {
            return slot;
        }
        if slots.len() == slots.capacity() {
            slots.retain(|_, slot| slot.strong_count() > 0);
        }
        let slot = Rc::default();
        slots.insert(key.to_string(), Rc::downgrade(&slot));
        slot
    }
}

impl Known {
    fn add(&mut self, key: (Str, Str), vector: &Value) {
        if self.numbers > REMEMBERED_NUMBERS {
            *self = Known::default();
        }
        self.numbers += numbers(vector).map_or(0, <[Value]>::len) + key.1.len() / size_of::<Value>();
        self.vectors.insert(key, vector.clone());
    }
}

/// An `Embedding`, scaled to length 1.
fn embedding_value(line: &str) -> Option<Value> {
    let vector: Vec<f64> = serde_json::from_str(line).ok()?;
    let length = vector.iter().map(|number| number * number).sum::<f64>().sqrt();
    let scaled = vector.iter().map(|number| Value::Float(f64::from((number / length) as f32)));
    length.is_normal().then(|| Value::record([Value::list(scaled)]))
}

fn numbers(embedding: &Value) -> Option<&[Value]> {
    embedding.as_record()?.first()?.as_list()
}
