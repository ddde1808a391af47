//! Reads .npz archives: dense arrays, SciPy sparse matrices and the multi-matrix layout of
//! gnn-benchmark.

use hopvec_core::{Error, Names, Result, SparseMatrix};
use zip::ZipArchive;

use super::npy::{DenseArray, NpyArray};
use super::numbers::to_index;
use super::sparse::{build_from_csr, build_from_entries};
use crate::format::format_error;
use crate::source::{Seekable, Source, convert_read_error, corrupt_file_error};

/// The maximum compression ratio of deflate, which bounds the size that an entry can declare.
const MAX_COMPRESSION_RATIO: u64 = 1032;

pub struct Npz {
    zip: ZipArchive<Box<dyn Seekable>>,
    archive_bytes: u64,
    array_names: Vec<String>,
}

impl Npz {
    pub fn open(source: Source) -> Result<Self> {
        let (file, bytes) = source.into_seekable()?;
        let zip = ZipArchive::new(file).map_err(|cause| convert_read_error(cause.into()))?;
        let files: Vec<String> = zip.file_names().flatten().map(String::from).collect();
        let array_names: Vec<String> =
            files.iter().filter_map(|file| file.strip_suffix(".npy")).map(String::from).collect();
        if files.iter().any(|file| file == "content.xml") {
            return Err(format_error(
                "an OpenDocument spreadsheet (ods)",
                "save it as .xlsx or CSV",
            ));
        } else if array_names.is_empty() {
            return Err(format_error("a zip archive", "unpack it first"));
        }
        Ok(Self { zip, archive_bytes: bytes, array_names })
    }

    pub fn has_array(&self, array: &str) -> bool {
        self.array_names.iter().any(|name| name == array)
    }

    /// Returns the matrix names. A sparse matrix consists of several arrays, and is named by their
    /// common prefix.
    pub fn matrix_names(&self) -> Vec<String> {
        if self.has_array("shape") && self.has_array("data") {
            return vec![String::new()];
        }
        let sparse_prefixes: Vec<_> =
            self.array_names.iter().filter_map(|name| name.strip_suffix("indptr")).collect();
        let is_dense = |name: &&String| {
            !sparse_prefixes.iter().any(|prefix| name.starts_with(prefix))
                && !name.ends_with("_names")
                && *name != "nodes"
        };
        let prefixes =
            sparse_prefixes.iter().map(|prefix| prefix.trim_end_matches(['_', '.']).to_owned());
        prefixes.chain(self.array_names.iter().filter(is_dense).cloned()).collect()
    }

    pub fn read_matrix(&mut self, name: &str) -> Result<SparseMatrix> {
        let prefixes = [name.to_owned(), format!("{name}_"), format!("{name}.")];
        let Some(prefix) =
            prefixes.into_iter().find(|prefix| self.has_array(&format!("{prefix}shape")))
        else {
            let DenseArray { row_count, column_count, values } =
                self.read_dense(name, |value| value)?;
            let entries = (0..).zip(values).map(|(index, value)| {
                (index / column_count as u64, index % column_count as u64, value)
            });
            return build_from_entries(row_count as u64, column_count as u64, entries);
        };
        let layout = self
            .read_names(&format!("{prefix}format"))?
            .map_or("csr".into(), |names| String::from_iter(names.iter()));
        let array_name = |suffix: &str| format!("{prefix}{suffix}");
        let [row_count, column_count] =
            self.read_vec(&array_name("shape"), |size| size as u64)?[..]
        else {
            return Err(corrupt_file_error("a matrix is not two-dimensional"));
        };
        match layout.as_str() {
            "csr" | "csc" => {
                let values = self.read_vec(&array_name("data"), |value| value)?;
                let offsets = self.read_vec(&array_name("indptr"), |offset| offset)?;
                let indices = self.read_vec(&array_name("indices"), to_index)?;
                if layout == "csr" {
                    build_from_csr(row_count, column_count, offsets, indices, values)
                } else {
                    Ok(build_from_csr(column_count, row_count, offsets, indices, values)?
                        .transposed())
                }
            }
            "coo" => {
                let values = self.read_vec(&array_name("data"), |value| value)?;
                let arrays = if self.has_array(&array_name("coords")) {
                    &["coords"][..]
                } else {
                    &["row", "col"]
                };
                let mut coordinates = Vec::new();
                for array in arrays {
                    coordinates.append(&mut self.read_vec(&array_name(array), to_index)?);
                }
                if coordinates.len() != 2 * values.len() {
                    return Err(corrupt_file_error(
                        "the index count of a sparse matrix does not match its value count",
                    ));
                }
                let (rows, columns) = coordinates.split_at(values.len());
                let entries = itertools::izip!(rows, columns, values)
                    .map(|(&row, &column, value)| (row.into(), column.into(), value));
                build_from_entries(row_count, column_count, entries)
            }
            other => Err(format_error(
                &format!("a sparse matrix in {other} layout"),
                "convert it with .tocsr()",
            )),
        }
    }

    /// Reads a numeric array of any type, mapping each value by `convert`.
    pub fn read_dense<T: Copy>(
        &mut self,
        name: &str,
        convert: impl Fn(f64) -> T,
    ) -> Result<DenseArray<T>> {
        self.open_array(name)?.read_dense(convert)
    }

    fn read_vec<T: Copy>(&mut self, name: &str, convert: impl Fn(f64) -> T) -> Result<Vec<T>> {
        Ok(self.read_dense(name, convert)?.values)
    }

    /// Reads an array of strings or integers as names. Returns `None` if it is missing, pickled or
    /// of another type.
    pub fn read_names(&mut self, name: &str) -> Result<Option<Names>> {
        if self.has_array(name) { self.open_array(name)?.read_names() } else { Ok(None) }
    }

    fn open_array(&mut self, name: &str) -> Result<NpyArray<impl std::io::Read>> {
        let file = self
            .zip
            .by_name(&format!("{name}.npy"))
            .map_err(|_| Error::data(format!("the array {name:?} is missing or unreadable")))?;
        let max_bytes = file.size().min(MAX_COMPRESSION_RATIO * self.archive_bytes);
        NpyArray::open(name, file, max_bytes)
    }
}
