//! Reads wide tables, with one row per node and one column per feature.

use hopvec_core::imputation::{FillValues, Imputation, compute_fill_values};
use hopvec_core::{Attributes, Error, Names, Report, Result, SparseMatrix};
use itertools::Itertools;

use crate::table::{
    CategoryReader, CellType, NameColumn, NameRows, Row, Table, datetime, resembles_missing,
    split_list,
};

/// A text column with more values than this, all unique, is dropped as an identifier.
const MAX_UNIQUE_CATEGORIES: usize = 20;

/// The replacement for a missing value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FillStrategy {
    Zero,
    Mean,
}

/// How a column becomes features.
enum Encoding {
    Number,
    /// Days since 1970. The value is the index of the date order in [`datetime::ParsedTime`].
    Date(usize),
    /// A list of this many numbers.
    Vector(usize),
    OneHot(CategoryReader, Names),
}

struct FeatureColumn {
    column: usize,
    name: String,
    first_feature: u32,
    encoding: Encoding,
}

/// CSR rows, in which NaN is a missing value.
#[derive(Default)]
struct FeatureRows {
    row_ends: Vec<usize>,
    features: Vec<u32>,
    values: Vec<f64>,
}

/// Returns the header names of `columns`, or else their positions among them.
pub fn name_columns(table: &Table, columns: &[usize]) -> Vec<String> {
    let get_name = |(position, &column): (usize, &usize)| {
        if table.has_header() { table.column_name(column).into() } else { position.to_string() }
    };
    columns.iter().enumerate().map(get_name).collect()
}

/// `table` must be loaded, because each column's encoding depends on all its rows.
pub fn read(
    table: Table,
    node: Option<usize>,
    columns: &[usize],
    strategy: FillStrategy,
    report: &mut Report,
) -> Result<(Attributes, Imputation)> {
    let (columns, feature_names) = plan_columns(&table, columns, report)?;
    let mut nodes = NameColumn::new(&table, node);
    let mut all = FeatureRows { row_ends: vec![0], ..Default::default() };
    let add_row = |(names, rows): &mut (NameRows, FeatureRows), row: &Row| {
        names.push(row, node)?;
        for column in &columns {
            column.encode(row, rows).map_err(|error| {
                Error::data(format!("in {:?}, {error}; correct it, or leave it empty", column.name))
            })?;
        }
        rows.row_ends.push(rows.features.len());
        Ok(())
    };
    report.append(table.process_in_batches(
        Default::default,
        add_row,
        |batches, first_lines| {
            nodes.insert_new(&Vec::from_iter(batches.iter().map(|batch| &batch.0)), first_lines)?;
            for (_, rows) in batches {
                all.row_ends.extend(rows.row_ends.iter().map(|end| all.features.len() + end));
                all.features.extend(&rows.features);
                all.values.extend(&rows.values);
            }
            Ok(())
        },
    )?);
    let missing_count = all.values.iter().filter(|value| value.is_nan()).count();
    report.add_count(
        missing_count,
        "empty cell",
        "filled {}: measurements with their mean, and others with 0",
    );
    let mut matrix =
        SparseMatrix::from_parts(feature_names.len(), all.row_ends, all.features, all.values)?;
    let mut imputation = Imputation::default();
    if strategy == FillStrategy::Mean {
        imputation.fill_values = compute_fill_values(&matrix, &feature_names, matrix.row_count());
    }
    if missing_count > 0 {
        let missing = matrix.entries().filter(|entry| entry.2.is_nan());
        imputation.cells = missing.map(|(row, feature, _)| (row, feature)).collect();
        matrix = fill_missing(&matrix, &feature_names, &imputation.fill_values);
    }
    Ok((Attributes::new(nodes.finish(), feature_names, matrix)?, imputation))
}

