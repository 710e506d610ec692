//! The clauses of a `simulate def`.

use sema_schema::{Budget, Extra, Monitor, PatchMode, Repair};
use sema_syntax::ast::{self, ClauseKind, ExprKind};

use super::contracts::{clauses_of, is_preamble, misplaced};
use super::resolve::Resolver;
use super::{SimulateDef, Text, function_def};
use crate::items::Syntax;
use crate::tree::BodyKind;
use crate::{Db, ItemId, Problem};

pub(crate) const BUDGET_SETTINGS: [&str; 4] = ["tokens", "time", "model_calls", "max_output"];

#[salsa::tracked]
pub fn simulate_def(db: &dyn Db, item: ItemId) -> SimulateDef {
    let mut def = SimulateDef {
        target: function_def(db, item).written_result().clone(),
        target_loc: item.loc(db),
        task: Text::default(),
        model: "local()".into(),
        clauses: Vec::new(),
        examples: Vec::new(),
        repair: Repair::default(),
        budget: Budget::default(),
        monitor: None,
        problems: Vec::new(),
    };
    let Syntax::Function(node) = item.syntax(db) else { return def };
    let (mut resolver, mut seen) = (Resolver::new(db, item), Vec::new());
    def.target_loc = node.result.as_ref().map_or(def.target_loc, |result| item.at(result.span));
    def.model = node.by.as_ref().map_or(def.model, |by| resolver.source(by));
    for stmt in &node.body {
        match &stmt.kind {
            // With no `sem`, a docstring says the same thing.
            ast::StmtKind::Expr(ast::Expr { kind: ExprKind::Str(text), .. }) => {
                def.task.written = text.clone()
            }
            ast::StmtKind::Error(_) => {}
            _ if is_preamble(stmt) => {}
            _ => {
                let remedy =
                    "the model writes the result; move the code to a plain `def` that calls this one";
                resolver.error("invalid-simulate", stmt.span, "a `simulate def` holds only clauses", remedy);
                break;
            }
        }
    }
    for (clause, index) in clauses_of(item.syntax(db)).into_iter().zip(0..) {
        if matches!(
            clause.kind,
            ClauseKind::Sem(_) | ClauseKind::Repair(_) | ClauseKind::Budget(_) | ClauseKind::Monitor(_)
        ) {
            resolver.once(&mut seen, clause);
        }
        match &clause.kind {
            ClauseKind::Sem(text) => def.task = resolver.text(text, index),
            ClauseKind::Require(_) => {}
            ClauseKind::Ensure(_) | ClauseKind::Check(_) => {
                def.clauses.extend(resolver.clause(clause, index, "result"))
            }
            ClauseKind::Example { .. } => def.examples.push(resolver.body(BodyKind::Example(index))),
            ClauseKind::Repair(settings) => def.repair = resolver.repair(settings),
            ClauseKind::Budget(settings) => def.budget = resolver.budget(settings),
            ClauseKind::Monitor(settings) => def.monitor = Some(resolver.monitor(settings)),
            ClauseKind::Invariant(_) => {
                resolver.problems.push(misplaced(clause, item.at(clause.span), "in a `simulate def`"));
            }
        }
    }
    resolver.check_holes(node, &def.task);
    SimulateDef { problems: resolver.problems, ..def }
}

pub(crate) fn pairs(settings: &[ast::Setting]) -> impl Iterator<Item = (&ast::Name, &ast::Expr)> {
    settings.iter().map(|setting| (&setting.name, &setting.value))
}

impl Resolver<'_> {
    /// Warns of a task that names a parameter in braces, and is no f-string.
    fn check_holes(&mut self, function: &ast::Function, task: &Text) {
        let holes = task.written.split('{').skip(1).filter_map(|rest| rest.split(['}', '.']).next());
        let mut params =
            holes.filter_map(|hole| function.params.iter().find(|it| it.name.text == hole.trim()));
        if let Some(param) = params.next().filter(|_| task.body.is_none()) {
            let message =
                format!("the task is no f-string, so the model reads `{{{}}}` as it stands", param.name.text);
            let remedy = "write `sem f\"…\"`, or leave the hole out: the model is shown every argument";
            let loc = self.item.at(function.name.span);
            self.problems.push(Problem::warning("unfilled-hole", loc, message).with_remedy(remedy));
        }
    }

    fn repair(&mut self, settings: &[ast::Setting]) -> Repair {
        let [retries, patch, extra] = self.settings("repair", ["retries", "patch", "extra"], pairs(settings));
        let default = Repair::default();
        Repair {
            retries: self.count(retries, 0).unwrap_or(default.retries),
            patch: self
                .word(patch, [("fields", PatchMode::Fields), ("full", PatchMode::Full)])
                .unwrap_or(default.patch),
            extra: self
                .word(extra, [("deny", Extra::Deny), ("ignore", Extra::Ignore)])
                .unwrap_or(default.extra),
        }
    }

    fn budget(&mut self, settings: &[ast::Setting]) -> Budget {
        let [tokens, time, model_calls, max_output] =
            self.settings("budget", BUDGET_SETTINGS, pairs(settings));
        let duration = |value: &ExprKind| match value {
            ExprKind::Duration(time) => Some(*time),
            _ => None,
        };
        Budget {
            tokens: self.count(tokens, 0),
            time: time.and_then(|time| self.setting(time, "a duration, such as `30s`", duration)),
            model_calls: self.count(model_calls, 0),
            max_output: self.count(max_output, 1),
        }
    }

    fn monitor(&mut self, settings: &[ast::Setting]) -> Monitor {
        let [every, alpha] = self.settings("monitor", ["every", "alpha"], pairs(settings));
        let alpha = alpha.and_then(|alpha| self.probability(alpha));
        Monitor { every: self.count(every, 1).unwrap_or(100), alpha: alpha.unwrap_or(0.01) }
    }

    fn count<T: TryFrom<u128>>(&mut self, written: Option<&ast::Expr>, least: u128) -> Option<T> {
        self.setting(written?, &format!("a whole number, {least} or more"), |value| match value {
            ExprKind::Int(count) if *count >= least => T::try_from(*count).ok(),
            _ => None,
        })
    }

    fn word<T: Copy>(&mut self, written: Option<&ast::Expr>, words: [(&str, T); 2]) -> Option<T> {
        let written = written?;
        let path = written.to_path();
        let found =
            words.iter().find(|(word, _)| path.as_ref().is_some_and(|path| path.last().text == *word));
        if found.is_none() && written.kind != ExprKind::Error {
            let message = format!("this setting must be `{}` or `{}`", words[0].0, words[1].0);
            self.error("invalid-setting", written.span, message, "write one of these words, without quotes");
        }
        found.map(|(_, value)| *value)
    }
}
