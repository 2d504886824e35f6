-- What a transaction's kinds mean to the reports.

-- Release 0.1.0 stored no adjustment kind, and a share adjustment stores none. This is not a function, since
-- wallet.journal must need no right but SELECT.
CREATE OR REPLACE VIEW wallet_internal.typed_transactions AS
SELECT t.*, CASE operation_kind WHEN 'Adjustment' THEN
           coalesce(adjustment_kind, CASE WHEN accrual_id IS NULL THEN 'Manual' ELSE 'Distribution' END)
       END AS effective_adjustment_kind
FROM wallet.ledger_transactions t;

-- The kind of the source that a transaction posts under, as an extract names it. Null for a manual adjustment,
-- a write-off and a reversal. A test checks the list against the domain wallet.operation_kind.
CREATE OR REPLACE FUNCTION wallet_internal.get_source_kind(
    operation_kind text, adjustment_kind text, restated_kind text)
RETURNS text IMMUTABLE PARALLEL SAFE RETURN CASE
    WHEN operation_kind = 'CommissionCredit' OR adjustment_kind = 'Distribution' THEN 'Commission'
    WHEN operation_kind IN ('ReferralCredit', 'Correction') THEN 'Referral'
    WHEN operation_kind = 'PayoutDebit' THEN 'Payout'
    WHEN operation_kind = 'OpeningBalance' THEN 'Opening'
    ELSE restated_kind END;

CREATE OR REPLACE VIEW wallet_internal.source_transactions AS
SELECT t.*, wallet_internal.get_source_kind(operation_kind, effective_adjustment_kind, restated_kind) AS kind
FROM wallet_internal.typed_transactions t;

CREATE OR REPLACE VIEW wallet_internal.signed_entries AS
SELECT e.*, CASE direction WHEN 'Credit' THEN amount_value ELSE -amount_value END AS change
FROM wallet.ledger_entries e;

-- The transactions that name an accrual, with their entries. OFFSET 0 keeps each lookup on its index.
CREATE OR REPLACE VIEW wallet_internal.accrual_entries AS
SELECT t.accrual_id, t.id AS transaction_id, t.seq, t.kind, e.account_id, e.change
FROM wallet_internal.source_transactions t,
     LATERAL (SELECT * FROM wallet_internal.signed_entries WHERE transaction_id = t.id OFFSET 0) e;
