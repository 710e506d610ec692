//! Which checks a project has. Each file is compiled as a program of its own, so that its tests meet only the
//! event handlers of what it imports.

use foldhash::HashSet;
use sema_analysis::describe::{Reader, targets};
use sema_analysis::items::file_items;
use sema_analysis::{Db, File, ItemId, ItemKind, Loc, Ty, defs};
use sema_bytecode::Export;
use sema_driver::{App, Project, Report, Roots};
use sema_schema::{FieldId, Type, TypeId};

use crate::Kind;
use crate::parts::Slot;

/// One file, compiled.
pub struct Unit {
    pub app: App,
    pub path: String,
    pub jobs: Vec<Job>,
}

pub struct Job {
    pub name: String,
    pub line: usize,
    pub task: Task,
}

pub enum Task {
    Test(Export),
    Law(Export),
    /// By the position of the site.
    Examples(usize),
    Normalizer(TypeId, Option<FieldId>),
    RoundTrip(TypeId),
    Ladder(TypeId),
    Mutation(TypeId, Option<usize>),
}

impl Job {
    pub fn kind(&self) -> Kind {
        match self.task {
            Task::Test(_) => Kind::Test,
            Task::Law(_) => Kind::Law,
            Task::Examples(_) => Kind::Examples,
            Task::Normalizer(..) => Kind::Normalizer,
            Task::RoundTrip(_) => Kind::Roundtrip,
            Task::Ladder(_) => Kind::Ladder,
            Task::Mutation(..) => Kind::Mutation,
        }
    }
}

/// A type that a file has checks for.
struct Subject {
    ty: Ty,
    loc: Loc,
    role: Role,
}

#[derive(PartialEq)]
enum Role {
    Declared,
    /// The first place in the project that reads it.
    Read,
    /// The first place that reads it with nothing but its own contracts to hold it to.
    Unguarded,
    /// The target of a `simulate def`, by the position of its site.
    Asked(usize),
}

pub fn units(project: &Project) -> Result<Vec<Unit>, Vec<Report>> {
    let (db, files) = (&project.db, project.files());
    let all = || files.iter().flat_map(|file| targets(db, *file)).filter(|target| !target.ty.is_generic());
    let asked = all().filter(|target| matches!(target.reader, Reader::Simulate(_)));
    let is_entry = |item: &ItemId| item.kind(db) == ItemKind::Script || item.name(db) == "main";
    let mut survey = Survey {
        db,
        has_targets: all().next().is_some(),
        is_program: files.iter().flat_map(|file| file_items(db, *file)).any(is_entry),
        asked: asked.map(|target| target.ty.clone()).collect(),
        read: HashSet::default(),
    };
    let unit = |&file: &File| {
        let subjects = survey.subjects(file);
        let extra_types =
            subjects.iter().map(|subject| (subject.ty.show(db).into(), subject.ty.clone())).collect();
        let app = project.compile(file, &Roots { tests: true, extra_types, ..Roots::default() })?;
        let mut jobs = jobs(db, &app, &subjects);
        if files.len() > 1 {
            jobs.iter_mut().for_each(|job| job.name = format!("{}::{}", file.module(db), job.name));
        }
        Ok(Unit { app, path: file.path(db).to_string(), jobs })
    };
    files.iter().map(unit).collect()
}

struct Survey<'db> {
    db: &'db dyn Db,
    /// Where there is none, the declared types stand in, since `sema parse` and Python can read any of them.
    has_targets: bool,
    /// The types of a program that runs and reads nothing are its own affair, so they get no mutants.
    is_program: bool,
    /// The targets whose mutants are already looked after.
    asked: HashSet<Ty>,
    read: HashSet<Ty>,
}

