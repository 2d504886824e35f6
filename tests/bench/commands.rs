//! The commands of walletctl that read files, as the history and the files grow.

use crate::cases::measure_cases;
use crate::ledgers::lock_ledgers;
use crate::posting::create_configured_ledger;
use std::process::Command;
use wallet_tests::{resolve_path, run_command};

const FILES: [&str; 4] = ["fixed_extract", "growing_extract", "fixed_records", "growing_records"];

pub fn measure_commands() {
    let program = run_command(&mut Command::new(resolve_path("scripts/pipeline/build-walletctl")));
    let (mut ledgers, mut empty_ledger) = (lock_ledgers(), create_configured_ledger());
    let (directory, port) = (empty_ledger.cluster.directory.clone(), empty_ledger.query_scalar("SHOW port"));
    for ledger in ledgers.iter_mut() {
        std::fs::create_dir_all(directory.join(&ledger.wallet.name)).expect("a directory for the files");
        for name in FILES {
            let file = ledger.wallet.query_scalar(&format!("SELECT convert_from(file, 'UTF8') FROM {name}"));
            std::fs::write(directory.join(&ledger.wallet.name).join(name), file).expect(name);
        }
    }
    measure_cases(include_str!("cases/commands.txt"), |index, case| {
        let (wallet, case) = (&ledgers[index].wallet, ledgers[index].expand_placeholders(case));
        let database = if case.starts_with("import") { &empty_ledger.name } else { &wallet.name };
        let mut command = Command::new(&program);
        command.env_clear().env("PGHOST", &directory).current_dir(directory.join(&wallet.name)).args(case.split(' '));
        command.envs([("WALLET_ENV", "/dev/null"), ("WALLET_DB_PORT", &port), ("WALLET_DB_NAME", database)]);
        let output = command.output().expect("walletctl runs");
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
    });
}
