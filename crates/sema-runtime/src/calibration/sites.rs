//! The judged clauses of a program, and how its loops use them.

use sema_bytecode::Program;
use sema_schema::{Clause, Judged, Repair, Type, Types, Verdict};

use super::Subject;
use super::rendering::fingerprint;

/// For a clause that states none.
const DEFAULT_ALPHA: f64 = 0.05;

/// A judged clause.
#[derive(Clone, Copy)]
pub struct Claim<'p> {
    pub clause: &'p Clause,
    pub judged: &'p Judged,
}

/// A judged clause, and what the calls that apply it have in common.
#[derive(Clone, Copy)]
pub struct Use<'p> {
    pub claim: Claim<'p>,
    /// The most tries that any `simulate def` gives a value at it.
    pub tries: u32,
    /// What to calibrate for: that, or the default loop's if a `decode` or nothing yet applies it.
    pub likely_tries: u32,
    pub is_monitored: bool,
}

impl Claim<'_> {
    pub fn alpha(self) -> f64 {
        self.judged.alpha.unwrap_or(DEFAULT_ALPHA)
    }

    /// A `check` starts no round, so it takes all of its alpha at each try.
    pub fn tries(self, of_loop: u32) -> u32 {
        if self.clause.gates { of_loop } else { 1 }
    }

    pub(crate) fn subject(self, types: &Types, judge: &str) -> Subject {
        let (site, claim) = (self.judged.site.to_string(), self.clause.text.to_string());
        Subject { site, claim, judge: judge.into(), rendering: fingerprint(types, self.judged) }
    }
}

/// Those of the functions, and then those of the structs.
pub fn uses(program: &Program) -> Vec<Use<'_>> {
    let types = &program.types;
    let tries = |repair: Repair| repair.retries.saturating_add(1);
    let mut uses = Vec::new();
    for site in &program.sites {
        let (tries, is_monitored) = (tries(site.repair), site.monitor.is_some());
        uses.extend(claims(&site.clauses).map(|claim| Use::new(claim, tries, tries, is_monitored)));
    }
    let sites = Vec::from_iter(program.sites.iter().map(|site| (site, types.reachable([site.target]))));
    let read_by = |name: &str| {
        let calls = program.natives.iter().filter(|native| native.name == name);
        types.reachable(calls.flat_map(|native| &native.type_args).copied())
    };
    let (decoded, parsed) = (read_by("decode"), read_by("parse"));
    for (id, ty) in types.iter() {
        let Type::Struct(record) = ty else { continue };
        for claim in claims(&record.clauses) {
            let mut users = sites.iter().filter(|(_, held)| held.contains(&id)).map(|(site, _)| site);
            let most = users.clone().map(|site| tries(site.repair)).max();
            let is_open = decoded.contains(&id) || (most.is_none() && !parsed.contains(&id));
            // One monitor does not vouch for the calls of a function that has none.
            let is_watched =
                most.is_some() && !decoded.contains(&id) && users.all(|site| site.monitor.is_some());
            let most = most.unwrap_or(1);
            let likely = if is_open { most.max(tries(Repair::default())) } else { most };
            uses.push(Use::new(claim, most, likely, is_watched));
        }
    }
    uses
}

impl<'p> Use<'p> {
    fn new(claim: Claim<'p>, tries: u32, likely_tries: u32, is_monitored: bool) -> Use<'p> {
        let is_monitored = is_monitored && claim.clause.gates;
        Use { claim, tries: claim.tries(tries), likely_tries: claim.tries(likely_tries), is_monitored }
    }
}

fn claims(clauses: &[Clause]) -> impl Iterator<Item = Claim<'_>> {
    clauses.iter().filter_map(|clause| match &clause.verdict {
        Verdict::Judged(judged) => Some(Claim { clause, judged }),
        Verdict::Predicate(_) => None,
    })
}
