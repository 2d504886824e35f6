-- One row for each invariant that does not hold.
WITH entry AS (
    SELECT e.*, t.seq, CASE e.direction WHEN 'Credit' THEN e.amount_value ELSE -e.amount_value END AS change
    FROM wallet.ledger_entries e LEFT JOIN wallet.ledger_transactions t ON t.id = e.transaction_id
), running AS (
    SELECT *, sum(change) OVER history AS balance, row_number() OVER history AS version
    FROM entry WINDOW history AS (PARTITION BY account_id ORDER BY seq)
), total AS (
    SELECT account_id, sum(change) AS balance, count(*) AS version FROM entry GROUP BY account_id
), ordered AS (
    SELECT seq, id, created_at, row_number() OVER chain AS position, lag(id) OVER chain AS last_id, lag(created_at) OVER chain AS last_time
    FROM wallet.ledger_transactions WINDOW chain AS (ORDER BY seq)
)
SELECT invariant FROM (VALUES
    ('transactions balance', EXISTS (SELECT FROM entry GROUP BY seq HAVING sum(change) <> 0 OR seq IS NULL)),
    ('transactions have entries', (SELECT count(DISTINCT seq) FROM entry) <> (SELECT count(*) FROM ordered)),
    ('running balances and versions', EXISTS (SELECT FROM running WHERE (balance, version) <> (balance_after_value, account_version))),
    ('stored balances', EXISTS (
        SELECT FROM total t FULL JOIN wallet.wallet_accounts a ON a.id = t.account_id
        WHERE (t.balance, t.version) IS DISTINCT FROM (a.balance_value, a.version))),
    ('holder floors', EXISTS (
        SELECT FROM entry e JOIN wallet.wallet_accounts a ON a.id = e.account_id
        WHERE a.account_kind NOT LIKE 'Platform%' AND e.balance_after_value < 0)),
    ('seq, ids and time rise together', EXISTS (SELECT FROM ordered WHERE seq <> position OR id <= last_id OR created_at <= last_time))
) checks (invariant, is_violated)
WHERE is_violated
