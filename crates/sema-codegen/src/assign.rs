//! Changing a variable, or a part of one, in place; and checking the contracts on the way to that part.

use sema_analysis::Ty;
use sema_analysis::tree::{BinaryOp, Conversion, Expr, ExprKind, LocalId};
use sema_base::with_stack;
use sema_bytecode::{Bank, Hop, Literal, Op, Place, V};

use crate::arithmetic::{extends, set_operation};
use crate::builder::{Builder, Reg};

/// The way from a variable to a part of it, with every index evaluated.
pub(crate) struct Path {
    local: LocalId,
    pub(crate) root: Reg,
    steps: Vec<Step>,
    /// The concrete type of the part.
    ty: Ty,
}

struct Step {
    /// The concrete type of what the step starts from.
    from: Ty,
    way: Way,
}

#[derive(Clone, Copy)]
enum Way {
    Hop(Hop),
    Key(V),
    /// From an alias to its base, which is the same value.
    Unalias,
}

impl<'db> Builder<'_, 'db> {
    pub(crate) fn assign(&mut self, place: &'db Expr, value: &'db Expr) {
        if let ExprKind::Local(local) = &place.kind
            && let Some(fields) = self.split.get(local).cloned()
        {
            return self.assign_parts(&fields, value);
        }
        if self.update(place, value) {
            return;
        }
        if let (ExprKind::Local(_), Some(dst)) = (&place.kind, self.variable(place)) {
            return self.evaluate(value, dst);
        }
        let src = self.hand_over(place, value).unwrap_or_else(|| self.operand_before(value, [place]));
        let Some(path) = self.path(place) else { return };
        let src = if src == path.root { self.duplicate(src) } else { src };
        self.store(path.root, &path.steps, src);
        self.check_path(&path);
    }

    /// Compiles the call of `a.b = f(a.b)` so that the place lets go of its value first, which `f` can then change
    /// with no copy.
    fn hand_over(&mut self, place: &'db Expr, value: &'db Expr) -> Option<Reg> {
        let ExprKind::Call { function, type_args, args } = &value.kind else { return None };
        if self.bank(&value.ty) != Bank::Value || !args.iter().any(|arg| same(place, arg)) {
            return None;
        }
        let dst = self.temporary(Bank::Value);
        self.at(value.loc, |this| this.call(dst, value, *function, type_args, args, Some(place)));
        Some(dst)
    }

    /// Empties a place that is about to be assigned.
    pub(crate) fn vacate(&mut self, place: &'db Expr) {
        let Some(path) = self.path(place) else { return };
        let nothing = self.new_value();
        self.load(nothing, Literal::Nothing);
        self.store(path.root, &path.steps, Reg::V(nothing));
    }

    fn assign_parts(&mut self, fields: &[Reg], value: &'db Expr) {
        if let ExprKind::Construct { fields: parts, .. } = &value.kind {
            return parts.iter().zip(fields).for_each(|(part, field)| self.evaluate(part, *field));
        }
        let tuple = self.value(value);
        self.unpack(fields, tuple);
    }

    /// Compiles `place = place + x` and its kin so that the place is found once, and a string or a list grows
    /// where it is. Says whether the assignment has that form.
    fn update(&mut self, place: &'db Expr, value: &'db Expr) -> bool {
        let ExprKind::Binary(op, left, right) = &value.kind else { return false };
        let ty = self.base(value);
        if extends(&ty, *op) {
            return self.append(place, *op, value);
        }
        let is_part = matches!(place.kind, ExprKind::Field(..) | ExprKind::Index(..));
        if !is_part || !same(place, left) || self.disturbs(right, place) {
            return false;
        }
        if let Ty::Set(_) = ty {
            self.combine_sets(place, *op, right);
            return true;
        }
        let Bank::Scalar(kind) = self.bank(&ty) else { return false };
        let Some(path) = self.path(place) else { return true };
        let (b, part) = (self.right_scalar(right), self.new_scalar());
        self.open_parent(path.root, &path.steps, |this, parent, hop| {
            this.read(Reg::S(part, kind), parent, hop);
            this.calculate(part, *op, &ty, part, b);
            this.write(parent, hop, Reg::S(part, kind));
        });
        self.check_path(&path);
        true
    }

    fn combine_sets(&mut self, place: &'db Expr, op: BinaryOp, other: &'db Expr) {
        let Some(path) = self.path(place) else { return };
        let args = self.new_args(2);
        self.evaluate(other, Reg::V(V(args.start.0.saturating_add(1))));
        self.open_parent(path.root, &path.steps, |this, parent, hop| {
            this.take(args.start, parent, hop);
            this.emit(Op::Operate { dst: args.start, operation: set_operation(op), args });
            this.write(parent, hop, Reg::V(args.start));
        });
        self.check_path(&path);
    }

    fn append(&mut self, place: &'db Expr, op: BinaryOp, value: &'db Expr) -> bool {
        let (mut first, mut suffixes) = (value, Vec::new());
        while let ExprKind::Binary(inner, left, right) = &first.kind
            && *inner == op
        {
            suffixes.push(&**right);
            first = left;
        }
        if !same(place, first) || suffixes.iter().any(|suffix| self.disturbs(suffix, place)) {
            return false;
        }
        let Some(path) = self.path(place) else { return true };
        let suffixes: Vec<Reg> =
            suffixes.into_iter().rev().map(|suffix| self.apart_from(&path, suffix)).collect();
        self.change(&path, |this, container| {
            for suffix in suffixes {
                let src = this.boxed(suffix).into();
                this.emit(Op::Extend { container, src });
            }
        });
        true
    }

    /// An operand that stays whole while the path's variable is taken apart.
    fn apart_from(&mut self, path: &Path, expr: &'db Expr) -> Reg {
        let operand = self.operand(expr);
        if operand == path.root { self.duplicate(operand) } else { operand }
    }

    /// Evaluates the indices of a place. Gives `None`, and compiles a fault, for what is no place.
    pub(crate) fn path(&mut self, place: &'db Expr) -> Option<Path> {
        let (ExprKind::Field(outer, _)
        | ExprKind::Index(outer, _)
        | ExprKind::Convert(Conversion::Forget, outer)) = &place.kind
        else {
            let path = place.place_root().zip(self.variable(place));
            if path.is_none() {
                self.fail("internal error: only a variable can be changed; this is a bug in Sema");
            }
            return path.map(|(local, root)| Path {
                local,
                root,
                steps: Vec::new(),
                ty: self.concrete(&place.ty),
            });
        };
        let mut path = with_stack(|| self.path(outer))?;
        let ty = self.concrete(&place.ty);
        let is_forget = matches!(place.kind, ExprKind::Convert(..));
        while let Some(base) = path.ty.alias_base(self.db).filter(|_| !is_forget || path.ty != ty) {
            path.steps.push(Step { from: std::mem::replace(&mut path.ty, base), way: Way::Unalias });
        }
        let way = match (&place.kind, &path.ty) {
            (ExprKind::Field(_, slot), _) => Way::Hop(Hop::Field(self.slot(*slot as usize))),
            (ExprKind::Index(_, key), Ty::Dict(..)) => Way::Key(self.value(key)),
            (ExprKind::Index(_, index), _) => Way::Hop(Hop::Item(self.scalar(index))),
            _ => return Some(path),
        };
        path.steps.push(Step { from: std::mem::replace(&mut path.ty, ty), way });
        Some(path)
    }

    /// Lets `work` change the part at the end of the path, and then checks the contracts along it.
    pub(crate) fn change(&mut self, path: &Path, work: impl FnOnce(&mut Self, Place)) {
        self.open(path.root, &path.steps, work);
        self.check_path(path);
    }

    /// Lets `work` take the part out and set it back, as a `mut self` method does. `work` is given the place
    /// around the part, and the hop from there. The part's own invariants are checked too.
    pub(crate) fn lend(&mut self, path: &Path, work: impl FnOnce(&mut Self, Place, Hop)) {
        self.open_parent(path.root, &path.steps, work);
        self.check_invariants_at(path, path.steps.len(), &path.ty);
        self.check_path(path);
    }

    /// An instruction reaches two hops deep. For more, the levels between are taken out while `work` runs.
    fn open(&mut self, root: Reg, steps: &[Step], work: impl FnOnce(&mut Self, Place)) {
        let mut place = Place::from(self.boxed(root));
        let mut taken = Vec::new();
        for step in steps {
            match (place.hop, self.resolve(place, step)) {
                (_, Hop::Here) => {}
                (Hop::Here, hop) => place.hop = hop,
                (_, hop) => {
                    let level = self.new_value();
                    self.take(level, place, hop);
                    taken.push((place, hop, level));
                    place = level.into();
                }
            }
        }
        work(self, place);
        taken.into_iter().rev().for_each(|(place, hop, level)| self.write(place, hop, Reg::V(level)));
    }

    fn open_parent(&mut self, root: Reg, steps: &[Step], work: impl FnOnce(&mut Self, Place, Hop)) {
        let (before, last) = split_last_hop(steps);
        self.open(root, before, |this, parent| {
            let hop = last.map_or(Hop::Here, |last| this.resolve(parent, last));
            work(this, parent, hop);
        });
    }

    fn resolve(&mut self, place: Place, step: &Step) -> Hop {
        match (step.way, &step.from) {
            (Way::Hop(hop), _) => hop,
            (Way::Key(key), Ty::Dict(key_type, _)) => Hop::Item(self.find(place, key, key_type)),
            _ => Hop::Here,
        }
    }

    fn store(&mut self, root: Reg, steps: &[Step], src: Reg) {
        match split_last_hop(steps) {
            (_, None) => self.copy(root, src),
            (before, Some(Step { way: Way::Key(key), .. })) => {
                let src = self.boxed(src).into();
                self.open(root, before, |this, dict| this.emit(Op::Insert { dict, key: (*key).into(), src }));
            }
            _ => self.open_parent(root, steps, |this, parent, hop| this.write(parent, hop, src)),
        }
    }

    /// A copy of the part that the first `depth` steps lead to.
    fn fetch(&mut self, path: &Path, depth: usize) -> Reg {
        let mut part = path.root;
        for step in &path.steps[..depth] {
            if !matches!(step.way, Way::Unalias) {
                let (place, inner) = (Place::from(self.boxed(part)), Reg::V(self.new_value()));
                let hop = self.resolve(place, step);
                self.read(inner, place, hop);
                part = inner;
            }
        }
        part
    }

    fn check_path(&mut self, path: &Path) {
        for (depth, step) in path.steps.iter().enumerate().rev() {
            let (contract, depth_of_value) = match step.way {
                Way::Hop(Hop::Field(slot)) => (self.field_contract(&step.from, 0, slot.into()), depth + 1),
                Way::Unalias => (self.alias_contract(&step.from), depth),
                _ => continue,
            };
            if let Some(contract) = contract {
                self.scoped(|this| {
                    let value = this.fetch(path, depth_of_value);
                    if this.enforce(&contract, value) {
                        this.store(path.root, &path.steps[..depth_of_value], value);
                    }
                });
            }
            self.check_invariants_at(path, depth, &step.from);
        }
    }

    /// The invariants of a method's own `mut self` wait until its caller has it back.
    fn check_invariants_at(&mut self, path: &Path, depth: usize, ty: &Ty) {
        let is_own_self = self.changes_self && path.local == LocalId(0) && depth == 0;
        if !is_own_self && self.invariants(ty).next().is_some() {
            self.scoped(|this| {
                let value = this.fetch(path, depth);
                this.check_invariants(ty, value);
            });
        }
    }
}

fn split_last_hop(steps: &[Step]) -> (&[Step], Option<&Step>) {
    match steps.iter().rposition(|step| !matches!(step.way, Way::Unalias)) {
        Some(last) => (&steps[..last], Some(&steps[last])),
        None => (&[], None),
    }
}

/// Whether two expressions read the same thing, and change nothing.
fn same(a: &Expr, b: &Expr) -> bool {
    use ExprKind::*;
    with_stack(|| match (&a.unforgotten().kind, &b.unforgotten().kind) {
        (Local(a), Local(b)) => a == b,
        (Const(a), Const(b)) => a == b,
        (ExprKind::Literal(a), ExprKind::Literal(b)) => a == b,
        (Field(a, x), Field(b, y)) => x == y && same(a, b),
        (Index(a, x), Index(b, y)) => same(x, y) && same(a, b),
        (Binary(first, a, x), Binary(second, b, y)) => first == second && same(x, y) && same(a, b),
        (Convert(first, x), Convert(second, y)) => first == second && a.ty == b.ty && same(x, y),
        _ => false,
    })
}
