use sema_base::nearest;

use crate::exit::{Exit, Outcome, output};

/// The manual's pages on diagnostics, which have a section for each code.
const PAGES: &[&str] = &[
    include_str!("../../../docs/errors/syntax.md"),
    include_str!("../../../docs/errors/types.md"),
    include_str!("../../../docs/errors/effects.md"),
    include_str!("../../../docs/errors/targets.md"),
    include_str!("../../../docs/errors/limits.md"),
    include_str!("../../../docs/errors/doctor.md"),
];

#[derive(clap::Args)]
pub struct Args {
    /// The name in brackets, such as `all-optional-target`
    code: Option<String>,
}

pub fn run(args: Args) -> Outcome {
    let sections = PAGES.iter().flat_map(|page| page.split("\n## ").skip(1));
    let mut sections: Vec<(&str, &str)> = sections.filter_map(|section| section.split_once('\n')).collect();
    sections.sort();
    let codes = sections.iter().map(|(code, _)| code.trim());
    let Some(wanted) = args.code else { return output(codes.collect::<Vec<_>>().join("\n")) };
    let Some((_, text)) = sections.iter().find(|(code, _)| code.trim() == wanted) else {
        let remedy = nearest(&wanted, codes)
            .map_or("`sema explain` lists them".into(), |near| format!("did you mean `{near}`?"));
        return Err(Exit::misuse(format!("no diagnostic is named `{wanted}`; {remedy}")));
    };
    output(format!("{wanted}\n\n{}", with_code_indented(text.trim())))
}

fn with_code_indented(markdown: &str) -> String {
    let mut is_code = false;
    let lines = markdown.lines().filter_map(|line| {
        is_code ^= line.starts_with("```");
        let indent = if is_code && !line.is_empty() { "    " } else { "" };
        (!line.starts_with("```")).then(|| format!("{indent}{line}"))
    });
    lines.collect::<Vec<_>>().join("\n")
}
