//! Prints a tab.

use base64::Engine;
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use super::Page;
use crate::{Error, Result};

impl Page {
    pub async fn pdf(&self, deadline: Instant) -> Result<Vec<u8>> {
        #[derive(Deserialize)]
        struct Printed {
            data: String,
        }
        const METHOD: &str = "Page.printToPDF";
        self.check()?;
        let Printed { data } = self.race(deadline, self.session.call(METHOD, json!({}))).await?;
        let decoded = base64::engine::general_purpose::STANDARD.decode(data);
        decoded.map_err(|error| Error::Protocol { method: METHOD, message: error.to_string() })
    }
}
