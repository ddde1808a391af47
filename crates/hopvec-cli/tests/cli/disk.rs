//! Every command that writes, under each kind of write failure.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::{fs::MetadataExt, fs::PermissionsExt, process::CommandExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::sandbox::{HOPVEC, Sandbox};

/// Inputs are named `in.*`, and outputs `out*`.
const JOBS: &str = "\
embed deepwalk in.tsv --nodes in.labels --dimensions 4 -o out.emb --model out
embed propagate in.tsv --dimensions 4 -o out.npz
embed auto in.tsv --features in.features --dimensions 4 -o out.npz
embed sequences in.walks --dimensions 4 -o out.bin
gcn in.tsv --labels in.labels --features in.features --epochs 2 -o out.tsv --model out
update in.model --add in.tsv --nodes in.labels -o out.parquet
convert in.tsv -o out.graphml.gz
convert in.npz -o out.csv.zst
generate --nodes 20 --edges 50 -o out.tsv --labels out.labels --features out.features
components in.tsv -o out.tsv
components in.tsv --largest -o out.mtx
normalize in.tsv -o out.tsv
pagerank in.tsv --names in.labels -o out.tsv
rwr in.tsv --queries in.queries -o out.tsv
walk in.tsv -o out.txt
item-graph in.csv -o out.tsv --sequences out.txt
similar in.npz --all --names in.labels -o out.tsv
classify in.npz --labels in.labels -o out.tsv
links in.npz in.tsv --pairs in.pairs -o out.tsv
split in.tsv -o out
compare in.tsv --labels in.labels --methods deepwalk --repeats 1 -o out.html
plot in.npz --layout pca --labels in.labels --graph in.tsv -o out.tsv -o out.html";

fn create_inputs() -> Sandbox {
    let sandbox = Sandbox::with_files(&[
        ("in.queries", "1\n2\n"),
        ("in.pairs", "1 2\n3 4\n"),
        ("in.csv", include_str!("../../../../examples/events.csv")),
    ]);
    sandbox.run("generate --nodes 20 --edges 50 --communities 2 --seed 1 -o in.tsv --labels in.labels --features in.features");
    sandbox.run("embed deepwalk in.tsv --dimensions 4 -o in.npz --model in.model");
    sandbox.run("walk in.tsv -o in.walks");
    sandbox
}

fn filter_arguments<'a>(job: &'a str, prefix: &str) -> impl Iterator<Item = &'a str> {
    job.split(' ').filter(move |word| word.starts_with(prefix))
}

/// Maps each path below `directory` to its bytes, which are empty for a directory.
fn snapshot_directory(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let snapshot_entry = |path: PathBuf| {
        let mut inner = if path.is_dir() { snapshot_directory(&path) } else { BTreeMap::new() };
        inner.insert(path.clone(), fs::read(path).unwrap_or_default());
        inner
    };
    paths.flat_map(snapshot_entry).collect()
}

/// Asserts that `command` changes no file, and returns its exit status and standard error.
fn run_without_changes(sandbox: &Sandbox, command: &mut Command) -> (Option<i32>, String) {
    let before = snapshot_directory(&sandbox.resolve_path(""));
    let Output { status, stderr, .. } =
        command.current_dir(sandbox.resolve_path("")).output().unwrap();
    assert!(
        snapshot_directory(&sandbox.resolve_path("")) == before,
        "{command:?} left {:?}",
        sandbox.list_files()
    );
    (status.code(), format!("{command:?}: {}", String::from_utf8_lossy(&stderr)))
}

fn remove_outputs(sandbox: &Sandbox) {
    for name in sandbox.list_files().iter().filter(|name| name.starts_with("out")) {
        fs::remove_file(sandbox.resolve_path(name))
            .or_else(|_| fs::remove_dir_all(sandbox.resolve_path(name)))
            .unwrap();
    }
}

/// Past the limit on a file's size, a write fails as on a full disk.
#[test]
fn a_full_disk_changes_no_file() {
    let sandbox = create_inputs();
    for job in JOBS.lines() {
        let assert_write_fails = || {
            let script = format!("ulimit -f 0; exec \"$0\" {job}");
            let (status, stderr) =
                run_without_changes(&sandbox, Command::new("sh").args(["-c", &script, HOPVEC]));
            assert!(status == Some(1) && stderr.contains("cannot write"), "{stderr}");
        };
        assert_write_fails();
        sandbox.run(job);
        assert_write_fails();
        remove_outputs(&sandbox);
    }
}

