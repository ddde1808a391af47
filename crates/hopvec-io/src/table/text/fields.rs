//! Splits a record into fields, and quotes fields for output.
//!
//! The `csv` crate supports neither runs of spaces as a delimiter, nor trimming only the unquoted
//! fields.

use std::{borrow::Cow, fmt};

use super::spreadsheet;
use crate::text::{count_lines, line_length};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delimiter {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
    /// `::`, without quoting, as in MovieLens.
    DoubleColon,
}

impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Byte(b'\t') => f.write_str("tabs"),
            Self::Byte(b',') => f.write_str("commas"),
            Self::Byte(b';') => f.write_str("semicolons"),
            Self::Byte(byte) => write!(f, "\"{}\"", char::from(*byte)),
            Self::DoubleColon => f.write_str("\"::\""),
            Self::Spaces => f.write_str("spaces"),
        }
    }
}

/// The byte range of a field in its record.
#[derive(Debug, Clone, Copy)]
pub struct Field {
    start: usize,
    end: usize,
    has_doubled_quotes: bool,
}

impl Field {
    #[inline(always)]
    pub fn text(self, record: &str) -> Cow<'_, str> {
        let text = &record[self.start..self.end];
        if self.has_doubled_quotes { text.replace("\"\"", "\"").into() } else { text.into() }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// The size of one or more records, including their line terminators.
#[derive(Debug, Clone, Copy, Default)]
pub struct RecordSize {
    pub bytes: usize,
    pub lines: u64,
}

/// Splits the first record of `text` into `fields`. Returns `None` if a quote is unclosed at the
/// end of `text`.
#[inline(always)]
pub fn split_record(
    text: &str,
    delimiter: Delimiter,
    fields: &mut Vec<Field>,
) -> Option<RecordSize> {
    let bytes = text.as_bytes();
    let byte_at = |offset: usize| bytes.get(offset).copied().unwrap_or(b'\n');
    let separators = match delimiter {
        Delimiter::Byte(separator) => [separator; 2],
        Delimiter::Spaces => *b" \t",
        Delimiter::DoubleColon => return Some(split_at_double_colons(text, fields)),
    };
    let is_line_end = |offset| matches!(byte_at(offset), b'\n' | b'\r');
    let is_field_end = |offset| {
        is_line_end(offset)
            | (byte_at(offset) == separators[0])
            | (byte_at(offset) == separators[1])
    };
    let is_padding = |offset| {
        matches!(byte_at(offset), b' ' | b'\t') && delimiter != Delimiter::Byte(byte_at(offset))
    };

    fields.clear();
    let (mut offset, mut lines) = (0, 1);
    loop {
        // Fast path for a field without quotes, padding or brackets.
        if byte_at(offset) > b'(' && byte_at(offset) != b'{' {
            let end = skip_plain_bytes(bytes, offset, separators[0]);
            if end > offset && is_field_end(end) && byte_at(end - 1) != b' ' {
                fields.push(Field { start: offset, end, has_doubled_quotes: false });
                offset = end + usize::from(!is_line_end(end));
                if offset == end {
                    break;
                }
                continue;
            }
        }
        let start = skip_while(offset, is_padding);
        if delimiter == Delimiter::Spaces && is_line_end(start) {
            offset = start;
            break;
        }
        let mut quoted_field = None;
        if byte_at(start) == b'"' {
            let (close_offset, has_doubled_quotes) = find_closing_quote(bytes, start + 1)?;
            let next_offset = if delimiter == Delimiter::Spaces {
                close_offset + 1
            } else {
                skip_while(close_offset + 1, is_padding)
            };
            // Otherwise the quote is part of a name, as in `"Weird Al" Yankovic`.
            if is_field_end(next_offset) {
                lines += count_lines(&bytes[start..close_offset]);
                (quoted_field, offset) = (
                    Some(Field { start: start + 1, end: close_offset, has_doubled_quotes }),
                    next_offset,
                );
            }
        }
        fields.push(quoted_field.unwrap_or_else(|| {
            // networkx ends a line with a Python dictionary, which may contain the delimiter.
            let is_dictionary = byte_at(start) == b'{' && byte_at(start + 1) == b'\'';
            // networkx writes tuple nodes with spaces inside, as in `(0, 1)`.
            let is_tuple = byte_at(start) == b'(' && delimiter == Delimiter::Spaces;
            let close_offset = if is_tuple {
                skip_while(start, |offset| {
                    byte_at(offset) != b')' && offset < start + 256 && !is_line_end(offset)
                })
            } else {
                start
            };
            let scan_start = if is_tuple
                && byte_at(close_offset) == b')'
                && bytes[start..close_offset].contains(&b',')
            {
                close_offset
            } else {
                start
            };
            offset = if is_dictionary {
                skip_while(start, |offset| !is_line_end(offset))
            } else {
                skip_while(skip_plain_bytes(bytes, scan_start, separators[0]), |offset| {
                    !is_field_end(offset)
                })
            };
            let mut end = offset;
            while end > start && is_padding(end - 1) {
                end -= 1;
            }
            Field { start, end, has_doubled_quotes: false }
        }));
        if is_line_end(offset) {
            break;
        }
        offset += 1;
    }
    let terminator_length =
        1 + usize::from(byte_at(offset) == b'\r' && bytes.get(offset + 1) == Some(&b'\n'));
    Some(RecordSize { bytes: bytes.len().min(offset + terminator_length), lines })
}

fn split_at_double_colons(text: &str, fields: &mut Vec<Field>) -> RecordSize {
    let line = &text[..line_length(text)];
    let mut start = 0;
    fields.clear();
    for cell in line.trim_ascii_end().split("::") {
        fields.push(Field { start, end: start + cell.len(), has_doubled_quotes: false });
        start += cell.len() + 2;
    }
    RecordSize { bytes: line.len(), lines: 1 }
}

#[inline(always)]
fn skip_while(mut offset: usize, predicate: impl Fn(usize) -> bool) -> usize {
    while predicate(offset) {
        offset += 1;
    }
    offset
}

/// Skips bytes that are neither `separator` nor control characters, eight per iteration.
#[inline(always)]
fn skip_plain_bytes(bytes: &[u8], mut offset: usize, separator: u8) -> usize {
    const ONES: u64 = u64::MAX / 0xFF;
    // Sets the high bit of the first byte that is less than `limit`, and of no earlier byte.
    let mask_less_than =
        |word: u64, limit: u64| word.wrapping_sub(limit * ONES) & !word & (0x80 * ONES);
    while let Some(&word) = bytes.get(offset..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(word);
        let stop_mask =
            mask_less_than(word, 0x20) | mask_less_than(word ^ (u64::from(separator) * ONES), 1);
        if stop_mask != 0 {
            return offset + stop_mask.trailing_zeros() as usize / 8;
        }
        offset += 8;
    }
    offset
}

/// Splits `line` at runs of spaces and tabs. Returns `None` if a quote is unclosed.
pub fn split_words(line: &str) -> Option<Vec<Cow<'_, str>>> {
    let mut fields = Vec::new();
    split_record(line, Delimiter::Spaces, &mut fields)?;
    Some(fields.into_iter().map(|field| field.text(line)).collect())
}

