-- Who may deliver and republish outgoing events.

GRANT SELECT ON wallet_cdc.outbox TO wallet_cdc;
GRANT EXECUTE ON FUNCTION wallet_cdc.undelivered, wallet_cdc.heartbeat, wallet_cdc.prune TO wallet_cdc;
GRANT EXECUTE ON FUNCTION wallet.republish TO wallet_operator;
