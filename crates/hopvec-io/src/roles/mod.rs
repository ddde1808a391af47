//! Assigns roles to the columns of a table: by option, else by header name, else by position.
//!
//! Position counts only where no other reading is plausible. Otherwise the table is refused, with its
//! columns and the options that settle it.

mod edges;
mod log;
mod nodes;

use hopvec_core::{Error, Names, Result};
use itertools::Itertools;

use crate::table::vocabulary::{Keywords, matches_keywords, rank_name};
use crate::table::{CellType, Table};
pub use edges::{EdgeColumns, EndpointTypes, WeightSource};
pub use log::LogColumns;
pub use nodes::{LabelColumns, NodeColumns, NodeContent};

const MAX_LISTED_COLUMNS: usize = 20;

/// A table, and the columns that already have a role.
pub struct Resolver<'a> {
    table: &'a mut Table,
    taken: Vec<usize>,
}

impl<'a> Resolver<'a> {
    pub fn new(table: &'a mut Table) -> Self {
        Self { table, taken: Vec::new() }
    }

    /// Takes the column that `choice`, the value of `option`, gives by its 1-based number or name.
    fn take_option(&mut self, option: &'static str, choice: Option<&str>) -> Result<Option<usize>> {
        let Some(choice) = choice else { return Ok(None) };
        let names = self.table.column_names();
        let by_number =
            choice.parse().ok().filter(|number| (1..=self.table.width()).contains(number));
        let find_ignoring_case =
            || names.iter().position(|name| name.to_lowercase() == choice.to_lowercase());
        let by_name = names.iter().position(|name| name == choice).or_else(find_ignoring_case);
        match by_number.map(|number| number - 1).or(by_name) {
            None => Err(self.table.error(format!(
                "there is no column {choice:?} for `{option}`; {}",
                self.list_columns()
            ))),
            Some(column) if self.taken.contains(&column) => Err(Error::option(
                option,
                format!(
                    "names {}, which another option names too; choose different columns",
                    self.table.describe_column(column)
                ),
            )),
            column => Ok(self.take(column)),
        }
    }

    /// Returns the remaining column whose name matches the earliest of `keywords`.
    pub fn find_named(&self, keywords: Keywords) -> Option<usize> {
        let rank_column = |column| {
            let name = self.table.column_name(column);
            // `product_id` has priority over `product_name`.
            Some((rank_name(keywords, name)?, name.to_lowercase().ends_with("name"), column))
        };
        self.remaining().filter_map(rank_column).min().map(|best| best.2)
    }

    pub fn take_named(&mut self, keywords: Keywords) -> Option<usize> {
        self.take(self.find_named(keywords))
    }

    pub fn take(&mut self, column: Option<usize>) -> Option<usize> {
        self.taken.extend(column);
        column
    }

    fn remaining(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.table.width()).filter(|column| !self.taken.contains(column))
    }

    /// Returns the remaining columns, without row indices and unnamed empty columns.
    pub fn list_data_columns(&self) -> Vec<usize> {
        let is_padding = |column| {
            self.table.column_name(column).is_empty() && self.table.column(column).is_blank()
        };
        self.remaining().filter(|&column| !self.is_index(column) && !is_padding(column)).collect()
    }

    fn is_named(&self, column: usize, keywords: Keywords) -> bool {
        matches_keywords(keywords, self.table.column_name(column))
    }

    /// Returns whether `column` is an unnamed row index from pandas or R, including one that was
    /// read and written again.
    pub fn is_index(&self, column: usize) -> bool {
        let Some(name) = self.table.column_names().get(column) else { return false };
        let is_reimported = ["X", "X.1", "...1", "index"].contains(&name.as_str())
            && column < 3
            && (0..column).all(|earlier| self.is_index(earlier))
            && self.table.column_name(column + 1) != "Y"
            && self.is_row_counter(column);
        name.is_empty() && column == 0
            || name.starts_with("Unnamed: 0")
            || name == "__index_level_0__"
            || is_reimported
    }

    /// Returns whether `column` numbers the known rows from 0 or 1, in any order.
    fn is_row_counter(&self, column: usize) -> bool {
        let row_count = self.table.profile.row_count;
        let counts_rows = |values: Vec<Names>| {
            let numbers = values[0].iter().filter_map(|value| value.parse::<usize>().ok());
            let (min, max) = numbers.minmax().into_option().unwrap_or_default();
            values[0].len() == row_count && min <= 1 && max + 1 - min == row_count
        };
        self.table.column(column).has_only(&[CellType::Zero, CellType::One, CellType::Integer])
            && self.table.collect_distinct(&[column]).is_ok_and(counts_rows)
    }

    fn is_text(&self, column: usize) -> bool {
        let profile = self.table.column(column);
        !profile.is_blank() && profile.has_mostly(&[CellType::Text, CellType::Code])
    }

    /// Returns the error for a table in which `subject` is unclear. `suggestions` are the likeliest
    /// values of the options that settle it.
    fn refuse(&self, subject: &str, suggestions: &[(&str, usize)]) -> Error {
        let format_option = |&(option, column): &(&str, usize)| match self.table.column_name(column)
        {
            name if name.parse::<usize>().is_ok() || name.is_empty() || name.contains('`') => {
                format!("`{option}={}`", column + 1)
            }
            name => format!("`{option}={name:?}`"),
        };
        let options = suggestions.iter().map(format_option).join(" ");
        let columns = self.list_columns();
        self.table
            .error(format!("it is not clear {subject}; {columns}; specify, for example, {options}"))
    }

    fn list_columns(&self) -> String {
        let width = self.table.width();
        let (introduction, cells) = match (&self.table.layout.header, self.table.sample.first()) {
            (Some(names), _) => ("the columns are".into(), &names[..]),
            (None, row) => (
                format!("the columns are numbered 1 to {width}, and start with"),
                row.map_or(&[][..], |row| row),
            ),
        };
        let quoted = cells
            .iter()
            .take(MAX_LISTED_COLUMNS)
            .map(|cell| format!("{:?}", &cell[..cell.floor_char_boundary(60)]))
            .join(", ");
        format!(
            "{introduction} {quoted}{}",
            if width > MAX_LISTED_COLUMNS { " and more" } else { "" }
        )
    }
}
