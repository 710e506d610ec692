//! The model calls that failed within one call from the host.
//!
//! `?` and `unwrap` keep only a failure's report, which a program may also put into a message of its own. A host
//! learns the kind behind such a text from here, and never from its wording.

use std::collections::BTreeMap;

use sema_ladder::FailureKind;

/// By the first line of their reports.
#[derive(Default)]
pub struct Failures(BTreeMap<String, FailedCall>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FailedCall {
    pub kind: FailureKind,
    /// Whether a model answered. If none did, any defects are those of the input.
    pub was_answered: bool,
}

impl Failures {
    pub(crate) fn note(&mut self, report: &str, call: FailedCall) {
        self.0.extend(report.lines().next().map(|headline| (headline.into(), call)));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn any_is_transient(&self) -> bool {
        self.0.values().any(|call| call.kind.is_transient())
    }

    /// The one whose report comes first in a text.
    pub fn quoted_in(&self, text: &str) -> Option<FailedCall> {
        let quoted = self.0.iter().filter_map(|(headline, call)| Some((text.find(headline)?, *call)));
        quoted.min_by_key(|(start, _)| *start).map(|(_, call)| call)
    }
}
