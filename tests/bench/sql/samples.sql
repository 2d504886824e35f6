-- The value of each placeholder in cases/.
WITH busy AS (SELECT * FROM busy_accruals WHERE number = 6),
     early AS (SELECT * FROM wallet.ledger_transactions WHERE seq = (
         SELECT min(seq) FROM wallet.ledger_transactions WHERE operation_kind = 'CommissionCredit'
            AND agent_user_id <> (SELECT agent_user_id FROM busy)
            AND created_at > (SELECT min(created_at) + '70 days' FROM wallet.ledger_transactions))),
     rare AS (SELECT r.* FROM wallet.roster r JOIN wallet.wallet_accounts a ON a.holder_user_id = r.user_id, busy
              WHERE r.display_name LIKE 'Агент%' AND r.user_id <> busy.agent_user_id
              ORDER BY a.version DESC, a.id LIMIT 1)
SELECT sample.* FROM busy, early, rare, wallet.ledger_state state, LATERAL (
    SELECT created_at::date AS day FROM wallet.ledger_transactions WHERE seq = state.last_seq / 2) middle,
LATERAL (VALUES
    ('agent', busy.agent_user_id::text),
    ('agency', busy.agency_id::text),
    ('account', wallet.account_id('AgentCommission', busy.agent_user_id)::text),
    ('settlement', wallet.account_id('PlatformSettlement')::text),
    ('busy_name', (SELECT display_name FROM wallet.roster WHERE user_id = busy.agent_user_id)),
    ('rare_user', rare.user_id::text),
    ('rare_name', rare.display_name),
    ('agency_name', (SELECT name FROM wallet.agency_names WHERE agency_id = rare.company_id)),
    ('busy_accrual', busy.accrual_id::text),
    ('shares', format_shares(busy.agency_id, busy.agent_user_id, 9)::text),
    ('accrual', early.accrual_id::text),
    ('deal', early.deal_id::text),
    ('receipt', early.receipt_id::text),
    ('reference', early.reference),
    ('message', early.message_id),
    ('transaction', early.id::text),
    ('early_day', early.created_at::date::text),
    ('day', format('%L, %L', middle.day, middle.day + 1)),
    ('last_month', month_ago(1)),
    ('month', (SELECT format('%L, %L', starts, ends) FROM wallet.period(month_ago(1)))),
    ('last_seq', state.last_seq::text),
    ('last_log_id', (SELECT max(id)::text FROM wallet.operator_log)),
    ('order', (SELECT payout_order_id::text FROM wallet.ledger_transactions WHERE payout_order_id IS NOT NULL LIMIT 1)),
    ('bonus', (SELECT id::text FROM wallet.ledger_transactions WHERE adjustment_kind = 'Manual' LIMIT 1)),
    ('anomaly', (SELECT id::text FROM wallet.anomalies LIMIT 1)),
    ('waiting', (SELECT min(id)::text FROM wallet.dead_letters WHERE state = 'waiting')),
    ('conflict', (SELECT min(id)::text FROM wallet.dead_letters WHERE error_code = 'WALLET_IDEMPOTENCY_CONFLICT')),
    ('rejected', (SELECT id::text FROM wallet.dead_letters WHERE strpos(payload, md5('bad 1')::uuid::text) > 0)),
    ('amendment', format_credit(md5('bad 1')::uuid, busy.agency_id, busy.agent_user_id, 7)),
    ('amendment_string', to_json(format_credit(md5('bad 1')::uuid, busy.agency_id, busy.agent_user_id, 7))::text),
    ('twentieth', (SELECT created_at::text FROM wallet.ledger_transactions WHERE seq = state.last_seq / 20)),
    ('today', current_date::text),
    ('now', to_json(now()) #>> '{}'),
    ('admin', md5('admin')::uuid::text)
) sample (name, value)
