//! Playwright's locator calls, such as `getByRole('button', { name: 'Go' }).first()`, as JavaScript, Python, Java
//! and C# spell them.

use super::scan::Scanner;
use super::step::check_inner;
use super::{RoleQuery, Step, TargetError, TextPattern, selector};

const MAX_DEPTH: usize = 8;

enum Argument {
    Text(String),
    Pattern(TextPattern),
    /// A number, a truth value, or the last part of a name such as `AriaRole.BUTTON`. In lower case.
    Word(String),
    Locator(Vec<Step>),
}

#[derive(Default)]
struct Arguments {
    plain: Vec<Argument>,
    named: Vec<(String, Argument)>,
}

/// Whether it opens with a call that makes a locator.
pub fn is_chain(text: &str) -> bool {
    let mut scanner = without_page(Scanner(text));
    let name = scanner.name();
    (name.starts_with("getby") || name == "locator" || name == "framelocator") && scanner.eat('(')
}

pub fn steps(text: &str) -> Result<Vec<Step>, TargetError> {
    let mut scanner = Scanner(text);
    let steps = chain(&mut scanner, 0)?;
    scanner.eat(';');
    match scanner.peek() {
        None => Ok(steps),
        Some(_) => Err(TargetError::Syntax("something follows the last call".into())),
    }
}

fn without_page(scanner: Scanner) -> Scanner {
    let mut ahead = scanner;
    if ahead.name() == "page" && ahead.eat('.') { ahead } else { scanner }
}

fn chain(scanner: &mut Scanner, depth: usize) -> Result<Vec<Step>, TargetError> {
    *scanner = without_page(*scanner);
    let mut steps = Vec::new();
    loop {
        let name = scanner.name();
        let mut arguments = Arguments::default();
        // Python and C# have `first` as a property.
        if scanner.eat('(') {
            list(scanner, ')', &mut arguments, depth + 1)?;
        }
        call(&name, arguments, &mut steps)?;
        if !scanner.eat('.') {
            return Ok(steps);
        }
    }
}

/// Reads up to and with `end`. The entries of an options object count as named arguments.
fn list(scanner: &mut Scanner, end: char, arguments: &mut Arguments, depth: usize) -> Result<(), TargetError> {
    if depth > MAX_DEPTH {
        return Err(TargetError::Syntax("it is nested too deeply".into()));
    }
    while !scanner.eat(end) {
        let mut ahead = *scanner;
        let key = ahead.string()?.map_or_else(|| ahead.name(), |quoted| Scanner(&quoted).name());
        if ahead.eat(':') || ahead.eat('=') {
            *scanner = ahead;
            // C# has an option for each type of value.
            let key = key.trim_end_matches("regex").trim_end_matches("string").to_owned();
            arguments.named.push((key, value(scanner, depth)?));
        } else if scanner.eat('{') {
            list(scanner, '}', arguments, depth + 1)?;
        } else if is_options(*scanner) {
            options(scanner, arguments, depth)?;
        } else {
            arguments.plain.push(value(scanner, depth)?);
        }
        if !scanner.eat(',') {
            return scanner.expect(end);
        }
    }
    Ok(())
}

fn is_options(mut scanner: Scanner) -> bool {
    scanner.name() == "new" && scanner.name() != "regex"
}

/// C#'s `new() { Name = "Go" }`, and Java's `new Page.GetByRoleOptions().setName("Go")`.
fn options(scanner: &mut Scanner, arguments: &mut Arguments, depth: usize) -> Result<(), TargetError> {
    scanner.name();
    scanner.take_while(|c| c.is_ascii_alphanumeric() || c == '.');
    if scanner.eat('(') {
        scanner.expect(')')?;
    }
    if scanner.eat('{') {
        return list(scanner, '}', arguments, depth + 1);
    }
    while scanner.eat('.') {
        let setter = scanner.name();
        scanner.expect('(')?;
        arguments.named.push((setter.strip_prefix("set").unwrap_or(&setter).to_owned(), value(scanner, depth)?));
        scanner.expect(')')?;
    }
    Ok(())
}

