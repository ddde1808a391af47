//! Subcommands that are generated from the registry of methods.

use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand, error::ErrorKind};
use hopvec::Method;

use crate::help::format_example;

/// The arguments that follow the options of any method.
pub trait MethodArguments: Args {
    /// The arguments of the example in the help of `method_name`.
    fn build_example(method_name: &str) -> String;
}

/// One subcommand for each unsupervised [`Method`], with the method's options and then `A`.
pub struct MethodSubcommand<A> {
    pub method: Method,
    pub arguments: A,
}

impl<A: MethodArguments> FromArgMatches for MethodSubcommand<A> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (_, method_matches) =
            matches.subcommand().ok_or_else(|| clap::Error::new(ErrorKind::MissingSubcommand))?;
        Ok(Self {
            method: Method::from_arg_matches(matches)?,
            arguments: A::from_arg_matches(method_matches)?,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl<A: MethodArguments> Subcommand for MethodSubcommand<A> {
    fn augment_subcommands(parent: Command) -> Command {
        let registry = Method::augment_subcommands(Command::new(""));
        let add_arguments = |method: &Command| {
            A::augment_args(method.clone())
                .about(method.get_about().cloned().unwrap_or_default())
                .after_help(format_example(&A::build_example(method.get_name())))
        };
        let methods = registry.get_subcommands();
        parent.subcommands(
            methods.filter(|method| Self::has_subcommand(method.get_name())).map(add_arguments),
        )
    }

    fn augment_subcommands_for_update(parent: Command) -> Command {
        Self::augment_subcommands(parent)
    }

    fn has_subcommand(name: &str) -> bool {
        Method::from_name(name).is_some_and(|method| !method.info().is_supervised)
    }
}
