//! What all commands share: opening outputs, timing, reports and `--json`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Instant;

use hopvec::{Error, Graph, Progress, Report, Result};
use hopvec_io::{Output, ignore_broken_pipe};
use serde_json::{Map, Value, json};

use crate::json_result::{JsonResult, ResultKind};
use crate::{tables, terminal::Terminal};

/// How the program was called.
pub struct Invocation {
    pub prints_json: bool,
    /// Quoted for a shell.
    pub command_line: String,
    /// The names of the subcommand's options that were typed, even with their default values.
    pub given_options: Vec<String>,
    /// Builds the parser of all commands, with its help.
    pub build_parser: fn() -> clap::Command,
}

/// One run of a command.
pub struct Job<'a> {
    pub invocation: Invocation,
    terminal: &'a Terminal,
    statistics: Map<String, Value>,
    json_result: Option<JsonResult>,
    read_time: Stopwatch,
    compute_time: Stopwatch,
    write_time: Stopwatch,
    /// The inputs, and the outputs opened so far.
    protected_paths: Vec<PathBuf>,
}

impl<'a> Job<'a> {
    pub fn new(terminal: &'a Terminal, invocation: Invocation) -> Self {
        Self {
            invocation,
            terminal,
            statistics: Map::new(),
            json_result: None,
            read_time: Stopwatch::default(),
            compute_time: Stopwatch::default(),
            write_time: Stopwatch::default(),
            protected_paths: Vec::new(),
        }
    }

    /// Forbids any later output to replace one of `paths`.
    pub fn protect_paths(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.protected_paths.extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
    }

    /// Opens an output with `create`. A `path` of `None` or `-` is standard output.
    pub fn open_output<T>(
        &mut self,
        path: Option<&Path>,
        create: impl FnOnce(Option<&Path>) -> Result<T>,
    ) -> Result<T> {
        match path.filter(|&path| path != Path::new("-")) {
            None if self.invocation.prints_json => {
                let problem = "uses standard output; write the result to a file with -o";
                return Err(Error::option("json", problem));
            }
            None if io::stdout().is_terminal() => self.terminal.hide_progress_bar(),
            None => {}
            Some(path) => {
                for protected in &self.protected_paths {
                    Output::check_no_overwrite(path, protected)?;
                }
                self.protect_paths([path]);
            }
        }
        create(path)
    }

    /// Opens an output that exists only if it has a `path`.
    pub fn open_optional_output<T>(
        &mut self,
        path: Option<&Path>,
        create: impl FnOnce(Option<&Path>) -> Result<T>,
    ) -> Result<Option<T>> {
        path.map(|path| self.open_output(Some(path), create)).transpose()
    }

    /// Like [`open_output`](Self::open_output), but without a `path`, `--json` includes the result.
    pub fn open_result<T>(
        &mut self,
        path: Option<&Path>,
        kind: ResultKind,
        create: impl FnOnce(Option<&Path>) -> Result<T>,
    ) -> Result<T> {
        if path.is_some() || !self.invocation.prints_json {
            return self.open_output(path, create);
        }
        create(Some(&self.json_result.insert(JsonResult::new(kind)?).path()))
    }

    /// Runs `task` in the read stage, and prints its report.
    pub fn read<T>(&mut self, task: impl FnOnce(&Progress) -> Result<(T, Report)>) -> Result<T> {
        let (content, report) = self.read_time.measure_task(&self.terminal.progress, task)?;
        self.print_report(&report);
        Ok(content)
    }

    /// Like [`read`](Self::read), if there is a `path`.
    pub fn read_optional<T>(
        &mut self,
        path: Option<&Path>,
        task: impl FnOnce(&Path, &Progress) -> Result<(T, Report)>,
    ) -> Result<Option<T>> {
        path.map(|path| self.read(|progress| task(path, progress))).transpose()
    }

    /// Runs `task` in the compute stage.
    pub fn compute<T>(&mut self, task: impl FnOnce(&Progress) -> Result<T>) -> Result<T> {
        self.compute_time.measure_task(&self.terminal.progress, task)
    }

