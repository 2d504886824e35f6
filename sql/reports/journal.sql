-- The journal as people read it.

CREATE OR REPLACE VIEW wallet.journal AS
SELECT t.seq, t.id AS transaction_id, t.created_at, t.occurred_at, t.operation_kind,
       e.account_id, a.account_kind, coalesce(a.holder_user_id, a.holder_company_id) AS holder_id,
       CASE WHEN a.holder_company_id IS NULL THEN r.display_name ELSE (
           SELECT l.details ->> 'name' FROM wallet.operator_log l
           WHERE l.action = 'set_agency_name' AND left(l.subject, 300) = a.holder_company_id::text
           ORDER BY l.id DESC LIMIT 1) END AS holder_name,
       e.account_version, e.direction, e.amount_value AS amount,
       CASE e.direction WHEN 'Credit' THEN e.amount_value ELSE -e.amount_value END AS change,
       e.balance_after_value AS balance_after,
       t.source_id, t.accrual_id, t.accrual_version, t.deal_id, t.receipt_id, t.payout_order_id, t.agency_id,
       t.actor_user_id, t.comment, t.topic, t.kafka_partition, t.kafka_offset, t.message_id,
       t.effective_adjustment_kind AS adjustment_kind,
       t.idempotency_key, t.login, t.dead_letter_id, t.reverses_id, t.approver_user_id,
       t.booked_at, t.reference, t.note, t.restated_kind, t.restated_id
FROM wallet.ledger_entries e
JOIN wallet_internal.booked_transactions t ON t.id = e.transaction_id
LEFT JOIN wallet.wallet_accounts a ON a.id = e.account_id
LEFT JOIN wallet.roster r ON r.user_id = a.holder_user_id;

CALL wallet_internal.describe('wallet.journal',
    'Every entry with its holder, and the accrual, deal, payout order and message behind it.',
    'transaction_id', 'Its row in wallet.ledger_transactions.',
    'holder_id', 'The user or the agency; null on a platform account.',
    'holder_name', 'The user''s current name in the roster, or the agency''s from wallet.set_agency_name().',
    'adjustment_kind', 'On an adjustment: Distribution, Manual, WriteOff, Reversal or Restatement.',
    'amount', 'Always above zero.',
    'change', 'The amount with its sign: plus for a credit, minus for a debit.',
    'balance_after', 'The account''s balance after this entry.');
CALL wallet_internal.describe_like('wallet.journal',
    'wallet.ledger_transactions', 'wallet.ledger_entries', 'wallet.wallet_accounts', 'wallet.booked_times');
