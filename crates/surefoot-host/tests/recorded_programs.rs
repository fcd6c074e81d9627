//! From recorded actions to a program or a change to one, with the real tools.
#![cfg(test)]

use serde_json::{Value, json};
use surefoot_core::program::record::{
    self, Control, Entry, Header, Parameterizer, Purpose, Recorded, RecordedAction, WriteKind, propose,
    without_dead_ends,
};
use surefoot_core::program::{Program, step_tool};
use surefoot_core::tool::paths;
use surefoot_host::catalog;

const SITE: &str = "https://shop.test";

fn action(step: &'static str, arguments: Value, from: &str, to: &str) -> RecordedAction {
    let arguments = arguments.as_object().unwrap().clone();
    let step = step_tool(catalog::all(), step).unwrap().step_type().unwrap();
    let control = |pointer: String| {
        let target = Value::from(arguments.clone()).pointer(&pointer).unwrap().as_str().unwrap().to_owned();
        let (role, name) = target.rsplit(">> ").next().unwrap().split_once(' ').unwrap();
        let entry = if name.contains("Password") { Entry::Password } else { Entry::Plain };
        Control { role: role.into(), name: name.trim_matches('"').into(), entry, ..Control::default() }
    };
    RecordedAction {
        controls: paths::pointers(step.targets, &arguments).into_iter().map(control).collect(),
        is_submit: step.name == "click",
        has_navigated: from != to,
        from: format!("{SITE}{from}"),
        to: format!("{SITE}{to}"),
        step,
        arguments,
        ..RecordedAction::default()
    }
}

fn open(from: &str, to: &str) -> RecordedAction {
    action("navigate", json!({ "url": format!("{SITE}{to}") }), from, to)
}

fn click(target: &str, from: &str, to: &str) -> RecordedAction {
    action("click", json!({ "target": target }), from, to)
}

fn post(target: &str, from: &str, to: &str) -> RecordedAction {
    RecordedAction { has_written: true, ..click(target, from, to) }
}

fn fill(label: &str, text: &str, at: &str) -> RecordedAction {
    action("type", json!({ "target": format!("textbox \"{label}\""), "text": text }), at, at)
}

fn drafted(actions: Vec<RecordedAction>, success: &str) -> Recorded {
    let goal = "Add Kettle & Co to the shop";
    let recorded = record::program(Header { name: "add", goal, success, ..Header::default() }, actions).unwrap();
    Program::parse("add", &recorded.source, catalog::all())
        .unwrap_or_else(|mistakes| panic!("{mistakes:?}\n{}", recorded.source));
    recorded
}

