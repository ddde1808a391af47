use std::process::{Command, Output};
use std::{fs, path::PathBuf};

use tempfile::TempDir;

pub const HOPVEC: &str = env!("CARGO_BIN_EXE_hopvec");

/// A temporary working directory for the binary.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        files
            .iter()
            .for_each(|(name, content)| fs::write(sandbox.resolve_path(name), content).unwrap());
        sandbox
    }

    pub fn resolve_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read_text(&self, name: &str) -> String {
        fs::read_to_string(self.resolve_path(name)).unwrap()
    }

    pub fn list_files(&self) -> Vec<String> {
        let names = fs::read_dir(&self.0)
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(HOPVEC);
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.build_command(arguments).output().unwrap();
        assert!(status.success(), "{arguments}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    pub fn run_json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    #[track_caller]
    pub fn assert_fails(&self, arguments: &str, status: i32, message: &str) {
        let output = self.build_command(arguments).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(stderr.contains(message), "{arguments}: {stderr}");
        assert_eq!(
            (output.status.code(), output.stdout.len()),
            (Some(status), 0),
            "{arguments}: {stderr}"
        );
    }
}
