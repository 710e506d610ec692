//! Labels, as sets of sources.
//!
//! A function value's label is that of its result, with two more kinds of source: [`Source::Arg`] for an argument
//! that reaches the result, and [`Source::Needs`] for a demand on one. Where the function is only known as a
//! parameter, a [`Gate`] or a [`Sink::Argument`] keeps the question open until a caller says which it is.

use ecow::EcoVec;

use super::Trust;
use crate::{ItemId, Loc};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Value,
    /// The payload of every `Err` inside the value.
    Error,
}

pub(super) const PARTS: [Part; 2] = [Part::Value, Part::Error];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// Data with this label, which is never `Trusted`: that is the empty set.
    Fixed(Trust),
    /// A part of a parameter. It is given as a local, so it may be a lambda's.
    Param(u32, Part),
    /// What the ladder gives for a type parameter.
    Target(u32),
    Arg(u32, Part),
    Needs(u32, Part, Sink),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sink {
    Level(Trust),
    /// Whatever the function in a parameter demands of a part of one argument, or of any.
    Argument {
        function: u32,
        argument: Option<(u32, Part)>,
    },
    /// The handlers of this event, or of any.
    Event(Option<ItemId>),
}

/// Holds if the function in a parameter passes a part of one argument on to a part of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Gate {
    pub function: u32,
    pub argument: (u32, Part),
    pub to: Part,
}

/// A source that reaches a part of a value, if the gate holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Atom {
    pub part: Part,
    pub source: Source,
    pub gate: Option<Gate>,
}

/// A place in a body, with the way on into the function that is called there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Step {
    pub loc: Loc,
    /// The callee, and the atom of its summary that this stands for.
    pub callee: Option<(ItemId, Atom)>,
}

/// Each atom with the place where it enters the body.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Label(EcoVec<(Atom, Step)>);

impl Source {
    /// The highest label that it can have, if that is below `Trusted`.
    pub fn ceiling(self) -> Option<Trust> {
        match self {
            Source::Fixed(level) => Some(level),
            Source::Target(_) => Some(Trust::Validated),
            _ => None,
        }
    }

    /// Whether it describes a function, and is no data.
    pub fn is_of_function(self) -> bool {
        matches!(self, Source::Arg(..) | Source::Needs(..))
    }
}

impl Sink {
    pub fn level(self) -> Option<Trust> {
        if let Sink::Level(level) = self { Some(level) } else { None }
    }
}

impl Atom {
    pub fn new(part: Part, source: Source) -> Atom {
        Atom { part, source, gate: None }
    }

    /// Each part of a parameter, in its own place.
    pub fn param(param: u32) -> [Atom; 2] {
        PARTS.map(|part| Atom::new(part, Source::Param(param, part)))
    }

    /// Both parts of a parameter, as plain data.
    pub fn whole_param(param: u32) -> [Atom; 2] {
        PARTS.map(|part| Atom::new(Part::Value, Source::Param(param, part)))
    }
}

impl Step {
    pub fn at(loc: Loc) -> Step {
        Step { loc, callee: None }
    }

    /// Such a step explains nothing, so any other is preferred.
    pub fn is_recursive(self) -> bool {
        self.callee.is_some_and(|(callee, _)| callee == self.loc.item)
    }
}

impl Label {
    /// Tells whether the atom is new.
    pub fn add(&mut self, atom: Atom, step: Step) -> bool {
        let Some(at) = self.0.iter().position(|(known, _)| *known == atom) else {
            self.0.push((atom, step));
            return true;
        };
        if self.0[at].1.is_recursive() && !step.is_recursive() {
            self.0.make_mut()[at].1 = step;
        }
        false
    }

    /// Tells whether that added anything.
    pub fn join(&mut self, other: &Label) -> bool {
        if self.is_empty() {
            self.clone_from(other);
            return !other.is_empty();
        }
        other.iter().fold(false, |grew, (atom, step)| self.add(atom, step) | grew)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Atom, Step)> {
        self.0.iter().copied()
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.iter().map(|(atom, _)| atom)
    }

    /// With each atom changed, or dropped.
    pub fn map(&self, change: impl Fn(Atom) -> Option<Atom>) -> Label {
        self.iter().filter_map(|(atom, step)| Some((change(atom)?, step))).collect()
    }

    /// One part alone, in the place of another.
    pub fn moved(&self, from: Part, to: Part) -> Label {
        self.map(|atom| (atom.part == from).then_some(Atom { part: to, ..atom }))
    }

    /// Both parts, in the place of one.
    pub fn merged(&self, to: Part) -> Label {
        self.map(|atom| Some(Atom { part: to, ..atom }))
    }

    /// An atom keeps only its last gate, which bounds their number and errs towards a lower label.
    pub fn gated(&self, gate: Option<Gate>) -> Label {
        self.map(|atom| Some(Atom { gate: gate.or(atom.gate), ..atom }))
    }
}

impl FromIterator<(Atom, Step)> for Label {
    fn from_iter<I: IntoIterator<Item = (Atom, Step)>>(entries: I) -> Label {
        let mut label = Label::default();
        entries.into_iter().for_each(|(atom, step)| _ = label.add(atom, step));
        label
    }
}
