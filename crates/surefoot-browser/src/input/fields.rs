//! Input that our script gives a field from inside its document: focus, pickers, options, files and secrets.

use surefoot_core::permit::SubmitPermit;

use super::Action;
use crate::cdp::dom::SetFileInputFiles;
use crate::script::methods;
use crate::{Control, Problem, Result};

impl Action<'_> {
    /// Focuses the field and selects what `text` is to replace. It refuses a value of the wrong format.
    pub async fn focus_field(&mut self, text: &str, append: bool) -> Result<()> {
        self.start();
        self.note_entered(text);
        self.ask(methods::focus_field(text, append)).await
    }

    /// Gives the target the focus, for a key that follows.
    pub async fn focus(&self) -> Result<()> {
        self.ask(methods::focus_target()).await
    }

    /// Takes the focus out of the field. A key that is pressed next brings it back.
    pub async fn blur_field(&mut self) -> Result<()> {
        self.start();
        self.ask(methods::blur_field()).await
    }

    /// Sets a date, colour or range. Returns the value in the browser's own spelling.
    pub async fn pick(&mut self, text: &str) -> Result<String> {
        self.start();
        self.note_entered(text);
        self.ask(methods::pick(text)).await
    }

    /// Sets a select's options. Returns what it should then show.
    pub async fn choose(&mut self, values: &[String], _permit: &SubmitPermit) -> Result<String> {
        self.start();
        self.ask(methods::choose(values)).await
    }

    /// Returns the names and sizes that the input received.
    pub async fn give_files(&mut self, paths: &[String], _permit: &SubmitPermit) -> Result<Option<String>> {
        let backend_node_id = self.file_input.ok_or(Problem::Unknown)?;
        self.start();
        let given = self.world()?.session.run(SetFileInputFiles { files: paths.to_vec(), backend_node_id });
        self.page.liveness.race(given).await?;
        self.ask(methods::received_files()).await
    }

    /// The origin whose rights the target's document has: a blank frame's parent's, and `null` in a sandbox.
    pub async fn true_origin(&self) -> Result<String> {
        self.ask(methods::true_origin()).await
    }

    /// Keys that are sent through the browser go to whichever frame has the focus by then, and that may be another
    /// site's. So a secret is entered by the script.
    pub async fn give_secret(&mut self, value: &str, append: bool, is_by_key: bool) -> Result<()> {
        self.start();
        let world = self.world()?;
        self.page.frames.note_secret_where(|id, _| id == world.frame);
        self.ask(methods::give_secret(value, append, is_by_key)).await
    }

    /// Remembers what the field is given, so that the write which sends it can be recognised.
    fn note_entered(&self, text: &str) {
        let Control { line, is_password, is_for_search, .. } = &self.control;
        if !is_password && !is_for_search {
            self.page.network.change_entered(|entered| entered.add(Some(line.reference()), text));
        }
    }
}
