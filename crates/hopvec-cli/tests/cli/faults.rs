use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use crate::sandbox::Sandbox;

const LONG_TRAINING_OPTIONS: &str = "--num-walks 1000000 --epochs 100000";

#[test]
fn usage_errors_and_data_errors_have_distinct_exit_statuses() {
    let sandbox = Sandbox::with_files(&[("g.txt", "a b\nb c\n"), ("bad.txt", "a b\nc\n")]);
    sandbox.assert_fails("embed deepwalk g.txt --dimensions 0", 2, "--dimensions must be from 1");
    sandbox.assert_fails("embed node2vec g.txt --p -1", 2, "--p must be from");
    sandbox.assert_fails("embed node2vec g.txt --q nan", 2, "--q must be from");
    sandbox.assert_fails("embed deepwalk g.txt --workers 0", 2, "--workers must be from 1");
    sandbox.assert_fails("embed deepwalk g.txt --json", 2, "write the result to a file with -o");
    sandbox.assert_fails("embed deepwalk g.txt --walk-length 1", 2, "at least 2");
    sandbox.assert_fails("walk missing.txt -o w.npz", 2, "cannot hold walks");
    sandbox.assert_fails("embed magic g.txt", 2, "magic");
    sandbox.assert_fails("info missing.txt", 1, "cannot read missing.txt");
    sandbox.assert_fails("info .", 1, "a directory is read as Parquet parts");
    sandbox.assert_fails("info bad.txt", 1, "bad.txt, line 2");
}

#[test]
fn the_output_is_checked_before_any_training() {
    let sandbox = Sandbox::with_files(&[("g.txt", "New York,b\n")]);
    let embed = |output| format!("embed deepwalk g.txt {LONG_TRAINING_OPTIONS} -o {output}");
    sandbox.assert_fails(&embed("nowhere/v.npz"), 1, "cannot write nowhere/v.npz");
    sandbox.assert_fails(&embed("."), 1, "cannot write .");
    sandbox.assert_fails(&embed("v.xyz"), 2, "cannot hold vectors");
    sandbox.assert_fails(&embed("./g.txt"), 2, "would overwrite g.txt");
    sandbox.assert_fails(
        &embed("v.emb"),
        2,
        "\"New York\", since word2vec files end a name at a space; use .npz",
    );
    sandbox.assert_fails("generate -o x.tsv --labels x.tsv", 2, "would overwrite x.tsv");
    assert_eq!(sandbox.list_files(), ["g.txt"]);
}

#[test]
fn a_job_too_large_for_memory_is_rejected() {
    Sandbox::with_files(&[]).assert_fails(
        "generate --nodes 4000000000 --edges 900000000000",
        1,
        "of memory",
    );
}

#[test]
fn a_failed_job_leaves_the_earlier_file() {
    let sandbox = Sandbox::with_files(&[("g.txt", "a b\nb c\n"), ("v.emb", "earlier")]);
    sandbox.assert_fails("embed sdne g.txt --learning-rate 1000 -o v.emb", 1, "diverged");
    assert_eq!((sandbox.read_text("v.emb").as_str(), sandbox.list_files().len()), ("earlier", 2));
}

#[test]
fn a_closed_pipe_ends_the_job_quietly() {
    let sandbox = Sandbox::with_files(&[]);
    let mut command = sandbox.build_command("walk - --num-walks 1000000 --quiet");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"a b\n").unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
#[cfg(target_os = "linux")]
fn no_file_is_replaced_if_another_output_fails() {
    let sandbox = Sandbox::with_files(&[("g.txt", "a b\n")]);
    sandbox.assert_fails("generate -o g.txt --labels /dev/full", 1, "No space left");
    assert_eq!(sandbox.read_text("g.txt"), "a b\n");
}

#[test]
#[cfg(unix)]
fn ctrl_c_stops_training_and_leaves_the_earlier_file() {
    for schedule in ["", "--seed 1"] {
        let sandbox = Sandbox::with_files(&[("g.txt", "a b\nb c\n"), ("v.emb", "earlier")]);
        let mut command = sandbox.build_command(&format!(
            "embed deepwalk g.txt {LONG_TRAINING_OPTIONS} {schedule} -o v.emb"
        ));
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        stderr.read_line(&mut String::new()).unwrap();
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert_eq!(
            (sandbox.read_text("v.emb").as_str(), sandbox.list_files().len()),
            ("earlier", 2)
        );
    }
}
