//! What a person has to approve, and how they are asked.

mod question;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::question::{Guard, Question, fields_for_history, fields_of_body, fields_of_value, shown_fields};
use crate::encode::clip;
use crate::origin::Pattern;

/// Each level asks about all that the one before it does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    #[default]
    Off,
    /// What is marked so: a page tool with `consequentialHint`, and a program's step with `commit: true`.
    Consequential,
    Writes,
}

/// A person's answer to a question.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Deny,
    Once,
    /// Its operation needs no approval from now on.
    Always,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    /// For the origins that no rule names.
    usual: Level,
    rules: Vec<(Pattern, Level)>,
}

impl Decision {
    pub fn once_if(is_granted: bool) -> Self {
        if is_granted { Self::Once } else { Self::Deny }
    }
}

impl Policy {
    /// Takes `LEVEL` or `ORIGIN=LEVEL`. The error completes "NAME ...".
    pub fn add(&mut self, given: &str) -> Result<(), String> {
        let (origin, level) = given.rsplit_once('=').map_or((None, given), |(origin, level)| (Some(origin), level));
        let level = serde_json::from_value(level.trim().to_lowercase().into()).map_err(|_| {
            let given = clip(given.trim(), 100);
            format!("must be writes, consequential or off, or one of them for an origin, as in https://example.com=writes; not {given:?}")
        })?;
        match origin {
            Some(origin) => self.rules.push((Pattern::parse(origin)?, level)),
            None => self.usual = level,
        }
        Ok(())
    }

    /// The strictest level among the addresses that an action involves. Those with no origin have no say.
    pub fn level<'a>(&self, addresses: impl IntoIterator<Item = &'a str>) -> Level {
        let of = |address: &str| {
            let rules = self.rules.iter().filter(|(pattern, _)| pattern.matches(address));
            rules.map(|(_, level)| *level).max().unwrap_or(self.usual)
        };
        addresses.into_iter().filter(|address| address.starts_with("http")).map(of).max().unwrap_or(self.usual)
    }

    /// The most that it asks for anywhere.
    pub fn strictest(&self) -> Level {
        self.rules.iter().map(|(_, level)| *level).fold(self.usual, Level::max)
    }

    /// Whether what was added to `before` asks for no less anywhere.
    pub fn only_tightens(&self, before: &Self) -> bool {
        let added = self.rules.iter().skip(before.rules.len()).map(|(_, level)| *level);
        added.chain([self.usual]).all(|level| level >= before.usual)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(given: &[&str]) -> Policy {
        let mut policy = Policy::default();
        for each in given.iter() {
            policy.add(each).unwrap();
        }
        policy
    }

    #[test]
    fn the_strictest_rule_of_any_origin_involved_counts() {
        let policy = policy(&["consequential", "*.bank.test=writes", "pay.bank.test=off", "http://localhost:*=off"]);
        for (addresses, wanted) in [
            (&["https://shop.test/a"][..], Level::Consequential),
            (&["https://pay.bank.test/"], Level::Writes),
            (&["http://localhost:3000/", "", "null"], Level::Off),
            (&["http://localhost:3000/", "https://my.bank.test/pay"], Level::Writes),
            (&["about:blank"], Level::Consequential),
        ] {
            assert_eq!(policy.level(addresses.iter().copied()), wanted, "{addresses:?}");
        }
    }

    #[test]
    fn an_exception_loosens_and_a_stricter_rule_does_not() {
        let before = policy(&["consequential", "a.test=off"]);
        let after = |more| policy(&["consequential", "a.test=off", more]);
        assert!(after("writes").only_tightens(&before) && after("b.test=writes").only_tightens(&before));
        assert!(!after("off").only_tightens(&before) && !after("b.test=off").only_tightens(&before));
    }
}
