//! The end of a lesson: the person names the inputs and says what shows that it worked, and the draft is saved.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::interpolation::escaped;
use surefoot_core::program::record::{self, Header, Recorded};
use surefoot_core::secret::{self, MAX_VALUE_BYTES};
use ts_rs::TS;

use super::{Lesson, call};
use crate::reply::Reply;
use crate::result::explain::invalid;
use crate::services::recording::said_after_write;
use crate::services::secrets::SecretStore;
use crate::state::tab::Tab;
use crate::tools;

const MAX_SUGGESTIONS: usize = 4;

/// What the person is asked about.
#[derive(Serialize, TS)]
pub struct Draft {
    /// Each input's name, and what it was this time.
    pub inputs: Vec<(String, Value)>,
    /// The name and origin of each secret that stands for a typed password.
    pub secrets: Vec<(String, String)>,
    /// What the page said after the last write, as far as every run will show it.
    pub suggestions: Vec<String>,
    /// The same of the text that was pointed at.
    pub pointed: Option<String>,
}

#[derive(Deserialize, TS)]
pub struct DraftAnswers {
    /// A new name for each input. Without one, the value is the same in every run.
    pub names: BTreeMap<String, Option<String>>,
    /// The new names of those that may be left empty.
    pub optional: Vec<String>,
    /// The words that show that it worked.
    pub shows: String,
    /// The passwords to keep, by their secrets' names.
    pub passwords: BTreeMap<String, String>,
}

impl Lesson {
    pub async fn draft(&self, tab: &Tab, pointed: Option<String>) -> Result<Draft, ToolError> {
        let Recorded { input, secrets, .. } = self.recorded().await?;
        let (earlier, values) = {
            let kept = self.task.recording.lock();
            let values: Vec<String> =
                kept.actions.iter().flat_map(|action| action.texts()).map(str::to_owned).collect();
            (kept.said.clone(), values)
        };
        let lasting = |text: String| record::lasting_words(&[text], &values);
        let mut suggestions = Vec::new();
        for words in [earlier, said_after_write(tab, &[]).await].concat().into_iter().filter_map(lasting) {
            if suggestions.len() < MAX_SUGGESTIONS && !suggestions.contains(&words) {
                suggestions.push(words);
            }
        }
        let pointed = pointed.map(|text| lasting(text.clone()).unwrap_or(text));
        Ok(Draft { inputs: input.into_iter().collect(), secrets, suggestions, pointed })
    }

    /// The lesson goes on if this is refused.
    pub async fn save(&self, tab: &Arc<Tab>, answers: DraftAnswers) -> Result<Reply, ToolError> {
        let DraftAnswers { names, optional, shows, passwords } = answers;
        let recorded = self.recorded().await?;
        check_names(&recorded, &names)?;
        let shows = shows.trim();
        if shows.is_empty() {
            return Err(invalid("say which words show that it worked, so that a run can tell."));
        }
        let was_said = self.task.recording.lock().said.iter().any(|text| text.contains(shows));
        if !was_said && !tab.page.content.shows(shows).await.map_err(|error| tab.explain(&error))? {
            let message =
                "the page does not show those words, and did not after your last step. Point at some that it does.";
            return Err(ToolError::refused(Code::ExpectFailed, message));
        }
        for (name, origin) in recorded.secrets {
            if let Some(value) = passwords.get(&name).filter(|value| !value.is_empty()) {
                self.keep_secret(name, value.clone(), origin).await?;
            }
        }
        self.task.recording.lock().input_names = names;
        self.task.recording.lock().optional_inputs = optional;
        *self.task.tab.lock() = Some(Arc::clone(tab));
        let success = format!("shows('{}')", escaped(shows, '\''));
        let finish = json!({ "action": "finish", "save": self.name, "success": success });
        let _doing = self.doing.lock().await;
        let reply = call(&self.client, "task", finish).await;
        match reply.receipt.code.filter(|_| reply.receipt.outcome.is_error()) {
            Some(code) => {
                Err(ToolError::refused(code, reply.receipt.summary.clone())
                    .with_details(reply.after_headline().to_vec()))
            }
            None => Ok(reply),
        }
    }

    /// The draft as it would be now, with the recorder's own names.
    async fn recorded(&self) -> Result<Recorded, ToolError> {
        self.catch_up(true).await;
        let actions = self.task.recording.lock().all_actions(tools::definitions());
        let header = Header { name: &self.name, success: "true", ..Header::default() };
        actions.and_then(|actions| record::program(header, actions)).ok_or_else(|| {
            ToolError::refused(
                Code::NotAllowed,
                "a program must have 1 to 500 steps. If the job has more, discard this and teach a part of it.",
            )
        })
    }

    async fn keep_secret(&self, name: String, value: String, origin: String) -> Result<(), ToolError> {
        if value.len() > MAX_VALUE_BYTES {
            return Err(invalid(format!("a password must be at most {} KiB long.", MAX_VALUE_BYTES >> 10)));
        }
        let origins = secret::parse_origins(&[origin]).map_err(|cause| invalid(format!("the site {cause}.")))?;
        let store = SecretStore::new(&self.host.state.home, &self.client.settings);
        let stored = tokio::task::spawn_blocking(move || store.set(&name, &value, &origins, false).map(drop)).await;
        stored.unwrap_or_else(|error| Err(error.to_string())).map_err(|why| ToolError::failed(Code::FileError, why))?;
        self.host.services.secrets.load(&self.client.settings).await;
        Ok(())
    }
}

fn check_names(recorded: &Recorded, names: &BTreeMap<String, Option<String>>) -> Result<(), ToolError> {
    let wanted: Vec<&String> =
        recorded.input.keys().filter_map(|own| names.get(own).map_or(Some(own), Option::as_ref)).collect();
    for (index, name) in wanted.iter().enumerate() {
        let plain = record::identifier(name);
        if plain != **name {
            return Err(invalid(format!("an input's name may have only a to z, digits and _. Try {plain}.")));
        }
        if wanted[..index].contains(name) {
            return Err(invalid(format!("two inputs are called {name}. Give each a name of its own.")));
        }
    }
    Ok(())
}
