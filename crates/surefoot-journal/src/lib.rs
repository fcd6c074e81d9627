//! The SQLite journal. Internal to surefoot: no stable API.
