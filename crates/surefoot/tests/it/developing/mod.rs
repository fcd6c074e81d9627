//! A coding agent checks its own application: what broke, fresh code, the project's files, and programs as tests.

mod errors;
mod loading;
mod testing;

use axum::http::header;

use crate::support::Site;

impl Site {
    fn script(&self, path: &str, source: &str) {
        let source = source.to_owned();
        self.handle(path, move |_| std::future::ready(([(header::CONTENT_TYPE, "text/javascript")], source.clone())));
    }
}
