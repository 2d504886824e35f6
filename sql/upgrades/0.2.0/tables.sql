-- Brings the tables of 0.2.0 to those of sql/tables/. Release 0.1.0 lacks some of them.

ALTER TABLE wallet.ledger_state RENAME CONSTRAINT ledger_state_0_2_0_pkey TO ledger_state_0_3_0_pkey;
ALTER TABLE wallet.ledger_state
    ADD adjustment_gaps bigint NOT NULL DEFAULT 0,
    ADD covered_kinds smallint,
    ADD last_log_hash bytea,
    ADD has_legacy_adjustments boolean;
-- The next posting derives the state that 0.2.0 did not keep.
UPDATE wallet.ledger_state SET sealed = false;

ALTER TABLE wallet.ledger_transactions
    ADD restated_kind text,
    ADD restated_id uuid,
    ADD note text,
    ADD reference text;

ALTER TABLE IF EXISTS wallet.covered_keys
    ADD content_digest uuid,
    ADD source_state text,
    DROP CONSTRAINT covered_keys_business_key,
    DROP CONSTRAINT covered_keys_cause_check,
    ADD CONSTRAINT covered_keys_cause_check
        CHECK (cause IN ('Netted', 'Extract', 'Cancelled', 'Applied', 'Created'));

ALTER TABLE IF EXISTS wallet.operator_log ADD hash bytea;

DROP INDEX IF EXISTS wallet.dead_letters_supplies_idx;
