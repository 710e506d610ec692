//! A program made ready to run on one thread, with what all of its fibers share.

use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use sema_bytecode::{Args, FunctionId, Literal, NativeCall, NativeId, Piece, Program, TemplateId, V};
use sema_schema::{Type, TypeId, Types, Verdict};
use sema_value::Value;

use crate::builtins::{self, Builtin, Patterns};
use crate::cursor::Values;
use crate::fault::Trap;
use crate::hooks::HookState;
use crate::operations::check_bytes;
use crate::text_index::TextIndex;
use crate::{Context, Fiber};

/// Takes a level and a message.
pub type Log = Box<dyn Fn(&str, &str)>;

#[derive(Default)]
pub struct Settings {
    /// Whether a failed `parse` is a fault.
    pub strict: bool,
    /// Once it is set, from any thread, every fiber and hook faults within a few milliseconds.
    pub stop: Arc<AtomicBool>,
    /// Gets what hooks log, since they cannot suspend. A fiber logs with a request.
    pub log: Option<Log>,
}

pub struct Vm {
    program: Arc<Program>,
    /// `None` for a native that the host answers.
    builtins: Vec<Option<Builtin>>,
    /// Where an f-string is put together.
    scratch: RefCell<String>,
    pub(crate) literals: Vec<Value>,
    pub(crate) constants: Vec<OnceCell<Value>>,
    pub(crate) settings: Settings,
    pub(crate) texts: TextIndex,
    pub(crate) patterns: RefCell<Patterns>,
    pub(crate) hook_state: HookState,
}

impl Vm {
    pub fn new(program: Arc<Program>, settings: Settings) -> Vm {
        Vm {
            builtins: program.natives.iter().map(|native| builtin(&program.types, native)).collect(),
            scratch: RefCell::default(),
            literals: program.literals.iter().map(literal_value).collect(),
            constants: vec![OnceCell::new(); program.constant_count as usize],
            settings,
            texts: TextIndex::default(),
            patterns: RefCell::default(),
            hook_state: HookState::default(),
            program,
        }
    }

    #[inline]
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    #[inline]
    pub fn types(&self) -> &Types {
        &self.program.types
    }

    /// A fiber that will call the function. The arguments are of its parameters' types, and meet their contracts.
    pub fn start(&self, function: FunctionId, args: Vec<Value>) -> Fiber {
        let mut fiber = Fiber::default();
        fiber.enter(self, function, args);
        fiber
    }

    /// A fiber that will call a function value.
    pub fn start_closure(&self, closure: &Value, mut args: Vec<Value>) -> Fiber {
        let Value::Closure(closure) = closure else { return Fiber::broken(Trap::wrong_type()) };
        args.extend_from_slice(&closure.captured);
        self.start(FunctionId(closure.function), args)
    }

    #[inline]
    pub(crate) fn needs_host(&self, id: NativeId) -> bool {
        self.builtins[id.0 as usize].is_none()
    }

    /// Runs a builtin, empties its arguments, and stores its result.
    #[inline(always)]
    pub(crate) fn call_builtin(&self, id: NativeId, v: &mut Values, args: Args, dst: V) -> Result<(), Trap> {
        let builtin = self.builtins[id.0 as usize].ok_or_else(Trap::wrong_type)?;
        let native = &self.program.natives[id.0 as usize];
        let mut context =
            Context { types: self.types(), type_args: &native.type_args, result: native.result, vm: self };
        let outcome = builtin(&mut context, v.args(args));
        args.registers().skip(usize::from(native.mutates)).for_each(|arg| v.clear(arg));
        // A result that was just written in parts stalls the processor if it is read whole.
        match outcome {
            Ok(Value::Unit) => v.set(dst, Value::Unit),
            Ok(Value::Bool(flag)) => v.set(dst, Value::Bool(flag)),
            Ok(Value::Int(number)) => v.set(dst, Value::Int(number)),
            Ok(Value::Float(number)) => v.set(dst, Value::Float(number)),
            Ok(Value::Str(text)) => v.set(dst, Value::Str(text)),
            Ok(result) => v.set(dst, result),
            Err(message) => return Err(message.into()),
        }
        Ok(())
    }

    /// Fills in a template and empties its arguments.
    #[inline(never)]
    pub(crate) fn format(&self, template: TemplateId, args: &mut [Value]) -> Result<Value, Trap> {
        let mut out = self.scratch.borrow_mut();
        out.clear();
        let mut args = args.iter_mut().map(mem::take);
        let mut next = || args.next().ok_or_else(Trap::wrong_type);
        for piece in &self.program.templates[template.0 as usize] {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Shown(ty, None) => match next()? {
                    // `Some(x)` is `x` itself, so the value alone does not tell.
                    Value::Str(text) if matches!(self.types()[*ty], Type::Str) => out.push_str(&text),
                    Value::Int(number) if matches!(self.types()[*ty], Type::Int(_)) => {
                        out.push_str(itoa::Buffer::new().format(number));
                    }
                    other => builtins::show(self.types(), *ty, &other, &mut out),
                },
                Piece::Shown(ty, Some(spec)) => {
                    builtins::format(self.types(), *ty, &next()?, spec, &mut out)?
                }
                Piece::Quoted(ty) => out.push_str(&builtins::quoted(self.types(), *ty, &next()?)),
            }
            check_bytes(out.len())?;
        }
        Ok(Value::str(out.as_str()))
    }

    #[cold]
    pub(crate) fn missing_key(&self, template: TemplateId, key: &Value) -> Trap {
        match self.format(template, &mut [key.clone()]) {
            Ok(message) => Trap::new(message.as_str().unwrap_or_default()),
            Err(trap) => trap,
        }
    }
}

fn literal_value(literal: &Literal) -> Value {
    match literal {
        Literal::Nothing => Value::NONE,
        Literal::Tag(tag) => Value::Tag(*tag),
        Literal::Str(text) => Value::Str(text.clone()),
        Literal::Decimal(number) => Value::Decimal(*number),
        Literal::Duration(span) => Value::Duration(*span),
    }
}

fn builtin(types: &Types, native: &NativeCall) -> Option<Builtin> {
    let needs_judge = native.name == "parse" && native.type_args.iter().any(|ty| is_judged(types, *ty));
    builtins::lookup(&native.name).filter(|_| !needs_judge)
}

/// Whether the type holds a `semantics` clause, at any depth.
fn is_judged(types: &Types, root: TypeId) -> bool {
    let (mut seen, mut waiting) = (HashSet::new(), vec![root]);
    while let Some(ty) = waiting.pop() {
        if !seen.insert(ty) {
            continue;
        }
        match types.base(ty) {
            Type::Option(inner) | Type::List(inner) | Type::Set(inner) => waiting.push(*inner),
            Type::Dict(key, value) => waiting.extend([key, value]),
            Type::Tuple(items) => waiting.extend(items),
            Type::Struct(def)
                if def.clauses.iter().any(|clause| matches!(clause.verdict, Verdict::Judged(_))) =>
            {
                return true;
            }
            Type::Struct(def) => waiting.extend(def.fields.iter().map(|field| field.ty)),
            Type::Enum(def) => {
                waiting.extend(def.variants.iter().flat_map(|it| &it.fields).map(|field| field.ty))
            }
            _ => {}
        }
    }
    false
}
