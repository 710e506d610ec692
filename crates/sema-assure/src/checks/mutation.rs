//! Mutation adequacy: the share of a model's likely mistakes that a target's contracts reject.

use indexmap::IndexMap;
use sema_ladder::{Question, Score, Step};
use sema_runtime::calibration::Claim;
use sema_runtime::{Accepted, block_on};
use sema_schema::Clause;
use sema_value::Value;

use super::Bench;
use super::answers::{Answer, Origin, known};
use super::mistakes::{Mistake, mutants};
use crate::parts::{Label, Slot};
use crate::{Adequacy, Survivor};

/// How many values are mutated, where none is known and they are all generated.
const GENERATED: usize = 32;
/// How many of the known answers have their mutants put to a judge, each of which costs a recording.
const JUDGED: usize = 4;
/// How many mutants one answer gives for one mistake in one field, so that a long list does not outweigh the rest.
const PER_ANSWER: usize = 2;

#[derive(Default)]
struct Tally {
    mutants: usize,
    survived: usize,
    /// Whether a recorded answer or an example has supplied it.
    is_known: bool,
}

#[derive(Default)]
struct Tallies<'p> {
    by_field: IndexMap<(Label<'p>, Mistake<'p>), Tally>,
    unjudged: usize,
}

enum Fate {
    Rejected,
    Survived,
    /// It survived all but a judged clause, whose verdict is not recorded.
    Unjudged,
    /// A normalizer undoes the mistake.
    Harmless,
}

/// What the mutants of one answer are held to.
struct Trial<'a, 'p> {
    slot: Slot<'p>,
    site: Option<usize>,
    answer: &'a Answer,
    asks_judges: bool,
}

impl<'p> Bench<'p> {
    pub(super) fn mutation(
        &mut self,
        slot: Slot<'p>,
        index: Option<usize>,
        accepted: &[Accepted],
        gate: Option<f64>,
    ) {
        let site = index.map(|index| &self.program.sites[index]);
        let (known, mut tallies) = (known(self.runtime.vm(), slot, site, accepted), Tallies::default());
        // The mutants that judges see must not depend on `--seed`, or their recordings would be missed.
        let seed = self.generator.rng.u64(..);
        for (number, answer) in known.iter().enumerate() {
            self.generator.rng.seed(0);
            self.try_mutants(
                Trial { slot, site: index, answer, asks_judges: number < JUDGED },
                usize::MAX,
                &mut tallies,
            );
        }
        self.generator.rng.seed(seed);
        let quota = PER_ANSWER * if known.is_empty() { GENERATED } else { known.len() };
        for _ in 0..GENERATED.min(self.options.cases) {
            let Some(answer) = self.made_up(slot, site) else { continue };
            self.try_mutants(
                Trial { slot, site: index, answer: &answer, asks_judges: false },
                quota,
                &mut tallies,
            );
        }
        if self.check.cases == 0 {
            return self.mind_gaps();
        }
        let count = |origin| known.iter().filter(|answer| answer.origin == origin).count();
        self.conclude(tallies.adequacy(count(Origin::Recorded), count(Origin::Example)), gate);
    }

    /// Generated answers supply only the mistakes that no known one gave an occasion for, up to a quota of each.
    fn try_mutants(&mut self, trial: Trial<'_, 'p>, quota: usize, tallies: &mut Tallies<'p>) {
        let Trial { slot, site, answer, .. } = trial;
        let is_known = answer.origin != Origin::Generated;
        // An `ensure` that the answer itself breaks would reject every mutant, and deserves no credit for that.
        let mut clauses = site.map_or(Vec::new(), |site| self.program.sites[site].clauses.clone());
        clauses.retain(|clause| clause.gates && !answer.breaks(clause, &mut self.generator.hooks));
        self.check.cases += 1;
        let mut counts = foldhash::HashMap::<_, usize>::default();
        for mutant in mutants(&mut self.generator, slot, &answer.value) {
            let key = (mutant.label, mutant.mistake);
            let (tally, count) = (tallies.by_field.entry(key).or_default(), counts.entry(key).or_default());
            if *count == PER_ANSWER || tally.mutants >= quota || tally.is_known && !is_known {
                continue;
            }
            let fate = self.fate(&trial, &clauses, &mutant.value);
            if !matches!(fate, Fate::Harmless) {
                (*count, tally.is_known) = (*count + 1, is_known);
                tally.mutants += 1;
                tally.survived += usize::from(!matches!(fate, Fate::Rejected));
                tallies.unjudged += usize::from(matches!(fate, Fate::Unjudged));
            }
        }
    }

