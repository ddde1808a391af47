//! The format-independent content of a map of an embedding.

use std::{borrow::Cow, sync::Arc};

use hopvec_core::random::Seed;
use hopvec_core::{
    Attributes, Embedding, Error, Matrix, Names, NodeId, Progress, Ranking, Report, Result,
    SparseMatrix, format_count, format_thousands, matching::Matching, options,
};
use hopvec_graph::Graph;
use hopvec_io::Titles;
use hopvec_linalg::kmeans::cluster_rows;
use itertools::Itertools;
use rand::seq::SliceRandom;

use crate::groups::{GroupKind, Groups};
use crate::layout::{
    LayoutOptions, NEAREST_COUNT, Projection, compute_layout, find_nearest_neighbors,
    remove_zero_vectors,
};
use crate::marker::Marker;

/// More points are slow to lay out and to load, and mostly overlap.
const DEFAULT_MAX_NODES: usize = 100_000;

options! {
    /// The options of a map.
    pub struct PlotOptions {
        /// A heading for the map
        #[arg(value_name = "TEXT")]
        title: Option<String>,
        /// Without labels, the number of clusters to color by [default: up to 8, by node count]
        #[arg(value_name = "K")]
        #[range(1..=Marker::COUNT)]
        clusters: Option<usize>,
        /// Above this many nodes, plot a random sample [default: 100000, or all if the output is a table]
        #[arg(value_name = "N")]
        #[range(1..=Names::MAX)]
        max_nodes: Option<usize>,
    }
    with {
        placing: LayoutOptions,
    }
}

impl PlotOptions {
    /// Rejects `clusters`, since labels choose the colors.
    pub fn check_for_labels(&self) -> Result<()> {
        let conflict = |_| Err(Error::option("clusters", "conflicts with `labels`; pass only one"));
        self.clusters.map_or(Ok(()), conflict)
    }
}

/// Optional data about the nodes. `labels` and `graph` are matched to the embedding by node name.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    pub labels: Option<&'a Attributes>,
    pub graph: Option<&'a Graph>,
    /// Indexed by the nodes of the embedding.
    pub titles: Option<&'a Titles>,
}

/// Nodes as two-dimensional points, in the order of their embedding.
#[derive(Debug, Clone)]
pub struct Map {
    pub(crate) nodes: Vec<NodeId>,
    pub(crate) names: Arc<Names>,
    pub(crate) points: Matrix,
    pub(crate) groups: Groups,
    /// An empty string for a point without a title.
    pub(crate) titles: Vec<String>,
    pub(crate) nearest: Vec<Ranking>,
    /// The symmetric adjacency matrix of the points.
    pub(crate) edges: Option<SparseMatrix>,
    /// Each point's degree in the full graph.
    pub(crate) degrees: Vec<usize>,
    /// Shuffled, so that no group occludes another. Unlabeled points are first.
    pub(crate) draw_order: Vec<NodeId>,
    pub(crate) heading: Option<String>,
    pub(crate) caption: String,
    seed: Option<u64>,
}

/// Projects an embedding to two dimensions, and colors the nodes by label or else by cluster.
///
/// With `context.labels`, `options.clusters` must be `None`.
pub fn plot(
    embedding: &Embedding,
    context: Context,
    options: &PlotOptions,
    progress: &Progress,
) -> Result<(Map, Report)> {
    let (mut map, mut report) = Map::build_without_nearest(embedding, context, options, progress)?;
    report.append(map.find_nearest(embedding, progress)?);
    Ok((map, report))
}

impl Map {
    /// Like [`plot`], but skips the neighbor search that only HTML needs. Call
    /// [`find_nearest`](Self::find_nearest) before [`to_html`](Self::to_html).
    pub fn build_without_nearest(
        embedding: &Embedding,
        context: Context,
        options: &PlotOptions,
        progress: &Progress,
    ) -> Result<(Self, Report)> {
        options.check()?;
        let all_names = embedding.names();
        let mut report = context.check(all_names, options)?;
        let seed = Seed::new(options.placing.seed);
        let point_count = all_names.len().min(options.max_nodes.unwrap_or(DEFAULT_MAX_NODES));
        let mut nodes = Vec::from_iter(0..point_count as NodeId);
        let mut names = all_names.clone();
        let mut vectors = Cow::Borrowed(embedding.vectors());
        let mut subject = format_count(all_names.len(), "node");
        if point_count < all_names.len() {
            let rng = &mut seed.named("sample").rng();
            let sample = rand::seq::index::sample(rng, all_names.len(), point_count);
            nodes = sample.into_iter().map(|node| node as NodeId).sorted().collect();
            names = all_names.select(&nodes).into();
            vectors = Cow::Owned(vectors.select_rows(&nodes));
            subject = format!("a random sample of {} of {subject}", format_thousands(point_count));
            report.add_line(format!("the map shows {subject}; increase `max_nodes` to show more"));
        }

        let (layout, layout_report) = compute_layout(&vectors, &options.placing, progress)?;
        report.append(layout_report);
        let groups = if let Some(labels) = context.labels {
            Groups::from_labels(&labels.for_nodes(all_names), &names)
        } else {
            let cluster_count = options.clusters.unwrap_or((point_count / 2).isqrt().clamp(1, 8));
            let clusters = cluster_rows(&vectors, cluster_count, seed.named("clusters"), progress)?;
            Groups::from_clusters(&clusters)
        };
        let mut draw_order = Vec::from_iter(0..point_count as NodeId);
        draw_order.shuffle(&mut seed.named("order").rng());
        draw_order.sort_by_key(|&point| !groups.memberships.row_range(point).is_empty());
        let (edges, degrees) =
            context.graph.map(|graph| extract_subgraph(graph, &names)).transpose()?.unzip();
        let get_title = |&node: &NodeId| {
            context.titles.and_then(|titles| titles.get(node)).unwrap_or_default().to_owned()
        };
        let map = Self {
            titles: nodes.iter().map(get_title).collect(),
            caption: format_caption(&subject, layout.projection, &groups),
            heading: options.title.clone(),
            points: layout.points,
            nearest: layout.nearest,
            degrees: degrees.unwrap_or_default(),
            seed: options.placing.seed,
            nodes,
            names,
            groups,
            edges,
            draw_order,
        };
        Ok((map, report))
    }

