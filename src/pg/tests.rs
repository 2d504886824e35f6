//! The wrappers against a table of their own, checked in SQL. `make test-pgrx` runs these.

#[pgrx::pg_schema]
#[allow(clippy::module_inception, reason = "pgrx calls tests in the schema of this name")]
mod tests {
    use super::super::session::{self, Subtransaction};
    use super::super::*;
    use pgrx::prelude::*;
    use uuid::Uuid;
    use wallet_core::model::{Money, Timestamp};

    const SAMPLE: TableName = TableName { schema: c"public", name: c"sample" };

    fn execute(statement: &str) {
        Spi::run(statement).expect(statement);
    }

    fn query_text(query: &str) -> String {
        Spi::get_one(&format!("SELECT ({query})::text")).expect(query).expect(query)
    }

    /// With rows whose ids run from 1 and whose `small` is 0.
    fn create_sample(rows: i64) {
        execute(
            "CREATE DOMAIN colour AS text CHECK (VALUE <> 'mauve');
             CREATE TABLE sample (
                 id bigint PRIMARY KEY, dropped text, small smallint CHECK (small >= 0), flag boolean, key uuid,
                 amount numeric(18, 2), at timestamptz, note text, bytes bytea, colour colour);
             ALTER TABLE sample DROP dropped;
             CREATE INDEX sample_key ON sample (key, id);
             CREATE INDEX sample_small ON sample ((small + 1)) WHERE small > 0",
        );
        insert(1..=rows, |row| row.set("small", 0_i16));
    }

    fn insert(ids: impl IntoIterator<Item = i64>, fill: impl Fn(&mut NewRow)) {
        Writer::open(SAMPLE).insert(ids, |row, id| {
            row.set("id", id);
            fill(row);
        });
        session::increment_command_counter();
    }

    fn open_sample() -> KeyedTable {
        KeyedTable::open(SAMPLE, c"sample_pkey", "id", Snapshot::Latest)
    }

    fn get_small(id: i64) -> Option<i16> {
        open_sample().get(id, |row| row.get("small"))
    }

    fn update(id: i64, change: impl FnOnce(&mut NewRow)) {
        let mut table = open_sample();
        let row_id = table.get(id, |row| row.id()).expect("the row");
        table.update(id, row_id, change);
        session::increment_command_counter();
    }

    fn assert_indexes_match_the_table() {
        execute(
            "CREATE EXTENSION amcheck;
             SELECT bt_index_parent_check(indexrelid, true) FROM pg_index WHERE indrelid = 'sample'::regclass",
        );
    }

    /// The message of the PostgreSQL error that `callback` must raise.
    fn catch_error(callback: impl FnOnce() + std::panic::UnwindSafe) -> String {
        let run = || {
            callback();
            None
        };
        let read_message = |error| match error {
            pg_sys::panic::CaughtError::PostgresError(report) => Some(report.message().to_owned()),
            other => other.rethrow(),
        };
        with_rollback(|| PgTryBuilder::new(run).catch_others(read_message).execute()).expect("an error")
    }

    fn with_rollback<T>(callback: impl FnOnce() -> T) -> T {
        // SAFETY: as PL/pgSQL does for an exception block.
        unsafe {
            let (context, owner) = (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner);
            pg_sys::BeginInternalSubTransaction(std::ptr::null());
            let result = callback();
            pg_sys::RollbackAndReleaseCurrentSubTransaction();
            (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner) = (context, owner);
            result
        }
    }

    #[pg_test]
    fn written_values_are_what_sql_reads() {
        create_sample(0);
        insert([i64::MIN], |row| {
            row.set("small", i16::MAX);
            row.set("flag", true);
            row.set("key", Uuid::from_u128(0x0102 << 112 | 0xff));
            row.set("amount", Money::MAX);
            row.set("at", Timestamp(1));
            row.set("note", "₽");
            row.set("bytes", &[0_u8, 255][..]);
            row.set("colour", None::<&str>);
        });
        execute("SET LOCAL timezone = 'UTC'");
        assert_eq!(
            query_text("SELECT concat_ws('|', id, small, flag, key, amount, at, note, bytes, colour) FROM sample"),
            "-9223372036854775808|32767|t|01020000-0000-0000-0000-0000000000ff|9999999999999999.99|\
             1970-01-01 00:00:00.000001+00|₽|\\x00ff"
        );
    }

