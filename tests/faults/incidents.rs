//! Generates producers' and operators' errors with their repairs. Each generated incident has its own agent and agency.

use serde_json::json;
use uuid::Uuid;
use wallet_tests::events::{ADMIN, Accrual, Event, Fact, format_roubles};
use wallet_tests::history::HistoryGenerator;
use wallet_tests::operator::{build_holder_adjustment, format_adjust_call};
use wallet_tests::reports::ReportModel;

/// In kopecks. Random amounts fall on both sides of it.
pub const APPROVAL_THRESHOLD: i64 = 100_00;

/// Any step can be repeated after later ones, as happens after a restore.
pub enum Step {
    Deliver(Vec<Event>),
    /// Runs `call` for each row of `query`, with the row's value in place of `$1`.
    Call {
        query: String,
        call: String,
        requires_approval: bool,
    },
}

#[derive(Default)]
pub struct Incident {
    pub steps: Vec<Step>,
    /// What truly happened.
    facts: Vec<Fact>,
    manual_adjustment: Option<(Uuid, i64)>,
    /// A query that must return true at the end.
    pub postcondition: Option<String>,
}

impl From<Step> for Incident {
    fn from(step: Step) -> Self {
        Self { steps: vec![step], ..Self::default() }
    }
}

const GENERATORS: [fn(&mut Generator) -> Incident; 16] = [
    generate_wrong_old_amounts,
    generate_skipped_version,
    generate_change_under_two_versions,
    generate_oversize_adjustment,
    generate_restated_missing_version,
    generate_lost_credit,
    generate_duplicate_accrual,
    generate_wrong_agent,
    generate_returned_payout,
    generate_accrual_paid_twice,
    generate_write_off,
    generate_dismissed_payout,
    generate_reversed_manual_adjustment,
    generate_amended_credit,
    generate_partial_payout,
    generate_accepted_conflict,
];

/// Returns `rounds` incidents of each kind. `past_time` is in an earlier month, in RFC 3339.
pub fn generate_incidents(history: &mut HistoryGenerator, rounds: usize, past_time: &str) -> Vec<Incident> {
    let generate = |generator: fn(&mut Generator) -> Incident| {
        let [id, agency, agent] = [(); 3].map(|()| history.generate_id());
        let unit = history.rng.i64(1..40);
        generator(&mut Generator { history, accrual: Accrual { id, agency, agent }, unit, past_time })
    };
    GENERATORS.repeat(rounds).into_iter().map(generate).collect()
}

/// Returns the model of `facts` and `incidents` together.
pub fn build_model(facts: &[Fact], incidents: &[Incident]) -> ReportModel {
    let incident_facts = incidents.iter().flat_map(|incident| &incident.facts);
    let mut model = ReportModel::from_facts(&facts.iter().chain(incident_facts).cloned().collect::<Vec<_>>());
    for (agent, amount) in incidents.iter().filter_map(|incident| incident.manual_adjustment) {
        model.add_manual_adjustment(agent, amount);
    }
    model
}

/// Builds facts about one accrual, whose shares are 100, 270 and 630 units. Its methods take amounts in units.
struct Generator<'a> {
    history: &'a mut HistoryGenerator,
    accrual: Accrual,
    /// In kopecks.
    unit: i64,
    past_time: &'a str,
}

impl Generator<'_> {
    fn build_credit(&self, accrual: Accrual) -> Fact {
        Fact::Credit(accrual, [100, 270, 630].map(|share| share * self.unit))
    }

    fn generate_other_accrual(&mut self) -> Accrual {
        Accrual { id: self.history.generate_id(), ..self.accrual }
    }

    /// `old` and `new` are the agent's share. The agency has the rest of the pool.
    fn build_adjustment(&self, version: i64, old: i64, new: i64) -> Fact {
        let unit = self.unit;
        Fact::Adjustment {
            accrual: self.accrual,
            version,
            old: [(900 - old) * unit, old * unit],
            to_agent: (new - old) * unit,
        }
    }

    fn generate_payout(&mut self, amounts: &[i64]) -> Fact {
        let item = |amount: &i64| (self.history.generate_id(), self.accrual.agent, amount * self.unit);
        let items = amounts.iter().map(item).collect();
        Fact::Payout { id: self.history.generate_id(), kind: "AgentCommission", status: "Paid", items }
    }

    fn format_restate_call(&self, agent_share: i64) -> String {
        format_restate_call(self.accrual, [100, 900 - agent_share, agent_share].map(|share| share * self.unit))
    }

    /// Selects the ids of the agent's dead letters in `state`.
    fn format_dead_letter_query(&self, state: &str) -> String {
        format!(
            "SELECT id FROM wallet.dead_letters WHERE state = '{state}' AND payload LIKE '%{}%'",
            self.accrual.agent
        )
    }
}

