-- Which offsets of each Kafka partition the ledger has read, and which the broker has.
--
-- The inbox writes ingest_offsets, and `walletctl supervise` writes the other two tables, so neither waits for the
-- other. A hole in the offsets that were read may be a transaction marker, an aborted or compacted record, or a record
-- that was missed. Only the broker can tell, so supervise scans each hole while it still exists.

CREATE TABLE IF NOT EXISTS wallet.ingest_offsets (
    topic text,
    kafka_partition integer,
    read_offsets int8multirange NOT NULL,
    last_offset bigint,
    last_record_at timestamptz NOT NULL,
    pass_first_offset bigint NOT NULL,
    pass_first_timestamp_ms bigint,
    pass_last_offset bigint NOT NULL,
    posted bigint NOT NULL,
    duplicate bigint NOT NULL,
    ignored bigint NOT NULL,
    waiting bigint NOT NULL,
    rejected bigint NOT NULL,
    staged bigint NOT NULL,
    PRIMARY KEY (topic, kafka_partition)
);

CALL wallet_internal.describe('wallet.ingest_offsets',
    'What the inbox has read of each partition. Query wallet.ingest_partitions instead.',
    'topic', 'The Kafka topic.',
    'kafka_partition', 'The partition.',
    'read_offsets', 'Offsets that were read, or that hold no record.',
    'last_offset', 'The highest offset that was read.',
    'last_record_at', 'When the inbox last received a record.',
    'pass_first_offset', 'The first record since the consumer last went back. It identifies a recreated topic.',
    'pass_first_timestamp_ms', 'Kafka''s timestamp of that record.',
    'pass_last_offset', 'The offset of the latest delivery.',
    'posted', 'Deliveries that posted.',
    'duplicate', 'Deliveries of an event that had posted.',
    'ignored', 'Deliveries that moved no money.',
    'waiting', 'Deliveries that had to wait as a dead letter.',
    'rejected', 'Deliveries that were rejected.',
    'staged', 'Deliveries during an import.');

CREATE TABLE IF NOT EXISTS wallet.broker_offsets (
    topic text,
    kafka_partition integer,
    start_offset bigint NOT NULL DEFAULT 0,
    end_offset bigint NOT NULL DEFAULT 0,
    first_offset bigint,
    first_timestamp_ms bigint,
    verified_offset bigint NOT NULL DEFAULT 0,
    unread_offset bigint,
    unread_since timestamptz,
    lost_offsets int8multirange NOT NULL DEFAULT '{}',
    recreated_at timestamptz,
    PRIMARY KEY (topic, kafka_partition)
);

CALL wallet_internal.describe('wallet.broker_offsets',
    'What walletctl supervise last reported of each partition. Query wallet.ingest_partitions instead.',
    'start_offset', 'The broker has deleted every offset below this.',
    'end_offset', 'The offset after the last one that a consumer can read.',
    'first_offset', 'The oldest record. It identifies a recreated topic.',
    'first_timestamp_ms', 'Kafka''s timestamp of that record.',
    'verified_offset', 'Every record below this was read, or was reported as lost.',
    'unread_offset', 'The oldest record that the ledger had not read.',
    'unread_since', 'Since when that record has been unread.',
    'lost_offsets', 'Offsets that Kafka deleted unread, until wallet.acknowledge_ingest_gap().',
    'recreated_at', 'When the topic was found recreated or truncated, until wallet.acknowledge_ingest_gap().');
CALL wallet_internal.describe_like('wallet.broker_offsets', 'wallet.ingest_offsets');

CREATE TABLE IF NOT EXISTS wallet.broker_report (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    reported_at timestamptz,
    missing_topics text[] NOT NULL DEFAULT '{}'
);

CALL wallet_internal.describe('wallet.broker_report', 'At most one row: the last report of walletctl supervise.',
    'only_row', 'Always true.',
    'reported_at', 'When. Null after an upgrade from a release that did not track offsets.',
    'missing_topics', 'Input topics that the broker does not have, or does not show to the wallet.');

-- The first report after such an upgrade takes the sink's committed offsets as read.
INSERT INTO wallet.broker_report (reported_at)
SELECT NULL FROM wallet.ledger_state
WHERE (last_seq > 0 OR sink_heard_at IS NOT NULL) AND NOT EXISTS (SELECT FROM wallet.ingest_offsets)
ON CONFLICT DO NOTHING;

