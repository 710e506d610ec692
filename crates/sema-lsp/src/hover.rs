//! What is known of the name or expression under the cursor.

use sema_analysis::defs::{self, Contract, FunctionKind, Trust};
use sema_analysis::editor::{Occurrence, occurrence_at, type_at};
use sema_analysis::items::Syntax;
use sema_analysis::{Db, ItemId, ItemKind, Loc, Ty, effects, lints, trust};
use serde_json::{Value, json};

use crate::cursor::Cursor;

/// A type with more fields or variants than this shows only the first.
const MAX_MEMBERS: usize = 24;

pub fn hover(cursor: &Cursor) -> Option<Value> {
    let (span, (code, facts)) = match occurrence_at(cursor.db, cursor.file, cursor.offset) {
        Some(found) => (found.span, describe(cursor, &found)),
        None => type_at(cursor.db, cursor.file, cursor.offset)
            .map(|(span, ty)| (span, (ty.show(cursor.db), Vec::new())))?,
    };
    let sections: Vec<String> = [format!("````sema\n{code}\n````")].into_iter().chain(facts).collect();
    Some(
        json!({"contents": {"kind": "markdown", "value": sections.join("\n\n")}, "range": cursor.ranges.of(span)}),
    )
}

/// The declaration, and paragraphs about it.
fn describe(cursor: &Cursor, found: &Occurrence) -> (String, Vec<String>) {
    let (db, at) = (cursor.db, found.definition);
    if let Some(item) = found.item {
        let mut facts: Vec<String> = item.doc(db).iter().map(|doc| doc.to_string()).collect();
        facts.extend(descriptor(db, item).map(plain));
        if item.kind(db) == ItemKind::Function {
            facts.extend(function_facts(cursor, item));
        }
        return (declaration(db, item), facts);
    }
    let (name, ty) = (&cursor.text[found.span.range()], found.ty.clone().unwrap_or(Ty::Error));
    if let Some(variant) = defs::enum_def(db, at.item).variants.iter().find(|variant| variant.loc == at) {
        return (
            format!("{}.{}", at.item.name(db), show_variant(db, variant)),
            variant.sem.iter().map(|sem| plain(sem)).collect(),
        );
    }
    let own_sem = field_at(db, at).and_then(|field| field.contract.sem.as_deref());
    let type_sem = match &ty {
        Ty::Alias(item, _) | Ty::Struct(item, _) | Ty::Enum(item, _) => descriptor(db, *item),
        _ => None,
    };
    let code =
        field_at(db, at).map_or_else(|| format!("{name}: {}", ty.show(db)), |field| show_field(db, field));
    (code, own_sem.or(type_sem).map(plain).into_iter().collect())
}

fn field_at(db: &dyn Db, at: Loc) -> Option<&defs::Field> {
    defs::declared_fields(db, at.item).find(|field| field.loc == at)
}

/// Text of the program, kept from being read as Markdown.
fn plain(text: &str) -> String {
    text.chars()
        .flat_map(|letter| "\\`*_[]<>#!|~&".contains(letter).then_some('\\').into_iter().chain([letter]))
        .collect()
}

/// The `sem` of a type, or the task of a `simulate def`.
fn descriptor(db: &dyn Db, item: ItemId) -> Option<&str> {
    match item.kind(db) {
        ItemKind::Struct => defs::struct_def(db, item).sem.as_deref(),
        ItemKind::Enum => defs::enum_def(db, item).sem.as_deref(),
        ItemKind::Alias => defs::alias_def(db, item).contract.sem.as_deref(),
        ItemKind::Function if defs::function_def(db, item).kind == FunctionKind::Simulate => {
            Some(&defs::simulate_def(db, item).task.written)
        }
        _ => None,
    }
}

/// An item's first line, as a program would spell it.
pub fn headline(db: &dyn Db, item: ItemId) -> String {
    let own =
        &defs::generics(db, item)[item.parent(db).map_or(0, |parent| defs::generics(db, parent).len())..];
    let generics: Vec<&str> = own.iter().map(|generic| generic.name.as_str()).collect();
    let name = if generics.is_empty() {
        item.name(db).to_string()
    } else {
        format!("{}[{}]", item.name(db), generics.join(", "))
    };
    match item.syntax(db) {
        Syntax::Function(node) => {
            let word = if node.kind == FunctionKind::Simulate { "simulate def" } else { "def" };
            format!("{word} {}", defs::function_def(db, item).show(db, &name))
        }
        Syntax::Struct(node) => format!("{} {name}", if node.is_event { "event" } else { "struct" }),
        Syntax::Enum(_) => format!("enum {name}"),
        Syntax::Alias(_) => {
            let def = defs::alias_def(db, item);
            format!("type {name} = {}{}", def.base.show(db), show_contract(&def.contract))
        }
        Syntax::Const(node) if node.is_model => format!("model {name}"),
        Syntax::Const(_) => format!("const {name}: {}", defs::const_ty(db, item).show(db)),
        Syntax::Policy(_) => format!("policy {name}"),
        Syntax::Law(_) => format!("law {name}"),
        _ => name,
    }
}

