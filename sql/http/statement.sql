-- The statement that a holder downloads.

CREATE OR REPLACE FUNCTION wallet_internal.write_statement_workbook(heading text, lines text) RETURNS bytea
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'write_statement_workbook_wrapper';

-- The account, if the token shows it. An agency sees details only on the lines of agency_id.
CREATE OR REPLACE FUNCTION wallet_internal.get_visible_account(
    account_id uuid, OUT account_kind text, OUT holder_id uuid, OUT agency_id uuid)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    caller uuid := wallet_internal.find_granted_id('wallet.balance.view-own', 'sub');
    company uuid := wallet_internal.find_granted_id('wallet.team.view', 'company_id');
    sees_all boolean := wallet_internal.find_granted_id('wallet.accounts.view-all') IS NOT NULL;
BEGIN
    SELECT shown.* INTO account_kind, holder_id, agency_id FROM (
        SELECT a.account_kind::text, coalesce(a.holder_user_id, a.holder_company_id), NULL::uuid
        FROM wallet.wallet_accounts a WHERE sees_all AND a.id = account_id
        UNION ALL VALUES ('AgentCommission', caller, NULL::uuid), ('ReferralCommission', caller, NULL),
                         ('AgencyCommission', company, NULL)
        UNION ALL SELECT 'AgentCommission', r.user_id, company FROM wallet.roster r WHERE r.company_id = company
    ) shown (kind, holder, agency)
    WHERE wallet.account_id(kind, holder) = account_id ORDER BY agency NULLS FIRST LIMIT 1;
    IF NOT FOUND AND sees_all THEN
        RAISE 'WALLET_ACCOUNT_NOT_FOUND: account_id is not an account'
            USING ERRCODE = 'PT404', DETAIL = 'WALLET_ACCOUNT_NOT_FOUND';
    ELSIF NOT FOUND THEN
        PERFORM wallet_internal.raise_forbidden('the token needs a permission that shows this account');
    END IF;
END
$$;

-- It is made to be handed to the holder, so it never shows an operator's reason, whoever asks for it.
CREATE OR REPLACE FUNCTION wallet_internal.build_statement(
    account_id uuid, date_from text, date_to text, time_zone text, language text, basis text,
    OUT filename text, OUT workbook bytea)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    account record := wallet_internal.get_visible_account(account_id);
    days record := wallet_internal.parse_day_range(date_from, date_to, time_zone);
    scope json := wallet_internal.build_workbook_scope(days.first_day, days.last_day, time_zone, basis, language);
    period record := wallet_internal.find_account_period(account_id, days.starts, days.ends, basis);
    lines refcursor;
BEGIN
    PERFORM wallet_internal.require_line_limit(sum(upper(span) - lower(span)), 'statement')
    FROM unnest(period.versions) span;
    OPEN lines NO SCROLL FOR
        SELECT row_to_json(line)::text FROM wallet_internal.list_journal_lines(account_id, period.versions) j,
        LATERAL (SELECT account.agency_id IS NULL OR j.agency_id = account.agency_id AS is_visible,
                        CASE WHEN period.is_booked THEN j.booked_at ELSE j.created_at END AS counted_at) entry,
        LATERAL (SELECT date_trunc('second', least(j.occurred_at, j.created_at) AT TIME ZONE time_zone) AS occurred_at,
                        date_trunc('second', entry.counted_at AT TIME ZONE time_zone) AS counted_at,
                        j.operation_kind, j.change::text,
                        CASE WHEN is_visible THEN j.adjustment_kind END AS adjustment_kind,
                        CASE WHEN is_visible THEN j.restated_kind END AS restated_kind,
                        CASE WHEN is_visible THEN j.reference END AS reference,
                        CASE WHEN is_visible THEN coalesce(j.payout_order_id, j.accrual_id) END AS source_id,
                        CASE WHEN is_visible THEN j.deal_id END AS deal_id,
                        CASE WHEN is_visible THEN coalesce(j.note, wallet_internal.get_holder_comment(
                            j.comment, j.adjustment_kind, j.actor_user_id)) END AS comment) line
        ORDER BY CASE WHEN period.is_booked THEN j.booked_at END, j.seq;
    workbook := wallet_internal.write_statement_workbook(json_build_object(
        'scope', scope, 'account_id', account_id, 'account_kind', account.account_kind, 'holder_id', account.holder_id,
        'holder_name', wallet_internal.get_holder_name(account.holder_id),
        'opening', period.opening::text)::text,
        lines::text);
    CLOSE lines;
    filename := wallet_internal.format_workbook_name(
        format('statement_%s_%s', account.account_kind, left(account_id::text, 8)), days.first_day, days.last_day);
END
$$;

CREATE OR REPLACE FUNCTION wallet_api.statement_xlsx(
    account_id uuid DEFAULT NULL, date_from text DEFAULT NULL, date_to text DEFAULT NULL,
    time_zone text DEFAULT 'Europe/Moscow', language text DEFAULT 'ru', basis text DEFAULT 'booked')
RETURNS wallet_api."*/*" STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp BEGIN ATOMIC
    SELECT wallet_internal.send_attachment(d.filename, d.workbook)
    FROM wallet_internal.build_statement(account_id, date_from, date_to, time_zone, language, basis) d;
END;
COMMENT ON FUNCTION wallet_api.statement_xlsx IS
'An account''s statement as an XLSX file. Needs a permission that shows the account.

date_from and date_to are inclusive days (YYYY-MM-DD or DD.MM.YYYY) in time_zone, which is a name such as
Asia/Yekaterinburg. language is ru or en, and basis is booked or recorded.
A period of more than 200,000 lines is refused.';

CREATE OR REPLACE FUNCTION wallet_api.statement_file(
    account_id uuid DEFAULT NULL, date_from text DEFAULT NULL, date_to text DEFAULT NULL,
    time_zone text DEFAULT 'Europe/Moscow', language text DEFAULT 'ru', basis text DEFAULT 'booked',
    OUT filename text, OUT content_type text, OUT base64 text)
STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp BEGIN ATOMIC
    SELECT file.*
    FROM wallet_internal.build_statement(account_id, date_from, date_to, time_zone, language, basis) d,
         wallet_internal.encode_workbook(d.filename, d.workbook) file;
END;
COMMENT ON FUNCTION wallet_api.statement_file IS
    'The file of statement_xlsx inside JSON, for postgrest-js. Needs a permission that shows the account.';
