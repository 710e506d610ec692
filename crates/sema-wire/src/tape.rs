//! A document as a flat run of nodes. Every reader but the strict one writes a tape, and the builder reads it.

use std::borrow::Cow;
use std::ops::Range;

use sema_value::{Json, deeper};

use crate::scalar::{Plain, resolve_plain};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Null,
    True,
    False,
    /// Its text is a valid JSON number.
    Number,
    String,
    /// A YAML scalar with no quotes, which means what the type wants it to.
    Plain,
    /// A placeholder or another token that is no value. A tape with one is never built.
    Unreadable,
    Array,
    /// Followed by a key and a value for each member.
    Object,
}

#[derive(Clone, Debug)]
pub(crate) struct Node<'a> {
    pub kind: Kind,
    pub text: Cow<'a, str>,
    /// How many nodes the value takes, with this one.
    pub size: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tape<'a>(pub Vec<Node<'a>>);

/// One value on a tape.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item<'t>(&'t [Node<'t>]);

impl<'a> Tape<'a> {
    #[inline]
    pub fn push(&mut self, kind: Kind, text: impl Into<Cow<'a, str>>, span: Range<usize>) {
        self.0.push(Node {
            kind,
            text: text.into(),
            size: 1,
            start: span.start as u32,
            end: span.end as u32,
        });
    }

    /// Starts a container, and gives what [`Tape::close`] takes.
    #[inline]
    pub fn open(&mut self, kind: Kind, start: usize) -> usize {
        self.push(kind, "", start..start);
        self.0.len() - 1
    }

    #[inline]
    pub fn close(&mut self, container: usize, end: usize) {
        self.0[container].size = (self.0.len() - container) as u32;
        self.0[container].end = end as u32;
    }

    pub fn root(&self) -> Item<'_> {
        self.item(0)
    }

    pub fn item(&self, index: usize) -> Item<'_> {
        Item(&self.0[index..index + self.0[index].size as usize])
    }

    /// The tape of a text that was itself decoded from the input at `span`.
    pub fn relocated(self, span: &Range<usize>) -> Tape<'static> {
        let (start, end) = (span.start as u32, span.end as u32);
        let moved = |node: Node| Node { text: Cow::Owned(node.text.into_owned()), start, end, ..node };
        Tape(self.0.into_iter().map(moved).collect())
    }

    /// With no text to point into, positions only give the order. `None` if it is nested too deeply.
    pub fn of_json(json: &'a Json) -> Option<Tape<'a>> {
        let mut tape = Tape::default();
        tape.append(json, 0)?;
        Some(tape)
    }

    fn append(&mut self, json: &'a Json, depth: usize) -> Option<()> {
        let at = self.0.len();
        match json {
            Json::Null => self.push(Kind::Null, "", at..at),
            Json::Bool(flag) => self.push(if *flag { Kind::True } else { Kind::False }, "", at..at),
            Json::Number(text) => self.push(Kind::Number, text.as_str(), at..at),
            Json::String(text) => self.push(Kind::String, text.as_str(), at..at),
            _ if depth == crate::MAX_DEPTH => return None,
            Json::Array(items) => {
                self.open(Kind::Array, at);
                items.iter().try_for_each(|item| deeper(|| self.append(item, depth + 1)))?;
            }
            Json::Object(members) => {
                self.open(Kind::Object, at);
                for (key, value) in members.iter() {
                    self.push(Kind::String, key.as_str(), self.0.len()..self.0.len());
                    deeper(|| self.append(value, depth + 1))?;
                }
            }
        }
        self.close(at, self.0.len());
        Some(())
    }
}

impl<'t> Item<'t> {
    #[inline]
    pub fn kind(self) -> Kind {
        self.0[0].kind
    }

    #[inline]
    pub fn text(self) -> &'t str {
        &self.0[0].text
    }

    pub fn span(self) -> Range<usize> {
        self.0[0].start as usize..self.0[0].end as usize
    }

    pub fn nodes(self) -> &'t [Node<'t>] {
        self.0
    }

    pub fn is_container(self) -> bool {
        matches!(self.kind(), Kind::Array | Kind::Object)
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.kind() == Kind::Null || self.kind() == Kind::Plain && resolve_plain(self.text()) == Plain::Null
    }

    /// An array's items, or an object's keys and values by turns.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Item<'t>> + Clone {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || {
            let (child, after) = rest.split_at(rest.first()?.size as usize);
            rest = after;
            Some(Item(child))
        })
    }

    /// An object's keys with their values; none for anything else.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (Item<'t>, Item<'t>)> + Clone {
        let mut children = Item(if self.kind() == Kind::Object { self.0 } else { &self.0[..1] }).children();
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    pub fn get(self, key: &str) -> Option<Item<'t>> {
        self.members().find(|(name, _)| name.text() == key).map(|(_, value)| value)
    }

    /// The member of an object that has just one.
    pub fn only_member(self) -> Option<(Item<'t>, Item<'t>)> {
        let mut members = self.members();
        members.next().filter(|_| members.next().is_none())
    }

    /// Whether both are written alike, but for spacing and quotes.
    pub fn same(self, other: Item) -> bool {
        let alike = |(a, b): (&Node, &Node)| a.kind == b.kind && a.size == b.size && a.text == b.text;
        self.0.len() == other.0.len() && self.0.iter().zip(other.0).all(alike)
    }

    /// The value as it arrived, with no type to guide it.
    pub fn to_json(self) -> Json {
        match self.kind() {
            Kind::Null => Json::Null,
            Kind::True => Json::Bool(true),
            Kind::False => Json::Bool(false),
            Kind::Number => Json::Number(self.text().into()),
            Kind::String | Kind::Unreadable => Json::string(self.text()),
            Kind::Plain => match resolve_plain(self.text()) {
                Plain::Null => Json::Null,
                Plain::Bool(flag) => Json::Bool(flag),
                Plain::Number(text) => Json::Number(text.as_ref().into()),
                Plain::Text | Plain::NotFinite => Json::string(self.text()),
            },
            Kind::Array => deeper(|| Json::array(self.children().map(Item::to_json))),
            Kind::Object => {
                deeper(|| Json::object(self.members().map(|(key, value)| (key.text(), value.to_json()))))
            }
        }
    }
}
