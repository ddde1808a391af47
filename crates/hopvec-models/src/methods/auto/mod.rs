//! The recommended recipe. Its vectors have three parts:
//!
//! - the *structure*: `propagate`, or else smoothed DeepWalk;
//! - the *features*, propagated over the graph if they are homophilous, and otherwise concatenated;
//! - the *degree*, in the last column, since normalized rows lose it.

mod fusion;
mod walks;

use hopvec_core::{Report, Result, options, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::AlignedMatrix;

use super::propagate::{FittedPropagate, PropagateOptions};
use crate::estimator::{Estimator, FeatureUse, FitContext, FitResult, MethodInfo, UpdateContext};
use crate::persist::{invalid_parameter, persist};
use crate::postprocess::{PostprocessOptions, Smoother};
use crate::preprocess::{FeatureReducer, FeatureScaler, estimate_homophily_z_score};
use crate::skipgram::{Device, Hardware};
use fusion::{ConcatenatedFeatures, PropagatedFeatures};
use walks::SmoothedWalks;

const MIN_HOMOPHILY_Z_SCORE: f64 = 6.0;
/// The factor of `ln(1 + degree)`, chosen on validation splits.
const DEGREE_WEIGHT: f32 = 0.07;

options! {
    /// The options of `auto`.
    pub struct AutoOptions {
        /// The length of each vector
        #[arg(value_name = "N")]
        #[range(1..=2048)]
        dimensions: usize = 128,
        /// Use DeepWalk, with this many walks from each node, in place of propagation
        #[arg(value_name = "N")]
        #[range(1..=1_000_000)]
        num_walks: Option<usize>,
        /// The same seed gives the same result, on any number of workers
        seed: Option<u64>,
    }
    with {
        hardware: Hardware,
        finish: PostprocessOptions,
    }
    validate(|options: &Self| walks::to_deepwalk(options, 1).check())
}

pub struct FittedAuto {
    /// One of these two gives the structure. Format version 1 has walks.
    propagation: Option<FittedPropagate>,
    walks: Option<SmoothedWalks>,
    scaler: Option<FeatureScaler>,
    is_homophilous: bool,
    propagated: Option<PropagatedFeatures>,
    concatenated: Option<ConcatenatedFeatures>,
}

persist!(FittedAuto {
    propagation: "",
    walks: "",
    scaler: "features",
    is_homophilous: "auto.is_mixed",
    propagated: "",
    concatenated: "",
});

impl Estimator for AutoOptions {
    type Fitted = FittedAuto;

    const INFO: MethodInfo =
        MethodInfo { features: FeatureUse::Optional, ..MethodInfo::STRUCTURAL };

    fn fit(&self, context: &FitContext) -> Result<(FitResult, Option<Self::Fitted>)> {
        let FitContext { data, progress, .. } = *context;
        let graph = &*data.graph.undirected();
        self.check_memory(graph)?;
        let seed = Seed::new(self.seed);
        let mut report = Report::default();
        let scaler = FeatureScaler::fit(graph);
        let features = scaler.as_ref().and_then(|scaler| scaler.transform(graph, &mut report));
        let z_score = features
            .as_ref()
            .map_or(0.0, |features| estimate_homophily_z_score(graph, &features.values));
        let is_homophilous = z_score > MIN_HOMOPHILY_Z_SCORE;

        let (mut walks, mut propagation) = (None, None);
        let mut rows;
        if self.num_walks.is_some() || self.hardware.device != Device::Cpu {
            (rows, walks) =
                SmoothedWalks::fit_rows(self, graph, is_homophilous, context, &mut report)?;
        } else {
            let options = PropagateOptions {
                dimensions: self.dimensions,
                seed: self.seed,
                ..Default::default()
            };
            (rows, propagation) =
                options.fit_rows(graph, self.non_degree_dimensions(), context, &mut report)?;
        }

        let (mut propagated, mut concatenated) = (None, None);
        if let Some(features) = features.as_ref().filter(|_| !is_homophilous) {
            let rank = self.dimensions.max(128) / 2;
            let reduced = FeatureReducer::fit_transform(features, rank, None, seed, progress)?;
            let fusion = ConcatenatedFeatures::fit_transform(reduced, &mut rows)?;
            report.add_line(format!(
                "feature homophily z-score {z_score:.1} is below {MIN_HOMOPHILY_Z_SCORE}; features concatenated without propagation ({} of {} dimensions)",
                fusion.dimensions(),
                self.dimensions
            ));
            concatenated = Some(fusion);
        } else if let Some(features) = &features {
            report.add_line(format!(
                "feature homophily z-score {z_score:.1} is above {MIN_HOMOPHILY_Z_SCORE}; features propagated and combined with the structure by PCA"
            ));
            let rank = 2 * self.dimensions.max(64);
            let reduced =
                FeatureReducer::fit_transform(features, rank, Some(graph), seed, progress)?;
            propagated =
                Some(PropagatedFeatures::fit_transform(reduced, &mut rows, graph, progress)?);
        }
        let fitted = context.keep_state.then_some(FittedAuto {
            propagation,
            walks,
            scaler,
            is_homophilous,
            propagated,
            concatenated,
        });
        Ok((self.append_degrees(rows, graph, report)?, fitted))
    }

    fn update(&self, fitted: &mut Self::Fitted, context: &UpdateContext) -> Result<FitResult> {
        let UpdateContext { data, delta, progress } = *context;
        let graph = &*data.graph.undirected();
        self.check_memory(graph)?;
        let mut rows = match (&mut fitted.propagation, &mut fitted.walks) {
            (Some(propagation), _) => propagation.update_rows(graph, context)?,
            (_, Some(walks)) => walks.update_rows(self, graph, context)?,
            _ => return Err(invalid_parameter("structure")),
        };
        let mut report = Report::default();
        let features =
            fitted.scaler.as_ref().and_then(|scaler| scaler.transform(graph, &mut report));
        match (features, fitted.is_homophilous, &mut fitted.propagated, &fitted.concatenated) {
            (None, _, None, None) => {}
            (Some(features), true, Some(fusion), _) => {
                fusion.transform(&features, &mut rows, graph, delta.old_graph, progress)?
            }
            (Some(features), false, _, Some(fusion)) => fusion.transform(&features, &mut rows),
            _ => return Err(invalid_parameter("features")),
        }
        self.append_degrees(rows, graph, report)
    }
}

impl AutoOptions {
    /// The columns before the degree, which gets none below 16 dimensions.
    fn non_degree_dimensions(&self) -> usize {
        self.dimensions - usize::from(self.dimensions >= 16)
    }

    fn check_memory(&self, graph: &Graph) -> Result<()> {
        // Propagated features add twice as many columns.
        graph.features().map_or(Ok(()), |_| Smoother::check_memory(graph, 3 * self.dimensions))
    }

    fn append_degrees(
        &self,
        mut rows: AlignedMatrix,
        graph: &Graph,
        report: Report,
    ) -> Result<FitResult> {
        if self.non_degree_dimensions() < self.dimensions {
            rows = rows.with_appended_column(|node| {
                let self_loop_count = usize::from(graph.arcs().find_entry(node, node).is_some());
                DEGREE_WEIGHT * ((graph.neighbors(node).len() - self_loop_count) as f32).ln_1p()
            });
        }
        FitResult::new(graph, rows.into_matrix(), report)
    }
}
