//! What a program asks of a model, apart from the words in which Sema puts it.
//!
//! Recordings and replays go by this, so that they outlive a release that rewords its prompts. It must hold all that
//! the program puts into a request and nothing of Sema's own, and any change to it strands what users have stored.

use std::cell::RefCell;

use foldhash::HashMap;
use sema_ladder::{Call, Ladder};
use sema_schema::{Clause, Contract, Field, Form, Repair, Rule, Test, Type, TypeId, Types};
use sema_value::Value;
use serde::Serialize;
use serde_json::json;

use crate::journal::to_text;
use crate::store::hash;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Gist(String);

/// That of each target, worked out once.
#[derive(Default)]
pub(crate) struct Targets(RefCell<HashMap<TypeId, Gist>>);

impl Gist {
    pub fn of(parts: impl Serialize) -> Gist {
        Gist(hash(to_text(&parts)))
    }

    /// That of the round that the ladder is about to ask for.
    pub fn of_round(&self, ladder: &Ladder) -> Gist {
        let answers = Vec::from_iter(ladder.rounds().iter().map(|round| &round.answer));
        let opened = match ladder.form() {
            Form::Patch(slots) => slots.iter().map(|slot| slot.key.as_str()).collect(),
            _ => Vec::new(),
        };
        Gist::of((self, answers, opened))
    }

    pub fn into_text(self) -> String {
        self.0
    }
}

impl Targets {
    pub fn simulate(&self, call: &Call) -> Gist {
        let Call { types, target, parameters, .. } = *call;
        let values = |values: &[Value]| {
            let each = parameters.iter().map(|parameter| parameter.ty).chain([target]).zip(values);
            Vec::from_iter(each.map(|(ty, value)| text(types, ty, value)))
        };
        let names = Vec::from_iter(parameters.iter().map(|parameter| &parameter.name));
        let examples = Vec::from_iter(call.examples.iter().map(|example| values(example)));
        let wanted = self.wanted(types, target, call.repair);
        Gist::of((wanted, &call.task, names, values(&call.arguments), examples, clauses(call.clauses)))
    }

    pub fn decode(&self, types: &Types, target: TypeId, text: &str, repair: Repair) -> Gist {
        Gist::of((self.wanted(types, target, repair), text))
    }

    fn wanted(&self, types: &Types, target: TypeId, repair: Repair) -> (Gist, u8, u8) {
        let outline = || {
            let mut outlines = Vec::from_iter(types.reachable([target]).iter().map(|id| outline(types, *id)));
            outlines.sort();
            Gist::of((types.name(target), outlines))
        };
        let gist = self.0.borrow_mut().entry(target).or_insert_with(outline).clone();
        (gist, repair.patch as u8, repair.extra as u8)
    }
}

/// A value with no wire form holds an image or a PDF, whose bytes the request adds.
fn text(types: &Types, ty: TypeId, value: &Value) -> String {
    let mut text = String::new();
    if sema_wire::write_json(types, ty, value, &mut text).is_err() {
        text.clear();
        sema_vm::builtins::show(types, ty, value, &mut text);
    }
    text
}

/// What the declaration of one type says.
fn outline(types: &Types, id: TypeId) -> String {
    let field = |it: &Field| {
        let default = it.default.as_ref().map(|default| [&default.json]);
        json!([it.wire_name, types.name(it.ty), default, contract(&it.contract)])
    };
    let fields = |fields: &[Field]| Vec::from_iter(fields.iter().map(field));
    let declared = match &types[id] {
        Type::Struct(it) => json!([it.sem, fields(&it.fields), clauses(&it.clauses)]),
        Type::Enum(it) => {
            let variants = it.variants.iter().map(|it| json!([it.wire_name, it.sem, fields(&it.fields)]));
            json!([it.sem, Vec::from_iter(variants)])
        }
        Type::Alias(it) => json!([types.name(it.base), contract(&it.contract)]),
        _ => json!(null),
    };
    to_text(&(types.name(id), declared))
}

fn contract(contract: &Contract) -> serde_json::Value {
    let normalizers = Vec::from_iter(contract.normalizers.iter().map(|step| &step.name));
    json!([contract.sem, normalizers, Vec::from_iter(contract.rules.iter().map(rule))])
}

/// With its limits, since its text may only name them as constants.
fn rule(rule: &Rule) -> serde_json::Value {
    let limits = match &rule.test {
        Test::Range { min, max } => json!([min, max].map(|bound| Some(bound.as_ref()?.limit.to_string()))),
        Test::Length { min, max } => json!([min, max]),
        Test::Pattern(pattern) => json!(pattern.source()),
        Test::OneOf(members) => members.iter().map(ToString::to_string).collect(),
        Test::Hook(_) => json!(null),
    };
    json!([rule.text, limits])
}

fn clauses(clauses: &[Clause]) -> serde_json::Value {
    clauses.iter().map(|clause| json!([clause.text, clause.why, clause.gates])).collect()
}
