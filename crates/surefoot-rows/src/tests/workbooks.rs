use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use super::*;

/// Styles 1 to 4: a date, a postcode, a date with a time, and a percentage.
const STYLES: &str = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellXfs>
    <xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="22"/><xf numFmtId="9"/></cellXfs></styleSheet>"#;

/// Each sheet is its name and what its `worksheet` element holds.
pub fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let relation = |id: &str, what: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{kind}/{what}" Target="{target}"/>"#)
    };
    let mut listed = String::new();
    let mut related = String::new();
    let mut parts = Vec::new();
    for (index, (name, body)) in sheets.iter().enumerate() {
        listed += &format!(r#"<sheet name="{name}" sheetId="{index}" r:id="s{index}"/>"#);
        related += &relation(&format!("s{index}"), "worksheet", &format!("worksheets/{index}.xml"));
        parts.push((format!("xl/worksheets/{index}.xml"), format!("<worksheet>{body}</worksheet>")));
    }
    let root = relation("w", "officeDocument", "xl/workbook.xml");
    parts.extend([
        ("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")),
        ("xl/workbook.xml".into(), format!(r#"<workbook xmlns:r="{kind}"><sheets>{listed}</sheets></workbook>"#)),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{related}</Relationships>")),
        ("xl/styles.xml".into(), STYLES.into()),
    ]);
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive
            .start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))
            .unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A cell is text, or its own markup.
pub fn sheet(rows: &[&[&str]]) -> String {
    let cell = |cell: &&str| match cell.starts_with('<') {
        true => cell.to_string(),
        false => format!(r#"<c t="inlineStr"><is><t>{cell}</t></is></c>"#),
    };
    let rows = rows.iter().map(|cells| format!("<row>{}</row>", cells.iter().map(cell).collect::<String>()));
    format!("<sheetData>{}</sheetData>", rows.collect::<String>())
}

pub fn orders() -> String {
    let number = |style: u8, value: &str| format!(r#"<c s="{style}"><v>{value}</v></c>"#);
    let merged = r#"<mergeCells><mergeCell ref="A4:A5"/></mergeCells>"#;
    sheet(&[
        &["Orders"],
        &[],
        &["Title", "ZIP", "Price", "Due date", "At", "Urgent"],
        &[
            "a",
            &number(2, "1234"),
            &number(0, "0.30000000000000004"),
            &number(1, "45352"),
            &number(3, "45352.604166666664"),
        ],
        &["<c/>", &number(4, "0.15"), "<c><f>1+1</f><v>2</v></c>", "2 Mar 2024", "<c/>", r#"<c t="b"><v>1</v></c>"#],
    ]) + merged
}

#[test]
fn cells_are_read_as_the_sheet_shows_them() {
    let file = workbook(&[("Notes", &sheet(&[&["Read me"]])), ("Orders", &orders())]);
    let expected = json!([
        { "title": "a", "zip": "01234", "price": 0.3, "due_date": "2024-03-01", "at": "2024-03-01T14:30:00" },
        { "title": "a", "zip": "15%", "price": 2, "due_date": "2024-03-02", "urgent": true },
    ]);
    assert_eq!(inputs(file), expected);
}

#[test]
fn two_sheets_that_fit_take_a_choice() {
    let file = workbook(&[("March", &sheet(&[&["title"], &["a"]])), ("April", &sheet(&[&["title"], &["b"]]))]);
    refused(&file, &[r#""March", "April""#, "--sheet"]);
    let named = |name: &str| Options { sheet: Some(name.into()), ..Options::default() };
    assert_eq!(inputs_with(&file, &named("april")), json!([{ "title": "b" }]));
    refused_with(&file, &named("May"), &[r#"no sheet "May""#]);
}

#[test]
fn a_cell_with_no_true_value_is_refused() {
    let cells = [r#"<c t="e"><v>#REF!</v></c>"#, "<c><f>A1</f></c>", "<c><v>4111111111111110</v></c>"];
    let file = workbook(&[("S", &sheet(&[&["title"], &cells[..1], &cells[1..2], &cells[2..]]))]);
    refused(
        &file,
        &[r#"f.csv, sheet "S", row 2, column "title": it has the error #REF!"#, "never computed", "15 digits"],
    );
    refused(&file[..file.len() / 2], &["damaged"]);
}

#[test]
fn no_two_rows_get_one_number() {
    let row =
        |number: u8, text: &str| format!(r#"<row r="{number}"><c t="inlineStr"><is><t>{text}</t></is></c></row>"#);
    let rows = [row(1, "title"), row(2, "a"), row(3, "b"), row(2, "c")].concat();
    refused(workbook(&[("S", &format!("<sheetData>{rows}</sheetData>"))]), &["row 2", "after a later row"]);
}

#[test]
fn a_merged_cell_counts_towards_the_size_of_each_row() {
    let large = "x".repeat(crate::MAX_ROW_BYTES / 2 + 1);
    let cells = sheet(&[&["title", "zip"], &[&large], &["<c/>", &large]]);
    refused(
        workbook(&[("S", &(cells + r#"<mergeCells><mergeCell ref="A2:A3"/></mergeCells>"#))]),
        &["row 3", "over 256 KiB"],
    );
}
