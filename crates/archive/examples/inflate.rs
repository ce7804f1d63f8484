//! Inflates every class of the given jars and folders, which is the least that any checker must do.
//!
//! `cargo run --release -p tenon-archive --example inflate -- lib/`

use std::time::Instant;

use rayon::prelude::*;
use tenon_archive::{ClassPathBuilder, ClassSlot, Jdk, Result};

fn main() -> Result<()> {
    let start = Instant::now();
    let jdk = Jdk::locate(None)?;
    println!("JDK {} opened after {:?}", jdk.version(), start.elapsed());

    let builder = std::env::args_os().skip(1).try_fold(ClassPathBuilder::new(jdk.feature()), ClassPathBuilder::path)?;
    let class_path = builder.open()?;
    println!("{} sources indexed after {:?}", class_path.sources().len(), start.elapsed());

    let sizes = (0..class_path.class_count() as u32).into_par_iter().map_init(Vec::new, |bytes, slot| {
        let (source, entry) = class_path.winner(ClassSlot(slot));
        class_path.sources()[source].read(entry, bytes).map(|()| bytes.len())
    });
    let total = sizes.sum::<Result<usize>>()?;
    println!("{} classes and {total} bytes read after {:?}", class_path.class_count(), start.elapsed());
    Ok(())
}
