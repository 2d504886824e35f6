-- The transactions of a period, by recorded or by booked time.
--
-- A period is a range of transaction ids. By booked time, a few transactions lie on the wrong side of each bound:
-- these are its shifts. Any choice of bounds gives the same result, and a good choice gives few shifts.

-- The planner cannot know how few rows match both ranges, so it is held to the BRIN index.
CREATE OR REPLACE FUNCTION wallet_internal.list_occurred_between(
    first_seq bigint, last_seq bigint, from_time timestamptz, to_time timestamptz)
RETURNS SETOF uuid STABLE ROWS 10 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan SET jit = off SET enable_seqscan = off SET enable_indexscan = off AS $$
BEGIN
    IF first_seq <= last_seq THEN
        RETURN QUERY
            SELECT t.id FROM wallet.ledger_transactions t
            WHERE t.seq BETWEEN first_seq AND last_seq AND t.occurred_at >= from_time AND t.occurred_at < to_time;
    END IF;
END
$$;

-- Every transaction before first_recorded was recorded before moment. None after last_booked is booked before it.
CREATE OR REPLACE FUNCTION wallet_internal.find_booking_limits(
    moment timestamptz, OUT first_recorded bigint, OUT last_booked bigint)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = auto AS $$
DECLARE
    first_id uuid := wallet_internal.find_first_id_from(moment);
BEGIN
    SELECT coalesce((SELECT t.seq FROM wallet.ledger_transactions t WHERE t.id = first_id), s.last_seq + 1),
           coalesce((SELECT min(c.seq) FROM wallet_internal.closes c WHERE c.until >= moment), s.last_seq)
    INTO first_recorded, last_booked FROM wallet.ledger_state s;
END
$$;

-- The transaction at which event times reach moment. That is far from the first one recorded after it if the history
-- was posted late through the inbox. The search gallops from there, so a single late event cannot mislead it.
CREATE OR REPLACE FUNCTION wallet_internal.find_booked_bound(moment timestamptz) RETURNS uuid
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = auto AS $$
DECLARE
    limits record := wallet_internal.find_booking_limits(moment);
    bound bigint := limits.first_recorded;
    step bigint := 1;
    is_growing boolean := true;
    is_before boolean;
BEGIN
    WHILE step > 0 LOOP
        is_before := bound + step - 1 <= limits.last_booked AND (
            SELECT t.occurred_at < moment FROM wallet.ledger_transactions t WHERE t.seq = bound + step - 1) IS TRUE;
        bound := bound + step * is_before::integer;
        is_growing := is_growing AND is_before;
        step := CASE WHEN is_growing THEN step * 2 ELSE step / 2 END;
    END LOOP;
    RETURN coalesce((SELECT t.id FROM wallet.ledger_transactions t WHERE t.seq = bound),
                    'ffffffff-ffff-ffff-ffff-ffffffffffff');
END
$$;

-- sign is 1 for a transaction from bound_id on that is booked before moment, and -1 for one before bound_id that is
-- not. bound_id must not be before the first transaction recorded from moment on.
CREATE OR REPLACE FUNCTION wallet_internal.list_shifts(moment timestamptz, bound_id uuid)
RETURNS TABLE (transaction_id uuid, sign integer) STABLE ROWS 100 LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    limits record := wallet_internal.find_booking_limits(moment);
    first_recorded bigint := limits.first_recorded;
    last_booked bigint := limits.last_booked;
    bound bigint := coalesce((SELECT t.seq FROM wallet.ledger_transactions t WHERE t.id = bound_id),
                             (SELECT s.last_seq + 1 FROM wallet.ledger_state s));
    last_skipped bigint := least(bound - 1, last_booked);
BEGIN
    RETURN QUERY
        SELECT candidate.id, candidate.sign FROM (
            SELECT id, 1 FROM wallet_internal.list_occurred_between(bound, last_booked, '-infinity', moment) id
            UNION
            -- What a close moved to a later time: late events, and the list of a close that was replayed.
            SELECT id, -1
            FROM (SELECT c.seq, lead(c.seq) OVER (ORDER BY c.until) AS next_seq, c.until
                  FROM wallet_internal.closes c) closed,
                 wallet_internal.list_occurred_between(
                     greatest(first_recorded, closed.seq + 1), least(last_skipped, closed.next_seq),
                     '-infinity', least(closed.until, moment)) id
            WHERE first_recorded <= least(last_skipped, closed.next_seq)
            UNION
            SELECT id, -1
            FROM wallet_internal.closes c, unnest(coalesce(c.moved_in, '{}') + coalesce(c.moved_out, '{}')) moved,
                 wallet_internal.list_occurred_between(
                     greatest(first_recorded, lower(moved)), least(last_skipped, upper(moved) - 1),
                     '-infinity', moment) id
        ) candidate (id, sign)
        WHERE (SELECT b.booked_at < moment FROM wallet_internal.booked_transactions b WHERE b.id = candidate.id)
              = (candidate.sign > 0);
    RETURN QUERY
        SELECT id, -1 FROM wallet_internal.list_occurred_between(first_recorded, last_skipped, moment, 'infinity') id
        UNION ALL
        SELECT t.id, -1 FROM generate_series(last_booked + 1, bound - 1) later (seq),
                             LATERAL (SELECT id FROM wallet.ledger_transactions WHERE seq = later.seq OFFSET 0) t;
