//! A double-entry commission wallet inside PostgreSQL. docs/development.md maps the code.

mod api;
mod ledger;
mod pg;
mod store;

pgrx::pg_module_magic!();

#[cfg(not(feature = "without_sql"))]
include!(concat!(env!("OUT_DIR"), "/schema.rs"));

/// What `#[pg_test]` asks of the crate.
#[cfg(test)]
pub mod pg_test {
    pub fn setup(_options: Vec<&str>) {}

    pub fn postgresql_conf_options() -> Vec<&'static str> {
        Vec::new()
    }
}

#[pgrx::pg_guard]
pub extern "C-unwind" fn _PG_init() {
    // Under `RUST_BACKTRACE=1`, pgrx's panic hook puts a backtrace into the error that the client gets.
    // This one writes the location of a panic to the server's log alone.
    std::panic::set_hook(Box::new(|panic| {
        if let (Some(_), Some(location)) = (panic.payload_as_str(), panic.location()) {
            eprintln!("wallet_ext failed at {location}");
        }
    }));
    pg::catalog_cache::register_invalidation_callbacks();
    pg::log_filter::install();
    api::guards::install();
    api::event_log::define_setting();
}