fn format_restate_call(accrual: Accrual, shares: [i64; 3]) -> String {
    let [platform, agency, agent] = shares.map(format_roubles);
    let shares = json!([
        {"recipient_type": "Platform", "amount": platform},
        {"recipient_type": "Agency", "recipient_id": accrual.agency.to_string(), "amount": agency},
        {"recipient_type": "Agent", "recipient_id": accrual.agent.to_string(), "amount": agent},
    ]);
    format!("restate_source('Commission', '{}', '{shares}', 'Restated', '{ADMIN}')", accrual.id)
}

/// Creates the source of a credit whose event has not arrived. It runs once, so it cannot undo later adjustments.
pub fn create_source(accrual: Accrual, shares: [i64; 3]) -> Step {
    let id = accrual.id;
    call_for_each(
        format!("SELECT 1 WHERE NOT EXISTS (SELECT FROM wallet.ledger_transactions WHERE restated_id = '{id}')"),
        format_restate_call(accrual, shares),
    )
}

fn deliver(facts: &[&Fact]) -> Step {
    Step::Deliver(facts.iter().map(|fact| fact.to_event()).collect())
}

fn call_for_each(query: String, call: String) -> Step {
    Step::Call { query, call, requires_approval: false }
}

fn request_for_each(query: String, call: String) -> Step {
    Step::Call { query, call, requires_approval: true }
}

fn format_funds_query(agent: Uuid) -> String {
    format!("SELECT 1 FROM wallet.wallet_accounts WHERE holder_user_id = '{agent}' AND balance_value > 0")
}

fn quote_id(id: Uuid) -> String {
    format!("\"{id}\"")
}

fn generate_wrong_old_amounts(generator: &mut Generator) -> Incident {
    let credit = generator.build_credit(generator.accrual);
    let steps = vec![deliver(&[&credit]), deliver(&[&generator.build_adjustment(2, 600, 675)])];
    Incident { steps, facts: vec![credit, generator.build_adjustment(2, 630, 675)], ..Incident::default() }
}

fn generate_skipped_version(generator: &mut Generator) -> Incident {
    let credit = generator.build_credit(generator.accrual);
    let [skipped, latest] = [generator.build_adjustment(4, 630, 700), generator.build_adjustment(5, 700, 675)];
    let mut steps = vec![deliver(&[&credit]), deliver(&[&latest])];
    steps.extend(generator.history.rng.bool().then(|| deliver(&[&skipped])));
    Incident { steps, facts: vec![credit, skipped, latest], ..Incident::default() }
}

fn generate_change_under_two_versions(generator: &mut Generator) -> Incident {
    let credit = generator.build_credit(generator.accrual);
    let [change, repeat] = [2, 3].map(|version| generator.build_adjustment(version, 630, 675));
    let steps = vec![deliver(&[&credit, &change]), deliver(&[&repeat]), deliver(&[&change, &repeat])];
    Incident { steps, facts: vec![credit, change], ..Incident::default() }
}

fn generate_oversize_adjustment(generator: &mut Generator) -> Incident {
    let credit = generator.build_credit(generator.accrual);
    let oversize =
        Generator { history: generator.history, unit: 10 * generator.unit, ..*generator }.build_adjustment(2, 630, 675);
    let query = generator.format_dead_letter_query("rejected") + " AND error_code = 'WALLET_DISTRIBUTION_SUM_MISMATCH'";
    let dismiss = call_for_each(query, format!("dismiss_dead_letters(ARRAY[$1], 'Ten times too large', '{ADMIN}')"));
    let steps = vec![deliver(&[&credit, &oversize]), dismiss, deliver(&[&oversize])];
    Incident { steps, facts: vec![credit], ..Incident::default() }
}

fn generate_restated_missing_version(generator: &mut Generator) -> Incident {
    let (credit, late) = (generator.build_credit(generator.accrual), generator.build_adjustment(4, 630, 700));
    let restate = call_for_each("SELECT 1".into(), generator.format_restate_call(700));
    let steps = vec![deliver(&[&credit]), restate, deliver(&[&late, &credit])];
    Incident { steps, facts: vec![credit, late], ..Incident::default() }
}

