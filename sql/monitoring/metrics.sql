-- Prometheus metrics. None shows an amount or scans the journal.

-- A sample is its labels, if any, a space and its value. A null one is left out.
CREATE OR REPLACE FUNCTION wallet_internal.format_metric(name text, help text, VARIADIC samples text[]) RETURNS text
LANGUAGE sql AS $$
    SELECT format(E'# HELP wallet_%1$s %2$s\n# TYPE wallet_%1$s %3$s\n',
                  name, help, CASE WHEN name LIKE '%total' THEN 'counter' ELSE 'gauge' END)
        || coalesce(string_agg('wallet_' || name || sample || E'\n', ''), '')
    FROM unnest(samples) sample
$$;

CREATE OR REPLACE FUNCTION wallet_internal.format_topic_metrics() RETURNS text LANGUAGE sql AS $$
    WITH topics AS (
        SELECT '{topic="' || replace(regexp_replace(topic, '["\\]', '\\\&', 'g'), E'\n', '\n') || '"' AS label,
               sum(lag_records) AS lag_records, max(last_record_at) AS last_record_at,
               min(unread_since) FILTER (WHERE lag_records > 0) AS unread_since,
               ARRAY[sum(posted), sum(duplicate), sum(ignored), sum(waiting), sum(rejected), sum(staged)] AS counts
        FROM wallet.ingest_partitions GROUP BY topic ORDER BY topic)
    SELECT concat(
        wallet_internal.format_metric('topic_lag_records', 'Offsets that the broker has and the ledger has not read.',
            VARIADIC ARRAY(SELECT label || '} ' || lag_records FROM topics)),
        wallet_internal.format_metric('topic_lag_seconds', 'How long the oldest unread record has been unread.',
            VARIADIC ARRAY(SELECT label || '} '
                               || greatest(extract(epoch FROM wallet_internal.compute_age(unread_since)), 0)
                           FROM topics WHERE lag_records IS NOT NULL)),
        wallet_internal.format_metric('topic_last_record_timestamp_seconds', 'When the inbox last received a record.',
            VARIADIC ARRAY(SELECT label || '} ' || extract(epoch FROM last_record_at) FROM topics)),
        wallet_internal.format_metric('topic_records_total', 'Records that the inbox received, by their first outcome.',
            VARIADIC ARRAY(SELECT format('%s,outcome="%s"} %s', label, outcome, total) FROM topics, unnest(
                '{posted, duplicate, ignored, waiting, rejected, staged}'::text[], counts) o (outcome, total))))
$$;

CREATE OR REPLACE FUNCTION wallet.metrics() RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    s wallet.ledger_state := (SELECT state FROM wallet.ledger_state state);
BEGIN
    RETURN concat(
        wallet_internal.format_metric('transactions_recorded_total', 'Transactions in the journal.',
            '{kind="CommissionCredit"} ' || s.commission_credits,
            '{kind="Adjustment"} ' || s.adjustments,
            '{kind="ReferralCredit"} ' || s.referral_credits,
            '{kind="Correction"} ' || s.corrections,
            '{kind="PayoutDebit"} ' || s.payout_debits,
            '{kind="OpeningBalance"} ' || s.opening_balances),
        wallet_internal.format_metric('duplicates_total', 'Events that arrived again after they had posted.',
            ' ' || s.duplicates),
        wallet_internal.format_metric('contract_version_warnings_total', 'Events with a ContractVersion other than 1.',
            ' ' || s.contract_version_warnings),
        wallet_internal.format_metric('adjustment_gaps_total',
            'Share adjustments whose Old amounts were not the shares.',
            ' ' || s.adjustment_gaps),
        wallet_internal.format_metric('dead_letters_filed_total', 'Dead letters ever filed.', ' ' || s.last_letter_id),
        wallet_internal.format_metric('dead_letters', 'Open dead letters.', VARIADIC ARRAY(
            SELECT format('{code="%s",state="%s"} %s', error_code, state, count(*)) FROM wallet.dead_letters
            WHERE state IN ('waiting', 'rejected') GROUP BY error_code, state ORDER BY 1)),
        wallet_internal.format_metric('balance_drift_total', 'Drifted balances found, summed over all verifications.',
            ' ' || (SELECT coalesce(sum(drifted_accounts), 0) FROM wallet.verifications WHERE findings > 0)),
        wallet_internal.format_metric('ingest_lag_seconds',
            'From the event to its posting, for the newest transaction.',
            ' ' || coalesce((SELECT extract(epoch FROM t.created_at - t.occurred_at)
                             FROM wallet.ledger_transactions t WHERE t.seq = s.last_seq), 0)),
        wallet_internal.format_metric('last_posting_timestamp_seconds', 'When the newest transaction was recorded.',
            ' ' || extract(epoch FROM s.last_created_at)),
        wallet_internal.format_metric('sink_heard_timestamp_seconds', 'When a heartbeat last came through the sink.',
            ' ' || extract(epoch FROM s.sink_heard_at)),
        wallet_internal.format_metric('broker_report_timestamp_seconds',
            'When supervise last reported the broker''s offsets.',
            ' ' || (SELECT extract(epoch FROM reported_at) FROM wallet.broker_report)),
        wallet_internal.format_topic_metrics(),
        wallet_internal.format_metric('outbox_backlog_events', 'Outgoing events that Kafka has not confirmed.',
            ' ' || (SELECT undelivered FROM wallet_internal.outbox_status)),
        wallet_internal.format_metric('health_status',
            'wallet.health(): 0 is ok, 1 a warning, 2 critical.', VARIADIC ARRAY(
            SELECT format('{check="%s"} %s', check_name, array_position('{ok, warning, critical}', status) - 1)
            FROM wallet.health())));
END
$$;
COMMENT ON FUNCTION wallet.metrics IS 'Counters and gauges in the Prometheus text format.';
