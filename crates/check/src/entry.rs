//! Where the search for reachable code starts.

use std::sync::Arc;

use tenon_application::ClassEntry;
use tenon_classfile::{ClassFlags, MethodFlags, Signature, encode};
use tenon_link::{Cause, Class, Method};

use crate::eval::{Act, Action, Arguments, Level, Listing, Manner, Shape, Value, listing_failure};
use crate::failure::Failure;
use crate::program::{Program, is_jdk};
use crate::{Error, Options};

/// The entry points, as what the root of the call graph does.
pub(crate) struct Entries<'p> {
    program: &'p Program<'p>,
    pub(crate) actions: Vec<Action>,
    pub(crate) descriptions: Vec<String>,
}

impl<'p> Entries<'p> {
    /// The main classes that were named, else the deployment's own, else all the code of the first path entry.
    pub(crate) fn find(program: &'p Program<'p>, options: &Options) -> Result<Self, Error> {
        let mut entries = Self { program, actions: Vec::new(), descriptions: Vec::new() };
        for name in &options.main_classes {
            entries.main(name)?;
        }
        if options.main_classes.is_empty() {
            match program.application.main_class() {
                Some(name) => entries.main(&name)?,
                None => entries.own_code(),
            }
        }
        Ok(entries)
    }

    fn add(&mut self, act: Act, manner: Manner) {
        self.actions.push(Action { act, pc: 0, level: Level::Firm, manner, through: None });
    }

    /// Does what the launcher does (JLS 12.1).
    fn main(&mut self, name: &str) -> Result<(), Error> {
        let (program, application) = (self.program, self.program.application);
        self.descriptions.push(name.replace('/', "."));
        let internal = encode(&name.replace('.', "/")).into_owned();
        let loader = &application.realms()[application.main_realm()].loader;
        let class = match program.linking.load(loader, &internal, Cause::Request).map_err(Failure::from) {
            Ok(class) => class,
            Err(failure) if failure.missing_class() == Some(&internal) => return Err(Error::MainNotFound(name.into())),
            Err(failure) => {
                self.add(Act::Fail(failure), Manner::empty());
                return Ok(());
            }
        };
        let main = main_method(&class, application.release()).ok_or_else(|| Error::NoMainMethod(name.into()))?;
        let public_only = main.flags().contains(MethodFlags::PUBLIC) && main.descriptor() != b"()V";
        let mut searched = class.lineage().take_while(|it| it.is_subclass_of(&main.class));
        if let Some(error) =
            searched.find_map(|class| listing_failure(program, class, Listing::Methods { public_only }))
        {
            self.add(Act::Fail(error.into()), Manner::empty());
        }
        let id = program.id(&class);
        self.add(Act::Initialize(id), Manner::empty());
        let mut arguments = Arguments::new();
        if let Some(constructor) =
            class.declared_method(Signature::new(b"<init>", b"()V")).filter(|_| !main.is_static())
        {
            arguments.push(Value::from(Shape::Instance(id)));
            self.add(Act::Call(program.method_id(&constructor), arguments.clone()), Manner::empty());
            self.add(Act::Instantiate(id), Manner::empty());
        }
        self.add(Act::Call(program.method_id(&main), arguments), Manner::empty());
        Ok(())
    }

    /// Every class of the first path entry, and every method that other code could call.
    fn own_code(&mut self) {
        let application = self.program.application;
        let Some(own) = application.realms()[application.main_realm()].class_path.sources().first() else { return };
        self.descriptions.push(format!("all the code of {}", own.label()));
        for entry in application.entries().filter(|&entry| Arc::ptr_eq(application.locate(entry).0, own)) {
            self.whole_class(entry);
        }
    }

    fn whole_class(&mut self, entry: ClassEntry) {
        let program = self.program;
        let class = match program
            .application
            .load_entry(entry)
            .and_then(|class| program.linking.link(&class).map(|()| class))
        {
            Ok(class) if is_jdk(&class) => return,
            Ok(class) => class,
            Err(error) => return self.add(Act::Fail(error.into()), Manner::CONDITIONAL),
        };
        self.add(Act::Initialize(program.id(&class)), Manner::CONDITIONAL);
        if !class.flags().contains(ClassFlags::ABSTRACT) {
            self.add(Act::Instantiate(program.id(&class)), Manner::CONDITIONAL);
        }
        let is_callable = |method: &Method| {
            !method.flags().intersects(MethodFlags::PRIVATE | MethodFlags::SYNTHETIC | MethodFlags::ABSTRACT)
        };
        for method in class.methods().filter(is_callable) {
            self.add(Act::Call(program.method_id(&method), Arguments::new()), Manner::CONDITIONAL);
        }
    }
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
