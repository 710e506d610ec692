//! A compiled project, and the way to call its functions with data from outside.

use std::sync::Arc;

use sema_base::{listing, nearest};
use sema_bytecode::{Export, ExportParameter, Program};
use sema_runtime::{Refusal, Runtime, Settings, Swap};
use sema_schema::{Field, FieldDefault, HookId, Members, Struct, Type, TypeId, Types};
use sema_value::{Json, Value};
use sema_wire::{Decoded, Failure, Options};

use crate::{Config, Layout};

/// Threads may share one.
#[derive(Clone)]
pub struct App {
    pub program: Arc<Program>,
    pub layout: Layout,
    /// The type of each export's arguments, and then of the entry's.
    arguments: Vec<TypeId>,
}

/// A function that the host may call.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub export: &'a Export,
    /// A struct with a field for each parameter. Arguments from outside are decoded as this type, so that they
    /// climb the same ladder as any other input; the fields of that value are the arguments of the call.
    pub arguments: TypeId,
    types: &'a Types,
}

/// What a function gave, with its type. A function that gives no `Result` always gives `Ok`.
pub enum Returned<'v> {
    Ok(TypeId, &'v Value),
    Err(TypeId, &'v Value),
}

impl App {
    pub(crate) fn new(mut program: Program, layout: Layout) -> App {
        let exports: Vec<Export> = program.exports.iter().chain(&program.entry).cloned().collect();
        let arguments = exports.iter().map(|export| add_arguments(&mut program, export)).collect();
        App { program: Arc::new(program), layout, arguments }
    }

    pub fn types(&self) -> &Types {
        &self.program.types
    }

    /// The entry file's top-level statements, or its `main`.
    pub fn entry(&self) -> Option<Function<'_>> {
        let (export, arguments) = (self.program.entry.as_ref()?, *self.arguments.last()?);
        Some(Function { export, arguments, types: self.types() })
    }

    /// The entry file's public functions.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        let exports = self.program.exports.iter().zip(&self.arguments);
        exports.map(|(export, &arguments)| Function { export, arguments, types: self.types() })
    }

    pub fn function(&self, name: &str) -> Result<Function<'_>, String> {
        self.functions().find(|function| function.export.name == name).ok_or_else(|| {
            let names = self.program.exports.iter().map(|export| export.name.as_str());
            format!("{} has no public function `{name}`{}", self.layout.entry.display(), choices(name, names))
        })
    }

    /// The settings of a run of this project, as `sema.toml` has them. `command` names the run in its journal.
    pub fn settings(&self, command: &str, swaps: Vec<Swap>) -> Settings {
        let Config { journal, judge, embedder, .. } = self.layout.config.clone();
        Settings {
            command: command.into(),
            journal,
            judge,
            embedder,
            swaps,
            ..Settings::new(&self.layout.root)
        }
    }
}

/// The end of a message about a name that does not exist.
pub(crate) fn choices<'a>(name: &str, names: impl Iterator<Item = &'a str> + Clone) -> String {
    match (nearest(name, names.clone()), listing(names)) {
        (Some(near), _) => format!("; did you mean `{near}`?"),
        (None, all) if all.is_empty() => all,
        (None, all) => format!("; it has {all}"),
    }
}

fn fields(arguments: &Value) -> Vec<Value> {
    arguments.as_record().unwrap_or_default().to_vec()
}

fn add_arguments(program: &mut Program, export: &Export) -> TypeId {
    let field = |parameter: &ExportParameter| {
        let default = parameter.default.map(|function| {
            program.hooks.push(function);
            FieldDefault { hook: HookId(program.hooks.len() as u32 - 1), json: None }
        });
        Field { default, ..Field::new(parameter.name.clone(), parameter.ty) }
    };
    let fields = export.parameters.iter().map(field).collect();
    let name = format!("{}_arguments", export.name).into();
    program.types.add(Type::Struct(Struct { name, fields, ..Struct::default() }))
}

impl<'a> Function<'a> {
    pub fn types(self) -> &'a Types {
        self.types
    }

    pub fn parameters(self) -> &'a Members<Field> {
        match &self.types[self.arguments] {
            Type::Struct(arguments) => &arguments.fields,
            _ => unreachable!("the arguments are a struct"),
        }
    }

    /// The arguments of a call, from an object with a member for each parameter. Judged clauses are judged.
    pub async fn admit(self, runtime: &Runtime, object: &Json) -> Result<Vec<Value>, Refusal> {
        let decoded = self.read(runtime, object).map_err(Refusal::Unfit)?;
        runtime.admit(self.arguments, decoded).await.map(|value| fields(&value))
    }

    /// As [`Function::admit`] but with no judge asked, so only for a call that is shown and not made.
    pub fn decode(self, runtime: &Runtime, object: &Json) -> Result<Vec<Value>, Box<Failure>> {
        self.read(runtime, object).map(|decoded| fields(&decoded.value))
    }

    /// As [`Function::admit`], from the object's text.
    pub async fn parse(self, runtime: &Runtime, text: &str) -> Result<Vec<Value>, Refusal> {
        let decoded =
            sema_wire::parse(self.types, self.arguments, text, Options::default(), &mut runtime.vm().hooks());
        runtime.admit(self.arguments, decoded.map_err(Refusal::Unfit)?).await.map(|value| fields(&value))
    }

    fn read(self, runtime: &Runtime, object: &Json) -> Result<Decoded, Box<Failure>> {
        let hooks = &mut runtime.vm().hooks();
        sema_wire::parse_json(self.types, self.arguments, object, Options::default(), hooks)
    }

    /// The types of its value and, where it gives a `Result`, of its error.
    pub fn result_types(self) -> (TypeId, Option<TypeId>) {
        match self.types.base(self.export.result) {
            Type::Enum(result) if result.name.starts_with("Result[") => {
                (result.variants[0].fields[0].ty, Some(result.variants[1].fields[0].ty))
            }
            _ => (self.export.result, None),
        }
    }

    pub fn returned(self, value: &Value) -> Returned<'_> {
        match (self.result_types(), value.as_result()) {
            ((ok, Some(_)), Some(Ok(value))) => Returned::Ok(ok, value),
            ((_, Some(err)), Some(Err(error))) => Returned::Err(err, error),
            _ => Returned::Ok(self.export.result, value),
        }
    }

    /// An error that it gave, as text for a person.
    pub fn report(self, ty: TypeId, error: &Value) -> String {
        let text = match (self.types.base(ty), error) {
            (Type::Struct(declared), Value::Record(values)) => {
                let name = if declared.name == "Error" { "message" } else { "_report" };
                declared.fields.iter().position(|field| field.name == name).and_then(|at| values[at].as_str())
            }
            _ => None,
        };
        let mut out = text.unwrap_or_default().to_string();
        if text.is_none() {
            sema_vm::builtins::show(self.types, ty, error, &mut out);
        }
        out
    }
}
