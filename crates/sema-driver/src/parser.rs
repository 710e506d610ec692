//! `parse[T]` for a type that is named from outside the program, as `sema parse` names one.

use std::cell::OnceCell;
use std::sync::Arc;

use sema_analysis::items::file_items;
use sema_analysis::{ItemId, Report};
use sema_runtime::{Refusal, Runtime, World};
use sema_schema::{TypeId, Types};
use sema_value::Value;
use sema_vm::Vm;
use sema_wire::{Decoded, Failure, Options};

use crate::{App, Project, Roots};

const TARGET: &str = "TypeGivenToParse";

/// The prelude's names that the added function needs. A program may shadow them.
const NEEDED: [&str; 3] = ["parse", "str", "bool"];

pub enum ParserError {
    /// The program itself does not check.
    Program(Vec<Report>),
    /// What is wrong with the type that was named.
    Type(String),
}

pub struct Parser {
    app: App,
    vm: Vm,
    ty: TypeId,
    runtime: OnceCell<Runtime>,
}

impl Project {
    /// The type may be any that the entry file could spell, such as `list[Order]`. It is compiled as a few more
    /// lines of that file, so that it means just what it would mean there.
    pub fn parser(&mut self, spelling: &str) -> Result<Parser, ParserError> {
        let errors = |project: &Project| {
            project.check().into_iter().filter(|it| it.diagnostic.is_error()).collect::<Vec<_>>()
        };
        let written = spelling.replace(['\n', '\r', '#'], "?");
        let source = self.roots[0].text(&self.db).to_string();
        let mut text = format!("{source}\ntype {TARGET} = {written}\n");
        // Only a use as a target shows whether the type may be one.
        let is_needed =
            |item: &ItemId| item.parent(&self.db).is_none() && NEEDED.contains(&item.name(&self.db).as_str());
        if !file_items(&self.db, self.roots[0]).iter().any(is_needed) {
            text += &format!("def _use_{TARGET}(text: str) -> bool: return parse[{written}](text).is_ok()\n");
        }
        self.set_entry(text);
        if let Some(Report { diagnostic, .. }) = errors(self).first() {
            self.set_entry(source);
            let remedy = diagnostic.remedy.as_ref().map_or(String::new(), |remedy| format!("; {remedy}"));
            let own = errors(self);
            let message = format!("cannot parse as `{spelling}`: {}{remedy}", diagnostic.message);
            return Err(if own.is_empty() { ParserError::Type(message) } else { ParserError::Program(own) });
        }
        let app = self
            .compile(self.roots[0], &Roots { types: true, ..Roots::default() })
            .map_err(ParserError::Program)?;
        let named = app.program.named_types.iter().find(|(name, _)| name == TARGET);
        let ty = named.ok_or_else(|| ParserError::Type(format!("`{spelling}` is not a type")))?.1;
        let vm = Vm::new(Arc::clone(&app.program), Default::default());
        Ok(Parser { ty, vm, app, runtime: OnceCell::new() })
    }

    fn set_entry(&mut self, text: String) {
        let entry = &self.layout.entry;
        self.db.set_file(&self.layout.module_of(entry), &entry.to_string_lossy(), text);
    }
}

impl Parser {
    pub fn types(&self) -> &Types {
        self.app.types()
    }

    pub fn ty(&self) -> TypeId {
        self.ty
    }

    /// Everything but the judged clauses, which [`Parser::judge`] takes if any are pending.
    #[inline]
    pub fn parse(&self, text: &str, options: Options) -> Result<Decoded, Box<Failure>> {
        sema_wire::parse(self.types(), self.ty, text, options, &mut self.vm.hooks())
    }

    /// Puts a value's judged clauses to their judges. The outer `Err` says why no verdict could be had.
    pub fn judge(&self, decoded: Decoded) -> Result<Result<Value, Box<Failure>>, String> {
        let runtime = match self.runtime.get() {
            Some(runtime) => runtime,
            None => {
                let world = World::new(self.app.program.clone(), self.app.settings("parse", Vec::new()));
                let world = world.map_err(|error| error.to_string())?;
                self.runtime.get_or_init(|| Runtime::new(world))
            }
        };
        match sema_runtime::block_on(runtime.admit(self.ty, decoded)) {
            Ok(value) => Ok(Ok(value)),
            Err(Refusal::Unfit(failure)) => Ok(Err(failure)),
            Err(Refusal::Unjudged(failure)) => Err(format!("the judge gave no score: {}", failure.message)),
            Err(Refusal::Stopped(stop)) => Err(stop.to_string()),
        }
    }

    /// Closes the journal, if a judge was called.
    pub fn finish(&self, succeeded: bool) -> Result<(), String> {
        self.runtime
            .get()
            .map_or(Ok(()), |runtime| runtime.world().finish(succeeded).map_err(|stop| stop.to_string()))
    }
}