fn value(scanner: &mut Scanner, depth: usize) -> Result<Argument, TargetError> {
    if let Some(text) = scanner.string()? {
        return Ok(Argument::Text(text));
    }
    if let Some(pattern) = scanner.pattern() {
        return Ok(Argument::Pattern(pattern));
    }
    if is_chain(scanner.0) {
        return chain(scanner, depth).and_then(check_inner).map(Argument::Locator);
    }
    let is_part = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let word = scanner.take_while(is_part).to_lowercase();
    let is_pattern = matches!(word.as_str(), "re.compile" | "pattern.compile")
        || (word == "new" && matches!(scanner.name().as_str(), "regex" | "regexp"));
    if is_pattern {
        scanner.expect('(')?;
        let source =
            scanner.string()?.ok_or_else(|| TargetError::Syntax("a pattern must be a string in quotes".into()))?;
        let options = scanner.take_while(|c| c != ')').to_lowercase();
        scanner.expect(')')?;
        let ignores_case = options.contains("case") || options.trim_end_matches(['"', '\'', ' ']).ends_with('i');
        return Ok(Argument::Pattern(TextPattern::Pattern {
            source,
            flags: if ignores_case { "i" } else { "" }.into(),
        }));
    }
    match word.rsplit('.').next().filter(|last| !last.is_empty()) {
        Some(last) => Ok(Argument::Word(last.to_owned())),
        None => Err(TargetError::Syntax("an argument is missing".into())),
    }
}

fn call(name: &str, Arguments { plain, mut named }: Arguments, steps: &mut Vec<Step>) -> Result<(), TargetError> {
    let is_exact = named.extract_if(.., |(key, _)| key == "exact").any(|(_, value)| value.word() == "true");
    let subject = plain.into_iter().next();
    let wrong = |wanted: &str| TargetError::Syntax(format!("{name} takes {wanted}"));
    let words = |given: Option<Argument>, is_exact| match given {
        Some(Argument::Text(text)) => Ok(TextPattern::of(text, is_exact)),
        Some(Argument::Pattern(pattern)) => Ok(pattern),
        _ => Err(wrong("a string or a pattern")),
    };
    let inner = |given: Option<Argument>| match given {
        Some(Argument::Locator(steps)) => Ok(steps),
        _ => Err(wrong("a locator")),
    };
    match (name, subject) {
        ("getbyrole", Some(Argument::Text(role) | Argument::Word(role))) => {
            let mut query = RoleQuery::new(&role);
            for (option, value) in named.drain(..) {
                match option.as_str() {
                    "name" => query.name = Some(words(Some(value), is_exact)?),
                    _ => query.set(&option, value.word())?,
                }
            }
            steps.push(Step::Role(query));
        }
        ("getbytext", text) => steps.push(Step::Text { text: words(text, is_exact)? }),
        ("getbylabel", text) => steps.push(Step::Label { text: words(text, is_exact)? }),
        ("getbytestid", text) => steps.push(Step::TestId { text: words(text, true)? }),
        ("getbyplaceholder" | "getbyalttext" | "getbytitle", text) => {
            let name = name.trim_start_matches("getby").trim_end_matches("text").to_owned();
            steps.push(Step::Attribute { name, text: words(text, is_exact)? });
        }
        ("locator", Some(Argument::Locator(inner))) => steps.extend(inner),
        ("locator" | "framelocator", Some(Argument::Text(selector))) => {
            steps.extend(selector::steps(&selector)?);
            if name == "framelocator" {
                steps.push(Step::EnterFrame);
            }
        }
        ("getbyrole" | "locator" | "framelocator", _) => return Err(wrong("a string")),
        ("contentframe", _) => steps.push(Step::EnterFrame),
        ("first" | "last" | "nth", index) => {
            let index = match name {
                "first" => 0,
                "last" => -1,
                _ => index.and_then(|index| index.word().parse().ok()).ok_or_else(|| wrong("a whole number"))?,
            };
            // After `frameLocator`, it chooses among the frames.
            steps.insert(steps.len() - usize::from(steps.last() == Some(&Step::EnterFrame)), Step::Nth { index });
        }
        ("visible", _) => steps.push(Step::Visible { wanted: true }),
        ("and", other) => steps.push(Step::And { steps: inner(other)? }),
        ("or", other) => steps.push(Step::Or { steps: inner(other)? }),
        ("filter" | "describe", _) => {}
        _ => return Err(TargetError::unknown("call of a locator", name)),
    }
    for (option, value) in named {
        steps.push(match option.as_str() {
            "hastext" | "hasnottext" => Step::HasText { text: words(Some(value), false)?, wanted: option == "hastext" },
            "has" | "hasnot" => Step::Has { steps: inner(Some(value))?, wanted: option == "has" },
            "visible" => Step::Visible { wanted: value.word() == "true" },
            _ => return Err(TargetError::unknown("option of a locator", &option)),
        });
    }
    Ok(())
}

impl Argument {
    fn word(self) -> String {
        match self {
            Self::Text(word) | Self::Word(word) => word,
            Self::Pattern(_) | Self::Locator(_) => String::new(),
        }
    }
}
