//! A comparison as one HTML file, to pass on.

use std::path::Path;

use hopvec_core::{Attributes, Progress, Result, format_thousands};
use hopvec_graph::{Graph, summarize};
use hopvec_io::Output;
use hopvec_tasks::compare::{CompareOptions, Comparison, Details, MethodResult};
use hopvec_tasks::metrics::MeanStd;
use itertools::Itertools;

use crate::chart::{Scale, Series, Style, chart};
use crate::markup::{document, escaped, framed};
use crate::{Context, PlotOptions, marks::Mark, plot};

/// Keeps a report quick to make and small enough to send.
const MOST_MAPPED_NODES: usize = 10_000;

/// Takes a page from [`report_page`].
pub struct ReportWriter(Output);

impl ReportWriter {
    /// Without a path, writes to standard output.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let output = Output::create(path)?;
        match output.suffix() {
            "" | "html" | "htm" => Ok(Self(output)),
            _ => Err(output.cannot_hold("a report; use .html")),
        }
    }

    pub fn write(mut self, page: &str) -> Result<()> {
        self.0.write(page.as_bytes())?;
        self.0.finish()
    }
}

/// `command` says how the comparison was made.
pub fn report_page(
    graph: &Graph,
    labels: Option<&Attributes>,
    (comparison, details): (&Comparison, &Details),
    command: &str,
    progress: &Progress,
) -> Result<String> {
    let task = if labels.is_some() { "Node classification" } else { "Link prediction" };
    let body = [
        format!("<h1>{task}: methods compared</h1>"),
        format!(
            "<p>Made by hopvec {} with:</p><pre>{}</pre>",
            env!("CARGO_PKG_VERSION"),
            escaped(command)
        ),
        format!("<h2>The graph</h2><section>{}{}</section>", summary(graph), degrees(graph)),
        format!(
            "<h2>Methods</h2>{}<p>{}</p>",
            scores(comparison, &details.options),
            protocol(&details.options, labels.is_some())
        ),
        format!(
            "<section>{}{}</section>",
            against_time(comparison),
            curves(details, labels.is_some())
        ),
        losses(details),
        map(graph, labels, details, progress)?,
    ];
    Ok(document(task, include_str!("page/report.css"), &body.join("\n")))
}

fn table(heads: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let cells = |cells: Vec<String>| cells.iter().map(|it| format!("<td>{}", escaped(it))).join("");
    let heads = heads.iter().map(|it| format!("<th>{it}")).join("");
    format!(
        "<table><thead><tr>{heads}<tbody>{}</table>",
        rows.map(|row| format!("\n<tr>{}", cells(row))).join("")
    )
}

fn summary(graph: &Graph) -> String {
    let it = summarize(graph);
    let kind = [
        if it.directed { "directed" } else { "undirected" },
        if it.weighted { "weighted" } else { "unweighted" },
    ];
    let rows = [
        ("Nodes", format_thousands(it.nodes)),
        ("Edges", format!("{}, {}", format_thousands(it.edges), kind.join(", "))),
        ("Self-loops", format_thousands(it.self_loops)),
        ("Isolated nodes", format_thousands(it.isolated_nodes)),
        ("Mean degree", format!("{:.1}", it.mean_degree)),
        ("Median degree", format_thousands(it.median_degree)),
        ("Highest degree", format_thousands(it.max_degree)),
        ("Components", format_thousands(it.components)),
        ("Nodes in the largest", format_thousands(it.largest_component)),
        (
            "Features",
            format_thousands(graph.features().map_or(0, |features| features.columns().len())),
        ),
    ];
    table(&[], rows.into_iter().map(|(name, value)| vec![name.into(), value]))
}

fn degrees(graph: &Graph) -> String {
    let counts =
        graph.nodes().map(|node| graph.neighbors(node).len()).sorted_unstable().dedup_with_count();
    let points = counts.map(|(count, degree)| [degree as f64, count as f64]).collect();
    let degree = if graph.is_directed() { "Out-degree" } else { "Degree" };
    let series = [Series { name: String::new(), mark: Mark::numbered(0), points }];
    chart("Degree distribution", [Scale::Log(degree), Scale::Log("Nodes")], Style::Points, &series)
}

fn measure_names(comparison: &Comparison) -> [&'static str; 2] {
    comparison.measures.map(|measure| match measure {
        "micro_f1" => "Micro-F1",
        "macro_f1" => "Macro-F1",
        "auc" => "AUC",
        "ap" => "Average precision",
        other => other,
    })
}

