//! Timing in turns, and the lines of the report.

use std::sync::LazyLock;
use std::time::Instant;

pub const ROUNDS: usize = 5;
pub static SEED: LazyLock<u64> = LazyLock::new(|| fastrand::u32(..).into());

/// SHRINK=20 divides the sizes by 20, to see quickly that a part runs. Its figures then mean nothing.
pub fn scale_size(size: usize) -> usize {
    size / std::env::var("SHRINK").map_or(1, |by| by.parse().expect("SHRINK is a whole number"))
}

pub fn measure_seconds(callback: impl FnOnce()) -> f64 {
    let start = Instant::now();
    callback();
    start.elapsed().as_secs_f64()
}

pub fn measure_mean_millis(repeats: usize, mut callback: impl FnMut()) -> f64 {
    measure_seconds(|| (0..repeats).for_each(|_| callback())) * 1e3 / repeats as f64
}

/// Each round measures all contenders, one after another. Returns each one's median.
pub fn measure_medians<const N: usize>(rounds: usize, mut round: impl FnMut() -> [f64; N]) -> [f64; N] {
    let results: Vec<[f64; N]> = (0..rounds).map(|_| round()).collect();
    std::array::from_fn(|contender| {
        let mut column: Vec<f64> = results.iter().map(|result| result[contender]).collect();
        column.sort_by(f64::total_cmp);
        column[rounds / 2]
    })
}

pub fn print_metric(name: &str, value: f64, unit: &str) {
    let decimals = if value < 100.0 { 2 } else { 0 };
    println!("{name:<68}{value:>10.decimals$} {unit}");
}

pub fn print_with_minimum(name: &str, value: f64, unit: &str, target: f64) {
    print_metric(name, value, &format!("{unit}  (at least {target}: {})", format_verdict(value >= target)));
}

pub fn print_with_maximum(name: &str, value: f64, unit: &str, target: f64) {
    print_metric(name, value, &format!("{unit}  (at most {target}: {})", format_verdict(value <= target)));
}

fn format_verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}
