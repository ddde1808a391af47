use crate::sandbox::Sandbox;

const EDGES: (&str, &str) = ("g.txt", "x y 1\na b 3\nb a 3\nb c 2\n");

/// Rounds each number to three decimals, and joins the rows with semicolons.
fn round_scores(table: &str) -> String {
    let round_cell =
        |cell: &str| cell.parse::<f64>().map_or(cell.to_owned(), |score| format!("{score:.3}"));
    table
        .lines()
        .map(|row| row.split('\t').map(round_cell).collect::<Vec<_>>().join(" "))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn components_come_as_a_table_a_graph_or_figures() {
    let sandbox = Sandbox::with_files(&[EDGES]);
    assert_eq!(sandbox.run("components g.txt"), "node\tcomponent\nx\t1\ny\t1\na\t0\nb\t0\nc\t0\n");
    let largest = sandbox.run("components g.txt --directed --strong --largest");
    assert_eq!(largest, "source\ttarget\tweight\ttype\na\tb\t3\tDirected\nb\ta\t3\tDirected\n");
    let statistics = sandbox.run_json("info g.txt --directed");
    assert_eq!(
        ["components", "largest_component", "strong_components", "dead_ends"]
            .map(|key| statistics[key].as_u64().unwrap()),
        [2, 3, 4, 2]
    );
}

#[test]
fn the_diameter_is_in_hops_unless_asked_otherwise() {
    let sandbox = Sandbox::with_files(&[EDGES]);
    assert_eq!(sandbox.run_json("diameter g.txt")["diameter"], 2);
    let statistics = sandbox.run_json("diameter g.txt --directed --weighted");
    assert_eq!(
        (&statistics["diameter"], &statistics["source"], &statistics["all_reachable"]),
        (&5.0.into(), &"a".into(), &false.into())
    );
    sandbox.assert_fails("diameter g.txt --weighted --unweighted", 2, "--weighted needs weights");
}

#[test]
fn restart_walks_take_nodes_weights_queries_and_titles() {
    let files = [
        ("g.txt", "a b\n"),
        ("t.csv", "id,title\nb,\"Up, 2009\"\n"),
        ("q.txt", "one a 3\ntwo b 1\none b 1\n"),
        ("h.csv", "Node,Query,Expression\nb,two,1\na,two,0\n"),
        ("n.txt", "a\nb\n"),
    ];
    let sandbox = Sandbox::with_files(&files);
    let rwr =
        |arguments| round_scores(&sandbox.run(&format!("rwr g.txt --restart 0.5 {arguments}")));
    assert_eq!(rwr("--from b a --start-weights 1 3"), "node score; a 0.583; b 0.417");
    assert_eq!(rwr("--from a --exclude-start --names t.csv"), "node score title; b 0.333 Up, 2009");
    assert_eq!(rwr("--queries q.txt --top 1"), "query node score; one a 0.583; two b 0.667");
    assert_eq!(rwr("--queries h.csv --top 1"), "query node score; two b 0.667");
    assert_eq!(rwr("--queries n.txt --top 1"), "query node score; a a 0.667; b b 0.667");
    assert_eq!(
        round_scores(&sandbox.run("pagerank g.txt --directed --restart 0.5")),
        "node score; b 0.600; a 0.400"
    );
}

#[test]
fn a_bad_start_is_an_error_before_any_row() {
    let sandbox = Sandbox::with_files(&[
        ("g.txt", "TP53 MDM2\n"),
        ("q.txt", "q TP53\nq tp53\n"),
        ("w.txt", "q TP53 -1\n"),
    ]);
    sandbox.assert_fails(
        "rwr g.txt --from tp53",
        1,
        "there is no node \"tp53\"; the nearest names are \"TP53\"",
    );
    sandbox.assert_fails(
        "rwr g.txt --queries q.txt",
        1,
        "q.txt, line 2: there is no node \"tp53\"",
    );
    sandbox.assert_fails("rwr g.txt --queries w.txt", 1, "w.txt, line 1: the start weight -1");
    sandbox.assert_fails("rwr g.txt --from TP53 --restart 0", 2, "--restart must be from");
}
