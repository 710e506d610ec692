//! F-strings, and the messages of the faults that the compiler adds.

use sema_analysis::Ty;
use sema_analysis::tree::{self, Expr, ExprKind, FormatPart};
use sema_bytecode::{Literal, Op, Piece, V};

use crate::builder::{Builder, Reg};

/// A part of a fault's message.
pub(crate) enum Words {
    Text(String),
    /// A `str`, as it is.
    Said(Reg),
    /// A value of this concrete type, cut short if it is long.
    Quoted(Reg, Ty),
}

impl<'db> Builder<'_, 'db> {
    pub(crate) fn format(&mut self, dst: V, parts: &'db [FormatPart]) {
        if let [FormatPart::Value { value, repr: false, spec: None }] = parts
            && self.base(value) == Ty::Str
        {
            return self.evaluate(value, Reg::V(dst));
        }
        let args =
            self.new_args(parts.iter().filter(|part| matches!(part, FormatPart::Value { .. })).count());
        let mut registers = args.registers();
        let piece = |part: &'db FormatPart| match part {
            FormatPart::Text(text) => Piece::Text(text.clone()),
            FormatPart::Value { value, repr, spec } => {
                let register = registers.next().unwrap_or(args.start);
                self.scoped(|this| this.hole(register, value, *repr, spec.as_ref()))
            }
        };
        let template = parts.iter().map(piece).collect();
        let template = self.linker.template(template);
        self.emit(Op::Format { dst, template, args });
    }

    /// Puts in `dst` what the piece that it gives is to show.
    fn hole(&mut self, dst: V, value: &'db Expr, repr: bool, spec: Option<&'db Expr>) -> Piece {
        let mut ty = self.concrete(&value.ty);
        self.evaluate(value, Reg::V(dst));
        if repr {
            let args = self.args_from(&[Reg::V(dst)]);
            self.native(dst, "repr", &[std::mem::replace(&mut ty, Ty::Str)], &Ty::Str, args);
        }
        let written = match spec.map(|spec| (spec, &spec.kind)) {
            None => None,
            Some((_, ExprKind::Literal(tree::Literal::Str(text)))) => Some(text.clone()),
            Some((computed, _)) => {
                let spec = self.operand(computed);
                let args = self.args_from(&[Reg::V(dst), spec]);
                self.native(dst, "format", &[std::mem::replace(&mut ty, Ty::Str)], &Ty::Str, args);
                None
            }
        };
        Piece::Shown(self.linker.ty(&ty), written)
    }

    pub(crate) fn fail(&mut self, text: &str) {
        self.scoped(|this| {
            let message = this.new_value();
            this.load(message, Literal::Str(text.into()));
            this.emit(Op::Fault { message });
        });
    }

    pub(crate) fn fail_with(&mut self, words: Vec<Words>, is_precondition: bool) {
        let mut shown = Vec::new();
        let piece = |words| match words {
            Words::Text(text) => Piece::Text(text.into()),
            Words::Said(text) => {
                shown.push(text);
                Piece::Shown(self.linker.ty(&Ty::Str), None)
            }
            Words::Quoted(value, ty) => {
                shown.push(value);
                Piece::Quoted(self.linker.ty(&ty))
            }
        };
        let template = words.into_iter().map(piece).collect();
        let template = self.linker.template(template);
        let (message, args) = (self.new_value(), self.args_from(&shown));
        self.emit(Op::Format { dst: message, template, args });
        self.emit(if is_precondition { Op::Refuse { message } } else { Op::Fault { message } });
    }
}
