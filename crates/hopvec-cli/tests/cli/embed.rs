use crate::sandbox::Sandbox;

const EDGES: (&str, &str) = ("g.txt", "a b\nb c\nc a\nc 007\n");

#[test]
fn the_default_vector_format_is_word2vec_text() {
    let text = Sandbox::with_files(&[EDGES]).run("embed deepwalk g.txt --dimensions 3");
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split(' ').collect()).collect();
    assert_eq!(rows[0], ["4", "3"]);
    assert_eq!(
        rows[1..].iter().map(|row| (row[0], row.len())).collect::<Vec<_>>(),
        [("a", 4), ("b", 4), ("c", 4), ("007", 4)]
    );
}

#[test]
fn a_seed_is_reproducible_at_any_argument_position_and_worker_count() {
    let sandbox = Sandbox::with_files(&[EDGES]);
    for command in
        ["embed node2vec g.txt --q 2", "walk g.txt --p 3", "generate --nodes 20 --edges 40"]
    {
        let first = sandbox.run(&format!("{command} --seed 1 --workers 1"));
        assert_eq!(first, sandbox.run(&format!("--seed 1 --workers 7 {command}")));
        assert_ne!(first, sandbox.run(&format!("{command} --seed 2")));
    }
}

#[test]
fn json_gives_the_counts_and_the_times() {
    let statistics =
        Sandbox::with_files(&[EDGES]).run_json("embed deepwalk g.txt --directed -o v.npz");
    assert_eq!(
        (&statistics["nodes"], &statistics["edges"], &statistics["directed"]),
        (&4.into(), &4.into(), &true.into())
    );
    assert!(
        ["read", "compute", "write"]
            .iter()
            .all(|stage| statistics["seconds"][stage].as_f64().unwrap() > 0.0)
    );
}

#[test]
fn written_walks_can_be_embedded_as_sequences() {
    let sandbox = Sandbox::with_files(&[("g.csv", "New York,#b\n#b,\"c,d\"\n\"c,d\",=e\n")]);
    for walks in ["w.txt", "w.csv", "w.tsv.gz"] {
        assert_eq!(sandbox.run_json(&format!("walk g.csv -o {walks}"))["walks"], 40);
        sandbox.run(&format!("embed sequences {walks} -o v.tsv"));
        let mut names: Vec<_> = sandbox
            .read_text("v.tsv")
            .lines()
            .skip(1)
            .map(|row| row.split('\t').next().unwrap().to_owned())
            .collect();
        names.sort();
        assert_eq!(names, ["\"#b\"", "=e", "New York", "c,d"], "{walks}");
    }
}

#[test]
fn every_instruction_set_can_be_selected_by_name() {
    let sandbox = Sandbox::with_files(&[EDGES]);
    let run_with_simd = |name| {
        sandbox.build_command("embed deepwalk g.txt").env("HOPVEC_SIMD", name).output().unwrap()
    };
    assert!(run_with_simd("plain").status.success());
    assert!(String::from_utf8_lossy(&run_with_simd("mmx").stderr).contains("this processor has"));
}
