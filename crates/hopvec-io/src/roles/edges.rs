//! Resolves the endpoint, weight and direction columns of an edge table.

use hopvec_core::{Names, Result};
use hopvec_graph::NodeTypes;
use itertools::Itertools;

use super::Resolver;
use crate::ReadOptions;
use crate::table::vocabulary::{
    self, EDGE_TYPE, ITEM, ROW_NUMBER, SOURCE, TARGET, TIME, USER, WEIGHT,
};
use crate::table::vocabulary::{has_id_suffix, have_same_type, is_entity_name, matches_keywords};
use crate::table::{CellType, Table};

const VALUE_KEYWORDS: [&str; 3] = [WEIGHT, TIME, EDGE_TYPE];
/// The number of leading columns that are compared as endpoints.
const MAX_COMPARED_COLUMNS: usize = 6;
/// A name that two columns share in this many rows saves comparing all their rows.
const OVERLAP_ROW_COUNT: usize = 5000;

pub struct EdgeColumns {
    pub source: usize,
    pub target: usize,
    pub weight: WeightSource,
    /// Gephi's column of `Directed` and `Undirected`. hopvec also uses `Node`, for an edgeless
    /// node.
    pub edge_type: Option<usize>,
    /// The type names of the sources and of the targets, for a bipartite graph.
    pub type_names: [String; 2],
    pub endpoint_types: EndpointTypes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WeightSource {
    None,
    Column(usize),
    /// A column of networkx attribute dictionaries, such as `{'weight': 3}`.
    Dictionary(usize),
}

/// What the header says about a name that occurs in both endpoint columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EndpointTypes {
    Same,
    /// It is two nodes, as under `user_id,item_id`.
    Different,
    /// It may be one node or two.
    Unknown,
    /// The names have type prefixes, which the columns `source_type` and `target_type` repeat.
    Prefixed,
}

impl EdgeColumns {
    pub fn resolve(table: &mut Table, options: &ReadOptions) -> Result<Self> {
        let last = table.width().saturating_sub(1);
        let dictionary = Some(last)
            .filter(|&last| last >= 2 && table.column(last).has_only(&[CellType::Dictionary]));
        let mut resolver = Resolver::new(table);
        let source = resolver.take_option("source", options.source.as_deref())?;
        let target = resolver.take_option("target", options.target.as_deref())?;
        let chosen_weight = options.weight.as_deref().filter(|_| dictionary.is_none());
        let weight = resolver.take_option("weight", chosen_weight)?;
        let (source, target) = resolver.resolve_endpoints(source, target)?;
        resolver.taken.extend([source, target]);
        let weight = match (dictionary, weight) {
            _ if !options.edges.uses_weights() => WeightSource::None,
            (Some(column), _) => WeightSource::Dictionary(column),
            (_, Some(column)) => WeightSource::Column(column),
            _ => resolver
                .infer_weight(source, target)?
                .map_or(WeightSource::None, WeightSource::Column),
        };
        let is_direction = |cell: &str| matches_keywords("directed undirected mutual node", cell);
        let edge_type = resolver.find_named(EDGE_TYPE).filter(|&column| {
            resolver.is_text(column) && resolver.table.sample_cells(column).all(is_direction)
        });
        let (type_names, endpoint_types) = resolver.find_endpoint_types(source, target);
        if let WeightSource::Column(column) = weight
            && table.has_unknown_decimal_mark(column)
        {
            table.load()?;
        }
        Ok(Self { source, target, weight, edge_type, type_names, endpoint_types })
    }

    /// Returns whether the header has the two `types` in the opposite order.
    pub fn is_reverse_of(&self, types: &NodeTypes) -> bool {
        let count_matches = |order: [usize; 2]| {
            let pairs =
                order.map(|index| (&self.type_names[index], &types.names()[order[0] ^ index]));
            pairs
                .into_iter()
                .filter(|(name, type_name)| vocabulary::are_synonyms(name, type_name))
                .count()
        };
        count_matches([1, 0]) > count_matches([0, 1])
    }

