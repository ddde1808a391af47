//! Parses a time column to nanoseconds. Ambiguities in single cells are resolved over the whole
//! column.

use hopvec_core::{Error, Report, Result};
use hopvec_graph::Log;

use super::options::{LogOptions, TimeUnit};
use crate::table::{datetime, is_number};

impl TimeUnit {
    fn nanoseconds_and_name(self) -> (i64, &'static str) {
        match self {
            Self::S => (1_000_000_000, "seconds"),
            Self::Ms => (1_000_000, "milliseconds"),
            Self::Us => (1000, "microseconds"),
            Self::Ns => (1, "nanoseconds"),
            Self::Days => (86_400_000_000_000, "days"),
        }
    }

    /// Infers the unit that places the Unix time `time` between the years 1973 and 5138.
    fn infer_from(time: f64) -> Result<Self> {
        Ok(match time.abs() {
            1e17.. => Self::Ns,
            1e14.. => Self::Us,
            1e11.. => Self::Ms,
            25_569.0..73_051.0 => {
                return Err(Error::data(format!(
                    "the time {time} could be in seconds, or a spreadsheet date in days; specify `time_unit`"
                )));
            }
            _ => Self::S,
        })
    }
}

pub enum TimestampParser {
    /// Numbers in units of `nanoseconds_per_unit`. A result below `min_time` indicates a different
    /// unit.
    Numeric { nanoseconds_per_unit: i64, min_time: i64 },
    /// Date strings. The flags allow the day-first order and the month-first order.
    DateTime([bool; 2]),
}

impl TimestampParser {
    pub fn new<'a>(
        sample: impl Iterator<Item = &'a str>,
        options: &LogOptions,
        report: &mut Report,
    ) -> Result<Self> {
        if options.day_first && options.month_first {
            return Err(Error::option("day_first", "contradicts `month_first`; give one of them"));
        }
        let sample: Vec<_> = sample.collect();
        let mut numbers: Vec<f64> = sample.iter().filter_map(|cell| parse_number(cell)).collect();
        let are_dates =
            options.time_unit.is_none() && sample.iter().all(|cell| datetime::parse(cell).is_ok());
        if are_dates || 2 * numbers.len() <= sample.len() {
            if !sample.is_empty() && sample.iter().all(|cell| datetime::is_date(cell)) {
                report.add_line(
                    "the times are dates only, so the events of a day keep the row order",
                );
            }
            return Ok(Self::DateTime([!options.month_first, !options.day_first]));
        }
        numbers.sort_by(f64::total_cmp);
        let unit = options
            .time_unit
            .map_or_else(|| TimeUnit::infer_from(numbers[numbers.len() / 2]), Ok)?;
        let (nanoseconds, name) = unit.nanoseconds_and_name();
        report.add_line(format!("the times are in {name}"));
        let is_inferred = options.time_unit.is_none() && unit != TimeUnit::S;
        Ok(Self::Numeric {
            nanoseconds_per_unit: nanoseconds,
            min_time: if is_inferred { 10_i64.pow(16) } else { i64::MIN },
        })
    }

    #[inline]
    pub fn parse(&self, cell: &str, candidates: &mut DateCandidates) -> Result<i64> {
        match *self {
            Self::Numeric { nanoseconds_per_unit, min_time } => {
                let scale = |value: i64| value.checked_mul(nanoseconds_per_unit);
                let time = cell.parse().ok().and_then(scale).or_else(|| {
                    let time = parse_number(cell)? * nanoseconds_per_unit as f64;
                    (time.abs() < i64::MAX as f64).then_some(time as i64)
                });
                time.filter(|&time| time >= min_time).ok_or_else(|| Error::data(format!("the time {cell:?} is not a number in the unit of the others; correct it, or specify `time_unit`")))
            }
            Self::DateTime(allowed_orders) => candidates.add(cell, allowed_orders),
        }
    }
}

fn parse_number(cell: &str) -> Option<f64> {
    is_number(cell).then(|| cell.replace(',', ".").parse().ok()).flatten()
}

/// The evidence on date order and time zones in the cells parsed so far. The log stores the
/// day-first values.
#[derive(Default)]
pub struct DateCandidates {
    /// The month-first value of every cell.
    month_first: Vec<i64>,
    // The first cell of each kind, for error messages.
    month_first_only: Option<String>,
    day_first_only: Option<String>,
    ambiguous: Option<String>,
    zoned: Option<String>,
    unzoned: Option<String>,
}

impl DateCandidates {
    fn add(&mut self, cell: &str, allowed_orders: [bool; 2]) -> Result<i64> {
        let datetime::ParsedTime { candidates, has_zone } = datetime::parse(cell)?;
        let candidates = [0, 1].map(|order| candidates[order].filter(|_| allowed_orders[order]));
        let record_example =
            |example: &mut Option<String>| _ = example.get_or_insert_with(|| cell.into());
        record_example(if has_zone { &mut self.zoned } else { &mut self.unzoned });
        match candidates {
            [None, None] => {
                return Err(Error::data(format!(
                    "{cell:?} is not a valid date in the order that `day_first` or `month_first` specifies; correct the date or the option"
                )));
            }
            [None, _] => record_example(&mut self.month_first_only),
            [_, None] => record_example(&mut self.day_first_only),
            [day_first, month_first] if day_first != month_first => {
                record_example(&mut self.ambiguous)
            }
            _ => {}
        }
        self.month_first.push(candidates[1].unwrap_or(0));
        Ok(candidates[0].unwrap_or(0))
    }

    pub fn append(&mut self, later: &Self) {
        self.month_first.extend(&later.month_first);
        let merge = |example: &mut Option<String>, other: &Option<String>| {
            *example = example.take().or_else(|| other.clone())
        };
        merge(&mut self.month_first_only, &later.month_first_only);
        merge(&mut self.day_first_only, &later.day_first_only);
        merge(&mut self.ambiguous, &later.ambiguous);
        merge(&mut self.zoned, &later.zoned);
        merge(&mut self.unzoned, &later.unzoned);
    }

    pub fn resolve(self, log: &mut Log, report: &mut Report) -> Result<()> {
        if let (Some(unzoned), Some(zoned)) = (&self.unzoned, &self.zoned) {
            return Err(Error::data(format!(
                "the time {zoned:?} has a time zone and {unzoned:?} has none; add a time zone to every time"
            )));
        }
        match (self.month_first_only, self.day_first_only, self.ambiguous) {
            (Some(month_first_date), Some(day_first_date), _) => Err(Error::data(format!(
                "the date {month_first_date:?} has the month first and {day_first_date:?} the day first; use one order for all dates"
            ))),
            (None, None, Some(cell)) => Err(Error::data(format!(
                "in {cell:?}, and in every other date, the day or the month could be first; specify `day_first` or `month_first`"
            ))),
            (Some(_), None, _) => {
                log.set_times(self.month_first);
                Ok(())
            }
            _ => Ok(()),
        }?;
        if self.unzoned.is_some() {
            report.add_line("the times have no time zone, so daylight saving changes are ignored");
        }
        Ok(())
    }
}
