//! The device that the trainer runs on.

use hopvec_core::{Result, options};
#[cfg(feature = "gpu")]
use hopvec_gpu::Gpu;
use hopvec_graph::Bias;

hopvec_core::choices! {
    #[derive(Default)]
    pub enum Device {
        /// The CPU's cores
        #[default]
        Cpu,
        /// A GPU, through Vulkan or Metal
        Gpu,
        /// The same shaders on an emulated GPU, which is slow
        SoftwareGpu,
    }
}

options! {
    /// Where walks are sampled and skip-gram is trained.
    pub struct Hardware {
        /// Where to train: cpu, gpu or software-gpu; on a GPU, a seeded run is not reproducible
        #[arg(value_enum)]
        device: Device = Device::Cpu,
    }
}

/// An open [`Device`].
pub enum Backend {
    Cpu,
    #[cfg(feature = "gpu")]
    Gpu(Gpu),
}

impl Device {
    fn open(self) -> Result<Backend> {
        match self {
            Self::Cpu => Ok(Backend::Cpu),
            #[cfg(feature = "gpu")]
            Self::Gpu => Gpu::open_hardware().map(Backend::Gpu),
            #[cfg(feature = "gpu")]
            Self::SoftwareGpu => Gpu::open_software().map(Backend::Gpu),
            #[cfg(not(feature = "gpu"))]
            _ => Err(hopvec_core::Error::option(
                "device",
                "must be cpu in this build; build hopvec with the Cargo feature \"gpu\"",
            )),
        }
    }
}

impl Hardware {
    /// Fails if this build lacks the device, or if it does not support `dimensions` or `bias`.
    #[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
    pub(crate) fn check_limits(&self, dimensions: usize, bias: &Bias) -> Result<()> {
        match self.device {
            #[cfg(feature = "gpu")]
            Device::Gpu | Device::SoftwareGpu => {
                hopvec_gpu::check_dimensions(dimensions).and(hopvec_gpu::check_bias(bias))
            }
            device => device.open().map(drop),
        }
    }

    /// Opens the device concurrently with `prepare`, which hides a GPU driver's startup time.
    pub(crate) fn open_concurrently<T: Send>(
        &self,
        prepare: impl FnOnce() -> Result<T> + Send,
    ) -> Result<(Backend, T)> {
        let (backend, prepared) = rayon::join(|| self.device.open(), prepare);
        Ok((backend?, prepared?))
    }
}

impl From<Device> for Hardware {
    fn from(device: Device) -> Self {
        Self { device }
    }
}
