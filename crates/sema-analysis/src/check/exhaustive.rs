//! Whether a `match` covers every value, and whether each arm can be reached.
//!
//! The arms are rows of patterns. The search splits on the first column, once for each shape that a value
//! there can have, and so finds both the values that no row takes and the rows that take none.

use indexmap::IndexMap;
use sema_base::{listing, with_stack};
use sema_syntax::{Span, ast};

use super::Checker;
use crate::tree::{Arm, ExprKind, Literal, Pattern, PatternKind};
use crate::{Problem, Ty};

/// How many missing cases are worth finding.
const MAX_MISSING: usize = 12;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Shape<'p> {
    Variant(u32),
    Literal(&'p Literal),
    /// A list of just this length; or, if it is open, of this length or more.
    Length {
        length: usize,
        is_open: bool,
    },
}

#[derive(Clone)]
struct Row<'p> {
    /// The last is the first column. `None` takes anything.
    columns: Vec<Option<&'p Pattern>>,
    arm: usize,
    /// It may fail though all its columns match: it has a guard, or compares with a constant.
    is_partial: bool,
}

struct Search<'c, 'a> {
    checker: &'c Checker<'a>,
    is_reached: Vec<bool>,
    fuel: usize,
}

/// A value that no row takes, with one text for each column; the last is the first.
type Missing = Vec<String>;

impl Checker<'_> {
    pub(super) fn check_coverage(&mut self, ty: &Ty, arms: &[Arm], written: &[ast::Arm], span: Span) {
        let rows = arms.iter().zip(0..).map(|(one, arm)| Row {
            columns: vec![Some(&one.pattern)],
            arm,
            is_partial: one.guard.is_some(),
        });
        let mut search = Search {
            checker: self,
            is_reached: vec![false; arms.len()],
            fuel: 1_000_000 + 1000 * arms.len(),
        };
        let missing = search.missing(rows.collect(), std::slice::from_ref(ty));
        let Search { is_reached, fuel, .. } = search;
        if fuel == 0 {
            if !arms.iter().any(|arm| arm.guard.is_none() && plain(&arm.pattern).is_none()) {
                self.error(
                    "non-exhaustive-match",
                    span,
                    "this `match` has too many cases to tell whether it covers them",
                    "end it with `case _:`",
                );
            }
            return;
        }
        if !missing.is_empty() {
            let cases: Vec<String> = missing.into_iter().flatten().collect();
            let message = match &cases[..] {
                [only] if only == "_" => format!("this `match` does not cover every `{}`", self.show(ty)),
                _ => format!("this `match` does not cover {}", listing(&cases)),
            };
            let mut problem = Problem::error("non-exhaustive-match", self.at(span), message)
                .with_remedy(format!("add `case {}:`", cases[0]));
            if arms.iter().any(|arm| arm.guard.is_some()) {
                problem = problem.with_note("an arm with an `if` may not apply, so it does not count");
            }
            self.report(problem);
        }
        // A last `case _` that nothing needs is a harmless habit.
        let is_dead = |(arm, is_reached): &(&ast::Arm, bool)| {
            !is_reached && arm.pattern.kind != ast::PatternKind::Wildcard
        };
        if let Some((arm, _)) = written.iter().zip(is_reached).find(is_dead) {
            let remedy = "remove it, or move it up; a lower-case name takes any value";
            self.warn(
                "unreachable-case",
                arm.pattern.span,
                "the cases above take every value that this one would",
                remedy,
            );
        }
    }
}

/// The pattern under its bindings, unless it takes anything.
fn plain(pattern: &Pattern) -> Option<&Pattern> {
    match &pattern.kind {
        PatternKind::Any => None,
        PatternKind::Bind(_, inner) => plain(inner),
        _ => Some(pattern),
    }
}

/// Takes the first column off a row, and adds the row once for each alternative there.
fn split<'p>(mut row: Row<'p>, head: Option<&'p Pattern>, out: &mut Vec<(Option<&'p Pattern>, Row<'p>)>) {
    match head.and_then(plain) {
        Some(Pattern { kind: PatternKind::Or(all), .. }) => {
            all.iter().for_each(|one| split(row.clone(), Some(one), out))
        }
        Some(Pattern { kind: PatternKind::Equals(value), .. })
            if !matches!(value.kind, ExprKind::Literal(_)) =>
        {
            row.is_partial = true;
            out.push((None, row));
        }
        head => out.push((head, row)),
    }
}

/// The patterns inside `head` if a value has this shape, which has `arity` parts.
fn inside(head: Option<&Pattern>, arity: usize) -> Vec<Option<&Pattern>> {
    match head.map(|head| &head.kind) {
        Some(PatternKind::Construct { fields, .. }) => fields.iter().map(Some).collect(),
        Some(PatternKind::List { first, last, .. }) => {
            let between = std::iter::repeat_n(None, arity - first.len() - last.len());
            first.iter().map(Some).chain(between).chain(last.iter().map(Some)).collect()
        }
        _ => vec![None; arity],
    }
}

