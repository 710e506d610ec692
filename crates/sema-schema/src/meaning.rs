//! What a `simulate def` asks and promises, as one JSON document.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::keywords::{Schema, keywords};
use crate::{ABI_KEY, ABI_VERSION, Clause, Extra, PatchMode, Site, Type, Types, Verdict};

/// Writes the meanings of the sites of one table.
pub struct Meanings<'a> {
    types: &'a Types,
    is_calibrated: &'a dyn Fn(&str) -> bool,
    /// Most programs judge no struct, and need no walk of each target to find that out.
    judges_structs: bool,
}

impl<'a> Meanings<'a> {
    /// `is_calibrated` is asked about the site of each judged clause.
    pub fn new(types: &'a Types, is_calibrated: &'a dyn Fn(&str) -> bool) -> Meanings<'a> {
        let judges_structs = types.iter().any(|(_, ty)| judged_gates(clauses_of(ty)).next().is_some());
        Meanings { types, is_calibrated, judges_structs }
    }

    pub fn of(&self, site: &Site, effects: &[&str]) -> Value {
        let input = |it: &crate::Parameter| json!({"name": it.name, "type": self.types.name(it.ty)});
        let clauses =
            |gates| Value::from_iter(site.clauses.iter().filter(|it| it.gates == gates).map(clause));
        let (repair, budget) = (site.repair, site.budget);
        let mut limits = keywords(json!({
            "tokens": budget.tokens,
            "seconds": budget.time.map(|time| time.as_secs_f64()),
            "model_calls": budget.model_calls,
            "max_output": budget.max_output,
        }));
        limits.retain(|_, limit| !limit.is_null());
        let patch = if repair.patch == PatchMode::Fields { "fields" } else { "full" };
        let extra = if repair.extra == Extra::Deny { "deny" } else { "ignore" };
        // `json!` would copy each nested value.
        let object = |members: Vec<(&str, Value)>| Value::from_iter(members);
        object(vec![
            (ABI_KEY, ABI_VERSION.into()),
            ("name", site.name.as_str().into()),
            ("task", site.task.as_str().into()),
            ("model", site.model.as_str().into()),
            ("inputs", site.parameters.iter().map(input).collect()),
            ("target", self.types.name(site.target).into()),
            (
                "contracts",
                object(vec![
                    ("require", json!(site.requires)),
                    ("ensure", clauses(true)),
                    ("check", clauses(false)),
                ]),
            ),
            ("examples", site.examples.len().into()),
            ("effects", effects.into()),
            ("repair", json!({"retries": repair.retries, "patch": patch, "extra": extra})),
            ("budget", limits.into()),
            ("monitor", site.monitor.map(|it| json!({"every": it.every, "alpha": it.alpha})).into()),
            ("assurance", self.assurance(site).into()),
        ])
    }

    /// The most that a result can claim.
    fn assurance(&self, site: &Site) -> &'static str {
        let mut judged: Vec<&str> = judged_gates(&site.clauses).collect();
        let (mut seen, mut pending) =
            (HashSet::new(), Vec::from_iter(self.judges_structs.then_some(site.target)));
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                judged.extend(judged_gates(clauses_of(&self.types[id])));
                pending.extend(self.types.held(id));
            }
        }
        match judged.iter().all(|site| (self.is_calibrated)(site)) {
            _ if judged.is_empty() => "checked",
            true => "statistical",
            false => "best_effort",
        }
    }
}

fn clauses_of(ty: &Type) -> &[Clause] {
    if let Type::Struct(declared) = ty { &declared.clauses } else { &[] }
}

/// The sites of the judged clauses that gate.
fn judged_gates(clauses: &[Clause]) -> impl Iterator<Item = &str> {
    crate::place::gates(clauses).filter_map(|clause| match &clause.verdict {
        Verdict::Judged(judged) => Some(judged.site.as_str()),
        Verdict::Predicate(_) => None,
    })
}

fn clause(clause: &Clause) -> Schema {
    let mut written = keywords(match &clause.verdict {
        Verdict::Predicate(_) => json!({"rule": clause.text, "why": clause.why}),
        Verdict::Judged(it) => {
            json!({"claim": clause.text, "about": it.subject_names, "site": it.site, "alpha": it.alpha, "why": clause.why})
        }
    });
    written.retain(|_, value| !value.is_null());
    written
}
