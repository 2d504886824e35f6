-- Business keys that the ledger knows apart from a transaction. Each row is a link of the journal's hash chain.

CREATE TABLE IF NOT EXISTS wallet.covered_keys (
    id bigint NOT NULL,
    after_seq bigint NOT NULL,
    operation_kind wallet.operation_kind NOT NULL,
    source_id uuid NOT NULL,
    cause text NOT NULL CHECK (cause IN ('Netted', 'Extract', 'Cancelled', 'Applied', 'Created')),
    accrual_id uuid,
    accrual_version bigint,
    agency_id uuid,
    agent_user_id uuid,
    amount numeric(32, 2) NOT NULL,
    unposted numeric(32, 2) NOT NULL,
    as_of timestamptz,
    content_digest uuid,
    source_state text,
    PRIMARY KEY (after_seq, id)
);
-- Omits a revision that moved money: its transaction has the same unique key, and its after_seq is that one's seq.
CREATE UNIQUE INDEX IF NOT EXISTS covered_keys_business_key ON wallet.covered_keys (source_id, operation_kind)
    WHERE amount = 0::numeric OR cause <> 'Applied';
CREATE INDEX IF NOT EXISTS covered_keys_accrual_id_idx ON wallet.covered_keys (accrual_id, id)
    WITH (deduplicate_items = off) WHERE accrual_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS covered_keys_unposted_idx ON wallet.covered_keys (accrual_id) WHERE unposted <> 0;

CALL wallet_internal.describe('wallet.covered_keys',
    'What the ledger records of a business key apart from its transaction. Append-only, and in the hash chain.',
    'id', 'From 1, without gaps.',
    'after_seq', 'The transaction that it follows in the chain.',
    'cause', 'Applied: the key revised a source. Extract: an imported row stands for the event. '
        'Created: a restatement does. Cancelled: a referral was cancelled before any credit. '
        'Netted: release 0.2.0 posted this share adjustment inside a net.',
    'accrual_version', 'The adjustment''s version, or the last one that the extract''s row includes.',
    'amount', 'Applied: the credits of the key''s transaction, or zero without one. '
        'Otherwise what the adjustment moves to the agent, or the total of the extract''s rows.',
    'unposted', 'What a net of release 0.2.0 moved to the accrual''s agent in no transaction.',
    'as_of', 'When the extract was taken, or the source was created.',
    'content_digest', 'A hash of the content that was applied under the key, to recognise its redelivery.',
    'source_state', 'The source in accrual_id after this change, as JSON: its shares and version. '
        'A share with no holder is that of agency_id, agent_user_id or the platform.');
CALL wallet_internal.describe_like('wallet.covered_keys', 'wallet.ledger_transactions');
