//! Blocks of statements.

use sema_base::with_stack;

use super::{Parser, Row, opening};
use crate::ast::{Arm, Block, Branch, Expr, ExprKind, Name, Pattern, PatternKind, Stmt, StmtKind};
use crate::grammar::Header;
use crate::lexer::{Kind, outside_brackets};
use crate::{Diagnostic, Span};

/// The rows of a block that are still to be read.
pub(super) struct Rows<'t> {
    /// The next one last.
    pending: Vec<Row<'t>>,
}

impl<'t> Rows<'t> {
    pub fn new(mut rows: Vec<Row<'t>>) -> Self {
        rows.reverse();
        Rows { pending: rows }
    }

    pub fn next(&mut self) -> Option<Row<'t>> {
        self.pending.pop()
    }

    pub fn next_if(&mut self, wanted: impl Fn(Row<'t>) -> bool) -> Option<Row<'t>> {
        self.pending.pop_if(|row| wanted(*row))
    }

    /// Makes these rows the next to be read.
    pub fn put_back(&mut self, rows: Vec<Row<'t>>) {
        self.pending.extend(rows.into_iter().rev());
    }
}

impl<'t> Parser<'_, 't> {
    /// Reads a line that opens a block of statements, and the block.
    pub(super) fn block<T>(&mut self, rule: &Header<'t, T>, row: Row<'t>) -> (Option<T>, Block) {
        let (head, rows) = self.open(rule, row);
        if rows.is_empty() {
            return (head, vec![Stmt { kind: StmtKind::Error(Vec::new()), span: self.anchored(row.span()) }]);
        }
        let mut block = Vec::with_capacity(rows.len());
        let mut rows = Rows::new(rows);
        with_stack(|| {
            while let Some(row) = rows.next() {
                self.statement(row, &mut rows, &mut block);
            }
        });
        (head, block)
    }

    /// Reads the statement that `row` starts, with the later rows that belong to it.
    pub(super) fn statement(&mut self, row: Row<'t>, rows: &mut Rows<'t>, block: &mut Block) {
        let mut last = row;
        let kind = match opening::keyword(row) {
            Some(Kind::If) => Some(self.conditional(row, rows, &mut last)),
            Some(Kind::While | Kind::For) => self.repetition(row, rows),
            Some(Kind::Match) => self.selection(row),
            Some(Kind::With) => self.scoped(row),
            Some(Kind::Def | Kind::Simulate | Kind::Native) => {
                self.function(row).map(|function| StmtKind::Function(Box::new(function)))
            }
            Some(Kind::Elif | Kind::Else | Kind::Case) => {
                self.refuse_orphan(row, rows);
                None
            }
            Some(kind) if opening::is_declaration(kind) => {
                self.refuse_nested(row);
                None
            }
            None if self.refuse_statement_habit(row, rows, &mut last) => None,
            _ => return self.simple_statements(row, rows, block),
        };
        let kind = kind.unwrap_or_else(|| StmtKind::Error(self.bound_names(row, last)));
        block.push(Stmt { kind, span: self.anchored(row.span().to(self.extent(last))) });
    }

    fn simple_statements(&mut self, row: Row<'t>, rows: &mut Rows<'t>, block: &mut Block) {
        let errors = self.diagnostics.len();
        let mut start = 0;
        if row.kinds.contains(&Kind::Semicolon) {
            for (end, _) in
                outside_brackets(row.kinds).filter(|&(index, kind)| kind == Kind::Semicolon && index > 0)
            {
                self.simple_statement(row.part(start..end.max(start + 1)), block);
                start = end + 1;
            }
        }
        if start < row.kinds.len() {
            self.simple_statement(row.part(start..row.kinds.len()), block);
        }
        if self.diagnostics.len() > errors || row.damaged {
            // It may be a header with a misspelled keyword, whose block makes no sense without it.
            if !row.children.is_empty() {
                block.push(Stmt {
                    kind: StmtKind::Error(self.bound_names(row, row)),
                    span: self.anchored(self.extent(row)),
                });
            }
        } else {
            rows.put_back(self.strays(row, true));
        }
    }

    fn simple_statement(&mut self, row: Row<'t>, block: &mut Block) {
        let rules = &self.grammar.statements;
        let mut others = Vec::new();
        let kind = match opening::keyword(row) {
            Some(kind) if opening::is_clause(kind) => {
                self.run(&rules.clause, row).map(|clause| StmtKind::Clause(Box::new(clause)))
            }
            Some(Kind::Return | Kind::Assert | Kind::Emit | Kind::Break | Kind::Continue | Kind::Pass) => {
                self.run(&rules.keyword, row)
            }
            _ => self.run(&rules.simple, row).map(|(kind, targets)| {
                others = targets;
                kind
            }),
        };
        let span = self.anchored(row.span());
        let kind = kind.unwrap_or_else(|| {
            StmtKind::Error(self.bound_names(Row { children: &[], ..row }, Row { children: &[], ..row }))
        });
        // `a = b = 0` is `b = 0` and then `a = b`.
        let copies: Vec<Stmt> = match &kind {
            StmtKind::Assign { target: source, .. } => {
                let copy = |target| Stmt {
                    kind: StmtKind::Assign { target, ty: None, value: source.clone() },
                    span,
                };
                others.into_iter().map(copy).collect()
            }
            _ => Vec::new(),
        };
        block.push(Stmt { kind, span });
        block.extend(copies);
    }

    fn branch(&mut self, row: Row<'t>) -> Branch {
        let (condition, body) = self.block(&self.grammar.statements.condition, row);
        Branch { condition: condition.unwrap_or_else(|| self.broken(row)), body }
    }

    fn broken(&self, row: Row<'t>) -> Expr {
        Expr { kind: ExprKind::Error, span: self.anchored(row.span()) }
    }

    fn conditional(&mut self, row: Row<'t>, rows: &mut Rows<'t>, last: &mut Row<'t>) -> StmtKind {
        let mut branches = vec![self.branch(row)];
        while let Some(row) = rows.next_if(|row| matches!(row.kinds[0], Kind::Elif | Kind::Else)) {
            *last = row;
            if let [Kind::Else, Kind::If, ..] = row.kinds {
                let span = row.spans[0].to(row.spans[1]);
                let error = Diagnostic::error("unexpected-token", span, "`else if` is one word in Sema");
                self.report(row, error.with_remedy("write `elif`").with_fix(span, "elif"));
                branches.push(self.branch(row.part(1..row.kinds.len())));
            } else if row.kinds[0] == Kind::Elif {
                branches.push(self.branch(row));
            } else {
                return StmtKind::If {
                    branches,
                    otherwise: Some(self.block(&self.grammar.statements.otherwise, row).1),
                };
            }
        }
        StmtKind::If { branches, otherwise: None }
    }

    fn repetition(&mut self, row: Row<'t>, rows: &mut Rows<'t>) -> Option<StmtKind> {
        let kind = if row.kinds[0] == Kind::While {
            Some(StmtKind::While(self.branch(row)))
        } else {
            let (head, body) = self.block(&self.grammar.statements.each, row);
            head.map(|(pattern, iterable)| StmtKind::For { pattern: Box::new(pattern), iterable, body })
        };
        if let Some(row) = rows.next_if(|row| row.kinds[0] == Kind::Else) {
            let error = Diagnostic::error("python-syntax", row.spans[0], "a loop has no `else` in Sema");
            self.report(row, error.with_remedy("set a flag before `break`, and test it after the loop"));
            return None;
        }
        kind
    }

    fn selection(&mut self, row: Row<'t>) -> Option<StmtKind> {
        let (subject, rows) = self.open(&self.grammar.statements.subject, row);
        let mut is_sound = !rows.is_empty();
        let mut arms = Vec::with_capacity(rows.len());
        for row in rows {
            if row.kinds[0] != Kind::Case {
                let error = Diagnostic::error(
                    "unexpected-token",
                    row.spans[0],
                    "each line of a `match` starts with `case`",
                );
                if std::mem::take(&mut is_sound) {
                    self.report(
                        row,
                        error.with_remedy("write `case pattern:`, or `case _:` for everything else"),
                    );
                }
                continue;
            }
            let (head, mut body) = self.block(&self.grammar.statements.case, row);
            let (pattern, guard) = head.unwrap_or_else(|| {
                let span = self.anchored(row.span());
                let names = (1..row.kinds.len()).filter_map(|index| self.name_at(row, index)).collect();
                body.insert(0, Stmt { kind: StmtKind::Error(names), span });
                (Pattern { kind: PatternKind::Error, span }, None)
            });
            arms.push(Arm { pattern, guard, body });
        }
        is_sound.then(|| StmtKind::Match { subject: subject.unwrap_or_else(|| self.broken(row)), arms })
    }

    fn scoped(&mut self, row: Row<'t>) -> Option<StmtKind> {
        let (scopes, body) = self.block(&self.grammar.statements.with, row);
        let span = self.anchored(self.extent(row));
        let wrap = |body, scope| vec![Stmt { kind: StmtKind::With { scope, body }, span }];
        scopes?.into_iter().rev().fold(body, wrap).pop().map(|outermost| outermost.kind)
    }

    /// Reports an `elif`, `else` or `case` that belongs to nothing, and skips those that follow it.
    fn refuse_orphan(&mut self, row: Row<'t>, rows: &mut Rows<'t>) {
        let (owner, remedy) = match row.kinds[0] {
            Kind::Case => ("a `match`", "indent it under `match value:`"),
            _ => ("an `if`", "line it up with its `if`, with no other statement between them"),
        };
        let message = format!("this `{}` does not belong to {owner}", &self.text[row.spans[0].range()]);
        // After a line that could not be read, the `if` or `match` may be that line.
        let above: Span =
            Span::new(self.diagnostics.last().map_or(0, |last| last.span.start), row.spans[0].start);
        if self.diagnostics.is_empty()
            || above.start > above.end
            || self.text[above.range()].lines().nth(3).is_some()
        {
            self.report(
                row,
                Diagnostic::error("misplaced-keyword", row.spans[0], message).with_remedy(remedy),
            );
        }
        while rows
            .next_if(|row| matches!(opening::keyword(row), Some(Kind::Elif | Kind::Else | Kind::Case)))
            .is_some()
        {}
    }

    /// The names that the unreadable rows from `first` to `last` may have bound.
    fn bound_names(&self, first: Row<'t>, last: Row<'t>) -> Vec<Name> {
        if matches!(first.kinds[0], Kind::Import | Kind::From) {
            return self.imported_names(first);
        }
        let end = last.children.last().map_or(last.first + last.kinds.len(), |line| line.last_token() + 1);
        let all = Row {
            kinds: &self.tokens.kinds[first.first..end],
            spans: &self.tokens.spans[first.first..end],
            ..first
        };
        let binds = |index: &usize| {
            let (before, after) =
                (index.checked_sub(1).map(|index| all.kinds[index]), all.kinds.get(index + 1));
            before != Some(Kind::Dot)
                && (matches!(after, Some(Kind::Eq | Kind::Comma | Kind::Colon | Kind::In))
                    || before.is_some_and(|kind| {
                        matches!(kind, Kind::As | Kind::For) || opening::is_declaration(kind)
                    }))
        };
        (0..all.kinds.len()).filter(binds).filter_map(|index| self.name_at(all, index)).collect()
    }
}
