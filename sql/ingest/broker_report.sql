-- Compares the broker's offsets with the ledger's. `walletctl` calls these.

CREATE OR REPLACE FUNCTION wallet.set_input_topics(topics text[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    setting CONSTANT jsonb := (SELECT jsonb_agg(DISTINCT topic ORDER BY topic) FROM unnest(topics) topic);
BEGIN
    IF EXISTS (SELECT FROM unnest(topics) topic WHERE coalesce(topic, '') !~ '^[A-Za-z0-9._-]{1,249}$') THEN
        PERFORM wallet_internal.raise_invalid('each element of topics must be the name of a Kafka topic');
    END IF;
    PERFORM wallet_internal.lock_ledger();
    IF setting IS DISTINCT FROM wallet_internal.get_setting('set_input_topics') THEN
        PERFORM wallet_internal.log_action('set_input_topics', '', NULL, NULL, setting);
    END IF;
END
$$;
COMMENT ON FUNCTION wallet.set_input_topics IS
    'Declares the Kafka topics that feed the ledger, so that health() expects the sink and supervise. Null removes it.';

-- The offsets of a recreated topic name other records. What the sink has read since it went back to the new first
-- record stays read.
CREATE OR REPLACE FUNCTION wallet_internal.reset_read_offsets(broker wallet.broker_offsets) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT wallet_internal.lock_ledger();
    UPDATE wallet.ingest_offsets i SET (read_offsets, last_offset) = (
        SELECT offsets, upper(offsets) - 1 FROM CAST(CASE
            WHEN (i.pass_first_offset, i.pass_first_timestamp_ms) = (broker.first_offset, broker.first_timestamp_ms)
            THEN i.read_offsets * int8multirange(int8range(i.pass_first_offset, i.pass_last_offset, '[]'))
            ELSE '{}' END AS int8multirange) offsets)
    WHERE (i.topic, i.kafka_partition) = (broker.topic, broker.kafka_partition);
$$;

-- `report` has the columns of broker_offsets that the broker can tell, and:
--   known_offset         the ledger's last_offset before the broker was asked
--   scanned_offset       no record from resume_offset up to this one is unread
--   unread_timestamp_ms  Kafka's timestamp of the record at unread_offset
--   committed_offset     the sink's position
CREATE OR REPLACE FUNCTION wallet_internal.apply_partition_report(report jsonb, last_report wallet.broker_report)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    latest wallet.broker_offsets := jsonb_populate_record(NULL::wallet.broker_offsets, report);
    stored wallet.broker_offsets;
    read_offsets int8multirange;
    produced_at CONSTANT timestamptz :=
        to_timestamp(least((report ->> 'unread_timestamp_ms')::bigint / 1000.0, extract(epoch FROM now())));
BEGIN
    INSERT INTO wallet.broker_offsets (topic, kafka_partition) VALUES (latest.topic, latest.kafka_partition)
    ON CONFLICT DO NOTHING;
    SELECT * INTO stored FROM wallet.broker_offsets b
    WHERE (b.topic, b.kafka_partition) = (latest.topic, latest.kafka_partition) FOR UPDATE;

    -- No offset of a partition ever decreases, and no record changes.
    IF latest.start_offset < stored.start_offset OR latest.end_offset < stored.end_offset
        OR latest.end_offset <= (report ->> 'known_offset')::bigint OR latest.first_offset < stored.first_offset
        OR (latest.first_offset = stored.first_offset AND latest.first_timestamp_ms <> stored.first_timestamp_ms)
    THEN
        PERFORM wallet_internal.reset_read_offsets(latest);
        -- The scan was of the old topic's holes.
        latest.verified_offset := latest.start_offset;
        latest.lost_offsets := stored.lost_offsets;
        latest.recreated_at := now();
    ELSE
        read_offsets := coalesce((SELECT i.read_offsets FROM wallet.ingest_offsets i
                                  WHERE (i.topic, i.kafka_partition) = (latest.topic, latest.kafka_partition)), '{}');
        -- The scan skipped offsets that wallet.cancel_import() has since marked as unread.
        IF NOT read_offsets @> (report ->> 'known_offset')::bigint THEN
            report := report - 'scanned_offset';
        END IF;
        IF last_report.only_row AND last_report.reported_at IS NULL THEN
            stored.verified_offset := coalesce(least(lower(read_offsets), (report ->> 'committed_offset')::bigint), 0);
        END IF;
        latest.lost_offsets := stored.lost_offsets + (
            int8multirange(int8range(least(stored.verified_offset, latest.start_offset), latest.start_offset))
            - read_offsets);
        latest.verified_offset :=
            greatest(stored.verified_offset, latest.start_offset, (report ->> 'scanned_offset')::bigint);
        latest.recreated_at := stored.recreated_at;
        -- A producer may set an old timestamp, so that counts only once the record has outlasted a report.
        latest.unread_since := CASE
            WHEN latest.unread_offset IS NULL OR latest.unread_offset < latest.verified_offset THEN NULL
            WHEN latest.unread_offset >= stored.end_offset THEN now()
            WHEN latest.unread_offset = stored.unread_offset THEN least(produced_at, stored.unread_since)
            ELSE least(produced_at, last_report.reported_at) END;
    END IF;
    UPDATE wallet.broker_offsets b
    SET (start_offset, end_offset, first_offset, first_timestamp_ms, verified_offset, unread_offset, unread_since,
         lost_offsets, recreated_at)
      = (latest.start_offset, latest.end_offset, latest.first_offset, latest.first_timestamp_ms,
         latest.verified_offset, latest.unread_offset, latest.unread_since, latest.lost_offsets, latest.recreated_at)
    WHERE (b.topic, b.kafka_partition) = (latest.topic, latest.kafka_partition);
END
$$;

CREATE OR REPLACE FUNCTION wallet.report_broker_offsets(started_at timestamptz, partitions jsonb, missing_topics text[])
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    last_report wallet.broker_report;
BEGIN
    -- This also keeps it from writing into a restore, which loads the operators' log after these tables.
    IF wallet_internal.get_setting('set_input_topics') IS NULL THEN
        PERFORM wallet_internal.raise_invalid('the ledger has no input topics: run walletctl setup');
    END IF;
    SELECT * INTO last_report FROM wallet.broker_report FOR UPDATE;
    -- With a second reporter, one that began earlier would seem to show decreasing offsets.
    IF last_report.reported_at BETWEEN started_at AND clock_timestamp() THEN
        RETURN;
    END IF;
    PERFORM wallet_internal.apply_partition_report(report, last_report) FROM jsonb_array_elements(partitions) report;
    UPDATE wallet.broker_offsets b SET unread_offset = NULL, unread_since = NULL
    WHERE b.unread_offset IS NOT NULL AND NOT partitions @> jsonb_build_array(jsonb_build_object('topic', b.topic));
    INSERT INTO wallet.broker_report VALUES (true, clock_timestamp(), missing_topics)
    ON CONFLICT (only_row) DO UPDATE SET reported_at = excluded.reported_at, missing_topics = excluded.missing_topics;
END
$$;
COMMENT ON FUNCTION wallet.report_broker_offsets IS
    'For walletctl alone. Records the broker''s offsets, and any records that were deleted unread.';

CREATE OR REPLACE FUNCTION wallet.acknowledge_ingest_gap(topic text, kafka_partition integer, reason text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    gap jsonb;
BEGIN
    IF coalesce(reason, '') !~ '\S' THEN
        PERFORM wallet_internal.raise_invalid('reason must not be blank');
    END IF;
    -- Waits for a report in progress, which takes this lock before the posting lock.
    PERFORM FROM wallet.broker_report FOR UPDATE;
    SELECT jsonb_build_object('kafka_partition', kafka_partition, 'lost_offsets', p.lost_offsets,
                              'recreated_at', p.recreated_at) INTO gap
    FROM wallet.ingest_partitions p WHERE (p.topic, p.kafka_partition) = (topic, kafka_partition)
      AND (NOT isempty(p.lost_offsets) OR p.recreated_at IS NOT NULL);
    IF gap IS NULL THEN
        PERFORM wallet_internal.raise_error('WALLET_NOT_FOUND',
            format('partition %s of topic %s has no open ingest gap', kafka_partition, to_json(left(topic, 255))));
    END IF;
    UPDATE wallet.broker_offsets b SET lost_offsets = '{}', recreated_at = NULL
    WHERE (b.topic, b.kafka_partition) = (topic, kafka_partition);
    PERFORM wallet_internal.log_action('acknowledge_ingest_gap', topic, reason, NULL, gap);
END
$$;
COMMENT ON FUNCTION wallet.acknowledge_ingest_gap IS
    'Clears the check ingest_gaps for one partition, once the lost events are reconciled. A later gap raises it again.';
