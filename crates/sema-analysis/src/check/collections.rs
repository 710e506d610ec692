//! Collection literals, indexing and iteration.

use std::sync::Arc;

use sema_syntax::{Span, ast};

use super::Checker;
use super::build::{after, assign, convert, evaluate, fault, field, not, when};
use super::coerce::Source;
use super::mismatch::unwrap_remedy;
use super::names::Meaning;
use super::table::{has_variables, same_head};
use crate::defs::Bound;
use crate::tree::{Block, Conversion, Expr, ExprKind, Literal, Need, Stmt};
use crate::{Problem, Ty};

impl Checker<'_> {
    /// The parts of the hint, if it (or what it is an `Option` of) has the shape of the literal.
    pub(super) fn part_hints(&self, hint: Option<&Ty>, has_shape: impl Fn(&Ty) -> bool) -> Vec<Ty> {
        match hint.map(|hint| self.base(hint)) {
            Some(ty) if has_shape(&ty) => ty.parts().cloned().collect(),
            Some(Ty::Option(inner)) => self.part_hints(Some(&inner), has_shape),
            _ => Vec::new(),
        }
    }

    /// Converts values to one type: the hint if it is known and suits them all, or else the one they share.
    pub(super) fn unite(&mut self, values: Vec<Expr>, hint: Option<&Ty>) -> (Ty, Vec<Expr>) {
        let hint = hint.map(|hint| self.table.resolve(hint)).filter(|hint| !has_variables(hint));
        let (mark, is_declared) = (self.table.mark(), hint.is_some());
        let ty = match hint {
            Some(hint) if values.iter().all(|value| self.fits(value, &hint)) => hint,
            hint => {
                self.table.rewind(mark);
                let shared = self.join(None, &values.iter().map(Source::from).collect::<Vec<_>>());
                if values.iter().all(|value| self.fits(value, &shared)) {
                    shared
                } else {
                    hint.unwrap_or_else(|| {
                        if values[0].is_plain_number() && !self.base(&shared).is_number() {
                            values[0].ty.clone()
                        } else {
                            shared
                        }
                    })
                }
            }
        };
        let (mut united, mut is_valid) = (Vec::with_capacity(values.len()), true);
        for value in values {
            let value = if is_valid { self.unite_one(value, &ty, is_declared) } else { value };
            is_valid &= value.ty != Ty::Error;
            united.push(value);
        }
        (if is_valid { ty } else { Ty::Error }, united)
    }

    fn unite_one(&mut self, value: Expr, ty: &Ty, is_declared: bool) -> Expr {
        self.try_coerce(value, ty).unwrap_or_else(|value| {
            let mut problem = self.mismatch(&value, ty);
            if !is_declared {
                problem =
                    problem.with_note("these values share one type; a tuple or a `struct` holds several");
            }
            self.refuse(*value, problem)
        })
    }

    pub(super) fn require(&mut self, ty: &Ty, bound: Bound, span: Span) {
        self.obligations.push(Need { ty: ty.clone(), bound, loc: self.at(span) });
    }

    pub(super) fn collection(
        &mut self,
        items: &[ast::Expr],
        make: fn(Arc<Ty>) -> Ty,
        hint: Option<&Ty>,
        span: Span,
    ) -> Expr {
        let shape = make(Ty::Unit.into());
        let hint = self.part_hints(hint, |ty| same_head(ty, &shape)).pop();
        let items = items.iter().map(|item| self.infer(item, hint.as_ref())).collect();
        let (item_ty, items) = self.unite(items, hint.as_ref());
        if matches!(shape, Ty::Set(_)) {
            self.require(&item_ty, Bound::Hashable, span);
        }
        self.node(ExprKind::Collection(items), make(item_ty.into()), span)
    }

    pub(super) fn dict(&mut self, entries: &[(ast::Expr, ast::Expr)], hint: Option<&Ty>, span: Span) -> Expr {
        if entries.is_empty() && !self.part_hints(hint, |ty| matches!(ty, Ty::Set(_))).is_empty() {
            return self.collection(&[], Ty::Set, hint, span);
        }
        let hints = self.part_hints(hint, |ty| matches!(ty, Ty::Dict(..)));
        let infer = |(key, value): &(ast::Expr, ast::Expr)| {
            (self.infer(key, hints.first()), self.infer(value, hints.get(1)))
        };
        let (keys, values) = entries.iter().map(infer).unzip();
        let ((key_ty, keys), (value_ty, values)) =
            (self.unite(keys, hints.first()), self.unite(values, hints.get(1)));
        self.require(&key_ty, Bound::Hashable, span);
        self.node(
            ExprKind::Dict(keys.into_iter().zip(values).collect()),
            Ty::Dict(key_ty.into(), value_ty.into()),
            span,
        )
    }

    pub(super) fn empty(&self, ty: &Ty, span: Span) -> Expr {
        let kind = if matches!(ty, Ty::Dict(..)) {
            ExprKind::Dict(Vec::new())
        } else {
            ExprKind::Collection(Vec::new())
        };
        self.node(kind, ty.clone(), span)
    }

    /// Adds an item to a list or a set, or a key and a value to a dict.
    pub(super) fn insert(&mut self, collection: Expr, mut parts: Vec<Expr>) -> Stmt {
        let span = parts[0].span();
        match &collection.ty {
            Ty::Dict(_, value_ty) => {
                let (value_ty, value, key) = (Ty::clone(value_ty), parts.remove(1), parts.remove(0));
                assign(self.node(ExprKind::Index(collection.into(), key.into()), value_ty, span), value)
            }
            Ty::Set(_) => evaluate(self.call_method(collection, "add", parts, span)),
            _ => evaluate(self.call_method(collection, "append", parts, span)),
        }
    }

    /// The list that a loop goes through.
    pub(super) fn iterable(&mut self, expr: &ast::Expr) -> Expr {
        let meaning = self.meaning(expr, None);
        let value = self.iterable_value(meaning, expr.span);
        self.items(value)
    }

    /// Like [`Checker::value_of`], but an enum with no fields stands for the list of its variants.
    pub(super) fn iterable_value(&mut self, meaning: Meaning, span: Span) -> Expr {
        match meaning {
            Meaning::Type(ty @ Ty::Enum(..), _)
                if crate::bounds::holds(self.db, &ty, Bound::Ordered, &mut |_| true) =>
            {
                let all = (0..ty.variant_count(self.db))
                    .map(|variant| self.construct(ty.clone(), variant, Vec::new(), span));
                self.node(ExprKind::Collection(all.collect()), Ty::list(ty.clone()), span)
            }
            other => self.value_of(other, None, span),
        }
    }

    /// What a loop over a value of this type gets.
    pub(super) fn item_type(&mut self, ty: &Ty) -> Option<Ty> {
        match self.base(ty) {
            Ty::List(item) | Ty::Set(item) | Ty::Dict(item, _) => Some(Ty::clone(&item)),
            ty @ (Ty::Str | Ty::Json | Ty::Error) => Some(ty),
            Ty::Tuple(parts) => {
                let shared = self.join(None, &parts.iter().map(Source::from).collect::<Vec<_>>());
                parts.iter().all(|part| self.fits(part, &shared)).then_some(shared)
            }
            _ => None,
        }
    }

    /// The items of a value, as a list.
    pub(super) fn items(&mut self, value: Expr) -> Expr {
        let (span, value, mut block) = (value.span(), self.operand(value), Block::new());
        let Some(item) = self.item_type(&value.ty) else {
            return self.not_a_sequence(value, "cannot be looped over");
        };
        match value.ty.clone() {
            Ty::List(_) | Ty::Error => value,
            Ty::Tuple(parts) => {
                let parts = self.unpack(value, parts.len(), &mut block);
                let parts = parts.into_iter().map(|part| self.coerce(part, &item)).collect();
                after(block, self.node(ExprKind::Collection(parts), Ty::list(item), span))
            }
            Ty::Json => {
                let value = self.repeatable(value, &mut block);
                let is_array = self.call_method(value.clone(), "is_array", Vec::new(), span);
                let message = self.text(
                    "only a JSON array can be looped over; an object has `.keys()` and `.items()`",
                    span,
                );
                block.push(when(not(is_array), vec![fault(message)], Block::new()));
                after(block, self.call_method(value, "values", Vec::new(), span))
            }
            _ => convert(value, Conversion::Items, Ty::list(item)),
        }
    }

    pub(super) fn not_a_sequence(&mut self, value: Expr, lack: &str) -> Expr {
        let remedy = match &value.ty {
            Ty::Var(_) => return self.unknown_type(value.span()),
            outcome @ (Ty::Option(_) | Ty::Result(..)) => unwrap_remedy(outcome),
            Ty::Int(_) => "to count, loop over `range(n)`",
            Ty::Function(_) => "call it; or, if it is an argument, see whether the items come first",
            Ty::Struct(..) => "read its fields by name, as in `value.field`",
            Ty::Tuple(_) => "take it apart with `a, b = pair`",
            Ty::Set(_) | Ty::Dict(..) => "make a list of it first, with `list(…)` or `sorted(…)`",
            _ => "use a list, a dict or text",
        };
        let problem =
            Problem::error("unsupported-type", value.loc, format!("`{}` {lack}", self.describe(&value)));
        self.refuse(value, problem.with_remedy(remedy))
    }

    /// An integer of any width, as an `int`.
    pub(super) fn position(&mut self, value: Expr) -> Expr {
        let value = self.operand(value);
        if matches!(value.ty, Ty::Int(_)) { self.cast(value, &Ty::INT) } else { self.coerce(value, &Ty::INT) }
    }

    pub(super) fn index(&mut self, target: Expr, index: &ast::Expr, span: Span) -> Expr {
        let target = self.operand(target);
        let key = match &target.ty {
            Ty::Dict(key, _) => self.check_expr(index, key),
            _ => self.infer(index, None),
        };
        let (key, ty) = match target.ty.clone() {
            Ty::Dict(_, value) => (key, Ty::clone(&value)),
            Ty::List(item) => (self.position(key), Ty::clone(&item)),
            Ty::Json if self.base(&key.ty) == Ty::Str => (self.operand(key), Ty::Json),
            ty @ (Ty::Str | Ty::Json) => (self.position(key), ty),
            Ty::Tuple(parts) => return self.tuple_index(target, &parts, key).placed(span),
            _ => return self.not_a_sequence(target, "cannot be indexed"),
        };
        self.node(ExprKind::Index(target.into(), key.into()), ty, span)
    }

    fn tuple_index(&mut self, target: Expr, parts: &[Ty], key: Expr) -> Expr {
        let (length, span) = (parts.len() as i128, key.span());
        match key.kind {
            ExprKind::Literal(Literal::Int(index)) if (-length..length).contains(&index) => {
                let index = index.rem_euclid(length) as usize;
                field(target, index, parts[index].clone())
            }
            ExprKind::Literal(Literal::Int(index)) => {
                let message = format!("`{}` has no item {index}", self.show(&target.ty));
                self.error(
                    "wrong-tuple-size",
                    span,
                    message,
                    format!("its items are numbered 0 to {}", length - 1),
                )
            }
            _ => match self.item_type(&target.ty) {
                Some(item) => {
                    let kind = ExprKind::Index(self.items(target).into(), self.position(key).into());
                    self.node(kind, item, span)
                }
                None => self.not_a_sequence(target, "can be indexed only by a number that is written out"),
            },
        }
    }

    pub(super) fn slice(
        &mut self,
        target: &ast::Expr,
        bounds: [&Option<Box<ast::Expr>>; 3],
        span: Span,
    ) -> Expr {
        let target = self.infer(target, None);
        let target = self.operand(target);
        let [start, stop, step] = bounds.map(|bound| {
            let value = self.infer(bound.as_ref()?, None);
            Some(Box::new(self.position(value)))
        });
        match target.ty.clone() {
            ty @ (Ty::List(_) | Ty::Str) => {
                self.node(ExprKind::Slice { target: target.into(), start, stop, step }, ty, span)
            }
            _ => self.not_a_sequence(target, "cannot be sliced"),
        }
    }
}
