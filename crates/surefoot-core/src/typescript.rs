//! For the tests that write the TypeScript side of our messages from their Rust types.

use ts_rs::{Config, TS};

const REMAKE: &str = "UPDATE_MESSAGES=1 scripts/test --lib typescript && npm run format";

pub fn declaration<T: TS>() -> String {
    let text =
        format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&Config::new().with_large_int("number")));
    text.replace("/**\n *", "/**").replace("\n */", " */")
}

/// Panics unless `file` has these parts. With `UPDATE_MESSAGES` set, it writes them there first.
pub fn assert_current(file: &str, parts: &[String]) {
    let wanted = format!("// Generated from the Rust types. To remake it, run:\n//   {REMAKE}\n\n{}", parts.join("\n"));
    if std::env::var_os("UPDATE_MESSAGES").is_some() {
        _ = std::fs::write(file, &wanted);
    }
    let committed = std::fs::read_to_string(file).unwrap_or_default();
    assert!(unformatted(&committed) == unformatted(&wanted), "{file} is out of date. Run: {REMAKE}");
}

/// Without the characters that the formatter adds, moves or exchanges.
fn unformatted(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace() && !"'\",;|()".contains(*c)).collect()
}
