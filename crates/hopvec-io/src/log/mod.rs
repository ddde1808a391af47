//! Reads event logs: tables with a user, an item and an optional timestamp per row.

mod options;
mod timestamps;
mod values;

use hopvec_core::options::{OptionValues, inherit, list_changed};
use hopvec_core::{Error, Progress, Report, Result, format_count};
use hopvec_graph::{Interactions, Log, LogBatch, LogBuilder};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::source::{Input, Source, build_report};
use crate::table::{Frame, Row, RowShape, Table, TableOptions, is_missing};
use crate::{format::Format, roles::LogColumns};
pub use options::{InteractionOptions, LogOptions, TimeUnit};
use timestamps::{DateCandidates, TimestampParser};
pub(crate) use {options::get_column_choice, values::ValueColumn};

/// The key, among the stored options of a log, of the columns that they applied to.
const COLUMNS_KEY: &str = "columns";

#[derive(Default)]
struct EventBatch {
    events: LogBatch,
    date_candidates: DateCandidates,
    /// The events without a user or an item.
    skipped_count: usize,
    /// The events without a user, but with a session.
    session_count: usize,
}

impl EventBatch {
    #[inline]
    fn add_row(
        &mut self,
        row: &Row,
        columns: &LogColumns,
        parser: Option<&TimestampParser>,
    ) -> Result<()> {
        let mut user = row.cell(columns.user);
        // Web server logs have `-` for an anonymous user.
        let has_no_user = is_missing(&user) || user == "-";
        let session = columns.session.filter(|_| has_no_user).map(|column| row.cell(column));
        let session = session.filter(|session| !is_missing(session));
        if has_no_user && session.is_none() || row.cell(columns.item).is_empty() {
            self.skipped_count += 1;
            return Ok(());
        } else if let Some(session) = session {
            // No user's name has a null character.
            user = format!("\0{session}").into();
            self.session_count += 1;
        }
        let time = match (columns.time.zip(parser), columns.time_of_day) {
            (None, _) => 0,
            (Some((date, parser)), Some(clock)) => parser.parse(
                &format!("{} {}", row.cell(date), row.cell(clock)),
                &mut self.date_candidates,
            )?,
            (Some((time, _)), None) if let Some(nanoseconds) = row.get_declared_time(time) => {
                nanoseconds.try_into().map_err(|_| {
                    Error::data(format!(
                        "{:?} is not a time from 1678 to 2261; remove the row",
                        row.cell(time)
                    ))
                })?
            }
            (Some((time, parser)), None) => {
                parser.parse(&row.cell(time), &mut self.date_candidates)?
            }
        };
        self.events.push(&user, &row.name(columns.item)?, time);
        if let Some(column) = columns.value {
            self.events.push_value(column.read(row)?);
        }
        Ok(())
    }
}

fn open_table(source: Source, options: &LogOptions, table_options: &TableOptions) -> Result<Table> {
    Table::open(
        source,
        table_options,
        RowShape::Columns,
        &[&options.user, &options.item, &options.time],
    )
}

/// Resolves the columns of `frame`, for a caller that reads the rows itself.
pub fn resolve_log_columns(
    frame: Frame,
    options: &LogOptions,
    value_options: Option<&InteractionOptions>,
    progress: &Progress,
) -> Result<LogColumns> {
    LogColumns::resolve(
        &mut open_table(Source::open(frame, progress)?, options, &Default::default())?,
        options,
        value_options,
    )
}

/// Returns the header, or else the number of columns.
fn describe_columns(table: &Table) -> Value {
    table.layout.header.as_ref().map_or(json!(table.width()), |names| json!(names))
}

/// Returns `options` with the `stored` options of an earlier log, if `input` has the same columns, or
/// has those that they name.
pub fn inherit_log_options<
    T: AsRef<LogOptions> + Serialize + DeserializeOwned + Default + Clone,
>(
    input: &Input,
    (options, table_options): (&T, &TableOptions),
    stored: &OptionValues,
    progress: &Progress,
) -> Result<(T, Report)> {
    let mut report = Report::default();
    let has_one_date_order =
        |options: &T| !(options.as_ref().day_first && options.as_ref().month_first);
    let inherited = inherit(options, stored, has_one_date_order, &mut report);
    let table =
        open_table(Source::open(input.clone(), progress)?, inherited.as_ref(), table_options)?;
    let names = Vec::from_iter(
        ["user", "item", "time", "rating", "weight"]
            .iter()
            .filter_map(|option| stored.get(*option)?.as_str()),
    );
    let has_column =
        |name: &&str| table.column_names().iter().any(|column| column.eq_ignore_ascii_case(name));
    let fits = stored.get(COLUMNS_KEY) == Some(&describe_columns(&table))
        || !names.is_empty() && names.iter().all(has_column);
    Ok(if fits { (inherited, report) } else { (options.clone(), Report::default()) })
}

