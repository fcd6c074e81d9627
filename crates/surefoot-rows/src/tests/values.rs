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