    fn fate(&mut self, trial: &Trial, clauses: &[Clause], mutant: &Value) -> Fate {
        let Trial { slot, site, answer, asks_judges } = *trial;
        let submitted =
            slot.json(mutant).and_then(|json| answer.submit(slot, clauses, &json, &mut self.generator.hooks));
        let Some((mut ladder, mut step)) = submitted else { return Fate::Harmless };
        if let Step::Judge(questions) = &step {
            if !questions.iter().any(|question| question.clause.gates) {
                return Fate::Survived;
            }
            let Some(scores) = asks_judges.then(|| self.scores(site, questions)).flatten() else {
                return Fate::Unjudged;
            };
            step = ladder.judged(&scores);
        }
        match step {
            Step::Done(outcome) => match outcome.result {
                Ok(value) if value == answer.value => Fate::Harmless,
                Ok(_) => Fate::Survived,
                Err(_) => Fate::Rejected,
            },
            _ => Fate::Rejected,
        }
    }

    /// A script's next score has nothing to do with the value, so a scripted judge is not asked.
    fn scores(&self, site: Option<usize>, questions: &[Question]) -> Option<Vec<Option<Score>>> {
        let is_real = |&Question { clause, judged, .. }: &Question| {
            self.runtime.subject(Claim { clause, judged }).is_ok_and(|subject| subject.judge != "scripted")
        };
        let tries = site.map_or(1, |site| self.program.sites[site].repair.retries.saturating_add(1));
        let asked = questions.iter().all(is_real).then(|| block_on(self.runtime.judge(questions, tries)));
        asked?.ok()?.ok()
    }

    fn conclude(&mut self, adequacy: Adequacy, gate: Option<f64>) {
        match (adequacy.score, gate) {
            (Some(score), Some(least)) if score < least => self.check.fail(format!(
                "its contracts reject {} of {} mutants, a score of {score:.3}, and `min_mutation_score` is {least}\n\
                 Add a `where`, an `invariant` or an `ensure` that rules out some of the survivors.",
                adequacy.rejected, adequacy.mutants
            )),
            (Some(_), None) if adequacy.rejected == 0 => self.check.warnings.push(
                "its contracts reject nothing, so any answer of the right shape passes; add a `where`, an `invariant` or an `ensure`".into(),
            ),
            _ => {}
        }
        self.check.mutation = Some(adequacy);
    }
}

impl Tallies<'_> {
    fn adequacy(self, recorded: usize, examples: usize) -> Adequacy {
        let mutants: usize = self.by_field.values().map(|tally| tally.mutants).sum();
        let rejected = mutants - self.by_field.values().map(|tally| tally.survived).sum::<usize>();
        let mut survivors = IndexMap::<Label, Vec<Survivor>>::new();
        for ((label, mistake), Tally { mutants, survived, .. }) in self.by_field {
            let survivor =
                Survivor { field: label.to_string(), mistake: mistake.to_string(), survived, mutants };
            survivors.entry(label).or_default().extend((survived > 0).then_some(survivor));
        }
        Adequacy {
            score: (mutants > 0).then(|| rejected as f64 / mutants as f64),
            rejected,
            mutants,
            unjudged: self.unjudged,
            recorded,
            examples,
            survivors: survivors.into_values().flatten().collect(),
        }
    }
}