pub fn read_log(
    input: impl Into<Input>,
    options: &LogOptions,
    table_options: &TableOptions,
    progress: &Progress,
) -> Result<(Log, Report)> {
    let (log, _, report) = read_events(input, options, None, table_options, progress)?;
    Ok((log, report))
}

/// Reads a log with its ratings or weights, for a recommender.
pub fn read_interactions(
    input: impl Into<Input>,
    options: &InteractionOptions,
    table_options: &TableOptions,
    progress: &Progress,
) -> Result<(Interactions, Report)> {
    options.check()?;
    let (mut log, value, report) =
        read_events(input, &options.log, Some(options), table_options, progress)?;
    log.read_options.extend(list_changed(options));
    Ok((Interactions::new(log, matches!(value, Some(ValueColumn::Rating(_)))), report))
}

/// Reads a log that accompanies `training_log`, with its options if the columns are alike.
pub fn read_additional_interactions(
    input: impl Into<Input>,
    training_log: &Interactions,
    (options, table_options): (&InteractionOptions, &TableOptions),
    progress: &Progress,
) -> Result<(Interactions, Report)> {
    let input = input.into().buffer_pipe(progress)?;
    let (options, mut report) = inherit_log_options(
        &input,
        (options, table_options),
        &training_log.read_options,
        progress,
    )?;
    let (interactions, reading_report) =
        read_interactions(input, &options, table_options, progress)?;
    report.append(reading_report);
    Ok((interactions, report))
}

fn read_events(
    input: impl Into<Input>,
    options: &LogOptions,
    value_options: Option<&InteractionOptions>,
    table_options: &TableOptions,
    progress: &Progress,
) -> Result<(Log, Option<ValueColumn>, Report)> {
    let source = Source::open(input, progress)?;
    let location = source.location();
    let mut table = match Format::detect(&source)? {
        Format::Table => open_table(source, options, table_options)?,
        other => return Err(other.unsupported_content_error("logs", &source)),
    };
    let mut builder = LogBuilder::default();
    if LogColumns::has_no_events(&table) {
        return Ok((
            builder.finish(),
            None,
            build_report(&location, "no events", Report::default()),
        ));
    }
    let columns = LogColumns::resolve(&mut table, options, value_options)?;
    let columns_json = describe_columns(&table);
    let mut details = Report::default();
    details.add_line(format!("{}: {}", table.layout.description, columns.describe(&table)));
    value_options.inspect(|_| columns.report_unused(&table, &mut details));
    let build_parser = |time| TimestampParser::new(table.sample_cells(time), options, &mut details);
    let parser = columns
        .time
        .map(build_parser)
        .transpose()
        .map_err(|error| error.with_location(table.location()))?;
    let mut total = EventBatch::default();
    let add_row = |batch: &mut EventBatch, row: &Row| batch.add_row(row, &columns, parser.as_ref());
    details.append(table.process_in_batches(EventBatch::default, add_row, |batches, _| {
        for batch in batches {
            total.date_candidates.append(&batch.date_candidates);
            total.skipped_count += batch.skipped_count;
            total.session_count += batch.session_count;
        }
        builder.extend(&Vec::from_iter(batches.iter().map(|batch| &batch.events)))
    })?);
    details.add_count(total.session_count, "event", "grouped {} without a user by session");
    details.add_count(total.skipped_count, "event", "skipped {} without a user or an item");
    let mut log = builder.finish();
    log.read_options = list_changed(options);
    log.read_options.insert(COLUMNS_KEY.into(), columns_json);
    total
        .date_candidates
        .resolve(&mut log, &mut details)
        .map_err(|error| error.with_location(location.clone()))?;

    let events = format_count(log.event_count(), "event");
    let users = format_count(log.user_count(), "user");
    let items = format_count(log.items().len(), "item");
    Ok((
        log,
        columns.value,
        build_report(&location, format!("{events} of {users} and {items}"), details),
    ))
}
