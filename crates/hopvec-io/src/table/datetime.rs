//! Parses one date-time string, in ISO 8601 or a common spreadsheet or locale format.

use hopvec_core::{Error, Result};
use itertools::Itertools;
use jiff::civil::{Date, Time as TimeOfDay};
use jiff::fmt::temporal::{Pieces, PiecesOffset};
use jiff::tz::Offset;

pub struct ParsedTime {
    /// Nanoseconds since the Unix epoch in day-first and in month-first order, or `None` where
    /// invalid.
    pub candidates: [Option<i64>; 2],
    pub has_zone: bool,
}

const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

pub fn parse(cell: &str) -> Result<ParsedTime> {
    let parts = parse_iso(cell).or_else(|| parse_localized(&strip_midnight(cell)));
    let time = parts.map(|(dates, time, zone)| {
        let to_unix_nanoseconds = |date: Date| {
            let instant = zone.unwrap_or(Offset::UTC).to_timestamp(date.to_datetime(time)).ok()?;
            i64::try_from(instant.as_nanosecond()).ok()
        };
        ParsedTime {
            candidates: dates.map(|date| date.and_then(to_unix_nanoseconds)),
            has_zone: zone.is_some(),
        }
    });
    time.filter(|time| time.candidates != [None, None]).ok_or_else(|| {
        Error::data(format!("{cell:?} is not a time from 1678 to 2261; use the format 2024-01-31 14:05:00, or remove the row"))
    })
}

/// The `order` of a column whose dates are all valid both day-first and month-first.
pub const EITHER_ORDER: usize = 2;

/// Returns the candidate `order` of `cell`. In [`EITHER_ORDER`], both must agree.
pub fn parse_in_order(cell: &str, order: usize) -> Result<i64> {
    let candidates = parse(cell)?.candidates;
    let time = candidates
        .get(order)
        .copied()
        .unwrap_or(candidates[0].filter(|_| candidates[0] == candidates[1]));
    time.ok_or_else(|| {
        Error::data(format!(
            "it is not clear whether {cell:?} has the day or the month first, unlike 2024-01-31"
        ))
    })
}

/// Removes the `00:00:00` between a date that was saved as midnight and an appended time of day.
fn strip_midnight(cell: &str) -> String {
    let starts_with_digit =
        |rest: &&str| rest.starts_with(|character: char| character.is_ascii_digit());
    let parts =
        [" 00:00:00 ", "T00:00:00 "].into_iter().find_map(|midnight| cell.split_once(midnight));
    parts
        .filter(|parts| starts_with_digit(&parts.1))
        .map_or(cell.trim().into(), |(date, time)| format!("{date} {time}"))
}

/// Returns whether `cell` is a date to which a time of day can be appended.
pub fn is_date(cell: &str) -> bool {
    parse(&format!("{cell} 12:00")).is_ok()
}

pub fn is_time_of_day(cell: &str) -> bool {
    cell.contains(':') && parse_time_of_day(cell).is_some()
}

type DateTimeParts = ([Option<Date>; 2], TimeOfDay, Option<Offset>);

fn parse_iso(cell: &str) -> Option<DateTimeParts> {
    // `20240131140500` is ISO 8601 without the `T`. As a Unix time, it would be in 1976 or 2611.
    let is_compact =
        matches!(cell.len(), 12 | 14) && cell.bytes().all(|byte| byte.is_ascii_digit());
    let expanded = is_compact.then(|| format!("{}T{}", &cell[..8], &cell[8..]));
    let pieces = Pieces::parse(expanded.as_deref().unwrap_or(cell)).ok()?;
    let zone = pieces.offset().as_ref().map(PiecesOffset::to_numeric_offset);
    Some(([Some(pieces.date()); 2], pieces.time().unwrap_or_default(), zone))
}

fn parse_localized(cell: &str) -> Option<DateTimeParts> {
    let Some(colon) = cell.find(':') else {
        return Some((parse_dates(cell)?, TimeOfDay::midnight(), None));
    };
    let (date, time) = cell.split_at(cell[..colon].rfind([' ', 'T'])?);
    let (time, zone) = parse_time_of_day(&time[1..])?;
    Some((parse_dates(date)?, time, zone))
}

fn parse_dates(text: &str) -> Option<[Option<Date>; 2]> {
    let is_weekday = |token: &str| {
        token.get(..3).is_some_and(|prefix| {
            WEEKDAYS.iter().any(|weekday| prefix.eq_ignore_ascii_case(weekday))
        })
    };
    let tokens = text
        .split(['/', '-', '.', ',', ' '])
        .filter(|token| !token.is_empty() && !is_weekday(token));
    let (first, second, last) = tokens.collect_tuple()?;
    let parse_month = |token: &str| {
        let parse_month_name = || {
            ["%b", "%B"]
                .into_iter()
                .find_map(|format| jiff::fmt::strtime::parse(format, token).ok()?.month())
        };
        token.parse().ok().or_else(parse_month_name)
    };
    let parse_date = |year: &str, month, day: &str| {
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (4, year) => year,
            (2, year) => year + if year < 69 { 2000 } else { 1900 },
            _ => return None,
        };
        Date::new(year, parse_month(month)?, day.parse().ok()?).ok()
    };
    let (day_first, month_first) =
        (parse_date(last, second, first), parse_date(last, first, second));
    Some(match first.len() {
        4 if first.parse::<i16>().is_ok() => [parse_date(first, second, last); 2],
        // A month name is unambiguous, and dotted dates are always day-first.
        _ if text.contains(char::is_alphabetic)
            && [first, second].iter().any(|token| token.parse::<i8>().is_err()) =>
        {
            [day_first.or(month_first); 2]
        }
        // `24-01-30` could also be year-first.
        _ if text.contains('-') && last.len() == 2 => return None,
        _ if text.contains('.') => [day_first; 2],
        _ => [day_first, month_first],
    })
}

fn parse_time_of_day(text: &str) -> Option<(TimeOfDay, Option<Offset>)> {
    let text = text.trim().replace(['\u{202f}', '\u{a0}'], " ");
    let utc_text = ["UTC", "GMT", "Z"].into_iter().find_map(|zone| text.strip_suffix(zone));
    let formats = [
        "%H:%M:%S%.f",
        "%H:%M",
        "%I:%M:%S%.f %p",
        "%I:%M %p",
        "%H:%M:%S%.f %z",
        "%H:%M:%S%.f %:z",
        "%H:%M %:z",
    ];
    let parsed = formats.into_iter().find_map(|format| {
        jiff::fmt::strtime::parse(format, utc_text.unwrap_or(&text).trim_end()).ok()
    })?;
    Some((parsed.to_time().ok()?, parsed.offset().or(utc_text.map(|_| Offset::UTC))))
}
