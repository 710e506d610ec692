//! Reading fields and items where they lie.

use sema_analysis::defs::{self, Receiver};
use sema_analysis::tree::{Expr, ExprKind, StmtKind};
use sema_analysis::{Node, Ty};
use sema_bytecode::{Hop, Op, Operation, Piece, Place, S, Scalar, V};

use crate::builder::{Builder, Reg};

impl<'db> Builder<'_, 'db> {
    /// Where the value is, for the next instruction to look at. Its last hop is left to that instruction.
    pub(crate) fn place(&mut self, expr: &'db Expr) -> Place {
        let expr = expr.unforgotten();
        match &expr.kind {
            ExprKind::Field(record, slot) if self.variable(expr).is_none() => {
                Place { root: self.value(record), hop: Hop::Field(self.slot(*slot as usize)) }
            }
            ExprKind::Index(container, index)
                if matches!(self.base(container), Ty::List(_) | Ty::Dict(..)) =>
            {
                let root = self.operand_before(container, [&**index]);
                let root = self.boxed(root);
                Place { root, hop: self.hop(root.into(), container, index) }
            }
            _ => self.value(expr).into(),
        }
    }

    /// Like [`Builder::place`], for a value that has to last while `later` is evaluated.
    pub(crate) fn place_before(&mut self, expr: &'db Expr, later: &'db Expr) -> Place {
        if !self.disturbs(later, expr) {
            return self.place(expr);
        }
        let copy = self.new_value();
        self.evaluate(expr, Reg::V(copy));
        copy.into()
    }

    /// Whether evaluating `later` can change the variable that `earlier` is a part of.
    pub(crate) fn disturbs(&self, later: &Expr, earlier: &Expr) -> bool {
        let Some(root) = earlier.place_root() else { return false };
        let mut found = false;
        Node::Expr(later).walk(&mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Call { function, args, .. }, .. }) => {
                found |= args.first().and_then(Expr::place_root) == Some(root)
                    && defs::function_def(self.db, *function).receiver == Receiver::Mutable;
            }
            Node::Stmt(stmt) => {
                found |=
                    matches!(&stmt.kind, StmtKind::Assign { place, .. } if place.place_root() == Some(root));
            }
            _ => {}
        });
        found
    }

    pub(crate) fn field(&mut self, dst: Reg, record: &'db Expr, slot: u32) {
        let (record, slot) = (self.place(record), self.slot(slot as usize));
        self.read(dst, record, Hop::Field(slot));
    }

    pub(crate) fn index(&mut self, dst: Reg, container: &'db Expr, index: &'db Expr) {
        match self.base(container) {
            Ty::Json => self.operate(dst, Operation::IndexJson, [container, index]),
            Ty::Str => self.via_value(dst, |this, dst| {
                let (text, index) = (this.place_before(container, index), this.scalar(index));
                this.emit(Op::Char { dst, text, index });
            }),
            _ => {
                let place = self.place_before(container, index);
                let hop = self.hop(place, container, index);
                self.read(dst, place, hop);
            }
        }
    }

    /// The way from a list or a dict, which is at `place`, to one of its items.
    fn hop(&mut self, place: Place, container: &Expr, index: &'db Expr) -> Hop {
        Hop::Item(match self.base(container) {
            Ty::Dict(key_type, _) => {
                let key = self.value(index);
                self.find(place, key, &key_type)
            }
            _ => self.scalar(index),
        })
    }

    /// The position of a key, which has to be there.
    pub(crate) fn find(&mut self, dict: Place, key: V, key_type: &Ty) -> S {
        let message =
            vec![Piece::Text("the dict has no key ".into()), Piece::Quoted(self.linker.ty(key_type))];
        let (dst, missing) = (self.new_scalar(), self.linker.template(message));
        self.emit(Op::Find { dst, dict, key, missing });
        dst
    }

    /// Copies the value that is one hop inside `place`.
    pub(crate) fn read(&mut self, dst: Reg, place: Place, hop: Hop) {
        match (dst, hop, place.hop) {
            (_, Hop::Here, Hop::Here) => self.copy(dst, Reg::V(place.root)),
            (_, Hop::Here, hop) => self.read(dst, place.root.into(), hop),
            (Reg::S(dst, _), Hop::Field(slot), _) => self.emit(Op::FieldS { dst, record: place, slot }),
            (Reg::V(dst), Hop::Field(slot), _) => self.emit(Op::Field { dst, record: place, slot }),
            (Reg::S(dst, _), Hop::Item(index), _) => self.emit(Op::ItemS { dst, container: place, index }),
            (Reg::V(dst), Hop::Item(index), _) => self.emit(Op::Item { dst, container: place, index }),
        }
    }

    /// Moves out the value that is one hop inside `place`, until [`Builder::write`] sets it back.
    pub(crate) fn take(&mut self, dst: V, place: Place, hop: Hop) {
        match (hop, place.hop) {
            (Hop::Here, Hop::Here) => self.copy(Reg::V(dst), Reg::V(place.root)),
            (Hop::Here, hop) => self.take(dst, place.root.into(), hop),
            (Hop::Field(slot), _) => self.emit(Op::TakeField { dst, record: place, slot }),
            (Hop::Item(index), _) => self.emit(Op::TakeItem { dst, container: place, index }),
        }
    }

    /// Replaces the value that is one hop inside `place`.
    pub(crate) fn write(&mut self, place: Place, hop: Hop, src: Reg) {
        let op = match (src, hop, place.hop) {
            (_, Hop::Here, Hop::Here) => return self.copy(Reg::V(place.root), src),
            (_, Hop::Here, hop) => return self.write(place.root.into(), hop, src),
            (Reg::S(src, _), Hop::Field(slot), _) => Op::SetFieldS { record: place, slot, src },
            (Reg::V(src), Hop::Field(slot), _) => Op::SetField { record: place, slot, src: src.into() },
            (Reg::S(src, _), Hop::Item(index), _) => Op::SetItemS { container: place, index, src },
            (Reg::V(src), Hop::Item(index), _) => Op::SetItem { container: place, index, src: src.into() },
        };
        self.emit(op);
    }

    pub(crate) fn unpack(&mut self, fields: &[Reg], tuple: V) {
        for (slot, field) in fields.iter().enumerate() {
            let hop = Hop::Field(self.slot(slot));
            self.read(*field, tuple.into(), hop);
        }
    }

    pub(crate) fn length(&mut self, dst: Reg, container: &'db Expr) {
        self.via_scalar(dst, Scalar::Int, |this, dst| {
            let container = this.place(container);
            this.emit(Op::Len { dst, container });
        });
    }
}
