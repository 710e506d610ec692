//! `main`'s parameters as command-line arguments. As in a call, each is given by position or by name.

use std::fmt::Write;

use sema_schema::{Field, Type, TypeId};
use sema_value::Json;

use crate::app::choices;
use crate::{Function, from_text};

pub enum CommandLine {
    Help,
    /// To be decoded as the function's [`arguments`](Function::arguments).
    Arguments(Json),
}

/// The words that were given for each parameter.
type Given<'w> = Vec<Vec<&'w str>>;

impl Function<'_> {
    pub fn read_command_line(self, words: &[String]) -> Result<CommandLine, String> {
        let mut given: Given = vec![Vec::new(); self.parameters().len()];
        let mut positional = Vec::new();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match word.strip_prefix("--") {
                Some("") => positional.extend(words.by_ref()),
                _ if matches!(word, "--help" | "-h") && self.position("help").is_none() => {
                    return Ok(CommandLine::Help);
                }
                Some(option) => {
                    let (at, value) = self.option(option, &mut words)?;
                    given[at].push(value);
                }
                None => positional.push(word),
            }
        }
        self.place(&positional, &mut given)?;
        let members = self.parameters().iter().zip(given).map(|(field, words)| self.member(field, &words));
        Ok(CommandLine::Arguments(Json::object(
            members.filter_map(Result::transpose).collect::<Result<Vec<_>, _>>()?,
        )))
    }

    fn position(self, name: &str) -> Option<usize> {
        self.parameters().iter().position(|field| field.name == name.replace('-', "_"))
    }

    fn option<'w>(
        self,
        option: &'w str,
        rest: &mut impl Iterator<Item = &'w str>,
    ) -> Result<(usize, &'w str), String> {
        let (name, attached) =
            option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
        let negated =
            || self.position(name.strip_prefix("no-")?).filter(|at| self.is_flag(&self.parameters()[*at]));
        match (self.position(name), attached) {
            (Some(at), Some(value)) => Ok((at, value)),
            (Some(at), None) if self.is_flag(&self.parameters()[at]) => Ok((at, "true")),
            (Some(at), None) => Ok((at, rest.next().ok_or_else(|| format!("--{name} needs a value"))?)),
            (None, _) => negated().filter(|_| attached.is_none()).map(|at| (at, "false")).ok_or_else(|| {
                let names = self.parameters().iter().map(|field| field.name.as_str());
                format!("`main` has no parameter `{name}`{}", choices(name, names))
            }),
        }
    }

    /// Fills the parameters that were not named, in order. A list takes all that the ones after it can spare.
    fn place<'w>(self, mut words: &[&'w str], given: &mut Given<'w>) -> Result<(), String> {
        let mut open: Vec<_> =
            self.parameters().iter().zip(given).filter(|(_, words)| words.is_empty()).collect();
        while !open.is_empty() && !words.is_empty() {
            let (field, taken) = open.remove(0);
            let needed = open.iter().filter(|(field, _)| self.is_required(field)).count();
            let count = match self.item_type(field) {
                Some(_) => words.len().saturating_sub(needed),
                None if self.is_flag(field) => usize::from(matches!(words[0], "true" | "false")),
                None => 1,
            };
            taken.extend(&words[..count]);
            words = &words[count..];
        }
        words.first().map_or(Ok(()), |word| Err(format!("`main` has no parameter left for {word:?}")))
    }

    fn member(self, field: &Field, words: &[&str]) -> Result<Option<(sema_value::Str, Json)>, String> {
        let value = match (words, self.item_type(field)) {
            ([], _) if !self.types().is_required(field) => return Ok(None),
            (_, Some(item)) => Json::array(words.iter().map(|word| from_text(self.types(), item, word))),
            ([], None) if self.is_flag(field) => Json::Bool(false),
            ([], None) => return Err(format!("`main` needs a value for `{}`", field.name)),
            ([word], None) => from_text(self.types(), field.ty, word),
            _ => return Err(format!("`{}` is given more than once", field.name)),
        };
        Ok(Some((field.name.clone(), value)))
    }

    fn is_flag(self, field: &Field) -> bool {
        *self.types().base(field.ty) == Type::Bool
    }

    fn is_required(self, field: &Field) -> bool {
        self.types().is_required(field) && !self.is_flag(field) && self.item_type(field).is_none()
    }

    fn item_type(self, field: &Field) -> Option<TypeId> {
        match self.types().base(field.ty) {
            Type::List(item) | Type::Set(item) => Some(*item),
            _ => None,
        }
    }

    /// One line that shows how to call the program.
    pub fn usage(self, program: &str) -> String {
        let spelled = |field: &Field| {
            let (option, value) = (field.name.replace("_", "-"), field.name.to_uppercase());
            match self.item_type(field) {
                Some(_) => format!(" [{value}]..."),
                None if self.is_flag(field) => format!(" [--{option}]"),
                None if self.is_required(field) => format!(" <{value}>"),
                None => format!(" [--{option} <{value}>]"),
            }
        };
        format!("Usage: sema run {program} --{}", self.parameters().iter().map(spelled).collect::<String>())
    }

    /// What `--help` prints. `default` gives a parameter's default as text.
    pub fn help(self, program: &str, mut default: impl FnMut(&Field) -> Option<String>) -> String {
        let mut out = self.export.doc.as_ref().map_or_else(String::new, |doc| format!("{}\n\n", doc.trim()));
        _ = writeln!(out, "{}\n\nParameters, by position or as --name VALUE:", self.usage(program));
        let width = self.parameters().iter().map(|field| field.name.chars().count()).max().unwrap_or(0);
        for field in self.parameters() {
            _ = write!(
                out,
                "  --{:width$}  {}",
                field.name.replace("_", "-").as_str(),
                self.types().name(field.ty)
            );
            if let Type::Enum(choice) = self.types().base(field.ty) {
                let names: Vec<&str> =
                    choice.variants.iter().map(|variant| variant.wire_name.as_str()).collect();
                _ = write!(out, ": {}", names.join(", "));
            }
            _ = writeln!(
                out,
                "{}",
                default(field).map_or_else(String::new, |text| format!(" (default: {text})"))
            );
        }
        out
    }
}
