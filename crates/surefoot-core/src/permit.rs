//! Proof that a submit has passed the broker's checks.

/// Input that may submit demands one, so a tool that forgets the journal does not compile.
#[derive(Debug)]
#[must_use = "pass it to the input that submits"]
pub struct SubmitPermit(());

impl SubmitPermit {
    /// Only the host's `begin_submit` may call this, which `clippy.toml` enforces.
    pub fn issue() -> Self {
        Self(())
    }
}