fn generate_lost_credit(generator: &mut Generator) -> Incident {
    let credit = generator.build_credit(generator.accrual);
    let (adjustment, payout) = (generator.build_adjustment(2, 630, 675), generator.generate_payout(&[675]));
    let Fact::Credit(accrual, shares) = credit else { unreachable!() };
    let mut steps = vec![deliver(&[&payout, &adjustment]), create_source(accrual, shares)];
    steps.extend(generator.history.rng.bool().then(|| deliver(&[&credit])));
    Incident { steps, facts: vec![credit, adjustment, payout], ..Incident::default() }
}

fn generate_duplicate_accrual(generator: &mut Generator) -> Incident {
    let (original, duplicate) = (generator.accrual, generator.generate_other_accrual());
    let [deal, receipt] = [(); 2].map(|()| quote_id(generator.history.generate_id()));
    let events = [original, duplicate].map(|accrual| {
        generator.build_credit(accrual).to_event().with_field("/DealId", &deal).with_field("/ReceiptId", &receipt)
    });
    let void = call_for_each(
        format!(
            "SELECT DISTINCT 1 FROM wallet.anomalies WHERE kind = 'repeated_receipt' AND source_id IN ('{}', '{}')",
            original.id, duplicate.id
        ),
        format!("restate_source('Commission', '{}', '[]', 'A duplicate', '{ADMIN}')", duplicate.id),
    );
    let steps = vec![Step::Deliver(events.to_vec()), void, Step::Deliver(events.to_vec())];
    Incident { steps, facts: vec![generator.build_credit(original)], ..Incident::default() }
}

fn generate_wrong_agent(generator: &mut Generator) -> Incident {
    let wrong_agent = generator.history.generate_id();
    let wrong_credit = generator.build_credit(Accrual { agent: wrong_agent, ..generator.accrual });
    let adjustment = generator.build_adjustment(2, 630, 675);
    let restate = call_for_each(format_funds_query(wrong_agent), generator.format_restate_call(630));
    let steps = vec![deliver(&[&wrong_credit]), restate, deliver(&[&adjustment, &wrong_credit])];
    Incident { steps, facts: vec![generator.build_credit(generator.accrual), adjustment], ..Incident::default() }
}

fn generate_returned_payout(generator: &mut Generator) -> Incident {
    let credit = generator.build_credit(generator.accrual);
    let [returned, repeated] = [(); 2].map(|()| generator.generate_payout(&[630]));
    let bank_return = returned.to_event().with_field("/FromStatus", "\"Paid\"").with_field("/ToStatus", "\"Rejected\"");
    let accept = format!("accept_dead_letter($1, 'Returned by the bank', '{ADMIN}')");
    let steps = vec![
        deliver(&[&credit, &returned]),
        Step::Deliver(vec![bank_return.clone(), repeated.to_event()]),
        call_for_each(generator.format_dead_letter_query("rejected"), accept),
        Step::Deliver(vec![returned.to_event(), bank_return]),
    ];
    Incident { steps, facts: vec![credit, repeated], ..Incident::default() }
}

fn generate_accrual_paid_twice(generator: &mut Generator) -> Incident {
    let (accrual, other) = (generator.accrual, generator.generate_other_accrual());
    let credits = [accrual, other].map(|accrual| generator.build_credit(accrual));
    let [first, second] = [(); 2].map(|()| generator.generate_payout(&[630]));
    let payouts =
        [&first, &second].map(|order| order.to_event().with_field("/Items/0/AccrualId", &quote_id(accrual.id)));
    let Fact::Payout { items, .. } = &second else { unreachable!() };
    let void = call_for_each(
        format!(
            "SELECT DISTINCT 1 FROM wallet.anomalies WHERE kind = 'overpaid_accrual' AND holder_id = '{}'",
            accrual.agent
        ),
        format!("restate_source('Payout', '{}', '[]', 'Refunded', '{ADMIN}')", items[0].0),
    );
    let steps =
        vec![deliver(&credits.each_ref()), Step::Deliver(payouts.to_vec()), void, Step::Deliver(payouts.to_vec())];
    Incident { steps, facts: [&credits[..], &[first]].concat(), ..Incident::default() }
}

