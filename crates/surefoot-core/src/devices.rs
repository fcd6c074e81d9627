//! The phones and tablets that `--device` and `browser_resize` name.

use crate::context::VERSION_MARK;
use crate::settings::Settings;
use crate::suggest;

/// What `--mobile` stands for.
pub const MOBILE: &str = "Pixel 10";
const TABLE: &str = include_str!("devices.tsv");
const SIDEWAYS: &str = " landscape";

#[derive(Debug, Clone, PartialEq)]
pub struct Device {
    viewport: (u32, u32),
    screen: Option<(u32, u32)>,
    scale: f64,
    user_agent: String,
    is_mobile: bool,
}

impl Device {
    /// The error completes "NAME ...", and ends with a full stop or a question.
    pub fn named(given: &str) -> Result<Self, String> {
        let lower = given.to_lowercase();
        let (wanted, is_sideways) = lower.strip_suffix(SIDEWAYS).map_or((lower.as_str(), false), |name| (name, true));
        let row = rows().find(|row| row[0].eq_ignore_ascii_case(wanted));
        row.and_then(|row| Self::of(row, is_sideways)).ok_or_else(|| {
            let hint = suggest::hint(wanted, rows().map(|row| row[0]));
            format!("has no device {given:?}.{hint}")
        })
    }

    fn of([name, upright, sideways, screen, scale, system]: [&str; 6], is_sideways: bool) -> Option<Self> {
        let size = |text: &str| {
            let (width, height) = text.split_once('x')?;
            Some((width.parse().ok()?, height.parse().ok()?))
        };
        let is_mobile = !name.starts_with("Desktop");
        let user_agent = if name.starts_with("iP") {
            format!(
                "Mozilla/5.0 ({system}) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/27.2 Mobile/15E148 Safari/604.1"
            )
        } else {
            let form = if is_mobile && !name.contains("Tab") { "Mobile " } else { "" };
            format!(
                "Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{VERSION_MARK} {form}Safari/537.36"
            )
        };
        Some(Self {
            viewport: size(if is_sideways { sideways } else { upright })?,
            screen: size(screen).map(|(width, height)| if is_sideways { (height, width) } else { (width, height) }),
            scale: scale.parse().ok()?,
            user_agent,
            is_mobile,
        })
    }

    /// Whatever was set by name stays.
    pub fn fill_in(&self, settings: &mut Settings) {
        settings.viewport_size.get_or_insert(self.viewport);
        let context = &mut settings.context;
        context.screen = context.screen.or(self.screen);
        context.device_scale.get_or_insert(self.scale);
        context.user_agent.get_or_insert_with(|| self.user_agent.clone());
        context.is_mobile.get_or_insert(self.is_mobile);
        context.has_touch.get_or_insert(self.is_mobile);
    }
}

fn rows() -> impl Iterator<Item = [&'static str; 6]> {
    let lines = TABLE.lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split('\t').collect::<Vec<_>>().try_into().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_a_device() {
        assert_eq!(rows().count(), TABLE.lines().count() - 1);
        for [name, ..] in rows() {
            let device = Device::named(name).unwrap();
            assert_eq!(Device::named(&format!("{name}{SIDEWAYS}")).is_ok(), device.is_mobile, "{name}");
        }
    }
}
