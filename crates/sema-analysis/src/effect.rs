//! The effects that a row or a policy can name.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Effect {
    ModelInvoke,
    ModelEmbed,
    FsRead,
    FsWrite,
    Io,
    Env,
    Clock,
    Random,
    EventEmit,
}

impl Effect {
    pub const ALL: [Effect; 9] = {
        use Effect::*;
        [ModelInvoke, ModelEmbed, FsRead, FsWrite, Io, Env, Clock, Random, EventEmit]
    };

    pub fn name(self) -> &'static str {
        ["model.invoke", "model.embed", "fs.read", "fs.write", "io", "env", "clock", "random", "event.emit"]
            [self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct EffectSet(u16);

impl EffectSet {
    pub const PURE: EffectSet = EffectSet(0);

    pub fn contains(self, effect: Effect) -> bool {
        self.0 & EffectSet::from(effect).0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn union(self, other: EffectSet) -> EffectSet {
        EffectSet(self.0 | other.0)
    }

    pub fn without(self, other: EffectSet) -> EffectSet {
        EffectSet(self.0 & !other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Effect> {
        Effect::ALL.into_iter().filter(move |effect| self.contains(*effect))
    }
}

impl From<Effect> for EffectSet {
    fn from(effect: Effect) -> EffectSet {
        EffectSet(1 << effect as u16)
    }
}

impl FromIterator<Effect> for EffectSet {
    fn from_iter<I: IntoIterator<Item = Effect>>(effects: I) -> EffectSet {
        effects.into_iter().map(EffectSet::from).fold(EffectSet::PURE, EffectSet::union)
    }
}

/// As a program writes it: `!{fs.read, io}`.
impl fmt::Display for EffectSet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "!{{{}}}", self.iter().map(Effect::name).collect::<Vec<_>>().join(", "))
    }
}
