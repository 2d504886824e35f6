-- A record keeps its message type, and an import stages tombstones. Release 0.1.0 has no stage.

ALTER TABLE wallet.dead_letters ADD message_type text;
ALTER TABLE IF EXISTS wallet.import_stage ADD message_type text, ALTER payload DROP NOT NULL;
