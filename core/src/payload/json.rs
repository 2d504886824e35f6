//! The members of a JSON object and the elements of an array, found by name or by pointer.

use super::json_index::{JsonError, Node, index_json};
use crate::model::eq_normalized;

/// A value's text, with its descendants if they were indexed with its parent.
#[derive(Clone, Copy)]
pub(super) struct Json<'a> {
    pub text: &'a str,
    descendants: Option<&'a [Node<'a>]>,
}

impl<'a> From<&'a str> for Json<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, descendants: None }
    }
}

/// An object's members, or an array's elements under empty names.
pub(super) enum Entries<'a> {
    Borrowed(&'a [Node<'a>]),
    Owned(Vec<Node<'a>>),
}

impl<'a> Entries<'a> {
    pub fn parse_object(json: Json<'a>) -> Result<Self, JsonError> {
        Self::parse(json, true)
    }

    pub fn parse_array(json: Json<'a>) -> Result<Self, JsonError> {
        Self::parse(json, false)
    }

    fn parse(json: Json<'a>, is_object: bool) -> Result<Self, JsonError> {
        match json.descendants {
            Some(nodes) if json.text.starts_with('{') == is_object => Ok(Self::Borrowed(nodes)),
            _ => index_json(json.text, is_object).map(Self::Owned),
        }
    }

    fn as_nodes(&self) -> &[Node<'a>] {
        match self {
            Self::Borrowed(nodes) => nodes,
            Self::Owned(nodes) => nodes,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Json<'_>)> {
        list_children(self.as_nodes()).map(Child::to_entry)
    }

    /// The member as the producer spells it, and its value.
    pub fn find_member(&self, name: &str) -> Result<Option<(&str, Json<'_>)>, JsonError> {
        Ok(find_member(self.as_nodes(), name)?.map(Child::to_entry))
    }

    /// The value at the reference tokens of a JSON Pointer, of which there is at least one.
    pub fn resolve_pointer(&self, tokens: &[String]) -> Result<Option<Json<'_>>, JsonError> {
        let mut value = self.find_member(&tokens[0])?.map(|(_, json)| json);
        for token in &tokens[1..] {
            let Some(parent) = value.filter(|json| json.text.starts_with(['{', '['])) else { return Ok(None) };
            let is_object = parent.text.starts_with('{');
            value = match Entries::parse(parent, is_object)? {
                Entries::Borrowed(nodes) => find_child(nodes, token, is_object)?.map(|child| child.to_entry().1),
                // The value outlives these nodes, so it loses its descendants.
                Entries::Owned(nodes) => find_child(&nodes, token, is_object)?.map(|child| child.node.text.into()),
            };
        }
        Ok(value)
    }
}

#[derive(Clone, Copy)]
struct Child<'nodes, 'text> {
    node: &'nodes Node<'text>,
    descendants: &'nodes [Node<'text>],
}

impl<'nodes> Child<'nodes, '_> {
    fn to_entry(self) -> (&'nodes str, Json<'nodes>) {
        let Self { node, descendants } = self;
        (&node.name, Json { text: node.text, descendants: node.descendant_count.map(|_| descendants) })
    }
}

fn list_children<'nodes, 'text>(mut nodes: &'nodes [Node<'text>]) -> impl Iterator<Item = Child<'nodes, 'text>> {
    std::iter::from_fn(move || {
        let (node, descendants);
        (node, nodes) = nodes.split_first()?;
        (descendants, nodes) = nodes.split_at(node.descendant_count.unwrap_or(0));
        Some(Child { node, descendants })
    })
}

type FoundChild<'nodes, 'text> = Result<Option<Child<'nodes, 'text>>, JsonError>;

fn find_child<'nodes, 'text>(nodes: &'nodes [Node<'text>], token: &str, is_object: bool) -> FoundChild<'nodes, 'text> {
    match is_object {
        true => find_member(nodes, token),
        false => Ok(token.parse().ok().and_then(|index| list_children(nodes).nth(index))),
    }
}

/// A match in another case precedes one with separators.
fn find_member<'nodes, 'text>(nodes: &'nodes [Node<'text>], name: &str) -> FoundChild<'nodes, 'text> {
    match find_unique(nodes, |key| key.eq_ignore_ascii_case(name))? {
        None => find_unique(nodes, |key| key.len() > name.len() && eq_normalized(key, name)),
        member => Ok(member),
    }
}

