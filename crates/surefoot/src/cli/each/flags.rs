//! The flags that go with `run --each`.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, value_parser};
use surefoot_rows::results::Format;
use surefoot_rows::{DateOrder, Decimal, Duplicates, HiddenRows, Options, Selection};

use super::schedule::Pace;
use crate::cli::grammar::switch;

pub const MAX_LOCAL_PARALLEL: usize = 16;
/// A batch carries the rows that are under way in one of Temporal's payloads.
pub const MAX_FLEET_PARALLEL: u16 = 1000;
const DEFAULT_MAX_FAILURES: u32 = 5;
const LONGEST_INTERVAL: Duration = Duration::from_secs(24 * 60 * 60);

pub fn arguments() -> Vec<Arg> {
    let flag = |name: &'static str, value: &'static str, help: &'static str| {
        Arg::new(name).long(name).value_name(value).help(help).help_heading("Rows")
    };
    let each = flag("each", "FILE", "Run once for each row of a workbook, CSV, TSV or JSON Lines file; - reads stdin");
    let others = [
        switch("check", "Print each row's input, and run nothing").help_heading("Rows"),
        super::for_console::argument(),
        flag("key-column", "COLUMN", "A column that identifies a row; may be repeated. Default: the row's whole input")
            .action(ArgAction::Append),
        flag("duplicates", "WHAT", "What to do with a row that is identical to an earlier one")
            .value_parser(either([("skip", Duplicates::Skip), ("run", Duplicates::Run)])),
        flag("same-rows", "RANGES", "Of the rows that the check asks about, these were sent already")
            .action(ArgAction::Append)
            .value_parser(|text: &str| text.parse::<Selection>()),
        flag("new-rows", "RANGES", "Of the rows that the check asks about, these are new and are to be sent")
            .action(ArgAction::Append)
            .value_parser(|text: &str| text.parse::<Selection>()),
        flag("parallel", "N", "How many rows run at once, each in its own tab. Default: 1, or a fleet's slots")
            .value_parser(value_parser!(u16).range(1..=i64::from(MAX_FLEET_PARALLEL))),
        flag("rate", "N/UNIT", "Start at most so many rows, evenly spaced: 2/s, 30/min or 500/h")
            .value_parser(interval),
        flag("max-failures", "N", "Stop when so many rows in a row have failed; 0 is never. Default: 5")
            .value_parser(value_parser!(u32)),
        flag("results", "FILE", "The results file: .csv, .tsv or .jsonl. Default: a .csv in the output folder")
            .value_parser(results_file),
        flag("rows", "RANGES", "Only these rows, numbered as in a spreadsheet, such as 2-40,45,50-")
            .value_parser(|text: &str| text.parse::<Selection>()),
        flag("hidden-rows", "WHAT", "What to do with the rows that a sheet hides or filters out")
            .value_parser(either([("skip", HiddenRows::Skip), ("run", HiddenRows::Run)])),
        flag("column", "FIELD=COLUMN", "Take a field from the column with this name or letter; may be repeated")
            .action(ArgAction::Append)
            .value_parser(field_and_column),
        flag("sheet", "NAME", "The workbook's sheet. Default: the one that has the columns"),
        flag("header-row", "N", "The row that names the columns").value_parser(value_parser!(u64).range(1..)),
        flag("encoding", "NAME", "The file's encoding, such as cp949 or windows-1252"),
        flag("separator", "CHARACTER", "What stands between cells, or tab").value_parser(separator),
        flag("decimal", "MARK", "Whether 1,234 is over a thousand (point) or a little over one (comma)")
            .value_parser(either([("point", Decimal::Point), ("comma", Decimal::Comma)])),
        flag("date-order", "ORDER", "Whether 01/02/2024 is in February (dmy) or in January (mdy)")
            .value_parser(either([("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)])),
    ];
    std::iter::once(each.value_parser(value_parser!(PathBuf)).conflicts_with("wait"))
        .chain(others.map(|flag| flag.requires("each")))
        .collect()
}

pub fn options(matches: &ArgMatches) -> Options {
    Options {
        sheet: matches.get_one("sheet").cloned(),
        encoding: matches.get_one("encoding").cloned(),
        separator: matches.get_one("separator").copied(),
        header_row: matches.get_one("header-row").copied(),
        rows: matches.get_one("rows").cloned(),
        hidden_rows: matches.get_one("hidden-rows").copied(),
        decimal: matches.get_one("decimal").copied(),
        date_order: matches.get_one("date-order").copied(),
        columns: matches.get_many("column").into_iter().flatten().cloned().collect(),
        key_columns: matches.get_many("key-column").into_iter().flatten().cloned().collect(),
        duplicates: matches.get_one("duplicates").copied(),
    }
}

pub fn pace(matches: &ArgMatches, usual_parallel: usize) -> Pace {
    Pace {
        parallel: matches.get_one::<u16>("parallel").map_or(usual_parallel, |tabs| usize::from(*tabs)),
        interval: matches.get_one("rate").copied().unwrap_or_default(),
        max_failures: matches.get_one("max-failures").copied().unwrap_or(DEFAULT_MAX_FAILURES),
    }
}

fn either<T: Copy + Send + Sync + 'static>(choices: [(&'static str, T); 2]) -> impl TypedValueParser<Value = T> {
    let [(first_name, first), (second_name, second)] = choices;
    PossibleValuesParser::new([first_name, second_name])
        .map(move |name| if name == first_name { first } else { second })
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    let read = || {
        let (count, unit) = text.split_once('/')?;
        let seconds = match unit.trim() {
            "s" | "sec" | "second" => 1.0,
            "m" | "min" | "minute" => 60.0,
            "h" | "hour" => 3600.0,
            _ => return None,
        };
        Duration::try_from_secs_f64(seconds / count.trim().parse::<f64>().ok()?).ok()
    };
    read().filter(|interval| *interval <= LONGEST_INTERVAL).ok_or("give a rate such as 2/s, 30/min or 500/h")
}

fn results_file(text: &str) -> Result<(PathBuf, Format), &'static str> {
    let path = PathBuf::from(text);
    Format::of(&path).map(|format| (path, format)).ok_or("its name must end in .csv, .tsv or .jsonl")
}

fn field_and_column(text: &str) -> Result<(String, String), &'static str> {
    let (field, column) = text.split_once('=').ok_or("write it as title='Subject line'")?;
    Ok((field.trim().to_owned(), column.trim().to_owned()))
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [mark] if !b"\"\r\n".contains(mark) => Ok(*mark),
        _ => Err("give one ASCII character that is no quote, or tab"),
    }
}
