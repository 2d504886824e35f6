//! Reads source trees.

use std::collections::BTreeMap;
use walkdir::WalkDir;
use wallet_model::resolve_path;

/// File contents, by path relative to the tree's root.
pub type Sources = BTreeMap<String, String>;

/// Reads every file under `directory` whose name ends with `suffix`.
pub fn read_sources(directory: &str, suffix: &str) -> Sources {
    let root = resolve_path(directory);
    let sources: Sources = WalkDir::new(&root)
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.to_string_lossy().ends_with(suffix))
        .map(|path| (path.strip_prefix(&root).unwrap().display().to_string(), std::fs::read_to_string(&path).unwrap()))
        .collect();
    assert!(!sources.is_empty(), "{directory} has no {suffix} file");
    sources
}
