//! Reads adjacency matrices that are stored as tables.

use hopvec_core::{CooMatrix, Error, NameTable, Names, Report, Result, SparseMatrix};
use hopvec_graph::{Direction, GraphBuilder, MatrixNames};

use crate::table::vocabulary::{has_endpoint_names, is_entity_name, is_known_column_name};
use crate::table::{CellType, Table};
use crate::{ReadOptions, roles::Resolver};

/// Returns whether `table` is a matrix, by all its rows, unless `options` say that it has edges.
pub fn is_detected(table: &mut Table, options: &ReadOptions) -> Result<bool> {
    if options.format.is_some() || options.source.is_some() || options.target.is_some() {
        return Ok(false);
    }
    if classify(table)? != Some(false) {
        table.load()?;
    }
    classify(table)?.ok_or_else(|| {
        table.error("it is not clear whether the table is a matrix or has an edge in each row; specify `format=matrix`, or `source` and `target`")
    })
}

/// Returns whether the known rows are a matrix, or `None` if that is ambiguous.
fn classify(table: &mut Table) -> Result<Option<bool>> {
    if table.width() < 3 || table.profile.row_count < 3 {
        return Ok(Some(false));
    }
    let first_column = count_name_columns(table);
    let (columns, row_count) = (&table.profile.columns[first_column..], table.profile.row_count);
    let width = columns.len();
    let names = table.column_names();
    if width < 3
        || table.profile.ragged_count > 0
        || has_endpoint_names(names)
        || !columns.iter().all(|column| column.has_only_numbers())
    {
        return Ok(Some(false));
    }
    // Node 0 can fill one column of an edge list, but not both.
    let is_sparse = columns[..2]
        .iter()
        .all(|column| 3 * column.count(&[CellType::Zero, CellType::Missing]) >= row_count);
    let is_binary = columns
        .iter()
        .all(|column| column.count(&[CellType::Zero, CellType::One]) == column.count_values());
    let is_square = row_count == width || !table.is_loaded && row_count < width;
    let is_square_matrix =
        is_square && (repeats_header(table) || width > 4 && !table.has_custom_header());
    if is_square_matrix || is_binary || width > 3 && is_sparse {
        return Ok(Some(true));
    }
    // A cross table of counts has one row per name, and the values of a column as its header.
    let is_role = |name: &String| is_known_column_name(name) || is_entity_name(name);
    let may_be_cross_table = !table.column(0).is_numeric()
        && table.has_custom_header()
        && !names[1..].iter().any(is_role);
    Ok((!(may_be_cross_table && table.is_unique(0)?)).then_some(false))
}

fn repeats_header(table: &Table) -> bool {
    let names = table.column_names();
    names.len() > 3
        && table.sample.iter().zip(&names[1..]).all(|(row, name)| row.first() == Some(name))
}

/// Returns 1 if the first column names the rows, and 0 otherwise.
fn count_name_columns(table: &mut Table) -> usize {
    let has_names = !table.column(0).is_numeric()
        || is_entity_name(table.column_name(0))
        || repeats_header(table);
    usize::from(has_names || Resolver::new(table).is_index(0))
}

pub fn read(mut table: Table, builder: &mut GraphBuilder) -> Result<Report> {
    if table.is_empty() {
        return Err(table.error("there are no rows in the file"));
    }
    let first_column = count_name_columns(&mut table);
    let width = table.width() - first_column;
    let has_custom_header = table.has_custom_header();
    let header = table
        .layout
        .header
        .as_ref()
        .map(|names| Names::from_unique(&names[first_column..]))
        .transpose()?;
    let mut row_count = 0;
    let mut row_names = NameTable::default();
    let mut cells = CooMatrix::default();
    let mut report = Report::default();
    report.add_line(format!("{}, holding an adjacency matrix", table.layout.description));
    report.append(table.for_each_row(|row| {
        if first_column > 0 {
            row_names.insert_new(&row.name(0)?)?;
        }
        for column in first_column..first_column + width {
            match row.optional_number(column)? {
                value if value == 0.0 || value.is_nan() => {}
                value => cells.push(row_count as u32, (column - first_column) as u32, Some(value)),
            }
        }
        row_count += 1;
        Ok(())
    })?);
    let row_names = (first_column > 0).then(|| row_names.finish());
    let names = match (row_names, header) {
        (Some(row_names), Some(column_names))
            if row_names != column_names && (has_custom_header || row_names.len() != width) =>
        {
            if row_names.len() == width
                && row_names.iter().all(|name| column_names.get(name).is_some())
            {
                return Err(Error::data(
                    "the rows and columns of the matrix are in different orders; sort both",
                ));
            }
            MatrixNames::Bipartite(row_names, column_names)
        }
        (Some(names), _) if row_count != width => {
            MatrixNames::Bipartite(names, Names::from_range(0, width))
        }
        (None, Some(names)) if row_count != width => {
            MatrixNames::Bipartite(Names::from_range(0, row_count), names)
        }
        (Some(names), _) | (_, Some(names)) => MatrixNames::Nodes(names),
        (None, None) => MatrixNames::NumberedFrom(0),
    };
    builder.declare_direction(Direction::Matrix);
    builder.add_matrix(&SparseMatrix::from_entries(row_count, width, cells), names)?;
    Ok(report)
}
