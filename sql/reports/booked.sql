-- Booked time. It follows from the journal and the closes, so a posting stores nothing for it.

CREATE OR REPLACE VIEW wallet.closed_periods AS
SELECT lag(c.until) OVER (ORDER BY l.id) AS starts, c.until, l.at AS closed_at, l.login AS closed_by,
       l.actor_user_id, l.reason, c.seq, decode(c.hash, 'hex') AS hash, c.open_letters,
       c.debit, c.credit, c.owed, c.closing, c.digest, c.dismissed_credits, c.dismissed_debits
FROM wallet.operator_log l, jsonb_to_record(l.details) c (
    until timestamptz, seq bigint, hash text, open_letters bigint,
    debit numeric, credit numeric, owed numeric, closing jsonb, digest text,
    dismissed_credits numeric, dismissed_debits numeric)
WHERE l.action = 'close_period';

CALL wallet_internal.describe('wallet.closed_periods',
    'One row per wallet.close_period(). wallet.verify() checks them.',
    'starts', 'Where the close before it ended; null on the first.',
    'until', 'All booked time before this is closed.',
    'closed_at', 'When it was closed.',
    'closed_by', 'The database user who closed it.',
    'seq', 'The newest transaction then. No later one is booked in the period.',
    'hash', 'The hash of that transaction; null if there was none.',
    'open_letters', 'How many dead letters from before until were still open.',
    'debit', 'The debits booked in [starts, until).',
    'credit', 'The credits booked in it.',
    'owed', 'The closing balances of all holders.',
    'closing', 'The closing balance of each kind of account.',
    'digest', 'SHA-256 of every account''s line in the booked trial balance.',
    'dismissed_credits', 'What dead letters from before until, dismissed by then, would have added to holders.',
    'dismissed_debits', 'What they would have taken from holders. Both are null on a close by release 0.2.0.');
CALL wallet_internal.describe_like('wallet.closed_periods', 'wallet.operator_log');

-- A close that was made again after a restore lists, by seq, what the replay had booked after its period and what it
-- had wrongly booked in it: see lost_closes.sql. Any other close has neither list.
CREATE OR REPLACE VIEW wallet_internal.closes AS
SELECT (details ->> 'until')::timestamptz AS until, (details ->> 'seq')::bigint AS seq,
       (details ->> 'moved_in')::int8multirange AS moved_in, (details ->> 'moved_out')::int8multirange AS moved_out
FROM wallet.operator_log WHERE action = 'close_period';

-- closed_until is how far time was closed when the transaction posted. It is later than created_at only if the clock
-- was set back after a close. No subquery is correlated: its cost for each row would make small queries use JIT.
CREATE OR REPLACE VIEW wallet_internal.default_bookings AS
SELECT t.*,
       CASE WHEN t.seq <@ (SELECT range_agg(moved_in) FROM wallet_internal.closes)
                THEN (ARRAY(SELECT until - interval '1 microsecond' FROM wallet_internal.closes, unnest(moved_in) span
                            ORDER BY lower(span)))[width_bucket(t.seq, ARRAY(
                                SELECT lower(span) FROM wallet_internal.closes, unnest(moved_in) span ORDER BY 1))]
            WHEN t.seq <@ (SELECT range_agg(moved_out) FROM wallet_internal.closes)
              OR least(t.occurred_at, t.created_at) < t.closed_until THEN greatest(t.created_at, t.closed_until)
            ELSE least(t.occurred_at, t.created_at) END AS default_booked_at
FROM (SELECT typed.*, (ARRAY(SELECT until FROM wallet_internal.closes ORDER BY until))[
          width_bucket(typed.seq, ARRAY(SELECT seq + 1 FROM wallet_internal.closes ORDER BY until))] AS closed_until
      FROM wallet_internal.source_transactions typed) t;

-- A restatement or a reversal has the occurred_at of what it corrects. If that time is closed, and the corrected
-- transaction was therefore booked in a later period that is still open, the correction is booked with it.
--
-- The planner charges the lookup to every row, which would make small queries use JIT. It expects 1,000 rows of the
-- empty first branch, so under LIMIT 1 it charges a thousandth.
CREATE OR REPLACE VIEW wallet_internal.booked_transactions AS
SELECT t.*, coalesce(CASE WHEN coalesce(t.restated_id, t.reverses_id) IS NOT NULL THEN (
           SELECT NULL::timestamptz FROM generate_series(1, (SELECT 0))
           UNION ALL
           SELECT min(o.default_booked_at)
           FROM (SELECT seq, occurred_at, default_booked_at FROM wallet_internal.default_bookings
                 WHERE id = t.reverses_id OR source_id = t.restated_id OR restated_id = t.restated_id OFFSET 0) o
           WHERE o.seq < t.seq AND o.occurred_at = t.occurred_at AND o.default_booked_at >= t.closed_until
             AND t.occurred_at < t.closed_until
             AND NOT t.seq <@ (SELECT coalesce(range_agg(moved_in), '{}') + coalesce(range_agg(moved_out), '{}')
                               FROM wallet_internal.closes)
           LIMIT 1) END, t.default_booked_at) AS booked_at
FROM wallet_internal.default_bookings t;

CREATE OR REPLACE VIEW wallet.booked_times AS
SELECT id AS transaction_id, seq, occurred_at, created_at, booked_at FROM wallet_internal.booked_transactions;

CALL wallet_internal.describe('wallet.booked_times', 'Each transaction with the time at which it counts in the books.',
    'transaction_id', 'Its row in wallet.ledger_transactions.',
    'booked_at', 'occurred_at, but never after created_at. If that period was closed when it posted: created_at, '
        'or for a correction the booked time of what it corrects, while that is open.');
CALL wallet_internal.describe_like('wallet.booked_times', 'wallet.ledger_transactions');
