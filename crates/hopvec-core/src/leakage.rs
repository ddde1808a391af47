//! Keeps labels out of the features.

use foldhash::{HashMap, HashSet};

use crate::{Attributes, Error, NodeId, Report, Result, SparseMatrix};

/// A feature is taken for the labels only if chance would give that less than once in 2^10 tables.
const MIN_EVIDENCE_BITS: f64 = 10.0;
/// A copy of the labels may have missing values, but covers this fraction of each class.
const MIN_COVERAGE: f64 = 0.7;

impl Attributes {
    /// Returns these features without the column that `labels` came from, or `None` if they have no
    /// such column. Fails if another column equals the labels.
    pub fn exclude_labels(&self, labels: &Attributes) -> Result<(Option<Self>, Report)> {
        let label_columns = &labels.origin().label_columns;
        let headers = HashSet::from_iter(label_columns.iter().map(|name| name.to_lowercase()));
        // A text column gives features such as `topic=a`, and a column of lists `topic0`.
        let is_label = |name: &str| {
            let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
            let list = Some(stem).filter(|stem| self.columns().get(&format!("{stem}0")).is_some());
            let sources = [Some(name), name.split_once('=').map(|parts| parts.0), list];
            sources.into_iter().flatten().any(|source| headers.contains(&source.to_lowercase()))
        };
        let kept = Vec::from_iter(
            (0..self.columns().len() as u32).filter(|&column| !is_label(&self.columns()[column])),
        );
        let mut report = Report::default();
        let mut features = None;
        if kept.len() < self.columns().len() {
            report.add_line(format!(
                "left {:?} out of the features, as it holds the labels",
                label_columns.join(", ")
            ));
            let select = |(column, value)| Some((kept.binary_search(&column).ok()? as u32, value));
            let values = SparseMatrix::from_rows(self.nodes().len(), kept.len(), true, |node| {
                self.values().row(node).filter_map(select)
            });
            features = Some(Self::new(self.nodes().clone(), self.columns().select(&kept), values)?);
        }
        let remaining = features.as_ref().unwrap_or(self);
        let labels = labels.for_nodes(self.nodes());
        // An empty row may be a node without features, or have the value 0 throughout.
        let find_copy =
            |skips_empty_rows| find_label_copy(remaining, labels.values(), skips_empty_rows);
        let has_empty_rows = || {
            (0..self.nodes().len() as u32).any(|node| remaining.values().row_range(node).is_empty())
        };
        match find_copy(false).or_else(|| has_empty_rows().then(|| find_copy(true))?) {
            Some(column) => {
                let name = &remaining.columns()[column];
                let name = name.split_once('=').map_or(name, |parts| parts.0);
                Err(Error::data(format!(
                    "the feature {name:?} equals the labels, so every score would be meaningless; remove that column, or take the labels from it with `label_column`"
                )))
            }
            None => Ok((features, report)),
        }
    }
}

/// Returns a feature that has its own value for each class, or the first of a set of indicators of the
/// classes.
fn find_label_copy(
    table: &Attributes,
    labels: &SparseMatrix,
    skips_empty_rows: bool,
) -> Option<u32> {
    let features = table.values();
    let is_compared = |node: NodeId| {
        !labels.row_range(node).is_empty()
            && !(skips_empty_rows && features.row_range(node).is_empty())
    };
    let transpose_compared = |matrix: &SparseMatrix| {
        let row = |node| matrix.row(node).filter(move |entry| entry.1 != 0.0 && is_compared(node));
        SparseMatrix::from_rows(matrix.row_count(), matrix.column_count(), true, row).transposed()
    };
    let members = transpose_compared(labels);
    let classes = Vec::from_iter(
        (0..members.row_count() as u32).filter(|&class| !members.row_range(class).is_empty()),
    );
    let get_size = |class: u32| members.row_range(class).len();
    let total = members.len() as f64;
    let bits: f64 = classes
        .iter()
        .map(|&class| get_size(class) as f64 * (total / get_size(class) as f64).log2())
        .sum();
    if bits < MIN_EVIDENCE_BITS + (features.column_count() as f64).log2() {
        return None;
    }
    let columns = transpose_compared(features);
    let all_columns = 0..columns.row_count() as u32;
    let covers = |class: u32, count: usize| count as f64 >= MIN_COVERAGE * get_size(class) as f64;
    let is_recoding = |&column: &u32| {
        let mut counts: HashMap<(u32, u64), usize> = HashMap::default();
        let has_few_values = columns.row(column).all(|(node, value)| {
            let &[class] = labels.row_columns(node) else { return false };
            *counts.entry((class, value.to_bits())).or_default() += 1;
            counts.len() <= 2 * classes.len()
        });
        let (codes, others): (Vec<_>, Vec<_>) =
            counts.into_iter().partition(|&((class, _), count)| covers(class, count));
        let code_values = HashSet::from_iter(codes.iter().map(|&((_, value), _)| value));
        let other_values = HashSet::from_iter(others.iter().map(|&((_, value), _)| value));
        // One class may have the code 0. Missing values were replaced by one other value.
        let coded_count: usize = codes.iter().map(|&((class, _), _)| get_size(class)).sum();
        let count_others =
            others.iter().filter(|other| codes.iter().any(|code| code.0.0 == other.0.0));
        let nonzero_count: usize = codes.iter().chain(count_others).map(|entry| entry.1).sum();
        has_few_values
            && codes.len() + 1 >= classes.len()
            && code_values.len() == codes.len()
            && nonzero_count == coded_count
            && other_values.len() <= 1
            && other_values.is_disjoint(&code_values)
    };
    let find_class = |column: u32| {
        let nodes = columns.row_columns(column);
        // Only a one-hot text column has missing values, which are 0.
        let is_one_hot = table.columns()[column].contains('=');
        let is_indicated = |&&class: &&u32| {
            (nodes.len() == get_size(class) || is_one_hot && covers(class, nodes.len()))
                && nodes.iter().all(|&node| labels.row_columns(node).contains(&class))
        };
        Some((*labels.row_columns(*nodes.first()?).iter().find(is_indicated)?, column))
    };
    let indicators: HashMap<_, _> = all_columns.clone().rev().filter_map(find_class).collect();
    let first_indicator =
        indicators.values().copied().min().filter(|_| indicators.len() + 1 >= classes.len());
    all_columns.into_iter().find(is_recoding).or(first_indicator)
}
