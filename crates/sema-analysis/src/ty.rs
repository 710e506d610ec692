//! Types. They are plain data that is cheap to clone, so matching on one needs no database.

use std::sync::Arc;

use ecow::{EcoString, EcoVec};

use crate::{Db, EffectSet, IntType, ItemId, defs};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// The type `None`.
    Unit,
    Bool,
    Int(IntType),
    F32,
    F64,
    Str,
    Decimal,
    Date,
    DateTime,
    Duration,
    Json,
    Image,
    Pdf,
    List(Arc<Ty>),
    Set(Arc<Ty>),
    Dict(Arc<Ty>, Arc<Ty>),
    Tuple(EcoVec<Ty>),
    /// Variant 0 is `None`, and 1 is `Some`.
    Option(Arc<Ty>),
    /// Variant 0 is `Ok`, and 1 is `Err`.
    Result(Arc<Ty>, Arc<Ty>),
    /// With its type arguments.
    Struct(ItemId, EcoVec<Ty>),
    Enum(ItemId, EcoVec<Ty>),
    /// A `type` that has a `sem`, `coerce by` or `where`. Its values are those of its base, with no wrapper.
    /// A `type` with no clause is only another name, and is replaced by what it stands for.
    Alias(ItemId, EcoVec<Ty>),
    Function(Arc<FnTy>),
    /// A type parameter, by its place in [`defs::generics`] of the item that it occurs in.
    Param(u32, EcoString),
    /// A type that is still being inferred. None leaves the checker.
    Var(u32),
    /// Stands where an error has been reported. A project that checks has none.
    Error,
}

/// `def(A, B) -> R !{…}`. The checker takes no notice of rows; the effect pass does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FnTy {
    pub params: Vec<Ty>,
    pub result: Ty,
    /// The row, if one was written. A lambda's own type has none.
    pub effects: Option<EffectSet>,
}

impl Ty {
    pub const INT: Ty = Ty::Int(IntType::I64);

    /// The most parts that one type may have, which bounds the recursion over types.
    pub const MAX_SIZE: usize = 500;

    pub fn list(item: Ty) -> Ty {
        Ty::List(item.into())
    }

    pub fn option(value: Ty) -> Ty {
        Ty::Option(value.into())
    }

    pub fn result(value: Ty, error: Ty) -> Ty {
        Ty::Result(value.into(), error.into())
    }

    pub fn function(params: Vec<Ty>, result: Ty) -> Ty {
        Ty::Function(FnTy { params, result, effects: None }.into())
    }

    /// The types directly inside this one: its type arguments, or a function's parameters and result.
    pub fn parts(&self) -> impl Iterator<Item = &Ty> {
        let (first, last): (&[Ty], Option<&Ty>) = match self {
            Ty::List(only) | Ty::Set(only) | Ty::Option(only) => (&[], Some(only)),
            Ty::Dict(first, last) | Ty::Result(first, last) => (std::slice::from_ref(&**first), Some(last)),
            Ty::Tuple(all) | Ty::Struct(_, all) | Ty::Enum(_, all) | Ty::Alias(_, all) => (all, None),
            Ty::Function(function) => (&function.params, Some(&function.result)),
            _ => (&[], None),
        };
        first.iter().chain(last)
    }

    /// The same type with each of its [`Ty::parts`] changed.
    pub fn map_parts(&self, mut change: impl FnMut(&Ty) -> Ty) -> Ty {
        match self {
            Ty::List(item) => Ty::list(change(item)),
            Ty::Set(member) => Ty::Set(change(member).into()),
            Ty::Option(value) => Ty::option(change(value)),
            Ty::Dict(key, value) => Ty::Dict(change(key).into(), change(value).into()),
            Ty::Result(value, error) => Ty::result(change(value), change(error)),
            Ty::Tuple(items) => Ty::Tuple(items.iter().map(change).collect()),
            Ty::Struct(item, args) => Ty::Struct(*item, args.iter().map(change).collect()),
            Ty::Enum(item, args) => Ty::Enum(*item, args.iter().map(change).collect()),
            Ty::Alias(item, args) => Ty::Alias(*item, args.iter().map(change).collect()),
            Ty::Function(function) => {
                let params = function.params.iter().map(&mut change).collect();
                Ty::Function(
                    FnTy { params, result: change(&function.result), effects: function.effects }.into(),
                )
            }
            _ => self.clone(),
        }
    }

    /// Whether `test` holds for this type or one spelled inside it. It does not look into fields.
    pub fn mentions(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        test(self) || self.parts().any(|part| part.mentions(test))
    }

    pub(crate) fn is_huge(&self) -> bool {
        let size = std::cell::Cell::new(0);
        self.mentions(&|_| size.replace(size.get() + 1) >= Ty::MAX_SIZE)
    }

    /// The type with no alias in it, but for those in function types and in the arguments of declared types.
    pub fn erased(&self, db: &dyn Db) -> Ty {
        match self {
            Ty::Alias(..) => self.base(db).erased(db),
            Ty::Function(_) | Ty::Struct(..) | Ty::Enum(..) => self.clone(),
            _ => self.map_parts(|part| part.erased(db)),
        }
    }

