-- Holders' totals by month. Each month is summed by a call of its own, newest first, so a filter on month or a page
-- in that order spares the others.

-- By booked time in Moscow, as a statement's days are by default. ROWS is well above any page, so that the planner
-- sorts by a second column within each month, and stops when the page is full.
CREATE OR REPLACE FUNCTION wallet_internal.list_ledger_months()
RETURNS TABLE (month text, starts timestamptz, ends timestamptz)
STABLE ROWS 1000 LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET TimeZone = 'Europe/Moscow' AS $$
DECLARE
    misdated int8multirange := (SELECT s.misdated_seqs FROM wallet.ledger_state s);
    earliest timestamptz := (SELECT least(min(t.occurred_at), min(t.created_at)) FROM wallet.ledger_transactions t);
    latest timestamptz := greatest(
        (SELECT max(t.created_at) FROM wallet.ledger_transactions t WHERE NOT t.seq <@ misdated),
        (SELECT max(c.until) FROM wallet_internal.closes c));
BEGIN
    RETURN QUERY
        SELECT to_char(first_day, 'YYYY-MM'), first_day, first_day + interval '1 month'
        FROM generate_series(date_trunc('month', earliest), latest, interval '1 month') first_day;
END
$$;

-- No row if the account has no entry in the period. A restatement counts as its source.
CREATE OR REPLACE FUNCTION wallet_internal.sum_account_earnings(account uuid, starts timestamptz, ends timestamptz)
RETURNS TABLE (earned numeric, adjusted numeric, paid numeric, brought_in numeric)
STABLE ROWS 1 LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    versions int8multirange;
BEGIN
    IF NOT EXISTS (SELECT FROM wallet.wallet_accounts a WHERE a.id = account) THEN
        RETURN;
    END IF;
    versions := (wallet_internal.find_account_period(account, starts, ends, 'booked')).versions;
    RETURN QUERY
        SELECT coalesce(sum(change) FILTER (
                   WHERE kind IN ('CommissionCredit', 'ReferralCredit', 'Commission', 'Referral')), 0.00),
               coalesce(sum(change) FILTER (WHERE kind IN ('Adjustment', 'Correction')), 0.00),
               coalesce(sum(-change) FILTER (WHERE kind IN ('PayoutDebit', 'Payout')), 0.00),
               coalesce(sum(change) FILTER (WHERE kind = 'OpeningBalance'), 0.00)
        FROM unnest(versions) span, LATERAL (
            SELECT e.change, (SELECT coalesce(t.restated_kind, t.operation_kind) FROM wallet.ledger_transactions t
                              WHERE t.id = e.transaction_id) AS kind
            FROM wallet_internal.signed_entries e
            WHERE e.account_id = account AND e.account_version >= lower(span) AND e.account_version < upper(span)
            OFFSET 0) entry
        HAVING count(*) > 0;
END
$$;

CREATE OR REPLACE VIEW wallet_api.my_earnings AS
SELECT total.account_id, total.account_kind, m.month, total.earned::wallet_api.amount,
       total.adjusted::wallet_api.amount, total.paid::wallet_api.amount, total.brought_in::wallet_api.amount
FROM (SELECT * FROM wallet_internal.list_ledger_months() ORDER BY month DESC) m, LATERAL (
    SELECT * FROM wallet_internal.list_caller_accounts() mine,
                  wallet_internal.sum_account_earnings(account_id, m.starts, m.ends)
    OFFSET 0) total
WHERE wallet_internal.require_permission('wallet.balance.view-own', 'sub') IS NOT NULL;

CALL wallet_internal.describe('wallet_api.my_earnings',
    E'The caller''s totals, per account and month with an entry. Needs wallet.balance.view-own.\n\n'
    'In a month the balance changes by earned + adjusted + brought_in - paid. Page with order=month.desc.',
    'month', 'Such as 2026-03, by booked time in Moscow.',
    'earned', 'Commissions or referrals credited, with their restatements.',
    'adjusted', 'Adjustments and cancelled referrals, with their sign.',
    'paid', 'Payouts, with their restatements.',
    'brought_in', 'An opening balance that an import gave without its history.');
CALL wallet_internal.describe_like('wallet_api.my_earnings', 'wallet_api.my_transactions');

