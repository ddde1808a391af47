//! Opens an input: a file or standard input as a decompressed byte stream, or a frame as rows.

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hopvec_core::{Error, FileLocation, Progress, Report, Result, memory};

use crate::parquet;
use crate::table::{Frame, FrameRows, Layout};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// The number of leading bytes that are buffered for format detection.
const HEAD_BYTES: u64 = 4096;
const STREAMING_HINT: &str = "save the data as a table, which is read in chunks";

pub type ByteStream = Box<dyn Read + Send + Sync>;

pub trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

/// What a reader accepts: a path, `-` for standard input, or a [`Frame`].
#[derive(Debug, Clone)]
pub enum Input {
    Path(PathBuf),
    Frame(Frame),
    /// The decompressed content of a pipe, and its name.
    Buffered(Arc<[u8]>, String),
}

impl Input {
    /// Returns an input that can be opened more than once, which a pipe cannot.
    pub fn buffer_pipe(self, progress: &Progress) -> Result<Self> {
        if !matches!(&self, Self::Path(path) if !path.is_file() && !path.is_dir()) {
            return Ok(self);
        }
        let source = Source::open(self, progress)?;
        let location = source.location();
        let bytes = read_all(source.stream)
            .map_err(|cause| convert_read_error(cause).with_location(location))?;
        Ok(Self::Buffered(bytes.into(), source.name))
    }
}

impl<P: AsRef<Path>> From<P> for Input {
    fn from(path: P) -> Self {
        Self::Path(path.as_ref().into())
    }
}

impl From<Frame> for Input {
    fn from(frame: Frame) -> Self {
        Self::Frame(frame)
    }
}

pub struct Source {
    pub name: String,
    /// The format suffix in lowercase, excluding `.gz` or `.zst`.
    pub suffix: String,
    pub head: Vec<u8>,
    /// The whole content, including `head`.
    pub stream: ByteStream,
    /// A seekable handle and the size in bytes, if the source is an uncompressed regular file.
    file: Option<(ProgressReader<File>, u64)>,
    /// The rows of a data frame or of a directory of Parquet parts. `stream` is then empty.
    pub frame: Option<(FrameRows, Layout)>,
    pub progress: Progress,
}

impl Source {
    pub fn open(input: impl Into<Input>, progress: &Progress) -> Result<Self> {
        let (name, frame) = match input.into() {
            Input::Frame(frame) => {
                progress.begin("reading", None, "rows");
                ("the data frame".into(), frame.into_rows()?)
            }
            Input::Buffered(bytes, name) => {
                let head = bytes[..bytes.len().min(HEAD_BYTES as usize)].into();
                let suffix = parse_suffixes(name.as_ref()).0;
                return Ok(Self {
                    head,
                    suffix,
                    ..Self::from_stream(&name, io::Cursor::new(bytes), progress)
                });
            }
            Input::Path(path) if !path.is_dir() => return Self::open_file(&path, progress),
            Input::Path(path) => {
                let location = FileLocation { file: path.display().to_string(), line: None };
                match parquet::open_directory(&path, progress) {
                    Ok(Some(frame)) => (location.file, frame),
                    Ok(None) => return Self::open_file(&path, progress),
                    Err(error) => return Err(error.with_location(location)),
                }
            }
        };
        Ok(Self { frame: Some(frame), ..Self::from_stream(&name, io::empty(), progress) })
    }

