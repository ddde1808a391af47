use clap::Args;
use clap_complete::Shell;
use hopvec::Result;
use hopvec_io::Output;

use crate::{help::format_example, job::Job};

/// Print the script that completes these commands in a shell
#[derive(Args)]
#[command(after_help = format_example("completions bash > hopvec.bash"))]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, job: &mut Job) -> Result<()> {
        let mut output = job.open_output(None, Output::create)?;
        let mut parser = (job.invocation.build_parser)();
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut parser, "hopvec", &mut script);
        output.write(&script).and_then(|()| output.finish())
    }
}