    #[pg_test]
    fn values_from_sql_are_read_whole_and_toasted_ones_too() {
        create_sample(0);
        execute(
            "INSERT INTO sample (id, amount, at, note)
             SELECT -1, -0.01, '1969-12-31 23:59:59Z', string_agg(md5(n::text), '') FROM generate_series(1, 10000) n",
        );
        let read = |row: &Row| {
            (
                row.get::<Money>("amount"),
                row.get::<Timestamp>("at"),
                row.get::<String>("note"),
                row.get_optional::<bool>("flag"),
            )
        };
        let expected = (Money(-1), Timestamp(-1_000_000), query_text("SELECT note FROM sample"), None);
        assert!(open_sample().get(-1_i64, read) == Some(expected));
    }

    #[pg_test]
    fn a_long_insert_reaches_every_index() {
        create_sample(700);
        insert(701..=1000, |row| row.set("small", 5_i16));
        assert_eq!(query_text("SELECT (count(*), sum(id), sum(small)) FROM sample"), "(1000,500500,1500)");
        assert_indexes_match_the_table();
    }

    #[pg_test]
    fn a_search_keeps_to_its_keys_and_stays_ended() {
        create_sample(0);
        let [low, high] = [1, u128::MAX].map(Uuid::from_u128);
        insert([5, 1, 3], |row| row.set("key", low));
        insert([2, 4], |row| row.set("key", high));
        let id = |row: &Row| row.get::<i64>("id");
        let mut index = Index::<2>::open(SAMPLE, c"sample_key", Snapshot::Latest);
        assert_eq!(
            index.seek([ScanKey::equal(low), ScanKey::at_least(2_i64)]).read_remaining(id).collect::<Vec<_>>(),
            [3, 5]
        );
        assert_eq!(index.next(id), None);
        assert_eq!(index.seek([ScanKey::equal(high), ScanKey::at_least(-1_i64)]).last(id), Some(4));
    }

    #[pg_test]
    fn the_statement_snapshot_does_not_see_later_writes() {
        create_sample(1);
        let count = |snapshot| KeyedTable::open(SAMPLE, c"sample_pkey", "id", snapshot).count(0_i64);
        assert_eq!([count(Snapshot::Statement), count(Snapshot::Latest)], [0, 1]);
    }

    #[pg_test]
    fn updates_keep_other_columns_and_the_indexes() {
        create_sample(0);
        insert(1..=300, |row| row.set("note", &"long ".repeat(2000)[..]));
        for round in 1..=3_i16 {
            (1..=300).for_each(|id| update(id, |row| row.set("small", round)));
        }
        assert_eq!(query_text("SELECT (count(*), sum(small), min(length(note))) FROM sample"), "(300,900,10000)");
        assert_indexes_match_the_table();
    }

    #[pg_test]
    fn a_hint_is_ignored_after_a_rollback_another_write_or_a_rewrite() {
        create_sample(1000);
        update(1000, |row| row.set("small", 1_i16));
        with_rollback(|| (2..=3_i16).for_each(|value| update(1000, |row| row.set("small", value))));
        assert_eq!(get_small(1000), Some(1));
        execute("UPDATE sample SET small = 4 WHERE id = 1000");
        assert_eq!(get_small(1000), Some(4));
        execute("TRUNCATE sample");
        assert_eq!(get_small(1000), None);
        insert(2001..=4000, |row| row.set("small", 0_i16));
        assert_eq!(get_small(1000), None);
    }

