//! The JDK's own modules, and the loaders that they belong to.

use hashbrown::HashMap;
use tenon_archive::Image;
use tenon_classfile::{ClassFile, Opcode, Rules, Tag, text};
use tenon_link::LoaderKind;

use super::Descriptor;
use super::descriptor::MODULE_INFO;
use super::path::Candidate;
use crate::{Error, Result};

pub(super) fn modules(image: &Image) -> Result<Vec<Candidate>> {
    let module = |name| {
        let descriptor = Descriptor::parse(read(image, name, MODULE_INFO)?)
            .map_err(|error| Error::invalid(image.path().display(), format_args!("module {name}: {error}")))?;
        Ok(Candidate { descriptor, source: None, is_first: false })
    };
    image.modules().map(module).collect()
}

fn read(image: &Image, module: &str, name: &[u8]) -> Result<Vec<u8>> {
    let missing = || Error::invalid(image.path().display(), format_args!("{module} has no {}", text(name)));
    Ok(image.read(module, name)?.ok_or_else(missing)?.into_owned())
}

/// The modules of the bootstrap and platform loaders. The JDK lists them only in the initializer of one class.
pub(super) fn loader_map(image: &Image) -> Result<HashMap<String, LoaderKind>> {
    let bytes = read(image, "java.base", b"jdk/internal/module/ModuleLoaderMap$Modules.class")?;
    let file = ClassFile::parse(bytes, None, Rules::STRUCTURE)
        .map_err(|error| Error::invalid(image.path().display(), error))?;
    let pool = file.pool();
    let (mut map, mut names) = (HashMap::new(), Vec::new());
    for instruction in file.methods().iter().filter_map(|method| file.code(method)).flat_map(|code| code.instructions())
    {
        let Some(index) = instruction.pool_index() else { continue };
        if pool.tag(index) == Tag::String {
            names.push(text(pool.name(index)).into_owned());
        } else if let Some(field) = pool.member_ref(index).filter(|_| instruction.opcode == Opcode::Putstatic) {
            let listed = std::mem::take(&mut names).into_iter();
            match field.signature.name {
                b"bootModules" => map.extend(listed.map(|name| (name, LoaderKind::Bootstrap))),
                b"platformModules" => map.extend(listed.map(|name| (name, LoaderKind::Platform))),
                _ => {}
            }
        }
    }
    Ok(map)
}
