//! The `hopvec` command. It converts arguments and files for [`hopvec::commands`], and displays the
//! results.

mod commands;
mod exit_status;
mod help;
mod inputs;
mod job;
mod json_result;
mod method_subcommand;
mod model_output;
mod predictions;
mod process;
mod rankings;
mod tables;
mod terminal;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser, parser::ValueSource};

use commands::Command;
use exit_status::{EXIT_SUCCESS, EXIT_USAGE, get_exit_status};
use job::{Invocation, Job};
use terminal::Terminal;
pub use terminal::install_panic_hook;

/// Turns a graph into vectors and proximity scores.
#[derive(Parser)]
#[command(name = "hopvec", bin_name = "hopvec", version, max_term_width = 100)]
#[command(after_help = help::format_example("embed auto edges.tsv -o vectors.npz"))]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    workers: Option<usize>,

    // clap propagates the value to the `seed` of the subcommand's options.
    /// The same seed gives the same result, on any number of workers
    #[arg(
        id = "seed",
        long = "seed",
        global = true,
        value_name = "SEED",
        help_heading = "General"
    )]
    _seed: Option<u64>,

    /// Show no progress and no report
    #[arg(long, global = true, help_heading = "General")]
    quiet: bool,

    /// Print one JSON object with the statistics and the time of each stage
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
}

/// Runs the command line in `arguments`, and returns its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = Vec::from_iter(arguments);
    let (cli, given_options) = match parse_arguments(&arguments) {
        Ok(parsed) => parsed,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { EXIT_USAGE } else { EXIT_SUCCESS };
        }
    };
    let invocation = Invocation {
        prints_json: cli.json,
        given_options,
        command_line: format_command_line(&arguments),
        build_parser: build_documented_parser,
    };
    install_panic_hook();
    let terminal = Terminal::new(cli.quiet);
    let run_job = || {
        let mut job = Job::new(&terminal, invocation);
        cli.command.run(&mut job)?;
        job.finish()
    };
    match terminal.run_with_progress(|| hopvec::with_workers(cli.workers, run_job)) {
        Err(error) if !error.is_broken_pipe() => {
            terminal.print_error(&error);
            get_exit_status(&error)
        }
        _ => EXIT_SUCCESS,
    }
}

fn parse_arguments(arguments: &[OsString]) -> Result<(Cli, Vec<String>), clap::Error> {
    // clap returns help as an error, so only the second attempt needs to format it.
    let matches = Cli::command()
        .try_get_matches_from(arguments)
        .or_else(|_| build_documented_parser().try_get_matches_from(arguments))?;
    let command = matches.subcommand().map_or(&matches, |subcommand| subcommand.1);
    let given = command
        .ids()
        .filter(|id| command.value_source(id.as_str()) == Some(ValueSource::CommandLine));
    Ok((Cli::from_arg_matches(&matches)?, given.map(ToString::to_string).collect()))
}

fn build_documented_parser() -> clap::Command {
    help::apply_flag_spelling(Cli::command())
}

fn format_command_line(arguments: &[OsString]) -> String {
    let words = Vec::from_iter(arguments.iter().skip(1).map(|word| word.to_string_lossy()));
    format!("hopvec {}", shlex::try_join(words.iter().map(AsRef::as_ref)).unwrap_or_default())
}
