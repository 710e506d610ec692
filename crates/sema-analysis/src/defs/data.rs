//! Structs, enums and aliases.

use ecow::EcoString;
use sema_syntax::ast;

use super::contracts::misplaced;
use super::resolve::Resolver;
use super::{AliasDef, Clause, Contract, EnumDef, Field, StructDef, Variant};
use crate::items::{Syntax, members};
use crate::tree::{BodyKind, FieldPlace};
use crate::{Db, ItemId, Problem, Ty, scope};

#[salsa::tracked]
pub fn struct_def(db: &dyn Db, item: ItemId) -> StructDef {
    let Syntax::Struct(node) = item.syntax(db) else { return StructDef::default() };
    let mut resolver = Resolver::new(db, item);
    resolver.check_generics(&node.generics);
    let fields = resolver.fields(&node.fields, 0);
    let (sem, clauses) = resolver.members(&node.members, true, node.fields.iter().map(|field| &field.name));
    StructDef { is_event: node.is_event, sem, fields, clauses, problems: resolver.problems }
}

#[salsa::tracked]
pub fn enum_def(db: &dyn Db, item: ItemId) -> EnumDef {
    let Syntax::Enum(node) = item.syntax(db) else { return EnumDef::default() };
    let mut resolver = Resolver::new(db, item);
    resolver.check_generics(&node.generics);
    let variants = node.variants.iter().zip(0..).map(|(variant, index)| Variant {
        name: variant.name.text.clone(),
        wire_name: variant.wire_name.as_ref().map_or(&variant.name.text, |wire| &wire.value).clone(),
        sem: variant.sem.as_ref().map(|sem| sem.value.clone()),
        fields: resolver.fields(&variant.fields, index),
        loc: item.at(variant.name.span),
    });
    let variants: Vec<Variant> = variants.collect();
    resolver.distinct(variants.iter().map(|variant| (&variant.name, variant.loc)));
    if variants.is_empty() && !node.members.has_errors {
        let message = format!("the enum `{}` has no variants", node.name.text);
        resolver.error("empty-enum", node.name.span, message, "list them below it, one a line");
    }
    let (sem, _) = resolver.members(&node.members, false, node.variants.iter().map(|variant| &variant.name));
    EnumDef { sem, variants, problems: resolver.problems }
}

#[salsa::tracked(cycle_result = cyclic_alias)]
pub fn alias_def(db: &dyn Db, item: ItemId) -> AliasDef {
    let Syntax::Alias(node) = item.syntax(db) else {
        return AliasDef { base: Ty::Error, contract: Contract::default(), problems: Vec::new() };
    };
    let mut resolver = Resolver::new(db, item);
    resolver.check_generics(&node.generics);
    let base = resolver.ty(&node.ty);
    AliasDef {
        base,
        contract: resolver.contract(&node.refinement, FieldPlace::default()),
        problems: resolver.problems,
    }
}

fn cyclic_alias(db: &dyn Db, _: salsa::Id, item: ItemId) -> AliasDef {
    let problem = Problem::error(
        "cyclic-definition",
        item.loc(db),
        format!("the type `{}` is defined by itself", item.name(db)),
    )
    .with_remedy("a type that holds itself has to be a `struct` or an `enum`");
    AliasDef { base: Ty::Error, contract: Contract::default(), problems: vec![problem] }
}

/// The places of a struct's fields, or of an enum's variants, by name.
#[salsa::tracked]
pub(crate) fn positions(db: &dyn Db, item: ItemId) -> foldhash::HashMap<EcoString, u32> {
    let fields = struct_def(db, item).fields.iter().map(|field| &field.name);
    let variants = enum_def(db, item).variants.iter().map(|variant| &variant.name);
    fields.chain(variants).cloned().zip(0..).collect()
}

/// The fields of one variant of an enum, or of a struct.
pub fn fields_of(db: &dyn Db, item: ItemId, variant: u32) -> &[Field] {
    match item.kind(db) {
        crate::ItemKind::Enum => {
            enum_def(db, item).variants.get(variant as usize).map_or(&[], |found| &found.fields)
        }
        _ => &struct_def(db, item).fields,
    }
}

/// The fields of a struct, or those of all the variants of an enum.
pub fn declared_fields(db: &dyn Db, item: ItemId) -> impl Iterator<Item = &Field> {
    let (fields, variants): (&[_], &[_]) = match item.kind(db) {
        crate::ItemKind::Struct => (&struct_def(db, item).fields, &[]),
        crate::ItemKind::Enum => (&[], &enum_def(db, item).variants),
        _ => (&[], &[]),
    };
    fields.iter().chain(variants.iter().flat_map(|variant| &variant.fields))
}

impl Resolver<'_> {
    fn fields(&mut self, written: &[ast::Field], variant: u32) -> Vec<Field> {
        let fields = written.iter().zip(0..).map(|(field, index)| {
            let place = FieldPlace { variant, field: index };
            Field {
                name: field.name.text.clone(),
                wire_name: field.wire_name.as_ref().map_or(&field.name.text, |wire| &wire.value).clone(),
                ty: self.ty(&field.ty),
                default: field.default.as_ref().map(|_| self.body(BodyKind::FieldDefault(place))),
                contract: self.contract(&field.refinement, place),
                loc: self.item.at(field.name.span),
            }
        });
        let fields: Vec<Field> = fields.collect();
        self.distinct(fields.iter().map(|field| (&field.name, field.loc)));
        fields
    }

    /// The type's `sem` and its contract clauses. `taken` are the names that no method may have.
    fn members<'n>(
        &mut self,
        written: &ast::Members,
        is_struct: bool,
        taken: impl Iterator<Item = &'n ast::Name>,
    ) -> (Option<EcoString>, Vec<Clause>) {
        use ast::ClauseKind::*;
        let (mut sem, mut clauses, mut seen) = (None, Vec::new(), Vec::new());
        for (clause, index) in written.clauses.iter().zip(0..) {
            match &clause.kind {
                Sem(text) => {
                    self.once(&mut seen, clause);
                    sem = self.setting(text, "plain text, with no holes", |value| match value {
                        ast::ExprKind::Str(text) => Some(text.clone()),
                        _ => None,
                    });
                }
                Invariant(_) | Ensure(_) | Check(_) if is_struct => {
                    clauses.extend(self.clause(clause, index, "self"))
                }
                _ => {
                    let place = if is_struct { "in a struct" } else { "in an enum" };
                    self.problems.push(misplaced(clause, self.item.at(clause.span), place));
                }
            }
        }
        if !written.methods.is_empty() && !self.item.file(self.db).is_stdlib(self.db) {
            self.distinct_methods(taken);
        }
        (sem, clauses)
    }

    fn distinct_methods<'n>(&mut self, taken: impl Iterator<Item = &'n ast::Name>) {
        let (db, methods) = (self.db, &members(self.db, self.item).methods);
        for (name, same) in methods.iter().filter(|(_, same)| same.len() > 1) {
            self.problems.push(scope::duplicate(name, same[1].loc(db), same[0].loc(db)));
        }
        for name in taken {
            if let Some(same) = methods.get(&name.text) {
                self.problems.push(scope::duplicate(&name.text, same[0].loc(db), self.item.at(name.span)));
            }
        }
    }
}
