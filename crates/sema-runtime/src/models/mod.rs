//! From a program's `Model` values to the drivers, scripts and limits behind them.

mod gate;
mod grading;
mod roles;
mod script;
mod shape;
mod spec;
mod swap;
mod tokens;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use sema_models::{Hosted, LocalOptions, Model, Schema, Service};
use sema_value::Value;

use self::gate::Gate;
pub(crate) use self::grading::Grading;
pub(crate) use self::roles::{Defaults, Role};
use self::script::Script;
pub(crate) use self::shape::{Shape, Shapes};
pub(crate) use self::spec::Limits;
use self::spec::Spec;
pub use self::swap::Swap;
pub(crate) use self::tokens::PromptSize;
use crate::store::hash;
use crate::{Stop, lock};

/// The models that a `Model` stands for, in the order in which they are tried. Only a `fallback` has several.
pub(crate) struct Route {
    pub members: Vec<Member>,
    has_unnamed_script: bool,
}

#[derive(Clone)]
pub(crate) struct Member {
    /// Its own declarations, and then those of the fallbacks that it is in.
    pub names: Vec<String>,
    /// The outermost fallback's first, and its own last.
    pub gates: Vec<Arc<Gate>>,
    pub limits: Limits,
    pub backend: Backend,
}

#[derive(Clone)]
pub(crate) enum Backend {
    Model(Arc<dyn Model>),
    Script(Arc<Script>),
}

/// What lasts for the run: each declared model's driver, script cursor and limits.
pub(crate) struct Registry {
    swaps: Vec<Swap>,
    root: PathBuf,
    known: Mutex<HashMap<String, Parts>>,
}

/// A fallback has only a gate.
type Parts = (Arc<Gate>, Option<Backend>);

/// Routes by the address of their `Model` value, which is held so that the address stays its own.
#[derive(Default)]
pub(crate) struct Routes(RefCell<HashMap<*const Value, (Value, Rc<Route>)>>);

/// A program may build a new `Model` for every call.
const REMEMBERED_ROUTES: usize = 256;

impl Registry {
    pub fn new(swaps: Vec<Swap>, root: PathBuf) -> Registry {
        Registry { swaps, root, known: Mutex::default() }
    }

    /// `lasting` is the thread's, and `passing` the host call's.
    pub fn route(&self, model: &Value, lasting: &Routes, passing: &Routes) -> Result<Rc<Route>, Stop> {
        let address = model.as_record().ok_or_else(Stop::wrong_arguments)?.as_ptr();
        let find = |routes: &Routes| routes.0.borrow().get(&address).map(|(_, route)| route.clone());
        if let Some(route) = find(lasting).or_else(|| find(passing)) {
            return Ok(route);
        }
        let mut route = Route { members: Vec::new(), has_unnamed_script: false };
        self.add(model, &[], &[], &mut route)?;
        if route.members.is_empty() {
            return Err(Stop::fault("`fallback` needs at least one model"));
        }
        let route = Rc::new(route);
        let mut routes = if route.has_unnamed_script { passing } else { lasting }.0.borrow_mut();
        if !route.has_unnamed_script && routes.len() == REMEMBERED_ROUTES {
            routes.clear();
        }
        routes.insert(address, (model.clone(), route.clone()));
        Ok(route)
    }

    fn add(
        &self,
        model: &Value,
        names: &[String],
        gates: &[Arc<Gate>],
        route: &mut Route,
    ) -> Result<(), Stop> {
        let (mut spec, script, members) = spec::read(model)?;
        if let Some(swap) = self.swaps.iter().rfind(|swap| swap.applies_to(&spec)) {
            spec = swap.apply(spec);
        }
        let names = [&spec.names, names].concat();
        route.has_unnamed_script |= spec.provider == "scripted" && names.is_empty();
        // A script inside a declared fallback belongs to that declaration, at its position.
        let owner = spec
            .names
            .first()
            .cloned()
            .or_else(|| Some(format!("{}.{}", names.first()?, route.members.len())));
        let (gate, backend) = self.parts(owner, &spec, script)?;
        let gates = [gates, &[gate]].concat();
        match backend {
            Some(backend) => route.members.push(Member { names, gates, limits: spec.limits, backend }),
            None => members.iter().try_for_each(|member| self.add(member, &names, &gates, route))?,
        }
        Ok(())
    }

    /// A model that is not declared is still shared, by its settings, if it has limits to keep.
    fn parts(&self, owner: Option<String>, spec: &Spec, script: &[Value]) -> Result<Parts, Stop> {
        let Limits { max_concurrent, requests_per_minute, .. } = spec.limits;
        let make = || {
            Ok((Arc::new(Gate::new(max_concurrent, requests_per_minute)), backend(spec, script, &self.root)?))
        };
        if owner.is_none()
            && (spec.provider == "scripted" || max_concurrent.or(requests_per_minute).is_none())
        {
            return make();
        }
        let key = hash(format!("{owner:?} {:?} {script:?}", Spec { names: Vec::new(), ..spec.clone() }));
        let mut known = lock(&self.known);
        if !known.contains_key(&key) {
            known.insert(key.clone(), make()?);
        }
        Ok(known[&key].clone())
    }
}

fn backend(spec: &Spec, script: &[Value], root: &Path) -> Result<Option<Backend>, Stop> {
    let Spec {
        provider, id, base_url, api_key_env, temperature, top_p, seed, reasoning_effort, context, ..
    } = spec.clone();
    let model = match provider.as_str() {
        "fallback" => return Ok(None),
        "scripted" => return Ok(Some(Backend::Script(Arc::new(Script::new(script)?)))),
        "local" => {
            let options = LocalOptions {
                temperature: temperature.map(|heat| heat as f32),
                seed: seed.map(i64::cast_unsigned),
            };
            sema_models::local(Some(id.as_str()).filter(|id| !id.is_empty()), options, root)
        }
        service => {
            let provider = Service::named(service).ok_or_else(Stop::wrong_arguments)?;
            let schema = [Schema::StrictSubset, Schema::JsonOnly, Schema::None][spec.schema as usize];
            let hosted = Hosted {
                provider,
                name: id,
                base_url,
                api_key_env,
                schema,
                temperature,
                top_p,
                seed,
                reasoning_effort,
                context,
            };
            sema_models::hosted(hosted).map_err(|error| Stop::fault(error.message))?
        }
    };
    Ok(Some(Backend::Model(model)))
}

impl Member {
    /// As journals and cache keys have it.
    pub fn identity(&self) -> &str {
        match &self.backend {
            Backend::Model(model) => model.identity(),
            Backend::Script(_) => "scripted",
        }
    }

    /// For a message.
    pub fn label(&self) -> String {
        format!("`{}`", self.names.first().map_or(self.identity(), String::as_str))
    }
}
