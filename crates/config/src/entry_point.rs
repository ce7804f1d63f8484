//! `[[entry-point]]`: code that a framework calls.

use serde::Deserialize;

/// A rule that names entry points. Classes are named as in Java source, with `$` before a nested class's name.
///
/// A class is selected if any of `classes`, `annotated`, `method-annotated`, `extends`, `listed-in` and `manifest` selects it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub struct EntryPoint {
    /// What the summary calls these entry points.
    pub name: Option<String>,
    /// The rule applies only if the application has this class.
    pub when: Option<String>,
    /// The rule applies only if the application is a WAR in a servlet container.
    pub in_container: bool,
    /// These classes. A name that ends in `*` stands for all that start so.
    pub classes: Vec<String>,
    /// Classes with one of these annotations, directly or on one of their annotations.
    pub annotated: Vec<String>,
    /// Classes with a method that has one of these annotations.
    pub method_annotated: Vec<String>,
    /// Subtypes of one of these.
    pub extends: Vec<String>,
    /// The classes that are named anywhere in these resources, in any jar.
    pub listed_in: Vec<String>,
    /// The classes that these attributes of the application's own manifest name.
    pub manifest: Vec<String>,
    /// Whether `annotated`, `method-annotated` and `extends` search the libraries too, not only the application's own code.
    pub libraries: bool,
    /// The methods that are called, besides the constructors; by default all that are not private.
    pub methods: Option<Vec<String>>,
    /// Methods with one of these annotations are called too.
    pub methods_annotated: Vec<String>,
    /// Whether the framework lists each class's methods, which loads the types in their signatures.
    pub lists_methods: bool,
    /// Whether the framework makes only those that are asked for, so that a missing library in one is just a warning.
    pub on_demand: bool,
    /// Annotations that switch off a class or a method if a class that they name is missing.
    pub requires_classes: Vec<String>,
    /// Annotations that switch off a class or a method if a class that they name is there.
    pub forbids_classes: Vec<String>,
    /// Annotations that switch a class or a method on or off for some reason that cannot be decided.
    pub conditions: Vec<String>,
    /// Annotations of a selected class whose class values are selected too. Its nested classes are, if they have one
    /// of the annotations in `nested`.
    pub imports: Vec<String>,
    /// See `imports`.
    pub nested: Vec<String>,
}
