//! The dispatch loop. What it touches on every instruction (the position and the two register windows) stays in
//! locals, so that it stays in machine registers; whatever is long or rare is a call to another module.

use std::mem;

use sema_bytecode::{Arithmetic, Op};
use sema_value::{Closure, Dict, List, Set, Value};

use crate::access::{self, field, field_mut, item, item_mut, place, place_mut};
use crate::fault::Trap;
use crate::stack::{Frame, MAX_DEPTH, Stack, Window, boxed, grow, overwrite, rebox, share, unbox};
use crate::vm::Vm;
use crate::{numbers, operations};

/// Why the loop stopped.
pub(crate) enum Exit {
    Value(Value),
    Scalar(i64),
    /// The last instruction is a native that the host must answer.
    Host,
    /// The fuel is spent, and the stack can go on with more.
    OutOfFuel,
    Trap(Trap),
}

/// Runs until `tank` jumps and calls are made, or there is another reason to stop. `tank` is not zero.
pub(crate) fn interpret(vm: &Vm, stack: &mut Stack, tank: &mut u32) -> Exit {
    let code = &vm.program().code;
    let (ops, functions) = (code.ops(), code.functions());
    let max_callers = MAX_DEPTH.saturating_sub(stack.outer_depth + 1);
    let mut fuel = *tank;
    let mut pc = stack.current.pc as usize;
    let mut s = Window::new(&mut stack.scalars, stack.current.scalars);
    let mut v = Window::new(&mut stack.values, stack.current.values);

    let exit = 'run: loop {
        macro_rules! attempt {
            ($outcome:expr) => {
                match $outcome {
                    Ok(value) => value,
                    Err(trap) => break 'run Exit::Trap(trap),
                }
            };
        }
        macro_rules! jump {
            ($to:expr) => {{
                pc = $to as usize;
                fuel -= 1;
                if fuel == 0 {
                    break 'run Exit::OutOfFuel;
                }
            }};
        }
        macro_rules! jump_if {
            ($test:expr, $to:expr) => {
                if $test {
                    jump!($to)
                }
            };
        }
        macro_rules! checked {
            ($method:ident, $operation:ident, $a:expr, $b:expr) => {
                match $a.$method($b) {
                    Some(result) => result,
                    None => attempt!(numbers::int(Arithmetic::$operation, $a, $b)),
                }
            };
        }
        macro_rules! read {
            ($place:expr) => {
                attempt!(place(&v, &s, $place))
            };
        }
        macro_rules! change {
            ($place:expr) => {
                attempt!(place_mut(&mut v, &s, $place))
            };
        }
        macro_rules! set {
            ($register:expr, $value:expr) => {{
                let value = $value;
                v.set($register, value);
            }};
        }
        macro_rules! switch_to {
            ($scalars:expr, $values:expr) => {{
                (stack.current.scalars, stack.current.values) = ($scalars, $values);
                s = Window::new(&mut stack.scalars, $scalars);
                v = Window::new(&mut stack.values, $values);
            }};
        }
        macro_rules! call {
            ($function:expr, $result:expr, $scalars:expr, $values:expr, $captured:expr) => {{
                let function = &functions[$function as usize];
                let scalars = stack.current.scalars + u32::from($scalars.0);
                let values = stack.current.values + u32::from($values.start.0);
                if stack.callers.len() >= max_callers {
                    break 'run Exit::Trap(too_deep());
                }
                attempt!(grow(&mut stack.scalars, scalars as usize + function.scalars as usize));
                attempt!(grow(&mut stack.values, values as usize + function.values as usize));
                for (at, value) in $captured.iter().enumerate() {
                    overwrite(
                        &mut stack.values[values as usize + usize::from($values.count) + at],
                        share(value),
                    );
                }
                stack.callers.push(Frame { pc: pc as u32, result: $result, ..stack.current });
                switch_to!(scalars, values);
                jump!(function.entry);
            }};
        }
        macro_rules! call_closure {
            ($closure:expr, $result:expr, $scalars:expr, $values:expr) => {{
                let Value::Closure(closure) = &v[$closure] else { break 'run Exit::Trap(Trap::wrong_type()) };
                let closure = closure.clone();
                call!(closure.function, $result, $scalars, $values, closure.captured)
            }};
        }
        const NOTHING: &[Value] = &[];

        let op = &ops[pc];
        pc += 1;
        match *op {
            Op::Const { dst, bits } => s[dst] = bits,
            Op::Copy { dst, src } => s[dst] = s[src],
            Op::Add { dst, a, b } => s[dst] = checked!(checked_add, Add, s[a], s[b]),
            Op::Sub { dst, a, b } => s[dst] = checked!(checked_sub, Sub, s[a], s[b]),
            Op::Mul { dst, a, b } => s[dst] = checked!(checked_mul, Mul, s[a], s[b]),
            Op::FloorDiv { dst, a, b } if s[b] > 0 => s[dst] = s[a].div_euclid(s[b]),
            Op::FloorDiv { dst, a, b } => s[dst] = attempt!(numbers::int(Arithmetic::FloorDiv, s[a], s[b])),
            Op::Mod { dst, a, b } if s[b] > 0 => s[dst] = s[a].rem_euclid(s[b]),
            Op::Mod { dst, a, b } => s[dst] = attempt!(numbers::int(Arithmetic::Mod, s[a], s[b])),
            Op::AddImm { dst, a, b } => s[dst] = checked!(checked_add, Add, s[a], b),
            Op::MulImm { dst, a, b } => s[dst] = checked!(checked_mul, Mul, s[a], b),
            Op::FloorDivImm { dst, a, b } => s[dst] = s[a].div_euclid(b.max(1)),
            Op::ModImm { dst, a, b } => s[dst] = s[a].rem_euclid(b.max(1)),
            Op::ShiftRightImm { dst, a, b } => s[dst] = s[a].wrapping_shr(b as u32),
            Op::AndImm { dst, a, b } => s[dst] = s[a] & b,
            Op::And { dst, a, b } => s[dst] = s[a] & s[b],
            Op::Or { dst, a, b } => s[dst] = s[a] | s[b],
            Op::Xor { dst, a, b } => s[dst] = s[a] ^ s[b],
            Op::Min { dst, a, b } => s[dst] = s[a].min(s[b]),
            Op::Max { dst, a, b } => s[dst] = s[a].max(s[b]),
            Op::Fit { src, ty } => _ = attempt!(numbers::fit(s[src].into(), ty)),
            Op::FloatAdd { dst, a, b } => s.set_float(dst, s.float(a) + s.float(b)),
            Op::FloatSub { dst, a, b } => s.set_float(dst, s.float(a) - s.float(b)),
            Op::FloatMul { dst, a, b } => s.set_float(dst, s.float(a) * s.float(b)),
            Op::FloatDiv { b, .. } if s.float(b) == 0.0 => break Exit::Trap(numbers::division_by_zero()),
            Op::FloatDiv { dst, a, b } => s.set_float(dst, s.float(a) / s.float(b)),
            Op::FloatAddImm { dst, a, b } => s.set_float(dst, s.float(a) + f64::from_bits(b.0)),
            Op::FloatMulImm { dst, a, b } => s.set_float(dst, s.float(a) * f64::from_bits(b.0)),
            Op::Sqrt { src, .. } if s.float(src) < 0.0 => {
                break Exit::Trap(Trap::new("a negative number has no square root"));
            }
            Op::Sqrt { dst, src } => s.set_float(dst, s.float(src).sqrt()),
            Op::IntToFloat { dst, src } => s.set_float(dst, s[src] as f64),
            Op::Calculate { dst, a, b, operation, ty } => {
                s[dst] = attempt!(numbers::calculate(operation, ty, s[a], s[b]));
            }
            Op::Convert { dst, src, from, to } => s[dst] = attempt!(numbers::convert(s[src], from, to)),

            Op::Jump { to } => jump!(to),
            Op::JumpIf { src, when, to } => jump_if!(s[src] == i64::from(when), to),
            Op::JumpLess { a, b, to } => jump_if!(s[a] < s[b], to),
            Op::JumpLessEq { a, b, to } => jump_if!(s[a] <= s[b], to),
            Op::JumpEq { a, b, to } => jump_if!(s[a] == s[b], to),
            Op::JumpNotEq { a, b, to } => jump_if!(s[a] != s[b], to),
            Op::JumpLessImm { a, b, to } => jump_if!(s[a] < b, to),
            Op::JumpGreaterImm { a, b, to } => jump_if!(s[a] > b, to),
            Op::JumpEqImm { a, b, to } => jump_if!(s[a] == b, to),
            Op::JumpNotEqImm { a, b, to } => jump_if!(s[a] != b, to),
            Op::JumpFloatLess { a, b, when, to } => jump_if!((s.float(a) < s.float(b)) == when, to),
            Op::JumpFloatLessEq { a, b, when, to } => jump_if!((s.float(a) <= s.float(b)) == when, to),
            Op::JumpFloatEq { a, b, when, to } => jump_if!((s.float(a) == s.float(b)) == when, to),
            Op::JumpEqual { a, b, when, to } => jump_if!(operations::equal(read!(a), &v[b]) == when, to),
            Op::JumpOrdered { a, b, comparison, when, to } => {
                jump_if!(operations::ordered(&v[a], &v[b], comparison) == when, to);
            }
            Op::JumpContains { container, item, when, to } => {
                jump_if!(attempt!(operations::contains(read!(container), &v[item])) == when, to);
            }
            Op::JumpTag { src, tag, when, to } => {
                jump_if!((attempt!(access::tag(read!(src))) == u32::from(tag)) == when, to);
            }
            Op::JumpNone { src, when, to } => jump_if!(read!(src).is_none() == when, to),

            Op::NextInt { dst, cursor, end, to } => {
                let next = s[cursor];
                if next < s[end] {
                    (s[cursor], s[dst]) = (next + 1, next);
                    jump!(to);
                }
            }
            Op::NextStep { dst, cursor, end, step, to } => {
                let next = s[cursor];
                if if s[step] > 0 { next < s[end] } else { next > s[end] } {
                    (s[cursor], s[dst]) = (next.saturating_add(s[step]), next);
                    jump!(to);
                }
            }
            Op::NextItem { dst, list, cursor, to } => {
                if let Some(next) = attempt!(access::list(&v[list])).get(s[cursor] as usize) {
                    set!(dst, share(next));
                    s[cursor] += 1;
                    jump!(to);
                }
            }
            Op::NextItemS { dst, list, cursor, to } => {
                if let Some(next) = attempt!(access::list(&v[list])).get(s[cursor] as usize) {
                    s[cursor] += 1;
                    s[dst] = attempt!(unbox(next));
                    jump!(to);
                }
            }
            Op::NextChar { dst, text, cursor, to } => {
                if let Some(next) =
                    operations::character_at(attempt!(access::text(&v[text])), s[cursor] as usize)
                {
                    s[cursor] += next.len() as i64;
                    v.set(dst, Value::Str(next));
                    jump!(to);
                }
            }

            Op::Call { dst, function, scalars, values } => call!(function.0, dst.0, scalars, values, NOTHING),
            Op::CallS { dst, function, scalars, values } => {
                call!(function.0, dst.0, scalars, values, NOTHING)
            }
            Op::CallClosure { dst, closure, scalars, values } => {
                call_closure!(closure, dst.0, scalars, values)
            }
            Op::CallClosureS { dst, closure, scalars, values } => {
                call_closure!(closure, dst.0, scalars, values)
            }
            Op::Native { dst, native, args } => match attempt!(vm.call_native(native, v.args(args))) {
                Some(result) => v.set(dst, result),
                None => break Exit::Host,
            },
            Op::Return { src } => {
                let result = v.give(src);
                let Some(caller) = stack.callers.pop() else { break Exit::Value(result) };
                pc = caller.pc as usize;
                overwrite(&mut stack.values[caller.values as usize + usize::from(caller.result)], result);
                switch_to!(caller.scalars, caller.values);
            }
            Op::ReturnS { src } => {
                let result = s[src];
                let Some(caller) = stack.callers.pop() else { break Exit::Scalar(result) };
                pc = caller.pc as usize;
                stack.scalars[caller.scalars as usize + usize::from(caller.result)] = result;
                switch_to!(caller.scalars, caller.values);
            }
            Op::Fault { message } => break Exit::Trap(Trap::new(attempt!(access::text(&v[message])))),
            Op::Constant { dst, constant, to } => {
                if let Some(value) = vm.constants[constant.0 as usize].get() {
                    v.set(dst, share(value));
                    jump!(to);
                }
            }
            Op::SetConstant { constant, src } => _ = vm.constants[constant.0 as usize].set(v[src].clone()),

            Op::Move { dst, src } => set!(dst, v.give(src)),
            Op::Drop { register } => v.set(register, Value::Unit),
            Op::Literal { dst, literal } => v.set(dst, share(&vm.literals[literal.0 as usize])),
            Op::Box { dst, src, kind } => v.set(dst, boxed(s[src], kind)),
            Op::Unbox { dst, src } => s[dst] = attempt!(unbox(&v[src])),
            Op::Some { dst, src } => set!(dst, Value::some(v.give(src))),
            Op::Unwrap { dst, src } => {
                set!(dst, attempt!(v.give(src).into_option().ok_or_else(Trap::wrong_type)))
            }

            Op::Record { dst, fields } => set!(dst, Value::Record(v.take_args(fields))),
            Op::Variant { dst, tag, fields } => set!(dst, Value::Variant(tag.into(), v.take_args(fields))),
            Op::List { dst, items } => set!(dst, Value::List(List::new(v.take_args(items)))),
            Op::NewDict { dst } => v.set(dst, Value::Dict(Dict::default())),
            Op::NewSet { dst } => v.set(dst, Value::Set(Set::default())),
            Op::Closure { dst, function, captured } => {
                set!(
                    dst,
                    Value::Closure(Closure { function: function.0, captured: v.take_args(captured) }.into())
                );
            }
            Op::Format { dst, template, args } => set!(dst, attempt!(vm.format(template, v.args(args)))),
            Op::Operate { dst, operation, args } => {
                set!(dst, attempt!(operations::operate(&vm.texts, operation, v.args(args))));
            }

            Op::Field { dst, record, slot } => set!(dst, share(attempt!(field(read!(record), slot)))),
            Op::FieldS { dst, record, slot } => {
                s[dst] = attempt!(unbox(attempt!(field(read!(record), slot))))
            }
            Op::Item { dst, container, index } => {
                set!(dst, share(attempt!(item(read!(container), s[index]))))
            }
            Op::ItemS { dst, container, index } => {
                s[dst] = attempt!(unbox(attempt!(item(read!(container), s[index]))));
            }
            Op::Key { dst, container, position } => {
                set!(dst, share(attempt!(access::key(&v[container], s[position]))))
            }
            Op::Char { dst, text, index } => {
                set!(dst, attempt!(operations::character(&vm.texts, read!(text), s[index])));
            }
            Op::Len { dst, container } => {
                s[dst] = match read!(container) {
                    Value::List(items) => items.len(),
                    other => attempt!(operations::length(&vm.texts, other)),
                } as i64;
            }
            Op::Find { dst, dict, key, missing } => match attempt!(access::find(read!(dict), &v[key])) {
                Some(position) => s[dst] = position as i64,
                None => break Exit::Trap(vm.missing_key(missing, &v[key])),
            },
            Op::Lookup { dst, dict, key } => set!(dst, attempt!(access::lookup(read!(dict), &v[key]))),

            Op::TakeField { dst, record, slot } => {
                set!(dst, mem::take(attempt!(field_mut(change!(record), slot))))
            }
            Op::TakeItem { dst, container, index } => {
                set!(dst, mem::take(attempt!(item_mut(change!(container), s[index]))));
            }
            Op::SetField { record, slot, src } => {
                let value = v.give(src);
                overwrite(attempt!(field_mut(change!(record), slot)), value);
            }
            Op::SetFieldS { record, slot, src } => {
                attempt!(rebox(attempt!(field_mut(change!(record), slot)), s[src]))
            }
            Op::SetItem { container, index, src } => {
                let value = v.give(src);
                overwrite(attempt!(item_mut(change!(container), s[index])), value);
            }
            Op::SetItemS { container, index, src } => {
                attempt!(rebox(attempt!(item_mut(change!(container), s[index])), s[src]));
            }
            Op::Push { container, src } => {
                let value = v.give(src);
                attempt!(access::push(change!(container), value));
            }
            Op::PushS { container, src, kind } => {
                attempt!(access::push(change!(container), boxed(s[src], kind)))
            }
            Op::Insert { dict, key, src } => {
                let (key, value) = (v.give(key), v.give(src));
                attempt!(access::insert(change!(dict), key, value));
            }
            Op::Extend { container, src } => {
                let more = v.give(src);
                attempt!(operations::extend(&vm.texts, change!(container), more));
            }
        }
    };
    (stack.current.pc, *tank) = (pc as u32, fuel);
    exit
}

#[cold]
fn too_deep() -> Trap {
    Trap::new(format_args!("the recursion is too deep: more than {MAX_DEPTH} calls are under way"))
}
