//! The changes between two schemas of one target, and for each whether data that the old type wrote or took
//! still parses. What cannot be shown to parse counts as breaking.

mod view;

use std::collections::HashSet;

use sema_base::deeper;
use serde_json::Value;

use crate::keywords::{COERCIONS_KEY, DEPENDS_KEY, NORMALIZERS_KEY, Side};
use view::{Kind, View};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub breaking: bool,
    /// From the target's name, such as `Invoice.lines[].qty`.
    pub path: String,
    pub what: String,
}

/// Compares two documents that [`json_schema`](crate::json_schema) wrote. A change in a type that is used in
/// several places is told once, at the first.
pub fn diff(name: &str, old: &Value, new: &Value) -> Vec<Change> {
    let mut differ = Differ { roots: (old, new), seen: HashSet::from([("#", "#")]), changes: Vec::new() };
    differ.place(name, old, new);
    for (used, was) in old[DEPENDS_KEY].as_object().into_iter().flatten() {
        if new[DEPENDS_KEY].get(used).is_some_and(|is| is != was) {
            differ.tell(true, name, format!("its rules depend on `{used}`, which changed"));
        }
    }
    differ.changes
}

struct Differ<'a> {
    roots: (&'a Value, &'a Value),
    /// The pairs of definitions that have been compared.
    seen: HashSet<(&'a str, &'a str)>,
    changes: Vec<Change>,
}

impl<'a> Differ<'a> {
    fn tell(&mut self, breaking: bool, path: &str, what: impl Into<String>) {
        self.changes.push(Change { breaking, path: path.into(), what: what.into() });
    }

    fn place(&mut self, path: &str, old: &'a Value, new: &'a Value) {
        let (old, new) = (View::of(self.roots.0, old), View::of(self.roots.1, new));
        let is_first = old.reference.zip(new.reference).is_none_or(|pair| self.seen.insert(pair));
        match (old.nullable, new.nullable) {
            (true, false) if new.kind() != Kind::Any => self.tell(true, path, "no longer takes `None`"),
            (false, true) => self.tell(false, path, "now takes `None`"),
            _ => {}
        }
        let (was, is) = (old.descriptions(), new.descriptions());
        if was[0] != is[0] || is_first && was[1] != is[1] {
            self.tell(false, path, "its description changed");
        }
        if old.kind() != new.kind() {
            let breaking = !still_reads(&old, &new);
            self.tell(breaking, path, format!("changed from {} to {}", old.spelled(), new.spelled()));
            if breaking || new.kind() == Kind::Any {
                return;
            }
        }
        self.choices(path, &old, &new, is_first);
        self.limits(path, &old, &new);
        self.rules(path, &old, &new, is_first);
        if is_first {
            deeper(|| self.parts(path, &old, &new));
        }
    }

    fn parts(&mut self, path: &str, old: &View<'a>, new: &View<'a>) {
        match new.kind() {
            Kind::Struct => self.fields(path, old, new),
            Kind::Dict => {
                let [was, is] =
                    [old, new].map(|view| Some(view.get("propertyNames")).filter(|keys| !keys.is_null()));
                match (was, is) {
                    (Some(_), None) => self.tell(false, path, "any text is now a key"),
                    (None, Some(_)) => self.tell(true, path, "not every text is a key any more"),
                    (Some(was), Some(is)) => self.place(&format!("{path} (its keys)"), was, is),
                    (None, None) => {}
                }
                self.place(
                    &format!("{path}[]"),
                    old.get("additionalProperties"),
                    new.get("additionalProperties"),
                );
            }
            Kind::List if old.kind() == Kind::List => {
                self.place(&format!("{path}[]"), old.get("items"), new.get("items"))
            }
            Kind::List | Kind::Tuple => {
                for (index, item) in old.list("prefixItems").into_iter().enumerate() {
                    let now = new.get("prefixItems").get(index).unwrap_or(new.get("items"));
                    self.place(&format!("{path}[{index}]"), item, now);
                }
            }
            _ => {}
        }
    }

    fn fields(&mut self, path: &str, old: &View<'a>, new: &View<'a>) {
        let (Some(was), Some(is)) = (old.get("properties").as_object(), new.get("properties").as_object())
        else {
            return;
        };
        let [was_required, is_required] = [old, new]
            .map(|view| view.list("required").into_iter().filter_map(Value::as_str).collect::<HashSet<_>>());
        for (name, before) in was {
            let path = format!("{path}.{name}");
            let Some(after) = is.get(name) else {
                self.tell(true, &path, "was removed, so old data has an unknown field");
                continue;
            };
            let keeps_null = before.get("anyOf").is_some() == after.get("anyOf").is_some();
            match (was_required.contains(name.as_str()), is_required.contains(name.as_str())) {
                (false, true) if keeps_null || View::of(self.roots.1, after).kind() == Kind::Any => {
                    self.tell(true, &path, "is now required")
                }
                (true, false) if keeps_null => self.tell(false, &path, "now has a default"),
                (false, false) if before["default"] != after["default"] => {
                    self.tell(false, &path, "its default changed")
                }
                _ => {}
            }
            self.place(&path, before, after);
        }
        for name in is.keys().filter(|name| !was.contains_key(*name)) {
            let required = is_required.contains(name.as_str());
            let what = if required {
                "was added and is required, and old data lacks it"
            } else {
                "was added, and may be left out"
            };
            self.tell(required, &format!("{path}.{name}"), what);
        }
        if !was
            .keys()
            .filter(|name| is.contains_key(*name))
            .eq(is.keys().filter(|name| was.contains_key(*name)))
        {
            self.tell(false, path, "its fields are in another order");
        }
    }

