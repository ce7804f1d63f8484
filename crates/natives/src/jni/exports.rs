//! What the JDK's native libraries import from `libjvm`, for which the binary stands in.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;

use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;

use super::abi::VaList;
use super::function::enter;
use super::library;
use crate::machine::{monotonic_nanos, processors};
use crate::prelude::*;

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut VaList) -> c_int;
    fn vfprintf(file: *mut libc::FILE, format: *const c_char, arguments: *mut VaList) -> c_int;
}

/// Exports functions whose pointers the JDK's C code vouches for.
macro_rules! export {
    ($($name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unsafe_op_in_unsafe_fn, reason = "each passes on what its caller vouches for")]
        unsafe extern "C" fn $name($($parameter: $type),*) $(-> $result)? $body
    )*};
}

export! {
    jio_vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut VaList) -> c_int {
        let length = if size as isize > 0 { vsnprintf(buffer, size, format, arguments) } else { -1 };
        if length as usize >= size { -1 } else { length }
    }
    jio_vfprintf(file: *mut libc::FILE, format: *const c_char, arguments: *mut VaList) -> c_int {
        vfprintf(file, format, arguments)
    }

    JVM_LoadLibrary(path: *const c_char, throws: u8) -> *mut c_void {
        let path = CStr::from_ptr(path);
        library::open(path).unwrap_or_else(|cause| {
            if throws != 0 {
                let message = format!("{}: {cause}", path.to_string_lossy());
                enter(0, |t| Err::<(), _>(t.throw_new("java/lang/UnsatisfiedLinkError", message)));
            }
            std::ptr::null_mut()
        })
    }
    JVM_LoadZipLibrary() -> *mut c_void { library::open_own(vm().jdk.home(), "libzip.so").unwrap_or_default() }
    JVM_UnloadLibrary(library: *mut c_void) { libc::dlclose(library); }
    JVM_FindLibraryEntry(library: *mut c_void, name: *const c_char) -> *mut c_void { libc::dlsym(library, name) }
    JVM_IsSupportedJNIVersion(version: i32) -> bool { super::is_supported(version) }
    JVM_IsStaticallyLinked() -> bool { false }
    JVM_NativePath(path: *mut c_char) -> *mut c_char { path }

    JVM_RawMonitorCreate() -> *mut RawMutex { Box::into_raw(Box::new(RawMutex::INIT)) }
    JVM_RawMonitorDestroy(monitor: *mut RawMutex) { drop(Box::from_raw(monitor)) }
    JVM_RawMonitorEnter(monitor: &RawMutex) -> i32 {
        monitor.lock();
        0
    }
    JVM_RawMonitorExit(monitor: &RawMutex) { monitor.unlock() }

    JVM_GetManagement() -> *const usize { MANAGEMENT.as_ptr() }
    JVM_NanoTime() -> i64 { monotonic_nanos() }
    JVM_ActiveProcessorCount() -> i32 { processors() }
    JVM_IsUseContainerSupport() -> bool { settings().heeds_container }
    JVM_IsContainerized() -> bool {
        settings().heeds_container
            && ["/.dockerenv", "/run/.containerenv"].iter().any(|it| std::path::Path::new(it).exists())
    }
    // RMI asks how long ago the whole heap was last looked at; the answer only spaces its calls of `System.gc`.
    JVM_MaxObjectInspectionAge() -> i64 { crate::lang::system::since_explicit_collection().as_millis() as i64 }
}

variadic!(
    #[unsafe(no_mangle)]
    jio_snprintf,
    3,
    "rcx",
    jio_vsnprintf
);
variadic!(
    #[unsafe(no_mangle)]
    jio_fprintf,
    2,
    "rdx",
    jio_vfprintf
);

