//! A value in a program that may hold `${{ }}`, and the conditions beside it.

use serde_json::Value;

use super::ProgramError;
use super::yaml::{Content, Node};
use crate::condition::{Computed, Condition, ConditionError, Expression, Names, Variables};
use crate::interpolation::{self, Syntax};
use crate::target::Target;

#[derive(Debug, Clone)]
pub enum Template {
    Fixed(Value),
    /// One hole and nothing else, which keeps its type.
    Whole(Expression),
    /// The same, where a list is wanted and one item will do.
    Listed(Expression),
    Interpolated {
        syntax: Syntax,
        texts: Vec<String>,
        placeholders: Vec<Expression>,
    },
    List(Vec<Template>),
    Map(Vec<(String, Template)>),
}

impl Template {
    /// In the order in which [`Template::fill`] takes their values.
    pub fn placeholders(&self) -> Vec<&Expression> {
        match self {
            Self::Fixed(_) => Vec::new(),
            Self::Whole(placeholder) | Self::Listed(placeholder) => vec![placeholder],
            Self::Interpolated { placeholders, .. } => placeholders.iter().collect(),
            Self::List(items) => items.iter().flat_map(Self::placeholders).collect(),
            Self::Map(entries) => entries.iter().flat_map(|(_, value)| value.placeholders()).collect(),
        }
    }

    /// Those of its texts that have no hole.
    pub fn fixed_texts(&self) -> Vec<&str> {
        match self {
            Self::Fixed(value) => value.as_str().into_iter().collect(),
            Self::Whole(_) | Self::Listed(_) | Self::Interpolated { .. } => Vec::new(),
            Self::List(items) => items.iter().flat_map(Self::fixed_texts).collect(),
            Self::Map(entries) => entries.iter().flat_map(|(_, value)| value.fixed_texts()).collect(),
        }
    }

    /// `None` if the variables alone do not decide it, as when it reads the page.
    pub fn fill_from(&self, variables: &Variables) -> Option<Value> {
        let known = |placeholder: &Expression| match placeholder.compute(variables, &[]) {
            Computed::Value(value) => Some(value),
            Computed::Error(_) | Computed::Needs(_) => None,
        };
        let values: Vec<Value> = self.placeholders().into_iter().map(known).collect::<Option<_>>()?;
        self.fill(&mut values.into_iter()).ok()
    }

    pub fn fill(&self, values: &mut impl Iterator<Item = Value>) -> Result<Value, String> {
        Ok(match self {
            Self::Fixed(value) => value.clone(),
            Self::Whole(_) => values.next().unwrap_or_default(),
            Self::Listed(_) => match values.next().unwrap_or_default() {
                many @ (Value::Array(_) | Value::Null) => many,
                one => vec![one].into(),
            },
            Self::Interpolated { syntax, texts, placeholders } => {
                let values: Vec<Value> = values.take(placeholders.len()).collect();
                let sources = || {
                    placeholders.iter().map(|placeholder| placeholder.source().trim()).collect::<Vec<_>>().join(", ")
                };
                interpolation::join(*syntax, texts, &values).map_err(|why| format!("{}: {why}", sources()))?.into()
            }
            Self::List(items) => items.iter().map(|item| item.fill(values)).collect::<Result<_, _>>()?,
            Self::Map(entries) => {
                let entry = |(key, value): &(String, Self)| Ok((key.clone(), value.fill(values)?));
                entries.iter().map(entry).collect::<Result<_, String>>()?
            }
        })
    }

    /// Any value, with holes in any of its texts.
    pub(super) fn of(node: &Node, names: &Names) -> Result<Self, ProgramError> {
        Ok(match &node.content {
            Content::List(items) => {
                Self::List(items.iter().map(|item| Self::of(item, names)).collect::<Result<_, _>>()?)
            }
            Content::Map(entries) => {
                let entry = |(key, value): &(Node, Node)| Ok((key.name().to_owned(), Self::of(value, names)?));
                Self::Map(entries.iter().map(entry).collect::<Result<_, ProgramError>>()?)
            }
            Content::Scalar { text, .. } => match whole_hole(text) {
                Some((at, source)) => Self::Whole(expression(node, at, source, names)?),
                None if text.contains(interpolation::OPEN) => Self::text(node, Syntax::Plain, names)?,
                None => Self::Fixed(node.to_json()),
            },
        })
    }

    /// A value that is text, whatever it looks like.
    pub(super) fn text(node: &Node, syntax: Syntax, names: &Names) -> Result<Self, ProgramError> {
        let advice = if node.is_null() { "Text that starts with # needs quotes." } else { "Put it in quotes." };
        let text = node.text().ok_or_else(|| node.mistake(format!("this must be text. {advice}")))?;
        let split = interpolation::split(text).map_err(|why| node.mistake(format!("{why}.")))?;
        interpolation::check(syntax, &split.texts).map_err(|why| node.mistake(format!("{why}.")))?;
        if split.texts.iter().any(|text| ["{{ input.", "{{input."].iter().any(|slip| text.contains(slip))) {
            return Err(node.mistake("a value is put in with ${{ }}. The $ is missing."));
        }
        if syntax == Syntax::Target {
            check_target(node, &split.texts.join("1"))?;
        }
        if split.placeholders.is_empty() {
            return Ok(Self::Fixed(text.into()));
        }
        let placeholders = split.placeholders.iter().map(|(at, source)| expression(node, *at, source, names));
        let texts = split.texts.iter().map(|text| (*text).to_owned()).collect();
        Ok(Self::Interpolated { syntax, texts, placeholders: placeholders.collect::<Result<_, _>>()? })
    }
}

fn check_target(node: &Node, target: &str) -> Result<(), ProgramError> {
    match Target::parse(target) {
        Ok(Target::Ref(_)) => {
            Err(node.mistake(r#"a ref lasts only as long as its page. Write a role and a name, as in button "Save"."#))
        }
        Ok(_) => Ok(()),
        Err(error) => Err(node.mistake(format!("{error}."))),
    }
}

pub(super) fn whole_hole(text: &str) -> Option<(usize, &str)> {
    let split = interpolation::split(text.trim_end_matches('\n')).ok()?;
    (split.texts == ["", ""]).then(|| split.placeholders[0])
}

/// An expression that is written with or without `${{ }}` around it.
pub(super) fn bare(node: &Node) -> Result<(usize, &str), ProgramError> {
    let text = node.text().ok_or_else(|| node.mistake("this must be an expression. Put it in quotes."))?;
    Ok(whole_hole(text).unwrap_or((0, text)))
}

pub(super) fn expression(node: &Node, at: usize, source: &str, names: &Names) -> Result<Expression, ProgramError> {
    Expression::parse(source, names).map_err(|error| placed(node, at, &error))
}

pub(super) fn condition(node: &Node, names: &Names) -> Result<Condition, ProgramError> {
    let (at, source) = bare(node)?;
    let condition = Condition::in_program(source, names).map_err(|error| placed(node, at, &error))?;
    condition.literal_targets().iter().try_for_each(|target| check_target(node, target))?;
    Ok(condition)
}

/// At the fault itself, in text that is on one line.
fn placed(node: &Node, at: usize, error: &ConditionError) -> ProgramError {
    let mut mistake = node.mistake(format!("{}. {}", error.cause, error.advice));
    if let Content::Scalar { text, is_plain } = &node.content
        && !text.contains('\n')
    {
        mistake.column += usize::from(!is_plain) + text[..at].chars().count() + error.column - 1;
    }
    mistake
}
