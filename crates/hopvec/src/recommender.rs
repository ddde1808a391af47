//! A recommender that can be saved, loaded and updated.

use std::{path::Path, sync::Arc};

use hopvec_core::matching::{format_examples, respell_ids};
use hopvec_core::{Error, Names, NodeId, Progress, Ranking, Report, Result, format_count};
use hopvec_graph::{Histories, Interaction, Interactions};
use hopvec_io::{Lineage, ModelDirectory, PendingSave, SavedRecommender, Stored};
use hopvec_tasks::recommend::{
    ListOptions, Recommendation, RecommendationModel, RecommenderOptions,
};
use serde::Deserialize;

const ROWS_PER_BATCH: usize = 1 << 21;

/// The users to list items for.
#[derive(Clone, Copy)]
pub enum UserSelection<'a> {
    /// Every user of the model.
    All,
    /// A user whom the model lacks gets the popular items.
    Users(&'a Names),
    /// Each user of these events, which replace any that the model has.
    Histories(&'a Interactions),
}

/// Top-k lists of items for users and sessions. Cloning is cheap.
#[derive(Clone)]
pub struct Recommender {
    model: Arc<RecommendationModel>,
    lineage: Lineage,
    /// Whether the users, and the items, are integers in the program that fitted the model.
    pub has_integer_ids: [bool; 2],
}

impl Recommender {
    pub fn fit(
        interactions: Interactions,
        options: &RecommenderOptions,
        progress: &Progress,
    ) -> Result<(Self, Report)> {
        let (model, report) = RecommendationModel::fit(interactions.into(), options, progress)?;
        Ok((
            Self { model: model.into(), lineage: Lineage::default(), has_integer_ids: [false; 2] },
            report,
        ))
    }

    pub fn interactions(&self) -> &Interactions {
        &self.model.interactions
    }

    pub fn options(&self) -> &RecommenderOptions {
        &self.model.options
    }

    /// The users of `selection`, in the order of their lists.
    pub fn list_users<'a>(&'a self, selection: UserSelection<'a>) -> &'a Names {
        match selection {
            UserSelection::All => &self.interactions().users,
            UserSelection::Users(names) => names,
            UserSelection::Histories(histories) => &histories.users,
        }
    }

    /// Returns a list for each of [`list_users`](Self::list_users). Its IDs index the items of
    /// [`interactions`](Self::interactions), and are among `candidates`, if there are any.
    pub fn recommend(
        &self,
        selection: UserSelection,
        candidates: Option<&Names>,
        options: &ListOptions,
        progress: &Progress,
    ) -> Result<(Vec<Recommendation>, Report)> {
        let mut lists = Vec::new();
        let report = self.stream_lists(selection, candidates, options, progress, |_, batch| {
            lists.extend(batch);
            Ok(())
        })?;
        Ok((lists, report))
    }

    /// Like [`recommend`](Self::recommend), but passes batches of lists, with the users' indices, to `consume`.
    pub fn stream_lists(
        &self,
        selection: UserSelection,
        candidates: Option<&Names>,
        options: &ListOptions,
        progress: &Progress,
        mut consume: impl FnMut(&[NodeId], Vec<Recommendation>) -> Result<()>,
    ) -> Result<Report> {
        options.check()?;
        let mut report = Report::default();
        let Interactions { users, histories, .. } = self.interactions();
        let is_candidate =
            candidates.map(|names| self.mark_candidates(names, &mut report)).transpose()?;
        let given;
        let queries = match selection {
            UserSelection::All => Vec::from_iter((0..).map(Some).zip(histories.iter())),
            UserSelection::Users(names) => {
                let ids = find_ids(names, users, "users", &mut report)?;
                report.add_count(
                    ids.iter().filter(|id| id.is_none()).count(),
                    "user",
                    "the model lacks {}",
                );
                ids.into_iter().map(|id| (id, id.map_or(&[][..], |id| histories.get(id)))).collect()
            }
            UserSelection::Histories(other) => {
                given = self.convert_histories(other, &mut report)?;
                // A history that extends a user's own is that user's.
                let find_user = |name: &str, events: &[Interaction]| {
                    let is_given =
                        |old: &Interaction| events.iter().any(|event| event.item == old.item);
                    users.get(name).filter(|&user| histories.get(user).iter().all(is_given))
                };
                other
                    .users
                    .iter()
                    .zip(given.iter())
                    .map(|(name, events)| (find_user(name, events), events))
                    .collect()
            }
        };
        progress.begin("recommending", queries.len() as u64, "users");
        let (mut popular_count, mut short_count) = (0, 0);
        let batch_size = ROWS_PER_BATCH / options.top.max(32);
        // An empty batch still gives a table its header.
        for start in (0..queries.len().max(1)).step_by(batch_size) {
            let end = queries.len().min(start + batch_size);
            let lists = self.model.recommend(
                &queries[start..end],
                options,
                is_candidate.as_deref(),
                progress,
            )?;
            popular_count += lists.iter().filter(|list| list.is_popular).count();
            short_count +=
                lists.iter().filter(|list| list.ranking.nodes.len() < options.top).count();
            consume(&Vec::from_iter(start as NodeId..end as NodeId), lists)?;
        }
        report.add_count(
            popular_count,
            "user",
            "listed the popular items for {} without a known item",
        );
        report.add_count(short_count, "user", "fewer items than `top` were left for {}");
        Ok(report)
    }

    fn mark_candidates(&self, names: &Names, report: &mut Report) -> Result<Vec<bool>> {
        let items = &self.interactions().items;
        let ids =
            Vec::from_iter(find_ids(names, items, "candidates", report)?.into_iter().flatten());
        if ids.is_empty() {
            return Err(Error::data(format!(
                "none of the {} is an item of the model; the candidates begin with {}, and the items with {}",
                format_count(names.len(), "candidate"),
                format_examples(names),
                format_examples(items)
            )));
        }
        report.add_count(names.len() - ids.len(), "candidate", "skipped {} without events");
        let mut flags = vec![false; items.len()];
        ids.into_iter().for_each(|item| flags[item as usize] = true);
        Ok(flags)
    }

    /// Returns the events of `other` with the model's item IDs, and in its units.
    fn convert_histories(&self, other: &Interactions, report: &mut Report) -> Result<Histories> {
        let ids = find_ids(&other.items, &self.interactions().items, "items", report)?;
        report.add_count(
            ids.iter().filter(|id| id.is_none()).count(),
            "item",
            "ignored {} that the model lacks",
        );
        let mut converted = Histories::default();
        for events in other.histories.iter() {
            converted.push(events.iter().filter_map(|event| {
                let item = ids[event.item as usize]?;
                let value = self.interactions().convert_value(event.value, other);
                // An event without a time is the latest.
                Some(Interaction {
                    item,
                    value,
                    time: if other.has_times { event.time } else { i64::MAX },
                })
            }));
        }
        Ok(converted)
    }

    /// Returns the `top` items that are most similar to each of `items`, with scores from 0 to 1.
    pub fn find_similar_items(
        &self,
        items: &[NodeId],
        options: &ListOptions,
    ) -> Result<Vec<Ranking>> {
        options.check()?;
        let item_count = self.interactions().items.len();
        let rank_item = |&item: &NodeId| match (item as usize) < item_count {
            true => Ok(self.model.rank_similar_items(item, options.top)),
            false => {
                Err(Error::data(format!("item {item} is out of range for {item_count} items")))
            }
        };
        items.iter().map(rank_item).collect()
    }

    /// The model with the events of `log` that it lacks. The ranker is not fitted again.
    pub fn updated(&self, log: &Interactions, progress: &Progress) -> Result<(Self, Report)> {
        let (merged, report) = self.interactions().merge(log, self.options().next)?;
        if merged.event_count() == self.interactions().event_count() {
            return Ok((self.clone(), report));
        }
        let model = self.model.with_interactions(merged.into(), progress)?.into();
        Ok((Self { model, lineage: self.lineage.with_update(), ..*self }, report))
    }

    /// Atomically replaces the model in `directory`, as [`Model::save`](crate::Model::save) does.
    pub fn save(&self, directory: impl AsRef<Path>, progress: &Progress) -> Result<()> {
        self.prepare_save(&ModelDirectory::create(directory.as_ref())?, progress)?.commit()
    }

    /// For a job with other outputs, which replaces no file until all are written.
    pub fn prepare_save(
        &self,
        directory: &ModelDirectory,
        progress: &Progress,
    ) -> Result<PendingSave> {
        directory.prepare(&self.to_saved(), progress)
    }

    pub fn load(directory: impl AsRef<Path>, progress: &Progress) -> Result<Self> {
        Self::from_saved(ModelDirectory::read(directory.as_ref(), progress)?, progress)
    }

    /// The contents of the two files of a saved model.
    pub fn to_bytes(&self) -> Result<[Vec<u8>; 2]> {
        self.to_saved().to_bytes()
    }

    pub fn from_bytes(manifest: &[u8], tensors: &[u8]) -> Result<Self> {
        Self::from_saved(SavedRecommender::from_bytes(manifest, tensors)?, &Progress::default())
    }

    fn to_saved(&self) -> SavedRecommender {
        SavedRecommender {
            options: serde_json::json!(self.options()),
            interactions: self.model.interactions.clone(),
            state: self.model.save_state(),
            has_integer_ids: self.has_integer_ids,
            lineage: self.lineage.clone(),
        }
    }

    fn from_saved(saved: SavedRecommender, progress: &Progress) -> Result<Self> {
        let SavedRecommender { options, interactions, state, has_integer_ids, lineage } = saved;
        let options = RecommenderOptions::deserialize(options).map_err(|cause| {
            Error::data(format!(
                "the model's options are unknown to this version ({cause}); upgrade hopvec"
            ))
        })?;
        let model =
            RecommendationModel::load_state(interactions, options, &state, progress)?.into();
        Ok(Self { model, lineage, has_integer_ids })
    }
}

fn find_ids(
    names: &Names,
    known: &Names,
    content: &str,
    report: &mut Report,
) -> Result<Vec<Option<NodeId>>> {
    let (names, respelled) = respell_ids(names, known, &Default::default(), content)?;
    report.append(respelled);
    Ok(names.iter().map(|name| known.get(name)).collect())
}
