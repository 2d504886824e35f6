//! Finds the fields of a JSON object, by their own names or at a mapping's pointers.

use super::json::{Entries, Json};
use super::mapping::{FieldName, ParseOptions, Pointer};
use super::value::{Field, Path};
use crate::model::{ErrorCode, LedgerError, Named};
use serde::de::DeserializeOwned;
use uuid::Uuid;

const CURRENCY_MEMBERS: [&str; 5] = ["Currency", "CurrencyId", "CurrencyCode", "AmountCurrency", "Ccy"];

pub struct Fields<'a> {
    pub(super) members: Entries<'a>,
    pub(super) object: Field<'a>,
    /// The first part of its fields' names in a mapping.
    pub(super) scope: &'static str,
}

impl<'a> Fields<'a> {
    pub fn parse(json: &'a str, options: &'a ParseOptions) -> Result<Self, LedgerError> {
        Self::from_field(Field::from_payload(json, options), "")
    }

    pub(super) fn from_field(object: Field<'a>, scope: &'static str) -> Result<Self, LedgerError> {
        let members = Entries::parse_object(object.json);
        Ok(Self {
            members: members.map_err(|error| object.path.make_json_error(error, "a JSON object"))?,
            object,
            scope,
        })
    }

    /// Calls `callback` on the object at `root`, which may be encoded in a string.
    pub fn with_root<T>(
        &self,
        root: &Pointer,
        callback: impl FnOnce(&Fields) -> Result<T, LedgerError>,
    ) -> Result<T, LedgerError> {
        let make_error =
            || ErrorCode::PayloadInvalid.with_detail(format!("{}, the mapping's root, is missing", root.text));
        let field = self.get_by_pointer(root)?.ok_or_else(make_error)?;
        let embedded = field.parse_embedded_json();
        let result = callback(&Fields::from_field(
            Field { json: embedded.as_deref().map_or(field.json, Json::from), ..field },
            "",
        )?)?;
        self.check_currency_members()?;
        self.visit_ancestors(Some(root), |ancestor| ancestor.check_currency_members())?;
        Ok(result)
    }

    pub fn get_by_pointer<'b>(&'b self, pointer: &'b Pointer) -> Result<Option<Field<'b>>, LedgerError> {
        Ok(self.find_field(("", ""), Some(pointer))?.filter(|field| !field.is_null()))
    }

