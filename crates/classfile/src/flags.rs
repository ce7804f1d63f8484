//! Access and property flags of classes, fields and methods.

bitflags::bitflags! {
    /// The flags of a class (JVMS table 4.1-B) or of a nested class (table 4.7.6-A).
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct ClassFlags: u16 {
        /// `ACC_PUBLIC`.
        const PUBLIC = 0x0001;
        /// `ACC_PRIVATE`.
        const PRIVATE = 0x0002;
        /// `ACC_PROTECTED`.
        const PROTECTED = 0x0004;
        /// `ACC_STATIC`.
        const STATIC = 0x0008;
        /// `ACC_FINAL`.
        const FINAL = 0x0010;
        /// `ACC_SUPER`.
        const SUPER = 0x0020;
        /// `ACC_INTERFACE`.
        const INTERFACE = 0x0200;
        /// `ACC_ABSTRACT`.
        const ABSTRACT = 0x0400;
        /// `ACC_SYNTHETIC`.
        const SYNTHETIC = 0x1000;
        /// `ACC_ANNOTATION`.
        const ANNOTATION = 0x2000;
        /// `ACC_ENUM`.
        const ENUM = 0x4000;
        /// `ACC_MODULE`.
        const MODULE = 0x8000;
    }

    /// The flags of a field (JVMS table 4.5-A).
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FieldFlags: u16 {
        /// `ACC_PUBLIC`.
        const PUBLIC = 0x0001;
        /// `ACC_PRIVATE`.
        const PRIVATE = 0x0002;
        /// `ACC_PROTECTED`.
        const PROTECTED = 0x0004;
        /// `ACC_STATIC`.
        const STATIC = 0x0008;
        /// `ACC_FINAL`.
        const FINAL = 0x0010;
        /// `ACC_VOLATILE`.
        const VOLATILE = 0x0040;
        /// `ACC_TRANSIENT`.
        const TRANSIENT = 0x0080;
        /// `ACC_SYNTHETIC`.
        const SYNTHETIC = 0x1000;
        /// `ACC_ENUM`.
        const ENUM = 0x4000;
    }

    /// The flags of a method (JVMS table 4.6-A).
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct MethodFlags: u16 {
        /// `ACC_PUBLIC`.
        const PUBLIC = 0x0001;
        /// `ACC_PRIVATE`.
        const PRIVATE = 0x0002;
        /// `ACC_PROTECTED`.
        const PROTECTED = 0x0004;
        /// `ACC_STATIC`.
        const STATIC = 0x0008;
        /// `ACC_FINAL`.
        const FINAL = 0x0010;
        /// `ACC_SYNCHRONIZED`.
        const SYNCHRONIZED = 0x0020;
        /// `ACC_BRIDGE`.
        const BRIDGE = 0x0040;
        /// `ACC_VARARGS`.
        const VARARGS = 0x0080;
        /// `ACC_NATIVE`.
        const NATIVE = 0x0100;
        /// `ACC_ABSTRACT`.
        const ABSTRACT = 0x0400;
        /// `ACC_STRICT`.
        const STRICT = 0x0800;
        /// `ACC_SYNTHETIC`.
        const SYNTHETIC = 0x1000;
    }
}
