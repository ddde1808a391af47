//! Resolves the node, label and title columns of a table with rows of nodes.

use hopvec_core::Result;
use itertools::Itertools;

use super::Resolver;
use crate::AttributeOptions;
use crate::table::vocabulary::{
    ENTITY, FEATURE, ITEM, LABEL, NODE, TITLE, USER, WEAK_LABEL, has_id_suffix, is_entity_name,
    matches_keywords, normalize_name, rank_name,
};
use crate::table::{CellType, RowShape, Table};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NodeContent {
    /// Rows of labels or features may be in node order, without a node column.
    Labels,
    Features,
    /// Vectors, titles or a list.
    NamedRows,
}

pub struct NodeColumns<'a> {
    pub resolver: Resolver<'a>,
    /// `None` if row `i` belongs to the `i`-th node.
    pub node: Option<usize>,
    /// The column of the `label_column` option.
    label: Option<usize>,
}

pub enum LabelColumns {
    One(usize),
    /// One column of 0 and 1 per label.
    Indicators(Vec<usize>),
    /// A node followed by any number of labels.
    Lists,
}

impl<'a> NodeColumns<'a> {
    pub fn resolve(
        table: &'a mut Table,
        options: &AttributeOptions,
        content: NodeContent,
    ) -> Result<Self> {
        if table.is_empty() {
            return Err(table.error("there are no rows in the file"));
        }
        let mut resolver = Resolver::new(table);
        let chosen = resolver.take_option("node_column", options.node_column.as_deref())?;
        let label = resolver.take_option("label_column", options.label_column.as_deref())?;
        let node = match chosen {
            None if content != NodeContent::NamedRows && resolver.is_in_node_order(content)? => {
                None
            }
            None => Some(resolver.infer_node_column()?),
            chosen => chosen,
        };
        resolver.take(node);
        Ok(Self { resolver, node, label })
    }

    /// Returns the `label_column`, then the columns with label names in order of priority.
    fn list_label_columns(&self) -> Vec<usize> {
        let resolver = &self.resolver;
        let coordinate = resolver.find_named("x").and(resolver.find_named("y"));
        let rank_column =
            |column| Some((rank_name(LABEL, resolver.table.column_name(column))?, column));
        let candidates =
            resolver.list_data_columns().into_iter().filter(|&column| Some(column) != coordinate);
        self.label
            .into_iter()
            .chain(candidates.filter_map(rank_column).sorted().map(|(_, column)| column))
            .collect()
    }

    pub fn resolve_labels(&self) -> Result<LabelColumns> {
        let resolver = &self.resolver;
        let table = &*resolver.table;
        let mut columns = resolver.list_data_columns();
        for column in self.list_label_columns() {
            // Gephi's `Label` is a title.
            let (row_count, value_count) =
                (table.profile.row_count, table.column(column).count_values());
            let is_title = Some(column) != self.label
                && columns.len() > 1
                && (row_count >= 10
                    || resolver.find_named("modularityclass").is_some()
                        && resolver.is_named(column, "label"))
                && 10 * table.collect_distinct(&[column])?[0].len() >= 8 * value_count;
            if !is_title {
                return Ok(LabelColumns::One(column));
            }
            columns.retain(|&other| other != column);
        }
        let is_binary = |&column: &usize| {
            table.column(column).is_blank()
                || table.column(column).has_only(&[
                    CellType::Zero,
                    CellType::One,
                    CellType::Boolean,
                ])
        };
        Ok(match columns[..] {
            _ if !table.has_header() && table.profile.ragged_count > 0 && self.node.is_some() => {
                LabelColumns::Lists
            }
            [only] => LabelColumns::One(only),
            [_, _, ..] if columns.iter().all(is_binary) => LabelColumns::Indicators(columns),
            [_, _, ..] if !table.has_header() && self.node.is_some() => LabelColumns::Lists,
            _ => {
                let suggestion = columns.last().copied().unwrap_or(0);
                return Err(
                    resolver.refuse("which column has the labels", &[("label_column", suggestion)])
                );
            }
        })
    }