    pub(super) fn find_pointer(&self, name: FieldName) -> Option<&'a Pointer> {
        self.object.options.mapping?.find_field(name)
    }

    fn make_path<'b>(&'b self, name: &'b str, pointer: Option<&'b Pointer>) -> Path<'b> {
        pointer.map_or(Path::Member(&self.object.path, name), |pointer| Path::Pointer(&self.object.path, &pointer.text))
    }

    #[inline(always)] // A `Field` is large, and slow to return through memory.
    fn find_field<'b>(
        &'b self,
        name: FieldName,
        pointer: Option<&'b Pointer>,
    ) -> Result<Option<Field<'b>>, LedgerError> {
        let member = match pointer {
            Some(pointer) => self.members.resolve_pointer(&pointer.tokens).map(|json| json.map(|json| ("", json))),
            None => self.members.find_member(name.1),
        };
        let member = member.map_err(|error| self.make_path(name.1, pointer).make_json_error(error, "a JSON value"))?;
        Ok(member.map(|(spelling, json)| Field { json, path: self.make_path(spelling, pointer), name, ..self.object }))
    }

    fn find_default(&self, name: FieldName) -> Option<Field<'_>> {
        let json = self.object.options.mapping?.find_default(name)?.into();
        Some(Field { json, path: Path::Default(&self.object.path, name.1), name, ..self.object })
    }

    /// The field, or its default if it is absent or null.
    pub(super) fn get_scoped(&self, name: FieldName) -> Result<Option<Field<'_>>, LedgerError> {
        let field = self.find_field(name, self.find_pointer(name))?;
        Ok(field.filter(|field| !field.is_null()).or_else(|| self.find_default(name)))
    }

    /// The field, even if it is null.
    pub fn get_nullable(&self, name: &'static str) -> Result<Option<Field<'_>>, LedgerError> {
        let name = (self.scope, name);
        Ok(self.find_field(name, self.find_pointer(name))?.or_else(|| self.find_default(name)))
    }

    pub fn get_optional(&self, name: &'static str) -> Result<Option<Field<'_>>, LedgerError> {
        self.get_scoped((self.scope, name))
    }

    pub fn get_required(&self, name: &'static str) -> Result<Field<'_>, LedgerError> {
        self.get_optional(name)?.ok_or_else(|| self.make_missing_error(ErrorCode::PayloadInvalid, name))
    }

    pub fn make_missing_error(&self, code: ErrorCode, name: &'static str) -> LedgerError {
        self.make_scoped_missing_error(code, (self.scope, name))
    }

    pub(super) fn make_scoped_missing_error(&self, code: ErrorCode, name: FieldName) -> LedgerError {
        let pointer = self.find_pointer(name);
        let hint = match pointer {
            Some(_) => format!("; the topic's mapping reads {} there", name.1),
            None => self.object.format_mapping_hint("if it has another name or path"),
        };
        code.with_detail(format!("{} is missing{hint}", self.make_path(name.1, pointer)))
    }

    /// Calls `parse_row` on each object of an array, unless the array is over the limit on its length.
    pub fn parse_rows<T>(
        &self,
        name: &'static str,
        parse_row: impl Fn(&Fields) -> T,
    ) -> Result<Vec<Result<T, LedgerError>>, LedgerError> {
        let array = self.get_required(name)?;
        let rows = Entries::parse_array(array.json).map_err(|error| array.path.make_json_error(error, "an array"))?;
        self.visit_ancestors(self.find_pointer((self.scope, name)), |ancestor| ancestor.check_currency_members())?;
        let parse_element = |(index, (_, json))| {
            let row = Fields::from_field(Field { json, path: Path::Element(&array.path, index), ..array }, name)?;
            let value = parse_row(&row);
            row.require_ledger_currency().map(|()| value)
        };
        Ok(rows.iter().enumerate().map(parse_element).collect())
    }

    /// Calls `callback` on each object between this one and the target of `pointer`.
    pub(super) fn visit_ancestors(
        &self,
        pointer: Option<&Pointer>,
        callback: impl Fn(&Fields) -> Result<(), LedgerError>,
    ) -> Result<(), LedgerError> {
        let mut ancestor = pointer.and_then(Pointer::get_parent);
        while let Some(pointer) = ancestor {
            if let Some(object) = self.get_by_pointer(pointer)?.filter(Field::is_object) {
                callback(&Fields::from_field(object, "")?)?;
            }
            ancestor = pointer.get_parent();
        }
        Ok(())
    }

    /// Checks the mapped `Currency` field of an event or a row, and any currency beside bare amounts.
    pub fn require_ledger_currency(&self) -> Result<(), LedgerError> {
        if self.object.options.mapping.is_some_and(|mapping| mapping.is_configured((self.scope, "Currency"))) {
            self.get_required("Currency")?.require_ledger_currency()?;
            return self.require_currency_members();
        }
        self.check_currency_members()
    }

    /// Bare amounts carry no currency, so one in any object that encloses them must be the ledger's.
    pub(super) fn check_currency_members(&self) -> Result<(), LedgerError> {
        if self.object.get_unit().is_some() { self.require_currency_members() } else { Ok(()) }
    }

    fn require_currency_members(&self) -> Result<(), LedgerError> {
        self.list_currency_members().try_for_each(|field| field?.require_ledger_currency())
    }

    pub(super) fn list_currency_members(&self) -> impl Iterator<Item = Result<Field<'_>, LedgerError>> {
        let is_read = |name: &&str| !self.object.options.mapping.is_some_and(|mapping| mapping.ignores_member(name));
        let members = CURRENCY_MEMBERS
            .into_iter()
            .filter(is_read)
            .filter_map(|name| self.find_field(("", name), None).transpose());
        members.filter(|field| !field.as_ref().is_ok_and(Field::is_null))
    }

    /// For a payload that the wallet wrote itself.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, LedgerError> {
        serde_json::from_str(self.object.json.text)
            .map_err(|_| self.object.make_type_error("as the operator log wrote it"))
    }

    /// An unset id would make unrelated events duplicates of each other.
    pub fn get_id(&self, name: &'static str) -> Result<Uuid, LedgerError> {
        self.get_required(name)?.parse_nonzero_uuid(ErrorCode::PayloadInvalid)
    }

    pub fn get_holder(&self, name: &'static str) -> Result<Uuid, LedgerError> {
        self.get_required(name)?.parse_holder()
    }

    /// Producers also send the all-zero GUID or an empty string to mean "none".
    pub fn get_optional_id(&self, name: &'static str) -> Result<Option<Uuid>, LedgerError> {
        let field = self.get_optional(name)?.filter(|field| !field.with_scalar(str::is_empty));
        Ok(field.map(|field| field.parse_uuid()).transpose()?.filter(|id| !id.is_nil()))
    }

    pub fn get_integer(&self, name: &'static str) -> Result<i64, LedgerError> {
        self.get_required(name)?.parse_integer()
    }

    pub fn get_variant<T: Named>(&self, name: &'static str) -> Result<T, LedgerError> {
        self.get_required(name)?.parse_variant()
    }
}
