//! Signals, resource limits, special files and the cost of unusual inputs.
#![cfg(target_os = "linux")]

use std::{fs, process::Command};

use serde_json::json;

use crate::sandbox::{HOPVEC, Sandbox};

/// Returns the exit status and the output of a shell script, in which `$0` is the binary.
fn run_script(sandbox: &Sandbox, script: &str) -> (Option<i32>, String) {
    let output = Command::new("sh")
        .args(["-c", script, HOPVEC])
        .current_dir(sandbox.resolve_path(""))
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

#[test]
fn a_hangup_that_nohup_disabled_does_not_interrupt() {
    let sandbox = Sandbox::with_files(&[]);
    let start = "rm -f pipe; mkfifo pipe; \"$0\" info pipe & exec 3>pipe; kill -HUP $!";
    assert_eq!(
        run_script(&sandbox, &format!("trap '' HUP; {start}; echo a b >&3; exec 3>&-; wait $!")).0,
        Some(0)
    );
}

#[test]
fn an_address_space_limit_gives_an_error() {
    let sandbox = Sandbox::with_files(&[]);
    sandbox.run("generate --nodes 20000 --edges 20000 -o g.tsv");
    for limit in ["-v", "-d"] {
        let script = format!(
            "ulimit {limit} 1000000; exec \"$0\" embed deepwalk g.tsv --dimensions 16000 --workers 1 -o v.npz"
        );
        let (status, output) = run_script(&sandbox, &script);
        assert!(status == Some(1) && output.contains("--dimensions"), "{output}");
    }
}

#[test]
fn descriptors_are_appended_to_and_links_are_followed() {
    let sandbox = Sandbox::with_files(&[("g.txt", "a b\n"), ("log.txt", "earlier\n")]);
    let script = "ln -s /dev/stdout link; ln -s target.tsv dangling.tsv
        for path in /dev/stdout link /dev/fd/3 dangling.tsv; do \"$0\" pagerank g.txt -o $path >>log.txt 3>>log.txt; done";
    run_script(&sandbox, script);
    assert_eq!(
        sandbox.read_text("log.txt"),
        format!("earlier\n{}", sandbox.read_text("target.tsv").repeat(3))
    );
}

#[test]
fn the_next_save_removes_only_stale_temporary_files() {
    let names = [".out.tsv.aB3dEf", ".out.tsv.backup", ".out.tsv.inUSE1", ".other.tsv.aB3dEf"];
    let sandbox = Sandbox::with_files(&names.map(|name| (name, "a b\n")));
    let in_use = fs::File::open(sandbox.resolve_path(names[2])).unwrap();
    in_use.lock().unwrap();
    sandbox.run("pagerank .out.tsv.backup -o out.tsv");
    assert_eq!(names.map(|name| sandbox.resolve_path(name).exists()), [false, true, true, true]);
}

#[test]
fn json_includes_a_result_that_has_no_file() {
    let sandbox =
        Sandbox::with_files(&[("g.txt", "a b\n"), ("v.csv", "node,x\na,1\nb,2\nzero,0\n")]);
    assert_eq!(
        sandbox.run_json("similar v.csv a zero")["rows"],
        json!([{"node": "a", "neighbour": "b", "score": 1.0}])
    );
    assert_eq!(sandbox.run_json("similar v.csv zero")["rows"], json!([]));
    let command = "walk g.txt --seed 1";
    assert_eq!(sandbox.run_json(command)["output"], sandbox.run(command));
}

#[test]
fn weighted_diameter_takes_the_shortest_parallel_edge() {
    let sandbox = Sandbox::with_files(&[
        ("g.txt", "a b 5\nb a 2\na b 4\nb c 1\n"),
        ("zero.txt", "a b 0\nb c 2\na c 9\n"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 5\n1 2 2\n"),
    ]);
    for file in ["zero.txt", "g.mtx"] {
        assert_eq!(sandbox.run_json(&format!("diameter {file} --weighted"))["diameter"], 2.0);
    }
    assert_eq!(sandbox.run_json("diameter g.txt --weighted")["diameter"], 3.0);
    assert_eq!(sandbox.run_json("diameter g.txt --weighted --directed")["diameter"], 5.0);
}

#[test]
fn a_long_name_does_not_inflate_an_archive_and_a_long_line_is_refused() {
    let edges = String::from_iter((0..1000).map(|node| format!("{node} {}\n", node + 1)))
        + "0 "
        + &"x".repeat(2000);
    let sandbox = Sandbox::with_files(&[("g.txt", &edges), ("line.csv", &"a,".repeat(1_100_000))]);
    sandbox.run("convert g.txt -o g.npz");
    assert!(fs::metadata(sandbox.resolve_path("g.npz")).unwrap().len() < 200_000);
    assert_eq!(sandbox.run_json("info g.npz")["nodes"], 1002);
    sandbox.assert_fails("info line.csv", 1, "1,000,000 columns");
}

#[test]
fn two_outputs_cannot_be_one_file_through_a_dangling_link() {
    let sandbox = Sandbox::with_files(&[]);
    std::os::unix::fs::symlink("same.tsv", sandbox.resolve_path("link.tsv")).unwrap();
    sandbox.assert_fails("generate -o same.tsv --labels link.tsv", 2, "would overwrite");
}

#[test]
fn stored_options_apply_to_a_pipe_or_a_log_only_if_it_has_their_columns() {
    let sandbox = Sandbox::with_files(&[
        ("g.csv", "who,whom\na,b\n"),
        ("first.csv", "item,user,time\na,u,1\nb,u,2\n"),
        ("second.csv", "user,item,time\nv,a,5\nv,b,6\n"),
    ]);
    sandbox.run("embed deepwalk g.csv --header --model m");
    assert_eq!(run_script(&sandbox, "printf 'c,a\\nd,a\\n' | \"$0\" update m --add -").0, Some(0));
    sandbox.run("update m --log first.csv --user 2 --item 1");
    assert_eq!(sandbox.run_json("update m --log second.csv")["nodes"], 4);
}
