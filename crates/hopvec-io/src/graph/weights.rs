//! Edge weights in text formats.

use hopvec_core::{Error, Result};

pub fn parse_weight(text: &str) -> Result<f64> {
    let text = text.trim();
    text.parse().map_err(|_| invalid_weight_error(format_args!("{text:?} is not a number")))
}

pub fn invalid_weight_error(problem: impl std::fmt::Display) -> Error {
    Error::data(format!(
        "the weight {problem}; correct it, or ignore the weights with `unweighted=true`"
    ))
}
