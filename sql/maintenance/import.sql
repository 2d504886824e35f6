-- A backfill: stage a platform's history, then post it in the order in which it happened.

CREATE OR REPLACE FUNCTION wallet_internal.require_import() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM wallet_internal.open_ledger();
    IF NOT (SELECT importing FROM wallet.ledger_state) THEN
        PERFORM wallet_internal.raise_error('WALLET_NOT_FOUND', 'no import is in progress; see wallet.begin_import()');
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION wallet.begin_import(reason text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET wallet.internal_write = on AS $$
BEGIN
    PERFORM wallet_internal.open_ledger();
    IF EXISTS (SELECT FROM wallet.ledger_state WHERE last_seq > 0 OR imported_at IS NOT NULL AND covered_keys > 0)
       OR EXISTS (SELECT FROM wallet.closed_periods) THEN
        PERFORM wallet_internal.raise_error('WALLET_PROTECTED',
            'an import needs a ledger with no transactions and no closed period', 'restrict_violation');
    END IF;
    UPDATE wallet.ledger_state SET importing = true WHERE NOT importing;
    IF FOUND THEN
        DELETE FROM wallet.import_stage;
        PERFORM wallet_internal.log_action('begin_import', '', reason, NULL, NULL);
    END IF;
END
$$;
COMMENT ON FUNCTION wallet.begin_import IS
    'On a ledger with no transactions, makes the inbox stage records and post none, until wallet.finish_import().';

CREATE OR REPLACE FUNCTION wallet.cancel_import(reason text DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET wallet.internal_write = on AS $$
BEGIN
    -- Waits for a report in progress, which takes this lock before the posting lock.
    PERFORM FROM wallet.broker_report FOR UPDATE;
    PERFORM wallet_internal.require_import();
    UPDATE wallet.ledger_state SET importing = false, staged_records = 0, cutover = NULL, extracted_at = NULL;
    DELETE FROM wallet.import_stage;
    -- The discarded records are unread again, so ingest_lag reports them and walletctl recover replays them.
    WITH discarded AS (DELETE FROM wallet.ingest_offsets WHERE staged > 0 RETURNING topic, kafka_partition)
    DELETE FROM wallet.broker_offsets WHERE (topic, kafka_partition) IN (TABLE discarded);
    PERFORM wallet_internal.log_action('cancel_import', '', reason, NULL, NULL);
END
$$;
COMMENT ON FUNCTION wallet.cancel_import IS
    'Empties the stage, marks its Kafka records as unread, and lets the inbox post again.';

CREATE OR REPLACE FUNCTION wallet_internal.stage_extract(cursor_name text, column_names text[], as_of_micros bigint)
RETURNS bigint STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'stage_extract_wrapper';

-- Not SECURITY DEFINER: the extract may be a view, which can call any function.
CREATE OR REPLACE FUNCTION wallet.import_extract("extract" regclass, as_of timestamptz) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET DateStyle = ISO AS $$
BEGIN
    IF (as_of BETWEEN '1970-01-02+00' AND clock_timestamp()) IS NOT TRUE THEN
        PERFORM wallet_internal.raise_invalid('as_of must be a time between 1970 and now');
    END IF;
    RETURN (SELECT wallet_internal.stage_extract(e.source::text, e.columns, (extract(epoch FROM as_of) * 1e6)::bigint)
            FROM wallet_internal.open_extract(import_extract.extract, NULL) e);
END
$$;
COMMENT ON FUNCTION wallet.import_extract IS
    'Stages a loaded extract that was taken at as_of. Its rows cover the events of their sources. '
    'Returns the number of its sources.';

CREATE OR REPLACE FUNCTION wallet_internal.post_staged_records(undated_micros bigint, has_extract boolean)
RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'post_staged_records_wrapper';

CREATE OR REPLACE FUNCTION wallet.finish_import(undated_at timestamptz DEFAULT NULL, reason text DEFAULT NULL)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET wallet.internal_write = on SET jit = off
SET application_name = '' AS $$
DECLARE
    old_state wallet.ledger_state;
    covered bigint;
    summary jsonb;
BEGIN
    PERFORM wallet_internal.require_import();
    IF undated_at NOT BETWEEN '1970-01-02+00' AND clock_timestamp() THEN
        PERFORM wallet_internal.raise_invalid('undated_at must be a time between 1970 and now');
    END IF;
    SELECT * INTO old_state FROM wallet.ledger_state;
    DELETE FROM wallet_internal.time_faults;
    covered := wallet_internal.post_staged_records(
        (extract(epoch FROM undated_at) * 1e6)::bigint, has_extract => old_state.extracted_at IS NOT NULL);

    UPDATE wallet.ledger_state s
    SET importing = false, staged_records = 0, imported_seq = s.last_seq, imported_at = clock_timestamp()
    RETURNING jsonb_build_object(
        'records', old_state.staged_records, 'posted', s.last_seq, 'covered', covered,
        'duplicates', s.duplicates - old_state.duplicates - covered,
        'waiting', (SELECT count(*) FROM wallet.dead_letters WHERE state = 'waiting'),
        'rejected', (SELECT count(*) FROM wallet.dead_letters WHERE state = 'rejected'),
        'letters', (SELECT coalesce(jsonb_agg(cause ORDER BY state, topic, error_code), '[]') FROM (
            SELECT state, topic, error_code, count(*), min(id) AS first_id, min(detail) AS example
            FROM wallet.dead_letters WHERE state IN ('waiting', 'rejected') GROUP BY 1, 2, 3) cause),
        'time_faults', (SELECT coalesce(jsonb_agg(to_jsonb(f) - 'seen_at' ORDER BY topic, cause), '[]')
                        FROM wallet_internal.time_faults f))
    INTO summary;
    PERFORM wallet_internal.log_action('finish_import', '', reason, NULL, summary);
    RETURN summary;
END
$$;
COMMENT ON FUNCTION wallet.finish_import IS
    'Posts all that is staged in the order in which it happened, publishes none of it, and returns a summary. '
    'Rolling it back is the dry run. A record with no time stops it, unless undated_at gives one.';

-- A DELETE at the end of the import would write the whole stage to the WAL again, and a TRUNCATE there could empty it
-- under a pg_dump that has taken its snapshot and not yet its locks. Once anything has posted, no import can begin.
CREATE OR REPLACE FUNCTION wallet_internal.truncate_import_stage() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET wallet.internal_write = on AS $$
BEGIN
    IF EXISTS (SELECT FROM wallet.ledger_state WHERE last_seq > 0 AND imported_at < now() - interval '1 hour')
       AND pg_relation_size('wallet.import_stage') > 0 THEN
        LOCK wallet.import_stage NOWAIT;
        TRUNCATE wallet.import_stage;
    END IF;
EXCEPTION WHEN lock_not_available THEN
    RETURN;
END
$$;

CREATE OR REPLACE FUNCTION wallet_internal.check_import()
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN importing THEN 'warning' ELSE 'ok' END,
           CASE WHEN importing THEN concat('in progress: ', staged_records, ' records staged', (
                    SELECT '; posted ' || substring(application_name FROM '^wallet import: (\d+ of \d+)$')
                    FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'wallet import:%'
                    LIMIT 1))
                ELSE coalesce('ended at seq ' || imported_seq || ' on ' || imported_at::date, 'none') END,
           'Nothing posts until wallet.finish_import() or wallet.cancel_import().'
    FROM wallet.ledger_state
$$;
