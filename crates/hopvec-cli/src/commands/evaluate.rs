use std::path::PathBuf;

use clap::{Args, Subcommand};
use hopvec::commands::{self, EvaluateLinksOptions};
use hopvec::json::flatten_scores;
use hopvec::{
    AttributeOptions, LinkEvaluation, LinkOptions, LinkScoring, Method, NodeOptions,
    RecommendationOptions, ReconstructionOptions, Result,
};

use crate::inputs::{
    AttributedGraphInput, GraphInput, InteractionInput, VectorInput, read_features, read_vectors,
};
use crate::method_subcommand::{MethodArguments, MethodSubcommand};
use crate::{help::format_example, job::Job};

const NODES_EXAMPLE: &str = "evaluate nodes vectors.npz --labels labels.tsv";
const NODE_COLUMNS: &[&str] = &[
    "train",
    "micro_f1",
    "micro_f1_std",
    "macro_f1",
    "macro_f1_std",
    "baseline_micro_f1",
    "baseline_macro_f1",
    "thresholded_micro_f1",
    "thresholded_macro_f1",
    "roc_auc",
    "average_precision",
    "features_micro_f1",
    "features_macro_f1",
    "features_roc_auc",
];
const LINK_COLUMNS: &[&str] = &[
    "name",
    "auc",
    "auc_std",
    "ap",
    "ap_std",
    "precision_at_k",
    "precision_at_k_std",
    "val_auc",
    "recall",
    "recall_std",
];
const LIST_COLUMNS: &[&str] = &[
    "name",
    "recall",
    "recall_se",
    "ndcg",
    "ndcg_se",
    "mrr",
    "mrr_se",
    "hit_rate",
    "hit_rate_se",
    "coverage",
];
const RECONSTRUCTION_COLUMNS: &[&str] = &["map", "precision_at_k", "k"];

/// Evaluate vectors on node classification, link prediction or graph reconstruction, or recommendations
#[derive(Args)]
#[command(after_help = format_example(NODES_EXAMPLE))]
pub struct Evaluate {
    #[command(subcommand)]
    subcommand: EvaluateSubcommand,
}

#[derive(Subcommand)]
enum EvaluateSubcommand {
    Nodes(Box<EvaluateNodes>),
    /// Hold out edges, train on the rest, and score the held-out edges against non-edges
    #[command(subcommand, subcommand_value_name = "METHOD", subcommand_help_heading = "Methods")]
    #[command(after_help = format_example(&EvaluateMethodLinks::build_example("auto")))]
    Links(LinksSubcommand),
    Reconstruction(Box<EvaluateReconstruction>),
    Recommendations(Box<EvaluateRecommendations>),
}

#[derive(Subcommand)]
enum LinksSubcommand {
    #[command(flatten)]
    Method(Box<MethodSubcommand<EvaluateMethodLinks>>),
    Vectors(EvaluateVectorLinks),
}

impl Evaluate {
    pub fn run(self, job: &mut Job) -> Result<()> {
        match self.subcommand {
            EvaluateSubcommand::Nodes(command) => command.run(job),
            EvaluateSubcommand::Links(LinksSubcommand::Method(command)) => {
                command.arguments.run(&command.method, job)
            }
            EvaluateSubcommand::Links(LinksSubcommand::Vectors(command)) => command.run(job),
            EvaluateSubcommand::Reconstruction(command) => command.run(job),
            EvaluateSubcommand::Recommendations(command) => command.run(job),
        }
    }
}

/// Predict the labels of some nodes from those of the others
#[derive(Args)]
#[command(after_help = format_example(NODES_EXAMPLE))]
struct EvaluateNodes {
    #[command(flatten)]
    input: VectorInput,

    /// The known labels: one or several for each node
    #[arg(long, value_name = "FILE")]
    labels: PathBuf,

    /// The nodes' features, for the baseline of a linear model of them alone
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,

    #[command(flatten)]
    columns: AttributeOptions,

    /// A table of node and part (train or test), in place of random splits
    #[arg(long, value_name = "FILE")]
    split: Option<PathBuf>,

    #[command(flatten)]
    options: NodeOptions,
}

impl EvaluateNodes {
    fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        self.split.iter().try_for_each(|_| self.options.check_for_fixed_split())?;
        let embedding = self.input.read(job)?;
        let options =
            AttributeOptions { encoding: self.input.attribute_options().encoding, ..self.columns };
        let labels = job.read(|progress| hopvec::read_labels(&self.labels, &options, progress))?;
        let features = job.read_optional(self.features.as_deref(), |path, progress| {
            read_features(path, Some(&self.labels), &options, progress)
        })?;
        let split = job.read_optional(self.split.as_deref(), |path, progress| {
            hopvec::read_labels(path, &self.input.attribute_options(), progress)
        })?;
        let evaluations = job.compute_and_report(|progress| {
            commands::evaluate_nodes_with_features(
                &embedding,
                &labels,
                split.as_ref(),
                features.as_ref(),
                &self.options,
                progress,
            )
        })?;
        let rows = Vec::from_iter(evaluations.iter().map(flatten_scores));
        job.record_statistics(rows[0].clone());
        job.record_statistic("results", rows.clone());
        let columns = NODE_COLUMNS.iter().copied().filter(|&column| rows[0].get(column).is_some());
        job.print_rows(&Vec::from_iter(columns), &rows)
    }
}

