//! Answers a word that a command has no position for with the flags that could take it.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, Command, Error};

/// Adds tips to an error about a surplus word among `words`. Any other error stays as it is.
pub fn with_tips(mut error: Error, mut root: Command, words: &[OsString]) -> Error {
    let word = match (error.kind(), error.get(ContextKind::InvalidArg)) {
        (ErrorKind::UnknownArgument, Some(ContextValue::String(word))) if !word.starts_with('-') => word.clone(),
        _ => return error,
    };
    root.build();
    let command = words.iter().skip(1).fold(&root, |command, name| command.find_subcommand(name).unwrap_or(command));
    let tips = tips(command, &word);
    if !tips.is_empty() {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(tips.into_iter().map(Into::into).collect()));
    }
    error
}

fn tips(command: &Command, word: &str) -> Vec<String> {
    let is_offered = |flag: &&Arg| flag.get_long().is_some() && !flag.is_hide_set() && takes(flag, word);
    // Where a flag wants just such a value, as a number or a choice, those that take any text are unlikely.
    let (for_any_text, fitting): (Vec<&Arg>, Vec<&Arg>) =
        command.get_arguments().filter(is_offered).partition(|flag| takes(flag, "any text"));
    let is_text = fitting.is_empty();
    let flags = if is_text { for_any_text } else { fitting };
    let names: Vec<String> = flags.iter().filter_map(|flag| flag.get_long()).map(|name| format!("--{name}")).collect();
    let mut tips = match &names[..] {
        [] => Vec::new(),
        [only] => vec![format!("to pass '{word}', put {only} before it")],
        several => vec![format!("to pass '{word}', put one of these before it: {}", several.join(", "))],
    };
    if is_text && command.get_positionals().any(|positional| takes(positional, "any text")) {
        tips.push("if it is part of a value with spaces, put that whole value in quotes".into());
    }
    tips
}

fn takes(argument: &Arg, word: &str) -> bool {
    let alone = Arg::new("value").value_parser(argument.get_value_parser().clone());
    argument.get_num_args().is_none_or(|count| count.takes_values())
        && Command::new("surefoot").arg(alone).try_get_matches_from(["surefoot", word]).is_ok()
}

#[cfg(test)]
mod tests {
    use crate::cli::grammar;

    #[test]
    fn a_surplus_word_is_answered_with_the_flags_that_take_it() {
        for (line, wanted) in [
            ("tabs select 1", "put --index before it"),
            ("--caps pdf tabs select 1", "put --index before it"),
            ("tabs select t2", "--tab"),
            ("click e1 right", "put --button before it"),
            ("type e1 two words", "in quotes"),
        ] {
            let words = format!("surefoot {line}");
            let said = grammar::parse(words.split(' ').map(Into::into)).unwrap_err().to_string();
            assert!(said.contains(wanted), "{line}: {said}");
        }
    }
}
