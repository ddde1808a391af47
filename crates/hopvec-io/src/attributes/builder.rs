//! The steps that reading labels and reading features have in common.

use hopvec_core::{
    AttributeOrigin, Attributes, CooMatrix, Error, NameBatch, NameTable, Names, Progress, Report,
    Result, RowIds, SparseMatrix, format_count,
};

use crate::source::{Source, build_report};
use crate::table::{NameColumn, NameRows, Row, Table, vocabulary::list_synonyms};
use crate::{Input, arrays::Archive, format::Format};

/// Accumulates attributes during reading.
#[derive(Default)]
pub struct AttributesBuilder {
    pub nodes: NameTable,
    pub columns: NameTable,
    pub cells: CooMatrix,
}

impl AttributesBuilder {
    pub fn add(&mut self, node: u32, column: &str) -> Result<()> {
        self.cells.push(node, self.columns.intern(column)?, None);
        Ok(())
    }

    pub fn finish(self) -> Result<Attributes> {
        let values = SparseMatrix::from_entries(self.nodes.len(), self.columns.len(), self.cells);
        Attributes::new(self.nodes.finish(), self.columns.finish(), values)
    }
}

/// The labels or features of a batch of rows.
#[derive(Default)]
pub struct EntryBatch {
    nodes: NameRows,
    columns: NameBatch,
    /// The row in this batch, and the value, of each entry.
    entries: Vec<(usize, Option<f64>)>,
}

impl EntryBatch {
    /// Adds an entry to the current row.
    #[inline]
    pub fn add(&mut self, column: &str, value: Option<f64>) -> Result<()> {
        if value.is_some_and(|value| !value.is_finite()) {
            return Err(Error::data(format!("the value of {column:?} is not finite; correct it")));
        }
        self.columns.push("", column);
        self.entries.push((self.nodes.len() - 1, value));
        Ok(())
    }
}

/// Reads a table whose rows each have a node, which may repeat, and the entries that `add_entries`
/// finds.
pub fn read_entries(
    table: Table,
    node: Option<usize>,
    add_entries: impl Fn(&mut EntryBatch, &Row) -> Result<()> + Sync,
    report: &mut Report,
) -> Result<Attributes> {
    let mut nodes = NameColumn::new(&table, node);
    let mut builder = AttributesBuilder::default();
    let add_row = |batch: &mut EntryBatch, row: &Row| {
        batch.nodes.push(row, node)?;
        add_entries(batch, row)
    };
    report.append(table.process_in_batches(EntryBatch::default, add_row, |batches, _| {
        let (node_ids, column_ids) = rayon::join(
            || nodes.intern(&Vec::from_iter(batches.iter().map(|batch| &batch.nodes))),
            || {
                builder
                    .columns
                    .intern_all(&Vec::from_iter(batches.iter().map(|batch| &batch.columns)))
            },
        );
        for (batch, node_ids, column_ids) in itertools::izip!(batches, node_ids?, column_ids?) {
            let entries =
                batch.entries.iter().zip(column_ids).filter(|(entry, _)| entry.1 != Some(0.0));
            entries.for_each(|(&(row, value), column)| {
                builder.cells.push(node_ids[row], column, value)
            });
        }
        Ok(())
    })?);
    let entry_count = builder.cells.len();
    let template =
        if builder.cells.has_values() { "merged {}, summing values" } else { "merged {}" };
    let attributes = AttributesBuilder { nodes: nodes.finish().into(), ..builder }.finish()?;
    report.add_count(entry_count - attributes.values().len(), "repeated row", template);
    Ok(attributes)
}

/// Reads `input` with `read`, and prepends a summary line to the report. `noun` names one attribute.
pub fn read_attributes(
    input: Input,
    noun: &str,
    progress: &Progress,
    read: impl FnOnce(Source, Format, &mut Report) -> Result<Attributes>,
) -> Result<(Attributes, Report)> {
    let source = Source::open(input, progress)?;
    let location = source.location();
    let format = Format::detect(&source)?;
    let mut details = Report::default();
    let attributes = read(source, format, &mut details)
        .map_err(|error| error.with_location(location.clone()))?;
    if attributes.columns().is_empty() {
        let problem = format!("there are no {noun}s in the file");
        return Err(Error::data(problem).with_location(location));
    }
    let columns = format_count(attributes.columns().len(), noun);
    let nodes = format_count(attributes.nodes().len(), "node");
    Ok((attributes, build_report(&location, format!("{columns} for {nodes}"), details)))
}

/// Returns a description such as `a Parquet table: nodes in "id"`, and the origin for matching IDs.
pub fn describe_nodes(table: &Table, node: Option<usize>) -> (String, AttributeOrigin) {
    let nodes = node.map_or("rows in node order".into(), |node| {
        format!("nodes in {}", table.describe_column(node))
    });
    let origin = AttributeOrigin {
        row_ids: if node.is_some() { RowIds::Names } else { RowIds::Positions },
        node_column: node.map_or("", |node| table.column_name(node)).into(),
        type_synonyms: list_synonyms(node.map_or("", |node| table.column_name(node))),
        ..Default::default()
    };
    (format!("{}: {nodes}", table.layout.description), origin)
}

/// Returns the names of an archive's rows: its node names, or else their indices.
pub fn name_archive_rows(
    archive: &mut Archive,
    row_count: usize,
) -> Result<(Names, AttributeOrigin)> {
    let names = archive.read_node_names()?;
    let row_ids = if names.is_some() { RowIds::Names } else { RowIds::Indices };
    let names = names.unwrap_or_else(|| Names::from_range(0, row_count));
    Ok((names, AttributeOrigin { row_ids, ..Default::default() }))
}
