//! The dispatch loop. It holds only the instructions, or their common cases, that are a few machine instructions long.
//! Each of the others is a function of its own. An arm that went on after a call would need machine registers that
//! outlast it, and push the loop's own state out of them.

use std::mem;

use sema_bytecode::{Arithmetic, Hop, Op};
use sema_value::{Closure, Dict, List, Set, Value};

use crate::access::{self, field, field_mut, item, item_mut, place, place_mut};
use crate::cursor::{Cursor, Scalars, Values};
use crate::fault::Trap;
use crate::registers::{boxed, overwrite, rebox, unbox, with_copy};
use crate::stack::Stack;
use crate::vm::Vm;
use crate::{builtins, numbers, operations, quick};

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

/// Declares the instructions that run outside the loop. `changes` are run for their effect, and `tests` give
/// whether to jump. The loop's `match` is written here too, since a macro cannot stand for some of its arms.
macro_rules! dispatch {
    (
        $op:ident with $vm:ident, $c:ident as $s:ident, $v:ident, by $attempt:ident, $jump:ident;
        inline { $($inline:tt)* }
        changes { $($change:ident { $($operand:ident),* } => $effect:expr,)* }
        tests { $($test:ident { $($subject:ident),* } => $verdict:expr,)* }
    ) => {
        match *$op {
            $($inline)*
            $(Op::$change { .. } => {
                #[inline(never)]
                #[allow(unused_mut, unused_variables)]
                fn run(op: &Op, mut $s: Scalars, mut $v: Values, $vm: &Vm) -> Result<(), Trap> {
                    if let Op::$change { $($operand),* } = *op {
                        $effect;
                    }
                    Ok(())
                }
                $attempt!(run($op, $c.s.reborrow(), $c.v.reborrow(), $vm));
            })*
            $(Op::$test { to, .. } => {
                #[inline(never)]
                #[allow(unused_mut, unused_variables)]
                fn run(op: &Op, mut $s: Scalars, mut $v: Values, $vm: &Vm, jumps: &mut bool) -> Result<(), Trap> {
                    if let Op::$test { $($subject,)* .. } = *op {
                        *jumps = $verdict;
                    }
                    Ok(())
                }
                let mut jumps = false;
                $attempt!(run($op, $c.s.reborrow(), $c.v.reborrow(), $vm, &mut jumps));
                if jumps {
                    $jump!(to)
                }
            })*
        }
    };
}

/// Works the value out before the window is borrowed to store it.
macro_rules! set {
    ($v:ident[$register:expr], $value:expr) => {{
        let value = $value;
        $v.set($register, value);
    }};
}

/// Stores a copy of a borrowed value.
macro_rules! copy {
    ($v:ident[$register:expr], $source:expr) => {
        with_copy!($source, |copy| $v.set($register, copy))
    };
}

