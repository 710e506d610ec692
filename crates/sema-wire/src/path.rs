//! Where a value lies in a document.

use std::fmt;

use sema_schema::{Field, Members, Type, TypeId, Types};
use sema_value::{Json, Str, write_json_string};

/// Prints as `lines[1].qty`, in wire names. The root's path is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(pub Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    /// A member of an object: a field, a variant with a payload, or a dict's entry.
    Key(Str),
    /// An item of a list, set or tuple.
    Index(usize),
}

/// What a type says about one path.
#[derive(Clone, Copy, Debug)]
pub struct Place<'t> {
    pub ty: TypeId,
    /// The field, where the path ends in one.
    pub field: Option<&'t Field>,
}

impl Path {
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn join(&self, segment: Segment) -> Path {
        Path(self.0.iter().cloned().chain([segment]).collect())
    }

    pub fn parent(&self) -> Option<Path> {
        self.0.split_last().map(|(_, parent)| Path(parent.to_vec()))
    }

    pub fn starts_with(&self, prefix: &Path) -> bool {
        self.0.starts_with(&prefix.0)
    }

    /// The part of a document that lies here.
    pub fn find<'j>(&self, root: &'j Json) -> Option<&'j Json> {
        self.0.iter().try_fold(root, |json, segment| match segment {
            Segment::Key(key) => json.get(key),
            Segment::Index(index) => json.at(*index),
        })
    }

    /// What belongs here in a document of type `root`. There is nothing for an unknown field, and a
    /// variant's payload, which has no type of its own, counts as its enum.
    pub fn place<'t>(&self, types: &'t Types, root: TypeId) -> Option<Place<'t>> {
        let mut place = Place { ty: root, field: None };
        let mut payload: Option<&Members<Field>> = None;
        let field_of = |fields: &'t Members<Field>, key: &str| {
            let field = &fields[fields.find_exact(key)?];
            Some(Place { ty: field.ty, field: Some(field) })
        };
        let item = |ty: TypeId| Place { ty, field: None };
        for segment in &self.0 {
            place = match (payload.take(), present(types, place.ty), segment) {
                (Some(fields), _, Segment::Key(key)) => field_of(fields, key)?,
                (None, Type::Struct(record), Segment::Key(key)) => field_of(&record.fields, key)?,
                (None, Type::Enum(choice), Segment::Key(key)) => {
                    payload = Some(&choice.variants[choice.variants.find_exact(key)?].fields);
                    item(place.ty)
                }
                (None, Type::Dict(_, value), Segment::Key(_)) => item(*value),
                (None, Type::List(ty) | Type::Set(ty), Segment::Index(_)) => item(*ty),
                (None, Type::Tuple(items), Segment::Index(index)) => item(*items.get(*index)?),
                (None, Type::Json, _) => item(place.ty),
                _ => return None,
            };
        }
        Some(place)
    }
}

/// The type of a value that is there: the one under any aliases and an `Option`.
pub(crate) fn present(types: &Types, ty: TypeId) -> &Type {
    match types.base(ty) {
        Type::Option(inner) => types.base(*inner),
        other => other,
    }
}

fn is_identifier(key: &str) -> bool {
    key.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && key.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}

impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Index(index) => write!(out, "[{index}]")?,
                Segment::Key(key) if is_identifier(key) => {
                    write!(out, "{}{key}", if position == 0 { "" } else { "." })?;
                }
                Segment::Key(key) => {
                    let mut quoted = String::new();
                    write_json_string(key, &mut quoted);
                    write!(out, "[{quoted}]")?;
                }
            }
        }
        Ok(())
    }
}
