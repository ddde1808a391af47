use crate::sandbox::Sandbox;

const VECTORS: (&str, &str) = ("v.emb", "6 2\na 1 0\nb 2 0.1\nc 0 1\nd 0 2\ne -3 -3\nf 3 0\n");
const LABELS: (&str, &str) = ("l.txt", "a x\nb x\nc y\nd y\ne z\n");

fn create_graph() -> Sandbox {
    let sandbox = Sandbox::with_files(&[]);
    sandbox.run("generate --nodes 200 --edges 1500 --communities 5 --mixing 0.1 --seed 1 -o g.tsv");
    sandbox
}

#[test]
fn a_class_with_one_member_works_and_is_reported() {
    let sandbox = Sandbox::with_files(&[
        VECTORS,
        LABELS,
        ("s.txt", "a train\nc TRAIN\nb test\nd test\ne test\nf test_later\n"),
    ]);
    let output = sandbox
        .build_command("evaluate nodes v.emb --labels l.txt --train 0.4,0.8")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("1 label with one member"));
    assert_eq!(String::from_utf8_lossy(&output.stdout).lines().count(), 3);
    let statistics = sandbox.run_json("evaluate nodes v.emb --labels l.txt --split s.txt");
    assert_eq!(
        (statistics["micro_f1"].as_f64(), statistics["micro_f1_std"].as_f64()),
        (Some(2.0 / 3.0), Some(0.0))
    );
}

#[test]
fn classify_and_similar_print_their_tables() {
    let sandbox = Sandbox::with_files(&[VECTORS, LABELS, ("t.csv", "id,title\nd,Dune\n")]);
    assert!(
        sandbox
            .run("classify v.emb --labels l.txt")
            .starts_with("node\tlabel\tprobability\nf\tx\t0.")
    );
    assert_eq!(
        sandbox.run("similar v.emb a c --top 1"),
        "node\tneighbour\tscore\na\tf\t1\nc\td\t1\n"
    );
    assert!(
        sandbox
            .run("similar v.emb c --top 1 --names t.csv")
            .ends_with("node_title\tneighbour_title\nc\td\t1\t\tDune\n")
    );
    assert_eq!(sandbox.run("similar v.emb --all").lines().count(), 1 + 6 * 5);
    sandbox.assert_fails("similar v.emb A", 1, "the nearest names are \"a\"");
}

#[test]
fn a_method_is_scored_beside_the_link_heuristics() {
    let sandbox = create_graph();
    let command = "evaluate links node2vec g.tsv --q 0.5 --dimensions 16 --repeats 2 --seed 1";
    let statistics = sandbox.run_json(command);
    assert!(
        statistics["auc"].as_f64().unwrap() > 0.75 && statistics["auc_std"].as_f64().unwrap() > 0.0
    );
    assert_eq!(sandbox.run_json(&format!("{command} --workers 3"))["ap"], statistics["ap"]);
    assert!(sandbox.run(command).lines().nth(3).unwrap().starts_with("Adamic-Adar\t0."));
}

#[test]
fn a_saved_split_scores_any_vectors_and_rejects_leakage() {
    let sandbox = create_graph();
    assert_eq!(sandbox.run_json("split g.tsv --val 0 -o s")["test_edges"], 150);
    sandbox.run("embed deepwalk s/train.tsv --dimensions 16 -o v.npz");
    assert!(
        sandbox.run_json("evaluate links vectors v.npz --split s")["auc"].as_f64().unwrap() > 0.7
    );
    assert_eq!(
        sandbox.run("links v.npz s/train.tsv --pairs s/test_edges.tsv").lines().count(),
        151
    );
    assert_eq!(sandbox.run("links v.npz s/train.tsv --top 2").lines().count(), 401);
    sandbox.assert_fails("split s/train.tsv -o s", 2, "would overwrite");
    sandbox.run("convert s/test_edges.tsv -o s/val_edges.tsv");
    sandbox.assert_fails("evaluate links vectors v.npz --split s", 1, "paired in another part");
    sandbox.run("convert g.tsv -o s/train.tsv");
    sandbox.assert_fails("evaluate links vectors v.npz --split s", 1, "are joined in train.tsv");
}
