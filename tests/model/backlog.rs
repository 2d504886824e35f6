//! Streams in which many events wait, since the credits that fund them come last.

use crate::events::{AGENCY, AGENT, Accrual, Fact};
use fastrand::Rng;
use uuid::Uuid;

/// The events that wait, and then the credits.
pub type Backlog = [Vec<Fact>; 2];

fn generate_id(rng: &mut Rng) -> Uuid {
    Uuid::from_u128(rng.u128(1..))
}

fn generate_order(rng: &mut Rng, items: Vec<(Uuid, Uuid, i64)>) -> Fact {
    Fact::Payout { id: generate_id(rng), kind: "AgentCommission", status: "Paid", items }
}

fn generate_credit(rng: &mut Rng, agent: Uuid, amount: i64) -> Fact {
    Fact::Credit(Accrual { id: generate_id(rng), agency: AGENCY, agent }, [0, 0, amount])
}

/// Each period's order pays every agent that period's credit, of up to `max_amount`. Its credits come in any order.
pub fn generate_periodic_orders(rng: &mut Rng, order_count: usize, agent_count: usize, max_amount: i64) -> Backlog {
    let mut agents: Vec<Uuid> = (0..agent_count).map(|_| generate_id(rng)).collect();
    let (mut orders, mut credits) = (Vec::new(), Vec::new());
    for _ in 0..order_count {
        rng.shuffle(&mut agents);
        let items: Vec<_> = agents.iter().map(|agent| (generate_id(rng), *agent, rng.i64(1..=max_amount))).collect();
        credits.extend(items.iter().map(|(_, agent, amount)| generate_credit(rng, *agent, *amount)));
        orders.push(generate_order(rng, items));
    }
    [orders, credits]
}

/// One order to `agent_count` agents, whose credits come in descending order of amount.
pub fn generate_descending_credits(rng: &mut Rng, agent_count: usize) -> Backlog {
    let items: Vec<_> =
        (1..=agent_count as i64).rev().map(|amount| (generate_id(rng), generate_id(rng), amount)).collect();
    let credits = items.iter().map(|(_, agent, amount)| generate_credit(rng, *agent, *amount)).collect();
    [vec![generate_order(rng, items)], credits]
}

/// Each agent has a payout and two share adjustments of one accrual.
pub fn generate_waiting_adjustments(rng: &mut Rng, agent_count: usize) -> Backlog {
    let (mut waiting, mut credits) = (Vec::new(), Vec::new());
    for _ in 0..agent_count {
        let accrual = Accrual { id: generate_id(rng), agency: AGENCY, agent: generate_id(rng) };
        let items = vec![(generate_id(rng), accrual.agent, 120)];
        waiting.push(generate_order(rng, items));
        waiting.push(Fact::Adjustment { accrual, version: 2, old: [100, 100], to_agent: -30 });
        waiting.push(Fact::Adjustment { accrual, version: 3, old: [130, 70], to_agent: 50 });
        credits.push(Fact::Credit(accrual, [10, 100, 100]));
    }
    [waiting, credits]
}

/// Every order repeats one item, beside one of its own.
pub fn generate_orders_sharing_an_item(rng: &mut Rng, order_count: usize) -> Backlog {
    let shared_item = (generate_id(rng), AGENT, 1);
    let generate = |_| {
        let items = vec![shared_item, (generate_id(rng), AGENT, 1)];
        generate_order(rng, items)
    };
    let orders = (0..order_count).map(generate).collect();
    [orders, vec![generate_credit(rng, AGENT, order_count as i64 + 1)]]
}
