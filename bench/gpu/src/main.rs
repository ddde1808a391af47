//! A self-contained benchmark of GPU training against the CPU.

use std::{path::Path, process::ExitCode, thread::available_parallelism, time::Instant};

use clap::Parser;
use hopvec::{
    Attributes, AutoOptions, Bias, DeepWalkOptions, Device, GenerateOptions, Graph, LineOptions,
    Method, Names, Node2VecOptions, NodeOptions, Progress, Result, SparseMatrix,
};

/// The classifier that scores the vectors trains on half the labels, up to this many.
const MAX_TRAINING_LABELS: f64 = 20_000.0;
const METHODS: [&str; 4] = ["deepwalk", "node2vec", "line", "auto"];

/// Trains on a GPU and on all CPU cores, and prints a Markdown table
#[derive(Parser)]
struct Arguments {
    /// NODES:EDGES to generate a graph, or a directory with edges.tsv.gz and labels.tsv.gz
    #[arg(default_value = "1000000:10000000")]
    graphs: Vec<String>,
    /// The methods to run
    #[arg(long, value_delimiter = ',', default_values = METHODS, value_parser = METHODS)]
    methods: Vec<String>,
    /// The device to compare with the CPU
    #[arg(long, value_enum, default_value = "gpu")]
    device: Device,
    /// Runs to average over
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
}

fn build_method(name: &str, device: Device) -> Method {
    let hardware = device.into();
    let bias = Bias { p: 0.25, q: 0.25, plus: false };
    match name {
        "deepwalk" => Method::DeepWalk(DeepWalkOptions { hardware, ..Default::default() }),
        "node2vec" => Method::Node2Vec(Node2VecOptions { hardware, bias, ..Default::default() }),
        "line" => Method::Line(LineOptions { hardware, ..Default::default() }),
        _ => Method::Auto(AutoOptions { hardware, ..Default::default() }),
    }
}

fn load_labeled_graph(name: &str, progress: &Progress) -> Result<(Graph, Attributes)> {
    let size = name.split_once(':').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
    let Some((nodes, edges)) = size else {
        let directory = Path::new(name);
        let graph =
            hopvec::read_graph(directory.join("edges.tsv.gz"), &Default::default(), progress)?.0;
        return Ok((
            graph,
            hopvec::read_labels(directory.join("labels.tsv.gz"), &Default::default(), progress)?.0,
        ));
    };
    // High mixing keeps Micro-F1 below saturation, so that it separates trainers.
    let options = GenerateOptions { nodes, edges, communities: 50, mixing: 0.6, seed: Some(1) };
    let generated = hopvec::generate(&options, progress)?;
    let memberships = SparseMatrix::from_rows(nodes, options.communities, false, |node| {
        [(generated.labels[node as usize], 1.0)]
    });
    let labels = Attributes::new(
        generated.graph.names().clone(),
        Names::from_range(0, options.communities),
        memberships,
    )?;
    Ok((generated.graph, labels))
}

/// Means over the repeats, and the report of the last one.
#[derive(Default)]
struct Measurement {
    seconds: f64,
    micro_f1: f64,
    report: String,
}

fn measure_method(
    method: &Method,
    graph: &Graph,
    labels: &Attributes,
    repeats: u32,
) -> Result<Measurement> {
    let progress = Progress::default();
    let train_fraction = (MAX_TRAINING_LABELS / labels.nodes().len() as f64).min(0.5);
    let options = NodeOptions {
        train: vec![train_fraction],
        repeats: if train_fraction < 0.5 { 1 } else { 10 },
        seed: Some(1),
    };
    let mut measurement = Measurement::default();
    for _ in 0..repeats {
        let start = Instant::now();
        let result = method.fit(graph, &progress)?;
        measurement.seconds += start.elapsed().as_secs_f64() / f64::from(repeats);
        let scores =
            hopvec::evaluate_nodes(&result.embedding, labels, None, &options, &progress)?.0;
        measurement.micro_f1 += scores[0].micro_f1.mean / f64::from(repeats);
        measurement.report = result.report.to_string();
    }
    Ok(measurement)
}

fn run_benchmark(arguments: &Arguments) -> Result<()> {
    let core_count = available_parallelism().map_or(1, usize::from);
    let mut device_description = String::new();
    println!(
        "| Graph | Method | GPU, s | {core_count} cores, s | Ratio | Micro-F1, GPU | Micro-F1, cores |"
    );
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: |");
    for graph_name in &arguments.graphs {
        let (graph, labels) = load_labeled_graph(graph_name, &Progress::default())?;
        for method_name in &arguments.methods {
            let measure_on = |device| {
                measure_method(
                    &build_method(method_name, device),
                    &graph,
                    &labels,
                    arguments.repeats,
                )
            };
            let gpu = measure_on(arguments.device)?;
            let cpu = measure_on(Device::Cpu)?;
            println!(
                "| {graph_name} | {method_name} | {:.2} | {:.2} | {:.1} | {:.4} | {:.4} |",
                gpu.seconds,
                cpu.seconds,
                cpu.seconds / gpu.seconds,
                gpu.micro_f1,
                cpu.micro_f1
            );
            device_description =
                gpu.report.lines().filter(|line| line.starts_with("trained on")).collect();
        }
    }
    println!("\n{device_description}");
    Ok(())
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    hopvec::with_workers(None, || run_benchmark(&arguments))
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
