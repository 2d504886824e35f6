//! The layering of each crate, as docs/development.md shows it.

use crate::imports::list_imports;
use crate::sources::read_sources;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

/// Each crate's source directory, with its layers from the lowest. A layer imports only itself and lower layers.
const CRATES: [(&str, &[&str]); 4] = [
    ("core/src", &["model/", "payload/", "operations/", "ingest/", "engine/", "engine/operator/"]),
    ("src", &["pg/", "store/", "ledger.rs", "api/"]),
    ("files/src", &[]),
    ("cli/src", &["output", "config/", "clients/", "log_export", "offsets", "commands/"]),
];

/// Returns the edges that lie on a cycle.
fn find_cycles<'a>(edges: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<String> {
    let graph = DiGraphMap::<_, ()>::from_edges(edges.into_iter().filter(|(from, to)| from != to));
    let components = tarjan_scc(&graph);
    let is_on_cycle = |from, to| components.iter().any(|nodes| nodes.contains(&from) && nodes.contains(&to));
    graph
        .all_edges()
        .filter(|(from, to, ())| is_on_cycle(*from, *to))
        .map(|(from, to, ())| format!("{from} -> {to}"))
        .collect()
}

fn get_top_level_name(file: &str) -> &str {
    file.split(['/', '.']).next().unwrap()
}

#[test]
fn only_the_edges_of_a_cycle_are_reported() {
    assert_eq!(find_cycles([("a", "b"), ("b", "c"), ("c", "b"), ("c", "c")]), ["b -> c", "c -> b"]);
}

#[test]
fn no_import_cycle_exists_between_files_or_top_level_modules() {
    let mut violations = Vec::new();
    for (directory, _) in CRATES {
        let sources = read_sources(directory, ".rs");
        let imports = list_imports(&sources);
        let modules = imports.iter().map(|(from, to)| (get_top_level_name(from), get_top_level_name(to)));
        let cycles = find_cycles(modules).into_iter().chain(find_cycles(imports.iter().copied()));
        violations.extend(cycles.map(|edge| format!("{directory}: {edge}")));
    }
    assert!(violations.is_empty(), "these imports form a cycle:\n{}", violations.join("\n"));
}

#[test]
fn no_layer_imports_a_higher_one() {
    let mut violations = Vec::new();
    for (directory, layers) in CRATES {
        let sources = read_sources(directory, ".rs");
        for layer in layers {
            assert!(sources.keys().any(|file| file.starts_with(layer)), "{directory}/{layer} does not exist");
        }
        let find_layer = |file: &str| layers.iter().rposition(|layer| file.starts_with(layer));
        for (from, to) in list_imports(&sources) {
            let is_upward = find_layer(from).zip(find_layer(to)).is_some_and(|(from, to)| from < to);
            if is_upward && !from.ends_with("mod.rs") {
                violations.push(format!("{directory}: {from} -> {to}"));
            }
        }
    }
    assert!(violations.is_empty(), "these files import a higher layer:\n{}", violations.join("\n"));
}

#[test]
fn a_mod_rs_has_only_declarations_and_re_exports() {
    let mut violations = Vec::new();
    for (directory, _) in CRATES {
        for (file, text) in read_sources(directory, ".rs") {
            let is_declaration = |item: &syn::Item| {
                matches!(item, syn::Item::Use(_) | syn::Item::Mod(syn::ItemMod { content: None, .. }))
            };
            if file.ends_with("/mod.rs") && !syn::parse_file(&text).unwrap().items.iter().all(is_declaration) {
                violations.push(format!("{directory}/{file}"));
            }
        }
    }
    assert_eq!(violations, [""; 0]);
}
