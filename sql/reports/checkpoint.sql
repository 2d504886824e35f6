-- What wallet.maintain() last found in the whole journal, so that reports read only the transactions since.
-- It changes no result: without a row, they read from the start.

CREATE TABLE IF NOT EXISTS wallet_internal.report_checkpoints (
    last_transaction_id uuid NOT NULL,
    anomalies jsonb NOT NULL,
    accounts_without_spill uuid[] NOT NULL
);

-- A row that was restored into another journal does not count.
CREATE OR REPLACE VIEW wallet_internal.report_checkpoint AS
SELECT c.* FROM wallet_internal.report_checkpoints c
WHERE (SELECT true FROM wallet.ledger_transactions t WHERE t.id = c.last_transaction_id)
ORDER BY c.last_transaction_id DESC LIMIT 1;
