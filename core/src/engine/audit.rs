//! Checks a journal as it streams past, in memory that grows with accounts only. Findings hold no amounts.

use super::state::LedgerState;
use crate::model::{
    Account, AccountKey, AdjustmentKind, BusinessKey, ChainHead, CoveredKeyRow, Entry, Hash, Money, Transaction,
    hash_covered_key, hash_transaction,
};
use foldhash::HashMap;
use uuid::Uuid;

/// Past this, the journal's findings are only counted.
const MAX_LISTED: usize = 10_000;

pub struct Finding {
    pub invariant: &'static str,
    pub seq: Option<i64>,
    pub account_id: Option<Uuid>,
    pub detail: String,
}

/// Where an account stands by its entries.
#[derive(Clone, Copy, Default)]
struct Position {
    version: i64,
    /// What the last entry says that the balance is.
    recorded: Money,
    /// What the entries add up to.
    sum: Money,
}

pub struct Audit<'a> {
    state: &'a LedgerState,
    head: ChainHead,
    link: Hash,
    clock_resets: Vec<i64>,
    accounts: HashMap<Uuid, (Account, Position)>,
    has_unmarked_kind: bool,
    /// The last transaction, if it is a share adjustment whose revision has not followed yet.
    unrevised_key: Option<BusinessKey>,
    has_legacy_adjustment: bool,
    findings: Vec<Finding>,
    unlisted: usize,
}

impl<'a> Audit<'a> {
    /// Takes the journal up to `head` on trust. Time may step back after each seq of `clock_resets`.
    pub fn new(state: &'a LedgerState, head: ChainHead, clock_resets: Vec<i64>) -> Self {
        Self {
            state,
            head,
            link: head.hash,
            clock_resets,
            accounts: HashMap::default(),
            has_unmarked_kind: false,
            unrevised_key: None,
            has_legacy_adjustment: false,
            findings: Vec::new(),
            unlisted: 0,
        }
    }

    /// Every account is given first, with its last entry in the trusted part.
    pub fn add_account(&mut self, account: Account, currency_id: i16, opening: Option<Entry>) {
        let AccountKey { id, kind, holder } = account.key;
        if AccountKey::new(kind, holder).id != id {
            self.report("account_identity", None, Some(id), "its kind or holder is not the one that it was opened for");
        }
        if currency_id != self.state.currency.id {
            self.report("account_identity", None, Some(id), "its currency is not the ledger's");
        }
        let position = |entry: Entry| Position {
            version: entry.account_version,
            recorded: entry.balance_after,
            sum: entry.balance_after,
        };
        self.accounts.insert(id, (account, opening.map(position).unwrap_or_default()));
    }

    /// Then each covered key and each transaction, in order.
    pub fn check_covered_key(&mut self, covered: &CoveredKeyRow) {
        self.link = hash_covered_key(&self.link, covered);
        self.has_unmarked_kind |= !self.state.may_be_covered(covered.cover.key.kind);
        self.unrevised_key.take_if(|key| *key == covered.cover.key);
    }

    pub fn check_transaction(&mut self, transaction: &Transaction) {
        let (seq, before) = (Some(transaction.seq), self.head);
        if before.seq.checked_add(1) != seq {
            self.report(
                "seq",
                seq,
                None,
                format!("it follows seq {}: transactions are missing or out of order", before.seq),
            );
        }
        if transaction.created_at <= before.created_at && !self.clock_resets.contains(&before.seq) {
            self.report("time_order", seq, None, "it is recorded no later than the transaction before");
        }
        if hash_transaction(&self.link, self.state.currency.id, transaction) != transaction.hash {
            self.report(
                "hash_chain",
                seq,
                None,
                "its hash does not match its content, the hash before and the keys covered since",
            );
        }
        if transaction.entries.is_empty() {
            self.report("transaction_balance", seq, None, "it has no entries");
        } else if transaction.entries.iter().map(|entry| entry.change).sum::<Money>() != Money::ZERO {
            self.report("transaction_balance", seq, None, "its debits do not equal its credits");
        }
        for entry in &transaction.entries {
            self.check_entry(entry, seq);
        }
        self.has_legacy_adjustment |= self.unrevised_key.is_some();
        self.unrevised_key =
            (transaction.get_adjustment_kind() == Some(AdjustmentKind::Distribution)).then_some(transaction.key);
        (self.head, self.link) = (ChainHead::from_transaction(transaction), transaction.hash);
    }

