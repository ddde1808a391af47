//! A graph's features, scaled for training.

use std::borrow::Cow;

use hopvec_core::{Report, SparseMatrix};
use hopvec_graph::Graph;

use super::clipping::Clipper;
use super::scaling::{self, Scale};
use crate::persist::persist;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FeatureKind {
    /// Sparse and non-negative, like a bag of words.
    Counts,
    Continuous,
}

pub struct Features {
    /// A row for each node.
    pub(crate) values: SparseMatrix,
    pub(crate) kind: FeatureKind,
}

/// The scale of each feature. It is fitted once, so that new nodes are scaled like old ones.
#[derive(Clone)]
pub struct FeatureScaler {
    are_counts: bool,
    clipper: Option<Clipper>,
    scales: Vec<Scale>,
    are_constant: bool,
}

persist!(FeatureScaler {
    are_counts: "are_counts",
    clipper: "clip",
    scales: "scales",
    are_constant: "are_void"
});

impl FeatureScaler {
    /// `None` if the graph has no features.
    pub fn fit(graph: &Graph) -> Option<Self> {
        let values = graph.features()?.values();
        let are_counts = scaling::are_counts(values);
        let clipper = Clipper::fit(values, are_counts);
        let values = &*clip_values(values, clipper.as_ref(), &mut Report::default());
        let scales =
            if are_counts { scaling::fit_counts(values) } else { scaling::fit_continuous(values) };
        let are_constant =
            !values.columns().iter().any(|&column| scales[column as usize].is_informative());
        Some(Self { are_counts, clipper, scales, are_constant })
    }

    pub(crate) fn count_informative(&self) -> usize {
        self.scales.iter().filter(|scale| scale.is_informative() && !self.are_constant).count()
    }

    /// `None` if the features were constant in training.
    pub fn transform(&self, graph: &Graph, report: &mut Report) -> Option<Features> {
        if self.are_constant {
            report
                .add_line("ignored the features, which are constant over the nodes that have any");
            return None;
        }
        let (kind, line) = match self.are_counts {
            true => (FeatureKind::Counts, "the features are treated as counts"),
            false => {
                (FeatureKind::Continuous, "the features are not counts; standardized each one")
            }
        };
        report.add_line(line);
        let clipped = clip_values(graph.features()?.values(), self.clipper.as_ref(), report);
        let values = scaling::apply_scales(&clipped, &self.scales);
        Some(Features { values, kind })
    }
}

fn clip_values<'a>(
    values: &'a SparseMatrix,
    clipper: Option<&Clipper>,
    report: &mut Report,
) -> Cow<'a, SparseMatrix> {
    let Some(clipper) = clipper else { return Cow::Borrowed(values) };
    let (clipped, count) = clipper.apply(values);
    report.add_count(count, "extreme feature value", "clipped {}");
    clipped
}

/// Divides each row by its sum.
pub fn normalize_row_sums(counts: &SparseMatrix) -> SparseMatrix {
    scaling::divide_rows(counts, |node| counts.row(node).map(|(_, count)| count).sum())
}
