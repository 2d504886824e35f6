-- The demo, after load.sql.

\echo
\echo 'The whole stream goes in with one statement:  INSERT INTO wallet.inbox (topic, payload) SELECT ...'
\echo
SELECT pg_temp.insert_records(min(line), max(line)) FROM records \gset

\pset title 'Events in'
SELECT topic, count(*) AS events FROM records GROUP BY topic ORDER BY min(line);

\pset title 'Balances'
TABLE balances;
COPY (TABLE balances) TO STDOUT (FORMAT csv, HEADER) \g :csv

SELECT count(*) > 0 AS has_dead_letters FROM wallet.dead_letters \gset
\if :has_dead_letters
    \pset title 'Dead letters (the first 10, open ones first). A resolved one came early, waited, and posted by itself.'
    SELECT kafka_offset AS line, state, error_code, detail FROM wallet.dead_letters
    ORDER BY state = 'resolved', id LIMIT 10;
\endif

\pset title 'Totals'
SELECT total, value FROM wallet.ledger_state, LATERAL (VALUES
    ('transactions posted', last_seq),
    ('duplicates skipped', duplicates),
    ('events out, for Kafka', last_outbox_seq),
    ('dead letters resolved', (SELECT count(*) FROM wallet.dead_letters WHERE state = 'resolved')),
    ('dead letters open', (SELECT count(*) FROM wallet.dead_letters WHERE state <> 'resolved')),
    ('owed to holders', (SELECT coalesce(sum(balance_value), 0) FROM balances WHERE holder_id IS NOT NULL)),
    ('sum of all balances', (SELECT coalesce(sum(balance_value), 0) FROM balances))
) totals (total, value);

-- Only the sample stream has this referral. The rollback leaves the ledger as the balances above show it.
\set referral_id 00000000-0000-4000-8000-000000000002
SELECT count(*) > 0 AS has_referral FROM wallet.ledger_transactions
WHERE (source_id, operation_kind) = (:'referral_id', 'ReferralCredit') \gset
\if :has_referral
    BEGIN;
    SELECT wallet.restate_source('Referral', :'referral_id',
        '[{"recipient_type": "Partner", "recipient_id": "b0000000-0000-4000-8000-000000000002", "amount": "50000.00"}]',
        reason => 'Credited to the wrong partner', actor_user_id => 'e0000000-0000-4000-8000-000000000001') \gset
    \pset title 'A correction, rolled back afterwards: wallet.restate_source() moves the referral to another partner'
    SELECT * FROM balances WHERE account_kind = 'ReferralCommission';
    ROLLBACK;
\endif

SELECT month, starts, ends, coalesce(ends <= now(), false) AND NOT EXISTS (TABLE wallet.closed_periods) AS can_close
FROM (SELECT to_char(min(booked_at) AT TIME ZONE 'Europe/Moscow', 'YYYY-MM') AS month FROM wallet.booked_times) first,
     wallet.period(month) \gset
\if :can_close
    SELECT seq FROM wallet.close_period(:'ends', despite_letters => true) \gset
    \set title 'The first month, ' :month ', is now closed: no late event will change these figures.'
    \pset title :title
    SELECT account_kind, sum(opening) AS opening, sum(debit) AS debit, sum(credit) AS credit, sum(closing) AS closing
    FROM wallet.trial_balance(:'starts', :'ends', basis => 'booked') GROUP BY 1 ORDER BY 1;
\endif

\echo 'The balances are also in target/demo/balances.csv. For your own events: make demo EVENTS=file.jsonl'
