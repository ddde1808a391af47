//! Dispatch from a method's name to its estimator, and the steps that all methods share.

use hopvec_core::{Embedding, Progress, Result, StateDict};
use serde::{Deserialize, Serialize};

use crate::estimator::{Dataset, Estimator, FitContext, FitResult, UpdateContext};
use crate::persist::Persist;
use crate::postprocess::{Smoother, clear_uninformed_nodes};

const SMOOTHER_KEY: &str = "finish";

/// Defines `Method`. An entry may also name a function that returns the method's embedding.
macro_rules! register_methods {
    ($(
        #[doc = $doc:literal]
        $name:literal => $variant:ident($module:ident::$options:ident $(, $function:ident)?),
    )*) => {
        use hopvec_core::options::{OptionSchema, Options};
        use hopvec_core::{Embedding, Error, Progress, Result, StateDict};
        use hopvec_graph::Graph;

        use crate::estimator::{Dataset, Estimator, FeatureUse, FitResult, MethodInfo, UpdateContext};

        $(
            pub use $module::$options;

            $(
                #[doc = $doc]
                pub fn $function(graph: &Graph, options: &$options, progress: &Progress) -> Result<Embedding> {
                    Ok(Method::$variant(options.clone()).fit(graph, progress)?.embedding)
                }
            )?
        )*

        /// A method with its options.
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "clap", derive(clap::Subcommand))]
        #[serde(tag = "method")]
        #[non_exhaustive]
        pub enum Method {
            $(
                #[doc = $doc]
                #[cfg_attr(feature = "clap", command(name = $name))]
                #[serde(rename = $name)]
                $variant($options),
            )*
        }

        impl Method {
            /// Every method, with its default options.
            pub fn all() -> Vec<Self> {
                vec![$(Self::$variant(Default::default()),)*]
            }

            /// The method with its default options.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::all().into_iter().find(|method| method.name() == name)
            }

            pub fn name(&self) -> &'static str {
                match self { $(Self::$variant(_) => $name,)* }
            }

            pub fn info(&self) -> MethodInfo {
                match self { $(Self::$variant(_) => $options::INFO,)* }
            }

            pub fn schema(&self) -> Vec<OptionSchema> {
                match self { $(Self::$variant(_) => $options::schema(),)* }
            }

            /// Whether it has the option `device`.
            pub fn supports_gpu(&self) -> bool {
                self.schema().iter().any(|option| option.name == "device")
            }

            pub fn with_seed(&self, seed: Option<u64>) -> Self {
                self.with_option("seed", seed.into())
            }

            fn with_option(&self, name: &str, value: serde_json::Value) -> Self {
                let mut options = serde_json::json!(self);
                options[name] = value;
                // Only options that `check` rejects, such as NaN, fail the round trip.
                serde_json::from_value(options).unwrap_or_else(|_| self.clone())
            }

            pub fn check(&self) -> Result<()> {
                hopvec_linalg::simd::resolve_level()?;
                match self { $(Self::$variant(options) => options.check(),)* }
            }

            /// Fails if the method ignores features.
            pub fn check_features(&self) -> Result<()> {
                let uses_features = |method: &Self| method.info().features != FeatureUse::Ignored;
                if uses_features(self) {
                    return Ok(());
                }
                let others = Self::all().into_iter().filter(|other| uses_features(other) && !other.info().is_supervised);
                let names = Vec::from_iter(others.map(|other| other.name())).join(", ");
                Err(Error::option("features", format!("are not used by {}; omit them, or use one of {names}", self.name())))
            }

            /// Trains an unsupervised method.
            pub fn fit(&self, graph: &Graph, progress: &Progress) -> Result<FitResult> {
                self.fit_dataset(graph.into(), None, progress)
            }

            /// Trains any method, and saves the learned parameters in `state`, if it is given.
            pub fn fit_dataset(&self, data: Dataset, state: Option<&mut StateDict>, progress: &Progress) -> Result<FitResult> {
                self.check()?;
                match self { $(Self::$variant(options) => registry::fit(options, data, state, progress),)* }
            }

            /// Embeds an edited graph in the vector space of `state`, and replaces the changed parameters.
            pub fn update(&self, state: &mut StateDict, context: &UpdateContext) -> Result<FitResult> {
                // An update runs on the processor, wherever the model was trained.
                let method = self.with_option("device", "cpu".into());
                method.check()?;
                match &method { $(Self::$variant(options) => registry::update(options, state, context),)* }
            }
        }
    };
}
pub(super) use register_methods;

/// The options of postprocessing, which are read from any method's options by name.
#[derive(Default, Deserialize)]
#[serde(default)]
struct SmoothingPlan {
    smooth: bool,
    dimensions: usize,
}

impl SmoothingPlan {
    /// Fails before training if smoothing would not fit in memory.
    fn new(options: &impl Serialize, data: Dataset) -> Result<Self> {
        let plan = Self::deserialize(serde_json::json!(options)).unwrap_or_default();
        if plan.smooth {
            Smoother::check_memory(data.graph, plan.dimensions)?;
        }
        Ok(plan)
    }
}

pub fn fit<E: Estimator + Serialize>(
    estimator: &E,
    data: Dataset,
    state: Option<&mut StateDict>,
    progress: &Progress,
) -> Result<FitResult> {
    let plan = SmoothingPlan::new(estimator, data)?;
    let (mut result, fitted) =
        estimator.fit(&FitContext { data, keep_state: state.is_some(), progress })?;
    let mut smoother = None;
    if plan.smooth {
        let graph = data.graph.undirected();
        let vectors = result.embedding.into_vectors();
        let (fitted, rows) = Smoother::fit_transform(vectors, &graph, plan.dimensions, progress)?;
        result.embedding = Embedding::new(graph.names().clone(), rows.into_matrix())?;
        smoother = Some(fitted);
    }
    result.embedding = clear_uninformed_nodes(result.embedding, data.graph, E::INFO.features)?;
    if let Some(state) = state {
        fitted.save(state, "");
        smoother.save(state, SMOOTHER_KEY);
    }
    Ok(result)
}

pub fn update<E: Estimator + Serialize>(
    estimator: &E,
    state: &mut StateDict,
    context: &UpdateContext,
) -> Result<FitResult> {
    let UpdateContext { data, progress, .. } = *context;
    let plan = SmoothingPlan::new(estimator, data)?;
    let mut fitted = E::Fitted::load(state, "")?;
    let mut result = estimator.update(&mut fitted, context)?;
    if plan.smooth {
        let graph = data.graph.undirected();
        let vectors = result.embedding.into_vectors();
        let rows = Smoother::load(state, SMOOTHER_KEY)?.transform(vectors, &graph, progress)?;
        result.embedding = Embedding::new(graph.names().clone(), rows.into_matrix())?;
    }
    result.embedding = clear_uninformed_nodes(result.embedding, data.graph, E::INFO.features)?;
    fitted.save(state, "");
    Ok(result)
}
