//! node2vec (Grover and Leskovec 2016): skip-gram on second-order random walks.

use hopvec_core::{Error, Report, Result, options, random::Seed};
use hopvec_graph::{Bias, WalkOptions, Walker};

use crate::estimator::{Estimator, FitContext, FitResult, MethodInfo, UpdateContext};
use crate::persist::persist;
use crate::postprocess::PostprocessOptions;
use crate::preprocess::DirectionRule;
use crate::skipgram::{
    ContextWindow, Hardware, SkipGramModel, SkipGramOptions, SkipGramState, TrainingSchedule,
    train_models,
};

options! {
    /// The options of node2vec.
    pub struct Node2VecOptions {}
    with {
        bias: Bias,
        walks: WalkOptions,
        skipgram: SkipGramOptions,
        hardware: Hardware,
        finish: PostprocessOptions,
    }
    validate(Self::validate)
}

impl Node2VecOptions {
    fn validate(&self) -> Result<()> {
        if self.walks.walk_length == 1 {
            return Err(Error::option("walk_length", "must be at least 2 to form a pair, not 1"));
        }
        self.hardware.check_limits(self.skipgram.dimensions, &self.bias)
    }
}

pub struct FittedNode2Vec {
    direction: DirectionRule,
    skipgram: SkipGramState,
}

persist!(FittedNode2Vec { direction: "direction", skipgram: "skipgram" });

impl Estimator for Node2VecOptions {
    type Fitted = FittedNode2Vec;

    const INFO: MethodInfo = MethodInfo::STRUCTURAL;

    fn fit(&self, context: &FitContext) -> Result<(FitResult, Option<Self::Fitted>)> {
        let FitContext { data, keep_state, progress } = *context;
        let mut report = Report::default();
        let direction = DirectionRule::fit(data.graph, &mut report);
        let graph = direction.apply(data.graph);
        let walker = Walker::new(&graph, &self.walks, &self.bias, Seed::new(self.skipgram.seed))?;
        let (backend, schedule) = self
            .hardware
            .open_concurrently(|| TrainingSchedule::new(&walker, &self.skipgram, progress))?;
        let model = train_models(&backend, &[schedule], "walks", &mut report, progress)?.remove(0);
        drop(walker);
        let fitted = keep_state.then(|| FittedNode2Vec { direction, skipgram: model.to_state() });
        Ok((FitResult::new(data.graph, model.into_vectors(), report)?, fitted))
    }

    fn update(&self, fitted: &mut Self::Fitted, context: &UpdateContext) -> Result<FitResult> {
        let UpdateContext { data, delta, progress } = *context;
        let mut model = SkipGramModel::from_state(&fitted.skipgram, delta, 0);
        let window = ContextWindow {
            bias: &self.bias,
            window: self.skipgram.window,
            is_forward_only: false,
        };
        let seed = Seed::new(self.skipgram.seed);
        let graph = fitted.direction.apply(data.graph);
        model.update_changed_nodes(&graph, delta, &window, &self.skipgram, seed, progress)?;
        fitted.skipgram = model.to_state();
        FitResult::new(data.graph, model.into_vectors(), Report::default())
    }
}
