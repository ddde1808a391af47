//! Passes arbitrary bytes to a reader, which may reject them but must not panic, hang or exhaust
//! memory. The environment variable `FILE` is the input's file name, such as `graph.gml`; its stem
//! selects the reader.
#![cfg_attr(fuzzing, no_main)]

use std::{path::PathBuf, sync::LazyLock};

use hopvec_core::Progress;
use hopvec_io as io;

static INPUT_DIRECTORY: LazyLock<tempfile::TempDir> =
    LazyLock::new(|| tempfile::tempdir().unwrap());
static INPUT_PATH: LazyLock<PathBuf> =
    LazyLock::new(|| INPUT_DIRECTORY.path().join(std::env::var("FILE").expect("set FILE")));

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(init: install_panic_hook(), |bytes: &[u8]| run_reader(bytes));

/// Without the fuzzer, replays the files in the command-line arguments.
#[cfg(not(fuzzing))]
fn main() {
    install_panic_hook();
    std::env::args().skip(1).for_each(|file| run_reader(&std::fs::read(file).unwrap()));
}

/// libFuzzer's hook aborts on every panic, including those that a reader converts to an error.
fn install_panic_hook() {
    let previous_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        if !io::is_panic_expected() {
            previous_hook(info);
        }
    }));
}

fn run_reader(bytes: &[u8]) {
    let (path, progress) = (INPUT_PATH.as_path(), &Progress::default());
    std::fs::write(path, bytes).unwrap();
    match path.file_stem().and_then(|stem| stem.to_str()) {
        Some("graph") => drop(io::read_graph(path, &Default::default(), progress)),
        Some("log") => drop(io::read_log(path, &Default::default(), &Default::default(), progress)),
        Some("vectors") => drop(io::read_vectors(path, &Default::default(), progress)),
        Some("nodes") => {
            drop(io::read_labels(path, &Default::default(), progress));
            drop(io::read_features(path, &Default::default(), progress));
            drop(io::read_sequences(path, &Default::default(), progress));
        }
        Some("model") => drop(<io::SavedModel as io::Stored>::from_bytes(
            build_manifest(bytes).as_bytes(),
            bytes,
        )),
        _ => panic!("FILE must be graph.*, log.*, vectors.*, nodes.* or model.*"),
    }
}

/// Builds a manifest with a valid checksum, so that mutated `tensors` reach the decoder.
fn build_manifest(tensors: &[u8]) -> String {
    let contents = r#"{"recipe":{},"directed":false,"sides":null,"integer_nodes":false}"#;
    let checksum = crc32fast::hash(&[contents.as_bytes(), tensors].concat());
    format!(
        r#"{{"format":"hopvec model","version":1,"tensors":"","checksum":{checksum},"contents":{contents}}}"#
    )
}
