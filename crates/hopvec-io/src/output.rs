//! Atomic, optionally compressed output files.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::{Compression, write::GzEncoder};
use hopvec_core::{Error, Progress, Result};
use rayon::prelude::*;

use crate::{destination::Destination, source::parse_suffixes};

/// The number of cells that one worker formats per chunk.
const CELLS_PER_CHUNK: usize = 1 << 15;

/// An output file or standard output. Only [`finish`](Self::finish) replaces the file, so a failed
/// job leaves the previous content intact.
pub struct Output {
    name: String,
    suffix: String,
    stream: Encoder,
}

enum Encoder {
    Plain(BufWriter<Destination>),
    Gzip(Box<GzEncoder<Destination>>),
    Zstd(zstd::Encoder<'static, Destination>),
}

impl Output {
    /// Opens the output immediately, so that an invalid `path` fails before any computation. `None`
    /// or `-` selects standard output. The suffixes `.gz` and `.zst` enable compression.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let path = path.filter(|&path| path != Path::new("-"));
        let name = path.map_or("standard output".into(), |path| path.display().to_string());
        let (suffix, compression) = path.map(parse_suffixes).unwrap_or_default();
        let open = || {
            let destination =
                path.map_or_else(|| Ok(Destination::open_stdout()), Destination::open)?;
            Ok(match compression.as_deref() {
                None => Encoder::Plain(BufWriter::with_capacity(1 << 16, destination)),
                Some("gz") => {
                    Encoder::Gzip(Box::new(GzEncoder::new(destination, Compression::new(2))))
                }
                Some(_) => Encoder::Zstd(zstd::Encoder::new(destination, 0)?),
            })
        };
        let stream = open().map_err(|source| write_error(&name, source))?;
        Ok(Self { name, suffix, stream })
    }

    /// Returns a usage error if `output` and `input` resolve to the same regular or missing file.
    pub fn check_no_overwrite(output: &Path, input: &Path) -> Result<()> {
        match (
            resolve_path(output),
            resolve_path(if input == "-" { Path::new("/dev/stdin") } else { input }),
        ) {
            (Ok(output_path), Ok(input_path))
                if output_path == input_path
                    && (output_path.is_file() || !output_path.exists()) =>
            {
                Err(Error::Usage(format!(
                    "the output would overwrite {}, which is in use; choose another output path",
                    input.display()
                )))
            }
            _ => Ok(()),
        }
    }

    /// Returns the format suffix in lowercase, excluding `.gz` or `.zst`.
    pub fn suffix(&self) -> &str {
        &self.suffix
    }

    /// Returns the field separator for the suffixes `.csv` and `.tsv`.
    pub(crate) fn separator(&self) -> Option<u8> {
        match self.suffix() {
            "csv" => Some(b','),
            "tsv" => Some(b'\t'),
            _ => None,
        }
    }

    pub(crate) fn reject_suffixes(&self, suffixes: &[&str], content: &str) -> Result<()> {
        if suffixes.contains(&self.suffix()) {
            Err(self.unsupported_content_error(content))
        } else {
            Ok(())
        }
    }

    pub fn unsupported_content_error(&self, content: &str) -> Error {
        Error::Usage(format!("{} cannot hold {content}", self.name))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_with(|stream| stream.write_all(bytes))
    }

    /// Flushes the buffer, so that a job with several outputs detects a full disk before it commits
    /// any of them.
    pub fn flush(&mut self) -> Result<()> {
        self.write_with(|stream| stream.flush())
    }

    pub(crate) fn write_with(
        &mut self,
        write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> Result<()> {
        let result = match &mut self.stream {
            Encoder::Plain(stream) => write(stream),
            Encoder::Gzip(stream) => write(stream),
            Encoder::Zstd(stream) => write(stream),
        };
        result.map_err(|source| write_error(&self.name, source))
    }

    /// Formats chunks of rows in parallel, and writes them in order while the next chunks are
    /// formatted.
    pub(crate) fn write_rows(
        &mut self,
        row_count: usize,
        cells_per_row: usize,
        progress: &Progress,
        format_row: impl Fn(usize, &mut Vec<u8>) + Sync,
    ) -> Result<()> {
        let rows_per_chunk = CELLS_PER_CHUNK.div_ceil(cells_per_row.max(1));
        self.write_chunks(row_count.div_ceil(rows_per_chunk) as u64, |index, buffer| {
            let row_range = index as usize * rows_per_chunk
                ..row_count.min((index as usize + 1) * rows_per_chunk);
            progress.advance(row_range.len() as u64)?;
            row_range.for_each(|row| format_row(row, buffer));
            Ok(())
        })
    }

    pub(crate) fn write_chunks(
        &mut self,
        chunk_count: u64,
        fill: impl Fn(u64, &mut Vec<u8>) -> Result<()> + Sync,
    ) -> Result<()> {
        let batch_size = 8 * rayon::current_num_threads();
        let (mut back_buffers, mut front_buffers) =
            (vec![Vec::new(); batch_size], vec![Vec::new(); batch_size]);
        for first_chunk in (0..chunk_count + batch_size as u64).step_by(batch_size) {
            let fill_chunk = |(offset, buffer): (usize, &mut Vec<u8>)| {
                buffer.clear();
                if first_chunk + (offset as u64) < chunk_count {
                    fill(first_chunk + offset as u64, buffer)
                } else {
                    Ok(())
                }
            };
            let (write_result, fill_result) = rayon::join(
                || front_buffers.iter().try_for_each(|chunk| self.write(chunk)),
                || back_buffers.par_iter_mut().enumerate().try_for_each(fill_chunk),
            );
            write_result.and(fill_result)?;
            std::mem::swap(&mut back_buffers, &mut front_buffers);
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let destination = match self.stream {
            Encoder::Plain(stream) => stream.into_inner().map_err(|error| error.into_error()),
            Encoder::Gzip(stream) => stream.finish(),
            Encoder::Zstd(stream) => stream.finish(),
        };
        destination.and_then(Destination::commit).map_err(|source| write_error(&self.name, source))
    }
}

/// Resolves links and directories, even if the file does not exist yet.
fn resolve_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let directory = Path::new(".").join(path.with_file_name(""));
        match path.read_link() {
            Ok(target) if error.kind() == io::ErrorKind::NotFound => {
                resolve_path(&directory.join(target))
            }
            _ => Ok(directory
                .canonicalize()
                .or_else(|_| std::path::absolute(&directory))?
                .join(path.file_name().unwrap_or_default())),
        }
    })
}

fn write_error(name: &str, cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(|source| Error::Io {
        action: "write",
        path: name.into(),
        source,
    })
}

/// Converts a broken-pipe error to `Ok`, so that a job still writes its other outputs after a
/// consumer such as `head` exits.
pub fn ignore_broken_pipe(result: Result<()>) -> Result<()> {
    result.or_else(|error| if error.is_broken_pipe() { Ok(()) } else { Err(error) })
}
