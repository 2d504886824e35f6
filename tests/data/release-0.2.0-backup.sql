--
-- PostgreSQL database dump
--


-- Dumped from database version 15.20 (Debian 15.20-0+deb12u1)
-- Dumped by pg_dump version 15.20 (Debian 15.20-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: wallet; Type: SCHEMA; Schema: -; Owner: postgres
--

CREATE SCHEMA wallet;


ALTER SCHEMA wallet OWNER TO postgres;

--
-- Name: SCHEMA wallet; Type: COMMENT; Schema: -; Owner: postgres
--

COMMENT ON SCHEMA wallet IS 'The commission wallet: its journal, inbox, reports and operations.';


--
-- Name: wallet_ext; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS wallet_ext WITH SCHEMA wallet;


--
-- Name: EXTENSION wallet_ext; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION wallet_ext IS 'Double-entry commission wallet: rewards events in, exact balances out';


--
-- Data for Name: balance_repairs; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.balance_repairs (repaired_at, repaired_by, account_id, old_balance, new_balance, old_version, new_version) FROM stdin;
\.


--
-- Data for Name: covered_keys; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.covered_keys (id, after_seq, operation_kind, source_id, cause, accrual_id, accrual_version, agency_id, agent_user_id, amount, unposted, as_of) FROM stdin;
1	0	OpeningBalance	2aa4b777-401d-5602-aa41-5511e03cdb1d	Extract	\N	\N	\N	\N	50.00	0.00	2026-03-01 00:00:00+00
2	0	CommissionCredit	abcdefab-0000-4000-8000-000000000100	Extract	abcdefab-0000-4000-8000-000000000100	2	abcdefab-0000-4000-8000-0000000001c1	abcdefab-0000-4000-8000-0000000001a1	1000.00	0.00	2026-03-01 00:00:00+00
\.


--
-- Data for Name: dead_letters; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.dead_letters (id, topic, payload, error_code, detail, state, created_at, closed_at, dismissed_by, dismiss_reason, payload_bytes, kafka_partition, kafka_offset, kafka_key, kafka_timestamp, message_id, contract_version, event_time, traceparent, fingerprint, awaits, awaited_balance, supplies, superseded, amended_payload, resolved_by, unread_event_time, by_hand) FROM stdin;
\.


--
-- Data for Name: import_stage; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.import_stage (id, payload, payload_bytes, topic, kafka_partition, kafka_offset, message_id, contract_version, traceparent, kafka_key, kafka_timestamp, event_time, created_at, unread_event_time, by_hand) FROM stdin;
\.


--
-- Data for Name: ledger_entries; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.ledger_entries (transaction_id, account_id, account_version, direction, amount_value, balance_after_value) FROM stdin;
019c4434-3c80-7000-8000-000000000001	2aa4b777-401d-5602-aa41-5511e03cdb1d	1	Credit	50.00	50.00
019c4434-3c80-7000-8000-000000000001	670f9023-3ab8-53f9-a408-e288dd38b967	1	Debit	50.00	-50.00
019c4434-3c80-7000-8000-000000000002	3ae28408-fc10-5679-b192-59c49404089b	1	Credit	100.00	100.00
019c4434-3c80-7000-8000-000000000002	49593a74-1ac3-54c1-b182-febd60d2e83a	1	Credit	250.00	250.00
019c4434-3c80-7000-8000-000000000002	670f9023-3ab8-53f9-a408-e288dd38b967	2	Debit	1000.00	-1050.00
019c4434-3c80-7000-8000-000000000002	780c1daf-dd6c-5e08-a50f-87aff4528c6d	1	Credit	650.00	650.00
\.


--
-- Data for Name: ledger_state; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.ledger_state (id, currency_id, currency_code, currency_symbol, last_seq, last_created_at, last_hash, last_outbox_seq, last_letter_id, commission_credits, adjustments, referral_credits, corrections, payout_debits, duplicates, contract_version_warnings, last_log_id, opening_balances, commission_credits_settled, adjustments_settled, referral_credits_settled, corrections_settled, payout_debits_settled, opening_balances_settled, covered_keys, kept_letters, roster_rows, last_link, boot_id, booted_at, clock_jumped, id_floor, misdated_seqs, cutover, extracted_at, sealed, mappings_stamp, importing, staged_records, imported_seq, imported_at, sink_heard_at) FROM stdin;
1	643	RUB	₽	2	2026-02-09 21:00:00.000001+00	\\xaf98a7cabf98998e363e161af6caf5defdc90c5374d84d03a102973b3b401b60	0	0	1	0	0	0	0	0	0	3	1	-1000.00	0.00	0.00	0.00	0.00	-50.00	2	0	0	\N	28c75928-ff98-4b65-b4a3-9f9a877c1ff6	2027-01-07 21:25:00.323318+00	f	\N	{}	2026-03-01 00:00:00+00	2026-03-01 00:00:00+00	t	\N	f	0	2	2027-01-07 21:42:48.459807+00	\N
\.


--
-- Data for Name: ledger_transactions; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.ledger_transactions (id, seq, occurred_at, created_at, operation_kind, source_id, accrual_id, accrual_version, deal_id, receipt_id, payout_order_id, agency_id, agent_user_id, actor_user_id, comment, topic, kafka_partition, kafka_offset, message_id, contract_version, traceparent, hash, hash_version, adjustment_kind, idempotency_key, login, dead_letter_id, reverses_id, approver_user_id) FROM stdin;
019c4434-3c80-7000-8000-000000000001	1	2026-02-09 21:00:00+00	2026-02-09 21:00:00+00	OpeningBalance	2aa4b777-401d-5602-aa41-5511e03cdb1d	\N	\N	\N	\N	\N	\N	\N	\N	\N	wallet:extracted	\N	\N	\N	\N	\N	\\xfe438eae0719cf3002902b21759df8d44fc8b365f204f6ce4d1c27cd10e17e9e	1	\N	\N	\N	\N	\N	\N
019c4434-3c80-7000-8000-000000000002	2	2026-02-09 21:00:00+00	2026-02-09 21:00:00.000001+00	CommissionCredit	abcdefab-0000-4000-8000-000000000100	abcdefab-0000-4000-8000-000000000100	\N	\N	\N	\N	abcdefab-0000-4000-8000-0000000001c1	abcdefab-0000-4000-8000-0000000001a1	\N	\N	wallet:extracted	\N	\N	\N	\N	\N	\\xaf98a7cabf98998e363e161af6caf5defdc90c5374d84d03a102973b3b401b60	1	\N	\N	\N	\N	\N	\N
\.


--
-- Data for Name: operator_log; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.operator_log (id, action_id, at, login, actor_user_id, action, subject, reason, details) FROM stdin;
1	f54b6438-db8e-4e35-937a-e047eb030681	2027-01-07 21:42:48.43251+00	postgres	\N	begin_import		\N	\N
2	535c6ccc-2224-4920-b2ad-ea8155e828fe	2027-01-07 21:42:48.449419+00	postgres	\N	import_extract		\N	{"as_of": "2026-03-01T00:00:00+00:00", "sources": 2}
3	cb54b78f-6c39-4d26-9959-5f88b994249b	2027-01-07 21:42:48.46012+00	postgres	\N	finish_import		\N	{"posted": 2, "covered": 0, "letters": [], "records": 2, "waiting": 0, "rejected": 0, "duplicates": 0, "time_faults": []}
\.


--
-- Data for Name: roster; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.roster (user_id, display_name, company_id, version, occurred_at) FROM stdin;
\.


--
-- Data for Name: verifications; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.verifications (verified_at, from_seq, to_seq, findings, drifted_accounts) FROM stdin;
\.


--
-- Data for Name: wallet_accounts; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.wallet_accounts (id, account_kind, holder_user_id, holder_company_id, balance_value, balance_currency_id, version, created_at, updated_at) FROM stdin;
2aa4b777-401d-5602-aa41-5511e03cdb1d	ReferralCommission	abcdefab-0000-4000-8000-0000000000b1	\N	50.00	643	1	2026-02-09 21:00:00+00	2026-02-09 21:00:00+00
49593a74-1ac3-54c1-b182-febd60d2e83a	AgencyCommission	\N	abcdefab-0000-4000-8000-0000000001c1	250.00	643	1	2026-02-09 21:00:00.000001+00	2026-02-09 21:00:00.000001+00
780c1daf-dd6c-5e08-a50f-87aff4528c6d	AgentCommission	abcdefab-0000-4000-8000-0000000001a1	\N	650.00	643	1	2026-02-09 21:00:00.000001+00	2026-02-09 21:00:00.000001+00
670f9023-3ab8-53f9-a408-e288dd38b967	PlatformSettlement	\N	\N	-1050.00	643	2	2026-02-09 21:00:00+00	2026-02-09 21:00:00.000001+00
3ae28408-fc10-5679-b192-59c49404089b	PlatformRevenue	\N	\N	100.00	643	1	2026-02-09 21:00:00.000001+00	2026-02-09 21:00:00.000001+00
\.


--
-- Data for Name: delivery; Type: TABLE DATA; Schema: wallet_cdc; Owner: postgres
--

COPY wallet_cdc.delivery (only_row, delivered_seq, beat_at, mark_seq, mark_lsn, sender_pid, sender_started_at, publication_version, slot_name) FROM stdin;
\.


--
-- Data for Name: outbox; Type: TABLE DATA; Schema: wallet_cdc; Owner: postgres
--

COPY wallet_cdc.outbox (seq, id, topic, account_id, payload, traceparent, created_at) FROM stdin;
\.


--
-- Data for Name: known_parts; Type: TABLE DATA; Schema: wallet_internal; Owner: postgres
--

COPY wallet_internal.known_parts (kind, parent, name, shape, added, statement) FROM stdin;
\.


--
-- Data for Name: letter_names; Type: TABLE DATA; Schema: wallet_internal; Owner: postgres
--

COPY wallet_internal.letter_names (name, letter_id, is_account) FROM stdin;
\.


--
-- Data for Name: time_faults; Type: TABLE DATA; Schema: wallet_internal; Owner: postgres
--

COPY wallet_internal.time_faults (topic, cause, events, seen_at) FROM stdin;
\.


--
-- PostgreSQL database dump complete
--

