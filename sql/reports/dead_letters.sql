-- What the dead letters are about.

CREATE OR REPLACE FUNCTION wallet_internal.list_dead_letter_claims(dead_letter_id bigint)
RETURNS TABLE (kind text, source_id uuid, amount numeric)
STABLE STRICT ROWS 1 LANGUAGE c AS 'MODULE_PATHNAME', 'list_dead_letter_claims_wrapper';

CREATE OR REPLACE VIEW wallet.dead_letter_claims AS
SELECT l.id AS dead_letter_id, l.state, l.error_code, claim.kind, claim.source_id, claim.amount::numeric(18, 2)
FROM wallet.dead_letters l, wallet_internal.list_dead_letter_claims(l.id) claim
WHERE l.state <> 'resolved';

CALL wallet_internal.describe('wallet.dead_letter_claims',
    'What each open or dismissed dead letter is about, as far as its payload can be read.',
    'dead_letter_id', 'Its row in wallet.dead_letters.',
    'kind', 'Commission, Referral, Payout or Opening.',
    'source_id', 'The accrual, the referral accrual or the payout item.',
    'amount', 'What it would move; null if that is unreadable or in another currency.');
CALL wallet_internal.describe_like('wallet.dead_letter_claims', 'wallet.dead_letters');

CREATE OR REPLACE FUNCTION wallet_internal.list_dead_letter_changes(dead_letter_id bigint)
RETURNS TABLE (kind text, source_id uuid, account_id uuid, account_kind text, holder_id uuid, change numeric,
               posted boolean, operation_kind text, key_source_id uuid)
STABLE STRICT ROWS 2 LANGUAGE c AS 'MODULE_PATHNAME', 'list_dead_letter_changes_wrapper';

CREATE OR REPLACE VIEW wallet.dead_letter_changes AS
SELECT l.id AS dead_letter_id, l.state, c.*
FROM wallet.dead_letters l, wallet_internal.list_dead_letter_changes(l.id) c
WHERE l.state <> 'resolved';

CALL wallet_internal.describe('wallet.dead_letter_changes',
    'What each open or dismissed dead letter would do to each holder, as far as its payload can be read.',
    'account_id', 'The holder''s account. It need not be open yet.',
    'change', 'The difference from what has posted: plus for a credit, minus for a debit. '
        'Null if it is unreadable or in another currency.',
    'posted', 'Its key has posted, so only wallet.accept_dead_letter() can move this change.',
    'operation_kind', 'With key_source_id, its business key; null if that is unreadable.',
    'key_source_id', 'The source_id that its transaction would have.');
CALL wallet_internal.describe_like('wallet.dead_letter_changes', 'wallet.dead_letter_claims', 'wallet.journal');

CREATE OR REPLACE FUNCTION wallet_internal.list_dead_letter_shortfalls(dead_letter_id bigint)
RETURNS TABLE (account_id uuid, account_kind text, holder_id uuid, needed numeric, balance numeric)
STABLE STRICT ROWS 1 LANGUAGE c AS 'MODULE_PATHNAME', 'list_dead_letter_shortfalls_wrapper';

CREATE OR REPLACE VIEW wallet.shortfalls AS
SELECT l.id AS dead_letter_id, s.account_id, s.account_kind, s.holder_id, s.needed::numeric(18, 2),
       s.balance::numeric(18, 2), (s.needed - s.balance)::numeric(18, 2) AS short_by,
       l.created_at AS waiting_since
FROM wallet.dead_letters l, wallet_internal.list_dead_letter_shortfalls(l.id) s
WHERE l.state = 'waiting' AND l.awaited_balance > 0;

CALL wallet_internal.describe('wallet.shortfalls', 'Every short account of every dead letter that waits for funds.',
    'needed', 'All that the dead letter would debit to this account.',
    'balance', 'What the account holds now.',
    'short_by', 'needed less balance.',
    'waiting_since', 'When the dead letter arrived.');
CALL wallet_internal.describe_like('wallet.shortfalls', 'wallet.dead_letter_changes');