fn declaration(db: &dyn Db, item: ItemId) -> String {
    let fields = defs::struct_def(db, item).fields.iter().filter(|field| !field.name.starts_with('_'));
    let variants = defs::enum_def(db, item).variants.iter().map(|variant| show_variant(db, variant));
    let mut members: Vec<String> =
        fields.map(|field| show_field(db, field)).chain(variants).take(MAX_MEMBERS + 1).collect();
    if let Some(extra) = members.get_mut(MAX_MEMBERS) {
        *extra = "…".into();
    }
    let clauses = defs::struct_def(db, item).clauses.iter();
    members.extend(clauses.map(|clause| clause.loc.text(db).to_owned()));
    if members.is_empty() {
        headline(db, item)
    } else {
        format!("{}:\n    {}", headline(db, item), members.join("\n    "))
    }
}

fn show_field(db: &dyn Db, field: &defs::Field) -> String {
    let wire_name =
        if field.wire_name == field.name { String::new() } else { format!(" as {:?}", field.wire_name) };
    format!("{}: {}{wire_name}{}", field.name, field.ty.show(db), show_contract(&field.contract))
}

pub fn show_variant(db: &dyn Db, variant: &defs::Variant) -> String {
    let fields: Vec<String> =
        variant.fields.iter().map(|field| format!("{}: {}", field.name, field.ty.show(db))).collect();
    if fields.is_empty() {
        variant.name.to_string()
    } else {
        format!("{}({})", variant.name, fields.join(", "))
    }
}

fn show_contract(contract: &Contract) -> String {
    let normalizers: Vec<&str> = contract.normalizers.iter().map(|hook| hook.text.as_str()).collect();
    let coercion = (!normalizers.is_empty()).then(|| format!(" coerce by {}", normalizers.join(", ")));
    coercion
        .into_iter()
        .chain(contract.predicates.iter().map(|hook| format!(" where {}", hook.text)))
        .collect()
}

/// The effects, trust labels and assurance of a function, as inferred.
fn function_facts(cursor: &Cursor, function: ItemId) -> Vec<String> {
    let (db, def) = (cursor.db, defs::function_def(cursor.db, function));
    let names = |places: &[usize]| {
        let names = places
            .iter()
            .filter_map(|place| def.written_params().get(*place))
            .map(|param| format!("`{}`", param.name));
        names.collect::<Vec<_>>().join(", ")
    };
    let with = |words: &str, places: &[usize]| {
        Some(names(places)).filter(|names| !names.is_empty()).map(|names| format!(", {words} {names}"))
    };
    let inferred = def.body.map(|_| {
        (effects::row(db, function), effects::called_params(db, function), trust::signature(db, function))
    });
    let (row, called, labels) = inferred.unwrap_or_else(|| {
        let demands = def.params.iter().map(|param| param.label.unwrap_or(Trust::Untrusted)).collect();
        let lowered_by =
            if def.result_label.is_some() { Vec::new() } else { (0..def.params.len()).collect() };
        let labels =
            trust::Signature { demands, result: def.result_label.unwrap_or(Trust::Trusted), lowered_by };
        (def.effects.map(|(row, _)| row).unwrap_or_default(), Vec::new(), labels)
    });
    let mut facts = vec![format!("Effects: `{row}`{}", with("and those of", &called).unwrap_or_default())];
    let demands =
        def.written_params().iter().zip(&labels.demands).filter(|(_, label)| **label != Trust::Untrusted);
    let mut trust: Vec<String> =
        demands.map(|(param, label)| format!("`{}` must be `{}`", param.name, trust::name(*label))).collect();
    if def.result != Ty::Unit {
        let lowered = with("or as low as", &labels.lowered_by).filter(|_| labels.result != Trust::Untrusted);
        trust.push(format!("the result is `{}`{}", trust::name(labels.result), lowered.unwrap_or_default()));
    }
    facts.extend((!trust.is_empty()).then(|| format!("Trust: {}", trust.join("; "))));
    if def.kind == FunctionKind::Simulate {
        let options =
            lints::Options { calibrations: cursor.project.calibrations(), ..lints::Options::default() };
        facts.push(format!("Assurance: `{}`", lints::assurance(db, function, &options)));
    }
    facts
}
