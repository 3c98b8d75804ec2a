//! The one way that models and outputs are written: beside the file, and then renamed over it.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use atomic_write_file::AtomicWriteFile;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Empty once it has been committed or discarded.
type Draft = Mutex<Option<AtomicWriteFile>>;

/// `None` unless [`track_drafts`] was called. A library must not take a lock that a fork could copy.
static DRAFTS: OnceLock<Mutex<Vec<Weak<Draft>>>> = OnceLock::new();

/// New contents for a path. A file gets them all at once, on [`commit`](Self::commit), and keeps its
/// permissions, its group and the links that lead to it. A pipe or a device gets them as they come.
pub struct Replacement {
    file: File,
    /// `None` for a pipe or a device.
    draft: Option<Arc<Draft>>,
}

impl Replacement {
    /// Refuses a file that is read-only, which a rename alone would replace.
    pub fn open(path: &Path) -> io::Result<Self> {
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let is_stream = old.as_ref().is_some_and(|old| !old.is_file());
        let Some(path) = follow_links(path)?.filter(|_| !is_stream) else {
            let file = OpenOptions::new().write(true).append(!is_stream).open(path)?;
            return Ok(Self { file, draft: None });
        };
        let old = old.map(|_| open_writable(&path, &mut OpenOptions::new())).transpose()?;
        let mut drafts = DRAFTS.get().map(lock);
        let draft = match old {
            Some(old) => draft_like(&path, &old)?,
            None => AtomicWriteFile::open(&path)?,
        };
        let (file, draft) = (draft.as_file().try_clone()?, Arc::new(Mutex::new(Some(draft))));
        drafts.iter_mut().for_each(|drafts| drafts.push(Arc::downgrade(&draft)));
        Ok(Self { file, draft: Some(draft) })
    }

    /// Whether the path is a pipe or a device.
    pub fn is_stream(&self) -> bool {
        self.draft.is_none()
    }

    /// Puts the new contents in place. Without this, the file stays as it was.
    pub fn commit(self) -> io::Result<()> {
        let Some(draft) = self.draft else { return Ok(()) };
        // The lock is held throughout, so that `discard_drafts` waits for the rename.
        let mut draft = lock(&draft);
        draft.take().ok_or(ErrorKind::Interrupted)?.commit()
    }
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// For a program that may call [`discard_drafts`].
pub fn track_drafts() {
    DRAFTS.get_or_init(Mutex::default);
}

/// Deletes every unfinished file, for a process that a signal is about to end. No other can be begun.
pub fn discard_drafts() {
    let Some(drafts) = DRAFTS.get().map(lock) else { return };
    drafts.iter().filter_map(Weak::upgrade).for_each(|draft| *lock(&draft) = None);
    std::mem::forget(drafts);
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Opens a file that is to be replaced. One marked read-only is refused even to a user who could write it.
pub(crate) fn open_writable(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    if fs::metadata(path)?.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    options.write(true).open(path)
}

/// Where `path` leads, whether or not a file is there yet. `None` if it names an open descriptor, as
/// /dev/stdout does: the shell has chosen how that file is written.
fn follow_links(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd") {
            return Ok(None);
        } else if !path.is_symlink() {
            return Ok(Some(path));
        }
        path = path.with_file_name(path.read_link()?);
    }
    Err(io::Error::other("too many levels of links"))
}

#[cfg(unix)]
fn draft_like(path: &Path, old: &File) -> io::Result<AtomicWriteFile> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt as _, fchown};

    use atomic_write_file::unix::OpenOptionsExt as _;
    use xattr::FileExt;

    const ACCESS_LIST: &str = "system.posix_acl_access";

    // Private, until it has the old file's group and permissions.
    let mut options = AtomicWriteFile::options();
    let draft = options.mode(0o600).preserve_mode(false).preserve_owner(false).open(path)?;
    let (new, kept) = (draft.as_file(), old.metadata()?);
    let group_matters = (kept.mode() >> 3) & 0o7 != kept.mode() & 0o7;
    if new.metadata()?.gid() != kept.gid()
        && let Err(error) = fchown(new, None, Some(kept.gid()))
        && group_matters
    {
        return Err(io::Error::new(
            error.kind(),
            "only a member of the file's group can replace it",
        ));
    }
    // The folder may have given the draft an access list that the file does not have.
    _ = new.remove_xattr(ACCESS_LIST);
    for name in old.list_xattr().into_iter().flatten() {
        let copy = |value: Vec<u8>| new.set_xattr(&name, &value);
        let copied = old.get_xattr(&name).and_then(|value| value.map_or(Ok(()), copy));
        // Some attributes are the system's to set. But without its access list, others could read it.
        if name == ACCESS_LIST {
            copied?;
        }
    }
    if new.metadata()?.mode() != kept.mode() {
        new.set_permissions(kept.permissions())?;
    }
    // Only root may give a file away.
    _ = fchown(new, Some(kept.uid()), None);
    Ok(draft)
}

#[cfg(not(unix))]
fn draft_like(path: &Path, _old: &File) -> io::Result<AtomicWriteFile> {
    AtomicWriteFile::open(path)
}
