//! The models that a program names, as far as that can be told without running it.

use serde_json::Value;

use super::clauses_on_answers;
use super::constants::{self, definition};
use crate::items::file_items;
use crate::tree::{Expr, ExprKind, Stmt, StmtKind};
use crate::{Db, File, ItemId, Loc, body, defs};

const PROVIDERS: [&str; 5] = ["local", "openai", "anthropic", "gemini", "ollama"];

/// A call of a function of the prelude.
pub struct PreludeCall<'a> {
    db: &'a dyn Db,
    function: ItemId,
    args: &'a [Expr],
    /// Arguments that were written out of order are in these.
    temporaries: &'a [Stmt],
    pub loc: Loc,
}

#[derive(Default)]
pub struct Models<'a> {
    /// Each call of a provider's function, those that stand in for a missing `by` too.
    pub named: Vec<PreludeCall<'a>>,
    /// A place that asks the project's own judge, and one that asks its embedder.
    pub judge: Option<Loc>,
    pub embedder: Option<Loc>,
    /// Whether any model is asked for vectors.
    pub embeds: bool,
}

impl<'a> PreludeCall<'a> {
    pub(crate) fn of(db: &'a dyn Db, expr: &'a Expr) -> Option<PreludeCall<'a>> {
        let (temporaries, call): (&[Stmt], _) = match &expr.kind {
            ExprKind::Block(block, call) => (block, &**call),
            _ => (&[], expr),
        };
        let ExprKind::Call { function, args, .. } = &call.kind else { return None };
        let call = PreludeCall { db, function: *function, args, temporaries, loc: call.loc };
        function.is_prelude(db, call.name()).then_some(call)
    }

    pub fn name(&self) -> &'a str {
        self.function.name(self.db)
    }

    /// The argument as JSON, and `null` if the function has no such parameter. None if only a run can tell.
    pub fn setting(&self, name: &str) -> Option<Value> {
        match argument(self.db, self.function, self.args, name) {
            Some(_) => constants::json(self.db, self.given(name)?),
            None => Some(Value::Null),
        }
    }

    pub(crate) fn given(&self, name: &str) -> Option<&'a Expr> {
        let written = argument(self.db, self.function, self.args, name)?;
        let assigned = self.temporaries.iter().find_map(|stmt| match &stmt.kind {
            StmtKind::Assign { place, value } if place.kind == written.kind => Some(value),
            _ => None,
        });
        definition(self.db, assigned.unwrap_or(written))
    }
}

pub(crate) fn argument<'a>(db: &dyn Db, function: ItemId, args: &'a [Expr], name: &str) -> Option<&'a Expr> {
    args.get(defs::function_def(db, function).params.iter().position(|param| param.name == name)?)
}

/// The models of files that check, in source order.
pub fn models<'a>(db: &'a dyn Db, files: &[File]) -> Models<'a> {
    let mut models = Models::default();
    for &item in files.iter().flat_map(|&file| file_items(db, file)) {
        let clauses = clauses_on_answers(db, item);
        let by_default = clauses.iter().find(|it| it.judged.as_ref().is_some_and(|it| it.judge.is_none()));
        models.judge = models.judge.or(by_default.map(|clause| clause.loc));
        // A call with temporaries is met twice, and first with them.
        let mut seen = foldhash::HashSet::default();
        for id in defs::item_bodies(db, item) {
            body(db, id).each_expr(|expr| {
                if let Some(call) = PreludeCall::of(db, expr).filter(|call| seen.insert(call.args.as_ptr())) {
                    models.add(call);
                }
            });
        }
    }
    models
}

impl<'a> Models<'a> {
    fn add(&mut self, call: PreludeCall<'a>) {
        let if_unset = |name| (call.setting(name) == Some(Value::Null)).then_some(call.loc);
        match call.name() {
            "_semantics" => self.judge = self.judge.or(if_unset("judge")),
            "embed" | "nearest" | "_similar" => {
                (self.embedder, self.embeds) = (self.embedder.or(if_unset("by")), true)
            }
            "decode" => {
                let default = call.given("by").filter(|by| by.loc.item == call.function);
                let local = default.and_then(|by| PreludeCall::of(call.db, by));
                self.named.extend(local.map(|local| PreludeCall { loc: call.loc, ..local }));
            }
            name if PROVIDERS.contains(&name) => self.named.push(call),
            _ => {}
        }
    }
}
