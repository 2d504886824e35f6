-- What posted, but looks wrong.

-- With the accrual that each names.
CREATE OR REPLACE VIEW wallet_internal.write_offs AS
SELECT w.id, w.seq, wallet_internal.find_write_off_accrual(w.id) AS accrual_id,
       (SELECT r.id FROM wallet.ledger_transactions r
        WHERE r.dead_letter_id = w.dead_letter_id AND r.reverses_id = w.id LIMIT 1) AS reversal_id
FROM wallet.ledger_transactions w WHERE w.dead_letter_id IS NOT NULL AND w.adjustment_kind = 'WriteOff';

-- The accruals whose anomalies may have changed after after_id, of those that can have any: one that a payout names,
-- or one that shares its deal and receipt with another.
CREATE OR REPLACE FUNCTION wallet_internal.list_anomaly_candidates(after_id uuid) RETURNS uuid[]
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off SET random_page_cost = 1.1 SET work_mem = '64MB' AS $$
BEGIN
    RETURN ARRAY(
        SELECT accrual_id FROM wallet.ledger_transactions
        WHERE (operation_kind = 'PayoutDebit' OR restated_kind = 'Payout')
          AND accrual_id IN (SELECT accrual_id FROM wallet.ledger_transactions WHERE id > after_id)
        UNION
        SELECT unnest(array_agg(accrual_id)) FROM wallet.ledger_transactions
        WHERE (deal_id, receipt_id) IN (SELECT deal_id, receipt_id FROM wallet.ledger_transactions WHERE id > after_id)
          AND deal_id IS NOT NULL AND receipt_id IS NOT NULL
        GROUP BY deal_id, receipt_id HAVING min(accrual_id::text) <> max(accrual_id::text)
        UNION
        SELECT wallet_internal.find_write_off_accrual(coalesce(reverses_id, id)) FROM wallet.ledger_transactions
        WHERE id > after_id AND dead_letter_id IS NOT NULL
        EXCEPT SELECT NULL);
END
$$;

