//! The `Emulation` and `Security` domains: the device, the region and the preferences that a page sees.

use serde::Serialize;

use super::command::Done;

commands! {
    /// A scale of 0 leaves the screen's own.
    #[derive(Default)]
    SetDeviceMetrics = "Emulation.setDeviceMetricsOverride" {
        width: u32,
        height: u32,
        device_scale_factor: f64,
        mobile: bool,
    } optional {
        screen_width: Option<u32>,
        screen_height: Option<u32>,
        screen_orientation: Option<Orientation>,
        scrollbar_type: Option<Scrollbars>,
    } -> Done;
    ClearDeviceMetrics = "Emulation.clearDeviceMetricsOverride" {} -> Done;
    /// An empty value clears the type or the feature.
    SetMedia = "Emulation.setEmulatedMedia" { media: String, features: Vec<MediaFeature> } -> Done;
    SetFocus = "Emulation.setFocusEmulationEnabled" { enabled: bool } -> Done;
    SetTouch = "Emulation.setTouchEmulationEnabled" { enabled: bool } -> Done;
    SetLocale = "Emulation.setLocaleOverride" { locale: String } -> Done;
    SetTimezone = "Emulation.setTimezoneOverride" { timezone_id: String } -> Done;
    SetGeolocation = "Emulation.setGeolocationOverride" { latitude: f64, longitude: f64, accuracy: f64 } -> Done;
    SetIgnoreCertificateErrors = "Security.setIgnoreCertificateErrors" { ignore: bool } -> Done;
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Scrollbars {
    /// They take no room, as on a phone.
    Overlay,
}

#[derive(Debug, Clone, Serialize)]
pub struct MediaFeature {
    pub name: &'static str,
    pub value: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Orientation {
    r#type: &'static str,
    angle: u16,
}

impl Orientation {
    pub const LANDSCAPE: Self = Self { r#type: "landscapePrimary", angle: 90 };
    pub const PORTRAIT: Self = Self { r#type: "portraitPrimary", angle: 0 };
}
