//! A POST that asks for a page of a list, as many pagers send.

use serde_json::Value;

use super::{Calls, Request};
use crate::evidence::words;

/// Parameters that say which page, as letters and digits in lower case.
const PLACES: &str = "page pageindex pageno pagenum pagenumber currentpage paged offset skip start startrow startindex \
    cursor after pagetoken nextpagetoken";
/// Parameters that say what a page holds, and those that any request may have.
const OTHERS: &str = "limit length size rows take top count first pagesize perpage endrow draw columns fields sort \
    sortby sortorder sortfield sortmodel sidx sord order orderby dir direction filter filters filtermodel search q \
    query nd token csrf csrftoken csrfmiddlewaretoken authenticitytoken requestverificationtoken nonce";

impl Request {
    /// Whether its content shows that it asks for another page of a list, and for nothing else.
    ///
    /// This is weaker evidence than [`Request::is_write`] takes, so it counts only for a control that is known to be
    /// a pager.
    pub fn only_turns_page(&self) -> bool {
        if self.method != "POST" || self.calls != Calls::Parameters || self.is_named_as_write() {
            return false;
        }
        if let Some(control) = self.parameter("__EVENTTARGET") {
            return is_paging_postback(&control, &self.parameter("__EVENTARGUMENT").unwrap_or_default());
        }
        let keys = |pairs: &str| -> Vec<String> {
            url::form_urlencoded::parse(pairs.as_bytes()).map(|(name, _)| name.into_owned()).collect()
        };
        let in_body = match &self.json {
            Value::Object(members) => members.keys().cloned().collect(),
            _ if self.body == super::Body::Unseen => return false,
            _ => keys(self.body.text()),
        };
        // `columns[0][name]` is a part of `columns`.
        let plain = |name: &String| words::alphanumeric(name.split('[').next().unwrap_or_default());
        let names: Vec<String> = in_body.iter().chain(&keys(self.url.query().unwrap_or_default())).map(plain).collect();
        words::has_any(PLACES, &names)
            && names.iter().all(|name| words::is_in(PLACES, name) || words::is_in(OTHERS, name))
    }
}

/// An ASP.NET page posts its whole form for any control, and names the control and its command.
fn is_paging_postback(control: &str, command: &str) -> bool {
    let name = words::split(control);
    let is_pager = name.iter().any(|word| ["pager", "paging", "pagina"].iter().any(|start| word.starts_with(start)))
        || name.windows(2).any(|two| two == ["next", "page"]);
    command.starts_with("Page$") || (is_pager && !words::has_write_verb(&name))
}

#[cfg(test)]
mod tests {
    use super::super::tests::request;

    #[test]
    fn a_post_turns_a_page_only_if_it_says_nothing_else() {
        for (line, wanted) in [
            ("POST /orders page=2&per_page=20&_csrf=9f", true),
            ("POST /orders?page=2", true),
            (r#"POST /api/orders {"offset":40,"limit":20,"filter":{"state":"open"}}"#, true),
            ("POST /data draw=2&start=10&length=10&columns%5B0%5D%5Bdata%5D=id", true),
            ("POST /Orders.aspx __EVENTTARGET=grid&__EVENTARGUMENT=Page%24Next&__VIEWSTATE=x", true),
            ("POST /Orders.aspx __EVENTTARGET=ctl00%24DataPager1%24ctl02&__EVENTARGUMENT=", true),
            ("POST /Orders.aspx __EVENTTARGET=grid&__EVENTARGUMENT=Delete%240&page=2", false),
            ("POST /Apply.aspx __EVENTTARGET=Wizard1%24StepNextButton", false),
            ("POST /survey page=2&answer=yes", false),
            ("POST /inbox/mark-read page=2", false),
            ("POST /inbox?action=archive page=2", false),
            ("POST /queue/next", false),
            ("POST /orders limit=20", false),
            ("PUT /orders page=2", false),
        ] {
            assert_eq!(request(line).only_turns_page(), wanted, "{line}");
        }
    }
}