/// The write-off must be booked with its payout, at `past_time` unless a period was closed before it.
fn generate_write_off(generator: &mut Generator) -> Incident {
    let past_time = generator.past_time;
    let (agent, credit, payout) =
        (generator.accrual.agent, generator.build_credit(generator.accrual), generator.generate_payout(&[700]));
    let events = [&credit, &payout].map(|fact| fact.to_event().with_field("/OccurredAt", &format!("\"{past_time}\"")));
    let cover = call_for_each(
        generator.format_dead_letter_query("waiting"),
        format!("cover_shortfall($1, 'Overpaid', '{ADMIN}')"),
    );
    Incident {
        steps: vec![Step::Deliver(events.to_vec()), cover, Step::Deliver(events.to_vec())],
        facts: vec![credit, payout],
        manual_adjustment: Some((agent, 70 * generator.unit)),
        postcondition: Some(format!(
            "SELECT bool_and(booked_at = '{past_time}' OR created_at > (SELECT min(until) FROM wallet.closed_periods))
             FROM wallet.journal WHERE account_id = wallet.account_id('AgentCommission', '{agent}')"
        )),
    }
}

fn generate_dismissed_payout(generator: &mut Generator) -> Incident {
    generator.unit += APPROVAL_THRESHOLD;
    let (credit, payout) = (generator.build_credit(generator.accrual), generator.generate_payout(&[630]));
    let dismiss = format!("dismiss_dead_letters(ARRAY[$1], 'Never paid', '{ADMIN}')");
    let steps = vec![
        deliver(&[&payout]),
        request_for_each(generator.format_dead_letter_query("waiting"), dismiss),
        deliver(&[&credit, &payout]),
    ];
    Incident { steps, facts: vec![credit], ..Incident::default() }
}

fn generate_reversed_manual_adjustment(generator: &mut Generator) -> Incident {
    let agent = generator.accrual.agent;
    let adjustment =
        build_holder_adjustment(&agent.to_string(), "AgentCommission", agent, APPROVAL_THRESHOLD + generator.unit);
    let posted = format!("SELECT id FROM wallet.ledger_transactions WHERE idempotency_key = '{agent}'");
    let steps = vec![
        request_for_each(format!("SELECT 1 WHERE NOT EXISTS ({posted})"), format_adjust_call(&adjustment)),
        request_for_each(
            format!("{posted} AND EXISTS ({})", format_funds_query(agent)),
            format!("reverse_adjustment('$1', 'A mistake', '{ADMIN}')"),
        ),
    ];
    Incident { steps, postcondition: Some(format!("SELECT EXISTS ({posted})")), ..Incident::default() }
}

fn generate_amended_credit(generator: &mut Generator) -> Incident {
    let credit = generator.build_credit(generator.accrual);
    let invalid = credit.to_event().with_field("/CommissionAmount/Value", "0.01");
    let amend = format!("amend_dead_letter($1, '{}', 'A wrong total', '{ADMIN}')", credit.to_event().payload);
    let steps = vec![
        Step::Deliver(vec![invalid.clone()]),
        call_for_each(generator.format_dead_letter_query("rejected"), amend),
        Step::Deliver(vec![invalid]),
    ];
    Incident { steps, facts: vec![credit], ..Incident::default() }
}

fn generate_partial_payout(generator: &mut Generator) -> Incident {
    let other = generator.generate_other_accrual();
    let [credit, later_credit] = [generator.accrual, other].map(|accrual| generator.build_credit(accrual));
    let order = generator.generate_payout(&[400, 700]);
    let query = format!(
        "{} AND jsonb_array_length(payload::jsonb -> 'Items') = 2 AND NOT EXISTS (
             SELECT FROM wallet.journal WHERE account_id = wallet.account_id('AgentCommission', '{}') AND change < 0)",
        generator.format_dead_letter_query("waiting"),
        generator.accrual.agent
    );
    let post_partly = call_for_each(query, "post_dead_letter_partly($1, 'One item lacks funds')".into());
    let steps = vec![deliver(&[&credit, &order]), post_partly, deliver(&[&order, &later_credit])];
    Incident { steps, facts: vec![credit, later_credit, order], ..Incident::default() }
}

fn generate_accepted_conflict(generator: &mut Generator) -> Incident {
    let original = generator.build_credit(generator.accrual);
    let resent = Fact::Credit(generator.accrual, [100, 270, 631].map(|share| share * generator.unit));
    let accept = format!("accept_dead_letter($1, 'The later amount is right', '{ADMIN}')");
    let steps = vec![
        deliver(&[&original, &resent]),
        call_for_each(generator.format_dead_letter_query("rejected"), accept),
        deliver(&[&original, &resent]),
    ];
    Incident { steps, facts: vec![resent], ..Incident::default() }
}
