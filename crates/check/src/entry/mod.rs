//! Where the search for reachable code starts.

mod framework;
mod marks;

use std::sync::Arc;

use tenon_classfile::{ClassFlags, MethodFlags, Signature, dotted, encode};
use tenon_link::{Cause, Class, Method};

use crate::catalog::Catalog;
use crate::eval::{Act, Action, Arguments, Level, Listing, Manner, Shape, Value, listing_failure, provider_acts};
use crate::failure::Failure;
use crate::program::{Program, is_jdk};
use crate::{Error, Options};

/// The services for which the JDK passes over a provider that it cannot load.
const FORGIVING: &[&[u8]] = &[
    b"java/security/Provider",
    b"javax/print/PrintServiceLookup",
    b"javax/print/StreamPrintServiceFactory",
    b"javax/script/ScriptEngineFactory",
];

/// The entry points, as what the root of the call graph does.
pub(crate) struct Entries<'p> {
    program: &'p Program<'p>,
    catalog: &'p Catalog<'p>,
    /// The realm whose entry points are being looked for.
    realm: usize,
    pub(crate) actions: Vec<Action>,
    pub(crate) descriptions: Vec<String>,
    /// The missing classes that a framework tests for.
    pub(crate) sought: Vec<Vec<u8>>,
}

impl<'p> Entries<'p> {
    /// The main classes that were named, else the deployment's own, else all of the application's own code; and what
    /// frameworks and the JDK start by themselves.
    pub(crate) fn find(program: &'p Program<'p>, catalog: &'p Catalog<'p>, options: &Options) -> Result<Self, Error> {
        let mut entries =
            Self { program, catalog, realm: 0, actions: Vec::new(), descriptions: Vec::new(), sought: Vec::new() };
        for name in &options.main_classes {
            entries.main(name)?;
        }
        if options.main_classes.is_empty() {
            let main_class = program.application.main_class();
            main_class.iter().try_for_each(|name| entries.main(name))?;
            entries.own_code(main_class.map(|_| program.application.main_realm()));
        }
        for realm in program.application.own_realms() {
            entries.realm = realm;
            let mut marks = marks::Marks::new(catalog, realm);
            framework::built_in().iter().chain(&options.entry_points).for_each(|rule| entries.apply(rule, &mut marks));
            entries.loaded_classes(&options.loaded_classes);
            entries.services();
        }
        Ok(entries)
    }

    fn add(&mut self, act: Act, level: Level, manner: Manner) {
        self.actions.push(Action { act, pc: 0, level, manner, through: None });
    }

    /// Does what the launcher does (JLS 12.1).
    fn main(&mut self, name: &str) -> Result<(), Error> {
        let (program, application) = (self.program, self.program.application);
        self.descriptions.push(name.replace('/', "."));
        let internal = encode(&name.replace('.', "/")).into_owned();
        let loader = &application.realms()[application.realm_for_main(&internal)].loader;
        let class = match program.linking().load(loader, &internal, Cause::Request).map_err(Failure::from) {
            Ok(class) => class,
            Err(failure) if failure.missing_class() == Some(&internal) => {
                return Err(Error::MainNotFound { name: name.into(), similar: application.namesake(name) });
            }
            Err(failure) => {
                self.add(Act::Fail(failure), Level::Firm, Manner::empty());
                return Ok(());
            }
        };
        let main = main_method(&class, application.release()).ok_or_else(|| Error::NoMainMethod(name.into()))?;
        let public_only = main.flags().contains(MethodFlags::PUBLIC) && main.descriptor() != b"()V";
        let mut searched = class.lineage().take_while(|it| it.is_subclass_of(&main.class));
        if let Some(error) =
            searched.find_map(|class| listing_failure(program, class, Listing::Methods { public_only }))
        {
            self.add(Act::Fail(error.into()), Level::Firm, Manner::empty());
        }
        let id = program.id(&class);
        self.add(Act::Initialize(id), Level::Firm, Manner::empty());
        let mut arguments = Arguments::new();
        if let Some(constructor) =
            class.declared_method(Signature::new(b"<init>", b"()V")).filter(|_| !main.is_static())
        {
            arguments.push(Value::from(Shape::Instance(id)));
            self.add(Act::Call(program.method_id(&constructor), arguments.clone()), Level::Firm, Manner::empty());
            self.add(Act::Instantiate(id), Level::Firm, Manner::empty());
        }
        self.add(Act::Call(program.method_id(&main), arguments), Level::Firm, Manner::empty());
        Ok(())
    }