END
$$;

-- The period holds the ids in [first_id, end_id), apart from its shifts if is_booked.
CREATE OR REPLACE FUNCTION wallet_internal.resolve_period(
    INOUT from_time timestamptz, INOUT to_time timestamptz, basis text,
    OUT first_id uuid, OUT end_id uuid, OUT is_booked boolean)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET plan_cache_mode = auto AS $$
BEGIN
    SELECT p.from_time, p.to_time INTO from_time, to_time FROM wallet_internal.normalize_period(from_time, to_time) p;
    is_booked := CASE lower(trim(basis)) WHEN 'booked' THEN true WHEN 'recorded' THEN false END;
    IF is_booked THEN
        first_id := wallet_internal.find_booked_bound(from_time);
        end_id := greatest(first_id, wallet_internal.find_booked_bound(to_time));
    ELSIF NOT is_booked THEN
        first_id := wallet_internal.find_first_id_from(from_time);
        end_id := wallet_internal.find_first_id_from(to_time);
    ELSE
        PERFORM wallet_internal.raise_invalid('basis must be recorded or booked');
    END IF;
END
$$;

-- A transaction joins the period if at_end - at_start is 1, and leaves it if that is -1.
CREATE OR REPLACE FUNCTION wallet_internal.list_period_shifts(
    from_time timestamptz, to_time timestamptz, first_id uuid, end_id uuid)
RETURNS TABLE (transaction_id uuid, at_start integer, at_end integer) STABLE BEGIN ATOMIC
    SELECT transaction_id, coalesce(first.sign, 0), coalesce(last.sign, 0)
    FROM wallet_internal.list_shifts(from_time, first_id) first
    FULL JOIN wallet_internal.list_shifts(to_time, end_id) last USING (transaction_id);
END;

-- What each shifted entry adds to the figures of the id range to give the booked ones.
CREATE OR REPLACE FUNCTION wallet_internal.list_bridge_entries(
    from_time timestamptz, to_time timestamptz, first_id uuid, end_id uuid)
RETURNS TABLE (transaction_id uuid, account_id uuid, account_version bigint,
               opening numeric, debit numeric, credit numeric, at_start integer, at_end integer)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan SET jit = off AS $$
BEGIN
    RETURN QUERY
        SELECT s.transaction_id, e.account_id, e.account_version, s.at_start * e.change,
               (s.at_end - s.at_start) * greatest(-e.change, 0.00), (s.at_end - s.at_start) * greatest(e.change, 0.00),
               s.at_start, s.at_end
        FROM wallet_internal.list_period_shifts(from_time, to_time, first_id, end_id) s,
             LATERAL (SELECT * FROM wallet_internal.signed_entries x
                      WHERE x.transaction_id = s.transaction_id OFFSET 0) e;
END
$$;

CREATE OR REPLACE FUNCTION wallet.bridge(from_time timestamptz, to_time timestamptz)
RETURNS TABLE (seq bigint, transaction_id uuid, operation_kind text, occurred_at timestamptz, created_at timestamptz,
               booked_at timestamptz, account_id uuid, account_kind text, holder_id uuid,
               opening numeric, debit numeric, credit numeric, closing numeric)
STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    period record := wallet_internal.resolve_period(from_time, to_time, 'recorded');
BEGIN
    RETURN QUERY
        SELECT t.seq, t.id, t.operation_kind::text, t.occurred_at, t.created_at, t.booked_at,
               a.id, a.account_kind::text, coalesce(a.holder_user_id, a.holder_company_id),
               b.opening, b.debit, b.credit, b.opening + b.credit - b.debit
        FROM wallet_internal.list_bridge_entries(period.from_time, period.to_time, period.first_id, period.end_id) b
        JOIN wallet_internal.booked_transactions t ON t.id = b.transaction_id
        JOIN wallet.wallet_accounts a ON a.id = b.account_id
        ORDER BY 1, 8, 9;
END
$$;
COMMENT ON FUNCTION wallet.bridge IS
    'The entries that make a period''s booked trial balance differ from its recorded one. '
    'Their figures, added to the recorded ones, give the booked ones.';
