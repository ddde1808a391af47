//! The groups that determine each point's marker: labels or clusters.

use std::{cmp::Reverse, slice, sync::Arc};

use hopvec_core::{Attributes, Names, NodeId, SparseMatrix, format_count};
use itertools::Itertools;

use crate::marker::Marker;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GroupKind {
    Label,
    Cluster,
}

impl GroupKind {
    /// The column name in a coordinate table, and the heading of the legend.
    pub fn name(self) -> &'static str {
        match self {
            Self::Label => "label",
            Self::Cluster => "cluster",
        }
    }
}

#[derive(Debug, Clone, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LegendEntry {
    pub name: String,
    pub point_count: usize,
    pub marker: Marker,
}

#[derive(Debug, Clone)]
pub struct Groups {
    pub kind: GroupKind,
    /// In descending order of group size.
    pub names: Names,
    /// One row for each point, with the indexes of its groups.
    pub memberships: SparseMatrix,
    /// The largest [`Marker::COUNT`] groups. If needed, they are followed by one entry for all other
    /// groups, and one for unlabeled points.
    pub legend: Vec<LegendEntry>,
}

impl Groups {
    /// Ranks the labels over all nodes of `labels`, so that markers do not depend on which nodes
    /// were sampled as `points`.
    pub fn from_labels(labels: &Attributes, points: &Arc<Names>) -> Self {
        let point_labels = labels.for_nodes(points);
        let get_labels = |point| point_labels.values().row_columns(point);
        let (order, memberships) =
            rank_by_size(labels.values().columns(), points.len(), get_labels);
        Self::new(GroupKind::Label, labels.columns().select(&order), memberships)
    }

    /// Renumbers the clusters from 0, in descending order of size.
    pub fn from_clusters(clusters: &[u32]) -> Self {
        let get_cluster = |point| slice::from_ref(&clusters[point as usize]);
        let (order, memberships) = rank_by_size(clusters, clusters.len(), get_cluster);
        Self::new(GroupKind::Cluster, Names::from_range(0, order.len()), memberships)
    }

    fn new(kind: GroupKind, names: Names, memberships: SparseMatrix) -> Self {
        let build_entry = |name, marker| LegendEntry { name, point_count: 0, marker };
        let mut legend = (0..Marker::COUNT)
            .zip(names.iter())
            .map(|(index, name)| build_entry(name.into(), Marker::from_index(index)))
            .collect_vec();
        if names.len() > Marker::COUNT {
            let name = format_count(names.len() - Marker::COUNT, "other");
            legend.push(build_entry(name, Marker::OTHER));
        }
        if memberships.offsets().array_windows().any(|[start, end]| start == end) {
            legend.push(build_entry("no label".into(), Marker::UNLABELED));
        }
        let mut groups = Self { kind, names, memberships, legend };
        for point in 0..groups.memberships.row_count() as NodeId {
            for index in groups.find_legend_indexes(point) {
                groups.legend[index].point_count += 1;
            }
        }
        groups
    }

    /// Each point's largest group.
    pub fn primary_groups(&self) -> impl Iterator<Item = Option<u32>> {
        let points = 0..self.memberships.row_count() as NodeId;
        points.map(|point| self.memberships.row_columns(point).first().copied())
    }

    pub fn is_multilabel(&self) -> bool {
        self.memberships.offsets().array_windows().any(|[start, end]| end - start > 1)
    }

    /// Returns at least one index into `legend`. The first determines the point's marker.
    pub fn find_legend_indexes(&self, point: NodeId) -> Vec<usize> {
        match self.memberships.row_columns(point) {
            [] => vec![self.legend.len() - 1],
            groups => {
                groups.iter().map(|&group| (group as usize).min(Marker::COUNT)).dedup().collect()
            }
        }
    }
}

/// Returns the groups in descending order of their count in `occurrences`, and for each point a row
/// with the ranks of `get_groups(point)`. Ties go to the lower group index.
fn rank_by_size<'a>(
    occurrences: &[u32],
    point_count: usize,
    get_groups: impl Fn(NodeId) -> &'a [u32] + Sync,
) -> (Vec<u32>, SparseMatrix) {
    let mut sizes = vec![0_usize; occurrences.iter().max().map_or(0, |&max| max as usize + 1)];
    occurrences.iter().for_each(|&group| sizes[group as usize] += 1);
    let non_empty = (0..sizes.len() as u32).filter(|&group| sizes[group as usize] > 0);
    let order = non_empty.sorted_by_key(|&group| Reverse(sizes[group as usize])).collect_vec();
    let mut ranks = vec![0; sizes.len()];
    (0..).zip(&order).for_each(|(rank, &group)| ranks[group as usize] = rank);
    let build_row = |point| {
        get_groups(point)
            .iter()
            .map(|&group| ranks[group as usize])
            .sorted()
            .map(|rank| (rank, 1.0))
    };
    let memberships = SparseMatrix::from_rows(point_count, order.len(), false, build_row);
    (order, memberships)
}