-- It reads the agency's transactions, not its account: an accrual that gives the agency nothing is not there.
CREATE OR REPLACE FUNCTION wallet_internal.sum_agency_earnings(starts timestamptz, ends timestamptz)
RETURNS TABLE (user_id uuid, earned numeric, adjusted numeric, agency_earned numeric, agency_adjusted numeric)
STABLE ROWS 1 LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    agency uuid := wallet_internal.require_permission('wallet.team.view', 'company_id');
    agency_account uuid := wallet.account_id('AgencyCommission', agency);
    period record := wallet_internal.resolve_period(starts, ends, 'booked');
    added_ids uuid[];
    removed_ids uuid[];
BEGIN
    SELECT coalesce(array_agg(transaction_id) FILTER (WHERE at_end > at_start), '{}'),
           coalesce(array_agg(transaction_id) FILTER (WHERE at_end < at_start), '{}')
    INTO added_ids, removed_ids FROM wallet_internal.list_period_shifts(starts, ends, period.first_id, period.end_id);
    RETURN QUERY
        WITH booked AS NOT MATERIALIZED (
            SELECT * FROM wallet_internal.source_transactions
            WHERE (id >= period.first_id AND id < period.end_id AND id <> ALL (removed_ids)) OR id = ANY (added_ids)
        ), share AS (
            SELECT t.agent_user_id, t.operation_kind = 'Adjustment' AS is_adjustment, e.account_id, e.change
            FROM booked t,
                 LATERAL (SELECT * FROM wallet_internal.signed_entries WHERE transaction_id = t.id OFFSET 0) e
            WHERE t.agency_id = agency AND t.kind = 'Commission' AND t.restated_id IS NULL
            UNION ALL
            -- A restatement may change the parties: it takes the shares from those before it, and gives the new shares
            -- to those after it.
            SELECT side.agent_user_id, false, e.account_id, side.sign * e.change
            FROM booked t, LATERAL (
                SELECT t.agency_id, t.agent_user_id, t.seq, 1
                UNION ALL
                (SELECT agency_id, agent_user_id, seq, -1
                 FROM (SELECT * FROM wallet_internal.source_transactions WHERE accrual_id = t.restated_id OFFSET 0) p
                 WHERE kind = 'Commission' AND seq < t.seq ORDER BY seq DESC LIMIT 1)
            ) side (agency_id, agent_user_id, seq, sign),
            LATERAL (SELECT * FROM wallet_internal.accrual_entries WHERE accrual_id = t.restated_id OFFSET 0) e
            WHERE t.restated_id IS NOT NULL AND t.kind = 'Commission' AND side.agency_id = agency
              AND e.kind = 'Commission' AND e.seq <= side.seq
        )
        SELECT agent_user_id,
               coalesce(sum(change) FILTER (WHERE account_id <> agency_account AND NOT is_adjustment), 0.00),
               coalesce(sum(change) FILTER (WHERE account_id <> agency_account AND is_adjustment), 0.00),
               coalesce(sum(change) FILTER (WHERE account_id = agency_account AND NOT is_adjustment), 0.00),
               coalesce(sum(change) FILTER (WHERE account_id = agency_account AND is_adjustment), 0.00)
        FROM share
        WHERE agent_user_id IS NOT NULL
          AND account_id IN (agency_account, wallet.account_id('AgentCommission', agent_user_id))
        GROUP BY agent_user_id;
END
$$;

CREATE OR REPLACE VIEW wallet_api.agency_earnings AS
SELECT total.user_id,
       (SELECT nullif(r.display_name, '') FROM wallet.roster r WHERE r.user_id = total.user_id) AS display_name,
       m.month, total.earned::wallet_api.amount, total.adjusted::wallet_api.amount,
       total.agency_earned::wallet_api.amount, total.agency_adjusted::wallet_api.amount
FROM (SELECT * FROM wallet_internal.list_ledger_months() ORDER BY month DESC) m,
     wallet_internal.sum_agency_earnings(m.starts, m.ends) total
WHERE wallet_internal.require_permission('wallet.team.view', 'company_id') IS NOT NULL;

CALL wallet_internal.describe('wallet_api.agency_earnings',
    E'Totals of the agency''s own accruals, per agent and month. Needs wallet.team.view and a company.\n\n'
    'Agents who have left are in it, and what an agent earned elsewhere is not. '
    'Page with order=month.desc.',
    'user_id', 'The agent.',
    'display_name', 'The agent''s current name.',
    'earned', 'The agent''s shares of commissions, as credited or restated.',
    'adjusted', 'Later changes of those shares, with their sign.',
    'agency_earned', 'The agency''s shares of the same commissions.',
    'agency_adjusted', 'Later changes of the agency''s shares, with their sign.');
CALL wallet_internal.describe_like('wallet_api.agency_earnings', 'wallet_api.my_earnings');
