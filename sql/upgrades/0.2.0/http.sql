-- The ilike operator depends on this function, so prepare.sql has kept it. Release 0.1.0 has neither.

DO $$
BEGIN
    IF to_regproc('wallet_internal.alike') IS NOT NULL THEN
        ALTER FUNCTION wallet_internal.alike RENAME TO match_pattern;
    END IF;
END
$$;
