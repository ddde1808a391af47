use hopvec_core::{Error, FileLocation, NameBatch, NameTable, Names, NodeId, Result};

use super::{Row, Table, locate_error};

/// The nodes of a batch of rows.
#[derive(Default)]
pub struct NameRows {
    names: NameBatch,
    line_offsets: Vec<u64>,
}

impl NameRows {
    #[inline]
    pub fn push(&mut self, row: &Row, column: Option<usize>) -> Result<()> {
        if let Some(column) = column {
            self.names.push("", &row.name(column)?);
        }
        self.line_offsets.push(row.line_offset);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.line_offsets.len()
    }
}

/// Collects the node of each row from parallel batches. Without a node column, the rows are numbered
/// from 0.
pub struct NameColumn {
    names: Option<NameTable>,
    row_count: NodeId,
    location: FileLocation,
}

impl NameColumn {
    pub fn new(table: &Table, column: Option<usize>) -> Self {
        Self {
            names: column.map(|_| NameTable::default()),
            row_count: 0,
            location: table.location(),
        }
    }

    /// Returns the node ID of each row of each batch.
    pub fn intern(&mut self, batches: &[&NameRows]) -> Result<Vec<Vec<NodeId>>> {
        let mut number_rows = |batch: &&NameRows| {
            self.row_count += batch.len() as NodeId;
            (self.row_count - batch.len() as NodeId..self.row_count).collect()
        };
        let numbers = batches.iter().map(&mut number_rows).collect();
        let names = Vec::from_iter(batches.iter().map(|batch| &batch.names));
        self.names.as_mut().map_or(Ok(numbers), |table| table.intern_all(&names))
    }

    /// Like [`intern`](Self::intern), but rejects a repeated node.
    pub fn insert_new(&mut self, batches: &[&NameRows], first_lines: &[u64]) -> Result<()> {
        let expected_ids = self.row_count..;
        let ids = self.intern(batches)?.into_iter().flatten();
        let lines = batches
            .iter()
            .zip(first_lines)
            .flat_map(|(batch, first)| batch.line_offsets.iter().map(move |offset| first + offset));
        match (itertools::izip!(ids, expected_ids, lines).find(|row| row.0 != row.1), &self.names) {
            (Some((id, _, line)), Some(names)) => {
                let problem =
                    format!("{:?} is listed twice; remove the duplicate", names.get_name(id));
                Err(locate_error(Error::data(problem), &self.location, line))
            }
            _ => Ok(()),
        }
    }

    pub fn finish(self) -> Names {
        self.names.map_or_else(|| Names::from_range(0, self.row_count as usize), NameTable::finish)
    }
}

/// Fails if the last of `names` is a spreadsheet's row of totals. `values` is a numeric column.
pub fn check_total_row(names: &Names, values: impl DoubleEndedIterator<Item = f64>) -> Result<()> {
    let last_name = names.len().checked_sub(1).map_or("", |last| &names[last as u32]);
    let mut values = values.rev();
    if super::vocabulary::matches_keywords("total totals grandtotal sum", last_name)
        && let Some(total) = values.next()
        && (values.sum::<f64>() - total).abs() < 0.01 * total.abs()
    {
        return Err(Error::data(format!(
            "the last row, {last_name:?}, is the sum of the others and not a node; remove it"
        )));
    }
    Ok(())
}