    /// Every class of the application's own, and every method that other code could call; but for a realm that a main
    /// class starts.
    fn own_code(&mut self, started: Option<usize>) {
        let application = self.program.application;
        let mut entries = application.own_entries();
        entries.retain(|entry| Some(entry.realm) != started);
        let mut labels: Vec<_> = entries.iter().map(|&entry| application.locate(entry).0.label()).collect();
        labels.dedup();
        self.descriptions.extend(match labels[..] {
            [] => None,
            [first, _, _, _, ..] => Some(format!("all the code of {first} and {} more", labels.len() - 1)),
            _ => Some(format!("all the code of {}", labels.join(" and "))),
        });
        for entry in entries {
            if let Some(class) = self.linked(application.load_entry(entry), Level::Firm) {
                self.instantiate(&class, Level::Firm);
                class.methods().filter(is_callable).for_each(|method| self.call(&method, Level::Firm));
            }
        }
    }

    /// Classes that a real run has loaded. It may have made instances of them, and may have called anything.
    fn loaded_classes(&mut self, names: &[String]) {
        let before = self.actions.len();
        for name in names.iter().map(|name| name.replace('.', "/")) {
            let is_present = self.catalog.visible_copy(self.realm, &encode(&name)).is_some();
            if let Some(class) = is_present.then(|| self.load(&encode(&name), Level::Optional)).flatten() {
                self.instantiate(&class, Level::Optional);
                class.methods().filter(is_callable).for_each(|method| self.call(&method, Level::Guess));
            }
        }
        if self.actions.len() > before {
            self.descriptions.push("the class list".into());
        }
    }

    /// The providers of the JDK's own services, which the JDK loads when it needs them.
    fn services(&mut self) {
        let (program, application) = (self.program, self.program.application);
        let files = application.sources().flat_map(|source| source.entries());
        let mut services: Vec<_> = files.filter_map(|(_, name)| name.strip_prefix(b"META-INF/services/")).collect();
        services.sort_unstable();
        services.dedup();
        for service in services
            .into_iter()
            .filter_map(|name| program.jdk_class(&dotted(name)))
            .filter(|it| application.is_used_by_jdk(it.name()))
        {
            // Only tools ask for the compiler's services.
            let is_for_tools = service.module().name().is_some_and(|module| module.ends_with(".compiler"));
            for act in provider_acts(program, self.realm, &service).into_iter().filter(|_| !is_for_tools) {
                let is_skipped = matches!(act, Act::Fail(Failure::Provider(_))) && FORGIVING.contains(&service.name());
                let manner = if is_skipped { Manner::PROBED } else { Manner::empty() };
                self.add(act, Level::Optional, manner | Manner::CONDITIONAL);
            }
        }
    }

    fn load(&mut self, name: &[u8], level: Level) -> Option<Arc<Class>> {
        let application = self.program.application;
        let loader = &application.realms()[self.realm].loader;
        self.linked(self.program.linking().load(loader, name, Cause::Request), level)
    }

    /// One of the application's classes, if it links; if not, that is what the entry point does.
    fn linked(&mut self, loaded: tenon_link::Result<Arc<Class>>, level: Level) -> Option<Arc<Class>> {
        let linked = loaded.and_then(|class| self.program.linking().link(&class).map(|()| class));
        let class = linked.map_err(|error| self.add(Act::Fail(error.into()), level, Manner::CONDITIONAL)).ok()?;
        (!is_jdk(&class)).then_some(class)
    }

    fn instantiate(&mut self, class: &Arc<Class>, level: Level) {
        self.add(Act::Initialize(self.program.id(class)), level, Manner::CONDITIONAL);
        if !class.flags().contains(ClassFlags::ABSTRACT) {
            self.add(Act::Instantiate(self.program.id(class)), level, Manner::CONDITIONAL);
            let constructors = class.methods().filter(|it| it.signature().is_constructor() && is_callable(it));
            constructors.for_each(|constructor| self.call(&constructor, level));
        }
    }

    fn call(&mut self, method: &Method, level: Level) {
        self.add(Act::Call(self.program.method_id(method), Arguments::new()), level, Manner::CONDITIONAL);
    }
}

/// Whether code outside a class can call a method of it, and there is something to run.
fn is_callable(method: &Method) -> bool {
    !method.flags().intersects(MethodFlags::PRIVATE | MethodFlags::SYNTHETIC | MethodFlags::ABSTRACT)
}

/// From Java 25 a main method may be an instance method, need not be public, and may take no arguments.
fn main_method(class: &Arc<Class>, release: u16) -> Option<Method> {
    let find =
        |descriptor: &[u8]| class.lookup_method(Signature::new(b"main", descriptor)).filter(|it| !it.is_private());
    let classic = find(b"([Ljava/lang/String;)V");
    match release {
        25.. => classic.or_else(|| find(b"()V")),
        _ => classic.filter(|method| method.flags().contains(MethodFlags::PUBLIC | MethodFlags::STATIC)),
    }
}
