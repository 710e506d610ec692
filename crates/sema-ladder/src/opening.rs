//! Which paths a set of defects opens to a patch.

use sema_schema::{Field, FieldId, Members, Slot, Type, TypeId, Types};
use sema_value::Json;
use sema_wire::{Defect, DefectKind, Path, Segment};

/// Past this a patch saves little, and its schema passes what providers take.
const MAX_SLOTS: usize = 100;

#[derive(Clone, Debug)]
pub(crate) struct Opening {
    pub path: Path,
    pub slot: Slot,
}

/// A candidate with its type.
#[derive(Clone, Copy)]
pub(crate) struct Document<'a> {
    pub types: &'a Types,
    pub target: TypeId,
    pub json: &'a Json,
}

impl<'a> Document<'a> {
    /// None where only a whole new answer can help.
    pub fn open(self, defects: &[Defect]) -> Option<Vec<Opening>> {
        let mut openings: Vec<Opening> = Vec::new();
        for defect in defects {
            for (path, required) in self.paths_of(defect)? {
                let path = self.writable(path)?;
                let mut required = required;
                if let Some(outer) = openings.iter_mut().find(|outer| path.starts_with(&outer.path)) {
                    outer.slot.required |= required;
                    continue;
                }
                for inner in openings.extract_if(.., |inner| inner.path.starts_with(&path)) {
                    required |= inner.slot.required;
                }
                openings.push(self.opening(path, required));
                if openings.len() > MAX_SLOTS {
                    return None;
                }
            }
        }
        if let [only] = &mut openings[..] {
            only.slot.required = true;
        }
        (!openings.is_empty()).then_some(openings)
    }

    /// Each path, and whether it has a defect of its own.
    fn paths_of(self, defect: &Defect) -> Option<Vec<(Path, bool)>> {
        let optional = |path: Path| (path, false);
        let own = (defect.path.clone(), true);
        Some(match defect.kind {
            DefectKind::Syntax => return None,
            DefectKind::Unknown => {
                [own].into_iter().chain(defect.reads.iter().cloned().map(optional)).collect()
            }
            DefectKind::Invariant if !defect.reads.is_empty() => {
                let reads = defect.reads.iter().flat_map(|read| self.fields_or_whole(read, &defect.path));
                let mut reads: Vec<Path> = reads.collect();
                // A model reads a total better after its parts, as it did the first time.
                reads.sort_by_key(|read| self.field_id(read).map(|field| field.index));
                reads.into_iter().map(optional).collect()
            }
            DefectKind::Invariant => {
                self.fields_or_whole(&defect.path, &defect.path).into_iter().map(optional).collect()
            }
            DefectKind::Refinement if defect.path.is_root() => {
                self.fields_or_whole(&defect.path, &defect.path).into_iter().map(optional).collect()
            }
            _ => vec![own],
        })
    }

    /// A clause that reads its whole struct reads each of the fields.
    fn fields_or_whole(self, read: &Path, owner: &Path) -> Vec<Path> {
        match self.fields_at(read) {
            Some((_, _, fields)) if read == owner => {
                fields.iter().map(|field| read.join(Segment::Key(field.wire_name.clone()))).collect()
            }
            _ => vec![read.clone()],
        }
    }

    /// The nearest path at or above this one that has a type of its own and a container to be written into.
    fn writable(self, mut path: Path) -> Option<Path> {
        loop {
            let parent = path.parent()?;
            let fits = matches!(
                (parent.find(self.json), path.0.last()?),
                (Some(Json::Object(_)), Segment::Key(_)) | (Some(Json::Array(_)), Segment::Index(_))
            );
            let holder = self.type_at(&parent).map(|(_, ty)| ty);
            let is_payload = matches!(holder, Some(Type::Enum(_))) && self.fields_at(&parent).is_none();
            if fits && !is_payload && !matches!(holder, Some(Type::Json) | None) {
                return Some(path);
            }
            path = parent;
        }
    }

    fn opening(self, path: Path, required: bool) -> Opening {
        let ty = path.place(self.types, self.target).map(|place| place.ty);
        let slot = Slot { key: path.to_string().into(), ty, field: self.field_id(&path), required };
        Opening { path, slot }
    }

    fn field_id(self, path: &Path) -> Option<FieldId> {
        let Segment::Key(key) = path.0.last()? else { return None };
        let (owner, variant, fields) = self.fields_at(&path.parent()?)?;
        let index = fields.find_exact(key)? as u32;
        Some(FieldId { owner, variant, index })
    }

    /// The fields of the struct or of the variant's payload at a path, with their owner and variant.
    pub fn fields_at(self, path: &Path) -> Option<(TypeId, u32, &'a Members<Field>)> {
        match self.type_at(path)? {
            (id, Type::Struct(declared)) => Some((id, 0, &declared.fields)),
            (id, Type::Enum(declared)) => {
                let parent = path.parent()?;
                let is_variant =
                    matches!(self.type_at(&parent)?.1, Type::Enum(_)) && self.fields_at(&parent).is_none();
                let Segment::Key(key) = path.0.last().filter(|_| is_variant)? else { return None };
                let position = declared.variants.find_exact(key)?;
                Some((id, position as u32, &declared.variants[position].fields))
            }
            _ => None,
        }
    }

    /// The type at a path, under any aliases and an `Option`.
    fn type_at(self, path: &Path) -> Option<(TypeId, &'a Type)> {
        let mut id = path.place(self.types, self.target)?.ty;
        loop {
            match &self.types[id] {
                Type::Alias(alias) => id = alias.base,
                Type::Option(inner) => id = *inner,
                ty => return Some((id, ty)),
            }
        }
    }
}

impl Opening {
    pub fn overlaps(&self, path: &Path) -> bool {
        self.path.starts_with(path) || path.starts_with(&self.path)
    }
}
