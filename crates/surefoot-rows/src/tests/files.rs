use super::*;
use crate::results::{Format, Line, Results};
use crate::{Duplicates, MAX_ROW_BYTES};

#[test]
fn a_table_reads_alike_however_it_was_saved() {
    let plain = "title,zip\nCafé crème,01234\n\"a, \"\"b\"\"\nc\",2\n";
    let utf_16 = |unit: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    let saved: Vec<Vec<u8>> = vec![
        plain.trim_end().into(),
        plain.replace('\n', "\r\n").into(),
        plain.replace('\n', "\r").into(),
        plain.replace('é', "e\u{301}").into(),
        format!("\u{feff}{plain}").into(),
        format!("```csv\n{plain}```\n").into(),
        format!("Orders, March\n\n{plain}\n , \n,\ntitle,zip\n").into(),
        utf_16(u16::to_le_bytes, &format!("\u{feff}{plain}")),
        utf_16(u16::to_be_bytes, &format!("\u{feff}{plain}")),
        encoding_rs::WINDOWS_1252.encode(plain).0.into(),
        " ZIP ;Title;Seen by\n01234;Café crème;x\n2;\"a, \"\"b\"\"\nc\";\n".into(),
        "sep=~\ntitle~zip\nCafé crème~01234\n\"a, \"\"b\"\"\nc\"~2\n".into(),
        "title\tzip\t\nCafé crème\t=\"01234\"\t\n\"a, \"\"b\"\"\nc\"\t2\t\n".into(),
        "zip, title\n01234, \"Café crème\" \n2, \"a, \"\"b\"\"\nc\"\n".into(),
        "{\"Title\":\"Café crème\",\"zip\":\"01234\"}\r\n\n{\"zip\":2,\"Title\":\"a, \\\"b\\\"\\nc\",\"x\":1}".into(),
    ];
    assert_eq!(
        inputs(plain),
        json!([{ "title": "Café crème", "zip": "01234" }, { "title": "a, \"b\"\nc", "zip": "2" }])
    );
    let keyed =
        |bytes: &[u8]| rows(bytes, &Options::default()).into_iter().map(|row| (row.key, row.input)).collect::<Vec<_>>();
    for bytes in saved {
        assert_eq!(keyed(&bytes), keyed(plain.as_bytes()), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_legacy_encoding_is_named_or_asked_for() {
    let korean = encoding_rs::EUC_KR.encode("title\n서울특별시 강남구\n똠방각하\n").0;
    let (read, notes) = read_as("f.csv", &korean, &Options::default()).unwrap();
    assert_eq!(read[1].input["title"], "똠방각하");
    assert!(notes.contains(r#"read as cp949, in which it has "서울특별시 강남구""#), "{notes}");

    let russian = encoding_rs::WINDOWS_1251.encode("title\nПривет мир\n").0.into_owned();
    refused(&russian, &["--encoding windows-1251", "Привет мир"]);
    let told = Options { encoding: Some("CP1251".into()), ..Options::default() };
    assert_eq!(inputs_with(&russian, &told), json!([{ "title": "Привет мир" }]));
}

#[test]
fn a_file_that_mixes_encodings_is_refused() {
    let mixed = b"title\ncaf\xc3\xa9\ncaf\xe9 noir\n";
    refused(mixed, &["not UTF-8", "--encoding"]);
    let as_utf_8 = Options { encoding: Some("utf-8".into()), ..Options::default() };
    refused_with(mixed, &as_utf_8, &["row 3, column \"title\"", "not UTF-8"]);
}

#[test]
fn utf_16_without_a_mark_has_to_be_named() {
    for (label, unit) in [("utf-16le", u16::to_le_bytes as fn(u16) -> [u8; 2]), ("utf-16be", u16::to_be_bytes)] {
        let bytes: Vec<u8> = "title\nCafé\n".encode_utf16().flat_map(unit).collect();
        refused(&bytes, &["UTF-16 without a byte order mark", label]);
        let named = Options { encoding: Some(label.into()), ..Options::default() };
        assert_eq!(inputs_with(&bytes, &named), json!([{ "title": "Café" }]));
    }
}

#[test]
fn a_legacy_byte_is_found_far_into_a_file() {
    let ascii: String = (0..3000).map(|row| format!("{row:0200}\n")).collect();
    let file = encoding_rs::WINDOWS_1252.encode(&format!("title\n{ascii}Café crème")).0.into_owned();
    assert_eq!(inputs(file)[3000], json!({ "title": "Café crème" }));
}

#[test]
fn every_error_has_its_place() {
    let file =
        "Report\r\n\r\ntitle,count,Due date\r\n\"two\r\nlines\",x,\r\n\r\n,-1,2024-02-30\r\nc,-1,\r\nd,1,,extra\r\n";
    let expected = [
        r#"f.csv, row 4, column "count": "x" is not a number"#,
        r#"f.csv, row 6, column "title": it is empty"#,
        r#"f.csv, row 6, column "Due date": "2024-02-30" is not a date"#,
        r#"f.csv, row 7, column "count": count is less than the minimum of 0"#,
        "f.csv, row 8: it has 4 cells, and the header has 3",
    ];
    refused(file, &expected);
    refused(format!("title,count\n{}", "a,x\n".repeat(25)), &["row 21,", "and 5 more problems"]);
}

#[test]
fn what_would_be_misread_is_refused() {
    refused("", &["it is empty"]);
    refused("title\n", &["no row below the header"]);
    refused("name,zip\na,1\n", &["no column for title", "--column title=COLUMN"]);
    refused("title,prise\na,1\n", &["--column price=\"prise\""]);
    refused("title,TITLE\na,b\n", &["columns A and B"]);
    refused("title,zip\n\"a,1\nb,2\n", &["row 2", "do not pair up"]);
    refused("title,zip\n\"a,1\n\"b,2\nc,3\n", &["row 2", "do not pair up"]);
    refused("title,count\na,1\nb,2\nTotal,3\n", &["row 4", "--rows 2-3"]);
    refused(format!("title\n{}\n", "a".repeat(MAX_ROW_BYTES + 1)), &["row 2", "over 256 KiB"]);
    refused("{\"title\":\"a\"}\n{\"title\":\n", &["row 2", "ends before"]);
    refused("{\"title\":\"a\",\"title\":\"b\"}", &["twice"]);
    refused(b"\xd0\xcf\x11\xe0", &["damaged"]);
    assert_eq!(inputs("title\tzip\n\"Big\" deal\t5\" nail\n"), json!([{ "title": "\"Big\" deal", "zip": "5\" nail" }]));
}

#[test]
fn flags_decide() {
    let columns = vec![("title".into(), "B".into()), ("price".into(), String::new())];
    let options = Options { columns, rows: Some("2,4-".parse().unwrap()), ..Options::default() };
    assert_eq!(
        inputs_with("prise,name\n1,a\n2,b\n3,Total\n", &options),
        json!([{ "title": "a" }, { "title": "Total" }])
    );
    let options = Options { header_row: Some(2), separator: Some(b';'), ..Options::default() };
    assert_eq!(inputs_with("title;zip\ntitle\na, b\n", &options), json!([{ "title": "a, b" }]));
}

#[test]
fn keys_never_change_and_tell_rows_apart() {
    let keys = |file: &str, options: &Options| rows(file, options).into_iter().map(|row| row.key).collect::<Vec<_>>();
    // The first half of the SHA-256 of {"count":2,"title":"a"}, and of ["7"].
    let by_content = "3c85da54557c3af9b053b5f8eb76c5b6";
    let by_column = "2aaa0d08e3a122ebeb3a8ad58d25d4f9";
    assert_eq!(keys("title,count\na,2.0\n", &Options::default()), [by_content]);
    let by_id = Options { key_columns: vec!["id".into()], ..Options::default() };
    assert_eq!(keys("ID,title\n7,a\n", &by_id), [by_column]);
    refused_with("id,title\n7,a\n7,b\n,c\n", &by_id, &["row 3: it has the same key as row 2", "row 4, column \"id\""]);

    let twice = "title,count,memo\na,2,x\na,2,y\n";
    refused(twice, &["row 3: it has the same input as row 2", "--duplicates skip"]);
    let with = |duplicates| Options { duplicates: Some(duplicates), ..Options::default() };
    assert_eq!(keys(twice, &with(Duplicates::Skip)), [by_content]);
    assert_eq!(keys(twice, &with(Duplicates::Run)), [by_content, &format!("{by_content}-2")]);
}

#[test]
fn no_result_becomes_a_formula() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    let mut results = Results::create(&path, Format::of(&path).unwrap(), vec!["title".into()], Vec::new()).unwrap();
    let input = Map::from_iter([("title".into(), "=1+1".into())]);
    for result in [json!(" @SUM(A1)"), json!("a;=b\n\"-c\""), json!(-5), json!("\0+1"), json!("a=b-c")] {
        let line = Line {
            row: 2,
            status: "succeeded",
            run: Some("r1"),
            code: None,
            message: None,
            key: "",
            input: &input,
            result: &result,
        };
        results.write(&line).unwrap();
    }
    let cells = [" '@SUM(A1)", "\"a;'=b\n\"\"'-c\"\"\"", "-5", "'+1", "a=b-c"];
    let lines = cells.map(|cell| format!("2,succeeded,r1,,,'=1+1,{cell}\r\n")).concat();
    assert_eq!(
        std::fs::read_to_string(path).unwrap(),
        format!("\u{feff}row,status,run,code,message,input.title,result\r\n{lines}")
    );
}

#[test]
fn a_misspelt_name_on_one_line_is_refused() {
    let file = "{\"title\":\"a\",\"price\":1}\n{\"title\":\"b\",\"prise\":2}\n{\"titel\":\"c\"}\n";
    refused(
        file,
        &[
            r#"row 2, column "prise": this looks like a misspelling of "price""#,
            r#"--column price="price""#,
            "row 3, column \"titel\"",
        ],
    );
    let told =
        Options { columns: vec![("price".into(), "price".into())], rows: "1-2".parse().ok(), ..Options::default() };
    assert_eq!(inputs_with(file, &told), json!([{ "title": "a", "price": 1 }, { "title": "b" }]));
    let both = "{\"title\":\"a\",\"list_price\":3}\n{\"title\":\"b\",\"price\":1,\"list_price\":2}\n";
    assert_eq!(inputs(both), json!([{ "title": "a" }, { "title": "b", "price": 1 }]));
}

#[test]
fn a_long_number_in_json_keeps_its_digits() {
    let long = "12345678901234567890123";
    assert_eq!(inputs(format!("{{\"title\":{long}}}")), json!([{ "title": long }]));
    refused(format!("{{\"title\":\"a\",\"count\":{long}}}"), &["too many digits"]);
}

#[test]
fn a_name_from_the_file_cannot_move_the_cursor() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "a\u{1b}b,a\u{1b}b\n1,2\n").unwrap();
    let open =
        InputContract { schema: &json!({}), shared: &Map::new(), validate: &|_| Vec::new(), redact: &Map::clone };
    let message = check(file.path(), &Options::default(), &open).err().unwrap().to_string();
    assert!(message.contains(r"could both be a\u001bb."), "{message}");
}

#[test]
fn no_result_becomes_a_formula_where_tsv_is_cut_at_commas() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut results = Results::create(file.path(), Format::Separated('\t'), Vec::new(), Vec::new()).unwrap();
    let input = &Map::new();
    let result = &json!("a,=b");
    results.write(&Line { row: 2, status: "", run: None, code: None, message: None, key: "", input, result }).unwrap();
    assert!(std::fs::read_to_string(file).unwrap().ends_with("\ta,'=b\r\n"));
}
