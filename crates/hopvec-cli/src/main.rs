use std::process::ExitCode;

fn main() -> ExitCode {
    hopvec_cli::run(std::env::args_os()).into()
}
