//! Runs the shell examples of the README and the manual.
#![cfg(unix)]

use std::{fs, path::Path, process::Command};

use crate::sandbox::{HOPVEC, Sandbox};

#[test]
fn every_shell_example_works() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let search_path = format!(
        "{}:{}",
        Path::new(HOPVEC).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut example_count = 0;
    for page in pages
        .chain([root.join("README.md")])
        .filter(|page| page.extension().is_some_and(|suffix| suffix == "md"))
    {
        let sandbox = Sandbox::with_files(&[]);
        std::os::unix::fs::symlink(root.join("examples"), sandbox.resolve_path("examples"))
            .unwrap();
        let text = fs::read_to_string(&page).unwrap();
        // Blocks marked `console` install things, and are left out.
        for block in text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            let output = Command::new("sh")
                .args(["-ec", block])
                .env("PATH", &search_path)
                .current_dir(sandbox.resolve_path(""))
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{}:\n{block}\n{}",
                page.display(),
                String::from_utf8_lossy(&output.stderr)
            );
            example_count += 1;
        }
    }
    assert!(example_count >= 5);
}

#[test]
fn every_help_ends_in_an_example_that_works() {
    let sandbox = Sandbox::with_files(&[
        ("some-labels.tsv", "0\ta\n1\tb\n2\ta\n"),
        ("events.csv", include_str!("../../../../examples/events.csv")),
    ]);
    sandbox.run("generate --nodes 20 --edges 50 --communities 2 --seed 1 -o edges.tsv --labels labels.tsv --features features.tsv");
    let first_rows =
        String::from_iter(sandbox.read_text("edges.tsv").split_inclusive('\n').take(3));
    fs::write(sandbox.resolve_path("removed-edges.tsv"), first_rows).unwrap();

    // In the order of the help, each example finds the files that it needs.
    let (mut commands, mut count) = (vec![String::new()], 0);
    while let Some(words) = commands.pop() {
        let help = sandbox.run(&format!("{words} --help"));
        let example = help.split("Example:\n  hopvec").nth(1).unwrap_or_else(|| panic!("{words}"));
        assert!(example.starts_with(&words), "{words}: {example}");
        sandbox.run(example.split('>').next().unwrap());
        let listed = help
            .split("\n\n")
            .filter(|section| section.starts_with("Commands:") || section.starts_with("Methods:"));
        let names = listed
            .flat_map(str::lines)
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let inner = Vec::from_iter(names.filter(|name| !["", "help"].contains(name)));
        commands.extend(inner.iter().rev().map(|name| format!("{words} {name}")));
        count += 1;
    }
    assert!(count > 40, "{count}");
}

#[test]
fn completions_include_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            Sandbox::with_files(&[]).run(&format!("completions {shell}")).contains("walk-length")
        );
    }
}
