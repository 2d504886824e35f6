-- The health checks of delivery to and from Kafka.

CREATE OR REPLACE FUNCTION wallet_internal.check_outbox_backlog(max_wait interval)
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN age > max_wait THEN 'warning' ELSE 'ok' END,
           concat(undelivered, ' events not confirmed by Kafka',
                  '; the oldest is ' || date_trunc('second', age) || ' old'),
           'Register or restart the source connector. It sends what is undelivered when it starts.'
    FROM wallet_internal.outbox_status, wallet_internal.compute_age(oldest_undelivered_at) age
$$;

-- Only the source connector's slot is checked. There is no row if it has none.
CREATE OR REPLACE FUNCTION wallet_internal.get_source_slot()
RETURNS TABLE (active boolean, active_pid integer, lost boolean, wal_bytes numeric) LANGUAGE sql AS $$
    SELECT active, active_pid, wal_status = 'lost',
           CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - restart_lsn
    FROM pg_replication_slots
    WHERE database = current_database()
      AND slot_name = coalesce((SELECT d.slot_name FROM wallet_cdc.delivery d), 'wallet_outbox')
$$;

CREATE OR REPLACE FUNCTION wallet_internal.check_replication_slot(max_wal_bytes bigint)
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN lost OR wal_bytes > max_wal_bytes THEN 'critical' WHEN NOT active THEN 'warning' ELSE 'ok' END,
           CASE WHEN active IS NULL THEN 'the source connector has no slot' WHEN lost THEN 'the slot has lost its WAL'
                WHEN active THEN pg_size_pretty(coalesce(wal_bytes, 0)) || ' of WAL held'
                ELSE pg_size_pretty(coalesce(wal_bytes, 0)) || ' of WAL held, and the slot has no reader' END,
           'Restart the source connector. If the disk is at risk or the slot is lost, drop the slot: '
           'the connector makes it again and loses nothing.'
    FROM (SELECT) one LEFT JOIN wallet_internal.get_source_slot() ON true
$$;

CREATE OR REPLACE FUNCTION wallet_internal.uses_kafka() RETURNS boolean LANGUAGE sql AS $$
    SELECT EXISTS (SELECT FROM wallet_internal.get_source_slot())
        OR EXISTS (SELECT FROM pg_publication WHERE pubname = 'wallet_outbox')
$$;

-- PostgreSQL chooses synchronous standbys among all WAL senders by application_name, ignoring case. The source
-- connector's is Debezium's, unless a connected reader of its slot shows another.
CREATE OR REPLACE FUNCTION wallet_internal.check_synchronous_standby()
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN count(*) > 0 THEN 'critical' ELSE 'ok' END,
           coalesce('the entry ' || min(token[1]) || ' of synchronous_standby_names matches the source connector, '
                    'so a commit can be acknowledged with no replica',
                    'the source connector cannot be chosen as a synchronous standby'),
           'Give each standby an application_name of its own, and list only those in synchronous_standby_names.'
    FROM regexp_matches(current_setting('synchronous_standby_names'), '"(?:[^"]|"")*"|[^\s,()"]+', 'g') token,
         lower(replace(regexp_replace(token[1], '^"|"$', '', 'g'), '""', '"')) standby_name
    WHERE wallet_internal.uses_kafka() AND standby_name IN (
        VALUES ('*'), ('debezium streaming')
        UNION ALL
        SELECT lower(r.application_name)
        FROM wallet_internal.get_source_slot() s JOIN pg_stat_replication r ON r.pid = s.active_pid)
$$;

CREATE OR REPLACE FUNCTION wallet_internal.check_publication()
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE sql AS $$
    SELECT CASE WHEN expected AND NOT published THEN 'critical' ELSE 'ok' END,
           CASE WHEN published THEN 'wallet_outbox carries the outbox'
                WHEN expected THEN 'wallet_outbox does not carry the outbox' ELSE 'not set up' END,
           'As a superuser, run wallet.create_publication(). '
           'The source connector then sends what was posted meanwhile.'
    FROM wallet_internal.uses_kafka() expected, (SELECT EXISTS (
        SELECT FROM pg_publication_tables t JOIN pg_publication p USING (pubname)
        WHERE (t.pubname, t.schemaname, t.tablename) = ('wallet_outbox', 'wallet_cdc', 'outbox') AND p.pubinsert
    ) AS published) outbox
$$;
