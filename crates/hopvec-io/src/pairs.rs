//! Reads node pairs, and reads and writes the directory of a link split.

use std::path::Path;

use foldhash::HashSet;
use hopvec_core::{Error, FileLocation, Progress, Report, Result};
use hopvec_graph::{EdgeOptions, Graph, HeldOutPairs, Pair, Split};

use crate::directory::CreatedDirectories;
use crate::roles::EdgeColumns;
use crate::{
    AttributeOptions, Column, GraphWriter, ReadOptions, TableWriter, read_graph, source::Source,
};

const TRAIN_FILE: &str = "train.tsv";
const PAIR_FILES: [&str; 5] = [
    "train_non_edges.tsv",
    "val_edges.tsv",
    "val_non_edges.tsv",
    "test_edges.tsv",
    "test_non_edges.tsv",
];

/// Reads a table of source and target nodes. In a bipartite graph, the type prefixes are optional.
pub fn read_pairs(
    path: &Path,
    graph: &Graph,
    options: &AttributeOptions,
    progress: &Progress,
) -> Result<(Vec<Pair>, Report)> {
    let mut table = options.open_table(Source::open(path, progress)?, "pairs")?;
    let read_options = ReadOptions {
        edges: EdgeOptions { unweighted: true, ..Default::default() },
        ..Default::default()
    };
    let columns = EdgeColumns::resolve(&mut table, &read_options)?;
    let EdgeColumns { source, target, .. } = columns;
    let is_swapped =
        usize::from(graph.node_types().is_some_and(|types| columns.is_reverse_of(types)));
    let mut pairs = Vec::new();
    let report = table.for_each_row(|row| {
        let resolve_node = |type_id: usize, column| {
            let name = row.name(column)?;
            let prefixed = graph.node_types().and_then(|node_types| {
                graph.names().get(&node_types.format_name(type_id as u16, &name))
            });
            prefixed
                .map_or_else(|| graph.names().id(&name), Ok)
                .map_err(|error| Error::data(error.to_string()))
        };
        pairs.push((resolve_node(is_swapped, source)?, resolve_node(1 - is_swapped, target)?));
        Ok(())
    })?;
    Ok((pairs, report))
}

/// Reads a directory that [`SplitWriter`] wrote, and checks that its files have no pair in common.
pub fn read_split(directory: &Path, progress: &Progress) -> Result<(Split, Report)> {
    let (train, report) =
        read_graph(directory.join(TRAIN_FILE), &ReadOptions::default(), progress)?;
    let mut seen_pairs: HashSet<Pair> = HashSet::default();
    let mut read_file = |file_name| {
        let path = directory.join(file_name);
        let (pairs, _) = read_pairs(&path, &train, &AttributeOptions::default(), progress)?;
        let sort_pair = |&(source, target): &Pair| (source.min(target), source.max(target));
        let has_arc = |source, target| train.arcs().find_entry(source, target).is_some();
        let is_duplicate = |pair: &&Pair| {
            has_arc(pair.0, pair.1)
                || has_arc(pair.1, pair.0)
                || seen_pairs.contains(&sort_pair(pair))
        };
        if let Some(&(source, target)) = pairs.iter().find(is_duplicate) {
            let [source, target] = [source, target].map(|node| &train.names()[node]);
            let location = FileLocation { file: path.display().to_string(), line: None };
            let problem = format!(
                "{source:?} and {target:?} are joined in {TRAIN_FILE} or paired in another part"
            );
            return Err(Error::data(problem + "; regenerate the split").with_location(location));
        }
        seen_pairs.extend(pairs.iter().map(sort_pair));
        Ok(pairs)
    };
    let [train_non_edges, val_edges, val_non_edges, test_edges, test_non_edges] =
        PAIR_FILES.map(&mut read_file);
    let val = HeldOutPairs { edges: val_edges?, non_edges: val_non_edges? };
    let test = HeldOutPairs { edges: test_edges?, non_edges: test_non_edges? };
    Ok((Split { train, train_non_edges: train_non_edges?, val, test }, report))
}

/// Writes a split as six tables in a directory. No file is replaced until all are written.
pub struct SplitWriter {
    train: GraphWriter,
    parts: Vec<TableWriter>,
    _created_directories: CreatedDirectories,
}

impl SplitWriter {
    pub fn paths(directory: &Path) -> impl Iterator<Item = std::path::PathBuf> {
        [TRAIN_FILE].into_iter().chain(PAIR_FILES).map(|file| directory.join(file))
    }

    pub fn create(directory: &Path) -> Result<Self> {
        let _created_directories = CreatedDirectories::create_all(directory)?;
        let parts = PAIR_FILES.iter().map(|file| TableWriter::create(Some(&directory.join(file))));
        Ok(Self {
            train: GraphWriter::create(Some(&directory.join(TRAIN_FILE)))?,
            parts: parts.collect::<Result<_>>()?,
            _created_directories,
        })
    }

    pub fn write(mut self, split: &Split, progress: &Progress) -> Result<()> {
        let parts = [
            &split.train_non_edges,
            &split.val.edges,
            &split.val.non_edges,
            &split.test.edges,
            &split.test.non_edges,
        ];
        let pair_count: u64 = parts.iter().map(|pairs| pairs.len() as u64).sum();
        progress.begin("writing", pair_count, "pairs");
        for (table, pairs) in self.parts.iter_mut().zip(parts) {
            let (sources, targets): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
            let [source, target] =
                [&sources, &targets].map(|ids| Column::Names(split.train.names(), ids));
            table.write(&[("source", source), ("target", target)], progress)?;
            table.flush()?;
        }
        self.train.write(&split.train, progress)?;
        self.parts.into_iter().try_for_each(TableWriter::finish)
    }
}
