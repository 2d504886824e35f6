//! Every incident with a restore at every step, which the random faults of the simulation do not guarantee.

use crate::incidents::{Incident, Step, build_model, generate_incidents};
use crate::operator::{approve_requests, assert_postconditions, query_past_time, run_step, set_approval_threshold};
use crate::reports::assert_reports_match;
use wallet_tests::history::HistoryGenerator;
use wallet_tests::wallet::{DumpFormat, Wallet};

/// Returns the first steps of all incidents, then the second steps, and so on.
fn transpose_steps(incidents: &[Incident]) -> Vec<Vec<&Step>> {
    let collect_round = |index| incidents.iter().filter_map(|incident| incident.steps.get(index)).collect::<Vec<_>>();
    (0..).map(collect_round).take_while(|steps| !steps.is_empty()).collect()
}

#[test]
fn incidents_end_as_the_model_with_a_restore_after_each_step() {
    let mut wallet = Wallet::install();
    let incidents = generate_incidents(&mut HistoryGenerator::new(1, 1), 3, &query_past_time(&mut wallet));
    set_approval_threshold(&mut wallet);
    for steps in transpose_steps(&incidents) {
        for step in steps {
            if let Step::Call { query, .. } = step {
                assert_eq!(wallet.query_rows(query).len(), 1, "{query}");
            }
            run_step(&mut wallet, step).unwrap();
        }
        wallet = wallet.dump_and_restore(DumpFormat::Plain);
        approve_requests(&mut wallet).unwrap();
    }
    assert_reports_match(&mut wallet, &build_model(&[], &incidents));
    assert_postconditions(&mut wallet, &incidents);
}

#[test]
fn each_older_backup_ends_as_the_model_with_the_exported_log_and_a_replay() {
    let (mut wallet, mut backups) = (Wallet::install(), Vec::new());
    let incidents = generate_incidents(&mut HistoryGenerator::new(2, 1), 2, &query_past_time(&mut wallet));
    let rounds = transpose_steps(&incidents);
    set_approval_threshold(&mut wallet);
    for steps in &rounds {
        backups.push(wallet.dump_and_restore(DumpFormat::Plain));
        steps.iter().for_each(|step| run_step(&mut wallet, step).unwrap());
        approve_requests(&mut wallet).unwrap();
    }
    let export = wallet.query_rows("SELECT * FROM wallet.export_operator_log()");
    for (index, mut backup) in backups.into_iter().enumerate().rev() {
        println!("the backup before step {index}");
        backup.execute("CREATE TEMP TABLE saved_log (entry text)");
        backup.client.execute("INSERT INTO saved_log SELECT unnest($1::text[])", &[&export]).unwrap();
        backup.execute("SELECT wallet.apply_operator_log('saved_log')");
        for step in rounds.iter().flatten().filter(|step| matches!(step, Step::Deliver(_))) {
            run_step(&mut backup, step).unwrap();
        }
        assert_reports_match(&mut backup, &build_model(&[], &incidents));
        assert_postconditions(&mut backup, &incidents);
    }
}
