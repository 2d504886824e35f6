//! The SQL in the README and the manual, run in psql as a reader would.

use std::path::Path;
use std::process::Command;
use wallet_tests::docs::extract_code_blocks;
use wallet_tests::events::*;
use wallet_tests::operator::build_payout_return;
use wallet_tests::wallet::{DumpFormat, Wallet};
use wallet_tests::{read_file, resolve_path, run_command};

/// Runs a page's `sql` blocks, and checks that its `text` blocks are among their output.
fn assert_examples_run(page: &str, wallet: &Wallet, role: &str) {
    // An approval needs another login than its request.
    let set_login = |block: String| match block.contains("wallet.approve_adjustment") {
        true => format!("RESET SESSION AUTHORIZATION;\n{block}SET SESSION AUTHORIZATION {role};\n"),
        false => block,
    };
    let commands: String = extract_code_blocks(page, "sql").into_iter().map(set_login).collect();
    let output = run_psql(&commands, wallet, role, &resolve_path(""));
    for expected in extract_code_blocks(page, "text") {
        assert!(output.contains(&trim_line_ends(&expected)), "{page} shows\n{expected}\nand psql printed\n{output}");
    }
}

fn run_psql(commands: &str, wallet: &Wallet, role: &str, directory: &Path) -> String {
    let script = wallet.cluster.directory.join(format!("{}.sql", wallet.name));
    std::fs::write(&script, format!("SET SESSION AUTHORIZATION {role};\n{commands}")).unwrap();
    let mut psql = Command::new(wallet.cluster.directory.join("bin/psql"));
    psql.args(["--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file"]).arg(script).arg(wallet.url());
    trim_line_ends(&run_command(psql.current_dir(directory).env("PGCLIENTENCODING", "UTF8")))
}

fn trim_line_ends(text: &str) -> String {
    text.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

fn create_demo_ledger() -> Wallet {
    let mut wallet = Wallet::install();
    wallet.insert_events(&load_events("demo/sample.jsonl"));
    wallet
}

#[test]
fn the_readme_examples_run() {
    assert_examples_run(
        "README.md",
        &Wallet::create_database(wallet_tests::cluster::Cluster::get_shared(), ""),
        "postgres",
    );
}

#[test]
fn the_reconciliation_examples_run() {
    assert_examples_run("docs/extracts.md", &create_demo_ledger(), "wallet_analyst");
}

#[test]
fn the_accounting_examples_run() {
    let wallet = create_demo_ledger();
    let mut reports = extract_code_blocks("docs/accounting.md", "sql");
    reports.retain(|block| !block.contains("wallet.close_period") && !block.contains("wallet.set_"));
    run_psql(&format!("BEGIN READ ONLY;\n{}", reports.concat()), &wallet, "wallet_analyst", &resolve_path(""));
    assert_examples_run("docs/accounting.md", &wallet, "wallet_operator");
}

#[test]
fn the_runbook_examples_run() {
    let mut wallet = create_demo_ledger();
    let agent = "a0000000-0000-4000-8000-000000000001".parse().unwrap();
    let stream = load_events("demo/sample.jsonl");
    let referral = stream.iter().find(|event| event.topic == REFERRAL_ACCRUALS).unwrap();
    let partner = "b0000000-0000-4000-8000-000000000001".parse().unwrap();
    let payout = build_payout(5, &[(6, partner, 10_000_00)]).replace("AgentCommission", "ReferralCommission");
    let build_receipt = |number| {
        let id = format!("\"{}\"", build_id(9));
        build_credit(number, [1, 2, 3]).with_field("/DealId", &id).with_field("/ReceiptId", &id)
    };
    let failing_events = [
        Event::new(MONEY_RECEIVED, "test"),
        referral.replace("50000.00", "51000.00"),
        payout.clone(),
        build_payout_return(&payout),
        build_payout(2, &[(3, agent, 30_000_00), (4, agent, 400_000_00)]),
        build_receipt(7),
        build_receipt(8),
    ];
    let mut restored = wallet.dump_and_restore(DumpFormat::Plain);
    wallet.insert_events(&failing_events);
    assert_examples_run("docs/runbook.md", &wallet, "wallet_operator");

    let [export, apply, ..] = &extract_code_blocks("docs/recovery.md", "sql")[..] else { panic!("too few examples") };
    run_psql(export, &wallet, "wallet_operator", &wallet.cluster.directory);
    run_psql(apply, &restored, "postgres", &wallet.cluster.directory);
    restored.insert_events(&[&stream[..], &failing_events].concat());
    assert_eq!((restored.get_balances(), restored.count_open_dead_letters()), (wallet.get_balances(), 0));
}

#[test]
fn the_manual_has_every_check_and_every_code() {
    let mut wallet = create_demo_ledger();
    run_psql(&extract_code_blocks("docs/monitoring.md", "sql").concat(), &wallet, "wallet_analyst", &resolve_path(""));
    for check in wallet.query_rows("SELECT check_name FROM wallet.health()") {
        for page in ["docs/runbook.md", "docs/monitoring.md"] {
            assert!(read_file(page).contains(&format!("| `{check}` |")), "{page} lacks {check}");
        }
    }
    let mut grep = Command::new("grep");
    let codes = run_command(
        grep.args(["-rhoE", "WALLET_[A-Z_]+", "core/src", "files/src", "src", "sql"]).current_dir(resolve_path("")),
    );
    for code in codes.lines() {
        assert!(read_file("docs/reference.md").contains(&format!("`{code}`")), "docs/reference.md lacks {code}");
    }
}

#[test]
fn the_mapping_examples_run() {
    assert_examples_run("docs/mappings.md", &Wallet::install(), "wallet_operator");
}

#[test]
fn the_import_examples_run() {
    assert_examples_run("docs/backfill.md", &Wallet::install(), "postgres");
}

fn list_manual_pages() -> Vec<String> {
    let entries = std::fs::read_dir(resolve_path("docs")).unwrap();
    entries.map(|entry| format!("docs/{}", entry.unwrap().file_name().display())).collect()
}

/// Returns the anchors that GitHub derives from the headings of `markdown`.
fn list_anchors(markdown: &str) -> Vec<String> {
    let prose_lines = markdown.split("```").step_by(2).flat_map(str::lines);
    let headings = prose_lines.filter_map(|line| Some(line.strip_prefix('#')?.trim_start_matches('#').trim()));
    let is_dropped = |character: char| !character.is_alphanumeric() && !"-_ ".contains(character);
    headings.map(|heading| heading.to_lowercase().replace(is_dropped, "").replace(' ', "-")).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in list_manual_pages().into_iter().chain(["README.md", "CHANGELOG.md"].map(str::to_owned)) {
        let (page_path, text) = (resolve_path(&page), read_file(&page));
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page_path.clone() } else { page_path.with_file_name(file) };
            assert!(target.exists(), "{page} links to {link}, which does not exist");
            if !anchor.is_empty() {
                let anchors = list_anchors(&std::fs::read_to_string(target).unwrap());
                assert!(anchors.iter().any(|found| found == anchor), "{page} links to {link}, not among {anchors:?}");
            }
        }
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read_file("README.md");
    for page in list_manual_pages() {
        assert!(readme.contains(&format!("]({page})")), "README.md lacks {page}");
    }
}
