use std::{collections::BTreeMap, sync::Arc};

use crate::Matrix;

/// A fitted model's parameters by key, as they are stored in a saved model.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StateDict {
    pub matrices: BTreeMap<String, Arc<Matrix>>,
    pub numbers: BTreeMap<String, Vec<f64>>,
}
