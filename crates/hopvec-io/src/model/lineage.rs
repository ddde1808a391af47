//! The history of a model, which keeps a stale copy from replacing a newer one.

use std::path::{Path, PathBuf};

use hopvec_core::random::Seed;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Lineage {
    /// A random ID for the training, and one for each update since.
    ids: Vec<u64>,
    /// The canonical directory that the model was loaded from.
    #[serde(skip)]
    pub(super) source: Option<PathBuf>,
}

/// The lineage of a newly trained model.
impl Default for Lineage {
    fn default() -> Self {
        Self::from_root(Seed::new(None).bits())
    }
}

/// Models with equal contents are equal, whatever their histories.
impl PartialEq for Lineage {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Lineage {
    pub(super) fn from_root(id: u64) -> Self {
        Self { ids: vec![id], source: None }
    }

    pub fn with_update(&self) -> Self {
        Self { ids: [&self.ids[..], &Self::default().ids].concat(), source: self.source.clone() }
    }

    /// Returns whether `saved`, which is in `directory`, succeeds this model or an earlier state of it.
    pub(super) fn is_superseded_by(&self, saved: &Self, directory: &Path) -> bool {
        let is_source = self.source.is_some() && self.source == directory.canonicalize().ok();
        (is_source || self.ids.first() == saved.ids.first()) && !self.ids.starts_with(&saved.ids)
    }
}
