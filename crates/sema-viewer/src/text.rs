//! A run for the terminal. Every text from a model or a file is put on one line, with no control characters.

use std::fmt::Write;

use sema_runtime::journal::Header;
use sema_wire::printable;

use crate::calls::Exchange;
use crate::{Call, Run};

/// How many characters of a long text are shown, unless all are asked for.
const WIDTH: usize = 160;

pub fn heading(header: &Header) -> String {
    let Header { command, program, started, .. } = header;
    printable(&format!("sema {command} {program}, started {}", started.strftime("%Y-%m-%d %H:%M:%S UTC")))
}

/// With `full`, nothing is cut short, and the prompts are shown too.
pub fn call_text(call: &Call, full: bool) -> String {
    let mut out = Lines { text: String::new(), full };
    let status = match (&call.failure, call.status) {
        (Some(failure), _) => format!("failed ({:?})", failure.kind),
        (_, status) => ["ok", "repaired", "failed", "unfinished"][status as usize].into(),
    };
    out.add(0, &format!("[{}] {}: {status}; {}", call.task, call.site, call.usage));
    if !call.args.is_empty() {
        out.add(1, &format!("args: {}", call.args));
    }
    call.exchanges.iter().for_each(|exchange| out.exchange(exchange));
    for check in &call.checks {
        let verdict = if check.holds { "holds" } else { "does not hold" };
        out.add(1, &format!("{verdict} ({:.2}): {}", check.score, at(&check.path, &check.clause)));
    }
    call.value.iter().for_each(|value| out.add(1, &format!("value: {value}")));
    call.failure.iter().for_each(|failure| out.add(1, &format!("cause: {}", failure.message)));
    out.text
}

/// The totals, once every call has been taken from the run.
pub fn closing(run: &Run) -> String {
    let width = run.sites.keys().map(|site| site.chars().count()).max().unwrap_or(0).max(4);
    let mut out = format!("{:width$}    calls  first try  repaired  failed  tokens in  tokens out\n", "site");
    for (name, site) in &run.sites {
        let (name, usage) = (printable(name), site.usage);
        _ = write!(
            out,
            "{name:width$} {:>8} {:>10} {:>9} {:>7}",
            site.calls, site.first_try, site.repaired, site.failed
        );
        _ = writeln!(out, " {:>10} {:>11}", usage.input_tokens, usage.output_tokens);
    }
    out + &printable(&ending(run))
}

pub(crate) fn ending(run: &Run) -> String {
    let end = match run.succeeded {
        Some(true) => "The run succeeded",
        Some(false) => "The run failed",
        None => "The run was interrupted, or is still going",
    };
    let events: String = run.events.iter().map(|(name, count)| format!("; {count} × {name}")).collect();
    format!("{end}: {}{events}.", run.usage)
}

fn at(path: &str, text: &str) -> String {
    if path.is_empty() { text.into() } else { format!("{path}: {text}") }
}

struct Lines {
    text: String,
    full: bool,
}

impl Lines {
    fn add(&mut self, depth: usize, line: &str) {
        let cut = line.char_indices().nth(WIDTH).filter(|_| !self.full);
        let (shown, rest) = cut.map_or((line, ""), |(end, _)| (&line[..end], "…"));
        _ = writeln!(self.text, "{}{}{rest}", "  ".repeat(depth), printable(shown));
    }

    fn quote(&mut self, mark: &str, text: &str) {
        if self.full {
            text.lines().for_each(|line| self.add(2, &format!("{mark} {line}")));
        } else {
            self.add(2, &format!("{mark} {}", text.split_whitespace().collect::<Vec<_>>().join(" ")));
        }
    }

    fn exchange(&mut self, exchange: &Exchange) {
        let cost = if exchange.cost.is_empty() { "no answer" } else { &exchange.cost };
        self.add(1, &format!("{} ({}; {cost})", exchange.title, exchange.model));
        if self.full {
            exchange
                .messages
                .iter()
                .for_each(|said| self.quote(&format!("{:?} |", said.role).to_lowercase(), &said.text));
        }
        exchange.answer.iter().for_each(|answer| self.quote(">", answer));
        exchange.problem.iter().for_each(|problem| self.add(2, problem));
        exchange.fixes.iter().for_each(|fix| self.add(2, &format!("fixed: {fix}")));
        for change in &exchange.changes {
            for (sign, value) in [("-", &change.before), ("+", &change.after)] {
                value.iter().for_each(|value| self.add(2, &format!("{sign} {}", at(&change.path, value))));
            }
        }
        for defect in &exchange.defects {
            self.add(2, &format!("{} {}", defect.stage, at(&defect.path, &defect.message)));
        }
    }
}
