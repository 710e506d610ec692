//! One file for each kind of check, and what they all work with.

mod answers;
mod ladder;
mod mistakes;
mod mutation;
mod round_trip;
mod written;

use std::sync::Arc;

use sema_bytecode::Program;
use sema_runtime::cache::Sought;
use sema_runtime::{Accepted, Answers, Captured, JournalMode, Runtime, Settings, Totals, World};
use sema_value::Value;
use sema_vm::Vm;

use crate::generate::{Generator, Vocabulary};
use crate::parts::Slot;
use crate::plan::{Job, Task, Unit};
use crate::shrink::shrink;
use crate::{Check, Options, Status};

/// What the checks have asked of models and recordings.
#[derive(Default)]
pub struct Evidence {
    pub accepted: Vec<Accepted>,
    pub sought: Sought,
    pub totals: Totals,
}

impl Evidence {
    pub fn add(&mut self, other: Evidence) {
        self.accepted.extend(other.accepted);
        self.sought.extend(other.sought);
        self.totals.asked += other.totals.asked;
        self.totals.reused += other.totals.reused;
    }
}

/// The words of a file's program, with the valid values that its examples and the tests have shown.
pub fn vocabulary(unit: &Unit, accepted: &[Accepted]) -> Vocabulary {
    let program = &unit.app.program;
    let (mut vocabulary, vm) = (Vocabulary::of(program), Vm::new(program.clone(), Default::default()));
    for job in &unit.jobs {
        if let Task::Mutation(target, site) = job.task {
            let slot = Slot::new(&program.types, target);
            let known = answers::known(&vm, slot, site.map(|site| &program.sites[site]), accepted);
            known.iter().for_each(|answer| vocabulary.learn(slot, &answer.value));
        }
    }
    vocabulary
}

/// One check under way.
pub struct Bench<'p> {
    program: &'p Program,
    runtime: &'p Runtime,
    console: &'p Captured,
    options: &'p Options,
    generator: Generator<'p>,
    check: Check,
}

impl<'p> Bench<'p> {
    /// Each check is a run of its own, with its scripts at their start and its own stream of random numbers, so that
    /// no check depends on which others run.
    pub fn run(
        unit: &Unit,
        job: &Job,
        options: &Options,
        vocabulary: &Vocabulary,
        accepted: &[Accepted],
    ) -> (Check, Evidence) {
        let (program, console) = (&*unit.app.program, Arc::new(Captured::default()));
        let mut check = Check::new(job.kind(), &job.name, &unit.path, job.line);
        let world = match World::new(unit.app.program.clone(), settings(unit, options, console.clone())) {
            Ok(world) => world,
            Err(error) => {
                check.fail(error.to_string());
                return (check, Evidence::default());
            }
        };
        let runtime = Runtime::new(world.clone());
        let generator = Generator::new(runtime.vm(), vocabulary, seed(options.seed, job));
        let mut bench = Bench { program, runtime: &runtime, console: &console, options, generator, check };
        let slot = |ty| Slot::new(&program.types, ty);
        match &job.task {
            Task::Test(test) => bench.test(test),
            Task::Law(law) => bench.law(law),
            Task::Examples(site) => bench.examples(&program.sites[*site]),
            Task::Normalizer(ty, field) => {
                let field = field.and_then(|field| program.types.field(field));
                bench.idempotence(field.map_or(slot(*ty), |field| slot(*ty).of_field(field)));
            }
            Task::RoundTrip(ty) => bench.round_trip(slot(*ty)),
            Task::Ladder(ty) => bench.ladder(slot(*ty)),
            Task::Mutation(ty, site) => {
                bench.mutation(slot(*ty), *site, accepted, unit.app.layout.config.min_mutation_score)
            }
        }
        _ = world.finish(bench.check.status == Status::Passed);
        let sought = world.recordings_sought();
        (bench.check, Evidence { accepted: world.take_accepted(), sought, totals: world.totals() })
    }

    /// Tries a property on generated cases. `flaw` says what is wrong with one; the smallest such case is reported.
    fn for_all(
        &mut self,
        slot: Slot<'p>,
        mut flaw: impl FnMut(&mut Generator<'p>, &Value) -> Option<String>,
    ) {
        for _ in 0..self.attempts() {
            if self.check.cases == self.options.cases {
                break;
            }
            let Some(value) = self.generator.any(slot) else { continue };
            self.check.cases += 1;
            if let Some(mut message) = flaw(&mut self.generator, &value) {
                let smallest = shrink(&mut self.generator, &[slot], vec![value], |generator, case| {
                    flaw(generator, &case[0]).map(|found| message = found).is_some()
                });
                return self.check.refute(format!("value = {}", slot.source(&smallest[0])), message);
            }
        }
        self.mind_gaps();
    }

    /// How often to try for a case, since some tries give none.
    fn attempts(&self) -> usize {
        self.options.cases.saturating_mul(4).max(100)
    }

    /// Keeps a check from passing where some part of its values was never generated.
    fn mind_gaps(&mut self) {
        let gaps = self.generator.gaps();
        let message = gaps.iter().map(|gap| gap.message.as_str()).collect::<Vec<_>>().join("\n");
        if gaps.iter().any(|gap| gap.is_certain) {
            self.check.fail(message);
        } else if !gaps.is_empty() {
            self.check.leave(message);
        } else if self.check.cases == 0 {
            self.check.leave("no case could be generated that it applies to");
        } else if self.check.cases < self.options.cases / 2 {
            let (cases, wanted) = (self.check.cases, self.options.cases);
            self.check.warnings.push(format!("only {cases} of {wanted} cases could be found"));
        }
    }
}

fn settings(unit: &Unit, options: &Options, console: Arc<Captured>) -> Settings {
    let settings = unit.app.settings("assure", Vec::new());
    // Replayed answers would only skew what the journals say of real runs.
    let is_silent = !options.record && settings.journal == JournalMode::Full;
    Settings {
        answers: if options.record { Answers::Recording } else { Answers::Recorded },
        journal: if is_silent { JournalMode::Off } else { settings.journal },
        console,
        ..settings
    }
}

/// The module is left out, so that a file gives the same cases alone as with its project.
fn seed(seed: u64, job: &Job) -> u64 {
    let name = job.name.split_once("::").map_or(&*job.name, |(_, name)| name);
    let hash = blake3::hash(format!("{seed} {} {name}", job.kind()).as_bytes());
    hash.as_bytes().iter().take(8).fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}