    #[pg_test]
    fn the_hint_of_an_insert_is_ignored_after_a_rollback_or_another_write() {
        create_sample(0);
        let insert_keyed = |ids: std::ops::RangeInclusive<i64>| {
            open_sample().insert(
                &Vec::from_iter(ids),
                |&id| id,
                |row, &id| {
                    row.set("id", id);
                    row.set("small", id as i16);
                },
            );
            session::increment_command_counter();
        };
        insert_keyed(1..=200);
        with_rollback(|| insert_keyed(201..=400));
        execute("UPDATE sample SET small = 0 WHERE id = 100; DELETE FROM sample WHERE id = 101");
        assert_eq!([1, 100, 101, 200, 201].map(get_small), [Some(1), Some(0), None, Some(200), None]);
    }

    #[pg_test]
    fn a_deleted_row_is_gone() {
        create_sample(2);
        let row_id = open_sample().get(1_i64, |row| row.id()).expect("the row");
        Writer::open(SAMPLE).delete(row_id);
        session::increment_command_counter();
        assert_eq!([get_small(1), get_small(2)], [None, Some(0)]);
    }

    #[pg_test(error = "duplicate key value violates unique constraint \"sample_pkey\"")]
    fn an_insert_checks_unique_keys() {
        create_sample(1);
        insert([1], |_| ());
    }

    #[pg_test(error = "duplicate key value violates unique constraint \"sample_pkey\"")]
    fn an_update_checks_unique_keys() {
        create_sample(2);
        update(2, |row| row.set("id", 1_i64));
    }

    #[pg_test(error = "new row for relation \"sample\" violates check constraint \"sample_small_check\"")]
    fn an_update_checks_constraints() {
        create_sample(1);
        update(1, |row| row.set("small", -1_i16));
    }

