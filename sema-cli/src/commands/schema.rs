use std::path::{Path, PathBuf};

use clap::ArgGroup;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sema_base::counted;
use sema_driver::{Project, import_schema, read_source};
use sema_runtime::printable;
use sema_schema::{Form, Provider, TypeId, Types};
use serde_json::Value;

use crate::exit::{Exit, Outcome, note, output};
use crate::load;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("mode").args(["grammar", "provider", "out", "diff", "import", "openapi", "python"])))]
pub struct Args {
    /// A file, or a folder for every file in it
    #[arg(default_value = ".")]
    path: PathBuf,
    /// A type, such as `Invoice` or `list[Line]`, or a `simulate def`; without one, every target
    #[arg(value_name = "TYPE")]
    ty: Option<String>,
    /// Print the decoding grammar, in the Lark dialect of llguidance
    #[arg(long)]
    grammar: bool,
    /// Print the schema as it is sent to this provider; `compatible` is `openai` with a `base_url`
    #[arg(long, value_name = "NAME", value_parser = providers())]
    provider: Option<Provider>,
    /// Print the OpenAPI document of `sema serve`
    #[arg(long, conflicts_with = "ty")]
    openapi: bool,
    /// Write every artifact into this folder, for committing
    #[arg(long, value_name = "DIR", conflicts_with = "ty")]
    out: Option<PathBuf>,
    /// Name each change since `--out` wrote this folder, and fail if old data would no longer parse
    #[arg(long, value_name = "DIR")]
    diff: Option<PathBuf>,
    /// Print Sema source for a JSON Schema, such as Pydantic or Zod write
    #[arg(long, value_name = "FILE", conflicts_with_all = ["path", "ty"])]
    import: Option<PathBuf>,
    /// Print type stubs for what `sema.load` gives in Python
    #[arg(long, conflicts_with = "ty")]
    python: bool,
}

fn providers() -> impl TypedValueParser<Value = Provider> {
    let named =
        |name: String| Provider::ALL.into_iter().find(|it| it.name() == name).ok_or("no such provider");
    PossibleValuesParser::new(Provider::ALL.map(Provider::name)).try_map(named)
}

pub fn run(args: Args) -> Outcome {
    if let Some(file) = &args.import {
        return import(file);
    }
    if args.openapi {
        return print(&load::api(&args.path, &[])?.openapi(false));
    }
    if args.python {
        let project = load::checked(&args.path)?;
        let surface = project.python_surface().map_err(|reports| load::refuse(&project, &reports))?;
        return output(surface.stubs().trim_end());
    }
    let project = load::passing(Project::whole(&args.path)?)?;
    let named =
        args.ty.as_ref().map(|text| project.describe_named(text)).transpose().map_err(Exit::misuse)?;
    match (&args.out, &args.diff, named) {
        (Some(folder), ..) => export(&project, folder),
        (_, Some(folder), named) => {
            diff(&project, folder, named.map(|(types, ty)| sema_schema::plain_name(&types, ty)))
        }
        (.., Some((types, ty))) => match args.provider {
            Some(provider) => print(&for_provider(&types, ty, provider)),
            None if args.grammar => output(sema_schema::grammar(&types, ty).trim_end()),
            None => print(&sema_schema::json_schema(&types, ty)),
        },
        (.., None) => print_all(&project, &args),
    }
}

fn print(schema: &Value) -> Outcome {
    output(format_args!("{schema:#}"))
}

fn print_all(project: &Project, args: &Args) -> Outcome {
    let described = project.describe_all();
    let (types, all) = (&described.types, described.subjects());
    match args.provider {
        _ if all.is_empty() => {
            Err(Exit::failed(format!("{} has no target and declares no type", args.path.display())))
        }
        Some(provider) => {
            print(&all.iter().map(|&ty| (types.name(ty), for_provider(types, ty, provider))).collect())
        }
        None if args.grammar => output(sema_schema::joint_grammar(types, &all).trim_end()),
        None => print(&sema_schema::joint_schema(types, &all)),
    }
}

fn for_provider(types: &Types, ty: TypeId, provider: Provider) -> Value {
    let (name, form) = (types.name(ty), Form::first(types, ty));
    let Some(uncut) = sema_schema::form_schema(types, &form) else {
        note(format!("note: `{name}` is asked for as plain text, so no schema is sent"));
        return sema_schema::json_schema(types, ty);
    };
    sema_schema::cut(types, &form, provider).map(|cut| cut.schema).unwrap_or_else(|why| {
        note(format!("note: `{name}` does not fit the mode of `{}`: {why}", provider.name()));
        note("note: it falls back to `json_only`, with this schema in the prompt");
        uncut
    })
}

fn export(project: &Project, folder: &Path) -> Outcome {
    let written = project.export_artifacts(folder).map_err(Exit::failed)?;
    let (changed, folder) = (counted(written.changed, "file"), folder.display());
    note(format!(
        "Wrote {changed} to {folder}; {} unchanged, {} removed.",
        written.unchanged, written.removed
    ));
    Ok(())
}

fn diff(project: &Project, folder: &Path, only: Option<String>) -> Outcome {
    let changes = project.changes_since(folder, only.as_deref()).map_err(Exit::misuse)?;
    for change in &changes {
        let verdict = if change.breaking { "breaking" } else { "compatible" };
        output(printable(&format!("{verdict:<10}  {}: {}", change.path, change.what)))?;
    }
    let breaking = changes.iter().filter(|change| change.breaking).count();
    note(match (changes.len(), breaking) {
        (0, _) => "No changes.".into(),
        (all, 0) => format!("{}; old data still parses.", counted(all, "change")),
        (all, _) => {
            format!("{}; after {breaking} of them, old data may no longer parse.", counted(all, "change"))
        }
    });
    if breaking == 0 { Ok(()) } else { Err(Exit::FINDING) }
}

fn import(file: &Path) -> Outcome {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let imported = import_schema(&read_source(file)?, name.split('.').next().unwrap_or_default())
        .map_err(|why| Exit::failed(format!("cannot import {}: {why}", file.display())))?;
    output(imported.source.trim_end())?;
    imported.losses.iter().for_each(|loss| note(format!("warning: not carried over: {loss}")));
    Ok(())
}
