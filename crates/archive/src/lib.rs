//! Bytes by name, from folders, jars, nested jars and the JDK image, found as the JDK finds them.
//!
//! ```no_run
//! use tenon_archive::{ClassPathBuilder, Jdk};
//!
//! let jdk = Jdk::locate(None)?;
//! let object = jdk.image().read("java.base", b"java/lang/Object.class")?;
//!
//! let class_path = ClassPathBuilder::new(jdk.feature()).class_path("app.jar:lib/*")?.open()?;
//! let mut bytes = Vec::new();
//! if let Some(slot) = class_path.find_class(b"app/Main") {
//!     let (source, entry) = class_path.winner(slot);
//!     class_path.sources()[source].read(entry, &mut bytes)?;
//! }
//! # Ok::<(), tenon_archive::Error>(())
//! ```
#![deny(unsafe_code)]

mod argument_file;
mod class_path;
mod error;
mod file_url;
mod folder;
mod image;
mod jdk;
mod listing;
mod manifest;
mod search_order;
mod service;
mod signature;
mod source;
mod zip;

pub use argument_file::parse_argument_file;
pub use class_path::{ClassPath, ClassSlot};
pub use error::{Error, Result};
pub use file_url::{from_url_path, to_url_path};
pub use folder::sorted_jars;
pub use image::Image;
pub use jdk::Jdk;
pub use listing::{EntryId, VersionedEntry};
pub use manifest::{Attributes, Manifest, SyntaxError};
pub use search_order::{ClassPathBuilder, expand_wildcards};
pub use service::parse_service_file;
pub use signature::{Signer, Signing};
pub use source::Source;
pub use zip::{Modified, close_idle_files};

/// The largest entry that is read into memory, in bytes.
pub const MAX_ENTRY_SIZE: u64 = 512 << 20;
