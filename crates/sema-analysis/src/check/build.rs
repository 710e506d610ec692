//! Makes nodes of the typed tree, for the code that the checker writes itself.

use ecow::EcoString;
use sema_syntax::Span;

use super::Checker;
use super::variables::Role;
use crate::Ty;
use crate::tree::*;

impl Checker<'_> {
    pub(super) fn node(&self, kind: ExprKind, ty: Ty, span: Span) -> Expr {
        Expr { kind, ty, loc: self.at(span) }
    }

    pub(super) fn unit(&self, span: Span) -> Expr {
        self.node(ExprKind::Literal(Literal::Unit), Ty::Unit, span)
    }

    pub(super) fn text(&self, text: impl Into<EcoString>, span: Span) -> Expr {
        self.node(ExprKind::Literal(Literal::Str(text.into())), Ty::Str, span)
    }

    pub(super) fn construct(&self, ty: Ty, variant: u32, fields: Vec<Expr>, span: Span) -> Expr {
        self.node(ExprKind::Construct { variant, fields }, ty, span)
    }

    pub(super) fn tuple(&self, items: Vec<Expr>, span: Span) -> Expr {
        self.construct(Ty::Tuple(items.iter().map(|item| item.ty.clone()).collect()), 0, items, span)
    }

    pub(super) fn none(&mut self, span: Span) -> Expr {
        let ty = Ty::option(self.table.fresh());
        self.construct(ty, 0, Vec::new(), span)
    }

    pub(super) fn temporary(&mut self, ty: Ty, span: Span) -> Expr {
        let local = self.new_local("", ty.clone(), span, Role::Temporary);
        self.node(ExprKind::Local(local), ty, span)
    }

    /// Evaluates `value` now, and gives what reads it later.
    pub(super) fn stash(&mut self, value: Expr, out: &mut Block) -> Expr {
        let temporary = self.temporary(value.ty.clone(), value.loc.span);
        out.push(assign(temporary.clone(), value));
        temporary
    }

    /// Gives an expression that may be evaluated more than once.
    pub(super) fn repeatable(&mut self, value: Expr, out: &mut Block) -> Expr {
        if self.is_plain(&value) { value } else { self.stash(value, out) }
    }

    /// Whether evaluating it is cheap, and can neither change anything nor fail.
    pub(super) fn is_plain(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Local(_) | ExprKind::Const(_) | ExprKind::Error => true,
            ExprKind::Field(inner, _) | ExprKind::Convert(Conversion::Forget, inner) => self.is_plain(inner),
            ExprKind::Construct { fields, .. } => fields.is_empty(),
            ExprKind::Call { function, args, .. } => {
                function.is_prelude(self.db, "len") && self.is_plain(&args[0])
            }
            _ => false,
        }
    }

    /// A pattern for one variant that binds each field to a temporary, and what reads those.
    pub(super) fn take_apart(&mut self, ty: &Ty, variant: u32, span: Span) -> (Pattern, Vec<Expr>) {
        let fields: Vec<Expr> =
            ty.fields(self.db, variant).into_iter().map(|ty| self.temporary(ty, span)).collect();
        let kind = PatternKind::Construct {
            variant,
            fields: fields.iter().map(|field| self.binder(field)).collect(),
        };
        (Pattern { kind, ty: ty.clone() }, fields)
    }

    /// The pattern that binds a value to this local.
    pub(super) fn binder(&self, local: &Expr) -> Pattern {
        let any = self.wildcard(&local.ty);
        match local.kind {
            ExprKind::Local(id) => Pattern { ty: any.ty.clone(), kind: PatternKind::Bind(id, any.into()) },
            _ => any,
        }
    }

    pub(super) fn wildcard(&self, ty: &Ty) -> Pattern {
        Pattern { kind: PatternKind::Any, ty: self.base(ty) }
    }

    /// The value as `str(value)` shows it.
    pub(super) fn shown(&self, value: Expr) -> Expr {
        let (span, value) = (value.span(), self.operand(value));
        match self.table.shallow(&value.ty) {
            Ty::Str => value,
            _ => self.node(ExprKind::Format(vec![hole(value, false)]), Ty::Str, span),
        }
    }

    /// A loop over a list, with the body that `each` writes for an item.
    pub(super) fn for_each(&mut self, items: Expr, each: impl FnOnce(&mut Self, Expr, &mut Block)) -> Stmt {
        let item_ty = self.base(&items.ty).parts().next().cloned().unwrap_or(Ty::Error);
        let (item, loc, mut body) = (self.temporary(item_ty, items.loc.span), items.loc, Block::new());
        let local = LocalId(self.locals.len() as u32 - 1);
        each(self, item, &mut body);
        Stmt { kind: StmtKind::For { local, items, body }, loc }
    }
}

pub(super) fn hole(value: Expr, repr: bool) -> FormatPart {
    FormatPart::Value { value, repr, spec: None }
}

pub(super) fn assign(place: Expr, value: Expr) -> Stmt {
    Stmt {
        loc: place.loc.item.at(place.loc.span.to(value.loc.span)),
        kind: StmtKind::Assign { place, value },
    }
}

pub(super) fn evaluate(value: Expr) -> Stmt {
    Stmt { loc: value.loc, kind: StmtKind::Expr(value) }
}

pub(super) fn give(value: Expr) -> Stmt {
    Stmt { loc: value.loc, kind: StmtKind::Return(value) }
}

pub(super) fn fault(message: Expr) -> Stmt {
    Stmt { loc: message.loc, kind: StmtKind::Fault(message) }
}

pub(super) fn when(condition: Expr, then: Block, otherwise: Block) -> Stmt {
    Stmt { loc: condition.loc, kind: StmtKind::If { condition, then, otherwise } }
}

pub(super) fn choose(subject: Expr, arms: impl IntoIterator<Item = (Pattern, Block)>) -> Stmt {
    let arms = arms.into_iter().map(|(pattern, body)| Arm { pattern, guard: None, body }).collect();
    Stmt { loc: subject.loc, kind: StmtKind::Match { subject, arms } }
}

pub(super) fn after(block: Block, value: Expr) -> Expr {
    if block.is_empty() { value } else { value.wrapped_as(None, |value| ExprKind::Block(block, value)) }
}

pub(super) fn convert(value: Expr, conversion: Conversion, to: Ty) -> Expr {
    value.wrapped_as(Some(to), |value| ExprKind::Convert(conversion, value))
}

pub(super) fn not(value: Expr) -> Expr {
    value.wrapped_as(None, |value| ExprKind::Unary(UnaryOp::Not, value))
}

pub(super) fn field(value: Expr, index: usize, ty: Ty) -> Expr {
    value.wrapped_as(Some(ty), |value| ExprKind::Field(value, index as u32))
}

impl Expr {
    /// A node around this one, at its place, and of its type unless another is given.
    fn wrapped_as(self, ty: Option<Ty>, kind: impl FnOnce(Box<Expr>) -> ExprKind) -> Expr {
        Expr { ty: ty.unwrap_or_else(|| self.ty.clone()), loc: self.loc, kind: kind(self.into()) }
    }

    pub(super) fn span(&self) -> Span {
        self.loc.span
    }

    pub(super) fn placed(mut self, span: Span) -> Expr {
        self.loc.span = span;
        self
    }
}
