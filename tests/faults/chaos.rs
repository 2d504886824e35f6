//! The faults that come from outside a writer.

use crate::clients::RESTORED_URL_SUFFIX;
use crate::closes::ClosedPeriod;
use crate::state::{Queue, SimulationState};
use std::collections::BTreeMap;
use std::process::Command;
use std::time::Instant;
use uuid::Uuid;
use wallet_tests::cluster::build_postgres_command;
use wallet_tests::events::Fact;
use wallet_tests::session::Session;
use wallet_tests::wallet::{DumpFormat, Wallet};
use wallet_tests::{run_command, wait_until};

const POSTING_SESSION: &str =
    "SELECT pid FROM pg_locks WHERE locktype = 'object' AND objid = 'wallet.ledger_state'::regclass AND granted";

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillBackend,
    KillServer,
    Cancel,
    VacuumFull,
    Reindex,
    Repair,
    Close,
    Restore,
}

/// Releases the history in phases, with a fault in each, and returns the ledger that holds it in the end.
/// Adds the faults to `counts`.
pub fn inject_faults(state: &SimulationState, mut wallet: Wallet, counts: &mut BTreeMap<String, usize>) -> Wallet {
    use Fault::*;
    // Each phase reads the whole ledger, so a run takes linear time only if their number is bounded.
    let round_count = if state.batches.len() < 4000 { 2 } else { 3 };
    let mut faults = [KillBackend, KillServer, Cancel, Cancel, VacuumFull, Reindex, Repair, Close].repeat(round_count);
    faults.extend([Restore; 2]);
    fastrand::Rng::with_seed(state.seed).shuffle(&mut faults);
    // The first phase fills the ledger, so that every other fault has something to damage.
    faults.insert(0, Cancel);
    let (start, mut closed_periods) = (Instant::now(), Vec::new());
    for (phase, fault) in faults.iter().enumerate() {
        let end = state.batches.len() * (phase + 1) / faults.len();
        state.lock_queue().end_index = end;
        println!("{:5.1} s: {fault:?}", start.elapsed().as_secs_f64());
        match fault {
            KillBackend => {
                let pid = wait_for_posting_session(state, &mut wallet);
                let pid = pid.unwrap_or_else(|| wallet.query_scalar("SELECT pg_backend_pid()"));
                kill_backend(&mut wallet, &pid);
            }
            KillServer => {
                wait_for_posting_session(state, &mut wallet);
                kill_server(&mut wallet);
            }
            Cancel => {
                for _ in 0..5 {
                    wait_for_posting_session(state, &mut wallet)
                        .into_iter()
                        .for_each(|pid| wallet.execute(&format!("SELECT pg_cancel_backend({pid})")));
                }
            }
            VacuumFull => execute_on_each_table(&mut wallet, "VACUUM FULL"),
            Reindex => {
                let report_guard = state.lock_reports();
                execute_on_each_table(&mut wallet, "REINDEX TABLE");
                drop(report_guard);
                wallet.execute("REINDEX TABLE CONCURRENTLY wallet.wallet_accounts");
            }
            Repair => corrupt_and_rebuild_balances(&mut wallet),
            Close => closed_periods.push(ClosedPeriod::close(&mut wallet)),
            Restore => wallet = restore_while_posting(state, &wallet),
        }
        *counts.entry(format!("faults of kind {fault:?}")).or_default() += 1;
        assert_acknowledged_credits_exist(state, &mut wallet);
        wait_for_count(state, "acknowledged batches", end, |queue| queue.acknowledged.len());
        assert_eq!(wallet.query_rows("SELECT * FROM wallet.verify()"), [""; 0]);
    }
    let step_count = state.incidents.iter().map(|incident| incident.steps.len()).sum();
    wait_for_count(state, "operator steps", step_count, |queue| queue.done_step_count);
    closed_periods.iter().for_each(|period| period.assert_unchanged(&mut wallet));
    wallet
}

/// The timeout applies to each increase of the count, so it suits a run of any size.
fn wait_for_count(state: &SimulationState, name: &str, expected: usize, get_count: fn(&Queue) -> usize) {
    let read_count = || get_count(&state.lock_queue());
    while let Some(count) = Some(read_count()).filter(|count| *count < expected) {
        wait_until(&format!("there are more than {count} {name}"), || state.is_stopped() || read_count() > count);
        assert!(!state.is_stopped(), "a client has failed");
    }
}

fn execute_on_each_table(wallet: &mut Wallet, command: &str) {
    for table in wallet.query_rows("SELECT unnest(extconfig)::regclass FROM pg_extension WHERE extname = 'wallet_ext'")
    {
        wallet.execute(&format!("{command} {table}"));
    }
}

