//! The checks that a program spells out: tests and laws.

use sema_bytecode::Export;
use sema_runtime::{CallOptions, Runtime, Stop, block_on};
use sema_value::Value;

use super::Bench;
use crate::Options;
use crate::parts::Slot;
use crate::shrink::shrink;

const OVERFLOW_REMEDY: &str = "If the law is not meant for such values, give its parameter a refined `type`, or rule them out, as in `n == 0 or …`.";

/// The arguments of a law, how it ended on them, and what it printed.
struct Tried {
    case: Vec<Value>,
    outcome: Result<Value, Stop>,
    output: String,
}

/// What one case of a law comes to.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Holds,
    /// The law says nothing here: it calls a function outside its `require`.
    Beside,
    /// It fails the law too, but any other failure tells more, and is reported in its place.
    Overflows,
    Fails,
    TimesOut,
}

fn call(runtime: &Runtime, options: &Options, export: &Export, args: &[Value]) -> Result<Value, Stop> {
    let options = CallOptions { time_limit: options.time_limit, ..CallOptions::default() };
    block_on(runtime.call(export.function, args.to_vec(), options))
}

fn explained(stop: &Stop) -> String {
    match stop {
        Stop::TimedOut(limit) => format!("it did not end within {limit:?}; `--timeout` sets that limit"),
        stop => stop.to_string(),
    }
}

impl Tried {
    fn verdict(&self) -> Verdict {
        let fault = match &self.outcome {
            Ok(Value::Bool(false)) => return Verdict::Fails,
            Ok(_) => return Verdict::Holds,
            Err(Stop::Fault(fault)) => fault,
            Err(Stop::TimedOut(_)) => return Verdict::TimesOut,
            Err(_) => return Verdict::Fails,
        };
        let is_own = |name: &str| name.trim_start_matches("a lambda in ").starts_with("law ");
        let calls =
            fault.trace.iter().filter(|frame| !is_own(&frame.function)).map(|frame| 1 + frame.omitted);
        match calls.sum::<usize>() {
            _ if fault.message.starts_with("overflow: ") => Verdict::Overflows,
            1 if fault.is_precondition => Verdict::Beside,
            _ => Verdict::Fails,
        }
    }

    /// Itself if it ends the search. The first overflow is kept aside.
    fn failing(self, overflow: &mut Option<Tried>) -> Option<Tried> {
        match self.verdict() {
            Verdict::Fails | Verdict::TimesOut => return Some(self),
            Verdict::Overflows => _ = overflow.get_or_insert(self),
            Verdict::Holds | Verdict::Beside => {}
        }
        None
    }
}

impl<'p> Bench<'p> {
    pub(super) fn test(&mut self, test: &Export) {
        if let Err(stop) = call(self.runtime, self.options, test, &[]) {
            self.check.fail(explained(&stop));
            self.check.output = self.console.take();
        }
    }

    pub(super) fn law(&mut self, law: &Export) {
        let slots: Vec<Slot> =
            law.parameters.iter().map(|it| Slot::new(&self.program.types, it.ty)).collect();
        let mut overflow = None;
        let failure =
            self.search(law, &slots, &mut overflow).or_else(|| self.probe(law, &slots, &mut overflow));
        match failure.or(overflow) {
            Some(tried) => self.refute(law, &slots, tried),
            None if !slots.is_empty() || self.check.cases == 0 => self.mind_gaps(),
            None => {}
        }
    }

    /// The first generated case that fails.
    fn search(&mut self, law: &Export, slots: &[Slot<'p>], overflow: &mut Option<Tried>) -> Option<Tried> {
        let wanted = if slots.is_empty() { 1 } else { self.options.cases };
        for _ in 0..self.attempts() {
            if self.check.cases == wanted {
                break;
            }
            let Some(case) = self.case(slots) else { continue };
            let tried = self.try_case(law, case);
            match tried.verdict() {
                Verdict::Beside => self.check.passed_over += 1,
                _ => self.check.cases += 1,
            }
            if let failure @ Some(_) = tried.failing(overflow) {
                return failure;
            }
        }
        None
    }

    /// A failing case in which one argument is a probe. A law that asks a model is spared these.
    fn probe(&mut self, law: &Export, slots: &[Slot<'p>], overflow: &mut Option<Tried>) -> Option<Tried> {
        self.runtime.world().totals().is_empty().then_some(())?;
        slots.iter().enumerate().find_map(|(index, slot)| {
            self.generator.probes(*slot).into_iter().find_map(|probe| {
                let probe = self.generator.edited(*slot, &Value::Unit, &[], probe)?;
                let mut case = self.case(slots)?;
                case[index] = probe;
                self.try_case(law, case).failing(overflow)
            })
        })
    }

    fn try_case(&self, law: &Export, case: Vec<Value>) -> Tried {
        let outcome = call(self.runtime, self.options, law, &case);
        Tried { case, outcome, output: self.console.take() }
    }

    /// Now and then two arguments are the same, which chance alone would seldom make them.
    fn case(&mut self, slots: &[Slot<'p>]) -> Option<Vec<Value>> {
        let mut case: Vec<Value> = Vec::new();
        for slot in slots {
            let twin = slots[..case.len()].iter().rposition(|earlier| earlier.ty == slot.ty);
            case.push(match twin.filter(|_| self.generator.rng.u32(..8) == 0) {
                Some(twin) => case[twin].clone(),
                None => self.generator.any(*slot)?,
            });
        }
        Some(case)
    }

    /// Fails the law with the smallest case that ends as this one did.
    fn refute(&mut self, law: &Export, slots: &[Slot<'p>], mut smallest: Tried) {
        let (runtime, options, console, first) =
            (self.runtime, self.options, self.console, smallest.verdict());
        // Each try that does not end would take the whole time limit, and each request would be recorded.
        if first != Verdict::TimesOut && runtime.world().totals().is_empty() {
            shrink(&mut self.generator, slots, smallest.case.clone(), |_, case| {
                let outcome = call(runtime, options, law, case);
                let tried = Tried { case: case.to_vec(), outcome, output: console.take() };
                let is_same = tried.verdict() == first;
                if is_same {
                    smallest = tried;
                }
                is_same
            });
        }
        let lines = law.parameters.iter().zip(slots).zip(&smallest.case).map(|((parameter, slot), value)| {
            format!("{}: {} = {}", parameter.name, slot.types.name(slot.ty), slot.source(value))
        });
        let mut message =
            smallest.outcome.err().map_or("the law does not hold".into(), |stop| explained(&stop));
        if first == Verdict::Overflows && !slots.is_empty() {
            message = format!("{message}\n{OVERFLOW_REMEDY}");
        }
        self.check.output = smallest.output;
        self.check.refute(lines.collect::<Vec<_>>().join("\n"), message);
    }
}
