//! Lets the binary stand in for `libjvm.so`, which the JDK's native libraries name and import from.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(vm)");
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let is_supported = target("OS") == "linux" && target("ARCH") == "x86_64" && target("ENV") == "gnu";
    if is_supported && std::env::var_os("CARGO_FEATURE_VM").is_some() {
        println!("cargo::rustc-cfg=vm");
        println!("cargo::rustc-link-arg-bins=-Wl,-soname,libjvm.so");
        for family in ["JVM_*", "JNI_*", "jio_*"] {
            println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={family}");
        }
    }
}
