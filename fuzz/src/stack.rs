//! Any stack gives a bounded list of places, and a frame as V8 writes it is read back.

// By path, as in cdp.rs.
#[expect(dead_code, reason = "only the reading of stacks is fuzzed")]
#[path = "../../crates/surefoot-browser/src/model/place.rs"]
mod place;

use url::Url;

use self::place::{MAX_FRAMES, Place};
use crate::texts;

const PAGE: &str = "http://localhost:3000/";

pub fn check(bytes: &[u8]) {
    let [stack, path] = texts(bytes);
    let places = Place::all_in(&stack);
    assert!(places.len() <= MAX_FRAMES);
    for place in places {
        _ = (place.short_file(PAGE), place.is_library(), place.is_of_site(PAGE));
    }
    let Ok(url) = Url::parse(&format!("{PAGE}{path}")) else { return };
    for frame in [format!("{url}:3:14"), format!("async Cart.save ({url}:3:14)")] {
        assert_eq!(Place::all_in(&format!("Error\n    at {frame}")), [Place::from_zero_based(url.as_str(), 2, 13)]);
    }
}
