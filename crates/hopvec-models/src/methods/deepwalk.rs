//! DeepWalk (Perozzi, Al-Rfou and Skiena 2014): skip-gram on walks that follow edges by weight.

use hopvec_core::{Result, options};
use hopvec_graph::{Bias, WalkOptions};

use super::node2vec::{FittedNode2Vec, Node2VecOptions};
use crate::estimator::{Estimator, FitContext, FitResult, MethodInfo, UpdateContext};
use crate::postprocess::PostprocessOptions;
use crate::skipgram::{Hardware, SkipGramOptions};

options! {
    /// The options of DeepWalk.
    pub struct DeepWalkOptions {}
    with {
        walks: WalkOptions,
        skipgram: SkipGramOptions,
        hardware: Hardware,
        finish: PostprocessOptions,
    }
    validate(|options: &Self| options.to_node2vec().check())
}

impl DeepWalkOptions {
    pub(crate) fn to_node2vec(&self) -> Node2VecOptions {
        let Self { walks, skipgram, hardware, finish } = self.clone();
        Node2VecOptions { bias: Bias::default(), walks, skipgram, hardware, finish }
    }
}

impl Estimator for DeepWalkOptions {
    type Fitted = FittedNode2Vec;

    const INFO: MethodInfo = MethodInfo::STRUCTURAL;

    fn fit(&self, context: &FitContext) -> Result<(FitResult, Option<Self::Fitted>)> {
        self.to_node2vec().fit(context)
    }

    fn update(&self, fitted: &mut Self::Fitted, context: &UpdateContext) -> Result<FitResult> {
        self.to_node2vec().update(fitted, context)
    }
}
