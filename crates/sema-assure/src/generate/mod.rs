//! Values that meet their contracts.
//!
//! A value is drawn within the rules that are data (`limits`, `numbers`, `text`), its parts first. It is then
//! normalized, and moved until its other predicates and its invariants hold (`solve`).

mod breaking;
mod draw;
mod gaps;
mod limits;
pub mod numbers;
mod solve;
mod text;
mod vocabulary;

use fastrand::Rng;
use sema_bytecode::Program;
use sema_schema::{HookId, Test, Type, Verdict};
use sema_value::Value;
use sema_vm::{Vm, VmHooks};
use sema_wire::Hooks;

use self::gaps::Tallies;
use self::limits::Limits;
pub use self::vocabulary::Vocabulary;
use crate::parts::{Slot, parts, rebuilt};

/// How often one slot is drawn afresh.
const DRAWS: usize = 12;
/// How often the predicates of one draw are gone through.
const PASSES: usize = 8;
/// How many moves one whole value may take. Without it, contracts within contracts would multiply their tries.
const FUEL: u32 = 20_000;

pub struct Generator<'p> {
    pub rng: Rng,
    pub hooks: VmHooks<'p>,
    program: &'p Program,
    vocabulary: &'p Vocabulary,
    patterns: text::Patterns,
    tallies: Tallies<'p>,
    /// Whether edge values and awkward text are drawn.
    is_wild: bool,
    depth: usize,
    /// How many more parts the value may get before the rest is kept as small as it can be.
    room: usize,
    fuel: u32,
    /// The last rule that did not hold.
    obstacle: &'p str,
}

