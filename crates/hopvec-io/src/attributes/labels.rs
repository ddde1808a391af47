use hopvec_core::{
    AttributeOrigin, Attributes, Error, Names, Progress, Report, Result, SparseMatrix,
};

use super::AttributeOptions;
use super::builder::{
    AttributesBuilder, EntryBatch, describe_nodes, name_archive_rows, read_attributes, read_entries,
};
use crate::arrays::{Archive, MatrixRole};
use crate::roles::{LabelColumns, NodeColumns, NodeContent};
use crate::table::{Row, RowShape, Table, is_missing, is_number, split_list};
use crate::{Input, format::Format, source::Source};

/// Reads one or more labels per node from a table, .npz or .mat.
pub fn read_labels(
    input: impl Into<Input>,
    options: &AttributeOptions,
    progress: &Progress,
) -> Result<(Attributes, Report)> {
    read_attributes(input.into(), "label", progress, |source, format, report| match format {
        Format::Npz | Format::Mat => read_archive(Archive::open(source, format)?),
        _ => read_table(source, options, report),
    })
}

fn read_table(
    source: Source,
    options: &AttributeOptions,
    report: &mut Report,
) -> Result<Attributes> {
    let is_linqs = source.suffix == "content" && options.label_column.is_none();
    let mut table = options.open_table(source, "labels")?;
    table.load()?;
    let last_column = table.width().saturating_sub(1);
    let columns = NodeColumns::resolve(&mut table, options, NodeContent::Labels)?;
    let layout =
        if is_linqs { LabelColumns::One(last_column) } else { columns.resolve_labels()? };
    let label_columns = match &layout {
        LabelColumns::One(column) => vec![*column],
        LabelColumns::Indicators(columns) => columns.clone(),
        LabelColumns::Lists => Vec::new(),
    };
    columns.check_types(&label_columns)?;
    let node = columns.node;
    if node.is_none() && has_undetected_header(&table)? {
        return Err(table.error("it is not clear whether the first row is a header, as its label occurs nowhere else; name the column \"label\", or add a column of node IDs"));
    }
    let (nodes, origin) = describe_nodes(&table, node);
    let description = match layout {
        LabelColumns::One(column) => format!("labels in {}", table.describe_column(column)),
        LabelColumns::Indicators(_) => "a column of 0 and 1 for each label".into(),
        LabelColumns::Lists => "labels after them".into(),
    };
    let label_columns =
        label_columns.into_iter().map(|column| table.column_name(column).to_owned());
    let label_columns = label_columns.filter(|name| !name.is_empty() && !is_number(name)).collect();
    report.add_line(format!("{nodes}, and {description}"));
    let labels = match layout {
        LabelColumns::One(column) => {
            let is_multi_hot = |cell| {
                split_list(cell).count() > 2
                    && split_list(cell).all(|item| ["0", "1", "0.0", "1.0"].contains(&item))
            };
            if table.column(column).is_list() && table.sample_cells(column).all(is_multi_hot) {
                return Err(table.error("the labels are lists of 0 and 1; give each label its own column, or list the names of each node's labels"));
            }
            let reader = table.build_category_reader(column);
            read_entries(
                table,
                node,
                |batch, row| reader.read(row, |label| batch.add(label, None)),
                report,
            )?
        }
        LabelColumns::Indicators(columns) => {
            let names = super::wide::name_columns(&table, &columns);
            let add_labels = |batch: &mut EntryBatch, row: &Row| {
                for (&column, label) in columns.iter().zip(&names) {
                    if row.optional_number(column)? == 1.0 {
                        batch.add(label, None)?;
                    }
                }
                Ok(())
            };
            read_entries(table, node, add_labels, report)?
        }
        LabelColumns::Lists => {
            table.set_shape(RowShape::Lists)?;
            let add_labels = |batch: &mut EntryBatch, row: &Row| {
                let is_label =
                    |&column: &usize| Some(column) != node && !is_missing(&row.cell(column));
                (0..row.len())
                    .filter(is_label)
                    .try_for_each(|column| batch.add(&row.name(column)?, None))
            };
            read_entries(table, node, add_labels, report)?
        }
    };
    let unlabeled =
        (0..labels.nodes().len() as u32).filter(|&node| labels.values().row_range(node).is_empty());
    report.add_count(unlabeled.count(), "node", "found {} whose label is empty, NA or the like");
    Ok(labels.with_origin(AttributeOrigin { label_columns, ..origin }))
}

/// In a file in node order, a header that is read as a label would shift all the others.
fn has_undetected_header(table: &Table) -> Result<bool> {
    let mut count = 0;
    if !table.has_header() && !table.column(0).is_numeric() {
        table.visit_buffered_rows(usize::MAX, &mut |row| {
            count += usize::from(row.cell(0) == table.sample[0][0]);
            Ok(())
        })?;
    }
    Ok(count == 1)
}

/// Reads a vector of class indices, or an indicator matrix with one column per label.
fn read_archive(mut archive: Archive) -> Result<Attributes> {
    let (_, mut matrix) = archive.read_matrix(MatrixRole::Labels)?;
    if matrix.row_count() == 1 {
        matrix = matrix.transposed();
    }
    let (nodes, origin) = name_archive_rows(&mut archive, matrix.row_count())?;
    let classes = archive.read_names(&["class_names"])?;
    let rows = 0..matrix.row_count() as u32;
    let width = matrix.column_count();
    if width != 1 {
        let indicators = SparseMatrix::from_rows(rows.len(), width, false, |node| matrix.row(node));
        let classes = classes.unwrap_or_else(|| Names::from_range(0, width));
        return Ok(Attributes::new(nodes, classes, indicators)?.with_origin(origin));
    }
    let mut labels = AttributesBuilder { nodes: nodes.into(), ..Default::default() };
    if labels.nodes.len() != matrix.row_count() {
        return Err(Error::data("the arrays of names and of labels differ in length"));
    }
    for node in rows {
        let class_index = matrix.row(node).next().map_or(0.0, |cell| cell.1);
        let class_names =
            classes.as_ref().filter(|classes| (0.0..classes.len() as f64).contains(&class_index));
        if !class_index.is_nan() {
            let name = class_names.map(|classes| classes[class_index as u32].to_owned());
            labels.add(node, &name.unwrap_or_else(|| class_index.to_string()))?;
        }
    }
    Ok(labels.finish()?.with_origin(origin))
}
