//! Coming from Playwright MCP with its flags, variables and files. `scripts/compat/playwright.sh` holds them against the real one.

#[cfg(unix)]
mod attaching;
mod context;
#[cfg(unix)]
mod extension;
#[cfg(unix)]
mod person;
mod serving;
mod settings;
