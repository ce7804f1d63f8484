//! Agents' transformers, which see each class file before it is defined, and the redefinition of loaded classes.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use tenon_link::{LoaderId, Module};
use tenon_vm::{Loading, RuntimeLoader};

use super::agent::{AGENTS, Agent, defined_classes};
use crate::lang::class::file_of;
use crate::prelude::*;

const ONCE: usize = 0;
const AGAIN: usize = 1;

type ClassName = (LoaderId, Vec<u8>);

/// What a retransformation starts from, for the classes where that is not the file that they were defined with.
static BASES: Mutex<BTreeMap<ClassName, Vec<u8>>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// The classes that a transformer itself loads are not transformed.
    static IS_TRANSFORMING: Cell<bool> = const { Cell::new(false) };
}

natives! {
    "sun/instrument/InstrumentationImpl" {
        setHasTransformers(_, _: Handle, agent: i64, has: bool) => {
            Ok(Agent::at(agent).transforms[ONCE].store(has, Relaxed))
        };
        setHasRetransformableTransformers(_, _: Handle, agent: i64, has: bool) => {
            Ok(Agent::at(agent).transforms[AGAIN].store(has, Relaxed))
        };
        isModifiableClass0(_, _: Handle, _: i64, class: Type) => Ok(modifiable(class).is_some());
        retransformClasses0(t, _: Handle, _: i64, classes: Handle) => redefine_all(t, classes, |t, mirror| {
            let class = modifiable(mirror.mirrored());
            let base = class.and_then(|class| BASES.lock().get(&(class.loader().id(), class.name().to_vec())).cloned());
            let bytes = base.or_else(|| Some(class?.class_file.as_ref()?.bytes().to_vec()));
            replacement(t, mirror, bytes.unwrap_or_default(), AGAIN)
        });
        redefineClasses0(t, _: Handle, _: i64, definitions: Handle) => redefine_all(t, definitions, |t, definition| {
            let [mirror, file] = [get!(t, definition, mClass), get!(t, definition, mClassFile)].map(Value::object);
            let (mirror, bytes) = (t.non_null(mirror)?, t.non_null(file)?.elements(t).to_vec());
            replacement(t, mirror, bytes, ONCE)
        });
    }
}

fn modifiable(of: Type) -> Option<ClassRef> {
    file_of(of).map(|(class, _)| class).filter(|class| !class.is_hidden())
}

/// A class, and the file that it is to have.
type Replacement = (ClassRef, Vec<u8>);

fn redefine_all(t: &mut Thread, items: Handle, each: impl Fn(&mut Thread, Handle) -> Result<Replacement>) -> Result {
    let prepare = |index| t.scope(|t| t.non_null(items.element(t, index)).and_then(|it| each(t, it)));
    let replacements: Vec<_> = (0..items.length()).map(prepare).collect::<Result<_>>()?;
    let changed: Vec<_> = replacements.iter().map(|&(class, _)| class).collect();
    t.redefine(replacements)?;
    // A new count makes reflection drop what it has kept of a class.
    let affected = defined_classes(t).into_iter().filter(|class| changed.iter().any(|it| class.is_subtype(it)));
    for mirror in affected.filter_map(|class| class.existing_mirror()) {
        set!(mirror, classRedefinedCount: get!(t, mirror, classRedefinedCount).int().wrapping_add(1));
    }
    Ok(())
}

fn replacement(t: &mut Thread, mirror: Handle, mut bytes: Vec<u8>, first_stage: usize) -> Result<Replacement> {
    let class = modifiable(mirror.mirrored());
    let class = class.ok_or_else(|| t.throw_new("java/lang/instrument/UnmodifiableClassException", "Invalid class"))?;
    let protection_domain = class.protection_domain(t);
    let loading =
        Loading { loader: &class.runtime_loader, module: class.module(), name: class.name(), protection_domain };
    let key = (class.loader().id(), class.name().to_vec());
    if first_stage == ONCE {
        run_stage(t, &loading, Some(mirror), ONCE, &mut bytes);
        BASES.lock().insert(key, bytes.clone());
    }
    if run_stage(t, &loading, Some(mirror), AGAIN, &mut bytes).is_some() {
        let_read_agents(t, &class.runtime_loader, class.module());
    }
    Ok((class, bytes))
}

/// Shows the transformers a class that is about to be defined.
pub(crate) fn on_load(t: &mut Thread, loading: &Loading<'_>, bytes: &mut Vec<u8>) {
    let first = run_stage(t, loading, None, ONCE, bytes);
    let base = run_stage(t, loading, None, AGAIN, bytes);
    if first.is_some() || base.is_some() {
        let_read_agents(t, loading.loader, loading.module);
    }
    BASES.lock().extend(base.map(|base| ((loading.loader.id(), loading.name.to_vec()), base)));
}

/// Whether any agent has started.
pub(crate) fn is_wanted() -> bool {
    !AGENTS.read().is_empty()
}

/// Runs one kind of transformer of each agent. If they changed the bytes, this gives those from before.
fn run_stage(
    t: &mut Thread,
    loading: &Loading<'_>,
    mirror: Option<Handle>,
    stage: usize,
    bytes: &mut Vec<u8>,
) -> Option<Vec<u8>> {
    if IS_TRANSFORMING.replace(true) {
        return None;
    }
    let (agents, mut before) = (AGENTS.read().clone(), None);
    for agent in agents.iter().filter(|agent| agent.transforms[stage].load(Relaxed)) {
        let transformed = t.scope(|t| {
            let descriptor = "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;\
                              Ljava/security/ProtectionDomain;[BZ)[B";
            let arguments = [
                loading.loader.module_object(t, loading.module).into(),
                loading.loader.object(t).into(),
                t.new_string_modified_utf8(loading.name)?.into(),
                mirror.into(),
                loading.protection_domain.into(),
                t.new_primitive_array(b'B', bytes)?.into(),
                (stage == AGAIN).into(),
            ];
            let instrumentation = agent.instrumentation.get().expect("it has a transformer").handle();
            let result = t.call_method(instrumentation, "transform", descriptor, &arguments)?;
            Result::Ok(result.object().map(|array| array.elements(t).to_vec()))
        });
        // A transformer that throws leaves the class as it is.
        if let Ok(Some(changed)) = transformed.map_err(|thrown| t.catch(thrown)) {
            before = before.or(Some(std::mem::replace(bytes, changed)));
        }
    }
    IS_TRANSFORMING.set(false);
    before
}

/// A changed class may call its agent, which is in an unnamed module.
fn let_read_agents(t: &mut Thread, loader: &RuntimeLoader, module: &Arc<Module>) {
    module.add_reads(tenon_link::Audience::AllUnnamed);
    if let Some(object) =
        loader.module_object(t, module).filter(|_| module.name().is_some() && !IS_TRANSFORMING.replace(true))
    {
        let told = t.call_static(
            "jdk/internal/module/Modules",
            "transformedByAgent",
            "(Ljava/lang/Module;)V",
            &[object.into()],
        );
        let _ = told.map_err(|thrown| t.catch(thrown));
        IS_TRANSFORMING.set(false);
    }
}
