-- Who may act on the ledger.

GRANT EXECUTE ON FUNCTION
    wallet.retry_dead_letters(bigint[], text, uuid), wallet.retry_dead_letters(bigint, text, uuid),
    wallet.dismiss_dead_letter, wallet.dismiss_dead_letters, wallet.amend_dead_letter, wallet.post_dead_letter_partly,
    wallet.post_manual_adjustment, wallet.restate_source, wallet.accept_dead_letter, wallet.set_approval_threshold,
    wallet.cover_shortfall(bigint, text, uuid, timestamptz, text),
    wallet.reverse_adjustment(uuid, text, uuid, timestamptz, text),
    wallet.approve_adjustment, wallet.reject_adjustment, wallet.export_operator_log, wallet.set_currency
    TO wallet_operator;
