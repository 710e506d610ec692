//! Checks a body into its typed tree.
//!
//! Checking is bidirectional. `infer` takes an expression and a hint of what its place wants, and `coerce`
//! then converts the result or reports a mismatch. What is not known yet, such as the items of `[]`, is a
//! variable in the [`Table`].
//!
//! A variable may show its type only after it is first used: `total = 0` and later `total += price`. An
//! attempt that fails for such a reason leaves a wish for the variable's type, and the body is checked again.

mod arguments;
mod assign;
mod bodies;
mod build;
mod calls;
mod coerce;
mod collections;
mod compare;
mod comprehension;
mod construct;
mod exhaustive;
mod expr;
mod finish;
mod flow;
mod keys;
mod lambda;
mod members;
mod mismatch;
mod names;
mod normalizer;
mod numbers;
mod operators;
mod outcomes;
mod pattern;
mod places;
mod stmt;
mod table;
mod variables;

use foldhash::HashMap;
use sema_syntax::Span;

use crate::defs::resolve::Resolver;
use crate::tree::{Body, Expr, ExprKind, Local, LocalId, Mention, Need};
use crate::{BodyId, Db, File, ItemId, Loc, Problem, Ty};
use flow::Flow;
pub use members::methods_of;
use table::Table;
use variables::Variable;

/// Bounds how often a body is checked, so that checking stays linear.
const MAX_ATTEMPTS: usize = 6;

/// The types that an earlier attempt found for variables, by where each is declared.
type Wishes = HashMap<Span, Ty>;

/// The typed tree of a body. There is one whatever errors the body has.
#[salsa::tracked]
pub fn body(db: &dyn Db, id: BodyId) -> Body {
    let (mut body, item) = (check_body(db, id), id.item(db));
    if item.kind(db) == crate::ItemKind::Const && crate::defs::constant(db, item).is_cyclic {
        let message = format!("the constant `{}` is defined by itself", item.name(db));
        let problem = Problem::error("cyclic-definition", item.loc(db), message);
        body.problems.push(problem.with_remedy("give one of the constants in the circle a value of its own"));
    }
    body
}

pub(crate) fn check_body(db: &dyn Db, id: BodyId) -> Body {
    let errors = |body: &Body| body.problems.iter().filter(|problem| problem.is_error()).count();
    let mut wishes = Wishes::default();
    let (mut best, mut new) = Checker::new(db, id.item(db), &wishes).check(id);
    for _ in 1..MAX_ATTEMPTS {
        if errors(&best) == 0 || new.iter().all(|(span, ty)| wishes.get(span) == Some(ty)) {
            break;
        }
        wishes.extend(new);
        let (attempt, next) = Checker::new(db, id.item(db), &wishes).check(id);
        new = next;
        if errors(&attempt) < errors(&best) {
            best = attempt;
        }
    }
    best
}

struct Checker<'a> {
    db: &'a dyn Db,
    item: ItemId,
    file: File,
    /// Holds the problems and the mentions too.
    resolver: Resolver<'a>,
    table: Table,
    locals: Vec<Local>,
    param_count: usize,
    /// One for each local.
    variables: Vec<Variable>,
    flow: Flow,
    /// The body, and then the lambdas around the code that is being checked.
    frames: Vec<Frame>,
    /// Bounds that are checked at the end, when the types are known.
    obligations: Vec<Need>,
    /// In a struct's clause or law, a field may be named without `self.`.
    has_bare_fields: bool,
    /// This is the `where` of an `Option` field.
    sees_inside_option: bool,
    /// Some expression has an error, though perhaps one that another item reports.
    has_met_error: bool,
    granted: &'a Wishes,
    wishes: Vec<(LocalId, Ty)>,
    /// These count only for a counter or a sum: a variable that is assigned again.
    number_wishes: Vec<(LocalId, Ty)>,
}

/// A function or a lambda.
struct Frame {
    result: Ty,
    on_failure: OnFailure,
    /// Locals from this one on are the frame's own.
    first_local: LocalId,
    captures: indexmap::IndexSet<LocalId>,
    loops: Vec<flow::Loop>,
}

/// What `?` does with an `Err` or a `None`.
#[derive(Clone, Copy, PartialEq)]
enum OnFailure {
    Return,
    /// There is no caller to hand it to.
    Fault,
}

impl<'a> Checker<'a> {
    fn new(db: &'a dyn Db, item: ItemId, granted: &'a Wishes) -> Checker<'a> {
        Checker {
            db,
            item,
            file: item.file(db),
            resolver: Resolver::new(db, item),
            table: Table::default(),
            locals: Vec::new(),
            variables: Vec::new(),
            flow: Flow::default(),
            frames: vec![Frame::new(Ty::Error, OnFailure::Fault, LocalId(0))],
            obligations: Vec::new(),
            has_bare_fields: false,
            sees_inside_option: false,
            has_met_error: false,
            number_wishes: Vec::new(),
            param_count: 0,
            granted,
            wishes: Vec::new(),
        }
    }

    fn frame(&mut self) -> &mut Frame {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    fn at(&self, span: Span) -> Loc {
        self.item.at(span)
    }

    fn mention(&mut self, span: Span, mention: Mention) {
        self.resolver.mentions.push((self.item.at(span), mention));
    }

    /// Keeps a problem, and gives the expression that stands in for the faulty one.
    fn report(&mut self, problem: Problem) -> Expr {
        let span = problem.loc().span;
        self.resolver.problems.push(problem);
        self.invalid(span)
    }

    fn error(
        &mut self,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Expr {
        self.resolver.error(code, span, message, remedy);
        self.invalid(span)
    }

    fn warn(&mut self, code: &'static str, span: Span, message: impl Into<String>, remedy: &str) {
        self.report(Problem::warning(code, self.at(span), message).with_remedy(remedy));
    }

    /// Stands for an expression whose error has been reported.
    fn invalid(&self, span: Span) -> Expr {
        self.node(ExprKind::Error, Ty::Error, span)
    }

    fn show(&self, ty: &Ty) -> String {
        self.table.resolve(ty).show(self.db)
    }

    /// The source text of a short expression, or else `otherwise`.
    fn quote(&self, span: Span, otherwise: &'a str) -> &'a str {
        let text = self.at(span).text(self.db);
        if text.is_empty() || text.len() > 40 || text.contains('\n') { otherwise } else { text }
    }

    /// The type as far as it is known, under any aliases.
    fn base(&self, ty: &Ty) -> Ty {
        let mut ty = self.table.shallow(ty);
        while let Some(base) = ty.alias_base(self.db) {
            ty = self.table.shallow(&base);
        }
        ty
    }

    fn erased(&self, ty: &Ty) -> Ty {
        self.table.resolve(ty).erased(self.db)
    }

    fn has_error(&self, ty: &Ty) -> bool {
        self.table.resolve(ty).has_error()
    }

    fn prelude_ty(&self, name: &str) -> Ty {
        crate::defs::prelude_ty(self.db, name)
    }
}

impl Frame {
    fn new(result: Ty, on_failure: OnFailure, first_local: LocalId) -> Frame {
        Frame { result, on_failure, first_local, captures: Default::default(), loops: Vec::new() }
    }
}
