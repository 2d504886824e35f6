//! Connections to PostgreSQL, as the person who runs the command or as one of the services.

use crate::config::Settings;
use crate::output::Table;
use anyhow::{Context, Result, bail};
use native_tls::{Certificate, TlsConnector};
use nix::unistd::{Uid, User, seteuid};
use postgres::config::SslMode;
use postgres::error::SqlState;
use postgres::{Client, Config, NoTls, SimpleQueryMessage};
use postgres_native_tls::MakeTlsConnector;
use postgres_protocol::escape::escape_literal;
use std::time::Duration;

const SOCKET_DIRECTORY: &str = "/var/run/postgresql";

#[derive(Clone, Copy, PartialEq)]
pub enum Service {
    Sink,
    Source,
    Http,
}

pub struct Login<'a> {
    pub user: &'a str,
    pub password: &'a str,
}

impl Service {
    pub const ALL: [Self; 3] = [Self::Sink, Self::Source, Self::Http];

    /// Of the variables `…_USER` and `…_PASSWORD`.
    pub fn get_variable_prefix(self) -> &'static str {
        match self {
            Self::Sink => "WALLET_SINK",
            Self::Source => "WALLET_SOURCE",
            Self::Http => "WALLET_HTTP",
        }
    }

    pub fn get_login(self, settings: &Settings) -> Result<Login<'_>> {
        let prefix = self.get_variable_prefix();
        let user = settings.require(&format!("{prefix}_USER"))?;
        Ok(Login { user, password: settings.require(&format!("{prefix}_PASSWORD"))? })
    }

    /// The source needs a replication connection, so it bypasses the pooler.
    pub fn get_address(self, settings: &Settings) -> Result<(&str, u16)> {
        let pooler = settings.get_pooler_address()?.filter(|_| self != Self::Source);
        pooler.map_or_else(|| get_server_address(settings), Ok)
    }

    /// Connects as the service itself does.
    pub fn connect(self, settings: &Settings) -> Result<Client> {
        self.connect_to(settings, self.get_address(settings)?)
    }

    pub fn connect_without_pooler(self, settings: &Settings) -> Result<Client> {
        self.connect_to(settings, get_server_address(settings)?)
    }

    fn connect_to(self, settings: &Settings, (host, port): (&str, u16)) -> Result<Client> {
        let Login { user, password } = self.get_login(settings)?;
        let mut config = Config::new();
        config.host(host).port(port).user(user).password(password).dbname(settings.require("WALLET_DB_NAME")?);
        open_connection(settings, config).map_err(|error| {
            // pgbouncer reports it under another SQLSTATE.
            let is_wrong_password = has_sql_state(&error, &SqlState::INVALID_PASSWORD)
                || format!("{error:#}").contains("authentication failed");
            error.context(match is_wrong_password {
                true => format!("{}_PASSWORD is wrong, or its login does not exist", self.get_variable_prefix()),
                false => format!("{user} cannot connect to PostgreSQL at {host}:{port}"),
            })
        })
    }
}

fn get_server_port(settings: &Settings) -> Result<u16> {
    settings.require("WALLET_DB_PORT")?;
    Ok(settings.get_number("WALLET_DB_PORT")?.unwrap_or_default())
}

fn get_server_address(settings: &Settings) -> Result<(&str, u16)> {
    Ok((settings.require("WALLET_DB_HOST")?, get_server_port(settings)?))
}

/// Connects to the ledger's database as `PGUSER`.
pub fn connect_as_caller(settings: &Settings) -> Result<Client> {
    connect_as_caller_to(settings, settings.require("WALLET_DB_NAME")?)
}

