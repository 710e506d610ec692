//! A `monitor` clause: every so many calls, the judge is shown one of its calibration's examples again.

use sema_schema::Monitor;
use sema_value::Value;
use serde::{Deserialize, Serialize};

use super::Task;
use super::ask::{Asker, Purpose};
use super::judge::{Calibrated, Judgement};
use crate::calibration::drift::{self, Baseline};
use crate::{Stop, Usage};

#[derive(Serialize, Deserialize)]
struct Probe {
    holds: bool,
    text: String,
}

impl Task<'_> {
    /// Counts a call for each calibrated clause that it applied. An alarm takes the alpha from this call too.
    pub(super) async fn monitor(
        &mut self,
        monitor: Monitor,
        judgement: &mut Judgement,
        usage: &mut Usage,
        depth: usize,
    ) -> Result<(), Stop> {
        // A test reaches no model, and must leave no state behind.
        if self.world().settings.answers.reads_recordings() {
            return Ok(());
        }
        for clause in std::mem::take(&mut judgement.calibrated) {
            if self.has_drifted(monitor, &clause, usage).await? {
                judgement.alpha = None;
                let Calibrated { site, claim, .. } = clause;
                self.warn_once(format!(
                    "the judge of `{site}` has drifted, so its claim is only `best_effort` until it is calibrated again"
                ));
                let payload = Value::record([Value::str(site), Value::str(claim)]);
                self.emit_prelude("JudgeDrifted", &["site", "claim"], &payload, depth).await?;
            }
        }
        Ok(())
    }

    /// The probe is outside the function's own budget, which would otherwise keep the monitor from ever looking.
    async fn has_drifted(
        &self,
        monitor: Monitor,
        clause: &Calibrated,
        usage: &mut Usage,
    ) -> Result<bool, Stop> {
        let site = clause.site.as_str();
        let Some(probe) = self.input("monitor", &[site], || self.count_call(monitor, clause))? else {
            return Ok(false);
        };
        let mut asker = Asker::new(site, self.blocks.budgets(), clause.judge.clone(), Purpose::Probe);
        match self.score(&mut asker, &clause.claim, &probe.text, usage).await? {
            Ok(score) => self.input("monitor.alarm", &[site], || {
                self.observe(monitor, clause, probe.holds, score).unwrap_or(false)
            }),
            Err(failure) => {
                self.warn_once(format!("the monitor of `{site}` missed a probe: {}", failure.message));
                Ok(false)
            }
        }
    }

    fn count_call(&self, monitor: Monitor, clause: &Calibrated) -> Option<Probe> {
        let calibration = clause.calibration.as_deref()?;
        let number = self.world().calibrations.monitors.update(calibration, self.unsaved(), |watch| {
            watch.calls += 1;
            watch.calls.is_multiple_of(monitor.every).then(|| {
                watch.probes += 1;
                watch.probes
            })
        });
        let example = drift::draw(calibration, number??);
        Some(Probe { holds: example.holds, text: example.text.clone() })
    }

    /// True only for the probe that raises the alarm.
    fn observe(&self, monitor: Monitor, clause: &Calibrated, holds: bool, score: f64) -> Option<bool> {
        let calibration = clause.calibration.as_deref()?;
        let baseline = Baseline::new(calibration, monitor.alpha);
        self.world().calibrations.monitors.update(calibration, self.unsaved(), |watch| {
            let is_alarm = watch.drifted.is_none() && watch.test.observe(&baseline, holds, score);
            watch.drifted = watch.drifted.or(is_alarm.then(jiff::Timestamp::now));
            is_alarm
        })
    }

    fn unsaved(&self) -> impl FnOnce(std::io::Error) {
        |error| {
            self.warn_once(format!(
                "cannot save what the monitors see, so it lasts for this run only: {error}"
            ))
        }
    }
}
