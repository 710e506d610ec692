//! The top level of a file.

use super::blocks::Rows;
use super::{Parser, Row, habits, opening};
use crate::Diagnostic;
use crate::ast::{Anchored, Enum, Extend, Function, Handler, Item, Law, Module, Name, Policy, Struct, Test};
use crate::grammar::PolicyLine;
use crate::lexer::Kind;

impl<'t> Parser<'_, 't> {
    pub(super) fn module(&mut self) -> Module {
        let mut module = Module { doc: self.module_doc(), ..Module::default() };
        let mut rows = Rows::new(self.rows(&self.tokens.lines));
        while let Some(row) = rows.next() {
            let span = self.extent(row);
            if opening::keyword(row).is_some_and(opening::is_declaration) || habits::declares(self.text, row)
            {
                let doc = self.doc_above(span.start);
                let items = self.anchor_at(span.start, |parser| parser.items(row, &mut rows));
                module.items.extend(items.into_iter().map(|node| Anchored { span, doc: doc.clone(), node }));
            } else if row.kinds[0] == Kind::At {
                self.refuse_habit(row);
            } else {
                let script = module.script.get_or_insert(Anchored { span, doc: None, node: Vec::new() });
                self.anchor_at(script.span.start, |parser| {
                    parser.statement(row, &mut rows, &mut script.node)
                });
                script.span.end = script.span.start + script.node.last().map_or(0, |last| last.span.end);
            }
        }
        module
    }

    /// One declaration, or one for each module of `import a, b`.
    fn items(&mut self, row: Row<'t>, rows: &mut Rows<'t>) -> Vec<Item> {
        let rules = &self.grammar.declarations;
        let errors = self.diagnostics.len();
        let items = match row.kinds[0] {
            Kind::Import | Kind::From => match self.run(&rules.imports, row) {
                Some(imports) => imports.into_iter().map(Item::Import).collect(),
                None => self.imported_names(row).into_iter().map(|name| Item::Error(Some(name))).collect(),
            },
            Kind::Const | Kind::Model => {
                vec![
                    self.run(&rules.constant, row)
                        .map_or_else(|| Item::Error(self.declared_name(row)), Item::Const),
                ]
            }
            _ => return vec![self.item(row).unwrap_or_else(|| Item::Error(self.declared_name(row)))],
        };
        rows.put_back(self.strays(row, self.diagnostics.len() == errors));
        items
    }

    fn item(&mut self, row: Row<'t>) -> Option<Item> {
        let rules = &self.grammar.declarations;
        match row.kinds[0] {
            Kind::Def | Kind::Simulate | Kind::Native => self.function(row).map(Item::Function),
            Kind::Struct | Kind::Event | Kind::Enum | Kind::Extend => self.type_item(row),
            Kind::Type => self.alias(row),
            Kind::Policy => self.policy(row),
            Kind::Law => self.law(row).map(Item::Law),
            Kind::On => {
                let (head, body) = self.block(&rules.handler, row);
                head.map(|(event, binding)| Item::Handler(Handler { event, binding, body }))
            }
            Kind::Test => {
                let (name, body) = self.block(&rules.test, row);
                name.map(|name| Item::Test(Test { name, body }))
            }
            _ => {
                self.refuse_habit(row);
                None
            }
        }
    }

    /// The name that a declaration which could not be read was to have.
    pub(super) fn declared_name(&self, row: Row<'t>) -> Option<Name> {
        match row.kinds {
            [Kind::On | Kind::Test | Kind::Extend, ..] => None,
            [_, Kind::Def, ..] => self.name_at(row, 2),
            _ => self.name_at(row, 1),
        }
    }

    /// The names that an import which could not be read was to bring in.
    pub(super) fn imported_names(&self, row: Row<'t>) -> Vec<Name> {
        let start = row.kinds.iter().position(|kind| *kind == Kind::Import).unwrap_or(row.kinds.len());
        let is_last = |index: &usize| !matches!(row.kinds.get(index + 1), Some(Kind::Dot | Kind::As));
        (start..row.kinds.len()).filter(is_last).filter_map(|index| self.name_at(row, index)).collect()
    }

    pub(super) fn function(&mut self, row: Row<'t>) -> Option<Function> {
        let rules = &self.grammar.declarations;
        if row.kinds[0] == Kind::Native {
            let function = self.run(&rules.native, row);
            self.strays(row, function.is_some());
            return function;
        }
        let (function, body) = self.block(&rules.function, row);
        function.map(|function| Function { body, ..function })
    }

    pub(super) fn law(&mut self, row: Row<'t>) -> Option<Law> {
        let (head, body) = self.block(&self.grammar.declarations.law, row);
        head.map(|(name, params)| Law { name, params, body })
    }

    fn type_item(&mut self, row: Row<'t>) -> Option<Item> {
        let keyword = row.kinds[0];
        let (head, rows) = self.open(&self.grammar.declarations.named, row);
        let body = self.type_body(keyword, rows);
        let ((name, generics), members) = (head?, body.members);
        Some(match keyword {
            Kind::Enum => Item::Enum(Enum { name, generics, variants: body.variants, members }),
            Kind::Extend => Item::Extend(Extend { name, generics, methods: members.methods }),
            _ => Item::Struct(Struct {
                is_event: keyword == Kind::Event,
                name,
                generics,
                fields: body.fields,
                members,
            }),
        })
    }

    fn alias(&mut self, row: Row<'t>) -> Option<Item> {
        let (mut alias, clauses) = self.run(&self.grammar.declarations.alias, row)?;
        self.add_clauses(row, clauses, |clause, span| clause.add_to_type(&mut alias.refinement, span));
        Some(Item::Alias(alias))
    }

    fn policy(&mut self, row: Row<'t>) -> Option<Item> {
        let rules = &self.grammar.declarations;
        let (name, rows) = self.open(&rules.policy, row);
        let (mut allow, mut models, mut is_sound) = (None, None, !rows.is_empty());
        for row in rows.into_iter().filter(|row| row.kinds != [Kind::Pass]) {
            let line = self.run(&rules.policy_line, row);
            is_sound &= line.is_some() && self.strays(row, true).is_empty();
            match line {
                Some(PolicyLine::Allow(paths)) => allow.get_or_insert_with(Vec::new).extend(paths),
                Some(PolicyLine::Models(paths)) => models.get_or_insert_with(Vec::new).extend(paths),
                None => {}
            }
        }
        name.filter(|_| is_sound).map(|name| Item::Policy(Policy { name, allow, models }))
    }

    /// Reports a declaration that stands inside a block.
    pub(super) fn refuse_nested(&mut self, row: Row<'t>) {
        let word = &self.text[row.spans[0].range()];
        let message = format!("`{word}` is allowed only at the top level of a file");
        let remedy = match row.kinds[0] {
            Kind::Const | Kind::Model => {
                format!("move it there, or drop `{word}` to make it a local variable")
            }
            _ => "move it there, without indentation".to_owned(),
        };
        self.report(row, Diagnostic::error("nested-declaration", row.spans[0], message).with_remedy(remedy));
    }
}
