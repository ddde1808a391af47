//! A column of node names that can be read without the GIL.

use hopvec_core::{Names, Result};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::arrays::to_vec;
use crate::borrowed::BorrowedArray;

pub enum NameColumn {
    Integers(Vec<i64>),
    /// The concatenated strings, and their `len() + 1` byte offsets.
    Strings(String, Vec<usize>),
    /// The same layout, in Arrow's buffers.
    Arrow(BorrowedArray<u8>, BorrowedArray<i64>),
}

impl NameColumn {
    pub fn len(&self) -> usize {
        match self {
            Self::Integers(integers) => integers.len(),
            Self::Strings(_, offsets) => offsets.len() - 1,
            Self::Arrow(_, offsets) => offsets.len() - 1,
        }
    }

    /// An integer is formatted into `buffer`.
    #[inline]
    pub fn get<'a>(&'a self, row: usize, buffer: &'a mut itoa::Buffer) -> &'a str {
        match self {
            Self::Integers(integers) => buffer.format(integers[row]),
            Self::Strings(text, offsets) => &text[offsets[row]..offsets[row + 1]],
            Self::Arrow(bytes, offsets) => {
                str::from_utf8(&bytes[offsets[row] as usize..offsets[row + 1] as usize])
                    .expect("Arrow's strings are UTF-8")
            }
        }
    }

    pub fn into_names(self) -> Result<Names> {
        let mut buffer = itoa::Buffer::new();
        Names::from_unique((0..self.len()).map(|row| self.get(row, &mut buffer).to_owned()))
    }
}

impl<'py> FromPyObject<'_, 'py> for NameColumn {
    type Error = PyErr;

    /// Accepts the variants of `hopvec._columns.PackedColumn`.
    fn extract(column: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (mut text, mut offsets) = (String::new(), vec![0]);
        if let Ok(integers) = column.extract::<PyReadonlyArray1<i64>>() {
            return Ok(Self::Integers(to_vec(&integers)));
        } else if let Ok(code_points) = column.extract::<PyReadonlyArray2<u32>>() {
            let to_char = |&code: &u32| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
            for row in code_points.as_slice()?.chunks(code_points.shape()[1].max(1)) {
                let length = row.iter().rposition(|&code| code != 0).map_or(0, |last| last + 1);
                text.extend(row[..length].iter().map(to_char));
                offsets.push(text.len());
            }
        } else if let Ok(strings) = column.cast::<PyList>() {
            for string in strings.iter() {
                text.push_str(string.cast::<PyString>()?.to_str()?);
                offsets.push(text.len());
            }
        } else {
            let (bytes, offsets) = column.extract()?;
            return Ok(Self::Arrow(BorrowedArray::new(bytes)?, BorrowedArray::new(offsets)?));
        }
        Ok(Self::Strings(text, offsets))
    }
}