CREATE OR REPLACE VIEW wallet.ingest_partitions AS
SELECT topic, kafka_partition, i.last_offset, i.last_record_at,
       CASE WHEN b.end_offset IS NOT NULL THEN (
           SELECT coalesce(sum(upper(r) - lower(r)), 0)::bigint
           FROM unnest(pending.offsets * int8multirange(int8range(0, b.end_offset))) r) END AS lag_records,
       coalesce(i.posted, 0) AS posted, coalesce(i.duplicate, 0) AS duplicate, coalesce(i.ignored, 0) AS ignored,
       coalesce(i.waiting, 0) AS waiting, coalesce(i.rejected, 0) AS rejected, coalesce(i.staged, 0) AS staged,
       lower(pending.offsets) AS resume_offset, pending.offsets AS pending_offsets, b.start_offset, b.end_offset,
       b.unread_since, coalesce(b.lost_offsets, '{}') - coalesce(i.read_offsets, '{}') AS lost_offsets, b.recreated_at
FROM wallet.ingest_offsets i FULL JOIN wallet.broker_offsets b USING (topic, kafka_partition), LATERAL (
    SELECT int8multirange(int8range(coalesce(b.verified_offset, 0), NULL)) - coalesce(i.read_offsets, '{}')
) pending (offsets);

CALL wallet_internal.describe('wallet.ingest_partitions', 'How far the ledger has read each Kafka partition.',
    'lag_records', 'Offsets that the broker had at its last report and the ledger has not read. Null before a report.',
    'resume_offset', 'The first offset not known to be read. After a restore, the sink must go back to it.',
    'pending_offsets', 'All offsets not known to be read.');
CALL wallet_internal.describe_like('wallet.ingest_partitions', 'wallet.ingest_offsets', 'wallet.broker_offsets');

-- Transaction markers leave a hole after nearly every batch. So that a row stays small while supervise is down,
-- only the 255 widest holes are kept, the oldest first.
CREATE OR REPLACE FUNCTION wallet_internal.limit_holes(offsets int8multirange) RETURNS int8multirange
IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    holes CONSTANT int8multirange := int8multirange(range_merge(offsets)) - offsets;
BEGIN
    IF isempty(holes) THEN
        RETURN offsets;
    END IF;
    RETURN offsets + (SELECT coalesce(range_agg(hole), '{}') FROM (
        SELECT hole FROM unnest(holes) hole ORDER BY upper(hole) - lower(hole) DESC, hole OFFSET 255) narrow);
END
$$;

-- For the inbox, under the posting lock: one write for each partition of a batch.
CREATE OR REPLACE FUNCTION wallet_internal.record_progress(partitions jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    INSERT INTO wallet.ingest_offsets AS i
    SELECT p.topic, p.kafka_partition, wallet_internal.limit_holes(runs.offsets + coalesce((
               SELECT int8multirange(int8range(0, b.verified_offset)) - b.lost_offsets FROM wallet.broker_offsets b
               WHERE (b.topic, b.kafka_partition) = (p.topic, p.kafka_partition)), '{}')),
           upper(runs.offsets) - 1, clock_timestamp(), (p.runs -> -1 -> 'first_offset')::bigint,
           (p.runs -> -1 ->> 'first_timestamp_ms')::bigint, (p.runs -> -1 -> 'last_offset')::bigint,
           coalesce(p.posted, 0), coalesce(p.duplicate, 0), coalesce(p.ignored, 0), coalesce(p.waiting, 0),
           coalesce(p.rejected, 0), coalesce(p.staged, 0)
    FROM jsonb_to_recordset(partitions) p (topic text, kafka_partition integer, runs jsonb, posted bigint,
        duplicate bigint, ignored bigint, waiting bigint, rejected bigint, staged bigint), LATERAL (
        SELECT range_agg(int8range(r.first_offset, r.last_offset, '[]'))
        FROM jsonb_to_recordset(p.runs) r (first_offset bigint, last_offset bigint)) runs (offsets)
    ON CONFLICT (topic, kafka_partition) DO UPDATE SET
        read_offsets = wallet_internal.limit_holes(i.read_offsets + excluded.read_offsets),
        last_offset = greatest(i.last_offset, excluded.last_offset),
        last_record_at = excluded.last_record_at,
        pass_first_offset = CASE WHEN excluded.pass_first_offset <= i.pass_last_offset
                                 THEN excluded.pass_first_offset ELSE i.pass_first_offset END,
        pass_first_timestamp_ms = CASE WHEN excluded.pass_first_offset <= i.pass_last_offset
                                       THEN excluded.pass_first_timestamp_ms ELSE i.pass_first_timestamp_ms END,
        pass_last_offset = excluded.pass_last_offset,
        posted = i.posted + excluded.posted,
        duplicate = i.duplicate + excluded.duplicate,
        ignored = i.ignored + excluded.ignored,
        waiting = i.waiting + excluded.waiting,
        rejected = i.rejected + excluded.rejected,
        staged = i.staged + excluded.staged;
END
$$;
