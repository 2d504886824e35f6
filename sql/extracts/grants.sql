-- Who may read files.

GRANT EXECUTE ON FUNCTION wallet.read_events TO wallet_ingest, wallet_analyst, wallet_operator;
GRANT EXECUTE ON FUNCTION wallet_internal.format_number, wallet_internal.parse_extract, wallet_internal.open_extract,
    wallet_internal.parse_date
    TO wallet_analyst, wallet_operator;
