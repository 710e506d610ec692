//! What an editor asks of a place in a file. Offsets and spans here count from the start of the file.

use sema_syntax::{Span, ast};

use crate::defs::resolve::Resolver;
use crate::items::{Syntax, file_items};
use crate::scope::{self, Global};
use crate::tree::{Expr, ExprKind, FormatPart, Mention};
use crate::{BodyId, Db, File, ItemId, ItemKind, Loc, Ty, body, defs};

/// A declared name where it is written: at its declaration, or at a use.
#[derive(Clone, Debug, PartialEq)]
pub struct Occurrence {
    pub span: Span,
    /// Where it is declared. All occurrences of one name have the same.
    pub definition: Loc,
    /// The declaration, if it is an item.
    pub item: Option<ItemId>,
    /// The type of a variable, parameter, field, variant or constant.
    pub ty: Option<Ty>,
}

/// Every declared name in a file, in source order.
pub fn occurrences(db: &dyn Db, file: File) -> Vec<Occurrence> {
    let mut all: Vec<Occurrence> =
        file_items(db, file).iter().flat_map(|&item| item_occurrences(db, item)).collect();
    all.sort_by_key(|occurrence| occurrence.span);
    all.dedup_by_key(|occurrence| occurrence.span);
    all
}

/// The declared name under a cursor.
pub fn occurrence_at(db: &dyn Db, file: File, offset: u32) -> Option<Occurrence> {
    items_at(db, file, offset)
        .flat_map(|item| item_occurrences(db, item))
        .find(|found| found.span.touches(offset))
}

/// The smallest expression under a cursor, with its type. Before the dot of a half-typed `value.` that is the value.
pub fn type_at(db: &dyn Db, file: File, offset: u32) -> Option<(Span, Ty)> {
    let mut found: Vec<(Span, &Expr)> = Vec::new();
    for item in items_at(db, file, offset) {
        let start = item.span(db).start;
        for id in defs::item_bodies(db, item) {
            let body = body(db, id);
            body.each_expr(|expr| {
                let is_made_up = match expr.kind {
                    ExprKind::Local(local) => body.local(local).name.is_empty(),
                    ExprKind::Default { .. } | ExprKind::Site => true,
                    _ => expr.ty == Ty::Error,
                };
                if !is_made_up && expr.loc.span.shifted(start).touches(offset) {
                    found.push((expr.loc.span.shifted(start), expr));
                }
            });
        }
    }
    // What the checker wraps around an expression has that expression's span.
    let is_wrapper = |expr: &Expr| match &expr.kind {
        ExprKind::Convert(_, inner) => inner.loc == expr.loc,
        ExprKind::Construct { fields: parts, .. } | ExprKind::Collection(parts) => {
            matches!(&parts[..], [only] if only.loc == expr.loc && !matches!(only.kind, ExprKind::Default { .. }))
        }
        ExprKind::Format(parts) => {
            matches!(&parts[..], [FormatPart::Value { value, .. }] if value.loc == expr.loc)
        }
        _ => false,
    };
    let smallest = found.iter().map(|(span, _)| *span).min_by_key(|span| span.end - span.start)?;
    let (_, written) = found.iter().find(|(span, expr)| *span == smallest && !is_wrapper(expr))?;
    Some((smallest, written.ty.clone()))
}

/// The items around an offset, the innermost first. The top-level statements may lie around other items.
pub fn items_at(db: &dyn Db, file: File, offset: u32) -> impl Iterator<Item = ItemId> {
    let mut items: Vec<ItemId> =
        file_items(db, file).iter().copied().filter(|item| item.span(db).touches(offset)).collect();
    items.sort_by_key(|item| (item.kind(db) == ItemKind::Script, item.parent(db).is_none()));
    items.into_iter()
}

fn item_occurrences(db: &dyn Db, item: ItemId) -> Vec<Occurrence> {
    let start = item.span(db).start;
    let in_signature = signature_mentions(db, item).into_iter().map(|mention| (mention, None));
    let bodies = defs::item_bodies(db, item).into_iter();
    let in_bodies =
        bodies.flat_map(|id| body(db, id).mentions.iter().map(move |mention| (*mention, Some(id))));
    let occurrence = |((loc, mention), within): ((Loc, Mention), Option<BodyId>)| {
        let (definition, ty) = definition(db, mention, within)?;
        let item = if let Mention::Item(item) = mention { Some(item) } else { None };
        Some(Occurrence { span: loc.span.shifted(start), definition, item, ty })
    };
    in_signature.chain(in_bodies).filter_map(occurrence).collect()
}

