use std::path::PathBuf;

use hopvec_core::options::{OptionValues, list_changed};
use hopvec_core::{Error, Report, Result, options};
use hopvec_graph::EdgeOptions;

use crate::format::Format;
use crate::source::Source;
use crate::table::vocabulary::{self, WEIGHT};
use crate::table::{RowShape, Table, TableOptions};

options! {
    /// Options for reading a graph. Unset options are detected from the file.
    pub struct ReadOptions {
        /// edgelist, matrix, adjlist, sif, mtx, pajek, gml, graphml, gexf, json, npz, mat, parquet or xlsx
        #[arg(value_name = "NAME")]
        format: Option<String>,
        /// The column of the edges' sources: a name, or a number from 1
        #[arg(value_name = "COLUMN")]
        source: Option<String>,
        /// The column of the edges' targets
        #[arg(value_name = "COLUMN")]
        target: Option<String>,
        /// The column, or attribute, of the edges' weights
        #[arg(value_name = "COLUMN")]
        weight: Option<String>,
        /// Sources and targets are different node types, such as users and items
        bipartite: bool,
        /// Sources and targets are one node type, whatever the header says
        unipartite: bool,
        /// A table of nodes that belong to the graph even if they have no edge
        #[arg(value_name = "FILE")]
        nodes: Option<PathBuf>,
    }
    with {
        edges: EdgeOptions,
        table: TableOptions,
    }
    validate(Self::validate)
}

impl ReadOptions {
    fn validate(&self) -> Result<()> {
        if self.bipartite && self.unipartite {
            return Err(Error::option("bipartite", "contradicts `unipartite`; give one of them"));
        }
        Ok(())
    }

    /// Returns the given options that describe a file, and not the graph.
    pub(super) fn list_layout_options(&self) -> OptionValues {
        let (bipartite, unipartite, nodes, edges) = Default::default();
        list_changed(&Self { bipartite, unipartite, nodes, edges, ..self.clone() })
    }

    pub(crate) fn open_table(&self, source: Source, shape: RowShape) -> Result<Table> {
        Table::open(source, &self.table, shape, &[&self.source, &self.target, &self.weight])
    }

    /// Rejects the options that have no effect on `format`.
    pub(super) fn check_applicable(&self, format: Format) -> Result<()> {
        use Format::*;
        let inapplicable = [
            ("source", self.source.is_some() && format != Table),
            ("target", self.target.is_some() && format != Table),
            (
                "weight",
                self.weight.is_some() && !matches!(format, Table | Gml | GraphMl | Gexf | Json),
            ),
            ("bipartite", self.bipartite && matches!(format, Pajek | Gml | GraphMl | Gexf | Json)),
            ("sheet", self.table.sheet.is_some() && !matches!(format, Table | DenseMatrix)),
        ];
        match inapplicable.into_iter().find(|(_, is_inapplicable)| *is_inapplicable) {
            Some((option, _)) => {
                Err(Error::option(option, format!("does not apply to {}", format.describe())))
            }
            None => Ok(()),
        }
    }

    /// Ranks the edge attribute `name` as the weight. Lower is better, and `None` excludes it.
    pub(super) fn rank_weight_name(&self, name: &str) -> Option<usize> {
        match &self.weight {
            _ if !self.edges.uses_weights() => None,
            Some(chosen) => chosen.eq_ignore_ascii_case(name).then_some(0),
            None => vocabulary::rank_name(WEIGHT, name),
        }
    }

    /// Returns the best of the edge attributes `keys` as the weight.
    pub(super) fn choose_weight_key<'a>(
        &self,
        keys: impl Iterator<Item = &'a str>,
    ) -> Option<&'a str> {
        let distinct_keys = std::collections::BTreeSet::from_iter(keys);
        let ranked =
            distinct_keys.into_iter().filter_map(|key| Some((self.rank_weight_name(key)?, key)));
        ranked.min().map(|best| best.1)
    }

    /// Reports `used_attribute` as the weight. Fails if the `weight` option matched no attribute.
    pub(super) fn report_weight(
        &self,
        used_attribute: Option<&str>,
        report: &mut Report,
    ) -> Result<()> {
        match (used_attribute, &self.weight) {
            (Some(name), _) => report.add_line(format!("the weight is the attribute {name:?}")),
            (None, Some(chosen)) if self.edges.uses_weights() => {
                return Err(Error::data(format!(
                    "no edge has the attribute {chosen:?} that `weight` names"
                )));
            }
            _ => {}
        }
        Ok(())
    }
}