#[test]
fn a_kill_changes_no_file() {
    let sandbox = create_inputs();
    // Opening the pipe blocks until the job, which has opened its outputs, reads it.
    let script = "mkfifo pipe; \"$0\" embed deepwalk pipe -o in.npz --model in.model & exec 3>pipe; rm pipe; kill -9 $!; wait $!";
    assert_eq!(
        run_without_changes(&sandbox, Command::new("sh").args(["-c", script, HOPVEC])).0,
        Some(137)
    );
}

#[test]
fn vectors_and_their_model_are_replaced_together_or_not_at_all() {
    let sandbox = create_inputs();
    for job in ["embed deepwalk in.tsv --dimensions 1 --model in.model", "update in.model"] {
        // The vectors fit in a block of 512 bytes, and the model does not.
        let script = format!("ulimit -f 1; exec \"$0\" {job} -o out.bin");
        assert_eq!(
            run_without_changes(&sandbox, Command::new("sh").args(["-c", &script, HOPVEC])).0,
            Some(1)
        );
        assert_eq!(
            run_without_changes(
                &sandbox,
                &mut sandbox.build_command(&format!("{job} -o /dev/full"))
            )
            .0,
            Some(1)
        );
    }
}

#[test]
fn a_read_only_directory_is_an_error() {
    const NOBODY: u32 = 65534;
    let (sandbox, binary_sandbox) = (create_inputs(), Sandbox::with_files(&[]));
    let set_mode = |path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    // Root ignores permissions, and another user may lack access to the build directory.
    let is_root = fs::metadata(sandbox.resolve_path("")).unwrap().uid() == 0;
    Command::new("cp").arg(HOPVEC).arg(binary_sandbox.resolve_path("hopvec")).status().unwrap();
    set_mode(binary_sandbox.resolve_path(""), 0o755);
    set_mode(sandbox.resolve_path(""), 0o555);
    for job in JOBS.lines() {
        let mut command = Command::new(binary_sandbox.resolve_path("hopvec"));
        if is_root {
            command.uid(NOBODY);
        }
        let (status, stderr) = run_without_changes(&sandbox, command.args(job.split(' ')));
        assert!(status == Some(1) && stderr.contains("Permission denied"), "{stderr}");
    }
    set_mode(sandbox.resolve_path(""), 0o755);
}

#[test]
fn no_output_may_be_an_input() {
    let sandbox = create_inputs();
    let redirected = fs::File::open(sandbox.resolve_path("in.tsv")).unwrap();
    assert_eq!(
        run_without_changes(&sandbox, sandbox.build_command("walk - -o in.tsv").stdin(redirected))
            .0,
        Some(2)
    );
    for job in JOBS.lines() {
        for output in filter_arguments(job, "out.") {
            for input in filter_arguments(job, "in.") {
                let input = input.replace("in.model", "in.model/model.json");
                let mut command =
                    sandbox.build_command(&job.replace(output, &format!("./{input}")));
                let (status, stderr) = run_without_changes(&sandbox, &mut command);
                assert!(status == Some(2) && stderr.contains("would overwrite"), "{stderr}");
            }
        }
    }
}

#[test]
fn a_closed_pipe_does_not_affect_other_outputs() {
    let sandbox = create_inputs();
    for job in JOBS.lines() {
        for piped in filter_arguments(job, "out.") {
            let (job, before) =
                (job.replace(piped, "-"), snapshot_directory(&sandbox.resolve_path("in.model")));
            let closed = std::io::pipe().unwrap().1;
            let output =
                sandbox.build_command(&job).arg("--quiet").stdout(closed).output().unwrap();
            assert!(output.status.success() && output.stderr.is_empty(), "{job}: {output:?}");
            assert!(
                filter_arguments(&job, "out").all(|name| sandbox.resolve_path(name).exists()),
                "{job}"
            );
            assert_eq!(
                snapshot_directory(&sandbox.resolve_path("in.model")) != before,
                job.starts_with("update")
            );
            remove_outputs(&sandbox);
        }
    }
}
