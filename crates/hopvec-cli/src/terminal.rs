//! The progress bar, reports and errors on standard error, and the Ctrl-C handler.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::{panic, thread, time::Duration};

use hopvec::{Error, Progress, Report, Stage, commands::Spelling};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

use crate::{exit_status::EXIT_INTERRUPTED, process::set_interrupt_handler};

const REFRESH_INTERVAL: Duration = Duration::from_millis(100);
/// The time from Ctrl-C to a forced exit. A job that is blocked on input never sees the cancellation.
const CANCEL_TIMEOUT: Duration = Duration::from_millis(700);

pub struct Terminal {
    pub progress: Progress,
    bar: ProgressBar,
    quiet: bool,
}

impl Terminal {
    pub fn new(quiet: bool) -> Self {
        let target =
            if quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let bar =
            ProgressBar::with_draw_target(None, target).with_style(build_style(Stage::default()));
        Self { progress: Progress::default(), bar, quiet }
    }

    /// Runs `task`, showing its progress, and cancels it on Ctrl-C.
    pub fn run_with_progress<T>(&self, task: impl FnOnce() -> T) -> T {
        let (progress, bar) = (self.progress.clone(), self.bar.clone());
        set_interrupt_handler(move || {
            progress.cancel();
            thread::sleep(CANCEL_TIMEOUT);
            bar.finish_and_clear();
            std::process::exit(EXIT_INTERRUPTED.into());
        });
        thread::scope(|scope| {
            let (_running, finished) = mpsc::channel::<()>();
            scope.spawn(move || {
                let mut displayed_stage = Stage::default();
                while finished.recv_timeout(REFRESH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    self.redraw(&mut displayed_stage);
                }
                self.bar.finish_and_clear();
            });
            task()
        })
    }

    fn redraw(&self, displayed_stage: &mut Stage) {
        let (stage, completed_count) = self.progress.snapshot();
        if std::mem::replace(displayed_stage, stage) != stage {
            self.bar.set_style(build_style(stage));
            self.bar.update(|state| state.set_len(stage.total.unwrap_or(0)));
            self.bar.set_position(completed_count);
            self.bar.reset_eta();
            self.bar.reset_elapsed();
        }
        self.bar.set_position(completed_count);
        self.bar.set_message(self.progress.detail());
    }

    /// Removes the bar permanently, so that it does not overwrite standard output.
    pub fn hide_progress_bar(&self) {
        self.bar.finish_and_clear();
        self.bar.set_draw_target(ProgressDrawTarget::hidden());
    }

    pub fn print_report(&self, report: &Report) {
        let lines = report.format_lines(Spelling::CommandLine);
        if !self.quiet && !lines.is_empty() {
            self.bar.suspend(|| print_to_stderr(&lines.join("\n  ")));
        }
    }

    pub fn print_error(&self, error: &Error) {
        print_to_stderr(&format!("error: {error}"));
    }
}

/// Suppresses the message of a panic that a reader converts to an error.
pub fn install_panic_hook() {
    let default_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !hopvec_io::is_panic_expected() {
            default_hook(info);
        }
    }));
}

/// `eprintln!` would panic if standard error were closed.
fn print_to_stderr(line: &str) {
    let _ = writeln!(io::stderr(), "{}", hopvec_core::escape_controls(line));
}

fn build_style(Stage { name, unit, total }: Stage) -> ProgressStyle {
    let rate =
        if unit == "bytes" { "{bytes_per_sec}".into() } else { format!("{{rate}} {unit}/s") };
    let template = match total {
        _ if name.is_empty() => String::new(),
        Some(_) => format!("{name} {{bar:30}} {{percent:>3}}%  {rate}  {{eta}} left  {{wide_msg}}"),
        None => format!("{name} {{spinner}} {{elapsed}}"),
    };
    let write_rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        let _ = write!(out, "{}", indicatif::HumanCount(state.per_sec() as u64));
    };
    ProgressStyle::with_template(&template)
        .expect("the templates are valid")
        .with_key("rate", write_rate)
}
