//! What instructions are made of. The type of an operand says how the instruction uses it.

use sema_schema::IntType;

/// How many registers each bank of one frame can have.
pub const MAX_REGISTERS: usize = u16::MAX as usize;

/// A register of the scalar bank. It holds an integer, the bits of a float, or 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct S(pub u16);

/// A register of the value bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct V(pub u16);

/// A value register that is overwritten.
pub type Out = V;

/// A value register that is overwritten only if the instruction jumps.
pub type Bound = V;

/// A value register that is looked at and left as it is.
pub type Ref = V;

/// A value that the instruction keeps: moved out of its register at its last use, and cloned before that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Give {
    pub register: V,
    pub last: bool,
}

/// A run of value registers, all of which the instruction empties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Args {
    pub start: V,
    pub count: u16,
}

/// A value that is read or changed where it lies, in a register or one hop inside it. The hop spares
/// `a.b[i]` and `a[i].b` an instruction and a reference count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub root: V,
    pub hop: Hop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hop {
    Here,
    Field(Slot),
    /// A list's item by index, or a dict's value by the position that `Find` gave.
    Item(S),
}

/// A field's position in its struct, tuple or variant.
pub type Slot = u16;

/// A variant's position in its enum.
pub type Tag = u16;

/// The instruction that a jump goes to.
pub type Target = u32;

/// A conditional jump is taken when its test comes out as this.
pub type When = bool;

pub type Int = i64;

/// The bits of an `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float(pub u64);

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);
    )*};
}

ids! {
    /// A position in [`Code::functions`](crate::Code::functions).
    FunctionId,
    /// A position in [`Program::literals`](crate::Program::literals).
    LiteralId,
    /// A position in [`Program::natives`](crate::Program::natives).
    NativeId,
    /// A position in [`Program::templates`](crate::Program::templates).
    TemplateId,
    /// One of the program's constants.
    ConstantId,
}

/// What a scalar register holds, which matters only when it becomes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Unit,
    Bool,
    Int,
    UInt,
    Float,
}

/// Where a parameter or a result travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Scalar(Scalar),
    Value,
}

/// A type of number that fits a scalar register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Int(IntType),
    F32,
    F64,
}

/// An operation on two numbers of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    /// Gives an `f64` for integers.
    Div,
    FloorDiv,
    Mod,
    Pow,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatFunction {
    Abs,
    Exp,
    Log,
    Sin,
    Cos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// An operation on values that is too rare, or too long, to gain from an instruction of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// On decimals, dates and durations.
    Arithmetic(Arithmetic),
    Negate,
    /// A string or a list, and a count.
    Repeat,
    /// A string or a list, then the start, end and step, each an `Option[int]`.
    Slice,
    /// A `JsonValue`, and a key or an index.
    IndexJson,
    Intersection,
    Difference,
    SymmetricDifference,
    /// A set's members, a dict's keys or a string's characters, as a list.
    ToList,
    /// A number of this type as a `Decimal`.
    ToDecimal(Number),
    /// A `Decimal` as a number; an integer drops the fraction.
    FromDecimal(Number),
}

impl From<V> for Place {
    fn from(root: V) -> Place {
        Place { root, hop: Hop::Here }
    }
}

impl From<V> for Give {
    fn from(register: V) -> Give {
        Give { register, last: false }
    }
}

impl Scalar {
    pub fn of_int(ty: IntType) -> Scalar {
        if ty == IntType::U64 { Scalar::UInt } else { Scalar::Int }
    }
}

impl Arithmetic {
    pub fn sign(self) -> &'static str {
        ["+", "-", "*", "/", "//", "%", "**", "<<", ">>"][self as usize]
    }
}

impl FloatFunction {
    pub fn name(self) -> &'static str {
        ["abs", "exp", "log", "sin", "cos"][self as usize]
    }
}

impl Args {
    pub fn registers(self) -> impl Iterator<Item = V> {
        self.range().map(|register| V(register as u16))
    }

    pub fn range(self) -> std::ops::Range<usize> {
        usize::from(self.start.0)..usize::from(self.start.0) + usize::from(self.count)
    }
}

macro_rules! operands {
    ($($name:ident)*) => {
        /// Any operand, for the passes that treat all instructions alike.
        #[derive(Debug)]
        pub enum Operand<'a> {
            $($name(&'a mut $name),)*
        }
    };
}

operands! {
    S Out Bound Ref Give Args Place Slot Tag Target When Int Float
    FunctionId LiteralId NativeId TemplateId ConstantId
    Scalar IntType Number Arithmetic FloatFunction Comparison Operation
}