    /// `id_sql` gives a row's id from the function's parameter `value`.
    fn assert_check_follows_function(argument: &str, argument_type: &str, id_sql: &str) {
        create_sample(0);
        let define_function = |condition| {
            execute(&format!(
                "CREATE OR REPLACE FUNCTION is_allowed(value {argument_type}) RETURNS boolean
                 RETURN {id_sql} {condition}"
            ));
        };
        define_function("> 0");
        execute(&format!("ALTER TABLE sample ADD CONSTRAINT sample_allowed CHECK (is_allowed({argument}))"));
        (1..=3).for_each(|id| with_rollback(|| insert([id], |_| ())));
        (1..=3).for_each(|id| insert([id], |_| ()));
        define_function("< 5");
        insert([4], |_| ());
        let message = catch_error(|| insert([5], |_| ()));
        assert_eq!(message, r#"new row for relation "sample" violates check constraint "sample_allowed""#);
    }

    #[pg_test]
    fn a_cached_check_uses_the_current_inlined_function() {
        assert_check_follows_function("id", "bigint", "value");
    }

    /// The subquery prevents inlining, so the function's state is cached with the constraint.
    #[pg_test]
    fn a_cached_check_uses_the_current_function() {
        assert_check_follows_function("id", "bigint", "(SELECT value)");
    }

    #[pg_test]
    fn a_check_on_the_whole_row_uses_the_current_function() {
        assert_check_follows_function("sample", "sample", "(SELECT (value).id)");
    }

    #[pg_test]
    fn a_whole_row_check_uses_the_current_inlined_function() {
        assert_check_follows_function("sample", "sample", "(value).id");
    }

    #[pg_test]
    fn predicates_follow_new_indexes_and_serve_nested_writers() {
        create_sample(0);
        insert([1], |row| row.set("small", 1_i16));
        execute(
            "DROP INDEX sample_small; CREATE INDEX sample_small ON sample (small) WHERE id > 2;
             CREATE INDEX sample_whole_row ON sample (id) WHERE sample IS DISTINCT FROM NULL",
        );
        let mut outer = Writer::open(SAMPLE);
        for id in [2_i64, 4] {
            outer.insert([id], |row, id| row.set("id", id));
            insert([id + 1], |_| ());
        }
        drop(outer);
        assert_indexes_match_the_table();
    }

    #[pg_test]
    fn a_name_resolves_to_the_current_relation() {
        create_sample(1);
        assert_eq!(get_small(1), Some(0));
        execute(
            "ALTER TABLE sample RENAME TO old_sample; ALTER INDEX sample_pkey RENAME TO old_pkey;
             CREATE TABLE sample (small smallint, id bigint PRIMARY KEY); INSERT INTO sample VALUES (7, 1)",
        );
        assert_eq!(get_small(1), Some(7));
    }

    #[pg_test(error = "value for domain colour violates check constraint \"colour_check\"")]
    fn an_insert_checks_domains_after_values_that_passed() {
        create_sample(0);
        Writer::open(SAMPLE).insert([(1_i64, "red"), (2, "red"), (3, "mauve")], |row, (id, colour)| {
            row.set("id", id);
            row.set("colour", colour);
        });
    }

    #[pg_test(error = "wallet_ext needs the column small, which was dropped, renamed or given another type")]
    fn a_column_of_another_type_is_not_read() {
        create_sample(1);
        open_sample().get(1_i64, |row| row.get::<String>("small"));
    }

    #[pg_test]
    fn a_subtransaction_is_live_until_it_is_rolled_back() {
        let outer = Subtransaction::current();
        let inner =
            with_rollback(|| Some(Subtransaction::current()).filter(|inner| inner.is_live() && outer.is_live()));
        assert!(outer.is_live() && !inner.expect("both were live").is_live());
    }

    #[pg_test]
    fn the_caller_is_restored_after_a_call_as_the_owner() {
        create_sample(0);
        execute("ALTER TABLE sample OWNER TO pg_monitor; SET LOCAL ROLE pg_signal_backend");
        let user = || query_text("SELECT current_user");
        assert_eq!([session::with_table_owner(SAMPLE, user), user()], ["pg_monitor", "pg_signal_backend"]);
    }

    #[pg_test(
        error = "WALLET_PROTECTED: this would drop wallet_ext, or an index that it needs, and the ledger is in use"
    )]
    fn the_drop_hook_sees_a_cascade() {
        execute(
            "CREATE SCHEMA dropped; CREATE FUNCTION dropped.one() RETURNS integer RETURN 1;
                 ALTER EVENT TRIGGER wallet_drop_guard DISABLE;
                 SELECT set_config('wallet.guarded_objects', tableoid || '/' || oid, true)
                 FROM pg_proc WHERE oid = 'dropped.one'::regproc",
        );
        execute("DROP SCHEMA dropped CASCADE");
    }

    #[pg_test]
    fn amounts_round_trip_through_numeric_with_two_decimals() {
        let limit = i128::from(i64::MAX);
        execute("CREATE TABLE sample (id bigint PRIMARY KEY, amount numeric)");
        for (id, kopecks) in
            (1..).zip([0, 1, -1, 100, 1_000_000, -123_456, limit, limit + 1, -limit - 2, limit * limit / 10_000_000])
        {
            insert([id], |row| row.set("amount", Money(kopecks)));
            assert_eq!(query_text(&format!("SELECT amount FROM sample WHERE id = {id}")), Money(kopecks).to_string());
            assert!(open_sample().get(id, |row| row.get("amount")) == Some(Money(kopecks)));
        }
    }

    #[pg_test]
    fn jsonb_keeps_every_digit() {
        let (json, canonical) = (r#"{"bb":1, "a":9999999999999999.990}"#, r#"{"a": 9999999999999999.990, "bb": 1}"#);
        execute("CREATE TABLE sample (id bigint PRIMARY KEY, details jsonb)");
        insert([1], |row| row.set("details", JsonbText(json.into())));
        let stored = open_sample().get(1_i64, |row| row.get::<JsonbText>("details").0).expect("the row");
        assert_eq!([stored, query_text("SELECT details FROM sample"), canonicalize_json(json)], [canonical; 3]);
    }

    #[pg_test]
    fn buffered_index_entries_are_inserted_by_a_flush_and_by_drop() {
        create_sample(0);
        execute("CREATE INDEX sample_buffered ON sample (key) WHERE key IS NOT NULL");
        let count_entries = || {
            let mut index = Index::open(SAMPLE, c"sample_buffered", Snapshot::Latest);
            index.seek([ScanKey::at_least(Uuid::nil())]).read_remaining(|_| ()).count()
        };
        let fill = |row: &mut NewRow, id: i64| {
            row.set("id", id);
            row.set("key", session::generate_random_uuid());
        };
        let mut writer = BufferedWriter::open(SAMPLE);
        writer.insert(1..=300, fill);
        assert_eq!(count_entries(), 0);
        writer.flush_index_entries();
        writer.insert(301..=400, fill);
        assert_eq!(count_entries(), 300);
        drop(writer);
        session::increment_command_counter();
        assert_eq!(count_entries(), 400);
        assert_indexes_match_the_table();
    }

    #[pg_test]
    fn a_buffered_index_keeps_its_predicate_and_gets_null_keys_at_once() {
        create_sample(0);
        execute(
            "ALTER TABLE sample ADD required uuid NOT NULL, ADD optional uuid;
             CREATE INDEX sample_required ON sample (key, required) WHERE id > 100;
             CREATE INDEX sample_optional ON sample (key, optional) WHERE key IS NOT NULL",
        );
        let count_entries = |name| {
            Index::open(SAMPLE, name, Snapshot::Latest)
                .seek([ScanKey::at_least(Uuid::nil())])
                .read_remaining(|_| ())
                .count()
        };
        let mut writer = BufferedWriter::open(SAMPLE);
        writer.insert(1..=300_i64, |row, id| {
            row.set("id", id);
            row.set("key", Uuid::from_u128(id as u128 % 7));
            row.set("required", session::generate_random_uuid());
        });
        assert_eq!([c"sample_required", c"sample_optional"].map(count_entries), [0, 300]);
        drop(writer);
        session::increment_command_counter();
        assert_eq!(count_entries(c"sample_required"), 200);
        assert_indexes_match_the_table();
    }

    #[pg_test]
    fn an_update_does_not_read_old_versions_to_check_an_unchanged_key() {
        create_sample(1);
        let count_blocks_of_updates = || {
            let query = "SELECT pg_stat_get_xact_blocks_fetched('sample'::regclass)";
            let before: i64 = query_text(query).parse().expect("a count");
            (1..=500).for_each(|value: i16| update(1, |row| row.set("small", value)));
            query_text(query).parse::<i64>().expect("a count") - before
        };
        let counts: Vec<i64> = (0..6).map(|_| count_blocks_of_updates()).collect();
        assert!(counts[5] < 2 * counts[0], "{counts:?}");
    }

    #[pg_test(error = "duplicate key value violates unique constraint \"sample_flag\"")]
    fn an_update_checks_an_unchanged_key_in_an_invalid_index() {
        create_sample(0);
        // As CREATE INDEX CONCURRENTLY leaves it before validation: ready, invalid, and without the row 2.
        execute("CREATE UNIQUE INDEX sample_flag ON sample (flag)");
        insert([1], |row| row.set("flag", true));
        let set_flags = |is_ready: bool| {
            execute(&format!(
                "UPDATE pg_index SET indisvalid = false, indisready = {is_ready} WHERE indexrelid = 'sample_flag'::regclass"
            ));
        };
        set_flags(false);
        insert([2], |row| row.set("flag", true));
        set_flags(true);
        update(2, |row| row.set("small", 1_i16));
    }

    #[pg_test]
    fn a_sort_larger_than_work_mem_is_in_order() {
        execute("SET LOCAL work_mem = '64kB'");
        let mut items: Vec<[i64; 2]> = (0..20_000).map(|number| [number * 7919 % 101 - 50, -number]).collect();
        items.extend([[i64::MIN, i64::MAX], [i64::MAX, i64::MIN]]);
        let mut sort = ExternalSort::new();
        items.iter().for_each(|item| sort.push(*item));
        items.sort_unstable();
        assert!(sort.into_sorted().eq(items));
    }

    #[pg_test]
    fn a_query_reads_with_the_chosen_snapshot() {
        create_sample(3);
        let query_ids =
            |snapshot| query_rows(snapshot, c"SELECT id FROM sample ORDER BY id", &[], |row| row.get::<i64>("id"));
        assert_eq!([query_ids(Snapshot::Statement), query_ids(Snapshot::Latest)], [vec![], vec![1, 2, 3]]);
    }

    #[pg_extern(sql = false)]
    fn raise_forbidden_for_test() {
        raise_forbidden("no");
    }

    #[pg_test]
    fn forbidden_has_the_same_fields_from_rust_and_from_sql() {
        execute(
            "CREATE FUNCTION raise_from_rust() RETURNS void
             LANGUAGE c AS '$libdir/wallet_ext', 'raise_forbidden_for_test_wrapper';
             CREATE FUNCTION catch(call text) RETURNS text LANGUAGE plpgsql AS $$
             DECLARE detail text;
             BEGIN
                 EXECUTE call;
             EXCEPTION WHEN OTHERS THEN
                 GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
                 RETURN CASE SQLSTATE WHEN 'PGRST' THEN concat(SQLSTATE, SQLERRM::jsonb, detail::jsonb)
                        ELSE concat(SQLSTATE, SQLERRM, detail) END;
             END $$",
        );
        for (method, sqlstate) in [("POST", "PGRST"), ("", "42501")] {
            execute(&format!("SET LOCAL request.method = '{method}'"));
            let error = query_text("catch('SELECT raise_from_rust()')");
            assert_eq!(error, query_text("catch($$SELECT wallet_internal.raise_forbidden('no')$$)"));
            assert!(error.starts_with(sqlstate), "{error}");
        }
    }

    #[pg_test(error = "WALLET_LIST_TOO_LONG: an answer holds at most 10000 rows: page with order and limit")]
    fn the_aggregates_equal_the_built_in_ones_up_to_the_limit() {
        let aggregate = |schema: &str, row_count: u32| {
            query_text(&format!(
                "SELECT md5({schema}.json_agg(t) || {schema}.string_agg(n::text, ','))
                 FROM (SELECT generate_series(1, {row_count}) AS n) t"
            ))
        };
        assert_eq!(aggregate("wallet_api", 10_000), aggregate("pg_catalog", 10_000));
        aggregate("wallet_api", 10_001);
    }

    #[pg_test]
    fn a_kept_grant_is_not_among_the_initial_privileges() {
        // Adding a member records its whole ACL as initial, as a GRANT in an upgrade script does.
        execute(
            "CREATE VIEW wallet.sample AS SELECT; GRANT SELECT ON wallet.sample TO pg_monitor;
             ALTER EXTENSION wallet_ext ADD VIEW wallet.sample;
             SELECT set_config('wallet.changed_grants', jsonb_build_array(jsonb_build_object(
                 'catalog', tableoid, 'name', 'wallet.sample', 'item', relacl[2], 'granted', true))::text, true)
             FROM pg_class WHERE oid = 'wallet.sample'::regclass",
        );
        let query = "SELECT (relacl::text ~ 'pg_monitor', initprivs::text ~ 'pg_monitor')
                     FROM pg_class JOIN pg_init_privs ON objoid = oid WHERE oid = 'wallet.sample'::regclass";
        assert_eq!(query_text(query), "(t,t)");
        execute(include_str!("../../sql/security/keep_grants.sql"));
        assert_eq!(query_text(query), "(t,f)");
    }
}
