//! The instructions, in one table. A name that ends in `S` is the scalar twin of a value instruction.

use sema_schema::IntType;

use crate::operand::*;

macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $role:ident),* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $name { $($field: $role),* },)*
        }

        impl Op {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Op::$name { .. } => stringify!($name),)*
                }
            }

            /// Visits every operand, in the order of the table.
            pub fn operands(&mut self, visit: &mut dyn FnMut(Operand)) {
                match self {
                    $(Op::$name { $($field),* } => { $(visit(Operand::$role($field));)* })*
                }
            }
        }
    };
}

instructions! {
    // Scalars. Arithmetic on `int` faults on overflow; a narrower type follows it with `Fit`.
    Const { dst: S, bits: Int }
    Copy { dst: S, src: S }
    Add { dst: S, a: S, b: S }
    Sub { dst: S, a: S, b: S }
    Mul { dst: S, a: S, b: S }
    FloorDiv { dst: S, a: S, b: S }
    Mod { dst: S, a: S, b: S }
    ShiftLeft { dst: S, a: S, b: S }
    ShiftRight { dst: S, a: S, b: S }
    AddImm { dst: S, a: S, b: Int }
    MulImm { dst: S, a: S, b: Int }
    /// The divisor is positive.
    FloorDivImm { dst: S, a: S, b: Int }
    /// The divisor is positive.
    ModImm { dst: S, a: S, b: Int }
    /// The distance is below 64.
    ShiftRightImm { dst: S, a: S, b: Int }
    AndImm { dst: S, a: S, b: Int }
    And { dst: S, a: S, b: S }
    Or { dst: S, a: S, b: S }
    Xor { dst: S, a: S, b: S }
    Min { dst: S, a: S, b: S }
    Max { dst: S, a: S, b: S }
    /// Faults unless the `int` is within the narrower type.
    Fit { src: S, ty: IntType }
    FloatAdd { dst: S, a: S, b: S }
    FloatSub { dst: S, a: S, b: S }
    FloatMul { dst: S, a: S, b: S }
    FloatDiv { dst: S, a: S, b: S }
    FloatAddImm { dst: S, a: S, b: Float }
    FloatMulImm { dst: S, a: S, b: Float }
    /// Rounds twice, as a product and a sum do.
    FloatMulAdd { dst: S, a: S, b: S, addend: S }
    /// Faults on a negative number.
    Sqrt { dst: S, src: S }
    /// Faults outside the function's domain.
    Apply { dst: S, src: S, function: FloatFunction }
    IntToFloat { dst: S, src: S }
    /// Any arithmetic on any type of number, for the cases with no instruction above.
    Calculate { dst: S, a: S, b: S, operation: Arithmetic, ty: Number }
    /// Faults if the number does not fit.
    Convert { dst: S, src: S, from: Number, to: Number }

    // Jumps. Each one taken spends a unit of fuel.
    Jump { to: Target }
    JumpIf { src: S, when: When, to: Target }
    JumpLess { a: S, b: S, to: Target }
    JumpLessEq { a: S, b: S, to: Target }
    JumpEq { a: S, b: S, to: Target }
    JumpNotEq { a: S, b: S, to: Target }
    JumpLessImm { a: S, b: Int, to: Target }
    JumpGreaterImm { a: S, b: Int, to: Target }
    JumpEqImm { a: S, b: Int, to: Target }
    JumpNotEqImm { a: S, b: Int, to: Target }
    JumpFloatLess { a: S, b: S, when: When, to: Target }
    JumpFloatLessEq { a: S, b: S, when: When, to: Target }
    JumpFloatEq { a: S, b: S, when: When, to: Target }
    JumpFloatLessImm { a: S, b: Float, when: When, to: Target }
    JumpFloatGreaterImm { a: S, b: Float, when: When, to: Target }
    JumpLiteral { a: Ref, b: LiteralId, when: When, to: Target }
    JumpEqual { a: Place, b: Ref, when: When, to: Target }
    JumpOrdered { a: Ref, b: Ref, comparison: Comparison, when: When, to: Target }
    /// Python's `in`, for a string, a collection or a `JsonValue`.
    JumpContains { container: Place, item: Ref, when: When, to: Target }
    JumpTag { src: Place, tag: Tag, when: When, to: Target }
    JumpNone { src: Place, when: When, to: Target }

    // Loops. While something is left, each binds it, advances its cursor, and jumps to the loop's body.
    NextInt { dst: S, cursor: S, end: S, to: Target }
    NextStep { dst: S, cursor: S, end: S, step: S, to: Target }
    NextItem { dst: Bound, list: Ref, cursor: S, to: Target }
    NextItemS { dst: S, list: Ref, cursor: S, to: Target }
    /// The cursor counts bytes.
    NextChar { dst: Bound, text: Ref, cursor: S, to: Target }

    // Calls. The callee's frame starts at `scalars` and `values`, where its arguments are. One that takes
    // `mut self` leaves it in the first value register.
    Call { dst: Out, function: FunctionId, scalars: S, values: Args }
    CallS { dst: S, function: FunctionId, scalars: S, values: Args }
    /// The captured values follow the arguments.
    CallClosure { dst: Out, closure: Ref, scalars: S, values: Args }
    CallClosureS { dst: S, closure: Ref, scalars: S, values: Args }
    /// Runs a builtin, or suspends with a request for the host.
    Native { dst: Out, native: NativeId, args: Args }
    Return { src: Give }
    ReturnS { src: S }
    Fault { message: Ref }
    /// The fault of a `require` that opens a function.
    Refuse { message: Ref }
    /// Jumps with the constant's value if it has been evaluated.
    Constant { dst: Bound, constant: ConstantId, to: Target }
    SetConstant { constant: ConstantId, src: Ref }

    // Moving values.
    Move { dst: Out, src: Give }
    /// Empties a register, so that it no longer makes a write elsewhere copy the value.
    Drop { register: Out }
    Literal { dst: Out, literal: LiteralId }
    Box { dst: Out, src: S, kind: Scalar }
    Unbox { dst: S, src: Ref }
    Some { dst: Out, src: Give }
    /// What is inside a `Some`.
    Unwrap { dst: Out, src: Give }

    // Building values.
    Record { dst: Out, fields: Args }
    Variant { dst: Out, tag: Tag, fields: Args }
    List { dst: Out, items: Args }
    NewDict { dst: Out }
    NewSet { dst: Out }
    Closure { dst: Out, function: FunctionId, captured: Args }
    /// An f-string.
    Format { dst: Out, template: TemplateId, args: Args }
    Operate { dst: Out, operation: Operation, args: Args }

    // Reading. An index is a list's, which may be negative, or a position in a dict.
    Field { dst: Out, record: Place, slot: Slot }
    FieldS { dst: S, record: Place, slot: Slot }
    Item { dst: Out, container: Place, index: S }
    ItemS { dst: S, container: Place, index: S }
    /// A dict's key or a set's member, by position.
    Key { dst: Out, container: Ref, position: S }
    Char { dst: Out, text: Place, index: S }
    Len { dst: S, container: Place }
    /// The position of a key in a dict; if it is missing, faults with a message that shows the key.
    Find { dst: S, dict: Place, key: Ref, missing: TemplateId }
    /// `dict.get`.
    Lookup { dst: Out, dict: Place, key: Ref }

    // Changing in place. A deep change takes each level out, changes the innermost, and sets them back.
    TakeField { dst: Out, record: Place, slot: Slot }
    TakeItem { dst: Out, container: Place, index: S }
    SetField { record: Place, slot: Slot, src: Give }
    SetFieldS { record: Place, slot: Slot, src: S }
    SetItem { container: Place, index: S, src: Give }
    SetItemS { container: Place, index: S, src: S }
    /// `list.append`, or `set.add`.
    Push { container: Place, src: Give }
    PushS { container: Place, src: S, kind: Scalar }
    /// `dict[key] = src`.
    Insert { dict: Place, key: Give, src: Give }
    /// `+=` on a string or a list, and `|=` on a set.
    Extend { container: Place, src: Give }
}

impl Op {
    /// Whether the next instruction can run right after this one.
    pub fn falls_through(&self) -> bool {
        !matches!(
            self,
            Op::Jump { .. } | Op::Return { .. } | Op::ReturnS { .. } | Op::Fault { .. } | Op::Refuse { .. }
        )
    }

    /// Changes where it jumps to, if it jumps.
    pub fn retarget(&mut self, mut change: impl FnMut(Target) -> Target) {
        self.operands(&mut |operand| {
            if let Operand::Target(target) = operand {
                *target = change(*target);
            }
        });
    }

    pub fn target(mut self) -> Option<Target> {
        let mut found = None;
        self.operands(&mut |operand| {
            if let Operand::Target(target) = operand {
                found = Some(*target);
            }
        });
        found
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_instruction_is_two_words() {
        assert_eq!(size_of::<super::Op>(), 16);
    }
}
