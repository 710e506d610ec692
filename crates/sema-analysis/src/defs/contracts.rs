//! Refinements, contract clauses, and the settings that must be known before the run.

use ecow::EcoString;
use sema_base::listing;
use sema_syntax::ast::{self, ExprKind};

use super::resolve::Resolver;
use super::{Clause, ClauseKind, Contract, Hook, Judged, Text};
use crate::items::Syntax;
use crate::scope::{self, Global};
use crate::tree::{BodyKind, FieldPlace};
use crate::{BodyId, Loc, Problem};

/// The clauses of an item, in the order by which its bodies are numbered.
pub(crate) fn clauses_of(syntax: Syntax<'_>) -> Vec<&ast::Clause> {
    match syntax {
        Syntax::Function(function) => function.body.iter().filter_map(clause_of).collect(),
        _ => syntax.members().map_or(Vec::new(), |members| members.clauses.iter().collect()),
    }
}

pub(crate) fn clause_of(stmt: &ast::Stmt) -> Option<&ast::Clause> {
    match &stmt.kind {
        ast::StmtKind::Clause(clause) => Some(clause),
        _ => None,
    }
}

/// Whether a statement does nothing when it runs, so that it may stand among the clauses that open a body.
pub(crate) fn is_preamble(stmt: &ast::Stmt) -> bool {
    use ast::StmtKind::*;
    matches!(stmt.kind, Clause(_) | Pass | Expr(ast::Expr { kind: ExprKind::Str(_), .. }))
}

pub(crate) fn contract_of(clause: &ast::Clause) -> Option<(ClauseKind, &ast::Contract)> {
    match &clause.kind {
        ast::ClauseKind::Require(contract) => Some((ClauseKind::Require, contract)),
        ast::ClauseKind::Ensure(contract) => Some((ClauseKind::Ensure, contract)),
        ast::ClauseKind::Check(contract) => Some((ClauseKind::Check, contract)),
        ast::ClauseKind::Invariant(contract) => Some((ClauseKind::Invariant, contract)),
        _ => None,
    }
}

/// The arguments of an `ensure semantics(…)` or a `check semantics(…)`.
pub(crate) fn judged_args(clause: &ast::Clause) -> Option<&[ast::Arg]> {
    let (ClauseKind::Ensure | ClauseKind::Check, contract) = contract_of(clause)? else { return None };
    let ExprKind::Call { callee, args } = &contract.predicate.expr.kind else { return None };
    matches!(&callee.kind, ExprKind::Name(name) if name == "semantics").then_some(args)
}

/// What follows `judge=` or `by=`.
pub(crate) fn judge_of(args: &[ast::Arg]) -> Option<&ast::Expr> {
    let names_judge =
        |arg: &&ast::Arg| arg.name.as_ref().is_some_and(|name| name.text == "judge" || name.text == "by");
    args.iter().find(names_judge).map(|arg| &arg.value)
}

pub(crate) fn misplaced(clause: &ast::Clause, loc: Loc, place: &str) -> Problem {
    use ast::ClauseKind::*;
    let word = clause.kind.keyword();
    let remedy = match &clause.kind {
        Repair(_) => {
            return Problem::error(
                "repair-outside-simulate",
                loc,
                "`repair` belongs only in a `simulate def`",
            )
            .with_remedy("make this a `simulate def`, or call `decode[T](text, retries=…)`");
        }
        Budget(_) => "it limits a `simulate def`; for other code write a block, `with budget(…):`",
        Invariant(_) => "an invariant belongs in a struct; a function has `require` and `ensure`",
        Require(_) => "`require` belongs in a function; a struct has `invariant`",
        Ensure(_) if judged_args(clause).is_none() => {
            "`ensure` stands directly in a function's body; here use `assert`"
        }
        Ensure(_) | Check(_) => "it judges what a model wrote, so move it to a struct or a `simulate def`",
        Sem(_) => {
            "`sem` describes a type or the task of a `simulate def`; is `simulate` missing before `def`?"
        }
        Monitor(_) | Example { .. } => "move it to a `simulate def`",
    };
    let judged = if judged_args(clause).is_some() { " semantics(…)" } else { "" };
    Problem::error("misplaced-clause", loc, format!("`{word}{judged}` does not belong {place}"))
        .with_remedy(remedy)
}

