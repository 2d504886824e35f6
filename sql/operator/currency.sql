-- The ledger's one currency.

CREATE OR REPLACE FUNCTION wallet.set_currency(currency_id integer, code text, symbol text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (currency_id BETWEEN 1 AND 32767 AND length(code) <= 16 AND length(symbol) <= 16) IS NOT TRUE THEN
        PERFORM wallet_internal.raise_invalid(
            'currency_id must be from 1 to 32767, and code and symbol are required, of at most 16 characters');
    END IF;
    PERFORM wallet_internal.log_action('set_currency', '', NULL, NULL,
        jsonb_build_object('currency_id', currency_id, 'code', code, 'symbol', symbol));
END
$$;
COMMENT ON FUNCTION wallet.set_currency IS
    'Sets the one currency of the ledger, as in (643, ''RUB'', ''₽''). Only before the first posting.';
