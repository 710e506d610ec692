//! Each site's record in the journals: how often its first answer passes, what repair costs, and where it fails.

use std::collections::HashMap;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use sema_analysis::describe::{Reader, Target, targets};
use sema_analysis::{Db, File, Problem, project_files};
use sema_driver::Project;
use sema_ladder::RoundKind;
use sema_runtime::Usage;
use sema_runtime::journal::{self, Damage, Entry, Line};
use serde::Serialize;

use crate::blame::{Culprit, culprit};

/// Fewer calls than this are shown, and not warned about.
const ENOUGH_CALLS: u64 = 10;
/// A warning comes once more than one call in this many needs repair.
const TOLERATED_ONE_IN: u64 = 5;

#[derive(Default, Serialize)]
pub struct SiteRecord {
    pub site: String,
    pub file: String,
    /// Those that got an answer: `first_try + repaired + failed`.
    pub calls: u64,
    pub first_try: u64,
    pub first_try_rate: Option<f64>,
    pub repaired: u64,
    pub failed: u64,
    /// Calls that an outage, a refusal or a budget ended before any answer was read.
    pub unanswered: u64,
    pub usage: Usage,
    /// The part of `usage` that came after the first answer.
    pub repair_usage: Usage,
    pub repair_rounds: u64,
    /// The worst first.
    pub fields: Vec<FieldRecord>,
}

#[derive(Serialize)]
pub struct FieldRecord {
    pub field: String,
    /// In how many calls it had a defect.
    pub calls: u64,
    pub sem: Option<String>,
}

pub(crate) struct Sites<'a> {
    db: &'a dyn Db,
    /// None of them, if the project does not check.
    files: Vec<File>,
    /// The sites that a program can reach, by its file's name and then by theirs.
    programs: HashMap<String, HashMap<String, &'a Target>>,
    tallies: IndexMap<(&'a Target, String), Tally>,
}

#[derive(Default)]
struct Tally {
    record: SiteRecord,
    culprits: IndexMap<Culprit, u64>,
}

/// A call whose outcome has not been read yet.
#[derive(Default)]
struct OpenCall {
    /// Spent since the last round.
    spent: Usage,
    repair_usage: Usage,
    rounds: u64,
    repair_rounds: u64,
    is_fresh: bool,
    defects: Vec<journal::Defect>,
}

impl<'a> Sites<'a> {
    pub fn new(project: &'a Project, checks: bool) -> Sites<'a> {
        let files = if checks { project.files() } else { Vec::new() };
        Sites { db: &project.db, files, programs: HashMap::new(), tallies: IndexMap::new() }
    }

    /// Counts a journal's calls, and gives the lines that could not be read.
    pub fn read(&mut self, journal: journal::Reader) -> Vec<Damage> {
        // Tests provoke failures on purpose.
        let counts = journal.header.command != "assure";
        let program = self.learn(&journal.header.program);
        let (mut open, mut damage) = (HashMap::<String, (String, OpenCall)>::new(), Vec::new());
        for line in journal {
            match line {
                Err(damaged) => damage.push(damaged),
                Ok(Line { task, entry: Entry::Call(call) }) if counts => {
                    open.insert(task, (call.target, OpenCall::default()));
                }
                Ok(Line { task, entry: Entry::Outcome(outcome) }) => {
                    let Some((target, call)) = open.remove(&task) else { continue };
                    if let Some(site) = self.find(&program, &outcome.site, &target).filter(|_| call.is_fresh)
                    {
                        self.tallies
                            .entry((site, outcome.site.clone()))
                            .or_default()
                            .add(self.db, site, call, outcome);
                    }
                }
                Ok(Line { task, entry }) => {
                    open.get_mut(&task).into_iter().for_each(|(_, call)| call.see(&entry))
                }
            }
        }
        damage
    }

    /// None if the program no longer has such a site. A generic one's real target is where it is called.
    fn find(&self, program: &str, site: &str, target: &str) -> Option<&'a Target> {
        let sites = self.programs.get(program)?;
        let named = *sites.get(site)?;
        let found = if named.ty.is_generic() { *sites.get(&format!("decode[{target}]"))? } else { named };
        (found.ty.show(self.db) == target).then_some(found)
    }

    /// A journal has its program's path from wherever that was run, so only the file's name is compared.
    fn learn(&mut self, program: &str) -> String {
        let name_of =
            |path: &str| Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (db, name) = (self.db, name_of(program));
        self.programs.entry(name.clone()).or_insert_with(|| {
            let is_entry = |file: &File| name.is_empty() || name_of(file.path(db)) == name;
            let entries = Vec::from_iter(self.files.iter().copied().filter(is_entry));
            let reached = project_files(db, &entries).into_iter().flat_map(|file| targets(db, file));
            reached.rev().map(|target| (site_name(db, target), target)).collect()
        });
        name
    }

