-- Writes the events of posted transactions to the outbox again.

CREATE OR REPLACE FUNCTION wallet_internal.republish_transactions(seqs bigint[], account_id uuid) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'republish_transactions_wrapper';

CREATE OR REPLACE FUNCTION wallet.republish(
    from_seq bigint DEFAULT NULL, to_seq bigint DEFAULT NULL, account_id uuid DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    seqs bigint[];
BEGIN
    from_seq := coalesce(from_seq, (SELECT s.imported_seq + 1 FROM wallet.ledger_state s), 1);
    IF account_id IS NULL THEN
        SELECT array_agg(seq) INTO seqs
        FROM wallet.ledger_state s, generate_series(greatest(from_seq, 1), least(to_seq, s.last_seq)) seq;
    ELSE
        SELECT array_agg(t.seq ORDER BY t.seq) INTO seqs
        FROM wallet.ledger_entries e JOIN wallet.ledger_transactions t ON t.id = e.transaction_id
        WHERE e.account_id = republish.account_id AND t.seq BETWEEN from_seq AND coalesce(to_seq, t.seq);
    END IF;
    RETURN wallet_internal.republish_transactions(coalesce(seqs, '{}'), account_id);
END
$$;
COMMENT ON FUNCTION wallet.republish IS
    'Writes the events of transactions from_seq to to_seq (inclusive; by default all but imported history), '
    'or of one account, to the outbox again, with the same EventIds. Returns their number.';
