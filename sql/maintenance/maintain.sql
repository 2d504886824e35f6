-- The daily job, and pruning of the outbox.

CREATE OR REPLACE FUNCTION wallet_internal.prune_outbox(max_rows bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    first_seq bigint := (SELECT min(seq) FROM wallet_cdc.outbox);
    delivered bigint := coalesce((SELECT delivered_seq FROM wallet_cdc.delivery), 0);
    pruned bigint;
BEGIN
    -- Planned for these bounds: the table's size varies too much for a cached plan.
    EXECUTE 'DELETE FROM wallet_cdc.outbox WHERE seq BETWEEN $1 AND $2'
        USING first_seq, least(delivered, first_seq + max_rows - 1);
    GET DIAGNOSTICS pruned = ROW_COUNT;
    RETURN pruned;
END
$$;

CREATE OR REPLACE FUNCTION wallet.prune_outbox() RETURNS bigint
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS 'SELECT wallet_internal.prune_outbox(NULL)';
COMMENT ON FUNCTION wallet.prune_outbox() IS
    'Deletes the outbox rows that Kafka is known to hold, and returns their number. Safe to call at any time.';

-- The source sends nothing while this runs, so it deletes a backlog in chunks and waits for no lock.
CREATE OR REPLACE FUNCTION wallet_cdc.prune() RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '50ms' AS $$
BEGIN
    RETURN wallet_internal.prune_outbox(500000);
EXCEPTION WHEN lock_not_available THEN
    RETURN 0;
END
$$;
COMMENT ON FUNCTION wallet_cdc.prune() IS
    'For the source connector, which calls it with every heartbeat. Deletes up to 500,000 delivered outbox rows.';

CREATE OR REPLACE FUNCTION wallet.maintain(noted_seq bigint DEFAULT NULL, noted_hash bytea DEFAULT NULL)
RETURNS TABLE (last_seq bigint, last_hash bytea, findings bigint, pruned bigint, anomalies bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- The head is read first, so that the check covers it.
    SELECT s.last_seq, s.last_hash INTO last_seq, last_hash FROM wallet.ledger_state s;
    SELECT count(*) INTO findings FROM wallet.verify(1, noted_seq, noted_hash);
    IF findings > 0 THEN
        RAISE WARNING 'wallet.verify() has % findings', findings USING HINT = 'Run it to see them.';
    END IF;
    anomalies := wallet_internal.update_report_checkpoint();
    pruned := wallet.prune_outbox();
    PERFORM wallet_internal.truncate_import_stage();
    RETURN NEXT;
END
$$;
COMMENT ON FUNCTION wallet.maintain IS
    'The daily job: verifies the ledger, counts its anomalies, prunes the outbox and truncates the stage of a '
    'finished import. Keep the head that it returns outside the database.';
