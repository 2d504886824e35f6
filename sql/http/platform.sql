-- What the platform's staff read.
--
-- These views have no security barrier, which would keep ORDER BY and LIMIT away from the indexes. Each checks
-- the permission once instead, before any row or estimate.

CREATE OR REPLACE VIEW wallet_api.platform_accounts AS
SELECT a.id AS account_id, a.account_kind::text, a.holder_user_id, a.holder_company_id,
       CASE WHEN a.holder_company_id IS NULL THEN nullif(r.display_name, '')
            ELSE wallet_internal.get_holder_name(a.holder_company_id) END AS display_name,
       a.balance_value::wallet_api.amount AS balance, a.version AS account_version, a.created_at, a.updated_at
FROM wallet.wallet_accounts a LEFT JOIN wallet.roster r ON r.user_id = a.holder_user_id
WHERE (SELECT true LIMIT wallet_internal.get_permitted_limit('wallet.accounts.view-all'));

CALL wallet_internal.describe('wallet_api.platform_accounts',
    E'Every account. Needs wallet.accounts.view-all.\n\n'
    'Page with order=account_id&limit=20, then add account_id=gt.LAST.',
    'account_id', 'The account.',
    'display_name', 'The holder''s current name, if the wallet has one.');
CALL wallet_internal.describe_like('wallet_api.platform_accounts', 'wallet.wallet_accounts', 'wallet_api.my_wallet');

-- For reference=ilike.TEXT and reference=ilike.PREFIX*.
CREATE INDEX IF NOT EXISTS ledger_transactions_reference_idx
    ON wallet.ledger_transactions (wallet_internal.normalize_search_text(reference) text_pattern_ops)
    WHERE reference IS NOT NULL;

CREATE OR REPLACE FUNCTION wallet.find_reference(pattern text) RETURNS SETOF wallet.journal STABLE BEGIN ATOMIC
    SELECT * FROM wallet.journal WHERE reference IS NOT NULL AND wallet_internal.match_reference(reference, pattern);
END;
COMMENT ON FUNCTION wallet.find_reference IS
    'The entries whose reference matches a LIKE pattern, in any letter case, alphabet and database locale.';

-- Its statistics let the planner tell a rare pattern from a common one. A name of release 0.1.0 may not fit a B-tree.
CREATE INDEX IF NOT EXISTS roster_display_name_idx
    ON wallet.roster USING hash (wallet_internal.normalize_search_text(display_name));

CREATE INDEX IF NOT EXISTS operator_log_agency_id_idx
    ON wallet.operator_log ((CASE action WHEN 'set_agency_name' THEN subject::uuid END));

-- Both branches are bare tables, so that a join reaches their indexes, and a filter on the name can come first.
CREATE OR REPLACE VIEW wallet_internal.holder_names AS
SELECT user_id AS holder_id, false AS is_agency, display_name, display_name <> '' AS is_current FROM wallet.roster
UNION ALL
SELECT CASE action WHEN 'set_agency_name' THEN subject::uuid END, true, details ->> 'name',
       action = 'set_agency_name' AND id = (
           SELECT max(newest.id) FROM wallet.operator_log newest
           WHERE newest.action = 'set_agency_name' AND left(newest.subject, 300) = l.subject)
FROM wallet.operator_log l;

-- The CASE keeps the planner from taking is_agency for a selective condition.
CREATE OR REPLACE VIEW wallet_internal.named_accounts AS
SELECT a.*, coalesce(a.holder_user_id, a.holder_company_id) AS holder_id, n.display_name
FROM wallet.wallet_accounts a LEFT JOIN wallet_internal.holder_names n
    ON n.holder_id = coalesce(a.holder_user_id, a.holder_company_id) AND n.is_current
   AND CASE WHEN n.is_agency = (a.holder_company_id IS NOT NULL) THEN true END IS NOT NULL;

