//! A case is some commands in a row, and what the last does with each row: `n` sends it as new, `d` finds it done,
//! `e` finds it done with other cells, and `?` asks.

use std::collections::BTreeMap;

use serde_json::json;
use surefoot_core::program::Body;
use surefoot_core::status::RunStatus;

use super::*;
use crate::{InputContract, Options, check};

#[derive(Default)]
struct Project {
    known: BTreeMap<String, KnownRow>,
    /// Its runs get no notes, as in the first release.
    is_old: bool,
    problems: String,
}

impl Project {
    /// A header names its fields: `amount#` is a number, `day@` a date, `n-` is no field, and `id*` a key column.
    /// Lines are parted by ` / `. After ` | ` come `rows=`, `same=`, `new=` and values for `--input`.
    /// A row that holds `bad` fails before its commit.
    fn run(&mut self, command: &str) -> String {
        let (table, flags) = command.split_once(" | ").unwrap_or((command, ""));
        let (header, lines) = table.split_once(" / ").unwrap();
        let name = |column: &str| column.trim_end_matches(['#', '@', '-', '*']).to_owned();
        let mut flags: BTreeMap<_, _> = flags.split_whitespace().filter_map(|flag| flag.split_once('=')).collect();
        let [rows, same, new] = ["rows", "same", "new"].map(|flag| flags.remove(flag).map(|it| it.parse().unwrap()));
        let shared: Map<String, Value> = flags.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        let schema = |column: &str| match () {
            () if column.contains('#') => json!({ "type": "number" }),
            () if column.contains('@') => json!({ "type": "string", "format": "date" }),
            () => json!({ "type": "string" }),
        };
        let fields = header.split(',').filter(|it| !it.contains('-')).map(|column| (name(column), schema(column)));
        let program = program(json!({ "properties": fields.collect::<Map<_, _>>() }));
        let key_columns = header.split(',').filter(|column| column.contains('*')).map(name).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        let names: Vec<String> = header.split(',').map(name).collect();
        std::fs::write(&file, format!("{}\n{}", names.join(","), lines.replace(" / ", "\n"))).unwrap();
        let contract =
            InputContract { schema: &program.input, shared: &shared, validate: &|_| Vec::new(), redact: &Map::clone };
        let mut rows = check(file.path(), &Options { rows, key_columns, ..Options::default() }, &contract).unwrap();

        let mut history = History::new("row:").unwrap();
        self.known.values().for_each(|known| history.add(known).unwrap());
        let (same_rows, new_rows) = (same.as_ref(), new.as_ref());
        let context = Context { program: &program, shared: &shared, same_rows, new_rows, open_batches: &[] };
        let mut invalid = InvalidFile::new("rows.csv".as_ref());
        let mut matched = match_rows(&mut rows, history, &context, &mut invalid).unwrap();
        self.problems = invalid.to_string();
        let findings = matched.findings.read().unwrap().filter(|_| invalid.count == 0);
        for (key, note) in matched.answers.read().unwrap().chain(findings).map(Result::unwrap) {
            self.entry(key).note = Some(note);
        }
        let letter = |MatchedRow { row, earlier }| match earlier {
            _ if invalid.errors.iter().any(|error| error.row == Some(row.number)) => '?',
            Some(Earlier { changes: None, .. }) => 'd',
            Some(_) => 'e',
            None if invalid.count > 0 => 'n',
            None => {
                self.send(row, &program, &matched.note);
                'n'
            }
        };
        matched.rows.read().unwrap().map(Result::unwrap).map(letter).collect()
    }

    fn entry(&mut self, key: String) -> &mut KnownRow {
        let empty = KnownRow { key: key.clone(), folder: None, note: None, run: None, input: Map::new() };
        self.known.entry(key).or_insert(empty)
    }