/// The table that `libmanagement` calls through. This crate supplies the beans' natives itself, so only the version is
/// there; what is left, such as heap dumps, throws.
static MANAGEMENT: LazyLock<[usize; 64]> = LazyLock::new(|| {
    extern "C" fn version() -> i32 {
        0x2004_0000
    }
    extern "C" fn unsupported() -> u64 {
        let refuse = |t: &mut Thread| {
            let method = t.frames().next().map(|frame| frame.method.to_string()).unwrap_or_default();
            Err::<(), _>(t.throw_new(UNSUPPORTED, format!("Tenon does not implement '{method}'")))
        };
        enter(0, refuse).integer
    }
    let mut table = [unsupported as *const () as usize; 64];
    table[2] = version as *const () as usize;
    table
});

fn unreachable_export(name: &str) -> ! {
    eprintln!("Tenon does not implement {name}, which a native library has called.");
    std::process::abort()
}

/// Exports functions that must exist for a library to load. They serve only natives which this crate supplies itself,
/// or the JDK's old verifier, so a call of one ends the process with its name.
macro_rules! superseded {
    ($($name:ident)*) => {
        export! { $($name() { unreachable_export(stringify!($name)) })* }
    };
}

superseded! {
    JVM_AddModuleExports JVM_AddModuleExportsToAll JVM_AddModuleExportsToAllUnnamed JVM_AddReadsModule
    JVM_AreNestMates JVM_ArrayCopy JVM_AssertionStatusDirectives JVM_BeforeHalt JVM_CallStackWalk
    JVM_ConstantPoolGetClassAt JVM_ConstantPoolGetClassAtIfLoaded JVM_ConstantPoolGetClassRefIndexAt
    JVM_ConstantPoolGetDoubleAt JVM_ConstantPoolGetFieldAt JVM_ConstantPoolGetFieldAtIfLoaded
    JVM_ConstantPoolGetFloatAt JVM_ConstantPoolGetIntAt JVM_ConstantPoolGetLongAt JVM_ConstantPoolGetMemberRefInfoAt
    JVM_ConstantPoolGetMethodAt JVM_ConstantPoolGetMethodAtIfLoaded JVM_ConstantPoolGetNameAndTypeRefIndexAt
    JVM_ConstantPoolGetNameAndTypeRefInfoAt JVM_ConstantPoolGetSize JVM_ConstantPoolGetStringAt
    JVM_ConstantPoolGetTagAt JVM_ConstantPoolGetUTF8At JVM_CreateThreadSnapshot JVM_CurrentCarrierThread
    JVM_CurrentThread JVM_CurrentTimeMillis JVM_DefineArchivedModules JVM_DefineClassWithSource JVM_DefineModule
    JVM_DesiredAssertionStatus JVM_DumpClassListToFile JVM_DumpDynamicArchive JVM_DumpThreads
    JVM_EnsureMaterializedForStackWalk_func JVM_ExpandStackFrameInfo JVM_FillInStackTrace JVM_FindClassFromBootLoader
    JVM_FindClassFromCaller JVM_FindClassFromClass JVM_FindLoadedClass JVM_FindPrimitiveClass
    JVM_FindScopedValueBindings JVM_FindSignal JVM_FreeMemory JVM_GC JVM_GetAllThreads
    JVM_GetAndClearReferencePendingList JVM_GetArrayElement JVM_GetArrayLength JVM_GetCDSConfigStatus
    JVM_GetCPClassNameUTF JVM_GetCPFieldClassNameUTF JVM_GetCPFieldModifiers JVM_GetCPFieldSignatureUTF
    JVM_GetCPMethodClassNameUTF JVM_GetCPMethodModifiers JVM_GetCPMethodNameUTF JVM_GetCPMethodSignatureUTF
    JVM_GetCallerClass JVM_GetClassAccessFlags JVM_GetClassAnnotations JVM_GetClassCPEntriesCount JVM_GetClassCPTypes
    JVM_GetClassConstantPool JVM_GetClassContext JVM_GetClassDeclaredConstructors JVM_GetClassDeclaredFields
    JVM_GetClassDeclaredMethods JVM_GetClassFieldsCount JVM_GetClassFileVersion JVM_GetClassInterfaces
    JVM_GetClassMethodsCount JVM_GetClassModifiers JVM_GetClassNameUTF JVM_GetClassSignature JVM_GetClassSigners
    JVM_GetClassTypeAnnotations JVM_GetDeclaredClasses JVM_GetDeclaringClass JVM_GetEnclosingMethodInfo
    JVM_GetExtendedNPEMessage JVM_GetFieldIxModifiers JVM_GetFieldTypeAnnotations
    JVM_GetInheritedAccessControlContext JVM_GetMethodIxArgsSize JVM_GetMethodIxByteCode
    JVM_GetMethodIxByteCodeLength JVM_GetMethodIxExceptionIndexes JVM_GetMethodIxExceptionTableEntry
    JVM_GetMethodIxExceptionTableLength JVM_GetMethodIxExceptionsCount JVM_GetMethodIxLocalsCount
    JVM_GetMethodIxMaxStack JVM_GetMethodIxModifiers JVM_GetMethodIxNameUTF JVM_GetMethodIxSignatureUTF
    JVM_GetMethodParameters JVM_GetMethodTypeAnnotations JVM_GetNanoTimeAdjustment JVM_GetNestHost JVM_GetNestMembers
    JVM_GetNextThreadIdOffset JVM_GetPermittedSubclasses JVM_GetPrimitiveArrayElement JVM_GetProperties
    JVM_GetProtectionDomain JVM_GetRandomSeedForDumping JVM_GetRecordComponents JVM_GetSimpleBinaryName
    JVM_GetStackAccessControlContext JVM_GetStackTrace JVM_GetSystemPackage JVM_GetSystemPackages
    JVM_GetTemporaryDirectory JVM_GetVmArguments JVM_Halt JVM_HasReferencePendingList JVM_HoldsLock JVM_IHashCode
    JVM_InitAgentProperties JVM_InitClassName JVM_InitStackTraceElement JVM_InitStackTraceElementArray
    JVM_InitializeFromArchive JVM_InternString JVM_Interrupt JVM_InvokeMethod JVM_IsArrayClass
    JVM_IsCDSDumpingEnabled JVM_IsConstructorIx JVM_IsContinuationsSupported JVM_IsDumpingClassList
    JVM_IsFinalizationEnabled JVM_IsForeignLinkerSupported JVM_IsHiddenClass JVM_IsInterface JVM_IsPreviewEnabled
    JVM_IsPrimitiveClass JVM_IsRecord JVM_IsSameClassPackage JVM_IsSharingEnabled JVM_IsThreadAlive
    JVM_IsVMGeneratedMethodIx JVM_LatestUserDefinedLoader JVM_LogLambdaFormInvoker JVM_LookupDefineClass
    JVM_LookupLambdaProxyClassFromArchive JVM_MaxMemory JVM_MoreStackWalk JVM_NeedsClassInitBarrierForCDS
    JVM_NewArray JVM_NewInstanceFromConstructor JVM_NewMultiArray JVM_PhantomReferenceRefersTo
    JVM_PrintWarningAtDynamicAgentLoad JVM_RaiseSignal JVM_ReferenceClear JVM_ReferenceRefersTo
    JVM_RegisterContinuationMethods JVM_RegisterLambdaProxyClassForArchiving JVM_RegisterSignal JVM_ReleaseUTF
    JVM_ReportFinalizationComplete JVM_ResumeThread JVM_ScopedValueCache JVM_SetArrayElement
    JVM_SetBootLoaderUnnamedModule JVM_SetClassSigners JVM_SetCurrentThread JVM_SetNativeThreadName
    JVM_SetPrimitiveArrayElement JVM_SetScopedValueCache JVM_SetStackWalkContinuation JVM_SetThreadPriority JVM_Sleep
    JVM_SleepNanos JVM_StartThread JVM_StopThread JVM_SupportsCX8 JVM_SuspendThread
    JVM_TakeVirtualThreadListToUnblock JVM_TotalMemory JVM_VirtualThreadDisableSuspend JVM_VirtualThreadEnd
    JVM_VirtualThreadHideFrames JVM_VirtualThreadMount JVM_VirtualThreadPinnedEvent JVM_VirtualThreadStart
    JVM_VirtualThreadUnmount JVM_WaitForReferencePendingList JVM_Yield
}
