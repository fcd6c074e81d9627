//! The XML parts of a workbook that is an archive.

use std::fs::File;
use std::io::BufReader;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::try_read;
use crate::{Error, quote};

pub fn has_part(file: &File, name: &str) -> Result<bool, Error> {
    Ok(try_read(|| ZipArchive::new(BufReader::new(file)))?.index_for_name(name).is_some())
}

/// Goes through a part as a stream. An empty element starts and ends as any other does.
pub fn visit(file: &File, name: &str, mut visitor: impl FnMut(&Event<'_>)) -> Result<(), Error> {
    let mut archive = try_read(|| ZipArchive::new(BufReader::new(file)))?;
    // Some programs spell a part's name in one way and refer to it in another.
    let is_named = |own: &[u8]| String::from_utf8_lossy(own).replace('\\', "/").eq_ignore_ascii_case(name);
    let index = (0..archive.len()).find(|index| archive.by_index(*index).is_ok_and(|part| is_named(part.name_raw())));
    let index = try_read(|| index.ok_or_else(|| format!("it has no part {}", quote(name))))?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(try_read(|| archive.by_index(index))?));
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().check_end_names = false;
    let mut buffer = Vec::new();
    loop {
        match try_read(|| reader.read_event_into(&mut buffer).map(Event::into_owned))? {
            Event::Eof => return Ok(()),
            event => visitor(&event),
        }
        buffer.clear();
    }
}

/// The element that starts here, if it has this name in whatever namespace.
pub fn start<'a>(event: &'a Event<'a>, name: &str) -> Option<&'a BytesStart<'a>> {
    match event {
        Event::Start(element) if element.local_name().as_ref() == name => Some(element),
        _ => None,
    }
}

pub fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    let attribute = element.attributes().flatten().find(|attribute| attribute.key.local_name().as_ref() == name)?;
    Some(attribute.normalized_value(XmlVersion::default()).ok()?.into_owned())
}
