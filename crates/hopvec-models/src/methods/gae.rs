//! GAE and VGAE (Kipf and Welling 2016): graph convolutions trained to reconstruct the edges.

use hopvec_core::{Progress, Report, Result, options, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::DataMatrix;

use super::autoencoder::{AutoencoderConfig, AutoencoderState};
use crate::delta::GraphDelta;
use crate::estimator::{Dataset, Estimator, FitContext, FitResult, MethodInfo, UpdateContext};
use crate::nn::{Activation, check_hidden_widths, resolve_hidden_widths};
use crate::persist::persist;
use crate::postprocess::PostprocessOptions;
use crate::preprocess::{InputEncoder, Inputs};

options! {
    /// The options that GAE and VGAE share.
    pub struct AutoencoderOptions {
        /// The length of each vector
        #[arg(value_name = "N")]
        #[range(1..=16_384)]
        dimensions: usize = 16,
        /// The sizes of the hidden layers, such as 64,32; 0 for none [default: 32]
        #[arg(value_name = "SIZES", value_delimiter = ',')]
        #[range(0..=16_384)]
        hidden: Vec<usize>,
        /// Full-batch training steps
        #[arg(value_name = "N")]
        #[range(1..=100_000)]
        epochs: usize = 200,
        /// Adam's learning rate; it is warmed up, and decays to 0
        #[arg(value_name = "RATE")]
        #[range(1e-9..=1e9)]
        learning_rate: f64 = 0.01,
        /// The same seed gives the same result, on any number of workers
        seed: Option<u64>,
    }
    validate(|options: &Self| check_hidden_widths(&options.hidden))
}

pub struct FittedGae {
    encoder: InputEncoder,
    state: AutoencoderState,
}

persist!(FittedGae { encoder: "features", state: "" });

impl AutoencoderOptions {
    /// With a `delta`, starts from the parameters in `fitted`.
    fn train(
        &self,
        is_variational: bool,
        fitted: &mut FittedGae,
        graph: &Graph,
        delta: Option<&GraphDelta>,
        progress: &Progress,
    ) -> Result<FitResult> {
        let mut report = Report::default();
        let Inputs { values, first_id_column } =
            fitted.encoder.transform_balanced(graph, &mut report, |counts| counts);
        let config = AutoencoderConfig {
            hidden: resolve_hidden_widths(&self.hidden, &[32]),
            dimensions: self.dimensions,
            is_variational,
            first_id_column,
            heads: Activation::Linear,
            alpha: 0.0,
            epochs: self.epochs,
            learning_rate: self.learning_rate,
            seed: Seed::new(self.seed),
        };
        let (vectors, losses) =
            config.train(graph, &DataMatrix::new(&values), &mut fitted.state, delta, progress)?;
        Ok(FitResult { losses, ..FitResult::new(graph, vectors, report)? })
    }
}

macro_rules! define_autoencoder {
    ($options:ident, $doc:literal, is_variational: $is_variational:literal) => {
        options! {
            #[doc = $doc]
            pub struct $options {}
            with {
                network: AutoencoderOptions,
                finish: PostprocessOptions,
            }
        }

        impl Estimator for $options {
            type Fitted = FittedGae;

            const INFO: MethodInfo = MethodInfo::GNN;

            fn fit(&self, context: &FitContext) -> Result<(FitResult, Option<Self::Fitted>)> {
                let FitContext { data: Dataset { graph, .. }, progress, .. } = *context;
                let mut fitted =
                    FittedGae { encoder: InputEncoder::fit(graph), state: Default::default() };
                let result =
                    self.network.train($is_variational, &mut fitted, graph, None, progress)?;
                Ok((result, Some(fitted)))
            }

            fn update(
                &self,
                fitted: &mut Self::Fitted,
                context: &UpdateContext,
            ) -> Result<FitResult> {
                let UpdateContext { data, delta, progress } = *context;
                self.network.train($is_variational, fitted, data.graph, Some(delta), progress)
            }
        }
    };
}

define_autoencoder!(GaeOptions, "The options of GAE.", is_variational: false);
define_autoencoder!(VgaeOptions, "The options of VGAE.", is_variational: true);
