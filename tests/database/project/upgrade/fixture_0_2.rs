//! A ledger of release 0.2.0 with every kind of stored state. Each scenario has its own agent and agency.

use uuid::Uuid;
use wallet_tests::events::*;
use wallet_tests::operator::{build_holder_adjustment, format_adjust_call};
use wallet_tests::session::Session;
use wallet_tests::wallet::Wallet;
use wallet_tests::{resolve_path, run_command};

/// A plain dump after [`import_history`].
pub const BACKUP: &str = "tests/data/release-0.2.0-backup.sql";
/// A plain dump of the same ledger after [`add_activity`].
pub const DUMP: &str = "tests/data/release-0.2.0.sql";
/// The operators' log of the ledger in [`DUMP`].
pub const LOG_EXPORT: &str = "tests/data/release-0.2.0-operator-log.txt";

pub const PENDING_KEY: &str = "pending";
/// The platform's, the agency's and the agent's.
pub const SHARES: [i64; 3] = [100_00, 270_00, 630_00];
const MAPPED_TOPIC: &str = "mapped.money-received";

#[derive(Clone, Copy, Debug)]
pub enum Scenario {
    /// An extract's row that includes version 2.
    Imported = 1,
    /// A credit on a mapped topic, and a payout.
    Mapped,
    /// A rejected credit whose agent was paid by a `SettlesLetter` adjustment.
    Settled,
    /// Versions 2 and 3, posted as their net.
    Netted,
    /// Two accruals whose adjustments form a cycle, recorded as `unposted`.
    Cycle,
    /// Version 5 posted while version 4 is missing.
    VersionGap,
    /// Two adjustments that wait for funds.
    AwaitingFunds,
    /// Two adjustments that wait for their credit.
    AwaitingCredit,
    /// A manual adjustment that waits for approval.
    Pending,
}

impl Scenario {
    pub fn get_accrual(self, index: u32) -> Accrual {
        let base = self as u32 * 0x100;
        Accrual { id: build_id(base + index), agency: build_id(base + 0xc1), agent: build_id(base + 0xa1) }
    }

    pub fn get_agent(self) -> Uuid {
        self.get_accrual(0).agent
    }

    pub fn build_credit(self, index: u32, shares: [i64; 3]) -> Event {
        Fact::Credit(self.get_accrual(index), shares).to_event()
    }

    pub fn build_adjustment(self, index: u32, version: i64, old: [i64; 2], to_agent: i64) -> Event {
        Fact::Adjustment { accrual: self.get_accrual(index), version, old, to_agent }.to_event()
    }

    fn build_payout(self, amount: i64) -> Event {
        let base = self as u32 * 0x100;
        build_payout(base + 0x10, &[(base + 0x11, self.get_agent(), amount)])
    }

    /// Returns the agency's balance and the agent's, in kopecks.
    pub fn get_balances(self, session: &mut Session) -> [i64; 2] {
        let Accrual { agency, agent, .. } = self.get_accrual(0);
        [session.get_balance("AgencyCommission", agency), session.get_balance("AgentCommission", agent)]
    }
}

