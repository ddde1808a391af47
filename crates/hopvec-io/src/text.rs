//! Decodes a source to UTF-8 in blocks of complete lines, and tracks the line number.

use std::io::{self, Read};
use std::sync::{Mutex, PoisonError};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use hopvec_core::{Error, FileLocation, Result};

use crate::source::{ByteStream, Source, convert_read_error, read_all};

const BLOCK_BYTES: usize = 1 << 20;
pub const MAX_LINE_BYTES: usize = 64 << 20;

pub struct TextReader {
    file_name: String,
    stream: Mutex<Prefetcher>,
    /// Whether the source is transcoded. The decoder then replaces invalid bytes with U+FFFD.
    is_transcoded: bool,
    block: String,
    consumed_bytes: usize,
    /// The bytes after the last line terminator.
    partial_line: Vec<u8>,
    /// The 1-based number of the first unconsumed line.
    line: u64,
}

impl TextReader {
    pub fn new(source: Source, encoding: Option<&str>) -> Result<Self> {
        let encoding = encoding.map(find_encoding).transpose()?.filter(|&known| known != UTF_8);
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).bom_override(true).strip_bom(true).utf8_passthru(true);
        let stream =
            Prefetcher { stream: Box::new(decoder.build(source.stream)), prefetched: None };
        Ok(Self {
            file_name: source.name,
            stream: Mutex::new(stream),
            is_transcoded: encoding.is_some(),
            block: String::new(),
            consumed_bytes: 0,
            partial_line: Vec::new(),
            line: 1,
        })
    }

    /// Reads the whole source, for formats that are not line-oriented.
    pub fn into_document(mut self) -> Result<TextDocument> {
        let Prefetcher { stream, .. } =
            self.stream.get_mut().unwrap_or_else(PoisonError::into_inner);
        self.partial_line = read_all(stream)
            .map_err(|cause| convert_read_error(cause).with_location(self.location(None)))?;
        validate_text(&self.partial_line, self.is_transcoded)
            .map_err(|(offset, message)| self.error_at(offset, message))?;
        let text = String::from_utf8(self.partial_line).expect("the bytes were validated as UTF-8");
        Ok(TextDocument { file_name: self.file_name, text })
    }

    /// Calls `visit` with each non-blank line, trimmed, and adds the file and line to its errors.
    pub fn for_each_line(&mut self, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        while !self.buffered().is_empty() || self.read_additional()? {
            let line_number = self.line;
            let length = line_length(self.buffered());
            let line = self.consume(length, 1).trim_ascii();
            if !line.is_empty() {
                visit(line).map_err(|error| error.with_location(self.location(line_number)))?;
            }
        }
        Ok(())
    }

    /// Returns the complete lines that are buffered but not consumed.
    #[inline]
    pub fn buffered(&self) -> &str {
        &self.block[self.consumed_bytes..]
    }

    /// Consumes and returns `byte_count` bytes, which contain `line_count` line terminators.
    #[inline]
    pub fn consume(&mut self, byte_count: usize, line_count: u64) -> &str {
        self.line += line_count;
        self.consumed_bytes += byte_count;
        &self.block[self.consumed_bytes - byte_count..self.consumed_bytes]
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn location(&self, line: impl Into<Option<u64>>) -> FileLocation {
        FileLocation { file: self.file_name.clone(), line: line.into() }
    }

    /// Appends at least one line to [`buffered`](Self::buffered). Returns `false` at the end of the
    /// file.
    pub fn read_additional(&mut self) -> Result<bool> {
        self.block.drain(..self.consumed_bytes);
        self.consumed_bytes = 0;
        let complete_length = loop {
            let previous_length = self.partial_line.len();
            let prefetcher = self.stream.get_mut().unwrap_or_else(PoisonError::into_inner);
            let (bytes, is_last) =
                prefetcher.prefetched.take().unwrap_or_else(|| prefetcher.read(self.block.len()));
            self.partial_line.extend(bytes);
            if is_last.map_err(|cause| {
                convert_read_error(cause).with_location(self.location(self.line_at(usize::MAX)))
            })? {
                if self.partial_line.last().is_some_and(|byte| !b"\r\n".contains(byte)) {
                    self.partial_line.push(b'\n');
                }
                break self.partial_line.len();
            }
            // Excludes a trailing CR, because the next block may start with its LF.
            let new_bytes = &self.partial_line[previous_length..];
            let new_bytes = new_bytes.strip_suffix(b"\r").unwrap_or(new_bytes);
            if let Some(end) = memchr::memrchr2(b'\n', b'\r', new_bytes) {
                break previous_length + end + 1;
            }
            if self.partial_line.len() > MAX_LINE_BYTES {
                return Err(self.error_at(0, "the line is longer than 64 MiB, which is the limit"));
            }
        };
        let lines = validate_text(&self.partial_line[..complete_length], self.is_transcoded);
        let lines = lines.map_err(|(offset, message)| self.error_at(offset, message))?;
        self.block.push_str(lines);
        self.partial_line.drain(..complete_length);
        Ok(complete_length > 0)
    }

    /// Prefetches the block for the next [`read_additional`](Self::read_additional), concurrently with other
    /// work.
    pub fn read_ahead(&self) {
        let mut prefetcher = self.stream.lock().unwrap_or_else(PoisonError::into_inner);
        if prefetcher.prefetched.is_none() {
            prefetcher.prefetched = Some(prefetcher.read(self.buffered().len() / 2));
        }
    }

    fn line_at(&self, offset: usize) -> u64 {
        let prefix = &self.partial_line[..offset.min(self.partial_line.len())];
        self.line + count_lines(self.buffered().as_bytes()) + count_lines(prefix)
    }

    fn error_at(&self, offset: usize, message: &str) -> Error {
        Error::data(message).with_location(self.location(self.line_at(offset)))
    }
}

