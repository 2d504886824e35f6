//! The public SQL surface and its grants, so that a change to either shows in review.

use wallet_tests::wallet::Wallet;
use wallet_tests::{read_file, resolve_path};

#[test]
fn the_surface_is_as_checked_in() {
    let surface = Wallet::install().query_rows(include_str!("surface.sql")).join("\n") + "\n";
    if surface != read_file("tests/database/project/surface.txt") {
        std::fs::write(resolve_path("target/surface.txt"), surface).unwrap();
        panic!(
            "the surface has changed; if that is meant, copy target/surface.txt over tests/database/project/surface.txt"
        );
    }
}

#[test]
fn the_reference_names_every_public_function_and_relation() {
    let reference = read_file("docs/reference.md");
    let names = Wallet::install().query_rows(
        "SELECT oid::regproc::text FROM pg_proc WHERE pronamespace::regnamespace::text IN ('wallet', 'wallet_cdc')
         UNION SELECT oid::regclass::text FROM pg_class WHERE relnamespace::regnamespace::text IN ('wallet', 'wallet_cdc') AND relkind IN ('r', 'v')",
    );
    assert_eq!(names.iter().filter(|name| !reference.contains(*name)).collect::<Vec<_>>(), [""; 0]);
}
