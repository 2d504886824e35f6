-- Nothing posts onto an incomplete ledger, since a replay would then double balances.
--
-- The state row counts what the other tables hold. Until it is sealed, a posting checks the views below first.
-- A sealed ledger refuses inserts, so it stays complete. Deleting rows with the guards off unseals it.

CREATE OR REPLACE FUNCTION wallet_internal.is_sealed() RETURNS boolean LANGUAGE sql AS $$
    SELECT EXISTS (SELECT FROM wallet.ledger_state WHERE sealed)
$$;

CREATE OR REPLACE FUNCTION wallet_internal.wait_for_posting_lock() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'wait_for_posting_lock_wrapper';

-- The condition of the insert guards. A loader that starts during the first posting waits for it, and is then refused.
-- Table locks would do that too, but they deadlock with REINDEX CONCURRENTLY.
CREATE OR REPLACE FUNCTION wallet_internal.is_sealed_after_posting() RETURNS boolean LANGUAGE sql AS $$
    SELECT wallet_internal.wait_for_posting_lock();
    SELECT wallet_internal.is_sealed();
$$;

CREATE OR REPLACE FUNCTION wallet_internal.unseal() RETURNS void
LANGUAGE sql SET wallet.internal_write = on AS $$
    SELECT wallet_internal.lock_ledger();
    UPDATE wallet.ledger_state SET sealed = false WHERE sealed;
$$;

CREATE OR REPLACE FUNCTION wallet_internal.recount_roster() RETURNS void
LANGUAGE sql SET wallet.internal_write = on AS $$
    SELECT wallet_internal.lock_ledger();
    UPDATE wallet.ledger_state SET roster_rows = (SELECT count(*) FROM wallet.roster) WHERE roster_rows IS NOT NULL;
$$;

-- With the guards on, roster rows and outgoing events may be deleted. An import zeroes its count, then its stage.
CREATE OR REPLACE FUNCTION wallet_internal.record_row_loss() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    guards_are_on CONSTANT boolean := current_setting('session_replication_role') <> 'replica';
BEGIN
    IF tg_table_name = 'roster' AND guards_are_on THEN
        PERFORM wallet_internal.recount_roster();
    ELSIF tg_table_name = 'import_stage' THEN
        PERFORM wallet_internal.unseal() FROM wallet.ledger_state WHERE staged_records > 0;
    ELSIF tg_table_name <> 'outbox' OR NOT guards_are_on THEN
        PERFORM wallet_internal.unseal();
    END IF;
    RETURN NULL;
END
$$;

-- One row for each table that does not hold what wallet.ledger_state records of it. Filter by is_exact: the other
-- half assumes that the journal and the outbox have no gaps, and reads only their ends.
CREATE OR REPLACE VIEW wallet_internal.incomplete_tables AS
WITH state AS MATERIALIZED (
    SELECT s.last_seq, s.last_letter_id, s.last_log_id, s.last_outbox_seq, s.covered_keys, s.importing,
           s.staged_records, s.kept_letters, s.roster_rows, accounts.versions,
           coalesce((SELECT delivered_seq FROM wallet_cdc.delivery), 0) AS delivered_seq,
           s.id IS NULL OR s.last_seq < coalesce((SELECT max(seq) FROM wallet.ledger_transactions), 0)
               OR s.last_letter_id < coalesce((SELECT max(id) FROM wallet.dead_letters), 0)
               OR s.last_outbox_seq < coalesce((SELECT max(seq) FROM wallet_cdc.outbox), 0)
               OR s.last_seq = 0 AND (versions > 0 OR EXISTS (SELECT FROM wallet.ledger_entries)) AS is_stale
    FROM (SELECT coalesce(sum(version), 0) AS versions FROM wallet.wallet_accounts) accounts
    LEFT JOIN wallet.ledger_state s ON true LIMIT 1
), counts (is_exact, transactions, entries, events) AS (
    SELECT true, (SELECT count(*) FROM wallet.ledger_transactions), (SELECT count(*) FROM wallet.ledger_entries),
           (SELECT count(*) FROM wallet_internal.undelivered_outbox)
    UNION ALL
    SELECT false, (SELECT max(seq) - min(seq) + 1 FROM wallet.ledger_transactions),
           (SELECT sum(e.last_version)::bigint FROM wallet.wallet_accounts a, LATERAL (
                SELECT max(account_version) FROM wallet.ledger_entries WHERE account_id = a.id) e (last_version)),
           (SELECT undelivered FROM wallet_internal.outbox_status)
)
SELECT is_exact, relation,
       CASE WHEN is_stale THEN 'has no row, or one that is older than the other tables'
            ELSE format('has %s %s, and should have %s', actual, unit, coalesce(expected::text, 'some')) END AS detail
-- An entry raises its account's version by one, so whichever of the two counts is lower lacks rows.
FROM state, counts, nullif(greatest(versions, entries), 0) expected_entries, LATERAL (VALUES
    ('wallet.ledger_state', NULL, 0, 0, false),
    ('wallet.ledger_transactions', 'rows', coalesce(transactions, 0), last_seq, false),
    ('wallet.ledger_entries', 'rows', coalesce(entries, 0), expected_entries, last_seq > 0),
    ('wallet.wallet_accounts', 'versions', versions, expected_entries, last_seq > 0),
    ('wallet.covered_keys', 'rows', (SELECT count(*) FROM wallet.covered_keys), covered_keys, false),
    ('wallet.operator_log', 'rows', (SELECT count(*) FROM wallet.operator_log), last_log_id, false),
    ('wallet.import_stage', 'rows', (SELECT count(*) FROM wallet.import_stage WHERE importing), staged_records, false),
    -- Release 0.1.0 did not count the next two.
    ('wallet.dead_letters', 'dead letters that cannot be deleted', (
        SELECT count(*) FROM wallet.dead_letters l WHERE l.state <> 'resolved' OR l.superseded OR kept_letters IS NULL
    ), kept_letters, last_letter_id > 0),
    ('wallet.roster', 'rows', (SELECT count(*) FROM wallet.roster), roster_rows, false),
    ('wallet_cdc.outbox', 'unsent events', events, greatest(last_outbox_seq - delivered_seq, 0), false)
) tally (relation, unit, actual, expected, expects_rows)
WHERE CASE WHEN is_stale THEN relation = 'wallet.ledger_state'
           ELSE coalesce(actual <> expected, expects_rows AND actual = 0) END;

