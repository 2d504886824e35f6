-- prepare.sql has renamed these two, unless a user's object depends on them.

-- This then fails with an error that names the object, which must use wallet.period() instead.
DROP FUNCTION IF EXISTS wallet.month(text, text);

-- With as_of added, a call would match both signatures. So the user's views keep the old one under another name, as a
-- function of their own that pg_dump saves with them.
DO $$
BEGIN
    IF to_regprocedure('wallet.reconcile(regclass, timestamptz, timestamptz, text[])') IS NULL THEN
        RETURN;
    END IF;
    CREATE OR REPLACE FUNCTION wallet.reconcile(
        rewards regclass, from_time timestamptz, to_time timestamptz,
        kinds text[] DEFAULT '{Commission, Referral, Payout}')
    RETURNS TABLE (finding text, kind text, source_id uuid, account_kind text, holder_id uuid, extract_amount numeric,
                   ledger_amount numeric, difference numeric, dead_letter_id bigint, dead_letter text)
    STABLE LANGUAGE plpgsql
    AS 'BEGIN RETURN QUERY SELECT * FROM wallet.reconcile(rewards, from_time, to_time, kinds); END';
    ALTER FUNCTION wallet.reconcile RENAME TO reconcile_current;
    ALTER EXTENSION wallet_ext DROP FUNCTION wallet.reconcile_current;
END
$$;