fn list_march_events() -> Vec<Event> {
    use Scenario::*;
    vec![
        Imported.build_credit(0, SHARES),
        Imported.build_adjustment(0, 2, [270_00, 630_00], 20_00),
        Event::new(MAPPED_TOPIC, format!(r#"{{"message":{}}}"#, Mapped.build_credit(0, SHARES).payload)),
        Mapped.build_payout(30_00),
        Settled.build_credit(0, SHARES).with_field("/CommissionAmount/Value", "1000.01"),
    ]
}

fn list_april_events() -> Vec<Event> {
    use Scenario::*;
    vec![
        Netted.build_credit(0, [0, 10_00, 50_00]),
        Netted.build_payout(40_00),
        Netted.build_adjustment(0, 2, [10_00, 50_00], -50_00),
        Netted.build_adjustment(0, 3, [60_00, 0], 40_00),
        Cycle.build_credit(0, [0, 0, 10_00]),
        Cycle.build_credit(1, [0, 10_00, 0]),
        Cycle.build_adjustment(0, 3, [10_00, 0], 10_00),
        Cycle.build_payout(20_00),
        Cycle.build_adjustment(0, 2, [0, 10_00], -10_00),
        Cycle.build_adjustment(1, 2, [10_00, 0], 10_00),
        VersionGap.build_credit(0, SHARES),
        VersionGap.build_adjustment(0, 5, [200_00, 700_00], -25_00),
        AwaitingFunds.build_credit(0, [0, 10_00, 50_00]),
        AwaitingFunds.build_payout(50_00),
        AwaitingFunds.build_adjustment(0, 2, [10_00, 50_00], -50_00),
        AwaitingFunds.build_adjustment(0, 3, [60_00, 0], 40_00),
        AwaitingCredit.build_adjustment(0, 3, [200_00, 700_00], -25_00),
        AwaitingCredit.build_adjustment(0, 2, [270_00, 630_00], 70_00),
    ]
}

/// Delivers the topics from their start, one statement per event.
pub fn deliver_topics(session: &mut Session) {
    list_march_events().iter().for_each(|event| session.insert_event_at(event, "'2026-03-20Z'"));
    list_april_events().iter().for_each(|event| session.insert_event_at(event, "'2026-04-20Z'"));
}

fn import_history() -> Wallet {
    let mut wallet = Wallet::install_release("0.2.0");
    let Accrual { id, agency, agent } = Scenario::Imported.get_accrual(0);
    wallet.execute(&format!(
        "CREATE TEMP TABLE rewards (kind, source_id, recipient_type, recipient_id, amount, date, version) AS VALUES
             ('Opening', NULL, 'Partner', '{PARTNER}', 50, NULL, NULL),
             ('Commission', '{id}', 'Platform', NULL, 100, '2026-02-10', 2),
             ('Commission', '{id}', 'Agency', '{agency}', 250, '2026-02-10', 2),
             ('Commission', '{id}', 'Agent', '{agent}', 650, '2026-02-10', 2);
         SELECT wallet.begin_import(); SELECT wallet.import_extract('rewards', '2026-03-01Z'); SELECT wallet.finish_import();
         DROP TABLE rewards"
    ));
    wallet
}

fn add_activity(wallet: &mut Wallet) {
    let mut operator = wallet.connect_as("wallet_operator");
    operator.execute(&format!(
        r#"SELECT wallet.set_mapping('{MAPPED_TOPIC}', '{{"event": "commission_credit", "root": "/message"}}')"#
    ));
    deliver_topics(wallet);
    let settlement = build_holder_adjustment("settlement", "AgentCommission", Scenario::Settled.get_agent(), SHARES[2])
        .with_field(
            "/SettlesLetter",
            &wallet.query_scalar("SELECT id FROM wallet.dead_letters WHERE state = 'rejected'"),
        )
        .with_field("/OccurredAt", "\"2026-03-25T00:00:00Z\"");
    assert_eq!(operator.call_action(&format_adjust_call(&settlement)), "posted");
    operator.execute("SELECT wallet.close_period('2026-04-01Z'); SELECT wallet.set_approval_threshold(10000)");
    let request = build_holder_adjustment(PENDING_KEY, "AgentCommission", Scenario::Pending.get_agent(), 20_000_00);
    assert_eq!(operator.call_action(&format_adjust_call(&request)), "pending");
}

/// Returns a live ledger that still runs release 0.2.0.
pub fn create_ledger() -> Wallet {
    let mut wallet = import_history();
    add_activity(&mut wallet);
    wallet
}

#[test]
#[ignore = "rewrites the committed files: run it after a change to the scenarios"]
fn write_fixture_files() {
    let write_dump = |wallet: &Wallet, path| {
        let dump = run_command(wallet.cluster.build_command("pg_dump").arg(wallet.url()));
        // An older psql does not know these commands.
        let lines = dump.lines().filter(|line| !line.starts_with("\\restrict") && !line.starts_with("\\unrestrict"));
        std::fs::write(resolve_path(path), lines.map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    };
    let mut wallet = import_history();
    write_dump(&wallet, BACKUP);
    add_activity(&mut wallet);
    write_dump(&wallet, DUMP);
    let mut export = wallet.client.copy_out("COPY (SELECT * FROM wallet.export_operator_log()) TO STDOUT").unwrap();
    std::io::copy(&mut export, &mut std::fs::File::create(resolve_path(LOG_EXPORT)).unwrap()).unwrap();
}
