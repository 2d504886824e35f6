-- Events that could not post.

CREATE TABLE IF NOT EXISTS wallet.dead_letters (
    id bigint PRIMARY KEY,
    topic text,
    payload text NOT NULL,
    error_code text NOT NULL,
    detail text NOT NULL,
    state wallet.letter_state NOT NULL,
    created_at timestamptz NOT NULL,
    closed_at timestamptz,
    dismissed_by text,
    dismiss_reason text,
    payload_bytes bytea,
    kafka_partition integer,
    kafka_offset bigint,
    kafka_key bytea,
    kafka_timestamp timestamptz,
    message_id text,
    contract_version integer,
    event_time timestamptz,
    traceparent text,
    fingerprint uuid NOT NULL,
    awaits uuid,
    awaited_balance numeric(18, 2),
    supplies uuid,
    superseded boolean NOT NULL DEFAULT false,
    amended_payload text,
    resolved_by text,
    unread_event_time text,
    by_hand boolean NOT NULL DEFAULT false,
    message_type text
);
CREATE INDEX IF NOT EXISTS dead_letters_fingerprint_idx ON wallet.dead_letters (fingerprint)
WHERE state <> 'resolved' OR superseded;
CREATE INDEX IF NOT EXISTS dead_letters_awaits_idx ON wallet.dead_letters (awaits, awaited_balance, id)
WHERE awaits IS NOT NULL;
CREATE INDEX IF NOT EXISTS dead_letters_open_idx ON wallet.dead_letters (id) WHERE state IN ('waiting', 'rejected');

CALL wallet_internal.describe('wallet.dead_letters', 'Events from the inbox that could not post, kept whole.',
    'id', 'For wallet.retry_dead_letters() and wallet.dismiss_dead_letter().',
    'topic', 'As received.',
    'payload', 'As received. If it was not valid text, as much as can be shown: see payload_bytes.',
    'error_code', 'The WALLET_ code of the last refusal.',
    'detail', 'Which field or account is at fault.',
    'state', 'waiting posts by itself when what it lacks arrives; rejected needs an operator; '
        'resolved has posted; dismissed was closed by an operator.',
    'created_at', 'When it first arrived.',
    'closed_at', 'When it was resolved or dismissed.',
    'dismissed_by', 'The database user who dismissed it.',
    'dismiss_reason', 'Why they did.',
    'payload_bytes', 'The exact payload, if it was not valid text.',
    'kafka_partition', 'Of its first delivery.',
    'kafka_offset', 'Of its first delivery.',
    'kafka_key', 'Of its first delivery.',
    'kafka_timestamp', 'Of its first delivery.',
    'message_id', 'Of its first delivery.',
    'contract_version', 'Of its first delivery.',
    'event_time', 'Of its first delivery.',
    'traceparent', 'Of its first delivery.',
    'fingerprint',
        'Recognises a redelivery: a hash of the keys, accounts and amounts, or of the bytes if they are unreadable.',
    'awaits',
        'While it waits: the id of the account that lacks funds, or an id that stands for the missing credit.',
    'awaited_balance', 'While it waits: the balance that this account must reach; zero for a missing credit.',
    'supplies', 'Written by release 0.2.0 alone, for netting.',
    'superseded', 'Other content than its own resolved it. It must stay, to recognise its redelivery.',
    'amended_payload', 'What posted in place of payload, after wallet.amend_dead_letter().',
    'resolved_by', 'The database user who made it post; null if it posted by itself.',
    'unread_event_time', 'Its EventTime header, if that could not be read.',
    'message_type', 'Its message type header, which selects an element of the topic''s mapping.',
    'by_hand', 'It is an operator''s own record, from an import or from the log.');

-- The lookup keys of dead letters. A row with is_account is deleted when its dead letter is closed.
CREATE TABLE IF NOT EXISTS wallet_internal.letter_names (
    name uuid,
    letter_id bigint,
    is_account boolean NOT NULL,
    PRIMARY KEY (name, letter_id)
);
CREATE INDEX IF NOT EXISTS letter_names_letter_id_idx ON wallet_internal.letter_names (letter_id);
