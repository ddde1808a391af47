use serde_json::json;

use crate::sandbox::Sandbox;

const EVENTS: &str = include_str!("../../../../examples/events.csv");

#[test]
fn a_saved_model_gives_the_same_lists_with_titles() {
    let sandbox = Sandbox::with_files(&[
        ("e.csv", EVENTS),
        ("users.txt", "u1\nnewcomer\n"),
        ("titles.csv", "item,title\ntea,Green tea\n"),
        ("items.txt", "tea\nunknown\n"),
    ]);
    assert_eq!(sandbox.run("recommend e.csv --model m"), sandbox.run("recommend --model m"));
    let command = "recommend --model m --users users.txt --candidates items.txt --names titles.csv";
    let rows = sandbox.run_json(&format!("{command} --include-seen"))["rows"].clone();
    assert_eq!(
        [&rows[0]["source"], &rows[1]["source"], &rows[1]["title"]],
        [&json!("history"), &json!("popular"), &json!("Green tea")]
    );
    assert_eq!(
        sandbox.run("recommend --model m --similar-items tea mug --top 2").lines().count(),
        5
    );
    sandbox.assert_fails("recommend --model m -o m/model.json", 2, "overwrite");
    sandbox.assert_fails("recommend --model m --next", 2, "--next");
    sandbox.assert_fails("update m --remove e.csv", 2, "--log");
    assert_eq!(sandbox.run_json("update m --log e.csv")["events"], 722);
}

#[test]
fn tiny_logs_get_the_items_that_are_left() {
    let sandbox = Sandbox::with_files(&[
        ("one.tsv", "1\t1\n"),
        ("rated.tsv", "1\t1\t5\n2\t2\t4.5\n"),
        ("empty.csv", "user,item\n"),
    ]);
    assert_eq!(sandbox.run("recommend one.tsv"), "user\titem\tscore\tsource\n");
    assert_eq!(sandbox.run("recommend one.tsv --histories empty.csv").lines().count(), 1);
    for flag in ["", "--next --exclude-seen"] {
        let rows = sandbox.run_json(&format!("recommend rated.tsv {flag}"))["rows"].clone();
        assert_eq!(
            [&rows[0]["item"], &rows[1]["item"], &rows[2]],
            [&json!("2"), &json!("1"), &json!(null)]
        );
    }
    sandbox.assert_fails("recommend empty.csv", 1, "no events");
    sandbox.assert_fails("evaluate recommendations one.tsv --test one.tsv", 1, "no test event");
    sandbox.assert_fails("evaluate recommendations one.tsv --split-by time", 2, "no times");
    sandbox.run("embed deepwalk one.tsv --model graph.model");
    sandbox.assert_fails("recommend --model graph.model", 1, "not a recommender");
}
