//! Ends each value's life at its last use.
//!
//! A container is changed in place only while one register holds it. So a last use becomes a move, and a
//! register that dies in any other way is emptied, on each path, before the next instruction.

use sema_bytecode::{Location, Op, Operand, Target, V};

pub(crate) struct Instruction {
    pub(crate) op: Op,
    pub(crate) location: Location,
    /// Whether what it writes holds no reference.
    pub(crate) plain: bool,
}

/// `held` are the parameters that hold a reference. With `keeps_self`, register 0 outlives the function.
pub(crate) fn place_moves_and_drops(
    code: Vec<Instruction>,
    held: &[V],
    keeps_self: bool,
) -> Vec<(Op, Location)> {
    let mut flow = Flow::new(code, held, keeps_self);
    while (0..flow.blocks.len()).rev().fold(false, |changed, block| flow.find_live(block) | changed) {}
    while (0..flow.blocks.len()).fold(false, |changed, block| flow.find_held(block) | changed) {}
    flow.into_ops()
}

struct Flow {
    code: Vec<Instruction>,
    blocks: Vec<Block>,
    /// For each instruction, the registers that it names and that nothing reads afterwards.
    dying: Vec<Vec<V>>,
    live_at_return: Registers,
}

/// A run of instructions that is entered only at its first and left only at its last.
struct Block {
    ops: std::ops::Range<usize>,
    next: Option<usize>,
    jumps_to: Option<usize>,
    /// On entry: the registers that may still be read, and those that may hold a reference.
    live: Registers,
    held: Registers,
}

impl Flow {
    fn new(code: Vec<Instruction>, held: &[V], keeps_self: bool) -> Flow {
        let mut starts = vec![0, code.len()];
        for (at, Instruction { op, .. }) in code.iter().enumerate() {
            let target = op.target().map(|target| target as usize);
            starts.extend(
                target.into_iter().chain((target.is_some() || !op.falls_through()).then_some(at + 1)),
            );
        }
        starts.sort_unstable();
        starts.dedup();
        let block = |(index, ends): (usize, &[usize])| {
            let last = code[ends[1] - 1].op;
            Block {
                ops: ends[0]..ends[1],
                next: last.falls_through().then_some(index + 1),
                jumps_to: last
                    .target()
                    .map(|target| starts.partition_point(|start| *start < target as usize)),
                live: Registers::default(),
                held: Registers::default(),
            }
        };
        let mut blocks: Vec<Block> = starts.windows(2).enumerate().map(block).collect();
        held.iter().for_each(|register| blocks[0].held.set(*register, true));
        let mut live_at_return = Registers::default();
        live_at_return.set(V(0), keeps_self);
        Flow { dying: vec![Vec::new(); code.len()], code, blocks, live_at_return }
    }

    /// Goes through a block backwards, and says whether what is live on its entry grew.
    fn find_live(&mut self, index: usize) -> bool {
        let block = &self.blocks[index];
        let mut live = block.jumps_to.map(|target| self.blocks[target].live.clone()).unwrap_or_default();
        let mut last = self.code[block.ops.end - 1].op;
        last.operands(&mut |operand| {
            if let Operand::Bound(register) = operand {
                live.set(*register, false);
            }
        });
        if let Some(next) = block.next {
            live.add(&self.blocks[next].live);
        } else if let Op::Return { .. } | Op::ReturnS { .. } = last {
            live.add(&self.live_at_return);
        }
        let mut reads = Vec::new();
        for at in block.ops.clone().rev() {
            step_back(&mut self.code[at].op, &mut live, &mut reads, &mut self.dying[at]);
        }
        self.blocks[index].live.add(&live)
    }

    /// Goes through a block forwards, and says whether what an earlier block may hold on entry grew.
    fn find_held(&mut self, index: usize) -> bool {
        let held = self.walk(index, |_, _| {});
        let block = &self.blocks[index];
        let successors = [block.next, block.jumps_to].into_iter().flatten();
        successors.fold(false, |changed, next| (self.blocks[next].held.add(&held) && next <= index) | changed)
    }

