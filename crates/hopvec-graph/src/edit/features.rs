//! Replacing and adding feature rows, in the columns that a graph already has.

use std::{collections::BTreeMap, sync::Arc};

use hopvec_core::imputation::{FillValues, compute_fill_values};
use hopvec_core::matching::format_examples;
use hopvec_core::{Attributes, Error, Names, NodeId, Report, Result, SparseMatrix, format_count};
use itertools::Itertools;

use crate::Graph;

/// Where the values of a new table's column go.
enum Destination {
    Column(u32),
    /// The indicators of false and true, as which format version 1 stored a Boolean column.
    Indicators([Option<u32>; 2]),
}

/// Returns the feature rows of `names`: from `replacements` if present, and otherwise from `graph`.
/// The columns remain those of `graph`, because a model has parameters only for them.
pub fn merge_features(
    graph: &Graph,
    replacements: Option<&Attributes>,
    names: &Arc<Names>,
    fill_values: &mut Option<FillValues>,
    report: &mut Report,
) -> Result<Option<Attributes>> {
    let Some(replacements) = replacements else {
        return Ok(graph.features().map(|features| features.for_nodes(names)));
    };
    let Some(old) = graph.features() else {
        let problem = "cannot be added to a model that was trained without features";
        return Err(Error::option("features", problem));
    };
    let destinations = match_columns(replacements, old, report)?;
    let row_count = graph.nodes().filter(|&node| !old.values().row_range(node).is_empty()).count();
    let fill_values = fill_values
        .get_or_insert_with(|| compute_fill_values(old.values(), old.columns(), row_count));
    // Only in a wide table does an empty cell or an absent column mean a missing value.
    let imputation = replacements.origin().imputation.as_ref();
    let fills = fill_values.iter().filter(|_| imputation.is_some());
    let fills = fills
        .filter_map(|(name, &value)| {
            Some((old.columns().get(name)?, value, replacements.columns().get(name)))
        })
        .collect_vec();
    let convert_row = |row: NodeId| {
        let is_missing = |column| {
            imputation
                .is_some_and(|imputation| imputation.cells.binary_search(&(row, column)).is_ok())
        };
        let filled = fills.iter().filter(|(.., column)| column.is_none_or(is_missing));
        let mut entries = BTreeMap::from_iter(filled.map(|&(column, value, _)| (column, value)));
        for (column, value) in replacements.values().row(row).filter(|entry| !is_missing(entry.0)) {
            if let Some(Destination::Column(old_column)) = destinations[column as usize] {
                entries.insert(old_column, value);
            }
        }
        entries
    };
    let booleans = (0..).zip(&destinations).filter_map(|(column, destination)| match destination {
        Some(Destination::Indicators(indicators)) => Some((column, indicators)),
        _ => None,
    });
    let booleans = booleans.collect_vec();
    let build_row = |node: NodeId| match replacements.nodes().get(&names[node]) {
        Some(row) => {
            let indicators = booleans.iter().filter_map(|&(column, indicators)| {
                Some((
                    indicators
                        [usize::from(replacements.values().find_entry(row, column).is_some())]?,
                    1.0,
                ))
            });
            convert_row(row).into_iter().chain(indicators).sorted_by_key(|entry| entry.0).collect()
        }
        None if graph.nodes().contains(&node) => old.values().row(node).collect(),
        None => Vec::new(),
    };
    let values = SparseMatrix::from_rows(names.len(), old.columns().len(), true, build_row);
    Attributes::new(names.clone(), old.columns().clone(), values).map(Some)
}

fn match_columns(
    new: &Attributes,
    old: &Attributes,
    report: &mut Report,
) -> Result<Vec<Option<Destination>>> {
    let find_destination = |name: &str| {
        let find_indicator = |spellings: [&str; 3]| {
            spellings.iter().find_map(|value| old.columns().get(&format!("{name}={value}")))
        };
        old.columns().get(name).map(Destination::Column).or_else(|| {
            let indicators =
                [["False", "false", "FALSE"], ["True", "true", "TRUE"]].map(find_indicator);
            (indicators != [None; 2]).then_some(Destination::Indicators(indicators))
        })
    };
    let destinations = new.columns().iter().map(find_destination).collect_vec();
    let unknown_count = destinations.iter().filter(|destination| destination.is_none()).count();
    if unknown_count > 0 && unknown_count == destinations.len() {
        return Err(Error::data(format!(
            "0 of {} match the model; input features: {}; model features: {}",
            format_count(destinations.len(), "feature name"),
            format_examples(new.columns()),
            format_examples(old.columns()),
        )));
    }
    report.add_count(unknown_count, "feature", "ignored {} not in the model");
    Ok(destinations)
}
