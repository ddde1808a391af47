//! Matching the node IDs of two inputs, such as labels and a graph.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use crate::{
    AttributeOrigin, Error, Names, NodeId, Report, Result, RowIds, format_count, format_thousands,
};

/// The minimum fraction of the smaller input's IDs that must match.
const MIN_MATCH_FRACTION: f64 = 0.1;
const EXAMPLE_COUNT: usize = 3;

/// The correspondence between the IDs of an input and a set of nodes.
///
/// An ID matches the node of that exact name. Failing that, it matches the only node that differs in
/// formatting alone: a type prefix, letter case, or the spelling of an integer.
pub struct Matching<'a> {
    original_ids: &'a Names,
    nodes: &'a Names,
    /// The IDs, spelled as the nodes are.
    pub ids: Cow<'a, Names>,
    /// The index of each node among the IDs.
    pub rows: Vec<Option<NodeId>>,
}

impl<'a> Matching<'a> {
    /// Fails if the IDs differ from the nodes in formatting, and more than one reading is possible.
    pub fn new(ids: &'a Names, nodes: &'a Names, origin: &AttributeOrigin) -> Result<Self> {
        let mut matching = Self::exact(ids, nodes);
        if origin.row_ids != RowIds::Names {
            if find_first_number(ids.len(), nodes, origin.row_ids)? == 1 {
                matching.respell(Names::from_range(1, ids.len()));
            }
            return Ok(matching);
        }
        if matching.count_matches() == 0
            && let Some(prefixed) = matching.match_prefixes(origin)?
        {
            matching.respell(prefixed);
        }
        if matching.count_matches() < ids.len().min(nodes.len())
            && let Some(respelled) = matching.match_spellings()?
        {
            matching.respell(respelled);
        }
        Ok(matching)
    }

    pub fn exact(ids: &'a Names, nodes: &'a Names) -> Self {
        let rows = nodes.iter().map(|name| ids.get(name)).collect();
        Self { original_ids: ids, nodes, ids: Cow::Borrowed(ids), rows }
    }

    fn respell(&mut self, ids: Names) {
        self.rows = self.nodes.iter().map(|name| ids.get(name)).collect();
        self.ids = Cow::Owned(ids);
    }

    pub fn count_matches(&self) -> usize {
        self.rows.iter().flatten().count()
    }

    /// Returns each matched ID that differs from its node, with that node.
    pub fn list_respelled(&self) -> impl Iterator<Item = (&str, &str)> {
        let rows = self.rows.iter().flatten().filter(|_| matches!(self.ids, Cow::Owned(_)));
        rows.map(|&row| (&self.original_ids[row], &self.ids[row])).filter(|(id, node)| id != node)
    }

    /// Reports the IDs and nodes without a match, and fails if under 10% match. `content` names the
    /// input in messages, such as `"labels"`.
    pub fn check(&self, content: &str) -> Result<Report> {
        let match_count = self.count_matches();
        self.check_count(
            MIN_MATCH_FRACTION * self.ids.len().min(self.nodes.len()) as f64,
            content,
        )?;
        let mut report = self.report_respelled(content);
        report.add_count(
            self.ids.len() - match_count,
            "unknown node",
            &format!("{content} for {{}}"),
        );
        report.add_count(self.nodes.len() - match_count, "node", &format!("no {content} for {{}}"));
        Ok(report)
    }

    /// Fails if no ID matches.
    pub fn check_any(&self, content: &str) -> Result<()> {
        self.check_count(0.0, content)
    }

    fn check_count(&self, min_count: f64, content: &str) -> Result<()> {
        let match_count = self.count_matches();
        if match_count > 0 && match_count as f64 >= min_count {
            return Ok(());
        }
        Err(Error::data(format!(
            "{} of {} in the {content} match the nodes; IDs in the {content}: {}; node IDs: {}",
            format_thousands(match_count),
            format_count(self.ids.len(), "ID"),
            format_examples(self.original_ids),
            format_examples(self.nodes),
        )))
    }

    pub fn report_respelled(&self, content: &str) -> Report {
        let mut report = Report::default();
        if let Some((id, node)) = self.list_respelled().next() {
            let count = format_count(self.list_respelled().count(), "ID");
            report.add_line(format!("matched {count} of the {content} to nodes that are written differently, such as {id:?} to {node:?}"));
        }
        report
    }

