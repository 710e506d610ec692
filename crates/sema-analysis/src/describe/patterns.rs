//! Refuses a regular expression that is written out and cannot be used.

use foldhash::HashMap;
use sema_schema::{Constant, Pattern};

use super::constants;
use crate::tree::{Expr, ExprKind};
use crate::{Db, File, Problem, body, defs};

#[salsa::tracked(returns(deref))]
pub(super) fn problems(db: &dyn Db, file: File) -> Vec<Problem> {
    let (mut problems, mut faults) = (Vec::new(), HashMap::default());
    for id in defs::file_bodies(db, file) {
        body(db, id).each_expr(|expr| {
            let Some(argument) = pattern_argument(db, expr) else { return };
            let Some(Constant::Str(source)) = constants::scalar(db, argument) else { return };
            if let Some(fault) =
                faults.entry(source).or_insert_with_key(|it| Pattern::new(it.clone()).fault())
            {
                let message = format!("this regular expression cannot be used: {fault}");
                problems.push(
                    Problem::error("invalid-pattern", argument.loc, message).with_remedy(remedy(fault)),
                );
            }
        });
    }
    problems
}

/// The expression in a call of `str.matches` or of a function of `std.re`.
fn pattern_argument<'a>(db: &dyn Db, expr: &'a Expr) -> Option<&'a Expr> {
    let ExprKind::Call { function, args, .. } = &expr.kind else { return None };
    let file = function.file(db);
    if !(file.is_stdlib(db) && function.name(db) == "matches" || file.module(db) == "std.re") {
        return None;
    }
    args.get(defs::function_def(db, *function).params.iter().position(|param| param.name == "pattern")?)
}

fn remedy(fault: &str) -> &'static str {
    if fault.contains("not supported") {
        "matching takes linear time, which rules that out: join several tests with `and`, `or` and `not`"
    } else if fault.contains("repeats too much") {
        "use `+` or `*`, and bound the length with `len`"
    } else {
        r#"put a backslash before a mark that stands for itself, in a raw string such as `r"\("`"#
    }
}
