//! The values that can be told from the typed tree, without running anything.

use rust_decimal::Decimal;
use sema_base::with_stack;
use sema_schema::Constant;
use serde_json::{Map, Value, json};

use crate::tree::{BinaryOp, Conversion, Expr, ExprKind, FormatPart, Literal, UnaryOp};
use crate::{BodyId, Db, Ty, body, defs};

/// Constants may be built from each other so that they double at every step, so a look gives up after this
/// many nodes. Its caller then treats the value as one that only running can tell.
const STEPS: u32 = 20_000;

/// The expression that a constant or a default stands for.
pub(crate) fn definition<'a>(db: &'a dyn Db, expr: &'a Expr) -> Option<&'a Expr> {
    Evaluator::new(db).definition(expr)
}

/// A number, a string, or a variant of a plain enum.
pub(crate) fn scalar(db: &dyn Db, expr: &Expr) -> Option<Constant> {
    Evaluator::new(db).scalar(expr)
}

/// JSON that reads as the value.
pub(crate) fn json(db: &dyn Db, expr: &Expr) -> Option<Value> {
    Evaluator::new(db).json(expr)
}

/// JSON that reads as the value of a body with no parameters.
pub(crate) fn json_of_body(db: &dyn Db, id: BodyId) -> Option<Value> {
    json(db, body(db, id).value()?)
}

struct Evaluator<'a> {
    db: &'a dyn Db,
    steps: u32,
}

