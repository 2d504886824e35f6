//! Loading a file.

use wallet_tests::events::*;
use wallet_tests::session::Session;
use wallet_tests::wallet::Wallet;

/// Puts `file` into the temporary table `rewards`, as docs/extracts.md does through psql.
pub fn load_file(session: &mut Session, file: impl AsRef<[u8]>) {
    session.execute("DROP TABLE IF EXISTS pg_temp.rewards; CREATE TEMP TABLE rewards (file bytea)");
    session.client.execute("INSERT INTO rewards VALUES ($1)", &[&file.as_ref()]).unwrap();
}

/// Imports the relation `rewards`, runs `query`, and rolls both back. The error is the server's message.
pub fn import_and_query(session: &mut Session, query: &str) -> Result<Vec<String>, String> {
    let rows = session.try_query_rows(&format!(
        "BEGIN;
         DO $$ BEGIN PERFORM wallet.begin_import(), wallet.import_extract('rewards', now()), wallet.finish_import(); END $$;
         {query}"
    ));
    session.execute("ROLLBACK");
    rows.map_err(|error| error.as_db_error().expect("an error from the server").message().to_owned())
}

pub const COLUMNS: &str =
    "finding, kind, right(source_id::text, 1), account_kind, extract_amount, ledger_amount, difference, dead_letter";

/// What the rewards service holds after `build_events`.
pub fn format_extract() -> String {
    format!(
        "kind,source_id,recipient_type,recipient_id,amount
Commission,{0},Platform,,100000.00
Commission,{0},Agency,{AGENCY},260000.50
Commission,{0},Agent,{AGENT},639999.50
Referral,{1},Partner,{PARTNER},50000.00
Payout,{2},Agent,{AGENT},1000.00
",
        build_id(1),
        build_id(2),
        build_id(5)
    )
}

pub fn build_events() -> Vec<Event> {
    vec![
        build_credit(1, [100_000_00, 270_000_00, 630_000_00]),
        build_adjustment(1, 2, [270_000_00, 630_000_00], 9_999_50),
        build_referral(2, 50_000_00, "Pending", "Approved"),
        build_referral(3, 7_00, "Pending", "Approved"),
        build_referral(3, 7_00, "Approved", "Cancelled"),
        build_payout(4, &[(5, AGENT, 1_000_00)]),
    ]
}

pub fn connect_analyst(wallet: &Wallet, file: impl AsRef<[u8]>) -> Session {
    let mut analyst = wallet.connect_as("wallet_analyst");
    load_file(&mut analyst, file);
    analyst.execute("BEGIN READ ONLY");
    analyst
}
