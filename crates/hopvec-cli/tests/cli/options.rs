use crate::sandbox::Sandbox;

/// No file exists, so reading one first would give exit status 1.
#[test]
fn invalid_options_are_rejected_before_any_input_is_read() {
    let sandbox = Sandbox::with_files(&[]);
    for (arguments, flag) in [
        ("pagerank g.tsv --top 0", "--top"),
        ("rwr g.tsv --from a --top 0", "--top"),
        ("rwr g.tsv --from a b --start-weights 1", "--start-weights"),
        ("walk g.tsv --metropolis --plus", "--metropolis"),
        ("links v.npz g.tsv --top 0", "--top"),
        ("links v.npz g.tsv --top 10 --pairs p.tsv", "--pairs"),
        ("split g.tsv --test 0 -o s", "--test"),
        ("gcn g.tsv --labels l.tsv --split s.tsv --train 0.5", "--train"),
        ("gcn g.tsv --labels l.tsv --split s.tsv --val 0.2", "--val"),
        ("embed line g.tsv --features f.tsv", "--features"),
        ("update m --fine-tune 1000000", "--fine-tune"),
        ("update m --gap 1h", "--log"),
        ("evaluate links line g.tsv --features f.tsv", "--features"),
        ("evaluate links line g.tsv --repeats 0", "--repeats"),
        ("evaluate nodes v.npz --labels l.tsv --split s.tsv --repeats 2", "--repeats"),
        ("compare g.tsv --labels l.tsv --keep-connected", "--keep-connected"),
        ("plot v.npz --labels l.tsv --clusters 3", "--clusters"),
        ("plot v.npz --directed", "--graph"),
    ] {
        sandbox.assert_fails(arguments, 2, flag);
    }
}

#[test]
fn the_global_seed_reaches_the_split() {
    let sandbox = Sandbox::with_files(&[]);
    sandbox.run("generate --nodes 50 --edges 200 --seed 1 -o g.tsv");
    let read_test_edges = |arguments: &str| {
        sandbox.run(arguments);
        sandbox.read_text("s/test_edges.tsv")
    };
    let expected = read_test_edges("split g.tsv -o s --seed 1");
    assert_eq!(read_test_edges("--seed 1 split g.tsv -o s"), expected);
    assert_ne!(read_test_edges("--seed 2 split g.tsv -o s"), expected);
}
