//! `StackWalker`, which takes the frames in batches while its caller's stack stands still.

use super::backtrace::Site;
use crate::declare::since;
use crate::prelude::*;

/// The bits of a walk's mode.
const CLASSES_ONLY: i64 = 2;
const SHOW_HIDDEN: i64 = 0x20;
/// The bits that `ClassFrameInfo.flags` shares with `MemberName`.
const CALLER_SENSITIVE: i32 = 0x0010_0000;
const HIDDEN_MEMBER: i32 = 0x0040_0000;

type Nullable = Option<Handle>;

natives! {
    "java/lang/StackStreamFactory" {
        checkStackWalkModes(_) => Ok(true);
    }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        callStackWalk(t, this: Handle, mode: i32, skip: i32, _: Nullable, of: Nullable, size: i32, start: i32,
            frames: Handle)
            if since(22) => walk(t, this, of, mode.into(), skip, start..size, frames);
        callStackWalk(t, this: Handle, mode: i64, skip: i32, _: Nullable, of: Nullable, count: i32, start: i32,
            frames: Handle)
            if since(19) => walk(t, this, of, mode, skip, start..start + count, frames);
        callStackWalk(t, this: Handle, mode: i64, skip: i32, count: i32, start: i32, frames: Handle)
            => walk(t, this, None, mode, skip, start..start + count, frames);
        fetchStackFrames(t, _: Handle, _: i32, anchor: i64, _: i32, size: i32, start: i32, frames: Handle)
            if since(22) => Ok(resume(t, anchor, start..size, frames)? - start);
        fetchStackFrames(t, _: Handle, _: i64, anchor: i64, count: i32, start: i32, frames: Handle)
            => resume(t, anchor, start..start + count, frames);
    }
    "java/lang/StackFrameInfo" {
        expandStackFrameInfo(t, this: Handle) => {
            let method = site_of(t, this).method;
            set!(this, name: t.intern_modified_utf8(method.name())?);
            if this.field(t, "type").object().is_none() {
                this.set_field("type", t.new_string_modified_utf8(method.descriptor())?);
            }
            Ok(())
        };
    }
}

/// The frames that a walk has yet to give.
struct Walk {
    mode: i64,
    rest: std::vec::IntoIter<Site>,
}

fn walk(
    t: &mut Thread,
    walker: Handle,
    continuation: Nullable,
    mode: i64,
    skip: i32,
    room: std::ops::Range<i32>,
    frames: Handle,
) -> Result<Value> {
    let is_machinery = |class: ClassRef| {
        class.lineage().any(|it| {
            matches!(it.name(), b"java/lang/StackWalker" | b"java/lang/StackStreamFactory$AbstractStackWalker")
        })
    };
    let all = continuation.map_or_else(|| t.frames().collect(), |continuation| t.suspended_frames(continuation));
    let shown = all.into_iter().skip_while(|frame| is_machinery(frame.method.holder)).skip(skip as usize);
    let shows_hidden = mode & SHOW_HIDDEN != 0 || settings().shows_hidden_frames;
    let sites: Vec<Site> = shown.filter(|frame| shows_hidden || !frame.method.is_hidden()).map(Site::from).collect();
    let mut walk = Walk { mode, rest: sites.into_iter() };
    let anchor = (&raw mut walk).expose_provenance() as i64;
    let end = resume(t, anchor, room.clone(), frames)?;
    let count = if vm().release() >= 22 { end - room.start } else { room.len() as i32 };
    let arguments = [anchor.into(), skip.into(), count.into(), room.start.into(), end.into()];
    t.call_method(walker, "doStackWalk", "(JIIII)Ljava/lang/Object;", &arguments)
}

/// Fills a part of the buffer, and gives the index after the last frame.
fn resume(t: &mut Thread, anchor: i64, room: std::ops::Range<i32>, frames: Handle) -> Result<i32> {
    // SAFETY: Java code uses the anchor only on this thread, and only while `walk` is calling it.
    let walk = unsafe { &mut *std::ptr::with_exposed_provenance_mut::<Walk>(anchor as usize) };
    let mut end = room.start;
    for (index, site) in room.zip(&mut walk.rest) {
        t.scope(|t| store(t, walk.mode, site, frames, index as usize))?;
        end += 1;
    }
    Ok(end)
}

fn store(t: &mut Thread, mode: i64, site: Site, frames: Handle, index: usize) -> Result {
    let method = site.method;
    if vm().release() < 22 && mode & CLASSES_ONLY != 0 {
        return t.mirror(method.holder).map(|mirror| frames.set_element(index, Some(mirror)));
    }
    let frame = t.non_null(frames.element(t, index))?;
    if vm().release() < 22 {
        set!(frame, bci: site.pc);
        let member = t.non_null(get!(t, frame, memberName).object())?;
        return t.init_member_name(member, method).map(drop);
    }
    let marks = [(method.is_caller_sensitive(), CALLER_SENSITIVE), (method.is_hidden(), HIDDEN_MEMBER)];
    let flags = marks.iter().filter(|mark| mark.0).fold(i32::from(method.flags().bits()), |flags, mark| flags | mark.1);
    set!(frame, flags: get!(t, frame, flags).int() & !0x00FF_FFFF | flags);
    if mode & CLASSES_ONLY != 0 {
        set!(frame, classOrMemberName: t.mirror(method.holder)?);
        return Ok(());
    }
    let class = t.system_class("java/lang/invoke/ResolvedMethodName")?;
    let resolved = t.new_instance(class)?;
    resolved.set(class.injected_offset(), u32::from(method.index));
    set!(resolved, vmholder: t.mirror(method.holder)?);
    set!(frame, classOrMemberName: resolved, bci: site.pc);
    Ok(())
}

/// What a `StackFrameInfo` stands for.
pub(super) fn site_of(t: &Thread, frame: Handle) -> Site {
    let method = if vm().release() < 22 {
        get!(t, frame, memberName).object().and_then(Handle::member_method)
    } else {
        get!(t, frame, classOrMemberName).object().and_then(|resolved| {
            let holder = get!(t, resolved, vmholder).object()?.mirrored().class()?;
            Some(holder.runtime_method(resolved.get::<u32>(resolved.class().injected_offset()) as u16))
        })
    };
    Site { method: method.expect("a walk has filled the frame in"), pc: get!(t, frame, bci).int() as u16 }
}