pub fn connect_as_caller_to(settings: &Settings, database: &str) -> Result<Client> {
    let (user, password) = (settings.get("PGUSER").unwrap_or("postgres"), settings.get("PGPASSWORD"));
    let host = match (settings.get("PGHOST"), password) {
        (Some(host), _) => host,
        (None, Some(_)) => settings.require("WALLET_DB_HOST")?,
        (None, None) => SOCKET_DIRECTORY,
    };
    let (port, mut config) = (get_server_port(settings)?, Config::new());
    config.host(host).port(port).user(user).dbname(database);
    password.inspect(|password| _ = config.password(password));

    let mut result = open_connection(settings, config.clone());
    // Only root can read wallet.env, and peer authentication wants the system user with the login's name.
    if result.as_ref().is_err_and(|error| has_sql_state(error, &SqlState::INVALID_AUTHORIZATION_SPECIFICATION))
        && host.starts_with('/')
        && Uid::effective().is_root()
        && let Some(system_user) = User::from_name(user)?
    {
        seteuid(system_user.uid)?;
        result = open_connection(settings, config);
        seteuid(Uid::from_raw(0))?;
    }
    result.with_context(|| format!("cannot connect to the database {database} at {host}:{port} as {user}"))
}

pub fn has_sql_state(error: &anyhow::Error, state: &SqlState) -> bool {
    error.downcast_ref::<postgres::Error>().is_some_and(|error| error.code() == Some(state))
}

/// Applies `WALLET_DB_SSLMODE` as libpq does.
fn open_connection(settings: &Settings, mut config: Config) -> Result<Client> {
    let is_socket = matches!(config.get_hosts(), [postgres::config::Host::Unix(_)]);
    let mode = if is_socket { "disable" } else { settings.get("WALLET_DB_SSLMODE").unwrap_or("prefer") };
    config.ssl_mode(match mode {
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => bail!("WALLET_DB_SSLMODE must be disable, allow, prefer, require, verify-ca or verify-full, not {mode:?}"),
    });
    config.application_name("walletctl").connect_timeout(Duration::from_secs(10));
    config.keepalives_idle(Duration::from_secs(10)).tcp_user_timeout(Duration::from_secs(30));
    config.notice_callback(|notice| {
        if notice.code() != &SqlState::DUPLICATE_OBJECT && !notice.message().contains("already") {
            eprintln!("{}", notice.message());
        }
    });
    // Building a connector parses all of the system's root certificates.
    if mode == "disable" {
        return Ok(config.connect(NoTls)?);
    }
    let mut tls = TlsConnector::builder();
    tls.danger_accept_invalid_certs(!mode.starts_with("verify")).danger_accept_invalid_hostnames(mode != "verify-full");
    if let Some(path) = settings.get("WALLET_DB_SSLROOTCERT").filter(|_| mode.starts_with("verify")) {
        let pem = std::fs::read(path).with_context(|| format!("WALLET_DB_SSLROOTCERT: cannot read {path}"))?;
        tls.disable_built_in_roots(true);
        for certificate in Certificate::stack_from_pem(&pem).context("WALLET_DB_SSLROOTCERT is not PEM")? {
            tls.add_root_certificate(certificate);
        }
    }
    Ok(config.connect(MakeTlsConnector::new(tls.build()?))?)
}

/// Returns every value as PostgreSQL prints it, so that no amount is converted. Null is an empty string.
pub fn query_table(client: &mut Client, query: &str) -> Result<Table> {
    let mut table = Table::default();
    for message in client.simple_query(query)? {
        match message {
            SimpleQueryMessage::RowDescription(columns) => {
                table.columns = columns.iter().map(|column| column.name().to_owned()).collect();
            }
            SimpleQueryMessage::Row(row) => {
                table.rows.push((0..row.len()).map(|index| row.get(index).unwrap_or_default().to_owned()).collect());
            }
            _ => {}
        }
    }
    Ok(table)
}

pub fn quote_nullable(value: Option<&str>) -> String {
    value.map_or("NULL".into(), escape_literal)
}

/// Fails unless the extension is installed, and its schema has the version of the server's library.
pub fn check_extension_version(client: &mut Client) -> Result<String> {
    let query = "SELECT default_version, installed_version FROM pg_available_extensions WHERE name = 'wallet_ext'";
    let row = client.query_opt(query, &[])?.context("the wallet_ext package is not installed on the server")?;
    let library: String = row.get(0);
    match row.get::<_, Option<&str>>(1) {
        None => bail!("the extension wallet_ext is not created in this database"),
        Some(schema) if schema != library => bail!(
            "the library is version {library} and the schema is version {schema}: run ALTER EXTENSION wallet_ext UPDATE"
        ),
        Some(_) => Ok(library),
    }
}
