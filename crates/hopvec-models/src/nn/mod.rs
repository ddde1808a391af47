//! Neural network components: layers with explicit backward passes, dropout and Adam.
//!
//! As in `hopvec_linalg`, results do not depend on the number of workers.

mod adam;
pub mod cross_entropy;
mod dropout;
#[cfg(test)]
pub mod finite_differences;
mod layer;
mod losses;
mod network;
mod parameter;
mod residual;

pub use adam::Adam;
pub use dropout::{Dropout, InputDropout};
pub use layer::Activation;
pub use losses::Losses;
pub use network::{
    Network, NetworkState, check_hidden_widths, copy_parameters, load_parameters,
    resolve_hidden_widths,
};
pub use parameter::Parameter;
pub use residual::ResidualNetwork;
