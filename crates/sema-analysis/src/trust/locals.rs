//! The label of each local at one point of a body.

use std::rc::Rc;

use super::label::Label;
use crate::tree::LocalId;

const CHUNK: usize = 32;

/// Every branch copies this and most change little, so it is shared in chunks. The default, in which every
/// local is trusted, also stands for a point that is never reached: joining it changes nothing.
#[derive(Clone, Default)]
pub(super) struct Locals(Vec<Option<Rc<[Label; CHUNK]>>>);

impl Locals {
    pub fn get(&self, local: LocalId) -> Label {
        let at = local.0 as usize;
        self.0
            .get(at / CHUNK)
            .and_then(Option::as_ref)
            .map(|chunk| chunk[at % CHUNK].clone())
            .unwrap_or_default()
    }

    pub fn set(&mut self, local: LocalId, label: Label) {
        let at = local.0 as usize;
        if self.get(local) != label {
            self.0.resize(self.0.len().max(at / CHUNK + 1), None);
            Rc::make_mut(self.0[at / CHUNK].get_or_insert_default())[at % CHUNK] = label;
        }
    }

    /// Tells whether that added anything.
    pub fn join(&mut self, other: &Locals) -> bool {
        self.0.resize(self.0.len().max(other.0.len()), None);
        let mut grew = false;
        for (mine, theirs) in self.0.iter_mut().zip(&other.0) {
            match (mine, theirs) {
                (Some(mine), Some(theirs)) if !Rc::ptr_eq(mine, theirs) => {
                    if mine != theirs {
                        let pairs = Rc::make_mut(mine).iter_mut().zip(theirs.iter());
                        grew |= pairs.fold(false, |grew, (mine, theirs)| mine.join(theirs) | grew);
                    }
                    // Sharing an equal chunk spares every later join this work.
                    if mine == theirs {
                        *mine = theirs.clone();
                    }
                }
                (mine @ None, Some(theirs)) => {
                    grew |= theirs.iter().any(|label| !label.is_empty());
                    *mine = Some(theirs.clone());
                }
                _ => {}
            }
        }
        grew
    }
}
