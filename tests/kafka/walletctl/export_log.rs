//! `export-log`, and the checks of its file by `recover` and `doctor`.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use wallet_kafka_tests::walletctl::Walletctl;
use wallet_tests::events::*;
use wallet_tests::operator::{apply_log_export, build_agent_adjustment, format_adjust_call};
use wallet_tests::wallet::{DumpFormat, Wallet};

fn create_export_path(wallet: &Wallet) -> PathBuf {
    let directory = wallet.cluster.directory.join(&wallet.name);
    std::fs::create_dir(&directory).unwrap();
    directory.join("operator-log.txt")
}

/// No Connect worker listens at its `CONNECT_URL`, and it has no broker.
fn configure_walletctl(wallet: &Wallet, path: &Path) -> Walletctl {
    Walletctl::for_database(&wallet.cluster, &wallet.name)
        .with("WALLET_OPERATOR_LOG_FILE", path.to_str().unwrap())
        .with("CONNECT_URL", &format!("http://127.0.0.1:{}", wallet_tests::find_free_port()))
}

fn adjust_balance(wallet: &mut Wallet, key: &str, kopecks: i64) {
    assert_eq!(wallet.call_action(&format_adjust_call(&build_agent_adjustment(key, kopecks))), "posted");
}

/// Undoes the only escape that `COPY` applies to JSON text.
fn read_entries(path: &Path) -> Vec<String> {
    std::fs::read_to_string(path).unwrap().lines().map(|line| line.replace(r"\\", r"\")).collect()
}

#[test]
fn the_export_keeps_every_action_once_when_a_restore_reuses_ids() {
    let mut wallet = Wallet::install();
    let path = create_export_path(&wallet);
    let export = |wallet: &Wallet| configure_walletctl(wallet, &path).run(&["export-log"]);
    adjust_balance(&mut wallet, "backed-up", 1);
    let [mut restored, mut restored_again] = [(); 2].map(|()| wallet.dump_and_restore(DumpFormat::Plain));
    assert!(export(&wallet).starts_with("appended 1 action(s)"));

    let dismissed = build_payout(1, &[(2, AGENT, 5)]);
    wallet.insert_events(std::slice::from_ref(&dismissed));
    wallet.execute(r#"SELECT wallet.dismiss_dead_letter(1, E'Наличные \\ \n "action_id": "other"}')"#);
    adjust_balance(&mut wallet, "lost", 20);
    assert!(export(&wallet).starts_with("appended 2 action(s)"));
    assert_eq!((export(&wallet), export(&restored)), (String::new(), String::new()));

    // This action gets the id of the lost dismissal.
    adjust_balance(&mut restored, "after-restore", 300);
    assert_eq!(apply_log_export(&mut restored, &read_entries(&path)).unwrap().len(), 3);
    let line_count = read_entries(&path).len();
    assert!(export(&restored).starts_with("appended 1 action(s)"));
    assert_eq!((read_entries(&path).len(), path.metadata().unwrap().mode() & 0o777), (line_count + 1, 0o600));

    apply_log_export(&mut restored_again, &read_entries(&path)).unwrap();
    restored_again.insert_events(&[dismissed]);
    assert_eq!((restored_again.get_agent_balance(), restored_again.count_open_dead_letters()), (321, 0));
    restored_again.assert_invariants();
}

#[test]
fn an_incomplete_ledger_or_a_truncated_file_leaves_the_file_unchanged() {
    let mut wallet = Wallet::install();
    let path = create_export_path(&wallet);
    let walletctl = configure_walletctl(&wallet, &path);
    adjust_balance(&mut wallet, "first", 1);
    walletctl.run(&["export-log"]);
    let content = std::fs::read(&path).unwrap();

    wallet.insert_events(&[build_payout(1, &[(2, AGENT, 5)])]);
    wallet.execute("SELECT wallet.dismiss_dead_letter(1, 'Paid in cash')");
    let incomplete =
        wallet.dump_selection_and_restore(DumpFormat::Plain, &["--exclude-table-data=wallet.dead_letters"]);
    configure_walletctl(&incomplete, &path).assert_fails(&["export-log"], "the ledger is incomplete");
    assert_eq!(std::fs::read(&path).unwrap(), content);

    let truncated = &content[..content.len() - 3];
    std::fs::write(&path, truncated).unwrap();
    walletctl.assert_fails(&["export-log"], "line 1 of");
    assert_eq!(std::fs::read(&path).unwrap(), truncated);
}

#[test]
fn recover_without_a_file_stops_if_the_export_has_actions_that_the_ledger_lacks() {
    let mut wallet = Wallet::install();
    let path = create_export_path(&wallet);
    let mut restored = wallet.dump_and_restore(DumpFormat::Plain);
    let walletctl = configure_walletctl(&restored, &path);
    // A run that passes the check fails at the next step.
    let no_broker = "KAFKA_BOOTSTRAP is not set";
    assert!(walletctl.assert_fails(&["recover"], no_broker).starts_with("warning: no LOG_FILE was given"));

    adjust_balance(&mut wallet, "lost", 20);
    configure_walletctl(&wallet, &path).run(&["export-log"]);
    walletctl.assert_fails(&["recover"], &format!("{} has 1 action(s) that the ledger lacks", path.display()));
    assert_eq!(restored.count_rows("wallet.operator_log"), 0);
    walletctl.assert_fails(&["recover", "--without-log"], no_broker);
    assert_eq!(configure_walletctl(&wallet, &path).assert_fails(&["recover"], no_broker), "");
}

#[test]
fn doctor_warns_of_a_stale_export_and_of_unlimited_slot_retention() {
    let mut wallet = Wallet::install();
    let walletctl = configure_walletctl(&wallet, &create_export_path(&wallet));
    adjust_balance(&mut wallet, "first", 1);
    let diagnosis = walletctl.diagnose(&[]);
    diagnosis.assert_check("ok", "operator_log_export", "operator-log.txt");
    diagnosis.assert_check("warning", "slot_retention", "max_slot_wal_keep_size is -1");

    wallet.execute_without_guards("UPDATE wallet.operator_log SET at = at - interval '1 hour'");
    walletctl.diagnose(&[]).assert_check("warning", "operator_log_export", "lacks actions");
    walletctl.run(&["export-log"]);
    walletctl.diagnose(&[]).assert_check("ok", "operator_log_export", "operator-log.txt");
}
