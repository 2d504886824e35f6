-- The whole platform on one screen.

-- Not a view: its cost would count in the summary's even where it does not run, and have the whole query compiled.
CREATE OR REPLACE FUNCTION wallet_internal.sum_settlement_entries()
RETURNS TABLE (commissions numeric, adjustments numeric, referrals numeric, corrections numeric, payouts numeric,
               openings numeric)
STABLE ROWS 1 LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(sum(change) FILTER (WHERE operation_kind = 'CommissionCredit'), 0.00),
           coalesce(sum(change) FILTER (WHERE operation_kind = 'Adjustment'), 0.00),
           coalesce(sum(change) FILTER (WHERE operation_kind = 'ReferralCredit'), 0.00),
           coalesce(sum(change) FILTER (WHERE operation_kind = 'Correction'), 0.00),
           coalesce(sum(change) FILTER (WHERE operation_kind = 'PayoutDebit'), 0.00),
           coalesce(sum(change) FILTER (WHERE operation_kind = 'OpeningBalance'), 0.00)
    FROM (SELECT change, CASE restated_kind WHEN 'Commission' THEN 'CommissionCredit' WHEN 'Payout' THEN 'PayoutDebit'
                                            WHEN 'Referral' THEN 'ReferralCredit' ELSE operation_kind END
          FROM wallet.journal WHERE account_id = wallet.account_id('PlatformSettlement')) entry (change, operation_kind)
$$;

-- How each open or dismissed dead letter would change what is owed, per business key. A key posts once, so of several
-- dead letters with one key only one counts: an open one before a dismissed one, and then the newest.
CREATE OR REPLACE VIEW wallet_internal.unposted_changes AS
SELECT dead_letter_id, state, change FROM (
    SELECT dead_letter_id, state, sum(change) AS change, key_source_id IS NULL OR row_number() OVER (
               PARTITION BY operation_kind, key_source_id ORDER BY state = 'dismissed', dead_letter_id DESC) = 1
           AS is_counted
    FROM wallet.dead_letter_changes WHERE NOT posted
    GROUP BY dead_letter_id, state, operation_kind, key_source_id) changes
WHERE is_counted;

CREATE OR REPLACE VIEW wallet.platform_summary AS
WITH held AS (
    SELECT coalesce(sum(balance_value) FILTER (WHERE account_kind = 'AgentCommission'), 0.00) AS agents,
           coalesce(sum(balance_value) FILTER (WHERE account_kind = 'ReferralCommission'), 0.00) AS partners,
           coalesce(sum(balance_value) FILTER (WHERE account_kind = 'AgencyCommission'), 0.00) AS agencies,
           coalesce(sum(balance_value) FILTER (WHERE account_kind = 'PlatformRevenue'), 0.00) AS revenue,
           coalesce(sum(balance_value) FILTER (WHERE account_kind = 'PlatformSettlement'), 0.00) AS settlement
    FROM wallet.wallet_accounts
), moved AS (
    SELECT -commissions AS commissions, -referrals - corrections AS referrals, -adjustments AS manual,
           payouts AS paid, -openings AS openings
    FROM (SELECT * FROM wallet_internal.sum_settlement_entries()
          WHERE (SELECT commission_credits_settled IS NULL FROM wallet.ledger_state)
          UNION ALL
          SELECT commission_credits_settled, adjustments_settled, referral_credits_settled, corrections_settled,
                 payout_debits_settled, opening_balances_settled
          FROM wallet.ledger_state WHERE commission_credits_settled IS NOT NULL) settled
), unposted AS (
    SELECT coalesce(sum(change) FILTER (WHERE state <> 'dismissed'), 0.00) AS owed,
           coalesce(sum(change) FILTER (WHERE state = 'dismissed' AND change > 0), 0.00) AS dismissed_credits,
           coalesce(sum(-change) FILTER (WHERE state = 'dismissed' AND change < 0), 0.00) AS dismissed_debits
    FROM wallet_internal.unposted_changes
)
SELECT line.* FROM held, moved, unposted, LATERAL (VALUES
    ('owed_to_agents', agents, 'balances of AgentCommission accounts'),
    ('owed_to_partners', partners, 'balances of ReferralCommission accounts'),
    ('owed_to_agencies', agencies, 'balances of AgencyCommission accounts'),
    ('revenue_gross', revenue, 'the platform''s shares of commissions'),
    ('revenue_net', revenue - referrals, 'revenue_gross less referrals'),
    ('opening_balances', openings, 'carried in by an import'),
    ('commissions', commissions, 'all commissions received'),
    ('referrals', referrals, 'referrals approved, less those cancelled'),
    ('manual_adjustments', manual, 'manual credits to holders, less manual debits'),
    ('paid_out', paid, 'all payouts'),
    ('settlement', settlement, 'the balance of PlatformSettlement'),
    ('balances_check', agents + partners + agencies + revenue + settlement,
        'owed + revenue_gross + settlement: must be zero'),
    ('flows_check', openings + commissions + referrals + manual - paid + settlement,
        'opening_balances + commissions + referrals + manual_adjustments - paid_out + settlement: must be zero'),
    ('in_open_dead_letters', owed, 'how what is owed would change if the open dead letters posted'),
    ('dismissed_credits', dismissed_credits, 'what dismissed dead letters would have added to holders'),
    ('dismissed_debits', dismissed_debits, 'what dismissed dead letters, such as payouts, would have taken from them')
) line (line, amount, meaning)
WHERE line.line NOT IN ('opening_balances', 'dismissed_credits', 'dismissed_debits') OR line.amount <> 0;

CALL wallet_internal.describe('wallet.platform_summary',
    'What the platform owes, has earned and has paid, and that it all adds up.',
    'line', 'The name of the figure.',
    'amount', 'Its value now.',
    'meaning', 'How it is made up.');
