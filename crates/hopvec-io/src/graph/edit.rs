//! Reads the edges of an update, with the options that the model's graph was read with.

use hopvec_core::options::{OptionValues, inherit, list_changed};
use hopvec_core::{Error, Progress, Report, Result};
use hopvec_graph::{Graph, InputLayout};

use super::{ReadOptions, read_graph};
use crate::format::Format;
use crate::roles::{EdgeColumns, Resolver};
use crate::source::{Input, Source};
use crate::table::vocabulary::{ITEM, USER, has_endpoint_names};
use crate::table::{RowShape, Table, is_number};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EditKind {
    Add,
    /// Weights are irrelevant, so the options about them are not reused.
    Remove,
}

/// Reads edges to add to or remove from `graph`, with its direction, its node types, and those of its
/// read options that fit the input. `options` override them. Returns `None` for a table without rows.
pub fn read_edit(
    input: impl Into<Input>,
    graph: &Graph,
    kind: EditKind,
    options: &ReadOptions,
    progress: &Progress,
) -> Result<(Option<Graph>, Report)> {
    if options.bipartite && graph.node_types().is_none() {
        return Err(Error::option(
            "bipartite",
            "cannot be used with a graph that has no node types",
        ));
    }
    let mut options = options.clone();
    options.edges.directed |= graph.is_directed() && !options.edges.undirected;
    options.bipartite = graph.node_types().is_some();
    options.unipartite = !options.bipartite;
    let mut stored = name_stored_columns(&graph.origin().layout);
    stored.extend(list_changed(&graph.origin().edge_options));
    stored.retain(|name, _| match name.as_str() {
        "directed" | "undirected" => false,
        "weight" | "min_weight" | "count_repeats" | "min_repeats" | "unweighted" => {
            kind == EditKind::Add
        }
        _ => true,
    });
    let reader =
        EditReader { input: input.into().buffer_pipe(progress)?, graph, options, progress };
    // The stored encoding would garble UTF-8, and edges without weights have no minimum.
    let attempts =
        [&["encoding"][..], &[], &["encoding", "min_weight"]].map(|omitted| omit(&stored, omitted));
    let mut result = reader.read(&attempts[0]);
    for attempt in attempts.iter().filter(|attempt| **attempt != attempts[0]) {
        result = result.or_else(|error| reader.read(attempt).map_err(|_| error));
    }
    result
}

fn omit(values: &OptionValues, names: &[&str]) -> OptionValues {
    values.clone().into_iter().filter(|(name, _)| !names.contains(&name.as_str())).collect()
}

/// Returns the stored options with names for column numbers, since a new file may order its columns
/// differently.
fn name_stored_columns(layout: &InputLayout) -> OptionValues {
    let mut options = layout.options.clone();
    for (_, value) in options.iter_mut().filter(|(name, _)| *name != "sheet") {
        let index = value.as_str().and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
        let name = index.and_then(|index| layout.header.as_ref()?.get(index));
        if let Some(name) = name.filter(|name| !name.is_empty() && !is_number(name)) {
            *value = name.as_str().into();
        }
    }
    options
}

struct EditReader<'a> {
    input: Input,
    graph: &'a Graph,
    options: ReadOptions,
    progress: &'a Progress,
}

impl EditReader<'_> {
    fn read(&self, stored: &OptionValues) -> Result<(Option<Graph>, Report)> {
        let (mut options, inherited) = self.inherit_options(stored);
        if let Some(mut table) = self.open_table(&options) {
            let resolver = Resolver::new(&mut table);
            let is_log = resolver.find_named(USER).and(resolver.find_named(ITEM)).is_some();
            let is_like_training = table.layout.header == self.graph.origin().layout.header;
            if is_log && !is_like_training && !options.bipartite && options.source.is_none() {
                return Err(table.error("the columns are users and items, not edges; pass the file as `log`, or specify the endpoint columns with `source` and `target`"));
            } else if table.is_empty() {
                return Ok((None, Report::default()));
            } else if let Some(types) = self.graph.node_types()
                && let Ok(columns) = EdgeColumns::resolve(&mut table, &options)
                && columns.is_reverse_of(types)
            {
                let format_number = |column: usize| Some((column + 1).to_string());
                (options.source, options.target) =
                    (format_number(columns.target), format_number(columns.source));
            }
        }
        let (edges, mut report) = read_graph(self.input.clone(), &options, self.progress)?;
        report.append(inherited);
        Ok((Some(edges), report))
    }

    fn open_source(&self) -> Option<Source> {
        Source::open(self.input.clone(), self.progress).ok()
    }

    fn open_table(&self, options: &ReadOptions) -> Option<Table> {
        let source = self.open_source()?;
        let format =
            options.format.as_deref().map_or_else(|| Format::detect(&source), Format::from_name);
        (format.ok()? == Format::Table)
            .then(|| options.open_table(source, RowShape::Columns).ok())?
    }

    /// Applies as many of the `stored` options as fit the input.
    fn inherit_options(&self, stored: &OptionValues) -> (ReadOptions, Report) {
        let layout = &self.graph.origin().layout;
        let has_same_suffix = self.open_source().is_some_and(|source| {
            source.suffix == layout.suffix && !matches!(self.input, Input::Frame(_))
        });
        let mut stored =
            omit(stored, if has_same_suffix { &[] } else { &["format", "delimiter", "sheet"] });
        if self.options.source.is_some() || self.options.target.is_some() {
            stored = omit(&stored, &["source", "target", "weight"]);
        }
        let apply = |omitted| {
            let mut report = Report::default();
            (
                inherit(
                    &self.options,
                    &omit(&stored, omitted),
                    |options| options.check().is_ok(),
                    &mut report,
                ),
                report,
            )
        };
        let is_table = layout.width > 0;
        let fits = |(options, _): &(ReadOptions, _)| {
            if is_table {
                self.open_table(options).is_some_and(|table| has_layout(&table, layout, options))
            } else {
                has_same_suffix
            }
        };
        let without_layout = || {
            apply(&[
                "format",
                "delimiter",
                "sheet",
                "header",
                "no_header",
                "source",
                "target",
                "weight",
            ])
        };
        [&[][..], &["weight"]].into_iter().map(apply).find(fits).unwrap_or_else(without_layout)
    }
}

/// Returns whether `table`, opened with `options`, has the columns of `layout`.
fn has_layout(table: &Table, layout: &InputLayout, options: &ReadOptions) -> bool {
    let columns =
        Vec::from_iter([&options.source, &options.target, &options.weight].into_iter().flatten());
    match (&table.layout.header, &layout.header) {
        (Some(names), Some(stored_names)) => {
            let has_column =
                |column: &&String| names.iter().any(|name| name.eq_ignore_ascii_case(column));
            names == stored_names || !columns.is_empty() && columns.iter().all(has_column)
        }
        (None, None) => {
            table.width() == layout.width
                && !table.sample.first().is_some_and(|row| has_endpoint_names(row))
        }
        _ => false,
    }
}
