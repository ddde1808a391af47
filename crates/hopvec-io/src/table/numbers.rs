//! Parses numbers as people write them, lists, and missing values.

use hopvec_core::{Error, Result};
use itertools::Either;

/// The missing-value markers of R, pandas, databases and spreadsheets.
pub const MISSING_MARKERS: [&str; 17] = [
    "", "NA", "na", "NaN", "nan", "NAN", "NaT", "N/A", "n/a", "N/a", "#N/A", "<NA>", "NULL",
    "null", "Null", "\\N", "?",
];
/// Markers that may also be a label or a name, and so are missing only among numbers.
const PLACEHOLDERS: [&str; 5] = ["-", "--", ".", "none", "na"];
const CURRENCY_SYMBOLS: [char; 6] = ['$', '£', '€', '¥', '₹', '₩'];
const GROUP_SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DecimalMark {
    #[default]
    Unknown,
    Point,
    Comma,
}

impl DecimalMark {
    /// Returns the decimal separator that `cell` must have, if it is a number.
    pub fn infer_from(cell: &str) -> Option<Self> {
        match parse_both_formats(cell) {
            (None, None) => None,
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => Some(Self::Unknown),
        }
    }

    #[inline]
    pub fn parse(self, cell: &str) -> Result<f64> {
        if self != Self::Comma
            && let Ok(number) = cell.parse()
        {
            return Ok(number);
        }
        match (parse_both_formats(cell), self) {
            ((_, Some(number)), Self::Comma) | ((None, Some(number)), _) => Ok(number),
            ((Some(number), _), Self::Point) | ((Some(number), None), _) => Ok(number),
            ((Some(point_value), Some(comma_value)), _) if point_value != comma_value => {
                Err(Error::data(format!(
                    "{cell:?} could be {point_value} or {comma_value}; save the numbers with a \
                     decimal point, and no thousands separator"
                )))
            }
            ((number, _), _) => (number.or_else(|| parse_boolean(cell).map(f64::from)))
                .ok_or_else(|| Error::data(format!("{cell:?} is not a number"))),
        }
    }

    /// Like [`parse`](Self::parse), but a missing value is NaN.
    #[inline]
    pub fn parse_optional(self, cell: &str) -> Result<f64> {
        self.parse(cell).or_else(|error| resembles_missing(cell).then_some(f64::NAN).ok_or(error))
    }
}

pub fn is_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok() || cell.contains(',') && parse_both_formats(cell) != (None, None)
}

#[inline]
pub fn is_missing(cell: &str) -> bool {
    cell.len() <= 4
        && !cell.starts_with(|first: char| first.is_ascii_digit())
        && MISSING_MARKERS.contains(&cell)
}

#[inline]
pub fn resembles_missing(cell: &str) -> bool {
    is_missing(cell)
        || cell.len() <= 4 && PLACEHOLDERS.iter().any(|marker| cell.eq_ignore_ascii_case(marker))
}

pub fn parse_boolean(cell: &str) -> Option<bool> {
    [false, true]
        .into_iter()
        .find(|&value| cell.eq_ignore_ascii_case(if value { "true" } else { "false" }))
}

/// Splits `[1, 2]`, `[1 2]`, `1,2` or `['a', 'b, c']` into its items.
pub fn split_list(cell: &str) -> impl Iterator<Item = &str> {
    let mut rest = cell.strip_circumfix('[', ']').unwrap_or(cell);
    if !rest.contains([',', '\'', '"']) && rest.split_whitespace().all(is_number) {
        return Either::Left(rest.split_whitespace());
    }
    Either::Right(std::iter::from_fn(move || {
        rest = rest.trim_start_matches([',', ' ', '\n']);
        let quote = rest.chars().next().map(|first| "'\"".contains(first).then_some(first))?;
        let text = &rest[usize::from(quote.is_some())..];
        let item;
        (item, rest) = text.split_once(quote.unwrap_or(',')).unwrap_or((text, ""));
        Some(item.trim_end())
    }))
}

/// Returns the values of `cell` with a decimal point and with a decimal comma. It may have a
/// currency symbol, a percent sign, and thousands separators.
fn parse_both_formats(cell: &str) -> (Option<f64>, Option<f64>) {
    let (sign, text) = cell.strip_prefix(['-', '−']).map_or((1.0, cell), |rest| (-1.0, rest));
    let (divisor, text) = text.strip_suffix('%').map_or((sign, text), |rest| (100.0 * sign, rest));
    let digits = text.trim_matches(CURRENCY_SYMBOLS).trim();
    let parse = |decimal, thousands| {
        let number = parse_with_separators(digits, decimal, thousands)?;
        Some(number / divisor).filter(|number| number.is_finite())
    };
    let with_point = parse('.', ',');
    let implies_point = with_point.is_some() && text.starts_with(['$', '£']);
    (with_point, parse(',', '.').filter(|_| !implies_point))
}

fn parse_with_separators(cell: &str, decimal: char, thousands: char) -> Option<f64> {
    let is_separator = |character| character == thousands || GROUP_SEPARATORS.contains(&character);
    let integer_part = cell.split(decimal).next()?;
    if let Some((leading_group, groups)) = integer_part.split_once(is_separator) {
        let leading_group = leading_group.trim_start_matches(['-', '+']);
        let is_group =
            |group: &str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
        if !(1..=3).contains(&leading_group.len())
            || leading_group.starts_with('0')
            || !groups.split(is_separator).all(is_group)
        {
            return None;
        }
    }
    let fraction = cell[integer_part.len()..].replacen(decimal, ".", 1);
    (integer_part.replace(is_separator, "") + &fraction).parse().ok()
}
