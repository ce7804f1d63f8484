//! Java class files (JVMS chapter 4).