#[test]
fn a_wandering_task_becomes_a_straight_program() {
    let actions = vec![
        open("/", "/wrong"),
        open("/wrong", "/login"),
        fill("User", "ana", "/login"),
        fill("Password", "", "/login"),
        RecordedAction { has_set_cookie: true, ..post("button \"Log in\"", "/login", "/home") },
        click("link \"Help\"", "/home", "/help"),
        fill("Search", "how", "/help"),
        action("navigate_back", json!({}), "/help", "/home"),
        click("link \"Add\"", "/home", "/add"),
        RecordedAction { had_no_effect: true, ..click("button \"Save\"", "/add", "/add") },
        fill("Name:", "Kettel", "/add"),
        fill("Name:", "Kettle & Co", "/add"),
        fill("Price", "much", "/add"),
        RecordedAction { was_sent_back: true, ..post("button \"Save\"", "/add", "/add") },
        fill("Price", "12", "/add"),
        post("button \"Save\"", "/add", "/list"),
        click("row \"Kettle & Co\" >> button \"Open\"", "/list", "/list"),
    ];
    let recorded =
        drafted(actions, "get('/find?q=Kettle+%26+Co').contains('Kettle & Co') && shows('Kettle & Co: 12 sold')");
    insta::assert_snapshot!(recorded.source, @r#"
    surefoot: 1
    name: add
    description: Add <name> to the shop
    origins: [https://shop.test]
    input:
      type: object
      required: [name, price]
      properties:
        user: { type: string, default: ana }
        name: { type: string }
        price: { type: string }
    steps:
      - navigate: { url: https://shop.test/login }
      - type: { target: textbox "User", text: "${{ input.user }}" }
        if_shown: textbox "Password"
      - type: { target: textbox "Password", text: <secret>ADD_PASSWORD</secret> }
        if_shown: textbox "Password"
      - click: { target: button "Log in" }
        if_shown: textbox "Password"
      - click: { target: link "Add" }
        commit: false
      - type: { target: textbox "Name:", text: "${{ input.name }}" }
      - type: { target: textbox "Price", text: "${{ input.price }}" }
      - click: { target: button "Save" }
        commit: true
        confirm: "get('/find?q=${{ input.name }}').contains(input.name) && shows('${{ input.name }}: 12 sold')"
      - click: { target: 'row "${{ input.name }}" >> button "Open"' }
        commit: false
    success: "get('/find?q=${{ input.name }}').contains(input.name) && shows('${{ input.name }}: 12 sold')"
    "#);
    assert_eq!(Value::from(recorded.input), json!({ "user": "ana", "name": "Kettle & Co", "price": "12" }));
    assert_eq!(recorded.secrets, [("ADD_PASSWORD".into(), SITE.into())]);
}

#[test]
fn what_may_have_left_something_behind_is_kept() {
    let actions = vec![
        open("/", "/kettle"),
        click("button \"Add to basket\"", "/kettle", "/kettle"),
        open("/kettle", "/basket"),
        RecordedAction { had_no_effect: true, ..click("button \"Gift wrap\"", "/basket", "/basket") },
        fill("Note", "one", "/basket"),
        post("button \"Add note\"", "/basket", "/basket"),
        fill("Note", "two", "/basket"),
        post("button \"Add note\"", "/basket", "/basket"),
    ];
    assert_eq!(without_dead_ends(actions.clone()), actions);
}

#[test]
fn fields_that_share_a_target_do_not_overwrite_each_other() {
    let mut actions = vec![fill("code", "one", "/new"), fill("code", "two", "/new")];
    actions.iter_mut().for_each(|action| action.controls[0].is_ambiguous = true);
    assert_eq!(without_dead_ends(actions.clone()), actions);
}

#[test]
fn signing_in_and_its_link_are_skipped_but_never_the_first_page() {
    let sign_in = |at: &str| {
        let log_in = RecordedAction { has_set_cookie: true, ..post("button \"Log in\"", at, "/add") };
        vec![fill("Password", "", at), log_in, post("button \"Save\"", "/add", "/add")]
    };
    let conditions = |actions| {
        let source = drafted(actions, "true").source;
        source.lines().filter_map(|line| line.trim().strip_prefix("if_shown: ").map(str::to_owned)).collect::<Vec<_>>()
    };
    let (link, form) = (r#"link "Sign in""#, r#"textbox "Password""#);
    assert_eq!(conditions(sign_in("/login")), [form, form]);
    assert_eq!(
        conditions([vec![click("link \"Sign in\"", "/", "/login")], sign_in("/login")].concat()),
        [link, form, form]
    );
}

#[test]
fn a_path_that_came_before_a_value_is_the_sites() {
    let actions = vec![
        open("/", "/admin/"),
        fill("User", "admin", "/admin/"),
        post("button \"Save\"", "/admin/", "/admin/"),
        open("/admin/", "/admin/users/admin"),
    ];
    let source = drafted(actions, "get('/admin/users').contains('admin')").source;
    for part in ["shop.test/admin/ }", "/admin/users/${{ input.user }}", "get('/admin/users').contains(input.user)"] {
        assert!(source.contains(part), "{part} in\n{source}");
    }
}

#[test]
fn a_pages_words_stay_the_pages() {
    let actions = vec![
        fill("제목", "Save", "/new"),
        post("button \"Save\"", "/new", "/new"),
        click("link \"${{ url }}\"", "/new", "/"),
    ];
    let source = drafted(actions, "true").source;
    for part in ["value: { type: string, title: 제목 }", "{ target: button \"Save\" }", "${{ ''${{'' }} url }}"] {
        assert!(source.contains(part), "{part} in\n{source}");
    }
}

#[test]
fn inputs_are_named_as_a_person_would_name_them() {
    for (label, field_name, takes_long_text, wanted) in [
        ("Add New Tag", "", false, "tag"),
        ("Enter your e-mail address *", "", false, "e_mail_address"),
        ("New name", "", false, "new_name"),
        ("e.g. Penicillin", "allergy[substance]", false, "substance"),
        ("Empty block; start writing or type forward slash", "", true, "text"),
        ("Leave a comment", "content", true, "comment"),
        ("Type into this box to filter down the list", "", false, "search"),
        ("받는 사람", "_to", false, "to"),
    ] {
        let mut typing = fill(label, "words", "/new");
        typing.controls[0] = Control { field_name: field_name.into(), takes_long_text, ..typing.controls[0].clone() };
        assert_eq!(drafted(vec![typing], "true").input.keys().collect::<Vec<_>>(), [wanted]);
    }
}

#[test]
fn gestures_become_choices_and_equal_amounts_stay_apart() {
    let actions = vec![
        fill("Count", "1", "/new"),
        fill("Price", "1", "/new"),
        click("combobox \"Team\"", "/new", "/new"),
        click("option \"Sales EMEA\"", "/new", "/new"),
        post("button \"Save\"", "/new", "/new"),
        RecordedAction { had_success: true, ..open("/new", "/entries/61") },
    ];
    let recorded = drafted(actions, "true");
    assert_eq!(Value::from(recorded.input), json!({ "count": "1", "price": "1", "team": "Sales EMEA" }));
    assert!(recorded.source.contains("select_option") && !recorded.source.contains("61"), "{}", recorded.source);
}

#[test]
fn only_a_write_that_may_change_something_is_a_commit() {
    let call = |name: &str| WriteKind::Call(format!("POST /rpc {name}"));
    let sending = |writes, purpose| RecordedAction { writes, purpose, ..post("button \"Go\"", "/", "/") };
    let other = |writes| sending(writes, Purpose::Other);
    for (first, last, commits) in [
        (other(vec![call("defaults")]), other(vec![WriteKind::Change]), vec![3]),
        (other(vec![call("run")]), other(vec![call("run")]), vec![2, 3]),
        (sending(vec![call("process")], Purpose::Sending), other(vec![WriteKind::Change]), vec![2, 3]),
        (other(vec![WriteKind::Change]), other(vec![call("process")]), vec![2, 3]),
        (other(vec![WriteKind::Consent]), other(vec![WriteKind::Change]), vec![2, 3]),
        (sending(vec![WriteKind::Change], Purpose::SignIn), other(vec![WriteKind::Change]), vec![3]),
    ] {
        let described = format!("{:?} {:?}", first.writes, last.writes);
        assert_eq!(drafted(vec![first, last], "true").commits, commits, "{described}");
    }
}

#[test]
fn a_link_that_looks_like_a_command_is_none_if_it_shows_its_form() {
    for (lands_on, commits) in [("/users/add/", vec![4]), ("/basket", vec![2, 4])] {
        let save = RecordedAction { writes: vec![WriteKind::Change], ..post("button \"Save\"", lands_on, "/") };
        let actions = vec![post("link \"Add\"", "/", lands_on), fill("Name", "Ana", lands_on), save];
        assert_eq!(drafted(actions, "true").commits, commits);
    }
}

#[test]
fn a_form_that_was_opened_by_mistake_is_no_commit() {
    for (wrong, commits) in [("/groups/add/", vec![4]), ("/groups/7/add", vec![2, 6]), ("/add?item=a", vec![2, 6])] {
        let actions = vec![
            open("/", "/"),
            post("link \"Add group\"", "/", wrong),
            action("navigate_back", json!({}), wrong, "/"),
            post("link \"Add user\"", "/", "/users/add/"),
            fill("Name", "Ana", "/users/add/"),
            RecordedAction { writes: vec![WriteKind::Change], ..post("button \"Save\"", "/users/add/", "/") },
        ];
        assert_eq!(drafted(actions, "true").commits, commits, "{wrong}");
    }
}

#[test]
fn a_taught_draft_keeps_corrections_and_no_value_of_its_own() {
    let mut tick = click("checkbox \"Paid\"", "/add", "/add");
    (tick.controls[0].entry, tick.controls[0].state) = (Entry::Tick, Some(true));
    let actions = vec![
        fill("Number", "INV-010", "/add"),
        click("textbox \"Note\"", "/add", "/add"),
        fill("Note", "By post", "/add"),
        tick,
        fill("Number", "INV-100", "/add"),
        post("button \"Save\"", "/add", "/list"),
    ];
    let header = Header {
        name: "add",
        success: "shows('Added INV-100')",
        input_names: ["number", "note", "paid"].map(|name| (name.into(), Some(name.into()))).into(),
        // Its success needs the number.
        optional_inputs: vec!["note".into(), "number".into()],
        ..Header::default()
    };
    let Recorded { source, input, .. } = record::program(header, actions).unwrap();
    assert_eq!(Value::from(input), json!({ "note": "By post", "paid": true, "number": "INV-100" }));
    let schema = Program::parse("add", &source, catalog::all()).unwrap().input;
    assert_eq!((&schema["required"], &schema["properties"]["paid"]["default"]), (&json!(["number"]), &json!(false)));
    assert_eq!(source.matches("if: input.note != null").count(), 1, "{source}");
}

const WRITTEN: &str = r#"surefoot: 1
origins: [https://shop.test]
input: { properties: { name: { type: string } } }
steps:
- navigate: /add
# The form.
- fill_form:
    fields:
      - { target: textbox "Name", value: "${{ input.name }}" }
      - { target: textbox "Price", value: "1" }

- click: button "Save"
  commit: true
- read: main
- click: link "Home" # The end.
"#;

fn changed_lines(steps: std::ops::Range<usize>, lost: &str, actions: &[RecordedAction]) -> String {
    let variables = json!({ "input": { "name": "Kettle" } });
    let proposed = propose(
        WRITTEN,
        steps,
        Some(lost),
        actions,
        &mut Parameterizer::for_run("add", variables.as_object().unwrap()),
        catalog::all(),
    )
    .unwrap();
    Program::parse("add", &proposed, catalog::all()).unwrap_or_else(|mistakes| panic!("{mistakes:?}\n{proposed}"));
    let only_in = |one: &str, other: &str, mark: &str| -> String {
        one.lines()
            .filter(|line| other.lines().all(|kept| kept != *line))
            .map(|line| format!("{mark}{line}\n"))
            .collect()
    };
    only_in(WRITTEN, &proposed, "<") + &only_in(&proposed, WRITTEN, ">")
}

#[test]
fn a_proposal_changes_only_what_was_done_differently() {
    let (banner, store) = (click("button \"Accept\"", "/add", "/add"), post("button \"Store Kettle\"", "/add", "/add"));
    let renamed = "<- click: button \"Save\"\n>- click: { target: 'button \"Store ${{ input.name }}\"' }\n";
    assert_eq!(changed_lines(2..3, "/target", std::slice::from_ref(&store)), renamed);
    assert_eq!(changed_lines(2..5, "/target", &[store, click("link \"Home\"", "/add", "/")]), renamed);
    assert_eq!(
        changed_lines(2..2, "/target", &[banner]),
        ">- click: { target: button \"Accept\" }\n>  commit: false\n"
    );
    assert_eq!(
        changed_lines(1..2, "/fields/0/target", &[fill("Title", "Kettle", "/add")]),
        "<      - { target: textbox \"Name\", value: \"${{ input.name }}\" }\n>      - { target: textbox \"Title\", value: \"${{ input.name }}\" }\n"
    );
    let enter = RecordedAction {
        is_submit: true,
        has_written: true,
        ..action("press_key", json!({ "key": "Enter" }), "/add", "/add")
    };
    assert_eq!(changed_lines(2..3, "/target", &[enter]), "<- click: button \"Save\"\n>- press_key: { key: Enter }\n");
}

#[test]
fn a_read_stands_for_its_text_only_in_later_steps() {
    let wait = |text: &str| action("wait_for", json!({ "text": text }), "/", "/");
    let read = action("read", json!({ "target": "status \"\"" }), "/", "/");
    let actions = vec![
        fill("Receipt", "Coach", "/"),
        post("button \"File\"", "/", "/"),
        wait("Filed Coach"),
        RecordedAction { read: Some("Filed Coach".into()), ..read },
    ];
    let source = drafted(actions, "shows('Filed Coach')").source;
    assert_eq!(source.matches("Filed ${{ input.receipt }}").count(), 2, "{source}");
}
