//! Every Sema snippet of the manual is true.
//!
//! A block marked `sema` must check, and must print the block marked `output` if one follows it. One marked
//! `sema error` or `sema warning` must get such a diagnostic; under docs/errors/ it must be the one that its section
//! is named for, and its text is a snapshot. `sema continued` goes on from the block before it, `sema file=a/b.sema`
//! is a module for the later blocks, and `sema signature` declares a part of the library, which is not a program.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::{Scratch, each, files, repository, shown, snapshot};

#[derive(Default)]
struct Snippet {
    place: String,
    section: String,
    /// `error`, `warning` or nothing.
    severity: String,
    source: String,
    modules: Vec<(String, String)>,
    output: Option<String>,
}

#[test]
fn snippets_are_true() {
    let pages = [files("README.md", "md", 0), files("docs", "md", 2)].concat();
    each(pages.iter().flat_map(|page| snippets(page)).collect(), |snippet| snippet.place.clone(), verify);
}

#[test]
fn every_diagnostic_has_a_section() {
    let read = |path: &Path| std::fs::read_to_string(path).unwrap();
    let pages: String = files("docs/errors", "md", 1).iter().map(|page| read(page)).collect();
    let opening = regex::Regex::new(r#"(?:error|warning)\(\s*"([a-z]+(?:-[a-z0-9]+)+)""#).unwrap();
    let sources =
        [files("crates/sema-syntax/src", "rs", 9), files("crates/sema-analysis/src", "rs", 9)].concat();
    let sources: String = sources.iter().map(|source| read(source)).collect();
    let codes: BTreeSet<&str> =
        opening.captures_iter(&sources).map(|found| found.get(1).unwrap().as_str()).collect();
    let missing: Vec<_> = codes.iter().filter(|code| !pages.contains(&format!("\n## {code}\n"))).collect();
    assert!(!codes.is_empty() && missing.is_empty(), "not in docs/errors/: {missing:?}");
}

fn verify(snippet: &Snippet) {
    let scratch = Scratch::new(&[("main.sema", &snippet.source)]);
    snippet.modules.iter().for_each(|(name, text)| scratch.write(name, text));
    match (snippet.severity.as_str(), &snippet.output) {
        ("", None) => _ = scratch.sema(&["check", "main.sema"]).exits(0),
        ("", Some(output)) => assert_eq!(&scratch.sema(&["run", "main.sema"]).exits(0).stdout, output),
        (severity, _) => {
            let mut ran = scratch.sema(&["check", "main.sema"]).exits(i32::from(severity == "error"));
            let is_reference = snippet.place.starts_with("docs/errors");
            let heading = format!("{severity}[{}", if is_reference { &snippet.section } else { "" });
            if !ran.stderr.contains(&heading) && severity == "warning" {
                // The noisier lints are off until the project asks for them.
                scratch.write("sema.toml", format!("[lints]\n{} = \"warn\"\n", snippet.section));
                ran = scratch.sema(&["check", "main.sema"]).exits(0);
            }
            assert!(ran.stderr.contains(&heading), "no {heading}] in:\n{}", ran.stderr);
            if is_reference {
                snapshot(&repository().join("tests/diagnostics"), &snippet.section, &ran.stderr);
            }
        }
    }
}

fn snippets(page: &Path) -> Vec<Snippet> {
    let text = std::fs::read_to_string(page).unwrap();
    let (mut snippets, mut section, mut modules) = (Vec::<Snippet>::new(), "", Vec::new());
    let mut lines = text.lines().enumerate();
    while let Some((index, line)) = lines.next() {
        section = line.strip_prefix("## ").unwrap_or(section);
        let Some(marks) = line.strip_prefix("```") else { continue };
        let body = lines.by_ref().map(|(_, line)| line).take_while(|line| *line != "```");
        let body: String = body.map(|line| format!("{line}\n")).collect();
        let place = format!("{}:{}", shown(page), index + 1);
        let (source, severity) = match marks.split_whitespace().collect::<Vec<_>>()[..] {
            ["sema"] => (body, ""),
            ["sema", severity @ ("error" | "warning")] => (body, severity),
            ["sema", "continued"] => (format!("{}\n{body}", snippets.last().unwrap().source), ""),
            ["sema", "signature"] => continue,
            ["sema", mark] => {
                modules.push((mark.strip_prefix("file=").expect(&place).to_string(), body));
                continue;
            }
            ["output"] => {
                snippets.last_mut().unwrap().output = Some(body);
                continue;
            }
            _ => continue,
        };
        let (section, severity, modules) = (section.into(), severity.into(), modules.clone());
        snippets.push(Snippet { place, section, severity, source, modules, output: None });
    }
    snippets
}