    /// Returns the feature column and the value column, if the rows are `node, feature[, value]`.
    pub fn resolve_long_features(&self) -> Result<Option<(usize, Option<usize>)>> {
        let resolver = &self.resolver;
        let table = &*resolver.table;
        let (node, feature, value) = match (self.node, &resolver.list_data_columns()[..]) {
            (Some(node), &[feature]) => (node, feature, None),
            (Some(node), &[feature, value]) if table.column(value).is_numeric() => {
                (node, feature, Some(value))
            }
            _ => return Ok(None),
        };
        let profile = table.column(feature);
        let has_ids = !profile.has_fractions()
            && profile.count(&[CellType::Amount]) == 0
            && !table.sample_cells(feature).any(|cell| cell.starts_with('-'));
        let distinct_count = table.collect_distinct(&[node])?[0].len();
        let is_named = resolver.is_named(feature, FEATURE) || !table.has_custom_header();
        // A few repeated rows in a wide table are an error, not a sign of this form.
        let has_repeats = match value {
            _ if is_named || is_entity_name(table.column_name(feature)) => {
                distinct_count < table.profile.row_count
            }
            Some(_) => !profile.is_numeric() && 10 * distinct_count <= 8 * table.profile.row_count,
            None => distinct_count < table.profile.row_count,
        };
        let is_long = !profile.is_list()
            && !self.resolve_wide_features().1.contains(&feature)
            && !value.is_some_and(|value| resolver.is_named(value, LABEL))
            && (has_ids && (resolver.is_named(feature, FEATURE) || !table.has_header())
                || has_repeats);
        Ok(is_long.then_some((feature, value)))
    }

    /// Returns the feature columns of a wide table, and the label columns that are left out.
    pub fn resolve_wide_features(&self) -> (Vec<usize>, Vec<usize>) {
        let mut labels = self.list_label_columns();
        labels.retain(|&column| {
            Some(column) == self.label || !self.resolver.is_named(column, WEAK_LABEL)
        });
        let mut features = self.resolver.list_data_columns();
        features.retain(|column| !labels.contains(column));
        (features, labels)
    }

    /// Fails if one of `columns` has a type whose cells cannot be read.
    pub fn check_types(&self, columns: &[usize]) -> Result<()> {
        let table = &*self.resolver.table;
        match table.layout.unsupported_columns.iter().find(|column| columns.contains(column)) {
            Some(&column) => Err(table.error(format!("{} has a nested or encoded type that cannot be read; cast it to numbers, text or lists of those, or remove it", table.describe_column(column)))),
            None => Ok(()),
        }
    }

    /// Returns the column `choice`; else one named like a title; else the first of text.
    pub fn resolve_title(&mut self, choice: Option<&str>) -> Result<usize> {
        let resolver = &mut self.resolver;
        let chosen = resolver.take_option("title_column", choice)?;
        let columns = resolver.list_data_columns();
        let has_title_suffix = |&column: &usize| {
            let name = normalize_name(resolver.table.column_name(column));
            ["name", "title"].iter().any(|suffix| name.ends_with(suffix))
        };
        let named = resolver.find_named(TITLE).or(columns.iter().copied().find(has_title_suffix));
        let text = columns.iter().copied().find(|&column| resolver.is_text(column));
        match (chosen.or(named).or(text), &columns[..]) {
            (Some(column), _) | (None, &[column]) => Ok(column),
            (None, []) => Err(resolver.table.error("each row must have a node and a title")),
            (None, &[first, ..]) => {
                Err(resolver.refuse("which column has the titles", &[("title_column", first)]))
            }
        }
    }
}

