//! What must hold at the end of a run, whatever happened on the way.

use std::collections::{BTreeSet, HashMap};
use wallet_kafka_tests::client::Notification;
use wallet_kafka_tests::connect::{SINK, SOURCE, load_connector_config};
use wallet_kafka_tests::stack::Stack;
use wallet_tests::model::load_sample_balances;
use wallet_tests::session::Session;
use wallet_tests::wait_until;

/// Turns off the source's own pruning, for tests that count what a prune deletes.
pub const NO_PRUNING: (&str, &str) = ("heartbeat.action.query", "SELECT wallet_cdc.heartbeat('wallet_outbox')");

/// The shipped source with a short heartbeat interval, so that tests wait less for proof of delivery.
pub fn configure_source(stack: &Stack, changes: &[(&str, &str)]) {
    stack
        .connect
        .configure(SOURCE, &load_connector_config(SOURCE, &[&[("heartbeat.interval.ms", "200")], changes].concat()));
}

pub fn prune_outbox(session: &mut Session) -> usize {
    session.query_scalar("SELECT wallet.prune_outbox()").parse().expect("a count")
}

#[track_caller]
pub fn wait_until_delivered(session: &mut Session) {
    wait_until("the outbox is delivered", || {
        session.query_scalar("SELECT undelivered FROM wallet_internal.outbox_status") == "0"
    });
}

#[track_caller]
pub fn wait_until_pruned(stack: &Stack) {
    let mut session = stack.open_session();
    assert_eq!(session.query_scalar("SELECT last_outbox_seq > 0 FROM wallet.ledger_state"), "t");
    wait_until("the outbox is pruned", || session.count_rows("wallet_cdc.outbox") == 0);
}

/// Reads the whole output topic, which must hold the journal's entries on holders' accounts and nothing else,
/// each account's first deliveries in version order.
#[track_caller]
pub fn assert_journal_is_published(stack: &Stack) -> Vec<Notification> {
    let mut session = stack.open_session();
    wait_until_delivered(&mut session);
    let mut topic = stack.kafka.consume_notifications();
    let notifications: Vec<Notification> = (0..topic.count_published()).map(|_| topic.receive()).collect();

    let mut accounts: HashMap<&str, (i32, Vec<String>)> = HashMap::new();
    for notification in &notifications {
        assert_eq!(notification.key, notification.get_field("/AccountId"));
        let (partition, event_ids) = accounts.entry(&notification.key).or_insert((notification.partition, Vec::new()));
        assert_eq!(notification.partition, *partition);
        let version: usize = notification.get_field("/Version").parse().expect("a version");
        assert!(version <= event_ids.len() + 1, "ahead of an earlier version: {notification:?}");
        if version > event_ids.len() {
            event_ids.push(notification.get_field("/EventId"));
        }
        assert_eq!(notification.get_field("/EventId"), event_ids[version - 1]);
    }

    let fields =
        ["/AccountId", "/Version", "/OperationKind", "/SourceId", "/Direction", "/Amount/Value", "/BalanceAfter/Value"];
    let published: BTreeSet<String> =
        notifications.iter().map(|notification| fields.map(|field| notification.get_field(field)).join("|")).collect();
    let journal = session.query_rows(
        "SELECT a.id, e.account_version, t.operation_kind, t.source_id, e.direction, e.amount_value, e.balance_after_value
         FROM wallet.ledger_entries e
         JOIN wallet.ledger_transactions t ON t.id = e.transaction_id
         JOIN wallet.wallet_accounts a ON a.id = e.account_id
         WHERE coalesce(a.holder_user_id, a.holder_company_id) IS NOT NULL",
    );
    assert!(!journal.is_empty());
    assert_eq!(published.symmetric_difference(&journal.into_iter().collect()).next(), None);
    notifications
}

#[track_caller]
pub fn assert_sample_is_posted(stack: &Stack) {
    stack.wait_until_consumed();
    let mut session = stack.open_session();
    assert_eq!(session.get_balances(), load_sample_balances());
    assert_eq!(session.count_open_dead_letters(), 0);
    session.assert_invariants();
    stack.connect.wait_until_running(SINK);
    stack.connect.wait_until_running(SOURCE);
}
