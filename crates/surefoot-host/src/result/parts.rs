//! The parts of a tool's result. Each knows about how many bytes it will take in a reply.

/// About what a reply adds to a fact about the page.
const LABEL_BYTES: usize = 24;
/// About what a reply adds to a modal or an event.
const SENTENCE_BYTES: usize = 80;
const FOLD_ADVICE: &str = "browser_snapshot opens a `more` line by its ref; browser_find searches all of the page.";
const CUT_ADVICE: &str = "A long text ends in … where it was cut; browser_read gives all of it.";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Line {
    Text(String),
    /// An item of a list.
    Note(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PageFact {
    Url(String),
    Title(String),
    HttpStatus(u16),
    Scroll(String),
    /// The secrets that the page may be given.
    Secrets(String),
    /// A sentence on the tools of the site's other pages.
    ToolsElsewhere(String),
    /// A line for each of the site's programs.
    Programs(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Modal {
    Dialog { kind: String, message: String },
    FileChooser,
}

/// A page's lines, or those that changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tree {
    pub text: String,
    /// It has the first folds that the client sees in this tab.
    pub explains_folds: bool,
    pub has_cut_text: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    TabOpened {
        number: u64,
        url: Option<String>,
    },
    TabClosed(u64),
    DownloadRunning {
        name: String,
    },
    DownloadSaved {
        name: String,
        bytes: u64,
        path: String,
    },
    DownloadCutShort {
        name: String,
    },
    DownloadLeftToBrowser {
        name: String,
    },
    DownloadNotSaved {
        name: String,
        why: String,
    },
    /// Origin policy stopped requests to these origins, and to more if `has_more`.
    Blocked {
        origins: Vec<String>,
        has_more: bool,
    },
    ConsoleEntries(usize),
    AppStopped,
    /// News that is about no page, such as a person's answer.
    Notice(String),
}

impl Line {
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len() + 1,
            Self::Note(text) => text.len() + 3,
        }
    }
}

impl std::fmt::Display for Line {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Note(text) => write!(f, "- {text}"),
        }
    }
}

impl PageFact {
    pub(super) fn size(&self) -> usize {
        LABEL_BYTES
            + match self {
                Self::Url(text)
                | Self::Title(text)
                | Self::Scroll(text)
                | Self::Secrets(text)
                | Self::ToolsElsewhere(text) => text.len(),
                Self::HttpStatus(_) => 0,
                Self::Programs(lines) => lines.iter().map(String::len).sum(),
            }
    }
}

impl Modal {
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Dialog { message, .. } => SENTENCE_BYTES + message.len(),
            Self::FileChooser => SENTENCE_BYTES,
        }
    }
}

impl Tree {
    /// To be kept free of a tree's budget.
    pub const ADVICE_BYTES: usize = FOLD_ADVICE.len() + CUT_ADVICE.len();

    /// How to get what the tree leaves out.
    pub fn advice(&self) -> impl Iterator<Item = &'static str> {
        self.explains_folds.then_some(FOLD_ADVICE).into_iter().chain(self.has_cut_text.then_some(CUT_ADVICE))
    }

    pub(super) fn size(&self) -> usize {
        self.text.len() + 1 + self.advice().map(str::len).sum::<usize>()
    }
}

impl Event {
    pub(super) fn size(&self) -> usize {
        SENTENCE_BYTES
            + match self {
                Self::TabOpened { url, .. } => url.as_ref().map_or(0, String::len),
                Self::TabClosed(_) | Self::ConsoleEntries(_) | Self::AppStopped => 0,
                Self::DownloadRunning { name }
                | Self::DownloadCutShort { name }
                | Self::DownloadLeftToBrowser { name } => name.len(),
                Self::DownloadSaved { name, path: more, .. } | Self::DownloadNotSaved { name, why: more } => {
                    name.len() + more.len()
                }
                Self::Blocked { origins, .. } => origins.iter().map(String::len).sum(),
                Self::Notice(text) => text.len(),
            }
    }
}
