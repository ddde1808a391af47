//! How well a recommender's lists find held-out events, among all items.

mod split;

use std::sync::Arc;

use foldhash::HashSet;
use hopvec_core::options::Spelling;
use hopvec_core::{Error, NodeId, Progress, Report, Result, choices, options};
use hopvec_graph::{Histories, Interaction, Interactions};
use itertools::Itertools;
use rayon::prelude::*;

use crate::metrics::MeanStd;
use crate::ranking::Query;
use crate::recommend::{ListOptions, RecommendationModel, RecommenderOptions};
use split::LogSplit;

const METHOD_NAMES: [&str; 3] = ["hopvec", "popularity", "item-kNN"];
const CASES_PER_BATCH: usize = 1 << 15;

choices! {
    pub enum SplitBy {
        /// Hold out the last events of the whole log
        Time,
        /// Hold out random pairs of user and item, or random sessions
        Random,
    }
}

options! {
    /// The options of evaluating a recommender.
    pub struct RecommendationOptions {
        /// How to hold out the test events [default: by time, if there are times]
        #[arg(value_enum)]
        split_by: Option<SplitBy>,
        /// The fraction of the events to hold out
        #[arg(value_name = "FRACTION")]
        #[range(1e-6..=0.9)]
        test_fraction: f64 = 0.2,
        /// The length of the lists
        #[range(1..=10_000)]
        k: usize = 20,
    }
    with {
        model: RecommenderOptions,
    }
}

/// Each `_se` is the standard error of the mean over the test cases.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct ListScores {
    pub name: &'static str,
    pub recall: f64,
    pub recall_se: f64,
    pub ndcg: f64,
    pub ndcg_se: f64,
    pub mrr: f64,
    pub mrr_se: f64,
    pub hit_rate: f64,
    pub hit_rate_se: f64,
    /// The fraction of the training items that are in some list.
    pub coverage: f64,
}

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct RecommendationEvaluation {
    #[serde(flatten)]
    pub scores: ListScores,
    pub k: usize,
    /// The number of users, or of session prefixes.
    pub cases: usize,
    pub baselines: Vec<ListScores>,
}

/// The first `length` events of a user's history, and the items that should be listed for them.
struct TestCase {
    user: NodeId,
    length: usize,
    targets: Vec<NodeId>,
}

/// Fits a recommender on `log` and scores it on `test`, or else on a held-out part of `log`.
pub fn evaluate_recommendations(
    log: &Interactions,
    test: Option<&Interactions>,
    options: &RecommendationOptions,
    progress: &Progress,
) -> Result<(RecommendationEvaluation, Report)> {
    options.check()?;
    let mut report = Report::default();
    let LogSplit { train, test, is_continuation } = match test {
        Some(_) if options.split_by.is_some() => {
            return Err(Error::option("split_by", "cannot be used with `test`"));
        }
        Some(test) => LogSplit::from_parts(log, test, options.model.next, &mut report)?,
        None => LogSplit::new(log, options, &mut report)?,
    };
    let (model, fit_report) = RecommendationModel::fit(Arc::new(train), &options.model, progress)?;
    report.append(fit_report);
    let (histories, cases) = build_cases(&model, &test, is_continuation, &mut report);
    if cases.is_empty() {
        return Err(Error::data(format!(
            "no test event is left to predict; {}",
            report.format_lines(Spelling::CommandLine).join("; ")
        )));
    }
    let lists = ListOptions { top: options.k, ..Default::default() };
    let mut metrics = [(); 3].map(|()| (Vec::new(), HashSet::default()));
    let mut cold_count = 0;
    progress.begin("ranking", cases.len() as u64, "lists");
    for cases in cases.chunks(CASES_PER_BATCH) {
        let queries = Vec::from_iter(cases.iter().map(|case| {
            let is_known =
                is_continuation && !model.interactions.histories.get(case.user).is_empty();
            (is_known.then_some(case.user), &histories.get(case.user)[..case.length])
        }));
        let rank_by_baselines = |&(user, events): &(_, &[Interaction])| {
            let query = Query { events, user, time: None };
            progress
                .check()
                .map(|()| model.index.rank_by_baselines(&query, options.k, options.model.next))
        };
        let baselines: Vec<_> = queries.par_iter().map(rank_by_baselines).collect::<Result<_>>()?;
        let answers = model.recommend(&queries, &lists, None, progress)?;
        for (case, answer, [popular, similar]) in itertools::izip!(cases, answers, baselines) {
            cold_count += usize::from(answer.is_popular);
            for (list, (values, listed)) in
                [answer.ranking.nodes, popular, similar].into_iter().zip(&mut metrics)
            {
                values.push(score_list(&list, &case.targets, options.k));
                listed.extend(list);
            }
        }
    }
    report.add_count(
        cold_count,
        "test case",
        "every method lists the popular items for {} without a history",
    );
    let item_count = model.index.rank_popular_items(usize::MAX, |_| true).nodes.len();
    if item_count <= options.k {
        report.add_line(format!(
            "`k` is {}, and there are only {item_count} items, so every method finds all of them",
            options.k
        ));
    }
    let [scores, popular, similar] = std::array::from_fn(|method| {
        let (values, listed) = &metrics[method];
        summarize_lists(METHOD_NAMES[method], values, listed.len() as f64 / item_count as f64)
    });
    Ok((
        RecommendationEvaluation {
            scores,
            k: options.k,
            cases: cases.len(),
            baselines: vec![popular, similar],
        },
        report,
    ))
}

