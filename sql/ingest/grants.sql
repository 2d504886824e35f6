-- Who may post and map events, and track offsets.

GRANT SELECT, INSERT ON wallet.inbox TO wallet_ingest;
GRANT EXECUTE ON FUNCTION wallet_internal.refuse_silent_inbox TO wallet_ingest;
GRANT EXECUTE ON FUNCTION
    wallet.post_commission_credit, wallet.post_distribution_adjustment, wallet.post_referral_accrual,
    wallet.post_payout_order
    TO wallet_ingest;

GRANT EXECUTE ON FUNCTION wallet.preview, wallet.preview_record TO wallet_analyst, wallet_operator;
GRANT EXECUTE ON FUNCTION wallet.set_mapping, wallet.set_input_topics, wallet.acknowledge_ingest_gap TO wallet_operator;

GRANT SELECT ON wallet.ingest_partitions TO wallet_ingest, wallet_monitor;
GRANT EXECUTE ON FUNCTION wallet.report_broker_offsets TO wallet_ingest;
