//! Times a table of cases on the sample ledgers.
//!
//! A table has a case a line. `[2x]` sets the limit on the growth of the cases below it, at ten times the history.
//! `<name>` is a value of sql/samples.sql, and `#` starts a comment. `CASE=text` runs only the cases with that text.

use crate::measurement::{ROUNDS, measure_mean_millis, measure_medians};
use wallet_tests::session::Session;

/// A faster case is repeated until its turn takes this long.
const TURN_MILLIS: f64 = 15.0;
/// A slower case has no warm-up.
const SINGLE_RUN_MILLIS: f64 = 1500.0;

/// `run` gets the index of a ledger and a case, and returns the error of one that fails.
pub fn measure_cases(table: &str, mut run: impl FnMut(usize, &str) -> Result<(), String>) {
    let (filter, mut limit, mut errors) = (std::env::var("CASE").unwrap_or_default(), 0.0, Vec::new());
    println!("at 40 months, and against 4:\n  many accounts      few accounts   limit");
    for line in list_lines(table) {
        if let Some(number) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix("x]")) {
            limit = number.parse().expect("a limit on growth");
        } else if line.contains(&filter) {
            match measure_case(|index| run(index, line)) {
                Ok([many_short, many_long, few_short, few_long]) => {
                    let (many, few) = (many_long / many_short, few_long / few_short);
                    let verdict = if many.max(few) <= limit { "met" } else { "MISSED" };
                    println!("{many_long:8.1} ms{many:5.1}x{few_long:8.1} ms{few:5.1}x{limit:4}x {verdict:<7}{line}");
                }
                Err(error) => errors.push(format!("{line}\n  {error}")),
            }
        }
    }
    assert!(errors.is_empty(), "these cases failed:\n{}", errors.join("\n"));
}

/// The milliseconds on each ledger.
fn measure_case(mut run: impl FnMut(usize) -> Result<(), String>) -> Result<[f64; 4], String> {
    let mut result = Ok(());
    let mut measure_round = |repeats: usize| {
        [0, 1, 2, 3].map(|index| measure_mean_millis(repeats, || result = result.clone().and_then(|()| run(index))))
    };
    let mut millis = measure_round(1);
    let longest = millis.into_iter().fold(0.0, f64::max);
    if longest < SINGLE_RUN_MILLIS {
        let round_count = match longest {
            ..60.0 => ROUNDS,
            ..400.0 => 3,
            _ => 1,
        };
        millis = measure_medians(round_count, || measure_round((TURN_MILLIS / longest).ceil() as usize));
    }
    result.map(|()| millis)
}

fn list_lines(table: &str) -> impl Iterator<Item = &str> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// Asserts that `table` names each function and view of `schemas`, as `schema.name` or `/name`. It may do so in a
/// comment, which says why there is no case.
pub fn assert_covers_schemas(table: &str, session: &mut Session, schemas: &str) {
    let names = session.query_rows(&format!(
        "SELECT name FROM (SELECT oid, proname, pronamespace FROM pg_proc
                           UNION SELECT oid, relname, relnamespace FROM pg_class WHERE relkind = 'v') o (oid, name, namespace)
         WHERE namespace::regnamespace::text = ANY ('{{{schemas}}}') AND oid IN (SELECT objid FROM pg_depend WHERE deptype = 'e')"
    ));
    let words: Vec<&str> = table.split(|character: char| !character.is_alphanumeric() && character != '_').collect();
    let missing: Vec<&String> = names.iter().filter(|name| !words.contains(&name.as_str())).collect();
    assert!(missing.is_empty(), "no case names {missing:?}");
}
