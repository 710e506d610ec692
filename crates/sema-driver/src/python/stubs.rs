//! A `.pyi` file for a loaded program.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use sema_schema::{Enum, Field, Type, TypeId, Types};
use sema_value::Json;

use super::{Surface, python_name};
use crate::Function;

const HEADER: &str = "\
# Written by `sema schema --python`. Annotate what `sema.load` gives as `App`.
import builtins as _builtins
import collections.abc as _abc
import datetime as _datetime
import decimal as _decimal
import typing as _typing

import sema as _sema
";

/// Whether a value goes into Sema, where more forms are taken, or comes out.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    In,
    Out,
}

struct Stubs<'a> {
    types: &'a Types,
    names: HashMap<TypeId, &'a str>,
    /// The names of the program, which may hide Python's own.
    declared: HashSet<String>,
    out: String,
}

impl Surface {
    pub fn stubs(&self) -> String {
        let types = self.app.types();
        let fields = |ty: TypeId| match &types[ty] {
            Type::Struct(record) => record.fields.iter().collect(),
            Type::Enum(choice) => choice.variants.iter().flat_map(|variant| &variant.fields).collect(),
            _ => Vec::new(),
        };
        let variants = self.classes.iter().flat_map(|(_, ty)| match &types[*ty] {
            Type::Enum(choice) => &choice.variants[..],
            _ => &[],
        });
        let declared =
            (self.classes.iter().flat_map(|(_, ty)| fields(*ty)).map(|field| field.name.to_string()))
                .chain(variants.map(|variant| variant.name.to_string()))
                .chain(self.app.functions().map(|function| function.export.name.to_string()))
                .collect();
        let names = self.classes.iter().map(|(name, ty)| (*ty, name.as_str())).collect();
        let mut stubs = Stubs { types, names, declared, out: HEADER.into() };
        for (name, ty) in &self.classes {
            match &types[*ty] {
                Type::Struct(record) => stubs.record(name, "Struct", record.sem.as_deref(), &record.fields),
                Type::Enum(choice) => stubs.choice(name, choice),
                _ => {}
            }
        }
        stubs.app(self);
        stubs.out
    }
}

