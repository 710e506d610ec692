//! A walk over the types of a form, which finds those that have no stand-in.

use foldhash::HashSet;

use super::{Dialect, Misfit};
use crate::place::deeper;
use crate::{Form, Type, TypeId, Types};

pub(super) struct Survey<'a> {
    types: &'a Types,
    dialect: Dialect,
    open: HashSet<TypeId>,
    done: HashSet<TypeId>,
}

impl<'a> Survey<'a> {
    pub fn check(types: &'a Types, form: &Form, dialect: Dialect) -> Result<(), Misfit> {
        let (open, done) = Default::default();
        let mut survey = Survey { types, dialect, open, done };
        match form {
            Form::Text => {}
            Form::Whole { target, .. } => survey.visit(*target)?,
            Form::Patch(slots) => {
                slots.iter().filter_map(|slot| slot.ty).try_for_each(|ty| survey.visit(ty))?
            }
        }
        Ok(())
    }

    fn visit(&mut self, id: TypeId) -> Result<(), Misfit> {
        if self.types[id] == Type::Json && !self.dialect.any_json {
            return Err(Misfit::AnyJson);
        }
        if self.open.contains(&id) && !self.dialect.recursion {
            return Err(Misfit::Recursive(self.types.name(id)));
        }
        if self.done.insert(id) {
            self.open.insert(id);
            self.types.held(id).into_iter().try_for_each(|held| deeper(|| self.visit(held)))?;
            self.open.remove(&id);
        }
        Ok(())
    }
}
