//! Gives `cargo pgrx` the scripts that `make` joins by itself. It takes the install script from the library, and
//! looks for upgrade scripts only in sql/.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_WITHOUT_SQL").is_some() {
        return;
    }
    for input in ["sql", "scripts/build/join-sql", "wallet_ext.control"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let script = format!("{}/install.sql", env::var("OUT_DIR").expect("cargo sets OUT_DIR"));
    let joined =
        Command::new("scripts/build/join-sql").args([&script, "sql"]).status().expect("scripts/build/join-sql runs");
    assert!(joined.success(), "scripts/build/join-sql failed");
    // The macro takes only a literal path.
    let include = format!("pgrx::extension_sql_file!({script:?}, bootstrap);");
    std::fs::write(script.replace("install.sql", "schema.rs"), include).expect("OUT_DIR is writable");
}