    pub fn is_generic(&self) -> bool {
        self.mentions(&|ty| matches!(ty, Ty::Param(..)))
    }

    pub fn has_error(&self) -> bool {
        self.mentions(&|ty| *ty == Ty::Error)
    }

    /// Replaces each type parameter by its argument.
    pub fn substitute(&self, args: &[Ty]) -> Ty {
        match self {
            _ if args.is_empty() => self.clone(),
            Ty::Param(index, _) => args.get(*index as usize).unwrap_or(self).clone(),
            _ => self.map_parts(|part| part.substitute(args)),
        }
    }

    /// What an alias directly refines.
    pub fn alias_base(&self, db: &dyn Db) -> Option<Ty> {
        let Ty::Alias(item, args) = self else { return None };
        Some(defs::alias_def(db, *item).base.substitute(args))
    }

    /// The type under any aliases.
    pub fn base(&self, db: &dyn Db) -> Ty {
        let mut ty = self.clone();
        while let Some(base) = ty.alias_base(db) {
            ty = base;
        }
        ty
    }

    /// The field types of one variant of an enum, `Option` or `Result`, or (as variant 0) of a struct or tuple.
    pub fn fields(&self, db: &dyn Db, variant: u32) -> Vec<Ty> {
        let of =
            |fields: &[defs::Field], args| fields.iter().map(|field| field.ty.substitute(args)).collect();
        match (self, variant) {
            (Ty::Tuple(items), _) => items.to_vec(),
            (Ty::Struct(item, args), _) => of(&defs::struct_def(db, *item).fields, args),
            (Ty::Enum(item, args), _) => {
                of(&defs::enum_def(db, *item).variants[variant as usize].fields, args)
            }
            (Ty::Option(only), 1) | (Ty::Result(only, _), 0) | (Ty::Result(_, only), 1) => {
                vec![Ty::clone(only)]
            }
            _ => Vec::new(),
        }
    }

    /// How many variants [`Ty::fields`] knows: none for a type that is not built from fields.
    pub fn variant_count(&self, db: &dyn Db) -> u32 {
        match self {
            Ty::Tuple(_) | Ty::Struct(..) => 1,
            Ty::Option(_) | Ty::Result(..) => 2,
            Ty::Enum(item, _) => defs::enum_def(db, *item).variants.len() as u32,
            _ => 0,
        }
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Ty::F32 | Ty::F64)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Ty::Int(_) | Ty::F32 | Ty::F64 | Ty::Decimal)
    }

    /// Whether every value of this type is one of `to`.
    pub(crate) fn widens_to(&self, to: &Ty) -> bool {
        let within =
            |int: &IntType, low: i128, high: i128| low <= *int.range().start() && *int.range().end() <= high;
        match (self, to) {
            (Ty::Int(from), Ty::Int(to)) => within(from, *to.range().start(), *to.range().end()),
            (Ty::Int(from), Ty::F32) => within(from, -(1 << 24), 1 << 24),
            (Ty::Int(from), Ty::F64) => within(from, -(1 << 53), 1 << 53),
            (Ty::Int(_), Ty::Decimal) | (Ty::F32, Ty::F64) => true,
            _ => self == to,
        }
    }

    /// Whether this is the prelude's struct or enum of this name.
    pub fn is_prelude(&self, db: &dyn Db, name: &str) -> bool {
        matches!(self, Ty::Struct(item, _) | Ty::Enum(item, _) if item.is_prelude(db, name))
    }

    /// The name without type arguments.
    pub fn name<'a>(&'a self, db: &'a dyn Db) -> &'a str {
        match self {
            Ty::Unit => "None",
            Ty::Bool => "bool",
            Ty::Int(int) => int.name(),
            Ty::F32 => "f32",
            Ty::F64 => "float",
            Ty::Str => "str",
            Ty::Decimal => "Decimal",
            Ty::Date => "Date",
            Ty::DateTime => "DateTime",
            Ty::Duration => "Duration",
            Ty::Json => "JsonValue",
            Ty::Image => "Image",
            Ty::Pdf => "Pdf",
            Ty::List(_) => "list",
            Ty::Set(_) => "set",
            Ty::Dict(..) => "dict",
            Ty::Tuple(_) => "tuple",
            Ty::Option(_) => "Option",
            Ty::Result(..) => "Result",
            Ty::Struct(item, _) | Ty::Enum(item, _) | Ty::Alias(item, _) => item.name(db),
            Ty::Function(_) => "def",
            Ty::Param(_, name) => name,
            Ty::Var(_) | Ty::Error => "_",
        }
    }

    /// The type as a program spells it.
    pub fn show(&self, db: &dyn Db) -> String {
        let mut parts: Vec<String> = self.parts().map(|part| part.show(db)).collect();
        match self {
            Ty::Function(function) => {
                let result = parts.pop().unwrap_or_default();
                let row = function.effects.map(|row| format!(" {row}")).unwrap_or_default();
                format!("def({}) -> {result}{row}", parts.join(", "))
            }
            Ty::Result(_, error) if error.is_prelude(db, "Error") => format!("Result[{}]", parts[0]),
            _ if parts.is_empty() => self.name(db).to_owned(),
            _ => format!("{}[{}]", self.name(db), parts.join(", ")),
        }
    }
}
