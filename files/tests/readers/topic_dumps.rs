//! Topic dumps.

use crate::common::read_dump;
use wallet_files::topic_dump::Record;

const PAYLOAD: &[u8] = br#"{"Value":1.10}"#;

fn read_payloads(file: &[u8], topic: Option<&str>) -> Vec<(i64, Option<Vec<u8>>)> {
    read_dump(file, topic).unwrap().into_iter().map(|record| (record.line, record.payload)).collect()
}

#[test]
fn kcat_and_the_console_consumer_give_the_same_record() {
    let time = "Thu, 05 Mar 2026 07:00:00 GMT";
    let expected = [Record {
        line: 1,
        topic: "t".to_owned(),
        payload: Some(PAYLOAD.to_vec()),
        partition: Some(2),
        offset: Some(7),
        key: Some(b"k:1".to_vec()),
        timestamp_ms: Some(1_772_694_000_000),
        headers: [("At", time), ("Id", "b")].map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
    }];
    let kcat = r#"{"topic":"t","partition":2,"offset":7,"ts":1772694000000,"headers":H,"key":"k:1","payload":"{\"Value\":1.10}"}"#;
    for file in [
        kcat.replace('H', &format!(r#"["Id","a","At","{time}","Id","b","None",null]"#)),
        kcat.replace('H', &format!(r#"{{"Id":["a","b"],"At":"{time}"}}"#)) + "\n% Reached end of topic t [2]",
        format!(
            "CreateTime:1772694000000\tPartition:2\tOffset:7\tId:a,At:{time},Id:b,None:null\tk:1\t{{\"Value\":1.10}}\r\n"
        ),
    ] {
        assert_eq!(read_dump(file.as_bytes(), Some("t")).unwrap(), expected, "{file}");
    }
}

#[test]
fn a_payload_keeps_its_bytes() {
    let framed = b"\0\0\0\x09\x0a{\n\t\"a\": 1\n}";
    let console = [b"{\"k\":1}\t", &framed[..], b"\nnull\nnot JSON\nProcessed a total of 3 messages\n"].concat();
    assert_eq!(
        read_payloads(&console, Some("t")),
        [(1, Some(framed.to_vec())), (5, None), (6, Some(b"not JSON".into()))]
    );
    let kcat = b"{\"topic\":\"t\",\"payload\":\"\\u0000\xff\\n\"}\n\n{\"Topic\":\"t\",\"Value\":null}";
    assert_eq!(read_payloads(kcat, None), [(1, Some(b"\0\xff\n".to_vec())), (3, None)]);
}

#[test]
fn an_indented_array_reads_in_any_unicode() {
    let file =
        "\u{feff}[\r\n {\"topic\": \"t\",\r\n  \"value\": {\"Value\":1.10}},\r\n {\"topic\":\"t\",\"value\":\"₽\"}]";
    let utf16: Vec<u8> = file.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [file.as_bytes(), &utf16] {
        assert_eq!(read_payloads(file, None), [(2, Some(PAYLOAD.to_vec())), (4, Some("₽".into()))]);
    }
}

#[test]
fn a_timestamp_reads_in_any_unit_or_is_rejected() {
    let time = |json: &str| {
        let line = format!(r#"{{"topic":"t","value":null,"timestamp":{json}}}"#);
        read_dump(line.as_bytes(), None).map(|records| records[0].timestamp_ms)
    };
    for json in ["1772694000", "1772694000000.0", r#""2026-03-05T10:00:00+03:00""#] {
        assert_eq!(time(json), Ok(Some(1_772_694_000_000)));
    }
    assert_eq!([time("-1"), time("null")], [Ok(None), Ok(None)]);
    assert!(time(r#""05.03.2026""#).unwrap_err().starts_with("line 1"));
}

#[test]
fn each_invalid_line_gets_its_number() {
    let valid = r#"{"topic":"t","value":"{}"}"#;
    let file = [valid, &valid[..20], valid, r#"{"Id":1}"#, r#"{"topic":null,"value":1}"#, valid].join("\n");
    let errors = read_dump(file.as_bytes(), None).unwrap_err();
    let errors = errors.replace(" of the events file", "");
    let starts: Vec<&str> = errors.lines().map(|error| &error[..18]).collect();
    assert_eq!(starts, ["line 2 is not JSON", "line 4 lacks \"topi", "line 5 has a \"topi"]);
}

#[test]
fn a_record_past_a_limit_is_rejected_by_line() {
    let format_record = |members: &str| format!("\n{{\"topic\":\"t\",{members}}}");
    let nest = |depth: usize| format!(r#""value":{}{}"#, "[".repeat(depth), "]".repeat(depth));
    assert!(read_dump(format_record(&nest(127)), None).is_ok());
    let headers: Vec<String> = (0..1001).map(|number| format!(r#""h{number}":"v""#)).collect();
    for (file, default_topic, expected) in [
        (format_record(&nest(128)), None, "128 levels of nested JSON"),
        (format_record(&format!(r#""value":1,"headers":{{{}}}"#, headers.join(","))), None, "1000 headers"),
        (format!("\n{}\t1", headers.join(",").replace('"', "")), Some("t"), "1000 headers"),
    ] {
        let expected = format!("line 2 of the events file has more than the limit of {expected}");
        assert_eq!(read_dump(file, default_topic), Err(expected));
    }
}

#[test]
fn a_partition_and_an_offset_are_whole_numbers_or_absent() {
    let read_position = |members: &str| {
        let records = read_dump(format!(r#"{{"topic":"t","value":null,{members}}}"#), None)?;
        Ok::<_, String>((records[0].partition, records[0].offset))
    };
    assert_eq!(read_position(r#""partition":2.0,"offset":"7""#), Ok((Some(2), Some(7))));
    assert_eq!(read_position(r#""partition":null"#), Ok((None, None)));
    assert!(read_position(r#""offset":7.5"#).unwrap_err().ends_with(r#""offset" that is not a whole number"#));
}
