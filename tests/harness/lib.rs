//! The harness of the tests and the benchmark. It uses the extension only through its public interfaces.

pub mod cluster;
pub mod docs;
pub mod http;
pub mod memory;
pub mod operator;
pub mod session;
pub mod wallet;

pub use wallet_model::{backlog, events, history, model, producers, read_file, reports, resolve_path};

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn run_command(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{}", String::from_utf8_lossy(&output.stderr));
    stdout.trim_end().to_owned()
}

/// Returns the value of `name` among `NAME=value` lines.
#[track_caller]
pub fn parse_variable<'a>(lines: &'a str, name: &str) -> &'a str {
    lines.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).expect(name)
}

pub fn find_free_port() -> String {
    run_command(Command::new("bash").args(["-c", ". \"$0\" && find_free_port"]).arg(resolve_path("scripts/common")))
}

/// `make TARGET` in the repository, for the default PostgreSQL.
pub fn build_make_command(target: &str) -> Command {
    let mut command = Command::new("make");
    command.args(["--silent", target]).current_dir(resolve_path("")).env_remove("MAKEFLAGS").env_remove("PG_CONFIG");
    command
}

/// Sets the flag on drop, so that other threads stop even after a panic.
pub struct SetOnDrop<'a>(pub &'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "timed out after 120 s waiting until {description}");
        std::thread::sleep(Duration::from_millis(25));
    }
}
