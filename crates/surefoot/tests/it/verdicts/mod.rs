//! A write's verdict agrees with the site's own record, and a repeat is held only when it may be a second copy.

mod answers;
mod connections;
mod repeats;
mod side_requests;

use axum::http::{StatusCode, header};

use crate::support::Site;

const JSON: &str = "application/json";

impl Site {
    fn answer(&self, path: &str, status: u16, media_type: &'static str, body: impl Into<Vec<u8>>) {
        let (status, body) = (StatusCode::from_u16(status).unwrap(), body.into());
        self.handle(path, move |_| std::future::ready((status, [(header::CONTENT_TYPE, media_type)], body.clone())));
    }
}
