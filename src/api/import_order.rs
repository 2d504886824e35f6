//! Sorts the stage of an import by time, and joins an extract's sources to the events that they cover.
//! Both are external sorts, so memory does not grow with the stage.

use crate::pg::ExternalSort;
use crate::store::stage::Stage;
use wallet_core::ingest::{Event, EventParser};
use wallet_core::model::{BusinessKey, Timestamp};

/// `[time, id, NO_EVENT]` posts the staged record `id`. Before it comes `[time, id, event_id]` for each staged event
/// that it covers.
pub type Step = [i64; 3];

pub const NO_EVENT: i64 = i64::MAX;

/// Within one business key, an extract's sources sort before the events.
const SOURCE: i64 = 0;
const EVENT: i64 = 1;

/// The error names the first record that would move money and has no time, unless `default_time` gives one.
pub fn sort_stage(
    stage: &mut Stage,
    parser: &EventParser,
    default_time: Option<Timestamp>,
    has_extract: bool,
) -> Result<impl Iterator<Item = Step> + use<>, String> {
    let (mut steps, mut by_key) = (ExternalSort::new(), ExternalSort::new());
    let (mut undated_count, mut first_undated) = (0, None);
    for (id, record) in stage.scan() {
        // With no keys to join, a time in the header saves parsing the payload twice.
        if !has_extract
            && let Some(time) = record.event_time.and_then(|time| time.validate_event_time(record.received_at).ok()?)
        {
            steps.push([time.0, id, NO_EVENT]);
            continue;
        }
        let event = parser.parse(record);
        let keys = event.command.as_ref().map(|command| command.list_write_keys()).unwrap_or_default();
        let Some(Timestamp(time)) = event.occurred_at.or(keys.is_empty().then_some(Timestamp(0))).or(default_time)
        else {
            undated_count += 1;
            first_undated.get_or_insert_with(|| describe_undated(id, &event));
            continue;
        };
        steps.push([time, id, NO_EVENT]);
        let rank = if event.record.is_operator_record { SOURCE } else { EVENT };
        for BusinessKey { kind, source_id } in keys.into_iter().filter(|_| has_extract) {
            let (high, low) = source_id.as_u64_pair();
            by_key.push([high.cast_signed(), low.cast_signed(), kind as i64, rank, time, id]);
        }
    }
    if let Some(first) = first_undated {
        return Err(format!(
            "{undated_count} staged record(s) have no time. The first is {first}. \
             Map their time, or pass undated_at to give them all one time"
        ));
    }

    // Of several sources with one key, only the first posts.
    let mut source = None;
    for [key @ .., rank, time, id] in by_key.into_sorted() {
        match source.filter(|(source_key, _, _)| *source_key == key) {
            Some((_, source_time, source_id)) if rank == EVENT => steps.push([source_time, source_id, id]),
            None if rank == SOURCE => source = Some((key, time, id)),
            _ => {}
        }
    }
    Ok(steps.into_sorted())
}

fn describe_undated(id: i64, event: &Event) -> String {
    let origin = &event.record.origin;
    let topic = origin.topic.as_deref().unwrap_or_default();
    let offset = origin.kafka_offset.map(|offset| format!(", at offset {offset}")).unwrap_or_default();
    let cause = event.time_error.as_ref().map(|cause| format!(", where {cause}")).unwrap_or_default();
    format!("id {id} of wallet.import_stage, on {topic}{offset}{cause}")
}
