//! Parses an amount: a `Money` object or a bare number, with the currency, scale and nanos beside it.

use super::fields::Fields;
use super::json_index::parse_string;
use super::mapping::{FieldName, MONEY_NANOS, MONEY_SCALE, Unit};
use super::value::{Field, Path};
use crate::model::{ErrorCode, LedgerError, Money, MoneyError, eq_normalized};

const MONEY_VALUE: FieldName = ("Money", "Value");
const MAX_SCALE: i64 = 38;
const NANOS_PER_UNIT: i64 = 1_000_000_000;

/// Normalized names of members that say how the number beside them is to be read, or hold another part of it.
const MODIFIER_NAMES: &[&str] = &[
    "scale",
    "scalefactor",
    "exponent",
    "exp",
    "power",
    "precision",
    "decimals",
    "decimalplaces",
    "decimaldigits",
    "digits",
    "fraction",
    "fractional",
    "fractiondigits",
    "nano",
    "nanos",
    "micros",
    "millis",
    "cents",
    "kopecks",
    "minor",
    "minorunit",
    "minorunits",
    "subunit",
    "subunits",
    "multiplier",
    "factor",
    "divisor",
    "divider",
    "denominator",
    "sign",
    "negative",
    "isnegative",
    "unit",
    "units",
    "denomination",
];
const MODIFIER_PREFIXES: [&str; 4] = ["", "amount", "value", "currency"];
const MINOR_UNIT_WORDS: [&str; 4] = ["kop", "коп", "cent", "minor"];
const MULTIPLE_UNIT_WORDS: [&str; 4] = ["thous", "тыс", "million", "млн"];

/// True if the member `name` with the value `json` could change an amount that is read in `unit`.
fn is_modifier(name: &str, json: &str, unit: Option<Unit>) -> bool {
    if json == "null" || name.len() > 64 || matches!(name, "Value" | "CurrencyId" | "CurrencySnapshot") {
        return false;
    }
    let name = name.replace(['_', '-'], "").to_ascii_lowercase();
    let mut stems = MODIFIER_PREFIXES.iter().filter_map(|prefix| name.strip_prefix(prefix));
    match (stems.find(|stem| MODIFIER_NAMES.contains(stem)), parse_string(json)) {
        // As text, a unit is more often a currency or an apartment.
        (Some("unit" | "units" | "denomination"), Some(text)) if text.contains(char::is_alphabetic) => {
            let text = text.to_lowercase();
            let contains_any = |words: [&str; 4]| words.iter().any(|word| text.contains(word));
            contains_any(MULTIPLE_UNIT_WORDS) || (contains_any(MINOR_UNIT_WORDS) && unit != Some(Unit::Kopecks))
        }
        (stem, _) => stem.is_some(),
    }
}

impl Fields<'_> {
    pub fn get_money(&self, name: &'static str) -> Result<Money, LedgerError> {
        let field = self.get_required(name)?;
        let amount = match field.path {
            _ if field.is_object() => field.parse_signed_money()?,
            Path::Default(..) => field.parse_decimal()?,
            _ => self.parse_bare_amount(name, &field)?,
        };
        if amount < Money::ZERO { Err(field.make_error(ErrorCode::AmountInvalid, "is negative")) } else { Ok(amount) }
    }

    fn parse_bare_amount(&self, name: &'static str, number: &Field) -> Result<Money, LedgerError> {
        number.require_unit()?;
        let pointer = self.find_pointer((self.scope, name));
        self.visit_ancestors(pointer, |ancestor| ancestor.check_currency_members())?;
        let parent = pointer.and_then(|pointer| self.get_by_pointer(pointer.get_parent()?).transpose()).transpose()?;
        match parent.filter(Field::is_object) {
            Some(parent) => Fields::from_field(parent, "")?.apply_modifiers(Some(number)),
            None => self.apply_modifiers(Some(number)),
        }
    }

    fn is_read(&self, member: &str) -> bool {
        self.object.options.mapping.is_some_and(|mapping| mapping.names_member(member))
    }

    fn reject_unread_modifiers(&self) -> Result<(), LedgerError> {
        let unit = self.object.get_unit();
        let Some((name, _)) =
            self.members.iter().find(|(name, json)| is_modifier(name, json.text, unit) && !self.is_read(name))
        else {
            return Ok(());
        };
        let hint = self.object.format_mapping_hint("to read it as Money.Scale or Money.Nanos, or to ignore it");
        let path = Path::Member(&self.object.path, name);
        Err(ErrorCode::PayloadInvalid.with_detail(format!("{path} could change the amount, and is not read{hint}")))
    }

    /// The amount that `number`, a member of this object, stands for with the mapped scale or nanos.
    fn apply_modifiers(&self, number: Option<&Field>) -> Result<Money, LedgerError> {
        self.reject_unread_modifiers()?;
        let is_configured = |name| self.object.options.mapping.is_some_and(|mapping| mapping.is_configured(name));
        let make_missing_error = |name| self.make_scoped_missing_error(ErrorCode::PayloadInvalid, name);
        if is_configured(MONEY_NANOS) {
            // google.type.Money omits a part that is zero. An unread member may be that part under another name.
            let is_known =
                |name| self.is_read(name) || ["Currency", "CurrencyCode"].iter().any(|it| eq_normalized(name, it));
            if number.is_none() && !self.members.iter().all(|(name, _)| is_known(name)) {
                return Err(make_missing_error(MONEY_VALUE));
            }
            return add_nanos(number, self.get_scoped(MONEY_NANOS)?.as_ref());
        }
        let number = number.ok_or_else(|| make_missing_error(MONEY_VALUE))?;
        if is_configured(MONEY_SCALE) {
            let scale = self.get_scoped(MONEY_SCALE)?.ok_or_else(|| make_missing_error(MONEY_SCALE))?;
            return number.parse_scaled_integer(scale.parse_bounded_integer(MAX_SCALE)?);
        }
        number.parse_decimal()
    }

    /// A mapped topic may give the currency by code, and every currency that it gives must be the ledger's.
    fn require_money_currency(&self) -> Result<(), LedgerError> {
        let (currency_id, mut others) = (self.get_optional("CurrencyId")?, Vec::new());
        if self.object.options.mapping.is_some() {
            for field in self.get_optional("Currency").transpose().into_iter().chain(self.list_currency_members()) {
                others.extend(Some(field?).filter(|field| !field.is_object()));
            }
        }
        if currency_id.is_none() && others.is_empty() {
            return Err(self.make_missing_error(ErrorCode::PayloadInvalid, "CurrencyId"));
        }
        currency_id.iter().chain(&others).try_for_each(Field::require_ledger_currency)
    }
}

