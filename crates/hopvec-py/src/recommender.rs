use std::path::PathBuf;

use hopvec::io::{
    InteractionOptions, TableOptions, read_additional_interactions, read_interactions,
};
use hopvec::{Interactions, ListOptions, Names, Progress, Report, Result, UserSelection};
use hopvec_core::with_workers;
use hopvec_io::{ModelDirectory, ModelKind};
use pyo3::prelude::*;

use crate::error::to_exception;
use crate::frame::{Frame, TableInput};
use crate::options::{Keywords, parse_options};
use crate::predict::{RankingArrays, to_ranking_arrays};
use crate::run::{Run, run_and_report, run_job};

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct ReadKeywords {
    #[serde(flatten)]
    columns: InteractionOptions,
    #[serde(flatten)]
    table: TableOptions,
}

/// Pickles refer to this class by name, and hold the arguments of its constructor.
#[pyclass(frozen, module = "hopvec._core")]
pub struct Recommender(hopvec::Recommender);

#[pymethods]
impl Recommender {
    #[new]
    fn new(manifest: &[u8], tensors: &[u8]) -> PyResult<Self> {
        with_workers(None, || hopvec::Recommender::from_bytes(manifest, tensors))
            .map(Self)
            .map_err(to_exception)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>, Vec<u8>)> {
        self.0.to_bytes().map(Into::into).map_err(to_exception)
    }

    #[staticmethod]
    fn fit(
        input: TableInput,
        has_integer_ids: [bool; 2],
        read_options: &Keywords,
        options: &Keywords,
        run: &Run,
    ) -> PyResult<Self> {
        let (ReadKeywords { columns, table }, options) =
            (parse_options(read_options)?, parse_options(options)?);
        run_and_report(run, move |progress| {
            let (log, mut report) = read_interactions(input, &columns, &table, progress)?;
            let (mut model, fit_report) = hopvec::Recommender::fit(log, &options, progress)?;
            model.has_integer_ids = has_integer_ids;
            report.append(fit_report);
            Ok((Self(model), report))
        })
    }

    #[staticmethod]
    fn load(directory: PathBuf, run: &Run) -> PyResult<Self> {
        run_job(run, move |progress| hopvec::Recommender::load(directory, progress).map(Self))
    }

    fn save(&self, directory: PathBuf, run: &Run) -> PyResult<()> {
        let model = self.0.clone();
        run_job(run, move |progress| model.save(directory, progress))
    }

    fn update(&self, input: TableInput, read_options: &Keywords, run: &Run) -> PyResult<Self> {
        let (ReadKeywords { columns, table }, model) =
            (parse_options(read_options)?, self.0.clone());
        run_and_report(run, move |progress| {
            let (log, mut report) = read_additional_interactions(
                input,
                model.interactions(),
                (&columns, &table),
                progress,
            )?;
            let (model, update_report) = model.updated(&log, progress)?;
            report.append(update_report);
            Ok((Self(model), report))
        })
    }

    /// Returns the lists, whether each has the popular items, and the users of `histories`.
    fn recommend<'py>(
        &self,
        users: Option<Vec<String>>,
        histories: Option<TableInput>,
        candidates: Option<Vec<String>>,
        options: &Keywords,
        run: &Run<'py>,
    ) -> PyResult<(RankingArrays<'py>, Vec<bool>, Vec<String>)> {
        let (options, model): (ListOptions, _) = (parse_options(options)?, self.0.clone());
        let (lists, names) = run_and_report(run, move |progress| {
            let [users, candidates] =
                [users, candidates].map(|names| names.map(Names::from_unique).transpose());
            let (users, mut report) = (users?, Report::default());
            let histories = read_companion(histories, model.interactions(), &mut report, progress)?;
            let selection = histories
                .as_ref()
                .map(UserSelection::Histories)
                .or(users.as_ref().map(UserSelection::Users));
            let (lists, list_report) = model.recommend(
                selection.unwrap_or(UserSelection::All),
                candidates?.as_ref(),
                &options,
                progress,
            )?;
            report.append(list_report);
            let names =
                histories.iter().flat_map(|log| log.users.iter()).map(String::from).collect();
            Ok(((lists, names), report))
        })?;
        let (are_popular, rankings): (Vec<_>, Vec<_>) =
            lists.into_iter().map(|list| (list.is_popular, list.ranking)).unzip();
        Ok((to_ranking_arrays(run.py(), &rankings), are_popular, names))
    }

    fn find_similar_items<'py>(
        &self,
        item: &str,
        options: &Keywords<'py>,
    ) -> PyResult<RankingArrays<'py>> {
        let item = self.0.interactions().items.id(item).map_err(to_exception)?;
        let rankings =
            self.0.find_similar_items(&[item], &parse_options(options)?).map_err(to_exception)?;
        Ok(to_ranking_arrays(options.py(), &rankings))
    }

    fn list_users(&self) -> Vec<&str> {
        self.0.interactions().users.iter().collect()
    }

    /// Returns the items at `indices`, or all.
    fn list_items(&self, indices: Option<Vec<u32>>) -> Vec<&str> {
        let items = &self.0.interactions().items;
        indices.map_or_else(
            || items.iter().collect(),
            |indices| indices.into_iter().map(|index| &items[index]).collect(),
        )
    }

    /// As JSON.
    #[getter]
    fn options(&self) -> String {
        serde_json::json!(self.0.options()).to_string()
    }

    #[getter]
    fn has_integer_ids(&self) -> (bool, bool) {
        self.0.has_integer_ids.into()
    }
}

fn read_companion(
    input: Option<TableInput>,
    log: &Interactions,
    report: &mut Report,
    progress: &Progress,
) -> Result<Option<Interactions>> {
    let Some(input) = input else { return Ok(None) };
    let (companion, reading_report) = read_additional_interactions(
        input,
        log,
        (&Default::default(), &Default::default()),
        progress,
    )?;
    report.append(reading_report);
    Ok(Some(companion))
}

/// Returns the indices of the user and item columns.
#[pyfunction]
pub fn find_interaction_columns(
    frame: Frame,
    options: &Keywords,
    run: &Run,
) -> PyResult<(usize, usize)> {
    let options = parse_options::<ReadKeywords>(options)?.columns;
    let columns = run_job(run, move |progress| {
        hopvec_io::resolve_log_columns(frame.0, &options.log, Some(&options), progress)
    })?;
    Ok((columns.user, columns.item))
}

#[pyfunction]
pub fn is_recommender(directory: PathBuf) -> bool {
    ModelDirectory::read_kind(&directory) == Some(ModelKind::Recommender)
}

#[pyfunction]
pub fn evaluate_recommendations(
    input: TableInput,
    test: Option<TableInput>,
    read_options: &Keywords,
    options: &Keywords,
    run: &Run,
) -> PyResult<String> {
    let (ReadKeywords { columns, table }, options) =
        (parse_options(read_options)?, parse_options(options)?);
    run_and_report(run, move |progress| {
        let (log, mut report) = read_interactions(input, &columns, &table, progress)?;
        let test = read_companion(test, &log, &mut report, progress)?;
        let (evaluation, evaluation_report) =
            hopvec::evaluate_recommendations(&log, test.as_ref(), &options, progress)?;
        report.append(evaluation_report);
        Ok((hopvec::json::flatten_scores(&evaluation).to_string(), report))
    })
}
