//! Resolves the user, item and time columns of a log.

use hopvec_core::{Report, Result};
use itertools::Itertools;

use super::Resolver;
use crate::log::{InteractionOptions, LogOptions, ValueColumn, get_column_choice};
use crate::table::vocabulary::{
    EDGE_TYPE, ITEM, QUANTITY, RATING, ROW_NUMBER, USER, WEIGHT, matches_keywords, normalize_name,
    strip_annotation,
};
use crate::table::{CellType, Table, datetime};

/// Further names for the item column, with lower priority than `ITEM`.
const ITEM_FALLBACK: &str = "page url content video listing stockcode asin isbn";
const TIME_NAMES: &str = "timestamp time eventtime datetime ts date";

/// A Unix time in 1973. Smaller numbers are more likely IDs or ratings.
const MIN_UNIX_TIME: f64 = 1e8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LogColumns {
    pub user: usize,
    /// The column that stands in for a missing user.
    pub session: Option<usize>,
    pub item: usize,
    pub time: Option<usize>,
    /// The time-of-day column, if `time` has dates only.
    pub time_of_day: Option<usize>,
    pub(crate) value: Option<ValueColumn>,
}

impl LogColumns {
    /// Returns whether `table` has no rows, or only an undetected header.
    pub(crate) fn has_no_events(table: &Table) -> bool {
        let [row] = &table.sample[..] else { return table.is_empty() };
        let has_keyword = |keywords| row.iter().any(|cell| matches_keywords(keywords, cell));
        !table.has_header()
            && has_keyword(USER)
            && (has_keyword(ITEM) || has_keyword(ITEM_FALLBACK))
    }

    /// A rating or weight is resolved only if there are `value_options`.
    pub(crate) fn resolve(
        table: &mut Table,
        options: &LogOptions,
        value_options: Option<&InteractionOptions>,
    ) -> Result<Self> {
        let mut resolver = Resolver::new(table);
        let time = resolver.take_option("time", get_column_choice(&options.time))?;
        let ignores_time = options.time.is_some() && time.is_none();
        let user = resolver.take_option("user", options.user.as_deref())?;
        let item = resolver.take_option("item", options.item.as_deref())?;
        let value = value_options
            .map(|options| resolver.resolve_named_value(options))
            .transpose()?
            .flatten();
        let user = user.or_else(|| resolver.take_named(USER));
        let item = item
            .or_else(|| resolver.take_named(ITEM))
            .or_else(|| resolver.take_named(ITEM_FALLBACK));
        let has_named_time = ignores_time || time.or(resolver.find_named(TIME_NAMES)).is_some();
        // A column that is empty in the sample may have a role.
        if !(user.and(item).is_some() && has_named_time)
            && resolver.remaining().any(|column| resolver.table.column(column).is_blank())
        {
            resolver.table.load()?;
        }
        let (user, item) = resolver.resolve_user_and_item(user, item)?;
        let session = resolver.take_named("session visit");
        let value = value.or_else(|| {
            value_options
                .filter(|options| options.rating.is_none())
                .and_then(|_| resolver.take_unnamed_rating())
        });
        let (time, time_of_day) = match resolver.resolve_time(time) {
            _ if ignores_time => (None, None),
            Err(_)
                if value_options.is_some()
                    && resolver.table.width() == 3
                    && !resolver.table.has_header() =>
            {
                return Err(resolver.refuse(
                    "whether the last column has weights, ratings (`rating=3`) or times (`time=3`)",
                    &[("weight", 2)],
                ));
            }
            result => result?,
        };
        Ok(Self { user, session, item, time, time_of_day, value })
    }

    /// Names the columns without a role, one of which may have the ratings or weights.
    pub(crate) fn report_unused(&self, table: &Table, report: &mut Report) {
        let used = [Some(self.user), Some(self.item), self.session, self.time, self.time_of_day];
        let unused = (0..table.width()).filter(|&column| !used.contains(&Some(column)));
        let names = unused.take(10).map(|column| table.describe_column(column)).join(", ");
        if self.value.is_none() && !names.is_empty() {
            report.add_line(format!("ignored {names}; `rating` or `weight` can name one"));
        }
    }

    pub(crate) fn describe(&self, table: &Table) -> String {
        let [user, item] = [self.user, self.item].map(|column| table.describe_column(column));
        let value =
            self.value.map(ValueColumn::describe).map_or(String::new(), |(content, column)| {
                format!(", with {content} in {}", table.describe_column(column))
            });
        let Some(time) = self.time else {
            return format!("users in {user} and items in {item}{value}; there are no times");
        };
        let times =
            [time].into_iter().chain(self.time_of_day).map(|column| table.describe_column(column));
        format!(
            "users in {user}, items in {item} and times in {}{value}",
            Vec::from_iter(times).join(" with ")
        )
    }
}

