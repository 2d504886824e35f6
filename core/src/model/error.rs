//! Why an event or an action failed. An error never holds an amount, a balance or a producer's text.

use super::money::Money;
use uuid::Uuid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    AccountNotFound,
    BalanceNegativeForbidden,
    DistributionSumMismatch,
    CurrencyMismatch,
    UnknownEnum,
    AccountHolderInvalid,
    AmountInvalid,
    IdempotencyConflict,
    PayloadInvalid,
    SourceDismissed,
    BeforeCutover,
    OpenLetters,
    Forbidden,
    NotFound,
    LetterClosed,
    ImportInProgress,
}

impl ErrorCode {
    pub fn name(self) -> &'static str {
        match self {
            Self::AccountNotFound => "WALLET_ACCOUNT_NOT_FOUND",
            Self::BalanceNegativeForbidden => "WALLET_BALANCE_NEGATIVE_FORBIDDEN",
            Self::DistributionSumMismatch => "WALLET_DISTRIBUTION_SUM_MISMATCH",
            Self::CurrencyMismatch => "WALLET_CURRENCY_MISMATCH",
            Self::UnknownEnum => "WALLET_UNKNOWN_ENUM",
            Self::AccountHolderInvalid => "WALLET_ACCOUNT_HOLDER_INVALID",
            Self::AmountInvalid => "WALLET_AMOUNT_INVALID",
            Self::IdempotencyConflict => "WALLET_IDEMPOTENCY_CONFLICT",
            Self::PayloadInvalid => "WALLET_PAYLOAD_INVALID",
            Self::SourceDismissed => "WALLET_SOURCE_DISMISSED",
            Self::BeforeCutover => "WALLET_BEFORE_CUTOVER",
            Self::OpenLetters => "WALLET_OPEN_LETTERS",
            Self::Forbidden => "WALLET_FORBIDDEN",
            Self::NotFound => "WALLET_NOT_FOUND",
            Self::LetterClosed => "WALLET_LETTER_CLOSED",
            Self::ImportInProgress => "WALLET_IMPORT_IN_PROGRESS",
        }
    }

    pub fn with_detail(self, detail: impl Into<String>) -> LedgerError {
        LedgerError { code: self, detail: detail.into(), wait_condition: None }
    }
}

/// What a later posting may supply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitCondition {
    Balance {
        account_id: Uuid,
        min_balance: Money,
    },
    /// `key_id` is the derived UUID of a business key.
    Transaction {
        key_id: Uuid,
    },
}

impl WaitCondition {
    /// The awaited id and balance, as they are stored and indexed.
    pub fn to_columns(self) -> (Uuid, Money) {
        match self {
            Self::Balance { account_id, min_balance } => (account_id, min_balance),
            Self::Transaction { key_id } => (key_id, Money::ZERO),
        }
    }

    pub fn from_columns(id: Uuid, min_balance: Money) -> Self {
        match min_balance {
            Money::ZERO => Self::Transaction { key_id: id },
            _ => Self::Balance { account_id: id, min_balance },
        }
    }
}

#[derive(Clone, Debug)]
pub struct LedgerError {
    pub code: ErrorCode,
    pub detail: String,
    /// Present if the event should wait. Without it the event is rejected.
    pub wait_condition: Option<Box<WaitCondition>>,
}

impl LedgerError {
    pub fn with_wait_condition(self, condition: WaitCondition) -> Self {
        Self { wait_condition: Some(Box::new(condition)), ..self }
    }
}
