//! Rules for single lines.

use crate::sources::{Sources, read_sources};

/// Returns `path:line` for each line that matches `predicate`.
fn find_lines(sources: &Sources, predicate: impl Fn(&str) -> bool) -> Vec<String> {
    let lines = sources.iter().flat_map(|(path, text)| text.lines().zip(1..).map(move |line| (path, line)));
    lines.filter(|(_, (line, _))| predicate(line)).map(|(path, (_, number))| format!("{path}:{number}")).collect()
}

#[test]
fn sql_lines_have_at_most_120_columns() {
    let mut sources = read_sources("sql", ".sql");
    sources.retain(|path, _| !path.starts_with("wallet_ext--"));
    assert_eq!(find_lines(&sources, |line| line.chars().count() > 120), [""; 0]);
}

/// Otherwise cargo pgrx would declare the function a second time, in the schema `wallet` and executable by PUBLIC.
#[test]
fn every_entry_point_has_sql_false() {
    let is_entry_point = |line: &str| {
        ["#[pg_extern", "#[pgrx::pg_extern", "#[pg_trigger"].iter().any(|prefix| line.trim().starts_with(prefix))
    };
    let sources = read_sources("src", ".rs");
    assert!(!find_lines(&sources, is_entry_point).is_empty());
    assert_eq!(find_lines(&sources, |line| is_entry_point(line) && !line.contains("sql = false")), [""; 0]);
}
