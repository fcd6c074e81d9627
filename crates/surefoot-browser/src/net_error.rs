//! Why a request failed in the network.

/// The failures that something is decided by have a variant each.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NetError {
    /// It was cancelled, or the answer was no page, such as a download or a 204.
    Aborted,
    BlockedByClient,
    /// A history move to a page that came by POST, and is no longer cached.
    CacheMiss,
    ConnectionRefused,
    /// The site answered with an error status and no page.
    HttpErrorWithoutBody,
    NameNotResolved,
    UnsafePort,
    /// A bad certificate or a failed handshake, with its name.
    Tls(String),
    Other(String),
}

impl NetError {
    pub(crate) fn named(name: &str) -> Self {
        let known = [
            Self::Aborted,
            Self::BlockedByClient,
            Self::CacheMiss,
            Self::ConnectionRefused,
            Self::HttpErrorWithoutBody,
            Self::NameNotResolved,
            Self::UnsafePort,
        ];
        match known.into_iter().find(|error| error.name() == name) {
            Some(error) => error,
            None if name.starts_with("ERR_CERT") || name.starts_with("ERR_SSL") => Self::Tls(name.to_owned()),
            None => Self::Other(name.to_owned()),
        }
    }

    /// As the browser's own error page shows it.
    pub fn name(&self) -> &str {
        match self {
            Self::Aborted => "ERR_ABORTED",
            Self::BlockedByClient => "ERR_BLOCKED_BY_CLIENT",
            Self::CacheMiss => "ERR_CACHE_MISS",
            Self::ConnectionRefused => "ERR_CONNECTION_REFUSED",
            Self::HttpErrorWithoutBody => "ERR_HTTP_RESPONSE_CODE_FAILURE",
            Self::NameNotResolved => "ERR_NAME_NOT_RESOLVED",
            Self::UnsafePort => "ERR_UNSAFE_PORT",
            Self::Tls(name) | Self::Other(name) => name,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_error_keeps_its_name() {
        for (name, wanted) in [
            ("ERR_CACHE_MISS", NetError::CacheMiss),
            ("ERR_CERT_DATE_INVALID", NetError::Tls("ERR_CERT_DATE_INVALID".into())),
            ("ERR_CONNECTION_RESET", NetError::Other("ERR_CONNECTION_RESET".into())),
        ] {
            assert_eq!(NetError::named(name), wanted);
            assert_eq!(wanted.name(), name);
        }
    }
}
