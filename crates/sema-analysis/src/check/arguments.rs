//! Matches the arguments of a call with the parameters of a function, or the fields of a struct or variant.

use ecow::EcoString;
use sema_base::{counted, listing};
use sema_syntax::{Span, ast};

use super::Checker;
use super::build::after;
use super::coerce::Source;
use super::names::Meaning;
use super::table::has_variables;
use crate::defs::{Bound, Passing};
use crate::tree::{Block, Expr, ExprKind};
use crate::{Loc, Problem, Ty};

pub(super) struct Argument<'e> {
    pub name: Option<&'e ast::Name>,
    pub span: Span,
    pub value: Pending<'e>,
}

pub(super) enum Pending<'e> {
    /// Not looked at yet. A lambda stays so until the other arguments have shown its parameters' types.
    Written(&'e ast::Expr),
    /// A function's name, which waits as a lambda does.
    Named(Box<Meaning>),
    Typed(Expr),
}

/// A parameter or a field.
pub(super) struct Slot {
    pub name: EcoString,
    /// What one argument is converted to.
    pub ty: Ty,
    pub passing: Passing,
    pub is_variadic: bool,
    pub is_keyword_only: bool,
    /// Its function compares or adds it, as `max` does, so an integer meets a float there as under an operator.
    pub is_operand: bool,
    /// What stands in if there is no argument.
    pub default: Option<Expr>,
    pub loc: Option<Loc>,
}

#[derive(Default)]
pub(super) struct Signature {
    pub slots: Vec<Slot>,
    /// The type arguments that this call has to find, with their bounds.
    pub unknowns: Vec<(Ty, Vec<Bound>)>,
    /// The first slot is `self`; and whether the call changes it.
    pub receiver: Option<bool>,
}

/// Why the arguments do not line up. The numbers are those of arguments.
pub(super) enum Misfit {
    TooMany(usize),
    Unknown(usize),
    Repeated(usize),
    Missing(Vec<EcoString>),
}

impl<'e> Argument<'e> {
    pub fn written(args: &'e [ast::Arg]) -> Vec<Argument<'e>> {
        let argument = |arg: &'e ast::Arg| Argument {
            name: arg.name.as_ref(),
            span: arg.value.span,
            value: Pending::Written(&arg.value),
        };
        args.iter().map(argument).collect()
    }

    pub fn typed(value: Expr) -> Argument<'e> {
        Argument { name: None, span: value.span(), value: Pending::Typed(value) }
    }

    pub fn expr(&self) -> Option<&Expr> {
        match &self.value {
            Pending::Typed(value) => Some(value),
            _ => None,
        }
    }
}

impl Slot {
    pub fn new(name: impl Into<EcoString>, ty: Ty) -> Slot {
        Slot {
            name: name.into(),
            ty,
            passing: Passing::Plain,
            is_variadic: false,
            is_keyword_only: false,
            is_operand: false,
            default: None,
            loc: None,
        }
    }
}

impl Signature {
    /// The slot of each argument.
    pub fn arrange(&self, args: &[Argument]) -> Result<Vec<usize>, Misfit> {
        let mut is_filled = vec![false; self.slots.len()];
        let (mut places, mut next) = (Vec::with_capacity(args.len()), 0);
        for (index, arg) in args.iter().enumerate() {
            let place = match arg.name {
                None if self.slots.get(next).is_some_and(|slot| !slot.is_keyword_only) => next,
                None => return Err(Misfit::TooMany(index)),
                Some(name) => {
                    // Keywords mostly come in order, so the search starts where the last one ended.
                    let mut order = (next..self.slots.len()).chain(0..next);
                    let is_named = |place: &usize| {
                        self.slots[*place].name == name.text && !self.slots[*place].is_variadic
                    };
                    order.find(is_named).ok_or(Misfit::Unknown(index))?
                }
            };
            if std::mem::replace(&mut is_filled[place], true) && !self.slots[place].is_variadic {
                return Err(Misfit::Repeated(index));
            }
            next = place + usize::from(!self.slots[place].is_variadic);
            places.push(place);
        }
        let is_missing =
            |(slot, is_filled): &(&Slot, bool)| !is_filled && slot.default.is_none() && !slot.is_variadic;
        let missing: Vec<EcoString> =
            self.slots.iter().zip(is_filled).filter(is_missing).map(|(slot, _)| slot.name.clone()).collect();
        if missing.is_empty() { Ok(places) } else { Err(Misfit::Missing(missing)) }
    }
}

