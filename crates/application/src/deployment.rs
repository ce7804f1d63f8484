//! From the inputs that a user names to the tree of loaders that they would run in.

use std::path::Path;
use std::sync::Arc;

use tenon_archive::{ClassPathBuilder, Source};
use tenon_classfile::{ClassFile, Rules};
use tenon_link::{Linker, Loader, LoaderKind};

use crate::{Delegation, Error, Input, Options, Purpose, Realm, Result};

/// The loaders, each after its parent. The first is the application class loader.
pub(crate) fn realms(options: &Options, linker: &Linker, platform: &Arc<Loader>) -> Result<Vec<Realm>> {
    let mut builder = ClassPathBuilder::new(linker.config().release);
    for input in &options.inputs {
        builder = match input {
            Input::ClassPath(value) => builder.class_path(value)?,
            Input::Path(path) if path.extension().is_some_and(|it| it == "class") && !path.is_dir() => {
                builder.source(class_file(path)?)
            }
            Input::Path(path) => builder.path(path)?,
        };
    }
    let class_path = builder.open()?;
    let kind = if options.purpose == Purpose::Verify { LoaderKind::User } else { LoaderKind::Application };
    let loader = linker.new_loader(kind, "'app'".into(), Some(platform), class_path.class_count());
    Ok(vec![Realm::new(loader, class_path, None, Delegation::ParentFirst)])
}

/// A lone class file, under the name that it gives itself.
fn class_file(path: &Path) -> Result<Source> {
    let mut bytes = Vec::new();
    Source::single(path, b"class")?.read_named(b"class", &mut bytes)?;
    let file =
        ClassFile::parse(bytes, None, Rules::STRUCTURE).map_err(|error| Error::invalid(path.display(), error))?;
    Ok(Source::single(path, &[file.name(), b".class"].concat())?)
}
