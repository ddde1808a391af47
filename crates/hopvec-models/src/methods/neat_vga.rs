//! NEAT-VGA (Chen et al. 2022): a variational graph autoencoder that encodes the vectors of MHRWAE,
//! and reconstructs both them and the edges.

use hopvec_core::{
    Error, Matrix, Progress, Report, Result, choices, memory::check_available, options,
    random::Seed,
};
use hopvec_graph::Graph;
use hopvec_linalg::{AlignedMatrix, DataMatrix, dense::normalize_l2, pca};

use super::autoencoder::{AutoencoderConfig, AutoencoderState};
use super::mhrwae::{AttributeWalkOptions, FittedMhrwae, MhrwaeOptions};
use crate::delta::GraphDelta;
use crate::estimator::{Estimator, FitContext, FitResult, MethodInfo, UpdateContext};
use crate::nn::{Activation, Losses, check_hidden_widths, resolve_hidden_widths};
use crate::persist::{invalid_parameter, persist};
use crate::postprocess::PostprocessOptions;
use crate::preprocess::FeatureScaler;

choices! {
    pub enum Heads {
        Linear,
        /// As published. No pair can then score below 1/2, and sigma cannot fall below 1
        Relu,
    }
}

options! {
    /// The options of NEAT-VGA.
    pub struct NeatVgaOptions {
        /// The length of each vector
        #[arg(value_name = "N")]
        #[range(1..=16_384)]
        dimensions: usize = 64,
        /// The sizes of the encoder's shared layers; 0 for none [default: 128,128]
        #[arg(value_name = "SIZES", value_delimiter = ',')]
        #[range(0..=16_384)]
        hidden: Vec<usize>,
        /// The weight of the attribute loss, against 1 - alpha for the edges; 0 drops its decoder
        #[range(0.0..=1.0)]
        alpha: f64 = 0.5,
        /// The activation of mu, log sigma and the attribute decoder: linear or relu
        #[arg(value_enum)]
        heads: Heads = Heads::Linear,
        /// Full-batch training steps of the autoencoder
        #[arg(value_name = "N")]
        #[range(1..=100_000)]
        epochs: usize = 400,
        /// Adam's learning rate; it is warmed up, and decays to 0
        #[arg(value_name = "RATE")]
        #[range(1e-9..=1e9)]
        learning_rate: f64 = 0.01,
        /// Encode the features themselves, as a dense matrix, and not the vectors of MHRWAE
        no_mhrwae: bool,
        /// The dimensions of MHRWAE
        #[arg(value_name = "N")]
        #[range(1..=16_384)]
        mhrwae_dimensions: usize = MhrwaeOptions::default().dimensions,
        /// The epochs of MHRWAE
        #[arg(value_name = "N")]
        #[range(1..=100_000)]
        mhrwae_epochs: usize = MhrwaeOptions::default().epochs,
        /// The learning rate of MHRWAE
        #[arg(value_name = "RATE")]
        #[range(1e-9..=1e9)]
        mhrwae_learning_rate: f64 = MhrwaeOptions::default().learning_rate,
        /// The same seed gives the same result, on any number of workers
        seed: Option<u64>,
    }
    with {
        walks: AttributeWalkOptions,
        finish: PostprocessOptions,
    }
    validate(|options: &Self| check_hidden_widths(&options.hidden))
}

pub struct FittedNeatVga {
    /// `None` with `no_mhrwae`.
    mhrwae: Option<FittedMhrwae>,
    scaler: Option<FeatureScaler>,
    input_mean: Matrix,
    state: AutoencoderState,
}

persist!(FittedNeatVga { mhrwae: "", scaler: "features", input_mean: "neat.mean", state: "" });

impl Estimator for NeatVgaOptions {
    type Fitted = FittedNeatVga;

    const INFO: MethodInfo = MethodInfo::GNN;

