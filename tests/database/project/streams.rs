//! Whole streams, in any order and with duplicates, against known balances.

use std::process::Command;
use wallet_tests::events::*;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::model::{Model, load_sample_balances};
use wallet_tests::wallet::Wallet;
use wallet_tests::{read_file, resolve_path, run_command};

#[test]
fn the_sample_stream_gives_its_balances_forwards_backwards_and_doubled() {
    let forwards = load_sample_events();
    let backwards: Vec<Event> = forwards.iter().rev().cloned().collect();
    for stream in [[&forwards[..], &forwards].concat(), [&backwards[..], &backwards].concat(), forwards, backwards] {
        let mut wallet = Wallet::install();
        wallet.insert_events(&stream);
        assert_eq!((wallet.get_balances(), wallet.count_open_dead_letters()), (load_sample_balances(), 0));
        wallet.assert_invariants();
    }
}

#[test]
fn random_histories_in_any_order_end_in_the_models_balances() {
    let mut wallet = Wallet::install();
    for seed in 0..100 {
        let (mut history, size) = if seed < 30 {
            (HistoryGenerator::new(seed, [2, 5, 40][seed as usize % 3]), 300)
        } else {
            (HistoryGenerator::with_low_balances(seed, 2), 30)
        };
        let facts = history.generate_mixed(size);
        let delivered = to_events(&history.shuffle_with_duplicates(&facts));
        wallet.execute("BEGIN");
        for batch in delivered.chunks([1, 7, 64, 1000][seed as usize % 4]) {
            wallet.insert_events(batch);
        }
        println!("seed {seed}");
        wallet.assert_matches_model(&Model::from_facts(&facts));
        wallet.execute("ROLLBACK");
    }
}

#[test]
fn the_size_of_batches_changes_nothing_even_when_funds_run_short() {
    let mut history = HistoryGenerator::new(3, 4);
    let mut facts = history.generate_mixed(600);
    facts.retain(|_| history.rng.u8(..3) > 0);
    let delivered = to_events(&history.shuffle_with_duplicates(&facts));
    let outcomes = [1, 50, 5000].map(|size| {
        let mut wallet = Wallet::install();
        delivered.chunks(size).for_each(|batch| wallet.insert_events(batch));
        assert_eq!(
            wallet.count_rows("wallet.retry_dead_letters() WHERE state = 'resolved'"),
            0,
            "a waiting dead letter was postable"
        );
        assert!(wallet.count_open_dead_letters() > 0);
        (
            wallet.query_rows("SELECT operation_kind, source_id FROM wallet.ledger_transactions ORDER BY seq"),
            wallet.list_dead_letters(),
        )
    });
    assert!(outcomes[0] == outcomes[1] && outcomes[1] == outcomes[2]);
}

#[test]
fn the_demo_reads_a_file_as_windows_saves_it_and_names_a_bad_line() {
    let file = std::env::temp_dir().join(format!("wallet_demo_{}.jsonl", std::process::id()));
    let build_demo_command = |contents: String| {
        std::fs::write(&file, contents).unwrap();
        let mut command = Command::new(resolve_path("scripts/demo/run"));
        command.arg(&file).env_remove("WALLET_CLUSTER");
        command
    };
    let stdout = run_command(&mut build_demo_command(format!(
        "\u{feff}{}",
        read_file("tests/data/rewards.jsonl").replace('\n', "\r\n\r\n")
    )));
    assert!(stdout.contains("-400791938.97"), "{stdout}");
    assert_eq!(read_file("target/demo/balances.csv"), read_file("tests/data/balances.csv"));
    assert!(
        run_command(&mut build_demo_command(read_file("demo/sample.jsonl")))
            .contains("The first month, 2026-03, is now closed")
    );
    let output = build_demo_command(read_file("demo/sample.jsonl") + "{\"topic\": 1").output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("line 7 of the events file"));
    std::fs::remove_file(file).unwrap();
}
