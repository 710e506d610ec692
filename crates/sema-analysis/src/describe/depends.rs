//! The constants and functions that a type's rules reach, whose changes the rules' own text does not show.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use sema_syntax::lexer::{Line, Tokens};
use serde_json::{Map, Value, json};

use super::{reachable_types, rules};
use crate::defs::{self, ClauseKind};
use crate::tree::{ExprKind, Mention};
use crate::{BodyId, Db, ItemId, ItemKind, Ty, body};

/// A digest of each, by name. What `schema`, which is that of `ty`, says in keywords is left out.
pub fn rule_dependencies(db: &dyn Db, ty: &Ty, schema: &Value) -> Map<String, Value> {
    let (schema, types) = (schema.to_string(), reachable_types(db, [ty.clone()]));
    let mut bodies: IndexSet<BodyId> = types.iter().flat_map(|ty| rule_bodies(db, ty, &schema)).collect();
    let (mut items, mut next) = (IndexSet::new(), 0);
    while let Some(&id) = bodies.get_index(next) {
        // A short number stands in the tree in place of its constant, which only the mentions name.
        let constants = body(db, id).mentions.iter().filter_map(|(_, mention)| match *mention {
            Mention::Item(item) if item.kind(db) == ItemKind::Const => Some(item),
            _ => None,
        });
        let mut used: Vec<ItemId> = constants.collect();
        body(db, id).each_expr(|expr| match expr.kind {
            ExprKind::Call { function, .. } => used.push(function),
            ExprKind::Default { body, .. } => _ = bodies.insert(body),
            _ => {}
        });
        for item in used.into_iter().filter(|item| !item.file(db).is_stdlib(db) && items.insert(*item)) {
            bodies.extend(defs::item_bodies(db, item));
        }
        next += 1;
    }
    let mut spellings = BTreeMap::<String, BTreeSet<String>>::new();
    for item in items {
        spellings.entry(item.qualified_name(db)).or_default().insert(spelling(db, item));
    }
    let digest = |all| json!(blake3::hash(String::from_iter(all).as_bytes()).to_hex()[..16]);
    spellings.into_iter().map(|(name, all)| (name, digest(all))).collect()
}

fn rule_bodies(db: &dyn Db, ty: &Ty, schema: &str) -> Vec<BodyId> {
    let contracts: Vec<&defs::Contract> = match ty {
        Ty::Alias(item, _) => vec![&defs::alias_def(db, *item).contract],
        Ty::Struct(item, _) | Ty::Enum(item, _) => {
            defs::declared_fields(db, *item).map(|it| &it.contract).collect()
        }
        _ => Vec::new(),
    };
    let is_in_words = |predicate: &&defs::Hook| {
        let lowered = rules::lower(db, predicate);
        lowered.rest.is_some()
            || lowered
                .rules
                .iter()
                .any(|rule| schema.contains(&json!({"rule": rule.text.as_str()}).to_string()))
    };
    let hooks =
        contracts.iter().flat_map(|it| it.predicates.iter().filter(is_in_words).chain(&it.normalizers));
    let mut bodies: Vec<BodyId> = hooks.map(|hook| hook.body).collect();
    if let Ty::Struct(item, _) = ty {
        let gates = defs::struct_def(db, *item).clauses.iter().filter(|it| it.kind != ClauseKind::Check);
        bodies.extend(gates.map(|clause| clause.body));
    }
    bodies
}

/// An item's tokens and their nesting, without comments and spacing.
fn spelling(db: &dyn Db, item: ItemId) -> String {
    let span = item.span(db);
    let text = &item.file(db).text(db)[span.start as usize..span.end as usize];
    let tokens = sema_syntax::parse_concrete(text).1.tokens;
    spell_lines(text, &tokens, &tokens.lines).replace("\r\n", "\n")
}

fn spell_lines(text: &str, tokens: &Tokens, lines: &[Line]) -> String {
    let line = |line: &Line| {
        let words =
            tokens.spans[line.tokens.clone()].iter().map(|it| &text[it.start as usize..it.end as usize]);
        format!("{}{{{}}}", Vec::from_iter(words).join(" "), spell_lines(text, tokens, &line.children))
    };
    lines.iter().map(line).collect()
}
