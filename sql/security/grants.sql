-- Who may use the schemas and read the tables.

GRANT USAGE ON SCHEMA wallet TO wallet_ingest, wallet_analyst, wallet_operator, wallet_monitor;
GRANT USAGE ON SCHEMA wallet_cdc TO wallet_cdc, wallet_analyst, wallet_operator;

GRANT SELECT ON ALL TABLES IN SCHEMA wallet, wallet_cdc TO wallet_analyst, wallet_operator;
GRANT EXECUTE ON FUNCTION wallet.accept_lost_rows TO wallet_operator;
