//! A program or a secrets file is read as it was written, or its mistakes have a place in it.

use surefoot_core::encode::Encoder;
use surefoot_core::program::{Program, playwright};
use surefoot_core::secret::dotenv;
use surefoot_core::text;

use crate::assert_one_line;

pub fn check(bytes: &[u8]) {
    if let Err(error) = dotenv::parse(bytes) {
        assert_one_line(&error);
    }
    let Ok(source) = text::decode(bytes) else { return };
    match Program::parse("p", &source, surefoot_host::catalog::all()) {
        Ok(program) => {
            assert!(!program.origins.is_empty());
            let input = ["title", "name"].map(|name| (name.to_owned(), source.to_string().into()));
            let exported = playwright::export(&program, &input.into_iter().collect());
            assert!(!exported.source.contains(['\r', '\u{2028}', '\u{2029}']), "a text ends a line of the test");
        }
        Err(mistakes) => {
            assert!(!mistakes.is_empty());
            for mistake in mistakes {
                assert!((1..=text::line_at(&source, source.len()) + 1).contains(&mistake.line), "{mistake}");
                assert_one_line(&mistake.to_string());
            }
        }
    }
    let quoted = Encoder::default().quote(&source);
    let described = format!("surefoot: 1\norigins: a.test\npython: p.py\ndescription: {quoted}");
    // YAML has characters that may not be written bare.
    if let Ok(program) = Program::parse("p", &described, surefoot_host::catalog::all()) {
        assert_eq!(program.description, source.trim());
    }
}
