//! A compiled program: its code, the tables that the code refers to, and the ways into it.

use std::sync::{Arc, OnceLock};

use ecow::EcoString;
use sema_schema::{Site, TypeId, Types};
use sema_value::{Decimal, Duration};

use crate::{Code, FunctionId, Goal, Location};

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub code: Code,
    pub types: Types,
    /// The function behind each `HookId`.
    pub hooks: Vec<FunctionId>,
    /// Every `simulate def` that can be reached. `_simulate` is given a position in this list.
    pub sites: Vec<Site>,
    /// In the order in which they run.
    pub handlers: Vec<Handler>,
    /// The entry file's top-level statements or, where it has none, its `main`.
    pub entry: Option<Export>,
    /// The entry file's public functions that are not generic, `main` among them.
    pub exports: Vec<Export>,
    /// The entry file's structs, enums and aliases that are not generic.
    pub named_types: Vec<(EcoString, TypeId)>,
    /// Each takes nothing, gives `None`, and fails by a fault.
    pub tests: Vec<Export>,
    /// Each gives a `bool`. A struct's law takes the struct.
    pub laws: Vec<Export>,
    /// Beside tests: for each `HookId`, how a generated value can be made to pass it, if it is a predicate.
    pub goals: Vec<Option<Goal>>,
    pub files: Vec<SourceFile>,
    pub literals: Vec<Literal>,
    pub natives: Vec<NativeCall>,
    pub templates: Vec<Template>,
    pub constant_count: u32,
}

/// An `on` block. Its function takes the event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub event: TypeId,
    pub function: FunctionId,
}

/// A function that the host may call.
#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    pub name: EcoString,
    pub doc: Option<EcoString>,
    pub function: FunctionId,
    /// Where its name stands.
    pub location: Location,
    /// A `simulate def` has no `by` here: it asks the model that it declares.
    pub parameters: Vec<ExportParameter>,
    pub result: TypeId,
    /// For a `simulate def`, its position in [`Program::sites`].
    pub site: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ExportParameter {
    pub name: EcoString,
    pub ty: TypeId,
    /// Takes nothing, and gives the default.
    pub default: Option<FunctionId>,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub path: EcoString,
    pub text: Arc<str>,
    /// Whether it is part of the standard library, whose frames a stack trace leaves out.
    pub is_library: bool,
    /// Where each line after the first starts.
    line_starts: OnceLock<Vec<usize>>,
}

/// A value that the compiler wrote down.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    /// `Option`'s `None`.
    Nothing,
    /// A variant with no fields.
    Tag(u32),
    Str(EcoString),
    Decimal(Decimal),
    Duration(Duration),
}

/// A `native def`, with the types that it is called at.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NativeCall {
    /// Such as `len`, `list.append` or `std.fs.read_text`.
    pub name: EcoString,
    pub type_args: Vec<TypeId>,
    pub result: TypeId,
    /// Whether it takes `mut self`, which stays in the first argument's register.
    pub mutates: bool,
}

/// The parts of an f-string. Each part that is not text shows the next argument.
pub type Template = Vec<Piece>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Text(EcoString),
    /// As `str(x)` shows it, or by a format specification.
    Shown(TypeId, Option<EcoString>),
    /// As a fault's message shows it: with quotes around a string, and cut short if it is long.
    Quoted(TypeId),
}

impl Program {
    pub fn export(&self, name: &str) -> Option<&Export> {
        self.exports.iter().find(|export| export.name == name)
    }
}

impl SourceFile {
    pub fn new(path: EcoString, text: Arc<str>, is_library: bool) -> SourceFile {
        SourceFile { path, text, is_library, line_starts: OnceLock::new() }
    }

    /// The line and the column of a byte, both from 1; columns count characters.
    pub fn position(&self, offset: u32) -> (usize, usize) {
        let starts =
            self.line_starts.get_or_init(|| self.text.match_indices('\n').map(|(at, _)| at + 1).collect());
        let offset = self.text.floor_char_boundary(offset as usize);
        let earlier = &starts[..starts.partition_point(|start| *start <= offset)];
        let line = self.text[*earlier.last().unwrap_or(&0)..offset].trim_start_matches('\u{feff}');
        (earlier.len() + 1, line.chars().count() + 1)
    }
}
