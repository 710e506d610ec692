//! `Date`, `DateTime` and `Duration`. Their operators are the interpreter's.

use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::Offset;
use jiff::{Span, civil};
use sema_bytecode::Arithmetic;
use sema_value::{Date, DateTime, Duration, Value};

use super::args::{Args, Outcome, fallible, wrong_type};
use super::show::quote;
use super::{Builtin, Context};
use crate::operations::arithmetic;

const DAY: i64 = 86_400;
const NANOSECONDS: i128 = 1_000_000_000;

pub(super) fn lookup(name: &str) -> Option<Builtin> {
    Some(match name {
        "Date" => |_, a| new_date(a).map(Value::Date),
        "Date.parse" => |_, a| parse(a, |text| sema_wire::parse_date(text).map(Value::Date)),
        "Date.strptime" => {
            |_, a| strptime(a, |parts| parts.to_date().map(Value::Date).map_err(|it| it.to_string()))
        }
        "Date.year" => |_, a| Ok(int(date(a)?.year())),
        "Date.month" => |_, a| Ok(int(date(a)?.month())),
        "Date.day" => |_, a| Ok(int(date(a)?.day())),
        "Date.weekday" => |_, a| Ok(int(date(a)?.weekday().to_monday_zero_offset())),
        "Date.add_months" => add_months,
        "Date.strftime" | "DateTime.strftime" => |_, a| strftime(&a[0], a.text(1)?).map(Value::str),
        "DateTime" => new_moment,
        "DateTime.parse" => |_, a| parse(a, |text| sema_wire::parse_date_time(text).map(Value::DateTime)),
        "DateTime.strptime" => |_, a| strptime(a, moment_of_parts),
        "DateTime.date" => |_, a| Ok(Value::Date(moment(a)?.civil.date())),
        "DateTime.hour" => |_, a| Ok(int(moment(a)?.civil.hour())),
        "DateTime.minute" => |_, a| Ok(int(moment(a)?.civil.minute())),
        "DateTime.second" => |_, a| Ok(int(moment(a)?.civil.second())),
        "DateTime.microsecond" => |_, a| Ok(int(moment(a)?.civil.subsec_nanosecond() / 1000)),
        "DateTime.utcoffset" => |_, a| Ok(Value::Duration(moment(a)?.offset.duration_since(Offset::UTC))),
        "DateTime.astimezone" => astimezone,
        "Duration" => new_duration,
        "Duration.parse" => |_, a| parse(a, |text| sema_wire::parse_duration(text).map(Value::Duration)),
        "Duration.total_seconds" => |_, a| Ok(Value::Float(seconds(a.duration(0)?))),
        "Duration.days" => |_, a| Ok(int(whole_seconds(a)?.div_euclid(DAY.into()) as i64)),
        "Duration.seconds" => |_, a| Ok(int(whole_seconds(a)?.rem_euclid(DAY.into()) as i64)),
        _ => return None,
    })
}

fn int(number: impl Into<i64>) -> Value {
    Value::Int(number.into())
}

fn date(a: &[Value]) -> Result<Date, String> {
    if let Value::Date(date) = a[0] { Ok(date) } else { Err(wrong_type()) }
}

fn moment(a: &[Value]) -> Result<DateTime, String> {
    if let Value::DateTime(moment) = a[0] { Ok(moment) } else { Err(wrong_type()) }
}

/// Read from digits, since dividing would round twice.
fn seconds(span: Duration) -> f64 {
    format!("{}e-9", span.as_nanos()).parse().unwrap_or_default()
}

fn whole_seconds(a: &[Value]) -> Result<i128, String> {
    Ok(a.duration(0)?.as_nanos().div_euclid(NANOSECONDS))
}

fn parse(a: &[Value], read: fn(&str) -> Outcome) -> Outcome {
    let text = a.text(0)?;
    fallible(read(text.trim()).map_err(|why| format!("{} is not {why}", quote(text))))
}

fn new_date(a: &[Value]) -> Result<Date, String> {
    let (year, month, day) = (a.int(0)?, a.int(1)?, a.int(2)?);
    let date = || Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok();
    date()
        .filter(|_| year >= 0)
        .ok_or_else(|| format!("the calendar has no day {year:04}-{month:02}-{day:02}"))
}