-- An id is a hash of the anomaly's content. So it survives a restore, and an acknowledged anomaly returns if it grows.
CREATE OR REPLACE FUNCTION wallet_internal.detect_anomalies(accrual_ids uuid[])
RETURNS TABLE (id uuid, kind text, source_id uuid, holder_id uuid, amount numeric, detail text)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off SET work_mem = '64MB' AS $$
#variable_conflict use_column
BEGIN
    IF accrual_ids = '{}' THEN
        RETURN;
    END IF;
    RETURN QUERY
        WITH receipt AS (
            SELECT DISTINCT t.deal_id, t.receipt_id FROM unnest(accrual_ids) given (id),
                 LATERAL (SELECT * FROM wallet.ledger_transactions WHERE source_id = given.id OFFSET 0) t
            WHERE t.operation_kind = 'CommissionCredit' AND t.deal_id IS NOT NULL AND t.receipt_id IS NOT NULL
        ), credit AS (
            SELECT t.accrual_id, t.deal_id, t.receipt_id, t.occurred_at, t.seq FROM receipt r,
                 LATERAL (SELECT * FROM wallet.ledger_transactions WHERE deal_id = r.deal_id OFFSET 0) t
            WHERE t.receipt_id = r.receipt_id AND t.operation_kind = 'CommissionCredit'
        ), flow AS (
            SELECT e.accrual_id, e.account_id, e.kind, e.change, e.seq
            FROM (SELECT unnest(accrual_ids) UNION SELECT accrual_id FROM credit) given (id),
                 LATERAL (SELECT * FROM wallet_internal.accrual_entries WHERE accrual_id = given.id OFFSET 0) e
            WHERE e.kind IS NOT NULL
            UNION ALL
            SELECT accrual_id, account_id, kind, change, 0 FROM wallet_internal.list_legacy_shares()
            WHERE accrual_id = ANY (accrual_ids)
            UNION ALL
            SELECT w.accrual_id, e.account_id, 'WriteOff', e.change, w.seq FROM wallet_internal.write_offs w,
                 LATERAL (SELECT * FROM wallet_internal.signed_entries WHERE transaction_id = w.id OFFSET 0) e
            WHERE w.reversal_id IS NULL AND w.accrual_id = ANY (accrual_ids)
        ), share AS MATERIALIZED (
            SELECT accrual_id, account_id, bool_or(is_credited) AS is_credited,
                   coalesce(sum(change) FILTER (WHERE kind IN ('Commission', 'Referral')), 0.00) AS credited,
                   coalesce(sum(-change) FILTER (WHERE kind = 'Payout'), 0.00) AS paid,
                   coalesce(sum(change) FILTER (WHERE kind = 'WriteOff'), 0.00) AS written_off,
                   coalesce(sum(change) FILTER (WHERE kind IN ('Commission', 'Referral') AND seq > write_off_seq), 0.00)
                       AS credited_later
            FROM (SELECT *, bool_or(kind IN ('Commission', 'Referral') AND seq > 0 AND change > 0)
                                OVER (PARTITION BY accrual_id) AS is_credited,
                         min(seq) FILTER (WHERE kind = 'WriteOff') OVER (PARTITION BY accrual_id, account_id)
                             AS write_off_seq
                  FROM flow WHERE account_id <> wallet.account_id('PlatformSettlement')) flow
            GROUP BY 1, 2
        ), holder_share AS (
            SELECT s.*, (SELECT coalesce(a.holder_user_id, a.holder_company_id) FROM wallet.wallet_accounts a
                         WHERE a.id = s.account_id) AS holder_id
            FROM share s WHERE s.paid > s.credited OR s.written_off > 0
        ), repeated AS (
            SELECT c.accrual_id, p.agent_user_id, first_value(c.accrual_id) OVER (
                       PARTITION BY c.deal_id, c.receipt_id, p.agency_id, p.agent_user_id
                       ORDER BY c.occurred_at, c.seq) AS first_id
            FROM credit c, wallet_internal.get_accrual_parties(c.accrual_id) p
            WHERE (c.accrual_id IN (SELECT accrual_id FROM share WHERE credited <> 0)) IS TRUE
        ), anomaly (kind, source_id, holder_id, amount, detail, identity) AS (
            SELECT 'overpaid_accrual', accrual_id, holder_id, paid - credited,
                   'the payouts that name this accrual exceed the holder''s share of it',
                   concat_ws(' ', accrual_id, account_id, paid - credited)
            FROM holder_share WHERE is_credited AND paid > credited
            UNION ALL
            SELECT 'recovered_write_off', accrual_id, holder_id, recovered,
                   'a payout of this accrual was written off, and the accrual was credited later',
                   concat_ws(' ', accrual_id, account_id, recovered)
            FROM holder_share, LATERAL (
                SELECT least(written_off, credited_later, credited + written_off - paid) AS recovered) surplus
            WHERE recovered > 0
            UNION ALL
            SELECT 'repeated_receipt', r.accrual_id, r.agent_user_id, coalesce(s.credited, 0.00),
                   format('accrual %s has the same deal, receipt, agency and agent', r.first_id),
                   concat_ws(' ', least(r.accrual_id, r.first_id), greatest(r.accrual_id, r.first_id))
            FROM repeated r LEFT JOIN share s
                ON (s.accrual_id, s.account_id) = (r.accrual_id, wallet.account_id('AgentCommission', r.agent_user_id))
            WHERE r.accrual_id <> r.first_id AND (r.accrual_id IN (SELECT unnest(accrual_ids))) IS TRUE
        )
        SELECT encode(substr(sha256(convert_to(kind || ' ' || identity, 'UTF8')), 1, 16), 'hex')::uuid,
               kind, source_id, holder_id, amount, detail
        FROM anomaly;
END
$$;

CREATE OR REPLACE VIEW wallet_internal.stored_anomalies AS
SELECT a.* FROM wallet_internal.report_checkpoint c, jsonb_to_recordset(c.anomalies) a (
    id uuid, kind text, source_id uuid, holder_id uuid, amount numeric, detail text);

-- Those of the checkpoint, and those of the accruals that have changed since.
CREATE OR REPLACE FUNCTION wallet_internal.list_anomalies()
RETURNS TABLE (id uuid, kind text, source_id uuid, holder_id uuid, amount numeric, detail text)
STABLE ROWS 10 LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    changed_ids uuid[] := wallet_internal.list_anomaly_candidates(coalesce(
        (SELECT c.last_transaction_id FROM wallet_internal.report_checkpoint c),
        '00000000-0000-0000-0000-000000000000'));
BEGIN
    RETURN QUERY
        SELECT * FROM (
            SELECT * FROM wallet_internal.stored_anomalies s WHERE s.source_id NOT IN (SELECT unnest(changed_ids))
            UNION ALL
            SELECT * FROM wallet_internal.detect_anomalies(changed_ids)) a
        WHERE a.id::text NOT IN (SELECT l.subject FROM wallet.operator_log l WHERE l.action = 'acknowledge_anomaly');
END
$$;

