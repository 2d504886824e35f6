//! The HTTP routes, as the history grows.

use crate::cases::{assert_covers_schemas, measure_cases};
use crate::ledgers::{SampleLedger, lock_ledgers};
use crate::measurement::{ROUNDS, measure_mean_millis, measure_medians, print_metric, print_with_maximum};
use serde_json::json;
use wallet_tests::http::*;
use wallet_tests::memory::PeakMemorySampler;

const CASES: &str = include_str!("cases/routes.txt");

/// These are also compared with a read of a plain table by its primary key.
const PAGES: [&str; 3] = [
    "/my_transactions?account_id=eq.<account>&order=account_version.desc&limit=20",
    "/agency_agent_balances?order=user_id&limit=20",
    "/platform_ledger?account_id=eq.<settlement>&order=account_version.desc&limit=20",
];

struct Server {
    holder: HttpClient,
    admin: HttpClient,
    monitor: HttpClient,
    _api: Postgrest,
}

impl Server {
    fn start(ledger: &SampleLedger) -> Self {
        let wallet = &ledger.wallet;
        let api = Postgrest::start_with(wallet, &wallet.url(), &[("PGRST_DB_TX_END", "rollback")]);
        let create_client = |user: &str, company: &str, permissions: &[&str]| {
            let [user, company] = [user, company].map(|id| ledger.expand_placeholders(id));
            api.with_claims(&json!({"aud": "wallet", "sub": user, "company_id": company, "permissions": permissions}))
        };
        Self {
            holder: create_client("<agent>", "<agency>", &[VIEW_OWN, TEAM_VIEW, VIEW_ALL, MANAGE, ADJUST]),
            admin: create_client("<admin>", "<admin>", &[VIEW_ALL, MANAGE, ADJUST]),
            monitor: api.with_claims(&json!({"aud": "wallet", "wallet_role": "wallet_monitor"})),
            _api: api,
        }
    }

    /// A case is a path, or `POST path body`. The body is JSON, or `@` and the name of a table that holds a file.
    fn send_request(&self, ledger: &mut SampleLedger, case: &str) -> Result<(), String> {
        let case = ledger.expand_placeholders(case);
        let response = match case.strip_prefix("POST ").and_then(|request| request.split_once(' ')) {
            Some((path, body)) if body.starts_with('@') => {
                let file =
                    ledger.wallet.query_scalar(&format!("SELECT convert_from(file, 'UTF8') FROM {}", &body[1..]));
                self.admin
                    .with_header("Content-Type", "application/octet-stream")
                    .with_header("Wallet-Period", "2019")
                    .send("POST", path, Some(&file))
            }
            Some((path, body)) => self.admin.send("POST", path, Some(body)),
            None if case == "/rpc/metrics" => self.monitor.get(&case),
            None => self.holder.get(&encode_path(&case)),
        };
        // A scan that times out counts with the time that it took.
        if response.status < 300 || response.text().contains("WALLET_SCAN_TIMEOUT") {
            Ok(())
        } else {
            Err(format!("{} {}", response.status, response.text()))
        }
    }
}

fn encode_path(path: &str) -> String {
    let encode_byte = |byte: u8| if byte.is_ascii_graphic() { char::from(byte).into() } else { format!("%{byte:02X}") };
    path.bytes().map(encode_byte).collect()
}

pub fn measure_routes() {
    let mut ledgers = lock_ledgers();
    assert_covers_schemas(CASES, &mut ledgers[0].wallet, "wallet_api");
    ledgers[1].wallet.execute(
        "DROP TABLE IF EXISTS wallet_api.plain;
         CREATE TABLE wallet_api.plain AS SELECT n AS id, md5(n::text) AS note FROM generate_series(1, 100000) n;
         ALTER TABLE wallet_api.plain ADD PRIMARY KEY (id);
         GRANT SELECT ON wallet_api.plain TO wallet_web;
         ANALYZE wallet_api.plain",
    );
    let servers = ledgers.each_ref().map(Server::start);
    measure_cases(CASES, |index, case| servers[index].send_request(&mut ledgers[index], case));

    let (server, ledger) = (&servers[1], &mut ledgers[1]);
    let pids = ledger.wallet.query_rows(
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND usename LIKE 'postgrest%'",
    );
    let entries = ledger.expand_placeholders("wallet.ledger_entries WHERE account_id = '<account>'");
    let line_count = ledger.wallet.count_rows(&entries);
    let measure_path = |repeats: usize, path: &str| {
        let path = ledger.expand_placeholders(path);
        measure_mean_millis(repeats, || assert_eq!(server.holder.get(&path).status, 200, "{path}"))
    };
    for path in PAGES {
        let [page, plain] =
            measure_medians(ROUNDS, || [path, "/plain?id=eq.77777"].map(|path| measure_path(100, path)));
        println!("{path}");
        print_with_maximum("  against a primary-key read of a plain table", page / plain, "x", 2.0);
    }
    let samplers: Vec<PeakMemorySampler> = pids.iter().map(|pid| PeakMemorySampler::start(pid)).collect();
    let millis = measure_path(1, "/rpc/statement_xlsx?account_id=<account>&date_from=2020-01-01&date_to=2099-01-01");
    print_metric(&format!("an XLSX statement of {line_count} lines"), millis, "ms");
    let peak = samplers.into_iter().map(PeakMemorySampler::finish_in_megabytes).max().expect("a backend");
    print_metric("  the backend's peak private memory", peak as f64, "MB");
}
