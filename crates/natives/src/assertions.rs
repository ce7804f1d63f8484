//! Which classes check their assertions.

/// What `-ea` and its kin have said, in order.
#[derive(Debug, Default)]
pub struct Assertions {
    /// The default for the bootstrap loader's classes.
    pub system: bool,
    pub(crate) user: bool,
    pub(crate) classes: Vec<(String, bool)>,
    pub(crate) packages: Vec<(String, bool)>,
}

impl Assertions {
    /// Turns assertions on or off for a class, for `package...`, or by default.
    pub fn set(&mut self, scope: Option<&str>, is_on: bool) {
        match scope.map(|scope| (scope, scope.strip_suffix("..."))) {
            None => self.user = is_on,
            Some((_, Some(package))) => self.packages.push((package.to_owned(), is_on)),
            Some((class, None)) => self.classes.push((class.to_owned(), is_on)),
        }
    }

    /// The last word on the class, else on its nearest package, else the default.
    pub(crate) fn status(&self, class: &str, is_system: bool) -> bool {
        let last = |rules: &[(String, bool)], name: &str| rules.iter().rfind(|rule| rule.0 == name).map(|rule| rule.1);
        let mut packages =
            class.rmatch_indices('.').map(|(at, _)| &class[..at]).chain((!class.contains('.')).then_some(""));
        last(&self.classes, class)
            .or_else(|| packages.find_map(|package| last(&self.packages, package)))
            .unwrap_or(if is_system { self.system } else { self.user })
    }
}
