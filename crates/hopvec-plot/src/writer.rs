//! Writes a map in the format that the file extension selects.

use std::path::Path;

use hopvec_core::{Embedding, Names, NodeId, Progress, Report, Result};
use hopvec_io::{Column, Output, TableWriter, Titles, ignore_broken_pipe};
use itertools::Itertools;

use crate::map::{Context, Map, PlotOptions, plot};

/// Writes a map as HTML, SVG or PNG, or its coordinates as a table.
pub struct MapWriter(Format);

enum Format {
    Html(Output),
    Svg(Output),
    Png(Output),
    Table(Box<TableWriter>),
}

impl MapWriter {
    /// Without a path, writes the table to standard output.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let output = Output::create(path)?;
        Ok(Self(match output.suffix() {
            "html" | "htm" => Format::Html(output),
            "svg" => Format::Svg(output),
            "png" => Format::Png(output),
            "" | "tsv" | "csv" | "txt" | "parquet" => {
                Format::Table(TableWriter::new(output).into())
            }
            _ => {
                return Err(output.unsupported_content_error(
                    "a map; use .html, .svg or .png, or for its coordinates .tsv, .csv or .parquet",
                ));
            }
        }))
    }

    /// Like [`plot`], but finds nearest neighbors only for HTML output. If all `writers` are tables,
    /// `max_nodes` defaults to all nodes.
    pub fn plot_for_writers(
        writers: &[Self],
        embedding: &Embedding,
        context: Context,
        options: &PlotOptions,
        progress: &Progress,
    ) -> Result<(Map, Report)> {
        let has_image = writers.iter().any(|writer| !matches!(writer.0, Format::Table(_)));
        let max_nodes = options.max_nodes.or((!has_image).then_some(Names::MAX));
        let options = PlotOptions { max_nodes, ..options.clone() };
        let build_map =
            if writers.iter().any(Self::is_html) { plot } else { Map::build_without_nearest };
        build_map(embedding, context, &options, progress)
    }

    /// Whether the output is HTML.
    pub fn is_html(&self) -> bool {
        matches!(self.0, Format::Html(_))
    }

    /// Replaces existing files only after all outputs have been written.
    pub fn write_all(mut writers: Vec<Self>, map: &Map, progress: &Progress) -> Result<()> {
        progress.begin("drawing", None, "nodes");
        for Self(format) in &mut writers {
            ignore_broken_pipe(match format {
                Format::Html(output) => output.write(map.to_html().as_bytes()).and(output.flush()),
                Format::Svg(output) => output.write(map.to_svg().as_bytes()).and(output.flush()),
                Format::Png(output) => output.write(&map.to_png()?).and(output.flush()),
                Format::Table(table) => write_table(table, map, progress).and(table.flush()),
            })?;
            progress.check()?;
        }
        writers.into_iter().try_for_each(|Self(format)| {
            ignore_broken_pipe(match format {
                Format::Html(output) | Format::Svg(output) | Format::Png(output) => output.finish(),
                Format::Table(table) => table.finish(),
            })
        })
    }

    pub fn write(self, map: &Map, progress: &Progress) -> Result<()> {
        Self::write_all(vec![self], map, progress)
    }
}

fn write_table(table: &mut TableWriter, map: &Map, progress: &Progress) -> Result<()> {
    let points = Vec::from_iter(0..map.names.len() as NodeId);
    let [x, y] = [0, 1].map(|axis| map.points.rows().map(|row| f64::from(row[axis])).collect_vec());
    let groups = map.groups.primary_groups().map(|group| group.unwrap_or(u32::MAX)).collect_vec();
    let Titles { texts, text_indices: titles } =
        Titles::new(map.titles.iter().map(|title| Some(title.as_str())))?;
    let mut columns = vec![
        ("node", Column::Names(&map.names, &points)),
        ("x", Column::Floats(&x)),
        ("y", Column::Floats(&y)),
        (map.groups.kind.name(), Column::Names(&map.groups.names, &groups)),
    ];
    if !texts.is_empty() {
        columns.push(("title", Column::Names(&texts, &titles)));
    }
    table.write(&columns, progress)
}