    pub fn finish(self) -> (Vec<SiteRecord>, Vec<Problem>) {
        let (mut records, mut problems) = (Vec::new(), Vec::new());
        for ((target, _), mut tally) in self.tallies {
            tally.culprits.sort_by(|_, left, _, right| right.cmp(left));
            problems.extend(tally.problems(target));
            let field = |(culprit, calls): (Culprit, u64)| FieldRecord {
                field: culprit.name,
                calls,
                sem: culprit.descriptor,
            };
            let SiteRecord { first_try, calls, .. } = tally.record;
            records.push(SiteRecord {
                file: target.loc.item.file(self.db).path(self.db).to_string(),
                first_try_rate: (calls > 0).then(|| first_try as f64 / calls as f64),
                fields: tally.culprits.into_iter().map(field).collect(),
                ..tally.record
            });
        }
        records.sort_by_key(|record| std::cmp::Reverse(record.repair_usage.tokens()));
        (records, problems)
    }
}

/// As a journal names it.
fn site_name(db: &dyn Db, target: &Target) -> String {
    match target.reader {
        Reader::Simulate(item) => item.name(db).to_string(),
        Reader::Parse => format!("parse[{}]", target.ty.show(db)),
        Reader::Decode => format!("decode[{}]", target.ty.show(db)),
    }
}

impl OpenCall {
    fn see(&mut self, entry: &Entry) {
        match entry {
            Entry::Answer(answer) => {
                self.spent += answer.usage;
                self.is_fresh |= !answer.stored;
            }
            Entry::Round(round) => {
                let spent = std::mem::take(&mut self.spent);
                if round.kind != RoundKind::First {
                    self.repair_usage += spent;
                    self.repair_rounds += 1;
                }
                self.rounds += 1;
                self.defects.extend_from_slice(&round.defects);
            }
            _ => {}
        }
    }
}

impl Tally {
    fn add(&mut self, db: &dyn Db, target: &Target, call: OpenCall, outcome: journal::Outcome) {
        let record = &mut self.record;
        record.site = outcome.site;
        record.usage += outcome.usage;
        *match (outcome.failure, call.rounds, call.repair_rounds) {
            (None, _, 0) => &mut record.first_try,
            (None, ..) => &mut record.repaired,
            (Some(_), 0, _) => &mut record.unanswered,
            (Some(_), ..) => &mut record.failed,
        } += 1;
        record.calls = record.first_try + record.repaired + record.failed;
        record.repair_rounds += call.repair_rounds;
        record.repair_usage += call.repair_usage;
        if call.rounds > 0 {
            // A repair that was cut off or refused is no round, and was paid for.
            record.repair_usage += call.spent;
        }
        let culprits: IndexSet<Culprit> = call.defects.iter().map(|it| culprit(db, &target.ty, it)).collect();
        culprits.into_iter().for_each(|culprit| *self.culprits.entry(culprit).or_default() += 1);
    }

    fn problems(&self, target: &Target) -> Vec<Problem> {
        let SiteRecord { site, calls, first_try, usage, repair_usage, .. } = &self.record;
        let is_often = |times: u64| *calls >= ENOUGH_CALLS && times.saturating_mul(TOLERATED_ONE_IN) > *calls;
        if !is_often(calls - first_try) {
            return Vec::new();
        }
        let message = format!("the first answer of `{site}` passed in only {first_try} of {calls} calls");
        let remedy = match self.culprits.first() {
            Some((Culprit { name, field: Some(_), .. }, _)) => {
                format!("start with the `sem` of `{name}`, which fails most")
            }
            _ => "say in the task what a right answer must meet, add an `example`, or ask a stronger model"
                .into(),
        };
        let cost = format!("repair took {} of its {} tokens", repair_usage.tokens(), usage.tokens());
        let rate =
            Problem::warning("low-first-try-rate", target.loc, message).with_note(cost).with_remedy(remedy);
        let fields = self.culprits.iter().filter(|(_, times)| is_often(**times)).filter_map(|(culprit, times)| {
            let message = format!("`{}` had a defect in {times} of {calls} calls of `{site}`", culprit.name);
            let remedy = match culprit.descriptor {
                Some(_) => "rewrite its `sem` to say the form and the unit, or accept what models write with `coerce by`",
                None => "give it a `sem` that says what belongs there, in which form and unit",
            };
            Some(Problem::warning("failing-field", culprit.field?, message).with_remedy(remedy))
        });
        fields.chain([rate]).collect()
    }
}
