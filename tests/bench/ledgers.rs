//! The ledgers that the reads are measured on. They are built once a run.

use crate::measurement::{SEED, scale_size};
use crate::posting::{BenchLedger, USERS, create_configured_ledger};
use std::sync::{LazyLock, Mutex, MutexGuard};
use uuid::Uuid;
use wallet_tests::events::{Accrual, Event, Fact, build_user_display};
use wallet_tests::history::HistoryGenerator;
use wallet_tests::session::to_insert_parameters;
use wallet_tests::wallet::Wallet;

const STAGE_MONTH: &str = "
    INSERT INTO wallet.inbox (topic, payload, message_id, event_time)
    SELECT topic, payload, md5(payload), starts + (ends - starts) * (position - 1) / cardinality($1::text[])
    FROM unnest($1::text[], $2::text[]) WITH ORDINALITY event (topic, payload, position), wallet.period(month_ago($3))";

/// The shares of each credit to the busy agent.
const BUSY_SHARES: [i64; 3] = [100, 200, 300];

pub struct SampleLedger {
    pub wallet: Wallet,
    /// The placeholders of the cases, with their values in this ledger.
    samples: Vec<(String, String)>,
}

impl SampleLedger {
    fn load(mut wallet: Wallet) -> Self {
        let rows = wallet.client.query(include_str!("sql/samples.sql"), &[]).expect("the samples");
        Self { wallet, samples: rows.iter().map(|row| (format!("<{}>", row.get::<_, &str>(0)), row.get(1))).collect() }
    }

    pub fn expand_placeholders(&self, text: &str) -> String {
        self.samples.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
    }
}

/// Many accounts with 4 and with 40 months of history, then few accounts with the same. A close verifies the whole
/// ledger, so only the smaller pair has one for each month.
pub fn lock_ledgers() -> MutexGuard<'static, [SampleLedger; 4]> {
    static LEDGERS: LazyLock<Mutex<[SampleLedger; 4]>> = LazyLock::new(|| {
        let (user_count, credit_count) = (scale_size(USERS), scale_size(10_000));
        Mutex::new([
            create_ledger(user_count, credit_count, 4, 2),
            create_ledger(user_count, credit_count, 40, 2),
            create_ledger(40, credit_count / 10, 4, 4),
            create_ledger(40, credit_count / 10, 40, 40),
        ])
    });
    LEDGERS.lock().expect("no earlier panic")
}

/// The past months are imported. This month is posted live, its last part after `wallet.maintain()`.
fn create_ledger(user_count: usize, monthly_credit_count: usize, month_count: i32, close_count: i32) -> SampleLedger {
    let history = HistoryGenerator::new(*SEED, user_count);
    let mut ledger = BenchLedger { wallet: create_configured_ledger(), history, facts: Vec::new() };
    ledger.wallet.execute(
        "CREATE FUNCTION month_ago(months integer) RETURNS text STABLE
         RETURN to_char(now() AT TIME ZONE 'Europe/Moscow' - months * interval '1 month', 'YYYY-MM');
         SELECT wallet.begin_import()",
    );
    let mut credits = ledger.history.generate_opening_credits();
    for months_ago in (1..=month_count).rev() {
        credits.extend(generate_credits(&mut ledger.history, monthly_credit_count));
        let events = generate_events(&mut ledger, std::mem::take(&mut credits));
        let (topics, payloads) = to_insert_parameters(&events);
        ledger.wallet.client.execute(STAGE_MONTH, &[&topics, &payloads, &months_ago]).expect("a month");
    }
    ledger.wallet.execute("SELECT wallet.finish_import()");
    ledger.wallet.insert_events(&build_roster(&ledger.history));
    ledger.assert_balances();
    ledger.wallet.execute("VACUUM ANALYZE");
    let operators_history = include_str!("sql/operators.sql").replace("<month_count>", &month_count.to_string());
    ledger.wallet.execute(&operators_history.replace("<close_count>", &close_count.to_string()));

    let credits = generate_credits(&mut ledger.history, monthly_credit_count / 5);
    let events = generate_events(&mut ledger, credits);
    let (earlier_events, last_events) = events.split_at(events.len() * 5 / 6);
    ledger.wallet.insert_events(earlier_events);
    ledger.wallet.execute("SELECT wallet.maintain()");
    ledger.wallet.insert_events(last_events);
    ledger.wallet.execute(include_str!("sql/files.sql"));
    ledger.vacuum_and_checkpoint();
    SampleLedger::load(ledger.wallet)
}

/// The first user and the first agency have a third of them, so that their histories grow with the ledger too.
fn generate_credits(history: &mut HistoryGenerator, count: usize) -> Vec<Fact> {
    let (agent, agency, mut credits) = (history.users[0], history.agencies[0], history.generate_credits(count));
    for credit in credits.iter_mut().step_by(3) {
        *credit = Fact::Credit(Accrual { id: history.generate_id(), agency, agent }, BUSY_SHARES);
    }
    credits
}

/// Of twenty credits, one is adjusted, one comes with a referral, and two are paid by an item that names the accrual.
/// The busy agent also gets one payout that names none.
fn generate_events(ledger: &mut BenchLedger, credits: Vec<Fact>) -> Vec<Event> {
    let BenchLedger { history, facts, .. } = ledger;
    let mut events = Vec::new();
    // `members` go before the member with that name.
    let mut append = |fact: Fact, members: Option<(&str, String)>| {
        let event = fact.to_event();
        events.push(members.map_or(event.clone(), |(name, members)| event.replace(name, &(members + name))));
        facts.push(fact);
    };
    let build_payout = |history: &mut HistoryGenerator, user: Uuid, amount: i64| {
        let items = vec![(history.generate_id(), user, amount)];
        Fact::Payout { id: history.generate_id(), kind: "AgentCommission", status: "Paid", items }
    };
    let busy_amount = credits.iter().filter(|credit| matches!(credit, Fact::Credit(_, BUSY_SHARES))).count() * 200;
    for (index, credit) in credits.into_iter().enumerate() {
        let Fact::Credit(accrual, [_, agency_share, agent_share]) = credit else { unreachable!("these are credits") };
        let (deal, receipt, reference) = (history.generate_id(), history.generate_id(), history.rng.u32(..));
        let members = format!(r#""DealId":"{deal}","ReceiptId":"{receipt}","Reference":"Д-{reference}","#);
        append(credit, Some((r#""TenantId""#, members)));
        match index % 20 {
            0 => append(Fact::Adjustment { accrual, version: 2, old: [agency_share, agent_share], to_agent: 1 }, None),
            1 => {
                let (id, partner) = (history.generate_id(), accrual.agent);
                append(Fact::Referral { id, partner, amount: agent_share, from: "", to: "Approved" }, None);
            }
            2 | 3 => {
                let member = format!(r#""AccrualId":"{}","#, accrual.id);
                append(build_payout(history, accrual.agent, agent_share), Some((r#""ItemId""#, member)));
            }
            _ => {}
        }
    }
    let busy_agent = history.users[0];
    append(build_payout(history, busy_agent, busy_amount as i64), None);
    events
}

/// One user in ten has the common name.
fn build_roster(history: &HistoryGenerator) -> Vec<Event> {
    let build_event = |(index, user): (usize, &Uuid)| {
        let name = if index % 10 == 5 {
            "Иванов Пётр".to_owned()
        } else {
            format!("Агент {:.8}", user.to_string())
        };
        build_user_display(*user, &name, Some(history.agencies[index % history.agencies.len()]), 1)
    };
    history.users.iter().enumerate().map(build_event).collect()
}