#[derive(Args)]
struct EvaluateMethodLinks {
    #[command(flatten, next_help_heading = "Evaluating")]
    options: LinkOptions,

    #[command(flatten)]
    input: AttributedGraphInput,
}

impl MethodArguments for EvaluateMethodLinks {
    fn build_example(method_name: &str) -> String {
        let options = match method_name {
            "auto" => "--test 0.1",
            _ => "--dimensions 16 --repeats 1",
        };
        format!("evaluate links {method_name} edges.tsv {options}")
    }
}

impl EvaluateMethodLinks {
    fn run(self, method: &Method, job: &mut Job) -> Result<()> {
        // `--seed` is parsed as the method's seed, which is the default for the splits.
        let options = EvaluateLinksOptions { seed: None, evaluation: self.options };
        commands::check_method(method, self.input.optional_inputs())?;
        options.check()?;
        let graph = self.input.read(job)?;
        let evaluation = job.compute_and_report(|progress| {
            commands::evaluate_links(&graph, method, &options, progress)
        })?;
        print_link_evaluation(job, method.name(), &evaluation)
    }
}

/// Score vectors that any tool trained on the train.tsv of `hopvec split`
#[derive(Args)]
#[command(after_help = format_example("evaluate links vectors vectors.npz --split held-out"))]
struct EvaluateVectorLinks {
    #[command(flatten)]
    input: VectorInput,

    /// The directory that `hopvec split` wrote
    #[arg(long, value_name = "DIR")]
    split: PathBuf,

    #[command(flatten)]
    options: LinkScoring,
}

impl EvaluateVectorLinks {
    fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        let embedding = self.input.read(job)?;
        let split = job.read(|progress| hopvec::io::read_split(&self.split, progress))?;
        let evaluation = job.compute_and_report(|progress| {
            commands::evaluate_split(&embedding, &split, &self.options, progress)
        })?;
        print_link_evaluation(job, "vectors", &evaluation)
    }
}

/// Prints the row `name`, and then the baselines.
fn print_link_evaluation(job: &mut Job, name: &str, evaluation: &LinkEvaluation) -> Result<()> {
    let mut rows = vec![flatten_scores(evaluation)];
    job.record_statistics(rows[0].clone());
    rows[0]["name"] = name.into();
    rows.extend(evaluation.baselines.iter().map(flatten_scores));
    job.print_rows(LINK_COLUMNS, &rows)
}

/// Measure whether each node's nearest vectors are its graph neighbors
#[derive(Args)]
#[command(after_help = format_example("evaluate reconstruction vectors.npz edges.tsv"))]
struct EvaluateReconstruction {
    /// The vectors' file
    vectors: PathBuf,

    #[command(flatten)]
    options: ReconstructionOptions,

    #[command(flatten)]
    input: GraphInput,
}

impl EvaluateReconstruction {
    fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        let embedding = read_vectors(job, &self.vectors, &self.input.attribute_options())?;
        let graph = self.input.read(job)?;
        let evaluation = job.compute_and_report(|progress| {
            commands::evaluate_reconstruction(&embedding, &graph, &self.options, progress)
        })?;
        let row = flatten_scores(&evaluation);
        job.record_statistics(row.clone());
        job.print_rows(RECONSTRUCTION_COLUMNS, &[row])
    }
}

/// Hold out events, fit a recommender on the rest, and score its lists beside two baselines
#[derive(Args)]
#[command(after_help = format_example("evaluate recommendations events.csv --k 5"))]
struct EvaluateRecommendations {
    /// A table of user and item, perhaps with a time and a rating or event type
    interactions: PathBuf,

    /// The test events, in place of a held-out part
    #[arg(long, value_name = "FILE", conflicts_with_all = ["split_by", "test_fraction"])]
    test: Option<PathBuf>,

    #[command(flatten)]
    options: RecommendationOptions,

    #[command(flatten)]
    input: InteractionInput,
}

impl EvaluateRecommendations {
    fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        let log = self.input.read(job, &self.interactions)?;
        let test =
            self.test.map(|path| self.input.read_additional(job, &path, &log, true)).transpose()?;
        let evaluation = job.compute_and_report(|progress| {
            commands::evaluate_recommendations(&log, test.as_ref(), &self.options, progress)
        })?;
        let mut rows = vec![flatten_scores(&evaluation)];
        job.record_statistics(rows[0].clone());
        rows.extend(evaluation.baselines.iter().map(flatten_scores));
        job.print_rows(LIST_COLUMNS, &rows)
    }
}
