//! A moment with the offset that it was written in.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use jiff::tz::Offset;
use jiff::{Timestamp, civil};

/// Two of these are equal when they name the same moment, whatever their offsets.
#[derive(Clone, Copy, Debug)]
pub struct DateTime {
    /// What the clock on the wall showed.
    pub civil: civil::DateTime,
    pub offset: Offset,
}

impl DateTime {
    pub fn at(moment: Timestamp, offset: Offset) -> DateTime {
        DateTime { civil: offset.to_datetime(moment), offset }
    }

    /// The time since 1970 began in UTC. Unlike a `Timestamp`, it exists for every civil time.
    pub fn since_epoch(self) -> jiff::SignedDuration {
        let epoch = civil::date(1970, 1, 1).at(0, 0, 0, 0);
        self.civil.duration_since(epoch) - self.offset.duration_since(Offset::UTC)
    }
}

/// RFC 3339, with `Z` for UTC.
impl fmt::Display for DateTime {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let minutes = self.offset.seconds() / 60;
        if minutes == 0 {
            return write!(out, "{}Z", self.civil);
        }
        let sign = if minutes < 0 { '-' } else { '+' };
        write!(out, "{}{sign}{:02}:{:02}", self.civil, minutes.abs() / 60, minutes.abs() % 60)
    }
}

impl Ord for DateTime {
    fn cmp(&self, other: &DateTime) -> Ordering {
        self.since_epoch().cmp(&other.since_epoch())
    }
}

impl PartialOrd for DateTime {
    fn partial_cmp(&self, other: &DateTime) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for DateTime {
    fn eq(&self, other: &DateTime) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for DateTime {}

impl Hash for DateTime {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.since_epoch().hash(state);
    }
}
