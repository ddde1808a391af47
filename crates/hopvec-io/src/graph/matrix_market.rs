//! Reads and writes Matrix Market. The format has no node names, so hopvec stores them in comments.

use hopvec_core::{CooMatrix, Error, NameTable, Progress, Report, Result, SparseMatrix};
use hopvec_graph::{Direction, EdgeOptions, Graph, GraphBuilder, MatrixNames};

use super::{edge_chunks::write_edges, node_types, weights::parse_weight};
use crate::format::{check_declared_size, format_error};
use crate::{Output, table::push_float, text::TextReader};

const NAME_COMMENT: &str = "% node: ";
/// The SuiteSparse marker of a directed graph. Without it, a symmetric matrix is undirected.
const DIRECTED_COMMENT: &str = "% kind: directed";

#[derive(Default)]
struct MatrixMarketParser {
    has_banner: bool,
    is_dense: bool,
    is_symmetric: bool,
    is_pattern: bool,
    is_directed: bool,
    names: NameTable,
    node_types: String,
    /// The declared row, column and entry counts.
    size: Option<[u64; 3]>,
    /// The row and column of the next value of a dense matrix.
    cursor: (u64, u64),
    parsed_count: u64,
    cells: CooMatrix,
}

pub fn read(mut text: TextReader, builder: &mut GraphBuilder) -> Result<Report> {
    let mut parser = MatrixMarketParser::default();
    text.for_each_line(|line| parser.parse_line(line, builder.options()))?;
    let [row_count, column_count, entry_count] =
        parser.size.ok_or_else(|| Error::data("the size line is missing"))?;
    if parser.parsed_count != entry_count {
        let problem = format!(
            "{entry_count} entries are declared and {} follow; fetch or save the file again",
            parser.parsed_count
        );
        return Err(Error::data(problem).with_location(text.location(text.line() - 1)));
    }
    let [row_count, column_count] =
        [row_count, column_count].map(|count| check_declared_size(count, parser.cells.len()));
    if parser.is_symmetric {
        parser.cells.mirror(0..parser.cells.len());
    }
    builder.declare_direction(if parser.is_directed {
        Direction::Directed
    } else {
        Direction::Matrix
    });
    node_types::declare(&parser.node_types, builder);
    let names = if parser.names.is_empty() {
        MatrixNames::NumberedFrom(1)
    } else {
        MatrixNames::Nodes(parser.names.finish())
    };
    if builder.options().min_repeats && parser.cells.has_values() {
        parser.cells.keep_minimums(false);
    }
    builder
        .add_matrix(&SparseMatrix::from_entries(row_count?, column_count?, parser.cells), names)?;
    Ok(Report::default())
}

impl MatrixMarketParser {
    fn parse_line(&mut self, line: &str, options: &EdgeOptions) -> Result<()> {
        if !std::mem::replace(&mut self.has_banner, true) {
            return self.parse_banner(&line.to_lowercase());
        }
        if let Some(name) = line
            .strip_prefix(NAME_COMMENT)
            .and_then(|json| serde_json::from_str::<String>(json).ok())
        {
            return self.names.insert_new(&name).map(drop);
        } else if line.starts_with('%') {
            self.is_directed |= line.starts_with(DIRECTED_COMMENT);
            line.split_once(node_types::LABEL).inspect(|parts| self.node_types = parts.1.into());
            return Ok(());
        }
        let mut tokens = line.split_ascii_whitespace();
        let mut parse_integer = |max: u64, min: u64| {
            let number = tokens
                .next()
                .and_then(|token| token.parse().ok())
                .filter(|number| (min..=max).contains(number));
            number.ok_or_else(|| {
                Error::data(format!("expected an integer from {min} to {max}; correct the line"))
            })
        };
        let Some([row_count, column_count, _]) = self.size else {
            let (row_count, column_count) =
                (parse_integer(u32::MAX.into(), 0)?, parse_integer(u32::MAX.into(), 0)?);
            if self.is_symmetric && row_count != column_count {
                return Err(Error::data("a symmetric matrix must be square"));
            }
            let entry_count = match (self.is_dense, self.is_symmetric) {
                (false, _) => parse_integer(u64::MAX, 0)?,
                (true, false) => row_count * column_count,
                (true, true) => row_count * (row_count + 1) / 2,
            };
            self.size = Some([row_count, column_count, entry_count]);
            return Ok(());
        };
        let (row, column) = if self.is_dense {
            self.next_dense_cell(row_count)
        } else {
            (parse_integer(row_count, 1)? - 1, parse_integer(column_count, 1)? - 1)
        };
        let value = (!self.is_pattern)
            .then(|| parse_weight(tokens.next().unwrap_or_default()))
            .transpose()?;
        value.map_or(Ok(()), |value| options.check_weight(value))?;
        self.parsed_count += 1;
        if value != Some(0.0) {
            self.cells.push(row as u32, column as u32, value);
        }
        Ok(())
    }

    fn parse_banner(&mut self, banner: &str) -> Result<()> {
        let ["%%matrixmarket" | "%matrixmarket", "matrix", layout, field, symmetry] =
            banner.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Err(Error::data(
                "a Matrix Market file begins with a line such as \"%%MatrixMarket matrix coordinate real general\"",
            ));
        };
        if field == "complex" || !["general", "symmetric"].contains(&symmetry) {
            return Err(format_error(
                &format!("a {field} {symmetry} matrix"),
                "save its absolute values",
            ));
        }
        (self.is_dense, self.is_pattern, self.is_symmetric) =
            (layout == "array", field == "pattern", symmetry == "symmetric");
        Ok(())
    }

    /// Advances in column-major order, over only the lower triangle of a symmetric matrix.
    fn next_dense_cell(&mut self, row_count: u64) -> (u64, u64) {
        let (row, column) = self.cursor;
        let first_row = if self.is_symmetric { column + 1 } else { 0 };
        self.cursor = if row + 1 < row_count { (row + 1, column) } else { (first_row, column + 1) };
        (row, column)
    }
}

pub fn write(mut output: Output, graph: &Graph, progress: &Progress) -> Result<()> {
    let field = if graph.is_weighted() { "real" } else { "pattern" };
    let symmetry = if graph.is_directed() {
        format!("general\n{DIRECTED_COMMENT} graph")
    } else {
        "symmetric".into()
    };
    output.write(format!("%%MatrixMarket matrix coordinate {field} {symmetry}\n").as_bytes())?;
    if let Some(types) = node_types::format(graph) {
        output.write(format!("% {}{types}\n", node_types::LABEL).as_bytes())?;
    }
    if !graph
        .names()
        .iter()
        .zip(1_u64..)
        .all(|(name, number)| name == itoa::Buffer::new().format(number))
    {
        for name in graph.names().iter() {
            output
                .write(format!("{NAME_COMMENT}{}\n", serde_json::Value::from(name)).as_bytes())?;
        }
    }
    output.write(format!("{0} {0} {1}\n", graph.node_count(), graph.edge_count()).as_bytes())?;
    write_edges(&mut output, graph, progress, |source, target, weight, buffer| {
        // A symmetric matrix lists its lower triangle.
        for node in if graph.is_directed() { [source, target] } else { [target, source] } {
            buffer.extend_from_slice(itoa::Buffer::new().format(node + 1).as_bytes());
            buffer.push(b' ');
        }
        if graph.is_weighted() {
            push_float(buffer, weight)
        } else {
            buffer.truncate(buffer.len() - 1)
        }
        buffer.push(b'\n');
    })?;
    output.finish()
}
