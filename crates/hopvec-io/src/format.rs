//! Detects a file's format from its leading bytes, with its suffix as the fallback.

use hopvec_core::{Error, Result};

use crate::{source::Source, table::is_workbook};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Delimited text, Parquet, a workbook or a data frame.
    Table,
    /// A table with a row and a column for each node.
    DenseMatrix,
    AdjacencyList,
    Sif,
    MatrixMarket,
    Pajek,
    Gml,
    GraphMl,
    Gexf,
    Npz,
    Mat,
    Json,
}

/// The values of `format`, which are also the conventional suffixes.
const FORMAT_NAMES: [(&str, Format); 18] = [
    ("edgelist", Format::Table),
    ("table", Format::Table),
    ("csv", Format::Table),
    ("tsv", Format::Table),
    ("parquet", Format::Table),
    ("xlsx", Format::Table),
    ("matrix", Format::DenseMatrix),
    ("json", Format::Json),
    ("adjlist", Format::AdjacencyList),
    ("sif", Format::Sif),
    ("mtx", Format::MatrixMarket),
    ("pajek", Format::Pajek),
    ("net", Format::Pajek),
    ("gml", Format::Gml),
    ("graphml", Format::GraphMl),
    ("gexf", Format::Gexf),
    ("npz", Format::Npz),
    ("mat", Format::Mat),
];

const CSV_HINT: &str = "save it as CSV";
const UNPACK_HINT: &str = "unpack it first";
/// The offset, signature, description and hint of each unsupported binary format.
const UNSUPPORTED_SIGNATURES: [(usize, &[u8], &str, &str); 15] = [
    (0, b"\xd0\xcf\x11\xe0", "an old Excel workbook (xls)", "save it as .xlsx or CSV"),
    (0, b"MATLAB 7.3", "a MATLAB 7.3 file", "save it with -v7"),
    (0, b"\x89HDF", "an HDF5 file", CSV_HINT),
    (
        0,
        b"\x93NUMPY",
        "a bare NumPy array (npy)",
        "save it with numpy.savez or scipy.sparse.save_npz",
    ),
    (0, b"ARROW1\0", "an Arrow (Feather) file", "save it as Parquet"),
    (0, b"SQLite format 3", "an SQLite database", CSV_HINT),
    (0, b"\x80\x04\x95", "a Python pickle", CSV_HINT),
    (0, b"\x80\x05\x95", "a Python pickle", CSV_HINT),
    (0, b"version https://git-lfs.", "a Git LFS pointer", "download the file with git lfs pull"),
    (0, b"%PDF-", "a PDF document", CSV_HINT),
    (4, b"1AY&SY", "compressed with bzip2", UNPACK_HINT),
    (0, b"\xfd7zXZ", "compressed with xz", UNPACK_HINT),
    (0, b"7z\xbc\xaf", "a 7-Zip archive", UNPACK_HINT),
    (257, b"ustar\0", "a tar archive", UNPACK_HINT),
    (257, b"ustar  \0", "a tar archive", UNPACK_HINT),
];

impl Format {
    pub fn from_name(name: &str) -> Result<Self> {
        let entry = FORMAT_NAMES.iter().find(|(known, _)| name.eq_ignore_ascii_case(known));
        entry.map(|&(_, format)| format).ok_or_else(|| {
            let names = FORMAT_NAMES.map(|(name, _)| name).join(", ");
            Error::option("format", format!("must be one of {names}, not {name:?}"))
        })
    }

    /// Detects the format of `source`. The error for a known but unsupported format names that
    /// format.
    pub fn detect(source: &Source) -> Result<Self> {
        Self::detect_from_head(source).map_err(|error| error.with_location(source.location()))
    }

