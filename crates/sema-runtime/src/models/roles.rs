//! The routes to models that judge or embed, and what a thread keeps for those jobs.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;

use sema_models::{DEFAULT_EMBEDDER, DEFAULT_JUDGE};
use sema_value::Value;

use super::spec::Spec;
use super::{Backend, Member, Route, Routes, Swap};
use crate::{Stop, World};

#[derive(Clone, Copy)]
pub(crate) enum Role {
    Judge,
    Embedder,
}

/// The project's own judge and embedder, once they have been used.
#[derive(Default)]
pub(crate) struct Defaults([OnceCell<Rc<Route>>; 2]);

impl Role {
    /// `model` is a `Model`, or `None` for the project's. The routes are as [`super::Registry::route`] takes them.
    pub fn route(
        self,
        world: &World,
        model: &Value,
        defaults: &Defaults,
        [lasting, passing]: [&Routes; 2],
    ) -> Result<Rc<Route>, Stop> {
        let (root, default) = (&world.settings.root, &defaults.0[self as usize]);
        if !model.is_none() {
            return Ok(self.cast(&world.models.route(model, lasting, passing)?.members, root));
        }
        if let Some(route) = default.get() {
            return Ok(route.clone());
        }
        let spec = self.configured(world)?;
        let backend = super::backend(&spec, &[], root)?.ok_or_else(Stop::wrong_arguments)?;
        let member = Member { names: Vec::new(), gates: Vec::new(), limits: spec.limits, backend };
        Ok(default.get_or_init(|| self.cast(&[member], root)).clone())
    }

    fn configured(self, world: &World) -> Result<Spec, Stop> {
        let (setting, name) = match self {
            Role::Judge => ("judge", world.settings.judge.as_deref().unwrap_or(DEFAULT_JUDGE)),
            Role::Embedder => ("embedder", world.settings.embedder.as_deref().unwrap_or(DEFAULT_EMBEDDER)),
        };
        Ok(Swap::configured(setting, name, &world.settings.root).map_err(Stop::fault)?.apply(Spec::default()))
    }

    fn cast(self, members: &[Member], root: &Path) -> Rc<Route> {
        let cast = |member: &Member| {
            let backend = match (self, member.backend.clone()) {
                (Role::Judge, Backend::Model(model)) => Backend::Model(sema_models::as_judge(model, root)),
                (Role::Embedder, Backend::Model(model)) => {
                    Backend::Model(sema_models::as_embedder(model, root))
                }
                (_, script) => script,
            };
            Member { backend, ..member.clone() }
        };
        Rc::new(Route { members: members.iter().map(cast).collect(), has_unnamed_script: false })
    }
}

impl Route {
    /// Without the other members of its fallback.
    pub fn only(&self, member: usize) -> Rc<Route> {
        Rc::new(Route { members: vec![self.members[member].clone()], has_unnamed_script: false })
    }

    pub fn has_script(&self) -> bool {
        self.members.iter().any(|member| matches!(member.backend, Backend::Script(_)))
    }
}
