//! What follows a dot: fields, methods, variants and the names in a module.

use ecow::EcoVec;
use sema_base::listing;
use sema_syntax::{Span, ast};

use super::Checker;
use super::build::field;
use super::mismatch::unwrap_remedy;
use super::names::{Callee, Meaning};
use crate::items::members;
use crate::tree::{Expr, FieldPlace, Mention};
use crate::{Db, ItemId, Problem, Ty, defs, habits, scope, stdlib};

/// The declarations that hold the methods of a type with no alias.
fn method_owners(db: &dyn Db, ty: &Ty) -> EcoVec<ItemId> {
    match ty {
        Ty::Struct(item, _) | Ty::Enum(item, _) => [*item].into(),
        Ty::Param(..) => EcoVec::new(),
        Ty::Int(_) => {
            [ty.name(db), "int"].into_iter().flat_map(|name| stdlib::extensions(db, name)).collect()
        }
        _ => stdlib::extensions(db, ty.name(db)),
    }
}

/// Every method of a type, with its overloads.
pub fn methods_of(db: &dyn Db, ty: &Ty) -> Vec<ItemId> {
    let owners = method_owners(db, &ty.base(db));
    owners.iter().flat_map(|owner| members(db, *owner).methods.values().flatten()).copied().collect()
}

