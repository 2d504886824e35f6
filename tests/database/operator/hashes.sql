CREATE FUNCTION pg_temp.f(bytea) RETURNS bytea RETURN coalesce(int4send(length($1)) || $1, int4send(-1));
CREATE FUNCTION pg_temp.f(text) RETURNS bytea RETURN pg_temp.f(convert_to($1, 'UTF8'));
CREATE FUNCTION pg_temp.f(uuid) RETURNS bytea RETURN pg_temp.f(uuid_send($1));
CREATE FUNCTION pg_temp.n(bigint) RETURNS bytea RETURN pg_temp.f(int8send($1));
CREATE FUNCTION pg_temp.kopecks(numeric) RETURNS bytea RETURN pg_temp.n(($1 * 100)::bigint);
CREATE FUNCTION pg_temp.f(timestamptz) RETURNS bytea RETURN pg_temp.n((extract(epoch FROM $1) * 1e6)::bigint);

CREATE FUNCTION pg_temp.link_after(previous bigint) RETURNS bytea LANGUAGE plpgsql AS $$
DECLARE
    link bytea := coalesce((SELECT hash FROM wallet.ledger_transactions WHERE seq = previous),
                           decode(repeat('00', 32), 'hex'));
    k record;
BEGIN
    FOR k IN SELECT * FROM wallet.covered_keys WHERE after_seq = previous ORDER BY id LOOP
        link := sha256(pg_temp.f(link) || pg_temp.f(k.cause) || pg_temp.n(k.id) || pg_temp.n(k.after_seq)
            || pg_temp.f(k.operation_kind) || pg_temp.f(k.source_id) || pg_temp.f(k.accrual_id)
            || pg_temp.n(k.accrual_version) || pg_temp.f(k.agency_id) || pg_temp.f(k.agent_user_id)
            || pg_temp.kopecks(k.amount) || pg_temp.kopecks(k.unposted) || pg_temp.f(k.as_of)
            || CASE WHEN k.source_state IS NULL THEN ''
                    ELSE pg_temp.f(k.content_digest) || pg_temp.f(k.source_state) END);
    END LOOP;
    RETURN link;
END
$$;

SELECT seq, hash_version, hash = sha256(
    CASE hash_version WHEN 1 THEN '' ELSE pg_temp.n(hash_version) END
    || pg_temp.f(pg_temp.link_after(seq - 1)) || pg_temp.n(643) || pg_temp.f(id) || pg_temp.n(seq)
    || pg_temp.f(operation_kind) || pg_temp.f(source_id) || pg_temp.f(occurred_at) || pg_temp.f(created_at)
    || pg_temp.f(accrual_id) || pg_temp.n(accrual_version) || pg_temp.f(deal_id) || pg_temp.f(receipt_id)
    || pg_temp.f(payout_order_id) || pg_temp.f(agency_id) || pg_temp.f(agent_user_id) || pg_temp.f(actor_user_id)
    || pg_temp.f(comment) || CASE hash_version WHEN 3 THEN pg_temp.f(reference) ELSE '' END
    || CASE WHEN adjustment_kind IS NULL THEN '' ELSE
        pg_temp.f(adjustment_kind) || pg_temp.f(idempotency_key) || pg_temp.f(login) || pg_temp.n(dead_letter_id)
        || pg_temp.f(reverses_id) || pg_temp.f(approver_user_id) || CASE hash_version WHEN 3 THEN
            pg_temp.f(restated_kind) || pg_temp.f(restated_id) || pg_temp.f(note) ELSE '' END END
    || pg_temp.f(topic) || pg_temp.n(kafka_partition) || pg_temp.n(kafka_offset) || pg_temp.f(message_id)
    || pg_temp.n(contract_version) || pg_temp.f(traceparent)
    || (SELECT string_agg(pg_temp.f(j.account_id) || pg_temp.kopecks(j.change) || pg_temp.kopecks(j.balance_after)
                          || pg_temp.n(j.account_version), '' ORDER BY j.account_id)
        FROM wallet.journal j WHERE j.seq = t.seq))
FROM wallet.ledger_transactions t ORDER BY seq;

SELECT id, hash = sha256(
    pg_temp.f(lag(hash, 1, decode(repeat('00', 32), 'hex')) OVER (ORDER BY id)) || pg_temp.n(id)
    || pg_temp.f(action_id) || pg_temp.f(at) || pg_temp.f(login) || pg_temp.f(actor_user_id) || pg_temp.f(action)
    || pg_temp.f(subject) || pg_temp.f(reason) || pg_temp.f(details::text))
FROM wallet.operator_log ORDER BY id;
