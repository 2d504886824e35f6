-- Checking the ledger, and repairing stored balances.

CREATE TABLE IF NOT EXISTS wallet.verifications (
    verified_at timestamptz NOT NULL,
    from_seq bigint NOT NULL,
    to_seq bigint NOT NULL,
    findings bigint NOT NULL,
    drifted_accounts bigint NOT NULL
);
CREATE INDEX IF NOT EXISTS verifications_verified_at_idx ON wallet.verifications (verified_at);
CREATE INDEX IF NOT EXISTS verifications_verified_at_idx1 ON wallet.verifications (verified_at) WHERE findings > 0;

CALL wallet_internal.describe('wallet.verifications',
    'One row per run of wallet.verify(), except in a read-only transaction.',
    'verified_at', 'When it started.',
    'from_seq', 'The first transaction that it checked.',
    'to_seq', 'The newest transaction when it started.',
    'findings', 'How many rows it returned.',
    'drifted_accounts', 'How many stored balances differed from the journal.');

CREATE TABLE IF NOT EXISTS wallet.balance_repairs (
    repaired_at timestamptz NOT NULL,
    repaired_by text NOT NULL,
    account_id uuid NOT NULL,
    old_balance numeric(18, 2) NOT NULL,
    new_balance numeric(18, 2) NOT NULL,
    old_version bigint NOT NULL,
    new_version bigint NOT NULL,
    PRIMARY KEY (repaired_at, account_id)
);

CALL wallet_internal.describe('wallet.balance_repairs', 'What wallet.rebuild_balances() has changed.',
    'repaired_at', 'When.',
    'repaired_by', 'The database user who ran it.',
    'account_id', 'The account.',
    'old_balance', 'What was stored.',
    'new_balance', 'The sum of its entries.',
    'old_version', 'What was stored.',
    'new_version', 'The version of its last entry.');

CREATE OR REPLACE FUNCTION wallet_internal.audit(from_seq bigint, clock_resets bigint[])
RETURNS TABLE (invariant text, seq bigint, account_id uuid, detail text)
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'audit_journal_wrapper';

CREATE OR REPLACE FUNCTION wallet_internal.list_findings(from_seq bigint)
RETURNS TABLE (invariant text, seq bigint, account_id uuid, detail text) STABLE LANGUAGE sql AS $$
    SELECT * FROM wallet_internal.audit(from_seq, ARRAY(
        SELECT (details ->> 'last_seq')::bigint FROM wallet.operator_log
        WHERE action = 'reset_clock' AND details ? 'last_seq'))
$$;

CREATE OR REPLACE FUNCTION wallet.verify(
    from_seq bigint DEFAULT 1, noted_seq bigint DEFAULT NULL, noted_hash bytea DEFAULT NULL)
RETURNS TABLE (invariant text, seq bigint, account_id uuid, detail text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    -- A noted hash vouches for the history before it only if the chain through it is checked.
    first_seq bigint := greatest(least(coalesce(from_seq, 1), noted_seq), 1);
    run wallet.verifications := (clock_timestamp(), first_seq, (SELECT last_seq FROM wallet.ledger_state), 0, 0);
BEGIN
    IF length(noted_hash) <> 32 OR (noted_hash IS NULL AND noted_seq IS NOT NULL) THEN
        RAISE 'WALLET_PAYLOAD_INVALID: noted_hash must be 32 bytes, written as \x and 64 hex digits'
            USING ERRCODE = 'invalid_parameter_value';
    END IF;
    FOR invariant, seq, account_id, detail IN
        SELECT * FROM wallet_internal.list_findings(first_seq)
        UNION ALL SELECT * FROM wallet_internal.verify_closed_periods(first_seq)
        UNION ALL
        SELECT 'noted_hash', noted_seq, NULL,
               'the journal does not hold the noted hash: it was rewritten, or restored from before the note'
        WHERE noted_hash <> decode(repeat('00', 32), 'hex')
          AND NOT EXISTS (SELECT FROM wallet.ledger_transactions t
                          WHERE t.hash = noted_hash AND (noted_seq IS NULL OR t.seq = noted_seq))
    LOOP
        run.findings := run.findings + 1;
        run.drifted_accounts := run.drifted_accounts + (invariant = 'stored_balance')::integer;
        RETURN NEXT;
    END LOOP;
    IF NOT current_setting('transaction_read_only')::boolean THEN
        INSERT INTO wallet.verifications VALUES (run.*);
    END IF;
END
$$;
COMMENT ON FUNCTION wallet.verify IS
    'One row per broken invariant, and none if the ledger is sound. '
    'Starts at from_seq, can check a hash noted earlier, and never blocks posting.';

CREATE OR REPLACE FUNCTION wallet.rebuild_balances(despite_damage boolean DEFAULT false)
RETURNS SETOF wallet.balance_repairs
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET wallet.internal_write = on AS $$
DECLARE
    drifted uuid[];
    damaged boolean;
    repair_time timestamptz;
BEGIN
    -- The long read comes before the lock. Postings made on top of a drifted balance break only running balances.
    SELECT array_agg(f.account_id) FILTER (WHERE f.invariant = 'stored_balance'),
           bool_or(f.invariant IN ('seq', 'hash_chain', 'transaction_balance', 'entry_reference', 'head'))
    INTO drifted, damaged FROM wallet_internal.list_findings(1) f;
    IF drifted IS NULL THEN
        RETURN;
    ELSIF damaged AND despite_damage IS NOT TRUE THEN
        RAISE 'WALLET_PROTECTED: the journal itself is damaged, and a rebuild would copy the damage into balances'
            USING ERRCODE = 'data_corrupted',
                  HINT = 'See wallet.verify(), and restore from a backup. '
                         'To go on anyway, pass despite_damage => true.';
    END IF;

    PERFORM wallet_internal.lock_ledger();
    repair_time := clock_timestamp();
    RETURN QUERY
        WITH repair AS (
            INSERT INTO wallet.balance_repairs
            SELECT repair_time, session_user, a.id, a.balance_value, journal.balance, a.version, journal.version
            FROM wallet.wallet_accounts a, LATERAL (
                SELECT coalesce(sum(CASE e.direction WHEN 'Credit' THEN e.amount_value ELSE -e.amount_value END), 0)
                           AS balance,
                       coalesce(max(e.account_version), 0) AS version
                FROM wallet.ledger_entries e WHERE e.account_id = a.id) journal
            WHERE a.id = ANY (drifted) AND (a.balance_value, a.version) <> (journal.balance, journal.version)
            RETURNING *)
        UPDATE wallet.wallet_accounts a SET balance_value = repair.new_balance, version = repair.new_version
        FROM repair WHERE a.id = repair.account_id
        RETURNING repair.*;
    -- An incomplete ledger neither posts nor logs.
    IF wallet_internal.is_sealed()
        OR NOT EXISTS (SELECT FROM wallet_internal.incomplete_tables WHERE is_exact) THEN
        PERFORM wallet_internal.retry_waiting_dead_letters(ARRAY(
            SELECT l.id FROM wallet.dead_letters l WHERE l.awaits = ANY (drifted) ORDER BY l.id));
        PERFORM wallet_internal.log_action('rebuild_balances', '', NULL, NULL, NULL);
    END IF;
END
$$;
COMMENT ON FUNCTION wallet.rebuild_balances IS
    'Sets stored balances and versions that have drifted to what the journal says, '
    'and records each in wallet.balance_repairs. Never changes the journal.';
