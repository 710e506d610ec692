//! A walk over the types of a form, which finds those that have no stand-in.

use foldhash::HashMap;
use sema_base::deeper;

use super::{Dialect, Misfit};
use crate::place::Place;
use crate::{Form, Type, TypeId, Types, is_wrapped};

pub(super) struct Survey<'a> {
    types: &'a Types,
    dialect: Dialect,
    /// For each type that has been met, whether the walk is still inside it.
    is_open: HashMap<TypeId, bool>,
}

impl<'a> Survey<'a> {
    /// Gives the structs and enums that the form refers to. One at the root counts only if it holds itself.
    pub fn check(types: &'a Types, form: &Form, dialect: Dialect) -> Result<Vec<TypeId>, Misfit> {
        let mut survey = Survey { types, dialect, is_open: HashMap::default() };
        let roots = match form {
            Form::Text => Vec::new(),
            Form::Whole { target, .. } if is_wrapped(types, *target) => vec![*target],
            Form::Whole { target, .. } => types.held(Place::of(types, *target).id),
            Form::Patch(slots) => slots.iter().filter_map(|slot| slot.ty).collect(),
        };
        roots.into_iter().try_for_each(|root| survey.visit(root))?;
        Ok(survey.is_open.into_keys().collect())
    }

    /// Only a struct or an enum can close a cycle, so only those are remembered.
    fn visit(&mut self, id: TypeId) -> Result<(), Misfit> {
        let types = self.types;
        match &types[id] {
            Type::Json if !self.dialect.any_json => return Err(Misfit::AnyJson),
            Type::Struct(_) | Type::Enum(_) => {}
            _ => return types.held(id).into_iter().try_for_each(|held| self.visit(held)),
        }
        match self.is_open.get(&id) {
            Some(true) if !self.dialect.recursion => return Err(Misfit::Recursive(types.name(id))),
            Some(_) => return Ok(()),
            None => self.is_open.insert(id, true),
        };
        deeper(|| types.held(id).into_iter().try_for_each(|held| self.visit(held)))?;
        self.is_open.insert(id, false);
        Ok(())
    }
}
