//! How a graph was read, so that an update can read its input in the same way.

use hopvec_core::{imputation::FillValues, options::OptionValues};
use serde::{Deserialize, Serialize};

use crate::{EdgeOptions, LogDigest};

/// The field names are keys of a saved model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GraphOrigin {
    pub edge_options: EdgeOptions,
    /// Whether the weights of repeated edges were summed.
    pub has_summed_weights: bool,
    pub layout: InputLayout,
    /// The options of the most recent log, without those at their defaults.
    pub log_options: OptionValues,
    /// The logs whose events the edges count.
    pub logs: Vec<LogDigest>,
    /// `None` if the features did not come from a wide table.
    pub fill_values: Option<FillValues>,
}

/// The options that described the layout of a file, and the file that they applied to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct InputLayout {
    pub options: OptionValues,
    pub suffix: String,
    pub width: usize,
    pub header: Option<Vec<String>>,
}
