//! The state of one function that is being compiled: its instructions, labels and registers.
//!
//! In each bank the parameters come first, then the variables, then a stack of temporaries. A call's frame
//! starts at its arguments, so nothing above them may be needed after the call.

use ecow::{EcoString, EcoVec};
use foldhash::HashMap;
use sema_analysis::tree::{Body, Expr, LocalId, Stmt};
use sema_analysis::{Db, ItemId, Loc, Problem, Ty, defs};
use sema_base::with_stack;
use sema_bytecode::{
    Args, Bank, FunctionCode, Location, MAX_REGISTERS, Op, Operand, S, Scalar, Slot, Target, V,
};

use crate::linker::Linker;
use crate::liveness::{self, Instruction};
use crate::loops::Loop;

/// A register of either bank. A value register may hold a scalar, boxed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reg {
    S(S, Scalar),
    V(V),
}

/// A jump's destination, until [`Builder::finish`] makes it an instruction's position.
pub(crate) type Label = Target;

/// How many registers of each bank are in use.
#[derive(Clone, Copy, Default)]
pub(crate) struct Top {
    pub(crate) scalars: u16,
    pub(crate) values: u16,
}

pub(crate) struct Builder<'a, 'db> {
    pub(crate) linker: &'a mut Linker<'db>,
    pub(crate) db: &'db dyn Db,
    pub(crate) item: ItemId,
    pub(crate) name: EcoString,
    pub(crate) body: &'db Body,
    pub(crate) type_args: EcoVec<Ty>,
    pub(crate) result: Bank,
    /// Whether local 0 is a `mut self`.
    pub(crate) changes_self: bool,
    pub(crate) locals: HashMap<LocalId, Reg>,
    /// The tuples that are never built, with the register of each field.
    pub(crate) split: HashMap<LocalId, Vec<Reg>>,
    pub(crate) loops: Vec<Loop>,
    /// What ends each `with` block that is open.
    pub(crate) leaves: Vec<&'db Stmt>,
    /// Where a `return` goes, and with its value in which register, if there is an `ensure` to check.
    pub(crate) epilogue: Option<(Label, Reg)>,
    pub(crate) top: Top,
    /// The registers below this belong to variables.
    pub(crate) floor: Top,
    parameters: Vec<Bank>,
    /// The parameters that hold a reference.
    held: Vec<V>,
    code: Vec<Instruction>,
    labels: Vec<LabelState>,
    reachable: bool,
    /// Where the last label stands.
    joined_at: usize,
    location: Location,
    too_large: bool,
}

#[derive(Default)]
struct LabelState {
    position: Target,
    used: bool,
}

impl<'a, 'db> Builder<'a, 'db> {
    pub(crate) fn new(
        linker: &'a mut Linker<'db>,
        item: ItemId,
        name: EcoString,
        body: &'db Body,
        type_args: EcoVec<Ty>,
        result: &Ty,
    ) -> Builder<'a, 'db> {
        let db = linker.db;
        Builder {
            location: linker.location(item.loc(db)),
            result: bank_of(db, &result.substitute(&type_args)),
            linker,
            db,
            item,
            name,
            body,
            type_args,
            changes_self: false,
            locals: HashMap::default(),
            split: HashMap::default(),
            loops: Vec::new(),
            leaves: Vec::new(),
            epilogue: None,
            top: Top::default(),
            floor: Top::default(),
            parameters: Vec::new(),
            held: Vec::new(),
            code: Vec::new(),
            labels: Vec::new(),
            reachable: true,
            joined_at: 0,
            too_large: false,
        }
    }

    pub(crate) fn finish(mut self) -> FunctionCode {
        if self.reachable {
            self.fail("internal error: a function ran past its end; this is a bug in Sema");
        }
        let ops = if self.too_large {
            let message = format!("`{}` has more than {MAX_REGISTERS} variables or operands", self.name);
            let problem = Problem::error("function-too-large", self.item.loc(self.db), message);
            self.linker.problems.push(problem.with_remedy("split it into smaller functions"));
            Vec::new()
        } else {
            for instruction in &mut self.code {
                instruction.op.retarget(|label| self.labels[label as usize].position);
            }
            liveness::place_moves_and_drops(self.code, &self.held, self.changes_self)
        };
        FunctionCode { name: self.name, parameters: self.parameters, result: self.result, ops }
    }

