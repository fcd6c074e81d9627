//! The host's modules are layers, and each imports only from those below it.
#![allow(clippy::unwrap_used)]

use std::path::{Path, PathBuf};

/// From the top down.
const LAYERS: [&str; 9] = ["api", "programs", "reply", "tools", "action", "services", "state", "result", "support"];

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

#[test]
fn every_module_is_in_a_layer() {
    for path in files_in(&source_folder()) {
        let top = path.strip_prefix(source_folder()).unwrap().iter().next().unwrap().to_owned();
        assert!(top == "lib.rs" || LAYERS.iter().any(|layer| top == *layer), "{} is in no layer", path.display());
    }
}

#[test]
fn a_layer_imports_only_from_those_below_it() {
    for (index, layer) in LAYERS.iter().enumerate() {
        let folder = source_folder().join(layer);
        for path in files_in(&folder) {
            let source = std::fs::read_to_string(&path).unwrap();
            // This also rules out `crate::{..}` and the crate's own re-exports, which would hide the layer.
            for import in source.split("crate::").skip(1) {
                let module: String = import.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
                assert!(LAYERS[index..].contains(&module.as_str()), "{} imports crate::{module}", path.display());
            }
            assert!(!source.contains("super::super"), "{} should import through crate::", path.display());
            let is_layers_root = path == folder.join("mod.rs");
            let outside_tests = source.split("#[cfg(test)]").next().unwrap();
            assert!(!(is_layers_root && outside_tests.contains("super::")), "{} imports the root", path.display());
        }
    }
}
