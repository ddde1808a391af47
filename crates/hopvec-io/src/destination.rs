//! Where the bytes of an output go: a file that is replaced atomically, or a stream.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use hopvec_core::escape_controls;

const STDOUT_PATHS: [&str; 3] = ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"];
const DESCRIPTOR_PREFIXES: [&str; 3] = ["/dev/stderr", "/dev/fd", "/proc/self/fd"];

pub enum Destination {
    Stdout(io::Stdout),
    /// It gets control characters as escapes.
    Terminal(Box<dyn Write + Send>),
    /// A pipe, a device or an inherited descriptor, which cannot be replaced atomically.
    Special(File),
    File(AtomicWriteFile),
}

impl Destination {
    pub fn open_stdout() -> Self {
        let stdout = io::stdout();
        if stdout.is_terminal() { Self::Terminal(Box::new(stdout)) } else { Self::Stdout(stdout) }
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        if STDOUT_PATHS.iter().any(|stdout| path == *stdout) {
            return Ok(Self::open_stdout());
        }
        let is_descriptor = DESCRIPTOR_PREFIXES.iter().any(|prefix| path.starts_with(prefix));
        match fs::metadata(path) {
            // A cycle of links fails here.
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            // Like `open(2)`, writes to the target of a link, even if it does not exist yet.
            _ if !is_descriptor && let Ok(target) = fs::read_link(path) => {
                Self::open(&path.with_file_name("").join(target))
            }
            Ok(existing) if is_descriptor || !existing.is_file() => {
                let file = File::options().append(true).open(path)?;
                Ok(if file.is_terminal() {
                    Self::Terminal(Box::new(file))
                } else {
                    Self::Special(file)
                })
            }
            Ok(existing) if existing.permissions().readonly() => {
                Err(io::ErrorKind::PermissionDenied.into())
            }
            _ => {
                remove_stale_temporaries(path);
                let file = AtomicWriteFile::open(path)?;
                // The lock marks the file as in use. Some network file systems have no locks.
                drop(file.try_lock());
                Ok(Self::File(file))
            }
        }
    }

    pub fn commit(mut self) -> io::Result<()> {
        if let Self::File(file) = self { file.commit() } else { self.flush() }
    }

    fn stream(&mut self) -> &mut dyn Write {
        match self {
            Self::Stdout(stream) => stream,
            Self::Terminal(stream) => stream,
            Self::Special(stream) => stream,
            Self::File(stream) => stream,
        }
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Self::Terminal(stream) = self else { return self.stream().write(bytes) };
        let text = escape_controls(&String::from_utf8_lossy(bytes));
        stream.write_all(text.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream().flush()
    }
}

/// Returns `name` for `.name.XXXXXX`, which a killed job leaves on a file system without unnamed files.
/// A suffix that reads as a word or a date, such as `backup`, is taken for a user's own.
pub fn parse_temporary_name(file_name: &str) -> Option<&str> {
    let (name, suffix) = file_name.strip_prefix('.')?.rsplit_once('.')?;
    let is_random = suffix.len() == 6
        && suffix.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && suffix.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
        && suffix.bytes().any(|byte| byte.is_ascii_lowercase());
    is_random.then_some(name)
}

fn remove_stale_temporaries(path: &Path) {
    let entries = fs::read_dir(Path::new(".").join(path.with_file_name("")));
    for entry in entries.into_iter().flatten().flatten() {
        let file_name = entry.file_name();
        let is_temporary = file_name
            .to_str()
            .and_then(parse_temporary_name)
            .is_some_and(|name| path.ends_with(name));
        if is_temporary && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            drop(fs::remove_file(entry.path()));
        }
    }
}
