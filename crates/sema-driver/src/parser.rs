//! `parse[T]` for a type that is named from outside the program, as `sema parse` names one.

use std::cell::OnceCell;
use std::sync::Arc;

use sema_analysis::Report;
use sema_runtime::{CallOptions, Runtime, World};
use sema_schema::{Clause, Type, TypeId, Types, Verdict};
use sema_value::{Json, Value};
use sema_vm::Vm;
use sema_wire::{Decoded, Failure, Options};

use crate::{App, Project, Returned, Roots};

const TARGET: &str = "TypeGivenToParse";
const JUDGE: &str = "judge_type_given_to_parse";

/// The prelude's names that the added function needs. A program may shadow them.
const NEEDED: [&str; 4] = ["parse", "Result", "DecodeError", "JsonValue"];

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

/// A document that did not pass, ready to be shown either way.
pub struct Rejection {
    pub report: String,
    /// With the members `stage` and `defects`.
    pub json: Json,
}

impl Project {
    /// The type may be any that the entry file could spell, such as `list[Order]`. It is compiled as a few more
    /// lines of that file, so that it means just what it would mean there.
    pub fn parser(&mut self, spelling: &str) -> Result<Parser, ParserError> {
        let errors = |project: &Project| {
            project.check().into_iter().filter(|it| it.diagnostic.is_error()).collect::<Vec<_>>()
        };
        let written = spelling.replace(['\n', '\r', '#'], "?");
        let judge = judge_source(self, JUDGE, &written).unwrap_or_default();
        let source = self.append_to_entry(&format!("type {TARGET} = {written}\n{judge}"));
        if let Some(Report { diagnostic, .. }) = errors(self).first() {
            self.set_entry(source);
            let remedy = diagnostic.remedy.as_ref().map_or(String::new(), |remedy| format!("; {remedy}"));
            let own = errors(self);
            let message = format!("cannot parse as `{spelling}`: {}{remedy}", diagnostic.message);
            return Err(if own.is_empty() { ParserError::Type(message) } else { ParserError::Program(own) });
        }
        let compile = |exports| {
            self.compile(self.roots[0], &Roots { types: true, exports, ..Roots::default() })
                .map_err(ParserError::Program)
        };
        let mut app = compile(false)?;
        if app
            .program
            .named_types
            .iter()
            .any(|(name, ty)| name == TARGET && holds_judged_clause(app.types(), *ty))
        {
            app = compile(true)?;
        }
        let named = app.program.named_types.iter().find(|(name, _)| name == TARGET);
        let ty = named.ok_or_else(|| ParserError::Type(format!("`{spelling}` is not a type")))?.1;
        let vm = Vm::new(Arc::clone(&app.program), Default::default());
        Ok(Parser { ty, vm, app, runtime: OnceCell::new() })
    }
}

impl Project {
    /// Gives the entry file's text as it was.
    pub(crate) fn append_to_entry(&mut self, lines: &str) -> String {
        let source = self.roots[0].text(&self.db).to_string();
        self.set_entry(format!("{source}\n{lines}"));
        source
    }

    pub(crate) fn set_entry(&mut self, text: String) {
        let entry = &self.layout.entry;
        self.db.set_file(&self.layout.module_of(entry), &entry.to_string_lossy(), text);
    }
}

/// A function that runs `parse`, and so the judges, on a `JsonValue`. None if the program shadows what it needs.
pub(crate) fn judge_source(project: &Project, name: &str, ty: &str) -> Option<String> {
    let items = sema_analysis::items::file_items(&project.db, project.roots[0]);
    let is_shadowed = items
        .iter()
        .any(|item| item.parent(&project.db).is_none() && NEEDED.contains(&item.name(&project.db).as_str()));
    (!is_shadowed).then(|| {
        format!("def {name}(value: JsonValue) -> Result[{ty}, DecodeError]: return parse[{ty}](value)\n")
    })
}

pub(crate) fn holds_judged_clause(types: &Types, ty: TypeId) -> bool {
    let is_judged = |clause: &Clause| matches!(clause.verdict, Verdict::Judged(_));
    let held = crate::python::reachable(types, vec![ty]);
    held.iter().any(|ty| matches!(&types[*ty], Type::Struct(record) if record.clauses.iter().any(is_judged)))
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

    /// Puts a value's judged clauses to their judges. `Err` is a fault, or a run that could not start.
    pub fn judge(&self, value: &Value) -> Result<Option<Rejection>, String> {
        let shadowed =
            |_| format!("cannot run the judges: the entry file declares one of {}", NEEDED.join(", "));
        let function = self.app.function(JUDGE).map_err(shadowed)?;
        let runtime = match self.runtime.get() {
            Some(runtime) => runtime,
            None => {
                let world = World::new(self.app.program.clone(), self.app.settings("parse", Vec::new()));
                let world = world.map_err(|error| error.to_string())?;
                self.runtime.get_or_init(|| Runtime::new(world))
            }
        };
        let arguments = vec![Value::json(sema_wire::to_json(self.types(), self.ty, value)?)];
        let call = runtime.call(function.export.function, arguments, CallOptions::default());
        let result = sema_runtime::block_on(call).map_err(|stop| stop.to_string())?;
        let Returned::Err(ty, error) = function.returned(&result) else { return Ok(None) };
        let whole = sema_wire::to_json(self.types(), ty, error)?;
        let json = Json::object(
            ["stage", "defects", "kind"].into_iter().filter_map(|key| Some((key, whole.get(key)?.clone()))),
        );
        Ok(Some(Rejection { report: function.report(ty, error), json }))
    }

    /// Closes the journal, if a judge was called.
    pub fn finish(&self, succeeded: bool) -> Result<(), String> {
        self.runtime
            .get()
            .map_or(Ok(()), |runtime| runtime.world().finish(succeeded).map_err(|stop| stop.to_string()))
    }
}
