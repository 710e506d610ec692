//! Judged clauses whose verdicts carry no guarantee, or will soon carry none.

use std::time::Duration;

use ecow::EcoString;
use foldhash::HashSet;

use super::Context;
use crate::defs::{self, ClauseKind};
use crate::describe::{is_simulate, judged_sites, reachable_types};
use crate::{ItemId, ItemKind, Loc, Problem, Ty};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Without a monitor, a calibration counts for this many days.
const LIFETIME_DAYS: u32 = 30;

/// A judged clause that gates.
struct Gate {
    site: EcoString,
    loc: Loc,
    is_monitored: bool,
    /// The age of its calibration.
    age: Option<Duration>,
}

impl Gate {
    fn is_stale(&self) -> bool {
        !self.is_monitored && self.age.is_some_and(|age| age >= DAY * LIFETIME_DAYS)
    }

    fn calibrate(&self) -> String {
        format!("run `sema calibrate PATH {} --examples FILE`", self.site)
    }
}

pub(super) fn uncalibrated(context: &mut Context) -> Vec<Problem> {
    let warning = |gate: Gate| {
        Problem::warning(
            "uncalibrated-judge",
            gate.loc,
            "this claim is not calibrated, so it is only `best_effort`",
        )
        .with_note("it gates at a score of 0.5, with no bound on the chance that a false claim passes")
        .with_remedy(gate.calibrate())
    };
    gates(context).into_iter().filter(|gate| gate.age.is_none()).map(warning).collect()
}

pub(super) fn stale(context: &mut Context) -> Vec<Problem> {
    let warning = |gate: Gate| {
        let days = gate.age.unwrap_or_default().as_secs() / DAY.as_secs();
        let message =
            format!("this claim was calibrated {days} days ago, so it has decayed to `best_effort`");
        Problem::warning("stale-calibration", gate.loc, message)
            .with_note(format!("without a monitor, a calibration counts for {LIFETIME_DAYS} days"))
            .with_remedy(gate.calibrate() + " again, or add a `monitor` clause")
    };
    gates(context).into_iter().filter(Gate::is_stale).map(warning).collect()
}

pub(super) fn unmonitored(context: &mut Context) -> Vec<Problem> {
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

fn gates(context: &Context) -> Vec<Gate> {
    let db = context.db;
    let watched = monitored_items(context);
    let mut gates = Vec::new();
    for item in context.items() {
        let clauses = match item.kind(db) {
            ItemKind::Struct => &defs::struct_def(db, item).clauses,
            _ if is_simulate(db, item) => &defs::simulate_def(db, item).clauses,
            _ => continue,
        };
        for (site, clause) in judged_sites(db, item, clauses).filter(|(_, it)| it.kind != ClauseKind::Check) {
            let age = context.options.calibrations.get(site.as_str()).copied();
            gates.push(Gate { site, loc: clause.loc, is_monitored: watched.contains(&item), age });
        }
    }
    gates
}

/// The functions that have a monitor, and the structs in their targets.
fn monitored_items(context: &Context) -> HashSet<ItemId> {
    let db = context.db;
    let has_monitor =
        |item: &ItemId| is_simulate(db, *item) && defs::simulate_def(db, *item).monitor.is_some();
    let functions: Vec<ItemId> = context.items().filter(has_monitor).collect();
    let held = reachable_types(db, functions.iter().map(|item| defs::simulate_def(db, *item).target.clone()));
    let structs =
        held.into_iter().filter_map(|ty| if let Ty::Struct(item, _) = ty { Some(item) } else { None });
    structs.chain(functions).collect()
}

#[cfg(test)]
mod tests {
    use super::DAY;
    use crate::Database;
    use crate::lints::{Options, check};

    #[test]
    fn a_calibration_decays_after_thirty_days_unless_it_is_monitored() {
        let source =
            "simulate def f(text: str) -> str:\n    sem \"Answer\"\n    ensure semantics(\"kind\", result)\n";
        let codes = |days: u32, monitor: &str| {
            let mut db = Database::new();
            let file = db.set_file("main", "main.sema", format!("{source}{monitor}"));
            let options = Options { calibrations: [("f".into(), DAY * days)].into(), ..Options::default() };
            Vec::from_iter(check(&db, &[file], &options).iter().map(|report| report.diagnostic.code))
        };
        assert!(codes(29, "").is_empty());
        assert_eq!(codes(30, ""), ["stale-calibration"]);
        assert!(codes(30, "    monitor every=100, alpha=0.01\n").is_empty());
    }
}
