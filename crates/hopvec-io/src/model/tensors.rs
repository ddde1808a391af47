//! Serializes a model's arrays in the safetensors format, which is little-endian.

use std::{borrow::Cow, sync::Arc};

use bytemuck::Pod;
use hopvec_core::{Attributes, Error, Matrix, Names, Result, SparseMatrix, StateDict};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

const _: () = assert!(cfg!(target_endian = "little"));
const STATE_PREFIX: &str = "state.";

/// The name, data type, shape and bytes of a tensor.
type Tensor<'a> = (String, Dtype, Vec<usize>, Cow<'a, [u8]>);

#[derive(Default)]
pub struct TensorWriter<'a>(Vec<Tensor<'a>>);

impl<'a> TensorWriter<'a> {
    fn add_list<T: Pod>(&mut self, name: String, dtype: Dtype, values: &'a [T]) {
        self.0.push((name, dtype, vec![values.len()], bytemuck::cast_slice(values).into()));
    }

    pub fn add_offsets(&mut self, name: &str, offsets: impl Iterator<Item = usize>) {
        self.add_column(
            &format!("{name}.offsets"),
            Dtype::U64,
            offsets.map(|offset| offset as u64),
        );
    }

    pub fn add_matrix(&mut self, name: String, matrix: &'a Matrix) {
        let shape = vec![matrix.row_count(), matrix.column_count()];
        self.0.push((name, Dtype::F32, shape, bytemuck::cast_slice(matrix.values()).into()));
    }

    pub fn add_names(&mut self, name: &str, names: &Names) {
        let text = String::from_iter(names.iter()).into_bytes();
        self.0.push((format!("{name}.text"), Dtype::U8, vec![text.len()], text.into()));
        let ends =
            names.iter().scan(0, |end, name| Some(*end + name.len()).inspect(|next| *end = *next));
        self.add_offsets(name, [0].into_iter().chain(ends));
    }

    pub fn add_sparse(&mut self, name: &str, matrix: &'a SparseMatrix) {
        self.add_offsets(name, matrix.offsets().iter().copied());
        self.add_list(format!("{name}.columns"), Dtype::U32, matrix.columns());
        if let Some(values) = matrix.values() {
            self.add_list(format!("{name}.values"), Dtype::F64, values);
        }
    }

    pub fn add_attributes(&mut self, name: &str, attributes: Option<&'a Attributes>) {
        if let Some(attributes) = attributes {
            self.add_names(&format!("{name}.names"), attributes.columns());
            self.add_sparse(name, attributes.values());
        }
    }

    /// Adds values that are not stored contiguously.
    pub fn add_column<T: Pod>(
        &mut self,
        name: &str,
        dtype: Dtype,
        values: impl Iterator<Item = T>,
    ) {
        let values = Vec::from_iter(values);
        self.0.push((
            name.into(),
            dtype,
            vec![values.len()],
            bytemuck::cast_slice(&values).to_vec().into(),
        ));
    }

    pub fn add_state(&mut self, state: &'a StateDict) {
        for (name, matrix) in &state.matrices {
            self.add_matrix(format!("{STATE_PREFIX}{name}"), matrix);
        }
        for (name, values) in &state.numbers {
            self.add_list(format!("{STATE_PREFIX}{name}"), Dtype::F64, values);
        }
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        let views = self.0.iter().map(|(name, dtype, shape, bytes)| {
            Ok((name, TensorView::new(*dtype, shape.clone(), bytes)?))
        });
        let views = views.collect::<Result<Vec<_>, _>>();
        views.and_then(|views| safetensors::serialize(views, None)).map_err(to_data_error)
    }
}

pub struct TensorReader<'a>(SafeTensors<'a>);

impl<'a> TensorReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        SafeTensors::deserialize(bytes).map(Self).map_err(to_data_error)
    }

    pub fn read_list<T: Pod>(&self, name: &str) -> Result<Vec<T>> {
        Ok(bytemuck::pod_collect_to_vec(self.0.tensor(name).map_err(to_data_error)?.data()))
    }

    fn has_tensor(&self, name: &str) -> bool {
        self.0.tensor(name).is_ok()
    }

    pub fn read_offsets(&self, name: &str) -> Result<Vec<usize>> {
        let offsets = self.read_list::<u64>(&format!("{name}.offsets"))?;
        Ok(offsets.into_iter().map(|offset| offset as usize).collect())
    }

    pub fn read_matrix(&self, name: &str) -> Result<Matrix> {
        let tensor = self.0.tensor(name).map_err(to_data_error)?;
        match (tensor.dtype(), tensor.shape()) {
            (Dtype::F32, &[_, columns]) if columns > 0 => {
                Ok(Matrix::new(columns, self.read_list(name)?))
            }
            _ => Err(to_data_error(format!("the tensor {name} is not an F32 matrix"))),
        }
    }

    pub fn read_names(&self, name: &str) -> Result<Names> {
        let text =
            String::from_utf8(self.read_list(&format!("{name}.text"))?).map_err(to_data_error)?;
        let offsets = self.read_offsets(name)?;
        let names: Option<Vec<_>> =
            offsets.windows(2).map(|bounds| text.get(bounds[0]..bounds[1])).collect();
        let offset_error = || Error::data(format!("the offsets of {name} do not match its text"));
        Names::from_unique(names.ok_or_else(offset_error)?)
    }

    pub fn read_sparse(&self, name: &str, column_count: usize) -> Result<SparseMatrix> {
        let values = format!("{name}.values");
        let values: Option<Vec<f64>> =
            self.has_tensor(&values).then(|| self.read_list(&values)).transpose()?;
        let offsets = self.read_offsets(name)?;
        let columns = self.read_list(&format!("{name}.columns"))?;
        SparseMatrix::from_parts(column_count, offsets, columns, values)
    }

    pub fn read_attributes(&self, name: &str, nodes: &Arc<Names>) -> Result<Option<Attributes>> {
        if !self.has_tensor(&format!("{name}.offsets")) {
            return Ok(None);
        }
        let columns = self.read_names(&format!("{name}.names"))?;
        let values = self.read_sparse(name, columns.len())?;
        Attributes::new(nodes.clone(), columns, values).map(Some)
    }

    pub fn read_state(&self) -> Result<StateDict> {
        let mut state = StateDict::default();
        for (full_name, tensor) in self.0.iter() {
            let Some(name) = full_name.strip_prefix(STATE_PREFIX) else { continue };
            if tensor.dtype() == Dtype::F64 {
                state.numbers.insert(name.into(), self.read_list(full_name)?);
            } else {
                state.matrices.insert(name.into(), self.read_matrix(full_name)?.into());
            }
        }
        Ok(state)
    }
}

pub fn to_data_error(cause: impl ToString) -> Error {
    Error::data(cause.to_string())
}
