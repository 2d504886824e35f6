//! Detects a forward jump of the server's clock by the machine's uptime, which cannot be set.
//!
//! The uptime stops while a virtual machine is paused, so the right time looks like a jump afterwards. Kafka's
//! timestamps tell the two apart.

use super::time::{HOUR, SECOND, Timestamp};
use uuid::Uuid;

/// A step of the clock up to this size is taken as a correction.
const MAX_STEP: i64 = HOUR;
/// The next heartbeat is expected for this long after the last one.
const HEARTBEAT_TIMEOUT: i64 = 120 * SECOND;

#[derive(Clone, Copy, Debug)]
pub struct ClockReading {
    pub wall: Timestamp,
    /// Differs after each start of the machine.
    pub boot_id: Uuid,
    /// `wall` less the uptime. It moves only when the clock is set.
    pub booted_at: Timestamp,
}

/// What the ledger keeps of the last trusted reading.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub boot: Option<(Uuid, Timestamp)>,
    pub jumped: bool,
}

impl Clock {
    /// The microseconds to add to the wall clock to get the posting time.
    ///
    /// A record arrives after it was produced, so `kafka_timestamps` show how much of a step is real.
    pub fn compute_correction(
        &mut self,
        reading: ClockReading,
        kafka_timestamps: impl IntoIterator<Item = Timestamp>,
    ) -> i64 {
        let trusted = self.boot.filter(|(id, _)| *id == reading.boot_id);
        let step = trusted.map_or(0, |(_, booted_at)| reading.booted_at.0 - booted_at.0);
        let ages = kafka_timestamps.into_iter().map(|timestamp| reading.wall.0.saturating_sub(timestamp.0));
        let unconfirmed_step = ages.filter(|age| *age > -MAX_STEP).fold(step, i64::min);
        self.jumped = unconfirmed_step > MAX_STEP;
        let correction = if self.jumped { -unconfirmed_step } else { 0 };
        // A step back is not stored, so that undoing it is no jump.
        if step >= -MAX_STEP {
            self.boot = Some((reading.boot_id, reading.booted_at.add_micros(correction)));
        }
        correction
    }

    /// True if the clock has jumped since `last_heartbeat`, which is a wall clock time, and the next one is due.
    pub fn awaits_heartbeat(mut self, reading: ClockReading, last_heartbeat: Option<Timestamp>) -> bool {
        let now = reading.wall.add_micros(self.compute_correction(reading, []));
        self.jumped && last_heartbeat.is_some_and(|time| now.0.abs_diff(time.0) < HEARTBEAT_TIMEOUT.cast_unsigned())
    }
}

#[cfg(test)]
mod tests {
    use super::super::time::DAY;
    use super::*;

    const START: Timestamp = Timestamp(20_000 * DAY);

    fn build_reading(boot_id: u128, step: i64) -> ClockReading {
        ClockReading {
            wall: START.add_micros(step),
            boot_id: Uuid::from_u128(boot_id),
            booted_at: START.add_micros(step),
        }
    }

    fn observe(clock: &mut Clock, boot_id: u128, step: i64, timestamp: Option<i64>) -> (i64, bool) {
        let timestamp = timestamp.map(|offset| START.add_micros(offset));
        (clock.compute_correction(build_reading(boot_id, step), timestamp), clock.jumped)
    }

    #[test]
    fn a_forward_jump_is_corrected_until_it_is_undone_or_confirmed() {
        let clock = &mut Clock::default();
        assert_eq!(observe(clock, 1, 0, None), (0, false));
        assert_eq!(observe(clock, 1, 365 * DAY, Some(0)), (-365 * DAY, true));
        assert_eq!(observe(clock, 1, SECOND, None), (0, false));
        assert_eq!(observe(clock, 1, -DAY, None), (0, false));
        assert_eq!(observe(clock, 1, 0, None), (0, false));
        assert_eq!(observe(clock, 1, DAY, Some(DAY - SECOND)), (0, false));
        assert_eq!(observe(clock, 2, 9 * DAY, None), (0, false));
    }

    #[test]
    fn a_backlog_confirms_a_pause_as_far_as_its_timestamps_go() {
        let clock = &mut Clock::default();
        observe(clock, 1, 0, None);
        assert_eq!(observe(clock, 1, 8 * HOUR, Some(3 * HOUR)), (-5 * HOUR, true));
        assert_eq!(observe(clock, 1, 8 * HOUR, Some(HOUR)), (-5 * HOUR, true));
        assert_eq!(observe(clock, 1, 8 * HOUR, Some(DAY)), (-5 * HOUR, true));
        assert_eq!(observe(clock, 1, 8 * HOUR, Some(8 * HOUR - SECOND)), (0, false));
    }

    #[test]
    fn a_jump_awaits_a_heartbeat_only_while_one_is_due() {
        let mut clock = Clock::default();
        observe(&mut clock, 1, 0, None);
        let awaits = |step, last: Option<i64>| {
            clock.awaits_heartbeat(build_reading(1, step), last.map(|offset| START.add_micros(offset)))
        };
        assert!(awaits(DAY, Some(-SECOND)));
        assert_eq!([None, Some(-HEARTBEAT_TIMEOUT), Some(DAY)].map(|last| awaits(DAY, last)), [false; 3]);
        assert!(!awaits(SECOND, Some(-SECOND)));
    }
}