impl Checker<'_> {
    /// Reports arguments that do not line up. `noun` is what `callee` calls its slots.
    pub(super) fn misfit(
        &mut self,
        misfit: Misfit,
        signature: &Signature,
        args: &[Argument],
        (callee, noun): (&str, &str),
        span: Span,
    ) -> Expr {
        let skipped = usize::from(signature.receiver.is_some());
        let slots = &signature.slots[skipped.min(signature.slots.len())..];
        let names = || slots.iter().map(|slot| slot.name.as_str()).filter(|name| !name.starts_with('_'));
        let takes = if slots.is_empty() {
            "it takes nothing".to_owned()
        } else {
            format!("it takes {}", listing(names()))
        };
        let problem = match misfit {
            Misfit::TooMany(index) => {
                let given = args.iter().filter(|arg| arg.name.is_none()).count() - skipped;
                let message = format!(
                    "`{callee}` takes {}, not {given}",
                    counted(index.saturating_sub(skipped), "argument")
                );
                Problem::error("wrong-arguments", self.at(args[index].span), message).with_remedy(takes)
            }
            Misfit::Unknown(index) | Misfit::Repeated(index) => {
                let Some(name) = args[index].name.filter(|name| !name.text.is_empty()) else {
                    return self.invalid(span);
                };
                let error = |message| Problem::error("wrong-arguments", self.at(name.span), message);
                let is_free =
                    |slot: &&str| !args.iter().any(|arg| arg.name.is_some_and(|name| name.text == *slot));
                match misfit {
                    Misfit::Repeated(_) => {
                        error(format!("`{}` is given twice", name.text)).with_remedy("remove one of them")
                    }
                    _ => error(format!("`{callee}` has no {noun} `{}`", name.text)).suggesting(
                        (&name.text, name.span),
                        names().filter(is_free),
                        takes,
                    ),
                }
            }
            Misfit::Missing(missing) => {
                let plural = if missing.len() == 1 { "" } else { "s" };
                let message = format!("`{callee}` needs the {noun}{plural} {}", listing(&missing));
                Problem::error("wrong-arguments", self.at(span), message)
                    .with_remedy(format!("add `{}=…`", missing[0]))
            }
        };
        self.report(problem)
    }

    /// What each argument is likely to be, given the receiver and what the call's own place wants.
    pub(super) fn argument_hints(
        &mut self,
        signature: &Signature,
        places: &[usize],
        args: &[Argument],
        wanted: Option<(&Ty, &Ty)>,
    ) -> Vec<Option<Ty>> {
        let mark = self.table.mark();
        if let Some(receiver) = args.first().and_then(Argument::expr).filter(|_| signature.receiver.is_some())
        {
            self.table.unify(&signature.slots[0].ty, &receiver.ty);
        }
        match wanted.map(|(result, hint)| (result, self.base(hint))) {
            // The errors may differ, since `?` and `return` convert them.
            Some((Ty::Result(value, _), Ty::Result(hint, _))) => _ = self.table.unify(value, &hint),
            // A bare value would be wrapped, so it need not be an `Option` itself.
            Some((Ty::Var(_), Ty::Option(_))) | None => {}
            Some((result, hint)) => _ = self.table.unify(result, &hint),
        }
        let hint = |slot: &Slot| match slot.passing {
            Passing::Shown => None,
            _ if has_variables(&slot.ty) => Some(self.erased(&slot.ty)),
            _ => Some(slot.ty.clone()),
        };
        let hints = places.iter().map(|place| hint(&signature.slots[*place])).collect();
        self.table.rewind(mark);
        hints
    }

    /// Infers an argument, unless it is a function, which has to wait.
    pub(super) fn prepare(&mut self, arg: &mut Argument, hint: Option<&Ty>, is_iterable: bool) {
        let Pending::Written(written) = arg.value else { return };
        if matches!(written.kind, ast::ExprKind::Lambda { .. }) {
            return;
        }
        let wants_function = hint.is_none_or(|hint| matches!(self.base(hint), Ty::Function(_)));
        arg.value = match self.meaning(written, hint) {
            meaning @ Meaning::Type(Ty::Enum(..), _) if is_iterable => {
                Pending::Typed(self.iterable_value(meaning, arg.span))
            }
            Meaning::Function(callee) if wants_function && !self.is_property(&callee) => {
                Pending::Named(Meaning::Function(callee).into())
            }
            meaning @ (Meaning::Type(..) | Meaning::TryNew(..)) if wants_function => {
                Pending::Named(meaning.into())
            }
            Meaning::Variant(ty, variant) if wants_function && !ty.fields(self.db, variant).is_empty() => {
                Pending::Named(Meaning::Variant(ty, variant).into())
            }
            meaning => Pending::Typed(self.value_of(meaning, hint, arg.span)),
        };
    }

    /// The type that an argument offers to its slot, if it can offer one.
    fn offered(&mut self, slot: &Slot, value: &Expr) -> Option<Ty> {
        match (slot.passing, self.base(&value.ty)) {
            (Passing::Shown, _) => Some(Ty::Str),
            (Passing::Plain, _) | (_, Ty::List(_) | Ty::Var(_)) => Some(value.ty.clone()),
            (Passing::Iterable, other) => self.item_type(&other).map(Ty::list),
        }
    }

    fn meets_float(&self, slot: &Slot, value: &Expr) -> bool {
        slot.is_operand && self.base(&slot.ty) == Ty::F64 && matches!(self.base(&value.ty), Ty::Int(_))
    }

    fn suits_slot(&mut self, slot: &Slot, value: &Expr) -> bool {
        match self.offered(slot, value) {
            _ if self.meets_float(slot, value) => true,
            Some(ty) if ty == value.ty => self.fits(value, &slot.ty),
            Some(ty) => self.fits(&ty, &slot.ty),
            None => false,
        }
    }

    /// Finds the type arguments from the arguments that have their types.
    pub(super) fn solve(&mut self, signature: &Signature, places: &[usize], args: &[Argument]) {
        if signature.unknowns.is_empty() {
            return;
        }
        let typed = args.iter().zip(places).map(|(arg, place)| Some((arg.expr()?, &signature.slots[*place])));
        let (mut offers, mut kept) = (Vec::<(&Ty, Ty, Option<&Expr>)>::new(), Vec::new());
        let receivers = usize::from(signature.receiver.is_some());
        typed.clone().take(receivers).flatten().for_each(|(value, slot)| _ = self.suits_slot(slot, value));
        for (value, slot) in typed.clone().flatten() {
            self.keep_keys(&slot.ty, &self.table.resolve(&value.ty), false, &mut kept);
        }
        for (value, slot) in typed.skip(receivers).flatten() {
            let offered = self.offered(slot, value).map(|ty| self.base(&ty));
            match (&slot.ty, offered) {
                (Ty::Var(_), _) => offers.push((&slot.ty, value.ty.clone(), Some(value))),
                (Ty::List(unknown), Some(Ty::List(item))) if matches!(**unknown, Ty::Var(_)) => {
                    match &value.kind {
                        ExprKind::Collection(items)
                            if items.len() < 64
                                && !items.is_empty()
                                && items.iter().all(Expr::is_plain_number) =>
                        {
                            offers.extend(items.iter().map(|one| (&**unknown, one.ty.clone(), Some(one))));
                        }
                        _ => offers.push((unknown, Ty::clone(&item), None)),
                    }
                }
                _ => _ = self.suits_slot(slot, value),
            }
        }
        for (unknown, bounds) in signature.unknowns.iter().filter(|(unknown, _)| !kept.contains(unknown)) {
            let own = offers
                .iter()
                .filter(|offer| offer.0 == unknown)
                .map(|(_, ty, expr)| Source { ty, expr: *expr });
            self.settle(signature, unknown, bounds, &own.collect::<Vec<_>>());
        }
    }

    /// Gives a type argument the type that suits all that was offered for it.
    fn settle(&mut self, signature: &Signature, unknown: &Ty, bounds: &[Bound], offers: &[Source]) {
        let Ty::Var(var) = *unknown else { return };
        let before = self.table.shallow(unknown);
        let is_open = matches!(before, Ty::Var(_));
        if !is_open && signature.receiver == Some(true) {
            return;
        }
        let mut joined = self.join((!is_open).then(|| before.clone()), offers);
        // A method does not convert the collection that it is called on; it may only forget its aliases.
        let is_collection = |slot: &Slot| matches!(slot.ty, Ty::List(_) | Ty::Set(_) | Ty::Dict(..));
        if !is_open && signature.receiver.is_some() && is_collection(&signature.slots[0]) && joined != before
        {
            joined = self.erased(&before);
        }
        if bounds.contains(&Bound::Number) {
            joined = self.base(&joined);
        }
        if is_open {
            self.table.unify(unknown, &joined);
        } else {
            self.table.set(var, self.table.resolve(&joined));
        }
    }

    /// Whether the arguments suit the signature, once it is solved.
    pub(super) fn accepts(&mut self, signature: &Signature, places: &[usize], args: &[Argument]) -> bool {
        args.iter().zip(places).all(|(arg, place)| match (arg.expr(), &signature.slots[*place]) {
            (Some(value), slot) => self.suits_slot(slot, value),
            (None, slot) => matches!(self.base(&slot.ty), Ty::Function(_) | Ty::Var(_)),
        })
    }

    fn pass(&mut self, slot: &Slot, arg: Argument) -> Expr {
        let value = match arg.value {
            Pending::Typed(value) => value,
            Pending::Written(written) => self.infer(written, Some(&slot.ty)),
            Pending::Named(meaning) => self.value_of(*meaning, Some(&slot.ty), arg.span),
        };
        let value = match slot.passing {
            Passing::Shown => return self.shown(value),
            _ if self.meets_float(slot, &value) => self.cast(self.operand(value), &Ty::F64),
            Passing::Iterable if !matches!(self.base(&value.ty), Ty::Var(_)) => self.items(value),
            _ => value,
        };
        self.try_coerce(value, &slot.ty).unwrap_or_else(|value| {
            let mut problem = self.mismatch(&value, &slot.ty);
            if let Some(loc) = slot.loc.filter(|loc| !loc.item.file(self.db).is_stdlib(self.db)) {
                problem = problem.with_label(loc, format!("`{}` is declared here", slot.name));
            }
            self.refuse(*value, problem)
        })
    }

    /// Converts the arguments, and hands them to `build` with one for each slot.
    pub(super) fn complete(
        &mut self,
        signature: Signature,
        places: &[usize],
        args: Vec<Argument>,
        span: Span,
        build: impl FnOnce(&mut Self, Vec<Expr>) -> Expr,
    ) -> Expr {
        self.solve(&signature, places, &args);
        let (typed, waiting): (Vec<_>, Vec<_>) =
            args.into_iter().enumerate().partition(|(_, arg)| arg.expr().is_some());
        let passed = typed
            .into_iter()
            .chain(waiting)
            .map(|(index, arg)| (index, self.pass(&signature.slots[places[index]], arg)));
        let mut values: Vec<(usize, Expr)> = passed.collect();
        values.sort_by_key(|(index, _)| *index);
        // Arguments are evaluated in the order in which they are written.
        let is_inert = |value: &Expr| {
            matches!(value.kind, ExprKind::Literal(_) | ExprKind::Lambda(_) | ExprKind::Const(_))
        };
        let active = || values.iter().filter(|(_, value)| !is_inert(value));
        let is_shuffled = !active().map(|(index, _)| places[*index]).is_sorted()
            && active().any(|(_, value)| !self.is_plain(value));
        let (mut block, mut given) = (Block::new(), vec![Vec::new(); signature.slots.len()]);
        for (index, value) in values {
            let stays = !is_shuffled || is_inert(&value) || (index == 0 && signature.receiver == Some(true));
            given[places[index]].push(if stays { value } else { self.stash(value, &mut block) });
        }
        // Where an argument has an error, nothing sound has shown the type arguments.
        let is_sound = given.iter().flatten().all(|value| !self.has_error(&value.ty));
        for (ty, bounds) in signature.unknowns.iter().filter(|_| is_sound) {
            bounds.iter().for_each(|bound| self.require(ty, *bound, span));
        }
        let value = |(slot, mut given): (Slot, Vec<Expr>)| match slot.is_variadic {
            true => self.node(ExprKind::Collection(given), Ty::list(slot.ty), span),
            false => given.pop().or(slot.default).unwrap_or_else(|| self.invalid(span)),
        };
        let values = signature.slots.into_iter().zip(given).map(value).collect();
        after(block, build(self, values))
    }

    /// Infers the arguments for the one signature that they can go to.
    pub(super) fn prepare_all(
        &mut self,
        signature: &Signature,
        places: &[usize],
        args: &mut [Argument],
        wanted: Option<(&Ty, &Ty)>,
    ) {
        let hints = self.argument_hints(signature, places, args, wanted);
        for ((arg, hint), place) in args.iter_mut().zip(hints).zip(places) {
            self.prepare(arg, hint.as_ref(), signature.slots[*place].passing == Passing::Iterable);
        }
    }

    /// Checks the arguments of a call that has failed, for their own errors and for editors.
    pub(super) fn abandon(&mut self, args: Vec<Argument>, invalid: Expr) -> Expr {
        let check = |arg: Argument| match arg.value {
            Pending::Typed(value) => Some(value),
            // A bare name may be an option word, which means nothing without its parameter.
            Pending::Written(ast::Expr { kind: ast::ExprKind::Name(name), .. })
                if !self.flow.bindings.contains_key(name) =>
            {
                None
            }
            Pending::Written(written) => Some(self.infer(written, Some(&Ty::Error))),
            Pending::Named(_) => None,
        };
        after(args.into_iter().filter_map(check).map(super::build::evaluate).collect(), invalid)
    }
}
