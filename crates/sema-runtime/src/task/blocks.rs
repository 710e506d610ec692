//! The `with` blocks around the code that a task is running: policies, budgets and traces.

use std::rc::Rc;
use std::time::Duration;

use sema_schema::Budget;
use sema_value::{Str, Value};

use super::values::usage_value;
use crate::budget::Budgets;
use crate::{Stop, Usage};

#[derive(Default)]
pub(super) struct Blocks {
    current: Scope,
    /// What each open block will restore, and how many calls had been traced when it began.
    outer: Vec<(Scope, usize)>,
    traced: Vec<Traced>,
}

#[derive(Clone, Default)]
struct Scope {
    budgets: Budgets,
    policies: Vec<Rc<Policy>>,
    is_traced: bool,
}

struct Policy {
    name: Str,
    models: Vec<Value>,
}

pub(super) struct Traced {
    /// A `TracedCall`.
    pub call: Value,
    pub usage: Usage,
}

impl Blocks {
    /// For a task that starts here.
    pub fn inherited(&self) -> Blocks {
        Blocks { current: self.current.clone(), ..Blocks::default() }
    }

    pub fn budgets(&self) -> &Budgets {
        &self.current.budgets
    }

    /// A policy that allows none of a model's names.
    pub fn denying(&self, names: &[String]) -> Option<&str> {
        let is_named = |model: &Value| names.iter().any(|name| model.as_str() == Some(name));
        let policy = self.current.policies.iter().find(|policy| !policy.models.iter().any(is_named))?;
        Some(&policy.name)
    }

    pub fn trace(&mut self, call: impl FnOnce() -> Traced) {
        if self.current.is_traced {
            self.traced.push(call());
        }
    }

    pub fn into_traced(self) -> Vec<Traced> {
        self.traced
    }

    fn enter(&mut self) -> &mut Scope {
        self.outer.push((self.current.clone(), self.traced.len()));
        &mut self.current
    }

    /// The compiler has checked its effects, so only its models are left.
    pub fn enter_policy(&mut self, args: &[Value]) -> Result<(), Stop> {
        let [Value::Str(name), models] = args else { return Err(Stop::wrong_arguments()) };
        let policy =
            models.as_list().map(|models| Rc::new(Policy { name: name.clone(), models: models.into() }));
        self.enter().policies.extend(policy);
        Ok(())
    }

    /// A limit below zero, as from a subtraction, is one that is spent.
    pub fn enter_budget(&mut self, args: &[Value]) -> Result<(), Stop> {
        let [tokens, time, model_calls, max_output] = args else { return Err(Stop::wrong_arguments()) };
        let count = |limit: &Value| limit.as_int().map(|limit| limit.try_into().unwrap_or(0));
        let time = time.as_duration().map(|time| time.try_into().unwrap_or(Duration::ZERO));
        let limits = Budget {
            tokens: count(tokens),
            time,
            model_calls: count(model_calls),
            max_output: count(max_output),
        };
        let scope = self.enter();
        scope.budgets = scope.budgets.narrowed(limits);
        Ok(())
    }

    pub fn enter_trace(&mut self) {
        self.enter().is_traced = true;
    }

    pub fn leave(&mut self) -> Result<(), Stop> {
        (self.current, _) = self.outer.pop().ok_or_else(Stop::wrong_arguments)?;
        if !self.current.is_traced {
            self.traced.clear();
        }
        Ok(())
    }

    /// Gives the `Trace`.
    pub fn leave_trace(&mut self) -> Result<Value, Stop> {
        let calls = &self.traced[self.outer.last().map_or(0, |(_, start)| *start)..];
        let mut usage = Usage::default();
        calls.iter().for_each(|traced| usage += traced.usage);
        let trace =
            Value::record([Value::list(calls.iter().map(|traced| traced.call.clone())), usage_value(usage)]);
        self.leave().map(|()| trace)
    }
}