    fn choices(&mut self, path: &str, old: &View<'a>, new: &View<'a>, is_first: bool) {
        let (was, is) = match (old.choices(), new.choices()) {
            (Some(was), Some(is)) => (was, is),
            (None, Some(_)) => return self.tell(true, path, "is now one of a closed set of values"),
            (Some(_), None) => return self.tell(false, path, "is no longer one of a closed set of values"),
            (None, None) => return,
        };
        // A `where` may narrow the variants of an enum that has been compared already.
        if !is_first && !old.narrows_enum() && !new.narrows_enum() {
            return;
        }
        for (tag, before) in &was {
            let Some(after) = is.get(tag) else {
                self.tell(true, path, format!("no longer takes {tag}"));
                continue;
            };
            let name = before["required"][0].as_str().unwrap_or(tag.trim_matches('"'));
            let path = format!("{path}.{name}");
            if before["description"] != after["description"] {
                self.tell(false, &path, "its description changed");
            }
            match (before["properties"].get(name), after["properties"].get(name)) {
                (Some(before), Some(after)) => deeper(|| self.place(&path, before, after)),
                (Some(_), None) => self.tell(true, &path, "no longer has fields"),
                (None, Some(_)) => self.tell(true, &path, "now has fields"),
                (None, None) => {}
            }
        }
        for tag in is.keys().filter(|tag| !was.contains_key(*tag)) {
            self.tell(false, path, format!("now also takes {tag}"));
        }
    }

    fn limits(&mut self, path: &str, old: &View, new: &View) {
        for (side, end, noun) in [(Side::Low, "min", "lower"), (Side::High, "max", "upper")] {
            // The ends of `int` count as bounds only beside those of a `u64`, which lie past them.
            let bounds = [old.bound(side), new.bound(side)];
            let is_wider = bounds.iter().flatten().any(|(limit, _)| limit.is_u64() && !limit.is_i64());
            let [was, is] =
                bounds.map(|it| it.filter(|(limit, _)| is_wider || *limit != i64::MIN && *limit != i64::MAX));
            self.limit(path, side, &format!("{noun} bound"), was, is);
            let length = |view: &View| {
                let mut keywords =
                    ["Length", "Items", "Properties"].into_iter().map(|it| view.get(&format!("{end}{it}")));
                keywords.find(|limit| !limit.is_null()).map(|limit| (limit.clone(), false))
            };
            self.limit(path, side, &format!("{end}imum length"), length(old), length(new));
        }
    }

    fn limit(
        &mut self,
        path: &str,
        side: Side,
        noun: &str,
        old: Option<(Value, bool)>,
        new: Option<(Value, bool)>,
    ) {
        let show = |(limit, exclusive): &(Value, bool)| {
            format!("{limit}{}", if *exclusive { " (excluded)" } else { "" })
        };
        let is_tighter = |one: &(Value, bool), other: &(Value, bool)| {
            side.is_tighter((&one.0, one.1), (&other.0, other.1))
        };
        match (&old, &new) {
            (None, Some(is)) => self.tell(true, path, format!("has a new {noun}, {}", show(is))),
            (Some(was), None) => self.tell(false, path, format!("no longer has its {noun}, {}", show(was))),
            (Some(was), Some(is)) if is_tighter(is, was) || is_tighter(was, is) => {
                self.tell(
                    is_tighter(is, was),
                    path,
                    format!("its {noun} went from {} to {}", show(was), show(is)),
                );
            }
            _ => {}
        }
    }

    fn rules(&mut self, path: &str, old: &View, new: &View, is_first: bool) {
        let (was, is) = (old.rules(is_first), new.rules(is_first));
        for rule in is.iter().filter(|rule| !was.contains(rule)) {
            self.tell(true, path, format!("gained {rule}, which old data may break"));
        }
        for rule in was.iter().filter(|rule| !is.contains(rule)) {
            self.tell(false, path, format!("lost {rule}"));
        }
        let [before, after] = [old, new].map(|view| view.list(NORMALIZERS_KEY));
        let is_constrained =
            !is.is_empty() || ["minLength", "maxLength", "enum"].iter().any(|it| !new.get(it).is_null());
        for name in after.iter().filter(|name| !before.contains(name)).filter_map(|name| name.as_str()) {
            // These refuse nothing, though what they make of a value may break a rule.
            let breaking = is_constrained || !matches!(name, "trim" | "lower" | "upper");
            let effect = if breaking { "change or refuse" } else { "change" };
            self.tell(breaking, path, format!("is now coerced by `{name}`, which may {effect} old data"));
        }
        let [before, after] =
            [old, new].map(|view| [view.list(NORMALIZERS_KEY), view.list(COERCIONS_KEY)].concat());
        for name in before.iter().filter(|name| !after.contains(name)).filter_map(|name| name.as_str()) {
            self.tell(true, path, format!("is no longer coerced by `{name}`, which old data may need"));
        }
    }
}

/// Whether what was written for one kind reads as another, rules aside.
fn still_reads(old: &View, new: &View) -> bool {
    match (old.kind(), new.kind()) {
        (_, Kind::Any)
        | (Kind::Integer, Kind::Float | Kind::Decimal)
        | (Kind::F32, Kind::Float)
        | (Kind::Decimal | Kind::Date | Kind::DateTime | Kind::Duration, Kind::Str)
        | (Kind::Tuple, Kind::List) => true,
        // Their variants are compared one by one.
        (Kind::Str | Kind::Variants, Kind::Str | Kind::Variants) => {
            old.choices().is_some() && new.choices().is_some()
        }
        _ => false,
    }
}
