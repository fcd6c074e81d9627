//! On Linux, has the linker put the functions that a session runs side by side.
//!
//! The kernel maps code in blocks of 64 KiB or more, so scattered functions keep most of the binary resident.
//! `scripts/hot-code` writes the list. A stale one costs only memory.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const LIST: &str = "hot-code.txt";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={LIST}");
    if variable("CARGO_CFG_TARGET_OS") != "linux" || variable("PROFILE") != "release" {
        return Ok(());
    }
    let script = PathBuf::from(variable("OUT_DIR")).join("hot-code.ld");
    fs::write(&script, linker_script(&fs::read_to_string(LIST)?))?;
    let argument = format!("-T{}", script.display());
    if is_taken_by_linker(&argument, &script.with_file_name("probe.rs"))? {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// The list has a paragraph for each kind of process.
fn linker_script(list: &str) -> String {
    let group = |paragraph: &str| {
        let names = paragraph.lines().filter(|line| !line.starts_with('#'));
        format!("*({})\n", names.map(|name| format!(".text.{name} .text.unlikely.{name}\n")).collect::<String>())
    };
    let groups: String = list.split("\n\n").map(group).collect();
    format!("SECTIONS {{ .text.hot : {{\n{groups}}} }} INSERT BEFORE .text;\n")
}

/// Some, such as mold and gold, take no such script.
fn is_taken_by_linker(argument: &str, probe: &Path) -> io::Result<bool> {
    fs::write(probe, "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(probe).arg("-o").arg(probe.with_extension("")).args(["--target", &variable("TARGET")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    Ok(rustc.arg(format!("-Clink-arg={argument}")).output()?.status.success())
}
