//! Reads the real dense and sparse matrices of a MATLAB 5 file (`save -v6` or `-v7`).
//!
//! The `matfile` crate skips sparse matrices, and `matrw` panics on invalid ones.

use flate2::read::ZlibDecoder;
use hopvec_core::{Result, SparseMatrix, memory};

use super::numbers::{NumberType, decode_numbers, to_index};
use super::sparse::{build_from_csr, build_from_entries};
use crate::source::{convert_read_error, corrupt_file_error, read_all};

const HEADER_BYTES: usize = 128;
const MATRIX_TYPE: u32 = 14;
const COMPRESSED_TYPE: u32 = 15;
const STRUCT_CLASS: u32 = 2;
const SPARSE_CLASS: u32 = 5;
const NUMERIC_CLASSES: std::ops::RangeInclusive<u32> = 6..=15;
const COMPLEX_FLAG: u32 = 0x800;

pub fn read(bytes: &[u8]) -> Result<Vec<(String, SparseMatrix)>> {
    let is_big_endian = bytes.get(126..HEADER_BYTES) == Some(b"MI");
    let mut elements =
        ElementReader { bytes: bytes.get(HEADER_BYTES..).unwrap_or_default(), is_big_endian };
    let mut matrices = Vec::new();
    while !elements.bytes.is_empty() {
        let inflated;
        let (element_type, bytes) = match elements.read_element()? {
            (COMPRESSED_TYPE, deflated) => {
                inflated = read_all(ZlibDecoder::new(deflated)).map_err(convert_read_error)?;
                ElementReader { bytes: &inflated, is_big_endian }.read_element()?
            }
            element => element,
        };
        if element_type == MATRIX_TYPE && !bytes.is_empty() {
            matrices.extend(ElementReader { bytes, is_big_endian }.read_matrix()?);
            matrices.extend(ElementReader { bytes, is_big_endian }.read_struct_fields()?);
        }
    }
    Ok(matrices)
}

/// A sequence of data elements, each with a type, a byte length and a payload.
struct ElementReader<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
}

impl<'a> ElementReader<'a> {
    fn read_element(&mut self) -> Result<(u32, &'a [u8])> {
        let truncation_error =
            || corrupt_file_error("a variable is shorter than its declared length");
        let decode_word = if self.is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let (words, _) = self.bytes.as_chunks();
        let read_word =
            |index: usize| words.get(index).copied().map(decode_word).ok_or_else(truncation_error);
        // In the small element format, up to 4 data bytes are packed into the 8-byte tag.
        let (element_type, start, length) = match read_word(0)? {
            tag if tag >> 16 != 0 => (tag & 0xFFFF, 4, tag >> 16),
            element_type => (element_type, 8, read_word(1)?),
        };
        let end = start + length as usize;
        let data = self.bytes.get(start..end).ok_or_else(truncation_error)?;
        let next_offset =
            if element_type == COMPRESSED_TYPE { end } else { end.next_multiple_of(8) };
        self.bytes = self.bytes.get(next_offset..).unwrap_or_default();
        Ok((element_type, data))
    }

    fn read_numbers(&mut self) -> Result<Vec<f64>> {
        self.read_numbers_as(|value| value)
    }

    fn read_numbers_as<T>(&mut self, convert: impl Fn(f64) -> T) -> Result<Vec<T>> {
        let (type_code, data) = self.read_element()?;
        let (number_type, size): (fn(u64) -> NumberType, _) = match type_code {
            1 => (NumberType::Int, 1),
            2 => (NumberType::Uint, 1),
            3 => (NumberType::Int, 2),
            4 => (NumberType::Uint, 2),
            5 => (NumberType::Int, 4),
            6 => (NumberType::Uint, 4),
            7 => (NumberType::Float, 4),
            9 => (NumberType::Float, 8),
            12 => (NumberType::Int, 8),
            13 => (NumberType::Uint, 8),
            _ => return Err(corrupt_file_error(format!("type {type_code} is not numeric"))),
        };
        let mut numbers = memory::allocate_buffer(data.len() / size as usize);
        decode_numbers(number_type(size), self.is_big_endian, data, convert, &mut numbers);
        Ok(numbers)
    }

    /// Returns the matrices in a single struct, such as `Problem.A` of SuiteSparse, by field name.
    fn read_struct_fields(mut self) -> Result<Vec<(String, SparseMatrix)>> {
        let class = self.read_numbers()?.first().map_or(0, |&flags| flags as u32 & 0xFF);
        if class != STRUCT_CLASS || self.read_numbers()? != [1.0, 1.0] {
            return Ok(Vec::new());
        }
        let _struct_name = self.read_element()?;
        let name_length = self.read_numbers()?.first().map_or(1, |&length| length as usize);
        let mut fields = Vec::new();
        for name in self.read_element()?.1.chunks(name_length.max(1)) {
            let field = ElementReader { bytes: self.read_element()?.1, ..self };
            if !field.bytes.is_empty()
                && let Some((_, matrix)) = field.read_matrix()?
            {
                fields.push((String::from_utf8_lossy(name).trim_end_matches('\0').into(), matrix));
            }
        }
        Ok(fields)
    }

    /// Reads a named matrix. Returns `None` for text, cell arrays, structs, complex numbers,
    /// scalars and arrays of more than two dimensions.
    fn read_matrix(mut self) -> Result<Option<(String, SparseMatrix)>> {
        const LOGICAL_FLAG: u32 = 0x200;
        let flags = self.read_numbers()?.first().map_or(0, |&flags| flags as u32);
        let class = flags & 0xFF;
        if flags & COMPLEX_FLAG != 0 || class != SPARSE_CLASS && !NUMERIC_CLASSES.contains(&class) {
            return Ok(None);
        }
        let [row_count, column_count] = self.read_numbers()?[..] else { return Ok(None) };
        let (row_count, column_count) = (row_count as u64, column_count as u64);
        let name = String::from_utf8_lossy(self.read_element()?.1).into_owned();
        let matrix = if class == SPARSE_CLASS {
            let indices = self.read_numbers_as(to_index)?;
            let offsets = self.read_numbers()?;
            // MATLAB tags the bytes of a logical matrix as doubles. Every stored entry is true.
            let values = if flags & LOGICAL_FLAG != 0 {
                vec![1.0; indices.len()]
            } else {
                self.read_numbers()?
            };
            build_from_csr(column_count, row_count, offsets, indices, values)?.transposed()
        } else {
            let values = self.read_numbers()?;
            if Some(values.len() as u64) != row_count.checked_mul(column_count) {
                return Err(corrupt_file_error(format_args!(
                    "the matrix {name:?} does not match its shape"
                )));
            } else if values.len() < 2 {
                return Ok(None);
            }
            let to_entry = |(index, value)| (index % row_count, index / row_count, value);
            build_from_entries(row_count, column_count, (0_u64..).zip(values).map(to_entry))?
        };
        Ok(Some((name, matrix)))
    }
}