CREATE OR REPLACE VIEW wallet.anomalies AS SELECT * FROM wallet_internal.list_anomalies();

CALL wallet_internal.describe('wallet.anomalies',
    'What posted, but looks wrong. A row ends when its cause is corrected, or by wallet.acknowledge_anomaly().',
    'id', 'For wallet.acknowledge_anomaly(). It is the same after a restore.',
    'kind', 'overpaid_accrual, repeated_receipt or recovered_write_off.',
    'source_id', 'The accrual. Of those that repeat a receipt, each but the first.',
    'holder_id', 'The holder who may have too much.',
    'amount', 'By how much: the excess of the payouts, the agent''s repeated share, or the recovered write-off.',
    'detail', 'What was found.');

CREATE OR REPLACE FUNCTION wallet.acknowledge_anomaly(id uuid, reason text, actor_user_id uuid DEFAULT NULL)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    anomaly jsonb;
BEGIN
    IF id IS NULL OR (reason ~ '\S') IS NOT TRUE THEN
        PERFORM wallet_internal.raise_invalid('acknowledge_anomaly needs an id and a reason that is not blank');
    END IF;
    -- The long read comes before the lock.
    SELECT jsonb_build_object('kind', a.kind, 'source_id', a.source_id, 'holder_id', a.holder_id) INTO anomaly
    FROM wallet.anomalies a WHERE a.id = acknowledge_anomaly.id;
    PERFORM wallet_internal.open_ledger();
    IF wallet_internal.get_setting('acknowledge_anomaly', id::text) IS NOT NULL THEN
        RETURN;
    ELSIF anomaly IS NULL THEN
        PERFORM wallet_internal.raise_error('WALLET_NOT_FOUND', format('there is no anomaly %s', id));
    END IF;
    PERFORM wallet_internal.log_action('acknowledge_anomaly', id::text, reason, actor_user_id, anomaly);
END
$$;
COMMENT ON FUNCTION wallet.acknowledge_anomaly IS
    'Ends an anomaly that needs no correction. It moves no money, and a repeated call changes nothing.';

-- Stable, so that all of it sees one snapshot.
CREATE OR REPLACE FUNCTION wallet_internal.compute_report_checkpoint()
RETURNS SETOF wallet_internal.report_checkpoints STABLE BEGIN ATOMIC
    SELECT t.id, (SELECT coalesce(jsonb_agg(a), '[]') FROM wallet.anomalies a),
           -- A short history is as quick to check again.
           ARRAY(SELECT a.id FROM wallet.wallet_accounts a
                 WHERE a.version > 32 AND coalesce(a.holder_user_id, a.holder_company_id) IS NOT NULL
                   AND NOT wallet_internal.has_spill(a.id))
    FROM wallet.ledger_transactions t WHERE t.seq = (SELECT s.last_seq FROM wallet.ledger_state s);
END;

-- For wallet.maintain(). Returns the number of anomalies.
CREATE OR REPLACE FUNCTION wallet_internal.update_report_checkpoint() RETURNS bigint
LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    WITH deleted AS (DELETE FROM wallet_internal.report_checkpoints),
         inserted AS (INSERT INTO wallet_internal.report_checkpoints
                      SELECT * FROM wallet_internal.compute_report_checkpoint() RETURNING anomalies)
    SELECT coalesce(sum(jsonb_array_length(anomalies)), 0) FROM inserted
$$;

-- It scans no journal: it checks the first 100 anomalies of the checkpoint again, and counts the rest as they are.
CREATE OR REPLACE FUNCTION wallet_internal.check_anomalies()
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql SET jit = off AS $$
    WITH stored AS (
        SELECT source_id, dense_rank() OVER (ORDER BY source_id) <= 100 AS is_checked
        FROM wallet_internal.stored_anomalies
        WHERE wallet_internal.get_setting('acknowledge_anomaly', id::text) IS NULL
    ), remaining AS (
        SELECT (SELECT count(*) FROM stored WHERE NOT is_checked) + count(*) AS total
        FROM wallet_internal.detect_anomalies(ARRAY(SELECT DISTINCT source_id FROM stored WHERE is_checked))
        WHERE wallet_internal.get_setting('acknowledge_anomaly', id::text) IS NULL
    )
    SELECT CASE WHEN total > 0 THEN 'warning' ELSE 'ok' END,
           format('%s left of those that wallet.maintain() last found', total),
           'See wallet.anomalies. Correct each with wallet.restate_source() or wallet.reverse_adjustment(), '
           'or end it with wallet.acknowledge_anomaly().'
    FROM remaining
$$;
