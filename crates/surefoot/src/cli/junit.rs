//! The results of `surefoot test` as JUnit XML, which CI services read.

use std::io;
use std::path::Path;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::test::{Status, Tested};

pub fn write(path: &Path, all: &[Tested]) -> io::Result<()> {
    let counts = [
        ("name", "surefoot".to_owned()),
        ("tests", all.len().to_string()),
        ("failures", Status::Failed.count_in(all).to_string()),
        ("skipped", Status::Skipped.count_in(all).to_string()),
        ("time", format!("{:.3}", all.iter().map(|tested| tested.took.as_secs_f64()).sum::<f64>())),
    ];
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.create_element("testsuites").write_inner_content(|writer| {
        let suite = writer
            .create_element("testsuite")
            .with_attributes(counts.iter().map(|(name, value)| (*name, value.as_str())));
        suite.write_inner_content(|writer| all.iter().try_for_each(|tested| write_case(writer, tested))).map(drop)
    })?;
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    std::fs::write(path, writer.into_inner())
}

fn write_case(writer: &mut Writer<Vec<u8>>, tested: &Tested) -> io::Result<()> {
    let (name, time) = (printable(&tested.name), format!("{:.3}", tested.took.as_secs_f64()));
    let case = writer.create_element("testcase").with_attributes([
        ("name", &*name),
        ("classname", "surefoot"),
        ("time", &time),
    ]);
    let tag = match tested.status {
        Status::Passed => return case.write_empty().map(drop),
        Status::Failed => "failure",
        Status::Skipped => "skipped",
    };
    let (message, body) = (printable(&tested.reply.receipt.summary), printable(&tested.reply.body()));
    case.write_inner_content(|writer| {
        writer
            .create_element(tag)
            .with_attribute(("message", &*message))
            .write_text_content(BytesText::new(&body))
            .map(drop)
    })
    .map(drop)
}

/// XML has no way to write some characters.
fn printable(text: &str) -> String {
    text.replace(|c: char| (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}
