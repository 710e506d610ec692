//! All functions' instructions, laid end to end. The VM relies on what [`Code::new`] establishes, and nothing
//! can change the code afterwards.

use ecow::EcoString;

use crate::{Bank, FunctionId, Hop, Op, Operand};

/// A range of bytes in one of [`Program::files`](crate::Program::files).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

/// One function on its own, whose jumps count from its first instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionCode {
    pub name: EcoString,
    pub parameters: Vec<Bank>,
    pub result: Bank,
    pub ops: Vec<(Op, Location)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// As a stack trace shows it.
    pub name: EcoString,
    /// Each takes the next register of its bank.
    pub parameters: Vec<Bank>,
    pub result: Bank,
    /// Its first instruction.
    pub entry: u32,
    /// The size of its frame, in each bank.
    pub scalars: u32,
    pub values: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    ops: Vec<Op>,
    locations: Vec<Location>,
    functions: Vec<Function>,
}

impl Code {
    /// Joins the functions, and makes sure of three things: each function's frame holds every register that it
    /// names, running it never leaves its own instructions, and every function that it names exists.
    ///
    /// # Panics
    /// On code that no compiler should produce.
    pub fn new(functions: Vec<FunctionCode>) -> Code {
        let count = functions.len();
        let mut code = Code::default();
        for function in functions {
            code.append(function, count);
        }
        code
    }

    fn append(&mut self, function: FunctionCode, function_count: usize) {
        let FunctionCode { name, parameters, result, ops } = function;
        assert!(ops.last().is_some_and(|(op, _)| !op.falls_through()), "`{name}` runs past its end");
        let end = u32::try_from(self.ops.len() + ops.len()).expect("fewer than 2^32 instructions");
        let entry = self.ops.len() as u32;
        let mut values = parameters.iter().filter(|bank| **bank == Bank::Value).count() as u32;
        let mut scalars = parameters.len() as u32 - values;
        let fit = |size: &mut u32, register: u16| *size = (*size).max(u32::from(register) + 1);
        for (mut op, location) in ops {
            op.operands(&mut |operand| match operand {
                Operand::S(register) => fit(&mut scalars, register.0),
                Operand::Out(register) | Operand::Bound(register) | Operand::Ref(register) => {
                    fit(&mut values, register.0);
                }
                Operand::Give(give) => fit(&mut values, give.register.0),
                Operand::Args(args) => values = values.max(args.range().end as u32),
                Operand::Place(place) => {
                    fit(&mut values, place.root.0);
                    if let Hop::Item(index) = place.hop {
                        fit(&mut scalars, index.0);
                    }
                }
                Operand::Target(target) => {
                    assert!(*target < end - entry, "`{name}` jumps outside itself");
                    *target += entry;
                }
                Operand::FunctionId(id) => {
                    assert!((id.0 as usize) < function_count, "`{name}` calls nothing")
                }
                _ => {}
            });
            self.ops.push(op);
            self.locations.push(location);
        }
        self.functions.push(Function { name, parameters, result, entry, scalars, values });
    }

    #[inline]
    pub fn ops(&self) -> &[Op] {
        &self.ops
    }

    #[inline]
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    #[inline]
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }

    /// The function that an instruction belongs to.
    pub fn function_at(&self, op: usize) -> &Function {
        &self.functions[self.functions.partition_point(|function| function.entry as usize <= op) - 1]
    }

    pub fn location(&self, op: usize) -> Location {
        self.locations[op]
    }
}
