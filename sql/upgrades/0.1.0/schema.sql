-- Brings the types and tables of 0.1.0 to those of 0.2.0.

-- What the DBA has added to the tables, for security/ddl_guards.sql.
SELECT set_config('wallet.added_parts', array_agg(name)::text, true) FROM (
    SELECT relname FROM pg_class WHERE relkind = 'i' AND relnamespace::regnamespace::text IN ('wallet', 'wallet_cdc')
    UNION
    SELECT conname FROM pg_constraint WHERE connamespace::regnamespace::text IN ('wallet', 'wallet_cdc')
    EXCEPT
    SELECT unnest('{wallet_accounts_pkey, one_account_per_holder_and_kind, holder_matches_kind,
        holder_balance_not_negative, ledger_transactions_pkey, ledger_transactions_seq_key,
        ledger_transactions_created_at_key, ledger_transactions_business_key, ledger_entries_pkey,
        ledger_entries_transaction_id_idx, amount_above_zero, ledger_state_pkey, roster_pkey,
        roster_company_id_user_id_idx, dead_letters_pkey, dead_letters_fingerprint_idx, dead_letters_awaits_idx,
        outbox_pkey, delivery_pkey, delivery_only_row_check, verifications_verified_at_idx,
        verifications_verified_at_idx1, balance_repairs_pkey, account_kind_check, operation_kind_check,
        direction_check, letter_state_check}'::name[])
) added (name);

ALTER VIEW wallet.inbox ALTER traceparent DROP DEFAULT, ALTER header_traceparent DROP DEFAULT;

ALTER TABLE wallet.ledger_state ADD last_log_id bigint NOT NULL DEFAULT 0;
ALTER TABLE wallet_cdc.delivery ADD slot_name name;
ALTER TABLE wallet.ledger_state
    ADD opening_balances bigint NOT NULL DEFAULT 0,
    ADD commission_credits_settled numeric(32, 2),
    ADD adjustments_settled numeric(32, 2),
    ADD referral_credits_settled numeric(32, 2),
    ADD corrections_settled numeric(32, 2),
    ADD payout_debits_settled numeric(32, 2),
    ADD opening_balances_settled numeric(32, 2),
    ADD covered_keys bigint NOT NULL DEFAULT 0,
    ADD kept_letters bigint,
    ADD roster_rows bigint,
    ADD last_link bytea,
    ADD boot_id uuid,
    ADD booted_at timestamptz,
    ADD clock_jumped boolean NOT NULL DEFAULT false,
    ADD id_floor timestamptz,
    ADD misdated_seqs int8multirange NOT NULL DEFAULT '{}',
    ADD cutover timestamptz,
    ADD extracted_at timestamptz,
    ADD sealed boolean NOT NULL DEFAULT false,
    ADD mappings_stamp uuid,
    ADD importing boolean NOT NULL DEFAULT false,
    ADD staged_records bigint NOT NULL DEFAULT 0,
    ADD imported_seq bigint,
    ADD imported_at timestamptz,
    ADD sink_heard_at timestamptz;
ALTER TABLE wallet.ledger_transactions
    ADD hash_version smallint NOT NULL DEFAULT 1,
    ADD adjustment_kind text,
    ADD idempotency_key text,
    ADD login text,
    ADD dead_letter_id bigint,
    ADD reverses_id uuid,
    ADD approver_user_id uuid;
ALTER TABLE wallet.roster
    ADD occurred_at timestamptz;
ALTER TABLE wallet.dead_letters
    ADD supplies uuid,
    ADD superseded boolean NOT NULL DEFAULT false,
    ADD amended_payload text,
    ADD resolved_by text,
    ADD unread_event_time text,
    ADD by_hand boolean NOT NULL DEFAULT false;
ALTER TABLE wallet.ledger_state RENAME CONSTRAINT ledger_state_pkey TO ledger_state_0_2_0_pkey;
DROP INDEX wallet.dead_letters_fingerprint_idx, wallet.dead_letters_awaits_idx;

ALTER DOMAIN wallet.operation_kind DROP CONSTRAINT operation_kind_check;
ALTER DOMAIN wallet.operation_kind ADD CONSTRAINT operation_kind_check CHECK (
    VALUE IN ('CommissionCredit', 'Adjustment', 'ReferralCredit', 'Correction', 'PayoutDebit', 'OpeningBalance'));

-- 0.1.0 let resolved letters be deleted, so a live ledger that has none left is whole. A dump cannot show that.
UPDATE wallet.ledger_state SET kept_letters = (SELECT count(*) FROM wallet.dead_letters WHERE state <> 'resolved');
