-- Who may run the reports.

GRANT EXECUTE ON FUNCTION
    wallet.account_id, wallet.period, wallet.balance_at, wallet.turnover,
    wallet.statement(uuid, timestamptz, timestamptz), wallet.statement(uuid, timestamptz, timestamptz, text),
    wallet.trial_balance(timestamptz, timestamptz), wallet.trial_balance(timestamptz, timestamptz, text),
    wallet.bridge, wallet.general_ledger, wallet.ageing, wallet.reconcile, wallet.reconcile_totals
    TO wallet_analyst, wallet_operator;
GRANT EXECUTE ON FUNCTION
    wallet.set_agency_name, wallet.set_organization, wallet.close_period, wallet.acknowledge_anomaly
    TO wallet_operator;

-- Reports run with their caller's rights, so the caller needs their helpers.
GRANT USAGE ON SCHEMA wallet_internal TO wallet_analyst, wallet_operator;
GRANT EXECUTE ON FUNCTION
    wallet_internal.list_dead_letter_claims, wallet_internal.list_dead_letter_changes,
    wallet_internal.list_dead_letter_shortfalls, wallet_internal.list_dead_letter_settlements
    TO wallet_analyst, wallet_operator;
GRANT SELECT ON wallet_internal.settlements, wallet_internal.unposted_moves TO wallet_analyst, wallet_operator;

GRANT SELECT ON
    wallet_internal.closes, wallet_internal.booked_transactions, wallet_internal.source_transactions,
    wallet_internal.signed_entries, wallet_internal.movements, wallet_internal.unposted_movements
    TO wallet_analyst, wallet_operator;
GRANT EXECUTE ON FUNCTION
    wallet_internal.raise_error, wallet_internal.raise_invalid,
    wallet_internal.get_day_start, wallet_internal.get_holder_name,
    wallet_internal.get_source_kind, wallet_internal.find_first_id_from, wallet_internal.find_version_before,
    wallet_internal.list_opening_balances, wallet_internal.normalize_period, wallet_internal.resolve_period,
    wallet_internal.list_occurred_between,
    wallet_internal.find_booking_limits, wallet_internal.find_booked_bound, wallet_internal.list_shifts,
    wallet_internal.list_period_shifts, wallet_internal.list_bridge_entries, wallet_internal.find_account_period,
    wallet_internal.list_journal_lines, wallet_internal.sum_settlement_entries, wallet_internal.list_legacy_shares,
    wallet_internal.find_write_off_accrual, wallet_internal.find_accrual_origin, wallet_internal.encode_movement,
    wallet_internal.allocate_payouts, wallet_internal.compute_ageing, wallet_internal.get_accrual_share,
    wallet_internal.list_anomalies, wallet_internal.compare_extract, wallet_internal.list_differences,
    wallet_internal.sum_comparison, wallet_internal.find_opening, wallet_internal.find_event_time_bound
    TO wallet_analyst, wallet_operator;
