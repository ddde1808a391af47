//! Reads and writes node sequences, one per line.

use std::path::Path;

use hopvec_core::{Error, NameTable, Names, Progress, Report, Result, Sequences, format_count};
use hopvec_graph::Walker;

use crate::table::{RowShape, Table, TableOptions, push_name, push_quoted};
use crate::{
    Output,
    source::{Source, build_report},
};

/// The approximate number of nodes that one worker samples and formats per chunk.
const NODES_PER_CHUNK: usize = 1 << 15;

pub fn read_sequences(
    path: &Path,
    options: &TableOptions,
    progress: &Progress,
) -> Result<((Names, Sequences), Report)> {
    let table = Table::open(Source::open(path, progress)?, options, RowShape::Lists, &[])?;
    let location = table.location();
    let separation =
        table.layout.delimiter.map_or_default(|delimiter| format!(", separated by {delimiter}"));
    let mut names = NameTable::default();
    let mut sequences = Sequences::default();
    let mut sequence = Vec::new();
    let scan_report = table.for_each_row(|row| {
        sequence.clear();
        for column in 0..row.len() {
            sequence.push(names.intern(&row.name(column)?)?);
        }
        sequences.push(&sequence);
        Ok(())
    })?;
    if sequences.is_empty() {
        return Err(Error::data("there are no sequences").with_location(location));
    }
    let sequence_count = format_count(sequences.len(), "sequence");
    let node_count = format_count(names.len(), "node");
    let summary = format!("{sequence_count} of {node_count}{separation}");
    Ok(((names.finish(), sequences), build_report(&location, summary, scan_report)))
}

/// Writes walks, separated by commas in `.csv`, by tabs in `.tsv`, and by spaces otherwise.
pub struct WalkWriter(Output);

impl WalkWriter {
    /// Opens `path`, or standard output if `path` is `None`.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let output = Output::create(path)?;
        output.reject_suffixes(
            &["npz", "npy", "bin", "parquet", "json"],
            "walks; use .txt, .tsv or .csv",
        )?;
        Ok(Self(output))
    }

    /// Samples all walks of `walker`, and streams them to the output.
    pub fn write(self, walker: &Walker, names: &Names, progress: &Progress) -> Result<()> {
        let walk_count = walker.walk_count();
        let walks_per_chunk = NODES_PER_CHUNK.div_ceil(walker.walk_length()) as u64;
        progress.begin("walking", walk_count, "walks");
        let sample_chunk = |index: u64| {
            walker.walks(index * walks_per_chunk..walk_count.min((index + 1) * walks_per_chunk))
        };
        write_chunks(self.0, walk_count.div_ceil(walks_per_chunk), sample_chunk, names, progress)?
            .finish()
    }

    /// Writes `sequences` and returns the output, on which the caller must call [`Output::finish`].
    pub fn write_sequences(
        self,
        sequences: &Sequences,
        names: &Names,
        progress: &Progress,
    ) -> Result<Output> {
        const SEQUENCES_PER_CHUNK: usize = 4096;
        progress.begin("writing", sequences.len() as u64, "sequences");
        let build_chunk = |index: u64| {
            let mut chunk = Sequences::default();
            let first = index as usize * SEQUENCES_PER_CHUNK;
            (first..sequences.len().min(first + SEQUENCES_PER_CHUNK))
                .for_each(|sequence_index| chunk.push(sequences.get(sequence_index)));
            chunk
        };
        let chunk_count = sequences.len().div_ceil(SEQUENCES_PER_CHUNK) as u64;
        write_chunks(self.0, chunk_count, build_chunk, names, progress)
    }
}

fn write_chunks(
    mut output: Output,
    chunk_count: u64,
    build_chunk: impl Fn(u64) -> Sequences + Sync,
    names: &Names,
    progress: &Progress,
) -> Result<Output> {
    let separator = output.separator().unwrap_or(b' ');
    // Encodes each name once, with a trailing separator.
    let mut encoded_names = Vec::new();
    let mut offsets = vec![0];
    for name in names.iter() {
        if separator == b' ' && name.contains([',', ';', '|']) {
            // Unquoted, these characters could be detected as the delimiter.
            push_quoted(&mut encoded_names, name);
        } else {
            push_name(&mut encoded_names, name, separator);
        }
        encoded_names.push(separator);
        offsets.push(encoded_names.len());
    }
    encoded_names.extend([0; FIXED_COPY_BYTES]);

    output.write_chunks(chunk_count, |index, buffer| {
        let walks = build_chunk(index);
        for walk in walks.iter() {
            for &node in walk {
                let node = node as usize;
                push_range(buffer, &encoded_names, offsets[node], offsets[node + 1]);
            }
            buffer.pop();
            buffer.push(b'\n');
        }
        progress.advance(walks.len() as u64)
    })?;
    Ok(output)
}

const FIXED_COPY_BYTES: usize = 16;

/// Appends `text[start..end]`. For a short name, a fixed-length copy and a truncation are faster
/// than a variable-length copy.
#[inline]
fn push_range(buffer: &mut Vec<u8>, text: &[u8], start: usize, end: usize) {
    let new_length = buffer.len() + end - start;
    if end - start <= FIXED_COPY_BYTES {
        buffer.extend_from_slice(&text[start..start + FIXED_COPY_BYTES]);
        buffer.truncate(new_length);
    } else {
        buffer.extend_from_slice(&text[start..end]);
    }
}
