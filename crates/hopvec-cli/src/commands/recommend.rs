use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use hopvec::{
    AttributeOptions, Error, Interactions, ListOptions, Names, NodeId, Recommender,
    RecommenderOptions, Report, Result, UserSelection, io,
};
use hopvec_io::{ModelDirectory, ignore_broken_pipe};

use crate::model_output::{create_model_directory, save_with_outputs};
use crate::rankings::{RankingKeys, RankingOutput, RankingWriter};
use crate::{help::format_example, inputs::InteractionInput, job::Job};

/// List the best items for each user or session
#[derive(Args)]
#[command(after_help = format_example("recommend events.csv --top 3 -o lists.tsv"))]
#[command(group = ArgGroup::new("selection").args(["users", "histories", "similar_items"]))]
pub struct Recommend {
    /// A table of user and item, perhaps with a time and a rating or event type
    #[arg(required_unless_present = "model")]
    interactions: Option<PathBuf>,

    /// Save the model in this directory; without INTERACTIONS, answer from it
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,

    /// A list of the users to answer for [default: all]
    #[arg(long, value_name = "FILE")]
    users: Option<PathBuf>,

    /// Answer for these rows of user and item, which need not be in the training data
    #[arg(long, value_name = "FILE")]
    histories: Option<PathBuf>,

    /// A list of the items that may be recommended [default: all]
    #[arg(long, value_name = "FILE")]
    candidates: Option<PathBuf>,

    /// List the items that are similar to these, or to each item, instead
    #[arg(long, value_name = "ITEM", num_args = 0.., allow_negative_numbers = true)]
    #[arg(conflicts_with_all = ["candidates", "include_seen", "exclude_seen"])]
    similar_items: Option<Vec<String>>,

    #[command(flatten)]
    fitting: RecommenderOptions,

    #[command(flatten)]
    lists: ListOptions,

    #[command(flatten)]
    output: RankingOutput,

    #[command(flatten)]
    input: InteractionInput,
}

impl Recommend {
    pub fn run(self, job: &mut Job) -> Result<()> {
        self.lists.check().and(self.input.columns.check())?;
        let directory =
            create_model_directory(job, self.interactions.as_ref().and(self.model.as_deref()))?;
        job.protect_paths(self.model.as_deref().into_iter().flat_map(ModelDirectory::list_paths));
        let inputs = [&self.interactions, &self.users, &self.histories, &self.candidates];
        let mut writer =
            self.output.open(job, inputs.into_iter().flatten().map(PathBuf::as_path))?;
        let list_options =
            AttributeOptions { encoding: self.input.table.encoding.clone(), ..Default::default() };
        let [users, candidates] = [&self.users, &self.candidates].map(|path| {
            job.read_optional(path.as_deref(), |path, progress| {
                Ok((io::read_nodes(path, &list_options, progress)?, Report::default()))
            })
        });
        let (users, candidates) = (users?, candidates?);
        // The other inputs are read before fitting, so that an error in one comes early.
        let mut read_others = |job: &mut Job, log: &Interactions| {
            writer.read_titles(job, &log.items, &list_options)?;
            let read = |path: &Path| {
                self.input.read_additional(job, path, log, self.interactions.is_some())
            };
            self.histories.as_deref().map(read).transpose()
        };
        let (histories, model) = if let Some(path) = &self.interactions {
            let log = self.input.read(job, path)?;
            (
                read_others(job, &log)?,
                job.compute_and_report(|progress| Recommender::fit(log, &self.fitting, progress))?,
            )
        } else {
            let model = self.load_model(job)?;
            (read_others(job, model.interactions())?, model)
        };
        record_log_statistics(job, model.interactions());
        let selection = histories
            .as_ref()
            .map(UserSelection::Histories)
            .or(users.as_ref().map(UserSelection::Users));
        save_with_outputs(
            job,
            directory.as_ref(),
            |directory, progress| model.prepare_save(directory, progress),
            |job| match &self.similar_items {
                Some(items) => self.write_similar_items(job, writer, &model, items),
                None => write_lists(
                    job,
                    writer,
                    &model,
                    selection.unwrap_or(UserSelection::All),
                    candidates.as_ref(),
                    &self.lists,
                ),
            },
        )
    }

    fn load_model(&self, job: &mut Job) -> Result<Recommender> {
        let path = self.model.as_deref().expect("the parser requires it");
        let model =
            job.read(|progress| Ok((Recommender::load(path, progress)?, Report::default())))?;
        if self.fitting.next && !model.options().next {
            return Err(Error::option("next", "needs a model that was fitted with it"));
        }
        Ok(model)
    }

    fn write_similar_items(
        &self,
        job: &mut Job,
        mut writer: RankingWriter,
        model: &Recommender,
        items: &[String],
    ) -> Result<()> {
        let names = &model.interactions().items;
        let ids: Vec<_> = match items {
            [] => (0..names.len() as NodeId).collect(),
            _ => items.iter().map(|item| names.id(item)).collect::<Result<_>>()?,
        };
        let rankings = job.compute(|_| model.find_similar_items(&ids, &self.lists))?;
        job.write(|_| {
            writer.write(RankingKeys::Items(&ids), names, &rankings).and_then(|()| writer.finish())
        })
    }
}

pub fn record_log_statistics(job: &mut Job, log: &Interactions) {
    job.record_statistic("events", log.event_count());
    job.record_statistic("users", log.users.len());
    job.record_statistic("items", log.items.len());
}

pub fn write_lists(
    job: &mut Job,
    mut writer: RankingWriter,
    model: &Recommender,
    selection: UserSelection,
    candidates: Option<&Names>,
    options: &ListOptions,
) -> Result<()> {
    ignore_broken_pipe(job.compute_and_write(|progress, stopwatch| {
        model.stream_lists(selection, candidates, options, progress, |ids, lists| {
            let (are_popular, rankings): (Vec<_>, Vec<_>) =
                lists.into_iter().map(|list| (list.is_popular, list.ranking)).unzip();
            let keys = RankingKeys::Users(model.list_users(selection), ids, &are_popular);
            stopwatch.measure(|| writer.write(keys, &model.interactions().items, &rankings))
        })
    }))?;
    job.write(|_| writer.finish())
}
