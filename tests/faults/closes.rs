//! Closes periods while writers post, and checks that nothing changes them afterwards.

use wallet_tests::session::Session;

pub struct ClosedPeriod {
    until: String,
    trial_balance: Vec<String>,
}

/// Omits accounts with no entry in the period, which a late event can open.
fn query_trial_balance(session: &mut Session, until: &str) -> Vec<String> {
    session.query_rows(&format!(
        "SELECT account_id, debit, credit, closing FROM wallet.trial_balance('2000-01-01', '{until}', 'booked')
         WHERE debit + credit > 0 ORDER BY 1"
    ))
}

impl ClosedPeriod {
    /// Closes all time up to now. It reads the trial balance before the posting lock is released.
    pub fn close(session: &mut Session) -> Self {
        session.execute("BEGIN");
        let until = session.query_scalar("SELECT until FROM wallet.close_period(clock_timestamp(), true)");
        let trial_balance = query_trial_balance(session, &until);
        session.execute("COMMIT");
        assert!(!trial_balance.is_empty(), "the period until {until} has no entry");
        Self { until, trial_balance }
    }

    pub fn assert_unchanged(&self, session: &mut Session) {
        let until = &self.until;
        assert_eq!(session.count_rows(&format!("wallet.closed_periods WHERE until = '{until}'")), 1);
        assert!(query_trial_balance(session, until) == self.trial_balance, "the period until {until} has changed");
    }
}
