//! Tables of nodes by score, with the titles of `--names`.

use std::iter::repeat_n;
use std::path::{Path, PathBuf};

use clap::Args;
use hopvec::{
    AttributeOptions, Column, Names, NodeId, Progress, Ranking, Result, TableWriter, Titles,
};

use crate::json_result::ResultKind;
use crate::{inputs::TitleInput, job::Job};

#[derive(Args, Default)]
pub struct RankingOutput {
    /// Where to write the table [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    #[command(flatten)]
    pub titles: TitleInput,
}

impl RankingOutput {
    /// The output may replace none of `inputs`.
    pub fn open<'p>(
        &self,
        job: &mut Job,
        inputs: impl IntoIterator<Item = &'p Path>,
    ) -> Result<RankingWriter> {
        job.protect_paths(inputs);
        job.protect_paths(&self.titles.names);
        let table =
            job.open_result(self.output.as_deref(), ResultKind::Table, TableWriter::create)?;
        Ok(RankingWriter { table, title_input: self.titles.clone(), titles: None })
    }
}

/// What identifies each ranking in the first column of the table.
#[derive(Clone, Copy)]
pub enum RankingKeys<'a> {
    /// The table has one ranking, and no key column.
    None,
    /// The names of all queries, and an index into them for each ranking.
    Queries(&'a Names, &'a [NodeId]),
    /// The source node of each ranking.
    Nodes(&'a [NodeId]),
    /// The source item of each ranking.
    Items(&'a [NodeId]),
    /// The names of all users, an index into them for each ranking, and whether it lists popular items.
    Users(&'a Names, &'a [NodeId], &'a [bool]),
}

pub struct RankingWriter {
    table: TableWriter,
    title_input: TitleInput,
    titles: Option<Titles>,
}

impl RankingWriter {
    pub fn read_titles(
        &mut self,
        job: &mut Job,
        names: &Names,
        options: &AttributeOptions,
    ) -> Result<()> {
        self.titles = self.title_input.read(job, names, options)?;
        Ok(())
    }

    /// Appends `rankings`, whose node IDs index `names`.
    pub fn write(&mut self, keys: RankingKeys, names: &Names, rankings: &[Ranking]) -> Result<()> {
        let nodes = Vec::from_iter(rankings.iter().flat_map(|ranking| &ranking.nodes).copied());
        let scores = Vec::from_iter(rankings.iter().flat_map(|ranking| &ranking.scores).copied());
        let repeat_for_rows = |values: &[u32]| {
            Vec::from_iter(
                values
                    .iter()
                    .zip(rankings)
                    .flat_map(|(&value, ranking)| repeat_n(value, ranking.nodes.len())),
            )
        };
        let row_keys = match keys {
            RankingKeys::None => Vec::new(),
            RankingKeys::Queries(_, ids)
            | RankingKeys::Nodes(ids)
            | RankingKeys::Items(ids)
            | RankingKeys::Users(_, ids, _) => repeat_for_rows(ids),
        };
        // The columns of node IDs, each with its header and the header of its titles.
        let node_columns = match keys {
            RankingKeys::Nodes(_) => {
                vec![("node", "node_title", &row_keys), ("neighbour", "neighbour_title", &nodes)]
            }
            RankingKeys::Items(_) => {
                vec![("item", "item_title", &row_keys), ("neighbour", "neighbour_title", &nodes)]
            }
            RankingKeys::Users(..) => vec![("item", "title", &nodes)],
            _ => vec![("node", "title", &nodes)],
        };

        let mut columns = match keys {
            RankingKeys::Queries(queries, _) => vec![("query", Column::Names(queries, &row_keys))],
            RankingKeys::Users(users, ..) => vec![("user", Column::Names(users, &row_keys))],
            _ => Vec::new(),
        };
        for &(header, _, ids) in &node_columns {
            columns.push((header, Column::Names(names, ids)));
        }
        columns.push(("score", Column::Floats(&scores)));
        let (source_names, sources);
        if let RankingKeys::Users(.., are_popular) = keys {
            source_names = Names::from_unique(["history", "popular"])?;
            sources = repeat_for_rows(&Vec::from_iter(are_popular.iter().copied().map(u32::from)));
            columns.push(("source", Column::Names(&source_names, &sources)));
        }
        let mut title_columns = Vec::new();
        if let Some(titles) = &self.titles {
            for &(_, header, ids) in &node_columns {
                let title_ids =
                    Vec::from_iter(ids.iter().map(|&id| titles.text_indices[id as usize]));
                title_columns.push((header, &titles.texts, title_ids));
            }
        }
        for (header, texts, title_ids) in &title_columns {
            columns.push((header, Column::Names(texts, title_ids)));
        }
        // The job's own progress counts rankings, not rows.
        self.table.write(&columns, &Progress::default())
    }

    pub fn finish(self) -> Result<()> {
        self.table.finish()
    }
}
