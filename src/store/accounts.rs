//! `wallet.wallet_accounts`.

use crate::pg::{KeyedTable, NewRow, Row, RowId, Snapshot, TableName};
use foldhash::HashMap;
use std::ffi::CStr;
use uuid::Uuid;
use wallet_core::model::{Account, AccountKey, Named};

pub const TABLE: TableName = TableName::in_wallet(c"wallet_accounts");
pub const PRIMARY_KEY: &CStr = c"wallet_accounts_pkey";

/// Past this many accounts in memory, those that changed are written.
const MAX_BUFFERED: usize = 200_000;

/// It writes each account once, at the end. Nothing prunes the old versions of a row before the transaction ends,
/// so a long job that wrote each batch's accounts would leave the table many times its size.
pub struct Accounts {
    table: KeyedTable,
    /// The locations of the accounts that were read since the last flush.
    rows: HashMap<Uuid, RowId>,
    changed: HashMap<Uuid, Account>,
}

impl Accounts {
    pub fn open(snapshot: Snapshot) -> Self {
        let table = KeyedTable::open(TABLE, PRIMARY_KEY, "id", snapshot);
        Self { table, rows: HashMap::default(), changed: HashMap::default() }
    }

    pub fn get(&mut self, id: Uuid) -> Option<Account> {
        self.changed.get(&id).copied().or_else(|| {
            let (row, account) = self.table.get(id, |row| (row.id(), read(row)))?;
            self.rows.insert(id, row);
            Some(account)
        })
    }

    /// Each was looked up with [`Self::get`] since the last call.
    pub fn put(&mut self, accounts: &[Account], currency_id: i16) {
        self.changed.extend(accounts.iter().map(|account| (account.key.id, *account)));
        if self.rows.len().max(self.changed.len()) > MAX_BUFFERED {
            self.flush(currency_id);
        }
    }

    pub fn flush(&mut self, currency_id: i16) {
        let mut changed: Vec<_> =
            self.changed.drain().map(|(id, account)| (self.rows.get(&id).copied(), account)).collect();
        // Each page is then visited once, while it is in the CPU's cache.
        changed.sort_unstable_by_key(|(row, _)| row.map(RowId::get_block));
        self.rows.clear();
        let mut new_accounts = Vec::new();
        for (row, account) in changed {
            match row {
                Some(row) => self.table.update(account.key.id, row, |row| write_balance(row, &account)),
                None => new_accounts.push(account),
            }
        }
        self.table.insert(
            &new_accounts,
            |account| account.key.id,
            |row, account| {
                row.set("id", account.key.id);
                row.set("account_kind", account.key.kind.name());
                row.set("holder_user_id", account.key.get_holder_user_id());
                row.set("holder_company_id", account.key.get_holder_company_id());
                row.set("balance_currency_id", currency_id);
                row.set("created_at", account.created_at);
                write_balance(row, account);
            },
        );
    }
}

fn write_balance(row: &mut NewRow, account: &Account) {
    row.set("balance_value", account.balance);
    row.set("version", account.version);
    row.set("updated_at", account.updated_at);
}

pub fn read(row: &Row) -> Account {
    Account {
        key: AccountKey {
            id: row.get("id"),
            kind: row.get_variant("account_kind"),
            holder: row.get_optional("holder_user_id").or(row.get_optional("holder_company_id")),
        },
        balance: row.get("balance_value"),
        version: row.get("version"),
        created_at: row.get("created_at"),
        updated_at: row.get("updated_at"),
    }
}