impl Survey<'_> {
    fn subjects(&mut self, file: File) -> Vec<Subject> {
        let (db, mut found, mut sites) = (self.db, Vec::new(), 0..);
        for &item in file_items(db, file) {
            if !matches!(item.kind(db), ItemKind::Struct | ItemKind::Enum | ItemKind::Alias) {
                continue;
            }
            let (ty, loc) = (defs::declared_ty(db, item), item.loc(db));
            let stands_in = !self.has_targets && !ty.is_generic() && ty.why_unreadable(db).is_none();
            let roles = [
                (!ty.is_generic()).then_some(Role::Declared),
                stands_in.then_some(Role::Read),
                (stands_in && !self.is_program).then_some(Role::Unguarded),
            ];
            found.extend(roles.into_iter().flatten().map(|role| Subject { ty: ty.clone(), loc, role }));
        }
        for target in targets(db, file).iter().filter(|target| !target.ty.is_generic()) {
            let mut add = |role| found.push(Subject { ty: target.ty.clone(), loc: target.loc, role });
            if self.read.insert(target.ty.clone()) {
                add(Role::Read);
            }
            match target.reader {
                Reader::Simulate(item) if defs::generics(db, item).is_empty() => {
                    add(Role::Asked(sites.next().unwrap_or_default()))
                }
                _ if self.asked.insert(target.ty.clone()) => add(Role::Unguarded),
                _ => {}
            }
        }
        found
    }
}

fn jobs(db: &dyn Db, app: &App, subjects: &[Subject]) -> Vec<Job> {
    let program = &app.program;
    let written = |export: &Export, task: fn(Export) -> Task| Job {
        name: export.name.to_string(),
        line: program.files[export.location.file as usize].position(export.location.start).0,
        task: task(export.clone()),
    };
    let tests = program.tests.iter().map(|test| written(test, Task::Test));
    let mut jobs: Vec<Job> = tests.chain(program.laws.iter().map(|law| written(law, Task::Law))).collect();
    for (subject, (name, ty)) in subjects.iter().zip(&program.named_types) {
        let item = subject.loc.item;
        let start = (item.span(db).start + subject.loc.span.start) as usize;
        let line = item.file(db).text(db)[..start].matches('\n').count() + 1;
        let mut add = |name: String, task| jobs.push(Job { name, line, task });
        match subject.role {
            Role::Declared => normalizers(app, *ty)
                .into_iter()
                .for_each(|(name, field)| add(name, Task::Normalizer(*ty, field))),
            Role::Read => {
                add(name.to_string(), Task::RoundTrip(*ty));
                add(name.to_string(), Task::Ladder(*ty));
            }
            Role::Unguarded => add(name.to_string(), Task::Mutation(*ty, None)),
            Role::Asked(index) => {
                let site = &program.sites[index];
                if !site.examples.is_empty() {
                    add(site.name.to_string(), Task::Examples(index));
                }
                add(format!("{} -> {name}", site.name), Task::Mutation(*ty, Some(index)));
            }
        }
    }
    jobs
}

/// The alias, or each field of the struct or enum, that declares a normalizer from its type to that same type.
fn normalizers(app: &App, owner: TypeId) -> Vec<(String, Option<FieldId>)> {
    let slot = Slot::new(app.types(), owner);
    let name = app.types().name(owner);
    let variants = match &app.types()[owner] {
        Type::Alias(alias)
            if !alias.contract.normalizers.is_empty() && !slot.own_normalizers().is_empty() =>
        {
            return vec![(name, None)];
        }
        Type::Struct(declared) => vec![(name, &declared.fields)],
        Type::Enum(declared) => {
            declared.variants.iter().map(|it| (format!("{name}.{}", it.name), &it.fields)).collect()
        }
        _ => Vec::new(),
    };
    let mut found = Vec::new();
    for ((name, fields), variant) in variants.into_iter().zip(0..) {
        for (field, index) in fields.iter().zip(0..) {
            if !field.contract.normalizers.is_empty() && !slot.of_field(field).own_normalizers().is_empty() {
                found.push((format!("{name}.{}", field.name), Some(FieldId { owner, variant, index })));
            }
        }
    }
    found
}
