use super::*;
use crate::{DateOrder, Decimal};

fn table(column: &str, cells: &[&str]) -> String {
    let lines = cells.iter().enumerate().map(|(index, cell)| format!("{index}\t{cell}\n"));
    format!("title\t{column}\n{}", lines.collect::<String>())
}

#[track_caller]
fn values(column: &str, cells: &[&str], options: &Options) -> Value {
    rows(table(column, cells), options).iter().map(|row| row.input.get(column).cloned().unwrap_or_default()).collect()
}

#[test]
fn cells_become_what_the_schema_says() {
    let cases: &[(&str, &[&str], Value)] = &[
        (
            "price",
            &["1,234.5", "1,234", "(2.50)", "１２", "1e3", ".5", ""],
            json!([1234.5, 1234, -2.5, 12, 1000, 0.5, null]),
        ),
        ("price", &["1.234,5", "1.234", "−0,125", "1\u{202f}234"], json!([1234.5, 1234, -0.125, 1234])),
        ("price", &["1'234.5", "12,34,567", "17.75-"], json!([1234.5, 1234567, -17.75])),
        ("count", &["007", "1,200", "9007199254740993"], json!([7, 1200, 9007199254740993_u64])),
        ("zip", &["007", "1,50", "01/02/2024", "=1+1"], json!(["007", "1,50", "01/02/2024", "=1+1"])),
        ("urgent", &["TRUE", "no", "1", "Falsch"], json!([true, false, true, false])),
        ("size", &["small", "LARGE"], json!(["Small", "Large"])),
        ("tags", &["[1, 2]"], json!([[1, 2]])),
        ("due_date", &["1/2/2024", "31.01.2024"], json!(["2024-02-01", "2024-01-31"])),
        ("due_date", &["1/2/2024", "1/31/2024 0:00"], json!(["2024-01-02", "2024-01-31"])),
        (
            "due_date",
            &["2024. 3. 5.", "2024년 3월 5일", "20240305", "5-Mar-2024", "March 5th, 2024"],
            json!(vec!["2024-03-05"; 5]),
        ),
        (
            "at",
            &["2024-03-05 2:30 PM", "2024. 3. 5. 오후 2:30:00", "2024-03-05T14:30"],
            json!(vec!["2024-03-05T14:30:00"; 3]),
        ),
        (
            "at",
            &["2024-03-05T00:30:00.5+0900", "2024-03-05 12:30 am Z"],
            json!(["2024-03-05T00:30:00.5+09:00", "2024-03-05T00:30:00Z"]),
        ),
    ];
    for (column, cells, expected) in cases {
        assert_eq!(&values(column, cells, &Options::default()), expected);
    }
}

#[test]
fn an_ambiguous_value_names_the_flag_that_decides_it() {
    refused(table("price", &["1,234"]), &["is 1234 with --decimal point, and 1.234 with --decimal comma"]);
    refused(table("price", &["1,234", "1,5", "1.5"]), &["row 2", "--decimal"]);
    refused(table("count", &["1.000"]), &["--decimal"]);
    refused(
        table("due_date", &["01/02/2024"]),
        &["2024-02-01 with --date-order dmy", "2024-01-02 with --date-order mdy"],
    );
    let told = Options { decimal: Some(Decimal::Comma), date_order: Some(DateOrder::MonthFirst), ..Options::default() };
    assert_eq!(values("price", &["1,234"], &told), json!([1.234]));
    assert_eq!(values("due_date", &["01/02/2024"], &told), json!(["2024-01-02"]));
    refused_with(table("price", &["1.5"]), &told, &["is not a number"]);
}

#[test]
fn an_empty_cell_never_becomes_true() {
    refused(table("paid", &["yes", ""]), &["row 3", "would take for true"]);
    let lines = "{\"title\":\"a\",\"paid\":false}\n{\"title\":\"b\"}";
    assert_eq!(inputs_with(lines, &Options::default()), json!([{ "title": "a", "paid": false }, { "title": "b" }]));
}

