//! Cranelift's settings for this machine, and the call of it.

use std::cell::RefCell;
use std::sync::OnceLock;

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CompiledCode, Context, ir};

fn target(optimizes: bool) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    let chosen = [
        ("opt_level", if optimizes { "speed" } else { "none" }),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("enable_pinned_reg", "true"),
        ("preserve_frame_pointers", "true"),
        ("unwind_info", "false"),
    ];
    chosen.into_iter().try_for_each(|(name, value)| flags.set(name, value)).map_err(|error| error.to_string())?;
    cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}

/// Compiles a function, with Cranelift's own optimizations if it `optimizes`, and shows `finish` the code.
pub fn compile<T>(
    function: ir::Function,
    optimizes: bool,
    finish: impl FnOnce(&CompiledCode) -> Result<T, String>,
) -> Result<T, String> {
    static TARGETS: OnceLock<[Result<OwnedTargetIsa, String>; 2]> = OnceLock::new();
    thread_local! {
        static CONTEXT: RefCell<Context> = RefCell::new(Context::new());
    }
    let target = TARGETS.get_or_init(|| [false, true].map(target))[usize::from(optimizes)].clone()?;
    CONTEXT.with_borrow_mut(|context| {
        context.clear();
        context.func = function;
        let code = context.compile(&*target, &mut Default::default());
        debug_assert!(code.is_ok(), "{code:?}");
        finish(code.map_err(|error| error.inner.to_string())?)
    })
}
