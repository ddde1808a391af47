use std::{ops::Deref, path::PathBuf, sync::Arc};

use hopvec::commands;
use hopvec_core::{AttributeOrigin, Error, Matrix, Sequences, matching::Matching};
use hopvec_io::{TableOptions, VectorWriter};
use numpy::ndarray::ArrayView2;
use numpy::{PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::to_vec;
use crate::error::to_exception;
use crate::frame::TableInput;
use crate::name_column::NameColumn;
use crate::options::{Keywords, parse_options};
use crate::run::{Run, run_job};

#[derive(Clone)]
#[pyclass(frozen, from_py_object, module = "hopvec._core")]
pub struct Embedding(pub Arc<hopvec::Embedding>);

impl Deref for Embedding {
    type Target = hopvec::Embedding;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl From<hopvec::Embedding> for Embedding {
    fn from(embedding: hopvec::Embedding) -> Self {
        Self(embedding.into())
    }
}

#[pymethods]
impl Embedding {
    #[staticmethod]
    fn from_array(names: NameColumn, vectors: PyReadonlyArray2<f32>) -> PyResult<Self> {
        let values = vectors.as_array().iter().copied().collect();
        let build_embedding = || match vectors.shape()[1] {
            0 => Err(Error::data("vectors must have at least 1 dimension, not 0")),
            dimensions => {
                hopvec::Embedding::new(names.into_names()?, Matrix::new(dimensions, values))
            }
        };
        build_embedding().map(Self::from).map_err(to_exception)
    }

    #[staticmethod]
    fn read(input: TableInput, options: &Keywords, run: &Run) -> PyResult<Self> {
        let options = parse_options(options)?;
        run_job(run, move |progress| {
            Ok(hopvec_io::read_vectors(input, &options, progress)?.0.into())
        })
    }

    fn save(&self, path: PathBuf, run: &Run) -> PyResult<()> {
        let embedding = self.clone();
        run_job(run, move |progress| VectorWriter::create(Some(&path))?.write(&embedding, progress))
    }

    fn names(&self) -> Vec<&str> {
        self.0.names().iter().collect()
    }

    /// Raises a `KeyError` that lists similar names, unless `name` is a node.
    fn check_name(&self, name: &str) -> PyResult<()> {
        self.0.names().id(name).map(drop).map_err(to_exception)
    }

    /// Returns the row of each of the distinct `ids`, matched by name or else by formatting.
    fn find_rows(&self, ids: NameColumn, id_column: String) -> PyResult<Vec<u32>> {
        let find = || {
            let origin = AttributeOrigin { node_column: id_column, ..Default::default() };
            let (ids, nodes) = (ids.into_names()?, self.0.names());
            if let Some(rows) = ids.iter().map(|id| nodes.get(id)).collect() {
                return Ok(rows);
            }
            Matching::new(&ids, nodes, &origin)?.ids.iter().map(|id| nodes.id(id)).collect()
        };
        find().map_err(to_exception)
    }

    /// A read-only view, which keeps the embedding alive.
    #[allow(unsafe_code)]
    fn vectors<'py>(this: &Bound<'py, Self>) -> Bound<'py, PyArray2<f32>> {
        let matrix = this.get().0.vectors();
        let shape = (matrix.row_count(), matrix.column_count());
        let view = ArrayView2::from_shape(shape, matrix.values()).expect("values match the shape");
        // SAFETY: the array owns a reference to `this`, which is frozen, so the values never move.
        let array = unsafe { PyArray2::borrow_from_array(&view, this.clone().into_any()) };
        array.readwrite().make_nonwriteable();
        array
    }
}

#[derive(FromPyObject)]
pub enum SequenceSource<'py> {
    File(PathBuf),
    /// The node names, the concatenated sequences of indices into them, and each sequence's length.
    Memory(NameColumn, PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, i64>),
}

#[pyfunction]
pub fn embed_sequences(
    source: SequenceSource,
    options: &Keywords,
    run: &Run,
) -> PyResult<Embedding> {
    let options = parse_options(options)?;
    let embedding = match source {
        SequenceSource::File(path) => run_job(run, move |progress| {
            let ((names, sequences), _) =
                hopvec_io::read_sequences(&path, &TableOptions::default(), progress)?;
            commands::embed_sequences(names, &sequences, &options, progress)
        }),
        SequenceSource::Memory(names, indices, lengths) => {
            let (indices, lengths) = (to_vec(&indices), to_vec(&lengths));
            run_job(run, move |progress| {
                let (mut sequences, mut rest) = (Sequences::default(), &indices[..]);
                for length in lengths {
                    sequences.push(rest.split_off(..length as usize).unwrap_or_default());
                }
                commands::embed_sequences(names.into_names()?, &sequences, &options, progress)
            })
        }
    };
    embedding.map(Embedding::from)
}