#[test]
fn a_damaged_value_is_never_sent() {
    for (column, cell, words) in [
        ("price", "12 kg", "is not a number"),
        ("price", "NaN", "is not a number"),
        ("price", "n/a", "leave the cell empty"),
        ("price", "-1-", "is not a number"),
        ("at", "2024-01-02 09:00+99:00", "is not a date"),
        ("price", "1e999", "is not a number"),
        ("price", "1,23,4", "is not a number"),
        ("count", "1.5", "count must be"),
        ("zip", "#N/A", "spreadsheet's error"),
        ("zip", "8.80123E+12", "cut short"),
        ("zip", "a\u{1b}[0m", "control character"),
        ("due_date", "45352", "count of days"),
        ("due_date", "1/2/24", "four digits"),
        ("due_date", "2024-01-02 09:00", "time of day"),
        ("urgent", "maybe", "neither true nor false"),
        ("size", "medium", "size must be"),
        ("tags", "a, b", "as JSON"),
    ] {
        refused(table(column, &[cell]), &[&format!("row 2, column \"{column}\""), words]);
    }
}

#[test]
fn local_spellings_are_read() {
    let cases: &[(&str, &str, Value)] = &[
        (
            "due_date",
            "5. März 2024|5 mars 2024|5 de marzo de 2024|5 mrt 2024|5 marca 2024 r.|5. maaliskuuta 2024|5 марта 2024 г.|\
             2024. március 5.|Dienstag, 5. Mrz. 2024|mar. 5 mars 2024|Tue, Mar 5, 2024|2024年3月5日|２０２４年３月５日（火）|\
             2024年3月5日星期二|二〇二四年三月五日|2024년 3월 5일 화요일|令和6年3月5日|R6.3.5|民國113年3月5日",
            json!("2024-03-05"),
        ),
        ("due_date", "1er mai 2019|令和元年5月1日|平成31年5月1日|1º maggio 2019", json!("2019-05-01")),
        ("due_date", "31 déc. 2024|31 dic 2024|31. prosince 2024|2024年十二月三十一日", json!("2024-12-31")),
        (
            "at",
            "25.3.2024 14.05 Uhr|25. März 2024 um 14:05|le 25 mars 2024 à 14h05|2024年3月25日 14時5分|2024年3月25日午後2時05分|\
             2024/3/25 下午2:05|2024년 3월 25일 오후 2시 5분|25/3/2024, 2:05 p. m.|25th March 2024 at 2:05 PM",
            json!("2024-03-25T14:05:00"),
        ),
        (
            "price",
            "1.234,50 €|€1,234.50|EUR 1 234,50|CHF 1’234.50|Fr. 1'234.50|1 234,50 zł|kr. 1.234,50|$1,234.5|1,234.5元|0.12345万",
            json!(1234.5),
        ),
        ("price", "12.000,- €|12'000.–|¥12,000|１２，０００円|₩12,000|1万2000円|1.2万|1만 2천원", json!(12000)),
        ("price", "-$12.50|$-12.50|($12.50)|-12,50 €|▲12.5|12,50- EUR", json!(-12.5)),
        ("urgent", "ja|Oui|SÍ|sim|tak|да|はい|是|예|WAHR|VRAI|VERDADERO|○|✔️", json!(true)),
        ("urgent", "nein|Non|não|nee|нет|いいえ|否|아니요|FALSCH|FAUX|ONWAAR|×", json!(false)),
    ];
    for (column, cells, expected) in cases {
        for cell in cells.split('|') {
            assert_eq!(&values(column, &[cell], &Options::default())[0], expected, "{cell}");
        }
    }
}

#[test]
fn a_local_spelling_that_is_in_doubt_names_its_cause() {
    for (column, cells, words) in [
        ("price", &["5 €", "EUR 6", "$7"][..], r#""$7" is in another currency than "5 €""#),
        ("price", &["1.234 €"], "--decimal"),
        ("price", &["1万5"], "is not a number"),
        ("price", &["5 € 6"], "is not a number"),
        ("price", &["12%"], "is not a number"),
        ("urgent", &["x"], "yes in some countries"),
        ("due_date", &["6/3/5"], "century or era"),
        ("due_date", &["令和1年4月30日"], "is not a date"),
        ("due_date", &["5 jui 2024"], "is not a date"),
    ] {
        refused(table(column, cells), &[words]);
    }
}
