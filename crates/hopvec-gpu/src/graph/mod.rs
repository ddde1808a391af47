//! A graph in device memory, in CSR form.

use hopvec_core::{Error, Result, SparseMatrix, format_thousands};

use crate::runtime::{DeviceArray, Gpu, wgsl_constants};

/// A kernel binds [`Self::arrays`] and includes [`Self::generate_wgsl`], which declares the
/// functions of `graph.wgsl`. Several kernels can share one upload.
pub struct DeviceGraph {
    arrays: [DeviceArray; 3],
    has_weights: bool,
}

impl DeviceGraph {
    /// `weights` has one value for each arc, scaled as the kernel needs, or is empty for all ones.
    pub fn upload(gpu: &Gpu, arcs: &SparseMatrix, weights: &[f32]) -> Result<Self> {
        assert!(weights.is_empty() || weights.len() == arcs.len());
        if u32::try_from(arcs.len()).is_err() {
            let [limit, actual] = [u32::MAX as usize, arcs.len()].map(format_thousands);
            let message =
                format!("a GPU supports at most {limit} arcs, not {actual}; use `device` cpu");
            return Err(Error::Device(message));
        }
        let offsets = Vec::from_iter(arcs.offsets().iter().map(|&offset| offset as u32));
        let arrays = [
            DeviceArray::from_slice(gpu, "row_offset", "u32", &offsets)?,
            DeviceArray::from_slice(gpu, "arc_target", "u32", arcs.columns())?,
            DeviceArray::from_slice(gpu, "stored_weight", "f32", weights)?,
        ];
        Ok(Self { arrays, has_weights: !weights.is_empty() })
    }

    pub fn arrays(&self) -> &[DeviceArray] {
        &self.arrays
    }

    pub fn generate_wgsl(&self) -> String {
        let constants = wgsl_constants! { HAS_STORED_WEIGHTS: bool = self.has_weights, };
        constants + include_str!("graph.wgsl")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Pipeline;

    const MULTIPLY_BY_NODE_IDS: &str = "
        var<immediate> first_workgroup: u32;

        @compute @workgroup_size(1)
        fn multiply(@builtin(workgroup_id) workgroup_id: vec3u) {
            let node = get_node(first_workgroup + workgroup_id.x);
            for (var arc = node.first_arc; arc < node.first_arc + node.degree; arc++) {
                let term = get_arc_weight(arc) * f32(get_arc_target(arc));
                set_product(node.id, get_product(node.id) + term);
            }
        }";

    #[test]
    #[ignore = "needs a software GPU"]
    fn a_gpu_kernel_reads_the_arcs_and_weights() {
        let gpu = Gpu::open_software().unwrap();
        let arcs = SparseMatrix::from_parts(3, vec![0, 2, 2, 3], vec![1, 2, 1], None).unwrap();
        for (weights, expected) in [(&[][..], [3.0, 0.0, 1.0]), (&[0.5, 2.0, 7.0], [4.5, 0.0, 7.0])]
        {
            let graph = DeviceGraph::upload(&gpu, &arcs, weights).unwrap();
            let product = DeviceArray::zeros::<f32>(&gpu, "product", "f32", 3, None).unwrap();
            let sources = [&graph.generate_wgsl(), MULTIPLY_BY_NODE_IDS];
            let arrays = graph.arrays().iter().chain([&product]);
            let pipeline = Pipeline::<u32>::new(&gpu, &sources, arrays).unwrap();
            gpu.run_commands(|encoder| pipeline.dispatch(encoder, 3, 2, |first| first)).unwrap();
            let mut actual = [0.0_f32; 3];
            product.download(&gpu, &mut actual, &Default::default()).unwrap();
            assert_eq!(actual, expected);
        }
    }
}
