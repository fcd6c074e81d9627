//! Time and memory follow an input's size. A piece is repeated until work that is quadratic runs into the fuzzer's limits.

use surefoot_core::approval::fields_of_body;
use surefoot_core::credentials::redact_fields;
use surefoot_core::encode::Encoder;
use surefoot_core::program::Program;
use surefoot_core::secret::{Redactor, dotenv};

use crate::{rows, texts};

const TEXT_BYTES: usize = 240 << 10;
const SECRET_BYTES: usize = 8 << 10;

pub fn check(bytes: &[u8]) {
    let [reader, start, piece, end] = texts(bytes);
    let repeated = |piece: &str, bytes: usize| piece.repeat(bytes / piece.len().max(1));
    let text = format!("{start}{}{end}", repeated(&piece, TEXT_BYTES));
    let secret = repeated(&start, SECRET_BYTES);
    match reader.as_str() {
        "body" => drop((fields_of_body(&text, &end, &Encoder::default()), redact_fields(&text))),
        "dotenv" => drop(dotenv::parse(text.as_bytes())),
        "encoder" => {
            let mut encoder = Encoder::default();
            encoder.add_password(&secret);
            encoder.block(&text);
        }
        "program" => drop(Program::parse("p", &text, surefoot_host::catalog::all())),
        "rows" => rows::check_file(text.as_bytes()),
        "redactor" => {
            let mut redactor = Redactor::with_parameters(&["a".into()]);
            redactor.add("PW", &secret, true);
            redactor.redact(&text);
        }
        _ => {}
    }
}
