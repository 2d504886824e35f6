//! Posting, against release 0.2.0.

use crate::measurement::{
    ROUNDS, SEED, measure_medians, measure_seconds, print_metric, print_with_maximum, print_with_minimum, scale_size,
};
use wallet_tests::events::{Event, Fact, to_events};
use wallet_tests::history::HistoryGenerator;
use wallet_tests::model::Model;
use wallet_tests::session::{INSERT_EVENTS_SQL, Session, to_insert_parameters};
use wallet_tests::wallet::Wallet;

/// With their agencies, 21,000 accounts.
pub const USERS: usize = 20_000;
pub const POST_CREDIT: &str = "wallet.post_commission_credit";
pub const PER_COMMIT: usize = 500;
pub const PER_ROUND: usize = 20_000;

const MAPPED_TOPIC: &str = "rewards.money-received";
const MAPPING: &str = r#"{
    "event": "commission_credit",
    "root": "/message",
    "fields": {"Id": "/accrual/id", "Distributions": "/shares", "Distributions.RecipientType": "/role"},
    "enums": {"Distributions.RecipientType": {"0": "Platform", "1": "Agency", "2": "Agent"}}
}"#;

/// A credit in the shape that [`MAPPING`] reads.
fn to_mapped_event(credit: &Event) -> Event {
    let mut payload = credit
        .replace(r#"{"Id":"#, r#"{"accrual":{"id":"#)
        .replace(r#","TenantId""#, r#"},"TenantId""#)
        .replace("Distributions", "shares");
    for (number, role) in ["Platform", "Agency", "Agent"].iter().enumerate() {
        payload = payload.replace(&format!(r#""RecipientType":"{role}""#), &format!(r#""role":{number}"#));
    }
    Event::new(MAPPED_TOPIC, format!(r#"{{"message":{}}}"#, payload.payload))
}

/// With all that is optional set up, so that a figure includes whatever it costs.
pub fn create_configured_ledger() -> Wallet {
    configure_ledger(Wallet::install())
}

fn configure_ledger(mut wallet: Wallet) -> Wallet {
    wallet.execute(&format!(
        r#"SELECT wallet.set_mapping('{MAPPED_TOPIC}', '{MAPPING}');
           SELECT wallet.set_claims('{{"audience": "wallet"}}'), wallet.set_approval_threshold(100000)"#
    ));
    wallet
}

/// A ledger with every account open, and all the facts that it has been given.
pub struct BenchLedger {
    pub wallet: Wallet,
    pub history: HistoryGenerator,
    pub facts: Vec<Fact>,
}

impl BenchLedger {
    pub fn new() -> Self {
        Self::with_users(scale_size(USERS))
    }

    pub fn with_users(users: usize) -> Self {
        Self::open(Wallet::install(), users)
    }

    /// Release 0.2.0 and this one. Each draws the same facts.
    pub fn create_on_both_releases(users: usize) -> [Self; 2] {
        [Self::open(Wallet::install_release("0.2.0"), users), Self::with_users(users)].map(|mut ledger| {
            ledger.vacuum_and_checkpoint();
            ledger
        })
    }

    fn open(wallet: Wallet, users: usize) -> Self {
        let mut wallet = configure_ledger(wallet);
        wallet.execute("SELECT wallet.close_period('2020-01-01Z')");
        let mut history = HistoryGenerator::new(*SEED, users);
        let opening = history.generate_opening_credits();
        let mut ledger = Self { wallet, history, facts: Vec::new() };
        let opening = ledger.add_facts(opening);
        ledger.measure_inbox_rate(&opening);
        ledger
    }

    /// The events of facts that the caller will post.
    pub fn add_facts(&mut self, facts: Vec<Fact>) -> Vec<Event> {
        let events = to_events(&facts);
        self.facts.extend(facts);
        events
    }

    pub fn generate_credits(&mut self, count: usize) -> Vec<Event> {
        let facts = self.history.generate_credits(count);
        self.add_facts(facts)
    }

    pub fn generate_mixed(&mut self, count: usize) -> Vec<Event> {
        let facts = self.history.generate_mixed(count);
        self.add_facts(facts)
    }

    /// Events a second.
    pub fn measure_inbox_rate(&mut self, events: &[Event]) -> f64 {
        measure_batch_rate(&mut self.wallet, INSERT_EVENTS_SQL, events)
    }

    /// Events a second, for this many credits by `post_commission_credit`, a statement each.
    pub fn measure_call_rate(&mut self, count: usize) -> f64 {
        let credits = self.generate_credits(count);
        count as f64 / measure_seconds(|| post_each(&mut self.wallet, POST_CREDIT, &credits))
    }

    pub fn query_number(&mut self, sql: &str) -> f64 {
        self.wallet.query_scalar(sql).parse().expect("a number")
    }

    /// Posts credits until there are this many transactions.
    pub fn grow_to(&mut self, transactions: usize) {
        while self.facts.len() < transactions {
            let events = self.generate_credits((transactions - self.facts.len()).min(50_000));
            self.wallet.insert_events(&events);
        }
        self.vacuum_and_checkpoint();
    }

    /// Leaves no deferred work to land in somebody's turn.
    pub fn vacuum_and_checkpoint(&mut self) {
        self.wallet.execute("VACUUM ANALYZE");
        self.wallet.execute("CHECKPOINT");
    }

    pub fn assert_balances(&mut self) {
        assert!(self.wallet.get_balances() == Model::from_facts(&self.facts).balances, "the balances are wrong");
    }
}

pub fn measure_batch_rate(session: &mut Session, sql: &str, events: &[Event]) -> f64 {
    let statement = session.client.prepare(sql).expect("a statement");
    let batches: Vec<_> = events.chunks(PER_COMMIT).map(to_insert_parameters).collect();
    let post = |(topics, payloads): &(Vec<&str>, Vec<&str>)| {
        session.client.execute(&statement, &[topics, payloads]).expect("a batch");
    };
    events.len() as f64 / measure_seconds(|| batches.iter().for_each(post))
}

pub fn post_each(session: &mut Session, function: &str, events: &[Event]) {
    let statement = session.client.prepare(&format!("SELECT {function}($1::text::jsonb)")).expect("a statement");
    for event in events {
        session.client.execute(&statement, &[&event.payload]).expect("a posting");
    }
}

/// Events a second, with the events shared out among sessions that run side by side.
fn measure_concurrent_rate(
    sessions: &mut [Session],
    events: &[Event],
    post: impl Fn(&mut Session, &[Event]) + Sync,
) -> f64 {
    let share = events.len().div_ceil(sessions.len());
    let shares = sessions.iter_mut().zip(events.chunks(share));
    let run =
        || std::thread::scope(|scope| shares.for_each(|(session, share)| drop(scope.spawn(|| post(session, share)))));
    events.len() as f64 / measure_seconds(run)
}

/// Many short turns, in alternating order, give both releases the same machine load.
pub const TURNS: usize = 41;
pub const PER_TURN: usize = 3000;
pub const CALLS_PER_TURN: usize = 400;

/// Prints each release's median rate and the median of their ratios. `run_turn` gets the contender, and returns its rate.
fn compare_releases<T>(work: &str, target: f64, contenders: &mut [T; 2], mut run_turn: impl FnMut(&mut T) -> f64) {
    let mut order = [0, 1];
    let [old_rate, rate, ratio] = measure_medians(TURNS, || {
        let mut rates = [0.0; 2];
        order.reverse();
        order.iter().for_each(|&index| rates[index] = run_turn(&mut contenders[index]));
        [rates[0], rates[1], rates[1] / rates[0]]
    });
    print_metric(&format!("0.2.0, {work}"), old_rate, "events/s");
    print_metric(work, rate, "events/s");
    print_with_minimum("  against 0.2.0", ratio, "x", target);
}

pub fn measure_batches() {
    const WAL: &str = "SELECT pg_current_wal_insert_lsn() - '0/0'";
    let mut contenders = BenchLedger::create_on_both_releases(scale_size(USERS)).map(|ledger| (ledger, 0.0));
    compare_releases("500 credits a commit, one writer", 1.25, &mut contenders, |(ledger, wal_per_credit)| {
        let credits = ledger.generate_credits(scale_size(PER_TURN));
        let before = ledger.query_number(WAL);
        let rate = ledger.measure_inbox_rate(&credits);
        *wal_per_credit += (ledger.query_number(WAL) - before) / (credits.len() * TURNS) as f64;
        rate
    });
    contenders.iter_mut().for_each(|(ledger, _)| ledger.assert_balances());
    let [(_, old_wal), (ledger, wal)] = &mut contenders;
    print_metric("0.2.0, WAL a credit", *old_wal, "bytes");
    print_with_maximum("WAL a credit", *wal, "bytes", old_wal.ceil());

    let credits = ledger.facts.len() as f64;
    let kept = ledger.query_number(
        "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relnamespace = 'wallet'::regnamespace AND relkind = 'r'",
    );
    print_with_maximum(
        "storage a credit, with indexes and accounts, without the outbox",
        kept / credits,
        "bytes",
        1300.0,
    );
    let outbox = ledger.query_number("SELECT pg_total_relation_size('wallet_cdc.outbox')");
    print_metric("outbox a credit, until it is pruned", outbox / credits, "bytes");
}

/// As deployed: a second session prunes and vacuums the previous turn's events while this turn's post.
pub fn measure_pruned_outbox() {
    const CONFIRM_DELIVERY: &str = "
        INSERT INTO wallet_cdc.delivery (delivered_seq, beat_at) SELECT last_outbox_seq, now() FROM wallet.ledger_state
        ON CONFLICT (only_row) DO UPDATE SET delivered_seq = excluded.delivered_seq";
    let mut contenders =
        BenchLedger::create_on_both_releases(scale_size(USERS)).map(|ledger| (ledger.wallet.connect(), ledger));
    compare_releases("500 credits a commit, the outbox being pruned", 1.25, &mut contenders, |(source, ledger)| {
        let credits = ledger.generate_credits(scale_size(PER_TURN));
        source.execute(CONFIRM_DELIVERY);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                assert_ne!(source.query_scalar("SELECT wallet_cdc.prune()"), "0", "nothing was pruned");
                source.execute("VACUUM (TRUNCATE false) wallet_cdc.outbox");
            });
            ledger.measure_inbox_rate(&credits)
        })
    });
    contenders.iter_mut().for_each(|(_, ledger)| ledger.assert_balances());
}

/// With `session_count` sessions posting at once.
fn compare_concurrent_sessions(
    work: &str,
    target: f64,
    session_count: usize,
    per_turn: usize,
    post: impl Fn(&mut Session, &[Event]) + Sync,
) {
    let mut contenders = BenchLedger::create_on_both_releases(scale_size(USERS))
        .map(|ledger| ((0..session_count).map(|_| ledger.wallet.connect()).collect::<Vec<_>>(), ledger));
    compare_releases(work, target, &mut contenders, |(sessions, ledger)| {
        measure_concurrent_rate(sessions, &ledger.generate_credits(scale_size(per_turn)), &post)
    });
    contenders.iter_mut().for_each(|(_, ledger)| ledger.assert_balances());
}

pub fn measure_two_writers() {
    compare_concurrent_sessions("500 credits a commit, two writers", 1.0, 2, PER_TURN, |session, share| {
        _ = measure_batch_rate(session, INSERT_EVENTS_SQL, share)
    });
}

pub fn measure_single_postings() {
    let call = |session: &mut Session, share: &[Event]| post_each(session, POST_CREDIT, share);
    compare_concurrent_sessions("one credit a commit", 1.2, 1, CALLS_PER_TURN, call);
}

pub fn measure_concurrent_postings() {
    let call = |session: &mut Session, share: &[Event]| post_each(session, POST_CREDIT, share);
    compare_concurrent_sessions("one credit a commit, 8 clients", 1.0, 8, CALLS_PER_TURN, call);
}

/// The four topics in the order of their history.
pub fn measure_mixed_stream() {
    let mut ledgers = BenchLedger::create_on_both_releases(scale_size(USERS));
    compare_releases("mixed four-topic stream, 500 events a commit", 1.0, &mut ledgers, |ledger| {
        let events = ledger.generate_mixed(scale_size(PER_TURN));
        ledger.measure_inbox_rate(&events)
    });
    ledgers.iter_mut().for_each(BenchLedger::assert_balances);
}

/// Other streams, against one of new credits.
pub fn measure_streams() {
    let [mut plain, mut reshaped, mut mixed] = [(); 3].map(|()| BenchLedger::new());
    plain.vacuum_and_checkpoint();
    let [rate, mapped_rate, replay_rate, mixed_entry_rate] = measure_medians(ROUNDS, || {
        let (credits, stream) =
            (plain.generate_credits(scale_size(PER_ROUND)), mixed.generate_mixed(scale_size(PER_ROUND)));
        let mapped: Vec<Event> = reshaped.generate_credits(credits.len()).iter().map(to_mapped_event).collect();
        let entries_before = mixed.wallet.count_rows("wallet.ledger_entries");
        [
            plain.measure_inbox_rate(&credits),
            reshaped.measure_inbox_rate(&mapped),
            plain.measure_inbox_rate(&credits),
            mixed.measure_inbox_rate(&stream)
                * (mixed.wallet.count_rows("wallet.ledger_entries") - entries_before) as f64
                / stream.len() as f64,
        ]
    });
    [plain, reshaped, mixed].iter_mut().for_each(BenchLedger::assert_balances);
    print_metric("500 credits a commit", rate, "events/s");
    print_metric("the same in a producer's own shape, mapped", mapped_rate, "events/s");
    print_with_minimum("  against unmapped", mapped_rate / rate, "x", 0.85);
    print_metric("replay of the same credits", replay_rate, "events/s");
    print_with_minimum("  against first posting", replay_rate / rate, "x", 2.0);
    print_metric("mixed four-topic stream", mixed_entry_rate, "entries/s");
    print_with_minimum("  against credits, per entry", mixed_entry_rate / (4.0 * rate), "x", 0.7);
}
