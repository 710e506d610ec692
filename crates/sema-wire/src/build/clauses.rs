//! A struct's invariants, checks and judged clauses.

use sema_schema::{Clause, Struct, TypeId, Verdict};
use sema_value::{Record, Str, Value};

use super::Builder;
use super::records::is_broken;
use crate::tape::Item;
use crate::{Defect, DefectKind, Evidence, Pending, Stage};

impl Builder<'_> {
    /// Makes a struct of its fields. Where some have defects, the invariants that read none of those are
    /// still tried, so that one round can mend everything.
    #[inline]
    pub(super) fn constrain(
        &mut self,
        ty: TypeId,
        record: &Struct,
        fields: Record,
        item: Option<Item>,
    ) -> Option<Value> {
        let whole = !fields.iter().any(is_broken);
        let value = Value::Record(fields);
        if !record.clauses.is_empty() {
            self.clauses(ty, record, &value, whole, item);
        }
        whole.then_some(value)
    }

    fn clauses(&mut self, owner: TypeId, record: &Struct, value: &Value, whole: bool, item: Option<Item>) {
        let mut sound = true;
        for (index, clause) in record.clauses.iter().enumerate() {
            if !(whole || clause.gates && can_be_read(record, clause, value)) {
                continue;
            }
            let Verdict::Predicate(hook) = clause.verdict else {
                self.found.pending.push(Pending {
                    path: self.path.clone(),
                    owner,
                    clause: index,
                    value: value.clone(),
                });
                continue;
            };
            let outcome = self.hooks.call(hook, std::slice::from_ref(value));
            let holds = matches!(outcome, Ok(Value::Bool(true)));
            if !clause.gates {
                let (text, why) = (clause.text.clone(), clause.why.clone());
                self.found.checks.push(Evidence { path: self.path.clone(), text, why, holds });
            } else if !holds && (outcome.is_ok() || whole && sound) {
                // A fault after another defect is most likely its echo.
                let clause = &Clause { why_hook: clause.why_hook.filter(|_| whole), ..clause.clone() };
                self.broken_invariant(record, clause, value, outcome.err(), item);
                sound = false;
            }
        }
    }

    #[cold]
    fn broken_invariant(
        &mut self,
        record: &Struct,
        clause: &Clause,
        value: &Value,
        fault: Option<String>,
        item: Option<Item>,
    ) {
        let written =
            clause.why_hook.and_then(|hook| self.hooks.call(hook, std::slice::from_ref(value)).ok());
        let mut message = match (fault, written.as_ref().and_then(Value::as_str).or(clause.why.as_deref())) {
            (Some(fault), _) => format!("the invariant `{}` failed: {fault}", clause.text),
            (None, Some(why)) => format!("{why}: `{}` does not hold", clause.text),
            (None, None) => format!("the invariant `{}` does not hold", clause.text),
        };
        let is_read = |name: &Str| clause.reads.iter().any(|path| path.first() == Some(name));
        let is_leaf = |value: &Value| {
            !matches!(
                value,
                Value::List(_)
                    | Value::Set(_)
                    | Value::Dict(_)
                    | Value::Record(_)
                    | Value::Variant(..)
                    | Value::Json(_)
            )
        };
        let shown: Vec<String> = (record.fields.iter().zip(value.as_record().unwrap_or_default()))
            .filter(|(field, value)| is_read(&field.wire_name) && is_leaf(value))
            .map(|(field, value)| format!("{} is {}", field.wire_name, self.shown(field.ty, value)))
            .collect();
        if !shown.is_empty() {
            message += &format!(" ({})", shown.join(", "));
        }
        if let Some(defect) = self.defect(Stage::R3, DefectKind::Invariant, item, message) {
            let of_clause = Defect::of_clause(clause, defect.path.clone(), "");
            (defect.reads, defect.rule) = (of_clause.reads, of_clause.rule);
        }
    }
}

/// Whether every field that a clause reads is free of defects.
fn can_be_read(record: &Struct, clause: &Clause, value: &Value) -> bool {
    let values = value.as_record().unwrap_or_default();
    let is_sound = |name: &Str| record.fields.find_exact(name).is_some_and(|at| !is_broken(&values[at]));
    !clause.reads.is_empty() && clause.reads.iter().all(|path| path.first().is_some_and(is_sound))
}
