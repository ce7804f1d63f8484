//! Tests of the archive crate. Where the JDK has an answer, the referee asks it.

mod class_path;
mod corruption;
mod image;
mod jar_writer;
mod jars;
mod referee;
mod signatures;
mod text_files;
