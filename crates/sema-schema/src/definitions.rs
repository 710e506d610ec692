//! The types that a rendering refers to by name, and the queue of those that it has yet to write out.

use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};

use crate::{TypeId, Types};

/// Names depend only on the order in which types are met, never on their ids, so they are stable across builds.
#[derive(Default)]
pub(crate) struct Definitions {
    names: HashMap<TypeId, String>,
    taken: HashSet<String>,
    met: Vec<TypeId>,
    written: usize,
}

impl Definitions {
    /// The name of a type, which joins the queue when it is first met.
    pub fn name(&mut self, id: TypeId, wanted: impl FnOnce() -> String) -> &str {
        self.names.entry(id).or_insert_with(|| {
            self.met.push(id);
            unique(wanted(), &mut self.taken)
        })
    }

    pub fn next_unwritten(&mut self) -> Option<(TypeId, String)> {
        let id = *self.met.get(self.written)?;
        self.written += 1;
        Some((id, self.names[&id].clone()))
    }
}

/// `wanted`, or the first of `wanted_2`, `wanted_3`… that is free.
pub fn unique<S: BuildHasher>(wanted: String, taken: &mut std::collections::HashSet<String, S>) -> String {
    let (mut name, mut count) = (wanted.clone(), 1);
    while !taken.insert(name.clone()) {
        count += 1;
        name = format!("{wanted}_{count}");
    }
    name
}

/// A type's name in ASCII letters, digits and `_`, fit for a URI, a file or a provider: `Page[Order]` is `Page_Order`.
pub fn plain_name(types: &Types, id: TypeId) -> String {
    let name = types.name(id);
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let mut name = if words.is_empty() { "Type".into() } else { words.join("_") };
    name.truncate(64);
    name
}
