//! What generic code comes to once its type arguments are known.
//!
//! A generic function is checked once, and notes what it needs of its type parameters. Here those needs are
//! held against each use, by following generic calls and generic types down to their last instance.

use ecow::EcoVec;
use foldhash::HashSet;
use sema_base::with_stack;

use crate::defs::{self, Bound};
use crate::items::file_items;
use crate::tree::{ExprKind, Need};
use crate::{BodyId, Db, File, ItemId, ItemKind, Loc, Problem, Ty, body, bounds};

/// How many instances one body may lead to.
const MAX_INSTANCES: usize = 20_000;

/// A type that is read from or written to the wire.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WireUse {
    /// It may mention the type parameters of the body's item; callers then have the concrete use.
    pub ty: Ty,
    /// The library function that does it: `parse`, `decode`, `serialize`, `_simulate` and the like.
    pub function: ItemId,
    /// The call in the body itself.
    pub loc: Loc,
}

/// A generic function or type, with its type arguments.
type Instance = (ItemId, EcoVec<Ty>);

/// The generic types that are spelled in `ty`.
fn types_in(ty: &Ty, found: &mut impl FnMut(Instance)) {
    if let Ty::Struct(item, args) | Ty::Enum(item, args) | Ty::Alias(item, args) = ty
        && !args.is_empty()
    {
        found((*item, args.clone()));
    }
    ty.parts().for_each(|part| types_in(part, found));
}

fn body_instances(db: &dyn Db, id: BodyId, found: &mut impl FnMut(Instance, Loc)) {
    body(db, id).each_expr(|expr| {
        types_in(&expr.ty, &mut |instance| found(instance, expr.loc));
        if let ExprKind::Call { function, type_args, .. } = &expr.kind
            && !type_args.is_empty()
        {
            found((*function, type_args.clone()), expr.loc);
        }
    });
}

fn field_instances(db: &dyn Db, item: ItemId, found: &mut impl FnMut(Instance, Loc)) {
    if item.kind(db) == ItemKind::Alias {
        types_in(&defs::alias_def(db, item).base, &mut |instance| found(instance, item.loc(db)));
    }
    for field in defs::declared_fields(db, item) {
        types_in(&field.ty, &mut |instance| found(instance, field.loc));
    }
}

/// What a generic item does with its type parameters. It has no places, so most edits leave it as it was.
#[derive(Debug, Default, PartialEq)]
struct Summary {
    instances: Vec<Instance>,
    needs: Vec<(Ty, Bound)>,
}

#[salsa::tracked]
fn summary(db: &dyn Db, item: ItemId) -> Summary {
    let mut instances = indexmap::IndexSet::new();
    let mut note = |instance: Instance, _| {
        if instance.1.iter().any(Ty::is_generic) {
            instances.insert(instance);
        }
    };
    field_instances(db, item, &mut note);
    let mut needs = Vec::new();
    for id in defs::item_bodies(db, item) {
        body_instances(db, id, &mut note);
        needs.extend(body(db, id).needs.iter().map(|Need { ty, bound, .. }| (ty.clone(), *bound)));
    }
    Summary { instances: instances.into_iter().collect(), needs }
}

#[derive(Debug, Default, PartialEq)]
struct Findings {
    wire_uses: Vec<WireUse>,
    problems: Vec<Problem>,
}

struct Expansion<'a> {
    db: &'a dyn Db,
    seen: HashSet<Instance>,
    findings: Findings,
}

impl Expansion<'_> {
    fn run(db: &dyn Db, roots: impl FnOnce(&mut dyn FnMut(Instance, Loc))) -> Findings {
        let mut expansion = Expansion { db, seen: HashSet::default(), findings: Findings::default() };
        let mut is_endless = false;
        roots(&mut |instance, loc| {
            if !is_endless && let Err(culprit) = expansion.visit(instance, loc) {
                is_endless = true;
                expansion.findings.problems.push(endless(db, culprit));
            }
        });
        expansion.findings
    }

    /// Fails with the item at which the instances stopped being few and small.
    fn visit(&mut self, (item, args): Instance, loc: Loc) -> Result<(), ItemId> {
        let db = self.db;
        if args.iter().any(Ty::is_huge) || self.seen.len() > MAX_INSTANCES {
            return Err(item);
        }
        if item.kind(db) == ItemKind::Function && defs::function_def(db, item).body.is_none() {
            let wired = defs::generics(db, item)
                .iter()
                .zip(&args)
                .filter(|(generic, _)| generic.bounds.contains(&Bound::Wire));
            let target = args.last().filter(|_| item.is_prelude(db, "_simulate"));
            let types = wired.map(|(_, ty)| ty).chain(target);
            self.findings.wire_uses.extend(types.map(|ty| WireUse { ty: ty.clone(), function: item, loc }));
            return Ok(());
        }
        if !self.seen.insert((item, args.clone())) {
            return Ok(());
        }
        let summary = summary(db, item);
        for (ty, bound) in &summary.needs {
            let ty = ty.substitute(&args);
            if !bounds::holds(db, &ty, *bound, &mut |_| true)
                && !self.findings.problems.iter().any(|old| old.loc() == loc)
            {
                let note = format!("`{}` needs this of its type arguments", item.qualified_name(db));
                self.findings.problems.push(bounds::unmet(db, &ty, *bound, loc).with_note(note));
            }
        }
        for (inner, inner_args) in &summary.instances {
            let inner_args = inner_args.iter().map(|ty| ty.substitute(&args)).collect();
            // The library is never the cause, so blame goes to the nearest item of the user's.
            with_stack(|| self.visit((*inner, inner_args), loc))
                .map_err(|culprit| if culprit.file(db).is_stdlib(db) { item } else { culprit })?;
        }
        Ok(())
    }
}

fn endless(db: &dyn Db, item: ItemId) -> Problem {
    let message =
        format!("`{}` is used with ever larger type arguments, without end", item.qualified_name(db));
    Problem::error("unbounded-generic", item.loc(db), message)
        .with_note("generic code is compiled once for each list of type arguments")
        .with_remedy("where it refers to itself, pass its type parameters on unchanged")
}

#[salsa::tracked]
fn findings(db: &dyn Db, id: BodyId) -> Findings {
    Expansion::run(db, |found| body_instances(db, id, &mut |instance, loc| found(instance, loc)))
}

/// The wire uses of a body, also those that it makes through generic functions.
pub fn wire_uses(db: &dyn Db, id: BodyId) -> &[WireUse] {
    &findings(db, id).wire_uses
}

/// Whether the generic code that a body uses has a last instance, so that its types can be followed to the end.
pub(crate) fn is_finite(db: &dyn Db, id: BodyId) -> bool {
    findings(db, id).problems.iter().all(|problem| problem.code() != "unbounded-generic")
}

/// Type arguments that lack what their function needs, and generic code with no last instance.
pub(crate) fn problems(db: &dyn Db, files: &[File]) -> Vec<Problem> {
    files.iter().flat_map(|&file| file_problems(db, file)).cloned().collect()
}

#[salsa::tracked(returns(deref))]
fn file_problems(db: &dyn Db, file: File) -> Vec<Problem> {
    let mut problems = Vec::new();
    for &item in file_items(db, file) {
        let of_fields =
            Expansion::run(db, |found| field_instances(db, item, &mut |instance, loc| found(instance, loc)));
        problems.extend(of_fields.problems);
        problems.extend(
            defs::item_bodies(db, item).into_iter().flat_map(|id| &findings(db, id).problems).cloned(),
        );
    }
    problems
}
