//! Findings as SARIF 2.1.0, which code scanning services and editors read.

use serde_json::{Value, json};
use url::Url;

use super::{Finding, RULES, Report};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const BASE: &str = "SITE";

/// The page's own files are relative to its origin, so that they are the same files wherever the site is served.
pub fn log(report: &Report, page: &str, version: &str) -> Value {
    let origin = Url::parse(page).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
    let base = origin.map(|origin| format!("{}/", origin.ascii_serialization()));
    let rules = RULES.iter().map(|rule| {
        json!({
            "id": rule.code,
            "shortDescription": { "text": rule.meaning },
            "help": { "text": rule.fix },
            "defaultConfiguration": { "level": rule.severity },
        })
    });
    let mut run = json!({
        "tool": { "driver": { "name": "surefoot", "version": version, "rules": rules.collect::<Value>() } },
        "columnKind": "utf16CodeUnits",
        "results": report.findings.iter().map(|finding| result(finding, base.as_deref())).collect::<Value>(),
    });
    if let Some(base) = base {
        run["originalUriBaseIds"] = json!({ BASE: { "uri": base } });
    }
    json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] })
}

fn result(finding: &Finding, base: Option<&str>) -> Value {
    let place = &finding.location;
    let artifact = match base.and_then(|base| place.url.strip_prefix(base)) {
        // A bare colon in the first segment would read as a scheme.
        Some(path) if path.is_empty() || path.contains(':') || path.starts_with('/') => {
            json!({ "uri": format!("./{}", as_uri(path)), "uriBaseId": BASE })
        }
        Some(path) => json!({ "uri": as_uri(path), "uriBaseId": BASE }),
        None => json!({ "uri": as_uri(&place.url) }),
    };
    let mut location = json!({ "physicalLocation": { "artifactLocation": artifact } });
    if let Some(line) = place.line {
        let region = &mut location["physicalLocation"]["region"];
        region["startLine"] = line.into();
        if let Some(column) = place.column {
            region["startColumn"] = column.into();
        }
    }
    let names = [(&finding.tool, "function"), (&place.selector, "element")];
    let logical = names.iter().filter_map(|(name, kind)| Some(json!({ "name": name.as_ref()?, "kind": kind })));
    location["logicalLocations"] = logical.collect();
    // Brackets would make a link and braces a placeholder, and some of these words are the page's.
    let escapes = [("\\", r"\\"), ("[", r"\["), ("]", r"\]"), ("{", "{{"), ("}", "}}")];
    let text = format!("{} {}", finding.message, finding.fix);
    let text = escapes.iter().fold(text, |text, (mark, escaped)| text.replace(mark, escaped));
    let mut result = json!({ "ruleId": finding.code, "level": finding.severity, "message": { "text": text }, "locations": [location] });
    if let Some(index) = RULES.iter().position(|rule| rule.code == finding.code) {
        result["ruleIndex"] = index.into();
    }
    result
}

/// Browsers allow characters in an address that RFC 3986 does not.
fn as_uri(address: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~:/@!$&'()*+,;=%".contains(&byte);
    address.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}
