//! YAML, through its library. A scalar with no quotes stays plain until the type says what it is.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use saphyr_parser::{Event, ParseOptions, Parser, ScalarStyle, Tag};

use super::flaw::{Flaw, Why};
use crate::tape::{Item, Kind, Node, Tape};

pub(crate) fn read_yaml(text: &str) -> Result<Tape<'_>, Flaw> {
    let events = events(text)?;
    check_expansion(&events)?;
    let mut document = Composer::default();
    for (event, span) in events {
        document.take(event, span)?;
    }
    if document.tape.0.is_empty() {
        Err(Flaw::at(text.len(), Why::Said("the text holds no YAML document")))
    } else {
        Ok(document.tape)
    }
}

fn events(text: &str) -> Result<Vec<(Event<'_>, Range<usize>)>, Flaw> {
    // The library would take it for the end of the text.
    if let Some(at) = text.find('\0') {
        return Err(Flaw::at(at, Why::Said("YAML cannot hold a NUL character")));
    }
    // The library counts characters.
    let offsets: Option<Vec<u32>> =
        (!text.is_ascii()).then(|| text.char_indices().map(|(at, _)| at as u32).collect());
    let offset = |index: usize| match &offsets {
        Some(offsets) => offsets.get(index).map_or(text.len(), |at| *at as usize),
        None => index.min(text.len()),
    };
    let mut options = ParseOptions::default();
    options.max_block_depth = crate::MAX_DEPTH;
    let steps = Parser::new_from_str_with_options(text, options).map(|step| match step {
        Ok((event, span)) => {
            Ok((event, offset(span.start.index())..offset(span.end.index().max(span.start.index()))))
        }
        Err(error) => Err(Flaw::at(
            offset(error.marker().index()),
            Why::Message(format!("invalid YAML: {}", error.info())),
        )),
    });
    steps.collect()
}

/// What a node takes once its aliases are written out.
#[derive(Clone, Copy, Default)]
struct Extent {
    bytes: usize,
    levels: usize,
}

/// Refuses, before anything is copied, a document that would grow past the limits.
fn check_expansion(events: &[(Event, Range<usize>)]) -> Result<(), Flaw> {
    let mut anchors: HashMap<usize, Extent> = HashMap::new();
    let mut open: Vec<(usize, Extent)> = Vec::new();
    let mut copied = 0;
    for (event, span) in events {
        let refuse = |why| Err(Flaw::new(span.clone(), why));
        let (anchor, extent) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((*anchor, Extent { bytes: size_of::<Node>(), levels: 1 }));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => open.pop().unwrap_or_default(),
            Event::Scalar(text, _, anchor, _) => {
                (*anchor, Extent { bytes: size_of::<Node>() + text.len(), levels: 0 })
            }
            Event::Alias(anchor) => {
                let Some(extent) = anchors.get(anchor) else {
                    return refuse(Why::Token("is an alias of a value that contains it"));
                };
                copied += extent.bytes;
                (0, *extent)
            }
            _ => continue,
        };
        if copied > crate::MAX_BYTES {
            return refuse(Why::Message(format!(
                "the aliases expand to more than {} MiB",
                crate::MAX_BYTES >> 20
            )));
        }
        if open.len() + extent.levels > crate::MAX_DEPTH {
            return refuse(Why::TooDeep);
        }
        if anchor != 0 {
            anchors.insert(anchor, extent);
        }
        if let Some((_, parent)) = open.last_mut() {
            *parent =
                Extent { bytes: parent.bytes + extent.bytes, levels: parent.levels.max(extent.levels + 1) };
        }
    }
    Ok(())
}

#[derive(Default)]
struct Composer<'t> {
    tape: Tape<'t>,
    /// Each open container's node and anchor.
    open: Vec<(usize, usize)>,
    /// Copies, since a merge moves the nodes on the tape.
    anchors: HashMap<usize, Vec<Node<'t>>>,
    /// The bytes that those copies take.
    kept: usize,
}