    fn detect_from_head(source: &Source) -> Result<Self> {
        let Source { head, suffix, .. } = source;
        let has_signature = |offset: usize, signature: &[u8]| {
            head.get(offset..).is_some_and(|bytes| bytes.starts_with(signature))
        };
        if let Some((.., name, hint)) = UNSUPPORTED_SIGNATURES
            .iter()
            .find(|(offset, signature, ..)| has_signature(*offset, signature))
        {
            return Err(format_error(name, hint));
        }
        if has_signature(0, b"PK\x03\x04") {
            return Ok(if is_workbook(source) { Self::Table } else { Self::Npz });
        } else if has_signature(124, b"\x00\x01IM") || has_signature(124, b"\x01\x00MI") {
            return Ok(Self::Mat);
        } else if has_parquet_signature(head) || has_signature(0, b"# hopvec ") {
            return Ok(Self::Table);
        }
        let text = encoding_rs::UTF_8.decode(head).0.to_lowercase();
        let is_content = |line: &&str| !line.is_empty() && !line.starts_with(['%', '#']);
        let content = text
            .split(['\n', '\r'])
            .map(str::trim)
            .filter(is_content)
            .collect::<Vec<_>>()
            .join("\n");
        let tokens: Vec<_> = content.split_whitespace().take(3).collect();
        let is_markup = ["<?xml", "<!doctype", "<!--", "<html", "<graph", "<gexf"]
            .iter()
            .any(|prefix| content.starts_with(prefix));
        let has_gml_graph = || content.replace(char::is_whitespace, "").contains("graph[");
        Ok(match (tokens.as_slice(), suffix.as_str()) {
            _ if text.trim_start().replacen("%%", "%", 1).starts_with("%matrixmarket") => {
                Self::MatrixMarket
            }
            (_, suffix) if is_markup && (content.contains("<graphml") || suffix == "graphml") => {
                Self::GraphMl
            }
            (_, suffix) if is_markup && (content.contains("<gexf") || suffix == "gexf") => {
                Self::Gexf
            }
            _ if is_markup => {
                return Err(format_error(
                    "HTML, or XML other than GraphML and GEXF",
                    "export GraphML or CSV",
                ));
            }
            (["*vertices" | "*network", ..], _) => Self::Pajek,
            (["graph" | "graph[" | "creator" | "version", ..], _) | (_, "gml")
                if has_gml_graph() =>
            {
                Self::Gml
            }
            (["digraph" | "graph" | "strict" | "digraph{" | "graph{", ..], _)
                if content.lines().next().is_some_and(|line| line.contains('{')) =>
            {
                return Err(format_error("a Graphviz (DOT) file", "export GraphML or CSV"));
            }
            ([first, ..], _) if first.starts_with("nodedef>") => {
                return Err(format_error("a GDF file", "export GraphML or CSV"));
            }
            (_, "json" | "jsonl" | "cyjs") => Self::Json,
            _ if ["{\"", "{\n\"", "[{", "[\n{", "[["]
                .iter()
                .any(|prefix| content.starts_with(prefix)) =>
            {
                Self::Json
            }
            (_, "metis") => return Err(metis_format_error()),
            (_, "gr" | "col" | "clq" | "dimacs") => {
                return Err(format_error("a DIMACS file", "save its edges as a table"));
            }
            (_, "dot" | "gv") => {
                return Err(format_error("a Graphviz (DOT) file", "export GraphML or CSV"));
            }
            (_, "lgl") => {
                return Err(format_error("an LGL file", "export GraphML or CSV"));
            }
            (_, "g6" | "s6") => {
                return Err(format_error("a graph6 file", "save its edges as a table"));
            }
            (_, "adjlist" | "adj") => Self::AdjacencyList,
            (_, "sif") => Self::Sif,
            _ => Self::Table,
        })
    }

    /// Returns the error for a supported format from which `content` cannot be read.
    pub fn unsupported_content_error(self, content: &str, source: &Source) -> Error {
        let problem = format!(
            "this is {}, from which hopvec does not read {content}; {CSV_HINT}",
            self.describe()
        );
        Error::data(problem).with_location(source.location())
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Table => "a table",
            Self::DenseMatrix => "an adjacency matrix",
            Self::AdjacencyList => "an adjacency list",
            Self::Sif => "a SIF file",
            Self::MatrixMarket => "a Matrix Market file",
            Self::Pajek => "a Pajek file",
            Self::Gml => "a GML file",
            Self::GraphMl => "a GraphML file",
            Self::Gexf => "a GEXF file",
            Self::Npz => "an .npz archive",
            Self::Mat => "a MATLAB file",
            Self::Json => "a JSON file",
        }
    }
}

/// Checks for `PAR1` and the Thrift byte after it, because `PAR1` alone is also a gene name.
pub fn has_parquet_signature(head: &[u8]) -> bool {
    head.starts_with(b"PAR1\x15")
}

pub fn format_error(name: &str, hint: &str) -> Error {
    Error::data(format!("this is {name}, which hopvec does not read; {hint}"))
}

pub fn metis_format_error() -> Error {
    format_error(
        "a METIS graph",
        "save its edges as a table, or specify `format` if it is not METIS",
    )
}

/// Rejects a row or node `count` from a header that is implausible for `entry_count` entries, or
/// exceeds the available memory.
pub fn check_declared_size(count: u64, entry_count: usize) -> Result<usize> {
    if count > (5_000_000 + 100 * entry_count as u64).min(u32::MAX.into()) {
        return Err(Error::data(format!(
            "the file declares {count} rows or nodes, but contains {entry_count} entries; the limit is 5 million, and 100 more for each entry"
        )));
    }
    hopvec_core::memory::check_available(count * 80, "use a subset of the data")?;
    Ok(count as usize)
}
