//! Numbers and times: drawing them, and putting them all on one line so that they can be moved alike.

use jiff::civil::{self, date};
use jiff::tz::Offset;
use sema_schema::{IntType, Type};
use sema_value::{Date, DateTime, Decimal, Duration, Value};

use super::Generator;
use super::limits::{Limits, exact};

const EPOCH: civil::DateTime = date(2000, 1, 1).at(0, 0, 0, 0);
const DAY: i64 = 86_400;

impl Generator<'_> {
    /// A number that the program mentions, or its neighbour, since behaviour tends to change there.
    fn mentioned(&mut self) -> Option<Decimal> {
        let number = self.one_in(8).then(|| self.rng.choice(&self.vocabulary.numbers))??;
        number.checked_add(self.pick(&[-1, 0, 0, 1]).into())
    }

    fn wants_edge(&mut self) -> bool {
        self.is_wild && self.one_in(3)
    }

    fn spread(&mut self) -> i128 {
        if self.wants_edge() { 10_i128.pow(self.rng.u32(..19)) } else { self.pick(&[5, 20, 100, 1000]) }
    }

    pub(super) fn integer(&mut self, int: IntType, limits: &Limits) -> Option<Value> {
        let (low, high) = limits.integers(int.range());
        // An empty range is left for the rule itself to refuse, which names it.
        let high = high.max(low);
        let anchor = 0.clamp(low, high);
        let number = if self.wants_edge() {
            let power = 1 << self.pick(&[7, 8, 15, 16, 31, 32, 53, 63]);
            self.pick(&[low, low + 1, high - 1, high, low, high, 0, 1, -1, power - 1, power + 1, -power])
        } else if let Some(number) = self.mentioned() {
            number.trunc().mantissa()
        } else if high - low <= 1000 {
            self.rng.i128(low..=high)
        } else {
            let spread = self.spread();
            let below = if self.one_in(3) || high <= 0 { spread } else { 0 };
            self.rng.i128(low.max(anchor - below)..=high.min(anchor + spread))
        };
        integer(int, number.clamp(low, high).clamp(*int.range().start(), *int.range().end()))
    }

    /// With a few decimal places, where the bounds leave room for that.
    fn fraction(&mut self, low: f64, high: f64) -> f64 {
        let (high, spread) = (high.max(low), self.spread() as f64);
        let anchor = 0_f64.clamp(low, high);
        let spread = spread.max(anchor.abs() / 1e6);
        let below = if self.one_in(3) || high <= 0.0 { spread } else { 0.0 };
        let (from, to) = (low.max(anchor - below), high.min(anchor + spread));
        let number = from + (to - from) * self.rng.f64();
        let unit = self.pick(&[1.0, 10.0, 100.0, 100.0, 100.0]);
        let mentioned = self.mentioned().and_then(|number| f64::try_from(number).ok());
        let mut wishes = mentioned.into_iter().chain([(number * unit).round() / unit + 0.0]);
        wishes.find(|wish| low < *wish && *wish < high).unwrap_or(number)
    }

    pub(super) fn float(&mut self, ty: &Type, limits: &Limits) -> Value {
        let is_narrow = *ty == Type::F32;
        let (low, high) = limits.floats(if is_narrow { f32::MAX.into() } else { f64::MAX });
        let odd = [0.0, -0.0, 5e-324, 1e-45, f64::MIN_POSITIVE, 0.1 + 0.2, 1e-7, 1e16, 1e21, 1.0 / 3.0];
        let number = if self.wants_edge() {
            let odd = self.pick(&odd);
            self.pick(&[low, low.next_up(), high.next_down(), high, odd, odd, odd]).clamp(low, high.max(low))
        } else {
            self.fraction(low, high)
        };
        Value::Float(if is_narrow { (number as f32).into() } else { number })
    }

    pub(super) fn decimal(&mut self, limits: &Limits) -> Value {
        if self.wants_edge() {
            let odd =
                [Decimal::MAX, Decimal::MIN, Decimal::new(1, 28), Decimal::new(0, 2), Decimal::new(1000, 3)];
            let edges: Vec<Decimal> = limits.bounds().filter_map(exact).chain(odd).collect();
            return Value::Decimal(limits.clamp(self.pick(&edges)));
        }
        let (low, high) = limits.floats(1e28);
        let mut number = Decimal::try_from(self.fraction(low, high)).unwrap_or_default();
        if number.scale() < 2 && self.rng.bool() {
            number.rescale(2);
        }
        Value::Decimal(limits.clamp(number))
    }

    pub(super) fn date(&mut self) -> Date {
        if self.wants_edge() {
            let (year, month, day) = self.pick(&[
                (0, 1, 1),
                (9999, 12, 31),
                (1970, 1, 1),
                (2024, 2, 29),
                (1999, 12, 31),
                (999, 1, 31),
            ]);
            return date(year, month, day);
        }
        let month = date(self.rng.i16(1990..2040), self.rng.i8(1..=12), 1);
        date(month.year(), month.month(), self.rng.i8(1..=month.days_in_month()))
    }

    pub(super) fn date_time(&mut self) -> DateTime {
        let nanos = if self.wants_edge() { self.pick(&[1, 500_000_000, 999_999_999]) } else { 0 };
        let civil = self.date().at(self.rng.i8(0..24), self.rng.i8(0..60), self.rng.i8(0..60), nanos);
        let minutes =
            if self.wants_edge() { self.pick(&[-720, 345, 840, -1]) } else { self.pick(&[0, 0, 60, -300]) };
        DateTime { civil, offset: Offset::from_seconds(minutes * 60).unwrap_or(Offset::UTC) }
    }

    pub(super) fn duration(&mut self) -> Duration {
        if self.wants_edge() {
            let day = i128::from(DAY) * 1_000_000_000;
            return Duration::from_nanos_i128(self.pick(&[0, 1, -1, 1_500_000, -day, day, day * 3_000_000]));
        }
        Duration::from_secs(self.rng.i64(0..100) * self.pick(&[1, 60, 3600, DAY]))
    }
}