    fn send(&mut self, row: Row, program: &Program, note: &RowNote) {
        let (status, commits) = if row.input.values().any(|value| value == "bad") {
            (RunStatus::Failed, 0)
        } else {
            (RunStatus::Succeeded, 1)
        };
        let id = format!("r{}", self.known.len() + 1);
        let run = RowRun { id, status, result: Value::Null, code: None, message: String::new(), commits, ended: None };
        let note = Some(note.clone()).filter(|_| !self.is_old);
        let known = self.entry(row.key);
        (known.run, known.input, known.note) = (Some(run), program.redact_input(&row.input).0, note);
    }
}

fn program(input: Value) -> Program {
    Program {
        name: "job".into(),
        description: String::new(),
        origins: Vec::new(),
        profile: None,
        reads: Vec::new(),
        input,
        result: Value::Null,
        guard: None,
        success: None,
        body: Body::Python(String::new()),
    }
}

/// Each case has to hold after runs of the first release too, unless it starts with `noted: `.
#[track_caller]
fn check_cases(cases: &[&str]) {
    let mut wrong = Vec::new();
    for (case, is_old) in cases.iter().flat_map(|case| [(case, false), (case, true)]) {
        let (commands, wanted) = case.trim_start_matches("noted: ").split_once(" => ").unwrap();
        let mut project = Project { is_old, ..Project::default() };
        let mut last = String::new();
        for command in commands.split("; ") {
            last = project.run(command);
            project.is_old = false;
        }
        if last != wanted && !(is_old && case.starts_with("noted: ")) {
            wrong.push(format!("{case}, but {last} (first release: {is_old})"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_row_is_found_whatever_became_of_its_key() {
    check_cases(&[
        "id / A-1 / A-2; id* / A-1 / A-2 / A-3 => ddn",
        "id*,note / 1,Taxi / 2,Taxi; id,note / 2,Taxi / 1,Taxi => dd",
        "id*,note / 1,Taxi / 2,Bus; id,note* / 1,Taxi / 2,Bus => dd",
        "id,note / 1,Taxi / 2,Bus; id*,note / 1,Train / 3,Bus => en",
        "n-,note / 1,Taxi / 2,Bus; n-*,note / 1,Taxi / 2,Bus => dd",
        "noted: n-*,m-,note / 1,7,Taxi / 2,8,Taxi; n-,m-*,note / 1,7,Taxi / 2,8,Taxi => dd",
        "id / A-1 / A-2 | team=red; id / A-1 / A-2 | team=blue => dd",
        "id / A-1 | team=red; id,team / A-1,red => d",
        "id,note / A-1,Taxi; id,note,town / A-1,Taxi,Bern => d",
        "id,note / A-1,Taxi; id / A-1 => d",
        "id,note / A-1,Taxi / A-2,Bus; code,text / A-1,Taxi / A-2,Bus => dd",
        "who,amount / Ann,12.50 / Ben,0041; who,amount# / Ann,12.50 / Ben,41 => dd",
        "who,day / Ann,31.01.2024; who,day@ / Ann,31.01.2024 => d",
        "id*,amount / 1,12.50; id*,sum# / 1,12.50 => d",
    ]);
}

#[test]
fn a_row_that_may_be_a_correction_is_asked_about() {
    check_cases(&[
        "id / 1234; id / INV-01234 / INV-01235 => ?n",
        "id,note / A-1,Lunch / A-2,Taxi; id,note / A-1,Dinner / A-2,Taxi => ?d",
        "id,note / A-1,Lunch / A-2,Taxi; id,note / A-7,Lunch / A-2,Taxi => ?d",
        "id,note,amount# / A-1,Lunch,9; id,note,amount# / A-1,Dinner,19 => ?",
        "who,amount# / Ann,10 / Ben,10; who,amount# / Ben,10 / Ann,12 / Cy,7 => d?n",
        "who,note / Ann, / Ben,Taxi; who,note / Ann,Bus / Ben,Taxi => ?d",
        "mail,amount# / a@x.test,10 / b@x.test,10; mail,amount# / a@x.test,12 / b@x.test,12 => ??",
        "day@,what,amount# / 2026-03-03,Taxi,9; day@,what,amount# / 2026-03-03,Taxi,19 => ?",
        "title / Launch notse / Other; title / Launch notes / Other => ?d",
        "who,amount# / Ann,10 / Ben,5; who,amount# / Ann,12 / Ben,7 => ??",
        "size / small; size / Small => ?",
        "who,amount# / Ann,10 / Ben,5 | team=red; who,amount# / Ann,12 / Ben,5 | team=blue => ?d",
        "noted: id*,note / 1,Taxi; id,note* / 1,Bus => ?",
        "id,note / 1,Taxi; code,note / 2,Taxi => ?",
        "note / Taxi; note,town / Taxi,Bern / Taxi,Rome => ??",
        "who,token / Ann,one; who,token / Ann,two => ?",
        "id,note / A-1,bad; id,note / A-1,Taxi; id,note / A-1,bad => ?",
    ]);
}

#[test]
fn new_rows_simply_run() {
    check_cases(&[
        "id / A-1 / A-2; id / A-2 / A-3 => dn",
        "name,right / Sales,Can view log entries; name,right / Ops,Can view log entries => n",
        "title / Room A / Room B; title / Room B / Room C => dn",
        "id,note / A-1,Lunch / A-2,Taxi; id,note / A-3,Lunch / A-4,Taxi => nn",
        "id,note / A-1,Lunch; id,note / A-1,Lunch / A-2,Lunch / A-1,Taxi => dnn",
        "id,note / A-1,Lunch / A-2,bad; id,note / A-1,Lunch / A-2,Lunch => dn",
        "id,note / A-1,Lunch / A-2,bad; id,note / A-2,Lunch => n",
        "id,note / A-1,Lunch with the auditors; id,note / A-2,Lunch with the auditors => n",
        "mail,month,pay# / a@x.test,March,10; mail,month,pay# / a@x.test,April,10 => n",
        "staff,day@,pay# / E-17,2026-03-31,10; staff,day@,pay# / E-17,2026-04-30,10 => n",
        "mail,bill / a@x.test,INV-1; mail,bill / a@x.test,INV-9 => n",
        "team,who / Sales,Ann / Sales,Ben; team,who / Sales,Cy => n",
        "who,team,role / Ann,Sales,User; who,team,role / Ben,Sales,User => n",
        "id,what,amount# / 1,Lunch,9; id,what,amount# / 1,Hotel,90 => n",
        "id*,note / 1,Taxi / 2,Bus; id*,note / 2,Bus / 10,Taxi => dn",
        "noted: n-*,note / 1,Taxi; n-*,note / 2,Taxi => n",
        "n-,note / 1,Taxi; n-*,note / 1,Taxi; n-*,note / 2,Taxi => n",
        "who,amount# / Ann,1 / Ann,2 / Ann,3 | rows=2-3; who,amount# / Ann,1 / Ann,2 / Ann,3 | rows=3-4 => dn",
        // Last month's rows are missing from this month's file, and never were in it.
        "who,day@ / Ann,2026-03-01 / Ben,2026-03-01; who,day@ / Ann,2026-04-01; \
         who,day@ / Ann,2026-04-01 / Ben,2026-04-01 => dn",
    ]);
}

#[test]
fn an_answer_holds_and_counts_only_for_rows_in_question() {
    let mut project = Project::default();
    project.run("id,note / A-1,Lunch / A-2,Taxi / A-3,Bus");
    let edited = "id,note / A-1,Team lunch / A-2,bad / A-3,Bus / A-4,Tram";
    assert_eq!(project.run(edited), "??dn");
    let question =
        r#"rows.csv, row 2: it may be the row that r1 sent: note was "Lunch" and is "Team lunch". Pass --same-rows 2"#;
    assert!(project.problems.starts_with(question), "{}", project.problems);
    assert_eq!(project.run(&format!("{edited} | same=2 new=2")), "??dn");
    assert_eq!(project.run(&format!("{edited} | same=2,5")), "e?dn");
    assert_eq!(project.run(&format!("{edited} | new=2-")), "endn");
    assert_eq!(project.run(edited), "endd");
}
