//! Takes any text as far as it goes: checking, compiling, and a short run. The compiler's fuzz target shares this.

use std::sync::Arc;

use sema_analysis::{Database, check_project};
use sema_codegen::Roots;
use sema_value::Value;
use sema_vm::{Settings, Step, Vm};

/// How many times a program may print before it is left. It is also left when its time slice is over.
const STEPS: usize = 200;

/// Says whether the text checks.
///
/// # Panics
/// If a diagnostic points outside its file, or a program that checks meets a value of the wrong type.
pub fn check_and_run(db: &mut Database, source: &str) -> bool {
    let file = db.set_file("main", "main.sema", source.to_owned());
    let reports = check_project(db, &[file]);
    for report in &reports {
        assert!(report.file.text(db).get(report.diagnostic.span.range()).is_some(), "{report:?}");
    }
    if reports.iter().any(|report| report.diagnostic.is_error()) {
        return false;
    }
    let roots = Roots { entry: true, exports: true, types: true, tests: true, ..Roots::default() };
    let Ok(program) = sema_codegen::compile(db, file, &roots) else { return false };
    let vm = Vm::new(Arc::new(program), Settings::default());
    let program = vm.program();
    for export in program.entry.iter().chain(&program.tests).filter(|export| export.parameters.is_empty()) {
        run(&vm, vm.start(export.function, Vec::new()));
    }
    true
}

fn run(vm: &Vm, mut fiber: sema_vm::Fiber) {
    for _ in 0..STEPS {
        match fiber.run(vm) {
            Step::Request(request) if vm.types()[request.native.result] == sema_schema::Type::Unit => {
                let printed =
                    format!("{:?}", request.args.first().filter(|_| request.native.name == "print"));
                assert!(!printed.contains("internal error"), "{printed}");
                fiber.resume(Value::Unit);
            }
            Step::Fault(fault) => return assert!(!fault.message.contains("internal error"), "{fault}"),
            _ => return,
        }
    }
}
