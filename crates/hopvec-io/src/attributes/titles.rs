use hopvec_core::matching::Matching;
use hopvec_core::{NameTable, Names, NodeId, Progress, Report, Result, format_count};

use super::{AttributeOptions, builder::describe_nodes};
use crate::roles::{NodeColumns, NodeContent};
use crate::source::{Input, Source, build_report};

/// The display text of each node, such as a film's name.
pub struct Titles {
    pub texts: Names,
    /// Each node's index into `texts`, or `NodeId::MAX` for a node without a title.
    pub text_indices: Vec<u32>,
}

impl Titles {
    /// Builds the table from an optional title per node.
    pub fn new<'a>(titles: impl Iterator<Item = Option<&'a str>>) -> Result<Self> {
        let mut texts = NameTable::default();
        let intern_title = |title: Option<&str>| {
            title.filter(|text| !text.is_empty()).map_or(Ok(NodeId::MAX), |text| texts.intern(text))
        };
        let of_node = titles.map(intern_title).collect::<Result<_>>()?;
        Ok(Self { texts: texts.finish(), text_indices: of_node })
    }

    pub fn get(&self, node: NodeId) -> Option<&str> {
        let index = self.text_indices[node as usize];
        (index != NodeId::MAX).then(|| &self.texts[index])
    }
}

/// Reads rows of node and title. `title_column` is a name or a number from 1.
pub fn read_titles(
    input: impl Into<Input>,
    nodes: &Names,
    title_column: Option<&str>,
    options: &AttributeOptions,
    progress: &Progress,
) -> Result<(Titles, Report)> {
    let source = Source::open(input, progress)?;
    let location = source.location();
    let mut table = options.open_table(source, "titles")?;
    table.load()?;
    let mut columns = NodeColumns::resolve(&mut table, options, NodeContent::NamedRows)?;
    let (node, title) = (columns.node.unwrap_or(0), columns.resolve_title(title_column)?);
    let (description, mut origin) = describe_nodes(&table, Some(node));
    let mut report = Report::default();
    report.add_line(format!("{description}, and titles in {}", table.describe_column(title)));
    if !table.has_header() {
        // Titles are more often those of items than of users.
        origin.node_column = "target".into();
    }
    let (mut ids, mut texts) = (NameTable::default(), Vec::new());
    report.append(table.for_each_row(|row| {
        let id = ids.intern(&row.name(node)?)? as usize;
        texts.resize(ids.len(), String::new());
        if !row.cell(title).is_empty() {
            texts[id] = row.name(title)?.into();
        }
        Ok(())
    })?);
    let ids = ids.finish();
    let matching = Matching::new(&ids, nodes, &origin)
        .and_then(|matching| matching.check_any("titles").map(|()| matching));
    let rows = matching.map_err(|error| error.with_location(location.clone()))?.rows;
    let titles = Titles::new(rows.iter().map(|row| Some(texts[(*row)? as usize].as_str())))?;
    let match_count = titles.text_indices.iter().filter(|&&index| index != NodeId::MAX).count();
    Ok((
        titles,
        build_report(
            &location,
            format!("titles for {}", format_count(match_count, "node")),
            report,
        ),
    ))
}
