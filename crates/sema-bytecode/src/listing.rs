//! The program's code as text, for people who work on the compiler or the VM.

use std::fmt::Write;

use crate::{Give, Hop, Literal, Operand, Piece, Place, Program};

impl Program {
    /// Every function and its instructions. `s0` is a scalar register, `v0` a value register, and `^v0` a move.
    pub fn listing(&self) -> String {
        let mut out = String::new();
        for (at, mut op) in self.code.ops().iter().copied().enumerate() {
            let function = self.code.function_at(at);
            if function.entry as usize == at {
                let gap = if at == 0 { "" } else { "\n" };
                _ = writeln!(
                    out,
                    "{gap}{}: {} scalars, {} values",
                    function.name, function.scalars, function.values
                );
            }
            let mut operands = Vec::new();
            op.operands(&mut |operand| operands.push(self.operand(operand, function.entry)));
            _ = writeln!(out, "{:>5}  {} {}", at - function.entry as usize, op.name(), operands.join(" "));
        }
        out
    }

    fn operand(&self, operand: Operand, entry: u32) -> String {
        match operand {
            Operand::S(register) => format!("s{}", register.0),
            Operand::Out(register) | Operand::Bound(register) | Operand::Ref(register) => {
                format!("v{}", register.0)
            }
            Operand::Give(Give { register, last }) => {
                format!("{}v{}", if *last { "^" } else { "" }, register.0)
            }
            Operand::Args(args) => format!("v{}..{}", args.range().start, args.range().end),
            Operand::Place(Place { root, hop }) => match hop {
                Hop::Here => format!("v{}", root.0),
                Hop::Field(slot) => format!("v{}.{slot}", root.0),
                Hop::Item(index) => format!("v{}[s{}]", root.0, index.0),
            },
            Operand::Slot(slot) => format!(".{slot}"),
            Operand::Tag(tag) => format!("#{tag}"),
            Operand::Target(target) => format!("-> {}", *target - entry),
            Operand::When(when) => when.to_string(),
            Operand::Int(number) => number.to_string(),
            Operand::Float(bits) => format!("{:?}", f64::from_bits(bits.0)),
            Operand::FunctionId(id) => self.code.function(*id).name.to_string(),
            Operand::LiteralId(id) => match &self.literals[id.0 as usize] {
                Literal::Str(text) => format!("{text:?}"),
                other => format!("{other:?}"),
            },
            Operand::NativeId(id) => self.natives[id.0 as usize].name.to_string(),
            Operand::TemplateId(id) => {
                let pieces = self.templates[id.0 as usize].iter().map(|piece| match piece {
                    Piece::Text(text) => text.as_str(),
                    Piece::Shown(..) | Piece::Quoted(_) => "{}",
                });
                format!("{:?}", pieces.collect::<String>())
            }
            Operand::ConstantId(id) => format!("c{}", id.0),
            Operand::Scalar(kind) => format!("{kind:?}"),
            Operand::IntType(ty) => ty.name().to_string(),
            Operand::Number(ty) => format!("{ty:?}"),
            Operand::Arithmetic(operation) => format!("{operation:?}"),
            Operand::FloatFunction(function) => function.name().to_string(),
            Operand::Comparison(comparison) => format!("{comparison:?}"),
            Operand::Operation(operation) => format!("{operation:?}"),
        }
    }
}