    fn open_file(path: &Path, progress: &Progress) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "standard input".into() } else { path.display().to_string() };
        let mut seekable_file = None;
        let wrap_error = |source| wrap_os_error(source, &name);
        let mut open = || {
            let (inner, size): (ByteStream, _) = if is_stdin {
                (Box::new(io::stdin()), None)
            } else {
                let file = File::open(path).map_err(wrap_error)?;
                let metadata = file.metadata().map_err(wrap_error)?;
                let size = metadata.is_file().then_some(metadata.len());
                let reader =
                    ProgressReader::new(file.try_clone().map_err(wrap_error)?, &name, progress);
                seekable_file = Some(reader).zip(size);
                (Box::new(file), size.filter(|&size| size > 0))
            };
            progress.begin("reading", size, "bytes");
            let (head, inner) = peek_head(Box::new(ProgressReader::new(inner, &name, progress)))?;
            let decompressed: ByteStream = match head {
                _ if head.starts_with(GZIP_MAGIC) => {
                    Box::new(flate2::read::MultiGzDecoder::new(inner))
                }
                _ if is_zstd(&head) => Box::new(zstd::Decoder::new(inner)?),
                _ => return Ok((head, inner)),
            };
            seekable_file = None;
            peek_head(decompressed)
        };
        let first_line = FileLocation { file: name.clone(), line: Some(1) };
        let (head, stream) =
            open().map_err(|cause| convert_read_error(cause).with_location(first_line))?;
        let source = Self::from_stream(&name, stream, progress);
        Ok(Self { suffix: parse_suffixes(path).0, head, file: seekable_file, ..source })
    }

    pub fn from_stream(
        name: &str,
        stream: impl Read + Send + Sync + 'static,
        progress: &Progress,
    ) -> Self {
        let (suffix, head, file, frame) = Default::default();
        Self {
            name: name.into(),
            suffix,
            head,
            stream: Box::new(stream),
            file,
            frame,
            progress: progress.clone(),
        }
    }

    pub fn location(&self) -> FileLocation {
        FileLocation { file: self.name.clone(), line: None }
    }

    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let location = self.location();
        let read = || {
            let Some((_, size)) = self.file else { return read_all(self.stream) };
            memory::check_available(size, STREAMING_HINT).map_err(io::Error::other)?;
            let mut bytes = memory::allocate_buffer(size as usize);
            { self.stream }.read_to_end(&mut bytes).map(|_| bytes)
        };
        read().map_err(|cause| convert_read_error(cause).with_location(location))
    }

    /// Returns a seekable reader and its size in bytes. A pipe or a compressed file is read into
    /// memory.
    pub fn into_seekable(self) -> Result<(Box<dyn Seekable>, u64)> {
        if let Some((file, size)) = self.file {
            return Ok((Box::new(file), size));
        }
        let bytes = self.into_bytes()?;
        let size = bytes.len() as u64;
        Ok((Box::new(Cursor::new(bytes)), size))
    }
}

/// The first frame may be a skippable one (RFC 8878, section 3.1.2), as `pzstd` writes it.
fn is_zstd(head: &[u8]) -> bool {
    matches!(head, [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..])
}

/// Returns the lowercase format suffix of `path`, and its compression suffix, if any.
pub fn parse_suffixes(path: &Path) -> (String, Option<String>) {
    let get_suffix =
        |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match get_suffix(path) {
        compression if compression == "gz" || compression == "zst" => {
            (get_suffix(&path.with_extension("")), Some(compression))
        }
        format => (format, None),
    }
}

/// Reads `stream` to its end. Fails if the next doubling of the buffer exceeds the available
/// memory.
pub fn read_all(mut stream: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut chunk_size = 1 << 24;
    while stream.by_ref().take(chunk_size).read_to_end(&mut bytes)? as u64 == chunk_size {
        chunk_size = bytes.len() as u64;
        memory::check_available(2 * chunk_size, STREAMING_HINT).map_err(io::Error::other)?;
    }
    Ok(bytes)
}

/// Unwraps an [`Error`] that a reader passed up, such as a cancellation or an OS error. Any other
/// `cause` comes from a decoder and means a corrupt file. The caller adds the location.
pub fn convert_read_error(cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(corrupt_file_error)
}

/// Returns a report of the line `file: summary`, followed by `details`.
pub fn build_report(
    location: &FileLocation,
    summary: impl fmt::Display,
    details: Report,
) -> Report {
    let mut report = Report::default();
    report.add_line(format!("{}: {summary}", location.file));
    report.append(details);
    report
}

pub fn corrupt_file_error(cause: impl fmt::Display) -> Error {
    Error::data(format!("the file is truncated or damaged ({cause}); download or save it again"))
}

/// Wraps an OS error in an [`Error::Io`], so that it is not reported as a corrupt file.
fn wrap_os_error(source: io::Error, file_name: &str) -> io::Error {
    // `Read` implementations retry on `Interrupted`, so that kind must stay visible.
    if source.kind() == io::ErrorKind::Interrupted {
        return source;
    }
    io::Error::other(Error::Io { action: "read", path: file_name.into(), source })
}

fn peek_head(mut stream: ByteStream) -> io::Result<(Vec<u8>, ByteStream)> {
    let mut head = Vec::new();
    stream.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(stream))))
}

/// Adds the bytes read to `progress`, and fails once the job is cancelled.
struct ProgressReader<R> {
    inner: R,
    file_name: String,
    progress: Progress,
}

impl<R> ProgressReader<R> {
    fn new(inner: R, file_name: &str, progress: &Progress) -> Self {
        Self { inner, file_name: file_name.into(), progress: progress.clone() }
    }
}

impl<R: Read> Read for ProgressReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count =
            self.inner.read(buffer).map_err(|source| wrap_os_error(source, &self.file_name))?;
        self.progress.advance(byte_count as u64).map_err(io::Error::other)?;
        Ok(byte_count)
    }
}

impl Seek for ProgressReader<File> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.inner.seek(position)
    }
}
