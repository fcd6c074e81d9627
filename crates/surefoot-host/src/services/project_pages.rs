//! Pages that are files in the project. A `file:` page could frame any other file, and cannot load modules. So such a
//! page gets an origin of its own, where the tab is answered with the files that could also be uploaded.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use surefoot_browser::{ProjectFile, ProjectFiles};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::interpolation::percent_encoded;
use surefoot_core::origin::{PROJECT_ORIGIN, origin_of};
use surefoot_core::settings::Settings;
use url::Url;

use super::{files, uploads};

const MAX_FILE_BYTES: u64 = 50 << 20;

/// What one page may load.
struct Site {
    settings: Settings,
    home: PathBuf,
    /// The project's folder, and then the page's own: a built application names its files from there.
    roots: Vec<PathBuf>,
    /// The page is in the output folder, so it may be a download, and gets nothing from outside that.
    is_output: bool,
}

/// The address of the file that `given` names. `None` if it names none in the project, and may be an address.
pub fn address_of(given: &str, settings: &Settings) -> Result<Option<String>, ToolError> {
    let (name, rest) = given.split_at(given.find(['?', '#']).unwrap_or(given.len()));
    let root = files::resolved(&files::base(settings));
    let is_relative = ["./", "../", ".\\", "..\\"].iter().any(|start| name.starts_with(start));
    let is_file_url = name.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:"));
    let path = match is_file_url {
        true if settings.allow_unrestricted_file_access => return Ok(None),
        true => Url::parse(name).ok().and_then(|url| url.to_file_path().ok()),
        // A folder may be named after a site.
        false => Some(root.join(name)).filter(|path| is_relative || (path.is_file() && is_page_or_path(name))),
    };
    let Some(path) = path.map(|path| files::resolved(&path)) else { return Ok(None) };
    let Ok(inside) = path.strip_prefix(&root) else {
        return match Url::from_file_path(&path) {
            _ if is_file_url => Ok(None),
            Ok(url) if settings.allow_unrestricted_file_access => Ok(Some(format!("{url}{rest}"))),
            _ => {
                let advice = format!("Serve its folder over HTTP, or start surefoot with {}", files::FLAG);
                Err(ToolError::refused(Code::NotAllowed, format!("{name:?} is outside {root:?}. {advice}.")))
            }
        };
    };
    let parts = inside.iter().map(|part| format!("/{}", percent_encoded(&part.to_string_lossy())));
    let slash = if path.is_dir() { "/" } else { "" };
    Ok(Url::parse(&format!("{PROJECT_ORIGIN}{}{slash}{rest}", parts.collect::<String>())).ok().map(String::from))
}

fn is_page_or_path(name: &str) -> bool {
    Path::new(name).is_absolute() || [".html", ".htm"].iter().any(|ending| name.to_lowercase().ends_with(ending))
}

/// What a tab that opens `url` is to be answered with. `None` unless that is a page in the project.
pub fn files_for(url: &str, settings: &Settings, home: &Path) -> Result<Option<ProjectFiles>, ToolError> {
    if origin_of(url) != PROJECT_ORIGIN {
        return Ok(None);
    }
    let roots = vec![files::resolved(&files::base(settings))];
    let mut site = Site { settings: settings.clone(), home: home.to_owned(), roots, is_output: false };
    let page = site.file_at(url)?;
    site.is_output = files::is_output(&page, settings);
    site.roots.extend(page.parent().map(Path::to_owned));
    Ok(Some(Arc::new(move |url: &str| site.answer(url))))
}

impl Site {
    fn answer(&self, url: &str) -> ProjectFile {
        let read = self.file_at(url).and_then(|path| {
            let unreadable = |error| ToolError::refused(Code::FileError, format!("it cannot be read: {error}."));
            Ok((std::fs::read(&path).map_err(unreadable)?, mime_guess::from_path(path).first_or_octet_stream()))
        });
        match read {
            Ok((body, kind)) => {
                let charset =
                    if str::from_utf8(&body).is_ok() && kind.type_() == "text" { "; charset=utf-8" } else { "" };
                ProjectFile { status: 200, media_type: format!("{kind}{charset}"), body }
            }
            // The page is not told why, which would name folders of this machine.
            Err(error) => {
                let (status, body) =
                    if error.code == Code::NotFound { (404, "Not found") } else { (403, "Not allowed") };
                ProjectFile { status, media_type: "text/plain".into(), body: body.into() }
            }
        }
    }

    fn file_at(&self, url: &str) -> Result<PathBuf, ToolError> {
        let refuse = |why: &str| Err(ToolError::refused(Code::NotAllowed, why));
        let address = Url::parse(url).map(|url| url.path().to_owned()).unwrap_or_default();
        let index = if address.ends_with('/') { "index.html" } else { "" };
        let name = format!("{}{index}", percent_decode_str(address.trim_start_matches('/')).decode_utf8_lossy());
        if !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_))) {
            return refuse("that path leaves the project. Name a file inside it.");
        }
        let found = self.roots.iter().map(|root| root.join(&name)).find(|path| path.is_file());
        let name = found.map_or(name, |path| path.to_string_lossy().into_owned());
        let path = uploads::uploadable(&name, &self.settings, &self.home)?;
        if self.is_output && !files::is_output(&path, &self.settings) {
            return refuse("a page in the output folder can load only files from that folder.");
        }
        if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
            return refuse("that file is over 50 MiB. Serve its folder over HTTP.");
        }
        Ok(path)
    }
}
