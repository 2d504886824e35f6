//! Runs the engine on this database: takes the lock, reads the state and the settings, and writes the state back.

use crate::pg::{JsonbText, Row, Snapshot, raise_forbidden, session};
use crate::store::owner_query::query_as_owner;
use crate::store::state::{self, ExtensionState, StateLock};
use crate::store::{Tables, completeness, time_errors};
use pgrx::pg_sys::panic::ErrorReport;
use pgrx::prelude::*;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use uuid::Uuid;
use wallet_core::engine::{Engine, LedgerState, Mode, ReadOnlyEngine, Store};
use wallet_core::ingest::{EventParser, Mappings, TopicMapping};
use wallet_core::model::{ErrorCode, LedgerError, Timestamp};
use wallet_core::operations::AdjustmentGap;

thread_local! {
    static PARSER: RefCell<Option<CachedParser>> = const { RefCell::new(None) };
}

/// The settings as this backend last read or wrote them. A stamp is random, so that of an aborted change never returns.
struct CachedParser {
    parser: Rc<EventParser>,
    mappings_stamp: Option<Uuid>,
    is_importing: bool,
}

pub struct Preparsed<T> {
    value: T,
    parser: Rc<EventParser>,
}

pub struct Ledger {
    pub tables: Tables,
    pub parser: Rc<EventParser>,
    pub extension_state: ExtensionState,
    state: LedgerState,
    time_errors: BTreeMap<(String, String), i64>,
}

impl Ledger {
    /// Takes the posting lock, and runs `callback` if the ledger is complete.
    pub fn with_write_lock<T>(callback: impl FnOnce(&mut Self) -> T) -> T {
        session::with_statement_log_suppressed(|| {
            let acquired = StateLock::acquire();
            if !acquired.as_ref().is_some_and(|(_, _, extension_state)| extension_state.sealed) {
                completeness::require_complete();
            }
            let (lock, state, extension_state) = acquired.expect("a complete ledger has its state row");
            let warnings_before = state.contract_version_warnings;
            let mut ledger = Self::open(Snapshot::Latest, state, extension_state);
            let retained_dead_letters = (!extension_state.sealed).then(|| ledger.seal());
            let result = callback(&mut ledger);
            // Only now, so that an operator's first call can dismiss a dead letter before it posts.
            retained_dead_letters
                .inspect(|ids| ledger.run(Mode::Live, |engine| engine.retry_waiting_dead_letters(ids)));

            ledger.cache_parser();
            let Self { tables, state, extension_state, time_errors, .. } = ledger;
            tables.close(state.currency.id);
            lock.save(&state, &extension_state);
            time_errors::record(time_errors);
            let warnings = state.contract_version_warnings - warnings_before;
            if warnings > 0 {
                warning!(
                    "WALLET_CONTRACT_VERSION: {warnings} event(s) with a ContractVersion other than 1 were read as version 1"
                );
            }
            result
        })
    }

    /// The ledger as the calling statement sees it, with no lock.
    pub fn with_snapshot<T>(callback: impl FnOnce(&mut ReadOnlyEngine) -> T) -> T {
        session::with_statement_log_suppressed(|| {
            let (state, extension_state) = state::read_state_unlocked();
            let Self { mut tables, mut state, parser, .. } = Self::open(Snapshot::Statement, state, extension_state);
            let correction = state.clock.compute_correction(session::read_clock(), []);
            callback(&mut ReadOnlyEngine::new(&mut tables, &mut state, parser, Mode::Live, correction))
        })
    }

    /// Parses with the settings that this backend last saw, while another may hold the lock.
    /// None during an import, which stages records unread.
    pub fn preparse<T>(parse: impl FnOnce(&EventParser) -> T) -> Option<Preparsed<T>> {
        let parser =
            PARSER.with_borrow(|cached| Some(cached.as_ref().filter(|it| !it.is_importing)?.parser.clone()))?;
        Some(Preparsed { value: parse(&parser), parser })
    }

    /// The value of `preparsed`, or that of `parse` if the settings have changed since.
    pub fn reuse_or_parse<T>(&self, preparsed: Option<Preparsed<T>>, parse: impl FnOnce(&EventParser) -> T) -> T {
        preparsed.filter(|it| Rc::ptr_eq(&it.parser, &self.parser)).map_or_else(|| parse(&self.parser), |it| it.value)
    }

    fn open(snapshot: Snapshot, state: LedgerState, extension_state: ExtensionState) -> Self {
        let is_current = |cached: &CachedParser| {
            cached.mappings_stamp == state.mappings_stamp && cached.parser.currency == state.currency
        };
        let parser = PARSER.take().filter(is_current).map(|cached| cached.parser).unwrap_or_else(|| {
            let mappings = state.mappings_stamp.map(|_| read_mappings(snapshot)).unwrap_or_default();
            Rc::new(EventParser { currency: state.currency.clone(), mappings })
        });
        let ledger =
            Self { tables: Tables::open(snapshot), parser, extension_state, state, time_errors: BTreeMap::new() };
        ledger.cache_parser();
        ledger
    }

