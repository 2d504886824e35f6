-- What each record would do, after load.sql. They post one by one, since a payout needs the credits before it.

SET synchronous_commit = off;
CREATE TEMP TABLE outcomes (line bigint, topic text, status text, reason text);

DO $$
DECLARE
    sample records;
BEGIN
    FOR sample IN SELECT * FROM records ORDER BY line LOOP
        INSERT INTO outcomes SELECT sample.line, sample.topic,
            wallet.preview_record(sample.topic, sample.payload_bytes, sample.message_type) ->> 'status';
        PERFORM pg_temp.insert_records(sample.line, sample.line);
        COMMIT;
    END LOOP;
END
$$;

-- A later record may have released one that waited. Only the first copy of it has a dead letter.
UPDATE outcomes o
SET status = CASE WHEN now.status <> 'duplicate' THEN now.status WHEN l.id IS NULL THEN 'duplicate' ELSE 'postable' END,
    reason = now.error_code || ': ' || now.detail
FROM records r
CROSS JOIN jsonb_to_record(wallet.preview_record(r.topic, r.payload_bytes, r.message_type))
    AS now (status text, error_code text, detail text)
LEFT JOIN wallet.dead_letters l ON l.kafka_offset = r.line
WHERE r.line = o.line AND o.status IN ('waiting', 'rejected');

\pset format unaligned
\pset tuples_only on
SELECT format(E'%s: %s of %s would post\n',
              topic, coalesce(sum(records) FILTER (WHERE status = 'postable'), 0), sum(records))
    || string_agg(format(E'  %s %s (line%s %s%s)%s\n', records, replace(status, 'postable', 'would post'),
                         CASE WHEN records > 1 THEN 's' END, array_to_string(lines[:5], ', '),
                         CASE WHEN records > 5 THEN ', ...' END, E'\n      ' || reason),
                  '' ORDER BY status <> 'postable', lines[1])
FROM (SELECT topic, status, reason, count(*) AS records, array_agg(line ORDER BY line) AS lines
      FROM outcomes GROUP BY topic, status, reason) grouped
GROUP BY topic ORDER BY topic;

SELECT 'The file has no records.' WHERE NOT EXISTS (SELECT FROM records);
SELECT format(E'Warning: %s\n  %s\n', detail, remedy)
FROM wallet.health() WHERE check_name = 'event_times' AND status <> 'ok';

\pset format aligned
\pset tuples_only off
\pset title 'What they would add up to'
SELECT account_kind, count(*) AS accounts, sum(balance_value) AS balance FROM balances GROUP BY 1 ORDER BY 1;
