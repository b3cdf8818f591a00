//! Work counters of a frame.

/// Named counters, in insertion order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counters(Vec<(&'static str, u64)>);

impl Counters {
    /// Adds `count` to the counter `name`, creating it if necessary.
    pub fn add(&mut self, name: &'static str, count: u64) {
        match self.0.iter_mut().find(|(key, _)| *key == name) {
            Some((_, total)) => *total += count,
            None => self.0.push((name, count)),
        }
    }

    /// Returns the counter `name`, if it exists.
    pub fn get(&self, name: &str) -> Option<u64> {
        self.iter().find(|&(key, _)| key == name).map(|(_, count)| count)
    }

    /// Iterates over names and counts.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, u64)> + '_ {
        self.0.iter().copied()
    }
}
