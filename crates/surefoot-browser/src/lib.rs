//! Drives Chromium over a DevTools pipe. Internal to surefoot: no stable API.
