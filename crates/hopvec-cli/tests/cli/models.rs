use std::{process::Stdio, thread, time::Instant};

use crate::sandbox::Sandbox;

/// Kills the update when the directory first changes, or at a fraction of an update's measured time.
#[test]
fn a_killed_save_leaves_the_old_model_or_the_new_one() {
    let sandbox = Sandbox::with_files(&[]);
    sandbox.run("generate --nodes 3000 --edges 9000 -o g.tsv");
    sandbox.run("embed deepwalk g.tsv --num-walks 1 --walk-length 2 --dimensions 400 --model m");
    let list_model_files = || {
        Vec::from_iter(
            std::fs::read_dir(sandbox.resolve_path("m"))
                .unwrap()
                .flatten()
                .map(|entry| entry.file_name()),
        )
    };
    let start = Instant::now();
    let mut node_count = sandbox.run_json("update m")["nodes"].as_u64().unwrap();
    let update_time = start.elapsed();
    for iteration in 0..12 {
        std::fs::write(sandbox.resolve_path("add.txt"), format!("7 new{iteration}\n")).unwrap();
        let before = list_model_files();
        let mut job =
            sandbox.build_command("update m --add add.txt").stderr(Stdio::null()).spawn().unwrap();
        match iteration % 3 {
            0 => while list_model_files() == before && job.try_wait().unwrap().is_none() {},
            _ => thread::sleep(update_time * iteration / 9),
        }
        job.kill().and_then(|()| job.wait()).unwrap();
        let new_node_count = sandbox.run_json("update m")["nodes"].as_u64().unwrap();
        assert!((node_count..=node_count + 1).contains(&new_node_count));
        node_count = new_node_count;
    }
    assert_eq!(
        list_model_files()
            .iter()
            .filter(|name| name.to_string_lossy().starts_with("tensors-"))
            .count(),
        1
    );
}

#[test]
fn a_failed_or_empty_update_changes_nothing() {
    let sandbox = Sandbox::with_files(&[
        ("g.txt", "a b\nb c\n"),
        ("none.csv", "source,target\n"),
        ("quiet.csv", "user,item,time\n"),
        ("log.csv", "user,item,time\nu,a,1\n"),
        ("spaced.csv", "a,New York\n"),
    ]);
    sandbox.run("embed line g.txt --model m -o first.emb");
    sandbox.assert_fails("update m --add spaced.csv -o v.emb", 2, "New York");
    sandbox.assert_fails("update m --fine-tune 3", 2, "--fine-tune must be 0 for line");
    sandbox.assert_fails("update m -o m/model.json", 2, "overwrite");
    sandbox.assert_fails("update elsewhere", 1, "model.json");
    sandbox.assert_fails("update m --add log.csv", 1, "--log");
    sandbox.run("update m --log quiet.csv");
    sandbox.run("update m --add none.csv -o v.emb");
    assert_eq!(sandbox.read_text("v.emb"), sandbox.read_text("first.emb"));
}

#[test]
fn a_log_gives_a_graph_and_its_visits() {
    let sandbox =
        Sandbox::with_files(&[("log.csv", "user,item,time\nu,B,9\nu,A,1\nu,A,2\nu,C,9000\n")]);
    let edges = sandbox.run("item-graph log.csv --sequences visits.txt");
    assert_eq!(edges, "source\ttarget\tweight\ttype\nA\tB\t1\tDirected\nC\t\t\tNode\n");
    assert_eq!(sandbox.read_text("visits.txt"), "A B\nC\n");
}

#[test]
fn an_update_cannot_add_typed_nodes_to_an_untyped_graph() {
    let sandbox = Sandbox::with_files(&[("g.txt", "1 2\n2 3\n"), ("add.txt", "1 3\n")]);
    sandbox.run("embed deepwalk g.txt --dimensions 4 --model m");
    sandbox.assert_fails("update m --add add.txt --bipartite", 2, "--bipartite cannot be used");
    assert_eq!(sandbox.run_json("update m --add add.txt")["nodes"], 3);
}