impl Search<'_, '_> {
    fn missing<'p>(&mut self, mut rows: Vec<Row<'p>>, types: &[Ty]) -> Vec<Missing> {
        self.fuel = self.fuel.saturating_sub((1 + rows.len()) * (1 + types.len() / 8));
        if self.fuel == 0 {
            return Vec::new();
        }
        let takes_all = |row: &Row| row.columns.iter().all(|column| column.and_then(plain).is_none());
        let settled = rows.iter().take_while(|row| takes_all(row)).count();
        for row in rows.drain(..settled) {
            self.is_reached[row.arm] = true;
            if !row.is_partial {
                return Vec::new();
            }
        }
        let Some((ty, others)) = types.split_last().filter(|_| !rows.is_empty()) else {
            return vec![vec!["_".to_owned(); types.len()]];
        };
        let mut heads = Vec::new();
        for mut row in rows {
            let head = row.columns.pop().flatten();
            split(row, head, &mut heads);
        }
        with_stack(|| self.missing_by_shape(&heads, &self.checker.base(ty), others))
    }

    fn missing_by_shape<'p>(
        &mut self,
        heads: &[(Option<&'p Pattern>, Row<'p>)],
        ty: &Ty,
        others: &[Ty],
    ) -> Vec<Missing> {
        let all = self.all_shapes(ty, heads);
        let mut named: IndexMap<Shape, Vec<usize>> = IndexMap::new();
        let mut open = Vec::new();
        for (index, (head, _)) in heads.iter().enumerate() {
            match head {
                Some(head) => shapes_of(head, &all)
                    .into_iter()
                    .for_each(|shape| named.entry(shape).or_default().push(index)),
                None => open.push(index),
            }
        }
        let mut missing = Vec::new();
        for (shape, indices) in &named {
            let parts = self.part_types(shape, ty);
            let mut indices: Vec<usize> = indices.iter().chain(&open).copied().collect();
            indices.sort_unstable();
            let rows = indices.into_iter().map(|index| {
                let (head, mut row) = heads[index].clone();
                row.columns.extend(inside(head, parts.len()).into_iter().rev());
                row
            });
            let types: Vec<Ty> = others.iter().chain(parts.iter().rev()).cloned().collect();
            for mut case in self.missing(rows.collect(), &types) {
                let parts = case.split_off(others.len()).into_iter().rev().collect();
                case.push(self.spell(shape, ty, parts));
                missing.push(case);
            }
            missing.truncate(MAX_MISSING);
        }
        let unnamed = all.iter().filter(|shape| !named.contains_key(*shape)).take(MAX_MISSING);
        let spelled =
            unnamed.map(|shape| self.spell(shape, ty, vec!["_".into(); self.part_types(shape, ty).len()]));
        let spelled: Vec<String> =
            if all.is_empty() || named.is_empty() { vec!["_".into()] } else { spelled.collect() };
        if !spelled.is_empty() {
            for case in self.missing(open.iter().map(|index| heads[*index].1.clone()).collect(), others) {
                missing.extend(spelled.iter().map(|head| case.iter().chain([head]).cloned().collect()));
            }
        }
        missing.truncate(MAX_MISSING);
        missing
    }

    /// Every shape that a value of the type can have; none if there are too many to list.
    fn all_shapes(&self, ty: &Ty, heads: &[(Option<&Pattern>, Row)]) -> Vec<Shape<'static>> {
        match ty {
            Ty::Bool => vec![Shape::Literal(&Literal::Bool(true)), Shape::Literal(&Literal::Bool(false))],
            Ty::List(_) => {
                let (mut exact, mut before, mut behind) = (0, 0, 0);
                for head in heads.iter().filter_map(|(head, _)| *head) {
                    match &head.kind {
                        PatternKind::List { first, rest: None, .. } => exact = exact.max(first.len() + 1),
                        PatternKind::List { first, last, .. } => {
                            (before, behind) = (before.max(first.len()), behind.max(last.len()))
                        }
                        _ => {}
                    }
                }
                let longest = exact.max(before + behind);
                (0..=longest).map(|length| Shape::Length { length, is_open: length == longest }).collect()
            }
            _ => (0..ty.variant_count(self.checker.db)).map(Shape::Variant).collect(),
        }
    }

    fn part_types(&self, shape: &Shape, ty: &Ty) -> Vec<Ty> {
        match (shape, ty) {
            (Shape::Variant(variant), _) => ty.fields(self.checker.db, *variant),
            (Shape::Length { length, .. }, Ty::List(item)) => vec![Ty::clone(item); *length],
            _ => Vec::new(),
        }
    }

    fn spell(&self, shape: &Shape, ty: &Ty, mut parts: Vec<String>) -> String {
        match shape {
            Shape::Literal(Literal::Bool(value)) => value.to_string(),
            Shape::Literal(Literal::Int(value)) => value.to_string(),
            Shape::Literal(Literal::Str(text)) => format!("{text:?}"),
            Shape::Literal(_) => "_".to_owned(),
            Shape::Length { is_open, .. } => {
                parts.extend(is_open.then(|| "*_".to_owned()));
                format!("[{}]", parts.join(", "))
            }
            Shape::Variant(_) if matches!(ty, Ty::Tuple(_)) => format!("({})", parts.join(", ")),
            Shape::Variant(variant) if parts.is_empty() => self.checker.variant_name(ty, *variant),
            Shape::Variant(variant) => {
                format!("{}({})", self.checker.variant_name(ty, *variant), parts.join(", "))
            }
        }
    }
}

/// The shapes of the values that a pattern may take.
fn shapes_of<'p>(head: &'p Pattern, all: &[Shape<'static>]) -> Vec<Shape<'p>> {
    match &head.kind {
        PatternKind::Construct { variant, .. } => vec![Shape::Variant(*variant)],
        PatternKind::Equals(crate::tree::Expr { kind: ExprKind::Literal(literal), .. }) => {
            vec![Shape::Literal(literal)]
        }
        PatternKind::List { first, rest: None, .. } => all.get(first.len()).cloned().into_iter().collect(),
        PatternKind::List { first, last, .. } => all.iter().skip(first.len() + last.len()).cloned().collect(),
        _ => Vec::new(),
    }
}
