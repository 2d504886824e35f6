-- Who may use wallet_api.

GRANT EXECUTE ON FUNCTION wallet.set_claims TO wallet_operator;
GRANT EXECUTE ON FUNCTION
    wallet.find_reference, wallet_internal.match_reference, wallet_internal.match_pattern,
    wallet_internal.normalize_search_text
    TO wallet_analyst, wallet_operator;
-- A posting evaluates the expressions of the indexes on references and names as its caller.
GRANT EXECUTE ON FUNCTION wallet_internal.normalize_search_text TO wallet_ingest;

GRANT USAGE ON SCHEMA wallet_api TO wallet_web, wallet_monitor;
GRANT SELECT ON ALL TABLES IN SCHEMA wallet_api TO wallet_web;
GRANT EXECUTE ON FUNCTION
    wallet_api.string_agg(text, text), wallet_api.statement_xlsx, wallet_api.statement_file,
    wallet_api.trial_balance_xlsx, wallet_api.trial_balance_file, wallet_api.reconcile, wallet_api.create_adjustment,
    wallet_api.reverse_adjustment, wallet_api.cover_shortfall, wallet_api.approve_adjustment,
    wallet_api.reject_adjustment, wallet_api.retry_dead_letters, wallet_api.amend_dead_letter,
    wallet_api.post_dead_letter_partly, wallet_api.dismiss_dead_letter, wallet_api.dismiss_dead_letters,
    wallet_api.restate_source, wallet_api.accept_dead_letter, wallet_api.search_ledger
    TO wallet_web;
GRANT EXECUTE ON FUNCTION
    wallet_api.trial_balance, wallet_api.ageing, wallet_api.general_ledger_xlsx, wallet_api.general_ledger_file,
    wallet_api.reconcile_totals, wallet_api.close_period, wallet_api.set_agency_name, wallet_api.acknowledge_anomaly
    TO wallet_web;
GRANT EXECUTE ON FUNCTION
    wallet_api.metrics, wallet_api.caller, wallet_api.openapi, wallet_api.before_request, wallet_api.json_agg(record),
    wallet_internal.raise_forbidden
    TO wallet_web, wallet_monitor;

-- The views call these. Without the use of their schemas, wallet_web cannot.
GRANT EXECUTE ON FUNCTION
    wallet.account_id, wallet_internal.require_permission, wallet_internal.get_permitted_limit,
    wallet_internal.match_pattern, wallet_internal.normalize_search_text, wallet_internal.match_reference,
    wallet_internal.list_dead_letter_shortfalls,
    wallet_internal.get_scan_deadline, wallet_internal.check_scan_deadline, wallet_internal.list_ageing_chunk
    TO wallet_web;
GRANT EXECUTE ON FUNCTION
    wallet_internal.list_caller_accounts, wallet_internal.list_caller_agents, wallet_internal.list_ledger_months,
    wallet_internal.sum_account_earnings, wallet_internal.sum_agency_earnings, wallet_internal.get_holder_name,
    wallet_internal.get_health_for_caller, wallet_internal.get_source_kind,
    wallet_internal.get_holder_comment, wallet_internal.get_accrual_share,
    wallet_internal.list_legacy_shares, wallet_internal.list_caller_legacy_shares, wallet_internal.list_agency_holders,
    wallet_internal.list_anomalies, wallet_internal.list_summary_lines, wallet_internal.list_dead_letter_holders
    TO wallet_web;