impl<'t> Composer<'t> {
    fn take(&mut self, event: Event<'t>, span: Range<usize>) -> Result<(), Flaw> {
        let node = self.tape.0.len();
        match event {
            // A closing `---` starts a document with nothing in it.
            Event::Scalar(text, ScalarStyle::Plain, 0, None) if self.open.is_empty() && text.is_empty() => {}
            Event::Scalar(..) | Event::SequenceStart(..) | Event::MappingStart(..) | Event::Alias(_)
                if self.open.is_empty() && node > 0 =>
            {
                return Err(Flaw::new(span, Why::Said("this is a second YAML document; give exactly one")));
            }
            Event::Scalar(text, style, anchor, tag) => {
                let is_plain = match core_tag(tag.as_deref(), &span)? {
                    Some(tag) => tag != "str",
                    None => style == ScalarStyle::Plain,
                };
                self.tape.push(if is_plain { Kind::Plain } else { Kind::String }, text, span);
                self.remember(anchor, node)?;
            }
            Event::SequenceStart(anchor, ref tag) | Event::MappingStart(anchor, ref tag) => {
                core_tag(tag.as_deref(), &span)?;
                let kind = if matches!(event, Event::MappingStart(..)) { Kind::Object } else { Kind::Array };
                self.open.push((self.tape.open(kind, span.start), anchor));
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (container, anchor) = self.open.pop().unwrap_or_default();
                self.tape.close(container, span.end);
                if matches!(event, Event::MappingEnd) {
                    self.finish_mapping(container)?;
                }
                self.remember(anchor, container)?;
            }
            Event::Alias(anchor) => self.tape.0.extend_from_slice(&self.anchors[&anchor]),
            _ => {}
        }
        Ok(())
    }

    fn remember(&mut self, anchor: usize, node: usize) -> Result<(), Flaw> {
        if anchor != 0 {
            self.kept +=
                self.tape.0[node..].iter().map(|node| size_of::<Node>() + node.text.len()).sum::<usize>();
            if self.kept > crate::MAX_BYTES {
                return Err(Flaw::new(
                    self.tape.item(node).span(),
                    Why::Said("the anchored values are too large"),
                ));
            }
            self.anchors.insert(anchor, self.tape.0[node..].to_vec());
        }
        Ok(())
    }

    /// Checks a mapping's keys, and puts in place of `<<` the members that it merges.
    fn finish_mapping(&mut self, node: usize) -> Result<(), Flaw> {
        let mapping = self.tape.item(node);
        let mut keys = HashSet::new();
        for (key, _) in mapping.members() {
            if key.is_container() {
                return Err(Flaw::new(key.span(), Why::Said("a key has to be text or a number")));
            }
            if !keys.insert(key.text()) {
                return Err(Flaw::new(key.span(), Why::Token("is given twice, which YAML does not allow")));
            }
        }
        let is_merge = |key: Item| key.kind() == Kind::Plain && key.text() == "<<";
        if !mapping.members().any(|(key, _)| is_merge(key)) {
            return Ok(());
        }
        let mut kept: Vec<(Item, Item)> = Vec::new();
        for (key, value) in mapping.members() {
            if !is_merge(key) {
                kept.push((key, value));
                continue;
            }
            let sources: Vec<Item> =
                if value.kind() == Kind::Array { value.children().collect() } else { vec![value] };
            if sources.iter().any(|source| source.kind() != Kind::Object) {
                return Err(Flaw::new(key.span(), Why::Token("merges only mappings")));
            }
            kept.extend(
                sources.into_iter().flat_map(Item::members).filter(|(key, _)| keys.insert(key.text())),
            );
        }
        let place =
            |item: Item| (item.nodes().as_ptr().addr() - self.tape.0.as_ptr().addr()) / size_of::<Node>();
        let members =
            kept.iter().map(|(key, value)| &self.tape.0[place(*key)..place(*value) + value.nodes().len()]);
        let (members, end): (Vec<Node>, _) = (members.flatten().cloned().collect(), mapping.span().end);
        self.tape.0.splice(node + 1.., members);
        self.tape.close(node, end);
        Ok(())
    }
}

/// The name of one of YAML's own tags. Any other says something about the value that would be lost.
fn core_tag<'a>(tag: Option<&'a Tag>, span: &Range<usize>) -> Result<Option<&'a str>, Flaw> {
    const KNOWN: &[&str] = &["str", "int", "float", "bool", "null", "seq", "map", "timestamp"];
    match tag {
        Some(tag) if !tag.is_yaml_core_schema() || !KNOWN.contains(&tag.suffix.as_str()) => Err(Flaw::new(
            span.clone(),
            Why::Message(format!("the YAML tag `{}` has no meaning here", tag.suffix)),
        )),
        _ => Ok(tag.map(|tag| tag.suffix.as_str())),
    }
}