impl<'a> Evaluator<'a> {
    fn new(db: &'a dyn Db) -> Evaluator<'a> {
        Evaluator { db, steps: STEPS }
    }

    fn definition(&mut self, mut expr: &'a Expr) -> Option<&'a Expr> {
        loop {
            self.steps = self.steps.checked_sub(1)?;
            expr = match &expr.kind {
                ExprKind::Const(item) => body(self.db, defs::main_body(self.db, *item)).value()?,
                ExprKind::Default { body: id, .. } => body(self.db, *id).value()?,
                ExprKind::Convert(Conversion::Forget, inner) => inner,
                _ => return Some(expr),
            };
        }
    }

    fn scalar(&mut self, expr: &'a Expr) -> Option<Constant> {
        let expr = self.definition(expr)?;
        let mut operand = |operand| with_stack(|| self.scalar(operand));
        match &expr.kind {
            ExprKind::Literal(Literal::Str(text)) => Some(Constant::Str(text.clone())),
            ExprKind::Literal(Literal::Int(number)) => integer_as(*number, &expr.ty),
            ExprKind::Literal(Literal::Float(digits)) => fraction_as(digits, &expr.ty),
            ExprKind::Convert(Conversion::Number, inner) => match operand(inner)? {
                Constant::Int(number) => integer_as(number, &expr.ty),
                _ => None,
            },
            ExprKind::Unary(UnaryOp::Neg, inner) => match operand(inner)? {
                Constant::Int(number) => integer_as(-number, &expr.ty),
                Constant::Float(number) => Some(Constant::Float(-number)),
                Constant::Decimal(number) => Some(Constant::Decimal(-number)),
                Constant::Str(_) | Constant::Variant(..) => None,
            },
            ExprKind::Construct { variant, .. } => {
                let Ty::Enum(item, _) = expr.ty else { return None };
                let name = &defs::enum_def(self.db, item).variants.get(*variant as usize)?.wire_name;
                defs::declared_fields(self.db, item)
                    .next()
                    .is_none()
                    .then(|| Constant::Variant(*variant, name.clone()))
            }
            ExprKind::Binary(BinaryOp::Add, left, right) if expr.ty == Ty::Str => {
                joined([left, right].map(|side| operand(side)))
            }
            ExprKind::Format(parts) => joined(parts.iter().map(|part| match part {
                FormatPart::Text(text) => Some(Constant::Str(text.clone())),
                FormatPart::Value { value, repr: false, spec: None } => operand(value),
                FormatPart::Value { .. } => None,
            })),
            ExprKind::Binary(op, left, right) => {
                integer_as(op.on_integers(whole(operand(left)?)?, whole(operand(right)?)?)?, &expr.ty)
            }
            _ => None,
        }
    }

    fn json(&mut self, expr: &'a Expr) -> Option<Value> {
        let expr = self.definition(expr)?;
        with_stack(|| match &expr.kind {
            ExprKind::Literal(Literal::Unit) => Some(Value::Null),
            ExprKind::Literal(Literal::Bool(truth)) => Some((*truth).into()),
            ExprKind::Literal(Literal::Duration(span)) if span.subsec_nanos() % 1_000_000 == 0 => {
                Some(format!("PT{}S", span.as_secs_f64()).into())
            }
            // Reading the JSON applies the same normalizers.
            ExprKind::Convert(Conversion::Refine, inner) => self.json(inner),
            ExprKind::Collection(items) => items.iter().map(|item| self.json(item)).collect(),
            ExprKind::Dict(entries) => entries.iter().map(|(key, value)| self.entry(key, value)).collect(),
            ExprKind::Construct { variant, fields } => self.constructed(&expr.ty, *variant as usize, fields),
            _ => Some(self.scalar(expr)?.to_json(expr.ty == Ty::F32)),
        })
    }

    fn entry(&mut self, key: &'a Expr, value: &'a Expr) -> Option<(String, Value)> {
        let key = match self.json(key)? {
            Value::String(text) => text,
            other => other.to_string(),
        };
        Some((key, self.json(value)?))
    }

    fn constructed(&mut self, ty: &Ty, variant: usize, values: &'a [Expr]) -> Option<Value> {
        match ty {
            Ty::Option(_) => values.first().map_or(Some(Value::Null), |value| self.json(value)),
            Ty::Tuple(_) => values.iter().map(|value| self.json(value)).collect(),
            Ty::Struct(item, _) => self.object(&defs::struct_def(self.db, *item).fields, values),
            Ty::Enum(item, _) => {
                let variant = defs::enum_def(self.db, *item).variants.get(variant)?;
                let name = variant.wire_name.as_str();
                Some(if values.is_empty() {
                    name.into()
                } else {
                    json!({name: self.object(&variant.fields, values)?})
                })
            }
            _ => None,
        }
    }

    fn object(&mut self, fields: &[defs::Field], values: &'a [Expr]) -> Option<Value> {
        let mut members = Map::new();
        for (field, value) in fields.iter().zip(values) {
            let json = self.json(value)?;
            if !json.is_null() || !matches!(value.ty.base(self.db), Ty::Option(_)) {
                members.insert(field.wire_name.to_string(), json);
            }
        }
        Some(members.into())
    }
}

/// Text made of texts and integers. One that grows long is left to the VM.
fn joined(parts: impl IntoIterator<Item = Option<Constant>>) -> Option<Constant> {
    let texts = parts.into_iter().map(|part| match part? {
        Constant::Str(text) => Some(text.to_string()),
        Constant::Int(number) => Some(number.to_string()),
        _ => None,
    });
    let text = texts.collect::<Option<String>>().filter(|text| text.len() <= STEPS as usize)?;
    Some(Constant::Str(text.into()))
}

fn integer_as(number: i128, ty: &Ty) -> Option<Constant> {
    match ty {
        Ty::Int(int) => int.range().contains(&number).then_some(Constant::Int(number)),
        _ => fraction_as(&number.to_string(), ty),
    }
}

fn fraction_as(digits: &str, ty: &Ty) -> Option<Constant> {
    let finite = |number: f64| number.is_finite().then_some(Constant::Float(number));
    match ty {
        Ty::F32 => finite(digits.parse::<f32>().ok()?.into()),
        Ty::F64 => finite(digits.parse().ok()?),
        Ty::Decimal => Decimal::from_str_exact(digits).ok().map(Constant::Decimal),
        _ => None,
    }
}

/// A number whose arithmetic is that of an integer. That of a float rounds, so it is left to the VM.
fn whole(number: Constant) -> Option<i128> {
    match number {
        Constant::Int(number) => Some(number),
        Constant::Decimal(number) if number.scale() == 0 => Some(number.mantissa()),
        _ => None,
    }
}