    /// Gives each instruction of a block to `emit`, with the drops between, and returns what is held at its end.
    fn walk(&self, index: usize, mut emit: impl FnMut(Op, Location)) -> Registers {
        let block = &self.blocks[index];
        let mut held = block.held.clone();
        for register in block.held.without(&block.live) {
            held.set(register, false);
            emit(Op::Drop { register }, self.code[block.ops.start].location);
        }
        for at in block.ops.clone() {
            let instruction = &self.code[at];
            emit(instruction.op, instruction.location);
            step_forward(instruction, &mut held);
            // What dies at a jump is dropped where each path goes on.
            if at + 1 == block.ops.end && (block.next.is_none() || block.jumps_to.is_some()) {
                break;
            }
            for &register in &self.dying[at] {
                if held.has(register) {
                    held.set(register, false);
                    emit(Op::Drop { register }, instruction.location);
                }
            }
        }
        held
    }

    fn into_ops(self) -> Vec<(Op, Location)> {
        let mut ops = Vec::with_capacity(self.code.len());
        let mut moved = vec![0; self.code.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            moved[block.ops.start] = ops.len() as Target;
            self.walk(index, |op, location| ops.push((op, location)));
        }
        ops.iter_mut().for_each(|(op, _)| op.retarget(|target| moved[target as usize]));
        ops
    }
}

/// Turns what is live after an instruction into what is live before it, and marks its last uses.
fn step_back(op: &mut Op, live: &mut Registers, reads: &mut Vec<V>, dying: &mut Vec<V>) {
    let mut written = None;
    reads.clear();
    op.operands(&mut |operand| match operand {
        Operand::Out(register) => written = Some(*register),
        Operand::Ref(register) => reads.push(*register),
        Operand::Give(give) => reads.push(give.register),
        Operand::Place(place) => reads.push(place.root),
        Operand::Args(args) => reads.extend(args.registers()),
        _ => {}
    });
    dying.clear();
    dying.extend(reads.iter().chain(&written).filter(|register| !live.has(**register)));
    written.into_iter().for_each(|register| live.set(register, false));
    op.operands(&mut |operand| {
        if let Operand::Give(give) = operand {
            let uses = reads.iter().filter(|read| **read == give.register).count();
            give.last = uses == 1 && !live.has(give.register);
        }
    });
    reads.iter().for_each(|register| live.set(*register, true));
}

fn step_forward(instruction: &Instruction, held: &mut Registers) {
    let mut op = instruction.op;
    // A literal is shared with the program in any case, and a character is stored inline.
    let plain = instruction.plain
        || matches!(op, Op::Literal { .. } | Op::Box { .. } | Op::Char { .. } | Op::NextChar { .. });
    let mut written = None;
    op.operands(&mut |operand| match operand {
        Operand::Out(register) => written = Some((*register, !plain)),
        Operand::Bound(register) if !plain => written = Some((*register, true)),
        Operand::Give(give) if give.last => held.set(give.register, false),
        Operand::Args(args) => args.registers().for_each(|register| held.set(register, false)),
        _ => {}
    });
    match op {
        Op::Extend { container, .. } => held.set(container.root, true),
        Op::Unbox { src, .. } => held.set(src, false),
        _ => written.into_iter().for_each(|(register, holds)| held.set(register, holds)),
    }
}

/// A set of value registers.
#[derive(Clone, Default)]
struct Registers(Vec<u64>);

impl Registers {
    fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    fn has(&self, register: V) -> bool {
        self.word(usize::from(register.0 / 64)) >> (register.0 % 64) & 1 == 1
    }

    fn set(&mut self, register: V, member: bool) {
        if self.has(register) != member {
            let index = usize::from(register.0 / 64);
            self.0.resize(self.0.len().max(index + 1), 0);
            self.0[index] ^= 1 << (register.0 % 64);
        }
    }

    /// Says whether any member was new.
    fn add(&mut self, other: &Registers) -> bool {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).fold(false, |grew, (word, more)| {
            let before = std::mem::replace(word, *word | more);
            grew | (before != *word)
        })
    }

    fn without(&self, other: &Registers) -> impl Iterator<Item = V> {
        let words = self.0.iter().enumerate().map(|(index, word)| (index, word & !other.word(index)));
        words.filter(|(_, word)| *word != 0).flat_map(|(index, word)| {
            (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| V(index as u16 * 64 + bit))
        })
    }
}
