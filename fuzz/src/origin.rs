//! An origin's pattern is printed as it is read, and one that covers another matches all that the other does.

use surefoot_core::origin::Pattern;

use crate::{assert_one_line, texts};

pub fn check(bytes: &[u8]) {
    let [wide, narrow, address] = texts(bytes);
    let parse = |text: &str| Pattern::parse(text).inspect_err(|error| assert_one_line(error)).ok();
    let (Some(wide), Some(narrow)) = (parse(&wide), parse(&narrow)) else { return };
    assert_eq!(Pattern::parse(&wide.to_string()).as_ref(), Ok(&wide));
    assert!(!wide.covers(&narrow) || !narrow.matches(&address) || wide.matches(&address));
}
