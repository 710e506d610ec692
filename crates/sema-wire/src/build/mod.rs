//! Builds typed values, and gathers every defect from R1 to R3 on the way.

mod candidate;
mod clauses;
mod containers;
mod contract;
mod leaves;
mod records;
mod strict;
mod validate;

use sema_schema::{Type, TypeId, Types};
use sema_value::{Json, Str, Value, deeper};

pub(crate) use candidate::candidate;
pub use contract::{contracts, core, holds, own_normalizers};
pub(crate) use contract::{descriptor, normalizes};
pub(crate) use leaves::{expected, is_container};
pub(crate) use strict::read_strictly;
pub use validate::validate;

use crate::outcome::Fixes;
use crate::report::quote;
use crate::tape::{Item, Kind};
use crate::{
    Decoded, Defect, DefectKind, Evidence, Extra, Failure, FixKind, Hooks, Path, Pending, Segment, Stage,
};

pub(crate) struct Builder<'a> {
    types: &'a Types,
    root: TypeId,
    extra: Extra,
    hooks: &'a mut dyn Hooks,
    path: Path,
    /// The fields and items of the containers that are being built.
    stack: Vec<Value>,
    found: Findings,
}

#[derive(Default)]
struct Findings {
    /// Each with its position in the document.
    defects: Vec<(usize, Defect)>,
    /// How many defects each stage has had, kept or not.
    counts: [usize; 4],
    fixes: Fixes,
    pending: Vec<Pending>,
    checks: Vec<Evidence>,
}

impl Findings {
    fn defect_count(&self) -> usize {
        self.counts.iter().sum()
    }

    fn absorb(&mut self, other: Findings) {
        let room = |defect: &Defect| self.counts[defect.stage as usize] < crate::MAX_DEFECTS;
        self.defects.extend(other.defects.into_iter().filter(|(_, defect)| room(defect)));
        self.counts.iter_mut().zip(other.counts).for_each(|(count, more)| *count += more);
        self.fixes.extend(other.fixes);
        self.pending.extend(other.pending);
        self.checks.extend(other.checks);
    }
}

impl<'a> Builder<'a> {
    pub fn new(types: &'a Types, root: TypeId, extra: Extra, hooks: &'a mut dyn Hooks) -> Builder<'a> {
        Builder {
            types,
            root,
            extra,
            hooks,
            path: Path::default(),
            stack: Vec::new(),
            found: Findings::default(),
        }
    }

    /// Builds a document that took these fixes to read. A failure has no candidate yet.
    pub fn build(mut self, item: Item, fixes: Fixes) -> Result<Decoded, Box<Failure>> {
        self.found.fixes = fixes;
        self.stack.reserve(32);
        let value = self.slot(self.root, None, item);
        self.finish(value)
    }

    fn finish(self, value: Option<Value>) -> Result<Decoded, Box<Failure>> {
        let total = self.found.defect_count();
        let Findings { mut defects, fixes, pending, checks, .. } = self.found;
        let fixes = fixes.in_order();
        if total == 0
            && let Some(value) = value
        {
            return Ok(Decoded { value, fixes, pending, checks });
        }
        defects.sort_by_key(|(position, defect)| (defect.stage, *position));
        let defects: Vec<Defect> =
            defects.into_iter().take(crate::MAX_DEFECTS).map(|(_, defect)| defect).collect();
        let value = value.filter(|_| defects.iter().all(|defect| defect.stage == Stage::R3));
        Err(Box::new(Failure { more: total - defects.len(), defects, candidate: None, value, fixes, checks }))
    }

    /// A value of a type that is neither an alias nor an `Option`. `None` comes with at least one defect.
    fn bare(&mut self, ty: TypeId, item: Item) -> Option<Value> {
        let types = self.types;
        match (&types[ty], item.kind()) {
            (Type::Json, _) => self.json(item).map(Value::json),
            (Type::Struct(record), Kind::Object) => deeper(|| self.record(ty, record, item)),
            (Type::Enum(choice), Kind::Object) => deeper(|| self.variant_with_payload(ty, choice, item)),
            (Type::List(inner), Kind::Array) => deeper(|| self.list(*inner, item)),
            (Type::Set(inner), Kind::Array) => deeper(|| self.set(*inner, item)),
            (Type::Tuple(inner), Kind::Array) => deeper(|| self.tuple(inner, item)),
            (Type::Dict(key, value), Kind::Object) => deeper(|| self.dict(*key, *value, item)),
            _ => self.leaf(ty, item),
        }
    }

    #[inline]
    fn at<R>(&mut self, segment: Segment, step: impl FnOnce(&mut Self) -> R) -> R {
        self.path.0.push(segment);
        let result = step(self);
        self.path.0.pop();
        result
    }

    /// Runs a step whose findings may not be wanted.
    fn trial<R>(&mut self, step: impl FnOnce(&mut Self) -> R) -> (R, Findings) {
        let before = std::mem::take(&mut self.found);
        let result = step(self);
        (result, std::mem::replace(&mut self.found, before))
    }

    fn fix(&mut self, kind: FixKind, item: Item) {
        self.found.fixes.add(kind, item.span().start);
    }

    /// Records a defect at the current path, and hands it back for details unless it is past the limit.
    #[cold]
    fn defect(
        &mut self,
        stage: Stage,
        kind: DefectKind,
        item: Option<Item>,
        message: String,
    ) -> Option<&mut Defect> {
        self.found.counts[stage as usize] += 1;
        if self.found.counts[stage as usize] > crate::MAX_DEFECTS {
            return None;
        }
        let mut defect = Defect::new(stage, kind, self.path.clone(), message);
        defect.descriptor = self.descriptor();
        defect.span = item.map(Item::span);
        // These two are about a whole object, and are found when it ends.
        let about_object = matches!(kind, DefectKind::Missing | DefectKind::Invariant);
        defect.raw = item.filter(|_| !about_object).and_then(raw);
        let position =
            defect.span.as_ref().map_or(0, |span| if about_object { span.end } else { span.start });
        self.found.defects.push((position, defect));
        self.found.defects.last_mut().map(|(_, defect)| defect)
    }

    fn descriptor(&self) -> Option<Str> {
        let place = self.path.place(self.types, self.root)?;
        contract::descriptor(self.types, place.ty, place.field).cloned()
    }

    /// The defect of a value that is not what `expected` says.
    #[cold]
    fn mismatch(&mut self, stage: Stage, expected: &str, item: Item) -> Option<Value> {
        self.defect(
            stage,
            DefectKind::WrongType,
            Some(item),
            format!("expected {expected}, found {}", found(item)),
        );
        None
    }
}

/// A large container is left out: its defect may be repeated at every level around it.
fn raw(item: Item) -> Option<Json> {
    (!item.is_container() || item.nodes().len() <= 1000 && item.span().len() <= 1 << 16)
        .then(|| item.to_json())
}

/// A value as a message names it.
fn found(item: Item) -> String {
    match item.kind() {
        Kind::Array => "an array".into(),
        Kind::Object => "an object".into(),
        Kind::String => format!("the string {}", quote(item.text())),
        _ => crate::report::brief(&item.to_json()),
    }
}
