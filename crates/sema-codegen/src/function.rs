//! Whole functions and lambdas: their parameters, their `require`s and `ensure`s, and their ways out.

use ecow::{EcoString, EcoVec, eco_format};
use sema_analysis::defs::{self, FunctionDef, FunctionKind, Receiver};
use sema_analysis::tree::{BodyKind, Expr, Lambda, LocalId};
use sema_analysis::{BodyId, Db, ItemKind, Ty, body};
use sema_bytecode::{Bank, FunctionCode, Op, V};

use crate::builder::{Builder, Reg};
use crate::goals;
use crate::linker::{Linker, Source};

pub(crate) fn compile(linker: &mut Linker, source: Source, type_args: EcoVec<Ty>) -> FunctionCode {
    let db = linker.db;
    let id = match source {
        Source::Function(item) | Source::WithOwnModel(item) => defs::main_body(db, item),
        Source::Body(id) | Source::Part(id, _) => id,
    };
    let (item, body) = (id.item(db), body(db, id));
    let part = if let Source::Part(_, position) = source { Some(goals::part(body, position)) } else { None };
    let result = part.as_ref().map_or(&body.result, |(_, expr)| &expr.ty);
    let mut builder = Builder::new(linker, item, trace_name(db, id), body, type_args, result);
    let own_model = matches!(source, Source::WithOwnModel(_));
    let passed = 0..(body.param_count - usize::from(own_model)) as u32;
    builder.take_parameters(passed.map(LocalId));
    if let Some((before, expr)) = part {
        builder.outer_expression(&before, expr);
    } else if let Source::Body(_) = source {
        builder.outer_block(&body.block);
    } else {
        let def = defs::function_def(db, item);
        if own_model {
            builder.use_own_model(def);
        }
        builder.declared_function(def);
    }
    builder.finish()
}

/// What a stack trace calls a body.
fn trace_name(db: &dyn Db, id: BodyId) -> EcoString {
    let item = id.item(db);
    let name = item.qualified_name(db);
    match (id.kind(db), item.kind(db)) {
        (BodyKind::Main, ItemKind::Script) => "the top level".into(),
        (BodyKind::Main, ItemKind::Handler) => {
            eco_format!("on {}", defs::handler_def(db, item).event.show(db))
        }
        (BodyKind::Main, ItemKind::Test) => eco_format!("test {name:?}"),
        (BodyKind::Main, ItemKind::Law) => eco_format!("law {name}"),
        (BodyKind::Main, _) => name.into(),
        (BodyKind::ParamDefault(_) | BodyKind::FieldDefault(_), _) => eco_format!("a default of {name}"),
        _ => eco_format!("a clause of {name}"),
    }
}

impl<'db> Builder<'_, 'db> {
    fn take_parameters(&mut self, locals: impl Iterator<Item = LocalId>) {
        for local in locals {
            let ty = self.concrete(&self.body.local(local).ty);
            let register = self.parameter(self.bank(&ty), &ty);
            self.locals.insert(local, register);
        }
    }

    fn use_own_model(&mut self, def: &'db FunctionDef) {
        let model = Reg::V(self.new_value());
        self.locals.insert(LocalId(def.params.len() as u32 - 1), model);
        if let Some(default) = def.params.last().and_then(|by| by.default) {
            self.scoped(|this| this.call_body_into(model, default, this.type_args.clone(), &[]));
        }
    }

    fn declared_function(&mut self, def: &'db FunctionDef) {
        self.changes_self = def.receiver == Receiver::Mutable;
        let count = def.params.len() - usize::from(def.kind == FunctionKind::Simulate);
        let mut args: Vec<Reg> = (0..count as u32).map(|local| self.locals[&LocalId(local)]).collect();
        def.requires.iter().for_each(|clause| self.check_function_clause(clause, &args));
        if def.ensures.is_empty() {
            return self.outer_block(&self.body.block);
        }
        // The body may bind a parameter anew, and an `ensure` speaks of what was passed.
        for arg in &mut args[usize::from(self.changes_self)..] {
            *arg = self.duplicate(*arg);
        }
        let (epilogue, result) = (self.label(), self.temporary(self.result));
        self.epilogue = Some((epilogue, result));
        self.outer_block(&self.body.block);
        self.bind(epilogue);
        args.insert(0, result);
        def.ensures.iter().for_each(|clause| self.check_function_clause(clause, &args));
        self.emit_return(result);
    }

    pub(crate) fn return_value(&mut self, value: &'db Expr) {
        let mut result = self.operand(value);
        if !self.leaves.is_empty() {
            result = self.duplicate(result);
            self.leave_blocks(0);
        }
        match self.epilogue {
            Some((to, register)) => {
                self.copy(register, result);
                self.emit(Op::Jump { to });
            }
            None => self.emit_return(result),
        }
    }

    fn emit_return(&mut self, result: Reg) {
        let op = match self.result {
            Bank::Scalar(_) => Op::ReturnS { src: self.unboxed(result) },
            Bank::Value => Op::Return { src: self.boxed(result).into() },
        };
        self.emit(op);
    }

    pub(crate) fn lambda(&mut self, dst: V, lambda: &'db Lambda, ty: &Ty) {
        let result = if let Ty::Function(function) = ty { &function.result } else { ty };
        let name = eco_format!("a lambda in {}", self.name.trim_start_matches("a lambda in "));
        let mut inner = Builder::new(self.linker, self.item, name, self.body, self.type_args.clone(), result);
        inner.take_parameters(lambda.params.iter().copied());
        inner.take_captures(&lambda.captures);
        inner.outer_block(&lambda.block);
        let code = inner.finish();
        let function = self.linker.add_lambda(code);
        let captures: Vec<Reg> = lambda.captures.iter().map(|local| self.locals[local]).collect();
        let captured = self.args_from(&captures);
        self.emit(Op::Closure { dst, function, captured });
    }

    /// Captured values arrive after the arguments, all of them boxed.
    fn take_captures(&mut self, captures: &[LocalId]) {
        for &local in captures {
            let ty = self.concrete(&self.body.local(local).ty);
            let mut register = self.parameter(Bank::Value, &ty);
            if let bank @ Bank::Scalar(_) = self.bank(&ty) {
                let boxed = std::mem::replace(&mut register, self.temporary(bank));
                self.copy(register, boxed);
            }
            self.locals.insert(local, register);
        }
    }
}