impl Resolver<'_> {
    /// Returns whether the table has values only, as the files of OGB and TU have.
    fn is_in_node_order(&mut self, content: NodeContent) -> Result<bool> {
        let has_id_column =
            (0..self.table.width()).any(|column| self.is_index(column) || self.has_id_name(column));
        let is_binary = self.table.profile.row_count > 10
            && self.table.column(0).has_only(&[CellType::Zero, CellType::One, CellType::Boolean]);
        let starts_with_values = !has_id_column && (is_binary || self.starts_with_labels()?);
        let table = &mut *self.table;
        // Labels such as `Case Based` look like two columns, but their rows repeat.
        let has_repeated_rows = 2 * table.sample.iter().unique().count() <= table.sample.len();
        if table.is_space_delimited()
            && !table.has_header()
            && !table.column(0).is_numeric()
            && has_repeated_rows
        {
            table.set_shape(RowShape::Lines)?;
            if matches_keywords(LABEL, &table.sample[0][0]) {
                table.skip_first_row()?;
            }
            table.load()?;
        }
        let has_repeats = || {
            table.collect_distinct(&[0]).map(|names| 2 * names[0].len() <= table.profile.row_count)
        };
        let is_unnamed = match table.width() {
            1 => table.profile.ragged_count == 0,
            _ if starts_with_values => true,
            _ if table.has_custom_header()
                || table.column_names().first().is_some_and(String::is_empty) =>
            {
                false
            }
            // A long table also repeats its nodes, and has at most three columns.
            width => {
                table.column(0).has_fractions()
                    || width > 3
                        && content == NodeContent::Features
                        && table.profile.ragged_count == 0
                        && table.column(0).has_only_numbers()
                        && has_repeats()?
            }
        };
        if is_unnamed && table.profile.line_count != table.profile.row_count as u64 {
            return Err(table.error("the rows have no node column and so must be in node order, but some lines between them are empty; remove those lines, or write NA in them"));
        }
        Ok(is_unnamed)
    }

    fn has_id_name(&self, column: usize) -> bool {
        let name = self.table.column_name(column);
        (is_entity_name(name) || matches_keywords(NODE, name) || matches_keywords("idx key", name))
            && !matches_keywords(LABEL, name)
    }

    fn starts_with_labels(&self) -> Result<bool> {
        Ok(self.is_named(0, LABEL) && !self.table.is_unique(0)?)
    }

    /// Chooses between an unnamed `index` and the `first` of `column_count` data columns.
    fn choose_index_or_first(
        &self,
        index: usize,
        first: usize,
        column_count: usize,
    ) -> Result<usize> {
        let table = &*self.table;
        if column_count < 2
            || !table.column(index).has_only_numbers()
            || table.column(first).has_fractions()
        {
            return Ok(index);
        }
        let (has_id_name, is_unique) = (self.has_id_name(first), table.is_unique(first)?);
        let is_entity = [USER, ITEM, ENTITY].iter().any(|keywords| self.is_named(first, keywords));
        // A long table repeats its nodes, and has at most three columns.
        let may_be_long = has_id_name && !is_unique && column_count <= 3;
        if has_id_name && is_unique
            || may_be_long && is_entity
            || is_unique && self.is_text(first) && self.is_row_counter(index)
        {
            Ok(first)
        } else if may_be_long && has_id_suffix(table.column_name(first))
            || table.profile.row_count >= 20
                && self.is_row_counter(first)
                && !table.sample_cells(first).eq(table.sample_cells(index))
        {
            Err(self.refuse(
                "whether the nodes are in the index (`node_column=1`) or in the next column",
                &[("node_column", first)],
            ))
        } else {
            Ok(index)
        }
    }

    /// Returns the column with a node name; else a row index, unless IDs follow it; else the first column.
    fn infer_node_column(&self) -> Result<usize> {
        let table = &*self.table;
        let (indices, columns): (Vec<_>, Vec<_>) =
            self.remaining().partition(|&column| self.is_index(column));
        let (first, last) =
            (columns.first().copied().unwrap_or(0), table.width().saturating_sub(1));
        // After a column of IDs, `name` and `id` describe them.
        let starts_with_ids = self.has_id_name(first) && table.is_unique(first)?;
        let is_secondary = |column| {
            column != first
                && (starts_with_ids && !self.is_named(column, "node vertex")
                    || columns.len() != 2 && self.is_named(column, "name"))
        };
        if let Some(named) = self.find_named(NODE).filter(|&column| !is_secondary(column)) {
            return Ok(named);
        } else if let Some(&index) = indices.first() {
            return self.choose_index_or_first(index, first, columns.len());
        } else if let Some(&named) = columns.iter().find(|&&column| self.has_id_name(column))
            && self.starts_with_labels()?
        {
            return Ok(named);
        }
        match [first, last].map(|column| table.column(column).has_fractions()) {
            // Some tools put the names last.
            [true, false]
                if table.has_header()
                    && (self.is_text(last) || is_entity_name(table.column_name(last))) =>
            {
                Ok(last)
            }
            [true, _] if table.width() > 2 => Err(self.refuse(
                "which column names the nodes, as the first has fractions",
                &[("node_column", last)],
            )),
            _ => Ok(first),
        }
    }
}