    fn cache_parser(&self) {
        let (mappings_stamp, is_importing) = (self.state.mappings_stamp, self.extension_state.importing);
        PARSER.set(Some(CachedParser { parser: self.parser.clone(), mappings_stamp, is_importing }));
    }

    /// Derives what a dump or an older release does not hold, and returns the ids of the retained dead letters.
    fn seal(&mut self) -> Vec<i64> {
        self.extension_state.sealed = true;
        completeness::derive_missing_state(&mut self.state);
        self.state.roster_rows = self.tables.count_roster_rows() as i64;
        let ids = self.tables.list_retained_dead_letters(None);
        self.state.retained_dead_letters = ids.len() as i64;
        self.run(Mode::Live, |engine| {
            engine.reindex_dead_letters(&ids);
            engine.reindex_dead_letters(&completeness::list_settled_dead_letters());
        });
        ids
    }

    /// Records that an extract taken at `as_of` was staged. One with opening balances moves the cutover.
    pub fn record_extract(&mut self, as_of: Timestamp, has_opening: bool) {
        self.state.extracted_at = self.state.extracted_at.max(Some(as_of));
        self.state.cutover = self.state.cutover.max(has_opening.then_some(as_of));
    }

    /// Another machine's timestamps confirm or correct a step of this server's clock. Call it before `run`.
    pub fn observe_kafka_timestamps(&mut self, timestamps: impl Iterator<Item = Timestamp>) {
        self.state.clock.compute_correction(session::read_clock(), timestamps);
    }

    pub fn run<T>(&mut self, mode: Mode, callback: impl FnOnce(&mut Engine) -> T) -> T {
        let correction = self.state.clock.compute_correction(session::read_clock(), []);
        let mut engine: Engine = Engine::new(&mut self.tables, &mut self.state, self.parser.clone(), mode, correction);
        let result = callback(&mut engine);
        self.parser = engine.parser;
        for AdjustmentGap { accrual_id, version } in engine.adjustment_gaps {
            log!(
                "WALLET_ADJUSTMENT_GAP: the Old amounts of accrual {accrual_id}, version {version}, were not its shares"
            );
        }
        for (error, event_count) in engine.time_errors {
            *self.time_errors.entry(error).or_default() += event_count;
        }
        result
    }

    /// For a function call, whose caller gets the error. The inbox stages or corrects the time instead.
    pub fn require_ready_to_post(&mut self) {
        if self.extension_state.importing {
            raise_error(
                &ErrorCode::ImportInProgress
                    .with_detail("nothing posts until wallet.finish_import() or wallet.cancel_import()"),
            );
        }
        if self.state.clock.awaits_heartbeat(session::read_clock(), self.extension_state.sink_heard_at) {
            const CODE: &str = "WALLET_CLOCK_UNCONFIRMED";
            let message = format!("{CODE}: the server's clock has stepped ahead; retry after Kafka's next heartbeat");
            let state = PgSqlErrorCode::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE;
            ErrorReport::new(state, message, "require_ready_to_post").set_detail(CODE).report(PgLogLevel::ERROR);
        }
    }
}

/// Under the lock the query must see what was committed while this statement waited for it.
fn read_mappings(snapshot: Snapshot) -> Mappings {
    let parse_row = |row: &Row| {
        let (topic, JsonbText(json)): (String, _) = (row.get("topic"), row.get("mapping"));
        let mapping = TopicMapping::parse(&topic, json.as_bytes()).unwrap_or_else(|error| raise_error(&error));
        (topic, mapping)
    };
    query_as_owner(snapshot, c"SELECT topic, mapping FROM wallet.mappings", &[], parse_row).into_iter().collect()
}

/// The states are ones that PostgREST turns into 400 and 409. It shows the detail as a field of its own.
pub fn raise_error(error: &LedgerError) -> ! {
    let state = match error.code {
        ErrorCode::Forbidden => raise_forbidden(&error.detail),
        ErrorCode::AccountNotFound => PgSqlErrorCode::ERRCODE_FOREIGN_KEY_VIOLATION,
        ErrorCode::BalanceNegativeForbidden => PgSqlErrorCode::ERRCODE_CHECK_VIOLATION,
        ErrorCode::IdempotencyConflict
        | ErrorCode::SourceDismissed
        | ErrorCode::BeforeCutover
        | ErrorCode::OpenLetters
        | ErrorCode::LetterClosed => PgSqlErrorCode::ERRCODE_UNIQUE_VIOLATION,
        _ => PgSqlErrorCode::ERRCODE_INVALID_PARAMETER_VALUE,
    };
    let code = error.code.name();
    let report = ErrorReport::new(state, format!("{code}: {}", error.detail), "raise").set_detail(code);
    session::with_statement_log_suppressed(|| report.report(PgLogLevel::ERROR));
    unreachable!("an error does not return")
}
