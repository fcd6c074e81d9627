//! A Python program's process. It gets the SDK as source, and ends itself when its standard input closes, as that does
//! when the host dies: see `_boot.py`.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use parking_lot::Mutex;
use serde_json::{Value, json};
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};
use tokio_util::sync::CancellationToken;

use crate::state::caller::run_stopped;

macro_rules! sdk {
    ($file:literal) => {
        include_str!(concat!("../../../../python/", $file, ".py"))
    };
}

const BOOT: &str = sdk!("_boot");
const MODULES: &[(&str, &str)] = &[
    ("surefoot", sdk!("__init__")),
    ("surefoot._binary", sdk!("_binary")),
    ("surefoot._browser", sdk!("_browser")),
    ("surefoot._client", sdk!("_client")),
    ("surefoot._program", sdk!("_program")),
    ("surefoot._replies", sdk!("_replies")),
];
/// Runs [`BOOT`], with the working folder off the path so that no file there stands in for the standard library.
const STUB: &str = "import sys; sys.path[:] = filter(None, sys.path); exec(sys.stdin.buffer.read(int(sys.argv[1])))";
const GREETING: &str = "surefoot program";
/// On Windows, `python3` is usually a link to the Store.
const USUAL_INTERPRETER: &str = if cfg!(windows) { "python" } else { "python3" };
/// The host has the environment of whichever client started it, which may be another project's.
const FOREIGN_VARIABLES: &[&str] = &["PYTHONHOME", "PYTHONPATH", "PYTHONINSPECT", "VIRTUAL_ENV"];

const MAX_REQUEST_BYTES: usize = 4 << 20;
const MAX_PRINTED_BYTES: usize = 1 << 20;
const KEPT_PRINTED_BYTES: usize = 4 << 10;
const MAX_LINES_BEFORE_GREETING: usize = 1000;
/// The interpreter's own start is not held to `--python-timeout`.
const STARTING_TIME: Duration = Duration::from_secs(30);
const EXITING_TIME: Duration = Duration::from_secs(2);
/// A child of the program may hold its pipes open.
const LAST_OUTPUT_TIME: Duration = Duration::from_millis(200);

pub struct Process {
    child: Child,
    replies: ChildStdin,
    requests: FramedRead<ChildStdout, AnyDelimiterCodec>,
    step_timeout: Duration,
    cancel: CancellationToken,
    printed: Arc<Printed>,
    listening: JoinHandle<()>,
}

#[derive(Default)]
struct Printed {
    tail: Mutex<Vec<u8>>,
    too_much: CancellationToken,
}

impl Process {
    pub fn spawn(settings: &Settings, cancel: CancellationToken) -> Result<Self, ToolError> {
        let interpreter = settings.python.clone().unwrap_or_else(|| USUAL_INTERPRETER.into());
        let mut command = Command::new(&interpreter);
        command
            .args(["-B", "-c", STUB, &BOOT.len().to_string()])
            .current_dir(&settings.workspace)
            .envs(&settings.environment);
        for name in FOREIGN_VARIABLES.iter() {
            _ = command.env_remove(name);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let unstarted = |cause: String| {
            let shown = Encoder::default().quote(&interpreter.to_string_lossy());
            let message = format!("cannot start {shown} ({cause}). Install Python 3.10 or later, or pass --python.");
            ToolError::refused(Code::PythonError, message)
        };
        let mut child = command.spawn().map_err(|error| unstarted(error.to_string()))?;
        let (Some(replies), Some(requests), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(unstarted("it has no pipes".into()));
        };
        let lines = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_REQUEST_BYTES);
        let printed = Arc::new(Printed::default());
        Ok(Self {
            listening: tokio::spawn(listen(stderr, Arc::clone(&printed))),
            requests: FramedRead::new(requests, lines),
            step_timeout: Duration::from_millis(settings.python_timeout),
            child,
            replies,
            cancel,
            printed,
        })
    }