    fn fit(&self, context: &FitContext) -> Result<(FitResult, Option<Self::Fitted>)> {
        let FitContext { data, progress, .. } = *context;
        let (mut inputs, report, mhrwae, scaler) = if self.no_mhrwae {
            let scaler = FeatureScaler::fit(data.graph);
            let (inputs, report) = densify_features(data.graph, scaler.as_ref())?;
            (inputs, report, None, scaler)
        } else {
            let (result, mhrwae) = self.to_mhrwae().fit(context).map_err(rename_learning_rate)?;
            (AlignedMatrix::from_matrix(result.embedding.vectors()), result.report, mhrwae, None)
        };
        let input_mean = pca::center(&mut inputs);
        let mut state = AutoencoderState::default();
        let (vectors, losses) = self.train(data.graph, inputs, &mut state, None, progress)?;
        let result = FitResult { losses, ..FitResult::new(data.graph, vectors, report)? };
        Ok((result, Some(FittedNeatVga { mhrwae, scaler, input_mean, state })))
    }

    fn update(&self, fitted: &mut Self::Fitted, context: &UpdateContext) -> Result<FitResult> {
        let UpdateContext { data, delta, progress } = *context;
        let mut inputs = if self.no_mhrwae {
            densify_features(data.graph, fitted.scaler.as_ref())?.0
        } else {
            let mhrwae = fitted.mhrwae.as_mut().ok_or_else(|| invalid_parameter("MHRWAE"))?;
            let result = self.to_mhrwae().update(mhrwae, context).map_err(rename_learning_rate)?;
            AlignedMatrix::from_matrix(result.embedding.vectors())
        };
        pca::subtract_mean(&mut inputs, &fitted.input_mean);
        let (vectors, losses) =
            self.train(data.graph, inputs, &mut fitted.state, Some(delta), progress)?;
        Ok(FitResult { losses, ..FitResult::new(data.graph, vectors, Report::default())? })
    }
}

impl NeatVgaOptions {
    fn to_mhrwae(&self) -> MhrwaeOptions {
        MhrwaeOptions {
            dimensions: self.mhrwae_dimensions,
            epochs: self.mhrwae_epochs,
            learning_rate: self.mhrwae_learning_rate,
            seed: self.seed,
            walks: self.walks.clone(),
            finish: PostprocessOptions::default(),
        }
    }

    /// `inputs` are centered.
    fn train(
        &self,
        graph: &Graph,
        mut inputs: AlignedMatrix,
        state: &mut AutoencoderState,
        delta: Option<&GraphDelta>,
        progress: &Progress,
    ) -> Result<(Matrix, Losses)> {
        inputs.for_each_row(|_, row| normalize_l2(row));
        let config = AutoencoderConfig {
            hidden: resolve_hidden_widths(&self.hidden, &[128, 128]),
            dimensions: self.dimensions,
            is_variational: true,
            first_id_column: None,
            heads: if self.heads == Heads::Relu { Activation::Relu } else { Activation::Linear },
            alpha: self.alpha,
            epochs: self.epochs,
            learning_rate: self.learning_rate,
            seed: Seed::new(self.seed),
        };
        config.train(graph, &DataMatrix::Dense(inputs), state, delta, progress)
    }
}

fn densify_features(
    graph: &Graph,
    scaler: Option<&FeatureScaler>,
) -> Result<(AlignedMatrix, Report)> {
    let mut report = Report::default();
    let Some(features) = scaler.and_then(|scaler| scaler.transform(graph, &mut report)) else {
        return Err(Error::option("no_mhrwae", "needs `features` that are not constant"));
    };
    let values = &features.values;
    check_available((16 * values.row_count() * values.column_count()) as u64, "omit `no_mhrwae`")?;
    Ok((AlignedMatrix::from_sparse(values), report))
}

fn rename_learning_rate(error: Error) -> Error {
    let Error::Diverged { learning_rate } = error else { return error };
    Error::data(format!(
        "MHRWAE diverged at a learning rate of {learning_rate}; lower `mhrwae_learning_rate`"
    ))
}
