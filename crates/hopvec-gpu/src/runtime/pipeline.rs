//! A compiled compute shader, bound to its arrays.

use std::marker::PhantomData;

use bytemuck::Pod;
use hopvec_core::{Error, Result};

use super::{buffer::DeviceArray, device::Gpu};

/// The limit that every device supports.
pub const MAX_WORKGROUPS_PER_DISPATCH: usize = 65_535;

/// Declares WGSL constants. The `Debug` form of each value must be a WGSL literal.
macro_rules! wgsl_constants {
    ($($name:ident: $type:ident = $value:expr,)*) => {
        [$(format!("const {}: {} = {:?};\n", stringify!($name), stringify!($type), $value),)*].concat()
    };
}
pub(crate) use wgsl_constants;

/// `P` is the type of the shader's `var<immediate>`.
pub struct Pipeline<P> {
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    parameters: PhantomData<P>,
}

impl<P: Pod> Pipeline<P> {
    /// Compiles the accessors of `arrays` and the WGSL `sources`, which have one entry point.
    pub fn new<'a>(
        gpu: &Gpu,
        sources: &[&str],
        arrays: impl IntoIterator<Item = &'a DeviceArray>,
    ) -> Result<Self> {
        let mut code = sources.concat();
        let mut shards = Vec::new();
        for array in arrays {
            code += &array.generate_wgsl(shards.len());
            shards.extend(&array.shards);
        }
        if shards.len() > gpu.max_binding_count() {
            return Err(Error::Device(format!(
                "{} cannot bind {} buffers, only {}; ask for fewer `dimensions`, or use `device` cpu",
                gpu.name(),
                shards.len(),
                gpu.max_binding_count()
            )));
        }
        let device = &gpu.device;
        let source = wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(code.into()),
        };
        let module = device.create_shader_module(source);

        let layout_entry = |binding| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: false },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let layout_entries = Vec::from_iter((0..shards.len() as u32).map(layout_entry));
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &layout_entries,
        });
        let entries = (0..).zip(shards).map(|(binding, shard)| wgpu::BindGroupEntry {
            binding,
            resource: shard.as_entire_binding(),
        });
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &Vec::from_iter(entries),
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label: None,
                bind_group_layouts: &[Some(&layout)],
                immediate_size: size_of::<P>() as u32,
            })),
            module: &module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        });
        Ok(Self { pipeline, bind_group, parameters: PhantomData })
    }

    /// Records `workgroup_count` workgroups, as consecutive dispatches of at most `max_concurrent`.
    /// `get_parameters` takes the index of a dispatch's first workgroup.
    pub fn dispatch(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        workgroup_count: usize,
        max_concurrent: usize,
        get_parameters: impl Fn(u32) -> P,
    ) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        for first in (0..workgroup_count).step_by(max_concurrent) {
            pass.set_immediates(0, bytemuck::bytes_of(&get_parameters(first as u32)));
            pass.dispatch_workgroups(max_concurrent.min(workgroup_count - first) as u32, 1, 1);
        }
    }
}
