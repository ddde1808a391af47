use crate::sandbox::Sandbox;

fn create_inputs() -> Sandbox {
    Sandbox::with_files(&[
        ("g.txt", "a b\nb c\nx y\ny z\n"),
        ("labels.csv", "node,label\nz,right\na,left\nc,left\nx,right\n"),
        ("features.csv", "node,size,age\nlone,-3,1\nz,5,2\ny,6,1\nx,4,2\nc,-4,1\nb,-5,2\na,-3,1\n"),
        ("twice.csv", "node,part\na,train\nz,train\na,val\n"),
        ("split.csv", "node,part\na,Train\nz,train\nc,test\nx,TEST\n"),
    ])
}

#[test]
fn every_node_gets_a_label_and_the_test_part_a_score() {
    let (sandbox, command) = (
        create_inputs(),
        "gcn g.txt --labels labels.csv --features features.csv --split split.csv --seed 1",
    );
    let table = sandbox.run(command);
    let rows: Vec<_> = table
        .lines()
        .map(|row| Vec::from_iter(row.split('\t')))
        .map(|cells| [cells[0], cells[1], cells[3]].join(":"))
        .collect();
    assert_eq!(
        rows.join(" "),
        "node:label:split a:left:train b:left: c:left:test x:right:test y:right: z:right:train lone:left:"
    );
    let statistics = sandbox.run_json(&format!("{command} --epochs 50"));
    assert_eq!(
        (&statistics["accuracy"], statistics["losses"]["labels"].as_array().unwrap().len()),
        (&1.0.into(), 50)
    );
}

#[test]
fn invalid_calls_are_rejected_before_training() {
    let sandbox = create_inputs();
    sandbox.assert_fails("gcn g.txt --labels labels.csv -o labels.csv", 2, "labels.csv");
    sandbox.assert_fails(
        "embed gae g.txt --features features.csv -o features.csv",
        2,
        "features.csv",
    );
    sandbox.assert_fails("gcn g.txt --labels labels.csv --train 0.8 --val 0.3", 2, "--val");
    sandbox.assert_fails("embed deepwalk g.txt --features features.csv", 2, "neat-vga");
    sandbox.assert_fails("embed neat-vga g.txt --mhrwae-epochs 0", 2, "--mhrwae-epochs");
    sandbox.assert_fails(
        "gcn g.txt --labels labels.csv --split twice.csv",
        1,
        r#""train" and "val""#,
    );
    sandbox.assert_fails("walk g.txt --metropolis --q 2", 2, "--metropolis");
}

#[test]
fn nodes_that_only_the_features_name_get_vectors_and_the_three_losses_are_given() {
    let statistics = create_inputs()
        .run_json("embed neat-vga g.txt --features features.csv --epochs 5 -o v.npz");
    assert_eq!(statistics["nodes"], 7);
    assert_eq!(
        Vec::from_iter(statistics["losses"].as_object().unwrap().keys()),
        ["structure", "attributes", "kl"]
    );
}
