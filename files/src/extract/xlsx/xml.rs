//! Walks an XML document in bounded memory.

use super::error::describe_unreadable;
use crate::encoding::decode_to_utf8;
use crate::extract::location::format_extract_error;
use crate::interrupt::CheckInterrupts;
use crate::limits::{MAX_XML_NAME_BYTES, MAX_XML_TOKEN_BYTES, check_count, describe_size_limit};
use quick_xml::XmlVersion;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use std::borrow::Cow;
use std::io::{BufReader, Read};
use std::str::FromStr;

pub enum Node<'a> {
    Start(Element<'a>),
    /// One text may come in several pieces.
    Text(&'a str),
    End,
}

#[derive(Clone, Copy)]
pub struct Element<'a>(&'a BytesStart<'a>);

impl<'a> Element<'a> {
    /// `name` has no namespace prefix.
    pub fn get_attribute(self, name: &str) -> Result<Option<Cow<'a, str>>, String> {
        for attribute in self.0.attributes().with_checks(false) {
            let attribute = attribute.map_err(describe_unreadable)?;
            if attribute.key.local_name().as_ref() == name && attribute.key.as_namespace_binding().is_none() {
                check_count(attribute.value.len(), MAX_XML_NAME_BYTES, "bytes in an XML attribute")
                    .map_err(format_extract_error)?;
                return attribute.normalized_value(XmlVersion::Explicit1_0).map(Some).map_err(describe_unreadable);
            }
        }
        Ok(None)
    }

    pub fn get_text(self, name: &str) -> Result<Cow<'a, str>, String> {
        Ok(self.get_attribute(name)?.unwrap_or_default())
    }

    pub fn get_number<T: FromStr>(self, name: &str) -> Result<Option<T>, String> {
        let number = self.get_attribute(name)?.filter(|text| !text.is_empty()).map(|text| text.parse()).transpose();
        number.map_err(|_| describe_unreadable(format_args!("attribute {name} is not a valid number")))
    }

    pub fn get_flag(self, name: &str) -> Result<Option<bool>, String> {
        Ok(self.get_attribute(name)?.map(|text| text == "1" || text.eq_ignore_ascii_case("true")))
    }
}

/// Calls `visit` with each node and the path of its element, such as `/sst/si/t`, without namespace prefixes.
pub fn walk_xml(
    input: impl Read,
    check_interrupts: CheckInterrupts,
    mut visit: impl FnMut(&str, Node) -> Result<(), String>,
) -> Result<(), String> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(decode_to_utf8(input)).take(0));
    reader.config_mut().expand_empty_elements = true;
    let (mut buffer, mut path) = (Vec::new(), String::new());
    // For each open element, the length of `path` before it.
    let mut parent_lengths = Vec::new();
    loop {
        check_interrupts();
        buffer.clear();
        reader.get_mut().set_limit(MAX_XML_TOKEN_BYTES as u64 + 1);
        let event = reader.read_event_into(&mut buffer);
        if reader.get_ref().limit() == 0 {
            return Err(format_extract_error(describe_size_limit(MAX_XML_TOKEN_BYTES, "in one XML tag or text")));
        }
        match event.map_err(describe_unreadable)? {
            Event::Start(tag) => {
                check_count(path.len() + tag.name().as_ref().len(), MAX_XML_NAME_BYTES, "bytes of nested XML names")
                    .map_err(format_extract_error)?;
                parent_lengths.push(path.len());
                path.extend(["/", tag.local_name().as_ref()]);
                visit(&path, Node::Start(Element(&tag)))?;
            }
            Event::End(_) => {
                visit(&path, Node::End)?;
                path.truncate(parent_lengths.pop().unwrap_or_default());
            }
            Event::Text(text) => visit(&path, Node::Text(&text))?,
            Event::CData(text) => visit(&path, Node::Text(&text))?,
            Event::GeneralRef(name) => {
                let entity = format!("&{};", &*name);
                visit(&path, Node::Text(&unescape(&entity).map_err(|_| describe_unreadable("unknown XML entity"))?))?;
            }
            Event::Eof if path.is_empty() => return Ok(()),
            Event::Eof => return Err(describe_unreadable("an XML part is truncated")),
            _ => {}
        }
    }
}

/// Decodes `_x000D_`, as a workbook writes a character that XML cannot hold.
pub fn decode_escapes(text: &str) -> Cow<'_, str> {
    if !text.contains("_x") {
        return text.into();
    }
    let (mut decoded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("_x") {
        let digits = after.get(..5).and_then(|escape| escape.strip_suffix('_'));
        decoded += before;
        match digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?)) {
            Some(character) => {
                decoded.push(character);
                rest = &after[5..];
            }
            None => {
                decoded += "_x";
                rest = after;
            }
        }
    }
    (decoded + rest).into()
}