    /// The type with this function's type arguments put in.
    pub(crate) fn concrete(&self, ty: &Ty) -> Ty {
        ty.substitute(&self.type_args)
    }

    pub(crate) fn all_concrete(&self, types: &[Ty]) -> EcoVec<Ty> {
        types.iter().map(|ty| self.concrete(ty)).collect()
    }

    /// The expression's concrete type, under any aliases.
    pub(crate) fn base(&self, expr: &Expr) -> Ty {
        self.concrete(&expr.ty).base(self.db)
    }

    pub(crate) fn bank(&self, ty: &Ty) -> Bank {
        bank_of(self.db, &self.concrete(ty))
    }

    pub(crate) fn emit(&mut self, op: Op) {
        if !self.reachable {
            return;
        }
        if let Some(label) = op.target() {
            self.labels[label as usize].used = true;
        }
        self.reachable = op.falls_through();
        self.code.push(Instruction { op, location: self.location, plain: false });
    }

    /// The last instruction, if the next one can be reached only through it.
    pub(crate) fn previous(&self) -> Option<Op> {
        self.code[self.joined_at..].last().filter(|_| self.reachable).map(|last| last.op)
    }

    /// Takes back what [`Builder::previous`] gave.
    pub(crate) fn retract(&mut self) {
        self.code.pop();
    }

    /// Notes that the last instruction, if it wrote `dst`, put a value of this concrete type there.
    pub(crate) fn wrote(&mut self, dst: V, ty: &Ty) {
        let Some(last) = self.code.last_mut().filter(|_| self.reachable && is_plain(self.db, ty)) else {
            return;
        };
        let mut writes = false;
        last.op.operands(&mut |operand| {
            writes |= matches!(operand, Operand::Out(written) | Operand::Bound(written) if *written == dst);
        });
        last.plain |= writes;
    }

    pub(crate) fn label(&mut self) -> Label {
        self.labels.push(LabelState::default());
        self.labels.len() as Label - 1
    }

    /// Puts a label here, after the jumps to it.
    pub(crate) fn bind(&mut self, label: Label) {
        let state = &mut self.labels[label as usize];
        state.position = self.code.len() as Target;
        self.reachable |= state.used;
        self.joined_at = self.code.len();
    }

    /// Puts a label here that a later instruction will jump back to.
    pub(crate) fn bind_loop(&mut self, label: Label) {
        self.labels[label as usize].used = true;
        self.bind(label);
    }

    /// Runs `work` with faults blamed on `loc`, and frees the temporaries that it takes.
    pub(crate) fn at<R>(&mut self, loc: Loc, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.location;
        self.location = self.linker.location(loc);
        let result = with_stack(|| self.scoped(work));
        self.location = outer;
        result
    }

