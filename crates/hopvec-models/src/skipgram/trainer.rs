//! The entry points of training, and the choice of a parallelization strategy.

use hopvec_core::{Progress, Report, Result, random::Seed};
use rayon::prelude::*;

use super::corpus::Corpus;
use super::device::Backend;
use super::model::SkipGramModel;
use super::options::SkipGramOptions;
use super::schedule::{TrainingSchedule, TrainingSpan};
use super::{deterministic, hogwild, replicated};

/// How the CPU's workers share a model.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Strategy {
    Deterministic,
    Replicated { replica_count: usize },
    Hogwild,
}

impl Strategy {
    fn choose(schedule: &TrainingSchedule) -> Self {
        let worker_count = rayon::current_num_threads();
        if schedule.options.seed.is_some() {
            Self::Deterministic
        } else if replicated::is_faster_than_hogwild(schedule, worker_count) {
            Self::Replicated { replica_count: worker_count }
        } else {
            Self::Hogwild
        }
    }

    /// Returns an initialized model, with the scratch rows that this strategy needs.
    fn create_model(self, schedule: &TrainingSchedule) -> Result<SkipGramModel> {
        let scratch_row_count = match self {
            Self::Deterministic => deterministic::count_scratch_rows(schedule),
            Self::Replicated { replica_count } => replica_count * schedule.row_count,
            Self::Hogwild => 0,
        };
        let TrainingSchedule { corpus, options, row_count, .. } = *schedule;
        let mut model = SkipGramModel::zeros(
            corpus.node_count(),
            row_count,
            scratch_row_count,
            options.dimensions,
        )?;
        model.initialize_uniform(schedule.initialization_seed);
        Ok(model)
    }

    fn train_model(
        self,
        schedule: &TrainingSchedule,
        model: &mut SkipGramModel,
        progress: &Progress,
    ) -> Result<()> {
        let table = &mut model.table;
        match self {
            Self::Deterministic => deterministic::train_table(schedule, table, progress)?,
            Self::Replicated { replica_count } => {
                replicated::train_table(schedule, table, replica_count, progress)?
            }
            Self::Hogwild => hogwild::train_table(schedule, table, progress)?,
        }
        model.check_converged(schedule.options.learning_rate)
    }
}

/// Trains one model for each schedule. `unit` names the sequences in the progress display.
///
/// On the CPU the models train concurrently, so fewer workers contend for the rows of each.
#[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
pub fn train_models(
    backend: &Backend,
    schedules: &[TrainingSchedule],
    unit: &'static str,
    report: &mut Report,
    progress: &Progress,
) -> Result<Vec<SkipGramModel>> {
    let counts = schedules.iter().map(TrainingSchedule::total_sequence_count);
    progress.begin("training", counts.fold(0, u64::saturating_add), unit);
    match backend {
        Backend::Cpu => {
            // Allocation is sequential, so that each memory check sees the earlier models.
            let mut jobs = Vec::new();
            for schedule in schedules {
                let strategy = Strategy::choose(schedule);
                jobs.push((strategy, schedule, strategy.create_model(schedule)?));
            }
            let train = |(strategy, schedule, mut model): (Strategy, _, _)| {
                strategy.train_model(schedule, &mut model, progress).map(|()| model)
            };
            jobs.into_par_iter().map(train).collect()
        }
        #[cfg(feature = "gpu")]
        Backend::Gpu(gpu) => super::gpu::train_models(gpu, schedules, report, progress),
    }
}

/// [`train_models`] for one corpus, on the CPU.
pub fn train_on_cpu(
    corpus: &dyn Corpus,
    options: &SkipGramOptions,
    unit: &'static str,
    progress: &Progress,
) -> Result<SkipGramModel> {
    let schedules = [TrainingSchedule::new(corpus, options, progress)?];
    Ok(train_models(&Backend::Cpu, &schedules, unit, &mut Report::default(), progress)?.remove(0))
}

/// Continues training with one pass over `corpus`, at the learning rates of `span`.
/// It is deterministic on one worker.
pub fn train_span(
    model: &mut SkipGramModel,
    corpus: &dyn Corpus,
    options: &SkipGramOptions,
    span: TrainingSpan,
    seed: Seed,
    progress: &Progress,
) -> Result<()> {
    let options = SkipGramOptions { epochs: 1, ..options.clone() };
    let schedule = TrainingSchedule::for_span(corpus, &options, span, seed, progress)?;
    hogwild::train_table(&schedule, &mut model.table, progress)
}

#[cfg(test)]
mod tests {
    use hopvec_core::{Sequences, with_workers};
    use hopvec_linalg::dense::dot;

    use super::*;
    use crate::skipgram::corpus::StoredCorpus;

    #[test]
    fn replicas_match_the_similarities_of_one_worker() {
        let mut sequences = Sequences::default();
        for ring in 0..20_000 {
            sequences.push(&Vec::from_iter((0..60).map(|step| ring % 50 * 6 + step % 6)));
        }
        let progress = Progress::default();
        let options = SkipGramOptions { dimensions: 16, window: 3, ..Default::default() };
        let corpus = StoredCorpus::new(&sequences, 300, Seed::new(Some(1)));
        let compute_ring_similarity = |worker_count| {
            let expected = match worker_count {
                1 => Strategy::Hogwild,
                replica_count => Strategy::Replicated { replica_count },
            };
            let schedule = TrainingSchedule::new(&corpus, &options, &progress)?;
            assert_eq!(Strategy::choose(&schedule), expected);
            let vectors = train_on_cpu(&corpus, &options, "rings", &progress)?.into_vectors();
            let product = |node| dot(vectors.row(node), vectors.row(node ^ 1));
            Ok((0..300).map(product).sum::<f32>() / 300.0)
        };
        let [one, two, four] = [1, 2, 4]
            .map(|count| with_workers(Some(count), || compute_ring_similarity(count)).unwrap());
        assert!(
            one > 1.0 && (two / one - 1.0).abs() < 0.2 && (four / one - 1.0).abs() < 0.2,
            "{one} {two} {four}"
        );
    }
}
