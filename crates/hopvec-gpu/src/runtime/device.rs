//! Opening a device, submitting commands, and reporting failures.

use std::sync::{Arc, OnceLock};

use hopvec_core::{Error, Result};
use pollster::block_on;
use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu};

/// Reserves device memory for the desktop, and prevents the driver from spilling into host memory.
const MAX_MEMORY_PERCENT: u8 = 97;

/// An open device and its queue.
pub struct Gpu {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(crate) max_binding_bytes: u64,
    name: String,
    /// Only the first failure is kept, since later ones are its consequences.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Prefers a discrete GPU to an integrated one.
    pub fn open_hardware() -> Result<Self> {
        Self::open_best(false)?.ok_or_else(|| {
            Error::Device(
                "no GPU with Vulkan or Metal was found; install its driver (on Linux also libvulkan1), or use `device` cpu".into(),
            )
        })
    }

    /// Opens a CPU implementation of Vulkan, such as Mesa's lavapipe.
    pub fn open_software() -> Result<Self> {
        Self::open_best(true)?.ok_or_else(|| {
            Error::Device(
                "no software GPU was found; install one (on Debian, mesa-vulkan-drivers), or use `device` cpu".into(),
            )
        })
    }

    fn open_best(is_software: bool) -> Result<Option<Self>> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        descriptor.memory_budget_thresholds.for_resource_creation = Some(MAX_MEMORY_PERCENT);
        let adapters =
            block_on(wgpu::Instance::new(descriptor).enumerate_adapters(wgpu::Backends::all()));
        let device_type = |adapter: &wgpu::Adapter| adapter.get_info().device_type;
        let candidates =
            adapters.into_iter().filter(|adapter| (device_type(adapter) == Cpu) == is_software);
        let best = candidates.min_by_key(|adapter| {
            (device_type(adapter) != DiscreteGpu, device_type(adapter) != IntegratedGpu)
        });
        best.as_ref().map(Self::from_adapter).transpose()
    }

    fn from_adapter(adapter: &wgpu::Adapter) -> Result<Self> {
        let name = adapter.get_info().name;
        let limits = adapter.limits();
        let descriptor = wgpu::DeviceDescriptor {
            required_features: wgpu::Features::IMMEDIATES,
            required_limits: limits.clone(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = block_on(adapter.request_device(&descriptor)).map_err(|cause| {
            Error::Device(format!("cannot open {name} ({cause}); close other programs that use it, or use `device` cpu"))
        })?;
        let failure = Arc::new(OnceLock::new());
        let [on_error, on_loss] = [failure.clone(), failure.clone()];
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(error.to_string()))));
        device.set_device_lost_callback(move |_, cause| {
            drop(on_loss.set(format!("the device was lost. {cause}").trim_end().to_owned()));
        });
        let max_binding_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        Ok(Self { device, queue, max_binding_bytes, name, failure })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Lowers the binding size limit, so that tests can shard small arrays.
    pub fn with_max_binding_bytes(self, bytes: u64) -> Self {
        Self { max_binding_bytes: bytes.min(self.max_binding_bytes), ..self }
    }

    pub(super) fn max_binding_count(&self) -> usize {
        self.device.limits().max_storage_buffers_per_shader_stage as usize
    }

    pub(crate) fn max_workgroup_memory_bytes(&self) -> usize {
        self.device.limits().max_compute_workgroup_storage_size as usize
    }

    /// Returns the error for the first recorded failure, which may precede `cause`.
    pub(super) fn record_failure(&self, cause: impl std::fmt::Display) -> Error {
        let cause = self.failure.get_or_init(|| cause.to_string());
        Error::Device(format!("{} failed ({cause}); try again, or use `device` cpu", self.name))
    }

    pub(super) fn out_of_memory_error(&self, bytes: u64) -> Error {
        Error::Device(format!(
            "{} cannot allocate another {}; close other programs that use it, ask for fewer `dimensions`, or use `device` cpu",
            self.name,
            bytesize::ByteSize(bytes)
        ))
    }

    /// Returns `None` if the device is out of memory.
    pub(super) fn create_buffer(
        &self,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Option<wgpu::Buffer> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        let buffer = self.device.create_buffer(&descriptor);
        block_on(scope.pop()).is_none().then_some(buffer)
    }

    /// Submits the commands that `record` encodes, without waiting. Returns `None` if the device is lost.
    pub(crate) fn submit_commands(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Option<wgpu::SubmissionIndex> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()])
    }

    /// Submits the commands that `record` encodes, and waits for them.
    pub(crate) fn run_commands(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<()> {
        self.wait_for_submission(self.submit_commands(record))
    }

    /// Fails if any command up to `submission` has failed.
    pub(super) fn wait_for_submission(
        &self,
        submission: Option<wgpu::SubmissionIndex>,
    ) -> Result<()> {
        let submission = submission.ok_or_else(|| self.record_failure("the device was lost"))?;
        let poll_type = wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
        self.device.poll(poll_type).map_err(|cause| self.record_failure(cause))?;
        self.failure.get().map_or(Ok(()), |cause| Err(self.record_failure(cause)))
    }
}
