//! A fitted recommender: an index of the events, and a ranker.

use std::sync::Arc;

use hopvec_core::{Error, Matrix, NodeId, Progress, Ranking, Report, Result, StateDict};
use hopvec_core::{format_count, options, random::Seed};
use hopvec_graph::{Interaction, Interactions};
use hopvec_linalg::logistic::sigmoid;
use hopvec_models::persist::{Persist, invalid_parameter};
use hopvec_models::ranker::{Ranker, Scorer};

use super::holdout::generate_folds;
use crate::ranking::{
    Extractor, ExtractorPool, Index, IndexSettings, Query, Selection, collect_examples,
};

/// A larger "rating" is a count, such as of plays.
const MAX_RATING: f32 = 10.0;
const MIN_POSITIVE_COUNT: usize = 100;

options! {
    /// The options of fitting a recommender.
    pub struct RecommenderOptions {
        /// Predict the next item of each session, which may be a repeat
        next: bool,
        /// The same seed gives the same result, on any number of workers
        seed: Option<u64>,
    }
}

options! {
    /// The options of the lists.
    pub struct ListOptions {
        /// How many items to list for each user
        #[arg(value_name = "K")]
        #[range(1..=10_000)]
        top: usize = 10,
        /// Also rank the items that the user already has [default: only for the next item]
        include_seen: bool,
        /// For the next item, leave out the items that the session already has
        exclude_seen: bool,
    }
    validate(Self::validate)
}

impl ListOptions {
    pub fn includes_seen(&self, model: &RecommenderOptions) -> bool {
        self.include_seen || model.next && !self.exclude_seen
    }

