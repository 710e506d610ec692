//! Judged clauses whose verdicts carry no guarantee, or will soon carry none.

use ecow::EcoString;
use foldhash::HashSet;

use super::{Calibration, Context, Options};
use crate::defs::{self, ClauseKind};
use crate::describe::{Reader, clauses_on_answers, judged_sites, reachable_types, targets};
use crate::items::file_items;
use crate::{Db, File, ItemId, Loc, Problem, Ty};

/// A judged clause that gates.
struct Gate {
    site: EcoString,
    loc: Loc,
    is_monitored: bool,
    calibration: Calibration,
}

impl Gate {
    fn calibrate(&self) -> String {
        format!("run `sema calibrate PATH {} --examples FILE`", self.site)
    }
}

pub(super) fn uncalibrated(context: &Context) -> Vec<Problem> {
    let warning = |gate: Gate| {
        let why = match &gate.calibration {
            Calibration::Absent => {
                "it gates at a score of 0.5, with no bound on the chance that a false claim passes"
            }
            Calibration::Void(why) => why,
            _ => return None,
        };
        let message = "this claim is not calibrated, so it is only `best_effort`";
        Some(
            Problem::warning("uncalibrated-judge", gate.loc, message)
                .with_note(why)
                .with_remedy(gate.calibrate()),
        )
    };
    gates(context).into_iter().filter_map(warning).collect()
}

pub(super) fn stale(context: &Context) -> Vec<Problem> {
    let warning = |gate: Gate| {
        let Calibration::Decayed(why) = &gate.calibration else { return None };
        let remedy =
            gate.calibrate() + if gate.is_monitored { " again" } else { " again, or add a `monitor` clause" };
        let warning =
            Problem::warning("stale-calibration", gate.loc, "this claim has decayed to `best_effort`");
        Some(warning.with_note(why).with_remedy(remedy))
    };
    gates(context).into_iter().filter_map(warning).collect()
}

pub(super) fn unmonitored(context: &Context) -> Vec<Problem> {
    let warning = |gate: Gate| {
        Problem::warning(
            "unmonitored-judge",
            gate.loc,
            "nothing would notice if the judge of this claim drifted",
        )
        .with_remedy("add `monitor every=100, alpha=0.01` to the `simulate def`")
    };
    gates(context).into_iter().filter(|gate| !gate.is_monitored).map(warning).collect()
}

/// What the results of a `simulate def` are worth: `checked`, `statistical` or `best_effort`.
pub fn assurance(db: &dyn Db, function: ItemId, options: &Options) -> &'static str {
    // An editor asks this of programs with errors too.
    let is_finite = crate::instances::is_finite(db, defs::main_body(db, function));
    let held = reachable_types(db, is_finite.then(|| defs::simulate_def(db, function).target.clone()));
    let structs = held.iter().filter_map(|ty| if let Ty::Struct(item, _) = ty { Some(*item) } else { None });
    let gates = gates_of(db, structs.chain([function]), options, |_| false);
    match gates.iter().all(|gate| gate.calibration == Calibration::Valid) {
        _ if gates.is_empty() => "checked",
        true => "statistical",
        false => "best_effort",
    }
}

fn gates(context: &Context) -> Vec<Gate> {
    let db = context.db;
    let judged: Vec<ItemId> =
        context.files.iter().flat_map(|&file| judged_items(db, file)).copied().collect();
    let watched = if judged.is_empty() { HashSet::default() } else { monitored_items(context) };
    gates_of(db, judged.into_iter(), context.options, |item| watched.contains(&item))
}

#[salsa::tracked(returns(deref))]
fn judged_items(db: &dyn Db, file: File) -> Vec<ItemId> {
    let is_judged =
        |item: &ItemId| clauses_on_answers(db, *item).iter().any(|clause| clause.judged.is_some());
    file_items(db, file).iter().copied().filter(is_judged).collect()
}

fn gates_of(
    db: &dyn Db,
    items: impl Iterator<Item = ItemId>,
    options: &Options,
    is_monitored: impl Fn(ItemId) -> bool,
) -> Vec<Gate> {
    let mut gates = Vec::new();
    for item in items {
        let clauses = clauses_on_answers(db, item);
        for (site, clause) in judged_sites(db, item, clauses).filter(|(_, it)| it.kind != ClauseKind::Check) {
            let calibration = options.calibrations.get(site.as_str()).cloned().unwrap_or_default();
            gates.push(Gate { site, loc: clause.loc, is_monitored: is_monitored(item), calibration });
        }
    }
    gates
}

/// The functions that have a monitor, and the structs that only such functions give.
fn monitored_items(context: &Context) -> HashSet<ItemId> {
    let db = context.db;
    let functions =
        context.files.iter().flat_map(|&file| targets(db, file)).filter_map(|target| match target.reader {
            Reader::Simulate(item) => Some(item),
            _ => None,
        });
    let (with, without): (Vec<ItemId>, _) =
        functions.partition(|item| defs::simulate_def(db, *item).monitor.is_some());
    let structs = |functions: &[ItemId]| -> HashSet<ItemId> {
        let held =
            reachable_types(db, functions.iter().map(|item| defs::simulate_def(db, *item).target.clone()));
        held.into_iter()
            .filter_map(|ty| if let Ty::Struct(item, _) = ty { Some(item) } else { None })
            .collect()
    };
    if with.is_empty() {
        return HashSet::default();
    }
    structs(&with).difference(&structs(&without)).chain(&with).copied().collect()
}
