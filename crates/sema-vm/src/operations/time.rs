//! Arithmetic on dates, moments and durations.

use sema_bytecode::Arithmetic;
use sema_value::{Date, DateTime, Duration, Value};

use crate::fault::Trap;
use crate::numbers::{division_by_zero, floor_div};

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;

pub(super) fn calculate(operation: Arithmetic, a: &Value, b: &Value) -> Result<Value, Trap> {
    use Arithmetic::*;
    match (a, operation, b) {
        (Value::Duration(a), _, Value::Duration(b)) => durations(operation, a.as_nanos(), b.as_nanos()),
        (Value::Duration(span), Mul, Value::Int(n)) => {
            from_nanoseconds(span.as_nanos().checked_mul((*n).into()))
        }
        (Value::Duration(_), Div | FloorDiv, Value::Int(0)) => Err(division_by_zero()),
        (Value::Duration(span), Div | FloorDiv, Value::Int(n)) => {
            from_nanoseconds(Some(floor_div(span.as_nanos(), (*n).into())))
        }
        (Value::Date(a), Sub, Value::Date(b)) => Ok(Value::Duration(a.duration_since(*b))),
        (Value::DateTime(a), Sub, Value::DateTime(b)) => {
            Ok(Value::Duration(a.since_epoch() - b.since_epoch()))
        }
        (_, Add, Value::Duration(span)) => shift(a, *span),
        (_, Sub, Value::Duration(span)) => shift(a, span.checked_neg().ok_or_else(off_the_calendar)?),
        _ => Err(Trap::wrong_type()),
    }
}

fn durations(operation: Arithmetic, a: i128, b: i128) -> Result<Value, Trap> {
    use Arithmetic::*;
    match operation {
        Add => from_nanoseconds(Some(a + b)),
        Sub => from_nanoseconds(Some(a - b)),
        _ if b == 0 => Err(division_by_zero()),
        Div => Ok(Value::Float(a as f64 / b as f64)),
        FloorDiv => crate::numbers::fit(floor_div(a, b), sema_schema::IntType::I64).map(Value::Int),
        Mod => from_nanoseconds(Some(a - floor_div(a, b) * b)),
        _ => Err(Trap::wrong_type()),
    }
}

pub(super) fn from_nanoseconds(nanoseconds: Option<i128>) -> Result<Value, Trap> {
    nanoseconds
        .and_then(|all| Some(Duration::new((all / SECOND).try_into().ok()?, (all % SECOND) as i32)))
        .map(Value::Duration)
        .ok_or_else(|| Trap::new("overflow: the result does not fit `Duration`"))
}

fn shift(start: &Value, span: Duration) -> Result<Value, Trap> {
    let in_range = |date: Date| date.year() >= 0;
    match start {
        Value::Date(_) if span.as_nanos() % DAY != 0 => {
            return Err(Trap::new("a `Date` moves only by whole days; use a `DateTime` for less"));
        }
        Value::Date(date) => date.checked_add(span).ok().filter(|date| in_range(*date)).map(Value::Date),
        Value::DateTime(moment) => {
            let civil = moment.civil.checked_add(span).ok().filter(|civil| in_range(civil.date()));
            civil.map(|civil| Value::DateTime(DateTime { civil, ..*moment }))
        }
        _ => return Err(Trap::wrong_type()),
    }
    .ok_or_else(off_the_calendar)
}

fn off_the_calendar() -> Trap {
    Trap::new("overflow: the result is outside the years 0 to 9999")
}
