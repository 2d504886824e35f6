-- What holders read: their balances, their entries and, for an agency, its agents.
--
-- Every list here starts from a function or from holder_history, which yield only the caller's rows and are always
-- estimated at one row. So no filter meets another holder's row, and no estimate hints at one.

CREATE OR REPLACE FUNCTION wallet_internal.holder_history_handler() RETURNS fdw_handler
LANGUAGE c AS 'MODULE_PATHNAME', 'holder_history_handler_wrapper';
DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_foreign_data_wrapper WHERE fdwname = 'wallet_holder_history') THEN
        CREATE FOREIGN DATA WRAPPER wallet_holder_history HANDLER wallet_internal.holder_history_handler;
        CREATE SERVER wallet_holder_history FOREIGN DATA WRAPPER wallet_holder_history;
    END IF;
END
$$;

-- The entries of the holder that a query names. It stores nothing: see src/store/holder_history.rs.
CREATE FOREIGN TABLE IF NOT EXISTS wallet_internal.holder_history (
    holder_user_id uuid,
    holder_company_id uuid,
    account_id uuid,
    account_kind text,
    account_version bigint,
    transaction_id uuid,
    created_at timestamptz,
    direction text,
    amount numeric,
    balance_after numeric,
    times_rise boolean
) SERVER wallet_holder_history;

CREATE OR REPLACE FUNCTION wallet_internal.list_caller_accounts()
RETURNS TABLE (account_id uuid, account_kind text, user_id uuid)
STABLE ROWS 1 LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    user_id := wallet_internal.require_permission('wallet.balance.view-own', 'sub');
    FOREACH account_kind IN ARRAY '{AgentCommission, ReferralCommission}'::text[] LOOP
        account_id := wallet.account_id(account_kind, user_id);
        RETURN NEXT;
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION wallet_internal.list_caller_agents()
RETURNS TABLE (user_id uuid, display_name text)
STABLE ROWS 1 LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    agency uuid := wallet_internal.require_permission('wallet.team.view', 'company_id');
BEGIN
    RETURN QUERY SELECT r.user_id, nullif(r.display_name, '') FROM wallet.roster r WHERE r.company_id = agency;
END
$$;

-- Only a producer's reason for a share adjustment. An operator's reason is never shown to a holder or an agency.
CREATE OR REPLACE FUNCTION wallet_internal.get_holder_comment(comment text, adjustment_kind text, actor_user_id uuid)
RETURNS text IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN adjustment_kind = 'Distribution' AND actor_user_id IS NULL THEN nullif(comment, '') END;

CREATE OR REPLACE VIEW wallet_internal.holder_transactions AS
SELECT id, operation_kind::text, occurred_at, accrual_id, deal_id, payout_order_id, agency_id, agent_user_id,
       effective_adjustment_kind AS adjustment_kind, note, reference, restated_kind,
       wallet_internal.get_holder_comment(comment, effective_adjustment_kind, actor_user_id) AS comment
FROM wallet_internal.typed_transactions;

CREATE OR REPLACE VIEW wallet_api.my_wallet AS
SELECT mine.account_id, mine.account_kind, coalesce(a.balance_value, 0.00)::wallet_api.amount AS balance,
       coalesce(a.version, 0) AS account_version, a.updated_at,
       wallet_internal.get_holder_name(mine.user_id) AS display_name
FROM wallet_internal.list_caller_accounts() mine
LEFT JOIN LATERAL (SELECT * FROM wallet.wallet_accounts WHERE id = mine.account_id OFFSET 0) a ON true;

CALL wallet_internal.describe('wallet_api.my_wallet', 'The caller''s two balances. Needs wallet.balance.view-own.',
    'account_id', 'The account. It has this id even before it is opened.',
    'account_kind', 'AgentCommission or ReferralCommission.',
    'balance', 'The current balance, as a string such as "630000.00". Filters and ordering treat it as a number.',
    'account_version', 'The version of the newest entry; 0 if there is none.',
    'updated_at', 'When the newest entry was recorded.',
    'display_name', 'The holder''s current name, if the wallet has one.');

-- The permission is checked before the scan, because pgrx would lose the status of an error raised inside it.
CREATE OR REPLACE VIEW wallet_api.my_transactions AS
SELECT h.account_id, h.account_version, h.account_kind, h.transaction_id, t.operation_kind, h.direction,
       h.amount::wallet_api.amount, h.balance_after::wallet_api.amount, h.created_at, t.occurred_at,
       t.comment, t.accrual_id, t.deal_id, t.payout_order_id, t.adjustment_kind,
       (SELECT wallet_internal.get_holder_name((wallet_api.caller()).user_id)) AS display_name,
       t.note, t.reference, t.restated_kind
FROM wallet_internal.holder_history h,
LATERAL (SELECT * FROM wallet_internal.holder_transactions WHERE id = h.transaction_id OFFSET 0) t
WHERE wallet_internal.require_permission('wallet.balance.view-own', 'sub') IS NOT NULL
  AND h.holder_user_id = (SELECT (wallet_api.caller()).user_id)
  AND h.times_rise = (SELECT isempty(misdated_seqs) FROM wallet.ledger_state);

