use hopvec_core::Result;

use crate::table::{RowShape, Table, TableOptions};
use crate::{ReadOptions, format::Format, source::Source};

/// How to read a table of labels, features or vectors.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[serde(default)]
pub struct AttributeOptions {
    /// The column of the node IDs, in a table of labels, features or vectors
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub node_column: Option<String>,
    /// The column of the labels, which is never used as a feature
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub label_column: Option<String>,
    /// The encoding of text that is not UTF-8. A command has one flag for all its files.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub encoding: Option<String>,
}

impl AttributeOptions {
    /// Returns these options with the encoding of `graph`, for a file that accompanies a graph.
    pub fn with_encoding_of(&self, graph: &ReadOptions) -> Self {
        Self { encoding: graph.table.encoding.clone(), ..self.clone() }
    }

    /// Fails if `source` is not a table. `content` names what is read, such as `titles`.
    pub(crate) fn open_table(&self, source: Source, content: &str) -> Result<Table> {
        let options = TableOptions { encoding: self.encoding.clone(), ..Default::default() };
        match Format::detect(&source)? {
            Format::Table => Table::open(
                source,
                &options,
                RowShape::Columns,
                &[&self.node_column, &self.label_column],
            ),
            other => Err(other.unsupported_content_error(content, &source)),
        }
    }
}
