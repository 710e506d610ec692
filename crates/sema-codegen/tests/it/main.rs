//! Compiling and running from Rust, as a host does. The language itself is tested in `tests/programs`.

mod hosting;
mod mutants;
mod random_programs;
mod trial;

use std::sync::Arc;

use sema_analysis::{Database, Report, check_project};
use sema_bytecode::Program;
use sema_codegen::Roots;
use sema_value::Value;
use sema_vm::{Fault, Settings, Vm};

fn everything() -> Roots {
    Roots { entry: true, exports: true, types: true, tests: true, ..Roots::default() }
}

fn try_compile(source: &str, roots: &Roots) -> Result<Program, Vec<&'static str>> {
    let mut db = Database::new();
    let file = db.set_file("main", "main.sema", source.to_owned());
    let mut errors: Vec<Report> = check_project(&db, &[file]);
    errors.retain(|report| report.diagnostic.is_error());
    assert!(errors.is_empty(), "{source}\n{errors:#?}");
    sema_codegen::compile(&db, file, roots).map_err(|problems| problems.iter().map(|it| it.code()).collect())
}

fn load(source: &str) -> Vm {
    Vm::new(Arc::new(try_compile(source, &everything()).unwrap()), Settings::default())
}

fn call(vm: &Vm, name: &str, args: Vec<Value>) -> Result<Value, Fault> {
    vm.call(vm.program().export(name).unwrap().function, args)
}