impl Stubs<'_> {
    fn line(&mut self, text: impl AsRef<str>) {
        _ = writeln!(self.out, "    {}", text.as_ref());
    }

    /// A JSON string is a Python one too.
    fn doc(&mut self, indent: &str, text: Option<&str>) {
        text.into_iter().for_each(|text| self.line(format!("{indent}{}", Json::string(text))));
    }

    fn record(&mut self, name: &str, base: &str, sem: Option<&str>, fields: &[Field]) {
        _ = writeln!(self.out, "\nclass {name}(_sema.{base}):");
        self.doc("", sem);
        let names: String =
            fields.iter().map(|field| format!("\"{}\", ", python_name(&field.name))).collect();
        self.line(format!("__match_args__ = ({})", names.trim_end()));
        for field in fields {
            self.line(format!(
                "{}: _typing.Final[{}]",
                python_name(&field.name),
                self.spelled(field.ty, Way::Out)
            ));
            self.doc("", field.contract.sem.as_deref());
        }
        let star = if fields.is_empty() { "" } else { ", *" };
        self.line(format!("def __init__(self{star}{}) -> None: ...", self.parameters(fields, true)));
    }

    fn choice(&mut self, name: &str, choice: &Enum) {
        let has_members = choice.variants.iter().any(|variant| variant.fields.is_empty());
        let allowed = if has_members { "" } else { "  # type: ignore[misc, unused-ignore]" };
        _ = writeln!(self.out, "\nclass {name}(_sema.Enum):{allowed}");
        self.doc("", choice.sem.as_deref());
        let (plain, with_payload): (Vec<_>, Vec<_>) =
            choice.variants.iter().partition(|variant| variant.fields.is_empty());
        for variant in plain {
            self.line(format!("{} = {}", python_name(&variant.name), Json::string(&*variant.wire_name)));
        }
        let value = self.union(name, choice);
        self.line(format!("@{}", self.builtin("classmethod")));
        let options = "format: _sema.Format = ..., extra: _sema.Extra = ...";
        self.line(format!("def parse(cls, text: _sema.Text, {options}) -> {value}: ..."));
        // A checker would take a nested class for a member.
        for variant in &with_payload {
            let class = format!("{}[{name}_{}]", self.builtin("type"), variant.name);
            self.line(format!("{}: _typing.ClassVar[{class}]", python_name(&variant.name)));
        }
        for variant in with_payload {
            self.record(
                &format!("{name}_{}", variant.name),
                "Variant",
                variant.sem.as_deref(),
                &variant.fields,
            );
        }
    }

    fn app(&mut self, surface: &Surface) {
        self.out.push('\n');
        for (name, _) in &surface.classes {
            _ = writeln!(self.out, "_Type{name}: _typing.TypeAlias = {name}");
        }
        self.declared.extend(surface.classes.iter().map(|(name, _)| name.clone()));
        self.out.push_str("\nclass Aio(_typing.Protocol):\n    \"The functions, as coroutines.\"\n");
        surface.app.functions().for_each(|function| self.function("async ", function));
        self.out.push_str("\nclass App(_typing.Protocol):\n    aio: Aio\n");
        for (name, _) in &surface.classes {
            self.line(format!("{name}: {}[_Type{name}]", self.builtin("type")));
        }
        for (name, ty) in &surface.aliases {
            self.line(format!("{name}: _sema.Alias[{}]", self.spelled(*ty, Way::Out)));
        }
        surface.app.functions().for_each(|function| self.function("", function));
    }

    fn function(&mut self, prefix: &str, function: Function) {
        let (name, parameters) =
            (python_name(&function.export.name), self.parameters(function.parameters(), false));
        let result = self.spelled(function.result_types().0, Way::Out);
        let head = format!("{prefix}def {name}(self{parameters}) -> {result}:");
        self.line(if function.export.doc.is_some() { head } else { head + " ..." });
        self.doc("    ", function.export.doc.as_deref());
    }

    /// Python lets a parameter that can be passed by position be left out only if all after it can.
    fn parameters(&self, fields: &[Field], are_keywords: bool) -> String {
        let last_required = fields.iter().rposition(|field| self.types.is_required(field));
        let parameter = |(index, field): (usize, &Field)| {
            let is_optional = !self.types.is_required(field) && (are_keywords || Some(index) > last_required);
            format!(
                ", {}: {}{}",
                python_name(&field.name),
                self.spelled(field.ty, Way::In),
                if is_optional { " = ..." } else { "" }
            )
        };
        fields.iter().enumerate().map(parameter).collect()
    }

    fn builtin(&self, name: &str) -> String {
        if self.declared.contains(name) { format!("_builtins.{name}") } else { name.into() }
    }

    fn class(&self, name: &str) -> String {
        if self.declared.contains(name) { format!("_Type{name}") } else { name.into() }
    }

    fn union(&self, name: &str, choice: &Enum) -> String {
        let with_payload = choice.variants.iter().filter(|variant| !variant.fields.is_empty());
        let plain = choice.variants.iter().any(|variant| variant.fields.is_empty()).then(|| self.class(name));
        let all = plain.into_iter().chain(with_payload.map(|variant| format!("{name}_{}", variant.name)));
        all.collect::<Vec<_>>().join(" | ")
    }

    fn spelled(&self, ty: TypeId, way: Way) -> String {
        let part = |ty: &TypeId| self.spelled(*ty, way);
        let either = |out: String, also: &str| if way == Way::In { format!("{out} | {also}") } else { out };
        let container =
            |out: &str, taken: &str| if way == Way::In { format!("_abc.{taken}") } else { self.builtin(out) };
        let text = self.builtin("str");
        match &self.types[ty] {
            Type::Unit => "None".into(),
            Type::Bool => self.builtin("bool"),
            Type::Int(_) => self.builtin("int"),
            Type::F32 | Type::F64 => self.builtin("float"),
            Type::Str => text,
            Type::Decimal => either("_decimal.Decimal".into(), &format!("{} | {text}", self.builtin("int"))),
            Type::Date => either("_datetime.date".into(), &text),
            Type::DateTime => either("_datetime.datetime".into(), &text),
            Type::Duration => either("_datetime.timedelta".into(), &text),
            Type::Opaque(name) if matches!(&**name, "Image" | "Pdf") => "_sema.File".into(),
            Type::Json | Type::Opaque(_) => "_typing.Any".into(),
            Type::Alias(alias) => part(&alias.base),
            Type::Option(inner) => format!("{} | None", part(inner)),
            Type::List(item) => format!("{}[{}]", container("list", "Sequence"), part(item)),
            Type::Set(member) => format!("{}[{}]", container("set", "Collection"), part(member)),
            Type::Dict(key, value) => {
                format!("{}[{}, {}]", container("dict", "Mapping"), self.spelled(*key, Way::Out), part(value))
            }
            Type::Tuple(items) => format!(
                "{}[{}]",
                self.builtin("tuple"),
                items.iter().map(part).collect::<Vec<_>>().join(", ")
            ),
            Type::Struct(_) => either(self.class(self.names[&ty]), "_sema.Fields"),
            Type::Enum(choice) if choice.is_plain() => either(self.class(self.names[&ty]), &text),
            Type::Enum(choice) => {
                either(self.union(self.names[&ty], choice), &format!("{text} | _sema.Fields"))
            }
        }
    }
}