/// Returns the encoding of each column that is kept, and the names of the features.
fn plan_columns(
    table: &Table,
    columns: &[usize],
    report: &mut Report,
) -> Result<(Vec<FeatureColumn>, Names)> {
    use CellType::*;
    let find_numeric_encoding = |column: usize| match table.column(column) {
        profile
            if profile.has_mostly(&[Zero, One, Integer, Fraction, Amount, Boolean])
                && profile.count(&[NumberList]) == 0 =>
        {
            Some(Encoding::Number)
        }
        profile if profile.is_list() && has_id_lists(table, column) => None,
        profile if profile.count(&[NumberList]) > 0 && profile.has_only(&[NumberList, Amount]) => {
            Some(Encoding::Vector(profile.max_list_length))
        }
        profile if profile.has_mostly(&[DateTime]) => {
            Some(Encoding::Date(match profile.has_invalid_dates {
                [false, false] => datetime::EITHER_ORDER,
                [is_day_first_invalid, _] => is_day_first_invalid.into(),
            }))
        }
        profile => profile.is_numeric().then_some(Encoding::Number),
    };
    let text_columns = Vec::from_iter(
        columns.iter().copied().filter(|&column| find_numeric_encoding(column).is_none()),
    );
    let mut categories = table.collect_distinct(&text_columns)?.into_iter();
    let (mut planned, mut names) = (Vec::new(), Vec::new());
    let mut dropped_count = 0;
    for (&column, name) in columns.iter().zip(name_columns(table, columns)) {
        let one_hot = || {
            Encoding::OneHot(
                table.build_category_reader(column),
                categories.next().unwrap_or_default(),
            )
        };
        let encoding = find_numeric_encoding(column).unwrap_or_else(one_hot);
        let first_feature = names.len() as u32;
        match &encoding {
            Encoding::Number | Encoding::Date(_) => names.push(name.clone()),
            Encoding::Vector(length) => {
                names.extend((0..*length).map(|index| format!("{name}{index}")))
            }
            Encoding::OneHot(_, values)
                if values.len() > MAX_UNIQUE_CATEGORIES
                    && values.len() >= table.column(column).count_values()
                    && !table.column(column).is_list() =>
            {
                dropped_count += 1;
                continue;
            }
            Encoding::OneHot(_, values) => {
                names.extend(values.iter().map(|value| format!("{name}={value}")))
            }
        }
        planned.push(FeatureColumn { column, name, first_feature, encoding });
    }
    let date_count =
        planned.iter().filter(|column| matches!(column.encoding, Encoding::Date(_))).count();
    report.add_count(date_count, "date column", "converted {} to days since 1970");
    report.add_count(text_columns.len() - dropped_count, "text column", "made {} one-hot");
    report.add_count(dropped_count, "text column", "left out {} in which no value comes twice");
    Ok((planned, Names::from_unique(names).map_err(|error| error.with_context("the header"))?))
}

/// Returns whether the sampled lists of `column` are sets of integers of different sizes, unlike vectors.
fn has_id_lists(table: &Table, column: usize) -> bool {
    let is_id_set = |cell| {
        split_list(cell).all_unique() && split_list(cell).all(|item| item.parse::<u64>().is_ok())
    };
    table.sample_cells(column).all(is_id_set)
        && !table.sample_cells(column).map(|cell| split_list(cell).count()).all_equal()
}

impl FeatureColumn {
    #[inline]
    fn encode(&self, row: &Row, rows: &mut FeatureRows) -> Result<()> {
        let start = rows.values.len();
        let mut push = |index: usize, value: f64| {
            if value != 0.0 {
                rows.features.push(self.first_feature + index as u32);
                rows.values.push(value);
            }
        };
        match &self.encoding {
            Encoding::Number => push(0, row.optional_number(self.column)?),
            Encoding::Date(order) => push(
                0,
                match row.get_declared_time(self.column) {
                    Some(nanoseconds) => nanoseconds as f64,
                    None if resembles_missing(&row.cell(self.column)) => f64::NAN,
                    None => datetime::parse_in_order(&row.cell(self.column), *order)? as f64,
                } / 86_400e9,
            ),
            Encoding::Vector(length) => {
                let mut count = 0;
                row.read_number_list(self.column, |value| {
                    push(count, value);
                    count += 1;
                })?;
                match count {
                    0 => (0..*length).for_each(|index| push(index, f64::NAN)),
                    _ if count == *length => {}
                    _ => {
                        return Err(Error::data(format!(
                            "the list has {count} numbers where another has {length}"
                        )));
                    }
                }
            }
            Encoding::OneHot(reader, values) => {
                reader.read(row, |value| values.id(value).map(|id| push(id as usize, 1.0)))?;
                // A list may be unsorted, and repeat an item.
                if rows.features.len() > start + 1 {
                    let ids = rows.features.drain(start..).sorted().dedup().collect_vec();
                    rows.features.extend(ids);
                    rows.values.truncate(rows.features.len());
                }
            }
        }
        match rows.values[start..].iter().find(|value| value.is_infinite()) {
            Some(value) => Err(Error::data(format!("{value} is not finite"))),
            None => Ok(()),
        }
    }
}

fn fill_missing(matrix: &SparseMatrix, names: &Names, fill_values: &FillValues) -> SparseMatrix {
    let fills =
        Vec::from_iter(names.iter().map(|name| fill_values.get(name).copied().unwrap_or(0.0)));
    SparseMatrix::from_rows(matrix.row_count(), names.len(), true, |row| {
        let fill = |(feature, value): (u32, f64)| {
            (feature, if value.is_nan() { fills[feature as usize] } else { value })
        };
        matrix.row(row).map(fill).filter(|entry| entry.1 != 0.0)
    })
}
