use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use super::*;
use crate::HiddenRows;

/// Styles 1 to 4: a date, a postcode, a date with a time, and a percentage.
const STYLES: &str = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellXfs>
    <xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="22"/><xf numFmtId="9"/></cellXfs></styleSheet>"#;

/// Each sheet is its name and what its `worksheet` element holds.
pub fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    with_styles(sheets, STYLES)
}

fn with_styles(sheets: &[(&str, &str)], styles: &str) -> Vec<u8> {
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
        ("xl/styles.xml".into(), styles.into()),
    ]);
    archive(parts)
}

fn archive(parts: Vec<(String, String)>) -> Vec<u8> {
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

/// One workbook, as LibreOffice saves it in each format.
const FORMATS: [&[u8]; 3] = [
    include_bytes!("fixtures/orders.xlsx"),
    include_bytes!("fixtures/orders.xls"),
    include_bytes!("fixtures/orders.ods"),
];

#[test]
fn every_format_gives_the_same_rows() {
    let options = Options { hidden_rows: Some(HiddenRows::Skip), ..Options::default() };
    let expected = json!([
        { "title": "Müller & Söhne", "zip": "INV-01234", "price": 1234.5, "due_date": "2024-03-01", "at": "2024-03-01T14:30:00", "urgent": true },
        { "title": "Müller & Söhne", "zip": "01234", "price": 2, "due_date": "2024-03-02", "urgent": false },
        { "title": "서울", "zip": "1234.5", "price": 3, "urgent": true },
        { "title": "seven", "zip": "7号", "price": 7 },
        { "title": "rate", "zip": "15%", "price": 0.15 },
    ]);
    for file in FORMATS {
        assert_eq!(inputs_with(file, &options), expected);
        refused(&file[..file.len() / 2], &["damaged"]);
    }
}

#[test]
fn hidden_rows_run_only_when_asked() {
    for file in FORMATS {
        refused(file, &["hidden or filtered out: 6-7.", "--hidden-rows skip", "--hidden-rows run"]);
        let numbers = |options: Options| -> Vec<u64> { rows(file, &options).iter().map(|row| row.number).collect() };
        assert_eq!(
            numbers(Options { hidden_rows: Some(HiddenRows::Run), ..Options::default() }),
            [4, 5, 6, 7, 8, 9, 10]
        );
        assert_eq!(numbers(Options { rows: "4-5,9".parse().ok(), ..Options::default() }), [4, 5, 9]);
    }
    let blank = sheet(&[&["title"], &["a"], &[]]).replace("<row></row>", r#"<row hidden="1"/>"#);
    assert_eq!(inputs(workbook(&[("S", &blank)])), json!([{ "title": "a" }]));
}

#[test]
fn a_code_is_read_as_shown_and_an_amount_as_its_value() {
    for (format, value, wanted) in [
        (r#""INV-"00000"#, "1234", "INV-01234"),
        (r"\A\-0", "12", "A-12"),
        (r#""EUR-"0"#, "12", "EUR-12"),
        (r#""〒"000\-0000"#, "600042", "〒060-0042"),
        ("000 000", "123456", "123 456"),
        (r"\(000\)\ 000\-0000", "2025550143", "(202) 555-0143"),
        (r#"0000"/"00"#, "202403", "2024/03"),
        (r#"0.0" kg""#, "12.5", "12.5 kg"),
        (r#""ID "General"#, "12", "ID 12"),
        (r#"General"円""#, "12.5", "12.5"),
        (r#""INV-"@"#, "x7", "INV-x7"),
        ("0.00", "1.2345", "1.2345"),
        ("0.00E+00", "12345", "12345"),
        ("#,##0", "1234567", "1234567"),
        (r#"#,##0"원""#, "12000", "12000"),
        ("[$€-407] #,##0.00;[Red]#,##0.00", "-5", "-5"),
        (r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)"#, "-1234.5", "-1234.5"),
        (r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)"#, "0", "0"),
        (r#"_-* #,##0.00\ _€_-;\-* #,##0.00\ _€_-;_-* "-"??\ _€_-;_-@_-"#, "-7.5", "-7.5"),
        (r#"#,##0.00\ [$THB]"#, "1234.567", "1234.567"),
        (";;;", "5", "5"),
    ] {
        let styles = STYLES.replace("00000", &format.replace('"', "&quot;"));
        let kind = if value.parse::<f64>().is_ok() { "n" } else { "str" };
        let cells = sheet(&[&["title"], &[&format!(r#"<c s="2" t="{kind}"><v>{value}</v></c>"#)]]);
        assert_eq!(inputs(with_styles(&[("S", &cells)], &styles)), json!([{ "title": wanted }]), "{format}");
    }
}

fn ods(rows: &str) -> Vec<u8> {
    let header = r#"<table:table-row><table:table-cell office:value-type="string"><text:p>title</text:p></table:table-cell></table:table-row>"#;
    archive(vec![
        ("mimetype".into(), "application/vnd.oasis.opendocument.spreadsheet".into()),
        ("META-INF/manifest.xml".into(), "<manifest:manifest/>".into()),
        (
            "content.xml".into(),
            format!(r#"<office:body><table:table table:name="S">{header}{rows}</table:table></office:body>"#),
        ),
    ])
}

#[test]
fn an_ods_file_is_checked_before_it_is_held() {
    let repeated = r#"<table:table-row table:number-rows-repeated="1000000">
        <table:table-cell table:number-columns-repeated="90" office:value="1"/></table:table-row>"#;
    refused(ods(repeated), &["over 5000000 cells"]);
    let uncomputed = r#"<table:table-row><table:table-cell table:formula="of:=1+1"/></table:table-row>"#;
    refused(ods(uncomputed), &["row 2", "never computed"]);
}
