use hopvec_core::{NameTable, Names, Progress, Result};

use super::AttributeOptions;
use crate::roles::{NodeColumns, NodeContent};
use crate::table::vocabulary::{NODE, has_endpoint_names, matches_keywords};
use crate::{Input, source::Source, table::RowShape};

/// Reads node names from a list, or from the node column of a table.
pub fn read_nodes(
    input: impl Into<Input>,
    options: &AttributeOptions,
    progress: &Progress,
) -> Result<Names> {
    let mut table = options.open_table(Source::open(input, progress)?, "lists of nodes")?;
    if options.node_column.is_none() && has_endpoint_names(table.column_names()) {
        return Err(table.error(
            "the rows are edges, but a list of nodes is expected; save one node in each row",
        ));
    }
    table.load()?;
    let node = NodeColumns::resolve(&mut table, options, NodeContent::NamedRows)?.node.unwrap_or(0);
    // In a headerless list, spaces are part of the names.
    let is_list = !table.has_header()
        && table.is_space_delimited()
        && (table.width() == 1 || !table.column(1).is_numeric());
    if is_list {
        table.set_shape(RowShape::Lines)?;
    }
    let mut names = NameTable::default();
    let mut is_first = is_list;
    table.for_each_row(|row| match row.name(node)? {
        header if std::mem::take(&mut is_first) && matches_keywords(NODE, &header) => Ok(()),
        name => names.intern(&name).map(drop),
    })?;
    Ok(names.finish())
}