fn protocol(options: &CompareOptions, has_labels: bool) -> String {
    let percent = |share: f64| (100.0 * share) as f32;
    let split = match has_labels {
        true => format!(
            "{}% of the labelled nodes are for training, and the rest for the test.",
            percent(options.train)
        ),
        false => format!(
            "{}% of the edges are held out for the test, and {}% for validation.",
            percent(options.split.test),
            percent(options.split.val)
        ),
    };
    let means = match options.repeats {
        1 => "Scores are from one split.".into(),
        count => format!("Scores are means ± standard deviations over {count} splits."),
    };
    let search = if options.search { ", but node2vec's are those of its whole search" } else { "" };
    format!("{means} {split} Seconds are those of one training{search}.")
}

fn scores(comparison: &Comparison, options: &CompareOptions) -> String {
    let spread = |it: MeanStd| {
        if options.repeats > 1 { format!(" ± {:.4}", it.std) } else { String::new() }
    };
    let row = |it: &MethodResult| {
        let score = |at: usize| it.scores.map(|it| format!("{:.4}{}", it[at].mean, spread(it[at])));
        let seconds = it.seconds.map(|seconds| format!("{seconds:.2}"));
        [Some(it.name.into()), score(0), score(1), seconds, Some(it.note.clone())]
            .map(Option::unwrap_or_default)
            .to_vec()
    };
    let [first, second] = measure_names(comparison);
    table(&["Method", first, second, "Seconds", "Note"], comparison.contestants.iter().map(row))
}

/// The methods are in the order of the details, so each has one mark in every chart.
fn against_time(comparison: &Comparison) -> String {
    let methods = comparison
        .contestants
        .iter()
        .filter_map(|it| Some((it.name, [it.seconds?, it.scores?[0].mean])));
    let series = |(at, (name, point)): (_, (&str, _))| Series {
        name: name.into(),
        mark: Mark::numbered(at),
        points: vec![point],
    };
    let scales = [Scale::Log("Seconds"), Scale::Linear(measure_names(comparison)[0])];
    chart(
        "Accuracy against time",
        scales,
        Style::Points,
        &methods.enumerate().map(series).collect_vec(),
    )
}

fn curves(details: &Details, has_labels: bool) -> String {
    let methods = details.methods.iter().enumerate().filter(|(_, it)| !it.curve.is_empty());
    let mut series = methods
        .map(|(at, it)| Series {
            name: it.name.into(),
            mark: Mark::numbered(at),
            points: it.curve.clone(),
        })
        .collect_vec();
    if series.is_empty() {
        return String::new();
    } else if has_labels {
        let scales =
            [Scale::Linear("Share of the labelled nodes trained on"), Scale::Linear("Micro-F1")];
        return chart(
            "Micro-F1 by training fraction, on one split each",
            scales,
            Style::Both,
            &series,
        );
    }
    series.push(Series {
        name: "chance".into(),
        mark: Mark::UNLABELLED,
        points: vec![[0.0; 2], [1.0; 2]],
    });
    let scales = [Scale::Linear("False positive rate"), Scale::Linear("True positive rate")];
    chart("ROC curves, on the first split", scales, Style::Lines, &series)
}

fn losses(details: &Details) -> String {
    let of_term = |(at, (name, values)): (usize, (&str, &[f64]))| Series {
        name: name.replace('_', " "),
        mark: Mark::numbered(at),
        points: (1..).zip(values).map(|(epoch, &value)| [f64::from(epoch), value]).collect(),
    };
    let charts = details.methods.iter().filter(|it| !it.losses.is_empty()).map(|method| {
        let series = method.losses.terms().enumerate().map(of_term).collect_vec();
        chart(method.name, [Scale::Linear("Epoch"), Scale::Linear("Loss")], Style::Lines, &series)
    });
    match charts.collect::<String>() {
        none if none.is_empty() => none,
        charts => format!("<h2>Losses of the neural methods</h2><section>{charts}</section>"),
    }
}

fn map(
    graph: &Graph,
    labels: Option<&Attributes>,
    details: &Details,
    progress: &Progress,
) -> Result<String> {
    let Some((name, embedding)) = &details.best else { return Ok(String::new()) };
    let title = format!(
        "Vectors of {name}{}",
        if labels.is_some() {
            ""
        } else {
            " from the first split, with the edges of the whole graph"
        }
    );
    let mut options = PlotOptions {
        title: Some(title),
        max_nodes: Some(MOST_MAPPED_NODES),
        ..Default::default()
    };
    options.placing.seed = details.options.seed;
    let (map, _) =
        plot(embedding, Context { labels, graph: Some(graph), titles: None }, &options, progress)?;
    Ok(format!("<h2>A map of the best embedding</h2>{}", framed(&map.to_html(), 680)))
}
