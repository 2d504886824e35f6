-- What operators did, and what could not post, in proportion to the length of the history.

CREATE FUNCTION format_money(amount numeric) RETURNS json
RETURN json_build_object('Value', amount, 'CurrencyId', 643);

CREATE FUNCTION format_credit(accrual uuid, agency uuid, agent uuid, total numeric) RETURNS text
RETURN json_build_object(
    'Id', accrual, 'TenantId', agency, 'CommissionAmount', format_money(total), 'Distributions', json_build_array(
        json_build_object('RecipientType', 'Platform', 'Amount', format_money(1)),
        json_build_object('RecipientType', 'Agency', 'Amount', format_money(2)),
        json_build_object('RecipientType', 'Agent', 'RecipientUserId', agent, 'Amount', format_money(4))));

CREATE FUNCTION format_payout(key text, agent uuid, accrual uuid, amount numeric, other_agent uuid) RETURNS text
RETURN json_build_object(
    'PayoutOrderId', md5(key)::uuid, 'Kind', 'AgentCommission', 'ToStatus', 'Paid', 'Items', json_build_array(
        json_build_object('ItemId', md5(key || 1)::uuid, 'RecipientUserId', agent, 'AccrualId', accrual,
                          'Amount', format_money(amount)),
        json_build_object('ItemId', md5(key || 2)::uuid, 'RecipientUserId', other_agent,
                          'Amount', format_money(0.01))));

CREATE FUNCTION format_adjustment(key text, agent uuid, amount numeric) RETURNS jsonb
RETURN jsonb_build_object(
    'IdempotencyKey', key, 'AccountKind', 'ReferralCommission', 'HolderId', agent, 'Reason', 'Bonus',
    'Amount', format_money(amount), 'ActorUserId', md5('author')::uuid);

CREATE FUNCTION format_shares(agency uuid, agent uuid, amount numeric) RETURNS jsonb
RETURN jsonb_build_array(jsonb_build_object('recipient_type', 'Agency', 'recipient_id', agency, 'amount', '2.00'),
                         jsonb_build_object('recipient_type', 'Agent', 'recipient_id', agent, 'amount', amount::text));

-- Twenty a month of the busy agent's accruals that have nothing but their credit.
CREATE TABLE busy_accruals AS
SELECT * FROM (
    SELECT t.accrual_id, t.agency_id, t.agent_user_id, row_number() OVER (ORDER BY t.accrual_id) AS number
    FROM wallet.ledger_transactions t
    WHERE t.agent_user_id = (SELECT mode() WITHIN GROUP (ORDER BY agent_user_id) FROM wallet.ledger_transactions)
      AND NOT EXISTS (SELECT FROM wallet.ledger_transactions o WHERE o.accrual_id = t.accrual_id AND o.id <> t.id)
      AND EXISTS (SELECT FROM wallet.ledger_entries e WHERE e.transaction_id = t.id AND e.amount_value = 3)) accrual
WHERE number <= 20 * <month_count>;

SELECT count(wallet.set_agency_name(holder_company_id, 'Агентство ' || left(holder_company_id::text, 8)))
FROM wallet.wallet_accounts WHERE holder_company_id IS NOT NULL;

SELECT count(wallet.post_manual_adjustment(format_adjustment('bonus ' || number, agent_user_id, 1)))
FROM busy_accruals WHERE number % 2 = 0;

SET SESSION AUTHORIZATION wallet_operator;
SELECT wallet.post_manual_adjustment(format_adjustment('pending ' || number, md5('partner')::uuid, 200000))
FROM generate_series(1, <month_count>) number;
RESET SESSION AUTHORIZATION;

-- Twenty restatements come before the closes, however long the history. The others are of closed time.
SELECT count(wallet.restate_source('Commission', accrual_id, format_shares(agency_id, agent_user_id, 5), 'Wrong split',
                                   md5('author')::uuid))
FROM busy_accruals WHERE number % 4 = 0 AND number <= 80;

SELECT count(*) FROM generate_series(<close_count>, 1, -1) months_ago,
     wallet.close_period((wallet.period(month_ago(months_ago))).ends);

SELECT count(wallet.restate_source('Commission', accrual_id, format_shares(agency_id, agent_user_id, 5), 'Wrong split',
                                   md5('author')::uuid))
FROM busy_accruals WHERE number % 4 = 1 OR number % 4 = 0 AND number > 80;

-- An overpaid accrual, a conflict, a payout order that waits for funds, and a credit whose shares do not add up.
INSERT INTO wallet.inbox (topic, payload)
SELECT 'pin.rewards.' || topic, payload FROM busy_accruals, LATERAL (VALUES
    (number % 20 = 2, 'payout-order-status-changed.v1',
     format_payout('overpaid ' || number, agent_user_id, accrual_id, 4, agent_user_id)),
    (number % 20 = 3, 'commission-money-received.v1', format_credit(accrual_id, agency_id, agent_user_id, 7)),
    (true, 'payout-order-status-changed.v1',
     format_payout('waiting ' || number, agent_user_id, NULL, 0.01, md5('user ' || number)::uuid)),
    (true, 'commission-money-received.v1', format_credit(md5('bad ' || number)::uuid, agency_id, agent_user_id, 8))
) event (is_sent, topic, payload)
WHERE is_sent;

SELECT wallet.dismiss_dead_letters(array_agg(id), 'Never paid') FROM (
    SELECT id, row_number() OVER (ORDER BY id) AS number FROM wallet.dead_letters WHERE state = 'waiting') waiting
WHERE number % 2 = 0;
