use std::path::PathBuf;

use clap::Args;
use hopvec::{
    AttributeOptions, Edit, Error, InteractionOptions, ItemGraphOptions, LogOptions, Model,
    ReadOptions, Recommender, Report, Result, UpdateOptions, UserSelection, commands, io,
};
use hopvec_io::{ModelDirectory, ModelKind};

use super::recommend::{record_log_statistics, write_lists};
use crate::model_output::{ResultWriter, save_model_outputs, save_with_outputs};
use crate::predictions::PredictionFormat;
use crate::{help::format_example, job::Job};
use crate::{inputs::InteractionInput, rankings::RankingOutput};

/// Update a saved model after a change to its graph, or with new events
#[derive(Args)]
#[command(after_help = format_example("update graph.model --remove removed-edges.tsv -o vectors.npz"))]
pub struct Update {
    /// The directory that --model wrote; the updated model replaces it
    model: PathBuf,

    /// Edges, and nodes, to add
    #[arg(long, value_name = "FILE")]
    add: Option<PathBuf>,

    /// Events to add, which in a graph become edges as in `item-graph`
    #[arg(long, value_name = "FILE", conflicts_with = "add")]
    log: Option<PathBuf>,

    /// Edges to remove
    #[arg(long, value_name = "FILE")]
    remove: Option<PathBuf>,

    /// A list of nodes to remove, with their edges
    #[arg(long, value_name = "FILE")]
    remove_nodes: Option<PathBuf>,

    /// Features of new nodes, or new features of old ones
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,

    /// Also write all the vectors, a supervised model's predictions, or a recommender's lists
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    format: PredictionFormat,

    #[command(flatten)]
    options: UpdateOptions,

    #[command(flatten)]
    columns: AttributeOptions,

    #[command(flatten, next_help_heading = "Reading the edges")]
    edge_options: ReadOptions,

    #[command(flatten, next_help_heading = "Reading the log")]
    log_options: LogOptions,

    /// For a recommender, the column of the ratings
    #[arg(long, value_name = "COLUMN", requires = "log")]
    rating: Option<String>,

    #[command(flatten)]
    item_graph_options: ItemGraphOptions,
}

impl Update {
    pub fn run(self, job: &mut Job) -> Result<()> {
        self.check_options()?;
        let directory = ModelDirectory::open(&self.model)?;
        let inputs = [
            &self.add,
            &self.log,
            &self.remove,
            &self.remove_nodes,
            &self.features,
            &self.edge_options.nodes,
        ];
        job.protect_paths(
            inputs.into_iter().flatten().chain(&ModelDirectory::list_paths(&self.model)),
        );
        if ModelDirectory::read_kind(&self.model) == Some(ModelKind::Recommender) {
            return self.update_recommender(job, &directory);
        }
        let model =
            job.read(|progress| Ok((Model::load(&self.model, progress)?, Report::default())))?;
        let writer = job.open_optional_output(self.output.as_deref(), |path| {
            ResultWriter::create(model.method(), path, &self.format)
        })?;

        let mut read_edges = |path: &Option<PathBuf>, kind| {
            let edges = job.read_optional(path.as_deref(), |path, progress| {
                io::read_edit(path, model.graph(), kind, &self.edge_options, progress)
            });
            edges.map(Option::flatten)
        };
        let add = read_edges(&self.add, io::EditKind::Add)?;
        let remove = read_edges(&self.remove, io::EditKind::Remove)?;
        let given_options = job.invocation.given_options.clone();
        let log_edges = job.read_optional(self.log.as_deref(), |path, progress| {
            let options = (&self.log_options, &self.edge_options.table, &self.item_graph_options);
            commands::read_log_edit(path, &model, options, &given_options, progress)
        })?;
        let add = add.or(log_edges.flatten());
        let remove_nodes = job.read_optional(self.remove_nodes.as_deref(), |path, progress| {
            let options = AttributeOptions::default().with_encoding_of(&self.edge_options);
            Ok((io::read_nodes(path, &options, progress)?, Report::default()))
        })?;
        let features = job.read_optional(self.features.as_deref(), |path, progress| {
            io::read_features(path, &self.columns.with_encoding_of(&self.edge_options), progress)
        })?;

        let edit = Edit {
            add: add.as_ref(),
            remove: remove.as_ref(),
            remove_nodes: remove_nodes.as_ref(),
            features: features.as_ref(),
        };
        let (model, summary) =
            job.compute(|progress| model.updated(&edit, &self.options, progress))?;
        job.record_graph_statistics(model.graph());
        save_model_outputs(job, &model, &summary, Some(&directory), writer)
    }

    fn update_recommender(self, job: &mut Job, directory: &ModelDirectory) -> Result<()> {
        let has_graph_options =
            [&self.remove, &self.remove_nodes, &self.features].iter().any(|path| path.is_some())
                || self.item_graph_options != ItemGraphOptions::default()
                || self.options.fine_tune > 0;
        let Some(path) = self.log.or(self.add).filter(|_| !has_graph_options) else {
            return Err(Error::Usage(
                "a recommender takes new events with `log`, and no options for graphs".into(),
            ));
        };
        let open_output =
            |path| RankingOutput { output: Some(path), ..Default::default() }.open(job, []);
        let writer = self.output.map(open_output).transpose()?;
        let model = job
            .read(|progress| Ok((Recommender::load(&self.model, progress)?, Report::default())))?;
        let columns = InteractionOptions {
            rating: self.rating,
            weight: self.edge_options.weight,
            log: self.log_options,
        };
        let log = InteractionInput { columns, table: self.edge_options.table }.read_additional(
            job,
            &path,
            model.interactions(),
            false,
        )?;
        let model = job.compute_and_report(|progress| model.updated(&log, progress))?;
        record_log_statistics(job, model.interactions());
        save_with_outputs(
            job,
            Some(directory),
            |directory, progress| model.prepare_save(directory, progress),
            |job| {
                writer.map_or(Ok(()), |writer| {
                    write_lists(job, writer, &model, UserSelection::All, None, &Default::default())
                })
            },
        )
    }

    fn check_options(&self) -> Result<()> {
        self.options.check()?;
        self.item_graph_options.check()?;
        let has_log_options = self.item_graph_options != ItemGraphOptions::default()
            || self.log_options != LogOptions::default();
        if has_log_options && self.log.is_none() {
            return Err(Error::Usage("the options for reading a log need `log`".into()));
        }
        Ok(())
    }
}