    /// Adds or removes a type prefix such as `item:`. The node column may name the type.
    fn match_prefixes(&self, origin: &AttributeOrigin) -> Result<Option<Names>> {
        let ids = self.original_ids;
        let split_prefix =
            |name| str::split_once(name, ':').filter(|parts| !parts.1.starts_with("//"));
        let node_parts = Vec::from_iter(self.nodes.iter().filter_map(split_prefix));
        if node_parts.is_empty() {
            let bare_ids =
                Vec::from_iter(ids.iter().map(|id| split_prefix(id).map_or(id, |parts| parts.1)));
            let Some(example) = bare_ids.iter().position(|id| self.nodes.get(id).is_some()) else {
                return Ok(None);
            };
            let ambiguity = |_| {
                self.ambiguity_error(
                    bare_ids[example],
                    "remove the type prefixes from one input, or add them to the other",
                )
            };
            return Names::from_unique(&bare_ids).map(Some).map_err(ambiguity);
        }
        let keys = HashSet::from_iter(ids.iter().map(normalize_id));
        let mut hits =
            Vec::from_iter(node_parts.iter().filter(|parts| keys.contains(&normalize_id(parts.1))));
        let get_stem = |name: &str| {
            name.to_lowercase()
                .replace(|other: char| !other.is_alphanumeric(), "")
                .trim_end_matches("id")
                .to_owned()
        };
        let mut prefixes = Vec::from_iter(HashSet::from_iter(hits.iter().map(|parts| parts.0)));
        let all_prefixes = HashSet::from_iter(node_parts.iter().map(|parts| parts.0));
        let find_named = |names: &str| {
            let is_named = |prefix: &&str| {
                names.split(' ').any(|name| !name.is_empty() && name == get_stem(prefix))
            };
            Some(Vec::from_iter(all_prefixes.iter().copied().filter(is_named)))
                .filter(|named| named.len() == 1)
        };
        if let Some(named) =
            find_named(&get_stem(&origin.node_column)).or_else(|| find_named(origin.type_synonyms))
            && !hits.is_empty()
        {
            prefixes = named;
        }
        if let [prefix] = prefixes[..] {
            return Names::from_unique(ids.iter().map(|id| format!("{prefix}:{id}"))).map(Some);
        } else if prefixes.is_empty() {
            return Ok(None);
        }
        // The IDs are of several types, so each must identify one node.
        hits.sort_by_key(|parts| parts.1);
        let prefix_of: HashMap<_, _> = hits.iter().map(|parts| (parts.1, parts.0)).collect();
        let repeated =
            hits.array_windows().find(|[left, right]| left.1 == right.1).map(|pair| pair[0].1);
        match repeated.or_else(|| ids.iter().find(|id| !prefix_of.contains_key(id))) {
            Some(id) => Err(self.ambiguity_error(
                id,
                "add the type prefix to the IDs, or give their column the name of the type",
            )),
            None => {
                Names::from_unique(ids.iter().map(|id| format!("{}:{id}", prefix_of[id]))).map(Some)
            }
        }
    }

    /// Replaces each unmatched ID by the unmatched node with the same normal form.
    fn match_spellings(&self) -> Result<Option<Names>> {
        let mut groups: HashMap<Cow<str>, (Vec<&str>, Vec<NodeId>)> = HashMap::default();
        for id in self.ids.iter().filter(|id| self.nodes.get(id).is_none()) {
            groups.entry(normalize_id(id)).or_default().0.push(id);
        }
        for (node, name) in (0..).zip(self.nodes.iter()) {
            groups.get_mut(&normalize_id(name)).into_iter().for_each(|group| group.1.push(node));
        }
        let mut replacements = HashMap::default();
        let mut conflicts = Vec::new();
        for (ids, nodes) in groups.values() {
            match (&ids[..], &nodes[..]) {
                (_, []) => {}
                (&[id], &[node]) if self.rows[node as usize].is_none() => {
                    _ = replacements.insert(id, &self.nodes[node])
                }
                _ => conflicts.push(ids[0]),
            }
        }
        match conflicts.iter().min() {
            // Most IDs match exactly and some differ only in formatting, so formatting is significant.
            Some(_) if self.count_matches() > replacements.len() + conflicts.len() => Ok(None),
            Some(id) => Err(self.ambiguity_error(id, "write the IDs exactly as the nodes are")),
            None if replacements.is_empty() => Ok(None),
            None => {
                Names::from_unique(self.ids.iter().map(|id| *replacements.get(id).unwrap_or(&id)))
                    .map(Some)
            }
        }
    }

