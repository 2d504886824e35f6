//! Builds the import graph between the files of one crate. Test code is excluded.

use crate::sources::Sources;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::{Item, UseTree};

type Path = Vec<String>;

/// Stops the resolution of aliases and globs that refer to each other.
const MAX_DEPTH: usize = 8;

#[derive(Default)]
struct Module<'a> {
    file: &'a str,
    /// The names of its items.
    definitions: BTreeSet<String>,
    /// What `use` binds, by name.
    aliases: BTreeMap<String, Path>,
    globs: Vec<Path>,
    /// Every path in the file.
    references: Vec<Path>,
}

impl Module<'_> {
    fn add_use(&mut self, tree: &UseTree, prefix: &[String]) {
        let append = |name: &syn::Ident| match name.to_string() {
            name if name == "self" && !prefix.is_empty() => prefix.to_vec(),
            name => [prefix, &[name]].concat(),
        };
        let (alias, path) = match tree {
            UseTree::Path(path) => return self.add_use(&path.tree, &append(&path.ident)),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.add_use(tree, prefix)),
            UseTree::Glob(_) => {
                self.globs.push(prefix.to_vec());
                (None, prefix.to_vec())
            }
            UseTree::Name(name) => (append(&name.ident).pop(), append(&name.ident)),
            UseTree::Rename(rename) => (Some(rename.rename.to_string()), append(&rename.ident)),
        };
        self.aliases.extend(alias.map(|alias| (alias, path.clone())));
        self.references.push(path);
    }

    /// Scans tokens, not the syntax tree, so that it finds the paths in macro calls too.
    fn add_references(&mut self, tokens: TokenStream) {
        let (mut path, mut colon_count) = (Path::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(punct) if punct.as_char() == ':' => {
                    colon_count += 1;
                    continue;
                }
                TokenTree::Ident(name) if colon_count == 2 => path.push(name.to_string()),
                other => {
                    self.references.extend(Some(std::mem::take(&mut path)).filter(|path| path.len() > 1));
                    match other {
                        TokenTree::Ident(name) => path.push(name.to_string()),
                        TokenTree::Group(group) => self.add_references(group.stream()),
                        _ => {}
                    }
                }
            }
            colon_count = 0;
        }
        self.references.extend(Some(path).filter(|path| path.len() > 1));
    }
}

fn parse_module<'a>(file: &'a str, text: &str) -> Module<'a> {
    let mut module = Module { file, ..Module::default() };
    for item in syn::parse_file(text).unwrap_or_else(|error| panic!("{file}: {error}")).items {
        let name = match &item {
            Item::Use(import) => {
                module.add_use(&import.tree, &[]);
                continue;
            }
            Item::Mod(item) if item.ident == "tests" || item.content.is_none() => continue,
            Item::Const(item) => Some(&item.ident),
            Item::Enum(item) => Some(&item.ident),
            Item::Fn(item) => Some(&item.sig.ident),
            Item::Static(item) => Some(&item.ident),
            Item::Struct(item) => Some(&item.ident),
            Item::Trait(item) => Some(&item.ident),
            Item::Type(item) => Some(&item.ident),
            _ => None,
        };
        module.definitions.extend(name.map(ToString::to_string));
        module.add_references(item.to_token_stream());
    }
    module
}

fn to_module_path(file: &str) -> Path {
    let segments = file.trim_end_matches(".rs").split('/');
    segments.filter(|segment| !["mod", "lib", "main"].contains(segment)).map(str::to_owned).collect()
}

/// Returns the module that `path` names or that defines its item, as seen from `scope`, and whether `path` names
/// the module itself. Follows re-exports. None if the item is not in this crate.
fn resolve(modules: &BTreeMap<Path, Module>, scope: &[String], path: &[String], depth: usize) -> Option<(Path, bool)> {
    let Some((name, rest)) = path.split_first() else { return Some((scope.to_vec(), true)) };
    let (module, child) = (modules.get(scope).filter(|_| depth < MAX_DEPTH)?, [scope, &path[..1]].concat());
    match name.as_str() {
        "crate" => resolve(modules, &[], rest, depth),
        "self" => resolve(modules, scope, rest, depth),
        "super" => resolve(modules, scope.split_last()?.1, rest, depth),
        _ if modules.contains_key(&child) => resolve(modules, &child, rest, depth),
        _ if module.definitions.contains(name) => Some((scope.to_vec(), false)),
        _ => match module.aliases.get(name) {
            Some(target) => resolve(modules, scope, &[target, rest].concat(), depth + 1),
            None => module.globs.iter().find_map(|glob| resolve(modules, scope, &[glob, path].concat(), depth + 1)),
        },
    }
}

/// Returns each pair of an importing file and an imported file.
pub fn list_imports(sources: &Sources) -> BTreeSet<(&str, &str)> {
    let files = sources.iter().filter(|(file, _)| !to_module_path(file).contains(&"tests".to_owned()));
    let modules: BTreeMap<_, _> = files.map(|(file, text)| (to_module_path(file), parse_module(file, text))).collect();
    let mut imports = BTreeSet::new();
    for (scope, module) in &modules {
        for path in &module.references {
            // An item that a macro defines is attributed to the innermost module of its path.
            let target = (1..=path.len()).rev().find_map(|length| resolve(&modules, scope, &path[..length], 0));
            let Some((target, is_module)) = target else { continue };
            let is_parent =
                is_module && modules.keys().any(|other| other.len() > target.len() && other.starts_with(&target));
            if target != *scope && !is_parent {
                imports.insert((module.file, modules[&target].file));
            }
        }
    }
    imports
}

#[test]
fn imports_are_found_through_re_exports_aliases_globs_and_macro_calls() {
    let sources = [
        ("lib.rs", "mod low; mod high;"),
        ("low/mod.rs", "mod a; mod b; pub use a::A as Renamed; pub use b::*;"),
        ("low/a.rs", "pub struct A; #[cfg(test)] mod tests { use crate::high::H; }"),
        ("low/b.rs", "pub fn f() { println!(\"{}\", super::super::high::H); }"),
        ("high.rs", "use std::fmt; use crate::low::{self, Renamed}; pub struct H; fn g() { low::f() }"),
    ];
    let sources = sources.map(|(file, text)| (file.to_owned(), text.to_owned())).into();
    assert_eq!(
        Vec::from_iter(list_imports(&sources)),
        [
            ("high.rs", "low/a.rs"),
            ("high.rs", "low/b.rs"),
            ("low/b.rs", "high.rs"),
            ("low/mod.rs", "low/a.rs"),
            ("low/mod.rs", "low/b.rs")
        ]
    );
}