    /// Frees the temporaries that `work` takes.
    pub(crate) fn scoped<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let top = self.top;
        let result = work(self);
        self.top = top;
        result
    }

    /// Takes the next parameter, whose type is concrete.
    pub(crate) fn parameter(&mut self, bank: Bank, ty: &Ty) -> Reg {
        self.parameters.push(bank);
        let reg = self.temporary(bank);
        if let Reg::V(register) = reg
            && !is_plain(self.db, ty)
        {
            self.held.push(register);
        }
        reg
    }

    pub(crate) fn temporary(&mut self, bank: Bank) -> Reg {
        match bank {
            Bank::Scalar(kind) => Reg::S(self.new_scalar(), kind),
            Bank::Value => Reg::V(self.new_value()),
        }
    }

    pub(crate) fn new_scalar(&mut self) -> S {
        let register = S(self.top.scalars);
        self.top.scalars = self.slot(usize::from(register.0) + 1);
        register
    }

    pub(crate) fn new_value(&mut self) -> V {
        self.new_args(1).start
    }

    pub(crate) fn new_args(&mut self, count: usize) -> Args {
        let start = self.top.values;
        self.top.values = self.slot(usize::from(start) + count);
        Args { start: V(start), count: self.top.values - start }
    }

    /// Narrows a count or a position to the size of an operand.
    pub(crate) fn slot(&mut self, position: usize) -> Slot {
        self.too_large |= position > MAX_REGISTERS;
        position.min(MAX_REGISTERS) as Slot
    }

    pub(crate) fn is_variable(&self, reg: Reg) -> bool {
        match reg {
            Reg::S(register, _) => register.0 < self.floor.scalars,
            Reg::V(register) => register.0 < self.floor.values,
        }
    }

    /// Builds a value in steps. A variable is written only at the end, since the steps may still read it.
    pub(crate) fn build(&mut self, dst: V, steps: impl FnOnce(&mut Self, V)) {
        let work = if self.is_variable(Reg::V(dst)) { self.new_value() } else { dst };
        steps(self, work);
        self.copy(Reg::V(dst), Reg::V(work));
    }

    /// Copies, boxes or unboxes.
    pub(crate) fn copy(&mut self, dst: Reg, src: Reg) {
        match (dst, src) {
            _ if dst == src => {}
            (Reg::S(_, Scalar::Unit), _) => {}
            (Reg::S(dst, _), Reg::S(src, _)) => self.emit(Op::Copy { dst, src }),
            (Reg::S(dst, _), Reg::V(src)) => self.emit(Op::Unbox { dst, src }),
            (Reg::V(dst), Reg::S(src, kind)) => self.emit(Op::Box { dst, src, kind }),
            (Reg::V(dst), Reg::V(src)) => self.emit(Op::Move { dst, src: src.into() }),
        }
    }

    /// A temporary with the same value.
    pub(crate) fn duplicate(&mut self, src: Reg) -> Reg {
        let copy = self.temporary(src.bank());
        self.copy(copy, src);
        copy
    }

    pub(crate) fn boxed(&mut self, src: Reg) -> V {
        if let Reg::V(register) = src {
            return register;
        }
        let dst = self.new_value();
        self.copy(Reg::V(dst), src);
        dst
    }

    pub(crate) fn unboxed(&mut self, src: Reg) -> S {
        match src {
            Reg::S(register, _) => register,
            Reg::V(src) => {
                let dst = self.new_scalar();
                self.emit(Op::Unbox { dst, src });
                dst
            }
        }
    }

    /// Lets `write` fill a value register, and unboxes the result if `dst` is a scalar.
    pub(crate) fn via_value(&mut self, dst: Reg, write: impl FnOnce(&mut Self, V)) {
        let register = if let Reg::V(register) = dst { register } else { self.new_value() };
        write(self, register);
        if let Reg::S(..) = dst {
            self.wrote(register, &Ty::Unit);
            self.copy(dst, Reg::V(register));
        }
    }

    /// Lets `write` fill a scalar register, and boxes the result if `dst` is a value.
    pub(crate) fn via_scalar(&mut self, dst: Reg, kind: Scalar, write: impl FnOnce(&mut Self, S)) {
        let register = if let Reg::S(register, _) = dst { register } else { self.new_scalar() };
        write(self, register);
        if let Reg::V(_) = dst {
            self.copy(dst, Reg::S(register, kind));
        }
    }
}

impl Reg {
    pub(crate) fn bank(self) -> Bank {
        match self {
            Reg::S(_, kind) => Bank::Scalar(kind),
            Reg::V(_) => Bank::Value,
        }
    }
}

/// Where values of a concrete type live.
pub(crate) fn bank_of(db: &dyn Db, ty: &Ty) -> Bank {
    match ty {
        Ty::Unit => Bank::Scalar(Scalar::Unit),
        Ty::Bool => Bank::Scalar(Scalar::Bool),
        Ty::Int(int) => Bank::Scalar(Scalar::of_int(*int)),
        Ty::F32 | Ty::F64 => Bank::Scalar(Scalar::Float),
        Ty::Alias(..) => bank_of(db, &ty.base(db)),
        _ => Bank::Value,
    }
}

/// Whether values of a concrete type hold no reference, so that a stale one does no harm.
fn is_plain(db: &dyn Db, ty: &Ty) -> bool {
    match ty {
        Ty::Decimal | Ty::Date | Ty::DateTime | Ty::Duration => true,
        Ty::Option(inner) => is_plain(db, inner),
        Ty::Enum(item, _) => {
            let variants = &defs::enum_def(db, *item).variants;
            variants.len() <= 256 && variants.iter().all(|variant| variant.fields.is_empty())
        }
        _ => bank_of(db, ty) != Bank::Value,
    }
}
