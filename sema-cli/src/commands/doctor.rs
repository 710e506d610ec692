use std::fmt::Write;
use std::path::PathBuf;

use sema_base::counted;
use sema_doctor::{Diagnosis, Finding, SiteRecord};
use sema_driver::Project;
use sema_runtime::printable;
use serde_json::{Value, json};

use crate::exit::{Exit, Outcome, output, tally};
use crate::render;

/// `--json` has them all.
const FIELDS_SHOWN: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// A file, or a folder to examine every file of
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Print the report as JSON, on one line
    #[arg(long)]
    json: bool,
    /// Send each hosted model one small request, and look on the hub for the embedded ones that are missing
    #[arg(long)]
    online: bool,
    /// Fail on a warning too
    #[arg(long)]
    deny_warnings: bool,
}

pub fn run(args: Args) -> Outcome {
    let project = Project::whole(&args.path)?;
    let diagnosis = sema_doctor::examine(&project, args.online);
    let (errors, warnings) = diagnosis.counts();
    let passes = errors == 0 && (warnings == 0 || !args.deny_warnings);
    let Diagnosis { reports, sites, health } = &diagnosis;
    if args.json {
        let mut findings = render::json(&project, reports);
        findings.extend(health.findings.iter().map(finding_json));
        output(json!({
            "ok": passes, "errors": errors, "warnings": warnings,
            "diagnostics": findings, "sites": sites, "machine": health.facts,
        }))?;
    } else {
        let excerpts = render::text(&project, reports, render::has_colour(&std::io::stdout()));
        let summary =
            format!("Examined {}: {}.", counted(project.files().len(), "file"), tally(errors, warnings));
        output(format!("{excerpts}{}\n{summary}", printable(&text(&diagnosis))))?;
    }
    if passes { Ok(()) } else { Err(Exit::FINDING) }
}

fn severity(finding: &Finding) -> &str {
    if finding.is_error { "error" } else { "warning" }
}

fn finding_json(finding: &Finding) -> Value {
    let Finding { code, message, remedy, .. } = finding;
    json!({"severity": severity(finding), "code": code, "message": message, "file": null, "remedy": remedy})
}

fn text(Diagnosis { sites, health, .. }: &Diagnosis) -> String {
    let mut out = String::new();
    for finding in &health.findings {
        let Finding { code, message, remedy, .. } = finding;
        _ = writeln!(out, "{}[{code}]: {message}\n  Help: {remedy}\n", severity(finding));
    }
    out += if sites.is_empty() { "Journals\n  no model calls yet\n" } else { "Journals\n" };
    sites.iter().for_each(|site| write_site(site, &mut out));
    out += "\nMachine\n";
    health.facts.iter().for_each(|fact| _ = writeln!(out, "  {}: {}", fact.subject, fact.state));
    out
}

fn write_site(record: &SiteRecord, out: &mut String) {
    let SiteRecord { site, file, calls, repaired, failed, unanswered, usage, repair_usage, .. } = record;
    _ = write!(out, "  {site} ({file}): {}", counted(*calls, "call"));
    if let Some(rate) = record.first_try_rate {
        _ = write!(
            out,
            ", {:.1}% passed at the first try, {repaired} repaired, {failed} failed",
            rate * 100.0
        );
    }
    if *unanswered > 0 {
        _ = write!(out, "; {unanswered} more got no answer");
    }
    out.push('\n');
    if repair_usage.model_calls > 0 {
        let rounds = counted(record.repair_rounds, "round");
        _ = writeln!(
            out,
            "    repair took {rounds}, and {} of {} tokens",
            repair_usage.tokens(),
            usage.tokens()
        );
    }
    for field in record.fields.iter().take(FIELDS_SHOWN) {
        let sem = field.sem.as_ref().map_or(String::new(), |sem| format!("  sem {sem:?}"));
        _ = writeln!(out, "    {} failed in {}{sem}", field.field, counted(field.calls, "call"));
    }
}
