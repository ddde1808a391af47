//! One file for each command, with its arguments, help and `run` method.

mod classify;
mod compare;
mod completions;
mod components;
mod convert;
mod diameter;
mod embed;
mod evaluate;
mod gcn;
mod generate;
mod info;
mod item_graph;
mod links;
mod normalize;
mod pagerank;
mod plot;
mod recommend;
mod rwr;
mod similar;
mod split;
mod update;
mod walk;

/// Defines `Command` and its dispatch. The name of a command is that of its struct, in kebab case.
macro_rules! declare_commands {
    ($($module:ident::$command:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($command(Box<$module::$command>),)*
        }

        impl Command {
            pub fn run(self, job: &mut crate::job::Job) -> hopvec::Result<()> {
                match self { $(Self::$command(command) => command.run(job),)* }
            }
        }
    };
}

// In the order of the help.
declare_commands! {
    info::Info,
    convert::Convert,
    generate::Generate,
    components::Components,
    diameter::Diameter,
    normalize::Normalize,
    pagerank::Pagerank,
    rwr::Rwr,
    walk::Walk,
    embed::Embed,
    gcn::Gcn,
    item_graph::ItemGraph,
    update::Update,
    similar::Similar,
    classify::Classify,
    links::Links,
    recommend::Recommend,
    split::Split,
    evaluate::Evaluate,
    compare::Compare,
    plot::Plot,
    completions::Completions,
}