/// Returns the offset of a field's closing quote, and whether the field has doubled quotes.
fn find_closing_quote(bytes: &[u8], mut offset: usize) -> Option<(usize, bool)> {
    let mut has_doubled_quotes = false;
    loop {
        offset += memchr::memchr(b'"', &bytes[offset..])?;
        if bytes.get(offset + 1) != Some(&b'"') {
            return Some((offset, has_doubled_quotes));
        }
        (offset, has_doubled_quotes) = (offset + 2, true);
    }
}

/// Appends `name`, quoted if [`split_record`] or another CSV parser would otherwise alter it.
#[inline]
pub fn push_name(buffer: &mut Vec<u8>, name: &str, separator: u8) {
    let is_formula = separator == b',' && spreadsheet::needs_escape(name);
    let name: &str = &if is_formula { Cow::Owned(format!("'{name}")) } else { Cow::Borrowed(name) };
    let is_special = |byte| byte == separator || matches!(byte, b'"' | b'\t' | b'\n' | b'\r');
    let bytes = name.as_bytes();
    let needs_quotes = matches!(bytes.first(), None | Some(b' ' | b'#' | b'%' | b'{'))
        || separator == b' ' && name.starts_with('(')
        || name.starts_with('\u{feff}')
        || name.ends_with(' ')
        // Unquoted, a row could equal its header.
        || name == "source"
        || bytes.iter().copied().any(is_special);
    if needs_quotes { push_quoted(buffer, name) } else { buffer.extend_from_slice(bytes) }
}

pub fn push_quoted(buffer: &mut Vec<u8>, name: &str) {
    buffer.push(b'"');
    buffer.extend_from_slice(name.replace('"', "\"\"").as_bytes());
    buffer.push(b'"');
}
