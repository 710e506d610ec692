//! Types that are still being inferred, and their unification.

use std::cell::Cell;
use std::mem::discriminant;

use sema_base::with_stack;

use crate::Ty;

#[derive(Default)]
pub(super) struct Table {
    bound: Vec<Option<Ty>>,
    /// What each change replaced, so that a trial can be taken back.
    trail: Vec<(u32, Option<Ty>)>,
    /// Some type grew past [`Ty::MAX_SIZE`], and was cut off by an error.
    pub overflowed: Cell<bool>,
}

pub(super) fn has_variables(ty: &Ty) -> bool {
    ty.mentions(&|ty| matches!(ty, Ty::Var(_)))
}

impl Table {
    pub fn fresh(&mut self) -> Ty {
        self.bound.push(None);
        Ty::Var(self.bound.len() as u32 - 1)
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        for (var, old) in self.trail.drain(mark..).rev() {
            self.bound[var as usize] = old;
        }
    }

    /// Sets a variable, even one that is already set.
    pub fn set(&mut self, var: u32, ty: Ty) {
        let old = self.bound[var as usize].replace(ty);
        self.trail.push((var, old));
    }

    /// The type with its outermost part known, if it can be.
    pub fn shallow(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Ty::Var(var) = ty
            && let Some(next) = &self.bound[*var as usize]
        {
            ty = next;
        }
        ty.clone()
    }

    /// The type with all that is known filled in.
    pub fn resolve(&self, ty: &Ty) -> Ty {
        let mut fuel = Ty::MAX_SIZE;
        let resolved = self.resolve_within(ty, &mut fuel);
        if fuel == 0 {
            self.overflowed.set(true);
            return Ty::Error;
        }
        resolved
    }

    fn resolve_within(&self, ty: &Ty, fuel: &mut usize) -> Ty {
        *fuel = fuel.saturating_sub(1);
        match self.shallow(ty) {
            _ if *fuel == 0 => Ty::Error,
            ty if ty.parts().next().is_none() => ty,
            ty => with_stack(|| ty.map_parts(|part| self.resolve_within(part, fuel))),
        }
    }

    /// Makes two types equal, or changes nothing. An error equals anything.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        let (mark, mut fuel) = (self.mark(), 2 * Ty::MAX_SIZE);
        let unified = self.unify_within(a, b, &mut fuel);
        if !unified {
            self.rewind(mark);
        }
        unified
    }

    fn unify_within(&mut self, a: &Ty, b: &Ty, fuel: &mut usize) -> bool {
        if *fuel == 0 {
            self.overflowed.set(true);
            return true;
        }
        *fuel -= 1;
        match (self.shallow(a), self.shallow(b)) {
            (Ty::Error, _) | (_, Ty::Error) => true,
            (Ty::Var(a), Ty::Var(b)) => {
                // The younger points to the older, so a call may set its own variables again without harm.
                if a != b {
                    self.set(a.max(b), Ty::Var(a.min(b)));
                }
                true
            }
            (Ty::Var(var), other) | (other, Ty::Var(var)) => {
                let other = self.resolve(&other);
                let is_finite = !other.mentions(&|part| *part == Ty::Var(var));
                if is_finite {
                    self.set(var, other);
                }
                is_finite
            }
            (a, b) => {
                same_head(&a, &b) && a.parts().zip(b.parts()).all(|(a, b)| self.unify_within(a, b, fuel))
            }
        }
    }
}

/// Whether two types differ at most in their parts.
pub(super) fn same_head(a: &Ty, b: &Ty) -> bool {
    match (a, b) {
        (Ty::Int(a), Ty::Int(b)) => a == b,
        (Ty::Param(a, _), Ty::Param(b, _)) | (Ty::Var(a), Ty::Var(b)) => a == b,
        (Ty::Struct(a, _), Ty::Struct(b, _))
        | (Ty::Enum(a, _), Ty::Enum(b, _))
        | (Ty::Alias(a, _), Ty::Alias(b, _)) => a == b,
        _ => discriminant(a) == discriminant(b) && a.parts().count() == b.parts().count(),
    }
}
