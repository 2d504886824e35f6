//! `cargo pgrx package` against `make`. `make test-pgrx` covers `cargo pgrx install` and `test`.

use std::path::Path;
use std::process::Command;
use wallet_tests::{build_make_command, resolve_path, run_command};

/// Each file's name and lines, without the blank lines and the comments that pgrx adds.
fn read_scripts(directory: &Path) -> Vec<(String, Vec<String>)> {
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with("--") && !line.starts_with("/* <");
    let read_script = |file: &str| {
        let text = std::fs::read_to_string(file).unwrap();
        let lines =
            text.lines().skip_while(|line| !line.starts_with("--") && !line.starts_with("comment")).filter(is_code);
        (file.rsplit('/').next().unwrap().to_owned(), lines.map(str::to_owned).collect())
    };
    let mut scripts: Vec<_> = run_command(Command::new("find").arg(directory).args(["-path", "*/extension/*"]))
        .lines()
        .map(read_script)
        .collect();
    scripts.sort();
    scripts
}

#[test]
fn cargo_pgrx_packages_the_same_scripts_as_make() {
    let output_directory = resolve_path("target/tmp/pgrx");
    let _ = std::fs::remove_dir_all(&output_directory);
    run_command(build_make_command("install").arg(format!("DESTDIR={}", output_directory.join("make").display())));
    let mut package = Command::new(resolve_path("scripts/build/pgrx"));
    run_command(
        package.args(["package", "--debug", "--out-dir"]).arg(output_directory.join("pgrx")).env_remove("PG_CONFIG"),
    );

    let scripts = read_scripts(&output_directory.join("make"));
    let names: Vec<&str> = scripts.iter().map(|(name, _)| name.as_str()).collect();
    assert!(names.len() >= 3 && names.iter().any(|name| name.starts_with("wallet_ext--0.1.0--")), "{names:?}");
    assert!(scripts == read_scripts(&output_directory.join("pgrx")), "compare the directories in {output_directory:?}");
}