pub fn integer(int: IntType, number: i128) -> Option<Value> {
    let value = if int == IntType::U64 { Value::UInt(number as u64) } else { Value::Int(number as i64) };
    int.range().contains(&number).then_some(value)
}

/// Where a number or a time lies on its line: dates count days, and other times seconds, from the year 2000.
pub fn position(value: &Value) -> Option<Decimal> {
    let seconds =
        |span: Duration| Some(Decimal::try_from_i128_with_scale(span.as_nanos(), 9).ok()?.normalize());
    match value {
        Value::Int(number) => Some((*number).into()),
        Value::UInt(number) => Some((*number).into()),
        Value::Float(number) => Decimal::try_from(*number).ok(),
        Value::Decimal(number) => Some(*number),
        Value::Date(day) => Some((day.duration_since(EPOCH.date()).as_secs() / DAY).into()),
        Value::DateTime(moment) => {
            seconds(moment.since_epoch() - DateTime { civil: EPOCH, offset: Offset::UTC }.since_epoch())
        }
        Value::Duration(span) => seconds(*span),
        _ => None,
    }
}

/// The value of the type that lies nearest to a position.
pub fn at_position(ty: &Type, position: Decimal) -> Option<Value> {
    let span = |seconds: Decimal| {
        let nanos = seconds.checked_mul(1_000_000_000.into())?.round().mantissa();
        Duration::try_from_nanos_i128(nanos)
    };
    let moment = |seconds| EPOCH.checked_add(span(seconds)?).ok().filter(|moment| moment.year() >= 0);
    Some(match ty {
        Type::Int(int) => integer(*int, position.round().mantissa())?,
        Type::F32 => Value::Float(position.to_string().parse::<f32>().ok()?.into()),
        Type::F64 => Value::Float(position.to_string().parse().ok()?),
        Type::Decimal if position.is_zero() => Value::Decimal(Decimal::ZERO),
        Type::Decimal => Value::Decimal(position),
        Type::Date => Value::Date(moment(position.round().checked_mul(DAY.into())?)?.date()),
        Type::DateTime => Value::DateTime(DateTime { civil: moment(position)?, offset: Offset::UTC }),
        Type::Duration => Value::Duration(span(position)?),
        _ => return None,
    })
}
