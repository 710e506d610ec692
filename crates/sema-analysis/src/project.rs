//! Whole files and projects: which files belong together, and everything that is wrong with them.
//!
//! An editor checks the whole project after each edit. So no pass here or in the lints visits each item itself:
//! it asks a query for each file, or one for the whole [`FileSet`] if only an edit of a type can change its answer.

use std::ops::Range;

use ecow::EcoString;
use foldhash::HashSet;
use sema_base::with_stack;

use crate::items::{file_items, file_syntax};
use crate::{Db, File, Origin, Problem, Report, body, defs, instances, parallel, scope};

/// The files of a project, as the key of a query.
#[salsa::interned(debug, unsafe(no_lifetime), revisions = usize::MAX)]
pub(crate) struct FileSet {
    #[returns(deref)]
    pub files: Vec<File>,
}

/// The user's modules that `file` imports, whether or not the database holds them. The driver loads those that exist.
pub fn imports(db: &dyn Db, file: File) -> Vec<EcoString> {
    let names = scope::imported_modules(db, file).iter().map(|import| &import.module);
    names.filter(|name| !name.starts_with("std.")).cloned().collect()
}

/// Parses files on all cores, if there is enough text to gain by it. The trees wait in the database.
pub fn parse_ahead(db: &dyn Db, files: &[File]) {
    if files.iter().map(|file| file.text(db).len()).sum::<usize>() >= PARALLEL_BYTES {
        parallel::map(db, files, |db, &file| file_items(db, file).len());
    }
}

/// The user's files that `roots` reach by imports, themselves included; each after those that it imports.
pub fn project_files(db: &dyn Db, roots: &[File]) -> Vec<File> {
    let mut walk = ImportWalk::default();
    roots.iter().for_each(|&root| walk.visit(db, root));
    walk.files
}

/// The errors of syntax, names and types in one file.
pub fn check_file(db: &dyn Db, file: File) -> Vec<Report> {
    let syntax =
        file_syntax(db, file).diagnostics.iter().map(|found| Report { file, diagnostic: found.clone() });
    syntax.chain(file_problems(db, file).map(|problem| problem.report(db))).collect()
}

fn file_problems(db: &dyn Db, file: File) -> impl Iterator<Item = &Problem> {
    let items = shares(db, file).flat_map(move |share| share_problems(db, file, share));
    scope::problems(db, file).iter().chain(items)
}

/// A file's items are checked in shares, so that all cores can work on one large file.
fn shares(db: &dyn Db, file: File) -> Range<usize> {
    0..file_items(db, file).len().div_ceil(ITEMS_PER_TASK)
}

#[salsa::tracked(returns(deref))]
fn share_problems(db: &dyn Db, file: File, share: usize) -> Vec<Problem> {
    let items = file_items(db, file).chunks(ITEMS_PER_TASK).nth(share).unwrap_or_default();
    let of_item = |&item| {
        let bodies = defs::item_bodies(db, item).into_iter().flat_map(move |id| &body(db, id).problems);
        defs::item_problems(db, item).chain(bodies)
    };
    items.iter().flat_map(of_item).cloned().collect()
}

/// Everything that is wrong with the files that `roots` reach, file by file and in source order.
pub fn check_project(db: &dyn Db, roots: &[File]) -> Vec<Report> {
    let mut walk = ImportWalk::default();
    roots.iter().for_each(|&root| walk.visit(db, root));
    let files = walk.files;
    let mut reports: Vec<Report> = walk.cycles.iter().map(|problem| problem.report(db)).collect();
    let is_large = files.iter().map(|&file| file_items(db, file).len()).sum::<usize>() >= 4 * ITEMS_PER_TASK;
    if is_large {
        // The results wait in the database for the loop below.
        let tasks = files.iter().flat_map(|&file| shares(db, file).map(move |share| (file, share)));
        parallel::map(db, &Vec::from_iter(tasks), |db, &(file, share)| share_problems(db, file, share).len());
    }
    reports.extend(files.iter().flat_map(|&file| check_file(db, file)));
    let has_errors = |reports: &[Report]| reports.iter().any(|report| report.diagnostic.is_error());
    // The later passes rely on types that are right, and on generic code that has a last instance.
    for passes in [&[instances::problems as Pass], PASSES] {
        if has_errors(&reports) {
            break;
        }
        let run = |db: &dyn Db, pass: &Pass| pass(db, &files);
        let found = if is_large {
            parallel::map(db, passes, run)
        } else {
            passes.iter().map(|pass| run(db, pass)).collect()
        };
        reports.extend(found.iter().flatten().map(|problem| problem.report(db)));
    }
    sort_reports(&files, &mut reports);
    reports
}

pub(crate) fn sort_reports(files: &[File], reports: &mut Vec<Report>) {
    let places: foldhash::HashMap<File, usize> = files.iter().copied().zip(0..).collect();
    reports.sort_by_key(|report| (places.get(&report.file).copied(), report.diagnostic.span.start));
    reports.dedup();
}

const PARALLEL_BYTES: usize = 32 << 10;

/// Enough to be worth handing to another thread.
const ITEMS_PER_TASK: usize = 64;

/// A pass over files whose types check. None needs another to have passed.
type Pass = fn(&dyn Db, &[File]) -> Vec<Problem>;

const PASSES: &[Pass] = &[crate::describe::problems, crate::effects::problems, crate::trust::problems];

#[derive(Default)]
struct ImportWalk {
    files: Vec<File>,
    seen: HashSet<File>,
    /// The chain of imports that is being followed.
    open: indexmap::IndexSet<File>,
    cycles: Vec<Problem>,
}

impl ImportWalk {
    fn visit(&mut self, db: &dyn Db, file: File) {
        if !self.seen.insert(file) {
            return;
        }
        self.open.insert(file);
        for import in scope::imported_modules(db, file) {
            let found = File::of_module(db, &import.module).filter(|found| found.origin(db) == Origin::User);
            let Some(imported) = found else { continue };
            match self.open.get_index_of(&imported) {
                None => with_stack(|| self.visit(db, imported)),
                Some(start) => {
                    let chain = self.open[start..].iter().chain([&imported]);
                    let names: Vec<&str> = chain.map(|file| file.module(db).as_str()).collect();
                    let message = format!("importing `{}` here closes a cycle of imports", import.module);
                    let problem = Problem::error("import-cycle", import.loc, message)
                        .with_note(names.join(" imports "))
                        .with_remedy("move what these modules share into a module of its own");
                    self.cycles.push(problem);
                }
            }
        }
        self.open.pop();
        self.files.push(file);
    }
}
