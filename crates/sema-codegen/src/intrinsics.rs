//! The natives that are common enough in loops to be compiled to instructions.

use sema_analysis::defs::{self, FunctionKind};
use sema_analysis::tree::{Expr, ExprKind};
use sema_analysis::{IntType, Ty};
use sema_bytecode::{FloatFunction, Op, S, Scalar, V};

use crate::builder::{Builder, Reg};

/// The qualified names of the natives that the compiler knows.
const KNOWN: &[&str] = &[
    "len",
    "range",
    "enumerate",
    "zip",
    "min",
    "max",
    "abs",
    "list.append",
    "set.add",
    "dict.get",
    "dict.keys",
    "dict.values",
    "dict.items",
    "Option.is_some",
    "Option.is_none",
    "Option.unwrap_or",
    "Option.unwrap",
    "std.math.sqrt",
    "std.math.exp",
    "std.math.log",
    "std.math.sin",
    "std.math.cos",
];

impl<'db> Builder<'_, 'db> {
    /// The name and the arguments, if this is a call of a native that the compiler knows.
    pub(crate) fn as_native(&self, expr: &'db Expr) -> Option<(&'static str, &'db [Expr])> {
        let ExprKind::Call { function, args, .. } = &expr.kind else { return None };
        if defs::function_def(self.db, *function).kind != FunctionKind::Native {
            return None;
        }
        let name = function.qualified_name(self.db);
        KNOWN.iter().find(|known| **known == name).map(|known| (*known, &args[..]))
    }

    /// Says whether the call has been compiled.
    pub(crate) fn intrinsic(&mut self, dst: Reg, call: &'db Expr) -> bool {
        let Some(native) = self.as_native(call) else { return false };
        let ty = self.base(call);
        let is_int = ty == Ty::Int(IntType::I64);
        match native {
            ("len", [container]) if self.base(container) != Ty::Json => {
                self.length(dst, self.keyed(container))
            }
            ("list.append" | "set.add", [container, item @ ..]) => {
                let item = self.arguments_beside(container, item)[0];
                let Some(path) = self.path(container) else { return true };
                self.change(&path, |this, container| this.push(container, item));
                self.via_scalar(dst, Scalar::Unit, |_, _| {});
            }
            ("dict.get", [dict, key]) => self.via_value(dst, |this, dst| this.lookup(dst, dict, key)),
            ("dict.get", [dict, key, default]) => {
                let found = self.new_value();
                self.lookup(found, dict, key);
                self.wrote(found, &ty);
                self.unwrap_or(dst, found, default);
            }
            ("Option.is_some" | "Option.is_none", _) => self.truth(dst, call),
            ("Option.unwrap_or", [option, default]) => {
                let option = self.operand_before(option, [default]);
                let option = self.boxed(option);
                self.unwrap_or(dst, option, default);
            }
            ("Option.unwrap", [option]) => {
                let (option, present) = (self.value(option), self.label());
                self.emit(Op::JumpNone { src: option.into(), when: false, to: present });
                self.fail("`unwrap` found `None`");
                self.bind(present);
                self.unwrap(dst, option);
            }
            (name, [number])
                if self.base(number) == Ty::F64
                    && let Some(function) = float_function(name) =>
            {
                let src = self.scalar(number);
                self.via_scalar(dst, Scalar::Float, |this, dst| this.emit(Op::Apply { dst, src, function }));
            }
            ("std.math.sqrt", [number]) if self.base(number) == Ty::F64 => {
                let src = self.scalar(number);
                self.via_scalar(dst, Scalar::Float, |this, dst| this.emit(Op::Sqrt { dst, src }));
            }
            ("abs", [number]) if is_int => {
                let src = self.scalar(number);
                self.via_scalar(dst, Scalar::Int, |this, dst| this.absolute(dst, src));
            }
            (name @ ("min" | "max"), [a, b]) if is_int => {
                let a = self.operand_before(a, [b]);
                let (a, b) = (self.unboxed(a), self.scalar(b));
                self.via_scalar(dst, Scalar::Int, |this, dst| {
                    this.emit(if name == "min" { Op::Min { dst, a, b } } else { Op::Max { dst, a, b } });
                });
            }
            _ => return false,
        }
        true
    }

    /// The dict itself in place of its `keys()`, which need no list to be counted.
    fn keyed(&self, container: &'db Expr) -> &'db Expr {
        if let Some(("dict.keys", [dict])) = self.as_native(container.unforgotten()) {
            dict
        } else {
            container
        }
    }

    fn lookup(&mut self, dst: V, dict: &'db Expr, key: &'db Expr) {
        let (dict, key) = (self.place_before(dict, key), self.value(key));
        self.emit(Op::Lookup { dst, dict, key });
    }

    /// The default is evaluated in any case, unless that cannot be noticed.
    fn unwrap_or(&mut self, dst: Reg, option: V, default: &'db Expr) {
        let is_inert = matches!(self.known(default).kind, ExprKind::Literal(_));
        let evaluated = (!is_inert).then(|| self.operand(default));
        let (present, end) = (self.label(), self.label());
        self.emit(Op::JumpNone { src: option.into(), when: false, to: present });
        match evaluated {
            Some(default) => self.copy(dst, default),
            None => self.evaluate(default, dst),
        }
        self.emit(Op::Jump { to: end });
        self.bind(present);
        self.unwrap(dst, option);
        self.bind(end);
    }

    fn absolute(&mut self, dst: S, src: S) {
        let end = self.label();
        self.emit(Op::Copy { dst, src });
        self.emit(Op::JumpGreaterImm { a: dst, b: -1, to: end });
        self.negate(dst, &Ty::INT, dst);
        self.bind(end);
    }
}

fn float_function(name: &str) -> Option<FloatFunction> {
    use FloatFunction::*;
    [Abs, Exp, Log, Sin, Cos].into_iter().find(|it| it.name() == name.trim_start_matches("std.math."))
}
