//! Selects the element of a topic's mapping that lists a record's message type.

use super::mapping_parser::{MappingElement, TopicMapping};
use crate::model::{ErrorCode, LedgerError};
use crate::payload::Fields;

impl TopicMapping {
    /// The element, if `header` or the mapping alone decides it, with no need for the payload.
    pub(super) fn select_by_header(&self, header: Option<&str>) -> Option<Result<&MappingElement, LedgerError>> {
        if self.elements[0].message_types.is_empty() {
            return Some(Ok(&self.elements[0]));
        }
        // MassTransit's raw serializer joins the types with semicolons.
        let header = header?;
        let split = || header.split(';').map(|name| name.trim().to_owned()).chain([header.into()]).collect();
        let names: Vec<String> = serde_json::from_str(header).unwrap_or_else(|_| split());
        Some(self.select(|_| Ok(names.clone())))
    }

    pub(super) fn select_by_envelope(&self, payload: &Fields) -> Result<&MappingElement, LedgerError> {
        self.select(|element| {
            let field = match element.mapping.find_envelope_field("MessageType") {
                Some(pointer) => payload.get_by_pointer(pointer)?,
                None => payload.get_optional("MessageType")?,
            };
            field.map_or(Ok(Vec::new()), |field| field.parse_scalars())
        })
    }

    /// Types that two elements list are an error: either choice could lose or invent money.
    fn select<'a>(
        &'a self,
        list_types: impl Fn(&'a MappingElement) -> Result<Vec<String>, LedgerError>,
    ) -> Result<&'a MappingElement, LedgerError> {
        let make_error = |detail| Err(ErrorCode::PayloadInvalid.with_detail(detail));
        let (mut selected, mut first_name) = (None, None);
        for element in self.elements.iter() {
            let names = list_types(element)?;
            let listed = element.message_types.iter().find(|listed| names.iter().any(|name| name == *listed));
            if let Some(name) = listed
                && let Some((other, _)) = selected.replace((name, element))
            {
                return make_error(format!(
                    "the message types {other:?} and {name:?} select two elements of the mapping"
                ));
            }
            first_name = first_name.or(names.into_iter().next());
        }
        match (selected, first_name) {
            (Some((_, element)), _) => Ok(element),
            (None, Some(name)) => make_error(format!(
                "the message type {:?} is not in the mapping's message_types; list it under its event, or under \"ignore\"",
                &name[..name.floor_char_boundary(200)]
            )),
            (None, None) => make_error(
                "the record has no message type, in a header or at the envelope's MessageType, and the mapping needs one"
                    .into(),
            ),
        }
    }
}
