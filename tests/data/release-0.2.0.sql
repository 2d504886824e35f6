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
3	6	Adjustment	86d067ad-cec2-5be9-9717-d9437d2916e5	Netted	abcdefab-0000-4000-8000-000000000400	2	abcdefab-0000-4000-8000-0000000004c1	abcdefab-0000-4000-8000-0000000004a1	-50.00	0.00	\N
4	6	Adjustment	0c60c885-ec1f-59a6-9833-18d2afc7d697	Netted	abcdefab-0000-4000-8000-000000000400	3	abcdefab-0000-4000-8000-0000000004c1	abcdefab-0000-4000-8000-0000000004a1	40.00	0.00	\N
5	11	Adjustment	9dee919f-f1db-5219-ade3-d8fb335f8371	Netted	abcdefab-0000-4000-8000-000000000500	2	abcdefab-0000-4000-8000-0000000005c1	abcdefab-0000-4000-8000-0000000005a1	-10.00	-10.00	\N
6	11	Adjustment	ea319c63-1c22-57fb-aa84-292486e6353b	Netted	abcdefab-0000-4000-8000-000000000501	2	abcdefab-0000-4000-8000-0000000005c1	abcdefab-0000-4000-8000-0000000005a1	10.00	10.00	\N
\.


--
-- Data for Name: dead_letters; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.dead_letters (id, topic, payload, error_code, detail, state, created_at, closed_at, dismissed_by, dismiss_reason, payload_bytes, kafka_partition, kafka_offset, kafka_key, kafka_timestamp, message_id, contract_version, event_time, traceparent, fingerprint, awaits, awaited_balance, supplies, superseded, amended_payload, resolved_by, unread_event_time, by_hand) FROM stdin;
2	pin.rewards.commission-distribution-adjusted.v1	{"AccrualId":"abcdefab-0000-4000-8000-000000000400","TenantId":"abcdefab-0000-4000-8000-0000000004c1","AgentUserId":"abcdefab-0000-4000-8000-0000000004a1","OldAgencyAmount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgencyAmount":{"Value":60.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"OldAgentAmount":{"Value":50.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgentAmount":{"Value":0.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Reason":"Пересмотр долей","Version":2}	WALLET_BALANCE_NEGATIVE_FORBIDDEN	the AgentCommission account 470b8ad6-cda8-5be5-a18c-88f431a0df05 of holder abcdefab-0000-4000-8000-0000000004a1 would go below zero	resolved	2027-01-07 21:42:49.027765+00	2027-01-07 21:42:49.031171+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-04-20 00:00:00+00	\N	f30ef86b-b5e3-a487-2512-454e340d2af3	\N	\N	\N	f	\N	\N	\N	f
3	pin.rewards.commission-distribution-adjusted.v1	{"AccrualId":"abcdefab-0000-4000-8000-000000000400","TenantId":"abcdefab-0000-4000-8000-0000000004c1","AgentUserId":"abcdefab-0000-4000-8000-0000000004a1","OldAgencyAmount":{"Value":60.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgencyAmount":{"Value":20.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"OldAgentAmount":{"Value":0.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgentAmount":{"Value":40.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Reason":"Пересмотр долей","Version":3}	WALLET_BALANCE_NEGATIVE_FORBIDDEN	the AgencyCommission account e7487332-b7f1-5616-a533-7e5589ce9e11 of holder abcdefab-0000-4000-8000-0000000004c1 would go below zero	resolved	2027-01-07 21:42:49.029963+00	2027-01-07 21:42:49.033165+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-04-20 00:00:00+00	\N	672e5394-4629-f100-6848-34908085b856	\N	\N	\N	f	\N	\N	\N	f
4	pin.rewards.commission-distribution-adjusted.v1	{"AccrualId":"abcdefab-0000-4000-8000-000000000500","TenantId":"abcdefab-0000-4000-8000-0000000005c1","AgentUserId":"abcdefab-0000-4000-8000-0000000005a1","OldAgencyAmount":{"Value":0.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgencyAmount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"OldAgentAmount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgentAmount":{"Value":0.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Reason":"Пересмотр долей","Version":2}	WALLET_BALANCE_NEGATIVE_FORBIDDEN	the AgentCommission account f4e917ad-f66d-5e5d-9378-79e051633b48 of holder abcdefab-0000-4000-8000-0000000005a1 would go below zero	resolved	2027-01-07 21:42:49.04277+00	2027-01-07 21:42:49.044152+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-04-20 00:00:00+00	\N	73cf32b1-dccc-0535-22cc-7e1cfd4e8f01	\N	\N	\N	f	\N	\N	\N	f
1	pin.rewards.commission-money-received.v1	{"Id":"abcdefab-0000-4000-8000-000000000300","TenantId":"abcdefab-0000-4000-8000-0000000003c1","CommissionAmount":{"Value":1000.01,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Distributions":[{"RecipientType":"Platform","RecipientUserId":null,"Amount":{"Value":100.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}}},{"RecipientType":"Agency","RecipientUserId":null,"Amount":{"Value":270.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}}},{"RecipientType":"Agent","RecipientUserId":"abcdefab-0000-4000-8000-0000000003a1","Amount":{"Value":630.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}}}]}	WALLET_DISTRIBUTION_SUM_MISMATCH	Distributions do not add up to CommissionAmount	dismissed	2027-01-07 21:42:49.011667+00	2027-01-07 21:42:49.071673+00	wallet_operator	By hand	\N	\N	\N	\N	\N	\N	\N	2026-03-20 00:00:00+00	\N	9cde98a7-1898-125b-cb57-6e545e7072c9	\N	\N	\N	f	\N	\N	\N	f
5	pin.rewards.commission-distribution-adjusted.v1	{"AccrualId":"abcdefab-0000-4000-8000-000000000501","TenantId":"abcdefab-0000-4000-8000-0000000005c1","AgentUserId":"abcdefab-0000-4000-8000-0000000005a1","OldAgencyAmount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgencyAmount":{"Value":0.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"OldAgentAmount":{"Value":0.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgentAmount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Reason":"Пересмотр долей","Version":2}	WALLET_BALANCE_NEGATIVE_FORBIDDEN	the AgencyCommission account 34d72808-b064-58e4-bce8-79ff4771cc3f of holder abcdefab-0000-4000-8000-0000000005c1 would go below zero	resolved	2027-01-07 21:42:49.043505+00	2027-01-07 21:42:49.044222+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-04-20 00:00:00+00	\N	34d50968-8d94-6f3b-c961-f8edc1f040fe	\N	\N	\N	f	\N	\N	\N	f
6	pin.rewards.commission-distribution-adjusted.v1	{"AccrualId":"abcdefab-0000-4000-8000-000000000700","TenantId":"abcdefab-0000-4000-8000-0000000007c1","AgentUserId":"abcdefab-0000-4000-8000-0000000007a1","OldAgencyAmount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgencyAmount":{"Value":60.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"OldAgentAmount":{"Value":50.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgentAmount":{"Value":0.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Reason":"Пересмотр долей","Version":2}	WALLET_BALANCE_NEGATIVE_FORBIDDEN	the AgentCommission account 9780a117-c5a0-506d-b9a0-8c631501f8df of holder abcdefab-0000-4000-8000-0000000007a1 would go below zero	waiting	2027-01-07 21:42:49.049675+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-04-20 00:00:00+00	\N	ba34a1d4-b39f-7767-aa14-bf3f6acc1ece	9780a117-c5a0-506d-b9a0-8c631501f8df	50.00	f57e8151-8dd7-55ed-9831-b1b66798d2d0	f	\N	\N	\N	f
7	pin.rewards.commission-distribution-adjusted.v1	{"AccrualId":"abcdefab-0000-4000-8000-000000000700","TenantId":"abcdefab-0000-4000-8000-0000000007c1","AgentUserId":"abcdefab-0000-4000-8000-0000000007a1","OldAgencyAmount":{"Value":60.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgencyAmount":{"Value":20.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"OldAgentAmount":{"Value":0.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgentAmount":{"Value":40.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Reason":"Пересмотр долей","Version":3}	WALLET_BALANCE_NEGATIVE_FORBIDDEN	the AgencyCommission account f57e8151-8dd7-55ed-9831-b1b66798d2d0 of holder abcdefab-0000-4000-8000-0000000007c1 would go below zero	waiting	2027-01-07 21:42:49.050346+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-04-20 00:00:00+00	\N	02de427d-b538-9942-bba8-ef6b88222679	f57e8151-8dd7-55ed-9831-b1b66798d2d0	40.00	9780a117-c5a0-506d-b9a0-8c631501f8df	f	\N	\N	\N	f
8	pin.rewards.commission-distribution-adjusted.v1	{"AccrualId":"abcdefab-0000-4000-8000-000000000800","TenantId":"abcdefab-0000-4000-8000-0000000008c1","AgentUserId":"abcdefab-0000-4000-8000-0000000008a1","OldAgencyAmount":{"Value":200.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgencyAmount":{"Value":225.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"OldAgentAmount":{"Value":700.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgentAmount":{"Value":675.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Reason":"Пересмотр долей","Version":3}	WALLET_ACCOUNT_NOT_FOUND	no CommissionCredit is posted yet for AccrualId abcdefab-0000-4000-8000-000000000800	waiting	2027-01-07 21:42:49.055617+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-04-20 00:00:00+00	\N	522fcdff-d01f-64be-fa4b-cbeac7799a70	b9c57594-a545-506f-9f37-1bec96fd87b6	0.00	\N	f	\N	\N	\N	f
9	pin.rewards.commission-distribution-adjusted.v1	{"AccrualId":"abcdefab-0000-4000-8000-000000000800","TenantId":"abcdefab-0000-4000-8000-0000000008c1","AgentUserId":"abcdefab-0000-4000-8000-0000000008a1","OldAgencyAmount":{"Value":270.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgencyAmount":{"Value":200.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"OldAgentAmount":{"Value":630.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"NewAgentAmount":{"Value":700.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Reason":"Пересмотр долей","Version":2}	WALLET_ACCOUNT_NOT_FOUND	no CommissionCredit is posted yet for AccrualId abcdefab-0000-4000-8000-000000000800	waiting	2027-01-07 21:42:49.056753+00	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	2026-04-20 00:00:00+00	\N	3efdbe4b-449d-0c18-1770-82245d6593b2	b9c57594-a545-506f-9f37-1bec96fd87b6	0.00	\N	f	\N	\N	\N	f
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
01a2f21a-bfa9-7000-8000-000000000003	3ae28408-fc10-5679-b192-59c49404089b	2	Credit	100.00	200.00
01a2f21a-bfa9-7000-8000-000000000003	532d7e98-5f47-5653-ad9c-4b90df0b04d4	1	Credit	630.00	630.00
01a2f21a-bfa9-7000-8000-000000000003	670f9023-3ab8-53f9-a408-e288dd38b967	3	Debit	1000.00	-2050.00
01a2f21a-bfa9-7000-8000-000000000003	abbe224d-13df-5852-8bc4-c8db80e5aacf	1	Credit	270.00	270.00
01a2f21a-bfb0-7000-8000-000000000004	532d7e98-5f47-5653-ad9c-4b90df0b04d4	2	Debit	30.00	600.00
01a2f21a-bfb0-7000-8000-000000000004	670f9023-3ab8-53f9-a408-e288dd38b967	4	Credit	30.00	-2020.00
01a2f21a-bfb8-7000-8000-000000000005	470b8ad6-cda8-5be5-a18c-88f431a0df05	1	Credit	50.00	50.00
01a2f21a-bfb8-7000-8000-000000000005	670f9023-3ab8-53f9-a408-e288dd38b967	5	Debit	60.00	-2080.00
01a2f21a-bfb8-7000-8000-000000000005	e7487332-b7f1-5616-a533-7e5589ce9e11	1	Credit	10.00	10.00
01a2f21a-bfbc-7000-8000-000000000006	470b8ad6-cda8-5be5-a18c-88f431a0df05	2	Debit	40.00	10.00
01a2f21a-bfbc-7000-8000-000000000006	670f9023-3ab8-53f9-a408-e288dd38b967	6	Credit	40.00	-2040.00
01a2f21a-bfc9-7000-8000-000000000007	470b8ad6-cda8-5be5-a18c-88f431a0df05	3	Debit	10.00	0.00
01a2f21a-bfc9-7000-8000-000000000007	e7487332-b7f1-5616-a533-7e5589ce9e11	2	Credit	10.00	20.00
01a2f21a-bfcb-7000-8000-000000000008	670f9023-3ab8-53f9-a408-e288dd38b967	7	Debit	10.00	-2050.00
01a2f21a-bfcb-7000-8000-000000000008	f4e917ad-f66d-5e5d-9378-79e051633b48	1	Credit	10.00	10.00
01a2f21a-bfd0-7000-8000-000000000009	34d72808-b064-58e4-bce8-79ff4771cc3f	1	Credit	10.00	10.00
01a2f21a-bfd0-7000-8000-000000000009	670f9023-3ab8-53f9-a408-e288dd38b967	8	Debit	10.00	-2060.00
01a2f21a-bfd1-7000-8000-00000000000a	34d72808-b064-58e4-bce8-79ff4771cc3f	2	Debit	10.00	0.00
01a2f21a-bfd1-7000-8000-00000000000a	f4e917ad-f66d-5e5d-9378-79e051633b48	2	Credit	10.00	20.00
01a2f21a-bfd2-7000-8000-00000000000b	670f9023-3ab8-53f9-a408-e288dd38b967	9	Credit	20.00	-2040.00
01a2f21a-bfd2-7000-8000-00000000000b	f4e917ad-f66d-5e5d-9378-79e051633b48	3	Debit	20.00	0.00
01a2f21a-bfd5-7000-8000-00000000000c	3ae28408-fc10-5679-b192-59c49404089b	3	Credit	100.00	300.00
01a2f21a-bfd5-7000-8000-00000000000c	670f9023-3ab8-53f9-a408-e288dd38b967	10	Debit	1000.00	-3040.00
01a2f21a-bfd5-7000-8000-00000000000c	cfbc6787-49ff-5ab2-8f38-2e613075fac5	1	Credit	630.00	630.00
01a2f21a-bfd5-7000-8000-00000000000c	f433fcd6-7f94-520b-981d-1dc831f217f9	1	Credit	270.00	270.00
01a2f21a-bfd7-7000-8000-00000000000d	cfbc6787-49ff-5ab2-8f38-2e613075fac5	2	Debit	25.00	605.00
01a2f21a-bfd7-7000-8000-00000000000d	f433fcd6-7f94-520b-981d-1dc831f217f9	2	Credit	25.00	295.00
01a2f21a-bfd8-7000-8000-00000000000e	670f9023-3ab8-53f9-a408-e288dd38b967	11	Debit	60.00	-3100.00
01a2f21a-bfd8-7000-8000-00000000000e	9780a117-c5a0-506d-b9a0-8c631501f8df	1	Credit	50.00	50.00
01a2f21a-bfd8-7000-8000-00000000000e	f57e8151-8dd7-55ed-9831-b1b66798d2d0	1	Credit	10.00	10.00
01a2f21a-bfd9-7000-8000-00000000000f	670f9023-3ab8-53f9-a408-e288dd38b967	12	Credit	50.00	-3050.00
01a2f21a-bfd9-7000-8000-00000000000f	9780a117-c5a0-506d-b9a0-8c631501f8df	2	Debit	50.00	0.00
01a2f21a-bff0-7000-8000-000000000010	0335a61f-079a-5ffa-99ff-3cdac871f911	1	Credit	630.00	630.00
01a2f21a-bff0-7000-8000-000000000010	670f9023-3ab8-53f9-a408-e288dd38b967	13	Debit	630.00	-3680.00
\.


--
-- Data for Name: ledger_state; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.ledger_state (id, currency_id, currency_code, currency_symbol, last_seq, last_created_at, last_hash, last_outbox_seq, last_letter_id, commission_credits, adjustments, referral_credits, corrections, payout_debits, duplicates, contract_version_warnings, last_log_id, opening_balances, commission_credits_settled, adjustments_settled, referral_credits_settled, corrections_settled, payout_debits_settled, opening_balances_settled, covered_keys, kept_letters, roster_rows, last_link, boot_id, booted_at, clock_jumped, id_floor, misdated_seqs, cutover, extracted_at, sealed, mappings_stamp, importing, staged_records, imported_seq, imported_at, sink_heard_at) FROM stdin;
1	643	RUB	₽	16	2027-01-07 21:42:49.072325+00	\\xdc46ede908998b579e7c6431f6dba11a8acd0a52e565bbc9e885967fc4b93e55	21	9	7	4	0	0	4	2	0	8	1	-3140.00	-630.00	0.00	0.00	140.00	-50.00	6	5	0	\N	28c75928-ff98-4b65-b4a3-9f9a877c1ff6	2027-01-07 21:25:00.323318+00	f	\N	{}	2026-03-01 00:00:00+00	2026-03-01 00:00:00+00	t	228bafa5-0a8a-45f9-99a6-dc5261048fd0	f	0	2	2027-01-07 21:42:48.459807+00	\N
\.


--
-- Data for Name: ledger_transactions; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.ledger_transactions (id, seq, occurred_at, created_at, operation_kind, source_id, accrual_id, accrual_version, deal_id, receipt_id, payout_order_id, agency_id, agent_user_id, actor_user_id, comment, topic, kafka_partition, kafka_offset, message_id, contract_version, traceparent, hash, hash_version, adjustment_kind, idempotency_key, login, dead_letter_id, reverses_id, approver_user_id) FROM stdin;
019c4434-3c80-7000-8000-000000000001	1	2026-02-09 21:00:00+00	2026-02-09 21:00:00+00	OpeningBalance	2aa4b777-401d-5602-aa41-5511e03cdb1d	\N	\N	\N	\N	\N	\N	\N	\N	\N	wallet:extracted	\N	\N	\N	\N	\N	\\xfe438eae0719cf3002902b21759df8d44fc8b365f204f6ce4d1c27cd10e17e9e	1	\N	\N	\N	\N	\N	\N
019c4434-3c80-7000-8000-000000000002	2	2026-02-09 21:00:00+00	2026-02-09 21:00:00.000001+00	CommissionCredit	abcdefab-0000-4000-8000-000000000100	abcdefab-0000-4000-8000-000000000100	\N	\N	\N	\N	abcdefab-0000-4000-8000-0000000001c1	abcdefab-0000-4000-8000-0000000001a1	\N	\N	wallet:extracted	\N	\N	\N	\N	\N	\\xaf98a7cabf98998e363e161af6caf5defdc90c5374d84d03a102973b3b401b60	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfa9-7000-8000-000000000003	3	2026-03-20 00:00:00+00	2027-01-07 21:42:49.001677+00	CommissionCredit	abcdefab-0000-4000-8000-000000000200	abcdefab-0000-4000-8000-000000000200	\N	\N	\N	\N	abcdefab-0000-4000-8000-0000000002c1	abcdefab-0000-4000-8000-0000000002a1	\N	\N	mapped.money-received	\N	\N	\N	\N	\N	\\x1f0a59ba3b51cf048dc3afd53acc140008528a4bbff48fd10f80418ab4c78b56	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfb0-7000-8000-000000000004	4	2026-03-20 00:00:00+00	2027-01-07 21:42:49.008113+00	PayoutDebit	abcdefab-0000-4000-8000-000000000211	\N	\N	\N	\N	abcdefab-0000-4000-8000-000000000210	\N	\N	\N	\N	pin.rewards.payout-order-status-changed.v1	\N	\N	\N	\N	\N	\\x59336d918ceb7364c16db3b3bc5debde0567937e95fab4142d6741c0a9aad25c	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfb8-7000-8000-000000000005	5	2026-04-20 00:00:00+00	2027-01-07 21:42:49.016226+00	CommissionCredit	abcdefab-0000-4000-8000-000000000400	abcdefab-0000-4000-8000-000000000400	\N	\N	\N	\N	abcdefab-0000-4000-8000-0000000004c1	abcdefab-0000-4000-8000-0000000004a1	\N	\N	pin.rewards.commission-money-received.v1	\N	\N	\N	\N	\N	\\xa88a597f5d681f37e083b2e3edd75ad76a008b4a4de1c5d60308738975f5481e	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfbc-7000-8000-000000000006	6	2026-04-20 00:00:00+00	2027-01-07 21:42:49.020236+00	PayoutDebit	abcdefab-0000-4000-8000-000000000411	\N	\N	\N	\N	abcdefab-0000-4000-8000-000000000410	\N	\N	\N	\N	pin.rewards.payout-order-status-changed.v1	\N	\N	\N	\N	\N	\\xfb3a51a5b5602a69745119bc8cbe7d861ee1fc1ea76dbee58582246319cf2dbb	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfc9-7000-8000-000000000007	7	2026-04-20 00:00:00+00	2027-01-07 21:42:49.03335+00	Adjustment	48229904-8646-5dd8-a912-0a3c77c83e4d	abcdefab-0000-4000-8000-000000000400	3	\N	\N	\N	abcdefab-0000-4000-8000-0000000004c1	abcdefab-0000-4000-8000-0000000004a1	\N	Пересмотр долей	pin.rewards.commission-distribution-adjusted.v1	\N	\N	\N	\N	\N	\\xf860a5df8ca002d5d556e3758e580dd0cc3b4bab6b0e5a19290616045746333d	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfcb-7000-8000-000000000008	8	2026-04-20 00:00:00+00	2027-01-07 21:42:49.035579+00	CommissionCredit	abcdefab-0000-4000-8000-000000000500	abcdefab-0000-4000-8000-000000000500	\N	\N	\N	\N	abcdefab-0000-4000-8000-0000000005c1	abcdefab-0000-4000-8000-0000000005a1	\N	\N	pin.rewards.commission-money-received.v1	\N	\N	\N	\N	\N	\\xbeb9a117b35f23079df408d9ed5bf3c2550fae3fd168a036e7f7393f29f35744	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfd0-7000-8000-000000000009	9	2026-04-20 00:00:00+00	2027-01-07 21:42:49.040104+00	CommissionCredit	abcdefab-0000-4000-8000-000000000501	abcdefab-0000-4000-8000-000000000501	\N	\N	\N	\N	abcdefab-0000-4000-8000-0000000005c1	abcdefab-0000-4000-8000-0000000005a1	\N	\N	pin.rewards.commission-money-received.v1	\N	\N	\N	\N	\N	\\xdffb5ad71ff4f79eda13237cb51858897810a829f485ab7cf3d9eda30466f016	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfd1-7000-8000-00000000000a	10	2026-04-20 00:00:00+00	2027-01-07 21:42:49.041483+00	Adjustment	7084a1a0-7a4f-58b3-b325-dc227d7dcc2c	abcdefab-0000-4000-8000-000000000500	3	\N	\N	\N	abcdefab-0000-4000-8000-0000000005c1	abcdefab-0000-4000-8000-0000000005a1	\N	Пересмотр долей	pin.rewards.commission-distribution-adjusted.v1	\N	\N	\N	\N	\N	\\x8f8c7efb507b8f52bdbb24adf301bd1bfc220c7697ca6496b7a1d8b477782521	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfd2-7000-8000-00000000000b	11	2026-04-20 00:00:00+00	2027-01-07 21:42:49.042255+00	PayoutDebit	abcdefab-0000-4000-8000-000000000511	\N	\N	\N	\N	abcdefab-0000-4000-8000-000000000510	\N	\N	\N	\N	pin.rewards.payout-order-status-changed.v1	\N	\N	\N	\N	\N	\\xca50c8cc13d5d00dc37d416b9cfedf87c398f01b2d4ecc3a1717960795101dad	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfd5-7000-8000-00000000000c	12	2026-04-20 00:00:00+00	2027-01-07 21:42:49.045225+00	CommissionCredit	abcdefab-0000-4000-8000-000000000600	abcdefab-0000-4000-8000-000000000600	\N	\N	\N	\N	abcdefab-0000-4000-8000-0000000006c1	abcdefab-0000-4000-8000-0000000006a1	\N	\N	pin.rewards.commission-money-received.v1	\N	\N	\N	\N	\N	\\x655c7b2a8a0d666adf6cb468bc6c31525db4e07a089aa78d0da7a072b3eeefce	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfd7-7000-8000-00000000000d	13	2026-04-20 00:00:00+00	2027-01-07 21:42:49.04773+00	Adjustment	12cb0ea1-cf6e-5a33-b0ee-75e13d9dbbdf	abcdefab-0000-4000-8000-000000000600	5	\N	\N	\N	abcdefab-0000-4000-8000-0000000006c1	abcdefab-0000-4000-8000-0000000006a1	\N	Пересмотр долей	pin.rewards.commission-distribution-adjusted.v1	\N	\N	\N	\N	\N	\\x6b3b037bc6a3a4ffff1610c452ac4fd006f2afb12d19ea08fd33467bd5b0fad3	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfd8-7000-8000-00000000000e	14	2026-04-20 00:00:00+00	2027-01-07 21:42:49.048474+00	CommissionCredit	abcdefab-0000-4000-8000-000000000700	abcdefab-0000-4000-8000-000000000700	\N	\N	\N	\N	abcdefab-0000-4000-8000-0000000007c1	abcdefab-0000-4000-8000-0000000007a1	\N	\N	pin.rewards.commission-money-received.v1	\N	\N	\N	\N	\N	\\x090629f9199d2b764ad3614d6fc7c885af5fc14c676e82adf1273f838d56882b	1	\N	\N	\N	\N	\N	\N
01a2f21a-bfd9-7000-8000-00000000000f	15	2026-04-20 00:00:00+00	2027-01-07 21:42:49.049203+00	PayoutDebit	abcdefab-0000-4000-8000-000000000711	\N	\N	\N	\N	abcdefab-0000-4000-8000-000000000710	\N	\N	\N	\N	pin.rewards.payout-order-status-changed.v1	\N	\N	\N	\N	\N	\\x29c0518f41bf7a48c15cdce20a0437f436e3c025fc0e0ad7ba5be4ff3efc543d	1	\N	\N	\N	\N	\N	\N
01a2f21a-bff0-7000-8000-000000000010	16	2026-03-25 00:00:00+00	2027-01-07 21:42:49.072325+00	Adjustment	c1a3939e-506b-5b8d-9a6c-4fa5077032f2	\N	\N	\N	\N	\N	\N	\N	abcdefab-0000-4000-8000-0000000000d1	By hand	\N	\N	\N	\N	\N	\N	\\xdc46ede908998b579e7c6431f6dba11a8acd0a52e565bbc9e885967fc4b93e55	2	Manual	settlement	wallet_operator	1	\N	\N
\.


--
-- Data for Name: operator_log; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.operator_log (id, action_id, at, login, actor_user_id, action, subject, reason, details) FROM stdin;
1	f54b6438-db8e-4e35-937a-e047eb030681	2027-01-07 21:42:48.43251+00	postgres	\N	begin_import		\N	\N
2	535c6ccc-2224-4920-b2ad-ea8155e828fe	2027-01-07 21:42:48.449419+00	postgres	\N	import_extract		\N	{"as_of": "2026-03-01T00:00:00+00:00", "sources": 2}
3	cb54b78f-6c39-4d26-9959-5f88b994249b	2027-01-07 21:42:48.46012+00	postgres	\N	finish_import		\N	{"posted": 2, "covered": 0, "letters": [], "records": 2, "waiting": 0, "rejected": 0, "duplicates": 0, "time_faults": []}
4	25821b99-97f2-4818-82d4-9f7ca1f14d86	2027-01-07 21:42:48.992854+00	wallet_operator	\N	set_mapping	mapped.money-received	\N	{"root": "/message", "event": "commission_credit"}
5	d3e8b19a-6e6f-4dd4-a62c-39ec38bf45af	2027-01-07 21:42:49.089205+00	wallet_operator	abcdefab-0000-4000-8000-0000000000d1	post_manual_adjustment	settlement	By hand	{"redo": {"posts": [{"origin": {"topic": "wallet:prepared", "message_id": null, "traceparent": null, "kafka_offset": null, "kafka_partition": null, "contract_version": null}, "by_hand": true, "payload": "7b226d6f766573223a5b7b226b6579223a7b226b696e64223a2241646a7573746d656e74222c22736f757263655f6964223a2263316133393339652d353036622d356238642d396136632d346661353037373033326632227d2c227375626a656374223a7b226163637275616c5f6964223a6e756c6c2c226163637275616c5f76657273696f6e223a6e756c6c2c226465616c5f6964223a6e756c6c2c22726563656970745f6964223a6e756c6c2c227061796f75745f6f726465725f6964223a6e756c6c2c226167656e63795f6964223a6e756c6c2c226167656e745f757365725f6964223a6e756c6c2c226163746f725f757365725f6964223a2261626364656661622d303030302d343030302d383030302d303030303030303030306431222c22636f6d6d656e74223a2242792068616e64222c2262795f68616e64223a7b226b696e64223a224d616e75616c222c226964656d706f74656e63795f6b6579223a22736574746c656d656e74222c226c6f67696e223a2277616c6c65745f6f70657261746f72222c22646561645f6c65747465725f6964223a312c2272657665727365735f6964223a6e756c6c2c22617070726f7665725f757365725f6964223a6e756c6c7d7d2c226163636f756e745f6b696e64223a224167656e74436f6d6d697373696f6e222c22686f6c6465725f6964223a2261626364656661622d303030302d343030302d383030302d303030303030303030336131222c226368616e6765223a223633302e3030227d5d2c227265766572736573223a6e756c6c7d", "kafka_key": null, "event_time": 1774396800000000, "header_time": null, "received_at": 1799358169071665, "kafka_timestamp": null}], "letter_ids": [1]}}
6	5b32580a-5aa5-423f-9696-50b7227590ae	2027-01-07 21:42:49.146658+00	wallet_operator	\N	close_period	2026-04-01 00:00:00+00	\N	{"seq": 16, "hash": "dc46ede908998b579e7c6431f6dba11a8acd0a52e565bbc9e885967fc4b93e55", "owed": 2450.00, "debit": 2710.00, "until": "2026-04-01T00:00:00+00:00", "credit": 2710.00, "digest": "7fe1ebdbc394662f7771453a52bae2a8544d0a68ba9c8b8b3f24dcd2ad106dae", "closing": {"AgentCommission": 1880.00, "PlatformRevenue": 200.00, "AgencyCommission": 520.00, "PlatformSettlement": -2650.00, "ReferralCommission": 50.00}, "open_letters": 0}
7	faac7b37-ab66-4700-84fa-41e4c439fe23	2027-01-07 21:42:49.152971+00	wallet_operator	\N	set_approval_threshold		\N	{"amount": "10000.00"}
8	d1c868c5-3e5c-4038-916a-6e56a35facec	2027-01-07 21:42:49.158783+00	wallet_operator	abcdefab-0000-4000-8000-0000000000d1	request_approval	pending	By hand	{"amount": "20000.00", "request": {"action": "post_manual_adjustment", "payload": "{\\"Amount\\": {\\"Value\\": 20000.00, \\"CurrencyId\\": 643, \\"CurrencySnapshot\\": {\\"Code\\": \\"RUB\\", \\"Symbol\\": \\"₽\\"}}, \\"Reason\\": \\"By hand\\", \\"HolderId\\": \\"abcdefab-0000-4000-8000-0000000009a1\\", \\"AccountKind\\": \\"AgentCommission\\", \\"ActorUserId\\": \\"abcdefab-0000-4000-8000-0000000000d1\\", \\"IdempotencyKey\\": \\"pending\\"}"}, "account_id": "136a7247-e5fc-5fe8-8bb4-503dcc4704a4", "fingerprint": "4df06ded-3244-f842-58d7-63329fefa129"}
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
2027-01-07 21:42:49.100205+00	1	16	0	0
\.


--
-- Data for Name: wallet_accounts; Type: TABLE DATA; Schema: wallet; Owner: postgres
--

COPY wallet.wallet_accounts (id, account_kind, holder_user_id, holder_company_id, balance_value, balance_currency_id, version, created_at, updated_at) FROM stdin;
2aa4b777-401d-5602-aa41-5511e03cdb1d	ReferralCommission	abcdefab-0000-4000-8000-0000000000b1	\N	50.00	643	1	2026-02-09 21:00:00+00	2026-02-09 21:00:00+00
49593a74-1ac3-54c1-b182-febd60d2e83a	AgencyCommission	\N	abcdefab-0000-4000-8000-0000000001c1	250.00	643	1	2026-02-09 21:00:00.000001+00	2026-02-09 21:00:00.000001+00
780c1daf-dd6c-5e08-a50f-87aff4528c6d	AgentCommission	abcdefab-0000-4000-8000-0000000001a1	\N	650.00	643	1	2026-02-09 21:00:00.000001+00	2026-02-09 21:00:00.000001+00
abbe224d-13df-5852-8bc4-c8db80e5aacf	AgencyCommission	\N	abcdefab-0000-4000-8000-0000000002c1	270.00	643	1	2027-01-07 21:42:49.001677+00	2027-01-07 21:42:49.001677+00
532d7e98-5f47-5653-ad9c-4b90df0b04d4	AgentCommission	abcdefab-0000-4000-8000-0000000002a1	\N	600.00	643	2	2027-01-07 21:42:49.001677+00	2027-01-07 21:42:49.008113+00
470b8ad6-cda8-5be5-a18c-88f431a0df05	AgentCommission	abcdefab-0000-4000-8000-0000000004a1	\N	0.00	643	3	2027-01-07 21:42:49.016226+00	2027-01-07 21:42:49.03335+00
e7487332-b7f1-5616-a533-7e5589ce9e11	AgencyCommission	\N	abcdefab-0000-4000-8000-0000000004c1	20.00	643	2	2027-01-07 21:42:49.016226+00	2027-01-07 21:42:49.03335+00
34d72808-b064-58e4-bce8-79ff4771cc3f	AgencyCommission	\N	abcdefab-0000-4000-8000-0000000005c1	0.00	643	2	2027-01-07 21:42:49.040104+00	2027-01-07 21:42:49.041483+00
f4e917ad-f66d-5e5d-9378-79e051633b48	AgentCommission	abcdefab-0000-4000-8000-0000000005a1	\N	0.00	643	3	2027-01-07 21:42:49.035579+00	2027-01-07 21:42:49.042255+00
3ae28408-fc10-5679-b192-59c49404089b	PlatformRevenue	\N	\N	300.00	643	3	2026-02-09 21:00:00.000001+00	2027-01-07 21:42:49.045225+00
cfbc6787-49ff-5ab2-8f38-2e613075fac5	AgentCommission	abcdefab-0000-4000-8000-0000000006a1	\N	605.00	643	2	2027-01-07 21:42:49.045225+00	2027-01-07 21:42:49.04773+00
f433fcd6-7f94-520b-981d-1dc831f217f9	AgencyCommission	\N	abcdefab-0000-4000-8000-0000000006c1	295.00	643	2	2027-01-07 21:42:49.045225+00	2027-01-07 21:42:49.04773+00
f57e8151-8dd7-55ed-9831-b1b66798d2d0	AgencyCommission	\N	abcdefab-0000-4000-8000-0000000007c1	10.00	643	1	2027-01-07 21:42:49.048474+00	2027-01-07 21:42:49.048474+00
9780a117-c5a0-506d-b9a0-8c631501f8df	AgentCommission	abcdefab-0000-4000-8000-0000000007a1	\N	0.00	643	2	2027-01-07 21:42:49.048474+00	2027-01-07 21:42:49.049203+00
670f9023-3ab8-53f9-a408-e288dd38b967	PlatformSettlement	\N	\N	-3680.00	643	13	2026-02-09 21:00:00+00	2027-01-07 21:42:49.072325+00
0335a61f-079a-5ffa-99ff-3cdac871f911	AgentCommission	abcdefab-0000-4000-8000-0000000003a1	\N	630.00	643	1	2027-01-07 21:42:49.072325+00	2027-01-07 21:42:49.072325+00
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
1	2f50d005-156f-5a73-a6c6-3bcd8474729e	pin.wallet.transaction-recorded.v1	532d7e98-5f47-5653-ad9c-4b90df0b04d4	{"EventId":"2f50d005-156f-5a73-a6c6-3bcd8474729e","TransactionId":"01a2f21a-bfa9-7000-8000-000000000003","AccountId":"532d7e98-5f47-5653-ad9c-4b90df0b04d4","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000002a1","HolderCompanyId":null,"OperationKind":"CommissionCredit","SourceId":"abcdefab-0000-4000-8000-000000000200","Direction":"Credit","Amount":{"Value":630.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":630.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":1,"RecordedAt":"2027-01-07T21:42:49.001677Z","OccurredAt":"2026-03-20T00:00:00.000000Z","ContractVersion":1,"AccrualId":"abcdefab-0000-4000-8000-000000000200"}	\N	2027-01-07 21:42:49.00188+00
2	ca6ba557-24b1-53ad-a92a-766bf00b5808	pin.wallet.transaction-recorded.v1	abbe224d-13df-5852-8bc4-c8db80e5aacf	{"EventId":"ca6ba557-24b1-53ad-a92a-766bf00b5808","TransactionId":"01a2f21a-bfa9-7000-8000-000000000003","AccountId":"abbe224d-13df-5852-8bc4-c8db80e5aacf","AccountKind":"AgencyCommission","HolderUserId":null,"HolderCompanyId":"abcdefab-0000-4000-8000-0000000002c1","OperationKind":"CommissionCredit","SourceId":"abcdefab-0000-4000-8000-000000000200","Direction":"Credit","Amount":{"Value":270.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":270.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":1,"RecordedAt":"2027-01-07T21:42:49.001677Z","OccurredAt":"2026-03-20T00:00:00.000000Z","ContractVersion":1,"AccrualId":"abcdefab-0000-4000-8000-000000000200"}	\N	2027-01-07 21:42:49.00188+00
3	015423ac-7b16-5a69-924a-7bc079847a21	pin.wallet.transaction-recorded.v1	532d7e98-5f47-5653-ad9c-4b90df0b04d4	{"EventId":"015423ac-7b16-5a69-924a-7bc079847a21","TransactionId":"01a2f21a-bfb0-7000-8000-000000000004","AccountId":"532d7e98-5f47-5653-ad9c-4b90df0b04d4","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000002a1","HolderCompanyId":null,"OperationKind":"PayoutDebit","SourceId":"abcdefab-0000-4000-8000-000000000211","Direction":"Debit","Amount":{"Value":30.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":600.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":2,"RecordedAt":"2027-01-07T21:42:49.008113Z","OccurredAt":"2026-03-20T00:00:00.000000Z","ContractVersion":1,"PayoutOrderId":"abcdefab-0000-4000-8000-000000000210"}	\N	2027-01-07 21:42:49.008373+00
4	75d9af4f-277b-522a-abe0-baaa4836b485	pin.wallet.transaction-recorded.v1	470b8ad6-cda8-5be5-a18c-88f431a0df05	{"EventId":"75d9af4f-277b-522a-abe0-baaa4836b485","TransactionId":"01a2f21a-bfb8-7000-8000-000000000005","AccountId":"470b8ad6-cda8-5be5-a18c-88f431a0df05","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000004a1","HolderCompanyId":null,"OperationKind":"CommissionCredit","SourceId":"abcdefab-0000-4000-8000-000000000400","Direction":"Credit","Amount":{"Value":50.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":50.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":1,"RecordedAt":"2027-01-07T21:42:49.016226Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AccrualId":"abcdefab-0000-4000-8000-000000000400"}	\N	2027-01-07 21:42:49.016544+00
5	2f2858bf-dece-5377-8d9d-7a273097f2c8	pin.wallet.transaction-recorded.v1	e7487332-b7f1-5616-a533-7e5589ce9e11	{"EventId":"2f2858bf-dece-5377-8d9d-7a273097f2c8","TransactionId":"01a2f21a-bfb8-7000-8000-000000000005","AccountId":"e7487332-b7f1-5616-a533-7e5589ce9e11","AccountKind":"AgencyCommission","HolderUserId":null,"HolderCompanyId":"abcdefab-0000-4000-8000-0000000004c1","OperationKind":"CommissionCredit","SourceId":"abcdefab-0000-4000-8000-000000000400","Direction":"Credit","Amount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":1,"RecordedAt":"2027-01-07T21:42:49.016226Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AccrualId":"abcdefab-0000-4000-8000-000000000400"}	\N	2027-01-07 21:42:49.016544+00
6	f943c408-4827-532c-9aba-8e5b9f9d3cc2	pin.wallet.transaction-recorded.v1	470b8ad6-cda8-5be5-a18c-88f431a0df05	{"EventId":"f943c408-4827-532c-9aba-8e5b9f9d3cc2","TransactionId":"01a2f21a-bfbc-7000-8000-000000000006","AccountId":"470b8ad6-cda8-5be5-a18c-88f431a0df05","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000004a1","HolderCompanyId":null,"OperationKind":"PayoutDebit","SourceId":"abcdefab-0000-4000-8000-000000000411","Direction":"Debit","Amount":{"Value":40.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":2,"RecordedAt":"2027-01-07T21:42:49.020236Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"PayoutOrderId":"abcdefab-0000-4000-8000-000000000410"}	\N	2027-01-07 21:42:49.020509+00
7	b2192807-970b-59a7-88fc-e8a5a441fb67	pin.wallet.transaction-recorded.v1	470b8ad6-cda8-5be5-a18c-88f431a0df05	{"EventId":"b2192807-970b-59a7-88fc-e8a5a441fb67","TransactionId":"01a2f21a-bfc9-7000-8000-000000000007","AccountId":"470b8ad6-cda8-5be5-a18c-88f431a0df05","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000004a1","HolderCompanyId":null,"OperationKind":"Adjustment","SourceId":"48229904-8646-5dd8-a912-0a3c77c83e4d","Direction":"Debit","Amount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":0.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":3,"RecordedAt":"2027-01-07T21:42:49.033350Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AdjustmentKind":"Distribution","AccrualId":"abcdefab-0000-4000-8000-000000000400"}	\N	2027-01-07 21:42:49.033885+00
8	e85f0762-3098-5fd1-b7bd-6f6aa93958e0	pin.wallet.transaction-recorded.v1	e7487332-b7f1-5616-a533-7e5589ce9e11	{"EventId":"e85f0762-3098-5fd1-b7bd-6f6aa93958e0","TransactionId":"01a2f21a-bfc9-7000-8000-000000000007","AccountId":"e7487332-b7f1-5616-a533-7e5589ce9e11","AccountKind":"AgencyCommission","HolderUserId":null,"HolderCompanyId":"abcdefab-0000-4000-8000-0000000004c1","OperationKind":"Adjustment","SourceId":"48229904-8646-5dd8-a912-0a3c77c83e4d","Direction":"Credit","Amount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":20.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":2,"RecordedAt":"2027-01-07T21:42:49.033350Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AdjustmentKind":"Distribution","AccrualId":"abcdefab-0000-4000-8000-000000000400"}	\N	2027-01-07 21:42:49.033885+00
9	d6e18c73-e4fa-5e22-acff-cd7600b8af1d	pin.wallet.transaction-recorded.v1	f4e917ad-f66d-5e5d-9378-79e051633b48	{"EventId":"d6e18c73-e4fa-5e22-acff-cd7600b8af1d","TransactionId":"01a2f21a-bfcb-7000-8000-000000000008","AccountId":"f4e917ad-f66d-5e5d-9378-79e051633b48","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000005a1","HolderCompanyId":null,"OperationKind":"CommissionCredit","SourceId":"abcdefab-0000-4000-8000-000000000500","Direction":"Credit","Amount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":1,"RecordedAt":"2027-01-07T21:42:49.035579Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AccrualId":"abcdefab-0000-4000-8000-000000000500"}	\N	2027-01-07 21:42:49.035811+00
10	fa16a9ac-1153-57fd-9131-e0e3dfc5cfe8	pin.wallet.transaction-recorded.v1	34d72808-b064-58e4-bce8-79ff4771cc3f	{"EventId":"fa16a9ac-1153-57fd-9131-e0e3dfc5cfe8","TransactionId":"01a2f21a-bfd0-7000-8000-000000000009","AccountId":"34d72808-b064-58e4-bce8-79ff4771cc3f","AccountKind":"AgencyCommission","HolderUserId":null,"HolderCompanyId":"abcdefab-0000-4000-8000-0000000005c1","OperationKind":"CommissionCredit","SourceId":"abcdefab-0000-4000-8000-000000000501","Direction":"Credit","Amount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":1,"RecordedAt":"2027-01-07T21:42:49.040104Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AccrualId":"abcdefab-0000-4000-8000-000000000501"}	\N	2027-01-07 21:42:49.040283+00
11	1a73ae46-d410-5911-8782-46838e4cc34d	pin.wallet.transaction-recorded.v1	34d72808-b064-58e4-bce8-79ff4771cc3f	{"EventId":"1a73ae46-d410-5911-8782-46838e4cc34d","TransactionId":"01a2f21a-bfd1-7000-8000-00000000000a","AccountId":"34d72808-b064-58e4-bce8-79ff4771cc3f","AccountKind":"AgencyCommission","HolderUserId":null,"HolderCompanyId":"abcdefab-0000-4000-8000-0000000005c1","OperationKind":"Adjustment","SourceId":"7084a1a0-7a4f-58b3-b325-dc227d7dcc2c","Direction":"Debit","Amount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":0.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":2,"RecordedAt":"2027-01-07T21:42:49.041483Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AdjustmentKind":"Distribution","AccrualId":"abcdefab-0000-4000-8000-000000000500"}	\N	2027-01-07 21:42:49.04163+00
12	f2fc28ab-ebbf-5116-89cf-96f896b20518	pin.wallet.transaction-recorded.v1	f4e917ad-f66d-5e5d-9378-79e051633b48	{"EventId":"f2fc28ab-ebbf-5116-89cf-96f896b20518","TransactionId":"01a2f21a-bfd1-7000-8000-00000000000a","AccountId":"f4e917ad-f66d-5e5d-9378-79e051633b48","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000005a1","HolderCompanyId":null,"OperationKind":"Adjustment","SourceId":"7084a1a0-7a4f-58b3-b325-dc227d7dcc2c","Direction":"Credit","Amount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":20.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":2,"RecordedAt":"2027-01-07T21:42:49.041483Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AdjustmentKind":"Distribution","AccrualId":"abcdefab-0000-4000-8000-000000000500"}	\N	2027-01-07 21:42:49.04163+00
13	621ce1b9-abbb-5800-a89f-14db7496c866	pin.wallet.transaction-recorded.v1	f4e917ad-f66d-5e5d-9378-79e051633b48	{"EventId":"621ce1b9-abbb-5800-a89f-14db7496c866","TransactionId":"01a2f21a-bfd2-7000-8000-00000000000b","AccountId":"f4e917ad-f66d-5e5d-9378-79e051633b48","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000005a1","HolderCompanyId":null,"OperationKind":"PayoutDebit","SourceId":"abcdefab-0000-4000-8000-000000000511","Direction":"Debit","Amount":{"Value":20.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":0.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":3,"RecordedAt":"2027-01-07T21:42:49.042255Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"PayoutOrderId":"abcdefab-0000-4000-8000-000000000510"}	\N	2027-01-07 21:42:49.042355+00
14	5468a3a3-6081-5e34-aa8b-24681fc17676	pin.wallet.transaction-recorded.v1	cfbc6787-49ff-5ab2-8f38-2e613075fac5	{"EventId":"5468a3a3-6081-5e34-aa8b-24681fc17676","TransactionId":"01a2f21a-bfd5-7000-8000-00000000000c","AccountId":"cfbc6787-49ff-5ab2-8f38-2e613075fac5","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000006a1","HolderCompanyId":null,"OperationKind":"CommissionCredit","SourceId":"abcdefab-0000-4000-8000-000000000600","Direction":"Credit","Amount":{"Value":630.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":630.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":1,"RecordedAt":"2027-01-07T21:42:49.045225Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AccrualId":"abcdefab-0000-4000-8000-000000000600"}	\N	2027-01-07 21:42:49.045343+00
15	f4a44f37-ddc7-5ad1-8a39-4041277caba9	pin.wallet.transaction-recorded.v1	f433fcd6-7f94-520b-981d-1dc831f217f9	{"EventId":"f4a44f37-ddc7-5ad1-8a39-4041277caba9","TransactionId":"01a2f21a-bfd5-7000-8000-00000000000c","AccountId":"f433fcd6-7f94-520b-981d-1dc831f217f9","AccountKind":"AgencyCommission","HolderUserId":null,"HolderCompanyId":"abcdefab-0000-4000-8000-0000000006c1","OperationKind":"CommissionCredit","SourceId":"abcdefab-0000-4000-8000-000000000600","Direction":"Credit","Amount":{"Value":270.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":270.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":1,"RecordedAt":"2027-01-07T21:42:49.045225Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AccrualId":"abcdefab-0000-4000-8000-000000000600"}	\N	2027-01-07 21:42:49.045343+00
16	a7457b69-010a-50c8-a884-c8888a222ebd	pin.wallet.transaction-recorded.v1	cfbc6787-49ff-5ab2-8f38-2e613075fac5	{"EventId":"a7457b69-010a-50c8-a884-c8888a222ebd","TransactionId":"01a2f21a-bfd7-7000-8000-00000000000d","AccountId":"cfbc6787-49ff-5ab2-8f38-2e613075fac5","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000006a1","HolderCompanyId":null,"OperationKind":"Adjustment","SourceId":"12cb0ea1-cf6e-5a33-b0ee-75e13d9dbbdf","Direction":"Debit","Amount":{"Value":25.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":605.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":2,"RecordedAt":"2027-01-07T21:42:49.047730Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AdjustmentKind":"Distribution","AccrualId":"abcdefab-0000-4000-8000-000000000600"}	\N	2027-01-07 21:42:49.047843+00
17	a0e134ba-c55e-585f-a627-c3ab630f00e3	pin.wallet.transaction-recorded.v1	f433fcd6-7f94-520b-981d-1dc831f217f9	{"EventId":"a0e134ba-c55e-585f-a627-c3ab630f00e3","TransactionId":"01a2f21a-bfd7-7000-8000-00000000000d","AccountId":"f433fcd6-7f94-520b-981d-1dc831f217f9","AccountKind":"AgencyCommission","HolderUserId":null,"HolderCompanyId":"abcdefab-0000-4000-8000-0000000006c1","OperationKind":"Adjustment","SourceId":"12cb0ea1-cf6e-5a33-b0ee-75e13d9dbbdf","Direction":"Credit","Amount":{"Value":25.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":295.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":2,"RecordedAt":"2027-01-07T21:42:49.047730Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AdjustmentKind":"Distribution","AccrualId":"abcdefab-0000-4000-8000-000000000600"}	\N	2027-01-07 21:42:49.047843+00
18	d3cb43f0-ec11-5b53-a392-7cc7946bb3f3	pin.wallet.transaction-recorded.v1	9780a117-c5a0-506d-b9a0-8c631501f8df	{"EventId":"d3cb43f0-ec11-5b53-a392-7cc7946bb3f3","TransactionId":"01a2f21a-bfd8-7000-8000-00000000000e","AccountId":"9780a117-c5a0-506d-b9a0-8c631501f8df","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000007a1","HolderCompanyId":null,"OperationKind":"CommissionCredit","SourceId":"abcdefab-0000-4000-8000-000000000700","Direction":"Credit","Amount":{"Value":50.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":50.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":1,"RecordedAt":"2027-01-07T21:42:49.048474Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AccrualId":"abcdefab-0000-4000-8000-000000000700"}	\N	2027-01-07 21:42:49.048598+00
19	bcb582ed-5c25-566a-9c9c-a1884052c2d0	pin.wallet.transaction-recorded.v1	f57e8151-8dd7-55ed-9831-b1b66798d2d0	{"EventId":"bcb582ed-5c25-566a-9c9c-a1884052c2d0","TransactionId":"01a2f21a-bfd8-7000-8000-00000000000e","AccountId":"f57e8151-8dd7-55ed-9831-b1b66798d2d0","AccountKind":"AgencyCommission","HolderUserId":null,"HolderCompanyId":"abcdefab-0000-4000-8000-0000000007c1","OperationKind":"CommissionCredit","SourceId":"abcdefab-0000-4000-8000-000000000700","Direction":"Credit","Amount":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":10.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":1,"RecordedAt":"2027-01-07T21:42:49.048474Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"AccrualId":"abcdefab-0000-4000-8000-000000000700"}	\N	2027-01-07 21:42:49.048598+00
20	1334ac41-39b4-53ba-a1d7-9588a7eca27b	pin.wallet.transaction-recorded.v1	9780a117-c5a0-506d-b9a0-8c631501f8df	{"EventId":"1334ac41-39b4-53ba-a1d7-9588a7eca27b","TransactionId":"01a2f21a-bfd9-7000-8000-00000000000f","AccountId":"9780a117-c5a0-506d-b9a0-8c631501f8df","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000007a1","HolderCompanyId":null,"OperationKind":"PayoutDebit","SourceId":"abcdefab-0000-4000-8000-000000000711","Direction":"Debit","Amount":{"Value":50.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":0.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":2,"RecordedAt":"2027-01-07T21:42:49.049203Z","OccurredAt":"2026-04-20T00:00:00.000000Z","ContractVersion":1,"PayoutOrderId":"abcdefab-0000-4000-8000-000000000710"}	\N	2027-01-07 21:42:49.049291+00
21	7e96a4f5-c746-524c-b7ad-7be60f526682	pin.wallet.transaction-recorded.v1	0335a61f-079a-5ffa-99ff-3cdac871f911	{"EventId":"7e96a4f5-c746-524c-b7ad-7be60f526682","TransactionId":"01a2f21a-bff0-7000-8000-000000000010","AccountId":"0335a61f-079a-5ffa-99ff-3cdac871f911","AccountKind":"AgentCommission","HolderUserId":"abcdefab-0000-4000-8000-0000000003a1","HolderCompanyId":null,"OperationKind":"Adjustment","SourceId":"c1a3939e-506b-5b8d-9a6c-4fa5077032f2","Direction":"Credit","Amount":{"Value":630.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"BalanceAfter":{"Value":630.00,"CurrencyId":643,"CurrencySnapshot":{"Code":"RUB","Symbol":"₽"}},"Version":1,"RecordedAt":"2027-01-07T21:42:49.072325Z","OccurredAt":"2026-03-25T00:00:00.000000Z","ContractVersion":1,"AdjustmentKind":"Manual"}	\N	2027-01-07 21:42:49.073673+00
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