impl<'p> Generator<'p> {
    pub fn new(vm: &'p Vm, vocabulary: &'p Vocabulary, seed: u64) -> Generator<'p> {
        Generator {
            rng: Rng::with_seed(seed),
            hooks: vm.hooks(),
            program: vm.program(),
            vocabulary,
            patterns: text::Patterns::default(),
            tallies: Tallies::default(),
            is_wild: false,
            depth: 0,
            room: 0,
            fuel: 0,
            obstacle: "",
        }
    }

    /// Any value that may stand in the slot, edge values among them.
    pub fn any(&mut self, slot: Slot<'p>) -> Option<Value> {
        let is_wild = self.rng.bool();
        self.begin(is_wild);
        self.value(slot)
    }

    /// A value of the kind that a model would write.
    pub fn ordinary(&mut self, slot: Slot<'p>) -> Option<Value> {
        self.begin(false);
        self.value(slot)
    }

    /// The value with one part replaced, and with whatever depends on that part mended.
    pub fn edited(&mut self, slot: Slot<'p>, value: &Value, steps: &[usize], new: Value) -> Option<Value> {
        self.begin(false);
        let edited = self.put(slot, value, steps, new)?;
        self.solve(slot, edited)
    }

    fn begin(&mut self, is_wild: bool) {
        (self.is_wild, self.depth, self.fuel) = (is_wild, 0, FUEL);
        self.room = self.pick(&[12, 40, 40, 100]);
    }

    fn spend(&mut self) -> Option<()> {
        self.fuel = self.fuel.checked_sub(1)?;
        Some(())
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Whether a type that holds itself has to come to an end here.
    fn is_cramped(&self) -> bool {
        self.room == 0 || self.depth > 10
    }

    fn value(&mut self, slot: Slot<'p>) -> Option<Value> {
        if !slot.is_optional() {
            return self.present(slot);
        }
        let is_absent = self.one_in(4) || self.is_cramped() && !self.vocabulary.is_scalar(slot.ty);
        if is_absent { None } else { self.present(slot) }.or_else(|| Some(self.absent(slot)))
    }

    /// `None` or, where one `Option` holds another, as often `Some(None)`.
    fn absent(&mut self, slot: Slot<'p>) -> Value {
        match slot.types.base(slot.ty) {
            Type::Option(inner) if slot.of_type(*inner).is_optional() && self.rng.bool() => {
                Value::some(self.absent(slot.of_type(*inner)))
            }
            _ => Value::NONE,
        }
    }

    /// A value other than `None`.
    fn present(&mut self, slot: Slot<'p>) -> Option<Value> {
        if self.tallies.is_hopeless(slot) {
            return None;
        }
        let (limits, was_wild, room) = (Limits::of(slot), self.is_wild, self.room.saturating_sub(1));
        let (mut found, mut obstacle) = (None, None);
        for _ in 0..DRAWS {
            self.room = room;
            let Some(drawn) = self.draw(slot, &limits) else { break };
            found = self.admit(slot, drawn);
            obstacle = Some(self.obstacle);
            if found.is_some() || self.spend().is_none() {
                break;
            }
            // Edge values overflow sums and products, so most later draws do without them.
            self.is_wild = was_wild && self.one_in(4);
        }
        self.is_wild = was_wild;
        let found = found.or_else(|| self.sample(slot));
        self.tallies.note(slot, found.is_some(), obstacle);
        found
    }

    /// One of the values that the program itself holds, for a contract that no search can meet.
    fn sample(&mut self, slot: Slot<'p>) -> Option<Value> {
        let mut samples = self.vocabulary.samples(slot, &mut self.hooks);
        self.rng.shuffle(&mut samples);
        let fuel = std::mem::take(&mut self.fuel);
        let found = samples.into_iter().find_map(|sample| self.admit(slot, sample));
        self.fuel = fuel;
        found
    }

    /// Makes a value whose parts meet their contracts meet its own.
    fn admit(&mut self, slot: Slot<'p>, value: Value) -> Option<Value> {
        let value = self.conform(slot, value)?;
        self.solve(slot, value)
    }

    /// Normalizes a value, and holds it to the rules that are data.
    fn conform(&mut self, slot: Slot<'p>, value: Value) -> Option<Value> {
        if value.is_none() {
            return Some(value);
        }
        let value = self.normalized(slot, value).ok()?;
        let mut rules = slot.rules().filter(|rule| !matches!(rule.test, Test::Hook(_)));
        match rules.find(|rule| sema_wire::holds(&rule.test, &value, &mut self.hooks) != Ok(true)) {
            Some(broken) => self.obstacle = &broken.text,
            None => return Some(value),
        }
        None
    }

    /// `Err` is the reason of the normalizer that refuses it.
    pub fn normalized(&mut self, slot: Slot<'p>, value: Value) -> Result<Value, String> {
        slot.own_normalizers().into_iter().try_fold(value, |value, step| {
            self.obstacle = &step.name;
            match self.hooks.call(step.hook, &[value])?.as_result() {
                Some(Ok(normalized)) => Ok(normalized.clone()),
                refusal => Err(refusal.and_then(|it| it.err()?.as_str()).unwrap_or_default().into()),
            }
        })
    }

    fn solve(&mut self, slot: Slot<'p>, mut value: Value) -> Option<Value> {
        if value.is_none() {
            return Some(value);
        }
        for _ in 0..PASSES {
            let mut has_moved = false;
            for (hook, text) in predicates(slot) {
                let verdict = self.hooks.call(hook, std::slice::from_ref(&value));
                if verdict == Ok(Value::Bool(true)) {
                    continue;
                }
                self.obstacle = text;
                // An overflow leaves no gap to measure, so a fresh draw is the quicker way out.
                if verdict.is_err_and(|fault| fault.starts_with("overflow: ")) {
                    return None;
                }
                self.spend()?;
                value = self.pursue(slot, self.program.goals[hook.0 as usize].as_ref()?, value);
                (self.obstacle, has_moved) = (text, true);
            }
            if !has_moved {
                return Some(value);
            }
        }
        None
    }

    /// Replaces a part. All that holds it is admitted again, but the predicates of the whole are left to the caller.
    fn put(&mut self, slot: Slot<'p>, value: &Value, steps: &[usize], new: Value) -> Option<Value> {
        let Some((&position, rest)) = steps.split_first() else { return self.conform(slot, new) };
        let mut parts = parts(value);
        let part = parts.get_mut(position)?;
        let inner = slot.part(value, position);
        let changed = self.put(inner, part, rest, new)?;
        *part = self.solve(inner, changed)?;
        self.conform(slot, rebuilt(value, parts))
    }
}

/// The invariants and the rules that only running the program can tell, each with its text.
fn predicates<'p>(slot: Slot<'p>) -> impl Iterator<Item = (HookId, &'p str)> {
    let clauses = if let Type::Struct(declared) = slot.core() { &declared.clauses[..] } else { &[] };
    let invariants = clauses.iter().filter_map(|clause| match clause.verdict {
        Verdict::Predicate(hook) if clause.gates => Some((hook, clause.text.as_str())),
        _ => None,
    });
    invariants.chain(slot.rules().filter_map(|rule| match rule.test {
        Test::Hook(hook) => Some((hook, rule.text.as_str())),
        _ => None,
    }))
}
