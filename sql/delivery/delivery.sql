-- Delivery of the outbox to Kafka, and what proves it.
--
-- A slot's position alone proves nothing: a new slot starts beyond rows that it never sent. So the source connector
-- begins every run by sending undelivered(), and only then streams. When one run's stream is confirmed beyond a
-- point in the WAL, Kafka therefore holds every row committed before that point. heartbeat() watches for that.

CREATE TABLE IF NOT EXISTS wallet_cdc.delivery (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    delivered_seq bigint NOT NULL,
    beat_at timestamptz NOT NULL,
    mark_seq bigint,
    mark_lsn pg_lsn,
    sender_pid integer,
    sender_started_at timestamptz,
    publication_version text,
    slot_name name
);

CALL wallet_internal.describe('wallet_cdc.delivery',
    'One row: how far Kafka is known to hold the outbox. Kept by wallet_cdc.heartbeat().',
    'only_row', 'Always true.',
    'delivered_seq', 'Kafka holds every outbox row up to this one.',
    'beat_at', 'When the source connector last sent a heartbeat.',
    'mark_seq', 'The next delivered_seq, once the slot is confirmed up to mark_lsn.',
    'mark_lsn', 'A WAL position after the commit of mark_seq.',
    'sender_pid', 'The WAL sender that was streaming when the mark was set. No other can confirm it.',
    'sender_started_at', 'When that WAL sender started.',
    'publication_version', 'Changes when the publication does. Null if it did not carry the outbox.',
    'slot_name', 'The source connector''s replication slot.');

CREATE OR REPLACE VIEW wallet_internal.undelivered_outbox AS
SELECT * FROM wallet_cdc.outbox WHERE seq > coalesce((SELECT delivered_seq FROM wallet_cdc.delivery), 0);

-- seq has no gaps, so two index probes count any backlog.
CREATE OR REPLACE VIEW wallet_internal.outbox_status AS
SELECT coalesce((SELECT max(seq) - min(seq) + 1 FROM wallet_internal.undelivered_outbox), 0) AS undelivered,
       (SELECT created_at FROM wallet_internal.undelivered_outbox ORDER BY seq LIMIT 1) AS oldest_undelivered_at,
       (SELECT beat_at FROM wallet_cdc.delivery) AS last_heartbeat_at;

CREATE OR REPLACE FUNCTION wallet_internal.get_posting_lock_holder()
RETURNS TABLE (pid integer, virtualtransaction text) LANGUAGE sql AS $$
    SELECT pid, virtualtransaction FROM pg_locks
    WHERE (locktype, classid, objid) = ('object', 'pg_class'::regclass, 'wallet.ledger_state'::regclass) AND granted
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    LIMIT 1
$$;

CREATE OR REPLACE FUNCTION wallet_cdc.undelivered() RETURNS SETOF wallet_cdc.outbox
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    writer text;
BEGIN
    -- An offset that Connect kept from another cluster can move a slot there.
    IF EXISTS (SELECT FROM pg_replication_slots
               WHERE database = current_database() AND confirmed_flush_lsn > pg_current_wal_insert_lsn()) THEN
        RAISE EXCEPTION 'a replication slot is ahead of the WAL and would skip events'
            USING HINT = 'Drop the slot. The source connector creates it again.';
    END IF;
    -- A commit is in the WAL before it is visible, for long if it waits for a standby, and the stream starts
    -- after it. So wait for the writer in flight. Polling its lock, instead of requesting it, blocks nobody.
    writer := (SELECT virtualtransaction FROM wallet_internal.get_posting_lock_holder());
    WHILE writer IN (SELECT virtualtransaction FROM wallet_internal.get_posting_lock_holder()) LOOP
        PERFORM pg_sleep(0.02);
    END LOOP;
    RETURN QUERY SELECT * FROM wallet_internal.undelivered_outbox ORDER BY seq;
END $$;
COMMENT ON FUNCTION wallet_cdc.undelivered() IS
    'The outbox rows that Kafka is not known to hold, in order. The source connector sends them whenever it starts.';

CREATE OR REPLACE FUNCTION wallet_cdc.heartbeat(slot name) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    state wallet_cdc.delivery;
    sender record;
    publication text := (
        SELECT concat(p.xmin, '/', n.xmin) FROM pg_publication p JOIN pg_publication_namespace n ON n.pnpubid = p.oid
        WHERE p.pubname = 'wallet_outbox' AND p.pubinsert AND n.pnnspid = 'wallet_cdc'::regnamespace);
BEGIN
    INSERT INTO wallet_cdc.delivery (delivered_seq, beat_at, slot_name) VALUES (0, clock_timestamp(), slot)
    ON CONFLICT (only_row) DO UPDATE SET beat_at = excluded.beat_at, slot_name = excluded.slot_name
    RETURNING * INTO state;

    SELECT a.pid, a.backend_start, s.confirmed_flush_lsn INTO sender
    FROM pg_replication_slots s JOIN pg_stat_replication a ON a.pid = s.active_pid
    WHERE s.slot_name = slot AND s.database = current_database() AND a.state IN ('catchup', 'streaming')
      AND s.confirmed_flush_lsn <= pg_current_wal_insert_lsn();
    IF NOT FOUND THEN
        RETURN;
    END IF;

    IF (sender.pid, sender.backend_start) = (state.sender_pid, state.sender_started_at) THEN
        IF publication IS DISTINCT FROM state.publication_version THEN
            -- This stream may have skipped rows. The connector starts another, and sends them first.
            PERFORM pg_terminate_backend(sender.pid);
            RETURN;
        ELSIF publication IS NULL OR sender.confirmed_flush_lsn < state.mark_lsn THEN
            RETURN;
        END IF;
        state.delivered_seq := greatest(state.delivered_seq, state.mark_seq);
    END IF;
    -- The statement's snapshot is older than the LSN that it reads.
    UPDATE wallet_cdc.delivery
    SET delivered_seq = state.delivered_seq,
        mark_seq = (SELECT max(seq) FROM wallet_cdc.outbox),
        mark_lsn = pg_current_wal_insert_lsn(),
        sender_pid = sender.pid,
        sender_started_at = sender.backend_start,
        publication_version = publication
    WHERE only_row;
END $$;
COMMENT ON FUNCTION wallet_cdc.heartbeat(name) IS
    'For the source connector alone. Records what Kafka has confirmed, and keeps an idle slot from holding WAL.';

CREATE OR REPLACE FUNCTION wallet.create_publication() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_publication WHERE pubname = 'wallet_outbox') THEN
        CREATE PUBLICATION wallet_outbox;
    END IF;
    -- By schema, because a dump drops an extension's table from a publication that names it.
    ALTER PUBLICATION wallet_outbox SET TABLES IN SCHEMA wallet_cdc;
    -- Updates are the heartbeat's. Pruning is of no interest to the connector.
    ALTER PUBLICATION wallet_outbox SET (publish = 'insert, update');
END $$;
COMMENT ON FUNCTION wallet.create_publication() IS
    'Creates or repairs wallet_outbox, the publication that the source connector reads. Needs a superuser.';
