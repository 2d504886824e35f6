-- Refuses accidental writes, a superuser's too. The engine's writes fire no triggers. An SQL function of the extension
-- that writes these tables is declared with SET wallet.internal_write = on, which only a superuser can do.

CREATE OR REPLACE FUNCTION wallet_internal.refuse_change() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'refuse_change_wrapper';

DO $$
DECLARE
    journal_hint CONSTANT text := 'The journal is append-only. Correct it with wallet.post_manual_adjustment().';
    guarded regclass;
    refused text;
    hint text;
BEGIN
    FOR guarded, refused, hint IN VALUES
        ('wallet.ledger_transactions', 'UPDATE OR DELETE OR TRUNCATE', journal_hint),
        ('wallet.ledger_entries', 'UPDATE OR DELETE OR TRUNCATE', journal_hint),
        ('wallet.covered_keys', 'UPDATE OR DELETE OR TRUNCATE', journal_hint),
        ('wallet.wallet_accounts', 'UPDATE OR DELETE OR TRUNCATE',
         'Change a balance with wallet.post_manual_adjustment(), or repair one with wallet.rebuild_balances().'),
        ('wallet.ledger_state', 'UPDATE OR DELETE OR TRUNCATE', 'Only the wallet''s functions change this row.'),
        ('wallet.operator_log', 'UPDATE OR DELETE OR TRUNCATE', 'The log is append-only.'),
        ('wallet.import_stage', 'DELETE OR TRUNCATE', 'Empty the stage with wallet.cancel_import().'),
        ('wallet.dead_letters', 'TRUNCATE', 'DELETE the resolved dead letters instead.'),
        ('wallet.roster', NULL, NULL),
        ('wallet_cdc.outbox', NULL, NULL)
    LOOP
        IF refused IS NOT NULL THEN
            EXECUTE format($trigger$
                CREATE OR REPLACE TRIGGER refuse_change BEFORE %s ON %s
                EXECUTE FUNCTION wallet_internal.refuse_change(%L)
            $trigger$, refused, guarded, hint);
        END IF;
        -- A restore gets through, since its ledger is not sealed.
        EXECUTE format($trigger$
            CREATE OR REPLACE TRIGGER refuse_insert BEFORE INSERT ON %s
            WHEN (wallet_internal.is_sealed_after_posting()) EXECUTE FUNCTION wallet_internal.refuse_change(%L)
        $trigger$, guarded, 'Post through wallet.inbox or the wallet.post_* functions. Restore into a new database.');
        -- See ddl_guards.sql for the prefix.
        IF guarded <> 'wallet.ledger_state'::regclass THEN
            EXECUTE format($trigger$
                CREATE OR REPLACE TRIGGER always_record_row_loss AFTER %s ON %s
                EXECUTE FUNCTION wallet_internal.record_row_loss()
            $trigger$, CASE guarded WHEN 'wallet.dead_letters'::regclass THEN 'TRUNCATE' ELSE 'DELETE OR TRUNCATE' END,
                guarded);
        END IF;
    END LOOP;
END
$$;

CREATE OR REPLACE TRIGGER refuse_delete BEFORE DELETE ON wallet.dead_letters
FOR EACH ROW WHEN (OLD.state <> 'resolved' OR OLD.superseded) EXECUTE FUNCTION wallet_internal.refuse_change(
    'Only resolved dead letters that are not superseded can be deleted. '
    'Close an open one with wallet.dismiss_dead_letter().');
CREATE OR REPLACE TRIGGER always_record_dead_letter_loss AFTER DELETE ON wallet.dead_letters
FOR EACH ROW WHEN (OLD.state <> 'resolved' OR OLD.superseded) EXECUTE FUNCTION wallet_internal.record_row_loss();
