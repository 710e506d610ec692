//! Building collections, tuples, structs and variants.

use sema_analysis::Ty;
use sema_analysis::tree::Expr;
use sema_bytecode::{Args, Literal, Op, Place, V};

use crate::builder::{Builder, Reg};

/// How many items of a list are put in registers at once; the rest are appended.
const ITEMS_AT_ONCE: usize = 16;

impl<'db> Builder<'_, 'db> {
    pub(crate) fn collection(&mut self, dst: V, ty: &Ty, items: &'db [Expr]) {
        let at_once = if let Ty::Set(_) = ty { 0 } else { items.len().min(ITEMS_AT_ONCE) };
        let (first, rest) = items.split_at(at_once);
        let fill = |this: &mut Self, dst| {
            let items = this.args(first);
            this.emit(if let Ty::Set(_) = ty { Op::NewSet { dst } } else { Op::List { dst, items } });
            for item in rest {
                this.scoped(|this| {
                    let item = this.operand(item);
                    this.push(Place::from(dst), item);
                });
            }
        };
        if rest.is_empty() { fill(self, dst) } else { self.build(dst, fill) }
    }

    pub(crate) fn push(&mut self, container: Place, item: Reg) {
        self.emit(match item {
            Reg::S(src, kind) => Op::PushS { container, src, kind },
            Reg::V(src) => Op::Push { container, src: src.into() },
        });
    }

    pub(crate) fn dict(&mut self, dst: V, entries: &'db [(Expr, Expr)]) {
        self.build(dst, |this, dst| {
            this.emit(Op::NewDict { dst });
            for (key, value) in entries {
                this.scoped(|this| {
                    let key = this.operand_before(key, [value]);
                    let (key, src) = (this.boxed(key).into(), this.value(value).into());
                    this.emit(Op::Insert { dict: dst.into(), key, src });
                });
            }
        });
    }

    pub(crate) fn construct(&mut self, dst: V, ty: &Ty, variant: u32, fields: &'db [Expr]) {
        match (ty, fields) {
            (Ty::Option(_), []) => self.load(dst, Literal::Nothing),
            (Ty::Option(_), [inner]) if matches!(self.base(inner), Ty::Option(_)) => {
                let src = self.value(inner).into();
                self.emit(Op::Some { dst, src });
            }
            // `Some(x)` is stored as `x`, unless that is an `Option` too.
            (Ty::Option(_), [inner]) => self.evaluate(inner, Reg::V(dst)),
            _ => {
                let args = self.args(fields);
                for (slot, (field, register)) in fields.iter().zip(args.registers()).enumerate() {
                    if let Some(contract) = self.field_contract(ty, variant, slot) {
                        self.at(field.loc, |this| this.enforce(&contract, Reg::V(register)));
                    }
                }
                self.assemble(dst, ty, variant, args);
                self.check_invariants(ty, Reg::V(dst));
            }
        }
    }

    /// The decoder checks the contracts, so that its defects are the ones that `parse` would give.
    pub(crate) fn try_construct(&mut self, dst: V, outcome: &Ty, variant: u32, fields: &'db [Expr]) {
        let Ty::Result(ty, _) = outcome else { return };
        let args = match **ty {
            Ty::Struct(..) | Ty::Enum(..) => {
                let (args, fields) = (self.new_args(1), self.args(fields));
                self.assemble(args.start, ty, variant, fields);
                args
            }
            _ => self.args(fields),
        };
        self.native(dst, "_try_new", &[Ty::clone(ty)], outcome, args);
    }

    fn assemble(&mut self, dst: V, ty: &Ty, variant: u32, fields: Args) {
        match ty {
            Ty::Struct(..) | Ty::Tuple(_) => self.emit(Op::Record { dst, fields }),
            _ if fields.count == 0 => self.load(dst, Literal::Tag(variant)),
            _ => {
                let tag = self.slot(variant as usize);
                self.emit(Op::Variant { dst, tag, fields });
            }
        }
    }
}
