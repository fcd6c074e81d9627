//! Which files and addresses an agent may name.

use std::path::{Component, Path, PathBuf};

use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;
use url::Url;

use super::{origins, project_pages};

pub const FLAG: &str = "--allow-unrestricted-file-access";
const MAX_URL_BYTES: usize = 2_000_000;

/// Completes an address as a person would, and refuses those that reach past the web.
pub fn address(given: &str, settings: &Settings) -> Result<String, ToolError> {
    let given = given.trim();
    if let Some(url) = project_pages::address_of(given, settings)? {
        return origins::check(&url, settings, None).map(|()| url);
    }
    let host = given.split(['/', '?', '#']).next().unwrap_or_default();
    let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, "0"));
    let lacks_scheme = !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let is_loopback =
        matches!(name, "localhost" | "[::1]" | "0.0.0.0") || name.ends_with(".localhost") || name.starts_with("127.");
    let whole = match (lacks_scheme, is_loopback) {
        (true, true) => format!("http://{given}"),
        (true, false) => format!("https://{given}"),
        (false, _) => given.to_owned(),
    };
    let url =
        Url::parse(&whole).ok().filter(|_| !name.is_empty() && given.len() <= MAX_URL_BYTES).ok_or_else(|| {
            ToolError::refused(
                Code::InvalidArguments,
                "that is not an address. Give a full one, such as https://example.com/page.",
            )
        })?;
    match url.scheme() {
        "http" | "https" | "data" => origins::check(url.as_str(), settings, None).map(|()| url.into()),
        "about" if url.path() == "blank" => Ok(url.into()),
        "file" if settings.allow_unrestricted_file_access => Ok(url.into()),
        "file" => Err(ToolError::refused(
            Code::NotAllowed,
            format!(
                "that address is not a file in the project. Serve its folder over HTTP, or start surefoot with {FLAG}."
            ),
        )),
        scheme => Err(ToolError::refused(
            Code::NotAllowed,
            format!("{scheme}: addresses cannot be opened. Use http or https."),
        )),
    }
}

/// A file that is there and may be named, with links resolved.
pub fn readable(given: &str, settings: &Settings, home: &Path) -> Result<PathBuf, ToolError> {
    let path = within_project(given, settings, home)?;
    if !path.is_file() {
        return Err(ToolError::refused(
            Code::NotFound,
            format!("there is no file {given:?}. Relative paths start at {:?}.", base(settings)),
        ));
    }
    Ok(path)
}

/// Where relative paths start.
pub(super) fn base(settings: &Settings) -> PathBuf {
    let unrestricted = settings.allow_unrestricted_file_access.then(|| settings.workspace.clone());
    settings.files_folder.clone().or(unrestricted).unwrap_or_else(|| settings.output_folder())
}

/// The folders that an agent may use, the innermost first.
fn open_folders(settings: &Settings) -> Vec<PathBuf> {
    let playwright = settings.files_folder.as_ref().map(|folder| folder.join(".playwright-mcp"));
    let all = [Some(settings.output_folder()), playwright, settings.files_folder.clone()].into_iter().flatten();
    let mut folders: Vec<PathBuf> =
        all.filter(|folder| folder.parent().is_some()).map(|folder| resolved(&folder)).collect();
    folders.sort_by_key(|folder| std::cmp::Reverse(folder.components().count()));
    folders
}

/// Resolves the links in as much of the path as exists, and refuses one that then leaves the project.
pub fn within_project(given: &str, settings: &Settings, home: &Path) -> Result<PathBuf, ToolError> {
    let path = resolved(&base(settings).join(given));
    let refuse = |why: String| Err(ToolError::refused(Code::NotAllowed, format!("{given:?} {why}")));
    if settings.secrets_file.as_deref().is_some_and(|file| resolved(file) == path) {
        return refuse("is the file of --secrets. Use another file.".into());
    }
    let folder = open_folders(settings).into_iter().find(|folder| path.starts_with(folder));
    // The output folder may be inside the home, and the home inside the project.
    let is_private =
        |own: PathBuf| path.starts_with(&own) && folder.as_ref().is_none_or(|folder| own.starts_with(folder));
    let in_snap = surefoot_browser::snap_folder_of(home);
    if [Some(home), in_snap.as_deref(), settings.user_data_dir.as_deref()]
        .into_iter()
        .flatten()
        .any(|own| is_private(resolved(own)))
    {
        return refuse("is among surefoot's own files, with its logins and secrets. Use another file.".into());
    }
    if settings.allow_unrestricted_file_access
        || (folder.is_some() && !path.components().any(|part| part == Component::ParentDir))
    {
        return Ok(path);
    }
    refuse(match &settings.files_folder {
        Some(project) => {
            format!("is outside the project's folder {project:?}. Use a file inside it, or start surefoot with {FLAG}.")
        }
        None => format!(
            "cannot be used, since surefoot was started in {:?}, which is no project. Use a file in {:?}, or start it in a project's folder.",
            settings.workspace,
            settings.output_folder()
        ),
    })
}

/// Hidden files and folders hold keys, hooks, settings and saved programs. The output folder's own name does not count.
pub fn is_hidden(path: &Path, settings: &Settings) -> bool {
    let inside = open_folders(settings).into_iter().find_map(|folder| path.strip_prefix(folder).ok());
    inside.unwrap_or(path).components().any(|part| part.as_os_str().as_encoded_bytes().starts_with(b"."))
}

pub fn is_output(path: &Path, settings: &Settings) -> bool {
    let playwright = base(settings).join(".playwright-mcp");
    [settings.output_folder(), playwright]
        .iter()
        .any(|folder| path.starts_with(folder) || path.starts_with(resolved(folder)))
}

/// A new file in the output folder, such as `page-TIME.pdf`.
pub fn unnamed(settings: &Settings, stem: &str, ending: &str) -> PathBuf {
    let time = jiff::Timestamp::now().strftime("%Y-%m-%dT%H-%M-%S-%3fZ");
    settings.output_folder().join(format!("{stem}-{time}.{ending}"))
}

pub fn resolved(path: &Path) -> PathBuf {
    // The standard library would give Windows paths a prefix that browsers and people do not expect.
    let real = |ancestor: &Path| Some(dunce::canonicalize(ancestor).ok()?.join(path.strip_prefix(ancestor).ok()?));
    path.ancestors().find_map(real).unwrap_or_else(|| path.to_owned()).components().collect()
}

/// Relative to the project where it is inside it.
pub fn shown(path: &Path, settings: &Settings) -> String {
    let roots = settings.files_folder.iter().flat_map(|folder| [folder.clone(), resolved(folder)]);
    let inside = roots.filter(|_| !settings.absolute_paths).find_map(|root| path.strip_prefix(root).ok());
    inside.unwrap_or(path).display().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_completed_or_refused() {
        let open = |given| address(given, &Settings::default()).unwrap_or_else(|error| error.code.as_str().into());
        assert_eq!(open("example.com/a:b"), "https://example.com/a:b");
        assert_eq!(open("localhost:3000"), "http://localhost:3000/");
        assert_eq!(open("[::1]:80/x"), "http://[::1]/x");
        assert_eq!(open("about:blank"), "about:blank");
        for refused in
            ["file:///etc/hosts", " FILE:/x", "javascript:alert(1)", "chrome://settings", "view-source:file:///x"]
        {
            assert_eq!(open(refused), "not_allowed", "{refused}");
        }
        assert_eq!(open("/login"), "invalid_arguments");
    }
}