/// Runs until `tank` jumps and calls are made, or there is another reason to stop. `tank` is not zero, and the
/// stack belongs to the VM's program.
pub(crate) fn interpret(vm: &Vm, stack: &mut Stack, tank: &mut u32) -> Exit {
    let code = &vm.program().code;
    let functions = code.functions();
    let mut fuel = *tank;
    let mut c = Cursor::new(code, stack);

    let exit = 'run: loop {
        macro_rules! attempt {
            ($outcome:expr) => {
                match $outcome {
                    Ok(value) => value,
                    Err(trap) => {
                        std::hint::cold_path();
                        break 'run Exit::Trap(trap);
                    }
                }
            };
        }
        macro_rules! spend_fuel {
            () => {{
                fuel -= 1;
                if fuel == 0 {
                    std::hint::cold_path();
                    break 'run Exit::OutOfFuel;
                }
            }};
        }
        macro_rules! jump {
            ($to:expr) => {{
                c.jump($to);
                spend_fuel!();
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
                    None => break 'run Exit::Trap(numbers::overflow(Arithmetic::$operation, $a, $b)),
                }
            };
        }
        macro_rules! part {
            ($place:expr, $hop:expr) => {
                quick::part(&c.v, &c.s, $place, $hop)
            };
        }
        macro_rules! set_part {
            ($place:expr, $hop:expr, $src:expr) => {
                quick::part_mut(&mut c.v, &c.s, $place, $hop)
                    .and_then(|slot| quick::set_number(slot, c.s[$src]))
                    .is_some()
            };
        }
        macro_rules! call {
            ($function:expr, $result:expr, $scalars:expr, $values:expr) => {
                if attempt!(c.call(&functions[$function.0 as usize], $scalars, $values.start, $result)) {
                    spend_fuel!();
                }
            };
        }
        macro_rules! call_closure {
            ($closure:expr, $result:expr, $scalars:expr, $values:expr) => {{
                let Value::Closure(closure) = &c.v[$closure] else {
                    break 'run Exit::Trap(Trap::wrong_type());
                };
                let function = &functions[closure.function as usize];
                let capturing = (!closure.captured.is_empty()).then(|| closure.clone());
                if attempt!(c.call(function, $scalars, $values.start, $result)) {
                    if let Some(closure) = capturing {
                        c.deliver_captured($values.count, closure);
                    }
                    spend_fuel!();
                }
            }};
        }

        let op = c.fetch();
        dispatch! {
            op with vm, c as s, v, by attempt, jump;
            inline {
                Op::Const { dst, bits } => c.s[dst] = bits,
                Op::Copy { dst, src } => c.s[dst] = c.s[src],
                Op::Add { dst, a, b } => c.s[dst] = checked!(checked_add, Add, c.s[a], c.s[b]),
                Op::Sub { dst, a, b } => c.s[dst] = checked!(checked_sub, Sub, c.s[a], c.s[b]),
                Op::Mul { dst, a, b } => c.s[dst] = checked!(checked_mul, Mul, c.s[a], c.s[b]),
                Op::FloorDiv { dst, a, b } => c.s[dst] = attempt!(numbers::quotient(c.s[a], c.s[b])),
                Op::Mod { dst, a, b } => c.s[dst] = attempt!(numbers::remainder(c.s[a], c.s[b])),
                Op::ShiftLeft { dst, a, b } => c.s[dst] = attempt!(numbers::shifted_left(c.s[a], c.s[b])),
                Op::ShiftRight { dst, a, b } => c.s[dst] = attempt!(numbers::shifted_right(c.s[a], c.s[b])),
                Op::AddImm { dst, a, b } => c.s[dst] = checked!(checked_add, Add, c.s[a], b),
                Op::MulImm { dst, a, b } => c.s[dst] = checked!(checked_mul, Mul, c.s[a], b),
                Op::FloorDivImm { dst, a, b } => c.s[dst] = attempt!(numbers::quotient(c.s[a], b)),
                Op::ModImm { dst, a, b } => c.s[dst] = attempt!(numbers::remainder(c.s[a], b)),
                Op::ShiftRightImm { dst, a, b } => c.s[dst] = c.s[a].wrapping_shr(b as u32),
                Op::AndImm { dst, a, b } => c.s[dst] = c.s[a] & b,
                Op::And { dst, a, b } => c.s[dst] = c.s[a] & c.s[b],
                Op::Or { dst, a, b } => c.s[dst] = c.s[a] | c.s[b],
                Op::Xor { dst, a, b } => c.s[dst] = c.s[a] ^ c.s[b],
                Op::Min { dst, a, b } => c.s[dst] = c.s[a].min(c.s[b]),
                Op::Max { dst, a, b } => c.s[dst] = c.s[a].max(c.s[b]),
                Op::Fit { src, ty } => attempt!(numbers::check_narrow(c.s[src], ty)),
                Op::FloatAdd { dst, a, b } => c.s.set_float(dst, c.s.float(a) + c.s.float(b)),
                Op::FloatSub { dst, a, b } => c.s.set_float(dst, c.s.float(a) - c.s.float(b)),
                Op::FloatMul { dst, a, b } => c.s.set_float(dst, c.s.float(a) * c.s.float(b)),
                Op::FloatDiv { b, .. } if c.s.float(b) == 0.0 => break Exit::Trap(numbers::division_by_zero()),
                Op::FloatDiv { dst, a, b } => c.s.set_float(dst, c.s.float(a) / c.s.float(b)),
                Op::FloatAddImm { dst, a, b } => c.s.set_float(dst, c.s.float(a) + f64::from_bits(b.0)),
                Op::FloatMulImm { dst, a, b } => c.s.set_float(dst, c.s.float(a) * f64::from_bits(b.0)),
                Op::FloatMulAdd { dst, a, b, addend } => {
                    c.s.set_float(dst, c.s.float(a) * c.s.float(b) + c.s.float(addend));
                }
                Op::Sqrt { src, .. } if c.s.float(src) < 0.0 => {
                    break Exit::Trap(Trap::new("a negative number has no square root"));
                }
                Op::Sqrt { dst, src } => c.s.set_float(dst, c.s.float(src).sqrt()),
                Op::IntToFloat { dst, src } => c.s.set_float(dst, c.s[src] as f64),

                Op::Jump { to } => jump!(to),
                Op::JumpIf { src, when, to } => jump_if!(c.s[src] == i64::from(when), to),
                Op::JumpLess { a, b, to } => jump_if!(c.s[a] < c.s[b], to),
                Op::JumpLessEq { a, b, to } => jump_if!(c.s[a] <= c.s[b], to),
                Op::JumpEq { a, b, to } => jump_if!(c.s[a] == c.s[b], to),
                Op::JumpNotEq { a, b, to } => jump_if!(c.s[a] != c.s[b], to),
                Op::JumpLessImm { a, b, to } => jump_if!(c.s[a] < b, to),
                Op::JumpGreaterImm { a, b, to } => jump_if!(c.s[a] > b, to),
                Op::JumpEqImm { a, b, to } => jump_if!(c.s[a] == b, to),
                Op::JumpNotEqImm { a, b, to } => jump_if!(c.s[a] != b, to),
                Op::JumpFloatLess { a, b, when, to } => jump_if!((c.s.float(a) < c.s.float(b)) == when, to),
                Op::JumpFloatLessEq { a, b, when, to } => jump_if!((c.s.float(a) <= c.s.float(b)) == when, to),
                Op::JumpFloatEq { a, b, when, to } => jump_if!((c.s.float(a) == c.s.float(b)) == when, to),
                Op::JumpFloatLessImm { a, b, when, to } => jump_if!((c.s.float(a) < f64::from_bits(b.0)) == when, to),
                Op::JumpFloatGreaterImm { a, b, when, to } => {
                    jump_if!((c.s.float(a) > f64::from_bits(b.0)) == when, to);
                }
                Op::JumpTag { src, tag, when, to }
                    if let Some(Value::Tag(own) | Value::Variant(own, _)) = part!(src, Hop::Here) =>
                {
                    jump_if!((*own == u32::from(tag)) == when, to);
                }
                Op::JumpNone { src, when, to } if let Some(option) = part!(src, Hop::Here) => {
                    jump_if!(option.is_none() == when, to);
                }

                Op::NextInt { dst, cursor, end, to } => {
                    let next = c.s[cursor];
                    if next < c.s[end] {
                        (c.s[cursor], c.s[dst]) = (next + 1, next);
                        jump!(to);
                    }
                }
                Op::NextStep { dst, cursor, end, step, to } => {
                    let next = c.s[cursor];
                    if if c.s[step] > 0 { next < c.s[end] } else { next > c.s[end] } {
                        (c.s[cursor], c.s[dst]) = (next.saturating_add(c.s[step]), next);
                        jump!(to);
                    }
                }
                Op::NextItemS { dst, list, cursor, to }
                    if let Some(next) = part!(list.into(), Hop::Item(cursor)).and_then(quick::number) =>
                {
                    c.s[cursor] += 1;
                    c.s[dst] = next;
                    jump!(to);
                }

                Op::Call { dst, function, scalars, values } => call!(function, dst.0, scalars, values),
                Op::CallS { dst, function, scalars, values } => call!(function, dst.0, scalars, values),
                Op::CallClosure { dst, closure, scalars, values } => call_closure!(closure, dst.0, scalars, values),
                Op::CallClosureS { dst, closure, scalars, values } => call_closure!(closure, dst.0, scalars, values),
                Op::Native { native, .. } if vm.needs_host(native) => break Exit::Host,
                Op::Return { src } => {
                    let result = c.v.give(src);
                    let Some(register) = c.leave() else { break Exit::Value(result) };
                    c.deliver_value(register, result);
                }
                Op::ReturnS { src } => {
                    let result = c.s[src];
                    let Some(register) = c.leave() else { break Exit::Scalar(result) };
                    c.deliver_scalar(register, result);
                }

                Op::Drop { register } => c.v.clear(register),
                Op::Box { dst, src, kind } if c.v[dst].owns_nothing() => c.v.set_scalar(dst, c.s[src], kind),
                Op::Unbox { dst, src } if let Some(bits) = quick::number(&c.v[src]) => c.s[dst] = bits,
                Op::FieldS { dst, record, slot }
                    if let Some(bits) = part!(record, Hop::Field(slot)).and_then(quick::number) =>
                {
                    c.s[dst] = bits;
                }
                Op::ItemS { dst, container, index }
                    if let Some(bits) = part!(container, Hop::Item(index)).and_then(quick::number) =>
                {
                    c.s[dst] = bits;
                }
                Op::Len { dst, container } if let Some(Value::List(items)) = part!(container, Hop::Here) => {
                    c.s[dst] = items.len() as i64;
                }
                Op::SetFieldS { record, slot, src } if set_part!(record, Hop::Field(slot), src) => {}
                Op::SetItemS { container, index, src } if set_part!(container, Hop::Item(index), src) => {}
            }
            changes {
                Calculate { dst, a, b, operation, ty } => s[dst] = numbers::calculate(operation, ty, s[a], s[b])?,
                Convert { dst, src, from, to } => s[dst] = numbers::convert(s[src], from, to)?,
                Apply { dst, src, function } => s.set_float(dst, builtins::apply(function, s.float(src))?),
                Native { dst, native, args } => vm.call_builtin(native, &mut v, args, dst)?,
                Fault { message } => Err(Trap::new(access::text(&v[message])?))?,
                Refuse { message } => Err(Trap::new(access::text(&v[message])?))?,
                SetConstant { constant, src } => _ = vm.constants[constant.0 as usize].set(v[src].clone()),

                Move { dst, src } => {
                    if src.last { set!(v[dst], v.give(src)) } else { copy!(v[dst], &v[src.register]) }
                },
                Literal { dst, literal } => copy!(v[dst], &vm.literals[literal.0 as usize]),
                Box { dst, src, kind } => v.set_scalar(dst, s[src], kind),
                Unbox { dst, src } => s[dst] = unbox(&v[src])?,
                Some { dst, src } => set!(v[dst], Value::some(v.give(src))),
                Unwrap { dst, src } => set!(v[dst], v.give(src).into_option().ok_or_else(Trap::wrong_type)?),

                Record { dst, fields } => set!(v[dst], Value::Record(v.take_args(fields))),
                Variant { dst, tag, fields } => set!(v[dst], Value::Variant(tag.into(), v.take_args(fields))),
                List { dst, items } => set!(v[dst], Value::List(List::new(v.take_args(items)))),
                NewDict { dst } => v.set(dst, Value::Dict(Dict::default())),
                NewSet { dst } => v.set(dst, Value::Set(Set::default())),
                Closure { dst, function, captured } => {
                    let closure = Closure { function: function.0, captured: v.take_args(captured) };
                    v.set(dst, Value::Closure(closure.into()));
                },
                Format { dst, template, args } => set!(v[dst], vm.format(template, v.args(args))?),
                Operate { dst, operation, args } => {
                    set!(v[dst], operations::operate(&vm.texts, operation, v.args(args))?);
                },

                Field { dst, record, slot } => copy!(v[dst], field(place(&v, &s, record)?, slot)?),
                FieldS { dst, record, slot } => s[dst] = unbox(field(place(&v, &s, record)?, slot)?)?,
                ItemS { dst, container, index } => s[dst] = unbox(item(place(&v, &s, container)?, s[index])?)?,
                Item { dst, container, index } => copy!(v[dst], item(place(&v, &s, container)?, s[index])?),
                Key { dst, container, position } => copy!(v[dst], access::key(&v[container], s[position])?),
                Char { dst, text, index } => {
                    set!(v[dst], operations::character(&vm.texts, place(&v, &s, text)?, s[index])?);
                },
                Len { dst, container } => s[dst] = operations::length(&vm.texts, place(&v, &s, container)?)? as i64,
                Find { dst, dict, key, missing } => {
                    let position = access::find(place(&v, &s, dict)?, &v[key])?;
                    s[dst] = position.ok_or_else(|| vm.missing_key(missing, &v[key]))? as i64;
                },
                Lookup { dst, dict, key } => match access::lookup(place(&v, &s, dict)?, &v[key])? {
                    None => v.set(dst, Value::NONE),
                    Some(inner @ Value::Nothing(_)) => set!(v[dst], Value::some(inner.clone())),
                    Some(found) => copy!(v[dst], found),
                },

                TakeField { dst, record, slot } => {
                    set!(v[dst], mem::take(field_mut(place_mut(&mut v, &s, record)?, slot)?));
                },
                TakeItem { dst, container, index } => {
                    set!(v[dst], mem::take(item_mut(place_mut(&mut v, &s, container)?, s[index])?));
                },
                SetField { record, slot, src } => {
                    let value = v.give(src);
                    overwrite(field_mut(place_mut(&mut v, &s, record)?, slot)?, value);
                },
                SetItem { container, index, src } => {
                    let value = v.give(src);
                    overwrite(item_mut(place_mut(&mut v, &s, container)?, s[index])?, value);
                },
                SetFieldS { record, slot, src } => rebox(field_mut(place_mut(&mut v, &s, record)?, slot)?, s[src])?,
                SetItemS { container, index, src } => {
                    rebox(item_mut(place_mut(&mut v, &s, container)?, s[index])?, s[src])?;
                },
                Push { container, src } => {
                    let value = v.give(src);
                    access::push(place_mut(&mut v, &s, container)?, || value)?;
                },
                PushS { container, src, kind } => {
                    access::push(place_mut(&mut v, &s, container)?, || boxed(s[src], kind))?;
                },
                Insert { dict, key, src } => {
                    let (key, value) = (v.give(key), v.give(src));
                    access::insert(place_mut(&mut v, &s, dict)?, key, value)?;
                },
                Extend { container, src } => {
                    let more = v.give(src);
                    operations::extend(&vm.texts, place_mut(&mut v, &s, container)?, more)?;
                },
            }
            tests {
                JumpTag { src, tag, when } => (access::tag(place(&v, &s, src)?)? == u32::from(tag)) == when,
                JumpNone { src, when } => place(&v, &s, src)?.is_none() == when,
                JumpEqual { a, b, when } => (*place(&v, &s, a)? == v[b]) == when,
                JumpLiteral { a, b, when } => (v[a] == vm.literals[b.0 as usize]) == when,
                JumpOrdered { a, b, comparison, when } => operations::ordered(&v[a], &v[b], comparison) == when,
                JumpContains { container, item, when } => {
                    operations::contains(place(&v, &s, container)?, &v[item])? == when
                },
                NextItem { dst, list, cursor } => {
                    let Some(next) = access::list(&v[list])?.get(s[cursor] as usize) else { return Ok(()) };
                    copy!(v[dst], next);
                    s[cursor] += 1;
                    true
                },
                NextItemS { dst, list, cursor } => {
                    let Some(next) = access::list(&v[list])?.get(s[cursor] as usize) else { return Ok(()) };
                    s[cursor] += 1;
                    s[dst] = unbox(next)?;
                    true
                },
                NextChar { dst, text, cursor } => {
                    let next = operations::character_at(access::text(&v[text])?, s[cursor] as usize);
                    let Some(next) = next else { return Ok(()) };
                    s[cursor] += next.len() as i64;
                    v.set(dst, Value::Str(next));
                    true
                },
                Constant { dst, constant } => {
                    let Some(value) = vm.constants[constant.0 as usize].get() else { return Ok(()) };
                    copy!(v[dst], value);
                    true
                },
            }
        }
    };
    c.save();
    *tank = fuel;
    exit
}
