//! Runs each field's default against the field's contract.

use sema_analysis::describe::{reachable_types, targets};
use sema_analysis::items::file_items;
use sema_analysis::lints::broken_default;
use sema_analysis::{ItemId, ItemKind, Problem, Ty, defs};
use sema_driver::{Project, Report, Roots};
use sema_schema::{Field, Struct, Type, Types};
use sema_value::Value;
use sema_vm::Vm;
use sema_wire::Hooks;

/// Fails only if the defaults cannot be compiled.
pub(crate) fn broken(project: &Project) -> Result<Vec<Problem>, Vec<Report>> {
    let owners = types_with_defaults(project);
    let Some((first, _)) = owners.first() else { return Ok(Vec::new()) };
    let extra_types = owners.iter().map(|(_, ty)| ("".into(), ty.clone())).collect();
    let app = project.compile(first.file(&project.db), &Roots { extra_types, ..Roots::default() })?;
    let vm = Vm::new(app.program.clone(), Default::default());
    let (mut types, mut hooks) = (app.types().clone(), vm.hooks());
    let mut problems = Vec::new();
    for ((item, _), (_, id)) in owners.iter().zip(&app.program.named_types) {
        for (written, field) in defs::declared_fields(&project.db, *item).zip(app.types()[*id].fields()) {
            problems
                .extend(fault(&mut types, field, &mut hooks).map(|fault| broken_default(written, &fault)));
        }
    }
    Ok(problems)
}

/// A generic type counts once for each list of type arguments that a target or another type gives it.
fn types_with_defaults(project: &Project) -> Vec<(ItemId, Ty)> {
    let (db, files) = (&project.db, project.files());
    let items = files.iter().flat_map(|&file| file_items(db, file));
    let declared = items.filter(|item| matches!(item.kind(db), ItemKind::Struct | ItemKind::Enum));
    let read = files.iter().flat_map(|&file| targets(db, file)).map(|target| target.ty.clone());
    let roots = declared.map(|&item| defs::declared_ty(db, item)).chain(read).filter(|ty| !ty.is_generic());
    let has_default = |item: ItemId| {
        !item.file(db).is_stdlib(db) && defs::declared_fields(db, item).any(|field| field.default.is_some())
    };
    let owner = |ty| match ty {
        Ty::Struct(item, _) | Ty::Enum(item, _) if has_default(item) => Some((item, ty)),
        _ => None,
    };
    reachable_types(db, roots).into_iter().filter_map(owner).collect()
}

fn fault(types: &mut Types, field: &Field, hooks: &mut dyn Hooks) -> Option<String> {
    let value = match hooks.call(field.default.as_ref()?.hook, &[]) {
        Ok(value) => value,
        Err(why) => return Some(format!("when it is computed, fails: {why}")),
    };
    // In a struct of its own, the field meets its contract and no invariant.
    let alone = types.add(Type::Struct(Struct { fields: vec![field.clone()].into(), ..Struct::default() }));
    let failure = sema_wire::validate(types, alone, Value::record([value.clone()]), hooks).err()?;
    let shown = sema_vm::builtins::quoted(types, field.ty, &value);
    Some(format!("{shown}, is refused: {}", failure.defects.first()?.message))
}