    pub fn compute_and_report<T>(
        &mut self,
        task: impl FnOnce(&Progress) -> Result<(T, Report)>,
    ) -> Result<T> {
        let (result, report) = self.compute(task)?;
        self.print_report(&report);
        Ok(result)
    }

    /// Runs a `task` that streams its results. What it measures with the stopwatch counts as writing.
    pub fn compute_and_write(
        &mut self,
        task: impl FnOnce(&Progress, &mut Stopwatch) -> Result<Report>,
    ) -> Result<()> {
        let mut write_time = Stopwatch::default();
        let report = self.compute(|progress| task(progress, &mut write_time))?;
        self.print_report(&report);
        self.compute_time.seconds -= write_time.seconds;
        self.write_time.seconds += write_time.seconds;
        Ok(())
    }

    /// Runs `task` in the write stage. A broken pipe is no error, so the other outputs are still written.
    pub fn write(&mut self, task: impl FnOnce(&Progress) -> Result<()>) -> Result<()> {
        ignore_broken_pipe(self.write_time.measure_task(&self.terminal.progress, task))
    }

    /// Runs `task` in the write stage, even if the job has been cancelled.
    pub fn write_unconditionally<T>(&mut self, task: impl FnOnce(&Progress) -> T) -> T {
        self.write_time.measure(|| task(&self.terminal.progress))
    }

    /// Adds a value to the output of `--json` and [`print_statistics`](Self::print_statistics).
    pub fn record_statistic(&mut self, key: &str, value: impl Into<Value>) {
        self.statistics.insert(key.into(), value.into());
    }

    /// Records the fields of `object`, except those that are null.
    pub fn record_statistics(&mut self, object: Value) {
        let Value::Object(fields) = object else { return };
        self.statistics.extend(fields.into_iter().filter(|(_, value)| !value.is_null()));
    }

    pub fn record_graph_statistics(&mut self, graph: &Graph) {
        self.record_statistic("nodes", graph.node_count());
        self.record_statistic("edges", graph.edge_count());
        self.record_statistic("directed", graph.is_directed());
        self.record_statistic("weighted", graph.is_weighted());
    }

    pub fn print_report(&self, report: &Report) {
        self.terminal.print_report(report);
    }

    /// Prints the statistics as a table, except with `--json`.
    pub fn print_statistics(&self) -> Result<()> {
        self.print_unless_json(&tables::format_statistics(&self.statistics))
    }

    /// Prints the `keys` of each row as a table, except with `--json`.
    pub fn print_rows(&self, keys: &[&str], rows: &[Value]) -> Result<()> {
        self.print_unless_json(&tables::format_rows(keys, rows))
    }

    /// With `--json`, prints the statistics, the time of each stage, and any result that has no file.
    pub fn finish(mut self) -> Result<()> {
        if !self.invocation.prints_json {
            return Ok(());
        }
        let seconds = json!({
            "read": self.read_time.seconds,
            "compute": self.compute_time.seconds,
            "write": self.write_time.seconds,
        });
        self.record_statistic("seconds", seconds);
        let mut text = json!(self.statistics).to_string();
        if let Some((key, value)) = self.json_result.as_ref().map(JsonResult::read).transpose()? {
            text.insert_str(text.len() - 1, &format!(",\"{key}\":{value}"));
        }
        self.print_text(&(text + "\n"))
    }

    fn print_unless_json(&self, table: &str) -> Result<()> {
        if self.invocation.prints_json { Ok(()) } else { self.print_text(table) }
    }

    fn print_text(&self, text: &str) -> Result<()> {
        self.terminal.hide_progress_bar();
        let mut output = Output::create(None)?;
        ignore_broken_pipe(output.write(text.as_bytes()).and_then(|()| output.finish()))
    }
}

/// Accumulates the time of one stage.
#[derive(Default)]
pub struct Stopwatch {
    seconds: f64,
}

impl Stopwatch {
    pub fn measure<T>(&mut self, task: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = task();
        self.seconds += start.elapsed().as_secs_f64();
        result
    }

    /// Fails without running `task` if the job has been cancelled.
    fn measure_task<T>(
        &mut self,
        progress: &Progress,
        task: impl FnOnce(&Progress) -> Result<T>,
    ) -> Result<T> {
        progress.check()?;
        self.measure(|| task(progress))
    }
}