-- reference is varchar for its own ilike operator: see postgrest.sql.
CREATE OR REPLACE VIEW wallet_api.platform_ledger AS
SELECT e.account_id, e.account_version, a.account_kind::text,
       t.seq, t.id AS transaction_id, t.operation_kind::text, e.direction::text,
       e.amount_value::wallet_api.amount AS amount, e.balance_after_value::wallet_api.amount AS balance_after,
       t.created_at, t.occurred_at, nullif(t.comment, '') AS comment,
       t.source_id, t.accrual_id, t.deal_id, t.payout_order_id, t.actor_user_id,
       a.holder_id, a.display_name, t.effective_adjustment_kind AS adjustment_kind,
       t.idempotency_key, t.dead_letter_id, t.reverses_id, t.approver_user_id,
       t.receipt_id, t.agency_id, nullif(t.message_id, '') AS message_id, t.reference::varchar,
       nullif(t.note, '') AS note, t.restated_kind, t.restated_id
FROM wallet.ledger_entries e
JOIN wallet_internal.typed_transactions t ON t.id = e.transaction_id
JOIN wallet_internal.named_accounts a ON a.id = e.account_id,
(SELECT (SELECT wallet_internal.get_scan_deadline()) AS deadline,
        'Filter by account_id, holder_id, agency_id, accrual_id, deal_id, payout_order_id, reference=ilike.PREFIX* or '
        'a range of created_at or occurred_at. With such a range, order by that time. '
        'For a name, use /rpc/search_ledger.' AS hint) scan
WHERE (SELECT true LIMIT wallet_internal.get_permitted_limit('wallet.accounts.view-all'))
  AND wallet_internal.check_scan_deadline(deadline, hint, t.id) IS NOT NULL
  AND wallet_internal.check_scan_deadline(deadline, hint, e.transaction_id) IS NOT NULL;

CALL wallet_internal.describe('wallet_api.platform_ledger',
    E'Every entry. Needs wallet.accounts.view-all.\n\n'
    'Page one account with account_id=eq.ID&order=account_version.desc&limit=20, then add account_version=lt.LAST.',
    'amount', 'Always above zero, as a string.',
    'balance_after', 'The balance after this entry, as a string.');
CALL wallet_internal.describe_like('wallet_api.platform_ledger', 'wallet.journal', 'wallet_api.my_wallet');

-- Not the view itself, whose functions would run with the rights of wallet_web.
CREATE OR REPLACE FUNCTION wallet_internal.list_summary_lines() RETURNS TABLE (line text, amount numeric, meaning text)
STABLE LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS 'TABLE wallet.platform_summary';

CREATE OR REPLACE VIEW wallet_api.platform_summary AS
SELECT line, amount::wallet_api.amount, meaning FROM wallet_internal.list_summary_lines()
WHERE (SELECT true LIMIT wallet_internal.get_permitted_limit('wallet.accounts.view-all'));

CALL wallet_internal.describe('wallet_api.platform_summary',
    'What the platform owes, has earned and has paid. Needs wallet.accounts.view-all.',
    'amount', 'Its value now, as a string.');
CALL wallet_internal.describe_like('wallet_api.platform_summary', 'wallet.platform_summary');

CREATE OR REPLACE VIEW wallet_api.platform_anomalies AS
SELECT id, kind, source_id, holder_id, wallet_internal.get_holder_name(holder_id) AS display_name,
       amount::wallet_api.amount, detail
FROM wallet.anomalies
WHERE (SELECT true LIMIT wallet_internal.get_permitted_limit('wallet.accounts.view-all'));

CALL wallet_internal.describe('wallet_api.platform_anomalies',
    E'What posted, but looks wrong. Needs wallet.accounts.view-all.\n\n'
    'Page with order=id&limit=20, then add id=gt.LAST.',
    'id', 'For /rpc/acknowledge_anomaly.');
CALL wallet_internal.describe_like('wallet_api.platform_anomalies', 'wallet.anomalies', 'wallet_api.my_wallet');
