//! The outputs of training or an update: a model directory, and vectors or predictions.

use std::path::Path;

use hopvec::json::flatten_summary_scores;
use hopvec::{
    Error, Losses, Method, Model, Names, Progress, Result, TrainingSummary, VectorWriter,
};
use hopvec_io::{ModelDirectory, PendingSave};

use crate::job::Job;
use crate::predictions::{PredictionFormat, PredictionWriter};

/// Writes the predictions of a supervised method, or the vectors of any other.
pub enum ResultWriter {
    Vectors(Box<VectorWriter>),
    Predictions(Box<PredictionWriter>),
}

impl ResultWriter {
    pub fn create(method: &Method, path: Option<&Path>, format: &PredictionFormat) -> Result<Self> {
        Ok(match method.info().is_supervised {
            true => Self::Predictions(PredictionWriter::create(path, format)?.into()),
            false if *format != PredictionFormat::default() => {
                return Err(Error::Usage(
                    "`probabilities` and `positive_label` need a model that predicts labels".into(),
                ));
            }
            false => Self::Vectors(VectorWriter::create(path)?.into()),
        })
    }

    /// Fails if the format cannot hold one of `names`.
    pub fn check_names(&self, names: &Names) -> Result<()> {
        match self {
            Self::Vectors(writer) => writer.check_names(names),
            Self::Predictions(_) => Ok(()),
        }
    }

    fn write(self, job: &mut Job, model: &Model, summary: &TrainingSummary) -> Result<()> {
        match (self, model.labels().zip(summary.predictions.as_ref())) {
            (Self::Vectors(writer), _) => {
                job.write(|progress| writer.write(model.embedding(), progress))
            }
            (Self::Predictions(table), Some((labels, predictions))) => {
                table.write(job, model.graph().names(), labels.columns(), predictions)
            }
            (Self::Predictions(_), None) => Ok(()),
        }
    }
}

/// Opens the directory of `--model`, and protects its files from the other outputs.
pub fn create_model_directory(
    job: &mut Job,
    path: Option<&Path>,
) -> Result<Option<ModelDirectory>> {
    let directory = path.map(ModelDirectory::create).transpose()?;
    job.protect_paths(path.into_iter().flat_map(ModelDirectory::list_paths));
    Ok(directory)
}

/// Reports `summary` and writes both outputs.
pub fn save_model_outputs(
    job: &mut Job,
    model: &Model,
    summary: &TrainingSummary,
    directory: Option<&ModelDirectory>,
    writer: Option<ResultWriter>,
) -> Result<()> {
    job.print_report(&summary.report);
    job.record_statistics(flatten_summary_scores(summary));
    record_losses(job, &summary.losses);
    let write = |job: &mut Job| writer.map_or(Ok(()), |writer| writer.write(job, model, summary));
    save_with_outputs(
        job,
        directory,
        |directory, progress| model.prepare_save(directory, progress),
        write,
    )
}

/// Saves a model if there is a `directory`, and calls `write`. A full disk or Ctrl-C replaces neither output.
pub fn save_with_outputs(
    job: &mut Job,
    directory: Option<&ModelDirectory>,
    prepare: impl FnOnce(&ModelDirectory, &Progress) -> Result<PendingSave>,
    write: impl FnOnce(&mut Job) -> Result<()>,
) -> Result<()> {
    let pending_save = directory
        .map(|directory| job.write_unconditionally(|progress| prepare(directory, progress)))
        .transpose()?;
    write(job)?;
    pending_save.map_or(Ok(()), |save| job.write_unconditionally(|_| save.commit()))
}

pub fn record_losses(job: &mut Job, losses: &Losses) {
    if !losses.is_empty() {
        job.record_statistic("losses", serde_json::json!(losses));
    }
}