impl Resolver<'_> {
    fn resolve_named_value(&mut self, options: &InteractionOptions) -> Result<Option<ValueColumn>> {
        let mut rating = self.take_option("rating", get_column_choice(&options.rating))?;
        let mut weight = self.take_option("weight", get_column_choice(&options.weight))?;
        if rating.or(weight).is_none() {
            // A column that "none" rejects is taken too, so that it gets no other role.
            rating = self.take_named(RATING).filter(|_| options.rating.is_none());
            let named = [EDGE_TYPE, WEIGHT, QUANTITY].map(|keywords| self.take_named(keywords));
            let is_usable =
                |&(position, column): &(usize, usize)| self.is_text(column) == (position == 0);
            let usable = named
                .into_iter()
                .enumerate()
                .filter_map(|(position, column)| Some((position, column?)))
                .find(is_usable);
            weight = usable.map(|entry| entry.1).filter(|_| options.weight.is_none());
        }
        let to_weight = |column| {
            if self.is_text(column) {
                ValueColumn::EventType(column)
            } else {
                ValueColumn::Weight(column)
            }
        };
        Ok(rating.map(ValueColumn::Rating).or(weight.map(to_weight)))
    }

    /// Without a header, the only column of numbers from 0 to 5 has the ratings.
    fn take_unnamed_rating(&mut self) -> Option<ValueColumn> {
        let is_rating = |&column: &usize| {
            let is_in_range = |cell: &str| {
                cell.replace(',', ".").parse().is_ok_and(|value: f64| (0.0..=5.0).contains(&value))
            };
            !self.table.has_header()
                && self.table.column(column).is_numeric()
                && self.table.sample_cells(column).all(is_in_range)
        };
        let column = self.remaining().filter(is_rating).exactly_one().ok();
        self.take(column).map(ValueColumn::Rating)
    }

    fn resolve_user_and_item(
        &mut self,
        user: Option<usize>,
        item: Option<usize>,
    ) -> Result<(usize, usize)> {
        let is_candidate = |&column: &usize| {
            let profile = self.table.column(column);
            !(profile.is_blank()
                || profile.has_fractions()
                || profile.has_only(&[CellType::DateTime, CellType::TimeOfDay])
                || self.has_time_name(column)
                || [ROW_NUMBER, EDGE_TYPE].iter().any(|keywords| self.is_named(column, keywords)))
        };
        let mut candidates =
            Vec::from_iter(self.list_data_columns().into_iter().filter(is_candidate)).into_iter();
        // With a header, columns with unknown names are assigned only if no other is left.
        let is_clear = !self.table.has_header()
            || candidates.len() == [user, item].iter().filter(|role| role.is_none()).count();
        let is_named = user.and(item).is_some();
        match (user.or_else(|| candidates.next()), item.or_else(|| candidates.next())) {
            (Some(user), Some(item)) if is_clear || is_named => {
                self.taken.extend([user, item]);
                Ok((user, item))
            }
            (user, item) => Err(self.refuse(
                "which columns are the users and the items",
                &[("user", user.unwrap_or(0)), ("item", item.unwrap_or(1))],
            )),
        }
    }

    /// Returns the columns of the time and of the time of day. Parsing checks their type in all rows.
    fn resolve_time(&self, chosen: Option<usize>) -> Result<(Option<usize>, Option<usize>)> {
        let table = &*self.table;
        let are_all = |column: usize, predicate: fn(&str) -> bool| {
            table.sample_cells(column).next().is_some() && table.sample_cells(column).all(predicate)
        };
        let is_time_index =
            |column| self.is_index(column) && table.column(column).has_only(&[CellType::DateTime]);
        let columns = Vec::from_iter(
            self.list_data_columns()
                .into_iter()
                .chain(self.remaining().filter(|&column| is_time_index(column))),
        );
        let time_of_day = columns.iter().copied().find(|&column| {
            table.column(column).has_only(&[CellType::TimeOfDay])
                && (!table.has_header()
                    || self.is_named(column, "time timeofday eventtime clock hour"))
        });
        let has_times = |&column: &usize| {
            let is_unix_time =
                |cell: &str| cell.parse::<f64>().is_ok_and(|value| value >= MIN_UNIX_TIME);
            are_all(column, |cell| datetime::parse(cell).is_ok())
                || are_all(column, is_unix_time)
                    && !normalize_name(table.column_name(column)).ends_with("id")
        };
        let (named, unnamed): (Vec<_>, Vec<_>) = columns
            .iter()
            .copied()
            .filter(has_times)
            .partition(|&column| self.has_time_name(column));
        let exact_match = self.find_named(TIME_NAMES).filter(|&column| Some(column) != time_of_day);
        let may_be_time = |&column: &usize| {
            let profile = table.column(column);
            self.has_time_name(column)
                || Some(column) == time_of_day
                || profile.count(&[CellType::DateTime, CellType::TimeOfDay]) > 0
                || !table.has_header() && profile.is_numeric()
        };
        let suggestion = named
            .iter()
            .chain(&unnamed)
            .copied()
            .chain(columns.iter().copied().filter(may_be_time))
            .next();
        let is_precise =
            |column: usize| named.contains(&column) && !are_all(column, datetime::is_date);
        // `date` beside `timestamp_ms`, or a duration named `time` beside `created_at`.
        let rival = exact_match
            .filter(|&column| !is_precise(column) && time_of_day.is_none())
            .and(named.iter().copied().find(|&column| is_precise(column)));
        let time = match (chosen.or(exact_match), &named[..], &unnamed[..], suggestion) {
            _ if let (None, Some(column)) = (chosen, rival) => return Err(self.refuse_time(column)),
            (Some(time), ..) | (None, &[time], ..) | (None, [], &[time], _) => time,
            (.., Some(column)) => return Err(self.refuse_time(column)),
            (.., None) => return Ok((None, None)),
        };
        Ok((Some(time), time_of_day.filter(|_| are_all(time, datetime::is_date))))
    }

    fn refuse_time(&self, suggestion: usize) -> hopvec_core::Error {
        self.refuse(
            "which column is the time (`time=none` uses the row order)",
            &[("time", suggestion)],
        )
    }

    fn has_time_name(&self, column: usize) -> bool {
        let name = strip_annotation(self.table.column_name(column)).to_lowercase();
        ["ts", "when"].contains(&name.as_str())
            || ["time", "date"].iter().any(|affix| name.starts_with(affix))
            || ["time", "date", "stamp", "_at", " at", "_ts"]
                .iter()
                .any(|affix| name.ends_with(affix))
    }
}
