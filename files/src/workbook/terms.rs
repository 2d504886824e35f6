//! The names of accounts and operations, in each language.

use serde::Deserialize;
use wallet_core::model::{AccountKind, OperationKind};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Ru,
    En,
}

/// A text in Russian and in English.
pub type LocalizedText = [&'static str; 2];

impl Language {
    pub fn localize(self, text: LocalizedText) -> &'static str {
        text[self as usize]
    }
}

pub fn get_account_name(kind: AccountKind) -> LocalizedText {
    match kind {
        AccountKind::AgentCommission => ["Комиссии агентов", "Agents' commissions"],
        AccountKind::ReferralCommission => ["Вознаграждения партнёров", "Partners' rewards"],
        AccountKind::AgencyCommission => ["Комиссии агентств", "Agencies' commissions"],
        AccountKind::PlatformSettlement => ["Расчёты платформы", "Platform settlement"],
        AccountKind::PlatformRevenue => ["Выручка платформы", "Platform revenue"],
    }
}

/// The kinds of a transaction. The last two are `None` where the reader may not see them.
#[derive(Deserialize)]
pub struct Operation {
    operation_kind: OperationKind,
    adjustment_kind: Option<String>,
    restated_kind: Option<String>,
}

impl Operation {
    pub fn get_name(&self) -> LocalizedText {
        match self.operation_kind {
            OperationKind::CommissionCredit => ["Комиссия по сделке", "Commission"],
            OperationKind::ReferralCredit => ["Реферальное вознаграждение", "Referral reward"],
            OperationKind::Correction => ["Отмена вознаграждения", "Referral cancelled"],
            OperationKind::PayoutDebit => ["Выплата", "Payout"],
            OperationKind::OpeningBalance => ["Перенос остатка", "Balance brought in"],
            OperationKind::Adjustment => match self.restated_kind.as_deref().or(self.adjustment_kind.as_deref()) {
                Some("Commission") => ["Исправление комиссии", "Commission restated"],
                Some("Referral") => ["Исправление вознаграждения", "Referral restated"],
                Some("Payout") => ["Исправление выплаты", "Payout restated"],
                Some("Distribution") => ["Пересмотр долей", "Share adjustment"],
                Some("Manual") => ["Ручная корректировка", "Manual adjustment"],
                Some("WriteOff") => ["Покрытие недостачи", "Shortfall written off"],
                Some("Reversal") => ["Сторно корректировки", "Reversal"],
                _ => ["Корректировка", "Adjustment"],
            },
        }
    }
}
