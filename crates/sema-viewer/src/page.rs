//! A run as one page, with no script and nothing to fetch.

use minijinja::{Environment, Value};

use crate::calls::Status;
use crate::text::{ending, heading};
use crate::{Call, Run};

/// How many calls of each status a page shows. A browser cannot show a hundred thousand.
const SHOWN: usize = 300;

#[derive(Default)]
pub struct Page {
    calls: Vec<Call>,
    counts: [usize; Status::Unfinished as usize + 1],
}

impl Page {
    pub fn add(&mut self, call: Call) {
        let count = &mut self.counts[call.status as usize];
        *count += 1;
        if *count <= SHOWN {
            self.calls.push(call);
        }
    }

    /// `run` has given all its calls.
    pub fn html(&self, run: &Run) -> String {
        let [ok, repaired, failed, unfinished] = self.counts;
        let context = serde_json::json!({
            "heading": heading(run.header()),
            "ending": ending(run),
            "sites": run.sites.iter().collect::<Vec<_>>(),
            "damage": run.damage.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "counts": [("failed", failed), ("unfinished", unfinished), ("repaired", repaired), ("ok", ok)],
            "left_out": self.counts.iter().sum::<usize>() - self.calls.len(),
            "calls": self.calls,
        });
        // The name's extension turns escaping on for every value.
        let page = Environment::new().render_named_str(
            "page.html",
            include_str!("page.html"),
            template_value(context),
        );
        page.expect("the template fits its context")
    }
}

fn template_value(json: serde_json::Value) -> Value {
    use serde_json::Value::*;
    match json {
        Null => ().into(),
        Bool(flag) => flag.into(),
        Number(number) => number.as_u64().map_or_else(|| number.as_f64().into(), Value::from),
        String(text) => text.into(),
        Array(items) => items.into_iter().map(template_value).collect(),
        Object(members) => members
            .into_iter()
            .map(|(key, value)| (key, template_value(value)))
            .collect::<std::collections::BTreeMap<_, _>>()
            .into(),
    }
}