    fn ambiguity_error(&self, id: &str, remedy: &str) -> Error {
        let is_similar = |name: &&str| {
            [*name, name.split_once(':').map_or("", |parts| parts.1)]
                .map(normalize_id)
                .contains(&normalize_id(id))
        };
        let [ids, nodes] = [self.original_ids, self.nodes].map(|names| {
            let examples = names
                .iter()
                .filter(is_similar)
                .chain(names.iter().filter(|name| !is_similar(name)));
            Vec::from_iter(examples.take(EXAMPLE_COUNT).map(|name| format!("{name:?}"))).join(", ")
        });
        Error::data(format!(
            "it is not clear which node the ID {id:?} is; IDs in the input: {ids}; node IDs: {nodes}; {remedy}"
        ))
    }
}

/// Returns `ids`, which may name new nodes, in the spelling of `nodes`. One ID that differs in
/// formatting may be a new node, so they are respelled only if that matches more than it leaves as is.
pub fn respell_ids<'a>(
    ids: &'a Names,
    nodes: &'a Names,
    origin: &AttributeOrigin,
    content: &str,
) -> Result<(Cow<'a, Names>, Report)> {
    if origin.row_ids == RowIds::Names
        && 2 * ids.iter().filter(|id| nodes.get(id).is_some()).count() >= ids.len()
    {
        return Ok((Cow::Borrowed(ids), Report::default()));
    }
    let matching = Matching::new(ids, nodes, origin)?;
    if 2 * matching.list_respelled().count() <= matching.count_matches() {
        return Ok((Cow::Borrowed(ids), Report::default()));
    }
    let report = matching.report_respelled(content);
    Ok((matching.ids, report))
}

/// Returns the number of the node that the first of `row_count` rows belongs to: 0 or 1.
fn find_first_number(row_count: usize, nodes: &Names, row_ids: RowIds) -> Result<usize> {
    let [has_zero, has_last] =
        [0, row_count].map(|number| nodes.get(&number.to_string()).is_some());
    let has_row = |name: &str| name.parse().is_ok_and(|number: usize| number <= row_count);
    // A surplus row may be a header, which would shift all the others.
    let has_surplus = has_zero && nodes.get(&row_count.saturating_sub(1).to_string()).is_none();
    match row_ids {
        RowIds::Positions if has_zero == has_last || has_surplus || !nodes.iter().all(has_row) => {
            Err(Error::data(format!(
                "the {} have no node column, so the nodes must be 0 to {} or 1 to {row_count}, but there are {} such as {}; add a column of node IDs, or list the nodes without edges in `nodes`",
                format_count(row_count, "row"),
                row_count.saturating_sub(1),
                format_count(nodes.len(), "node"),
                format_examples(nodes),
            )))
        }
        _ => Ok(usize::from(has_last && !has_zero)),
    }
}

/// Returns `id` in lowercase, with an integer such as `007`, `7.0` or `7e+00` as `7`.
fn normalize_id(id: &str) -> Cow<'_, str> {
    let id = id.trim();
    let (prefix, name) = id.split_at(id.find(':').map_or(0, |colon| colon + 1));
    let digits = name.trim_end_matches('0').strip_suffix('.').unwrap_or(name);
    let is_padded = digits.len() < name.len() || digits.starts_with('0');
    let integer = match digits.parse::<i128>() {
        Ok(integer) => is_padded.then_some(integer),
        Err(_) if name.contains('+') => {
            name.parse::<f64>().ok().filter(|value| value.fract() == 0.0).map(|value| value as i128)
        }
        Err(_) => None,
    };
    match integer {
        Some(integer) => format!("{}{integer}", prefix.to_lowercase()).into(),
        None if id.chars().any(char::is_uppercase) => id.to_lowercase().into(),
        None => id.into(),
    }
}

/// Formats the first three names for an error message: `"a", "b", "c"`.
pub fn format_examples(names: &Names) -> String {
    if names.is_empty() {
        return "none".into();
    }
    Vec::from_iter(names.iter().take(EXAMPLE_COUNT).map(|name| format!("{name:?}"))).join(", ")
}
