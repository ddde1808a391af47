//! Help text: examples, and the spelling of options.

use clap::{Arg, Command};
use hopvec::commands::Spelling;

/// The `after_help` of a command, from the arguments that follow `hopvec`.
pub fn format_example(arguments: &str) -> String {
    format!("Example:\n  hopvec {arguments}")
}

/// Replaces the option markup in the help of `command` and its subcommands with flags.
pub fn apply_flag_spelling(command: Command) -> Command {
    let update_help = |argument: Arg| match argument.get_help().map(ToString::to_string) {
        Some(help) => argument.help(Spelling::CommandLine.apply(&help)),
        None => argument,
    };
    command.mut_args(update_help).mut_subcommands(apply_flag_spelling)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_help_of_a_subcommand_spells_options_as_flags() {
        let walk = Command::new("walk").arg(Arg::new("length").help("See `num_walks`"));
        let mut parser = apply_flag_spelling(Command::new("hopvec").subcommand(walk));
        let help = parser.find_subcommand_mut("walk").unwrap().render_help().to_string();
        assert!(help.contains("See --num-walks"), "{help}");
    }
}
