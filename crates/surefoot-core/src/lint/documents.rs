//! What keeps a tool, or a form's control, from reaching the agent at all.

use std::collections::HashSet;

use super::{Linter, rules};
use crate::declared_tools::{
    Barrier, Control, DeclaredTool, DeclaredToolKind, Document, Form, Location, RejectedRegistration,
};

impl Linter<'_> {
    pub(super) fn check_documents(&mut self) {
        let inventory = self.inventory;
        let mut reported = Vec::new();
        for (index, document) in inventory.documents.iter().enumerate() {
            match document.barrier {
                None => self.check_forms(document),
                // Most frames cannot have tools and never try to, so only the top document and frames with tool forms
                // are reported.
                Some(barrier) if index == 0 || !document.forms.is_empty() => {
                    self.add_barrier_finding(
                        barrier,
                        None,
                        &Location { url: document.url.clone(), ..Location::default() },
                    );
                    reported.push(barrier);
                }
                Some(_) => {}
            }
        }
        for rejection in &inventory.rejections {
            self.check_rejection(rejection, &reported);
        }
    }

    fn add_barrier_finding(&mut self, barrier: Barrier, tool: Option<&str>, location: &Location) {
        let (rule, cause) = match barrier {
            Barrier::InsecureContext => (rules::INSECURE_CONTEXT, "is not a secure context"),
            Barrier::PermissionsPolicy => (rules::PERMISSIONS_POLICY, "has the tools permissions policy off"),
            Barrier::OriginAgentCluster => (rules::ORIGIN_AGENT_CLUSTER, "opted out of an origin-keyed agent cluster"),
        };
        let message = match tool {
            Some(name) => format!("Tool {} was rejected, since its document {cause}.", self.quote(name)),
            None => format!("The document can have no tools, since it {cause}."),
        };
        self.add_finding(rule, tool, Some(location), message);
    }

    fn check_rejection(&mut self, rejection: &RejectedRegistration, reported: &[Barrier]) {
        let RejectedRegistration { name, reason, source } = rejection;
        let signs = [("NotAllowedError", Barrier::PermissionsPolicy), ("SecurityError", Barrier::OriginAgentCluster)];
        if let Some((_, barrier)) = signs.into_iter().find(|(sign, _)| reason.starts_with(sign)) {
            if !reported.contains(&barrier) {
                self.add_barrier_finding(barrier, Some(name), &source.clone().unwrap_or_default());
            }
            return;
        }
        let rule = if !is_valid_name(name) {
            rules::INVALID_NAME
        } else if self.inventory.tools.iter().any(|tool| tool.name == *name) {
            rules::NAME_CLASH
        } else {
            rules::REGISTRATION_REJECTED
        };
        let message = format!("Tool {} was rejected: {}.", self.quote(name), self.quote(reason));
        self.add_finding(rule, Some(name), source.as_ref(), message);
    }

    fn check_forms(&mut self, document: &Document) {
        let mut taken = HashSet::new();
        for form in &document.forms {
            let name = form.name.as_deref();
            let place = document.locate(form, &form.selector);
            let shown = self.quote(name.unwrap_or_default());
            let same_name = || self.inventory.tools.iter().filter(|tool| Some(tool.name.as_str()) == name);
            let tool = same_name().find(|tool| tool.kind != DeclaredToolKind::Script);
            let (rule, message) = match (name, tool) {
                (None, _) => (rules::INVALID_NAME, "The form has tooldescription but no toolname.".into()),
                (Some(name), _) if !is_valid_name(name) => {
                    (rules::INVALID_NAME, format!("The form gives no tool, since {shown} is not a valid name."))
                }
                (_, None) if form.description.trim().is_empty() => {
                    (rules::FORM_WITHOUT_DESCRIPTION, format!("Form {shown} gives no tool without a description."))
                }
                (_, Some(tool)) if taken.insert(name) => {
                    self.check_form_tool(document, form, tool);
                    continue;
                }
                _ if same_name().next().is_some() => {
                    (rules::NAME_CLASH, format!("The form gives no tool, since the name {shown} is taken."))
                }
                _ => continue,
            };
            self.add_finding(rule, name, Some(&place), message);
        }
    }

    fn check_form_tool(&mut self, document: &Document, form: &Form, tool: &DeclaredTool) {
        let name = Some(tool.name.as_str());
        let shown = self.quote(&tool.name);
        if tool.kind == DeclaredToolKind::Form && !form.can_submit {
            let message = format!("Form {shown} has neither a submit button nor toolautosubmit.");
            self.add_finding(rules::FORM_WITHOUT_SUBMIT, name, Some(&document.locate(form, &form.selector)), message);
        }
        // The browser made this schema, so it shows which controls the browser took.
        let Some(parameters) = tool.input_schema["properties"].as_object() else { return };
        let mut reported_names = HashSet::new();
        for control in &form.controls {
            let place = document.locate(form, &control.selector);
            let field = self.quote(&control.name);
            let is_taken = parameters.contains_key(&control.name);
            if is_taken && control.kind == "password" {
                let message = format!("Form {shown} offers its password field {field} to the agent.");
                self.add_finding(rules::PASSWORD_EXPOSED, name, Some(&place), message);
            }
            let is_meant = matches!(control.kind.as_str(), "hidden" | "password");
            if !is_taken && !is_meant && (control.name.is_empty() || reported_names.insert(&control.name)) {
                let which = if control.name.is_empty() { "a control".into() } else { format!("the control {field}") };
                let message = format!("Form {shown} leaves out {which}, since {}.", why_left_out(control, form));
                self.add_finding(rules::CONTROL_LEFT_OUT, name, Some(&place), message);
            }
        }
    }
}

fn why_left_out(control: &Control, form: &Form) -> &'static str {
    match control {
        Control { name, .. } if name.is_empty() => "it has no name",
        Control { kind, .. } if kind == "file" => "it takes a file",
        Control { is_disabled: true, .. } => "it is disabled",
        Control { is_read_only: true, .. } => "it is read-only",
        Control { name, .. } if form.controls.iter().filter(|other| other.name == *name).count() > 1 => {
            "another control has the same name"
        }
        _ => "the browser has no schema for its type",
    }
}

fn is_valid_name(name: &str) -> bool {
    (1..=128).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}