/// In one transaction, so that nothing posts onto the drift. The rows end up as they were, but elsewhere.
fn corrupt_and_rebuild_balances(wallet: &mut Wallet) {
    wallet.execute("BEGIN; SELECT wallet_internal.lock_ledger()");
    wallet.execute_without_guards("UPDATE wallet.wallet_accounts SET balance_value = balance_value + 1");
    wallet.execute("SELECT count(*) FROM wallet.rebuild_balances(); COMMIT");
}

/// Waits until a writer holds the posting lock, unless the phase ends first.
fn wait_for_posting_session(state: &SimulationState, wallet: &mut Wallet) -> Option<String> {
    let mut pid = None;
    wait_until("a session holds the posting lock", || {
        pid = wallet.query_rows(POSTING_SESSION).pop();
        let queue = state.lock_queue();
        pid.is_some() || state.is_stopped() || queue.acknowledged.len() == queue.end_index
    });
    pid
}

fn kill_processes(pids: &[String]) {
    // A process may have ended by itself meanwhile.
    Command::new("bash").args(["-c", "kill -9 \"$@\" 2>/dev/null", "kill"]).args(pids).status().unwrap();
}

fn kill_backend(wallet: &mut Wallet, pid: &str) {
    kill_processes(&[pid.to_owned()]);
    wait_until("the server notices", || wallet.try_query_rows("SELECT 1").is_err());
    reconnect_after_recovery(wallet);
}

fn kill_server(wallet: &mut Wallet) {
    let mut pids = wallet.query_rows("SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1)");
    pids.extend(wallet.query_rows("SELECT pid FROM pg_stat_activity"));
    kill_processes(&pids);
    wait_until("the server starts", || {
        build_postgres_command().arg("start").arg(&wallet.cluster.directory).output().unwrap().status.success()
    });
    reconnect_after_recovery(wallet);
}

fn reconnect_after_recovery(wallet: &mut Wallet) {
    wait_until("recovery ends", || Session::try_connect(&wallet.url()).is_ok());
    wallet.reconnect();
}

/// The dump is taken while posting goes on, and the queue is rewound to before it. The writers connect
/// to the copy before its entries are loaded.
fn restore_while_posting(state: &SimulationState, wallet: &Wallet) -> Wallet {
    let committed_count =
        state.lock_queue().acknowledged.iter().zip(0..).take_while(|(index, position)| *index == position).count();
    let log_length = wallet.cluster.read_log().len();
    let mut exporter = wallet.connect();
    let snapshot = format!(
        "--snapshot={}",
        exporter.query_scalar("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot()")
    );
    let restored = wallet
        .dump_selection_and_restore(DumpFormat::Parallel, &[&snapshot, "--exclude-table-data=wallet.ledger_entries"]);
    run_command(wallet.cluster.build_command("pg_dump").args([
        &snapshot,
        "-a",
        "--table=wallet.ledger_entries",
        "--file=rest",
        &wallet.url(),
    ]));
    let mut queue = state.lock_queue();
    (queue.url, queue.next_index, queue.done_step_count) = (restored.url() + RESTORED_URL_SUFFIX, committed_count, 0);
    queue.acknowledged.retain(|index| *index < committed_count);
    queue.is_loading = true;
    drop(queue);
    wait_until("a writer gets WALLET_INCOMPLETE", || {
        state.is_stopped() || wallet.cluster.read_log()[log_length..].contains("WALLET_INCOMPLETE")
    });
    run_command(wallet.cluster.build_command("psql").args([
        "-X",
        "--set=ON_ERROR_STOP=1",
        "--file=rest",
        &restored.url(),
    ]));
    state.lock_queue().is_loading = false;
    restored
}

/// Checked at once, since a later duplicate could hide a loss.
fn assert_acknowledged_credits_exist(state: &SimulationState, wallet: &mut Wallet) {
    let acknowledged = state.lock_queue().acknowledged.clone();
    let credit = |fact: &Fact| match fact {
        Fact::Credit(accrual, shares) if *shares != [0; 3] => Some(accrual.id),
        _ => None,
    };
    let ids: Vec<Uuid> = acknowledged.iter().flat_map(|index| &state.batches[*index]).filter_map(credit).collect();
    let sql = "SELECT count(*) FROM unnest($1::uuid[]) given WHERE (SELECT count(*) FROM wallet.ledger_transactions WHERE source_id = given) <> 1";
    assert_eq!(
        wallet.client.query_one(sql, &[&ids]).unwrap().get::<_, i64>(0),
        0,
        "an acknowledged credit is lost or doubled"
    );
}
