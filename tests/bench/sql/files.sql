-- The input of the cases that read a file. A fixed one has 100 credits, and a growing one a twentieth of all.

CREATE VIEW first_credits AS
SELECT t.*, row_number() OVER (ORDER BY seq) <= 100 AS is_fixed FROM wallet.ledger_transactions t
WHERE operation_kind = 'CommissionCredit' AND seq <= (SELECT greatest(last_seq / 20, 130) FROM wallet.ledger_state);

CREATE VIEW extract_lines AS
SELECT is_fixed, concat_ws(',', 'Commission', accrual_id, share.cells, to_char(occurred_at, 'YYYY-MM-DD'), 1) AS line
FROM first_credits c, LATERAL (
    SELECT concat_ws(',', coalesce(substring(account_kind FROM '(.*)Commission'), 'Platform'),
                     coalesce(holder_id::text, ''), sum(change))
    FROM wallet.journal
    WHERE accrual_id = c.accrual_id AND operation_kind <> 'PayoutDebit' AND account_kind <> 'PlatformSettlement'
    GROUP BY account_kind, holder_id) share (cells);

CREATE VIEW record_lines AS
SELECT is_fixed, json_build_object(
           'topic', topic, 'ts', extract(epoch FROM date_trunc('day', occurred_at))::bigint * 1000,
           'payload', format_credit(md5(id::text)::uuid, agency_id, agent_user_id, 7))::text AS line
FROM first_credits;

CREATE TABLE files AS
SELECT name, convert_to(concat_ws(E'\n', header, string_agg(line, E'\n')), 'UTF8') AS file FROM (
    SELECT 'extract', 'kind,source_id,recipient_type,recipient_id,amount,date,version', * FROM extract_lines
    UNION ALL
    SELECT 'records', NULL, * FROM record_lines) line (format, header),
LATERAL (SELECT 'growing_' || format UNION ALL SELECT 'fixed_' || format WHERE is_fixed) file (name)
GROUP BY name, header;

CREATE VIEW fixed_extract AS SELECT file FROM files WHERE name = 'fixed_extract';
CREATE VIEW growing_extract AS SELECT file FROM files WHERE name = 'growing_extract';
CREATE VIEW fixed_records AS SELECT file FROM files WHERE name = 'fixed_records';
CREATE VIEW growing_records AS SELECT file FROM files WHERE name = 'growing_records';

CREATE TABLE exported_log AS SELECT * FROM wallet.export_operator_log();
