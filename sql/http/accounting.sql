-- The accountants' lists, and the close.

CREATE OR REPLACE FUNCTION wallet_api.trial_balance(
    period text DEFAULT '', date_from text DEFAULT '', date_to text DEFAULT '',
    time_zone text DEFAULT 'Europe/Moscow', basis text DEFAULT 'booked')
RETURNS TABLE (account_id uuid, account_kind text, holder_id uuid, holder_name text, opening wallet_api.amount,
               debit wallet_api.amount, credit wallet_api.amount, closing wallet_api.amount)
STABLE LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wallet_internal.require_permission('wallet.accounts.view-all');
    RETURN QUERY
        SELECT b.account_id, b.account_kind, b.holder_id, wallet_internal.get_holder_name(b.holder_id),
               b.opening::wallet_api.amount, b.debit::wallet_api.amount, b.credit::wallet_api.amount,
               b.closing::wallet_api.amount
        FROM wallet_internal.parse_period_arguments(period, date_from, date_to, time_zone) days,
             wallet.trial_balance(days.starts, days.ends, basis) b;
END
$$;
COMMENT ON FUNCTION wallet_api.trial_balance IS
'The trial balance, as rows. Needs wallet.accounts.view-all.

It takes the period and basis of trial_balance_xlsx. Page with order=account_id&limit=20, then add account_id=gt.LAST.';

-- The end of a period, or a moment. Null if neither is given.
CREATE OR REPLACE FUNCTION wallet_internal.parse_end_arguments(
    period text, time_zone text, moment timestamptz, moment_name text)
RETURNS timestamptz STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF period <> '' AND moment IS NOT NULL THEN
        PERFORM wallet_internal.raise_invalid(format('give period or %s, not both', moment_name));
    END IF;
    RETURN coalesce(moment, (wallet.period(nullif(period, ''), coalesce(time_zone, ''))).ends);
END
$$;

-- With page_size, the page. Otherwise the chunk after skipped_count rows, whose last row has the next_skipped_count
-- unless it ends the list. No answer is longer than the third chunk, so only a sort or a filter needs the fourth.
CREATE OR REPLACE FUNCTION wallet_internal.list_ageing_chunk(
    period text, time_zone text, moment timestamptz, holder uuid, page_size integer, page integer, skipped_count bigint)
RETURNS TABLE (account_id uuid, account_kind text, holder_id uuid, holder_name text, accrual_id uuid, deal_id uuid,
               since timestamptz, age_days integer, owed numeric, row_number bigint, next_skipped_count bigint)
STABLE ROWS 1 LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    row_limit bigint := coalesce(page::bigint * page_size,
                                 CASE skipped_count WHEN 0 THEN 32 WHEN 32 THEN 1000 WHEN 1000 THEN 10001 END);
BEGIN
    PERFORM wallet_internal.require_permission('wallet.accounts.view-all');
    IF (page >= 1 AND coalesce(page_size >= 1, page = 1) AND coalesce(page_size, 1) <= 10000) IS NOT TRUE THEN
        PERFORM wallet_internal.raise_invalid('page_size must be from 1 to 10000, and page from 1, with a page_size');
    END IF;
    RETURN QUERY
        SELECT a.*, CASE WHEN page_size IS NULL AND a.ordinality = row_limit THEN row_limit END
        FROM wallet_internal.list_ageing_rows(wallet_internal.parse_end_arguments(period, time_zone, moment, 'moment'),
                                              holder, row_limit) WITH ORDINALITY a
        OFFSET coalesce(row_limit - page_size, skipped_count);
END
$$;

-- The planner inlines it, so a caller's LIMIT stops the recursion.
CREATE OR REPLACE FUNCTION wallet_api.ageing(
    period text DEFAULT '', time_zone text DEFAULT 'Europe/Moscow',
    moment timestamptz DEFAULT coalesce(NULL::timestamptz), holder uuid DEFAULT coalesce(NULL::uuid),
    page_size integer DEFAULT coalesce(NULL::integer), page integer DEFAULT 1)
RETURNS TABLE (account_id uuid, account_kind text, holder_id uuid, holder_name text, accrual_id uuid, deal_id uuid,
               since timestamptz, age_days integer, owed wallet_api.amount)
STABLE BEGIN ATOMIC
    WITH RECURSIVE line AS (
        SELECT * FROM wallet_internal.list_ageing_chunk(period, time_zone, moment, holder, page_size, page, 0)
        UNION ALL
        SELECT chunk.* FROM line, wallet_internal.list_ageing_chunk(
            period, time_zone, moment, holder, page_size, page, line.next_skipped_count) chunk
        WHERE line.next_skipped_count IS NOT NULL)
    SELECT account_id, account_kind, holder_id, holder_name, accrual_id, deal_id, since, age_days,
           owed::wallet_api.amount
    FROM line;
END;
COMMENT ON FUNCTION wallet_api.ageing IS
'What is owed per holder and accrual, with its age. Needs wallet.accounts.view-all.

It is as of the end of period (2026-03), or moment, or now. With holder, it reads only that holder''s accounts.
Rows come by account, newest first. Page with page_size=20&page=1, or with limit and offset: order reads every row.';

CREATE OR REPLACE VIEW wallet_internal.period_rows AS
SELECT starts, until, closed_at, closed_by, actor_user_id, nullif(reason, '') AS reason, seq,
       encode(hash, 'hex') AS hash, open_letters,
       debit::wallet_api.amount, credit::wallet_api.amount, owed::wallet_api.amount,
       dismissed_credits::wallet_api.amount, dismissed_debits::wallet_api.amount
FROM wallet.closed_periods;

CREATE OR REPLACE VIEW wallet_api.platform_periods AS
SELECT * FROM wallet_internal.period_rows
WHERE (SELECT true LIMIT wallet_internal.get_permitted_limit('wallet.accounts.view-all'));

CALL wallet_internal.describe('wallet_api.platform_periods', 'The closed periods. Needs wallet.accounts.view-all.',
    'hash', 'The hash of the transaction at seq, in hex.');
CALL wallet_internal.describe_like('wallet_api.platform_periods', 'wallet.closed_periods');

-- It verifies the whole ledger. From 12.2 on, PostgREST applies a function's timeout in place of its login's.
CREATE OR REPLACE FUNCTION wallet_api.close_period(
    period text DEFAULT '', time_zone text DEFAULT 'Europe/Moscow',
    until timestamptz DEFAULT coalesce(NULL::timestamptz), despite_letters boolean DEFAULT false,
    reason text DEFAULT '')
RETURNS SETOF wallet_api.platform_periods LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET statement_timeout = '10min' AS $$
#variable_conflict use_variable
DECLARE
    actor uuid := wallet_internal.require_permission('wallet.operations.manage', 'sub');
    period_end timestamptz := wallet_internal.parse_end_arguments(period, time_zone, until, 'until');
BEGIN
    IF period_end IS NULL THEN
        PERFORM wallet_internal.raise_invalid('give period, such as 2026-03, or until');
    END IF;
    PERFORM wallet.close_period(period_end, despite_letters, nullif(reason, ''), actor);
    RETURN QUERY SELECT * FROM wallet_internal.period_rows p WHERE p.until = period_end;
END
$$;
COMMENT ON FUNCTION wallet_api.close_period IS
'Closes all booked time up to the end of period (2026-03), or before until, for good. Needs wallet.operations.manage.

It returns its row of /platform_periods. Open dead letters from that time stop it, unless despite_letters is true.';