impl Checker<'_> {
    pub(super) fn methods(&self, ty: &Ty, name: &str) -> EcoVec<ItemId> {
        let owners = method_owners(self.db, ty);
        let found =
            owners.iter().filter_map(|owner| members(self.db, *owner).methods.get(name)).flatten().copied();
        // A narrow integer borrows from `int` only what it lacks.
        found.take(if matches!(ty, Ty::Int(_)) { 1 } else { usize::MAX }).collect()
    }

    /// `owner.name`, where `owner` is written at `owner_span`.
    pub(super) fn member(&mut self, owner: Meaning, owner_span: Span, name: &ast::Name) -> Meaning {
        let span = owner_span.to(name.span);
        match owner {
            Meaning::Module(module) => match scope::member(self.db, self.item, &module, name) {
                Ok(found) => match self.global_meaning(found, name.span) {
                    Meaning::Value(value) => Meaning::Value(value.placed(span)),
                    other => other,
                },
                Err(problem) => Meaning::Value(self.report(problem)),
            },
            Meaning::Type(ty, _) => self.type_member(ty, name),
            Meaning::Variant(ty, variant) if name.text == "try_new" => Meaning::TryNew(ty, variant),
            other => {
                let value = self.value_of(other, None, owner_span);
                self.value_member(self.operand(value), name, span)
            }
        }
    }

    fn type_member(&mut self, ty: Ty, name: &ast::Name) -> Meaning {
        let base = self.base(&ty);
        if let Some(variant) = self.variant_named(&base, &name.text) {
            return self.variant(base, variant, name.span);
        }
        if let Some(callee) = self.method(&base, name) {
            return Meaning::Function(Callee { owner: Some(base), ..callee });
        }
        if name.text == "try_new" && matches!(ty, Ty::Struct(..) | Ty::Alias(..)) {
            return Meaning::TryNew(ty, 0);
        }
        Meaning::Value(self.unknown_member(&base, name, true))
    }

    pub(super) fn variant_named(&self, ty: &Ty, name: &str) -> Option<u32> {
        match (ty, name) {
            (Ty::Enum(item, _), _) => defs::positions(self.db, *item).get(name).copied(),
            (Ty::Option(_), "None") | (Ty::Result(..), "Ok") => Some(0),
            (Ty::Option(_), "Some") | (Ty::Result(..), "Err") => Some(1),
            _ => None,
        }
    }

    fn value_member(&mut self, value: Expr, name: &ast::Name, span: Span) -> Meaning {
        let ty = value.ty.clone();
        if let Ty::Struct(item, args) = &ty
            && let Some(&index) = defs::positions(self.db, *item).get(&name.text)
        {
            self.mention_field(*item, FieldPlace { variant: 0, field: index }, name);
            let field_ty = defs::struct_def(self.db, *item).fields[index as usize].ty.substitute(args);
            return Meaning::Value(field(value, index as usize, field_ty).placed(span));
        }
        if let Some(callee) = self.method(&ty, name) {
            return Meaning::Function(Callee { receiver: Some(value), ..callee });
        }
        let invalid = match ty {
            Ty::Var(_) => self.unknown_type(value.span()),
            _ => self.unknown_member(&ty, name, false),
        };
        // An editor completes `value.` from the value's type.
        Meaning::Value(super::build::after(vec![super::build::evaluate(value)], invalid))
    }

    pub(super) fn mention_field(&mut self, owner: ItemId, place: FieldPlace, name: &ast::Name) {
        self.mention(name.span, Mention::Field(owner, place));
        self.check_visible(owner, name);
    }

    fn check_visible(&mut self, owner: ItemId, name: &ast::Name) {
        let file = owner.file(self.db);
        if name.text.starts_with('_') && !self.file.sees_private(self.db, file) {
            self.report(scope::private(self.at(name.span), &name.text, file.module(self.db)));
        }
    }

    fn method(&mut self, ty: &Ty, name: &ast::Name) -> Option<Callee> {
        let items = self.methods(ty, &name.text);
        self.check_visible(*items.first()?, name);
        Some(Callee { items, name: Some(name.span), ..Callee::default() })
    }

    /// Whether a line of the type's declaration could not be read, so that a member may be missing.
    pub(super) fn is_incomplete(&self, ty: &Ty) -> bool {
        let has_errors =
            |item: &ItemId| item.syntax(self.db).members().is_some_and(|members| members.has_errors);
        *ty == Ty::Error || matches!(ty, Ty::Struct(item, _) | Ty::Enum(item, _) if has_errors(item))
    }

    fn unknown_member(&mut self, ty: &Ty, name: &ast::Name, is_on_type: bool) -> Expr {
        let (db, text) = (self.db, name.text.as_str());
        if text.is_empty() || self.is_incomplete(ty) {
            return self.invalid(name.span);
        }
        let (kinds, parts): (_, Vec<&str>) = match (ty, is_on_type) {
            (Ty::Enum(item, _), true) => {
                ("variant", defs::enum_def(db, *item).variants.iter().map(|one| one.name.as_str()).collect())
            }
            (Ty::Struct(item, _), false) => (
                "field or method",
                defs::struct_def(db, *item).fields.iter().map(|one| one.name.as_str()).collect(),
            ),
            (_, true) => ("function", Vec::new()),
            (_, false) => ("field or method", Vec::new()),
        };
        let methods = methods_of(db, ty);
        let names = parts.into_iter().chain(methods.iter().map(|method| method.name(db).as_str()));
        let names: indexmap::IndexSet<&str> = names.filter(|name| !name.starts_with('_')).collect();
        let problem = Problem::error(
            "unknown-member",
            self.at(name.span),
            format!("`{}` has no {kinds} `{text}`", self.show(ty)),
        );
        let otherwise = match ty {
            Ty::Dict(key, _) if !is_on_type && self.base(key) == Ty::Str => {
                format!("read an entry with `[\"{text}\"]`; its methods are {}", listing(&names))
            }
            _ if names.is_empty() => "it has none".to_owned(),
            _ => format!("it has {}", listing(&names)),
        };
        self.report(match self.member_remedy(ty, text, is_on_type) {
            Some(remedy) => problem.with_remedy(remedy),
            None => problem.suggesting((text, name.span), names, otherwise),
        })
    }

    fn member_remedy(&self, ty: &Ty, name: &str, is_on_type: bool) -> Option<String> {
        let db = self.db;
        let has = |ty: &Ty| match self.base(ty) {
            Ty::Struct(item, _) if defs::positions(db, item).contains_key(name) => true,
            ty => !self.methods(&ty, name).is_empty(),
        };
        match ty {
            Ty::Option(inner) | Ty::Result(inner, _) if has(inner) => Some(unwrap_remedy(ty).into()),
            Ty::Struct(..) if is_on_type && has(ty) => {
                Some("that is a field of each value, not of the type".into())
            }
            Ty::Struct(item, _) if name == "warning" && item.is_prelude(db, "log") => {
                Some("write `log.warn`".into())
            }
            Ty::Struct(item, _)
                if let Some(field) =
                    defs::struct_def(db, *item).fields.iter().find(|one| one.wire_name == name) =>
            {
                Some(format!("that is only its name on the wire; write `{}`", field.name))
            }
            Ty::Enum(item, _) if !is_on_type => {
                let mut variants = defs::enum_def(db, *item).variants.iter();
                let owner = variants.find(|variant| variant.fields.iter().any(|field| field.name == name));
                let remedy = owner.map(|owner| {
                    format!("take the variant apart with `match`: `case {}({name}={name}):`", owner.name)
                });
                remedy.or_else(|| habits::member(ty, name).map(str::to_owned))
            }
            _ if self.sees_inside_option && !self.methods(&Ty::option(ty.clone()), name).is_empty() => {
                Some("a `where` sees the value inside an `Option`, and is skipped for `None`".into())
            }
            Ty::Param(..) => Some(
                "a type parameter stands for any type; take a function that does this as a parameter".into(),
            ),
            _ => habits::member(ty, name).map(str::to_owned),
        }
    }
}
