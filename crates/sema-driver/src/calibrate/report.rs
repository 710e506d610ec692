//! What a calibration shows, for a person: both distributions of scores, and the threshold between them.

use std::collections::HashSet;

use sema_runtime::calibration::{Calibration, passes};

const BINS: usize = 10;
const BAR_WIDTH: usize = 24;

/// Above this share of true examples turned away, most calls pay for repairs that mend nothing.
const COSTLY: f64 = 0.5;

pub fn calibration_report(calibration: &Calibration) -> String {
    let Calibration { subject, alpha, tries, examples, .. } = calibration;
    let (falses, trues) = (calibration.scores(false), calibration.scores(true));
    let threshold = calibration.level().threshold(&falses).unwrap_or(1.0);
    let passing = |scores: &[f64]| scores.iter().filter(|score| passes(**score, threshold)).count();
    let refused = trues.len() - passing(&trues);
    let mut lines = vec![
        format!("{}: \"{}\"", subject.site, subject.claim),
        format!("judge: {}", subject.judge.trim_start_matches("judge ")),
        String::new(),
    ];
    lines.extend(plot(&falses, &trues, threshold));
    lines.extend([
        String::new(),
        format!(
            "A score passes above the threshold {}, for alpha={alpha} with retries={}.",
            shown(threshold),
            tries - 1
        ),
        format!("False examples that pass: {}", share(passing(&falses), falses.len())),
        format!("True examples turned away: {}", share(refused, trues.len())),
    ]);
    if trues.is_empty() {
        lines.push("Add true examples, to learn how many good values this threshold turns away.".into());
    } else if refused as f64 > COSTLY * trues.len() as f64 {
        lines.push(
            "This judge hardly tells the two apart. Reword the claim, or name another with `judge=`.".into(),
        );
    }
    let distinct = HashSet::<&str>::from_iter(examples.iter().map(|example| example.text.as_str())).len();
    if distinct < examples.len() {
        lines.push(format!(
            "Only {distinct} of the {} examples differ. Alpha holds only if real values repeat as often.",
            examples.len()
        ));
    }
    lines.join("\n")
}

/// Each row takes the scores above its lower edge, and the threshold is an edge, so all above its line pass.
fn plot(falses: &[f64], trues: &[f64], threshold: f64) -> Vec<String> {
    let mut edges = Vec::from_iter((0..=BINS).map(|bin| bin as f64 / BINS as f64).chain([threshold]));
    edges.sort_by(|a, b| b.total_cmp(a));
    edges.dedup();
    // Scores of exactly 0 join the last row, unless the threshold parts them from it.
    edges.extend((threshold == 0.0).then_some(0.0));
    let last = edges.len() - 2;
    let counts = |scores: &[f64]| {
        let is_in = |row: usize, score: f64| score <= edges[row] && (score > edges[row + 1] || row == last);
        Vec::from_iter((0..=last).map(|row| scores.iter().filter(|score| is_in(row, **score)).count()))
    };
    let columns = [counts(falses), counts(trues)];
    let bar = |column: &[usize], row: usize| {
        let most = column.iter().copied().max().unwrap_or(0).max(1);
        let count = if column[row] == 0 { String::new() } else { column[row].to_string() };
        format!("{count:>5} {:BAR_WIDTH$}", "#".repeat((column[row] * BAR_WIDTH).div_ceil(most)))
    };
    let width = 2 * shown(threshold).len().max(3) + 4;
    let mut lines = vec![format!("{:width$} {:BAR_WIDTH$}       true examples", "score", "false examples ")];
    for row in 0..=last {
        if edges[row] == threshold {
            lines.push(format!(
                "{:-<1$}",
                format!("-- threshold {} ", shown(threshold)),
                width + 2 * BAR_WIDTH + 13
            ));
        }
        let range = format!("{} to {}", shown(edges[row + 1]), shown(edges[row]));
        lines.push(
            format!("{range:width$}{} {}", bar(&columns[0], row), bar(&columns[1], row)).trim_end().into(),
        );
    }
    lines
}

/// With enough digits to tell it from 0 and from 1.
fn shown(score: f64) -> String {
    let nearness = score.min(1.0 - score);
    let digits = if nearness > 0.0 { (2.0 - nearness.log10()).clamp(3.0, 9.0) as usize } else { 1 };
    let text = format!("{score:.digits$}");
    let text = text.trim_end_matches('0');
    format!("{text}{}", if text.ends_with('.') { "0" } else { "" })
}

fn share(part: usize, whole: usize) -> String {
    format!("{part} of {whole} ({:.1}%)", 100.0 * part as f64 / whole.max(1) as f64)
}