struct Prefetcher {
    stream: ByteStream,
    prefetched: Option<Block>,
}

/// The bytes read, and whether the stream has ended.
type Block = (Vec<u8>, io::Result<bool>);

impl Prefetcher {
    fn read(&mut self, min_bytes: usize) -> Block {
        let block_size = BLOCK_BYTES.max(min_bytes);
        let mut bytes = Vec::with_capacity(block_size);
        let result = self.stream.by_ref().take(block_size as u64).read_to_end(&mut bytes);
        (bytes, result.map(|byte_count| byte_count < block_size))
    }
}

pub struct TextDocument {
    file_name: String,
    pub text: String,
}

impl TextDocument {
    pub fn location_at(&self, offset: usize) -> FileLocation {
        let prefix = &self.text.as_bytes()[..offset.min(self.text.len())];
        FileLocation { file: self.file_name.clone(), line: Some(1 + count_lines(prefix)) }
    }
}

/// Returns `bytes` as text, or the offset of the first invalid byte and an error message.
fn validate_text(bytes: &[u8], is_transcoded: bool) -> Result<&str, (usize, &'static str)> {
    const NOT_UTF8: &str = "the text is not UTF-8; specify its encoding with `encoding`, such as \
                            windows-1252, gbk, shift_jis or utf-16le";
    const WRONG_ENCODING: &str = "the text is invalid in the given `encoding`; specify another";
    if let Some(offset) = memchr::memchr(0, bytes) {
        return Err((offset, NOT_UTF8));
    }
    let text = str::from_utf8(bytes).map_err(|error| (error.valid_up_to(), NOT_UTF8))?;
    match is_transcoded.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten() {
        Some(offset) => Err((offset, WRONG_ENCODING)),
        None => Ok(text),
    }
}

pub fn find_encoding(label: &str) -> Result<&'static Encoding> {
    let variants = [label.to_owned(), label.replace(['-', '_'], ""), label.replace("-sig", "")];
    variants
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or_else(|| {
            Error::option(
                "encoding",
                format!(
                    "must be a known encoding, such as windows-1252, gbk or utf-16le, not {label:?}"
                ),
            )
        })
}

/// Counts the line terminators LF, CRLF and CR.
pub fn count_lines(bytes: &[u8]) -> u64 {
    let is_terminator = |&offset: &usize| !bytes[offset..].starts_with(b"\r\n");
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(is_terminator).count() as u64
}

/// Returns the byte length of the first line of `text`, including its terminator.
#[inline]
pub fn line_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    match memchr::memchr2(b'\n', b'\r', bytes) {
        Some(end) => end + 1 + usize::from(bytes[end..].starts_with(b"\r\n")),
        None => bytes.len(),
    }
}
