-- Indexes that only reports read. Each B-tree entry slows a posting, so each index holds as few as it can.

CREATE INDEX IF NOT EXISTS ledger_transactions_event_order_idx ON wallet.ledger_transactions (occurred_at);

-- Events mostly post in the order in which they happen, so a summary of each few pages finds those that did not.
CREATE INDEX IF NOT EXISTS ledger_transactions_occurred_at_idx ON wallet.ledger_transactions
    USING brin (occurred_at, seq) WITH (pages_per_range = 32, autosummarize = on);

CREATE INDEX IF NOT EXISTS ledger_transactions_deal_id_idx ON wallet.ledger_transactions (deal_id)
    WHERE deal_id IS NOT NULL;

CREATE INDEX IF NOT EXISTS ledger_transactions_payout_order_id_idx ON wallet.ledger_transactions (payout_order_id)
    WHERE payout_order_id IS NOT NULL;

-- No two keys are equal, so a deduplication pass before each page split would be wasted.
CREATE INDEX IF NOT EXISTS ledger_transactions_agency_id_idx ON wallet.ledger_transactions (agency_id, id)
    WITH (deduplicate_items = off) WHERE agency_id IS NOT NULL;

CREATE INDEX IF NOT EXISTS ledger_transactions_corrections_idx ON wallet.ledger_transactions (restated_id)
    WHERE restated_id IS NOT NULL OR reverses_id IS NOT NULL;

-- It gains an entry only when an account opens. Its statistics tell the planner that a holder has few accounts.
CREATE INDEX IF NOT EXISTS wallet_accounts_holder_id_idx
    ON wallet.wallet_accounts ((coalesce(holder_user_id, holder_company_id)));

CREATE INDEX IF NOT EXISTS dead_letters_created_at_idx ON wallet.dead_letters (created_at);

CREATE INDEX IF NOT EXISTS operator_log_at_idx ON wallet.operator_log (at);
