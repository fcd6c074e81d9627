//! Checks the layers that `lib.rs` describes.

use std::path::{Path, PathBuf};

/// From the top down.
const LAYERS: [&str; 6] = ["browser", "input", "page", "cdp", "model", "script"];
const DOMAINS: &str = "Browser CSS Debugger DOM DOMStorage Emulation Fetch IO Input Inspector Log Network Page Runtime \
    Security Storage Target WebMCP";

fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match path.is_dir() {
        true => sources(&path),
        false => vec![(path.clone(), std::fs::read_to_string(path).unwrap())],
    };
    paths.flat_map(read).collect()
}

fn sources_of(layer: &str) -> Vec<(PathBuf, String)> {
    sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer))
}

#[test]
fn no_layer_uses_one_above_it() {
    for (index, layer) in LAYERS.iter().enumerate() {
        for (path, text) in sources_of(layer) {
            for above in &LAYERS[..index] {
                assert!(!text.contains(&format!("crate::{above}::")), "{} uses {above}", path.display());
            }
        }
    }
}

#[test]
fn the_protocol_is_spelt_out_only_in_its_folder() {
    for (path, text) in LAYERS.iter().filter(|layer| **layer != "cdp").flat_map(|layer| sources_of(layer)) {
        assert!(!text.contains("json!("), "{} builds untyped JSON", path.display());
        for domain in DOMAINS.split_whitespace() {
            assert!(!text.contains(&format!("\"{domain}.")), "{} names a method of {domain}", path.display());
        }
    }
}