-- The guarded tables that another session is writing, which may look empty. An outbox whose size is known is left
-- out: its count is checked, and pruning would look like loading.
CREATE OR REPLACE VIEW wallet_internal.loading_tables AS
SELECT DISTINCT t.relation FROM wallet_internal.extension_tables t
JOIN pg_trigger ON (tgrelid, tgname) = (t.relation, 'refuse_insert')
JOIN pg_locks l ON l.relation = t.relation AND l.mode = 'RowExclusiveLock' AND l.granted
WHERE l.pid IS DISTINCT FROM pg_backend_pid()
  AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND (t.relation <> 'wallet_cdc.outbox'::regclass
       OR NOT EXISTS (SELECT FROM wallet.ledger_state WHERE last_outbox_seq > 0));

-- Empty once wallet.ledger_state has these sums. A ledger of release 0.1.0 has none before its first posting.
CREATE OR REPLACE VIEW wallet_internal.uncounted_settlement_sums AS
SELECT t.operation_kind, sum(CASE e.direction WHEN 'Credit' THEN e.amount_value ELSE -e.amount_value END) AS amount
FROM wallet.ledger_entries e JOIN wallet.ledger_transactions t ON t.id = e.transaction_id
WHERE e.account_id = (SELECT id FROM wallet.wallet_accounts WHERE account_kind = 'PlatformSettlement')
  AND EXISTS (SELECT FROM wallet.ledger_state WHERE commission_credits_settled IS NULL)
GROUP BY t.operation_kind;

CREATE OR REPLACE FUNCTION wallet_internal.check_completeness()
RETURNS TABLE (status text, detail text, remedy text) LANGUAGE plpgsql AS $$
BEGIN
    IF NOT wallet_internal.is_sealed() THEN
        SELECT string_agg(m.relation || ' ' || m.detail, '; ') INTO detail
        FROM wallet_internal.incomplete_tables m WHERE NOT m.is_exact;
    END IF;
    RETURN QUERY SELECT CASE WHEN detail IS NULL THEN 'ok' ELSE 'critical' END,
        coalesce(detail, 'no table lacks rows'),
        'Nothing posts. Let the restore finish, or restore the whole database again; or see wallet.accept_lost_rows().';
END
$$;

CREATE OR REPLACE FUNCTION wallet.accept_lost_rows(reason text) RETURNS TABLE (relation text, detail text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET wallet.internal_write = on AS $$
DECLARE
    lost jsonb;
    unsent bigint;
    first_unsent bigint;
BEGIN
    PERFORM wallet_internal.require_reason(reason);
    PERFORM wallet_internal.lock_ledger();
    SELECT jsonb_object_agg(m.relation, m.detail) INTO lost FROM wallet_internal.incomplete_tables m WHERE m.is_exact;
    IF lost IS NULL THEN
        RETURN;
    END IF;

    UPDATE wallet.ledger_state SET sealed = false, roster_rows = (SELECT count(*) FROM wallet.roster),
        kept_letters = (SELECT count(*) FROM wallet.dead_letters WHERE state <> 'resolved' OR superseded);
    IF lost ? 'wallet_cdc.outbox' THEN
        SELECT last_outbox_seq - coalesce((SELECT delivered_seq FROM wallet_cdc.delivery), 0) INTO unsent
        FROM wallet.ledger_state;
        -- The new events replace all the old ones, including those that remain.
        INSERT INTO wallet_cdc.delivery (delivered_seq, beat_at) SELECT last_outbox_seq, now() FROM wallet.ledger_state
        ON CONFLICT (only_row) DO UPDATE SET delivered_seq = excluded.delivered_seq;
    END IF;

    -- Events are written in the journal's order, so those never sent are among the last as many holders' entries.
    SELECT min(seq) INTO first_unsent FROM (
        SELECT t.seq FROM wallet.ledger_transactions t
        JOIN wallet.ledger_entries e ON e.transaction_id = t.id JOIN wallet.wallet_accounts a ON a.id = e.account_id
        WHERE coalesce(a.holder_user_id, a.holder_company_id) IS NOT NULL
        ORDER BY t.seq DESC LIMIT coalesce(unsent, 0)) newest;
    -- It raises WALLET_INCOMPLETE if another table lacks rows.
    PERFORM wallet_internal.open_ledger();
    PERFORM wallet.republish(first_unsent) WHERE first_unsent IS NOT NULL;
    PERFORM wallet_internal.log_action('accept_lost_rows', '', reason, NULL, lost);
    RETURN QUERY SELECT * FROM jsonb_each_text(lost);
END
$$;
COMMENT ON FUNCTION wallet.accept_lost_rows IS
    'Lets posting go on although dead letters, roster rows or unsent events are permanently lost, and writes those '
    'events again. Returns what was lost. It refuses if any other table lacks rows.';
