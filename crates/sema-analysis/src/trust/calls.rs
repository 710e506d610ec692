//! Labels across calls, of declared functions and of function values, and the demands that they meet.

use super::flow::Walk;
use super::label::{Atom, Gate, Label, PARTS, Part, Sink, Source, Step};
use super::natives::verified;
use super::{Demand, Summary, Trust, summary};
use crate::defs::{self, Receiver};
use crate::effects::holds::Holds;
use crate::effects::{Set, event_of};
use crate::tree::{Expr, LocalId};
use crate::{BodyId, ItemId, Loc, Ty};

/// What a summary's atoms stand for at one call.
struct Call<'a> {
    callee: ItemId,
    type_args: &'a [Ty],
    args: &'a [Label],
    loc: Loc,
}

/// A demand of a function value: what it is, when it holds, and the step that makes it, if that is known.
type Need = (Sink, Option<Gate>, Option<Step>);

impl<'db> Walk<'db> {
    fn summary(&self, body: BodyId) -> &'db Summary {
        self.known.get(&body).unwrap_or_else(|| summary(self.db, body))
    }

    /// A constant or a default.
    pub fn value_of(&mut self, body: BodyId, type_args: &[Ty], loc: Loc) -> Label {
        self.instantiate_all(
            &self.summary(body).result,
            &Call { callee: body.item(self.db), type_args, args: &[], loc },
        )
    }

    pub fn call(&mut self, function: ItemId, type_args: &[Ty], args: &[Expr], loc: Loc) -> Label {
        let (db, mut labels) = (self.db, args.iter().map(|arg| self.expr(arg)).collect::<Vec<_>>());
        let receiver =
            args.first().filter(|_| defs::function_def(db, function).receiver == Receiver::Mutable);
        if let Some(root) = receiver.and_then(Expr::place_root) {
            // The other arguments may have changed it.
            labels[0].join(&self.local(root));
        }
        let (summary, call) = (
            self.summary(defs::main_body(db, function)),
            Call { callee: function, type_args, args: &labels, loc },
        );
        for &(atom, sink) in &summary.demands {
            let at = match (atom.source, sink) {
                (Source::Param(param, _), _) | (_, Sink::Argument { function: param, .. }) => {
                    args.get(param as usize)
                }
                _ => None,
            };
            let step = Step { loc: at.map_or(loc, |arg| arg.loc), callee: Some((function, atom)) };
            self.meet(&self.instantiate(atom, &call), self.sinks(sink, &call), step);
        }
        if let ([payload], true) = (args, function.is_prelude(db, "_emit")) {
            self.demand(&labels[0], Sink::Event(event_of(db, &payload.ty)), Step::at(payload.loc));
            self.let_go(&labels[0], payload.loc);
        }
        if let Some(place) = receiver {
            self.store(place, self.instantiate_all(&summary.receiver, &call));
        }
        self.instantiate_all(&summary.result, &call)
    }

    pub fn apply(&mut self, callee: &Expr, args: &[Expr]) -> Label {
        let function = self.expr(callee);
        let mut result = function.clone();
        for (at, arg) in args.iter().enumerate() {
            let label = self.expr(arg);
            self.let_go(&label, arg.loc);
            for from in PARTS {
                let argument = (at as u32, from);
                self.meet(
                    &label.moved(from, Part::Value),
                    self.needs(&function, Some(argument)),
                    Step::at(arg.loc),
                );
                for to in PARTS {
                    for gate in self.passes(&function, argument, to) {
                        result.join(&label.moved(from, to).gated(gate));
                    }
                }
            }
        }
        result
    }

    /// The functions in a value go where their calls cannot be followed, so they may be given anything.
    fn let_go(&mut self, label: &Label, loc: Loc) {
        let anything = Atom::new(Part::Value, Source::Fixed(Trust::Untrusted));
        self.meet(&Label::from_iter([(anything, Step::at(loc))]), self.needs(label, None), Step::at(loc));
    }

    /// Hands data to each of a function's needs, at `step`.
    fn meet(&mut self, data: &Label, needs: Vec<Need>, step: Step) {
        for (sink, gate, inner) in needs {
            self.demand(
                &data.gated(gate),
                sink,
                Step { callee: inner.map_or(step.callee, |inner| inner.callee), ..step },
            );
        }
    }

    /// Checks what can be checked here, and leaves the rest to callers and to the search for handlers.
    pub fn demand(&mut self, label: &Label, sink: Sink, step: Step) {
        for (atom, origin) in label.merged(Part::Value).iter() {
            let found = match (atom.source, atom.gate, sink) {
                (Source::Arg(..) | Source::Needs(..), ..) | (.., Sink::Level(Trust::Untrusted)) => continue,
                (Source::Fixed(has), _, Sink::Level(needed)) if has >= needed => continue,
                (Source::Fixed(_), None, Sink::Level(_)) => &mut self.facts.violations,
                (Source::Fixed(Trust::Validated), _, Sink::Event(_)) => continue,
                (Source::Fixed(_), None, Sink::Event(_)) => &mut self.facts.sends,
                (Source::Target(_), None, Sink::Level(Trust::Trusted)) => &mut self.facts.violations,
                _ => &mut self.facts.demands,
            };
            found.push(Demand { atom, origin, sink, step });
        }
    }

    /// The parameter that an atom is from, if a function may be in it.
    fn unknown_function(&self, atom: Atom) -> Option<u32> {
        let Source::Param(local, _) = atom.source else { return None };
        Holds::of(self.db, &self.body.local(LocalId(local)).ty).function.then_some(local)
    }

    /// What the functions in a value demand of one argument, or of any.
    fn needs(&self, function: &Label, argument: Option<(u32, Part)>) -> Vec<Need> {
        let need = |(atom, step): (Atom, Step)| match atom.source {
            Source::Needs(at, part, sink) => {
                argument.is_none_or(|it| it == (at, part)).then_some((sink, atom.gate, Some(step)))
            }
            _ => Some((Sink::Argument { function: self.unknown_function(atom)?, argument }, None, None)),
        };
        function.iter().filter_map(need).collect()
    }

    /// Each condition under which the functions in a value pass an argument on to a part of their result.
    fn passes(&self, function: &Label, argument: (u32, Part), to: Part) -> Set<Option<Gate>> {
        let condition = |atom: Atom| match atom.source {
            Source::Arg(at, from) => ((at, from) == argument && atom.part == to).then_some(atom.gate),
            _ => Some(Some(Gate { function: self.unknown_function(atom)?, argument, to })),
        };
        function.atoms().filter_map(condition).collect()
    }

    fn sinks(&self, sink: Sink, call: &Call) -> Vec<Need> {
        let Sink::Argument { function, argument } = sink else { return vec![(sink, None, None)] };
        call.args.get(function as usize).map(|function| self.needs(function, argument)).unwrap_or_default()
    }

    fn instantiate_all(&self, atoms: &Set<Atom>, call: &Call) -> Label {
        let mut label = Label::default();
        atoms.iter().for_each(|atom| _ = label.join(&self.instantiate(*atom, call)));
        label
    }

    fn instantiate(&self, atom: Atom, call: &Call) -> Label {
        let step = Step { loc: call.loc, callee: Some((call.callee, atom)) };
        let only = |source| Label::from_iter([(Atom::new(atom.part, source), step)]);
        let label = match atom.source {
            Source::Param(param, from) => call.args.get(param as usize).map(|arg| arg.moved(from, atom.part)),
            Source::Target(param) => {
                call.type_args.get(param as usize).map(|target| only(verified(self.db, target)))
            }
            Source::Needs(at, part, sink) => {
                let needs = self.sinks(sink, call).into_iter();
                let need = |(sink, gate, inner): Need| {
                    (Atom { source: Source::Needs(at, part, sink), gate, ..atom }, inner.unwrap_or(step))
                };
                Some(needs.map(need).collect())
            }
            Source::Fixed(_) | Source::Arg(..) => Some(only(atom.source)),
        };
        let (Some(gate), Some(label)) = (atom.gate, &label) else { return label.unwrap_or_default() };
        let function = call.args.get(gate.function as usize);
        let mut passed = Label::default();
        for gate in function.into_iter().flat_map(|function| self.passes(function, gate.argument, gate.to)) {
            passed.join(&label.gated(gate));
        }
        passed
    }
}
