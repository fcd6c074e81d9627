//! Any file gives rows or a message that is safe to print, and a table that was written reads back.

use std::io::{Cursor, Write};

use serde_json::{Map, Value, json};
use surefoot_rows::results::{Format, Line, Results};
use surefoot_rows::{Duplicates, InputContract, Options, Row};
use tempfile::NamedTempFile;

use crate::{assert_one_line, in_markup, texts};

pub fn check_file(bytes: &[u8]) {
    let typed = json!({ "required": ["title"], "properties": {
        "title": { "type": "string" }, "price": { "type": "number" }, "count": { "type": "integer" },
        "day": { "format": "date" }, "at": { "format": "date-time" }, "urgent": { "type": "boolean" },
        "tags": { "type": "array" },
    } });
    for schema in [typed, json!({})] {
        for row in read(bytes, &schema).unwrap_or_default() {
            assert!(row.number > 0 && !row.input.is_empty(), "{row:?}");
        }
    }
}

/// The input is a sheet's markup, since the archive's checksums would stop nearly every change to a whole file.
pub fn check_sheet(bytes: &[u8]) {
    check_file(&workbook(bytes));
}

/// The input is a table's markup, as in [`check_sheet`].
pub fn check_ods(bytes: &[u8]) {
    let start = r#"<office:document-content><office:body><office:spreadsheet><table:table table:name="S">"#;
    let end = "</table:table></office:spreadsheet></office:body></office:document-content>";
    check_file(&archive([
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet".into()),
        ("META-INF/manifest.xml", "<manifest:manifest/>".into()),
        ("content.xml", [start.as_bytes(), bytes, end.as_bytes()].concat()),
    ]));
}

pub fn check_round_trip(bytes: &[u8]) {
    let cells: [String; 4] = texts(bytes);
    no_formula_is_written(&cells[0]);
    // Each of these is read as something else on purpose. Beyond U+02FF, accents are joined to their letters.
    let is_plain = |cell: &String| {
        let letters = cell.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
        !cell.is_empty()
            && cell.trim() == cell
            && cell.chars().all(|c| c < '\u{300}' && (!c.is_control() || "\n\t".contains(c)))
            && !["title", "total", "sum", "gesamt", "zip"].iter().any(|word| letters.contains(word))
            && !["=\"", "#", "```"].iter().any(|start| cell.starts_with(start))
            && !cell.contains("E+")
    };
    if !cells.iter().all(is_plain) {
        return;
    }
    let [a, b, c, d] = cells.each_ref().map(String::as_str);
    let table = [["title", "zip"], [a, b], [c, d]];
    let wanted = [json!({ "title": a, "zip": b }), json!({ "title": c, "zip": d })];
    let separated = |separator: &str, end: &str| {
        let cell = |cell: &str| match cell.contains(['"', '\n']) || cell.contains(separator) {
            true => format!("\"{}\"", cell.replace('"', "\"\"")),
            false => cell.to_owned(),
        };
        table.map(|row| row.map(cell).join(separator)).join(end)
    };
    let cell =
        |text: &str| format!(r#"<c t="inlineStr"><is><t>{}</t></is></c>"#, in_markup(text).replace("_x", "_x005F_x"));
    let sheet = table.map(|row| format!("<row>{}</row>", row.map(cell).concat())).concat();
    let schema = json!({ "properties": { "title": { "type": "string" }, "zip": { "type": "string" } } });
    for file in [
        separated(",", "\r\n").into_bytes(),
        separated(";", "\r").into_bytes(),
        format!("\u{feff}{}", separated("\t", "\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("{}\n{}\n", wanted[0], wanted[1]).into_bytes(),
        workbook(format!("<sheetData>{sheet}</sheetData>").as_bytes()),
    ] {
        let inputs = read(&file, &schema).map(|rows| rows.into_iter().map(|row| Value::Object(row.input)).collect());
        assert_eq!(inputs, Ok::<Vec<Value>, _>(wanted.to_vec()), "{:?}", String::from_utf8_lossy(&file));
    }
}

fn no_formula_is_written(result: &str) {
    // A spreadsheet may cut at another separator, and then takes no notice of quotes.
    for (separator, cuts) in [(',', ";\t\r\n"), ('\t', ",;\t\r\n")] {
        let file = NamedTempFile::new().unwrap();
        let mut results = Results::create(file.path(), Format::Separated(separator), Vec::new(), Vec::new()).unwrap();
        let (input, result) = (&Map::new(), &Value::from(result));
        results
            .write(&Line { row: 2, status: "", run: None, code: None, message: None, key: "", input, result })
            .unwrap();
        let written = std::fs::read_to_string(file.path()).unwrap();
        for cell in written.replacen("2,,,,,", "", 1).split(|c| cuts.contains(c)) {
            assert!(!cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']), "{written:?}");
        }
    }
}

fn read(bytes: &[u8], schema: &Value) -> Result<Vec<Row>, String> {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let options = Options { duplicates: Some(Duplicates::Run), ..Options::default() };
    let contract = InputContract { schema, shared: &Map::new(), validate: &|_| Vec::new(), redact: &Map::clone };
    let rows = surefoot_rows::check(file.path(), &options, &contract).map_err(|invalid| {
        invalid.errors.iter().for_each(|error| assert_one_line(&error.message));
        invalid.to_string()
    })?;
    rows.notes.iter().for_each(|note| assert_one_line(note));
    let total = rows.total;
    let rows: Vec<Row> = rows.map(Result::unwrap).collect();
    assert_eq!(rows.len() as u64, total);
    assert!(rows.is_sorted_by(|one, next| one.number < next.number), "two rows have one number");
    Ok(rows)
}

/// Styles 1 to 3 are a date, a postcode and a percentage.
fn workbook(sheet: &[u8]) -> Vec<u8> {
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let relation = |what: &str, target: &str| {
        format!(r#"<Relationships><Relationship Id="r" Type="{kind}/{what}" Target="{target}"/></Relationships>"#)
    };
    let listed =
        format!(r#"<workbook xmlns:r="{kind}"><sheets><sheet name="S" sheetId="1" r:id="r"/></sheets></workbook>"#);
    let styles = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellXfs>
        <xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="164"/><xf numFmtId="9"/></cellXfs></styleSheet>"#;
    archive([
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml").into_bytes()),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/1.xml").into_bytes()),
        ("xl/workbook.xml", listed.into_bytes()),
        ("xl/styles.xml", styles.into()),
        ("xl/sharedStrings.xml", "<sst><si><t>title</t></si><si><t>price</t></si><si><t>at</t></si></sst>".into()),
        ("xl/worksheets/1.xml", ["<worksheet>".as_bytes(), sheet, b"</worksheet>"].concat()),
    ])
}

fn archive<const N: usize>(files: [(&str, Vec<u8>); N]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, stored).unwrap();
        archive.write_all(&content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
