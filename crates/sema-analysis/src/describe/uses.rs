//! The types that a file reads from the wire.

use crate::defs::{self, FunctionKind};
use crate::items::file_items;
use crate::{Db, File, ItemId, ItemKind, Loc, Ty, WireUse, wire_uses};

/// One place that reads a type. In generic code the type may mention parameters; its callers have the real one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub ty: Ty,
    pub reader: Reader,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reader {
    /// `parse`, or another library function that reads data and asks no model.
    Parse,
    /// `decode`, or a call of a generic `simulate def`.
    Decode,
    /// The declaration of this `simulate def`.
    Simulate(ItemId),
}

impl Target {
    pub fn asks_model(&self) -> bool {
        self.reader != Reader::Parse
    }
}

/// In source order.
#[salsa::tracked(returns(deref))]
pub fn targets(db: &dyn Db, file: File) -> Vec<Target> {
    let mut found = Vec::new();
    for &item in file_items(db, file) {
        if is_simulate(db, item) {
            let def = defs::simulate_def(db, item);
            found.push(Target {
                ty: def.target.clone(),
                reader: Reader::Simulate(item),
                loc: def.target_loc,
            });
        }
        found.extend(uses(db, item).filter_map(|used| {
            Some(Target { ty: used.ty.clone(), reader: reader(db, used)?, loc: used.loc })
        }));
    }
    found
}

pub fn is_simulate(db: &dyn Db, item: ItemId) -> bool {
    item.kind(db) == ItemKind::Function && defs::function_def(db, item).kind == FunctionKind::Simulate
}

/// The wire uses of an item, but for the one that a `simulate def` is.
pub(super) fn uses(db: &dyn Db, item: ItemId) -> impl Iterator<Item = &WireUse> {
    let made_up = is_simulate(db, item).then(|| defs::main_body(db, item));
    let bodies = defs::item_bodies(db, item).into_iter().filter(move |&id| Some(id) != made_up);
    bodies.flat_map(move |id| wire_uses(db, id))
}

/// None for a function that writes. One that reads gives back a value that mentions its type parameter.
pub(super) fn reader(db: &dyn Db, used: &WireUse) -> Option<Reader> {
    match used.function.name(db).as_str() {
        "decode" | "_simulate" => Some(Reader::Decode),
        _ => defs::function_def(db, used.function).result.is_generic().then_some(Reader::Parse),
    }
}
