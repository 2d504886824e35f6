-- Money that release 0.2.0 moved for a source outside its own transactions.

CREATE OR REPLACE VIEW wallet_internal.settled_dead_letters AS
SELECT DISTINCT dead_letter_id FROM wallet.ledger_transactions
WHERE dead_letter_id IS NOT NULL AND adjustment_kind = 'Manual';

CREATE OR REPLACE FUNCTION wallet_internal.list_dead_letter_settlements(dead_letter_id bigint)
RETURNS TABLE (kind text, source_id uuid, account_id uuid, change numeric, transaction_id uuid)
STABLE STRICT ROWS 2 LANGUAGE c AS 'MODULE_PATHNAME', 'list_dead_letter_settlements_wrapper';

-- Each source's part of each SettlesLetter adjustment, and of its reversal.
CREATE OR REPLACE VIEW wallet_internal.settlements AS
SELECT s.kind, s.source_id, s.account_id,
       (SELECT occurred_at FROM wallet.ledger_transactions WHERE id = s.transaction_id), s.change, s.transaction_id
FROM wallet_internal.settled_dead_letters l, wallet_internal.list_dead_letter_settlements(l.dead_letter_id) s;

-- The parts of netted share adjustments that cancelled against another accrual's, and so are in no entry.
CREATE OR REPLACE VIEW wallet_internal.unposted_moves AS
SELECT k.accrual_id, k.after_seq, side.account_id, side.change
FROM wallet.covered_keys k, LATERAL (VALUES
    (wallet.account_id('AgentCommission', k.agent_user_id), k.unposted),
    (wallet.account_id('AgencyCommission', k.agency_id), -k.unposted)) side (account_id, change)
WHERE k.unposted <> 0;
