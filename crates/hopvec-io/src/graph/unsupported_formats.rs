//! Rejects files that parse as tables but are not edge lists.

use hopvec_core::{Error, Result};

use crate::format::{format_error, metis_format_error};
use crate::table::{CellType, Table};

pub fn reject_multiline_list(table: &Table) -> Result<()> {
    if table.is_space_delimited()
        && table.sample_cells(1).any(|cell| cell == "{}" || cell.starts_with("{'"))
    {
        return Err(format_error("a multiline adjacency list", "save it with write_edgelist"));
    }
    Ok(())
}

pub fn reject(table: &Table) -> Result<()> {
    let rows = &table.sample;
    let parse_integer = |cell: &String| cell.parse::<u64>().ok();
    if table.width() > 4
        && !table.has_custom_header()
        && table.column(1).has_only(&[CellType::Fraction])
    {
        return Err(Error::data(
            "the rows look like vectors or features, not edges; if they are edges, specify the columns with `source` and `target`",
        ));
    }
    reject_multiline_list(table)?;
    let are_all_integers = || {
        table
            .profile
            .columns
            .iter()
            .all(|column| column.has_only_numbers() && !column.has_fractions())
    };
    if table.width() > 4
        && !table.has_custom_header()
        && rows.len() + usize::from(table.has_header()) == 2
        && are_all_integers()
    {
        return Err(Error::data(
            "the two rows look like an edge_index; transpose it, so that each row is an edge",
        ));
    }
    let ragged_count = table.profile.ragged_count;
    let is_ragged = !table.has_header()
        && table.is_space_delimited()
        && ragged_count >= 2
        && 4 * ragged_count >= table.profile.row_count;
    // METIS starts with the node and edge counts, followed by each node's neighbours.
    let counts: Option<Vec<_>> =
        rows.first().and_then(|row| row.iter().map(parse_integer).collect());
    if let Some([node_count, edge_count, flags @ ..]) = counts.as_deref()
        && flags.len() <= 2
        && (is_ragged && *node_count >= rows.len() as u64 - 1
            || is_regular_metis(table, *node_count, *edge_count))
    {
        return Err(metis_format_error());
    }
    if !is_ragged {
        return Ok(());
    }
    Err(Error::data(
        "the rows have different lengths; for an adjacency list use `format=adjlist`, and for names with spaces use quotes, tabs or commas",
    ))
}

/// Detects a regular graph in METIS format, whose rows are not ragged, by its suffix and counts.
fn is_regular_metis(table: &Table, node_count: u64, edge_count: u64) -> bool {
    let is_complete = !table.is_loaded || table.profile.row_count as u64 - 1 == node_count;
    table.location().file.to_lowercase().contains(".graph")
        && is_complete
        && node_count.checked_mul(table.width() as u64) == edge_count.checked_mul(2)
}
