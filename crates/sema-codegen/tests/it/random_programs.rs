//! Random programs that copy and change nested values, each beside the same steps on plain Rust values.
//! A move that comes too early, or a change that reaches a copy, shows as a difference.

use std::fmt::Write;

use fastrand::Rng;

use super::*;

const PRELUDE: &str = "
struct Grid:
    rows: list[list[int]] where len(rows) > 0
    invariant len(rows[0]) > 0

    def grow(mut self, row: list[int]) -> int:
        self.rows.append(row)
        return len(self.rows)

def changed(grid: Grid, n: int) -> Grid:
    copy = grid
    copy.rows[0][0] = n
    return copy

def run() -> list[list[list[int]]]:
    g0 = Grid(rows=[[1]])
    g1 = Grid(rows=[[2, 3]])
    g2 = g1
";

type Grid = Vec<Vec<i64>>;
type Grids = [Grid; 3];
type Effect<T> = Box<dyn Fn(&mut Grids) -> T>;

fn number(rng: &mut Rng, depth: u32) -> (String, Effect<i64>) {
    let (g, n) = (rng.usize(..3), rng.i64(-9..10));
    match rng.u32(..if depth == 0 { 3 } else { 7 }) {
        0 => (format!("({n})"), Box::new(move |_| n)),
        1 => (format!("g{g}.rows[-1][0]"), Box::new(move |grids| grids[g].last().unwrap()[0])),
        2 => (format!("len(g{g}.rows[0])"), Box::new(move |grids| grids[g][0].len() as i64)),
        3 => {
            let (text, row) = row(rng, depth - 1);
            let grow = move |grids: &mut Grids| {
                let row = row(grids);
                grids[g].push(row);
                grids[g].len() as i64
            };
            (format!("g{g}.grow({text})"), Box::new(grow))
        }
        kind => {
            let ((left, a), (right, b)) = (number(rng, depth - 1), number(rng, depth - 1));
            match kind {
                4 => (
                    format!("(({left} * 3 - {right}) % 97)"),
                    Box::new(move |g| (a(g) * 3 - b(g)).rem_euclid(97)),
                ),
                5 => (format!("max({left}, {right})"), Box::new(move |g| a(g).max(b(g)))),
                _ => (
                    format!("({right} if {left} > 1 else {n})"),
                    Box::new(move |g| if a(g) > 1 { b(g) } else { n }),
                ),
            }
        }
    }
}

fn row(rng: &mut Rng, depth: u32) -> (String, Effect<Vec<i64>>) {
    let g = rng.usize(..3);
    let (text, n) = number(rng, depth);
    match rng.u32(..4) {
        0 => (format!("g{g}.rows[0]"), Box::new(move |grids| grids[g][0].clone())),
        1 => (format!("[{text}]"), Box::new(move |grids| vec![n(grids)])),
        2 => {
            let joined = move |grids: &mut Grids| [grids[g].last().unwrap().clone(), vec![n(grids)]].concat();
            (format!("(g{g}.rows[-1] + [{text}])"), Box::new(joined))
        }
        _ => {
            let each =
                move |grids: &mut Grids| grids[g][0][..1].to_vec().iter().map(|x| x + n(grids)).collect();
            (format!("[x + {text} for x in g{g}.rows[0][:1]]"), Box::new(each))
        }
    }
}

fn simple_statement(rng: &mut Rng) -> (String, Effect<()>) {
    let (a, b) = (rng.usize(..3), rng.usize(..3));
    let ((number_text, n), (row_text, r)) = (number(rng, 2), row(rng, 1));
    match rng.u32(..7) {
        0 => (format!("g{a} = g{b}"), Box::new(move |g| g[a] = g[b].clone())),
        1 => (format!("g{a}, g{b} = g{b}, g{a}"), Box::new(move |g| g.swap(a, b))),
        2 => (format!("g{a}.rows[0] = {row_text}"), Box::new(move |g| g[a][0] = r(g))),
        3 => (format!("g{a}.rows[0][0] += {number_text}"), Box::new(move |g| g[a][0][0] += n(g))),
        4 => {
            let append = move |g: &mut Grids| {
                let n = n(g);
                g[a].last_mut().unwrap().push(n);
            };
            (format!("g{a}.rows[-1].append({number_text})"), Box::new(append))
        }
        5 => {
            let extend = move |g: &mut Grids| g[a][0] = [g[a][0].clone(), g[b][0][..1].to_vec()].concat();
            (format!("g{a}.rows[0] += g{b}.rows[0][:1]"), Box::new(extend))
        }
        _ => {
            let change = move |g: &mut Grids| {
                let mut copy = g[b].clone();
                copy[0][0] = n(g);
                g[a] = copy;
            };
            (format!("g{a} = changed(g{b}, {number_text})"), Box::new(change))
        }
    }
}

/// Writes the statements to `source`, and gives what they do.
fn block(rng: &mut Rng, level: usize, source: &mut String) -> Effect<()> {
    let indent = "    ".repeat(level);
    let statement = |_| -> Effect<()> {
        match rng.u32(..if level < 4 { 6 } else { 4 }) {
            0..4 => {
                let (text, effect) = simple_statement(rng);
                _ = writeln!(source, "{indent}{text}");
                effect
            }
            4 => {
                let (text, n) = number(rng, 1);
                _ = writeln!(source, "{indent}if {text} % 2 == 0:");
                let then = block(rng, level + 1, source);
                _ = writeln!(source, "{indent}else:");
                let otherwise = block(rng, level + 1, source);
                Box::new(move |g| if n(g) % 2 == 0 { then(g) } else { otherwise(g) })
            }
            _ => {
                let times = rng.u32(..3);
                _ = writeln!(source, "{indent}for _ in range({times}):");
                let body = block(rng, level + 1, source);
                Box::new(move |g| (0..times).for_each(|_| body(g)))
            }
        }
    };
    let effects: Vec<Effect<()>> = (0..if level == 1 { 8 } else { 2 }).map(statement).collect();
    Box::new(move |grids| effects.iter().for_each(|effect| effect(grids)))
}

#[test]
fn values_behave_as_if_every_assignment_copied() {
    for seed in 0..150 {
        let (mut rng, mut source) = (Rng::with_seed(seed), PRELUDE.to_owned());
        let mut grids: Grids = [vec![vec![1]], vec![vec![2, 3]], vec![vec![2, 3]]];
        block(&mut rng, 1, &mut source)(&mut grids);
        // Variables that are left out of the result die early, in whichever branch last reads them.
        let kept = rng.usize(1..=3);
        _ = writeln!(source, "    return [{}]", ["g0.rows", "g1.rows", "g2.rows"][..kept].join(", "));
        let as_value =
            |grid: &Grid| Value::list(grid.iter().map(|row| Value::list(row.iter().map(|n| Value::Int(*n)))));
        let expected = Value::list(grids[..kept].iter().map(as_value));
        assert_eq!(call(&load(&source), "run", Vec::new()), Ok(expected), "{source}");
    }
}
