use hopvec_core::{Names, Report};
use hopvec_graph::GraphBuilder;

/// The labels of nodes whose IDs in the file are only numbers.
#[derive(Default)]
pub struct NodeTitles(Vec<(u32, String)>);

impl NodeTitles {
    pub fn set(&mut self, node: u32, title: &str) {
        self.0.push((node, title.into()));
    }

    /// Uses the labels as node names, if every node has a unique, non-empty one.
    pub fn apply(mut self, attribute: &str, builder: &mut GraphBuilder, report: &mut Report) {
        if self.0.is_empty() {
            return;
        }
        self.0.sort_by_key(|title| title.0);
        let is_complete = self.0.iter().map(|title| title.0 as usize).eq(0..builder.node_count());
        let is_usable = is_complete && self.0.iter().all(|title| !title.1.is_empty());
        match Names::from_unique(self.0.iter().map(|title| &title.1)) {
            Ok(names) if is_usable => {
                builder.set_names(names);
                report.add_line(format!("nodes are named by their {attribute}"));
            }
            _ => report.add_line(format!(
                "nodes are named by their id, since not each has a {attribute} of its own"
            )),
        }
    }
}
