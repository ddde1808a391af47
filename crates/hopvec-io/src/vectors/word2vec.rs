//! The word2vec text and binary formats. Both start with a header line of vector count and
//! dimensions.

use hopvec_core::{Embedding, Error, Matrix, NameTable, Names, Result, memory};
use rayon::prelude::*;

use crate::source::Source;
use crate::text::{TextReader, line_length};

pub const MISSING_NAMES: &str =
    "no column names the nodes; each row must have a node name followed by its vector components";

fn parse_header(line: &str) -> Option<(usize, usize)> {
    let (vector_count, dimensions) =
        line.trim_start_matches('\u{feff}').trim_ascii().split_once([' ', '\t'])?;
    Some((vector_count.parse().ok()?, dimensions.parse().ok().filter(|&value| value > 0)?))
}

/// Returns the dimensions of `line` if it is a vector. GloVe files have no header line.
fn infer_dimensions(line: &str) -> Option<usize> {
    let numbers: Vec<_> = line.trim_ascii().split(' ').skip(1).collect();
    // The last token may be cut off by the end of the head.
    let are_numbers = numbers.iter().rev().skip(1).all(|token| token.parse::<f32>().is_ok());
    let has_fraction =
        numbers.iter().any(|token| token.contains(['.', 'e']) && token.parse::<f32>().is_ok());
    (numbers.len() > 1 && are_numbers && has_fraction).then_some(numbers.len())
}

pub fn is_text(source: &Source) -> bool {
    let head = encoding_rs::UTF_8.decode(&source.head).0;
    let line = &head[..line_length(&head)];
    let is_table = ["csv", "tsv"].contains(&source.suffix.as_str());
    !is_table
        && (parse_header(line).is_some()
            || infer_dimensions(line).is_some() && !line.starts_with('"') && !line.contains('\t'))
}

/// Returns whether a header and a vector line rule out other formats, such as an edge list.
pub fn is_unambiguous_text(source: &Source) -> bool {
    let head = encoding_rs::UTF_8.decode(&source.head).0;
    let (first, rest) = head.split_at(line_length(&head));
    parse_header(first).is_some() && infer_dimensions(&rest[..line_length(rest)]).is_some()
}

pub fn is_binary(source: &Source) -> bool {
    let is_control = |&byte: &u8| byte < b' ' && !byte.is_ascii_whitespace();
    let begins_with_digit = source.head.first().is_some_and(u8::is_ascii_digit);
    // gensim writes text by default, whatever the suffix.
    let head = String::from_utf8_lossy(&source.head);
    let mut components =
        head.lines().nth(1).unwrap_or_default().split(' ').skip(1).take(2).peekable();
    let has_text_vector =
        components.peek().is_some() && components.all(|token| token.parse::<f32>().is_ok());
    is_text(source)
        && (source.suffix == "bin" && !has_text_vector
            || begins_with_digit && source.head.iter().any(is_control) && source.suffix.is_empty())
}

pub fn read_text(mut text: TextReader) -> Result<Embedding> {
    text.read_additional()?;
    let first_line = &text.buffered()[..line_length(text.buffered())];
    let declared = parse_header(first_line);
    let inferred = infer_dimensions(first_line);
    let dimensions = declared.map(|header| header.1).or(inferred).unwrap_or_default();
    if declared.is_some() {
        text.consume(first_line.len(), 1);
    }
    let (mut names, mut values) = (NameTable::default(), Vec::new());
    while !text.buffered().is_empty() || text.read_additional()? {
        let mut rest = text.buffered();
        let mut lines = Vec::new();
        while !rest.is_empty() {
            let line;
            (line, rest) = rest.split_at(line_length(rest));
            lines.push(line);
        }
        let rows: Vec<_> = lines.par_iter().map(|line| parse_line(line, dimensions)).collect();
        for (row, line_number) in rows.into_iter().zip(text.line()..) {
            let mut add_vector = |(name, vector): (_, Vec<f32>)| {
                names.insert_new(name).map(|_| values.extend(vector))
            };
            row.and_then(|row| row.map_or(Ok(()), &mut add_vector))
                .map_err(|error| error.with_location(text.location(line_number)))?;
        }
        text.consume(text.buffered().len(), lines.len() as u64);
    }
    if let Some((vector_count, _)) = declared.filter(|header| header.0 != names.len()) {
        let problem = format!(
            "{vector_count} vectors are declared and {} follow; fetch or save the file again",
            names.len()
        );
        return Err(Error::data(problem).with_location(text.location(1)));
    }
    let names = names.finish();
    let is_fraction = |name: &str| name.contains('.') && name.parse::<f64>().is_ok();
    let is_integer = |name: &str| name.ends_with(".0");
    if declared.is_none() && names.iter().all(is_fraction) && !names.iter().all(is_integer) {
        return Err(Error::data(MISSING_NAMES));
    }
    build_embedding(names, dimensions, values)
}

/// Parses a name and its vector. Returns `None` for a blank line.
fn parse_line(line: &str, dimensions: usize) -> Result<Option<(&str, Vec<f32>)>> {
    let mut tokens = line.split_ascii_whitespace();
    let Some(name) = tokens.next() else { return Ok(None) };
    let parse_component = |token: &str| {
        let finite = token.parse().ok().filter(|value: &f32| value.is_finite());
        finite.ok_or_else(|| {
            Error::data(format!(
                "{token:?} is not a finite number; word2vec names cannot contain spaces"
            ))
        })
    };
    let vector: Vec<f32> = tokens.map(parse_component).collect::<Result<_>>()?;
    if vector.len() != dimensions {
        return Err(Error::data(format!(
            "the vector has {} dimensions, but the first line specifies {dimensions}",
            vector.len()
        )));
    }
    Ok(Some((name, vector)))
}

pub fn read_binary(bytes: &[u8]) -> Result<Embedding> {
    let mut rest = bytes;
    let (vector_count, dimensions) =
        take_token(&mut rest, b'\n').and_then(parse_header).unwrap_or_default();
    let (mut names, mut values) = (NameTable::default(), memory::allocate_buffer(bytes.len() / 4));
    for vector_number in 1..=vector_count {
        let name = take_token(&mut rest, b' ');
        let (Some(name), Some(vector)) = (name, rest.split_off(..dimensions.saturating_mul(4)))
        else {
            return Err(Error::data(format!(
                "vector {vector_number} of {vector_count} is truncated, or its name is not UTF-8"
            )));
        };
        names.insert_new(name.trim_start_matches('\n'))?;
        values.extend(vector.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)));
    }
    if !rest.trim_ascii().is_empty() {
        return Err(Error::data(format!(
            "data follows the {vector_count} vectors that the header declares"
        )));
    }
    build_embedding(names.finish(), dimensions, values)
}

fn take_token<'a>(rest: &mut &'a [u8], terminator: u8) -> Option<&'a str> {
    let length = memchr::memchr(terminator, rest)?;
    str::from_utf8(&rest.split_off(..=length)?[..length]).ok()
}

/// The suffixes that unambiguously denote the word2vec text format.
pub const WORD2VEC_SUFFIXES: [&str; 5] = ["emb", "emd", "vec", "w2v", "embeddings"];

pub fn build_embedding(names: Names, dimensions: usize, values: Vec<f32>) -> Result<Embedding> {
    if values.is_empty() {
        return Err(Error::data("there are no vectors in the file"));
    }
    Embedding::new(names, Matrix::new(dimensions, values))
}
