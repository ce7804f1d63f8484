//! Applies the rules that say which classes a framework makes and calls by reflection.

use std::sync::Arc;

use hashbrown::HashSet;
use tenon_application::ClassEntry;
use tenon_classfile::{ClassFile, dotted, encode, text};
use tenon_config::{Config, Document, EntryPoint};
use tenon_link::{Class, Method};

use super::Entries;
use super::marks::{Mark, Marks};
use crate::eval::{Act, Level, Listing, Manner, is_class_like, listing_failure};

/// The rules that need no configuration.
pub(super) fn built_in() -> Vec<EntryPoint> {
    let document = Document::new("frameworks.toml".as_ref(), include_str!("frameworks.toml").into());
    Config::parse(&document).expect("the built-in rules are valid").entry_points
}

fn has(marks: &[Mark], names: &[String]) -> bool {
    marks.iter().any(|mark| names.contains(&mark.name))
}

fn classes<'m>(marks: &'m [Mark], names: &'m [String]) -> impl Iterator<Item = &'m String> {
    marks.iter().filter(|mark| names.contains(&mark.name)).flat_map(|mark| &mark.classes)
}

impl Entries<'_> {
    pub(super) fn apply(&mut self, rule: &EntryPoint, marks: &mut Marks<'_>) {
        let application = self.program.application;
        let is_web = matches!(application.realms()[self.realm].role, tenon_application::Role::Web(_));
        if rule.in_container && !is_web || rule.when.as_ref().is_some_and(|class| !self.is_present(class)) {
            return;
        }
        let level = if rule.on_demand { Level::Optional } else { Level::Firm };
        let mut pending: Vec<_> = self.selected(rule, marks).into_iter().rev().map(|name| (name, level)).collect();
        let (mut seen, before) = (HashSet::new(), self.actions.len());
        while let Some((name, level)) = pending.pop() {
            let Some(file) = marks.file(&name).filter(|_| seen.insert((name.clone(), level))) else { continue };
            let own = marks.of(&file, file.attributes());
            let Some(level) = self.switched_on(rule, &own, level) else { continue };
            pending.extend(classes(&own, &rule.imports).map(|class| (class.clone(), level)));
            for nested in
                file.inner_classes().filter(|it| it.outer.is_some_and(|outer| file.pool().name(outer) == file.name()))
            {
                let name = dotted(file.pool().name(nested.inner));
                if !rule.nested.is_empty()
                    && marks.file(&name).is_some_and(|it| has(&marks.of(&it, it.attributes()), &rule.nested))
                {
                    pending.push((name, level));
                }
            }
            if let Some(class) = self.load(file.name(), level) {
                self.program.keep_file(&class, &file);
                self.component(rule, marks, &class, level);
            }
        }
        let description = rule.name.clone().unwrap_or_else(|| "those of tenon.toml".into());
        if self.actions.len() > before && !self.descriptions.contains(&description) {
            self.descriptions.push(description);
        }
    }

    fn is_present(&self, class: &str) -> bool {
        let name = class.replace('.', "/");
        self.catalog.visible_copy(self.realm, name.as_bytes()).is_some() || self.program.jdk_class(class).is_some()
    }

    /// The level of a class or method with these annotations; `None` if they switch it off.
    fn switched_on(&mut self, rule: &EntryPoint, marks: &[Mark], level: Level) -> Option<Level> {
        let missing: Vec<_> = classes(marks, &rule.requires_classes).filter(|class| !self.is_present(class)).collect();
        self.sought.extend(missing.iter().map(|class| class.replace('.', "/").into_bytes()));
        let is_off = !missing.is_empty() || classes(marks, &rule.forbids_classes).any(|class| self.is_present(class));
        let is_decided = |mark: &Mark| {
            mark.via.ends_with("OnClass") || mark.via.ends_with("OnMissingClass") || mark.via.ends_with("OnMissingBean")
        };
        let is_open = marks.iter().any(|mark| rule.conditions.contains(&mark.name) && !is_decided(mark));
        (!is_off).then_some(if is_open { level.max(Level::Optional) } else { level })
    }

    /// The names of the classes that a rule selects.
    fn selected(&self, rule: &EntryPoint, marks: &mut Marks<'_>) -> Vec<String> {
        let application = self.program.application;
        let realm = self.realm;
        let mut names = Vec::new();
        for pattern in &rule.classes {
            match pattern.strip_suffix('*').map(|prefix| prefix.replace('.', "/")) {
                Some(prefix) => {
                    let all = application.entries().map(|entry| application.name_of(entry));
                    names.extend(all.filter(|name| name.starts_with(&encode(&prefix))).map(dotted));
                }
                None => names.push(pattern.clone()),
            }
        }
        for resource in &rule.listed_in {
            let mut files = application.resources(realm, resource.as_bytes());
            files.extend(application.web_xml(realm).filter(|_| resource == "WEB-INF/web.xml"));
            names.extend(
                files
                    .iter()
                    .flat_map(|(_, bytes)| named_classes(&String::from_utf8_lossy(bytes), resource.ends_with(".xml"))),
            );
        }
        for manifest in self.program.own.iter().filter_map(|source| source.manifest()) {
            names.extend(rule.manifest.iter().filter_map(|attribute| Some(manifest.get(attribute)?.trim().to_owned())));
        }
        if !(rule.annotated.is_empty() && rule.method_annotated.is_empty() && rule.extends.is_empty()) {
            let searched = application.entries().filter(|&it| {
                rule.libraries || self.program.is_own_code(application.locate(it).0, application.name_of(it))
            });
            names
                .extend(searched.filter(|&it| self.matches(rule, marks, it)).map(|it| dotted(application.name_of(it))));
        }
        names
    }

    fn matches(&self, rule: &EntryPoint, marks: &mut Marks<'_>, entry: ClassEntry) -> bool {
        let application = self.program.application;
        let is_marked = |marks: &mut Marks<'_>, file: &ClassFile| {
            !file.flags().contains(tenon_classfile::ClassFlags::ANNOTATION)
                && has(&marks.of(file, file.attributes()), &rule.annotated)
                || !rule.method_annotated.is_empty()
                    && file
                        .methods()
                        .iter()
                        .any(|it| has(&marks.of(file, file.method_attributes(it)), &rule.method_annotated))
        };
        let is_subtype = |class: Arc<Class>| {
            class.lineage().chain(class.all_interfaces()).any(|it| rule.extends.contains(&it.binary_name()))
        };
        let loaded = application.load_entry(entry).ok();
        let file = self.catalog.file(loaded.as_ref(), application.locate(entry).0, application.name_of(entry));
        file.is_some_and(|file| is_marked(marks, &file)) || !rule.extends.is_empty() && loaded.is_some_and(is_subtype)
    }

    fn component(&mut self, rule: &EntryPoint, marks: &mut Marks<'_>, class: &Arc<Class>, level: Level) {
        let program = self.program;
        self.instantiate(class, level);
        for declarer in class.lineage() {
            let Some(file) = program.body(program.id(declarer)).and_then(|body| body.file(program.linking())) else {
                continue;
            };
            if let Some(error) = listing_failure(program, declarer, Listing::Methods { public_only: false })
                .filter(|_| rule.lists_methods)
            {
                self.add(Act::Fail(error.into()), level, Manner::CONDITIONAL);
            }
            for method in declarer.methods().filter(|method| !method.name().starts_with(b"<")) {
                let own = marks.of(file, file.method_attributes(&file.methods()[usize::from(method.index)]));
                let is_named = |names: &Vec<String>| names.iter().any(|name| *name == text(method.name()));
                let is_called = rule.methods.as_ref().map_or_else(|| super::is_callable(&method), is_named);
                if let Some(level) =
                    self.switched_on(rule, &own, level).filter(|_| is_called || has(&own, &rule.methods_annotated))
                {
                    self.call_on(class, &method, level);
                }
            }
        }
    }

    fn call_on(&mut self, class: &Arc<Class>, method: &Method, level: Level) {
        let is_overridden = method.is_virtual() && class.lookup_in_classes(method.signature()).as_ref() != Some(method);
        if !is_overridden {
            self.call(method, level);
        }
    }
}

/// The words of a text that read as names of classes, outside its comments.
fn named_classes(text: &str, is_xml: bool) -> Vec<String> {
    let parts: Vec<&str> = match is_xml {
        true => text
            .split("<!--")
            .enumerate()
            .map(|(at, part)| if at == 0 { part } else { part.split_once("-->").map_or("", |it| it.1) })
            .collect(),
        false => text.split(['\n', '\r']).map(|line| line.split('#').next().unwrap_or_default()).collect(),
    };
    let words = parts
        .into_iter()
        .flat_map(|part| part.split(|it: char| !it.is_alphanumeric() && !matches!(it, '.' | '$' | '_')));
    words.filter(|word| is_class_like(word)).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_rules_parse() {
        assert!(built_in().iter().all(|rule| rule.name.is_some()));
    }

    #[test]
    fn comments_name_no_class() {
        assert_eq!(named_classes("<a>p.One</a><!-- p.Two --><a>\r\n p.Three$In </a>", true), ["p.One", "p.Three$In"]);
        assert_eq!(named_classes("\u{feff}p.Key=\\\r\np.One,p.Two # p.Three", false), ["p.Key", "p.One", "p.Two"]);
    }
}
