//! Walks over expressions.

use super::{Element, Expr, ExprKind, FStringPart};

impl Expr {
    /// Visits the expressions directly inside this one.
    pub fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        match &self.kind {
            ExprKind::None
            | ExprKind::Bool(_)
            | ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Duration(_)
            | ExprKind::Str(_)
            | ExprKind::Name(_)
            | ExprKind::Type(_)
            | ExprKind::Error => {}
            ExprKind::FString(parts) => for_each_hole(parts, visit),
            ExprKind::List(items) | ExprKind::Tuple(items) | ExprKind::Set(items) => {
                items.iter().for_each(visit)
            }
            ExprKind::Dict(entries) => entries.iter().flat_map(|(key, value)| [key, value]).for_each(visit),
            ExprKind::Comprehension(comprehension) => {
                match &comprehension.element {
                    Element::List(item) | Element::Set(item) => visit(item),
                    Element::Dict(key, value) => [key, value].into_iter().for_each(&mut *visit),
                }
                for each in &comprehension.loops {
                    visit(&each.iterable);
                    each.conditions.iter().for_each(&mut *visit);
                }
            }
            ExprKind::Field { target: inner, .. }
            | ExprKind::Try(inner)
            | ExprKind::Unary { operand: inner, .. }
            | ExprKind::Lambda { body: inner, .. } => visit(inner),
            ExprKind::Index { target: left, index: right } | ExprKind::Binary { left, right, .. } => {
                visit(left);
                visit(right);
            }
            ExprKind::Slice { target, start, stop, step } => {
                visit(target);
                [start, stop, step].into_iter().flatten().for_each(|bound| visit(bound));
            }
            ExprKind::Call { callee, args } => {
                visit(callee);
                args.iter().for_each(|arg| visit(&arg.value));
            }
            ExprKind::Compare { first, rest } => {
                visit(first);
                rest.iter().for_each(|(_, operand)| visit(operand));
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                [then, condition, otherwise].into_iter().for_each(|part| visit(part));
            }
        }
    }
}

fn for_each_hole<'a>(parts: &'a [FStringPart], visit: &mut dyn FnMut(&'a Expr)) {
    for part in parts {
        if let FStringPart::Hole { value, spec, .. } = part {
            visit(value);
            for_each_hole(spec, visit);
        }
    }
}
