//! Streams one .npy array of an .npz archive.

use std::io::{self, BufReader, Read};

use hopvec_core::{Error, NameTable, Names, Result, memory};
use npyz::{DType, Endianness, NpyFile, NpyHeader, Order, TypeChar, TypeStr};

use super::numbers::{NumberType, decode_numbers};
use crate::guard::catch_panic;
use crate::source::{convert_read_error, corrupt_file_error};

/// The header size limit of NumPy itself.
const MAX_HEADER_BYTES: usize = 10_000;
const CHUNK_BYTES: usize = 1 << 17;

/// A row-major matrix. A one-dimensional array has one column.
pub struct DenseArray<T> {
    pub row_count: usize,
    pub column_count: usize,
    pub values: Vec<T>,
}

pub struct NpyArray<R> {
    name: String,
    header: NpyHeader,
    /// The size of the data in bytes.
    data_bytes: u64,
    data: R,
}

impl<R: Read> NpyArray<R> {
    /// Parses the header, and checks the declared data size against `max_bytes`.
    pub fn open(name: &str, mut data: R, max_bytes: u64) -> Result<Self> {
        let mut head = Vec::new();
        let mut read_additional = |head: &mut Vec<u8>, byte_count: usize| {
            data.by_ref().take(byte_count as u64).read_to_end(head).map_err(convert_read_error)
        };
        read_additional(&mut head, 8)?;
        let length_bytes = if head.get(6) == Some(&1) { 2 } else { 4 };
        read_additional(&mut head, length_bytes)?;
        let length = head.iter().skip(8).rfold(0, |length, &byte| length << 8 | usize::from(byte));
        read_additional(&mut head, length.min(MAX_HEADER_BYTES))?;
        // The parser of `npyz` takes exponential time on nested brackets.
        if length > MAX_HEADER_BYTES || head.iter().filter(|byte| b"([{".contains(byte)).count() > 6
        {
            return Err(Error::data(format!(
                "the array {name:?} has a header that is too complex; save a plain array"
            )));
        }
        let parsed = catch_panic(|| NpyHeader::from_reader(&head[..]));
        let header = parsed
            .ok_or_else(|| corrupt_file_error("an array's shape overflows"))?
            .map_err(corrupt_file_error)?;
        let item_size = header.dtype().num_bytes().unwrap_or(0) as u64;
        let declared_bytes =
            header.shape().iter().try_fold(item_size, |bytes, &size| bytes.checked_mul(size));
        let bytes = declared_bytes.unwrap_or(u64::MAX);
        if bytes.max(item_size) > max_bytes && !header.uses_pickled_array() {
            return Err(corrupt_file_error(format_args!(
                "the array {name:?} is shorter than its shape"
            )));
        }
        Ok(Self { name: name.into(), header, data_bytes: bytes, data })
    }

    fn scalar_type(&self) -> Option<TypeStr> {
        if let DType::Plain(scalar_type) = self.header.dtype() { Some(scalar_type) } else { None }
    }

    pub fn read_dense<T: Copy>(mut self, convert: impl Fn(f64) -> T) -> Result<DenseArray<T>> {
        let name = &self.name;
        let shape = self.header.shape();
        let type_error = || {
            let dtype = self.header.dtype().descr();
            Error::data(format!("the array {name:?} has the type {dtype}; save it as float32"))
        };
        let scalar_type = self.scalar_type().ok_or_else(type_error)?;
        let number_type = match scalar_type.type_char() {
            TypeChar::Float => NumberType::Float(scalar_type.size_field()),
            TypeChar::Int => NumberType::Int(scalar_type.size_field()),
            TypeChar::Uint | TypeChar::Bool => NumberType::Uint(scalar_type.size_field()),
            _ => return Err(type_error()),
        };
        let (row_count, column_count) = match *shape {
            [] => (1, 1),
            [row_count] => (row_count as usize, 1),
            [row_count, column_count] => (row_count as usize, column_count as usize),
            _ => {
                return Err(Error::data(format!(
                    "the array {name:?} has the shape {shape:?}, but must have 1 or 2 dimensions"
                )));
            }
        };
        let is_column_major = self.header.order() == Order::Fortran;
        let required_bytes =
            (row_count * column_count * size_of::<T>()) << usize::from(is_column_major);
        memory::check_available(required_bytes as u64, "use a subset of the data")?;

        let mut values = memory::allocate_buffer(row_count * column_count);
        let mut chunk = vec![0; CHUNK_BYTES];
        for offset in (0..self.data_bytes).step_by(CHUNK_BYTES) {
            let chunk = &mut chunk[..CHUNK_BYTES.min((self.data_bytes - offset) as usize)];
            self.data.read_exact(chunk).map_err(convert_read_error)?;
            let is_big_endian = scalar_type.endianness() == Endianness::Big;
            decode_numbers(number_type, is_big_endian, chunk, &convert, &mut values)
                .ok_or_else(type_error)?;
        }
        verify_checksum(self.data)?;
        if is_column_major {
            values = (0..values.len())
                .map(|index| values[index % column_count * row_count + index / column_count])
                .collect();
        }
        Ok(DenseArray { row_count, column_count, values })
    }

    /// Reads the elements as names. Returns `None` unless they are strings or integers.
    pub fn read_names(self) -> Result<Option<Names>> {
        let Some(dtype) = self.scalar_type() else { return Ok(None) };
        match (dtype.type_char(), dtype.size_field()) {
            (TypeChar::UnicodeStr | TypeChar::ByteStr, 1..) => self.read_names_as::<String>(),
            (TypeChar::Int, 8) => self.read_names_as::<i64>(),
            (TypeChar::Uint, 8) => self.read_names_as::<u64>(),
            (TypeChar::Int | TypeChar::Uint, _) => Names::from_unique(
                self.read_dense(|value| value)?.values.iter().map(f64::to_string),
            ),
            _ => return Ok(None),
        }
        .map(Some)
    }

    fn read_names_as<T: npyz::Deserialize + ToString>(self) -> Result<Names> {
        let mut names = NameTable::default();
        let mut data = BufReader::new(self.data);
        for name in
            NpyFile::with_header(self.header, &mut data).data::<T>().map_err(corrupt_file_error)?
        {
            names.insert_new(&name.map_err(convert_read_error)?.to_string())?;
        }
        verify_checksum(data).map(|()| names.finish())
    }
}

/// Reads to the end of the zip entry, which makes the `zip` crate verify its CRC-32.
fn verify_checksum(mut entry: impl Read) -> Result<()> {
    io::copy(&mut entry, &mut io::sink()).map(drop).map_err(convert_read_error)
}
