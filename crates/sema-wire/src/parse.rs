//! The ways in: text or JSON to a typed value, and text to JSON.

use sema_schema::{Type, TypeId, Types};
use sema_value::{Json, Value};

use crate::build::{Builder, candidate, read_strictly};
use crate::read::{self, Document, Flaw, Target, Why};
use crate::tape::{Item, Kind, Tape};
use crate::{
    Decoded, Defect, DefectKind, Extra, Failure, Fix, Format, Hooks, MAX_BYTES, MAX_DEPTH, Options, Path,
    Stage,
};

/// Reads a value of `ty`, mends what has one reading, and checks every contract but the judged clauses.
pub fn parse(
    types: &Types,
    ty: TypeId,
    text: &str,
    options: Options,
    hooks: &mut dyn Hooks,
) -> Result<Decoded, Box<Failure>> {
    check_size(text)?;
    if options.format == Format::Json
        && let Some(decoded) =
            read_strictly(Builder::new(types, ty, options.extra, hooks), text, options.wrapped)
    {
        return Ok(decoded);
    }
    let target = Target::of(types, ty, options);
    let mut judge = |item: Item| {
        let built = Builder::new(types, ty, options.extra, hooks).build(item, Default::default());
        built.map(|decoded| decoded.value).map_err(|failure| failure.stage())
    };
    let unwrapped = |mut document| {
        target.unwrap(&mut document);
        document
    };
    let document = match options.format {
        Format::Json => read::locate(text, target, &mut judge),
        Format::Yaml => read::read_fenced(text, read::read_yaml)
            .map(unwrapped)
            .and_then(|document| yaml_value(target, document)),
        Format::Toml => {
            read::read_fenced(text, read::read_toml).map(|document| toml_value(target, ty, document))
        }
    };
    build(types, ty, document.map_err(|flaw| syntax(flaw, text))?, options.extra, hooks)
}

/// Any sentence is valid YAML, but it is no attempt at a container.
fn yaml_value<'t>(target: Target, document: Document<'t>) -> Result<Document<'t>, Flaw> {
    let item = document.item();
    if document.root == 0 && item.kind() == Kind::Plain && !item.is_null() && target.is_structured() {
        return Err(Flaw::new(item.span(), Why::Said("the text holds no YAML mapping or sequence")));
    }
    Ok(document)
}

/// A TOML document is a table, so any other value is its member `value`, and `None` is an empty one.
fn toml_value<'t>(mut target: Target, ty: TypeId, mut document: Document<'t>) -> Document<'t> {
    target.options.wrapped |= !crate::write::is_table(target.types, ty);
    if matches!(target.types.base(ty), Type::Option(_)) && document.tape.0.len() == 1 {
        document.tape.0[0].kind = Kind::Null;
    }
    target.unwrap(&mut document);
    document
}

/// As [`parse`], from JSON that is already a tree. Its defects have no spans.
pub fn parse_json(
    types: &Types,
    ty: TypeId,
    json: &Json,
    options: Options,
    hooks: &mut dyn Hooks,
) -> Result<Decoded, Box<Failure>> {
    let too_deep = || refusal(format!("the value is nested more than {MAX_DEPTH} levels deep"));
    let mut document = Document::new(Tape::of_json(json).ok_or_else(too_deep)?);
    Target::of(types, ty, options).unwrap(&mut document);
    build(types, ty, document, options.extra, hooks).map_err(|mut failure| {
        failure.defects.iter_mut().for_each(|defect| defect.span = None);
        failure
    })
}

fn build(
    types: &Types,
    ty: TypeId,
    mut document: Document,
    extra: Extra,
    hooks: &mut dyn Hooks,
) -> Result<Decoded, Box<Failure>> {
    let fixes = std::mem::take(&mut document.fixes);
    Builder::new(types, ty, extra, hooks).build(document.item(), fixes).map_err(|mut failure| {
        failure.candidate = Some(candidate(types, ty, document.item()));
        failure
    })
}

/// The one object in a text that has any of these keys, mended as [`parse`] would mend it. Keys stay as written.
pub fn read_object(text: &str, keys: &[&str]) -> Result<(Json, Vec<Fix>), Box<Failure>> {
    check_size(text)?;
    let types = Types::default();
    let mut judge = |item: Item| match item.kind() {
        Kind::Object if item.nodes().len() > 1 => Ok(Value::json(item.to_json())),
        _ => Err(Stage::R1),
    };
    let document =
        read::locate(text, Target::with_keys(&types, keys), &mut judge).map_err(|flaw| syntax(flaw, text))?;
    match document.item().kind() {
        Kind::Object => Ok((document.item().to_json(), document.fixes.in_order())),
        _ => Err(refusal("expected a JSON object".into())),
    }
}

/// Valid JSON and nothing else, with no repairs. A repeated key is kept twice.
pub fn read_json(text: &str) -> Result<Json, Box<Failure>> {
    check_size(text)?;
    read::strict_document(text).map(|tape| tape.root().to_json()).map_err(|flaw| syntax(flaw, text))
}

fn check_size(text: &str) -> Result<(), Box<Failure>> {
    if text.len() > MAX_BYTES { Err(too_large()) } else { Ok(()) }
}

/// The failure of a document of more than [`MAX_BYTES`], for a caller that stops reading there.
pub(crate) fn too_large() -> Box<Failure> {
    refusal(format!("the document is larger than {} MiB", MAX_BYTES >> 20))
}

/// An R0 failure that has no place in the text.
pub(crate) fn refusal(message: String) -> Box<Failure> {
    Box::new(Defect::new(Stage::R0, DefectKind::Syntax, Path::default(), message).into())
}

fn syntax(flaw: Flaw, text: &str) -> Box<Failure> {
    Box::new(flaw.into_defect(text).into())
}
