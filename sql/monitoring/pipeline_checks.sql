-- The health checks of the path from Kafka to the ledger.

-- The source's heartbeat comes back through Kafka and the sink, so it proves the whole path even with no events.
-- Two minutes leave time for a restart, and for the alert to fire within five.
CREATE OR REPLACE FUNCTION wallet_internal.check_sink()
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN expected AND coalesce(sink_age > '2 minutes', true) THEN 'critical' ELSE 'ok' END,
           CASE WHEN NOT expected THEN 'not set up'
                ELSE concat(coalesce('last heard ' || date_trunc('second', sink_age) || ' ago', 'never heard'),
                            CASE WHEN source_age > '1 minute' THEN '; the source, which sends the heartbeat, has been '
                                      'silent for ' || date_trunc('second', source_age) END) END,
           'Run walletctl doctor. The broker, Kafka Connect and both connectors must be running.'
    FROM (SELECT wallet_internal.uses_kafka() OR wallet_internal.get_setting('set_input_topics') IS NOT NULL)
             pipeline (expected),
         wallet_internal.compute_age((SELECT sink_heard_at FROM wallet.ledger_state)) sink_age,
         wallet_internal.compute_age((SELECT beat_at FROM wallet_cdc.delivery)) source_age
$$;

CREATE OR REPLACE FUNCTION wallet_internal.check_supervise()
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN declared AND coalesce(report_age, setup_age) > '1 minute' THEN 'critical'
                WHEN NOT declared AND has_records THEN 'warning' ELSE 'ok' END,
           CASE WHEN declared THEN coalesce('last reported ' || date_trunc('second', report_age) || ' ago',
                                            'never reported')
                WHEN has_records THEN 'records come from Kafka, but no input topics are declared'
                ELSE 'not set up' END,
           'Run walletctl setup, and keep walletctl supervise running; its log says why a report failed. '
           'Without it, ingest_gaps and ingest_lag detect nothing.'
    FROM (SELECT wallet_internal.get_setting('set_input_topics') IS NOT NULL,
                 wallet_internal.uses_kafka() AND EXISTS (SELECT FROM wallet.ingest_offsets))
             pipeline (declared, has_records),
         wallet_internal.compute_age((SELECT reported_at FROM wallet.broker_report)) report_age,
         wallet_internal.compute_age(
             (SELECT max(at) FROM wallet.operator_log WHERE action = 'set_input_topics')) setup_age
$$;

CREATE OR REPLACE FUNCTION wallet_internal.check_ingest_gaps()
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN count(*) > 0 THEN 'critical' ELSE 'ok' END,
           coalesce(string_agg(format('%s partition %s: %s', topic, kafka_partition, concat_ws(', and ',
               'offsets ' || lost || ' were deleted unread',
               CASE WHEN recreated_at IS NOT NULL THEN 'the topic was recreated or truncated' END)),
               '; ' ORDER BY topic, kafka_partition), 'no record was deleted unread'),
           'For a recreated topic, run walletctl recover. Have the lost events sent again, or find them with '
           'wallet.reconcile() and post them with wallet.restate_source(). Then call wallet.acknowledge_ingest_gap().'
    FROM wallet.ingest_partitions, LATERAL (
        SELECT string_agg(format('%s to %s', lower(r), upper(r) - 1), ', ') FROM unnest(lost_offsets) r) ranges (lost)
    WHERE lost IS NOT NULL OR recreated_at IS NOT NULL
$$;

CREATE OR REPLACE FUNCTION wallet_internal.check_ingest_lag()
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN count(*) > 0 THEN 'critical' ELSE 'ok' END,
           coalesce(string_agg(finding, '; ' ORDER BY finding), 'no record has been unread for five minutes'),
           'Run walletctl doctor. If the sink has moved past the records, as after a restore, run walletctl recover.'
    FROM (
        SELECT format('topic %s does not exist, or the wallet may not read it', topic)
        FROM wallet.broker_report, unnest(missing_topics) topic
        UNION ALL
        SELECT format('%s partition %s: %s unread from offset %s, for %s',
                      topic, kafka_partition, lag_records, resume_offset, date_trunc('second', age))
        FROM wallet.ingest_partitions, wallet_internal.compute_age(unread_since) age
        WHERE lag_records > 0 AND age > '5 minutes'
    ) findings (finding)
    WHERE wallet_internal.get_setting('set_input_topics') IS NOT NULL
$$;