    pub async fn begin(&mut self, mut start: Value) -> Result<(), ToolError> {
        start["modules"] = MODULES.iter().copied().collect();
        start["patience"] = json!(self.step_timeout.as_secs_f64());
        let step_timeout = std::mem::replace(&mut self.step_timeout, STARTING_TIME);
        let greeted = async {
            self.write(format!("{BOOT}{start}\n")).await?;
            for _ in 0..MAX_LINES_BEFORE_GREETING {
                if self.receive().await? == GREETING {
                    return Ok(());
                }
            }
            Err(failed("it only prints."))
        };
        let greeted = greeted.await;
        self.step_timeout = step_timeout;
        greeted.map_err(|error| match error.code {
            Code::PythonError => failed("Python did not start. --python must name Python 3.10 or later."),
            _ => error,
        })
    }

    pub async fn send(&mut self, reply: &Value) -> Result<(), ToolError> {
        self.write(format!("{reply}\n")).await
    }

    /// If the process has gone, the next `receive` says how.
    async fn write(&mut self, text: String) -> Result<(), ToolError> {
        let written = timeout(self.step_timeout, self.replies.write_all(text.as_bytes()));
        match self.cancel.run_until_cancelled(written).await {
            Some(Ok(_)) => Ok(()),
            Some(Err(_)) => Err(self.hung()),
            None => Err(run_stopped()),
        }
    }

    pub async fn receive(&mut self) -> Result<String, ToolError> {
        let exit = async {
            _ = self.child.wait().await;
            sleep(LAST_OUTPUT_TIME).await;
        };
        let line = tokio::select! {
            biased;
            () = self.cancel.cancelled() => return Err(run_stopped()),
            () = self.printed.too_much.cancelled() => {
                return Err(failed(format!("it printed over {} MiB. Write that much to a file.", MAX_PRINTED_BYTES >> 20)));
            }
            line = self.requests.next() => Some(line),
            () = exit => Some(None),
            () = sleep(self.step_timeout) => None,
        };
        match line.ok_or_else(|| self.hung())? {
            Some(Ok(line)) => Ok(String::from_utf8_lossy(&line).into_owned()),
            Some(Err(_)) => Err(failed(format!("a request or its result is over {} MiB.", MAX_REQUEST_BYTES >> 20))),
            None => {
                let status = timeout(EXITING_TIME, self.child.wait()).await.ok().and_then(Result::ok);
                let how = status.map_or("it closed its pipe".into(), |status| status.to_string());
                Err(failed(format!("its process ended before main returned ({how}).")))
            }
        }
    }

    fn hung(&self) -> ToolError {
        let seconds = self.step_timeout.as_secs_f64();
        failed(format!(
            "it took no step for {seconds} s, and was ended. If it needs longer, raise --python-timeout (milliseconds)."
        ))
    }

    /// Gives the process time to close its files.
    pub async fn let_exit(&mut self) {
        _ = timeout(EXITING_TIME, self.child.wait()).await;
    }

    /// Gives the end of what it printed.
    pub async fn end(self) -> String {
        let Self { mut child, replies, printed, mut listening, .. } = self;
        drop(replies);
        _ = timeout(EXITING_TIME, child.wait()).await;
        _ = timeout(LAST_OUTPUT_TIME, &mut listening).await;
        listening.abort();
        let tail = printed.tail.lock();
        String::from_utf8_lossy(&tail).trim_end().to_owned()
    }
}

async fn listen(mut stderr: ChildStderr, printed: Arc<Printed>) {
    let mut chunk = vec![0; KEPT_PRINTED_BYTES];
    let mut total = 0;
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        total += length;
        if total > MAX_PRINTED_BYTES {
            printed.too_much.cancel();
        }
        let mut tail = printed.tail.lock();
        tail.extend(&chunk[..length]);
        if let excess @ 1.. = tail.len().saturating_sub(KEPT_PRINTED_BYTES) {
            // By the mark, the encoder knows what is left of a password that was cut.
            tail.splice(..excess + "…".len(), "…".bytes());
        }
    }
}

fn failed(message: impl Into<String>) -> ToolError {
    ToolError::failed(Code::PythonError, message)
}