impl Resolver<'_> {
    pub(super) fn body(&self, kind: BodyKind) -> BodyId {
        BodyId::new(self.db, self.item, kind)
    }

    pub(super) fn source(&self, expr: &ast::Expr) -> EcoString {
        self.item.at(expr.span).text(self.db).into()
    }

    pub(super) fn contract(&self, written: &ast::Refinement, place: FieldPlace) -> Contract {
        let hook =
            |text, kind, expr: &ast::Expr| Hook { text, body: self.body(kind), loc: self.item.at(expr.span) };
        let normalizers = written.normalizers.iter().zip(0..);
        let predicates = written.predicates.iter().zip(0..);
        Contract {
            sem: written.sem.as_ref().map(|sem| sem.value.clone()),
            normalizers: normalizers
                .map(|(f, i)| hook(self.source(f), BodyKind::Normalizer(place, i), f))
                .collect(),
            predicates: predicates
                .map(|(p, i)| hook(p.text.clone(), BodyKind::Where(place, i), &p.expr))
                .collect(),
        }
    }

    /// The text of the clause at `index`.
    pub(super) fn text(&self, written: &ast::Expr, index: u32) -> Text {
        let part = |part: &ast::FStringPart| match part {
            ast::FStringPart::Text(text) => text.to_string(),
            ast::FStringPart::Hole { value, .. } => format!("{{{}}}", self.source(value)),
        };
        let written = match &written.kind {
            ExprKind::Str(text) => return Text { written: text.clone(), body: None },
            ExprKind::FString(parts) => parts.iter().map(part).collect::<String>().into(),
            _ => self.source(written),
        };
        Text { written, body: Some(self.body(BodyKind::Text(index))) }
    }

    /// The contract clause at `index`. `subject` is what a judge looks at if the clause names nothing.
    pub(super) fn clause(&mut self, written: &ast::Clause, index: u32, subject: &str) -> Option<Clause> {
        let (kind, contract) = contract_of(written)?;
        Some(Clause {
            kind,
            text: contract.predicate.text.clone(),
            why: contract.reason.as_ref().map(|reason| self.text(reason, index)),
            body: self.body(BodyKind::Clause(index)),
            judged: judged_args(written).map(|args| self.judged(args, written, index, subject)),
            loc: self.item.at(written.span),
        })
    }

    fn judged(&mut self, args: &[ast::Arg], clause: &ast::Clause, index: u32, subject: &str) -> Judged {
        let mut positional = args.iter().filter(|arg| arg.name.is_none()).map(|arg| &arg.value);
        let claim = positional.next();
        let claim = match claim.map(|claim| self.constant(claim)) {
            Some(ExprKind::Str(text)) => text,
            Some(ExprKind::Error) => EcoString::new(),
            _ => {
                let remedy = "write the claim as plain text, and pass what it is about after it";
                let span = claim.map_or(clause.span, |claim| claim.span);
                self.error("invalid-setting", span, "`semantics` needs a fixed claim first", remedy);
                EcoString::new()
            }
        };
        let mut subjects: Vec<EcoString> = positional.map(|subject| self.source(subject)).collect();
        if subjects.is_empty() {
            subjects.push(subject.into());
        }
        let named = args.iter().filter_map(|arg| Some((arg.name.as_ref()?, &arg.value)));
        let [alpha, _, _] = self.settings("semantics", ["alpha", "judge", "by"], named);
        let judge = judge_of(args).map(|_| self.body(BodyKind::Judge(index)));
        Judged { claim, subjects, alpha: alpha.and_then(|alpha| self.probability(alpha)), judge }
    }

    /// Sorts `name=value` pairs by the names that `owner` knows.
    pub(crate) fn settings<'s, const N: usize>(
        &mut self,
        owner: &str,
        known: [&str; N],
        written: impl Iterator<Item = (&'s ast::Name, &'s ast::Expr)>,
    ) -> [Option<&'s ast::Expr>; N] {
        let mut values = [None; N];
        for (name, value) in written.filter(|(name, _)| !name.text.is_empty()) {
            let text = name.text.as_str();
            let Some(index) = known.iter().position(|known| *known == text) else {
                let message = format!("`{owner}` has no setting `{text}`");
                let problem = Problem::error("invalid-setting", self.item.at(name.span), message);
                let otherwise = format!("it takes {}", listing(known));
                self.problems.push(problem.suggesting((text, name.span), known, otherwise));
                continue;
            };
            if values[index].replace(value).is_some() {
                self.error(
                    "invalid-setting",
                    name.span,
                    format!("`{text}` is set twice"),
                    "remove one of them",
                );
            }
        }
        values
    }

    /// An expression, or what the constant that it names is set to.
    pub(super) fn constant(&self, written: &ast::Expr) -> ExprKind {
        let (db, mut item, mut expr) = (self.db, self.item, written);
        // Constants that go in a circle have an error of their own.
        for _ in 0..64 {
            let Some(path) = expr.to_path() else { break };
            let first = scope::lookup(db, item.file(db), &path.segments[0].text);
            let step = |found: Option<Global>, name| scope::member(db, item, &found?, name).ok();
            let Some(Global::Items(found)) = path.segments[1..].iter().fold(first, step) else { break };
            let Syntax::Const(constant) = found[0].syntax(db) else { break };
            (item, expr) = (found[0], &constant.value);
        }
        expr.kind.clone()
    }

    /// Reads a setting with `read`, or says that it has to be `wanted`.
    pub(super) fn setting<T>(
        &mut self,
        written: &ast::Expr,
        wanted: &str,
        read: impl FnOnce(&ExprKind) -> Option<T>,
    ) -> Option<T> {
        let value = self.constant(written);
        let found = read(&value);
        if found.is_none() && value != ExprKind::Error {
            let remedy = "write the value itself, or name a `const` that is set to it";
            self.error("invalid-setting", written.span, format!("this setting must be {wanted}"), remedy);
        }
        found
    }

    pub(super) fn probability(&mut self, written: &ast::Expr) -> Option<f64> {
        self.setting(written, "a number between 0 and 1", |value| match value {
            ExprKind::Float(digits) => digits.parse().ok().filter(|alpha| 0.0 < *alpha && *alpha < 1.0),
            _ => None,
        })
    }

    /// Reads the clauses that may stand only once, and reports a second one.
    pub(super) fn once(&mut self, seen: &mut Vec<&'static str>, clause: &ast::Clause) {
        let word = clause.kind.keyword();
        if seen.contains(&word) {
            self.error(
                "misplaced-clause",
                clause.span,
                format!("there is a second `{word}`"),
                "merge the two into one",
            );
        } else {
            seen.push(word);
        }
    }
}
