//! Indexes the values of a JSON text, in bounded memory.
//!
//! Values stay as the producer wrote them, so no number passes through a float. What is past the limits on depth and
//! size stays unindexed, and is indexed in its turn if it is read.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer as _};
use serde_json::Deserializer;
use std::borrow::Cow;

/// The limit on the members of an object, and on the elements of an array.
const MAX_ENTRIES: usize = 10_000;
const MAX_INDEXED_DEPTH: usize = 8;
/// No further object or array is indexed once there are this many nodes.
const MAX_INDEXED_NODES: usize = 1024;

#[derive(Deserialize)]
struct JsonString<'a>(#[serde(borrow)] Cow<'a, str>);

/// The content of `json`, if it is a string.
pub(super) fn parse_string(json: &str) -> Option<Cow<'_, str>> {
    let content = json.strip_prefix('"')?.strip_suffix('"')?;
    if content.contains('\\') {
        serde_json::from_str::<JsonString>(json).ok().map(|text| text.0)
    } else {
        Some(content.into())
    }
}

/// A member, or an element under an empty name. Its descendants follow it, in the order of the text.
pub(super) struct Node<'a> {
    pub name: Cow<'a, str>,
    pub text: &'a str,
    /// None for a scalar, and for an object or array that is not indexed.
    pub descendant_count: Option<usize>,
}

pub(super) enum JsonError {
    Syntax(serde_json::Error),
    WrongType,
    TooManyEntries,
    DuplicateMember,
}

/// The descendants of `text`, which must be an object if `is_object` and else an array.
pub(super) fn index_json(text: &str, is_object: bool) -> Result<Vec<Node<'_>>, JsonError> {
    let mut indexer = Indexer { text, position: 0, has_escapes: text.contains('\\'), nodes: Vec::with_capacity(48) };
    let has_expected_type = indexer.peek_byte() == Some(if is_object { b'{' } else { b'[' });
    if has_expected_type && indexer.index_container(1) == Some(true) && indexer.peek_byte().is_none() {
        return Ok(indexer.nodes);
    }
    Err(match serde_json::from_str::<IgnoredAny>(text) {
        // `deserialize_any` names more causes, such as a trailing comma.
        Err(error) => {
            JsonError::Syntax(Deserializer::from_str(text).deserialize_any(IgnoredAny).err().unwrap_or(error))
        }
        Ok(_) if has_expected_type => JsonError::TooManyEntries,
        Ok(_) => JsonError::WrongType,
    })
}

/// Reads the punctuation, and leaves every other token to `serde_json`, whose visitors give no positions.
/// Each method returns None on a syntax error.
struct Indexer<'a> {
    text: &'a str,
    position: usize,
    has_escapes: bool,
    nodes: Vec<Node<'a>>,
}

impl<'a> Indexer<'a> {
    /// Skips whitespace.
    fn peek_byte(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.position)? {
                b' ' | b'\t' | b'\n' | b'\r' => self.position += 1,
                byte => return Some(byte),
            }
        }
    }

    fn consume_byte(&mut self, expected: u8) -> Option<()> {
        (self.peek_byte()? == expected).then(|| self.position += 1)
    }

    fn skip_value(&mut self) -> Option<()> {
        let mut values = Deserializer::from_slice(&self.text.as_bytes()[self.position..]).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        self.position += values.byte_offset();
        Some(())
    }

    fn read_name(&mut self) -> Option<Cow<'a, str>> {
        let (b'"', start) = (self.peek_byte()?, self.position) else { return None };
        self.skip_value()?;
        let json = &self.text[start..self.position];
        self.consume_byte(b':')?;
        Some(if self.has_escapes { parse_string(json).unwrap_or(json.into()) } else { json[1..json.len() - 1].into() })
    }

    /// False if it is over `MAX_ENTRIES`.
    fn index_container(&mut self, depth: usize) -> Option<bool> {
        let closing_byte = if self.peek_byte()? == b'{' { b'}' } else { b']' };
        self.position += 1;
        if self.consume_byte(closing_byte).is_some() {
            return Some(true);
        }
        for _ in 0..MAX_ENTRIES {
            let name = if closing_byte == b'}' { self.read_name()? } else { "".into() };
            self.index_value(name, depth)?;
            if self.consume_byte(b',').is_none() {
                return self.consume_byte(closing_byte).map(|()| true);
            }
        }
        Some(false)
    }

    fn index_value(&mut self, name: Cow<'a, str>, depth: usize) -> Option<()> {
        let (first_byte, start, index) = (self.peek_byte()?, self.position, self.nodes.len());
        self.nodes.push(Node { name, text: "", descendant_count: None });
        let is_indexed = matches!(first_byte, b'{' | b'[') && depth < MAX_INDEXED_DEPTH && index < MAX_INDEXED_NODES;
        if is_indexed && self.index_container(depth + 1)? {
            self.nodes[index].descendant_count = Some(self.nodes.len() - index - 1);
        } else {
            self.nodes.truncate(index + 1);
            self.position = start;
            self.skip_value()?;
        }
        self.nodes[index].text = &self.text[start..self.position];
        Some(())
    }
}
