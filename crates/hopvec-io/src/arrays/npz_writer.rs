//! Writes NumPy .npz files, which are zip archives of .npy arrays.

use std::io::{self, Write};

use hopvec_core::{Matrix, Names, Progress, SparseMatrix};
use npyz::{DType, WriterBuilder};
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipWriter};

pub struct NpzWriter<W: Write>(ZipWriter<StreamWriter<W>>);

fn format_native_dtype(dtype: &str) -> String {
    format!("{}{dtype}", npyz::Endianness::of_machine().to_str())
}

impl<W: Write> NpzWriter<W> {
    pub fn new(stream: W) -> Self {
        Self(ZipWriter::new_stream(stream))
    }

    /// Writes `names` as fixed-width Unicode strings, which NumPy loads without pickle.
    pub fn write_names(&mut self, array_name: &str, names: &Names) -> io::Result<()> {
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).max(1);
        let length: usize = names.iter().map(str::len).sum();
        // One long name would otherwise inflate the file.
        let is_mostly_padding = width * names.len() > 4 * length + (1 << 16);
        let method =
            if is_mostly_padding { CompressionMethod::Deflated } else { CompressionMethod::Stored };
        self.begin_entry(array_name, &format!("<U{width}"), &[names.len() as u64], method)?;
        let mut stream = io::BufWriter::new(&mut self.0);
        for name in names.iter() {
            let padded = name.chars().chain(std::iter::repeat('\0')).take(width);
            padded
                .map(u32::from)
                .try_for_each(|code_point| stream.write_all(&code_point.to_le_bytes()))?;
        }
        stream.flush()
    }

    pub fn write_matrix(
        &mut self,
        array_name: &str,
        matrix: &Matrix,
        progress: &Progress,
    ) -> io::Result<()> {
        let (row_count, column_count) = (matrix.row_count(), matrix.column_count());
        self.begin_array(
            array_name,
            &format_native_dtype("f4"),
            &[row_count as u64, column_count as u64],
        )?;
        for chunk in matrix.values().chunks(4096 * column_count) {
            progress.advance((chunk.len() / column_count) as u64).map_err(io::Error::other)?;
            self.0.write_all(bytemuck::cast_slice(chunk))?;
        }
        Ok(())
    }

    /// Writes `matrix` in the layout of `scipy.sparse.save_npz`.
    pub fn write_sparse(&mut self, matrix: &SparseMatrix) -> io::Result<()> {
        self.begin_array("format", "|S3", &[])?;
        self.0.write_all(b"csr")?;
        self.write_numbers(
            "shape",
            "i8",
            [matrix.row_count(), matrix.column_count()].map(|size| size as i64).into_iter(),
        )?;
        self.write_numbers("indptr", "i8", matrix.offsets().iter().map(|&offset| offset as i64))?;
        self.write_numbers(
            "indices",
            "i8",
            matrix.columns().iter().map(|&column| i64::from(column)),
        )?;
        self.write_numbers("data", "f8", (0..matrix.len()).map(|index| matrix.value(index)))
    }

    pub fn write_numbers<T: bytemuck::Pod>(
        &mut self,
        array_name: &str,
        dtype: &str,
        mut values: impl ExactSizeIterator<Item = T>,
    ) -> io::Result<()> {
        self.begin_array(array_name, &format_native_dtype(dtype), &[values.len() as u64])?;
        let mut stream = io::BufWriter::new(&mut self.0);
        values.try_for_each(|value| stream.write_all(bytemuck::bytes_of(&value)))?;
        stream.flush()
    }

    pub fn finish(self) -> io::Result<()> {
        self.0.finish()?.flush()
    }

    fn begin_array(&mut self, array_name: &str, dtype: &str, shape: &[u64]) -> io::Result<()> {
        self.begin_entry(array_name, dtype, shape, CompressionMethod::Stored)
    }

    fn begin_entry(
        &mut self,
        array_name: &str,
        dtype: &str,
        shape: &[u64],
        method: CompressionMethod,
    ) -> io::Result<()> {
        let file_options = SimpleFileOptions::DEFAULT.compression_method(method).large_file(true);
        self.0.start_file(format!("{array_name}.npy"), file_options)?;
        let dtype = DType::new_scalar(dtype.parse().map_err(io::Error::other)?);
        npyz::WriteOptions::new_header_only()
            .dtype(dtype)
            .shape(shape)
            .writer(&mut self.0)
            .write_header_only()?;
        Ok(())
    }
}