fn new_moment(_: &mut Context, a: &mut [Value]) -> Outcome {
    let (hour, minute, second, micro) = (a.int(3)?, a.int(4)?, a.int(5)?, a.int(6)?);
    let time = || {
        let nanosecond = micro.checked_mul(1000)?.try_into().ok()?;
        civil::Time::new(hour.try_into().ok()?, minute.try_into().ok()?, second.try_into().ok()?, nanosecond)
            .ok()
    };
    let time =
        time().ok_or_else(|| format!("a day has no time {hour:02}:{minute:02}:{second:02}.{micro:06}"))?;
    Ok(Value::DateTime(DateTime { civil: new_date(a)?.to_datetime(time), offset: offset(a.duration(7)?)? }))
}

fn offset(span: Duration) -> Result<Offset, String> {
    let fits = span.as_nanos() % (60 * NANOSECONDS) == 0 && span.as_secs().unsigned_abs() < DAY as u64;
    let offset = Offset::from_seconds(span.as_secs() as i32).ok().filter(|_| fits);
    offset.ok_or_else(|| "an offset from UTC is whole minutes, and less than a day".into())
}

fn new_duration(_: &mut Context, a: &mut [Value]) -> Outcome {
    const SECOND: i64 = 1_000_000;
    let microseconds = [DAY * SECOND, 3600 * SECOND, 60 * SECOND, SECOND, 1000, 1, 7 * DAY * SECOND];
    a.iter().zip(microseconds).try_fold(Value::Duration(Duration::ZERO), |total, (count, unit)| {
        let part = arithmetic(Arithmetic::Mul, &Value::Duration(Duration::from_micros(unit)), count)?;
        Ok(arithmetic(Arithmetic::Add, &total, &part)?)
    })
}

fn add_months(_: &mut Context, a: &mut [Value]) -> Outcome {
    let (start, months) = (date(a)?, a.int(1)?);
    let end = Span::new().try_months(months).and_then(|span| start.checked_add(span)).ok();
    let end = end.filter(|end| end.year() >= 0).map(Value::Date);
    end.ok_or_else(|| format!("overflow: {months} months from {start} is outside the years 0 to 9999"))
}

fn astimezone(_: &mut Context, a: &mut [Value]) -> Outcome {
    let (old, offset) = (moment(a)?, offset(a.duration(1)?)?);
    let shift = Value::Duration(offset.duration_since(old.offset));
    Ok(arithmetic(Arithmetic::Add, &Value::DateTime(DateTime { offset, ..old }), &shift)?)
}

/// Python's `%f` is always six digits, and the library's is as few as it can be.
fn with_microseconds(format: &str) -> String {
    format.split("%%").map(|part| part.replace("%f", "%6f")).collect::<Vec<_>>().join("%%")
}

pub(super) fn strftime(value: &Value, format: &str) -> Result<String, String> {
    let (civil, offset) = match value {
        Value::Date(date) => (civil::DateTime::from(*date), None),
        Value::DateTime(moment) => (moment.civil, Some(moment.offset)),
        _ => return Err(wrong_type()),
    };
    let mut parts = BrokenDownTime::from(civil);
    parts.set_offset(offset);
    let written =
        parts.to_string_with_config(&Config::new().custom(PosixCustom::new()), with_microseconds(format));
    written.map_err(|why| format!("cannot write a date as {}: {why}", quote(format)))
}

fn strptime(a: &[Value], build: fn(&BrokenDownTime) -> Outcome) -> Outcome {
    let (text, format) = (a.text(0)?, a.text(1)?);
    let read = BrokenDownTime::parse(format.as_str(), text.trim()).map_err(|why| why.to_string()).and_then(
        |parts| {
            // The library takes `26` for `%Y`, which would be the year 26 and look right.
            match parts.year() {
                Some(year) if year < 0 || (year < 1000 && !text.contains(&format!("{year:04}"))) => {
                    Err("`%Y` needs four digits; `%y` reads two".to_owned())
                }
                _ => build(&parts),
            }
        },
    );
    fallible(read.map_err(|why| format!("cannot read {} as {}: {why}", quote(text), quote(format))))
}

fn moment_of_parts(parts: &BrokenDownTime) -> Outcome {
    let civil = parts.to_datetime().map_err(|why| why.to_string())?;
    let written = parts.offset().ok_or("a `DateTime` needs an offset, which `%z` reads")?;
    Ok(Value::DateTime(DateTime { civil, offset: offset(written.duration_since(Offset::UTC))? }))
}
