//! No bytes cause a panic: each file gives rows that keep the contract, or a message.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::workbooks::{orders, workbook};
use super::*;

const PIECES: &[&str] = &[
    ",",
    ";",
    "\t",
    "\"",
    "\n",
    "\r",
    " ",
    "\0",
    ".",
    ":",
    "-",
    "+",
    "/",
    "(",
    ")",
    "e",
    "E+",
    "T",
    "Z",
    "0",
    "1",
    "12",
    "2024",
    "99999999999",
    "é",
    "한",
    "오후 ",
    "PM",
    "年",
    "時",
    "万",
    "十",
    "令和",
    "€",
    "h",
    "Uhr",
    "１",
    "\u{feff}",
    "{",
    "}",
    "[",
    "=\"",
    "sep=",
    "<row r=\"",
    "<c r=\"",
    "\">",
    "</c>",
];

fn noise() -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..10).prop_map(|pieces| pieces.concat())
}

fn spliced(mut bytes: Vec<u8>, edits: &[(Index, usize, Vec<u8>)]) -> Vec<u8> {
    for (at, removed, added) in edits {
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + removed), added.iter().copied());
    }
    bytes
}

fn holds(bytes: &[u8]) {
    match read_as("f.csv", bytes, &Options::default()) {
        Ok((rows, _)) => {
            for row in rows {
                check_input(&schema(), &row.input.into()).unwrap();
            }
        }
        Err(message) => {
            assert!(message.starts_with("f.csv") && !message.contains(|c: char| c.is_control() && c != '\n'))
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 200, ..Default::default() })]

    #[test]
    fn in_a_cell(cell in noise()) {
        let cell = format!("\"{}\"", cell.replace('"', "\"\""));
        holds(format!("title,price,count,due_date,at,tags\n{}\n", [&*cell; 6].join(",")).as_bytes());
        holds(format!("title,at\na,\"2024-01-02 1:{}\n", &cell[1..]).as_bytes());
    }

    #[test]
    fn in_a_file(
        edits in prop::collection::vec(
            (any::<Index>(), 0..4_usize, prop_oneof![noise().prop_map(String::into_bytes), prop::collection::vec(any::<u8>(), 0..6)]),
            1..4,
        ),
    ) {
        let table = "title,price,at\n\"a\nb\",1.5,2024-01-02 10:00\n서울,2,\n";
        let wide = format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let lines = "{\"title\":\"a\",\"price\":1.5,\"tags\":[1]}\n{\"title\":\"b\"}\n";
        for sample in [Vec::new(), table.into(), wide, lines.into(), workbook(&[("S", &orders())])] {
            holds(&spliced(sample, &edits));
        }
        // Inside the archive too, where its checksums do not stop the damage.
        holds(&workbook(&[("S", &String::from_utf8_lossy(&spliced(orders().into(), &edits)))]));
    }
}
