//! Puts a check's findings into words, by kind, so that no kind crowds another out of the reply.

use surefoot_browser::{Findings, LayoutFault, LayoutFinding, Origin, Subject, Violation, Vital, Vitals};
use surefoot_core::receipt::{PageError, PageErrorKind};

use super::blame::Blame;
use crate::result::ToolResult;
use crate::tools::common::origins::OriginWording;
use crate::tools::common::subjects::Naming;

/// Up to this width, a browser is taken to be a phone's.
const PHONE_PIXELS: u32 = 500;
/// The most that web.dev calls good.
const GOOD_PAINT_MS: f64 = 2500.0;
const GOOD_SHIFT: f64 = 0.1;
const GOOD_INTERACTION_MS: f64 = 200.0;

pub struct Report {
    widths: String,
    sections: Vec<Section>,
    /// The web vitals, and what was not checked.
    notes: Vec<String>,
    /// The other vitals are times, which would make a slow machine a fault of the page.
    has_poor_shift: bool,
}

struct Section {
    title: &'static str,
    /// One for each fault.
    lines: Vec<String>,
}

impl Report {
    /// The top document comes first.
    pub fn of(
        documents: &[(u64, Findings)],
        blame: &Blame,
        errors: Vec<PageError>,
        widths: &[u32],
        skipped_frames: usize,
        wording: OriginWording,
    ) -> Self {
        let [mut layout, mut images, mut access, mut notes] = <[Vec<String>; 4]>::default();
        let mut has_poor_shift = false;
        if let Some((_, top)) = documents.first() {
            if top.lacks_viewport && widths.iter().any(|width| *width <= PHONE_PIXELS) {
                layout.push(r#"the page has no <meta name="viewport">, so a phone shrinks its desktop layout"#.into());
            }
            let measured = vitals(&top.vitals, wording.naming);
            has_poor_shift = top.vitals.layout_shift.as_ref().is_some_and(|shift| shift.value > GOOD_SHIFT);
            notes.extend((!measured.is_empty()).then(|| "Web vitals, since the page loaded:".to_owned()));
            notes.extend(measured.into_iter().map(|line| format!("- {line}")));
        }
        for (document, findings) in documents {
            let naming = Naming { document: *document, ..wording.naming };
            let origin = |subject: &Subject, width| {
                blame.of(*document, subject, width).map(|origin| origin_lines(origin, wording)).unwrap_or_default()
            };
            for finding in &findings.layout {
                layout.push(layout_line(finding, naming) + &origin(finding.culprit(), finding.widths.first().copied()));
            }
            for (subject, url) in &findings.broken_images {
                images.push(format!("{}: {}{}", naming.subject(subject), naming.code(url, 160), origin(subject, None)));
            }
            for violation in findings.violations.iter().flatten() {
                let origin = violation.subjects.first().map(|first| origin(first, None)).unwrap_or_default();
                access.push(violation_line(violation, naming) + &origin);
            }
        }
        let any = |holds: fn(&Findings) -> bool| documents.iter().any(|(_, findings)| holds(findings));
        let gaps = [
            any(|findings| findings.is_layout_partial).then(|| "the layout of the end of this long page".to_owned()),
            any(|findings| findings.violations.is_none())
                .then(|| "accessibility, as the page is too large for axe-core or made it fail".into()),
            (skipped_frames > 0)
                .then(|| format!("{skipped_frames} of its frames; open one by its address to check it")),
        ];
        notes.extend(gaps.into_iter().flatten().map(|gap| format!("Not checked: {gap}.")));
        let sections = [
            ("Errors", error_lines(errors, documents)),
            ("Layout", layout),
            ("Broken images", images),
            ("Accessibility, by axe-core", access),
        ];
        let sections = sections.into_iter().map(|(title, lines)| Section { title, lines }).collect();
        Self { widths: listed(widths), sections, notes, has_poor_shift }
    }

    pub fn faults(&self) -> usize {
        self.sections.iter().map(|section| section.lines.len()).sum::<usize>() + usize::from(self.has_poor_shift)
    }

    pub fn headline(&self) -> String {
        match self.faults() {
            0 => format!("Found no fault at {} px.", self.widths),
            1 => format!("Found 1 fault at {} px.", self.widths),
            count => format!("Found {count} faults at {} px.", self.widths),
        }
    }

    pub fn print(mut self, budget: usize, result: &mut ToolResult) {
        self.sections.retain(|section| !section.lines.is_empty());
        let budget = budget.saturating_sub(self.notes.iter().map(|note| note.len() + 1).sum());
        let count = self.sections.len();
        for (index, Section { title, lines }) in self.sections.into_iter().enumerate() {
            result.print(format!("{title}:"));
            let mut room = result.room(budget) / (count - index);
            let total = lines.len();
            let fits = |line: &String| room.checked_sub(line.len() + 3).map(|left| room = left).is_some();
            let shown: Vec<String> = lines.into_iter().take_while(fits).collect();
            let left_out = total - shown.len();
            for line in shown.into_iter().chain((left_out > 0).then(|| format!("and {left_out} more"))) {
                result.note(line);
            }
        }
        for note in self.notes {
            result.print(note);
        }
    }
}

fn listed(widths: &[u32]) -> String {
    widths.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}

/// A broken image is told once, with its element.
fn error_lines(errors: Vec<PageError>, documents: &[(u64, Findings)]) -> Vec<String> {
    let images = documents.iter().flat_map(|(_, findings)| &findings.broken_images);
    let paths: Vec<&str> = images.filter_map(|(_, url)| url.split('?').next()).collect();
    let is_of_image = |error: &PageError| {
        error.kind == PageErrorKind::Request && error.message.split([' ', '?', ':']).any(|word| paths.contains(&word))
    };
    // There is no action here for an error to have come beside.
    errors
        .into_iter()
        .filter(|error| !is_of_image(error))
        .map(|error| PageError { is_caused: true, ..error }.line())
        .collect()
}

/// What goes under a finding, each line with its break before it.
fn origin_lines(origin: &Origin, wording: OriginWording) -> String {
    let lines = wording.rules(&origin.declarations, &[]).into_iter().chain(wording.own_component(origin));
    lines.flat_map(|line| ["\n  - ".to_owned(), line]).collect()
}

fn layout_line(LayoutFinding { fault, subject, other, widths, pixels }: &LayoutFinding, naming: Naming) -> String {
    let other = other.as_ref().map(|other| naming.subject(other));
    let predicate = match (fault, other) {
        (LayoutFault::Overflow, _) => format!("sticks out {pixels} px, so the page scrolls sideways"),
        (LayoutFault::CutText, Some(other)) => format!("has {pixels} px of its text cut off by {other}"),
        (LayoutFault::CutText, None) => format!("cuts off {pixels} px of its text"),
        (LayoutFault::Overlap, other) => format!("overlaps {}", other.unwrap_or_default()),
    };
    format!("at {}: {} {predicate}", listed(widths), naming.subject(subject))
}

fn violation_line(Violation { rule, impact, help, detail, subjects, count }: &Violation, naming: Naming) -> String {
    let mut named: Vec<String> = subjects.iter().map(|subject| naming.subject(subject)).collect();
    if let Some(first) = named.first_mut().filter(|_| !detail.is_empty()) {
        *first += &format!(" ({})", naming.code(detail, 200));
    }
    named.extend((*count > subjects.len()).then(|| format!("and {} more", count - subjects.len())));
    format!("{help} ({rule}, {impact}): {}", named.join(", "))
}

/// A line for each that was measured.
fn vitals(Vitals { largest_paint, layout_shift, interaction }: &Vitals, naming: Naming) -> Vec<String> {
    let line = |name: &str, vital: &Option<Vital>, good: f64, verb: &str| {
        let Vital { value, subject, pusher } = vital.as_ref()?;
        let amount = |value: f64| if good < 1.0 { format!("{value:.2}") } else { format!("{value:.0} ms") };
        let parts = [
            Some(format!("{name} {}", amount(*value))),
            (*value > good).then(|| format!(", where {} is good", amount(good))),
            subject.as_ref().map(|subject| format!(": {verb} {}", naming.subject(subject))),
            pusher.as_ref().map(|pusher| format!(", likely pushed by {}", naming.subject(pusher))),
        ];
        Some(parts.into_iter().flatten().collect::<String>())
    };
    let lines = [
        line("LCP", largest_paint, GOOD_PAINT_MS, "painted"),
        line("CLS", layout_shift, GOOD_SHIFT, "moved"),
        line("INP", interaction, GOOD_INTERACTION_MS, "on"),
    ];
    lines.into_iter().flatten().collect()
}