    /// Finds each point's nearest neighbors, unless t-SNE has already computed them. `embedding` must
    /// be the one that the map was built from.
    pub fn find_nearest(&mut self, embedding: &Embedding, progress: &Progress) -> Result<Report> {
        let mut report = Report::default();
        if self.nearest.is_empty() {
            let (vectors, _) = embedding.for_nodes(&self.names)?;
            (self.nearest, report) =
                find_nearest_neighbors(&vectors, NEAREST_COUNT, self.seed, progress)?;
            remove_zero_vectors(&mut self.nearest, &vectors);
        }
        Ok(report)
    }

    /// The indexes of the plotted nodes in the embedding.
    pub fn nodes(&self) -> &[NodeId] {
        &self.nodes
    }

    /// `x` and `y` for each of [`nodes`](Self::nodes).
    pub fn coordinates(&self) -> &Matrix {
        &self.points
    }

    /// Returns `label` or `cluster`, and the group that colors each of [`nodes`](Self::nodes).
    pub fn get_color_groups(&self) -> (&'static str, Vec<Option<&str>>) {
        let names = self.groups.primary_groups().map(|group| Some(&self.groups.names[group?]));
        (self.groups.kind.name(), names.collect())
    }

    /// Returns the points in a bounding box whose longer side is 1, with `y` increasing downward, and
    /// the width and height of that box.
    pub(crate) fn normalize_points(&self) -> (Vec<[f32; 2]>, [f32; 2]) {
        let [(left, right), (bottom, top)] = [0, 1].map(|axis| {
            let values = self.points.rows().map(|point| f64::from(point[axis]));
            values.minmax().into_option().unwrap_or_default()
        });
        let longer_side = (right - left).max(top - bottom).max(f64::MIN_POSITIVE);
        let normalize = |lengths: [f64; 2]| lengths.map(|length| (length / longer_side) as f32);
        let offsets =
            self.points.rows().map(|point| [f64::from(point[0]) - left, top - f64::from(point[1])]);
        (offsets.map(normalize).collect(), normalize([right - left, top - bottom]))
    }
}

impl Context<'_> {
    /// Validates the context against the embedding's `nodes`, and reports unmatched nodes.
    fn check(&self, nodes: &Names, options: &PlotOptions) -> Result<Report> {
        if nodes.is_empty() {
            return Err(Error::data("there are no vectors to plot"));
        }
        self.labels.map_or(Ok(()), |_| options.check_for_labels())?;
        if let Some(title_count) = self.titles.map(|titles| titles.text_indices.len())
            && title_count != nodes.len()
        {
            return Err(Error::data(format!(
                "the titles are for {}, but the embedding has {}",
                format_count(title_count, "node"),
                format_thousands(nodes.len())
            )));
        }
        let mut report = Report::default();
        if let Some(labels) = self.labels {
            report.append(labels.compare_nodes(nodes, "labels")?);
        }
        if let Some(graph) = self.graph {
            report
                .append(Matching::new(graph.names(), nodes, &Default::default())?.check("edges")?);
        }
        Ok(report)
    }
}

/// Returns the adjacency matrix of the subgraph induced by `points`, and each point's degree in the
/// full graph. Both ignore direction and self-loops.
fn extract_subgraph(graph: &Graph, points: &Names) -> Result<(SparseMatrix, Vec<usize>)> {
    let graph = graph.undirected();
    let point_to_node = Matching::new(graph.names(), points, &Default::default())?.rows;
    let mut node_to_point = vec![None; graph.node_count()];
    for (point, node) in (0..).zip(&point_to_node) {
        if let Some(node) = *node {
            node_to_point[node as usize] = Some(point);
        }
    }
    let get_neighbors = |point: NodeId| {
        let node = point_to_node[point as usize].into_iter();
        node.flat_map(|node| graph.neighbors(node).iter().filter(move |&&other| other != node))
    };
    let build_row = |point| {
        let neighbors = get_neighbors(point).filter_map(|&node| node_to_point[node as usize]);
        neighbors.sorted().map(|neighbor| (neighbor, 1.0))
    };
    let degrees = (0..points.len() as NodeId).map(|point| get_neighbors(point).count()).collect();
    Ok((SparseMatrix::from_rows(points.len(), points.len(), false, build_row), degrees))
}

fn format_caption(subject: &str, projection: Projection, groups: &Groups) -> String {
    let projection = match projection {
        Projection::Tsne => "t-SNE",
        Projection::Pca => "PCA",
    };
    let color_key = match groups.kind {
        GroupKind::Cluster => "k-means cluster",
        GroupKind::Label if groups.is_multilabel() => "each node's commonest label",
        GroupKind::Label => "label",
    };
    format!("{projection} of {subject}, coloured by {color_key}")
}