fn definition(db: &dyn Db, mention: Mention, within: Option<BodyId>) -> Option<(Loc, Option<Ty>)> {
    Some(match mention {
        Mention::Local(local) => {
            let local = body(db, within?).local(local);
            (local.loc, Some(local.ty.clone()))
        }
        Mention::Item(item) => {
            (item.loc(db), (item.kind(db) == ItemKind::Const).then(|| defs::const_ty(db, item).clone()))
        }
        Mention::Field(item, place) => {
            let field = defs::fields_of(db, item, place.variant).get(place.field as usize)?;
            (field.loc, Some(field.ty.clone()))
        }
        Mention::Variant(item, variant) => {
            (defs::enum_def(db, item).variants.get(variant as usize)?.loc, Some(defs::declared_ty(db, item)))
        }
        Mention::Param(item, index) => {
            let param = params(db, item).get(index as usize)?;
            (param.loc, Some(param.ty.clone()))
        }
    })
}

fn params(db: &dyn Db, item: ItemId) -> &[defs::Param] {
    match item.kind(db) {
        ItemKind::Law => &defs::law_def(db, item).params,
        _ => &defs::function_def(db, item).params,
    }
}

/// The names of an item outside its bodies: those that it declares, and those in its types.
fn signature_mentions(db: &dyn Db, item: ItemId) -> Vec<(Loc, Mention)> {
    let mut resolver = Resolver::new(db, item);
    let mut types: Vec<&ast::TypeExpr> = Vec::new();
    let syntax = item.syntax(db);
    match syntax {
        Syntax::Function(node) => types.extend(node.params.iter().map(|param| &param.ty).chain(&node.result)),
        Syntax::Law(node) => types.extend(node.params.iter().map(|param| &param.ty)),
        Syntax::Struct(node) => types.extend(node.fields.iter().map(|field| &field.ty)),
        Syntax::Enum(node) => {
            types.extend(node.variants.iter().flat_map(|one| &one.fields).map(|field| &field.ty))
        }
        Syntax::Alias(node) => types.push(&node.ty),
        Syntax::Handler(node) => types.push(&node.event),
        Syntax::Policy(node) => {
            node.models.iter().flatten().for_each(|path| _ = resolver.item_at(path, "model"))
        }
        Syntax::Import(import) => return imported_names(db, item, import),
        _ => {}
    }
    types.into_iter().for_each(|ty| _ = resolver.ty(ty));
    for clause in defs::contracts::clauses_of(syntax) {
        use ast::ClauseKind::{Budget, Monitor, Repair};
        let settings =
            if let Repair(all) | Budget(all) | Monitor(all) = &clause.kind { &all[..] } else { &[] };
        let constants = settings.iter().filter_map(|setting| setting.value.to_path());
        constants.for_each(|path| {
            _ = scope::lookup_own(db, item.file(db), &path.segments[0].text)
                .and_then(|_| resolver.item_at(&path, "constant"))
        });
    }
    let mut mentions = resolver.mentions;
    if !item.name(db).is_empty() && !matches!(item.kind(db), ItemKind::Test | ItemKind::Extend) {
        mentions.push((item.loc(db), Mention::Item(item)));
    }
    let written = params(db, item)
        .iter()
        .zip(0..)
        .filter(|(param, _)| param.loc.text(db).ends_with(param.name.as_str()));
    mentions.extend(written.map(|(param, index)| (param.loc, Mention::Param(item, index))));
    let variants = &defs::enum_def(db, item).variants;
    mentions.extend(
        variants.iter().zip(0..).map(|(variant, index)| (variant.loc, Mention::Variant(item, index))),
    );
    for variant in 0..variants.len().max(1) as u32 {
        let fields = defs::fields_of(db, item, variant).iter().zip(0..);
        mentions.extend(
            fields.map(|(one, field)| {
                (one.loc, Mention::Field(item, crate::tree::FieldPlace { variant, field }))
            }),
        );
    }
    mentions
}

fn imported_names(db: &dyn Db, item: ItemId, import: &ast::Import) -> Vec<(Loc, Mention)> {
    let (ast::ImportKind::Names(names), Some(module)) =
        (&import.kind, File::of_module(db, &import.module.dotted()))
    else {
        return Vec::new();
    };
    let mention = |one: &ast::ImportedName| match scope::lookup_own(db, module, &one.name.text)? {
        Global::Items(items) => Some((item.at(one.name.span), Mention::Item(items[0]))),
        _ => None,
    };
    names.iter().filter_map(mention).collect()
}