/// Returns each user's training and test events, and the cases, which are prefixes of those.
fn build_cases(
    model: &RecommendationModel,
    test: &Histories,
    is_continuation: bool,
    report: &mut Report,
) -> (Histories, Vec<TestCase>) {
    let (mut histories, mut cases) = (Histories::default(), Vec::new());
    let (mut seen_count, mut dislike_count) = (0, 0);
    for (user, events) in (0..).zip(test.iter()) {
        let past = if is_continuation && !events.is_empty() {
            model.interactions.histories.get(user)
        } else {
            &[]
        };
        histories.push(past.iter().chain(events).copied());
        if model.options.next {
            let steps = (past.len()..).zip(events).filter(|step| step.0 > 0);
            cases.extend(steps.map(|(length, event)| TestCase {
                user,
                length,
                targets: vec![event.item],
            }));
            continue;
        }
        let seen = HashSet::from_iter(past.iter().map(|event| event.item));
        let unseen = Vec::from_iter(events.iter().filter(|event| !seen.contains(&event.item)));
        let liked =
            Vec::from_iter(unseen.iter().filter(|event| !model.index.settings.is_dislike(event)));
        seen_count += events.len() - unseen.len();
        dislike_count += unseen.len() - liked.len();
        let targets =
            Vec::from_iter(liked.iter().map(|event| event.item).sorted_unstable().dedup());
        cases.extend((!targets.is_empty()).then_some(TestCase {
            user,
            length: past.len(),
            targets,
        }));
    }
    let unknown_count = cases
        .iter()
        .flat_map(|case| &case.targets)
        .filter(|&&item| !model.index.has_item(item))
        .count();
    report.add_count(seen_count, "test event", "skipped {} whose user already has the item");
    report.add_count(dislike_count, "test event", "skipped {} with a low rating or a weight of 0");
    report.add_count(
        unknown_count,
        "test event",
        "counted {} of an item without training events as missed",
    );
    (histories, cases)
}

/// Returns the recall, the NDCG, the reciprocal rank and the hit indicator. `targets` are sorted.
fn score_list(list: &[NodeId], targets: &[NodeId], k: usize) -> [f64; 4] {
    let compute_gain = |position: usize| (position as f64 + 2.0).log2().recip();
    let hits = Vec::from_iter(list.iter().positions(|item| targets.binary_search(item).is_ok()));
    let ideal_gain: f64 = (0..k.min(targets.len())).map(compute_gain).sum();
    [
        hits.len() as f64 / targets.len() as f64,
        hits.iter().fold(0.0, |gain, &position| gain + compute_gain(position)) / ideal_gain,
        hits.first().map_or(0.0, |&position| (position as f64 + 1.0).recip()),
        f64::from(!hits.is_empty()),
    ]
}

fn summarize_lists(name: &'static str, values: &[[f64; 4]], coverage: f64) -> ListScores {
    let [(recall, recall_se), (ndcg, ndcg_se), (mrr, mrr_se), (hit_rate, hit_rate_se)] =
        std::array::from_fn(|metric| {
            let MeanStd { mean, std } = MeanStd::from_values(values.iter().map(|row| row[metric]));
            (mean, std / (values.len() as f64).sqrt())
        });
    ListScores {
        name,
        recall,
        recall_se,
        ndcg,
        ndcg_se,
        mrr,
        mrr_se,
        hit_rate,
        hit_rate_se,
        coverage,
    }
}