    /// Returns a description such as `from "a" to "b", with the weight in "count"; not used:
    /// "time"`.
    pub fn describe(&self, table: &Table) -> String {
        let describe_column = |column| table.describe_column(column);
        let mut used = vec![Some(self.source), Some(self.target), self.edge_type];
        let mut text =
            format!("from {} to {}", describe_column(self.source), describe_column(self.target));
        if let WeightSource::Column(column) | WeightSource::Dictionary(column) = self.weight {
            text += &format!(", with the weight in {}", describe_column(column));
            used.push(Some(column));
        }
        let unused = (0..table.width())
            .filter(|&column| !used.contains(&Some(column)) && !table.column(column).is_blank());
        let unused = unused.map(describe_column).collect_vec();
        if !unused.is_empty() && self.endpoint_types != EndpointTypes::Prefixed {
            text += &format!("; not used: {}", unused.iter().take(4).join(", "));
        }
        if unused.len() > 4 {
            text += &format!(" and {} more", unused.len() - 4);
        }
        text
    }
}

impl Resolver<'_> {
    fn resolve_endpoints(
        &mut self,
        source: Option<usize>,
        target: Option<usize>,
    ) -> Result<(usize, usize)> {
        let (source, target) = match (source, target) {
            (None, None) => self.find_named_pair()?.unzip(),
            (None, _) => (self.take_named(SOURCE), target),
            (_, None) => (source, self.take_named(TARGET)),
            both => both,
        };
        if let Some(pair) = source.zip(target) {
            return Ok(pair);
        }
        // A column that is empty in the sample may have names later.
        if self.table.width() > 2
            && self.remaining().take(2).any(|column| self.table.column(column).is_blank())
        {
            self.table.load()?;
        }
        let (mut likely, unlikely): (Vec<_>, Vec<_>) =
            self.remaining().partition(|&column| self.may_hold_nodes(column));
        let missing_count = usize::from(source.is_none()) + usize::from(target.is_none());
        if missing_count == 2 && likely.len() > 2 && self.is_edge_id(likely[0], likely[1])? {
            // `id,name,manager_id` may be a table of nodes that refer to each other.
            let get_name = |column| self.table.column_name(column);
            let is_reference = |&&column: &&usize| {
                has_id_suffix(get_name(column)) && vocabulary::is_relative(get_name(column))
            };
            if let Some(&reference) = likely.iter().find(is_reference)
                && !is_entity_name(get_name(likely[1]))
            {
                return Err(self.refuse_endpoints(likely[0], reference));
            }
            likely.remove(0);
        }
        let has_long_names = self.table.is_space_delimited()
            && unlikely
                .last()
                .is_some_and(|&last| self.table.column(last).has_only(&[CellType::Dictionary]));
        match likely[..] {
            [first, second, _, ..] if missing_count == 2 && has_long_names => {
                Err(self.refuse_endpoints(first, second))
            }
            [_, _, _, ..] if missing_count == 2 => self.choose_endpoints(&likely),
            _ => {
                let mut chosen = likely.into_iter().chain(unlikely).take(missing_count).sorted();
                let pair = source.or_else(|| chosen.next()).zip(target.or_else(|| chosen.next()));
                pair.ok_or_else(|| self.table.error("an edge needs two columns, but the table has one; if it uses another separator, specify `delimiter`"))
            }
        }
    }

    fn may_hold_nodes(&self, column: usize) -> bool {
        use CellType::*;
        let profile = self.table.column(column);
        !(self.is_index(column)
            || profile.is_blank() && !self.table.is_empty()
            || profile.has_only(&[DateTime, TimeOfDay, TextList, Dictionary, Boolean])
            || column > 1 && profile.is_list()
            || VALUE_KEYWORDS.iter().any(|keywords| self.is_named(column, keywords)))
    }

    /// Returns whether `column` numbers the edges, as in `id,who,whom` but not `id,parent,name`.
    fn is_edge_id(&mut self, column: usize, next: usize) -> Result<bool> {
        if column > 0
            || !self.is_named(column, ROW_NUMBER)
            || vocabulary::is_relative(self.table.column_name(next))
        {
            return Ok(false);
        }
        if self.table.is_unique(column)? {
            self.table.load()?;
        }
        self.table.is_unique(column)
    }

    /// Returns the leftmost two columns with paired names, such as `from` and `to`, or `gene1` and
    /// `gene2`.
    fn find_named_pair(&self) -> Result<Option<(usize, usize)>> {
        let is_time =
            |column| self.table.column(column).has_only(&[CellType::DateTime, CellType::TimeOfDay]);
        let is_pair = |&(source, target): &(usize, usize)| {
            let names = [source, target].map(|column| self.table.column_name(column));
            // After two other columns of nodes, a pair such as `lat1,lat2` describes these.
            let is_early = || {
                (0..source)
                    .filter(|&column| {
                        self.may_hold_nodes(column) && !self.is_named(column, ROW_NUMBER)
                    })
                    .count()
                    < 2
            };
            let is_node_stem = |stem: String| match stem.as_str() {
                "" => names[0].to_lowercase() != "start" || is_early(),
                _ if VALUE_KEYWORDS.iter().any(|keywords| matches_keywords(keywords, &stem)) => {
                    false
                }
                _ => stem.len() > 1 && (is_early() || vocabulary::is_node_stem(&stem)),
            };
            self.is_named(source, SOURCE) && self.is_named(target, TARGET)
                || [["i", "j"], ["u", "v"]].contains(&names) && is_early()
                || vocabulary::find_shared_stem(names[0], names[1]).is_some_and(is_node_stem)
        };
        let columns = self
            .remaining()
            .take(self.table.column_names().len().min(32))
            .filter(|&column| !is_time(column));
        let pairs = columns.clone().cartesian_product(columns).filter(is_pair);
        let pairs =
            pairs.sorted_by_key(|&(source, target)| (source.min(target), source.max(target)));
        let pairs = pairs.collect_vec();
        let Some(&(source, target)) = pairs.first() else { return Ok(None) };
        let get_name = |column| self.table.column_name(column);
        let has_node_stem = |&(source, target): &(usize, usize)| {
            vocabulary::find_shared_stem(get_name(source), get_name(target))
                .map(|stem| stem.is_empty() || vocabulary::is_node_stem(&stem))
        };
        // The rivals are `src_ip,dst_ip` after `src_port,dst_port`, or `person,company` before `from,to`.
        let later_pair = pairs
            .iter()
            .find(|pair| has_node_stem(pair) == Some(true))
            .filter(|_| has_node_stem(&pairs[0]) == Some(false));
        let earlier_pair = (0..source.min(target))
            .filter(|&column| self.may_hold_nodes(column))
            .next_tuple()
            .filter(|&(first, second)| {
                [first, second]
                    .map(get_name)
                    .iter()
                    .all(|name| !vocabulary::list_synonyms(name).is_empty())
            });
        match later_pair.copied().or(earlier_pair) {
            Some((first, second)) => Err(self.refuse_endpoints(first, second)),
            None => Ok(Some((source, target))),
        }
    }

    /// Chooses among three or more columns that may hold nodes, by their names and else by the values
    /// that they share.
    fn choose_endpoints(&mut self, candidates: &[usize]) -> Result<(usize, usize)> {
        let (first, second, third) = (candidates[0], candidates[1], candidates[2]);
        let is_entity = |column: usize| is_entity_name(self.table.column_name(column));
        let entities = candidates.iter().copied().filter(|&column| is_entity(column)).collect_vec();
        let user_and_item = self
            .find_named(USER)
            .zip(self.find_named(ITEM))
            .map(|(user, item)| (user.min(item), user.max(item)));
        let named = entities.iter().copied().collect_tuple().or(user_and_item);
        let are_relatives = is_entity(first)
            && have_same_type(self.table.column_name(first), self.table.column_name(second))
                == Some(true);
        if named == Some((first, second)) || are_relatives {
            return Ok((first, second));
        }
        let has_fractions = |column| self.table.column(column).has_fractions();
        if has_fractions(first) != has_fractions(second) && !has_fractions(third) {
            return Err(
                self.refuse_endpoints(if has_fractions(first) { second } else { first }, third)
            );
        }
        let has_numeric_triples = !self.table.has_header()
            && !self.is_text(first)
            && self.is_text(second)
            && !has_fractions(third)
            && 2 * self.table.collect_distinct(&[second])?[0].len()
                <= self.table.profile.row_count.max(20);
        let is_rival = |&column: &usize| {
            self.is_text(column) || is_entity(column) || column == third && has_numeric_triples
        };
        let columns =
            [first, second].into_iter().chain(candidates[2..].iter().copied().filter(is_rival));
        let columns = columns.take(MAX_COMPARED_COLUMNS).collect_vec();
        if columns.len() == 2
            || self.share_text(first, second)? && !self.may_have_split_names(third)
        {
            return Ok((first, second));
        }
        self.table.load()?;
        self.compare_values(&columns, named, &entities)
    }

    /// `named` is the pair that the header suggests, and `entities` are the columns with names of nodes.
    fn compare_values(
        &self,
        columns: &[usize],
        named: Option<(usize, usize)>,
        entities: &[usize],
    ) -> Result<(usize, usize)> {
        let (first, second, third) = (columns[0], columns[1], columns[2]);
        let values = self.table.collect_distinct(columns)?;
        // Small integers overlap by chance, so numbers must share a third of their values.
        let overlap = |[left, right]: [usize; 2]| {
            let min_count = if self.is_text(columns[right]) {
                1
            } else {
                values[left].len().max(values[right].len()).div_ceil(3)
            };
            count_shared(&values[left], &values[right]) >= min_count
        };
        let size = |index: usize| values[index].len();
        let is_triple = overlap([0, 2])
            && !overlap([0, 1])
            && !overlap([1, 2])
            && size(1) <= size(2)
            && self.is_text(second);
        let is_row_id = size(0) == self.table.profile.row_count
            && size(0) >= 10
            && has_id_suffix(self.table.column_name(first));
        let has_numeric_row_ids =
            size(0) == self.table.profile.row_count && self.table.column(first).has_only_numbers();
        let is_only_pair = |(source, target)| {
            let is_rival = |&column: &usize| {
                column != source
                    && column != target
                    && has_id_suffix(self.table.column_name(column))
            };
            !(is_row_id && source == first || entities.iter().any(is_rival))
                && (entities.len() == 2 || self.is_named(source, USER))
        };
        let is_relation =
            !self.table.has_custom_header() && self.is_text(third) && 4 * size(1) < size(2);
        let text_pairs = (0..columns.len())
            .array_combinations()
            .filter(|&[_, right]| self.is_text(columns[right]));
        let overlapping = text_pairs
            .into_iter()
            .find(|&pair| overlap(pair))
            .map(|[left, right]| (columns[left], columns[right]));
        let (source, target) = match (overlapping, named) {
            _ if is_triple && !self.table.has_custom_header() => return Ok((first, third)),
            _ if self.may_have_split_names(third) => (first, second),
            (Some(pair), _) if pair == (first, second) => return Ok(pair),
            (Some(pair), _) if pair == (second, third) && has_numeric_row_ids => return Ok(pair),
            (None, Some(pair)) if is_only_pair(pair) => return Ok(pair),
            (Some(pair), _) | (_, Some(pair)) => pair,
            _ if is_row_id => (second, third),
            _ if is_relation => (first, third),
            _ if let [.., source, target] = entities[..]
                && !entities.contains(&second) =>
            {
                (source, target)
            }
            _ => return Ok((first, second)),
        };
        Err(self.refuse_endpoints(source, target))
    }

    /// Returns whether the text column `third` may be the rest of a name that contains a space.
    fn may_have_split_names(&self, third: usize) -> bool {
        self.table.is_space_delimited() && !self.table.has_custom_header() && self.is_text(third)
    }

    fn share_text(&self, first: usize, second: usize) -> Result<bool> {
        let values = self.table.collect_distinct_in(&[first, second], Some(OVERLAP_ROW_COUNT))?;
        Ok(self.is_text(first) && count_shared(&values[0], &values[1]) > 0)
    }

    fn refuse_endpoints(&self, source: usize, target: usize) -> hopvec_core::Error {
        let subject = match self.table.is_space_delimited() && !self.table.has_header() {
            true => {
                "which columns are the endpoints: names may contain spaces, a column may be a relation, or the file may need `format=adjlist`"
            }
            false => "which columns are the endpoints",
        };
        self.refuse(subject, &[("source", source), ("target", target)])
    }

    /// Returns the numeric column with the name of a weight or, without names, that after the
    /// endpoints.
    fn infer_weight(&mut self, source: usize, target: usize) -> Result<Option<usize>> {
        let next = Some(source.max(target) + 1)
            .filter(|&next| next < self.table.width() && !self.table.has_custom_header());
        let Some(column) = self.find_named(WEIGHT).or(next) else { return Ok(None) };
        let is_numeric =
            |table: &Table| table.column(column).is_numeric() && !table.column(column).is_blank();
        let has_times = |table: &Table| {
            next == Some(column)
                && 2 * table.column(column).unix_time_count > table.column(column).count_values()
        };
        let is_time =
            self.table.column(column).has_only(&[CellType::DateTime, CellType::TimeOfDay]);
        if !is_numeric(self.table) && !is_time {
            self.table.load()?;
        }
        let follows_other_columns =
            (0..column).any(|other| !self.taken.contains(&other) && !self.is_index(other));
        let subject = match next {
            _ if !is_numeric(self.table) => return Ok(None),
            _ if has_times(self.table) => "whether the Unix times are weights",
            Some(next) if follows_other_columns && next + 1 < self.table.width() => {
                "which column is the weight"
            }
            _ => return Ok(Some(column)),
        };
        Err(self.refuse(
            &format!("{subject} (`unweighted=true` ignores weights)"),
            &[("weight", column)],
        ))
    }

    fn find_endpoint_types(&self, source: usize, target: usize) -> ([String; 2], EndpointTypes) {
        let get_prefix = |(endpoint, name): (usize, &'static str)| {
            let row = self.table.sample.first()?;
            let type_name = row.get(self.find_named(name)?)?;
            row.get(endpoint)?
                .starts_with(&NodeTypes::format_prefix(type_name))
                .then(|| type_name.clone())
        };
        if let [Some(first), Some(second)] =
            [(source, "sourcetype"), (target, "targettype")].map(get_prefix)
            && first != second
        {
            return ([first, second], EndpointTypes::Prefixed);
        }
        let names = [source, target].map(|column| self.table.column_name(column));
        if !self.table.has_custom_header() || names[0] == names[1] {
            return (["source".into(), "target".into()], EndpointTypes::Same);
        }
        let endpoint_types = match have_same_type(names[0], names[1]) {
            Some(false) => EndpointTypes::Different,
            None if names.iter().all(|name| name.to_lowercase().ends_with("id"))
                && names.iter().any(|name| is_entity_name(name)) =>
            {
                EndpointTypes::Unknown
            }
            _ => EndpointTypes::Same,
        };
        let to_type_name = |name| {
            vocabulary::strip_annotation(name).replace(char::is_whitespace, "_").replace(':', "")
        };
        (names.map(to_type_name), endpoint_types)
    }
}

fn count_shared(left: &Names, right: &Names) -> usize {
    left.iter().filter(|name| right.get(name).is_some()).count()
}
