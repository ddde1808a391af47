//! Data frames, from the Arrow C stream interface or from the columns of a pandas frame.

use std::{path::PathBuf, sync::Arc};

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{
    ArrayRef, BooleanArray, Float32Array, Float64Array, Int64Array, LargeStringArray, RecordBatch,
    RecordBatchReader, UInt64Array, make_array,
};
use arrow_schema::{ArrowError, DataType, Field, Schema};
use hopvec_io::Input;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::{arrays::to_vec, error::to_exception};

#[derive(Clone)]
#[pyclass(frozen, from_py_object, module = "hopvec._core")]
pub struct Frame(pub hopvec_io::Frame);

#[derive(FromPyObject)]
pub enum TableInput {
    Frame(Frame),
    Path(PathBuf),
}

impl From<TableInput> for Input {
    fn from(input: TableInput) -> Self {
        match input {
            TableInput::Frame(frame) => frame.0.into(),
            TableInput::Path(path) => path.into(),
        }
    }
}

/// A column as `hopvec._frames` converts it.
#[derive(FromPyObject)]
enum FrameColumn<'py> {
    Integers(PyReadonlyArray1<'py, i64>),
    Unsigned(PyReadonlyArray1<'py, u64>),
    Floats(PyReadonlyArray1<'py, f64>),
    SingleFloats(PyReadonlyArray1<'py, f32>),
    Booleans(PyReadonlyArray1<'py, bool>),
    /// The values, with `i64::MIN` for `NaT`, and the name of their Arrow type.
    Times(PyReadonlyArray1<'py, i64>, String),
    /// Objects, which are read as their `str()`, or else an Arrow table with one column.
    Other(Bound<'py, PyAny>),
}

impl FrameColumn<'_> {
    fn into_array(self) -> PyResult<ArrayRef> {
        Ok(match self {
            Self::Integers(values) => Arc::new(Int64Array::from(to_vec(&values))),
            Self::Unsigned(values) => Arc::new(UInt64Array::from(to_vec(&values))),
            Self::Floats(values) => Arc::new(Float64Array::from(to_vec(&values))),
            Self::SingleFloats(values) => Arc::new(Float32Array::from(to_vec(&values))),
            Self::Booleans(values) => Arc::new(BooleanArray::from(to_vec(&values))),
            Self::Times(values, data_type) => {
                let times = Int64Array::from_iter(
                    values.as_array().iter().map(|&time| (time != i64::MIN).then_some(time)),
                );
                let data = arrow_array::Array::into_data(times)
                    .into_builder()
                    .data_type(data_type.parse().map_err(convert_error)?);
                make_array(data.build().map_err(convert_error)?)
            }
            Self::Other(table) if table.hasattr("__arrow_c_stream__")? => {
                let mut reader = import_stream(&table)?;
                let empty = RecordBatch::new_empty(reader.schema());
                reader.next().transpose().map_err(convert_error)?.unwrap_or(empty).column(0).clone()
            }
            Self::Other(objects) => {
                let mut builder = arrow_array::builder::LargeStringBuilder::new();
                for object in objects.try_iter()? {
                    match object? {
                        object if object.is_none() => builder.append_null(),
                        object => builder.append_value(object.str()?.to_str()?),
                    }
                }
                Arc::<LargeStringArray>::new(builder.finish())
            }
        })
    }
}

#[pymethods]
impl Frame {
    /// `table` has the method `__arrow_c_stream__`.
    #[staticmethod]
    fn from_stream(table: &Bound<PyAny>) -> PyResult<Self> {
        let reader = import_stream(table)?;
        let schema = reader.schema();
        let batches =
            table.py().detach(|| reader.collect::<Result<_, _>>()).map_err(convert_error)?;
        hopvec_io::Frame::new(schema, batches).map(Self).map_err(to_exception)
    }

    #[staticmethod]
    fn from_columns(names: Vec<String>, columns: Vec<FrameColumn>) -> PyResult<Self> {
        let arrays: Vec<_> =
            columns.into_iter().map(FrameColumn::into_array).collect::<PyResult<_>>()?;
        let fields = names
            .into_iter()
            .zip(&arrays)
            .map(|(name, array)| Field::new(name, array.data_type().clone(), true));
        let batch = RecordBatch::try_new(Schema::new(Vec::from_iter(fields)).into(), arrays)
            .map_err(convert_error)?;
        let frame = hopvec_io::Frame::new(batch.schema(), vec![batch]).map_err(to_exception)?;
        Ok(Self(frame))
    }

    /// Returns each column's name, and its type as `int`, `str` or `other`.
    fn list_columns(&self) -> PyResult<Vec<(String, &'static str)>> {
        fn name_type(data_type: &DataType) -> &'static str {
            match data_type {
                DataType::Dictionary(_, values) => name_type(values),
                _ if data_type.is_integer() => "int",
                _ if data_type.is_string() => "str",
                _ => "other",
            }
        }
        let columns = self.0.list_columns().map_err(to_exception)?;
        Ok(columns.into_iter().map(|(name, data_type)| (name, name_type(&data_type))).collect())
    }
}

#[allow(unsafe_code)]
fn import_stream(table: &Bound<PyAny>) -> PyResult<RecordBatchStreamReader> {
    let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer =
        capsule.pointer_checked(Some(c"arrow_array_stream"))?.cast::<FFI_ArrowArrayStream>();
    // SAFETY: by the Arrow PyCapsule interface, a capsule of this name holds a valid stream. `from_raw`
    // moves it out and leaves a released one, which the capsule's destructor ignores.
    unsafe { RecordBatchStreamReader::from_raw(pointer.as_ptr()) }.map_err(convert_error)
}

fn convert_error(cause: ArrowError) -> PyErr {
    PyValueError::new_err(format!("cannot read the data frame: {cause}"))
}
