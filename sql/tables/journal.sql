-- The journal.
--
-- There are no foreign keys: a parallel restore loads an extension's tables in any order, with its
-- constraints already in place. The engine is the only writer, and wallet.verify() checks the references.
-- The engine finds these indexes by name.

CREATE TABLE IF NOT EXISTS wallet.ledger_transactions (
    id uuid PRIMARY KEY,
    seq bigint NOT NULL UNIQUE,
    occurred_at timestamptz NOT NULL,
    created_at timestamptz NOT NULL UNIQUE,
    operation_kind wallet.operation_kind NOT NULL,
    source_id uuid NOT NULL,
    accrual_id uuid,
    accrual_version bigint,
    deal_id uuid,
    receipt_id uuid,
    payout_order_id uuid,
    agency_id uuid,
    agent_user_id uuid,
    actor_user_id uuid,
    comment text,
    topic text,
    kafka_partition integer,
    kafka_offset bigint,
    message_id text,
    contract_version integer,
    traceparent text,
    hash bytea NOT NULL,
    hash_version smallint NOT NULL DEFAULT 1,
    adjustment_kind text,
    idempotency_key text,
    login text,
    dead_letter_id bigint,
    reverses_id uuid,
    approver_user_id uuid,
    restated_kind text,
    restated_id uuid,
    note text,
    reference text,
    CONSTRAINT ledger_transactions_business_key UNIQUE (source_id, operation_kind)
);
CREATE INDEX IF NOT EXISTS ledger_transactions_accrual_id_idx ON wallet.ledger_transactions (accrual_id)
    WHERE accrual_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS ledger_transactions_dead_letter_id_idx ON wallet.ledger_transactions (dead_letter_id)
    WHERE dead_letter_id IS NOT NULL;

CALL wallet_internal.describe('wallet.ledger_transactions',
    'The journal: one row per posting, append-only. Its money is in wallet.ledger_entries.',
    'id', 'A UUIDv7 that sorts as seq does.',
    'seq', 'Its place in the journal: from 1, without gaps, in commit order.',
    'occurred_at', 'The event''s own time, or else Kafka''s, or else created_at.',
    'created_at', 'When it was recorded. Rises strictly along seq, unless the clock was reset.',
    'operation_kind', 'CommissionCredit, Adjustment, ReferralCredit, Correction, PayoutDebit or OpeningBalance.',
    'source_id', 'With operation_kind, the key that decides what is a duplicate.',
    'accrual_id', 'The commission or referral accrual. On a payout, the one that its item names.',
    'accrual_version', 'The accrual''s version, on a distribution adjustment.',
    'deal_id', 'The deal, if the credit''s event named one. Adjustments and corrections inherit it.',
    'receipt_id', 'The platform''s receipt, if the event named one.',
    'payout_order_id', 'The payout order, on a payout.',
    'agency_id', 'The agency of a commission or of its adjustment, even if its share is zero.',
    'agent_user_id', 'The agent of a commission or of its adjustment, even if their share is zero.',
    'actor_user_id', 'The administrator, on a manual adjustment only.',
    'comment', 'The reason for an adjustment.',
    'topic', 'The topic of its message; null if it came through a function.',
    'kafka_partition', 'The partition of its message.',
    'kafka_offset', 'The offset of its message.',
    'message_id', 'The producer''s id of its message.',
    'contract_version', 'The contract version that its message declared.',
    'traceparent', 'The W3C trace context of its message.',
    'hash', 'SHA-256 of the hash before, every other column and the entries.',
    'hash_version', 'Which encoding was hashed.',
    'adjustment_kind', 'Manual, WriteOff, Reversal or Restatement. Null on a manual adjustment of release 0.1.0.',
    'idempotency_key', 'The key of a manual adjustment, as its author gave it.',
    'login', 'The database user behind an adjustment by hand.',
    'dead_letter_id', 'The letter that an adjustment by hand settles or writes off.',
    'reverses_id', 'The transaction that a reversal undoes.',
    'approver_user_id', 'The second administrator, if it needed one.',
    'restated_kind', 'On a restatement, the kind of its source: Commission, Referral or Payout.',
    'restated_id', 'On a restatement, the id of its source: the accrual or the payout item.',
    'note', 'What an operator wrote for the holder, who never sees the reason of an operator''s action.',
    'reference', 'The contract or order number of its source.');

CREATE TABLE IF NOT EXISTS wallet.ledger_entries (
    transaction_id uuid NOT NULL,
    account_id uuid NOT NULL,
    account_version bigint NOT NULL,
    direction wallet.direction NOT NULL,
    amount_value numeric(18, 2) NOT NULL CONSTRAINT amount_above_zero CHECK (amount_value > 0::numeric),
    balance_after_value numeric(18, 2) NOT NULL,
    PRIMARY KEY (account_id, account_version)
);
CREATE INDEX IF NOT EXISTS ledger_entries_transaction_id_idx ON wallet.ledger_entries (transaction_id);

CALL wallet_internal.describe('wallet.ledger_entries',
    'The debits and credits of each transaction, which are equal in sum. Append-only.',
    'transaction_id', 'Its row in wallet.ledger_transactions.',
    'account_id', 'Its row in wallet.wallet_accounts.',
    'account_version', 'Its place in the account''s history: from 1, without gaps.',
    'direction', 'Debit or Credit.',
    'amount_value', 'Always above zero.',
    'balance_after_value', 'The account''s balance after this entry.');
