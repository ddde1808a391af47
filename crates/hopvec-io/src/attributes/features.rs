use hopvec_core::{Attributes, Error, Names, Progress, Report, Result};
use serde_json::Value;

use super::builder::{
    AttributesBuilder, EntryBatch, describe_nodes, name_archive_rows, read_attributes, read_entries,
};
use super::{AttributeOptions, wide};
use crate::arrays::{Archive, MatrixRole};
use crate::roles::{NodeColumns, NodeContent};
use crate::{
    Input, format::Format, source::Source, table::Row, table::check_total_row, text::TextReader,
};

/// Reads features from a wide table, a long table of node, feature and value, JSON, .npz or .mat.
pub fn read_features(
    input: impl Into<Input>,
    options: &AttributeOptions,
    progress: &Progress,
) -> Result<(Attributes, Report)> {
    read_attributes(input.into(), "feature", progress, |source, format, report| match format {
        Format::Json => {
            parse_json(&TextReader::new(source, options.encoding.as_deref())?.into_document()?.text)
        }
        Format::Npz | Format::Mat => {
            let mut archive = Archive::open(source, format)?;
            let (_, values) = archive.read_matrix(MatrixRole::Features)?;
            let (nodes, origin) = name_archive_rows(&mut archive, values.row_count())?;
            Ok(Attributes::new(nodes, Names::from_range(0, values.column_count()), values)?
                .with_origin(origin))
        }
        _ => read_table(source, options, report),
    })
}

fn read_table(
    source: Source,
    options: &AttributeOptions,
    report: &mut Report,
) -> Result<Attributes> {
    let is_linqs = source.suffix == "content";
    let mut table = options.open_table(source, "features")?;
    table.load()?;
    let columns = NodeColumns::resolve(&mut table, options, NodeContent::Features)?;
    let long_columns = columns.resolve_long_features()?.filter(|_| !is_linqs);
    let (mut feature_columns, label_columns) = columns.resolve_wide_features();
    columns.check_types(&feature_columns)?;
    let node = columns.node;
    let (description, mut origin) = describe_nodes(&table, node);
    let features = if let Some((feature, value)) = long_columns {
        report.add_line(format!("{description}, and a row for each of their features"));
        let add_entry = |batch: &mut EntryBatch, row: &Row| {
            batch.add(&row.name(feature)?, value.map(|value| row.number(value)).transpose()?)
        };
        read_entries(table, node, add_entry, report)?
    } else {
        report.add_line(format!("{description}, and a column for each feature"));
        for &label in &label_columns {
            report
                .add_line(format!("left out {}, which holds labels", table.describe_column(label)));
        }
        if is_linqs && label_columns.is_empty() {
            feature_columns.pop();
        }
        let strategy = if is_linqs { wide::FillStrategy::Zero } else { wide::FillStrategy::Mean };
        let (features, imputation) = wide::read(table, node, &feature_columns, strategy, report)?;
        origin.imputation = Some(imputation);
        features
    };
    let first_values = (0..features.nodes().len() as u32).map(|node| {
        features.values().row(node).find(|entry| entry.0 == 0).map_or(0.0, |entry| entry.1)
    });
    check_total_row(features.nodes(), first_values)?;
    Ok(features.with_origin(origin))
}

/// Parses the MUSAE format, `{"node": [feature, ...]}`.
fn parse_json(text: &str) -> Result<Attributes> {
    let expected = "the JSON must map each node to a list of feature IDs";
    let lists: serde_json::Map<String, Value> =
        serde_json::from_str(text).map_err(|cause| Error::data(format!("{cause}; {expected}")))?;
    let mut features = AttributesBuilder::default();
    for (name, list) in &lists {
        let node = features.nodes.intern(name)?;
        let type_error = || Error::data(format!("node {name:?} has no list of IDs; {expected}"));
        for feature in list.as_array().ok_or_else(type_error)? {
            match feature {
                Value::String(id) => features.add(node, id)?,
                Value::Number(id) if !id.is_f64() => features.add(node, &id.to_string())?,
                _ => return Err(type_error()),
            }
        }
    }
    features.finish()
}
