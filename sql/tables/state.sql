-- The one row that every posting reads first and writes last.

CREATE TABLE IF NOT EXISTS wallet.ledger_state (
    -- Each release renames this, so that a session which still has an older library stops posting.
    id bigint CONSTRAINT ledger_state_0_2_0_pkey PRIMARY KEY DEFAULT 1,
    currency_id smallint NOT NULL DEFAULT 643,
    currency_code text NOT NULL DEFAULT 'RUB',
    currency_symbol text NOT NULL DEFAULT '₽',
    last_seq bigint NOT NULL DEFAULT 0,
    last_created_at timestamptz NOT NULL DEFAULT 'epoch',
    last_hash bytea NOT NULL DEFAULT decode(repeat('00', 32), 'hex'),
    last_outbox_seq bigint NOT NULL DEFAULT 0,
    last_letter_id bigint NOT NULL DEFAULT 0,
    commission_credits bigint NOT NULL DEFAULT 0,
    adjustments bigint NOT NULL DEFAULT 0,
    referral_credits bigint NOT NULL DEFAULT 0,
    corrections bigint NOT NULL DEFAULT 0,
    payout_debits bigint NOT NULL DEFAULT 0,
    duplicates bigint NOT NULL DEFAULT 0,
    contract_version_warnings bigint NOT NULL DEFAULT 0,
    last_log_id bigint NOT NULL DEFAULT 0,
    opening_balances bigint NOT NULL DEFAULT 0,
    commission_credits_settled numeric(32, 2),
    adjustments_settled numeric(32, 2),
    referral_credits_settled numeric(32, 2),
    corrections_settled numeric(32, 2),
    payout_debits_settled numeric(32, 2),
    opening_balances_settled numeric(32, 2),
    covered_keys bigint NOT NULL DEFAULT 0,
    kept_letters bigint,
    roster_rows bigint,
    last_link bytea,
    boot_id uuid,
    booted_at timestamptz,
    clock_jumped boolean NOT NULL DEFAULT false,
    id_floor timestamptz,
    misdated_seqs int8multirange NOT NULL DEFAULT '{}',
    cutover timestamptz,
    extracted_at timestamptz,
    sealed boolean NOT NULL DEFAULT false,
    mappings_stamp uuid,
    importing boolean NOT NULL DEFAULT false,
    staged_records bigint NOT NULL DEFAULT 0,
    imported_seq bigint,
    imported_at timestamptz,
    sink_heard_at timestamptz
);
INSERT INTO wallet.ledger_state (id) SELECT 1 WHERE NOT EXISTS (SELECT FROM wallet.ledger_state);

CALL wallet_internal.describe('wallet.ledger_state', 'One row: the currency, the head of the journal, and counters.',
    'id', 'Always 1.',
    'currency_id', 'The one CurrencyId that posts: see wallet.set_currency().',
    'currency_code', 'For the CurrencySnapshot of outgoing events.',
    'currency_symbol', 'For the CurrencySnapshot of outgoing events.',
    'last_seq', 'The seq of the newest transaction.',
    'last_created_at', 'When the newest transaction was recorded.',
    'last_hash', 'The hash of the newest transaction. Note it elsewhere, and wallet.verify() can check it later.',
    'last_outbox_seq', 'The seq of the newest outgoing event.',
    'last_letter_id', 'The id of the newest dead letter.',
    'commission_credits', 'Transactions of this kind.',
    'adjustments', 'Transactions of this kind.',
    'referral_credits', 'Transactions of this kind.',
    'corrections', 'Transactions of this kind.',
    'payout_debits', 'Transactions of this kind.',
    'duplicates', 'Events that arrived again after they had posted.',
    'contract_version_warnings', 'Events that arrived with a ContractVersion other than 1.',
    'last_log_id', 'The id of the newest row of wallet.operator_log.',
    'opening_balances', 'Transactions of this kind.',
    'commission_credits_settled', 'Their sum on PlatformSettlement. Null until it is first counted.',
    'adjustments_settled', 'Their sum on PlatformSettlement. Null until it is first counted.',
    'referral_credits_settled', 'Their sum on PlatformSettlement. Null until it is first counted.',
    'corrections_settled', 'Their sum on PlatformSettlement. Null until it is first counted.',
    'payout_debits_settled', 'Their sum on PlatformSettlement. Null until it is first counted.',
    'opening_balances_settled', 'Their sum on PlatformSettlement. Null until it is first counted.',
    'covered_keys', 'Rows in wallet.covered_keys.',
    'kept_letters', 'Letters that are unresolved or superseded. Null until they are first counted.',
    'roster_rows', 'Rows in wallet.roster. Null until they are first counted.',
    'last_link', 'The end of the hash chain, if a covered key follows the newest transaction.',
    'boot_id', 'Which start of the machine booted_at belongs to.',
    'booted_at', 'The clock less the uptime, when it was last believed. It moves if the clock is set.',
    'clock_jumped', 'The clock is over an hour ahead of that, so postings go by uptime.',
    'id_floor', 'The least time in a new transaction''s id, after wallet.reset_clock().',
    'misdated_seqs', 'Transactions that a wrong clock dated ahead: see wallet.reset_clock().',
    'extracted_at', 'When the newest imported extract was taken.',
    'cutover', 'An event from before this may be inside an opening balance.',
    'sealed', 'The tables have been found to belong together. A restore clears it.',
    'mappings_stamp', 'Changes with every mapping, so that sessions read them again.',
    'importing', 'The inbox stages records, and posts none.',
    'staged_records', 'Rows in wallet.import_stage that wait to post.',
    'imported_seq', 'The last transaction of the import.',
    'imported_at', 'When the import finished.',
    'sink_heard_at', 'When a heartbeat last came through Kafka and the sink.');

-- Takes the posting lock for the rest of the transaction.
CREATE OR REPLACE FUNCTION wallet_internal.lock_ledger() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'lock_ledger_wrapper';

-- The same, and refuses a ledger whose tables do not belong together.
CREATE OR REPLACE FUNCTION wallet_internal.open_ledger() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'open_ledger_wrapper';

-- The message starts with the code, and the detail is the code alone, for HTTP clients.
CREATE OR REPLACE FUNCTION wallet_internal.refuse(code text, cause text, state text DEFAULT 'invalid_parameter_value')
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE '%: %', code, cause USING ERRCODE = state, DETAIL = code;
END
$$;