fn add_nanos(units: Option<&Field>, nanos: Option<&Field>) -> Result<Money, LedgerError> {
    let whole = units.map_or(Ok(Money::ZERO), |units| units.parse_scaled_integer(0))?;
    let Some(nanos) = nanos else { return Ok(whole) };
    nanos.parse_bounded_integer(NANOS_PER_UNIT - 1)?;
    let fraction = nanos.parse_scaled_integer(9)?;
    if whole.0.signum() * fraction.0.signum() < 0 {
        return Err(nanos.make_error(ErrorCode::AmountInvalid, "has the opposite sign of the amount's units"));
    }
    Ok(whole + fraction)
}

impl Field<'_> {
    /// An amount in the ledger's currency, of either sign.
    pub fn parse_signed_money(&self) -> Result<Money, LedgerError> {
        if !self.is_object() {
            return self.require_unit().and_then(|()| self.parse_decimal());
        }
        let money = Fields::from_field(*self, "Money")?;
        money.require_money_currency()?;
        money.visit_ancestors(money.find_pointer(MONEY_VALUE), |ancestor| ancestor.reject_unread_modifiers())?;
        money.apply_modifiers(money.get_optional("Value")?.as_ref())
    }

    /// A number in the mapping's unit.
    pub fn parse_decimal(&self) -> Result<Money, LedgerError> {
        let parse = if self.get_unit() == Some(Unit::Kopecks) { Money::parse_kopecks } else { Money::parse };
        self.with_scalar(parse).map_err(|error| self.make_money_error(&error))
    }

    fn require_unit(&self) -> Result<(), LedgerError> {
        let hint = || self.format_mapping_hint("if amounts are bare numbers");
        self.get_unit().map(drop).ok_or_else(|| self.make_type_error(&format!("a JSON object{}", hint())))
    }

    /// This integer times ten to the power of minus `scale`, in roubles.
    fn parse_scaled_integer(&self, scale: i64) -> Result<Money, LedgerError> {
        let integer = self.with_scalar(str::parse::<i128>).map_err(|_| self.make_type_error("an integer"))?;
        Money::parse(&format!("{integer}e{}", -scale)).map_err(|error| self.make_money_error(&error))
    }

    fn parse_bounded_integer(&self, bound: i64) -> Result<i64, LedgerError> {
        let integer = self.with_scalar(str::parse).ok().filter(|integer| (-bound..=bound).contains(integer));
        integer.ok_or_else(|| self.make_type_error(&format!("an integer from -{bound} to {bound}")))
    }

    fn make_money_error(&self, error: &MoneyError) -> LedgerError {
        match error {
            MoneyError::NotANumber => self.make_type_error("a number, with a point for decimals and no separators"),
            MoneyError::FractionOfKopeck => self.make_error(ErrorCode::AmountInvalid, "has a fraction of a kopeck"),
            MoneyError::OutOfRange => self.make_error(ErrorCode::AmountInvalid, "does not fit numeric(18,2)"),
        }
    }
}
