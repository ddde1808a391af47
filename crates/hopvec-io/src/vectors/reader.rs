use std::path::Path;

use hopvec_core::{Embedding, Error, Progress, Report, Result, format_count, memory};

use super::word2vec::{self, WORD2VEC_SUFFIXES, build_embedding};
use crate::roles::{NodeColumns, NodeContent};
use crate::source::{Input, Source, build_report, parse_suffixes};
use crate::table::{NameColumn, NameRows, Row, Table, check_total_row};
use crate::{AttributeOptions, arrays::Npz, format::Format, text::TextReader};

/// Reads an embedding from word2vec text or binary, .npz or a table.
pub fn read_vectors(
    input: impl Into<Input>,
    options: &AttributeOptions,
    progress: &Progress,
) -> Result<(Embedding, Report)> {
    let source = Source::open(input, progress)?;
    let location = source.location();
    let mut details = Report::default();
    let embedding = match Format::detect(&source)? {
        Format::Npz => Npz::open(source).and_then(read_npz),
        Format::Table if word2vec::is_binary(&source) => {
            source.into_bytes().and_then(|bytes| word2vec::read_binary(&bytes))
        }
        Format::Table if word2vec::is_text(&source) => {
            word2vec::read_text(TextReader::new(source, options.encoding.as_deref())?)
        }
        _ => read_table(options.open_table(source, "vectors")?, options, &mut details),
    };
    let embedding = embedding.map_err(|error| error.with_location(location.clone()))?;
    let vectors = format_count(embedding.names().len(), "vector");
    let dimensions = format_count(embedding.dimensions(), "dimension");
    Ok((embedding, build_report(&location, format!("{vectors} of {dimensions}"), details)))
}

/// Returns whether converting `input` to `output` must be a conversion of vectors rather than of a
/// graph.
pub fn is_vector_conversion(input: &Path, output: Option<&Path>) -> bool {
    let is_word2vec = |suffix: &str| suffix == "bin" || WORD2VEC_SUFFIXES.contains(&suffix);
    let input_suffix = parse_suffixes(input).0;
    let output_suffix = output.map(parse_suffixes).unwrap_or_default().0;
    // A pipe can be read only once.
    let open_source = || input.is_file().then(|| Source::open(input, &Progress::default()).ok())?;
    let open_npz = || Npz::open(open_source()?).ok();
    let has_vectors_array = || open_npz().is_some_and(|archive| archive.has_array("vectors"));
    let has_word2vec_header =
        || open_source().is_some_and(|source| word2vec::is_unambiguous_text(&source));
    is_word2vec(&input_suffix)
        || is_word2vec(&output_suffix)
        || if input_suffix == "npz" { has_vectors_array() } else { has_word2vec_header() }
}

fn read_npz(mut archive: Npz) -> Result<Embedding> {
    // PecanPy names the arrays `IDs` and `data`.
    let (names_array, vectors_array) =
        if archive.has_array("IDs") { ("IDs", "data") } else { ("nodes", "vectors") };
    let names = archive.read_names(names_array)?.ok_or_else(|| {
        Error::data("the array \"nodes\" is missing or pickled; save it with dtype=str")
    })?;
    let dense = archive.read_dense(vectors_array, |value| value as f32)?;
    build_embedding(names, dense.column_count, dense.values)
}

fn read_table(
    mut table: Table,
    options: &AttributeOptions,
    report: &mut Report,
) -> Result<Embedding> {
    let columns = NodeColumns::resolve(&mut table, options, NodeContent::NamedRows)?;
    let node = columns.node.unwrap_or(0);
    let (mut value_columns, mut label_columns) =
        (columns.resolver.list_data_columns(), columns.resolve_wide_features().1);
    label_columns.retain(|&column| !table.column(column).has_fractions());
    value_columns.retain(|column| !label_columns.contains(column));
    if value_columns.is_empty()
        || options.node_column.is_none() && table.column(node).has_fractions()
    {
        return Err(table.error(word2vec::MISSING_NAMES));
    }
    report.add_line(format!(
        "{}: names in {}",
        table.layout.description,
        table.describe_column(node)
    ));
    for label in label_columns {
        report.add_line(format!("left out {}, which holds labels", table.describe_column(label)));
    }
    let get_list_length =
        |column| table.column(column).is_list().then(|| table.column(column).max_list_length);
    let columns =
        Vec::from_iter(value_columns.into_iter().map(|column| (column, get_list_length(column))));
    let dimensions: usize = columns.iter().map(|column| column.1.unwrap_or(1)).sum();
    let add_row = |(names, values): &mut (NameRows, Vec<f32>), row: &Row| {
        names.push(row, Some(node))?;
        for &(column, list_length) in &columns {
            let Some(length) = list_length else {
                values.push(row.component(column)? as f32);
                continue;
            };
            let start = values.len();
            row.read_number_list(column, |value| values.push(value as f32))?;
            if values.len() - start != length {
                let count = values.len() - start;
                return Err(Error::data(format!(
                    "the list has {count} numbers where another has {length}; correct it"
                )));
            }
        }
        Ok(())
    };
    let value_count = table.layout.declared_row_count.saturating_mul(dimensions);
    memory::check_available(4 * value_count.min(1 << 60) as u64, "use a subset of the data")?;
    let mut all_values = memory::allocate_buffer(value_count);
    let mut nodes = NameColumn::new(&table, Some(node));
    let new_batch = || (NameRows::default(), Vec::with_capacity(1 << 14));
    report.append(table.process_in_batches(new_batch, add_row, |batches, first_lines| {
        batches.iter().for_each(|batch| all_values.extend_from_slice(&batch.1));
        nodes.insert_new(&Vec::from_iter(batches.iter().map(|batch| &batch.0)), first_lines)
    })?);
    let names = nodes.finish();
    check_total_row(
        &names,
        all_values.iter().step_by(dimensions.max(1)).map(|&value| value.into()),
    )?;
    build_embedding(names, dimensions, all_values)
}