fn find_unique<'nodes, 'text>(
    nodes: &'nodes [Node<'text>],
    is_match: impl Fn(&str) -> bool,
) -> FoundChild<'nodes, 'text> {
    let mut matches = list_children(nodes).filter(|child| is_match(&child.node.name));
    let first = matches.next();
    let has_conflict = matches.any(|other| Some(other.node.text) != first.map(|child| child.node.text));
    if has_conflict { Err(JsonError::DuplicateMember) } else { Ok(first) }
}

#[cfg(test)]
mod tests {
    use super::{Entries, Json, JsonError};
    use fastrand::Rng;
    use serde_json::Value;

    /// Deeper and larger than what one pass indexes.
    fn generate_json(random: &mut Rng, depth: usize) -> String {
        const SCALARS: [&str; 8] = ["null", "true", "-1.5e3", "0", r#""""#, r#""],:{""#, r#""\\\"""#, r#""₽\u20bd""#];
        let space = ["", "", " ", "\r\n\t"][random.usize(..4)];
        let length = if depth == 11 && random.bool() { 400 } else { random.usize(..4) };
        let (open, close) = match random.u8(..3) {
            _ if depth == 0 => return format!("{space}{}{space}", SCALARS[random.usize(..SCALARS.len())]),
            0 => return generate_json(random, 0),
            1 => ('[', ']'),
            _ => ('{', '}'),
        };
        let generate_entry = |index| match open {
            '{' => format!(r#"{space}"{index}\u0041:"{space}:{}"#, generate_json(random, depth - 1)),
            _ => generate_json(random, depth - 1),
        };
        format!("{space}{open}{space}{}{close}{space}", Vec::from_iter((0..length).map(generate_entry)).join(","))
    }

    fn assert_matches(json: Json, expected: &Value) {
        assert_eq!(json.text, json.text.trim());
        assert_eq!(&serde_json::from_str::<Value>(json.text).unwrap(), expected);
        let (entries, children): (_, Vec<(&str, &Value)>) = match expected {
            Value::Object(members) => (Entries::parse_object(json), members.iter().map(|(k, v)| (&**k, v)).collect()),
            Value::Array(elements) => (Entries::parse_array(json), elements.iter().map(|value| ("", value)).collect()),
            _ => return assert!(Entries::parse_object(json).is_err() && Entries::parse_array(json).is_err()),
        };
        let entries = entries.ok().unwrap();
        assert_eq!(entries.iter().count(), children.len());
        for ((name, json), (expected_name, expected)) in entries.iter().zip(children) {
            assert_eq!(name, expected_name);
            assert_matches(json, expected);
        }
    }

    #[test]
    fn entries_are_those_that_serde_json_reads() {
        let mut random = Rng::with_seed(24);
        for _ in 0..100 {
            let text = generate_json(&mut random, 11);
            assert_matches(text.trim().into(), &serde_json::from_str(&text).unwrap());
        }
    }

    #[test]
    fn damaged_text_is_an_error_exactly_if_serde_json_refuses_it() {
        let mut random = Rng::with_seed(25);
        for _ in 0..20_000 {
            let mut characters: Vec<char> = format!("[{}]", generate_json(&mut random, 4)).chars().collect();
            let index = random.usize(1..characters.len());
            characters[index] = random.choice(['{', '}', '[', ']', ',', ':', '"', ' ', '\0', 'я']).unwrap();
            let text = String::from_iter(characters);
            let is_valid = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
            assert_eq!(Entries::parse_array(text.as_str().into()).is_ok(), is_valid, "{text}");
        }
    }

    #[test]
    fn a_syntax_error_names_its_cause_and_position() {
        for (text, expected) in
            [(r#"{"a":1,}"#, "trailing comma at line 1 column 8"), ("{} x", "trailing characters at line 1 column 4")]
        {
            let Err(JsonError::Syntax(error)) = Entries::parse_object(text.into()) else { panic!("{text} parsed") };
            assert_eq!(error.to_string(), expected);
        }
    }

    #[test]
    fn an_array_over_the_limit_is_an_error_only_if_it_is_read() {
        let text = format!(r#"{{"a":[[1],{}0],"b":{{"c":2}}}}"#, "{},".repeat(10_000));
        let entries = Entries::parse_object(text.as_str().into()).ok().unwrap();
        let resolve = |tokens: [&str; 2]| Some(entries.resolve_pointer(&tokens.map(String::from)).ok()??.text);
        assert_eq!([resolve(["a", "0"]), resolve(["b", "c"])], [None, Some("2")]);
    }
}
