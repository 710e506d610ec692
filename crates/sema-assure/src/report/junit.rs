//! The report as JUnit XML, with a test suite for each file.

use std::fmt::Write;

use indexmap::IndexMap;
use sema_runtime::printable;

use super::{Check, Report, Status};

impl Report {
    pub fn junit(&self) -> String {
        let mut files = IndexMap::<&str, Vec<&Check>>::new();
        self.checks.iter().for_each(|check| files.entry(&check.file).or_default().push(check));
        let mut out = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        _ = writeln!(out, "<testsuites name=\"sema assure\" {}>", counts(&Vec::from_iter(&self.checks)));
        for (file, checks) in files {
            _ = writeln!(out, "  <testsuite name=\"{}\" {}>", escaped(file), counts(&checks));
            checks.iter().for_each(|check| self.write_case(check, &mut out));
            out += "  </testsuite>\n";
        }
        out + "</testsuites>\n"
    }

    fn write_case(&self, check: &Check, out: &mut String) {
        let (name, file, line) = (escaped(&check.title()), escaped(&check.file), check.line);
        _ = writeln!(
            out,
            "    <testcase name=\"{name}\" classname=\"{file}\" file=\"{file}\" line=\"{line}\">"
        );
        if let Some(message) = &check.message {
            let (tag, prefix) =
                if check.status == Status::Failed { ("failure", "") } else { ("skipped", "not checked: ") };
            let (first, all) =
                (escaped(message.lines().next().unwrap_or_default()), escaped(&check.explanation(self.seed)));
            _ = writeln!(out, "      <{tag} message=\"{prefix}{first}\">{all}</{tag}>");
        }
        let survivors =
            check.mutation.iter().map(|adequacy| format!("{}\n{}", check.line(false), adequacy.table()));
        for note in survivors.chain(check.warnings.iter().map(|warning| format!("warning: {warning}"))) {
            _ = writeln!(out, "      <system-out>{}</system-out>", escaped(&note));
        }
        *out += "    </testcase>\n";
    }
}

fn counts(checks: &[&Check]) -> String {
    let count = |status| checks.iter().filter(|check| check.status == status).count();
    let (failures, skipped) = (count(Status::Failed), count(Status::NotChecked));
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"0\" skipped=\"{skipped}\"", checks.len())
}

/// XML has no way to hold most control characters, nor the last two code points of the first plane.
fn escaped(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
