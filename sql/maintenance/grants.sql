-- Who may verify, maintain and backfill the ledger.

GRANT EXECUTE ON FUNCTION wallet.verify TO wallet_analyst, wallet_operator, wallet_monitor;
GRANT EXECUTE ON FUNCTION
    wallet.maintain, wallet.prune_outbox, wallet.rebuild_balances, wallet.reset_clock,
    wallet.begin_import, wallet.import_extract, wallet.finish_import, wallet.cancel_import
    TO wallet_operator;
-- wallet.import_extract reads its caller's table with its caller's rights.
GRANT EXECUTE ON FUNCTION wallet_internal.stage_extract TO wallet_operator;
