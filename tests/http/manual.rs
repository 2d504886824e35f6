//! The examples of docs/http.md.

use std::process::Command;
use wallet_tests::docs::extract_code_blocks;
use wallet_tests::events::load_events;
use wallet_tests::http::Postgrest;
use wallet_tests::wallet::Wallet;
use wallet_tests::{resolve_path, run_command};

const PACKAGES: [&str; 3] = ["@supabase/postgrest-js@2.75.0", "typescript@5.9.3", "@types/node@20.19.19"];

/// After the example, so that types which have decayed to `any` fail too.
const MISTAKES: &str = "
export function mistakes() {
  // @ts-expect-error: an amount is a string
  page[0].amount.toFixed()
  // @ts-expect-error: no such list
  api.from('my_wallets')
  // @ts-expect-error: the key is required
  api.rpc('create_adjustment', { account_id: '', amount: '1', reason: 'r' })
}
const { writeFile } = await import('node:fs/promises')
await writeFile('downloaded', new Uint8Array(await file.arrayBuffer()))
";

#[test]
fn the_curl_example_runs_and_the_typescript_one_compiles_and_runs() {
    let mut wallet = Wallet::install();
    wallet.insert_events(&load_events("demo/sample.jsonl"));
    let api = Postgrest::start(&wallet);
    let token = run_command(Command::new(resolve_path("scripts/demo/token")).env("JWT_SECRET", &api.secret));
    let dir = resolve_path("target/http-examples");
    let downloads = dir.join(&wallet.name);
    std::fs::create_dir_all(&downloads).unwrap();
    let example = |program: &str, arguments: &[&str]| {
        let variables = [("POSTGREST_URL", &api.url), ("TOKEN", &token)];
        run_command(Command::new(program).args(arguments).current_dir(&downloads).envs(variables))
    };

    let curl = extract_code_blocks("docs/http.md", "sh")
        .into_iter()
        .filter(|block| block.contains("curl"))
        .collect::<String>();
    let printed = example("bash", &["-euc", &curl]);
    assert!(printed.contains("\"175000.00\"") && printed.contains("posted"), "{printed}");

    example("npm", &[&["install", "--silent", "--prefer-offline", "--prefix", ".."], &PACKAGES[..]].concat());
    std::fs::copy(resolve_path("postgrest/wallet-api.ts"), downloads.join("wallet-api.ts")).unwrap();
    std::fs::write(downloads.join("example.mts"), extract_code_blocks("docs/http.md", "ts").concat() + MISTAKES)
        .unwrap();
    example("../node_modules/.bin/tsc", &["--strict", "--skipLibCheck", "--module", "nodenext", "example.mts"]);
    let printed = example("node", &["example.mjs"]);
    assert!(printed.starts_with("175000.00") && printed.ends_with("WALLET_BALANCE_NEGATIVE_FORBIDDEN"), "{printed}");

    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(downloads.join("downloaded")).unwrap();
    let (_, sheet) = calamine::Reader::worksheets(&mut workbook).remove(0);
    assert!(sheet.used_cells().any(|(_, _, cell)| *cell == 175000.0));
    std::fs::remove_dir_all(downloads).unwrap();
}
