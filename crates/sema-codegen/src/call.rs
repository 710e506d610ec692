//! Calls of declared functions, natives, closures, and the bodies of clauses and defaults.

use ecow::EcoVec;
use sema_analysis::defs::{self, FunctionKind, Receiver};
use sema_analysis::tree::Expr;
use sema_analysis::{BodyId, ItemId, Ty, body};
use sema_bytecode::{Args, Bank, FunctionId, NativeCall, NativeId, Op, S, V};

use crate::builder::{Builder, Reg, bank_of};
use crate::linker::Source;

#[derive(Clone, Copy)]
enum Callee {
    Function(FunctionId),
    Closure(V),
    Native(NativeId),
}

/// The registers that become a callee's parameters.
struct Frame {
    scalars: S,
    values: Args,
    parameters: Vec<Reg>,
}

impl<'db> Builder<'_, 'db> {
    /// `replaced` is a place that the result will be assigned to, and that is among the arguments.
    pub(crate) fn call(
        &mut self,
        dst: Reg,
        call: &'db Expr,
        item: ItemId,
        type_args: &[Ty],
        args: &'db [Expr],
        replaced: Option<&'db Expr>,
    ) {
        if self.intrinsic(dst, call) {
            return;
        }
        let (def, type_args) = (defs::function_def(self.db, item), self.all_concrete(type_args));
        let (result, mutates) = (self.concrete(&call.ty), def.receiver == Receiver::Mutable);
        let callee = if def.kind == FunctionKind::Native {
            Callee::Native(self.native_id(&item.qualified_name(self.db), &type_args, &result, mutates))
        } else {
            Callee::Function(self.linker.function(Source::Function(item), type_args))
        };
        match args.split_first() {
            Some((receiver, others)) if mutates => self.call_mutating(dst, callee, &result, receiver, others),
            _ => self.call_with(dst, callee, &result, args, replaced),
        }
    }

    pub(crate) fn apply(&mut self, dst: Reg, result: &Ty, callee: &'db Expr, args: &'db [Expr]) {
        let closure = self.operand_before(callee, args);
        let closure = self.boxed(closure);
        self.call_with(dst, Callee::Closure(closure), result, args, None);
    }

    fn call_with(
        &mut self,
        dst: Reg,
        callee: Callee,
        result: &Ty,
        args: &'db [Expr],
        replaced: Option<&'db Expr>,
    ) {
        let frame = self.frame(callee, args.iter().map(|arg| self.bank(&arg.ty)).collect());
        args.iter().zip(&frame.parameters).for_each(|(arg, parameter)| self.evaluate(arg, *parameter));
        if let Some(place) = replaced {
            self.scoped(|this| this.vacate(place));
        }
        self.invoke(dst, callee, result, &frame);
    }

    /// The receiver is moved out of its place for the call, so that the callee is its only holder.
    fn call_mutating(&mut self, dst: Reg, callee: Callee, ty: &Ty, receiver: &'db Expr, others: &'db [Expr]) {
        let result = self.temporary(self.bank(ty));
        let args = self.arguments_beside(receiver, others);
        let Some(path) = self.path(receiver) else { return };
        self.lend(&path, |this, parent, hop| {
            let banks = [Bank::Value].into_iter().chain(args.iter().map(|arg| arg.bank()));
            let frame = this.frame(callee, banks.collect());
            args.iter().zip(&frame.parameters[1..]).for_each(|(arg, parameter)| this.copy(*parameter, *arg));
            this.take(frame.values.start, parent, hop);
            this.invoke(result, callee, ty, &frame);
            this.write(parent, hop, Reg::V(frame.values.start));
        });
        self.copy(dst, result);
    }

    /// The other arguments of a `mut self` method, none of them in the receiver's register.
    pub(crate) fn arguments_beside(&mut self, receiver: &'db Expr, others: &'db [Expr]) -> Vec<Reg> {
        let root = receiver.place_root().and_then(|root| self.locals.get(&root).copied());
        let argument = |(index, arg)| {
            let operand = self.operand_before(arg, others[index + 1..].iter().chain([receiver]));
            if Some(operand) == root { self.duplicate(operand) } else { operand }
        };
        others.iter().enumerate().map(argument).collect()
    }

    /// Calls a clause or a default, and gives its result in a new temporary.
    pub(crate) fn call_body(&mut self, id: BodyId, type_args: &EcoVec<Ty>, args: &[Reg]) -> Reg {
        let dst = self.temporary(bank_of(self.db, &body(self.db, id).result.substitute(type_args)));
        self.scoped(|this| this.call_body_into(dst, id, type_args.clone(), args));
        dst
    }

    pub(crate) fn call_body_into(&mut self, dst: Reg, id: BodyId, type_args: EcoVec<Ty>, args: &[Reg]) {
        let body = body(self.db, id);
        let banks =
            body.params().iter().map(|param| bank_of(self.db, &param.ty.substitute(&type_args))).collect();
        let result = body.result.substitute(&type_args);
        let callee = Callee::Function(self.linker.function(Source::Body(id), type_args));
        let frame = self.frame(callee, banks);
        args.iter().zip(&frame.parameters).for_each(|(arg, parameter)| self.copy(*parameter, *arg));
        self.invoke(dst, callee, &result, &frame);
    }

    /// Calls a builtin by its name. The types are concrete.
    pub(crate) fn native(&mut self, dst: V, name: &str, type_args: &[Ty], result: &Ty, args: Args) {
        let native = self.native_id(name, type_args, result, false);
        self.emit(Op::Native { dst, native, args });
    }

    fn native_id(&mut self, name: &str, type_args: &[Ty], result: &Ty, mutates: bool) -> NativeId {
        let type_args = type_args.iter().map(|ty| self.linker.ty(ty)).collect();
        let result = self.linker.ty(result);
        self.linker.native(NativeCall { name: name.into(), type_args, result, mutates })
    }

    fn frame(&mut self, callee: Callee, banks: Vec<Bank>) -> Frame {
        let base = self.top;
        let boxes = matches!(callee, Callee::Native(_));
        let parameters = banks.into_iter().map(|bank| self.temporary(if boxes { Bank::Value } else { bank }));
        let parameters = parameters.collect();
        let values = Args { start: V(base.values), count: self.top.values - base.values };
        Frame { scalars: S(base.scalars), values, parameters }
    }

    fn invoke(&mut self, dst: Reg, callee: Callee, result: &Ty, frame: &Frame) {
        let Frame { scalars, values, .. } = *frame;
        match (callee, bank_of(self.db, result)) {
            (Callee::Function(function), Bank::Scalar(kind)) => {
                self.via_scalar(dst, kind, |this, dst| {
                    this.emit(Op::CallS { dst, function, scalars, values })
                });
            }
            (Callee::Closure(closure), Bank::Scalar(kind)) => self.via_scalar(dst, kind, |this, dst| {
                this.emit(Op::CallClosureS { dst, closure, scalars, values });
            }),
            _ => self.via_value(dst, |this, dst| {
                this.emit(match callee {
                    Callee::Function(function) => Op::Call { dst, function, scalars, values },
                    Callee::Closure(closure) => Op::CallClosure { dst, closure, scalars, values },
                    Callee::Native(native) => Op::Native { dst, native, args: values },
                });
                this.wrote(dst, result);
            }),
        }
    }
}
