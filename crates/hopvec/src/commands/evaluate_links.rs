use std::borrow::Cow;

use hopvec_core::{Attributes, Progress, Report, Result, options};
use hopvec_graph::{Graph, Split};
use hopvec_models::methods::Method;
use hopvec_tasks::evaluate::{self, LinkEvaluation, LinkOptions, LinkScoring};

use super::fit::{check_method, embed};

options! {
    /// The options of [`evaluate_links()`].
    pub struct EvaluateLinksOptions {
        /// Seeds the splits, and the method unless it has its own seed [default: the method's seed]
        seed: Option<u64>,
    }
    with {
        evaluation: LinkOptions,
    }
}

/// Splits the edges, trains `method` on the training edges, and scores the held-out ones. Features come
/// from [`Graph::set_features`], and are an error if `method` ignores them.
pub fn evaluate_links(
    graph: &Graph,
    method: &Method,
    options: &EvaluateLinksOptions,
    progress: &Progress,
) -> Result<(LinkEvaluation, Report)> {
    check_method(method, graph.into())?;
    let split_seed = options.seed.or(get_seed(method));
    let method = apply_default_seed(method, options.seed);
    evaluate::evaluate_links(graph, &method, split_seed, &options.evaluation, progress)
}

/// Trains `method` on `split.train` with `features`, and scores the held-out edges. `seed` applies
/// unless the method has its own.
pub fn evaluate_method_on_split(
    split: &Split,
    features: Option<&Attributes>,
    method: &Method,
    seed: Option<u64>,
    options: &LinkScoring,
    progress: &Progress,
) -> Result<(LinkEvaluation, Report)> {
    options.check()?;
    let mut graph = Cow::Borrowed(&split.train);
    let mut report = Report::default();
    if let Some(features) = features {
        method.check_features()?;
        report = graph.to_mut().set_features(features)?;
    }
    let trained = embed(&apply_default_seed(method, seed), &graph, progress)?;
    report.append(trained.report);
    let (evaluation, scoring_report) =
        evaluate::evaluate_split(&trained.embedding, split, options, progress)?;
    report.append(scoring_report);
    Ok((evaluation, report))
}

fn get_seed(method: &Method) -> Option<u64> {
    serde_json::json!(method)["seed"].as_u64()
}

fn apply_default_seed(method: &Method, seed: Option<u64>) -> Method {
    method.with_seed(get_seed(method).or(seed))
}
