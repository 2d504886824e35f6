//! The database, the extension, its settings and the services' logins.

use crate::clients::database::{
    Login, Service, check_extension_version, connect_as_caller, connect_as_caller_to, has_sql_state,
};
use crate::config::Settings;
use crate::config::connectors::Connectors;
use anyhow::{Context, Result, ensure};
use postgres::Client;
use postgres::error::SqlState;
use postgres_protocol::escape::{escape_identifier, escape_literal};
use postgres_protocol::password::scram_sha_256;
use serde_json::Value;

/// Set on the login, because a pooler refuses them as connection options.
const SINK_PARAMETERS: &[(&str, &str)] = &[
    ("default_transaction_isolation", "read committed"),
    ("synchronous_commit", "on"),
    ("statement_timeout", "120s"),
    // A sink that vanishes inside a batch must release the posting lock.
    ("idle_in_transaction_session_timeout", "30s"),
    ("tcp_keepalives_idle", "10"),
    ("tcp_keepalives_interval", "5"),
    ("tcp_keepalives_count", "3"),
    ("tcp_user_timeout", "30s"),
];

const HTTP_PARAMETERS: &[(&str, &str)] = &[
    ("statement_timeout", "30s"),
    // A page takes longer to plan than to read, so the planner skips what no page needs.
    ("jit", "off"),
    ("enable_mergejoin", "off"),
    ("max_parallel_workers_per_gather", "0"),
];

pub fn create_ledger(settings: &Settings) -> Result<()> {
    let (claims, mappings) = (settings.get_json_object("WALLET_CLAIMS")?, settings.get_json_object("WALLET_MAPPINGS")?);
    let mut client = match connect_as_caller(settings) {
        Err(error) if has_sql_state(&error, &SqlState::INVALID_CATALOG_NAME) => {
            let name = escape_identifier(settings.require("WALLET_DB_NAME")?);
            let statement = format!("CREATE DATABASE {name} ENCODING UTF8 TEMPLATE template0");
            connect_as_caller_to(settings, "postgres")?.batch_execute(&statement)?;
            println!("created the database {name}");
            connect_as_caller(settings)?
        }
        result => result?,
    };
    client.batch_execute("CREATE EXTENSION IF NOT EXISTS wallet_ext")?;
    check_extension_version(&mut client)?;

    let mut transaction = client.transaction()?;
    if let Some(claims) = claims {
        // Every call is logged, even one that changes nothing.
        let statement =
            "SELECT wallet.set_claims($1::text::jsonb) WHERE jsonb_strip_nulls($1::text::jsonb) IS DISTINCT FROM
            (SELECT details FROM wallet.operator_log WHERE action = 'set_claims' ORDER BY id DESC LIMIT 1)";
        transaction.execute(statement, &[&Value::Object(claims).to_string()]).context("WALLET_CLAIMS is rejected")?;
    }
    for (topic, mapping) in mappings.unwrap_or_default() {
        transaction
            .execute("SELECT wallet.set_mapping($1, $2::text::jsonb)", &[&topic, &mapping.to_string()])
            .with_context(|| format!("WALLET_MAPPINGS: the mapping of the topic {topic} is rejected"))?;
    }
    Ok(transaction.commit()?)
}

pub fn prepare_for_connectors(settings: &Settings, client: &mut Client) -> Result<()> {
    let wal_level: String = client.query_one("SHOW wal_level", &[])?.get(0);
    ensure!(wal_level == "logical", "wal_level is {wal_level}: set wal_level = logical, and restart PostgreSQL");
    configure_login(settings, client, Service::Sink)?;
    configure_login(settings, client, Service::Source)?;
    client.batch_execute("SELECT wallet.create_publication()")?;
    // The source connector skips logical messages, but reads each first, and one can be larger than its memory.
    let query = "SELECT format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', oid::regprocedure)
                 FROM pg_proc WHERE proname = 'pg_logical_emit_message'";
    client.query(query, &[])?.iter().try_for_each(|row| Ok(client.batch_execute(row.get(0))?))
}

/// From here on, `wallet.health()` expects heartbeats and offset reports.
pub fn declare_pipeline(client: &mut Client, connectors: &Connectors) -> Result<()> {
    client.execute("SELECT wallet.set_input_topics($1)", &[&connectors.list_input_topics()])?;
    Ok(())
}

pub fn configure_login(settings: &Settings, client: &mut Client, service: Service) -> Result<()> {
    let (Login { user, password }, prefix) = (service.get_login(settings)?, service.get_variable_prefix());
    let has_same_user = |other: &&Service| settings.get(&format!("{}_USER", other.get_variable_prefix())) == Some(user);
    ensure!(Service::ALL.iter().filter(has_same_user).count() == 1, "{prefix}_USER must differ from the other logins");
    let existing =
        client.query_opt("SELECT rolsuper, rolpassword IS NOT NULL FROM pg_authid WHERE rolname = $1", &[&user]);
    let existing = existing.context("setup needs a superuser")?.map(|row| (row.get(0), row.get(1)));
    ensure!(
        !matches!(existing, Some((true, _))),
        "{prefix}_USER names the superuser {user}; choose a login of its own"
    );

    let (attributes, roles, parameters) = match service {
        Service::Sink => ("LOGIN", "wallet_ingest", SINK_PARAMETERS),
        Service::Source => ("LOGIN REPLICATION", "wallet_cdc", &[][..]),
        // It has no rights of its own: each request switches to one of these roles.
        Service::Http => ("LOGIN NOINHERIT", "wallet_web, wallet_monitor", HTTP_PARAMETERS),
    };
    let (role, verb) = (escape_identifier(user), if existing.is_some() { "ALTER" } else { "CREATE" });
    let mut statements = vec![format!("{verb} ROLE {role} {attributes}"), format!("GRANT {roles} TO {role}")];
    statements.extend(parameters.iter().map(|(name, value)| format!("ALTER ROLE {role} SET {name} = '{value}'")));
    // A new verifier has a new salt, and would invalidate a pooler's copy of the old one.
    if existing != Some((false, true)) || service.connect_without_pooler(settings).is_err() {
        // Hashed here, so that no server log can hold the password.
        statements.push(format!("ALTER ROLE {role} PASSWORD {}", escape_literal(&scram_sha_256(password.as_bytes()))));
        println!("set the password of the login {user}");
    }
    client.batch_execute(&statements.join(";")).with_context(|| format!("cannot configure the login {user}"))
}
