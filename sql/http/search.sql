-- A page of the ledger by holder. A filter on platform_ledger either sorts all entries of the matching accounts or
-- scans the journal, since the planner cannot merge accounts. This reads a page of each, however long its history.

-- repair.sql says how the defaults mark an argument as required or optional.
CREATE OR REPLACE FUNCTION wallet_api.search_ledger(
    name text DEFAULT '', holder uuid DEFAULT coalesce(NULL::uuid), before uuid DEFAULT coalesce(NULL::uuid),
    page_size integer DEFAULT 20)
RETURNS SETOF wallet_api.platform_ledger STABLE LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan SET jit = off AS $$
BEGIN
    PERFORM wallet_internal.require_permission('wallet.accounts.view-all');
    name := replace(nullif(name, ''), '*', '%');
    IF num_nonnulls(name, holder) <> 1 THEN
        PERFORM wallet_internal.raise_invalid('give either name or holder');
    ELSIF (page_size BETWEEN 1 AND 200) IS NOT TRUE THEN
        PERFORM wallet_internal.raise_invalid('page_size must be from 1 to 200');
    END IF;
    RETURN QUERY
        WITH head AS (
            -- Only the accounts with the newest last entries can be on the page.
            SELECT e.account_id, e.account_version FROM wallet_internal.named_accounts a, LATERAL (
                SELECT * FROM wallet.ledger_entries
                WHERE account_id = a.id
                  AND account_version = coalesce(wallet_internal.find_version_before(a.id, before), a.version)
                OFFSET 0) e
            WHERE a.holder_id = holder OR wallet_internal.match_pattern(a.display_name, name)
            ORDER BY e.transaction_id DESC FETCH FIRST page_size ROWS WITH TIES
        ), page AS (
            SELECT e.* FROM head, LATERAL (
                SELECT account_id, account_version, transaction_id FROM wallet.ledger_entries
                WHERE account_id = head.account_id
                  AND account_version BETWEEN head.account_version - page_size + 1 AND head.account_version
                OFFSET 0) e
            ORDER BY e.transaction_id DESC FETCH FIRST page_size ROWS WITH TIES
        )
        SELECT line.* FROM page, LATERAL (
            SELECT * FROM wallet_api.platform_ledger
            WHERE account_id = page.account_id AND account_version = page.account_version OFFSET 0) line
        ORDER BY line.transaction_id DESC, line.account_id;
END
$$;
COMMENT ON FUNCTION wallet_api.search_ledger IS
'The newest entries of the holders with a name, or of one holder. Needs wallet.accounts.view-all.

name is a pattern as for ilike, such as *PART*. For the next page, give the last transaction_id as before.
A page has page_size rows, and more if that is needed to complete its last transaction.';
