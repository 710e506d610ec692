//! The checks that a program spells out: tests and laws.

use sema_bytecode::Export;
use sema_runtime::{CallOptions, Runtime, Stop, block_on};
use sema_value::Value;

use super::Bench;
use crate::parts::Slot;
use crate::shrink::shrink;
use crate::{Options, Status};

/// What one case of a law comes to.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Holds,
    /// The law says nothing here: its own arithmetic overflows, or it calls a function outside its `require`.
    Beside,
    /// A function that it calls overflows, which with edge values is most often no fault of the function.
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

fn verdict(outcome: &Result<Value, Stop>) -> Verdict {
    let fault = match outcome {
        Ok(Value::Bool(false)) => return Verdict::Fails,
        Ok(_) => return Verdict::Holds,
        Err(Stop::Fault(fault)) => fault,
        Err(Stop::TimedOut(_)) => return Verdict::TimesOut,
        Err(_) => return Verdict::Fails,
    };
    let is_own = |name: &str| name.trim_start_matches("a lambda in ").starts_with("law ");
    let calls = fault.trace.iter().filter(|frame| !is_own(&frame.function)).map(|frame| 1 + frame.omitted);
    let is_required = fault.message.split_once("`: ").is_some_and(|(_, rest)| rest.starts_with("`require "));
    match (fault.message.starts_with("overflow: "), calls.sum::<usize>()) {
        (true, 0) => Verdict::Beside,
        (true, _) => Verdict::Overflows,
        (false, 0 | 1) if is_required => Verdict::Beside,
        _ => Verdict::Fails,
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
        let wanted = if slots.is_empty() { 1 } else { self.options.cases };
        let mut overflowing = None;
        for _ in 0..self.attempts() {
            if self.check.cases == wanted {
                break;
            }
            let Some(case) = self.case(&slots) else { continue };
            self.console.take();
            let outcome = call(self.runtime, self.options, law, &case);
            match verdict(&outcome) {
                Verdict::Holds => self.check.cases += 1,
                Verdict::Beside => self.check.passed_over += 1,
                Verdict::Overflows => {
                    self.check.passed_over += 1;
                    overflowing.get_or_insert((case, outcome));
                }
                Verdict::Fails | Verdict::TimesOut => {
                    self.check.cases += 1;
                    let (counterexample, message) = self.smallest(law, &slots, case, outcome);
                    return self.check.refute(counterexample, message);
                }
            }
        }
        if let Some((case, outcome)) = self.probe(law, &slots) {
            let (counterexample, message) = self.smallest(law, &slots, case, outcome);
            return self.check.refute(counterexample, message);
        }
        if !slots.is_empty() || self.check.cases == 0 {
            self.mind_gaps();
        }
        if let Some((case, outcome)) = overflowing.filter(|_| self.check.status != Status::Failed) {
            let (case, message) = self.smallest(law, &slots, case, outcome);
            self.check.output.clear();
            self.check.warnings.push(format!(
                "cases in which a function overflows were passed over, such as\n{case}\n{message}"
            ));
        }
    }

    /// A failing case in which one argument is a probe. A law that asks a model is spared these.
    fn probe(&mut self, law: &Export, slots: &[Slot<'p>]) -> Option<(Vec<Value>, Result<Value, Stop>)> {
        self.runtime.world().totals().is_empty().then_some(())?;
        slots.iter().enumerate().find_map(|(index, slot)| {
            self.generator.probes(*slot).into_iter().find_map(|probe| {
                let probe = self.generator.edited(*slot, &Value::Unit, &[], probe)?;
                let mut case = self.case(slots)?;
                case[index] = probe;
                self.console.take();
                let outcome = call(self.runtime, self.options, law, &case);
                matches!(verdict(&outcome), Verdict::Fails | Verdict::TimesOut).then_some((case, outcome))
            })
        })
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

    /// The smallest case that ends in the same way, as source, and what went wrong with it.
    fn smallest(
        &mut self,
        law: &Export,
        slots: &[Slot<'p>],
        mut case: Vec<Value>,
        mut outcome: Result<Value, Stop>,
    ) -> (String, String) {
        let (runtime, options, console, first) =
            (self.runtime, self.options, self.console, verdict(&outcome));
        let mut output = console.take();
        // Each try that does not end would take the whole time limit, and each request would be recorded.
        if first != Verdict::TimesOut && runtime.world().totals().is_empty() {
            case = shrink(&mut self.generator, slots, case, |_, case| {
                let (tried, printed) = (call(runtime, options, law, case), console.take());
                let is_same = verdict(&tried) == first;
                if is_same {
                    (outcome, output) = (tried, printed);
                }
                is_same
            });
        }
        self.check.output = output;
        let lines = law.parameters.iter().zip(slots).zip(&case).map(|((parameter, slot), value)| {
            format!("{}: {} = {}", parameter.name, slot.types.name(slot.ty), slot.source(value))
        });
        let message = outcome.err().map_or("the law does not hold".into(), |stop| explained(&stop));
        (lines.collect::<Vec<_>>().join("\n"), message)
    }
}
