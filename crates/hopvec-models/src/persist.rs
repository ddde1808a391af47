//! Conversion between fitted structs and the keyed parameters of a saved model.
//!
//! The keys are part of the saved format: changing one needs a new format version and a migration.

use std::sync::Arc;

use hopvec_core::{Error, Matrix, NodeId, Result, StateDict};
use hopvec_linalg::pca::Pca;

pub trait Persist: Sized {
    fn save(&self, state: &mut StateDict, key: &str);

    fn load(state: &StateDict, key: &str) -> Result<Self>;
}

/// Implements [`Persist`] from each field's key, which is relative to the struct's own.
macro_rules! persist {
    ($type:ty { $($field:ident: $key:literal),* $(,)? }) => {
        impl $crate::persist::Persist for $type {
            fn save(&self, state: &mut hopvec_core::StateDict, key: &str) {
                $($crate::persist::Persist::save(&self.$field, state, &$crate::persist::join_keys(key, $key));)*
            }

            fn load(state: &hopvec_core::StateDict, key: &str) -> hopvec_core::Result<Self> {
                use $crate::persist::{Persist, join_keys};
                Ok(Self { $($field: Persist::load(state, &join_keys(key, $key))?),* })
            }
        }
    };
}
pub(crate) use persist;

persist!(Pca { mean: "mean", components: "directions" });

pub fn join_keys(parent: &str, child: &str) -> String {
    format!("{parent}.{child}").trim_matches('.').into()
}

pub fn invalid_parameter(name: &str) -> Error {
    Error::data(format!(
        "the saved parameter {name:?} is missing or has the wrong shape; train the model again"
    ))
}

/// For large matrices, which are shared with the saved model and not copied.
impl Persist for Arc<Matrix> {
    fn save(&self, state: &mut StateDict, key: &str) {
        state.matrices.insert(key.into(), self.clone());
    }

    fn load(state: &StateDict, key: &str) -> Result<Self> {
        state.matrices.get(key).cloned().ok_or_else(|| invalid_parameter(key))
    }
}

impl Persist for Matrix {
    fn save(&self, state: &mut StateDict, key: &str) {
        Arc::new(self.clone()).save(state, key);
    }

    fn load(state: &StateDict, key: &str) -> Result<Self> {
        Persist::load(state, key).map(Arc::unwrap_or_clone)
    }
}

/// The parameters of a network, under the keys 0, 1, 2 and so on.
impl Persist for Vec<Arc<Matrix>> {
    fn save(&self, state: &mut StateDict, key: &str) {
        (0..).zip(self).for_each(|(index, matrix)| matrix.save(state, &format!("{key}.{index}")));
    }

    fn load(state: &StateDict, key: &str) -> Result<Self> {
        Ok((0..).map_while(|index| Persist::load(state, &format!("{key}.{index}")).ok()).collect())
    }
}

impl Persist for Vec<f64> {
    fn save(&self, state: &mut StateDict, key: &str) {
        state.numbers.insert(key.into(), self.clone());
    }

    fn load(state: &StateDict, key: &str) -> Result<Self> {
        state.numbers.get(key).cloned().ok_or_else(|| invalid_parameter(key))
    }
}

impl Persist for Vec<NodeId> {
    fn save(&self, state: &mut StateDict, key: &str) {
        Vec::from_iter(self.iter().copied().map(f64::from)).save(state, key);
    }

    fn load(state: &StateDict, key: &str) -> Result<Self> {
        Ok(Vec::<f64>::load(state, key)?.into_iter().map(|id| id as NodeId).collect())
    }
}

impl Persist for f64 {
    fn save(&self, state: &mut StateDict, key: &str) {
        vec![*self].save(state, key);
    }

    fn load(state: &StateDict, key: &str) -> Result<Self> {
        Vec::<f64>::load(state, key)?.pop().ok_or_else(|| invalid_parameter(key))
    }
}

impl Persist for bool {
    fn save(&self, state: &mut StateDict, key: &str) {
        f64::from(*self).save(state, key);
    }

    fn load(state: &StateDict, key: &str) -> Result<Self> {
        Ok(f64::load(state, key)? != 0.0)
    }
}

impl<T: Persist> Persist for Option<T> {
    fn save(&self, state: &mut StateDict, key: &str) {
        self.iter().for_each(|value| value.save(state, key));
    }

    fn load(state: &StateDict, key: &str) -> Result<Self> {
        Ok(T::load(state, key).ok())
    }
}
