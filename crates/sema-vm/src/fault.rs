//! Faults. An operation says only what went wrong, as a [`Trap`]; the fiber adds where.

use std::fmt;

use sema_bytecode::{Location, Program};
use sema_value::Str;

/// What ends a run: a message, and the calls that led to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub message: String,
    /// The innermost call first. The standard library's own calls are left out.
    pub trace: Vec<TraceFrame>,
    /// Whether a function was called outside its `require`, so that its caller is to blame.
    pub is_precondition: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceFrame {
    pub function: Str,
    pub location: Location,
    pub path: Str,
    pub line: usize,
    pub column: usize,
    /// How many calls between this one and the next are not listed.
    pub omitted: usize,
}

/// How many calls a long trace keeps at each of its ends.
const KEPT_CALLS: usize = 10;

impl Fault {
    /// A fault that no Sema code is to blame for.
    pub fn new(message: impl Into<String>) -> Fault {
        Fault { message: message.into(), trace: Vec::new(), is_precondition: false }
    }

    /// Adds outer calls, given as the instructions that they are at, the innermost first.
    pub(crate) fn extend_trace(&mut self, program: &Program, ops: impl Iterator<Item = usize>) {
        let is_users = |op: &usize| {
            program.files.get(program.code.location(*op).file as usize).is_some_and(|file| !file.is_library)
        };
        for op in ops.filter(is_users) {
            let location = program.code.location(op);
            match self.trace.last_mut() {
                // A recursion is listed once.
                Some(last) if last.location == location => last.omitted += 1,
                _ => self.trace.push(TraceFrame {
                    function: program.code.function_at(op).name.clone(),
                    location,
                    path: program.files[location.file as usize].path.clone(),
                    line: 0,
                    column: 0,
                    omitted: 0,
                }),
            }
            if self.trace.len() > 2 * KEPT_CALLS {
                let dropped = self.trace.remove(KEPT_CALLS);
                self.trace[KEPT_CALLS - 1].omitted += dropped.omitted + 1;
            }
        }
        // Counting columns waits until the trace is cut to size.
        for frame in self.trace.iter_mut().filter(|frame| frame.line == 0) {
            (frame.line, frame.column) =
                program.files[frame.location.file as usize].position(frame.location.start);
        }
    }
}

/// The message, and a line for each call.
impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)?;
        self.trace.iter().try_for_each(|frame| write!(out, "\n{frame}"))
    }
}

impl fmt::Display for TraceFrame {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "  in {} at {}:{}:{}", self.function, self.path, self.line, self.column)?;
        match self.omitted {
            0 => Ok(()),
            1 => write!(out, "\n  ... 1 more call"),
            count => write!(out, "\n  ... {count} more calls"),
        }
    }
}

impl std::error::Error for Fault {}

/// A fault's message, one word wide so that results travel in registers.
#[derive(Debug)]
#[expect(clippy::box_collection, reason = "the box is what makes it narrow")]
pub(crate) struct Trap(Box<String>);

impl Trap {
    #[cold]
    #[inline(never)]
    pub(crate) fn new(message: impl fmt::Display) -> Trap {
        Trap(Box::new(message.to_string()))
    }

    /// A value is not of the type that its instruction was compiled for.
    #[cold]
    #[inline(never)]
    pub(crate) fn wrong_type() -> Trap {
        Trap::new("internal error: a value has the wrong type; this is a bug in Sema")
    }
}

impl From<Trap> for String {
    fn from(trap: Trap) -> String {
        *trap.0
    }
}

impl From<String> for Trap {
    #[cold]
    fn from(message: String) -> Trap {
        Trap(Box::new(message))
    }
}