CALL wallet_internal.describe('wallet_api.my_transactions',
    E'The entries on the caller''s accounts. Needs wallet.balance.view-own.\n\n'
    'Page with order=transaction_id.desc&limit=20, then add transaction_id=lt.LAST.',
    'account_id', 'One of the two in /my_wallet.',
    'transaction_id', 'The transaction. Ids sort in the order of recording.',
    'amount', 'Always above zero, as a string.',
    'comment', 'The producer''s reason for a share adjustment.',
    'note', 'What an operator wrote for the holder.',
    'balance_after', 'The balance after this entry, as a string.',
    'account_version', 'Its position in the account''s history: from 1, without gaps.');
CALL wallet_internal.describe_like('wallet_api.my_transactions', 'wallet_api.my_wallet', 'wallet.journal');

CREATE OR REPLACE VIEW wallet_api.agency_agent_balances AS
SELECT agent.user_id, agent.display_name, wallet.account_id('AgentCommission', agent.user_id) AS account_id,
       coalesce((SELECT a.balance_value FROM wallet.wallet_accounts a
                 WHERE a.id = wallet.account_id('AgentCommission', agent.user_id)), 0.00)::wallet_api.amount AS balance
FROM wallet_internal.list_caller_agents() agent;

CALL wallet_internal.describe('wallet_api.agency_agent_balances',
    E'The AgentCommission balances of the agency''s current agents. Needs wallet.team.view and a company.\n\n'
    'Page with order=user_id&limit=20, then add user_id=gt.LAST. Search with display_name=ilike.*PART*.',
    'user_id', 'The agent.',
    'display_name', 'The agent''s current name.');
CALL wallet_internal.describe_like('wallet_api.agency_agent_balances', 'wallet_api.my_wallet');

CREATE OR REPLACE VIEW wallet_api.agency_wallet AS
SELECT wallet.account_id('AgencyCommission', agency) AS account_id, 'AgencyCommission' AS account_kind,
       coalesce(a.balance_value, 0.00)::wallet_api.amount AS balance, coalesce(a.version, 0) AS account_version,
       a.updated_at, wallet_internal.get_holder_name(agency) AS display_name,
       (SELECT coalesce(sum(b.balance::numeric), 0.00) FROM wallet_api.agency_agent_balances b)::wallet_api.amount
           AS team_balance
FROM wallet_internal.require_permission('wallet.team.view', 'company_id') agency
LEFT JOIN LATERAL (
    SELECT * FROM wallet.wallet_accounts WHERE id = wallet.account_id('AgencyCommission', agency) OFFSET 0) a ON true;

CALL wallet_internal.describe('wallet_api.agency_wallet',
    'The account of the caller''s agency. Needs wallet.team.view and a company.',
    'account_kind', 'Always AgencyCommission.',
    'team_balance', 'The sum of /agency_agent_balances.');
CALL wallet_internal.describe_like('wallet_api.agency_wallet', 'wallet_api.my_wallet');

CREATE OR REPLACE VIEW wallet_api.agency_transactions AS
SELECT h.account_id, h.account_version, h.account_kind, h.transaction_id, t.operation_kind, h.direction,
       h.amount::wallet_api.amount, h.balance_after::wallet_api.amount, h.created_at, t.occurred_at,
       t.comment, t.accrual_id, t.deal_id, t.payout_order_id, t.adjustment_kind,
       (SELECT wallet_internal.get_holder_name((wallet_api.caller()).company_id)) AS display_name, own.agent_user_id,
       (SELECT nullif(r.display_name, '') FROM wallet.roster r WHERE r.user_id = own.agent_user_id) AS agent_name,
       t.note, t.reference, t.restated_kind
FROM wallet_internal.holder_history h,
LATERAL (SELECT * FROM wallet_internal.holder_transactions WHERE id = h.transaction_id OFFSET 0) t,
-- A restatement that moves an accrual to another agency names that agency's agent.
LATERAL (SELECT CASE t.agency_id WHEN h.holder_company_id THEN t.agent_user_id END AS agent_user_id) own
WHERE wallet_internal.require_permission('wallet.team.view', 'company_id') IS NOT NULL
  AND h.holder_company_id = (SELECT (wallet_api.caller()).company_id)
  AND h.times_rise = (SELECT isempty(misdated_seqs) FROM wallet.ledger_state);

CALL wallet_internal.describe('wallet_api.agency_transactions',
    E'The entries on the agency''s own account. Needs wallet.team.view and a company.\n\n'
    'Page with order=transaction_id.desc&limit=20, then add transaction_id=lt.LAST.',
    'account_id', 'The one in /agency_wallet.',
    'account_kind', 'Always AgencyCommission.',
    'agent_user_id', 'The agent, on a commission or its adjustment.',
    'agent_name', 'That agent''s current name.');
CALL wallet_internal.describe_like('wallet_api.agency_transactions', 'wallet_api.my_transactions');
