//! How long this user has taken to come back, and whether waiting for them with a warm cache pays. No I/O.

use std::collections::VecDeque;
use std::time::Duration;

/// Habits change, so older pauses are forgotten.
const MAX_PAUSES: usize = 50;
/// The chance that a user of whom nothing is known comes back within one lifetime of the cache. It is pi's estimate.
const ASSUMED_CHANCE: f64 = 0.15;
/// The assumption weighs as much as so many pauses.
const ASSUMED_PAUSES: f64 = 2.0;
/// In US dollars. On the assumption alone, a smaller gain is not worth the risk that nobody comes back.
const MIN_ASSUMED_GAIN: f64 = 0.05;
/// After so many shorter pauses, a longer one is half as likely to end: this user has probably left.
const PAUSES_TO_HALVE_CHANCE: f64 = 10.0;

/// The times from the last request of a run to the start of the next run.
#[derive(Default)]
pub(super) struct Pauses(VecDeque<Duration>);

/// The terms on which a cache entry can be kept alive.
pub(super) struct RenewalTerms {
    pub lifetime: Duration,
    /// The time from one renewal to the next.
    pub interval: Duration,
    /// There is none in a pause that is longer than this.
    pub limit: Duration,
    /// The price of one, in US dollars.
    pub cost: f64,
    /// What is saved if the user comes back to a warm cache.
    pub saving: f64,
}

impl Pauses {
    pub fn add(&mut self, pause: Duration) {
        if self.0.len() == MAX_PAUSES {
            self.0.pop_front();
        }
        self.0.push_back(pause);
    }

    /// The share of pauses between the two lengths. The pause to come counts as one that is not.
    pub fn share_between(&self, from: Duration, to: Duration) -> f64 {
        (self.longer_than(from) - self.longer_than(to)) / (self.0.len() + 1) as f64
    }

    /// Whether a renewal is expected to save more than it costs, in a pause that has lasted for `elapsed`.
    ///
    /// A renewal also keeps the choice of later ones open, so the gain is worked out from the last one backwards.
    pub fn is_renewal_worthwhile(&self, elapsed: Duration, terms: &RenewalTerms) -> bool {
        let Some(time_left) = terms.limit.checked_sub(elapsed) else {
            return false;
        };
        let later_renewals = time_left.div_duration_f64(terms.interval) as u32;
        let mut gain: f64 = 0.0;
        for renewal in (0..=later_renewals).rev() {
            // A renewal helps only a user who comes back in the time by which it puts off the expiry.
            let expiry_with = elapsed + terms.interval * renewal + terms.lifetime;
            let expiry_without = expiry_with - terms.interval;
            let chance = self.chance_of_return(expiry_without, expiry_with);
            gain = chance * terms.saving + (1.0 - chance) * gain.max(0.0) - terms.cost;
        }
        let has_come_back_this_late = self.longer_than(elapsed) > 0.0;
        let least_gain = if has_come_back_this_late { 0.0 } else { MIN_ASSUMED_GAIN };
        gain > least_gain
    }

    /// The chance that a pause which has lasted until `from` ends by `to`.
    fn chance_of_return(&self, from: Duration, to: Duration) -> f64 {
        let as_long = self.longer_than(from);
        let ended = as_long - self.longer_than(to);
        let shorter = self.0.len() as f64 - as_long;
        let assumed = ASSUMED_CHANCE / (1.0 + shorter / PAUSES_TO_HALVE_CHANCE);
        (ended + assumed * ASSUMED_PAUSES) / (as_long + ASSUMED_PAUSES)
    }

    fn longer_than(&self, length: Duration) -> f64 {
        self.0.iter().filter(|pause| **pause > length).count() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn minutes(count: f64) -> Duration {
        Duration::from_secs_f64(count * 60.0)
    }

    fn terms(cost: f64, saving: f64) -> RenewalTerms {
        RenewalTerms {
            lifetime: minutes(5.0),
            interval: minutes(4.5),
            limit: minutes(30.0),
            cost,
            saving,
        }
    }

    #[test]
    fn a_small_gain_counts_only_for_a_user_who_has_come_back_this_late() {
        let terms = terms(0.001, 0.0115);
        assert!(!Pauses::default().is_renewal_worthwhile(minutes(4.5), &terms));
        assert!(Pauses([minutes(7.0)].into()).is_renewal_worthwhile(minutes(4.5), &terms));
    }

    #[test]
    fn renewals_follow_the_prices_and_the_users_habits() {
        // The earlier pauses and the present one in minutes, and the saving as a multiple of the cost.
        let cases: [(&[f64], f64, f64, bool); 8] = [
            (&[], 4.5, 11.5, true),
            (&[], 4.5, 4.0, false),
            (&[], 31.5, 100.0, false),
            (&[1.0; 20], 4.5, 11.5, false),
            (&[90.0; 5], 4.5, 11.5, false),
            (&[17.0; 5], 4.5, 11.5, true),
            (&[17.0; 5], 4.5, 2.0, false),
            (&[7.0, 7.0, 90.0, 90.0, 90.0], 9.0, 11.5, false),
        ];
        for (earlier, elapsed, saving, expected) in cases {
            let pauses = Pauses(earlier.iter().copied().map(minutes).collect());
            let terms = terms(1.0, saving);
            let is_worthwhile = pauses.is_renewal_worthwhile(minutes(elapsed), &terms);
            assert_eq!(is_worthwhile, expected, "{earlier:?} {elapsed} {saving}");
        }
    }
}
