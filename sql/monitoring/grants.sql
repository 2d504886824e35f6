-- Who may monitor the ledger.

GRANT EXECUTE ON FUNCTION wallet.health, wallet.metrics TO wallet_analyst, wallet_operator, wallet_monitor;
