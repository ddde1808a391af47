//! Arrays in device memory, sharded across buffers if they exceed the size of one binding.

use bytemuck::Pod;
use hopvec_core::{Progress, Result};
use rayon::prelude::*;
use wgpu::BufferUsages;

use super::device::Gpu;

const TRANSFER_CHUNK_BYTES: usize = 16 << 20;
/// The part of a transfer chunk that one host thread copies.
const COPY_CHUNK_BYTES: usize = 1 << 20;

/// An array with one or two dimensions. A shader accesses it through `get_NAME(row, column)` and
/// `set_NAME(row, column, value)`, without `column` if it has one dimension.
pub struct DeviceArray {
    name: &'static str,
    wgsl_type: &'static str,
    column_count: Option<usize>,
    rows_per_shard: u64,
    pub(super) shards: Vec<wgpu::Buffer>,
}

struct TransferChunk<'a> {
    shard: &'a wgpu::Buffer,
    /// In bytes, like `length`.
    offset: u64,
    length: usize,
}

impl DeviceArray {
    /// `T` has the size of `wgsl_type`.
    pub fn zeros<T>(
        gpu: &Gpu,
        name: &'static str,
        wgsl_type: &'static str,
        row_count: usize,
        column_count: Option<usize>,
    ) -> Result<Self> {
        let row_count = row_count.max(1) as u64;
        let row_bytes = (column_count.unwrap_or(1) * size_of::<T>()) as u64;
        let rows_per_shard = 1 << (gpu.max_binding_bytes / row_bytes).clamp(1, 1 << 31).ilog2();
        let out_of_memory = || gpu.out_of_memory_error(row_count * row_bytes);
        if row_count.div_ceil(rows_per_shard) > gpu.max_binding_count() as u64 {
            return Err(out_of_memory());
        }
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let create_shard = |first_row| {
            gpu.create_buffer(rows_per_shard.min(row_count - first_row) * row_bytes, usage)
        };
        let shards = (0..row_count).step_by(rows_per_shard as usize).map(create_shard);
        let shards = shards.collect::<Option<_>>().ok_or_else(out_of_memory)?;
        Ok(Self { name, wgsl_type, column_count, rows_per_shard, shards })
    }

    pub fn from_slice<T: Pod>(
        gpu: &Gpu,
        name: &'static str,
        wgsl_type: &'static str,
        values: &[T],
    ) -> Result<Self> {
        let array = Self::zeros::<T>(gpu, name, wgsl_type, values.len(), None)?;
        array.upload(gpu, values).map(|()| array)
    }

    /// Splits the first `byte_count` bytes into chunks that each lie within one shard.
    fn split_transfer(&self, byte_count: usize) -> impl Iterator<Item = TransferChunk<'_>> {
        let mut remaining = byte_count;
        let starts = self.shards.iter().flat_map(|shard| {
            (0..shard.size()).step_by(TRANSFER_CHUNK_BYTES).map(move |offset| (shard, offset))
        });
        starts.map_while(move |(shard, offset)| {
            let length = TRANSFER_CHUNK_BYTES.min((shard.size() - offset) as usize).min(remaining);
            remaining -= length;
            (length > 0).then_some(TransferChunk { shard, offset, length })
        })
    }

    pub fn upload<T: Pod>(&self, gpu: &Gpu, values: &[T]) -> Result<()> {
        let mut bytes: &[u8] = bytemuck::cast_slice(values);
        for TransferChunk { shard, offset, length } in self.split_transfer(bytes.len()) {
            gpu.queue.write_buffer(shard, offset, &bytes[..length]);
            gpu.run_commands(|_| {})?;
            bytes = &bytes[length..];
        }
        Ok(())
    }

    /// Double-buffered: the device fills one staging buffer while the host reads the other.
    pub fn download<T: Pod>(&self, gpu: &Gpu, values: &mut [T], progress: &Progress) -> Result<()> {
        let mut bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        let staging_bytes = bytes.len().min(TRANSFER_CHUNK_BYTES) as u64;
        let create_staging_buffer = || {
            gpu.create_buffer(staging_bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
                .ok_or_else(|| gpu.out_of_memory_error(staging_bytes))
        };
        let staging_buffers = [create_staging_buffer()?, create_staging_buffer()?];
        let submit_copy = |(TransferChunk { shard, offset, length }, staging)| {
            let submission = gpu.submit_commands(|encoder| {
                encoder.copy_buffer_to_buffer(shard, offset, staging, 0, length as u64);
                encoder.map_buffer_on_submit(staging, wgpu::MapMode::Read, .., drop);
            });
            (submission, staging, length)
        };
        let chunks = self.split_transfer(bytes.len()).zip(staging_buffers.iter().cycle());
        let mut copies = chunks.map(submit_copy).peekable();
        while let Some((submission, staging, length)) = copies.next() {
            // Submits the next copy.
            copies.peek();
            progress.check().and(gpu.wait_for_submission(submission))?;
            let (destination, remaining) = bytes.split_at_mut(length);
            let view = staging.get_mapped_range(..).map_err(|cause| gpu.record_failure(cause))?;
            destination
                .par_chunks_mut(COPY_CHUNK_BYTES)
                .zip(view[..length].par_chunks(COPY_CHUNK_BYTES))
                .for_each(|(destination, source)| destination.copy_from_slice(source));
            drop(view);
            staging.unmap();
            bytes = remaining;
        }
        Ok(())
    }

    /// Returns the WGSL for the accessors and the bindings, numbered from `first_binding`.
    pub(super) fn generate_wgsl(&self, first_binding: usize) -> String {
        let Self { name, wgsl_type, rows_per_shard, .. } = self;
        let (parameters, index) = match self.column_count {
            Some(count) => {
                ("row: u32, column: u32", format!("row % {rows_per_shard}u * {count}u + column"))
            }
            None => ("row: u32", format!("row % {rows_per_shard}u")),
        };
        let [mut bindings, mut getter, mut setter] = [const { String::new() }; _];
        for shard in 0..self.shards.len() {
            let binding = first_binding + shard;
            bindings += &format!(
                "@group(0) @binding({binding}) var<storage, read_write> {name}_{shard}: array<{wgsl_type}>;\n"
            );
            let is_last = shard + 1 == self.shards.len();
            let guard =
                if is_last { "" } else { &format!("if row / {rows_per_shard}u == {shard}u") };
            getter += &format!("{guard} {{ return {name}_{shard}[{index}]; }}\n");
            setter += &format!("{guard} {{ {name}_{shard}[{index}] = value; return; }}\n");
        }
        format!(
            "{bindings}fn get_{name}({parameters}) -> {wgsl_type} {{ {getter} }}\n\
             fn set_{name}({parameters}, value: {wgsl_type}) {{ {setter} }}\n"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs a software GPU"]
    fn a_lost_gpu_is_an_error() {
        let gpu = Gpu::open_software().unwrap();
        let array = DeviceArray::from_slice(&gpu, "first", "u32", &[1_u32, 2]).unwrap();
        gpu.device.destroy();
        let errors = [
            array.download(&gpu, &mut [0_u32; 2], &Default::default()).unwrap_err(),
            DeviceArray::from_slice(&gpu, "second", "u32", &[3_u32]).err().unwrap(),
        ];
        errors.iter().for_each(|error| assert!(error.to_string().contains("lost"), "{error}"));
    }
}
