//! The bodies of structs, events, enums and `extend` blocks.

use super::blocks::Rows;
use super::{Parser, Row, opening};
use crate::ast::{Anchored, Field, Members, Variant};
use crate::grammar::FieldClause;
use crate::lexer::Kind;
use crate::{Diagnostic, Span};

#[derive(Default)]
pub(super) struct TypeBody {
    pub fields: Vec<Field>,
    pub variants: Vec<Variant>,
    pub members: Members,
}

impl<'t> Parser<'_, 't> {
    /// `owner` is the keyword of the declaration.
    pub(super) fn type_body(&mut self, owner: Kind, rows: Vec<Row<'t>>) -> TypeBody {
        let mut body = TypeBody::default();
        body.members.has_errors = rows.is_empty();
        let mut rows = Rows::new(rows);
        while let Some(row) = rows.next() {
            let is_read = self.member(owner, row, &mut rows, &mut body).is_some();
            body.members.has_errors |= !is_read || row.damaged;
        }
        body
    }

    fn member(&mut self, owner: Kind, row: Row<'t>, rows: &mut Rows<'t>, body: &mut TypeBody) -> Option<()> {
        let (first, next) = (row.kinds[0], row.kinds.get(1).copied());
        // An enum may have a variant `check`, `check as "…"` or `check sem "…"`.
        let is_variant =
            owner == Kind::Enum && matches!(next, None | Some(Kind::As | Kind::Sem | Kind::Comma));
        let keyword = opening::keyword(row).filter(|_| next != Some(Kind::Colon) && !is_variant);
        match keyword {
            _ if row.kinds == [Kind::Pass] => rows.put_back(self.strays(row, true)),
            Some(Kind::Def | Kind::Simulate | Kind::Native) => {
                let extent = self.extent(row);
                let node = self.anchor_at(extent.start, |parser| parser.function(row))?;
                body.members.methods.push(Anchored {
                    span: self.anchored(extent),
                    doc: self.doc_above(extent.start),
                    node,
                });
            }
            _ if owner == Kind::Extend => return self.function(row).and(None),
            Some(Kind::Law) => body.members.laws.push(self.law(row)?),
            Some(kind) if opening::is_declaration(kind) => {
                self.refuse_nested(row);
                return None;
            }
            _ if opening::is_clause(first)
                && next != Some(Kind::Colon)
                && (keyword.is_some() || owner != Kind::Enum) =>
            {
                let clause = self.run(&self.grammar.statements.clause, row);
                rows.put_back(self.strays(row, clause.is_some()));
                body.members.clauses.push(clause?);
            }
            _ if self.refuse_member_habit(owner, row) => return None,
            _ if owner == Kind::Enum => self.variants(row, rows, &mut body.variants)?,
            _ => {
                let mut field = self.run(&self.grammar.declarations.field, row)?;
                field.doc = self.doc_above(row.spans[0].start);
                rows.put_back(
                    self.add_clauses(row, Vec::new(), |clause, span| clause.add_to_field(&mut field, span)),
                );
                body.fields.push(field);
            }
        }
        Some(())
    }

    fn variants(&mut self, row: Row<'t>, rows: &mut Rows<'t>, all: &mut Vec<Variant>) -> Option<()> {
        let mut variants = self.run(&self.grammar.declarations.variants, row)?;
        let anchor = self.state.anchor;
        for variant in &mut variants {
            variant.doc = self.doc_above(anchor + variant.span.start);
            variant.fields.iter_mut().for_each(|field| field.doc = self.doc_above(anchor + field.span.start));
        }
        let last = variants.last_mut()?;
        rows.put_back(self.add_clauses(row, Vec::new(), |clause, span| clause.add_to_variant(last, span)));
        all.extend(variants);
        Some(())
    }

    /// Hands `add` the given clauses and those in the lines under `row`. Returns the lines there that are no clauses.
    pub(super) fn add_clauses(
        &mut self,
        row: Row<'t>,
        mut clauses: Vec<(FieldClause, Span)>,
        mut add: impl FnMut(FieldClause, Span) -> Option<Diagnostic>,
    ) -> Vec<Row<'t>> {
        let mut rows = Rows::new(self.rows(row.children));
        let mut strays = Vec::new();
        while let Some(below) = rows.next() {
            if starts_field_clause(below) {
                clauses.extend(self.run(&self.grammar.declarations.clauses, below).into_iter().flatten());
                rows.put_back(self.rows(below.children));
            } else {
                strays.push(below);
            }
        }
        for error in clauses.into_iter().filter_map(|(clause, span)| add(clause, span)) {
            self.report(row, error.shifted(self.state.anchor));
        }
        if let Some(stray) = strays.first() {
            let message = "this line is indented, but does not go on with the one above it";
            let remedy =
                "line it up with that one, or start it with `sem`, `where`, `coerce by`, `as` or `=`";
            self.report(
                row,
                Diagnostic::error("unexpected-indent", stray.spans[0], message).with_remedy(remedy),
            );
        }
        strays
    }
}

pub(super) fn starts_field_clause(row: Row<'_>) -> bool {
    matches!(row.kinds[0], Kind::Sem | Kind::Where | Kind::Coerce | Kind::As | Kind::Eq)
        && row.kinds.get(1).is_some_and(|next| *next != Kind::Colon)
}