    fn validate(&self) -> Result<()> {
        match self.include_seen && self.exclude_seen {
            true => Err(Error::option("include_seen", "cannot be used with `exclude_seen`")),
            false => Ok(()),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Recommendation {
    /// The items, with their probabilities, or with their shares of the events if `is_popular`.
    pub ranking: Ranking,
    /// The history has no known item, so these are the popular items.
    pub is_popular: bool,
}

pub struct RecommendationModel {
    pub interactions: Arc<Interactions>,
    pub options: RecommenderOptions,
    pub(crate) index: Index,
    ranker: Ranker,
    extractors: ExtractorPool,
}

impl RecommendationModel {
    pub fn fit(
        interactions: Arc<Interactions>,
        options: &RecommenderOptions,
        progress: &Progress,
    ) -> Result<(Self, Report)> {
        if interactions.event_count() == 0 {
            return Err(Error::data("there are no events to fit a recommender on"));
        }
        let (histories, settings) =
            (&interactions.histories, resolve_settings(&interactions, options));
        let seed = Seed::new(options.seed);
        let (mut examples, mut item_vectors) = (Vec::new(), None);
        for (number, fold) in (0..).zip(generate_folds(histories, &settings, seed.named("folds"))) {
            // Another fold's vectors have seen the held-out events, so each fold starts from random ones.
            let seed = seed.child(number);
            let index = Index::fit(&fold.histories, settings, None, seed, progress)?;
            examples.extend(collect_examples(&index, &fold.queries, |_, _| true, seed, progress)?);
            item_vectors = Some(index.item_vectors().clone());
        }
        let mut report = Report::default();
        if let Some(max) = settings.max_rating {
            report.add_line(format!("a rating below {} is a dislike", max / 2.0));
        } else if interactions.has_ratings {
            report.add_line(
                "the ratings are not on a scale of likes and dislikes, so they count as weights",
            );
        }
        let positive_count = examples.iter().filter(|example| example.is_positive).count();
        report.add_line(format!(
            "fitted the ranker on {}{}",
            format_count(positive_count, "held-out event"),
            if positive_count < MIN_POSITIVE_COUNT {
                ", too few for accurate probabilities"
            } else {
                ""
            },
        ));
        let ranker = Ranker::fit(examples, seed.named("ranker"), progress)?;
        let index = Index::fit(histories, settings, item_vectors.as_deref(), seed, progress)?;
        Ok((Self::new(interactions, options.clone(), index, ranker), report))
    }

    fn new(
        interactions: Arc<Interactions>,
        options: RecommenderOptions,
        index: Index,
        ranker: Ranker,
    ) -> Self {
        Self { interactions, options, index, ranker, extractors: ExtractorPool::default() }
    }

    /// Returns the model for `interactions`, which extend the model's. The ranker stays as it is.
    pub fn with_interactions(
        &self,
        interactions: Arc<Interactions>,
        progress: &Progress,
    ) -> Result<Self> {
        let settings =
            IndexSettings { item_count: interactions.items.len(), ..self.index.settings };
        let (start, seed) = (Some(&**self.index.item_vectors()), Seed::new(self.options.seed));
        let index = Index::fit(&interactions.histories, settings, start, seed, progress)?;
        Ok(Self::new(interactions, self.options.clone(), index, self.ranker.clone()))
    }

    pub fn save_state(&self) -> StateDict {
        let mut state = StateDict::default();
        self.ranker.save(&mut state, "ranker");
        self.index.item_vectors().save(&mut state, "item_vectors");
        self.index.settings.max_rating.map(f64::from).save(&mut state, "max_rating");
        state
    }

    pub fn load_state(
        interactions: Arc<Interactions>,
        options: RecommenderOptions,
        state: &StateDict,
        progress: &Progress,
    ) -> Result<Self> {
        let item_vectors = Arc::<Matrix>::load(state, "item_vectors")?;
        if item_vectors.row_count() != interactions.items.len() {
            return Err(invalid_parameter("item_vectors"));
        }
        let max_rating = Option::<f64>::load(state, "max_rating")?.map(|max| max as f32);
        let settings = IndexSettings { max_rating, ..resolve_settings(&interactions, &options) };
        let index = Index::restore(&interactions.histories, settings, item_vectors, progress)?;
        Ok(Self::new(interactions, options, index, Ranker::load(state, "ranker")?))
    }

    /// Returns a list for each history. A history is a user's ID if it is that user's in the model, and
    /// its events. `candidates` says for each item whether it may be listed.
    pub fn recommend(
        &self,
        histories: &[(Option<NodeId>, &[Interaction])],
        options: &ListOptions,
        candidates: Option<&[bool]>,
        progress: &Progress,
    ) -> Result<Vec<Recommendation>> {
        options.check()?;
        let is_allowed = |item: NodeId| candidates.is_none_or(|flags| flags[item as usize]);
        let selection = Selection {
            includes_seen: options.includes_seen(&self.options),
            is_allowed: &is_allowed,
            ..Selection::for_top(&self.index, options.top)
        };
        let handle_query = |number: usize, extractor: &mut Extractor, scorer: &mut Scorer| {
            let (user, events) = histories[number];
            self.rank_items(
                &Query { events, user, time: None },
                &selection,
                options.top,
                extractor,
                scorer,
            )
        };
        let events = histories.iter().map(|history| history.1);
        self.extractors.map_queries(
            &self.index,
            events,
            progress,
            || self.ranker.create_scorer(),
            handle_query,
        )
    }

    fn rank_items(
        &self,
        query: &Query,
        selection: &Selection,
        top: usize,
        extractor: &mut Extractor,
        scorer: &mut Scorer,
    ) -> Recommendation {
        if !query.events.iter().any(|event| self.index.has_item(event.item)) {
            return Recommendation {
                ranking: self.index.rank_popular_items(top, selection.is_allowed),
                is_popular: true,
            };
        }
        extractor.extract(&self.index, query, selection);
        let logits = scorer.compute_logits(&mut extractor.rows).into_iter().map(f64::from);
        let mut ranking =
            Ranking::from_candidates(extractor.candidates.iter().copied().zip(logits), Some(top));
        ranking.scores.iter_mut().for_each(|score| *score = sigmoid(*score));
        Recommendation { ranking, is_popular: false }
    }

    /// Returns the `top` items that are most similar to `item`, with scores from 0 to 1.
    pub fn rank_similar_items(&self, item: NodeId, top: usize) -> Ranking {
        self.index.rank_similar_items(item, top)
    }
}

fn resolve_settings(interactions: &Interactions, options: &RecommenderOptions) -> IndexSettings {
    let events = interactions.histories.events().iter().filter(|_| interactions.has_ratings);
    let mut ratings =
        Vec::from_iter(events.map(|event| event.value).filter(|value| !value.is_nan()));
    // A few outliers do not set the scale.
    let position = ratings.len() / 500;
    let max = (!ratings.is_empty())
        .then(|| *ratings.select_nth_unstable_by(position, |a, b| b.total_cmp(a)).1);
    // Mostly low values are counts, whatever their column is called.
    let is_scale = |&max: &f32| {
        max > 0.0
            && max <= MAX_RATING
            && 3 * ratings.iter().filter(|&&value| value < max / 2.0).count() <= 2 * ratings.len()
    };
    IndexSettings {
        item_count: interactions.items.len(),
        is_ordered: interactions.has_times || options.next,
        has_times: interactions.has_times,
        is_sequential: options.next,
        is_symmetric: false,
        max_rating: max.filter(is_scale),
    }
}
