//! The task of a comparison without labels.

use hopvec_core::{Error, Report, Result};
use hopvec_graph::Split;
use hopvec_models::{FitResult, methods::Method};

use super::results::{Diagnostics, MethodResult};
use super::task::{EvaluationTask, TaskContext, Trial, measure_duration};
use crate::evaluate::{
    Extra, LinkScoring, evaluate_baselines, evaluate_vectors, list_baseline_names,
};

pub struct LinkPredictionTask<'a>(TaskContext<'a>);

impl<'a> LinkPredictionTask<'a> {
    pub fn new(context: TaskContext<'a>, report: &mut Report) -> Result<Self> {
        let (split, split_report) = Self(context).generate_split(0)?;
        if context.options.search && split.val.edges.is_empty() {
            return Err(Error::option("search", "needs validation edges; increase `val`"));
        }
        report.append(split_report);
        Ok(Self(context))
    }

    /// Splits are regenerated for each use, so that only one is in memory.
    fn generate_split(&self, repeat: usize) -> Result<(Split, Report)> {
        let TaskContext { graph, options, seed, progress, .. } = self.0;
        Split::new(graph, &options.split, seed.child(repeat as u64), progress)
    }
}

impl EvaluationTask for LinkPredictionTask<'_> {
    const METRIC_NAMES: [&'static str; 2] = ["auc", "ap"];

    fn run_trials(&self, method: &Method) -> Result<Vec<Trial>> {
        let TaskContext { options, collect_diagnostics, progress, .. } = self.0;
        let scoring = LinkScoring::default();
        let run_trial = |repeat| {
            let (split, _) = self.generate_split(repeat)?;
            let (FitResult { embedding, losses, .. }, training_seconds) =
                measure_duration(|| method.fit(&split.train, progress))?;
            let extra =
                if collect_diagnostics && repeat == 0 { Extra::RocCurve } else { Extra::Nothing };
            let vectors = embedding.vectors();
            let metrics = evaluate_vectors(vectors, &split, &scoring, extra, progress)?;
            let embedding = Some(embedding);
            let diagnostics =
                metrics.roc_curve.map(|curve| Diagnostics { curve, losses, embedding });
            let test_scores = [metrics.test.auc, metrics.test.ap].into();
            Ok(Trial { test_scores, val_score: metrics.val_auc, training_seconds, diagnostics })
        };
        (0..options.repeats).map(run_trial).collect()
    }

    fn evaluate_baselines(&self) -> Result<Vec<MethodResult>> {
        let evaluate_split = |repeat| evaluate_baselines(&self.generate_split(repeat)?.0, 1);
        let splits = (0..self.0.options.repeats).map(evaluate_split).collect::<Result<Vec<_>>>()?;
        let summarize_baseline = |(index, name): (usize, _)| {
            let scores = splits.iter().map(|split| [split[index].auc, split[index].ap].into());
            MethodResult::from_scores(name, &Vec::from_iter(scores), "baseline")
        };
        Ok(list_baseline_names(self.0.graph)
            .into_iter()
            .enumerate()
            .map(summarize_baseline)
            .collect())
    }
}
