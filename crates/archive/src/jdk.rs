//! Finds the JDK and tells its version, without running it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::error::{Error, Result, malformed};
use crate::image::Image;

/// The oldest feature release that Tenon works with.
const OLDEST_FEATURE: u16 = 17;
const HOW_TO_CHOOSE: &str = "pass --jdk HOME or set JAVA_HOME";

/// A JDK, or a run-time image that `jlink` made from one.
#[derive(Debug)]
pub struct Jdk {
    home: PathBuf,
    version: String,
    feature: u16,
    image: Image,
}

impl Jdk {
    /// Opens the JDK at `explicit`, else at `JAVA_HOME`, else that of the `java` on `PATH`.
    pub fn locate(explicit: Option<&Path>) -> Result<Self> {
        if let Some(home) = explicit {
            return Self::open(home, "");
        }
        if let Some(home) = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
            return Self::open(Path::new(&home), " (from JAVA_HOME)");
        }
        let home = home_on_path().ok_or_else(|| {
            let message = format!("JAVA_HOME is not set and there is no java on PATH; {HOW_TO_CHOOSE}");
            Error::new("no JDK found", io::Error::new(io::ErrorKind::NotFound, message))
        })?;
        Self::open(&home, " (from the java on PATH)")
    }

    fn open(home: &Path, origin: &str) -> Result<Self> {
        let refuse = |why: String| {
            Error::new(format_args!("{}{origin}", home.display()), malformed(format!("{why}; {HOW_TO_CHOOSE}")))
        };
        fs::metadata(home).map_err(|cause| refuse(format!("no JDK here: {cause}")))?;
        // Up to Java 8, `java` lies in a `jre` folder inside the JDK.
        let release = if home.ends_with("jre") && !home.join("release").exists() { "../release" } else { "release" };
        let release = fs::read_to_string(home.join(release))
            .map_err(|cause| refuse(format!("not a JDK: its release file cannot be read: {cause}")))?;
        let (version, feature) = parse_version(&release)
            .ok_or_else(|| refuse("not a JDK: its release file states no JAVA_VERSION".to_owned()))?;
        if feature < OLDEST_FEATURE {
            return Err(refuse(format!(
                "this is JDK {feature} ({version}), and Tenon needs {OLDEST_FEATURE} or later"
            )));
        }
        let image = Image::open(home.join("lib").join("modules"))?;
        Ok(Self { home: home.to_owned(), version: version.to_owned(), feature, image })
    }

    /// The folder that holds `bin` and `lib`.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The full version, such as `17.0.15`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The feature release, such as 17.
    pub fn feature(&self) -> u16 {
        self.feature
    }

    /// The JDK's classes and resources.
    pub fn image(&self) -> &Image {
        &self.image
    }
}

fn home_on_path() -> Option<PathBuf> {
    let launcher = format!("java{}", env::consts::EXE_SUFFIX);
    let java = env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&launcher)).find(|it| it.is_file())?;
    Some(fs::canonicalize(java).ok()?.parent()?.parent()?.to_owned())
}

fn parse_version(release: &str) -> Option<(&str, u16)> {
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?.trim().trim_matches('"');
    let feature = version.strip_prefix("1.").unwrap_or(version).split(|c: char| !c.is_ascii_digit()).next()?;
    Some((version, feature.parse().ok()?))
}