    fn check_entry(&mut self, entry: &Entry, seq: Option<i64>) {
        let id = Some(entry.account_id);
        let Some((account, position)) = self.accounts.get_mut(&entry.account_id) else {
            return self.report("entry_reference", seq, id, "the entry's account does not exist");
        };
        let (has_holder, before) = (account.key.holder.is_some(), *position);
        *position =
            Position { version: entry.account_version, recorded: entry.balance_after, sum: before.sum + entry.change };
        if before.version.checked_add(1) != Some(entry.account_version) {
            self.report(
                "account_version",
                seq,
                id,
                format!("version {} follows version {}", entry.account_version, before.version),
            );
        }
        if before.recorded + entry.change != entry.balance_after {
            self.report("running_balance", seq, id, "balance_after_value is not the balance before plus this entry");
        }
        if has_holder && entry.balance_after < Money::ZERO {
            self.report("holder_floor", seq, id, "the holder's balance is below zero after this entry");
        }
    }

    pub fn report_orphan_entry(&mut self, transaction_id: Uuid, entry: &Entry) {
        let detail = format!(
            "the entry of version {} belongs to transaction {transaction_id}, which does not exist",
            entry.account_version
        );
        self.report("entry_reference", None, Some(entry.account_id), detail);
    }

    /// Compares the journal's end, and the summaries that let the engine skip lookups, with the state.
    fn check_state(&mut self) {
        if self.has_unmarked_kind {
            self.report("head", None, None, "covered_kinds in wallet.ledger_state lacks a kind of wallet.covered_keys");
        }
        if (self.has_legacy_adjustment || self.unrevised_key.is_some()) && !self.state.may_have_legacy_adjustments() {
            self.report(
                "head",
                None,
                None,
                "has_legacy_adjustments in wallet.ledger_state is false, and the journal has some",
            );
        }
        let stored = self.state.head;
        if self.clock_resets.contains(&self.head.seq) {
            self.head.created_at = stored.created_at;
        }
        if self.head != stored {
            let detail = format!(
                "the journal ends at seq {}, and wallet.ledger_state records another end, at seq {}",
                self.head.seq, stored.seq
            );
            self.report("head", Some(stored.seq), None, detail);
        } else if self.link != self.state.get_last_link() {
            self.report("head", Some(stored.seq), None, "the keys covered since the last transaction were changed");
        }
    }

    pub fn finish(mut self) -> Vec<Finding> {
        self.check_state();
        if self.unlisted > 0 {
            let detail = format!("{} more findings are not listed; start from a later seq to see them", self.unlisted);
            self.findings.push(Finding { invariant: "more", seq: None, account_id: None, detail });
        }
        let listed = self.findings.len();
        for (id, (account, position)) in self.accounts {
            let mut report = |invariant, detail: &str| {
                self.findings.push(Finding { invariant, seq: None, account_id: Some(id), detail: detail.to_owned() })
            };
            if position.version == 0 {
                report("account_identity", "it has no entries");
            }
            if (account.balance, account.version) != (position.sum, position.version) {
                report("stored_balance", "the stored balance or version differs from the journal's");
            }
        }
        self.findings[listed..].sort_by_key(|finding| finding.account_id);
        self.findings
    }

    pub fn report(
        &mut self,
        invariant: &'static str,
        seq: Option<i64>,
        account_id: Option<Uuid>,
        detail: impl Into<String>,
    ) {
        if self.findings.len() < MAX_LISTED {
            self.findings.push(Finding { invariant, seq, account_id, detail: detail.into() });
        } else {
            self.unlisted += 1;
        }
    }
}
